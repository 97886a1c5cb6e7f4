"""The interval of each arm's mean in the two-way fit: the values that its test does not reject."""

import math
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.estimate import normal_equivalent
from bbandits.inference.inversion import Statistic, interval
from bbandits.inference.sequential import Looks, Repeated
from bbandits.inference.two_way import FittedMeans
from bbandits.model.history import History


class Widening(NamedTuple):
    """The noise that the cells do not show. A mean's variance V becomes factor V + added."""

    added: Floats | float = 0.0  # by the mean of the covariates, which all arms share
    factor: Floats | float = 1.0  # where units depend on each other
    df: Floats | float = math.inf  # of that factor
    of_differences: float = 1.0  # the same factor for a difference between arms
    # Of a 0/1 outcome's variance mu (1 - mu), the share that covariates leave. It is a floor, since
    # an arm without events shows no spread.
    left: float = 0.0


def mean_intervals(
    history: History, fit: FittedMeans, widening: Widening, level: float, looks: Looks | None
) -> tuple[Floats, Floats]:
    """An arm that ends early is allowed for as a comparison that ends early is in BOLS."""
    fixed = _MeanTest(fit, widening, history.binary)
    test = Repeated(fixed, *_used_and_possible(history, looks), looks)
    start = fit.means.clip(1e-6, 1 - 1e-6) if history.binary else fit.means
    lower, upper = interval(test, level, start, test.at(start))  # type: ignore[arg-type]
    # The search stops just short of a rate of 1.
    return lower, np.where(history.binary & (upper > 1 - 1e-8), 1.0, upper)


def _used_and_possible(history: History, looks: Looks | None) -> tuple[Ints, Ints]:
    """Each arm's batches, and those and the ones after its last, in the average stratum."""
    count = history.cells.count[..., 0]
    if not history.by_stratum:
        count = count.sum(axis=1, keepdims=True)
    held, units = count > 0, count.sum(axis=2, keepdims=True)
    is_later = ~np.logical_or.accumulate(held[::-1])[::-1] & (units > 0)
    used, later = (
        np.ceil((batches.sum(axis=0) * units.sum(axis=0)).sum(axis=0) / units.sum()).astype(int)
        for batches in (held, is_later)
    )
    if looks is not None:
        later += max(looks.planned - np.count_nonzero(units.sum(axis=1)), 0)
    return used, used + later


class _MeanTest:
    """t = (mean - mu)/sqrt(V(mu)), with the variance that the tested value mu implies.

    An arm's own 0/1 outcomes have the variance mu (1 - mu), as in Wilson's interval. Skewed amounts
    that came out low also show too little spread, so V rises with mu on the side of the long tail.
    """

    def __init__(self, fit: FittedMeans, widening: Widening, binary: bool) -> None:
        self.fit, self.widening, self.binary = fit, widening, binary
        self.bounds = (0.0, 1.0) if binary else (-np.inf, np.inf)

    def at(self, null: float | Floats) -> Statistic:
        fit, variance = self.fit, self.fit.covariance.diagonal()
        added, factor, df, _, left = self.widening
        if self.binary:
            of_others = np.maximum(variance - fit.own * fit.variances, 0)
            mean, variance = fit.means.clip(0, 1), of_others + fit.own * null * (1 - null)
        else:
            mean, df = fit.means, np.minimum(df, fit.df)
            variance = variance + np.maximum(fit.slope * (null - mean), 0)
            variance = np.fmax(variance, left * fit.own * null * (1 - null))
        se = np.sqrt(factor * variance + added)
        t = ratio(mean - null, se)
        return Statistic(
            mean, t if np.isinf(df).all() else normal_equivalent(t, np.asarray(df)), se
        )
