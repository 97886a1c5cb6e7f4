"""Closed forms for two arms, within 1e-3."""

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.best.posteriors import stirling_error

# Peizer's approximation is within 7.5e-4 when no parameter is under this.
_ENOUGH = 3


def normal(mean: Floats, sd: Floats) -> Floats:
    """Return each of two normal arms' probability of being best."""
    z = (mean[0] - mean[1]) / np.sqrt(sd[0] ** 2 + sd[1] ** 2)
    return _with_complement(normal_cdf(z))


def beta(a: Floats, b: Floats) -> tuple[Floats, Ints]:
    """Return two Beta arms' probabilities, and the columns that have no closed form."""
    table = np.array([a, b], np.float32)
    least = table.min(axis=(0, 1))
    large = least >= _ENOUGH
    if large.all():
        return _with_complement(_peizer(table, a, b)), np.zeros(0, np.intp)
    # It is cheaper to let the few small columns pass through than to take the others out.
    first = _peizer(np.maximum(table, _ENOUGH), a, b) if large.any() else np.zeros(len(least))
    small = np.flatnonzero(~large)
    is_whole = (least[small] == 1) | (least[small] == 2)
    if (whole := small[is_whole]).size:
        first[whole] = _short_sum(np.array([a.take(whole, axis=1), b.take(whole, axis=1)]))
    return _with_complement(first), small[~is_whole]


def _with_complement(first: Floats) -> Floats:
    best = np.empty((2, len(first)))
    best[0] = first
    np.subtract(1, best[0], out=best[1])
    return best


def normal_cdf(z: Floats) -> Floats:
    """Return the normal distribution function within 6e-5, by a fitted logistic form."""
    z = np.minimum(np.maximum(z, -6), 6).astype(np.float32, copy=False)
    square = z * z
    return 1 / (1 + np.exp(z * ((0.000703 * square - 0.07401) * square - 1.59502)))


def _peizer(table: Floats, a: Floats, b: Floats) -> Floats:
    """Return the first arm's probability, a hypergeometric tail, by Peizer's approximation.

    It is normal in the root of the 2 x 2 table's likelihood-ratio statistic, with small shifts
    of the counts that remove the skew.
    """
    # The determinant cancels, so it alone needs the double precision of a and b.
    shifts = 0.02 / table
    shifts -= 1 / 3
    by_shifts = shifts[0] * (table[1] + shifts[1])[::-1] + table[0] * shifts[1, ::-1]
    determinant = (a[0] * b[1] - a[1] * b[0]).astype(np.float32) + (by_shifts[0] - by_shifts[1])
    cells = table - 0.5
    outcomes, units = cells[:, 0] + cells[:, 1], cells[0] + cells[1]
    total = units[0] + units[1]
    expected = outcomes[:, None] * (units / total)
    # A cell adds (cell - expected)^2 g / expected to half the statistic, with w = log(cell /
    # expected) and g = (w e^w - e^w + 1) / (e^w - 1)^2. This form of g has no 0/0 at w = 0.
    w = np.log(np.divide(cells, expected, out=cells), out=cells)
    # Its cubic term holds only for moderate w; beyond that the result is 0 or 1 anyway.
    factor = np.minimum(np.multiply(w, w, out=shifts), 9, out=shifts)
    factor *= 1 / 420
    factor += 2 / 3
    g = np.exp(np.multiply(w, factor, out=w), out=w)
    g += 1
    spread = np.divide(2, np.multiply(g, expected, out=g), out=g).sum(axis=(0, 1))
    shrink = outcomes / (outcomes + 1 / 6) * units / (units + 1 / 6)
    spread *= shrink[0] * shrink[1] * (1 - 1 / 6 / total)
    return normal_cdf(determinant / total * np.sqrt(spread))


def _short_sum(table: Floats) -> Floats:
    """Return the first arm's probability where the least parameter is 1 or 2.

    With that parameter as the first arm's a, the exact sum has a terms. Swapping the arms, or
    successes with failures, brings it there, and each swap turns p into 1 - p.
    """
    runs = table.shape[2]
    least = table.min(axis=(0, 1))
    swap_outcomes = np.minimum(table[0, 0], table[0, 1]) > least
    swap_arms = np.minimum(table[0, 0], table[1, 0]) > least
    # Ties can leave the least parameter only on the other diagonal.
    swap_arms |= ~swap_outcomes & (table[0, 0] > least)
    corner = 2 * swap_outcomes + swap_arms
    a2, b1, b2 = table.take((corner ^ np.array([[1], [2], [3]])) * runs + np.arange(runs))
    # The first term is B(a2, b1 + b2) / B(a2, b2): two gamma functions over two others.
    x = np.array([b1 + b2, a2 + b2, b2, a2 + b1 + b2])
    log_gamma = (x - 0.5) * np.log(x) + stirling_error(x.astype(np.float32))
    term = np.exp((log_gamma[0] + log_gamma[1] - log_gamma[2] - log_gamma[3]).astype(np.float32))
    tail = np.minimum(term * (1 + (least - 1) * a2 * b1 / x[3]), 1)
    return np.abs((swap_outcomes ^ swap_arms) - tail)
