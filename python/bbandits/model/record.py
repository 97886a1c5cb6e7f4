"""A real experiment unit by unit, with what was known when: all that running it again needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.scale import Scale


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Those of one batch's randomization units, as they were known at some time."""

    values: Floats  # NaN where unknown
    people: Floats | None = None  # of clusters: the members whose outcomes the mean holds
    extremes: tuple[float, float] | None = None  # the lowest and the highest person's

    @classmethod
    def of(cls, values: Floats, cluster: Ints | None, with_extremes: bool) -> "Outcomes":
        """From people's outcomes, and each one's cluster if they were assigned in clusters."""
        known, extremes = values[~np.isnan(values)], None
        if with_extremes:
            extremes = known.min(initial=np.inf), known.max(initial=-np.inf)
        if cluster is None:
            return cls(values, None, extremes)
        return cls(*cluster_means(values, cluster), extremes)

    def with_extremes(self, cells: Cells) -> Cells:
        if self.extremes is None:
            return cells
        low, high = (np.full(cells.count.shape, end) for end in self.extremes)
        return replace(cells, low=low, high=high)


def cluster_means(
    values: Floats, cluster: Ints, weight: Floats | None = None
) -> tuple[Floats, Floats]:
    """Each cluster's mean of the values that are known, and their number."""
    known, clusters = ~np.isnan(values), int(cluster.max(initial=-1)) + 1
    cluster, values = cluster[known], values[known].astype(float)
    # About the lowest value, so that equal values have equal means in clusters of any size.
    low = values.min() if len(values) else 0.0
    weight = np.ones(len(values)) if weight is None else weight[known]
    people = np.bincount(cluster, weight, clusters).astype(float)
    return low + ratio(np.bincount(cluster, (values - low) * weight, clusters), people), people


@dataclass(frozen=True, eq=False)
class BatchUnits:
    """One batch's randomization units."""

    stratum: Ints
    arm: Ints
    versions: Sequence[Outcomes]  # in the order of time; the last is the one that is analysed
    weight: Floats | None = None  # how many units each stands for

    def analysed(self, which: Bools) -> Floats:
        """These units' outcomes, each as often as it occurred."""
        values = self.versions[-1].values[which]
        return values if self.weight is None else values.repeat(self.weight[which].astype(np.intp))


Units = BatchUnits  # until its callers have the new name


@dataclass(frozen=True, eq=False)
class RecordedBatch:
    assigned: Floats  # strata x arms x runs, like the cells
    versions: Sequence[Cells]
    known_from: Mapping[int, int]  # for later batches, the version that the policy then had
    units: BatchUnits | None = None  # not needed for 0/1 or simulated normal outcomes

    @classmethod
    def of(
        cls, units: BatchUnits, known_from: Mapping[int, int], strata: int, arms: int
    ) -> "RecordedBatch":
        cell, shape = units.stratum * arms + units.arm, (strata, arms, 1)
        assigned = np.bincount(cell, units.weight, strata * arms).astype(float).reshape(shape)
        versions = [_cells(outcomes, cell, units.weight, shape) for outcomes in units.versions]
        return cls(assigned, versions, known_from, units)


def _cells(outcomes: Outcomes, cell: Ints, weight: Floats | None, shape: tuple[int, ...]) -> Cells:
    known = ~np.isnan(outcomes.values)
    cell, values = cell[known], outcomes.values[known]
    cells = Cells.from_rows(cell, values, shape, None if weight is None else weight[known])
    cells = outcomes.with_extremes(cells)
    if outcomes.people is None:
        return cells

    def sums(terms: Floats) -> Floats:
        return np.bincount(cell, terms, cells.count.size).astype(float).reshape(shape)

    return ClusterCells.of(cells, outcomes.people[known], values, sums)


@dataclass(frozen=True, eq=False)
class Record:
    batches: Sequence[RecordedBatch]
    scale: Scale = field(default_factory=Scale)  # from these outcomes to those that the policy saw
    binary: bool = False
    steered: bool = True  # whether the analysed outcome is the one that the policy learnt from
    is_real: bool = True

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(int(batch.assigned[..., 0].sum()) for batch in self.batches)

    def due(self, batch: int) -> list[tuple[int, int]]:
        """The earlier batches of which the policy learns more now, each with its version."""
        return self._schedule.get(batch, [])

    @cached_property
    def _schedule(self) -> dict[int, list[tuple[int, int]]]:
        schedule: dict[int, list[tuple[int, int]]] = {}
        for origin, recorded in enumerate(self.batches):
            for batch, version in recorded.known_from.items():
                schedule.setdefault(batch, []).append((origin, version))
        return schedule
