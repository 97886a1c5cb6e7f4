"""A rule for stopping an experiment or dropping its arms, and what the rule has decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import InputError
from bbandits.model.cells import Cells, ClusterCells
from bbandits.text import plural


class Reason(IntEnum):
    """Why a run ended, or why an arm was dropped."""

    NONE = 0
    EFFICACY = 1
    SUPERIORITY = 2
    EQUIVALENCE = 3
    FUTILITY = 4
    INFERIORITY = 5  # only drops arms


@dataclass(frozen=True, eq=False)
class Status:
    """What the looks so far have decided. Arrays have a value for each run, or are arms x runs."""

    reason: Ints  # a Reason
    ended_after: Ints  # so many batches; 0 while the run goes on
    arm: Ints  # the one that crossed the boundary or is superior; -1 for other endings
    evidence: Floats  # its z against the reference, or the probability that met the threshold
    dropped_for: Ints  # arms x runs: a Reason
    dropped_after: Ints  # arms x runs: so many batches; 0 for an arm that has not been dropped
    peak: Floats  # the highest probability of being best at any look, under superiority()

    @classmethod
    def at_start(cls, arms: int, runs: int) -> "Status":
        return cls(
            reason=np.zeros(runs, np.int8),
            ended_after=np.zeros(runs, np.int32),
            arm=np.full(runs, -1, np.int16),
            evidence=np.full(runs, np.nan),
            dropped_for=np.zeros((arms, runs), np.int8),
            dropped_after=np.zeros((arms, runs), np.int32),
            peak=np.zeros(runs),
        )

    @property
    def ended(self) -> Bools:
        return self.reason > 0

    @property
    def dropped(self) -> Bools:
        return self.dropped_for > 0

    def copy(self) -> "Status":
        return Status(**{name: part.copy() for name, part in vars(self).items()})


class Margin(NamedTuple):
    """A statement about the means that must hold with more than this posterior probability."""

    margin: float
    probability: float


class Crossings(Protocol):
    """Follows each arm's contrast with the reference, in many runs."""

    def learn(self, batch: int, cells: Cells, runs: Ints) -> None:
        """Take all that is known of a batch by now. Only these runs are still going."""

    def crossed(self, runs: Ints, active: Bools) -> Floats:
        """Arms x these runs: z where an active arm has crossed the boundary, and else 0."""


class Boundary(Protocol):
    """A group-sequential boundary. It needs a test, so the engine receives it with the design."""

    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def shape(self) -> float: ...

    def crossings(self, rule: "StoppingRule", batches: int, by_stratum: bool) -> Crossings:
        """`by_stratum` says whether the strata have probabilities of their own."""


