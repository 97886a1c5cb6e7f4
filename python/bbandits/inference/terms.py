"""The cells that some contrasts read, laid out so that one call tests them all in every run."""

from functools import cached_property

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.constants import ENOUGH_IN_LARGE_STRATA
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History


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
        self.cells = Cells(self.gather(cells.count), self.gather(cells.total))
        if cells.squares is not None and not self.binary:
            self.cells = Cells(self.cells.count, self.cells.total, self.gather(cells.squares))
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

    def _pool_small_strata(self) -> None:
        """Such a batch's cells move into one further stratum."""
        cells, units = self.cells, self.units
        pooled, size = cells.pooled(1), units.sum(axis=1, keepdims=True)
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
    def within(self) -> Floats:
        """Each arm's sum of squares within cells. For 0/1 outcomes there is none."""
        if self.cells.squares is not None:
            return self.without_rounding(self.cells.squares.sum(axis=(0, 1)))
        assert self.history.pooled_squares is not None
        return self.without_rounding(self.gather(self.history.pooled_squares))

    @cached_property
    def spreads(self) -> tuple[Floats, Floats] | None:
        """Each cell's sum of squares and degrees of freedom, if the history has them."""
        if self.cells.squares is None:
            return None
        return self.cells.squares * (self.within > 0), np.maximum(self.cells.count - 1, 0)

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

    @cached_property
    def shape(self) -> tuple[Floats, Floats] | None:
        """The residuals' skewness and excess kurtosis; None where they are known to be normal.

        A starved arm's own would be mostly noise. So they are taken from the contrast's arms
        together, or from all the arms if those look less normal.
        """
        sums = self.history.sums
        if sums.cubes is None:
            return None
        own = sums.map(
            lambda part: (self.gather(part, all_arms=True) * (self.weights != 0)).sum(axis=0)
        )
        everyone = sums.map(lambda part: np.tile(part.sum(axis=0), len(self.contrasts)))
        both = Cells.stack([own, everyone])
        assert both.squares is not None
        skewness = np.nan_to_num(ratio(np.sqrt(both.count) * both.cubes, both.squares**1.5))
        kurtosis = np.fmax(ratio(both.count * both.fourths, both.squares**2), 3.0)
        larger = np.abs(skewness).argmax(axis=0)
        return np.where(larger, skewness[1], skewness[0]), kurtosis.max(axis=0) - 3
