"""Lee's (2009) bounds on the effect on those whose outcome would be known in either arm.

One arm knows the outcomes of the share q1 of its units, and the other of q0 <= q1. If no unit would
leave the first and stay in the second, the first holds the second's kind of units and q1 - q0 of
others. Those may have its highest outcomes, or its lowest, and each case gives a bound.

A trimmed mean is a plain mean of other values, q0 m = q0 c + E[s min(y - c, 0)], where c is the
point of trimming and s is 1 if y is known. So the bound is b just where the arms have the same mean
of

    u = s min(y - c, 0) in the arm that is trimmed,    u = s (y - c + b) in the other.

Any test that holds under the adaptive design can test that. Any other c would give a wider bound,
which is why c needs no standard error, and ties need no special care.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Floats


class Arm(NamedTuple):
    """Everyone who was assigned to it."""

    outcome: Floats  # NaN where unknown
    weight: Floats  # they sum to 1

    @property
    def known(self) -> float:
        return float(self.weight @ ~np.isnan(self.outcome))


class Bound(NamedTuple):
    value: float
    scores: tuple[Floats, Floats]  # u/q0 in the two arms, whose difference is the bound's error


def lee_bounds(arm: Arm, reference: Arm) -> tuple[Bound, Bound]:
    """The lower and the upper bound for the arm less the reference."""
    if arm.known >= reference.known:
        return _bound(arm, reference, 1), _bound(arm, reference, -1)
    upper, lower = (Bound(-b, (u[1], u[0])) for b, u in lee_bounds(reference, arm))
    return lower, upper


def _bound(trimmed: Arm, other: Arm, sign: int) -> Bound:
    """With the sign 1 the highest outcomes are trimmed, and with -1 the lowest."""
    y, y0, q0 = sign * trimmed.outcome, sign * other.outcome, other.known
    order = np.argsort(y)[: np.count_nonzero(~np.isnan(y))]
    reached = np.searchsorted(trimmed.weight[order].cumsum(), q0 * (1 - 1e-12))
    c = y[order[min(int(reached), len(order) - 1)]]
    u = np.nan_to_num(np.minimum(y - c, 0))
    b = float(trimmed.weight @ u - other.weight @ np.nan_to_num(y0 - c)) / q0
    return Bound(sign * b, (sign * u / q0, sign * np.nan_to_num(y0 - c + b) / q0))


def level_for_the_effect(width: float, se: float, level: float) -> float:
    """Of the two-sided intervals whose outer limits cover the effect at `level`.

    An effect can lie near only one of two bounds that are far apart. Their critical value C solves
    Phi(C + width/se) - Phi(-C) = level (Imbens and Manski 2004).
    """
    if not se > 0:
        return level
    miss = tail = 1 - level / 100
    for _ in range(30):
        # The step is halved, since for bounds that coincide a whole one would swing for ever.
        tail = (tail + miss - special.ndtr(special.ndtri(tail) - width / se)) / 2
    return max(100 * (1 - 2 * tail), math.ulp(1.0))
