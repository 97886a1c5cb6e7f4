"""The cells that some contrasts read, laid out so that one call tests them all in every run."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.constants import ENOUGH_IN_LARGE_STRATA
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History


class ArmMoments(NamedTuple):
    """Each arm's sums of powers of its deviations, as terms x columns."""

    df: Floats
    squares: Floats
    higher: Floats | None  # the cubes and the fourth powers; None for normal outcomes and rates

    @property
    def pooled_variance(self) -> Floats:
        return ratio(self.squares.sum(axis=0), self.df.sum(axis=0))


def moments_of(cells: Cells, binary: bool) -> Cells:
    """Without the parts that no test reads."""
    if binary:
        return Cells(cells.count, cells.total)
    return Cells(cells.count, cells.total, cells.squares, cells.cubes, cells.fourths)


class Terms:
    """Cells are batches x strata x terms x columns, and an arm's sums terms x columns.

    A term is one of a contrast's arms. The columns run through the contrasts, and within each
    through the runs.
    """

    def __init__(self, history: History, contrasts: Contrasts) -> None:
        self.history, self.contrasts, self.binary = history, contrasts, history.binary
        self.columns = len(contrasts) * history.runs
        self.weights = self.per_column(contrasts.weights)
        self.padding = None if contrasts.weights.all() else self.weights == 0
        cells = history.cells
        self.cells = moments_of(cells, self.binary).map(self.gather)
        self.units = history.units  # batches x strata x columns, in all the arms
        if self.units.shape[-1] > 1 and len(contrasts) > 1:
            self.units = np.tile(self.units, len(contrasts))
        self.is_whole = contrasts.strata is None and self.padding is None
        if contrasts.strata is not None:
            inside = self.per_column(contrasts.strata)
            self.cells = self.cells.map(lambda part: part * inside[:, None])
            self.units = self.units * inside
        if self.padding is not None:
            self.cells = self.cells.map(lambda part: part * (self.weights != 0))
        if cells.count.shape[1] > 1 and not history.by_stratum:
            self._pool_small_strata()

    def per_column(self, values: Floats) -> Floats:
        """From a last axis of contrasts to one of columns, or of length 1 if they all agree."""
        if (values == values[..., :1]).all():
            return values[..., :1]
        return values.repeat(self.history.runs, axis=-1)

    def gather(self, values: Floats, all_arms: bool = False) -> Floats:
        """From ... x arms x runs, whose arms are those that the history keeps, or else all."""
        places, kept = self.contrasts.arms, self.history.kept
        if kept is not None and not all_arms:
            places = np.argsort(kept)[np.searchsorted(np.sort(kept), places)]
        if np.array_equal(places, np.arange(values.shape[-2])[:, None]):
            return values
        return values[..., places, :].reshape(*values.shape[:-2], len(places), self.columns)

    def contrast_of(self, means: Floats) -> Floats:
        """sum(c mean), from ... x terms x columns."""
        if self.contrasts.are_pairs:
            return means[..., 0, :] - means[..., 1, :]
        return (means * self.weights).sum(axis=-2)

    def variance_of(self, variances: Floats) -> Floats:
        """sum(c² variance), likewise."""
        if self.contrasts.are_pairs:
            return variances[..., 0, :] + variances[..., 1, :]
        return (variances * self.weights**2).sum(axis=-2)

    def _pool_small_strata(self) -> None:
        """Such a batch's cells move into one further stratum."""
        cells, units = self.cells, self.units
        pooled, size = (
            merged(cells, 1, lambda part: part.sum(axis=1, keepdims=True))[:, 0],
            units.sum(axis=1, keepdims=True),
        )
        counts = (
            pooled.count if self.padding is None else np.where(self.padding, np.inf, pooled.count)
        )
        is_large = units * counts.min(axis=1, keepdims=True) >= size
        small = (units * is_large).sum(axis=1, keepdims=True) < ENOUGH_IN_LARGE_STRATA * size
        if small.all():
            self.cells, self.units = pooled[:, None], size
        elif small.any():
            mask = small[:, :, None]
            parts = [cells.map(lambda x: x * ~mask), pooled[:, None].map(lambda x: x * mask)]
            self.cells = Cells.stack(parts, lambda both: np.concatenate(both, axis=1))
            self.units = np.concatenate([units * ~small, size * small], axis=1)

    @cached_property
    def complete(self) -> Bools | None:
        """Batches x strata x columns: whether all the arms are there. None if they always are."""
        if self.smallest > 0:
            return None
        present = self.cells.count > 0
        return np.asarray((present if self.padding is None else present | self.padding).all(axis=2))

    @cached_property
    def smallest(self) -> float:
        return float(self.cells.count.min())

    @cached_property
    def inverse_count(self) -> Floats:
        """1 in an empty cell, which has no weight anywhere."""
        return 1 / (self.cells.count if self.smallest > 0 else np.maximum(self.cells.count, 1))

    @cached_property
    def cell_means(self) -> Floats:
        return self.cells.total * self.inverse_count

    @cached_property
    def count(self) -> Floats:
        if self.is_whole:
            return self.gather(self.history.sums.count, all_arms=True)
        return self.cells.count.sum(axis=(0, 1))

    @cached_property
    def total(self) -> Floats:
        if self.is_whole:
            return self.gather(self.history.sums.total, all_arms=True)
        return self.cells.total.sum(axis=(0, 1))

    @cached_property
    def mean(self) -> Floats:
        return ratio(self.total, self.count)

    @cached_property
    def pooled_mean(self) -> Floats:
        return ratio(self.total.sum(axis=0), self.count.sum(axis=0))

    @cached_property
    def within(self) -> Floats:
        """Each arm's sum of squares within cells."""
        if self.binary:
            return (self.cells.total * (1 - self.cells.mean)).sum(axis=(0, 1))
        if self.cells.squares is not None:
            return self.without_rounding(self.cells.squares.sum(axis=(0, 1)))
        assert self.history.pooled_squares is not None
        return self.without_rounding(self.gather(self.history.pooled_squares))

    @cached_property
    def spreads(self) -> tuple[Floats, Floats] | None:
        """Each cell's sum of squares and degrees of freedom, if the history has them."""
        cells = self.cells
        if self.binary:
            return cells.total * (1 - cells.mean), np.maximum(cells.count - 1, 0)
        if cells.squares is None:
            return None
        return cells.squares * (self.within > 0), np.maximum(cells.count - 1, 0)

    @cached_property
    def df(self) -> Floats:
        """Each arm's degrees of freedom within cells."""
        count = self.cells.count
        filled = (
            count.shape[0] * count.shape[1] if self.smallest > 0 else (count > 0).sum(axis=(0, 1))
        )
        return self.count - filled

    @cached_property
    def squares(self) -> Floats:
        """Each arm's sum of squares about its overall mean."""
        mean = np.nan_to_num(self.mean)
        if self.binary:
            return self.total * (1 - mean)
        gap = self.cell_means - mean
        between = np.einsum("tsjn,tsjn,tsjn->jn", self.cells.count, gap, gap)
        return self.without_rounding(self.within + between)

    def without_rounding(self, squares: Floats) -> Floats:
        """Equal outcomes leave a sum of squares of mere rounding error, which must count as 0."""
        return np.where(squares <= self.count * np.square(1e-14 * self.mean), 0.0, squares)

    @property
    def mean_variances(self) -> Floats:
        """s²/n of each cell, or 0 where it has fewer than two units."""
        count = self.cells.count
        df = count - 1 if self.smallest > 1 else np.maximum(count - 1, 1)
        if self.binary:
            result = 1 - self.cell_means
            result *= self.cell_means
            return np.divide(result, df, out=result)
        assert self.spreads
        return self.spreads[0] * self.inverse_count / df

    def moments(self, over_all_rows: Bools) -> ArmMoments:
        """About the cells' means, or in the columns that are marked about the arm's mean."""
        df, squares = self.df, self.within
        if over_all_rows.any():
            df = np.where(over_all_rows, np.maximum(self.count - 1, 0), df)
            squares = np.where(over_all_rows, self.squares, squares)
        cells, sums = self.cells, self.history.kept_sums
        if cells.cubes is not None and cells.fourths is not None:
            higher = np.array([part.sum(axis=(0, 1)) for part in (cells.cubes, cells.fourths)])
        elif sums and sums.cubes is not None and sums.fourths is not None:
            # A study of adjusted rates has them only for whole arms, which is twice as fast.
            higher = np.array([self.gather(part, True) for part in (sums.cubes, sums.fourths)])
            higher *= self.weights != 0
        else:
            return ArmMoments(df, squares, None)
        if over_all_rows.any() and cells.squares is not None and cells.cubes is not None:
            gaps = cells.mean - np.nan_to_num(self.mean)
            between = _between(cells.count, gaps, cells.squares, cells.cubes)
            higher += np.sum(between[1:], axis=(1, 2)) * over_all_rows
        return ArmMoments(df, squares, higher * (squares > 0))


