"""The interval of each arm's mean in the two-way fit: the values that its test does not reject."""

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.estimate import Studentized, Tails
from bbandits.inference.inversion import Statistic, interval
from bbandits.inference.sequential import Looks, Repeated
from bbandits.inference.two_way import TwoWay
from bbandits.inference.variances import UNBOUNDED
from bbandits.model.history import History

_PRIOR_UNITS = 10  # with which an arm's rate in a stratum is drawn to its overall rate
_FEWEST_DF = 10  # of an arm's variance, which is never much below that of all the arms


def mean_intervals(
    history: History, fit: TwoWay, covariance: Floats, level: float, looks: Looks | None
) -> tuple[Floats, Floats]:
    """An arm that ends early is allowed for as a comparison that ends early is in BOLS."""
    means = _MeanTest(fit, covariance, history.binary)
    test = Repeated(means, *_used_and_possible(history, looks), looks)
    start = means.estimate.clip(1e-6, 1 - 1e-6) if history.binary else means.estimate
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
    """Of each arm's fitted mean. With 0/1 outcomes its own cells have the null's variance."""

    def __init__(self, fit: TwoWay, covariance: Floats, binary: bool) -> None:
        self.fit, self.binary = fit, binary
        self.bounds = (0.0, 1.0) if binary else UNBOUNDED
        self.estimate = fit.means
        of_arms, of_periods = fit.spreads
        loadings = fit.own_loadings
        self.second = (loadings**2 * fit.inverse_count * of_periods).sum(axis=1)
        self.third = (loadings**3 * fit.inverse_count**2 * of_periods).sum(axis=1)
        self.variance = covariance.diagonal() if fit.varies else np.zeros(len(covariance))
        self.borrowed = np.maximum(self.variance - (self.second * of_arms).sum(axis=0), 0)
        gaps = fit.stratum_means + fit.effects - self.estimate
        self.offsets = gaps * fit.count / (fit.count + _PRIOR_UNITS)
        third = abs(fit.shape[0]) * (self.third * of_arms**1.5).sum(axis=0)
        self.skewness = np.abs(ratio(third, self.variance**1.5))

    def at(self, null: float | Floats) -> Statistic:
        if self.binary:
            # However far its own luck is from the rest, a stratum keeps some of the variance.
            rates = (null + self.offsets).clip(null / 4, 1 - (1 - null) / 4)
            variances = rates * (1 - rates)
            variance = self.borrowed + (self.second * variances).sum(axis=0)
            skewness = ratio((self.third * variances * (1 - 2 * rates)).sum(axis=0), variance**1.5)
            tails = Tails(np.maximum(skewness, 0), np.maximum(-skewness, 0))
            fit = Studentized(self.estimate.clip(0, 1), np.sqrt(variance), None, tails)
        else:
            # Skew lengthens one tail of a mean, and through its variance the other tail of t.
            tails = Tails(self.skewness, self.skewness)
            df = np.maximum(self.fit.df, min(self.fit.df.sum(), _FEWEST_DF))
            fit = Studentized(self.estimate, np.sqrt(self.variance), df, tails)
        return Statistic(fit.estimate, fit.z(null), fit.se)
