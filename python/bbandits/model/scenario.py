"""What nature does in a simulated experiment."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.model.design import Design
from bbandits.model.distributions import (
    Bernoulli,
    BuiltIn,
    Distribution,
    Lognormal,
    Mean,
    Normal,
    Poisson,
    Resampled,
    variance_of,
)
from bbandits.policies.base import Policy
from bbandits.text import plural

LARGEST_SAMPLED_BATCH = 10**7
LARGEST_R2 = 0.999
# So many people give what targeting can gain to about 0.5%, which is below a study's own error.
_TRIAL_PEOPLE = 1 << 16


class Clustering(NamedTuple):
    size: int
    correlation: float  # between two people of one cluster


class Early(NamedTuple):
    """A 0/1 outcome that the policy learns from, in place of the one that is tested."""

    rates: tuple[float, ...]
    correlation: float  # of the two outcomes' latent normals


class Takeup(NamedTuple):
    """Whoever does not take an arm up has the mean, and the slopes, of the reference."""

    shares: tuple[float, ...]  # 1 for the reference
    reference: int

    def diluted(self, full: Floats) -> Floats:
        """The means of the arms as assigned, from those under full take-up. Arms come last."""
        base = full[..., [self.reference]]
        return base + (full - base) * self.shares

    def full(self, means: Floats) -> Floats:
        base = means[..., [self.reference]]
        return base + (means - base) / self.shares

    def of_people(self, means: Floats, arm: int, took_up: Floats) -> Floats:
        """Each person's own, from those of the arms as assigned. Here the arms come first."""
        base = means[self.reference]
        return base + took_up * (means[arm] - base) / self.shares[arm]  # type: ignore[no-any-return]


class OwnScenario(Protocol):
    """A user's outcomes, which may depend on the batch and on whatever happened before.

    An optional method `start(rng, runs)` gives the state before the first batch.
    """

    def outcomes(self, state: Any, rng: Generator, arm: Ints, mean: Floats, batch: int, /) -> Any:
        """`arm` and `mean` are runs x units. Return the outcomes in that shape, NaN if unknown.

        Or return (arm, outcome) or (arm, outcome, person), with a column for each row of data.
        """


