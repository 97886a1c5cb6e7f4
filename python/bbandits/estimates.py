"""Means over replications, with their Monte Carlo errors."""

import math
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats


class Estimate(NamedTuple):
    value: float
    se: float


def mean_of(values: Floats) -> Estimate:
    """The mean of the values that are defined."""
    if values.dtype == bool and len(values) > 1:  # a share needs no pass over its deviations
        share = np.count_nonzero(values) / len(values)
        return Estimate(share, math.sqrt(share * (1 - share) / (len(values) - 1)))
    missing = np.isnan(values)
    values = values[~missing] if missing.any() else values
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else math.nan, math.nan)
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)))
