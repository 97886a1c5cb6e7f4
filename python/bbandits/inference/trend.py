"""Whether an effect changes over the batches, and what is reported where it does."""

from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.inference.bols import Batches
from bbandits.inference.estimate import p_value
from bbandits.inference.inversion import Inference
from bbandits.inference.procedures import Fitted


class BatchEffects(NamedTuple):
    """Batches x columns. A batch that lacks a contrast's arms has missing figures."""

    effects: Floats  # D
    variances: Floats  # v, of D
    units: Floats  # N

    @classmethod
    def of(cls, fitted: Fitted) -> "BatchEffects":
        estimator, terms = fitted.estimator, fitted.estimator.terms
        a, b = _variance_factors(estimator)
        v = terms.variance_of(estimator.noise * a) * b
        # The cells, or AIPW's scores, may show more noise than those factors account for.
        combination = estimator.combine()
        plain = (np.square(combination.weights / combination.total) * v).sum(axis=0)
        own = estimator.own_variance(combination, np.where(a > 0, a, 1.0))
        own = estimator.allow_for(own, combination)
        v = v * np.fmax(ratio(own, plain), 1)
        held = (v > 0) if estimator.shared is None else (v > 0) & estimator.shared
        parts = estimator.differences, v, terms.units.sum(axis=1)
        return cls(*(np.where(held, part, np.nan) for part in parts))

    def p_trend(self) -> Floats:
        """Of a constant effect; missing where fewer than two batches can show a change.

        Batch t adds u = (D - M)/sqrt(v + 1/P), where M is the mean of the earlier D, weighted by
        their precisions 1/v, and P their sum. The policy fixed v before it saw D, so each u is
        standard normal. z = sum(g u)/sqrt(sum(g²)), where g² is the batch's units, or the earlier
        batches' if they are fewer: a tiny batch says little, wherever it stands.
        """
        precision = np.nan_to_num(1 / self.variances)
        d, units = np.nan_to_num(self.effects), np.nan_to_num(self.units)
        p, total, before = (x.cumsum(axis=0)[:-1] for x in (precision, precision * d, units))
        u = (d[1:] - ratio(total, p)) / np.sqrt(self.variances[1:] + ratio(1.0, p))
        g = np.sqrt(np.minimum(units[1:], before))
        return p_value(ratio(np.nansum(g * u, axis=0), np.sqrt((g * g).sum(axis=0))))

    def joined(self, firsts: Ints) -> "BatchEffects":
        """Each period, which begins with one of the `firsts`, has its batches' average effect."""
        n = np.nan_to_num(self.units)
        parts = n * np.nan_to_num(self.effects), n * n * np.nan_to_num(self.variances), n
        d, v, units = (np.add.reduceat(part, firsts) for part in parts)
        return BatchEffects(ratio(d, units), ratio(v, units**2), units)


def _variance_factors(estimator: Batches) -> tuple[Floats, Floats]:
    """An outcome's variance is a b, with a factor a for each arm and b for each batch.

    a is drawn to the arms' pooled variance, and b to 1, with 2 + kappa degrees of freedom for an
    excess kurtosis kappa. With so many, a sample variance has a standard error as large as itself.
    """
    terms, (df, squares, higher) = estimator.terms, estimator.moments
    pooled = estimator.moments.pooled_variance
    nu: Floats | float = 2.0
    if terms.binary:
        nu = np.fmax(ratio(1.0, pooled) - 4, 2)
    elif higher is not None:
        nu = np.fmax(ratio(higher[1].sum(axis=0), df.sum(axis=0) * pooled**2) - 1, 2)
    a = (squares + nu * pooled) / (df + nu)
    assert terms.spreads is not None
    squares, df = (part.sum(axis=1) for part in terms.spreads)
    b = (ratio(squares, a).sum(axis=1) + nu) / (df.sum(axis=1) + nu)
    return a, b


def settled(
    constant: Inference, average: Inference, changes: Bools, null: float, level: float
) -> Inference:
    """The average for the contrasts whose effect `changes`, with the larger of the two p-values.

    Choosing by the data can then reject no more often than the test of a constant effect. Where
    that test alone keeps the null, the average's interval is extended to it.
    """
    keeps_null = constant.p > 1 - level / 100
    lower = np.where(keeps_null, np.minimum(average.lower, null), average.lower)
    upper = np.where(keeps_null, np.maximum(average.upper, null), average.upper)
    z = np.copysign(np.fmin(np.abs(constant.z), np.abs(average.z)), average.z)
    p = np.fmax(constant.p, average.p)
    cautious = Inference.from_interval(average.estimate, z, p, lower, upper, level)
    return Inference(*np.where(changes, cautious.only_where(np.isfinite(average.z)), constant))
