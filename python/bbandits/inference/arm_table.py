"""Each arm's mean with its interval, its probability of being best, and the gain from adapting.

Pooled means credit an arm with the level of the batches in which the policy favoured it. The
table's means move from the pooled ones to those of the two-way fit, as far as these differ by
more than chance. The intervals are those of the fit alone.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.best import beta_best, normal_best
from bbandits.inference.arm_intervals import mean_intervals
from bbandits.inference.drift import shows_drift
from bbandits.inference.estimate import critical_value
from bbandits.inference.sequential import Looks
from bbandits.inference.two_way import TwoWay
from bbandits.model.history import History
from bbandits.model.scale import Scale
from bbandits.policies.base import Moments
from bbandits.policies.thompson import Thompson, normal_posterior


class Gain(NamedTuple):
    """The mean outcome, against that of an equal split in the same batches and strata."""

    actual: float
    equal_split: float
    estimate: float  # their difference, positive where adapting did better
    se: float


@dataclass(frozen=True, eq=False)
class ArmTable:
    """Of one run, in the reward's own unit. An arm without an outcome has missing figures.

    `prior` is Thompson sampling's: two Beta parameters if the history is binary, and otherwise a
    mean and a standard deviation of the reward. `pooled` ignores the batches and strata.
    """

    history: History
    scale: Scale = field(default_factory=Scale)
    minimize: bool = False
    prior: tuple[float, ...] | None = None
    pooled: bool = False

    @cached_property
    def means(self) -> Floats:
        return self._in_rewards(self._means)

    @cached_property
    def adjustment(self) -> float:
        """How far the means have moved from the pooled ones to the fit's, from 0 to 1.

        Where the batches show no clear drift, it is James and Stein's factor for the gaps between
        the two, or that of the largest gap.
        """
        if self.pooled:
            return 0.0
        fit = self._fit
        gaps = fit.means - self._unadjusted
        by_chance = self._covariance.diagonal() - self._unadjusted_variances
        squares = ratio(gaps * gaps, by_chance * (by_chance > 1e-9 * self._unadjusted_variances))
        squares = squares[np.isfinite(squares)]
        if not len(squares):
            return 0.0
        periods = fit.cells.map(lambda part: part.swapaxes(0, 1)[..., None])
        if not fit.varies or shows_drift(History(periods, self.history.binary)):
            return 1.0
        excess = max(squares.mean(), squares.max() / (2 * math.log(max(len(squares), 2))), 1)
        return float(1 - 1 / excess)

    def intervals(self, level: float = 95.0, looks: Looks | None = None) -> tuple[Floats, Floats]:
        """The lower and upper limits for each arm's mean over all the batches and strata."""
        if self.pooled:
            arms = self._fit.cells.pooled(1).pooled()
            assert arms.squares is not None
            se = np.sqrt(ratio(arms.squares, arms.count * (arms.count - 1)))
            half_width = critical_value(level) * se
            lower, upper = self._means - half_width, self._means + half_width
        else:
            lower, upper = mean_intervals(self.history, self._fit, self._covariance, level, looks)
            lower, upper = np.minimum(lower, self._means), np.maximum(upper, self._means)
        if self.history.binary:
            lower, upper = lower.clip(0, 1), upper.clip(0, 1)
        return self._in_rewards(lower), self._in_rewards(upper)

    @cached_property
    def probability_best(self) -> Floats:
        seen, prior = np.isfinite(self._means), self.prior
        if prior is not None and not self.history.binary:
            prior = (prior[0] - self.scale.origin) / self.scale.unit, prior[1] / self.scale.unit
        thompson = Thompson(binary=self.history.binary, prior=prior)
        if self.pooled:
            arms = self._fit.cells.pooled(1).pooled()[seen, None]
            first, second = thompson.posterior(Moments(arms.count, arms.total, arms.squares))
        else:
            means, variances = self._means[seen, None], self._arm_variances[seen, None]
            units = variances / self._quasi_variances[seen, None]
            state = Moments(units, units * means, None)
            if self.history.binary:
                first, second = thompson.posterior(state)
            else:
                first, second = normal_posterior(state, prior or (0, math.inf), variances)
        best = np.full(len(seen), np.nan)
        if self.history.binary:
            shapes = (second, first) if self.minimize else (first, second)
            best[seen] = beta_best(*shapes, exact=True)[:, 0]
        else:
            best[seen] = normal_best(-first if self.minimize else first, second, exact=True)[:, 0]
        return best

    def probability_best_by_batch(self) -> tuple[Ints, Floats]:
        """Numbers of batches, at most 50 of them, and the probabilities after each as rows."""
        looks = self.history.looks()
        tables = (replace(self, history=self.history.until(t)) for t in looks)
        return looks, np.array([table.probability_best for table in tables])

    @cached_property
    def gain(self) -> Gain:
        """An equal split would have had the mean of each period's cell means.

        These are unbiased, since the policy had not seen them when it filled the cells. An empty
        cell is filled in from the period's other cells and the arms' effects.
        """
        fit, cells = self._fit, self._fit.cells
        actual, seen = cells.total.sum() / cells.count.sum(), np.isfinite(self._means)
        if self.pooled:
            equal, se = self._means[seen].mean(), math.nan
        else:
            present = cells.count > 0
            shares = fit.shares
            weights = shares * present / np.maximum(present.sum(axis=2, keepdims=True), 1)
            effects = np.zeros(len(seen))
            effects[seen] = _shrunk(self._means[seen], self._quasi_variances[seen])
            equal = (weights * (cells.mean - effects)).sum() + effects[seen].mean()
            loadings = cells.count / cells.count.sum() - weights
            variance = (loadings**2 * self._cell_variances * fit.inverse_count).sum()
            filled_in = (1 / seen.sum() - weights.sum(axis=(0, 1)))[seen]
            variance += (filled_in**2 * self._quasi_variances[seen]).sum()
            se = math.sqrt(variance) if fit.varies else math.nan
        gain = (equal - actual if self.minimize else actual - equal) * self.scale.unit
        actual, equal = self._in_rewards(np.array([actual, equal])).tolist()
        return Gain(actual, equal, float(gain), se * self.scale.unit)

    def _in_rewards(self, outcomes: Floats) -> Floats:
        return self.scale.origin + self.scale.unit * outcomes

    @cached_property
    def _fit(self) -> TwoWay:
        return TwoWay(self.history)

    @cached_property
    def _unadjusted(self) -> Floats:
        """Pooled over the batches within each stratum."""
        return self._fit.over_strata(self._fit.cells.pooled(1).mean)

    @cached_property
    def _means(self) -> Floats:
        fit = self._fit
        if self.pooled:
            return ratio(fit.sums.total, fit.sums.count)
        means = self._unadjusted + self.adjustment * (fit.means - self._unadjusted)
        return means.clip(0, 1) if self.history.binary else means

    @cached_property
    def _cell_variances(self) -> Floats:
        of_arms, of_periods = self._fit.spreads
        return of_arms[:, None] * of_periods

    @cached_property
    def _covariance(self) -> Floats:
        return self._fit.covariance(self._cell_variances)

    @cached_property
    def _arm_variances(self) -> Floats:
        sums = (self._cell_variances * self._fit.cells.count).sum(axis=(0, 1))
        return ratio(sums, self._fit.sums.count)

    @cached_property
    def _unadjusted_variances(self) -> Floats:
        fit = self._fit
        sums = (self._cell_variances * fit.cells.count).sum(axis=1)
        noise = sums / np.maximum(fit.count, 1) ** 2
        return np.einsum("skj,sj->k", fit.across.loadings() ** 2, noise)

    @cached_property
    def _quasi_variances(self) -> Floats:
        """Those of independent means that would differ as much (Firth and de Menezes 2004)."""
        covariance, unadjusted = self._covariance, self._unadjusted_variances
        own = covariance.diagonal()
        precision = np.nan_to_num(ratio(1.0, own))
        others = precision * (1 - np.eye(len(own)))
        shared = np.nan_to_num(ratio((covariance * others).sum(axis=1), others.sum(axis=1)))
        return unadjusted + self.adjustment * np.maximum(own - shared - unadjusted, 0)


def _shrunk(means: Floats, variances: Floats) -> Floats:
    """The arms' effects by empirical Bayes, which does not hold its bad luck against an arm."""
    precision = 1 / variances
    gaps = means - np.average(means, weights=precision)
    # Arms that were dropped for their bad luck differ by more than chance would have it.
    df = len(means) - 1
    excess = (precision * gaps * gaps).sum() - df - 2 * math.sqrt(2 * df)
    if excess <= 0 or not df:
        return np.zeros(len(means))
    between = excess / (precision.sum() - np.average(precision, weights=precision))
    gaps = means - np.average(means, weights=1 / (between + variances))
    return gaps * between / (between + variances)
