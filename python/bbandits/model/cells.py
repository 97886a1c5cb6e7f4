"""Cells: all that a policy or an estimator needs to know about a group of outcomes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from bbandits.arrays import Floats, Ints

C = TypeVar("C", bound="Cells")
_Map = Callable[[Floats], Floats]

# A moderator counts as no further than this from its mean, in standard deviations, so that one
# mistyped value cannot steer the slopes. A normal variable lies beyond it in 1 of 16,000 units.
FARTHEST = 4.0


@dataclass(frozen=True)
class Cells:
    """Arrays of one shape. A batch's cells are strata x arms x runs.

    Totals stand in for means, because an empty cell has a total and equal rates then tie exactly.
    """

    count: Floats
    total: Floats
    squares: Floats | None = None  # the sum of squared deviations from the cell's mean
    cubes: Floats | None = None  # the same to the third power
    fourths: Floats | None = None  # and to the fourth
    low: Floats | None = None  # over all of a batch's cells, these give its outcomes' range
    high: Floats | None = None

    @staticmethod
    def from_rows(
        cell: Ints, outcome: Floats, shape: tuple[int, ...], weight: Floats | None = None
    ) -> "Cells":
        """`cell` is each outcome's flat position in `shape`, and `weight` its frequency."""

        def sums(values: Floats | None) -> Floats:
            if weight is not None:
                values = weight if values is None else values * weight
            return np.bincount(cell, values, math.prod(shape)).astype(float).reshape(shape)

        return _summarise(outcome, sums(None), sums, lambda means: means.ravel()[cell])

    @staticmethod
    def from_grouped(count: Floats, outcome: Floats) -> "Cells":
        """The same, several times faster, for outcomes that come cell after cell."""
        sizes = count.astype(np.intp).ravel()
        return _summarise(outcome, count, grouped_sums(count), lambda means: means.repeat(sizes))

    @staticmethod
    def stack(parts: Sequence[C], join: Callable[[list[Floats]], Floats] = np.array) -> C:
        """Along a new first axis, with the moments that all of the parts have."""
        names = set.intersection(*(set(cells.parts()) for cells in parts))
        return type(parts[0])(**{n: join([vars(cells)[n] for cells in parts]) for n in names})

    def parts(self) -> dict[str, Floats]:
        """The arrays that are present."""
        return {name: part for name, part in vars(self).items() if part is not None}

    def map(self: C, change: _Map) -> C:
        return type(self)(**{name: change(part) for name, part in self.parts().items()})

    def __getitem__(self: C, index: Any) -> C:
        return self.map(lambda part: part[index])

    @property
    def mean(self) -> Floats:
        """0 in an empty cell."""
        return self.total / np.maximum(self.count, 1)

    def pooled(self: C, axis: int = 0) -> C:
        """The cells along an axis as one, without the third and fourth moments."""
        if self.count.shape[axis] == 1:
            return self.map(lambda part: part.squeeze(axis))
        sums = self.map(lambda part: part.sum(axis))
        pooled = replace(sums, cubes=None, fourths=None)
        if self.squares is not None:
            gaps = self.mean - np.expand_dims(sums.mean, axis)
            pooled = replace(pooled, squares=sums.squares + (self.count * gaps * gaps).sum(axis))
        if self.low is not None and self.high is not None:
            pooled = replace(pooled, low=self.low.min(axis), high=self.high.max(axis))
        return pooled

    def running_sums(self: C) -> C:
        """Along the first axis: none of the cells, the first, the first two as one, and so on."""
        cells = replace(self, cubes=None, fourths=None, low=None, high=None)
        sums = cells.map(lambda part: np.insert(part.cumsum(axis=0), 0, 0, axis=0))
        if self.squares is not None and sums.squares is not None:
            weight = sums.count[:-1] * self.count / np.maximum(sums.count[1:], 1)
            sums.squares[1:] += (weight * np.square(self.mean - sums.mean[:-1])).cumsum(axis=0)
        return sums

    def rescaled(self: C, origin: Floats | float, unit: float = 1.0) -> C:
        """The cells of origin + unit x outcome."""
        squares, cubes, fourths = (
            part if part is None or unit == 1 else part * unit**power
            for power, part in enumerate((self.squares, self.cubes, self.fourths), 2)
        )
        total = self.total * unit + self.count * origin
        cells = replace(self, total=total, squares=squares, cubes=cubes, fourths=fourths)
        if self.low is None or self.high is None:
            return cells
        ends = origin + unit * self.low, origin + unit * self.high
        return replace(cells, low=ends[unit < 0], high=ends[unit > 0])


