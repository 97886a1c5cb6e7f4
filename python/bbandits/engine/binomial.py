"""Exact binomial draws by looking up a uniform number in tabulated distribution functions.

numpy's sampler sets itself up anew whenever the count changes, which here is at every draw. A
table is several times faster, and it turns the same uniform number into similar luck under rival
designs, which makes their differences precise.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats
from bbandits.engine.discrete import Table

_ROWS = 256
_LARGEST_TABULATED = _ROWS**2
_GUIDE = 512  # slices of (0, 1) whose first possible value is stored


def binomial(rng: Generator, counts: Floats, rate: float, size: int) -> Floats:
    """Successes among `counts` trials, each count being at most `size`."""
    trials = counts.astype(np.intp)
    if size >= _LARGEST_TABULATED or rate in (0, 1):
        return rng.binomial(trials, rate).astype(float)
    # Two uniforms whatever the size, so that designs of different sizes stay in step.
    uniform = rng.random((2, len(trials)))
    stride = size // _ROWS + 1
    if stride == 1:
        return _table(rate, 1, size + 1).look_up(trials, uniform[0])
    coarse = trials // stride
    successes = _table(rate, stride, size // stride + 1).look_up(coarse, uniform[0])
    return successes + _table(rate, 1, stride).look_up(trials - coarse * stride, uniform[1])


@lru_cache(maxsize=32)
def _table(rate: float, stride: int, rows: int) -> Table:
    """Row i is Binomial(i x stride, rate), where its distribution function is not 0 or 1."""
    trials = stride * np.arange(rows, dtype=float)[:, None]
    half_width = 9 * math.sqrt(trials[-1, 0] * rate * (1 - rate)) + 20  # leaves out under 1e-17
    width = int(min(trials[-1, 0], 2 * half_width + 1)) + 1
    values = np.maximum(np.floor(trials * rate - half_width), 0) + np.arange(width)
    # A floor in place of np.errstate, which numpy 1 can lose among threads.
    steps = np.log(np.maximum(trials - values + 1, 1e-250) / np.maximum(values, 1))
    return Table(values, steps + (math.log(rate) - math.log1p(-rate)), _GUIDE)
