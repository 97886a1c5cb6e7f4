"""The guarded tests, which take the estimate's variance as it would be under the null.

A bandit starves an arm that starts unluckily, and with rare or skewed outcomes a low mean comes
with a low variance. Each arm's own sample variance therefore rejects true nulls far too often.
The symbols are those of docs/methods.md, "The guard". validation/corrections.py takes each of the
small functions below out in turn, and shows the design that needs it.
"""

from functools import cached_property

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.bols import Estimator
from bbandits.inference.constants import OWN_SLOPE_POWER
from bbandits.inference.estimate import normal_equivalent
from bbandits.inference.inversion import UNBOUNDED, Bounds, Statistic
from bbandits.inference.rates import pair_under_null


def guarded(estimator: Estimator) -> "GuardedMeans | GuardedRates":
    return (GuardedRates if estimator.terms.binary else GuardedMeans)(estimator)


class GuardedMeans:
    """Welch's t test, whose variance A is raised to the V that it would be if the null held."""

    bounds: Bounds = UNBOUNDED

    def __init__(self, estimator: Estimator) -> None:
        terms, slopes = estimator.terms, _slopes(estimator)
        v = weighting_variances(estimator, None if slopes is None else slopes[1])
        self.combination = combination = estimator.combine(None if terms.binary else v)
        self.estimate = combination.estimate
        own, self.df = estimator.own_variance(combination, v), estimator.own_df(combination, v)
        self.own, self.gains = estimator.allow_for(own, combination), None
        if slopes is not None:
            alone, together = slopes
            self.gains = (
                estimator.gain(combination, v, alone),
                estimator.pooled_gain(combination, v, together),
            )
            pooled = estimator.pooled_variance(combination, self.estimate)
            self.pooled = estimator.allow_for(pooled, combination)

    def at(self, null: float | Floats) -> Statistic:
        variance, df, gap = self.own, self.df, self.estimate - null
        if self.gains is not None:
            by_own, by_pooled = (-gap * gain for gain in self.gains)
            variance = under_null(self.own, by_own, by_pooled, self.pooled)
            df = raised_df(df, self.own, variance)
        se = np.sqrt(variance)
        return Statistic(self.estimate, normal_equivalent(ratio(gap, se), df), se)


def under_null(own: Floats, by_own: Floats, by_pooled: Floats, pooled: Floats) -> Floats:
    """V = max(A, A + S_own, min(P, A + S_pooled)).

    Each S is what A would gain if the arms' means moved to the null. S_own takes each arm's own
    slope. An arm that has not yet drawn a large outcome shows none, so S_pooled takes that of the
    arms together, and goes as far as the variance P that they would have if they were alike.
    """
    return np.maximum(own + np.maximum(by_own, 0), np.minimum(pooled, own + by_pooled))


def raised_df(df: Floats, own: Floats, variance: Floats) -> Floats:
    """df (V/A)²: Satterthwaite's for V, of which only the part A is noisy."""
    return df / np.fmax(ratio(own, variance), 1e-6) ** 2


def own_slope(m2: Floats, m3: Floats, m4: Floats) -> Floats:
    """b = |r|³ m3/m2, from an arm's central moments: how fast its variance rises with its mean.

    m3/m2 is the slope of the regression of the sample variance on the sample mean, and
    r = m3/sqrt(m2 (m4 - m2²)) is their correlation. |r| is 1 for an outcome with two values, and
    near 0 for a symmetric one, so the noise in its m3 costs nothing.
    """
    slope = ratio(m3, m2)
    r_squared = np.fmin(np.abs(ratio(slope * m3, m4 - m2 * m2)), 1)
    return np.nan_to_num(slope * r_squared ** (OWN_SLOPE_POWER / 2))


def _slopes(estimator: Estimator) -> tuple[Floats, Floats] | None:
    """b of each arm, and of the contrast's arms together. None for outcomes known to be normal."""
    terms = estimator.terms
    if terms.binary:  # the slope of p (1 - p)
        return np.nan_to_num(1 - 2 * terms.mean), 1 - 2 * terms.pooled_mean
    df, squares, higher = estimator.moments
    if higher is None:
        return None
    together = np.nan_to_num(ratio(higher[0].sum(axis=0), squares.sum(axis=0)))
    return own_slope(*ratio(np.array([squares, *higher]), df)), together


