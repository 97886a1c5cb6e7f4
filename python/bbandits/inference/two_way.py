"""Each arm's mean over all the batches and strata, by weighted least squares.

Stratum s has a fit of its own, y[s,t,k] = m[s,k] + b[s,t], to the mean outcomes y of its cells. The
period effects b average 0 over its units, so m is what arm k would have given the whole stratum.
A second fit of the same form, m[s,k] = mu[k] + b[s], averages the strata by their units. It also
stands in for an arm that a stratum lacks.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.constants import FEWEST_PERIODS, UNITS_IN_A_PERIOD
from bbandits.inference.guard import own_slope
from bbandits.inference.spreads import cell_variances, shape_within_cells
from bbandits.model.cells import Cells
from bbandits.model.history import History

# It draws the periods' effects to 0, which matters only where no arm links them.
_RIDGE = 1e-5
_TINY = 1e-300


class AdditiveFit:
    """Weighted least squares for y[t,k] = m[k] + b[t], with sum_t share[t] b[t] = 0.

    Arrays are ... x rows t x arms k. With the weights w, let pi = w/sum_k w. Eliminating b leaves
    the normal equations (diag(sum_t w) - w'pi) m = sum_t w (y - sum_k pi y), whose solution is

        m[k] = sum_tj (direct[k,j] w[t,j] + indirect[t,k] pi[t,j]) y[t,j].

    Those loadings are kept as their two factors, since all of them would be rows x arms x arms.
    """

    def __init__(self, w: Floats, share: Floats) -> None:
        self.w, self.pi = w, w / np.maximum(w.sum(axis=-1, keepdims=True), _TINY) / (1 + _RIDGE)
        of_arms, diagonal = w.sum(axis=-2), np.arange(w.shape[-1])
        self.in_arm = w / np.maximum(of_arms[..., None, :], _TINY)
        normal = -w.swapaxes(-1, -2) @ self.pi
        normal[..., diagonal, diagonal] += of_arms + (of_arms == 0)
        inverse = np.linalg.inv(normal)
        self.direct = inverse - (share * self.pi).sum(axis=-2, keepdims=True) @ inverse
        self.indirect = share - w @ self.direct.swapaxes(-1, -2)

    def means(self, y: Floats) -> Floats:
        direct = (self.direct @ (self.w * y).sum(axis=-2)[..., None])[..., 0]
        return direct + (self.indirect * (self.pi * y).sum(axis=-1, keepdims=True)).sum(axis=-2)

    def residuals(self, y: Floats, means: Floats) -> Floats:
        gaps = y - means[..., None, :]
        return gaps - (self.pi * gaps).sum(axis=-1, keepdims=True)

    def loadings(self) -> Floats:
        """Rows t x arms k x arms j, of a single fit: the weight of y[t,j] in m[k]."""
        return self.direct * self.w[:, None] + self.indirect[..., None] * self.pi[:, None]


class FittedMeans(NamedTuple):
    """Each arm's mean and its noise. An arm without an outcome has a missing mean."""

    means: Floats
    covariance: Floats  # arms x arms; 0 if the outcomes show no spread
    variances: Floats  # of one outcome
    own: Floats  # what that is multiplied by in the variance of the arm's mean
    slope: Floats  # of the variance of the mean on the mean, where outcomes or scores are skewed
    df: Floats


class TwoWay:
    """Of one run. Cells are strata x periods x arms; n is a cell's units, and N its period's.

    A cell's weight is w = N sqrt(s), where s is its arm's share of the period. So a period counts
    about as much however the policy filled it, as a batch does in BOLS. For the `average` effect
    over all units, w = N.
    """

    def __init__(self, history: History, average: bool = False) -> None:
        self.cells = cells = _periods(history)
        self.count, self.sums = cells.count.sum(axis=1), history.sums[:, 0]
        size = cells.count.sum(axis=2, keepdims=True)
        units = size.sum(axis=1)
        self.shares = size / units.sum()  # of each stratum's periods in all the units
        self.inverse_count = (cells.count > 0) / np.maximum(cells.count, 1)

        # s is the harmonic mean over the strata. Weights that followed each stratum's own luck
        # would bias each fit a little, and the biases would add up.
        w = size * (cells.count > 0)
        if not average:
            s = ratio(w.sum(axis=0), (size * size * self.inverse_count).sum(axis=0))
            w = w * np.sqrt(np.nan_to_num(s))
        self.within = AdditiveFit(w, size / units[:, None])
        self.across = AdditiveFit(units * (self.count > 0), units / units.sum())
        self.present, self.cell_means = cells.count > 0, cells.mean
        self.y = cells.mean - (cells.total.sum(axis=(1, 2))[:, None] / units)[:, None]
        self.effects = self.within.means(self.y)  # about the stratum's mean, as the ridge assumes
        self.overall = self.across.means(self.effects)
        across = self.across.loadings()
        self.direct = across @ self.within.direct
        self.indirect = self.within.indirect @ across.swapaxes(1, 2)

    @property
    def means(self) -> Floats:
        level = self.cells.total.sum() / self.cells.count.sum()
        return np.where(self.count.any(axis=0), level + self.overall, np.nan)

    def fitted(self) -> FittedMeans:
        (v, varies), df, (gamma, kappa) = self._variances, self._squares_and_df[1], self._shape
        of_arms = ratio((v * self.shares).sum(axis=(0, 1)), 1.0 * self.count.any(axis=0))
        a = self.direct.diagonal(axis1=1, axis2=2)[:, None] * self.within.w
        a += self.indirect * self.within.pi  # the loading of each cell in its own arm's mean
        own = (a * a * v * self.inverse_count).sum(axis=(0, 1)) / of_arms
        df = np.minimum(df.sum(axis=(0, 1)) + 2 + kappa, df.sum())
        variances = of_arms * varies
        slope = own * own_slope(variances, gamma * variances**1.5, (kappa + 3) * variances**2)
        return FittedMeans(self.means, self.covariance(v * varies), variances, own, slope, df)

    def covariance(self, variances: Floats) -> Floats:
        """Arms x arms: the sum of a a' v/n over the cells, with loadings a and variances v."""
        noise, w, pi = variances * self.inverse_count, self.within.w, self.within.pi
        direct, indirect = self.direct, self.indirect
        of_arms = (w**2 * noise).sum(axis=1)[:, None]
        of_periods = (pi**2 * noise).sum(axis=2, keepdims=True)
        shared = (w * pi * noise) @ direct.swapaxes(1, 2)
        cross = indirect.swapaxes(1, 2) @ (shared + indirect * of_periods / 2)
        products = (direct * of_arms) @ direct.swapaxes(1, 2) + cross + cross.swapaxes(1, 2)
        return products.sum(axis=0)

    @cached_property
    def _shape(self) -> tuple[float, float]:
        return shape_within_cells(self.sums)

    @cached_property
    def _variances(self) -> tuple[Floats, bool]:
        """Of each cell's outcomes, and whether they show any spread; if not, all are 1."""
        cells, (squares, df) = self.cells, self._squares_and_df
        # Equal outcomes leave squares of mere rounding error.
        if squares.sum() > 1e-26 * (cells.total * cells.mean).sum() and df.sum() > 0.5:
            return cell_variances(squares, df, self._shape[1]), True
        return np.ones(squares.shape), False

    @cached_property
    def _squares_and_df(self) -> tuple[Floats, Floats]:
        """Each cell's sum of squares Q about the fit, and its units less its leverage.

        A stratum's fit passes through a unit that is alone there in its arm, as both units of a
        pair are. That unit counts by its distance from the fit of all the strata.
        """
        cells, within, is_alone = self.cells, self.within, (self.count == 1)[:, None]
        assert cells.squares is not None
        residuals = np.where(
            is_alone, within.residuals(self.y, self.overall), within.residuals(self.y, self.effects)
        )
        of_arm = np.where(is_alone, self.across.in_arm[:, None], within.in_arm)
        leverage = within.pi + (1 - within.pi) * of_arm
        return cells.squares + cells.count * residuals**2, np.maximum(cells.count - leverage, 0)


def _periods(history: History) -> Cells:
    """Strata that shared their probabilities are pooled, since each arm has its share of each."""
    assert history.runs == 1 and history.kept is None
    cells = history.cells[..., 0]
    squares = cells.total * (1 - cells.mean) if history.binary else cells.squares
    cells = Cells(cells.count, cells.total, squares)
    if not history.by_stratum:
        cells = cells.pooled(1)[:, None]
    cells = cells[cells.count.any(axis=(1, 2))][:, cells.count.any(axis=(0, 2))]
    size = cells.count.sum(axis=(1, 2))
    least = min(UNITS_IN_A_PERIOD * cells.count.shape[1], size.sum() / FEWEST_PERIODS)
    is_first = np.diff((size.cumsum() - size) // least, prepend=-1) > 0
    if not is_first.all():
        firsts = np.flatnonzero(is_first)
        sums = cells.map(lambda part: np.add.reduceat(part, firsts))
        between = cells.count * np.square(cells.mean - sums.mean[is_first.cumsum() - 1])
        cells = Cells(sums.count, sums.total, sums.squares + np.add.reduceat(between, firsts))
    return cells.map(lambda part: part.swapaxes(0, 1))
