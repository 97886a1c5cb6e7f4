"""What a targeted policy believes of each stratum, in place of the stratum's own outcomes.

Each stratum of each run is a column of its own, so the policy runs as it does without strata.
"""

from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats
from bbandits.best.mixtures import beta_mixture_best, normal_mixture_best
from bbandits.model.cells import Cells
from bbandits.policies.moments import Moments, Pooled
from bbandits.policies.targeted.hierarchical import Mixture, beta_binomial, normal_normal

_FLAT = 1e-12  # the precision of a prior that says nothing


@dataclass(kw_only=True)
class PartlyPooled(Pooled):
    """A posterior for each arm and column, which is a mixture along the first axis.

    `count` and `total` are those of a sample that would give the same mean and variance.
    """

    weight: Floats
    first: Floats  # the two Beta parameters, or the mean and the standard deviation
    second: Floats

    def posterior(self, binary: bool) -> tuple[Floats, Floats]:
        """The two parameters of a single Beta or normal with the mixture's mean and variance."""
        if binary:
            return self.total, self.count - self.total
        whole = Mixture(self.weight, self.first, np.square(self.second)).merged(1)
        return whole.mean[0], np.sqrt(whole.variance[0])

    def best(self, binary: bool, exact: bool) -> Floats:
        rule = beta_mixture_best if binary else normal_mixture_best
        best = rule(self.weight, self.first, self.second, exact)
        alike = (self.first == self.first[:, :1]) & (self.second == self.second[:, :1])
        best[:, alike.all(axis=(0, 1))] = 1 / len(best)  # rounding must not tip an even split
        return best


def pooled_rates(
    state: Moments, strata: int, prior: tuple[float, ...], exact: bool
) -> PartlyPooled:
    count, total = (_by_stratum(x, strata) for x in (state.count, state.total))
    mixture = _by_arm(beta_binomial(count, total, prior, exact), len(state.count))
    worth = _beta_worth(mixture)
    whole = mixture.merged(1)
    count = _beta_worth(whole)[0]
    a, b = mixture.mean * worth, (1 - mixture.mean) * worth
    return PartlyPooled(count, count * whole.mean[0], weight=mixture.weight, first=a, second=b)


def _beta_worth(mixture: Mixture) -> Floats:
    """The a + b of the Beta with each component's mean and variance."""
    return mixture.mean * (1 - mixture.mean) / mixture.variance - 1


def pooled_means(
    state: Moments, strata: int, prior: tuple[float, ...] | None, exact: bool
) -> PartlyPooled:
    """The noise has one variance in all arms and strata. `prior` is a mean and a deviation."""
    arms = len(state.count)
    cells = Cells(state.count, state.total, state.squares)
    cells = cells.map(lambda part: part.reshape(arms * strata, -1))
    origin, sd = cells.pooled().mean, np.sqrt(_noise(cells))

    # The model works in units of the noise, about the mean of all outcomes.
    count = _by_stratum(state.count, strata)
    total = _by_stratum((cells.total - cells.count * origin) / sd, strata, arms)
    if prior is None:
        centre = Cells(count, total).pooled().mean
        precision = np.full(len(centre), _FLAT)
    else:
        centre, precision = (np.tile(x, arms) for x in ((prior[0] - origin) / sd, sd / prior[1]))
        precision = np.square(precision).clip(_FLAT, 1 / _FLAT)
    weight, mean, variance = _by_arm(normal_normal(count, total, centre, precision, exact), arms)
    whole = Mixture(weight, mean, variance).merged(1)

    tried = np.tile(count.any(axis=0).reshape(arms, -1), strata) | (prior is not None)
    if not tried.all():  # such an arm starts level with the leader, as it does without strata
        leader = np.nan_to_num(np.where(tried, whole.mean[0], -np.inf).max(axis=0), neginf=0.0)
        mean, variance = np.where(tried, mean, leader), np.where(tried, variance, 1.0)
    origin, sd, count = np.tile(origin, strata), np.tile(sd, strata), tried / whole.variance[0]
    return PartlyPooled(
        count,
        count * (origin + sd * whole.mean[0]),
        count * sd * sd,
        weight=weight,
        first=origin + sd * mean,
        second=sd * np.sqrt(variance),
    )


def _noise(cells: Cells) -> Floats:
    """The variance within cells. Until outcomes vary within one, it is that of all outcomes."""
    everyone = cells.pooled()
    assert cells.squares is not None and everyone.squares is not None
    within = cells.squares.sum(axis=0) / np.maximum(np.maximum(cells.count - 1, 0).sum(axis=0), 1)
    overall = everyone.squares / np.maximum(everyone.count - 1, 1)
    rounding = np.square(1e-14 * np.abs(cells.mean).max(axis=0))
    return np.where(within > rounding, within, np.where(overall > rounding, overall, 1.0))


def _by_stratum(values: Floats, strata: int, arms: int | None = None) -> Floats:
    """From arms x (strata x runs) to strata x (arms x runs)."""
    return values.reshape(arms or len(values), strata, -1).swapaxes(0, 1).reshape(strata, -1)


def _by_arm(mixture: Mixture, arms: int) -> Mixture:
    """And back, for each component."""
    components, strata, _ = shape = mixture.mean.shape

    def turned(values: Floats) -> Floats:
        values = np.broadcast_to(values, shape).reshape(components, strata, arms, -1)
        return values.swapaxes(1, 2).reshape(components, arms, -1)

    return Mixture(*map(turned, mixture))
