"""The winner's contrast, corrected for its having won, and the arms that may be best."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.constants import HYBRID_SHARE, LARGEST_CORRECTION, MOST_RIVALS
from bbandits.inference.estimate import critical_value
from bbandits.inference.inversion import UNBOUNDED, crossing
from bbandits.inference.procedures import Procedure
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History

_TIE = 1e-6  # standard errors
_NODES = np.linspace(-7, 7, 85)[:, None]  # of a standard normal factor
_NODE_WEIGHTS = special.softmax(-(_NODES[:, 0] ** 2) / 2)


class Winner(NamedTuple):
    """Without limits, the winner's own contrast had no finite interval."""

    estimate: float  # about median unbiased; missing after a narrow win
    lower: float
    upper: float


def winner(
    estimates: Floats,
    covariance: Floats,
    won: int,
    level: float = 95.0,
    minimize: bool = False,
    ordinary: tuple[float, float] | None = None,
) -> Winner:
    """The hybrid of Andrews, Kitagawa and McCloskey (2024) for the contrast at position `won`.

    With contrasts d of covariance S, and the winner w's x = d[w], rival j would have won had x
    been lower by (x - d[j]) S[w,w]/(S[w,w] - S[w,j]); a negative value limits x from above. A rival
    without a finite variance counts as independent, and one without an estimate takes no part.

    `ordinary` is the winner's usual interval, whose two halves then give the standard errors below
    and above x. Where another contrast is as large, the interval holds for all contrasts at once.
    """
    sign, alpha = -1 if minimize else 1, 1 - level / 100
    x, se = float(estimates[won]), np.sqrt(covariance.diagonal())
    below = above = se[won]
    if ordinary is not None:
        below, above = np.abs(np.subtract(ordinary, x)) / critical_value(level)
    if not (np.isfinite(x + se[won] + below + above) and se[won] > 0):
        return Winner(math.nan, math.nan, math.nan)
    se, entered = np.where(np.isfinite(se), se, np.nan), np.isfinite(estimates)
    correlation = np.nan_to_num(ratio(covariance, np.outer(se, se)))
    loadings = _factor_loadings(correlation[entered][:, entered])
    # In the winner's standard errors: how far it could move down, and up, and still win.
    rivals = entered & (np.arange(len(se)) != won)
    lead = sign * (x - estimates[rivals]) / se[won]
    pull = 1 - np.nan_to_num(correlation[won] * se / se[won])[rivals]
    if (lead > _TIE).all():
        down = np.fmin.reduce(ratio(lead, pull), initial=np.inf)
        up = np.fmin.reduce(ratio(lead, -pull), initial=np.inf)
        middle, low, high = _hybrid(down, up, _largest_z(loadings, HYBRID_SHARE * alpha), alpha)
    else:
        high = _largest_z(loadings, alpha)
        middle, low = math.nan, -high
    # As the lead vanishes, the hybrid's limits close in on one point far below x. An interval that
    # is extended to x can only cover more often.
    shifts = sign * np.array([middle, min(low, 0), max(high, 0)])
    estimate, *limits = (x + shifts * np.where(shifts < 0, below, above)).tolist()
    is_clear = abs(middle) <= LARGEST_CORRECTION and estimate * x >= 0
    return Winner(estimate if is_clear else math.nan, min(limits), max(limits))


def _hybrid(down: float, up: float, reach: float, alpha: float) -> Floats:
    """The estimate and the limits, in standard errors from x, which lay in [x - down, x + up].

    G(mu) is the probability that a normal variable of mean mu, cut to that range and to mu plus or
    minus `reach`, exceeds x. They solve G = 1/2, q and 1 - q, where q = (alpha - b)/(2 (1 - b)).
    """
    b = HYBRID_SHARE * alpha
    tail = (alpha - b) / (2 * (1 - b))
    chances = np.array([0.5, tail, 1 - tail])

    def excess(mean: Floats) -> Floats:
        """The mean stays within reach of 0, so that no tail is small enough to need logs."""
        low, high = np.maximum(-down - mean, -reach), np.minimum(up - mean, reach)
        above, whole = (special.ndtr(-x) - special.ndtr(-high) for x in (-mean, low))
        chance = np.clip(above / np.maximum(whole, 1e-300), 1e-15, 1 - 1e-15)
        return special.ndtri(chance) - special.ndtri(chances)

    start = np.zeros(3)
    return crossing(excess, start, excess(start), np.ones(3), (-reach, reach))


def _factor_loadings(correlation: Floats) -> Floats:
    """The l for which l[j] l[k] best fits the correlations, by damped least squares.

    Contrasts with one reference have nearly one common factor, which is its noise.
    """
    between = correlation - np.diag(correlation.diagonal())
    loadings = np.sqrt(np.abs(between).max(axis=1))
    for _ in range(8):
        others = loadings @ loadings - loadings**2
        loadings = (loadings + between @ loadings / np.maximum(others, 1e-12)) / 2
    return loadings.clip(-0.99, 0.99)


def _largest_z(loadings: Floats, alpha: float) -> float:
    """The c that the largest |z| exceeds with probability alpha, where z = l f + sqrt(1 - l^2) e.

    Given the common factor f the z are independent, so one integral over f gives that probability.
    """
    centres, spread = _NODES * loadings, np.sqrt(1 - loadings**2)

    def excess(limit: Floats) -> Floats:
        inside = special.ndtr((limit - centres) / spread) - special.ndtr(
            (-limit - centres) / spread
        )
        exceeded = _NODE_WEIGHTS @ (1 - inside.prod(axis=1))
        return special.ndtri(alpha / 2) - special.ndtri(np.array([exceeded / 2]))

    start = -special.ndtri(np.array([alpha / 2 / len(loadings)]))
    return float(crossing(excess, start, excess(start), np.ones(1), UNBOUNDED)[0])


def may_be_best(
    history: History,
    procedure: Procedure,
    level: float = 95.0,
    minimize: bool = False,
    design_effect: float = 1.0,
) -> Bools:
    """For each arm of one run, that no other beats it in a one-sided test at alpha/(arms - 1).

    Of more than twelve arms, only the twelve that lead are tried against the others. That can
    only keep an arm in the set, as does a comparison that has no test.
    """
    count, total = history.cells.count[..., 0], history.cells.total[..., 0]
    arms, sign = count.shape[2], -1 if minimize else 1
    level_of_block = total.sum(axis=2) / np.maximum(count.sum(axis=2), 1)
    surplus = (total - count * level_of_block[..., None]).sum(axis=(0, 1))
    order = np.argsort(-sign * ratio(surplus, np.sqrt(count.sum(axis=(0, 1)))), kind="stable")
    first, second = np.nonzero(np.arange(min(arms, MOST_RIVALS))[:, None] < np.arange(arms))
    pairs = np.column_stack([order[first], order[second]])
    z = sign * procedure.fit(Terms(history, Contrasts.pairs(pairs))).test.at(0.0).z  # type: ignore[arg-type]
    critical = -special.ndtri((1 - level / 100) / (arms - 1)) * math.sqrt(design_effect)
    beaten = np.append(pairs[z > critical, 1], pairs[z < -critical, 0])
    return np.bincount(beaten, minlength=arms) == 0
