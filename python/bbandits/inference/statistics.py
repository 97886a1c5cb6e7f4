"""The statistics of the randomization test. Any would be exact; these have power."""

from typing import NamedTuple, Protocol

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.bols import BatchedOLS
from bbandits.inference.terms import Terms
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History

_PAIR = Contrasts.pairs([(0, 1)])
_TREND = 4.0  # the squared z of a linear trend from which borrowing falls off
_FEWEST_FOR_A_SPREAD = 5


class PairStatistic(Protocol):
    def at(self, shift: Floats | float) -> tuple[Floats, Floats]:
        """z once `shift` is taken off the first arm's outcomes, and the shift that moves z by 1."""


class Either(NamedTuple):
    """The first statistic in some runs, and the second in the others."""

    is_first: Bools
    first: PairStatistic
    second: PairStatistic

    def at(self, shift: Floats | float) -> tuple[Floats, Floats]:
        z, se = np.where(self.is_first, self.first.at(shift), self.second.at(shift))
        return z, se


class Borrowing:
    """Compares two arms within batches, and between them as far as the batches' means agree.

    So it borrows across batches where nothing drifts, and stops borrowing where something does.
    Cells are batches x strata x 2 x runs.
    """

    def __init__(self, cells: Cells, binary: bool, stationary: bool = False) -> None:
        cells = cells.pooled(1)
        assert cells.squares is not None
        self.stationary = stationary
        self.own, self.size = cells.count[:, 0], cells.count.sum(axis=1)
        self.own_total, self.total = cells.total[:, 0], cells.total.sum(axis=1)
        self.inverse_size = 1 / np.maximum(self.size, 1)
        self.units, self.batches = self.size.sum(axis=0), (self.size > 0).sum(axis=0)
        self.share = self.own * self.inverse_size
        self.surplus = self.own - self.size * ratio(self.own.sum(axis=0), self.units)
        time = np.arange(len(self.size))[:, None]
        time = time - ratio((self.size * time).sum(axis=0), self.units)
        self.time = ratio(self.size * time, np.sqrt((self.size * time * time).sum(axis=0)))
        self.information = self.own * (1 - self.share)  # of the comparison within a batch
        self.squares = cells.squares.sum(axis=(0, 1))
        self.variances = None if binary else _Variances(cells, np.ones(1, bool))

    def at(self, shift: Floats | float) -> tuple[Floats, Floats]:
        own_total, total = self.own_total, self.total
        if np.any(shift):
            own_total, total = own_total - shift * self.own, total - shift * self.own
        within = own_total - self.share * total
        gaps = total * self.inverse_size - ratio(total.sum(axis=0), self.units)
        between_squares = np.einsum("tr,tr,tr->r", self.size, gaps, gaps)
        residual = self.squares + (within * within / np.maximum(self.information, 1e-9)).sum(axis=0)
        variance = ratio(residual + between_squares, self.units - 1)
        trust = np.ones_like(variance)
        if not self.stationary:
            # Cochran's Q exceeds its degrees of freedom as far as the batches differ, but it is
            # slow to notice a steady trend. No permutation within batches changes either.
            trend = np.einsum("tr,tr->r", self.time, gaps) ** 2
            trust = np.fmin(trust, ratio((self.batches - 1) * variance, between_squares))
            trust = np.fmin(trust, ratio(_TREND * variance, trend))
        score = within.sum(axis=0) + trust * np.einsum("tr,tr->r", self.surplus, gaps)
        tilt = trust * self.surplus * self.inverse_size
        information = self.information.sum(axis=0) + np.einsum("tr,tr->r", tilt, self.surplus)
        noise = variance * information
        if self.variances is not None:
            # Each cell's variance counts as its outcomes weigh in the score.
            weight = tilt - self.share
            first, second = self.own * np.square(1 + weight), (self.size - self.own) * weight**2
            noise = self.variances.noise(np.stack([first, second], axis=1), shift, noise)
        scale = np.sqrt(noise)
        return ratio(score, scale), ratio(scale, information)


def without_strata_means(cells: Cells) -> Cells:
    """Amounts less their stratum's mean distance from the batch, which no permutation changes.

    Else the strata's differences would count as every arm's variance, and hide that those differ.
    """
    count, total = cells.count.sum(axis=2), cells.total.sum(axis=2)
    level = total.sum(axis=1, keepdims=True) / np.maximum(count.sum(axis=1, keepdims=True), 1)
    distance = (total - count * level).sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    return cells.rescaled(-distance[:, None])


