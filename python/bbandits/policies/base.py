"""What a policy is, and the settings that policies share."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Protocol

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import InputError
from bbandits.model.cells import Cells
from bbandits.options import Option, declared_in
from bbandits.parsing import number, whole
from bbandits.policies.moments import Moments as Moments
from bbandits.policies.shares import even_shares, with_floor

MOST_BATCHES = 100_000

CONTROL = Option(
    "A fixed share of every batch for the first arm; 0 gives it none.",
    number(0, 1, below=True),
    sweeps=True,
)
DECAY = Option(
    "Batch t, counted from 0, uses epsilon or the floor times decay^t.", number(0, 1), sweeps=True
)
EXPLORATION_PHASE = Option(
    "The number of first batches that are split evenly.", whole(0, MOST_BATCHES), sweeps=True
)
MIX = Option(
    "The share that is spread evenly; the policy divides the rest.", number(0, 1), sweeps=True
)
TARGETED = Option("Give each stratum its own probabilities, pooling strata as far as they agree.")
CLIPPING = Option("The floor on every arm's share.", number(0, 1), sweeps=True)


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Turns what is known into shares. A subclass supplies `probabilities`.

    Every array is arms x runs: one call serves thousands of independent experiments. Threads
    share the policy, so whatever changes belongs in the state. A field that is annotated with an
    Option is a setting, which every command then takes.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    # Whether it models 0/1 outcomes, in which case it also takes them for granted.
    bayesian: ClassVar[bool] = False
    learns: ClassVar[bool] = True  # whether the outcomes have any say
    needs_range: ClassVar[bool] = False  # whether `update` reads `cells.low` and `cells.high`
    # Whether it takes factors, covariates and moderators. It then learns of a fixed control too.
    reads_units: ClassVar[bool] = False

    control: Annotated[float, CONTROL] = 0.0
    binary: bool = False  # whether the outcomes are taken to be 0 or 1
    exact: bool = False  # for real units: probabilities within 1e-6, in place of 1e-3
    real: bool = False  # the outcomes are real ones, whose decimals may tie

    @property
    def label(self) -> str:
        return self.name

    @property
    def needs_spread(self) -> bool:
        """Whether `update` reads `cells.squares`, which cost more to draw."""
        return self.real or self.by_stratum

    @property
    def by_stratum(self) -> bool:
        """Whether each stratum gets probabilities of its own."""
        return False

    @property
    def by_unit(self) -> bool:
        """Whether each unit does, from its moderators."""
        return False

    @property
    def sets_sizes(self) -> bool:
        return False

    @property
    def ignores_order(self) -> bool:
        """Whether it is enough to give `update` the sum of all the batches."""
        return type(self).update is Policy.update

    @property
    def steady_from(self) -> int | None:
        """The batch from which the shares follow from the sum of the outcomes alone, if any."""
        return None

    def start(self, arms: int, runs: int) -> Any:
        """The state before any outcome."""
        return Moments(*np.zeros((3 if self.needs_spread else 2, arms, runs)))

    def update(self, state: Any, cells: Cells) -> None:
        """Add one batch's outcomes to the state."""
        state.add(cells)

    def believed(self, state: Any) -> Any:
        """The state that `probabilities` reads, once the arms have borrowed from each other."""
        return state

    def partly_pooled(self, state: Any, strata: int) -> Any:
        """A targeted policy's state, once each stratum has borrowed from the others."""
        from bbandits.policies.targeted.pooling import pooled_means

        return pooled_means(state, strata, None, self.exact)

    def probabilities(self, state: Any, batch: int) -> Floats:
        """Shares for the batch with this number, from 0. Each column sums to 1."""
        raise NotImplementedError

    def prepare(
        self, state: Any, batch: int, active: Bools | None, available: Floats | int
    ) -> tuple[Bools | None, Floats | None]:
        """The arms that stay in, and each run's batch size if the policy sets it."""
        return active, None

    def limited(self, shares: Floats, batch: int, rest: float) -> Floats:
        """The shares within the design's limits. They divide `rest` of the batch."""
        return shares

    def rate(self, batch: Ints) -> Floats:
        """Epsilon or the floor in these batches."""
        return np.full(len(batch), np.nan)

    def mirrored(self) -> "Policy":
        """The policy for the reversed outcome, which is what it sees where lower is better."""
        return self

    def with_factors(self, levels: Ints) -> "Policy":
        """The policy for arms with these levels: arms x factors, and -1 outside the factorial."""
        return self

    def with_moderators(self) -> "Policy":
        """The policy for cells that have the moderators' cross-products."""
        return self

    def fitted_to(self, sizes: tuple[int, ...]) -> "Policy":
        """The policy for an experiment of these batches."""
        return self

    def check(self, arms: int) -> None:
        """Refuse settings that do not fit so many arms."""

    def settings(self) -> dict[str, Any]:
        """Those of the policy itself first, and then those that it shares with others."""
        return {name: getattr(self, name) for name in reversed(declared_in(type(self)))}

    def describe(self) -> str:
        parts, shared = [self.title], declared_in(Adaptive)
        for name, value in self.settings().items():
            if value is True:
                parts.append(name)
            elif not (value is None or value is False or _is_default(shared.get(name), value)):
                parts.append(f"{name} " + " ".join(f"{x:.4g}" for x in np.atleast_1d(value)))
        return ", ".join(parts)


