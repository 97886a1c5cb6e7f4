"""E-values, p-values and intervals that hold however often one looks, and whenever one stops.

The batches' contrasts, weighted by their precisions, add up to a random walk under any policy.
Robbins's (1970) normal mixture bounds that walk at all times (Howard, Ramdas, McAuliffe and Sekhon
2021). The guarded z of the walk's end carries the allowances for few units and for skew.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.bols import BatchedOLS
from bbandits.inference.constants import (
    ANYTIME_TUNED_ALPHA,
    ANYTIME_TYPICAL_VARIANCE,
    ANYTIME_UNPLANNED_BATCHES,
)
from bbandits.inference.estimate import critical_value
from bbandits.inference.guard import guarded
from bbandits.inference.hypergeometric import log_mixture
from bbandits.inference.inversion import ContrastTest, Inference, Statistic, closed, interval
from bbandits.inference.joint import each_against_the_rest
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History


class Evidence(NamedTuple):
    """Each array has a value for each column. `inference.p` is 1/e, or 1 if that is less."""

    log_e: Floats
    inference: Inference


@dataclass(frozen=True)
class Anytime:
    """`planned_units` is the total planned before the start; it must be the same at every look."""

    planned_units: float | None = None

    def test(
        self,
        history: History,
        contrasts: Contrasts,
        null: float = 0.0,
        level: float = 95.0,
        terms: Callable[[History, Contrasts], Terms] = Terms,
    ) -> Evidence:
        """For a `Factorial`'s contrasts, `terms` is `factors.HeldSettings`."""
        walk = _Walk(terms(history, contrasts), self.planned_units)
        tested = walk.test.at(null)
        log_e = walk.log_e(tested.z, null)
        boundary = walk.z_at(-math.log1p(-level / 100))
        # Where the exact e-value decides otherwise than the normal one, the limit on the null's
        # side of the estimate follows it.
        exact = walk.z_at(log_e)
        differs = (exact > boundary) != (np.abs(tested.z) > boundary)
        near = np.where(differs, boundary * ratio(np.abs(tested.z), exact), boundary)
        near = np.where(near > 0, near, boundary)
        sides = np.where(tested.z > 0, [near, boundary], [boundary, near]) / critical_value(level)
        widened = _Widened(walk.test, *sides)
        lower, upper = closed(interval(widened, level, null, widened.at(null)), widened.bounds)
        p = np.exp(-np.maximum(log_e, 0))
        z = np.copysign(special.ndtri_exp(-np.maximum(log_e, 0) - math.log(2)), tested.z)
        return Evidence(log_e, Inference.from_interval(tested.estimate, z, p, lower, upper, level))

    def by_batch(
        self,
        history: History,
        contrasts: Contrasts,
        null: float = 0.0,
        level: float = 95.0,
        terms: Callable[[History, Contrasts], Terms] = Terms,
    ) -> tuple[Ints, list[Evidence]]:
        """Numbers of batches, at most 50 of them, and the evidence after each."""
        looks = history.looks()
        return looks, [self.test(history.until(t), contrasts, null, level, terms) for t in looks]

    def joint_log_e(self, history: History) -> Floats:
        """For each run, that all arms are equal: the mean e-value of each arm against the rest."""
        walk = _Walk(each_against_the_rest(history), self.planned_units)
        log_e = walk.log_e(walk.test.at(0.0).z, 0.0).reshape(-1, history.runs)
        # An arm that has no test yet has an e-value of 1.
        mean = special.logsumexp(np.nan_to_num(log_e), axis=0) - math.log(len(log_e))
        return np.where(np.isnan(log_e).all(axis=0), np.nan, mean)

    def joint_p(self, history: History) -> Floats:
        return np.exp(-np.maximum(self.joint_log_e(history), 0))


def normal_mixture(total: Floats, information: Floats, rho: Floats) -> Floats:
    """The log e-value of a random walk that is at `total` when its variance is `information`.

    With S as the total and V as the information, e = sqrt(rho/(V + rho)) exp(S²/(2 (V + rho))).
    """
    return (np.log(rho / (information + rho)) + total * total / (information + rho)) / 2


def rho_for(information: Floats) -> Floats:
    """rho = information/(L + log(1 + L)), with L = -2 log(alpha), is about the tightest."""
    twice_log = -2 * math.log(ANYTIME_TUNED_ALPHA)
    return information / (twice_log + math.log(1 + twice_log))


class _ByPrecision(BatchedOLS):
    """Each batch's contrast counts by its precision, where BOLS takes the root of that."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.precisions = 1 / np.maximum(terms.variance_of(self.noise), 1e-300)
        if self.shared is not None:
            self.precisions = self.precisions * self.shared
        self.say = self.precisions


class _Walk:
    """Its information is counted for outcomes of variance 1, so that no outcome enters rho."""

    def __init__(self, terms: Terms, planned_units: float | None) -> None:
        estimator = _ByPrecision(terms)
        self.terms, self.test = terms, guarded(estimator)
        self.information = np.where(estimator.information > 0, estimator.information, np.nan)
        first, columns = (estimator.precisions > 0).argmax(axis=0), np.arange(terms.columns)
        batches: Floats | float = ANYTIME_UNPLANNED_BATCHES
        if planned_units is not None:
            sizes = terms.history.units.sum(axis=1)
            batches = ratio(planned_units, sizes[first, columns % sizes.shape[1]])
        self.rho = rho_for(estimator.precisions[first, columns] * batches)
        self.rho = np.where(self.rho > 0, self.rho, np.nan)
        # A rare outcome gives little information however long the plan, so a plan never narrows
        # the prior of the exact test.
        self.precision = (
            self.rho * ANYTIME_TYPICAL_VARIANCE * np.minimum(ANYTIME_UNPLANNED_BATCHES / batches, 1)
        )

    def log_e(self, z: Floats, null: float) -> Floats:
        terms = self.terms
        # Strata with probabilities of their own may have effects that cancel only when they are
        # weighted by size, whereas the exact test weights them by precision.
        as_one = terms.cells.count.shape[1] == 1 or not terms.history.by_stratum
        if terms.binary and terms.contrasts.are_pairs and null == 0 and as_one:
            precision = np.nan_to_num(self.precision, nan=1.0)
            return np.where(np.isnan(z), np.nan, log_mixture(terms.cells, precision))
        return normal_mixture(z * np.sqrt(self.information), self.information, self.rho)

    def z_at(self, log_e: Floats | float) -> Floats:
        """The |z| at which the normal mixture has this value."""
        growth = 1 + self.information / self.rho
        return np.sqrt(np.maximum(2 * log_e + np.log(growth), 0) * growth / (growth - 1))


class _Widened:
    """A test whose z is divided by `below` for nulls below the estimate, and else by `above`."""

    def __init__(self, test: ContrastTest, below: Floats, above: Floats) -> None:
        self.test, self.bounds, self.below, self.above = test, test.bounds, below, above

    def at(self, null: float | Floats) -> Statistic:
        estimate, z, se = self.test.at(null)
        factor = np.where(z > 0, self.below, self.above)
        return Statistic(estimate, z / factor, se * factor)
