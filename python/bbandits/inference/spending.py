"""Boundaries that spend the level by the share of the units (Lan and DeMets 1983).

By the share t, a boundary has been crossed with the probability that its spending function gives.
So a look's critical value depends on the looks before it, and on none after it.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from bbandits.arrays import Floats, Ints
from bbandits.inference.constants import OBRIEN_FLEMING, POCOCK

_CRITICAL = np.arange(0, 7.1, 0.125)  # of a single look; the table has a column for each
_STEP = 0.04  # of the grid of |z|, which places a boundary to within .001
_EDGES = np.arange(0, 9, _STEP)
_MIDDLES = _EDGES[:-1] + _STEP / 2
_LEAST_GROWTH = 0.005  # of the information, for a step of z that the grid resolves
_OVERSHOOT = 0.583  # of a normal random walk past a boundary, in steps (Siegmund 1985)


def log_spent(shape: float, alpha: Floats, t: float) -> Floats:
    """The log of the two-sided level that is spent by the share t.

    O'Brien and Fleming's type is 4 - 4 Phi(z(alpha/4)/sqrt(t)), Pocock's is
    alpha log(1 + (e - 1) t), and any other shape gets alpha t, which lies between them.
    """
    if shape == OBRIEN_FLEMING:
        return math.log(4) + special.log_ndtr(special.ndtri(alpha / 4) / math.sqrt(t))
    return np.log(alpha * (math.log1p((math.e - 1) * t) if shape == POCOCK else t))


@lru_cache(maxsize=64)
def table(shape: float, plan: tuple[float, ...], sizes: tuple[float, ...]) -> Floats:
    """Looks x levels: the critical |z| after each of the batches that have these `sizes`.

    The level is spent by the shares of `plan`, and the looks' z are correlated as `sizes` imply.
    The chance of each |z| among the paths that go on is carried from look to look (Armitage,
    McPherson and Rowe 1969).
    """
    alpha, shares = special.erfc(_CRITICAL / math.sqrt(2)), np.cumsum(plan) / sum(plan)
    rows = np.empty((len(sizes), len(alpha)))
    mass, spent = np.zeros((len(alpha), len(_MIDDLES))), np.full(len(alpha), -np.inf)
    last, before, mass[:, 0] = -1, 0.0, 1
    for look, information in enumerate(np.cumsum(sizes)):
        kept, share = before / information, shares[look]  # kept is the squared correlation
        is_tiny = 1 - kept < _LEAST_GROWTH and 1 - shares[last] / share < _LEAST_GROWTH
        if is_tiny and look < len(plan) - 1:
            # Such a look keeps the last boundary, as it would stand if z were watched throughout.
            rows[look] = rows[last] + _OVERSHOOT * math.sqrt(_LEAST_GROWTH)
            continue
        mass = mass @ _transitions(kept)
        now = log_spent(shape, alpha, share)
        increment = now + np.log(np.maximum(-np.expm1(spent - now), 1e-300))
        # The boundary lies between those of single looks at the whole and at the added level.
        least, most = (-special.ndtri_exp(x - math.log(2)) for x in (now, increment))
        rows[look] = np.clip(_edge(mass, increment), least, most)
        mass *= np.clip((rows[look, :, None] - _EDGES[:-1]) / _STEP, 0, 1)
        last, before, spent = look, information, now
    return np.maximum.accumulate(rows, axis=1)


def _transitions(kept: float) -> Floats:
    """From each |z| to the next, which is sqrt(kept) z plus normal noise of variance 1 - kept."""
    centres, variance = math.sqrt(kept) * _MIDDLES[:, None], max(1 - kept, 1e-6)
    near, far = (-np.square(_MIDDLES + side * centres) / (2 * variance) for side in (-1, 1))
    top = near.max(axis=1, keepdims=True)
    density = np.exp(np.maximum(near - top, -100)) + np.exp(np.maximum(far - top, -100))
    return density / density.sum(axis=1, keepdims=True)


def _edge(mass: Floats, log_chance: Floats) -> Floats:
    """For each level, the |z| beyond which so much mass lies; infinite beyond the grid's reach."""
    log_tail = np.log(np.maximum(mass[:, ::-1].cumsum(axis=1)[:, ::-1], 1e-300))
    place = ((log_tail > log_chance[:, None]).sum(axis=1) - 1).clip(0, len(_MIDDLES) - 2)
    inner, outer = (log_tail[np.arange(len(mass)), place + step] for step in (0, 1))
    edge = _EDGES[place] + _STEP * (inner - log_chance) / np.maximum(inner - outer, 1e-9)
    return np.where(log_chance > special.log_ndtr(1 - _EDGES[-1]), edge, np.inf)


def boundary(rows: Floats, critical: float) -> Floats:
    """At each look of a table, for the level of a single look's `critical` z."""
    place = min(int(critical / _CRITICAL[1]), len(_CRITICAL) - 2)
    share = critical / _CRITICAL[1] - place
    return rows[:, place] * (1 - share) + rows[:, place + 1] * share


def repeated_z(rows: Floats, z: Floats, look: Ints) -> Floats:
    """The inverse of `boundary`: the critical z at whose level |z| reaches this look's boundary."""
    z, look = np.broadcast_arrays(z, look)
    result = np.empty(z.shape)
    for each in np.unique(look):
        row, own = rows[each], z[look == each]
        beyond = np.maximum(own - row[-1], 0) * _CRITICAL[-1] / row[-1]
        result[look == each] = np.interp(own, row, _CRITICAL) + beyond
    return result
