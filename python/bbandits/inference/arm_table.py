"""Each arm's mean with its interval, its probability of being best, and the gain from adapting.

Pooled means credit an arm with the level of the batches in which the policy favoured it. The
table's are those of the two-way fit: to the cells' means, or where the probabilities differ between
units, to the means of their AIPW scores.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.best import beta_best, normal_best
from bbandits.inference.arm_intervals import Widening, mean_intervals
from bbandits.inference.estimate import critical_value
from bbandits.inference.score_means import ScoreMeans
from bbandits.inference.sequential import Looks
from bbandits.inference.two_way import FittedMeans, TwoWay
from bbandits.model.cells import Cells
from bbandits.model.history import History
from bbandits.model.scale import Scale
from bbandits.policies.base import Moments
from bbandits.policies.thompson import Thompson, normal_posterior


class Gain(NamedTuple):
    """The mean outcome, against that of an equal split in the same batches and strata."""

    actual: float
    equal_split: float
    estimate: float  # their difference, positive where adapting did better


@dataclass(frozen=True, eq=False)
class ArmTable:
    """Of one run, in the reward's own unit. An arm without an outcome has missing figures.

    `prior` is Thompson sampling's: two Beta parameters for rates, and otherwise a mean and a
    standard deviation of the reward. Rates that covariates adjusted have a binary `scale` only.
    """

    history: History
    scale: Scale = field(default_factory=Scale)
    minimize: bool = False
    prior: tuple[float, ...] | None = None
    pooled: bool = False  # whether to ignore the batches and strata
    average: bool = False  # whether the effects may change over time
    scores: ScoreMeans | None = None
    difference: float = math.nan  # of two arms, as it is reported: the second less the first
    widening: Widening = field(default_factory=Widening)

    @cached_property
    def means(self) -> Floats:
        return self._in_rewards(self._means)

    def intervals(self, level: float = 95.0, looks: Looks | None = None) -> tuple[Floats, Floats]:
        """The lower and upper limits for each arm's mean over all the batches and strata."""
        if self.pooled:
            arms = self._arms
            assert arms.squares is not None
            se = np.sqrt(ratio(arms.squares, arms.count * (arms.count - 1)))
            half_width = critical_value(level) * se
            lower, upper = self._means - half_width, self._means + half_width
        else:
            lower, upper = mean_intervals(self.history, self._fit, self.widening, level, looks)
            lower, upper = np.minimum(lower, self._means), np.maximum(upper, self._means)
        if self._are_rates:
            lower, upper = lower.clip(0, 1), upper.clip(0, 1)
        return self._in_rewards(lower), self._in_rewards(upper)

    @cached_property
    def probability_best(self) -> Floats:
        """Thompson sampling's posterior, as if each arm had m = v/q units with the table's mean."""
        seen, prior = np.isfinite(self._means), self.prior
        if prior is not None and not self._are_rates:
            prior = (prior[0] - self.scale.origin) / self.scale.unit, prior[1] / self.scale.unit
        thompson = Thompson(binary=self._are_rates, prior=prior)
        means = self._means[seen, None]
        if self.pooled or not self._fit.covariance.any():
            arms = self._arms[seen, None]
            first, second = thompson.posterior(
                Moments(arms.count, arms.count * means, arms.squares)
            )
        else:
            variances = self._fit.variances[seen, None]
            units = variances / self._quasi_variances[seen, None]
            if left := self.widening.left:
                units = np.maximum(units, means * (1 - means) / self._quasi_variances[seen, None])
                units = np.minimum(units, self._arms.count[seen, None] / left)
            state = Moments(units, units * means, None)
            if self._are_rates:
                first, second = thompson.posterior(state)
            else:
                first, second = normal_posterior(state, prior or (0, math.inf), variances)
        best = np.full(len(seen), np.nan)
        if self._are_rates:
            shapes = (second, first) if self.minimize else (first, second)
            best[seen] = beta_best(*shapes, exact=True)[:, 0]
        else:
            best[seen] = normal_best(-first if self.minimize else first, second, exact=True)[:, 0]
        return best

    def probability_best_by_batch(self) -> tuple[Ints, Floats]:
        """Numbers of batches, at most 50 of them, and the probabilities after each as rows."""
        looks = self.history.looks() if self.scores is None else self.scores.ends
        earlier = (
            replace(
                self,
                history=self.history.until(t),
                scores=self.scores and self.scores.until(t),
                difference=math.nan,
            )
            for t in looks[:-1]
        )
        return looks, np.array([table.probability_best for table in (*earlier, self)])

    @cached_property
    def gain(self) -> Gain:
        """An equal split would have had the mean of each period's cell means.

        These are unbiased, since the policy had not seen them when it filled the cells. An empty
        cell is filled in from the period's other cells and the arms' effects.
        """
        actual, seen = self._arms.pooled().mean, np.isfinite(self._means)
        if self.pooled:
            equal = self._means[seen].mean()
        else:
            source = self.scores or self._two_way
            present = source.present
            weights = source.shares * present / np.maximum(present.sum(axis=-1, keepdims=True), 1)
            effects = np.zeros(len(seen))
            if self._fit.covariance.any():
                effects[seen] = _shrunk(self._means[seen], self._quasi_variances[seen])
            equal = (weights * (source.cell_means - effects)).sum() + effects[seen].mean()
        gain = (equal - actual if self.minimize else actual - equal) * self.scale.unit
        actual, equal = self._in_rewards(np.array([actual, equal])).tolist()
        return Gain(actual, equal, float(gain))

    @property
    def _are_rates(self) -> bool:
        return self.history.binary or self.scale.binary

    def _in_rewards(self, outcomes: Floats) -> Floats:
        return self.scale.origin + self.scale.unit * outcomes

    @cached_property
    def _arms(self) -> Cells:
        cells = self.history.cells[..., 0]
        squares = cells.total * (1 - cells.mean) if self.history.binary else cells.squares
        return Cells(cells.count, cells.total, squares).pooled().pooled()

    @cached_property
    def _two_way(self) -> TwoWay:
        return TwoWay(self.history, self.average)

    @cached_property
    def _fit(self) -> FittedMeans:
        return self.scores.fitted(self.average) if self.scores else self._two_way.fitted()

    @cached_property
    def _means(self) -> Floats:
        """Two arms are moved apart to their reported difference, the less certain one further."""
        count = self._arms.count
        means = ratio(self._arms.total, count) if self.pooled else self._fit.means
        gap = self.difference / self.scale.unit - (means[-1] - means[0])
        if np.isfinite(gap):
            means = means + gap * np.array([-1, 1]) * count[::-1] / count.sum()
        return means.clip(0, 1) if self._are_rates else means

    @cached_property
    def _quasi_variances(self) -> Floats:
        """The q of independent means that would differ as much (Firth and de Menezes 2004).

        q[k] = S[k,k] - sum_j p[j] S[k,j], over the other arms j with weights p in proportion to
        1/S[j,j].
        """
        covariance = self._fit.covariance
        own = covariance.diagonal()
        others = np.nan_to_num(ratio(1.0 * (self._arms.count > 0), own)) * (1 - np.eye(len(own)))
        shared = np.nan_to_num(ratio((covariance * others).sum(axis=1), others.sum(axis=1)))
        return np.maximum(own - shared, 1e-3 * own) * self.widening.of_differences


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
