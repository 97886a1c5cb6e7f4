"""The effect b of taking a treatment up, by the interval of Anderson and Rubin (1949).

The interval holds each b for which the outcome less b times take-up shows no effect of the arm. It
needs no strong first stage. The search runs over the angle a = arctan(b/scale), on which the two
infinities are one point: the test there is that of the first stage. So the set is an arc of a
circle, which is an interval, or two rays, or the whole line.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.inference.estimate import critical_value

_INFINITY = math.pi / 2
_TOLERANCE = 1e-10  # in the angle
_NEAR_INFINITY = 1e-4  # in the angle: a b of 10,000 times the typical size
_ANGLES_TRIED = 24  # for a b that is rejected, where the first stage is not

# From b, any number with the sign of the arm's effect on y - b t, or that effect's p-value.
Test = Callable[[float], float]


class EffectOfTakeup(NamedTuple):
    """A set of two rays has infinite limits, and `gap` lies between the rays."""

    estimate: float = math.nan
    p: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    gap: tuple[float, float] | None = None


def anderson_rubin(
    effect: Test, p_of: Test, scale: float, level: float, null: float, p: float
) -> EffectOfTakeup:
    """`scale` is a typical size of b, and `p` the p-value that is reported for b = `null`.

    At b = 0 that is the main table's, whose test may use what is known of the outcome itself, such
    as that it is 0 or 1. Its z is joined to the others' by a term that fades towards the estimate,
    so that the interval excludes the null just where `p` says so.
    """
    from scipy.optimize import brentq

    @cache
    def signed(angle: float) -> float:
        return float(np.nan_to_num(effect(scale * math.tan(angle))))  # what is constant shows none

    if not signed(-_INFINITY) * signed(_INFINITY) < 0:
        return EffectOfTakeup(p=p)
    centre = brentq(signed, -_INFINITY, _INFINITY, xtol=_TOLERANCE / 1000)
    estimate, critical = scale * math.tan(centre), critical_value(level) - 1e-9
    if math.isnan(p):
        return EffectOfTakeup(estimate)

    # From here on, angles count from the estimate, and so run from 0 to pi.
    @cache
    def z(angle: float) -> float:
        return _z(p_of(scale * math.tan(centre + angle)))

    at_null = (math.atan(null / scale) - centre) % math.pi
    reach, step = min(at_null, math.pi - at_null), _z(p) - z(at_null)

    def excess(angle: float) -> float:
        if not 0 < angle < math.pi:
            return -critical
        nearness = max(1 - abs(angle - at_null) / max(reach, _TOLERANCE), 0)
        return z(angle) + step * nearness**2 - critical

    at_infinity = _INFINITY - centre
    # Where take-up is certain, the test at infinity alone may have no variance, and says nothing.
    is_bounded = all(excess(at_infinity + side * _NEAR_INFINITY) > 0 for side in (-1, 0, 1))
    rejected = [at_infinity] * is_bounded + [at_null] * (excess(at_null) > 0)
    if not rejected:
        worst = max(np.linspace(0, math.pi, _ANGLES_TRIED + 1).tolist(), key=excess)
        rejected = [worst] * (excess(worst) > 0)
    if not rejected:
        return EffectOfTakeup(estimate, p, -math.inf, math.inf)
    first, last = min(rejected), max(rejected)
    # A null that is not rejected stays inside.
    start = at_null if at_null < first else 0.0
    end = at_null if at_null > last else math.pi
    above, below = (
        brentq(excess, *ends, xtol=_TOLERANCE) for ends in ((start, first), (last, end))
    )
    upper, lower = (scale * math.tan(centre + angle) for angle in (above, below))
    if above <= at_infinity <= below:
        return EffectOfTakeup(estimate, p, lower, upper)
    return EffectOfTakeup(estimate, p, -math.inf, math.inf, (upper, lower))


def _z(p: float) -> float:
    """There is no p-value where y - b t does not vary, which rules out every b but the estimate."""
    return float(-special.ndtri(np.fmax(p, 1e-300) / 2))