def merged(cells: Cells, axis: int, add: Callable[[Floats], Floats]) -> Cells:
    """The cells that `add` forms along an axis, with as many central moments as these have."""
    count, total = add(cells.count), add(cells.total)
    if cells.squares is None:
        return Cells(count, total)
    centre = np.expand_dims(Cells(cells.count, cells.total).pooled(axis).mean, axis)
    own = [part for part in (cells.squares, cells.cubes, cells.fourths) if part is not None]
    between = _between(cells.count, cells.mean - centre, cells.squares, cells.cubes)
    about_centre = [add(part + more) for part, more in zip(own, between, strict=True)]
    # The same expansion leads back from the centre to each new cell's own mean.
    gap = total / np.maximum(count, 1e-300) - centre
    squares = about_centre[0] - count * gap * gap
    # Outcomes that are all equal must leave no rounding error to be taken for a variance.
    squares = np.where(squares > 1e-12 * about_centre[0], squares, 0.0)
    if cells.cubes is None:
        return Cells(count, total, squares)
    cubes = about_centre[1] - gap * (3 * squares + count * gap * gap)
    fourths = about_centre[2] - _between(count, gap, squares, cubes)[2]
    return Cells(count, total, squares, cubes * (squares > 0), fourths * (squares > 0))


def _between(count: Floats, gap: Floats, squares: Floats, cubes: Floats | None) -> list[Floats]:
    """What a cell's sums of powers gain when they are taken about a point `gap` below its mean."""
    second = count * gap * gap
    if cubes is None:
        return [second]
    return [second, gap * (3 * squares + second), gap * (4 * cubes + gap * (6 * squares + second))]