class _Variances:
    """Each cell's own, and its batch's in the runs where the arms' spreads may be `alike`.

    Cells are batches x 2 x runs. A variance pooled over the batches would mistake a spread that
    changes over time for one that differs by arm.
    """

    def __init__(self, cells: Cells, alike: Bools) -> None:
        assert cells.squares is not None
        self.cells, df = cells, np.maximum(cells.count - 1, 0)
        squares, arm_df = cells.squares.sum(axis=0), df.sum(axis=0)
        common = squares.sum(axis=0) / np.maximum(arm_df.sum(axis=0), 1)
        self.own = np.where(
            df > 0, cells.squares / np.maximum(df, 1), (squares + common) / (arm_df + 1)
        )
        self.common = (cells.squares.sum(axis=1) + common) / (df.sum(axis=1) + 1) * alike

    def _own_under(self, shift: Floats | float) -> Floats:
        """A cell of few units may show no spread, so its own is taken about the batch's mean."""
        count, others = self.cells.count, self.cells.count[:, ::-1]
        is_small = (count > 0) & (count < _FEWEST_FOR_A_SPREAD) & (others > 0)
        if not is_small.any():
            return self.own
        mean, rest = self.cells.mean, others / np.maximum(count + others, 1)
        between = count * np.square(rest * (mean[:, :1] - mean[:, 1:] - shift))
        df = np.where(is_small, count - 1 + rest, 1)
        return np.where(is_small, (between + self.cells.squares) / df, self.own)

    def noise(self, weights: Floats, shift: Floats | float, otherwise: Floats) -> Floats:
        """The larger of the two variances, as in guarded BOLS.

        With skewed outcomes, a starved arm that is unlucky shows too little spread of its own, and
        the draws would have so long a tail that the test lost its power.
        """
        noise = np.einsum("tjr,tjr->r", weights, self._own_under(shift))
        noise = np.maximum(noise, np.einsum("tjr,tr->r", weights, self.common))
        return np.where(noise > 0, noise, otherwise)


class WithinBatches:
    """The z of batched OLS, which averages the strata by their sizes."""

    def __init__(self, cells: Cells, binary: bool, by_stratum: bool, alike: Bools) -> None:
        terms = Terms(History(cells, False, by_stratum=by_stratum), _PAIR)
        estimator = BatchedOLS(terms)
        overall = ratio(terms.total.sum(axis=0), terms.count.sum(axis=0))
        spread = (terms.squares + terms.count * np.nan_to_num(terms.mean - overall) ** 2).sum(
            axis=0
        )
        combination = estimator.combine()
        self.noise = combination.variance * ratio(spread, terms.count.sum(axis=0) - 1)
        self.variances = None if binary else _Variances(cells.pooled(1), alike)
        if self.variances is not None:
            combination = estimator.combine(np.where(alike, 1.0, self.variances.own.mean(axis=0)))
            self.weights = (combination.weights / combination.total)[:, None] ** 2 * estimator.noise
        self.estimate = combination.estimate

    def at(self, shift: Floats | float) -> tuple[Floats, Floats]:
        noise = self.noise
        if self.variances is not None:
            noise = self.variances.noise(self.weights, shift, noise)
        se = np.sqrt(noise)
        return ratio(self.estimate - shift, se), se


def joint_statistic(cells: Cells, binary: bool) -> Floats:
    """Like Pearson's chi-square: each arm's squared z against all the others, in a weighted sum."""
    cells = cells.pooled(1)
    everyone, result = cells.pooled(1), np.zeros(cells.count.shape[-1])
    assert everyone.squares is not None
    units = np.maximum(everyone.count.sum(axis=0), 1)
    for arm in range(cells.count.shape[1]):
        own = cells[:, arm]
        rest = Cells(everyone.count - own.count, everyone.total - own.total)
        between = (
            own.count * rest.count / np.maximum(everyone.count, 1) * (own.mean - rest.mean) ** 2
        )
        rest = Cells(
            rest.count, rest.total, np.maximum(everyone.squares - own.squares - between, 0)
        )
        pair = Cells.stack([own, rest], lambda both: np.stack(both, axis=1))
        z = Borrowing(pair[:, None], binary).at(0.0)[0]
        result += np.nan_to_num(z) ** 2 * rest.count.sum(axis=0) / units
    return result
