"""Each arm's mean over all the batches and strata, by weighted least squares.

Stratum s has a fit of its own, y[s,t,k] = m[s,k] + b[s,t], to the mean outcomes y of its cells. The
period effects b average 0 over its units, so m is what arm k would have given the whole stratum.
A second fit of the same form, m[s,k] = mu[k] + b[s], averages the strata by their units. It also
stands in for an arm that a stratum lacks.
"""

from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.model.cells import Cells
from bbandits.model.history import History

# Smaller batches seldom hold two arms, and so join their neighbours in a period.
_UNITS_IN_A_PERIOD, _FEWEST_PERIODS = 20, 20
# It draws the periods' effects to 0, which matters only where no arm links them.
_RIDGE = 1e-5
# Of an arm, as a share of the common one. Less would drown in the rounding error of the ridge.
_LEAST_VARIANCE = 1e-4
_TINY = 1e-300
_MOST_ROUNDS = 12
_PRIOR_DF = 4  # with which a period's spread, or a stratum's, is drawn to the overall one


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


class TwoWay:
    """Of one run. Cells are strata x periods x arms; n is a cell's units, and N its period's."""

    def __init__(self, history: History) -> None:
        self.cells = cells = _periods(history)
        self.count, self.sums = cells.count.sum(axis=1), history.sums[:, 0]
        size = cells.count.sum(axis=2, keepdims=True)
        units = size.sum(axis=1)
        self.shares = size / units.sum()  # of each stratum's periods in all the units
        self.inverse_count = (cells.count > 0) / np.maximum(cells.count, 1)

        # w = N sqrt(s), so that a period counts about as much however the policy filled it. The
        # arm's share s is the harmonic mean over the strata. Weights that followed each stratum's
        # own luck would bias each fit a little, and the biases would add up.
        held = size * (cells.count > 0)
        share = ratio(held.sum(axis=0), (size * size * self.inverse_count).sum(axis=0))
        self.within = AdditiveFit(held * np.sqrt(np.nan_to_num(share)), size / units[:, None])
        self.across = AdditiveFit(units * (self.count > 0), units / units.sum())
        self.stratum_means = cells.total.sum(axis=(1, 2))[:, None] / units
        self.y = cells.mean - self.stratum_means[:, None]  # centred, as the ridge assumes
        self.effects = self.within.means(self.y)
        self.means = self.over_strata(self.stratum_means + self.effects)
        across = self.across.loadings()
        self.direct = across @ self.within.direct
        self.indirect = self.within.indirect @ across.swapaxes(1, 2)

    def over_strata(self, means: Floats) -> Floats:
        """From strata x arms, each arm's mean in the whole sample; missing if it has no outcome."""
        overall = self.cells.total.sum() / self.cells.count.sum()
        found = overall + self.across.means(means - self.stratum_means)
        return np.where(self.count.any(axis=0), found, np.nan)

    @cached_property
    def own_loadings(self) -> Floats:
        """The weight of each cell's mean in its own arm's."""
        direct = self.direct.diagonal(axis1=1, axis2=2)[:, None]
        return direct * self.within.w + self.indirect * self.within.pi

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
    def _squares_and_df(self) -> tuple[Floats, Floats]:
        """Each cell's sum of squares Q about the fit, and its units less its leverage.

        A stratum's fit passes through a unit that is alone there in its arm, as both units of a
        pair are. That unit counts by its distance from the fit of all the strata.
        """
        cells, w, pi = self.cells, self.within.w, self.within.pi
        assert cells.squares is not None
        is_alone = (self.count == 1)[:, None]
        overall = self.across.means(self.effects)
        of_arm = np.where(
            is_alone,
            (self.across.w / np.maximum(self.across.w.sum(axis=0), _TINY))[:, None],
            w / np.maximum(w.sum(axis=1, keepdims=True), _TINY),
        )
        residuals = np.where(
            is_alone,
            self.within.residuals(self.y, overall),
            self.within.residuals(self.y, self.effects),
        )
        leverage = pi + (1 - pi) * of_arm
        return cells.squares + cells.count * residuals**2, np.maximum(cells.count - leverage, 0)

    @cached_property
    def df(self) -> Floats:
        """Each arm's, over the strata."""
        return self._squares_and_df[1].sum(axis=(0, 1))

    @cached_property
    def varies(self) -> bool:
        """Whether the outcomes show more spread about the fit than rounding leaves."""
        cells = self.cells
        scale = (cells.total * cells.mean).sum()
        return bool(self._squares_and_df[0].sum() > 1e-26 * scale and self.df.sum() > 0.5)

    @cached_property
    def shape(self) -> tuple[float, float]:
        """The skewness and excess kurtosis within cells, with each arm on its own scale."""
        sums = self.sums[self.sums.count > 0]
        if sums.squares is None or sums.cubes is None or sums.fourths is None:
            return 0.0, 0.0
        variances = ratio(sums.squares, sums.count)
        third, fourth = ratio(sums.cubes, variances**1.5), ratio(sums.fourths, variances**2)
        units = max(sums.count[variances > 0].sum(), 1)
        return np.nansum(third) / units, max(np.nansum(fourth) / units - 3, 0)

    @cached_property
    def spreads(self) -> tuple[Floats, Floats]:
        """A cell's variance is the product of these: its arm's in its stratum, and its period's.

        An unlucky arm often shows too little spread. So it has the common variance where that
        is larger, unless its own is lower by more than three standard errors.
        """
        squares, df = self._squares_and_df
        if not self.varies:
            return np.ones(self.count.shape), np.ones(self.shares.shape)
        overall = squares.sum() / df.sum()

        def factor(scaled: Floats, axis: int) -> Floats:
            total, own_df = (part.sum(axis=axis, keepdims=True) for part in (scaled, df))
            return (total + _PRIOR_DF) / (own_df + _PRIOR_DF)

        def by_arm(relative: Floats) -> Floats:
            expected = (df * relative).sum(axis=(0, 1))
            common = squares.sum() / expected.sum()
            own = np.nan_to_num(ratio(squares.sum(axis=(0, 1)), expected))
            is_lower = np.maximum(1 - own / common, 0) ** 2 * self.df > 9 * (2 + self.shape[1])
            return np.maximum(own, common * np.where(is_lower, _LEAST_VARIANCE, 1))

        # Each factor is estimated given the other, until they settle.
        of_arms = np.full(len(self.df), overall)
        for _ in range(_MOST_ROUNDS):
            relative = factor(squares / of_arms, 2)
            relative /= (relative * self.shares).sum()
            before, of_arms = of_arms, by_arm(relative)
            if np.abs(of_arms / before - 1).max() < 0.02:
                break
        expected = (df * relative).sum(axis=1)
        own = ratio(squares.sum(axis=(0, 1)), expected.sum(axis=0))
        in_stratum = (ratio(squares.sum(axis=1), own) + _PRIOR_DF) / (expected + _PRIOR_DF)
        in_stratum = np.nan_to_num(in_stratum, nan=1.0)
        level = ratio((relative * self.shares).sum(axis=1), self.shares.sum(axis=1))
        return of_arms * in_stratum * level, relative / level[:, None]


def _periods(history: History) -> Cells:
    """Strata that shared their probabilities are pooled, since each arm has its share of each."""
    assert history.runs == 1 and history.kept is None
    cells = history.cells[..., 0]
    squares = cells.total * (1 - cells.mean) if history.binary else cells.squares
    cells = Cells(cells.count, cells.total, squares)
    if not history.by_stratum:
        cells = cells.pooled(1)[:, None]
    cells = cells[:, cells.count.any(axis=(0, 2))]
    size = cells.count.sum(axis=(1, 2))
    least = min(_UNITS_IN_A_PERIOD * cells.count.shape[1], size.sum() / _FEWEST_PERIODS)
    is_first = np.diff((size.cumsum() - size) // least, prepend=-1) > 0
    if not is_first.all():
        firsts = np.flatnonzero(is_first)
        sums = cells.map(lambda part: np.add.reduceat(part, firsts))
        between = cells.count * np.square(cells.mean - sums.mean[is_first.cumsum() - 1])
        cells = Cells(sums.count, sums.total, sums.squares + np.add.reduceat(between, firsts))
    return cells.map(lambda part: part.swapaxes(0, 1))
