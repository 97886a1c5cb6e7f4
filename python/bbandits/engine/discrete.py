"""Counts of marked units that fall into each part of a permuted batch."""

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Ints


def hypergeometric(marked: Ints, counts: Ints, rng: Generator) -> Ints:
    """How many of each group's marked units fall into each part. Parts run along the first axis."""
    left = counts.sum(axis=0)
    if ((marked == 0) | (marked == left)).all():
        return counts * (marked > 0)
    dealt = np.empty_like(counts)
    good = np.array(np.broadcast_to(marked, left.shape))
    for part, count in enumerate(counts[:-1]):
        dealt[part] = rng.hypergeometric(good, left - good, count)
        good -= dealt[part]
        left -= count
    dealt[-1] = good
    return dealt