@dataclass(frozen=True, kw_only=True)
class ClusterCells(Cells):
    """Cells of clusters' means y, with the sums over their m people that give a design effect."""

    people: Floats  # m
    people_squared: Floats  # m^2
    people_total: Floats  # m y
    people_squares: Floats  # m y^2

    def rescaled(self, origin: Floats | float, unit: float = 1.0) -> "ClusterCells":
        total = unit * self.people_total + origin * self.people
        squares = unit**2 * self.people_squares + origin * (2 * total - origin * self.people)
        return replace(super().rescaled(origin, unit), people_total=total, people_squares=squares)

    @staticmethod
    def of(cells: Cells, people: Floats, mean: Floats, sums: _Map) -> "ClusterCells":
        """`people` and `mean` are each cluster's, and `sums` adds them up by cell."""
        return ClusterCells(
            **cells.parts(),
            people=sums(people),
            people_squared=sums(people * people),
            people_total=sums(people * mean),
            people_squares=sums(people * mean * mean),
        )

    @staticmethod
    def of_equal(cells: Cells, size: int) -> "ClusterCells":
        return ClusterCells(
            **cells.parts(),
            people=cells.count * size,
            people_squared=cells.count * size**2,
            people_total=cells.total * size,
            people_squares=(cells.squares + cells.total * cells.mean) * size,
        )


@dataclass(frozen=True, kw_only=True)
class ModeratedCells(Cells):
    """With each arm's sums over the moderators z. These have one row for all the strata."""

    z_total: Floats  # 1 x arms x moderators x runs
    z_squares: Floats  # z z', with two axes of moderators
    z_outcome: Floats  # z y

    def rescaled(self, origin: Floats | float, unit: float = 1.0) -> "ModeratedCells":
        z_outcome = unit * self.z_outcome + origin * self.z_total
        return replace(super().rescaled(origin, unit), z_outcome=z_outcome)

    @staticmethod
    def of(cells: Cells, arm: Ints, z: Floats, outcome: Floats) -> "ModeratedCells":
        """From the units of one run, or with a first axis of runs. An unknown outcome is NaN."""
        known = ~np.isnan(outcome)
        columns = [z.clip(-FARTHEST, FARTHEST), np.ones_like(outcome)[..., None]]
        rows = np.concatenate([*columns, np.where(known, outcome, 0)[..., None]], axis=-1)
        arms, size = range(cells.count.shape[1]), z.shape[-1]
        if outcome.ndim == 1:
            sums = np.array([(own := rows[known & (arm == k)]).T @ own for k in arms])[:, None]
        else:
            turned = rows.swapaxes(1, 2)
            sums = np.array([(turned * (known & (arm == k))[:, None]) @ rows for k in arms])
        sums = np.moveaxis(sums, 1, -1)[None, :, :size]
        return ModeratedCells(
            cells.count,
            cells.total,
            cells.squares,
            z_total=sums[:, :, :, size],
            z_squares=sums[:, :, :, :size],
            z_outcome=sums[:, :, :, size + 1],
        )


def grouped_sums(count: Floats) -> _Map:
    """A function that adds up values which come cell after cell."""
    sizes = count.astype(np.intp).ravel()
    filled = np.flatnonzero(sizes)
    starts = (sizes.cumsum() - sizes)[filled]

    def sums(values: Floats) -> Floats:
        result = np.zeros(count.size)
        result[filled] = np.add.reduceat(values, starts)
        return result.reshape(count.shape)

    return sums


def _summarise(outcome: Floats, count: Floats, sums: _Map, to_rows: _Map) -> Cells:
    total = sums(outcome)
    deviation = to_rows(total / np.maximum(count, 1))
    np.subtract(outcome, deviation, out=deviation)
    power = deviation * deviation
    squares = sums(power)
    cubes = sums(np.multiply(power, deviation, out=power))
    return Cells(count, total, squares, cubes, sums(np.multiply(power, deviation, out=power)))