@dataclass(frozen=True, kw_only=True)
class StoppingRule:
    """It is applied after every batch, the last included, to the outcomes known by then.

    The boundary comes first. Then inferior arms are dropped, superiority and equivalence are
    checked among the rest, and futile arms are dropped. Every inequality is strict.
    """

    efficacy: Boundary | None = None
    superiority: float | None = None
    inferiority: float | None = None
    equivalence: Margin | None = None
    futility: Margin | None = None
    looks: int  # as planned: one after each batch
    # The planned units of each batch, or () for an unknown plan, whose looks take equal shares.
    # With None the batches count equally whatever their size, as they must if the results set it.
    sizes: tuple[int, ...] | None = None
    reference: int = 0  # the arm with which efficacy and futility compare the others
    level: float = 95.0  # of the boundary, in percent, for all its contrasts together
    null: float = 0.0  # the difference from the reference that the boundary tests

    @property
    def uses_posteriors(self) -> bool:
        return bool(self.superiority or self.inferiority or self.equivalence or self.futility)

    @property
    def uses_reference(self) -> bool:
        return bool(self.efficacy or self.futility)

    @property
    def endings(self) -> list[Reason]:
        """The ways in which it can end a run. Inferiority alone ends none."""
        possible = {
            Reason.EFFICACY: self.efficacy,
            Reason.SUPERIORITY: self.superiority,
            Reason.EQUIVALENCE: self.equivalence,
            Reason.FUTILITY: self.futility or (self.efficacy and self.inferiority),
        }
        return [reason for reason, is_possible in possible.items() if is_possible]

    def check(self, arms: int, zero_one: bool) -> None:
        """Refuse thresholds that contradict each other, or that do not fit the experiment."""
        high, low = self.superiority, self.inferiority
        if high and low and low >= high:
            raise InputError(
                f"inferiority({low:g}) must be below superiority({high:g}), or one arm could be "
                "both dropped and declared the best"
            )
        if high and high <= 1 / arms:
            raise InputError(
                f"superiority() must be above 1/{arms}: one of {arms} arms always has at least "
                "that probability of being best"
            )
        if low and low >= 1 / arms:
            raise InputError(
                f"inferiority() must be below 1/{arms}, or it would drop all of {arms} equal arms"
            )
        for name, stated in (("equivalence", self.equivalence), ("futility", self.futility)):
            if stated and zero_one and abs(stated.margin) >= 1:
                raise InputError(
                    f"the margin in {name}() is a difference of rates, so it must be less than 1 "
                    f"in size, not {stated.margin:g}; five percentage points are 0.05"
                )
        if self.uses_reference and self.reference >= arms:
            raise InputError(f"the reference arm must be from 0 to {arms - 1}: arms count from 0")

    def options(self) -> dict[str, str]:
        """The options that state it, each with its argument as it would be typed."""
        typed = {"efficacy": self.efficacy.name} if self.efficacy else {}
        numbers = {
            "superiority": self.superiority,
            "inferiority": self.inferiority,
            "equivalence": self.equivalence,
            "futility": self.futility,
        }
        for name, value in numbers.items():
            if value is not None:
                typed[name] = " ".join(f"{x:.15g}" for x in np.atleast_1d(value))
        return typed

    def describe(self) -> str:
        options = " ".join(f"{name}({value})" for name, value in self.options().items())
        return f"{options} at {plural(self.looks, 'look')}"

    def why_stopped(self, status: Status, names: Sequence[str] | None = None) -> str:
        """A sentence about the first run, or "" if it goes on. `names` are the arms'."""
        reason, evidence = Reason(status.reason[0]), status.evidence[0]
        if reason is Reason.NONE:
            return ""
        arm, reference = _arm(status.arm[0], names), _arm(self.reference, names)
        if reason is Reason.EFFICACY and self.efficacy:
            cause = (
                f"the difference between {arm} and {reference} crossed {self.efficacy.title} "
                f"(z = {evidence:.2f})"
            )
        elif reason is Reason.SUPERIORITY:
            cause = (
                f"{arm} is the best of the active arms with probability {evidence:.4f}, "
                f"which is above {self.superiority:g}"
            )
        elif reason is Reason.EQUIVALENCE and self.equivalence:
            cause = (
                f"the active arms lie within {self.equivalence.margin:g} of each other with "
                f"probability {evidence:.4f}, which is above {self.equivalence.probability:g}"
            )
        else:
            cause = f"no arm is left to compare with {reference}"
        when = f"after {status.ended_after[0]:,} of {plural(self.looks, 'batch')}"
        return f"The experiment stopped for {reason.name.lower()} {when}: {cause}."

    def why_dropped(self, status: Status, names: Sequence[str] | None = None) -> list[str]:
        """A sentence for each arm that the first run has dropped, in the order of time."""
        after = status.dropped_after[:, 0]
        return [
            f"After {plural(int(after[k]), 'batch')}, {_arm(k, names)} was dropped for "
            f"{Reason(status.dropped_for[k, 0]).name.lower()}."
            for k in np.argsort(after, kind="stable")
            if after[k]
        ]


def are_zero_one(cells: Cells) -> bool:
    """Outcomes of 0 and 1 equal their squares. The analysis, too, tells them by their values."""
    if cells.squares is None:
        return True
    if isinstance(cells, ClusterCells):
        return False
    return bool(
        (np.abs(cells.squares - cells.total * (1 - cells.mean)) <= 1e-9 * cells.count).all()
    )


def _arm(arm: int, names: Sequence[str] | None) -> str:
    return f"arm {arm if names is None else names[arm]}"
