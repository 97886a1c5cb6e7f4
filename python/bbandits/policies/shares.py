"""Choice rules: from each arm's value to its share. Arms run along the first axis."""

import numpy as np

from bbandits.arrays import Floats


def even_shares(arms: int, runs: int) -> Floats:
    return np.full((arms, runs), 1 / arms)


def greedy_shares(values: Floats, eps: float = 0.0, tie: Floats | float = 0.0) -> Floats:
    """Every arm gets eps/K, and the arms within `tie` of the highest value share the rest."""
    shares = (values >= values.max(axis=0) - tie).astype(values.dtype)
    shares *= (1 - eps) / shares.sum(axis=0)
    shares += eps / len(values)
    return shares


def softmax_weights(values: Floats, temperature: float) -> Floats:
    # Less the highest value, no exponent is positive, so none overflows.
    exponents = (values - values.max(axis=0)) / temperature
    return np.exp(exponents, out=exponents)


def softmax_shares(values: Floats, temperature: float) -> Floats:
    weights = softmax_weights(values, temperature)
    weights /= weights.sum(axis=0)
    return weights


def with_floor(shares: Floats, floor: float) -> Floats:
    """Raise the shares under the floor to it, and scale the others down, until none is under."""
    arms = len(shares)
    if arms * floor >= 1 - 1e-12:
        return np.full_like(shares, 1 / arms)
    if arms == 2:
        return np.clip(shares, floor, 1 - floor)
    free, rising = shares >= floor, shares
    if shares.size > arms > 8:  # of many arms, most are at the floor in every run
        rising, free = shares[rows := free.any(axis=1)], free[rows]
    while True:
        left = 1 - floor * (arms - free.sum(axis=0))
        scale = left / (rising * free).sum(axis=0)
        still_free = free & (rising * scale >= floor)
        if np.array_equal(still_free, free):
            return np.maximum(shares * scale, floor)
        free = still_free