def _is_default(declared: Any, value: Any) -> bool:
    return declared is not None and value == declared.default


@dataclass(frozen=True, kw_only=True)
class Adaptive(Policy):
    mix: Annotated[float, MIX] = 0.0
    exploration_phase: Annotated[int, EXPLORATION_PHASE] = 0
    decay: Annotated[float, DECAY] = 1.0
    targeted: Annotated[bool, TARGETED] = False

    @property
    def by_stratum(self) -> bool:
        return self.targeted

    @property
    def steady_from(self) -> int | None:
        # Only the package's own policies are known not to read the batch's number themselves.
        is_known = type(self).__module__.startswith(f"{__package__}.") and self.ignores_order
        return self.exploration_phase if is_known and self.decay == 1 else None

    def limited(self, shares: Floats, batch: int, rest: float) -> Floats:
        if batch < self.exploration_phase:
            return even_shares(*shares.shape)
        return shares * (1 - self.mix) + self.mix / len(shares) if self.mix else shares

    def fitted_to(self, sizes: tuple[int, ...]) -> Policy:
        if self.exploration_phase > len(sizes):
            raise InputError(f"exploration_phase() must be at most the {len(sizes)} batches")
        return self


@dataclass(frozen=True, kw_only=True)
class Clipped(Adaptive):
    clipping: Annotated[float, CLIPPING] = 0.05

    def limited(self, shares: Floats, batch: int, rest: float) -> Floats:
        floor = self.clipping / rest * self.decay**batch
        return with_floor(super().limited(shares, batch, rest), floor)

    def rate(self, batch: Ints) -> Floats:
        return self.clipping * self.decay**batch

    def check(self, arms: int) -> None:
        sharing, rest = arms - bool(self.control), 1 - self.control
        if self.clipping * sharing > rest + 1e-12:
            largest = math.floor(rest / sharing * 1e6) / 1e6
            raise InputError(
                f"clipping() of {self.clipping:g} does not fit {arms} arms: "
                f"the largest floor that fits is {largest:g}"
            )


class UsersPolicy(Protocol):
    """The three methods of a policy that a user passes as an object."""

    def start(self, arms: int, runs: int, /) -> Any: ...

    def update(self, state: Any, cells: Cells, /) -> None: ...

    def probabilities(self, state: Any, batch: int, /) -> Floats: ...


@dataclass(frozen=True, kw_only=True)
class Checked(Clipped):
    """A user's policy, whose mistakes get a message before they can become results."""

    name = "own"
    inner: UsersPolicy

    @property
    def label(self) -> str:
        return type(self.inner).__name__

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.label

    @property
    def needs_spread(self) -> bool:
        return getattr(self.inner, "needs_spread", True)

    def start(self, arms: int, runs: int) -> Any:
        return (arms, runs), self.inner.start(arms, runs)

    def update(self, state: Any, cells: Cells) -> None:
        self.inner.update(state[1], cells)

    def partly_pooled(self, state: Any, strata: int) -> Any:
        return state  # nothing is known of it, so it runs in each stratum on its own

    def probabilities(self, state: Any, batch: int) -> Floats:
        shares = np.asarray(self.inner.probabilities(state[1], batch), dtype=float)
        if shares.shape != state[0]:
            raise InputError(f"policy() must return arms x runs, {state[0]}, not {shares.shape}")
        if not (shares.min() >= 0 and np.abs(shares.sum(axis=0) - 1).max() < 1e-6):
            raise InputError(f"policy() gave shares in batch {batch} that are not probabilities")
        return shares / shares.sum(axis=0)
