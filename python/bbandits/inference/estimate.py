"""An estimate with its standard error, and the normal value that has its test's p-value."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bbandits.arrays import Floats, ratio


@dataclass(frozen=True)
class Studentized:
    estimate: Floats
    se: Floats
    df: Floats | None = None  # of a t distribution; None for the normal

    def statistic(self, null: float | Floats) -> Floats:
        return ratio(self.estimate - null, self.se)

    def z(self, null: float | Floats) -> Floats:
        """The standard normal value that has the same p-value as the statistic."""
        t = self.statistic(null)
        return t if self.df is None else normal_equivalent(t, self.df)


def p_value(z: Floats) -> Floats:
    return special.erfc(np.abs(z) * np.sqrt(0.5))


def critical_value(level: float) -> float:
    return float(special.ndtri(0.5 + level / 200))


def normal_equivalent(t: Floats, df: Floats) -> Floats:
    """Hill's (1970) expansion. scipy's t distribution would cost as much as a whole replication."""
    t, df = np.broadcast_arrays(t, np.where(df > 0, df, np.nan))
    a = np.maximum(df, 1) - 0.5
    b = 48 * a * a
    y = a * np.log1p(np.minimum(t * t / df, 1e100))
    series = (((0.4 * y + 3.3) * y + 24) * y + 85.5) / (0.8 * y * y + 100 + b)
    z = np.sqrt(y) * (1 + (y + 3 - series) / b)
    # Elsewhere the expansion is within 1e-11 of the p-value.
    rough = (df < 50) | (t * t > df)
    if rough.any():
        tail = special.stdtr(df[rough], -np.abs(t[rough]))
        z[rough] = np.where(tail > 0, -special.ndtri(tail), np.sqrt(y[rough]))
    return np.copysign(z, t)