@dataclass(frozen=True)
class Scenario:
    means: tuple[tuple[float, ...], ...]  # strata x arms, as assigned: take-up has diluted them
    distribution: Distribution
    clusters: Clustering | None = None
    drift: float = 0.0
    delay: int = 0
    attrition: float = 0.0
    own: OwnScenario | None = None
    r2: float = 0.0  # the share of the variance that a baseline covariate explains
    slopes: tuple[tuple[float, ...], ...] = ()  # standard normal covariates x arms, as assigned
    takeup: Takeup | None = None
    early: Early | None = None

    def __post_init__(self) -> None:
        for source, shift in (("means", 0.0), ("means plus drift()", self.drift)):
            low, high = self.full_means.min() + shift, self.full_means.max() + shift
            if self.zero_one and (low < -1e-12 or high > 1 + 1e-12):
                wanted, found = "probabilities for 0/1 outcomes", low if low < 0 else high
            elif isinstance(self.distribution, Lognormal) and low < 1e-50:
                wanted, found = "above 0 for lognormal outcomes", low
            elif isinstance(self.distribution, Poisson) and (low < 0 or high > 1e15):
                wanted, found = "from 0 to 1e15 for Poisson outcomes", low if low < 0 else high
            else:
                continue
            raise InputError(f"{source} must be {wanted}, not {found:g}")

    @property
    def zero_one(self) -> bool:
        """Whether a person's outcome is 0 or 1."""
        return isinstance(self.distribution, Bernoulli)

    @property
    def binary(self) -> bool:
        """Whether the outcome that is tested is. A cluster's outcome is its people's mean."""
        return self.zero_one and self.clusters is None and not self.has_covariates

    @property
    def has_covariates(self) -> bool:
        """The analysis then adjusts for them."""
        return bool(self.r2 or self.slopes or self._pilot_has_covariates)

    @property
    def _pilot_has_covariates(self) -> bool:
        return isinstance(self.distribution, Resampled) and self.distribution.explained is not None

    @property
    def draws_pairs(self) -> bool:
        """Whether each person must be drawn with both the learnt and the tested outcome."""
        return bool(self.early or self.slopes or self._pilot_has_covariates)

    @property
    def full_means(self) -> Floats:
        """Under full take-up, as the user gave them."""
        return self.takeup.full(np.array(self.means)) if self.takeup else np.array(self.means)

    @property
    def bounds(self) -> tuple[float, float]:
        """The means that the outcome can have."""
        if self.zero_one:
            return 0.0, 1.0
        if isinstance(self.distribution, Lognormal):
            return 1e-40, np.inf
        return (0.0, 1e15) if isinstance(self.distribution, Poisson) else (-np.inf, np.inf)

    @property
    def possible_means(self) -> tuple[float, float]:
        """Those that stay within the bounds when the drift is added."""
        low, high = self.bounds
        margin = 1e-9 if isinstance(self.distribution, Lognormal) else 0.0
        return low - min(self.drift, 0) * (1 + margin), high - max(self.drift, 0)

    def reachable(self, means: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest that each of these could be. Take-up narrows that."""
        low, high = (np.full(means.shape, end) for end in self.possible_means)
        if self.takeup is None:
            return low, high
        base = means[:, [self.takeup.reference]]
        return base + (low - base) * self.takeup.shares, base + (high - base) * self.takeup.shares

    def moved(self, mean: Mean, by: Floats) -> Floats:
        """People's own means. A move past a bound is cut off on both sides, to keep the average."""
        low, high = self.bounds
        if low == -np.inf:
            return mean + by
        room = np.minimum(mean - low, high - mean)
        return np.maximum(mean + by.clip(-room, room), low)

    def deviations(self, means: Floats) -> Floats:
        """Strata x arms: the standard deviation of a randomization unit's outcome."""
        variances = np.empty(means.shape)
        for cell, mean in np.ndenumerate(means):
            variances[cell] = variance_of(self.distribution, cell[1], mean)
        if self.clusters:
            size, correlation = self.clusters
            variances *= correlation + (1 - correlation) / size
        elif self.takeup and not self.zero_one:
            effects = means - means[:, [self.takeup.reference]]
            variances += effects**2 * (1 / np.array(self.takeup.shares) - 1)
        return np.sqrt(variances)

    def teaches_adjusted(self, policy: Policy) -> bool:
        """Whether the policy and the stopping rule see the outcome as the analysis adjusts it."""
        adjusts = (policy.reads_units and not self.slopes) or not policy.learns
        return adjusts and self.has_covariates and self.early is None

    def tests_what_it_teaches(self, policy: Policy) -> bool:
        return self.teaches_adjusted(policy) or not (self.has_covariates or self.early)

    def fitting(self, policy: Policy) -> Policy:
        """The policy for what it will see. The slopes' covariates are its moderators."""
        binary = bool(self.early) or (self.zero_one and not self.teaches_adjusted(policy))
        policy = replace(policy, binary=binary)
        return policy.with_moderators() if self.slopes else policy

    @property
    def people_per_unit(self) -> int:
        return self.clusters.size if self.clusters else 1

    def has_cell_form(self, design: Design) -> bool:
        """Whether a cell can be drawn whole, at a cost that does not grow with its units."""
        if self.own is not None or (self.clusters and self.attrition) or self.draws_pairs:
            return False
        is_normal = isinstance(self.distribution, Normal)
        return self.zero_one or (is_normal and not design.policy.needs_range)

    def means_in(self, batch: int | Ints, batches: int) -> Floats:
        means = np.array(self.means) + self.drift * batch / max(batches - 1, 1)
        return means.clip(0, 1) if self.zero_one else means  # .7 + .3 may round to over 1

    def average_means(self, design: Design) -> Floats:
        """Each arm's mean over the strata."""
        return np.array(design.strata) @ np.array(self.means)

    def gaps(self, design: Design) -> Floats:
        """Strata x arms: what a person loses on average, against the best arm for that person.

        Drift moves all arms alike.
        """
        if self.slopes:
            x = np.random.default_rng(0).standard_normal((_TRIAL_PEOPLE // 2, len(self.slopes)))
            x = np.vstack([x, -x])  # so that each arm's average is exact
            rows = (self.personal_gaps(design, np.array(means), x) for means in self.means)
            return np.array([row.mean(axis=1) for row in rows])
        gains = np.array(self.means) * (-1 if design.minimize else 1)
        return gains.max(axis=1, keepdims=True) - gains

    def personal_gaps(self, design: Design, means: Floats, x: Floats) -> Floats:
        """Arms x people, from people x covariates. The people may have several axes."""
        gains = np.array(
            [
                self.moved(*each)
                for each in zip(means, np.moveaxis(x @ self.slopes, -1, 0), strict=True)
            ]
        )
        return gains - gains.min(axis=0) if design.minimize else gains.max(axis=0) - gains

    def with_means(self, means: Floats) -> "Scenario":
        return replace(self, means=tuple(map(tuple, means.tolist())))

    def check(self, design: Design) -> None:
        people = max(design.sizes) if design.has_fixed_sizes else sum(design.sizes)
        if people * self.people_per_unit > LARGEST_SAMPLED_BATCH and not self.has_cell_form(design):
            raise InputError(
                f"size() must be at most {LARGEST_SAMPLED_BATCH:,} where every unit is drawn"
            )
        if design.policy.by_stratum and len(self.means) == 1:
            raise InputError(
                "targeted needs strata: give a row of means for each, as in .15 .30 \\ .30 .15"
            )
        if self.drift and design.batches == 1:
            raise InputError("drift() needs at least two batches")
        if self.own is not None and (self.clusters or self.means[1:] or not design.has_fixed_sizes):
            raise InputError("scenario() cannot be combined with strata, clusters() or sae")
        for clash, message in self._clashes(design):
            if clash:
                raise InputError(message)

    def _clashes(self, design: Design) -> list[tuple[object, str]]:
        tied = self.early and self.early.correlation
        return [
            (
                self.own is not None and (self.has_covariates or self.early or self.takeup),
                "scenario() cannot be combined with r2(), slopes(), takeup() or learn_from()",
            ),
            (
                self.clusters and (self.slopes or self.early),
                "clusters() cannot be combined with slopes() or learn_from()",
            ),
            (
                self.r2 and self.slopes,
                "r2() cannot be combined with slopes(), which say what the covariates explain",
            ),
            (
                self.early and design.rule,
                "learn_from() cannot be combined with a stopping rule, since the outcome that is "
                "tested is not known when the rule would look",
            ),
            (
                tied and not isinstance(self.distribution, BuiltIn),
                "correlation() needs a distribution() that is given by name, or a pilot()",
            ),
            (
                design.by_unit and self.means[1:],
                "policy(linear) with slopes() takes one row of means: it does not see strata",
            ),
        ]

    def describe(self) -> list[str]:
        parts = [f"{type(self.distribution).__name__} outcomes"]
        if isinstance(self.distribution, Normal | Lognormal):
            deviations = self.distribution.deviations
            shown = deviations if len(set(deviations)) > 1 else deviations[:1]
            parts[0] += f" with sd {_listed(shown)}"
        if self.own is not None:
            parts = [f"outcomes from {type(self.own).__name__}"]
        if self.clusters:
            size, correlation = self.clusters
            parts.append(f"clusters of {size:,} with correlation {correlation:g}")
        if self.slopes:
            parts.append(f"slopes on {plural(len(self.slopes), 'covariate')}")
        if self.takeup:
            shares = (x for k, x in enumerate(self.takeup.shares) if k != self.takeup.reference)
            parts.append(f"take-up {_listed(shares)}")
        if self.early:
            rates, correlation = self.early
            parts.append(f"early outcome {_listed(rates)} with correlation {correlation:g}")
        return parts


def _listed(values: Iterable[float]) -> str:
    return " ".join(f"{x:g}" for x in values)