def weighting_variances(estimator: Estimator, slope: Floats | None) -> Floats:
    """The v of each arm in the batches' weights, which must not follow its luck.

    It is the arm's own variance, moved towards the pooled one as far as `slope` times the arm's
    distance from the pooled mean. Rates would always move all the way, so their v are equal.
    """
    terms = estimator.terms
    if terms.binary:
        return np.ones(terms.count.shape)
    (df, squares, _), pooled = estimator.moments, estimator.moments.pooled_variance
    # The floor gives an arm without degrees of freedom the pooled variance, and then soon vanishes.
    own = np.maximum(squares / np.maximum(df, 1), pooled / np.square(1 + df))
    if slope is not None:
        moved = own + slope * (terms.pooled_mean - terms.mean)
        own = np.clip(moved, np.minimum(own, pooled), np.maximum(own, pooled))
    return np.where(own > 0, own, np.where(pooled > 0, pooled, 1.0))


class GuardedRates:
    """The score test of a difference of two rates. Other contrasts of rates are tested as amounts.

    Q(d) = sum(L p (1 - p)) is the variance at the most likely rates p that differ by d. The factor
    P/Q(0) takes off what lies between the blocks, so that equal rates get Mantel and Haenszel's P.
    """

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, c = estimator, estimator.terms.weights
        self.combination = combination = estimator.combine()
        self.bounds: Bounds = np.minimum(c, 0).sum(axis=0), np.maximum(c, 0).sum(axis=0)
        self.estimate = combination.estimate.clip(*self.bounds)  # AIPW's may lie beyond them
        self.is_pair = _is_pair(c)
        self.others = None if self.is_pair.all() else GuardedMeans(estimator)
        if self.others is not None:
            self.others.estimate = self.estimate
        if self.is_pair.any():
            self.pooled = estimator.pooled_variance(combination, 0.0)
            self.own = estimator.own_variance(combination, np.ones((len(c), 1)))

    @cached_property
    def _arms(self) -> tuple[Floats, Floats, Floats]:
        """Each arm's L, the equal units that would be as precise, and their successes."""
        loadings = self.estimator.loadings(self.combination)[:2]
        count = ratio(1.0, loadings)
        return loadings, count, count * self.estimator.arm_means(self.combination)[:2].clip(0, 1)

    def _score_variance(self, null: float | Floats) -> Floats:
        """V0 = P Q(d)/Q(0)."""
        loadings, count, total = self._arms
        rate, rates = total.sum(axis=0) / count.sum(axis=0), pair_under_null(count, total, null)
        at_zero = loadings.sum(axis=0) * rate * (1 - rate) * (rate < 1 - 1e-14)
        within = np.where(at_zero > 0, ratio(self.pooled, at_zero), 1.0)
        variance = within * (loadings * rates * (1 - rates)).sum(axis=0)
        return np.maximum(variance, least_variance(null, loadings))

    def at(self, null: float | Floats) -> Statistic:
        if self.others is None:
            return self._pairs_at(null)
        others = self.others.at(null)
        if not self.is_pair.any():
            return others
        return Statistic(*np.where(self.is_pair, self._pairs_at(np.clip(null, -1, 1)), others))

    def _pairs_at(self, null: float | Floats) -> Statistic:
        variance = self.pooled
        if np.any(null):
            variance = np.where(np.equal(null, 0), variance, self._score_variance(null))
        variance = towards_estimate(variance, self.own)
        se = np.sqrt(self.estimator.allow_for(variance, self.combination))
        return Statistic(self.estimate, ratio(self.estimate - null, se), se)


def least_variance(null: float | Floats, loadings: Floats) -> Floats:
    """|d| (1 - |d|) min(L): rates that differ by d vary so much, whatever the blocks' levels."""
    return np.abs(null) * (1 - np.abs(null)) * loadings.min(axis=0)


def towards_estimate(score: Floats, own: Floats) -> Floats:
    """V = V0 + max(A - V0, 0)/3, from the score test's variance V0 and Wald's A.

    The likelihood ratio test has, to first order, the variance a third of the way from the null to
    the estimate. That counts where it is the larger, which is in the long tail of a small cell.
    """
    return score + np.fmax(own - score, 0) / 3


def _is_pair(c: Floats) -> Bools:
    """For each column. A pair gets the same test whatever other contrasts stand beside it."""
    if len(c) < 2:
        return np.zeros(1, bool)
    return (c[0] == 1) & (c[1] == -1) & ~c[2:].any(axis=0)
