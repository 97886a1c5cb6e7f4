"""Means over replications, with their Monte Carlo errors."""

import math
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats

_AT_ONCE = 1 << 15  # deviations, which then stay in the processor's cache


class Estimate(NamedTuple):
    value: float
    se: float


def mean_of(values: Floats) -> Estimate:
    """The mean of the values that are defined."""
    if values.dtype == bool and len(values) > 1:  # a share needs no pass over its deviations
        share = np.count_nonzero(values) / len(values)
        return Estimate(share, math.sqrt(share * (1 - share) / (len(values) - 1)))
    if math.isnan(total := float(values.sum())):
        values = values[~np.isnan(values)]
        total = float(values.sum())
    if (count := len(values)) < 2:
        return Estimate(total if count else math.nan, math.nan)
    mean = total / count
    parts = (values[first : first + _AT_ONCE] - mean for first in range(0, count, _AT_ONCE))
    squares = sum(float(np.square(part, out=part).sum()) for part in parts)
    return Estimate(mean, math.sqrt(squares / (count - 1) / count))
