"""Arms that share the main effects of their factors: mu_k = f_k'a + d_k.

f_k holds a constant and the arm's levels, and d_k is the arm's own departure. All is in units of
the noise's standard deviation. The constants below are the prior. They were chosen on the 32-arm
design of docs/choosing.md, and validation/linear_policy.py checks them there and on other designs.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.policies.linear.algebra import inverse, mixed, times

Levels = tuple[tuple[int, ...], ...]  # as in `Linear`

MOST_MAIN_EFFECTS = 64
# The standard deviation of the difference between two levels. Effects in the field are smaller.
MAIN_EFFECT_SD = 0.3
# The departures' standard deviation tau takes one of these values, with these chances: the factors
# are as likely as not to add up.
DEPARTURE_SDS = (0.0, 0.02, 0.07, 0.25, 1.0)
DEPARTURE_CHANCES = (0.5, 0.125, 0.125, 0.125, 0.125)
# About one arm in 32 departs by this much more. Without it, the other arms hide a lone winner.
OUTLIER_CHANCE, OUTLIER_SD = 0.03, 0.15
# OpenBLAS starts its own threads for a product with more multiplications than this.
_SERIAL_PRODUCT = 2**18
# In a study, means within so many standard deviations of each other need only single precision.
_SINGLE_PRECISION_REACH = 100


def crossed_levels(counts: Sequence[int], arms: int) -> Ints:
    """The last factor changes fastest. Where there is one arm more, arm 0 is a control outside."""
    combinations = math.prod(counts)
    if arms - combinations not in (0, 1):
        raise InputError(
            f"factors() gives {' x '.join(map(str, counts))} = {combinations} combinations of "
            f"levels, but there are {arms} arms; only a control, as the first arm, may be added"
        )
    levels = np.column_stack(np.unravel_index(np.arange(combinations), counts))
    return np.vstack([np.full((arms - combinations, len(counts)), -1), levels])


@lru_cache(maxsize=8)
def main_effects(levels: Levels) -> tuple[Ints, Floats]:
    """The arms inside the factorial, and their f_k, scaled so that the prior of a is N(0, I).

    Helmert's contrasts are orthonormal, so the prior treats all of a factor's levels alike.
    """
    inside = np.flatnonzero([min(arm) >= 0 for arm in levels])
    columns = [np.ones(len(inside))]
    for factor in np.array(levels)[inside].T:
        level = np.unique(factor, return_inverse=True)[1]
        for j in range(1, level.max(initial=0) + 1):
            contrast = ((level < j) - j * (level == j)) / math.sqrt(j * (j + 1))
            columns.append(contrast * MAIN_EFFECT_SD / math.sqrt(2))
    if len(columns) - 1 > MOST_MAIN_EFFECTS:
        raise InputError(
            f"policy(linear) takes at most {MOST_MAIN_EFFECTS} main effects, and factors() "
            f"gives {len(columns) - 1}"
        )
    return inside, np.column_stack(columns)


def shared_means(
    means: Floats, precision: Floats, levels: Levels, exact: bool
) -> tuple[Floats, Floats]:
    """Each arm's posterior mean and variance, from its own mean and that mean's precision.

    An arm outside the factorial learns alone, with a flat prior.
    """
    mean, variance = means.copy(), 1 / np.where(precision > 0, precision, 1)
    inside, features = main_effects(levels[: len(means)])
    if len(inside) and precision.any():
        kind = float if exact or np.abs(means).max() > _SINGLE_PRECISION_REACH else np.float32
        width = max(1, _SERIAL_PRODUCT // (features.size * features.shape[1]))
        for first in range(0, means.shape[1], width):
            some = np.s_[inside, first : first + width]
            mean[some], variance[some] = _posterior(means[some], precision[some], features, kind)
    return mean, variance


def _posterior(y: Floats, n: Floats, f: Floats, kind: type) -> tuple[Floats, Floats]:
    """Arm k's mean y_k has the variance 1/n_k. Arrays are values of tau x arms x runs.

    Given tau, y_k has the weight w_k = 1/(1/n_k + tau^2), and a has the posterior covariance
    V = (I + sum w f f')^-1 and the mean V sum w y f. The other arms alone predict mu_k as N(m, v),
    which is its prior; as an outlier it has v + OUTLIER_SD^2. Each arm is weighed as an outlier
    while the others are taken to be none, and tau by the likelihood of all the y_k.
    """
    size, tau2 = f.shape[1], np.square(DEPARTURE_SDS)[:, None, None]
    pairs = (f[:, :, None] * f[:, None]).reshape(len(f), -1)
    w = n / (1 + n * tau2)
    wy = w * y
    information = (pairs.T @ w).swapaxes(0, 1).reshape(size, size, len(tau2), -1)
    covariance, log_determinant = inverse(information + np.eye(size)[..., None, None])
    score = (f.T @ wy).swapaxes(0, 1)
    a = times(covariance, score)
    fitted = f @ a.swapaxes(0, 1)
    h = pairs @ covariance.reshape(size * size, len(tau2), -1).swapaxes(0, 1)  # Var(f_k'a)

    # The leverage w h reaches 1 by rounding alone, with billions of units in an arm.
    left = np.maximum(1 - w * h, 1e-12)
    residual = np.subtract(y, fitted, out=fitted)
    misfit = np.einsum("tkr,tkr->tr", wy, residual)
    y, n, tau2, left = (x.astype(kind) for x in (y, n, tau2, left))
    miss, v = residual.astype(kind) / left, h.astype(kind) / left + tau2  # y - m, and v
    usual, wide = 1 / (1 + n * v), 1 / (1 + n * (v + OUTLIER_SD**2))  # the weights of m
    gap = miss * (usual - wide)  # how much further an outlier's mean moves towards y
    log_odds = n * miss * gap / 2 + np.log(wide / usual) / 2
    log_odds += math.log(OUTLIER_CHANCE / (1 - OUTLIER_CHANCE))
    capped = log_odds.clip(max=40)  # beyond this, 1 + odds is the odds
    odds = 1 + np.exp(capped)
    q = 1 - 1 / odds  # the chance that the arm is an outlier
    mean = y - miss * usual + q * gap
    variance = v * usual
    variance += q * ((v + OUTLIER_SD**2) * wide - variance + (1 - q) * gap * gap)

    by_arm = np.log(odds / np.sqrt(1 + n * tau2)) + (log_odds - capped)
    log_weight = by_arm.sum(axis=1) - (misfit + log_determinant) / 2
    return mixed((log_weight + np.log(DEPARTURE_CHANCES)[:, None])[:, None], mean, variance)
