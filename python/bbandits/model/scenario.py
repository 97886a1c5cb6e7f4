"""What nature does in a simulated experiment."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.model.design import Design
from bbandits.model.distributions import Bernoulli, Distribution, Lognormal, Normal, Poisson

LARGEST_SAMPLED_BATCH = 10**7


class Clustering(NamedTuple):
    size: int
    correlation: float  # between two people of one cluster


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
    means: tuple[tuple[float, ...], ...]  # strata x arms
    distribution: Distribution
    clusters: Clustering | None = None
    drift: float = 0.0
    delay: int = 0
    attrition: float = 0.0
    own: OwnScenario | None = None

    def __post_init__(self) -> None:
        for source, shift in (("means", 0.0), ("means plus drift()", self.drift)):
            low, high = np.min(self.means) + shift, np.max(self.means) + shift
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
        """Whether a randomization unit's is. A cluster's outcome is its people's mean."""
        return self.zero_one and self.clusters is None

    @property
    def possible_means(self) -> tuple[float, float]:
        """The range in which a mean, with the drift added, is one that the outcome can have."""
        low, high = -min(self.drift, 0), -max(self.drift, 0)
        if self.zero_one:
            return low, 1 + high
        if isinstance(self.distribution, Lognormal):
            return low * (1 + 1e-9) + 1e-40, np.inf
        return (low, 1e15 + high) if isinstance(self.distribution, Poisson) else (-np.inf, np.inf)

    @property
    def people_per_unit(self) -> int:
        return self.clusters.size if self.clusters else 1

    def has_cell_form(self, design: Design) -> bool:
        """Whether a cell can be drawn whole, at a cost that does not grow with its units."""
        if self.own is not None or (self.clusters and self.attrition):
            return False
        is_normal = isinstance(self.distribution, Normal)
        return self.zero_one or (is_normal and not design.policy.needs_range)

    def means_in(self, batch: int, batches: int) -> Floats:
        means = np.array(self.means) + self.drift * batch / max(batches - 1, 1)
        return means.clip(0, 1) if self.zero_one else means  # .7 + .3 may round to over 1

    def average_means(self, design: Design) -> Floats:
        """Each arm's mean over the strata."""
        return np.array(design.strata) @ np.array(self.means)

    def gaps(self, design: Design) -> Floats:
        """What a person loses against the stratum's best arm. Drift moves all arms alike."""
        gains = np.array(self.means) * (-1 if design.minimize else 1)
        return gains.max(axis=1, keepdims=True) - gains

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

    def describe(self) -> list[str]:
        parts = [f"{type(self.distribution).__name__} outcomes"]
        if isinstance(self.distribution, Normal | Lognormal):
            deviations = self.distribution.deviations
            shown = deviations if len(set(deviations)) > 1 else deviations[:1]
            parts[0] += f" with sd {' '.join(f'{x:g}' for x in shown)}"
        if self.own is not None:
            parts = [f"outcomes from {type(self.own).__name__}"]
        if self.clusters:
            size, correlation = self.clusters
            parts.append(f"clusters of {size:,} with correlation {correlation:g}")
        return parts
