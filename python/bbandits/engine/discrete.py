"""Exact draws of counts: from tabulated distributions, and of a permuted batch's marked units."""

from functools import cache

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints

# A table serves all batches of one size, and is five times as fast as numpy. It has size^3/8
# entries, and is used for so many draws at once that it soon pays for itself.
_FEWEST_FOR_A_TABLE, _ENTRIES_PER_DRAW, _LARGEST_TABULATED, _SLICES = 900, 24, 128, 32


class Table:
    """Each row is a distribution of `values`, whose `steps` are log P(x) - log P(x - 1).

    For so many `slices` of (0, 1), it stores the first value that a uniform number there can give.
    """

    def __init__(self, values: Floats | Ints, steps: Floats, slices: int) -> None:
        steps[:, 0] = 0
        log_mass, rows = steps.cumsum(axis=1), np.arange(len(steps))[:, None]
        cdf = np.exp(log_mass - log_mass.max(axis=1, keepdims=True)).cumsum(axis=1)
        cdf /= cdf[:, -1:]
        self.values, self.cdf, self.slices = values.ravel(), cdf.ravel(), slices
        self.rising = (cdf + rows).ravel()  # all rows as one sorted list
        # guide[row, j] is the flat position of the row's first value whose cdf exceeds j/slices.
        ends = np.ceil(cdf * slices).astype(np.intp) + (slices + 1) * rows
        self.guide = np.bincount(ends.ravel(), minlength=len(rows) * (slices + 1)).cumsum()

    def look_up(self, rows: Ints, uniform: Floats) -> Floats:
        at = self.guide.take(rows * (self.slices + 1) + (uniform * self.slices).astype(np.intp))
        at += self.cdf.take(at) <= uniform
        # In the tails many values share a slice. Search on for the few draws that fall there.
        short = np.flatnonzero(self.cdf.take(at) <= uniform)
        target = rows[short] + np.minimum(uniform[short], 1 - 1e-13)  # must not round up a row
        at[short] = self.rising.searchsorted(target, side="right")
        return self.values.take(at)


def hypergeometric(marked: Ints, counts: Ints, rng: Generator) -> Ints:
    """How many of each group's marked units fall into each part.

    Parts run along the first axis, and runs along the last.
    """
    left = counts.sum(axis=0)
    if ((marked == 0) | (marked == left)).all():
        return counts * (marked > 0)
    dealt = np.empty(counts.shape, np.intp)
    good = np.array(np.broadcast_to(marked, left.shape))
    for part, count in enumerate(counts[:-1]):
        if left.shape[-1] < _FEWEST_FOR_A_TABLE:
            dealt[part] = rng.hypergeometric(good, left - good, count)
        else:
            for group in np.ndindex(left.shape[:-1]):
                dealt[part][group] = _drawn(good[group], left[group], count[group], rng)
        good -= dealt[part]
        left -= count
    dealt[-1] = good
    return dealt


def _drawn(good: Ints, units: Ints, sample: Ints, rng: Generator) -> Ints:
    """The table holds the draws of the rarer kind of unit into the smaller part."""
    size = int(units[0])
    is_small = size <= _LARGEST_TABULATED and size**3 <= 8 * _ENTRIES_PER_DRAW * len(good)
    if not is_small or (units != size).any():
        return rng.hypergeometric(good, units - good, sample)
    rarer, smaller = np.minimum(good, size - good), np.minimum(sample, size - sample)
    row = rarer * (size // 2 + 1) + smaller
    drawn = _table(size).look_up(row, rng.random(len(row))).astype(np.intp)
    drawn = drawn + (sample > smaller) * (rarer - 2 * drawn)
    return drawn + (good > rarer) * (sample - 2 * drawn)


@cache
def _table(size: int) -> Table:
    """P(k)/P(k - 1) = (good - k + 1)(sample - k + 1)/(k (size - good - sample + k))."""
    k = np.arange(size // 2 + 1)
    good, sample = k[:, None, None], k[:, None]
    rises = (good - k + 1).clip(0) * (sample - k + 1).clip(0)
    falls = np.maximum(k * (size - good - sample + k), 1)
    steps = np.log(np.maximum(rises / falls, 1e-250)).reshape(-1, len(k))
    return Table(np.tile(k.astype(np.uint8), (len(steps), 1)), steps, _SLICES)
