"""A real experiment unit by unit, with what was known when: all that running it again needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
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

    def by_batch(self, values: Floats) -> list[Floats]:
        """From one value for each unit, batch after batch."""
        sizes = [len(batch.units.arm) for batch in self.batches if batch.units is not None]
        assert len(sizes) == len(self.batches) and sum(sizes) == len(values)
        return np.split(values, np.cumsum(sizes)[:-1])

    @cached_property
    def units(self) -> BatchUnits | None:
        """Those of all batches with their last outcomes, if the record holds them."""
        parts = [batch.units for batch in self.batches if batch.units is not None]
        if len(parts) < len(self.batches):
            return None
        strata = len(self.batches[0].assigned)
        return BatchUnits(
            # The strata are numbered through the batches.
            np.concatenate([t * strata + x.stratum.astype(np.intp) for t, x in enumerate(parts)]),
            np.concatenate([x.arm for x in parts]),
            [Outcomes(np.concatenate([x.versions[-1].values for x in parts]))],
            None if parts[0].weight is None else np.concatenate([x.weight for x in parts]),
        )

    @cached_property
    def assigned(self) -> Floats:
        """Batches x strata x arms x runs."""
        return np.array([batch.assigned for batch in self.batches])

    def cells_of(self, values: Floats) -> Cells:
        """Batches x strata x arms x 1, from one value for each unit."""
        units, shape = self.units, (len(self.batches), *self.batches[0].assigned.shape)
        assert units is not None
        return _cells(Outcomes(values), units.stratum * shape[2] + units.arm, units.weight, shape)

    @cached_property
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


@dataclass(frozen=True, eq=False)
class Analysed:
    """An outcome of a record's units, which need not be the one that the policy learnt from."""

    values: Floats  # one for each unit, batch after batch; NaN where unknown
    binary: bool = False  # whether they are 0 or 1
    is_recorded: bool = False  # whether they are the record's last version, on its scale
    covariates_part: Floats | None = None  # fitted without the arms, and taken off the values
    null: float = 0.0

    def of_first(self, units: int) -> "Analysed":
        part = None if self.covariates_part is None else self.covariates_part[:units]
        return replace(self, values=self.values[:units], covariates_part=part)

    @property
    def adjusted(self) -> Floats:
        return self.values if self.covariates_part is None else self.values - self.covariates_part
