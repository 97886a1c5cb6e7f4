"""Outcomes less the part that covariates predict, which is what the policy learns from.

The slopes are fitted without the arms. So where the arms make no difference, every adjusted outcome
is the same however the units were assigned, and the randomization test stays exact.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from bbandits.arrays import Floats, Ints

_COLLINEAR = 1e-10  # an eigenvalue of the covariates' correlations below this share of the largest


def adjusted_outcomes(
    covariates: Sequence[Floats], known: Sequence[Mapping[int, Floats]]
) -> list[dict[int, Floats]]:
    """`known[t][s]` holds batch t's outcomes, NaN if unknown, as they came in before batch s."""
    news: dict[int, dict[int, Floats]] = defaultdict(dict)
    for batch, versions in enumerate(known):
        for time, outcomes in versions.items():
            news[time][batch] = outcomes
    adjustment = Adjustment()
    adjusted: list[dict[int, Floats]] = [{} for _ in known]
    for time in sorted(news):
        for batch, outcomes in news[time].items():
            adjustment.learn(batch, covariates[batch], outcomes)
        for batch, outcomes in news[time].items():
            adjusted[batch][time] = adjustment.of(covariates[batch], outcomes)
    return adjusted


def covariates_part(x: Floats, y: Floats, batches: Sequence[Ints]) -> Floats:
    """What is taken off each unit's outcome, where the outcomes of a batch come in together."""
    adjustment, part = Adjustment(), np.zeros(len(y))
    for batch, rows in enumerate(batches):
        adjustment.learn(batch, x[rows], y[rows])
        part[rows] = y[rows] - adjustment.of(x[rows], y[rows])
    return part


class Adjustment:
    """A regression on all the outcomes that are known so far."""

    def __init__(self) -> None:
        # The covariates and the outcome are measured from their means in the first outcomes.
        self.origin: Floats | None = None
        self.batches: dict[int, tuple[Floats, Floats]] = {}
        self.products: Floats | float = 0.0  # of (1, x, y) with itself
        self.low, self.high = np.inf, -np.inf  # of the outcomes
        self._slopes: Floats | None = None

    def learn(self, batch: int, x: Floats, y: Floats) -> None:
        """These take the place of whatever was known of the batch."""
        before, self.batches[batch], self._slopes = self.batches.get(batch), (x, y), None
        if before is not None:
            self.products = self.products - self._products(*before)
            self.low, self.high = np.inf, -np.inf  # an extreme may have been corrected
        self.products = self.products + self._products(x, y)
        for _, each in [(x, y)] if before is None else self.batches.values():
            self.low = np.fmin.reduce(each, initial=self.low)
            self.high = np.fmax.reduce(each, initial=self.high)

    def _products(self, x: Floats, y: Floats) -> Floats | float:
        rows = np.column_stack([np.ones(len(y)), x, y])[~np.isnan(y)]
        if not len(rows):
            return 0.0
        if self.origin is None:
            self.origin = rows[:, 1:].mean(axis=0)
        rows[:, 1:] -= self.origin
        return rows.T @ rows

    def of(self, x: Floats, y: Floats) -> Floats:
        """y - (x - origin)'b, with the prediction kept within the outcomes' range.

        The analysis does so too, and a rule must stop on nearly the statistic that is reported.
        """
        if self.origin is None or self.low > self.high:
            return y
        products = np.asarray(self.products)
        if self._slopes is None:
            self._slopes = _shrunken_slopes(products)
        means = products[0, 1:] / products[0, 0]
        level = self.origin[-1] + means[-1] - means[:-1] @ self._slopes  # predicted at the origin
        part = (x - self.origin[:-1]) @ self._slopes
        return y - part.clip(self.low - level, self.high - level)


def _shrunken_slopes(products: Floats) -> Floats:
    """Least squares, times max(0, 1 - 1/F) with the regression's F statistic (Copas 1983).

    So covariates that predict nothing, or are too many for the units, add no noise. The result does
    not depend on the covariates' units, or on how their categories are coded.
    """
    n, sums = products[0, 0], products[0, 1:]
    scatter = products[1:, 1:] - np.outer(sums, sums) / max(n, 1)
    # A column that is constant has a scatter of mere rounding error.
    varies = scatter.diagonal() > _COLLINEAR * products.diagonal()[1:]
    scale = np.where(varies, 1 / np.sqrt(np.where(varies, scatter.diagonal(), 1)), 0)[:-1]
    values, vectors = np.linalg.eigh(scatter[:-1, :-1] * np.outer(scale, scale))
    kept = values > _COLLINEAR * max(values[-1], 1)
    vectors = vectors[:, kept] * scale[:, None]
    slopes = vectors @ (vectors.T @ scatter[:-1, -1] / values[kept])
    explained, df = slopes @ scatter[:-1, -1], n - 1 - kept.sum()
    if df < 1 or explained <= 0 or not varies[-1]:
        return np.zeros_like(slopes)
    noise = max(scatter[-1, -1] - explained, 0) / df
    return slopes * max(1 - kept.sum() * noise / explained, 0)
