"""The guarded test of 0/1 outcomes: variances at the most likely rates under the null."""

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.bols import BatchedOLS, Batches, Combination
from bbandits.inference.estimate import Studentized
from bbandits.inference.inversion import Statistic
from bbandits.inference.variances import Estimator

# However much the blocks' rates differ, they explain at most this share of the variance.
_MOST_EXPLAINED = 0.75
# In a contrast of many arms the null hardly ties a starved arm to the others. So each arm's rate
# is drawn towards a common one by as many units as would hold so many events.
_PRIOR_EVENTS = 2.0


class GuardedRates:
    """In BOLS each block, a batch's stratum, has as much say in the rates as in the test."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, terms = estimator, estimator.terms
        self.contrast, self.are_pairs = terms.weights, terms.contrasts.are_pairs
        self.bounds = (
            np.minimum(self.contrast, 0).sum(axis=0),
            np.maximum(self.contrast, 0).sum(axis=0),
        )
        self.blocks = _BlockRates(estimator) if isinstance(estimator, BatchedOLS) else None
        self.count, self.total = (terms.count, terms.total)
        if self.blocks is not None:
            self.count, self.total = self.blocks.count, self.blocks.total
        self.pooled = ratio(self.total.sum(axis=0), self.count.sum(axis=0))
        if not self.are_pairs:
            self.smoothed = _smoothed(estimator, np.nan_to_num(self.pooled))

    def _rates(self, null: float | Floats) -> Floats | None:
        """None where they are all the pooled one."""
        if self.are_pairs:
            return pair_under_null(self.count, self.total, null) if np.any(null) else None
        return _under_null(*self.smoothed, self.contrast, null)

    def combination(self, null: float) -> Combination:
        rates = self._rates(null)
        return self.estimator.combine(None if rates is None else rates * (1 - rates))

    def at(self, null: float | Floats) -> Statistic:
        estimator, rates = self.estimator, self._rates(null)
        own = self.pooled if rates is None else rates
        variances = own * (1 - own)
        skewness = np.nan_to_num(ratio(1 - 2 * own, np.sqrt(variances)))
        if rates is None:
            combination = estimator.combine()
            variance = combination.variance * variances
            tails = estimator.tails(None, skewness, np.maximum(skewness**2 - 2, 0))
            if self.blocks is not None:
                variance = variance * (1 - self.blocks.explained(None, variances))
        else:
            combination, used = estimator.combine(variances), self.contrast != 0
            excess = (skewness**2 * used).sum(axis=0) / used.sum(axis=0) - 2
            tails = estimator.tails(variances, skewness, np.maximum(excess, 0))
            if self.blocks is not None:
                fitted = rates if self.are_pairs else np.nan_to_num(ratio(self.total, self.count))
                variances = variances * (1 - self.blocks.explained(fitted, variances))
            variance = (estimator.loadings(combination) * variances).sum(axis=0)
        # Outcomes that never vary give no test that the arms are equal.
        variance = np.where(np.equal(null, 0) & (self.pooled % 1 == 0), 0, variance)
        se = np.sqrt(estimator.allow_for(variance, combination))
        fit = Studentized(combination.estimate, se, None, tails)
        return Statistic(fit.estimate, fit.z(null), fit.se)


class _BlockRates:
    def __init__(self, estimator: BatchedOLS) -> None:
        terms, combination = estimator.terms, estimator.combine()
        self.cells = cells = terms.cells
        size = cells.count.sum(axis=2)
        if terms.smallest < 1:
            size = np.maximum(size, 2)
        # Each block's share of the estimate's variance.
        if estimator.strata is None and estimator.emphasis is None:
            shared = 1.0 if estimator.shared is None else estimator.shared[:, None]
            say = np.broadcast_to(ratio(shared, estimator.count), size.shape)
        else:
            noise = (terms.inverse_count * terms.weights**2).sum(axis=2)
            say = estimator.block_weights(combination) ** 2 * noise / combination.variance
        self.say, self.inverse_size = say, 1 / size
        self.rate = cells.total.sum(axis=2) * self.inverse_size
        # The counts are scaled to the number of equal units that would be as precise.
        per_unit = say * self.inverse_size
        units = 1 / np.einsum("tsn,tsn->n", say, per_unit)
        self.count = np.einsum("tsn,tsjn->jn", per_unit, cells.count) * units
        self.total = np.einsum("tsn,tsjn->jn", per_unit, cells.total) * units
        size -= 1
        self.chance = np.einsum("tsn,tsn,tsn->n", say, self.rate, (1 - self.rate) / size)

    def explained(self, rates: Floats | None, variances: Floats) -> Floats:
        """The share of each arm's variance that lies between the blocks, and so cancels.

        With equal rates, what is left is the variance given each block's number of successes.
        """
        if rates is None:
            gaps, typical = (
                self.rate - ratio(self.total.sum(axis=0), self.count.sum(axis=0)),
                variances,
            )
        else:
            gaps = (
                self.rate - np.einsum("tsjn,jn->tsn", self.cells.count, rates) * self.inverse_size
            )
            typical = ratio((self.count * variances).sum(axis=0), self.count.sum(axis=0))
        between = np.einsum("tsn,tsn,tsn->n", self.say, gaps, gaps) - self.chance
        share = np.minimum(ratio(between, typical), _MOST_EXPLAINED)
        # A rate near 0 or 1 has less room to move between blocks.
        return np.nan_to_num(share * np.minimum(ratio(variances, typical), 1))


def pair_under_null(count: Floats, total: Floats, null: float | Floats) -> Floats:
    """The most likely rates that differ by `null`: the cubic of Farrington and Manning (1990)."""
    size_ratio = ratio(count[1], count[0])
    own, other = ratio(total[0], count[0]), ratio(total[1], count[0])
    a = 1 + size_ratio
    b = -(a + own + other + null * (size_ratio + 2)) / (3 * a)
    c = (null * null + null * (2 * own + a) + own + other) / a
    d = -own * null * (1 + null) / a
    radius = np.sqrt(np.maximum(b * b - c / 3, 1e-100))
    cosine = np.clip((b * b * b - b * c / 2 + d / 2) / radius**3, -1, 1)
    rate = 2 * radius * np.cos((np.pi + np.arccos(cosine)) / 3) - b
    rate = np.clip(rate, np.maximum(null, 0), np.minimum(1 + null, 1))
    return np.array([rate, np.clip(rate - null, 0, 1)])


def _smoothed(estimator: Estimator, pooled: Floats) -> tuple[Floats, Floats]:
    """Each arm's units and successes, for a contrast of many arms.

    A cell counts by its part in the estimate's variance. An arm's pooled rate would be mostly that
    of the early batches, whose bad luck starved it and whose level drift may have left behind.
    """
    terms, combination = estimator.terms, estimator.combine()
    cells, parts = terms.cells, terms.cells.count
    if isinstance(estimator, BatchedOLS):
        parts = estimator.block_weights(combination)[:, :, None] ** 2 * terms.inverse_count
    elif isinstance(estimator, Batches):
        cells = cells.pooled(1)[:, None]
        parts = (combination.weights[:, None] ** 2 * estimator.noise)[:, None]
    parts = np.nan_to_num(parts) * (cells.count > 0)
    whole, successes = parts.sum(axis=(0, 1)), (parts * cells.mean).sum(axis=(0, 1))
    errors = (parts * parts / np.maximum(cells.count, 1)).sum(axis=(0, 1))
    scale = np.nan_to_num(ratio(whole, errors))
    # The common rate is these cells' or the pooled one, whichever has the larger variance.
    squared = terms.weights**2
    common = ratio((squared * successes).sum(axis=0), (squared * whole).sum(axis=0))
    common = np.where(np.abs(common - 0.5) < np.abs(pooled - 0.5), common, pooled)
    prior = _PRIOR_EVENTS / np.maximum(np.minimum(common, 1 - common), 1e-9)
    return whole * scale + prior, successes * scale + prior * common


def _under_null(count: Floats, total: Floats, contrast: Floats, null: float | Floats) -> Floats:
    """The most likely rates for any contrast, by Newton's method on the Lagrange multiplier."""
    multiplier = np.zeros(count.shape[1])
    low, high = multiplier - np.inf, multiplier + np.inf
    for _ in range(40):
        # The root in (0, 1) of total - count p = pull p (1 - p).
        pull = multiplier * contrast
        root = np.sqrt(np.maximum((count + pull) ** 2 - 4 * pull * total, 0))
        rates = np.nan_to_num(ratio(2 * total, count + pull + root)).clip(0, 1)
        excess = (contrast * rates).sum(axis=0) - null
        if not (np.abs(excess) > 1e-13).any():
            break
        low, high = np.where(excess > 0, multiplier, low), np.where(excess < 0, multiplier, high)
        slope = (contrast**2 * rates * (1 - rates) / np.maximum(root, 1e-9)).sum(axis=0)
        newton = (multiplier + excess / np.maximum(slope, 1e-30)).clip(-1e30, 1e30)
        inside = (newton >= low) & (newton <= high)
        multiplier = np.where(inside, newton, (np.nan_to_num(low) / 2 + np.nan_to_num(high) / 2))
    return rates
