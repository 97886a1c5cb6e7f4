"""The two families of posteriors, in the terms that the quadrature rules need.

Both are log-concave on the whole line, with log density = constant + slope * x - weight * curve(x),
where the curve is the same for every arm. Parameters are arms x runs; `x` broadcasts against them.
"""

import math
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def stirling_error(x: Floats, exact: bool = False) -> Floats:
    """Return log Gamma(x) less Stirling's formula, within 5e-5, or 1e-11 if exact."""
    # The series starts 1/(12 x); the constant makes this right at x = 1 too.
    error = x / (12 * x * x + 0.336)
    limit = 1000 if exact else 1
    if x.min() < limit:
        from scipy.special import gammaln

        small = x < limit
        s = x[small]
        error[small] = gammaln(s) - (s - 0.5) * np.log(s) + s - _LOG_ROOT_TWO_PI
    return error


class Normal(NamedTuple):
    mean: Floats
    sd: Floats

    def columns(self, index: Ints) -> "Normal":
        return Normal(self.mean.take(index, axis=1), self.sd.take(index, axis=1))

    def quantiles(self, z: float | Floats) -> tuple[Floats, Floats]:
        """Return the points that leave the normal tail beyond z below, and above."""
        half_width = z * self.sd
        return self.mean - half_width, self.mean + half_width

    def steepness(self, z: float) -> Floats:
        """Return how fast the log density falls, z deviations from the mode."""
        return z / self.sd

    def weight(self) -> Floats:
        return 1 / self.sd**2

    def slope(self) -> Floats:
        return self.mean / self.sd**2

    @staticmethod
    def curve(x: Floats) -> Floats:
        return x * x / 2

    def log_density(self, x: Floats, exact: bool) -> Floats:
        return -0.5 * ((x - self.mean) / self.sd) ** 2 - (np.log(self.sd) + _LOG_ROOT_TWO_PI)

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return ndtr((x - self.mean) / self.sd)


class LogitBeta(NamedTuple):
    """The log odds of a Beta(a, b) rate, whose density has no ends and no poles to integrate."""

    a: Floats
    b: Floats

    def columns(self, index: Ints) -> "LogitBeta":
        return LogitBeta(self.a.take(index, axis=1), self.b.take(index, axis=1))

    def quantiles(self, z: float | Floats) -> tuple[Floats, Floats]:
        """Return points that leave roughly the normal tail beyond z below, and above.

        The log odds are log Gamma(a) - log Gamma(b). The log of a gamma variable is normal for a
        large shape; for a small one its upper tail is short and its lower tail exponential.
        """
        mode = np.log(self.a / self.b)
        both = np.array([self.a, self.b], dtype=np.float32)
        z = np.asarray(z, dtype=np.float32)
        normal = z * np.sqrt(both[::-1] / (both * (both[0] + both[1])))
        short = np.log(1 + normal * (1 + normal / 3))
        long = np.sqrt(normal**2 + (z * (z + 1) / 2 / both) ** 2)
        return mode - (long[0] + short[1]), mode + (short[0] + long[1])

    def steepness(self, z: float) -> Floats:
        """Return roughly how fast the log density falls, z deviations from the mode."""
        # The second term allows for the short tail, which is steep even when the density is wide.
        return z * np.sqrt(self.a * self.b / (self.a + self.b) + 0.7 * z * z)

    def weight(self) -> Floats:
        return self.a + self.b

    def slope(self) -> Floats:
        return self.a

    @staticmethod
    def curve(x: Floats) -> Floats:
        # Past 40 the curve is x itself, and the exponential would in the end overflow.
        if x.max() > 40:
            return np.logaddexp(0, x)
        odds = np.exp(x)
        odds += 1
        return np.log(odds, out=odds)

    def log_density(self, x: Floats, exact: bool) -> Floats:
        a, b = self
        n = a + b
        # -log B(a, b) by Stirling's formula, whose largest terms cancel on paper.
        scale = np.log(n) / 2 - (a - 0.5) * np.log(a / n) - (b - 0.5) * np.log(b / n)
        scale += stirling_error(n, exact) - stirling_error(a, exact) - stirling_error(b, exact)
        return a * x - n * self.curve(x) + (scale - _LOG_ROOT_TWO_PI)

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import betainc, expit

        return betainc(self.a, self.b, expit(x))


Posteriors = Normal | LogitBeta
