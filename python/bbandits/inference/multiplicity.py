"""P-values adjusted for the number of tests. Importing statsmodels for this would take longer
than the whole analysis, so the tests compare with it instead."""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Floats, Ints

METHODS = ("holm", "bonferroni", "none")
# Draws for each step of the normal step-down. They give an adjusted p-value to about 1% of itself.
_NORMAL_DRAWS = 4096


def adjusted(p: Floats, method: str) -> Floats:
    """Along the first axis. The family is the tests that could be made; the rest stay missing."""
    tests = np.count_nonzero(~np.isnan(p), axis=0)
    if method != "holm":
        return np.minimum(p * (tests if method == "bonferroni" else 1), 1)
    order, steps = np.argsort(p, axis=0), np.empty_like(p)  # the missing come last
    left = np.add.outer(-np.arange(len(p)), tests)
    np.put_along_axis(steps, order, np.maximum.accumulate(np.sort(p, axis=0) * left), axis=0)
    return np.minimum(steps, 1)


def simes(p: Floats) -> Floats:
    """From tests x runs, the p-value that all of a run's nulls are true (Simes 1986)."""
    tests = np.count_nonzero(~np.isnan(p), axis=0)
    ranks = np.arange(1, len(p) + 1)[:, None]
    return np.fmin.reduce(np.sort(p, axis=0) * tests / ranks, axis=0)


def stepdown(p: Floats, extremes: Sequence[Floats]) -> Floats:
    """Westfall and Young's (1993) step-down, for p-values as outcomes x pairs of arms.

    For each pair, `extremes` is outcomes x draws: how far out each statistic lies in the observed
    experiment and then in each draw. The outcomes are put on one scale by their ranks. A step's
    p-value t is multiplied by the number of tests that are left, less their overlap: within a
    pair, the draws in which any of them is among its k = t x draws largest, over k. The pairs have
    draws of their own, so their numbers add, as in Holm's method.
    """
    ranks = [_ranks(each) for each in extremes]
    left, result = ~np.isnan(p), np.full(p.shape, np.nan)
    # For each pair, every draw's best rank among the outcomes that are left, in order.
    best = [np.sort(x[left[:, j]].min(axis=0, initial=x.size)) for j, x in enumerate(ranks)]
    highest = 0.0
    for flat in np.argsort(p, axis=None, kind="stable")[: left.sum()]:
        outcome, pair = divmod(int(flat), p.shape[1])
        t, counts = p[outcome, pair], left.sum(axis=0)
        tests = float((counts == 1).sum())
        for j in np.flatnonzero(counts > 1):
            k = max(round(t * len(best[j])), 1)
            tests += np.searchsorted(best[j], k) / k
        result[outcome, pair] = highest = min(max(highest, t * tests), 1)
        left[outcome, pair] = False
        best[pair] = np.sort(ranks[pair][left[:, pair]].min(axis=0, initial=ranks[pair].size))
    return result


def _ranks(extremes: Floats) -> Ints:
    """0 for the largest in each row. Among ties the observed one, which is first, ranks last."""
    order = np.argsort(np.round(extremes, 8), axis=1, kind="stable")[:, ::-1]
    return np.argsort(order, axis=1)


def normal_stepdown(p: Floats, correlation: Floats) -> Floats:
    """The same from two-sided p-values whose z are jointly normal (Romano and Wolf 2005).

    A step's p-value is P(max |Z_j| >= z) over the m tests that are left. With S as the number of
    them that reach z, that is m p E(1/S), where the draws are made given that a test chosen at
    random reaches it (Owen, Maximov and Chertkov 2019). So it lies between p and Holm's m p, and
    is as precise far out in the tail as anywhere. The draws are the same in every call.
    """
    from scipy.special import ndtri

    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    among = np.nan_to_num(correlation[np.ix_(order, order)]).clip(-1, 1)
    np.fill_diagonal(among, 1)
    values, vectors = np.linalg.eigh(among)
    rng, draws = np.random.default_rng(0), np.arange(_NORMAL_DRAWS)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    free = rng.standard_normal((_NORMAL_DRAWS, len(order))) @ root
    uniform, result, highest = (draws + 0.5) / _NORMAL_DRAWS, np.full(len(p), np.nan), 0.0
    for step, test in enumerate(order):
        left, tail = len(order) - step, max(p[test] / 2, 1e-300)
        if highest < min(left * p[test], 1):
            chosen = step + draws % left
            moved = -ndtri(uniform * tail) - free[draws, chosen]
            z = free[:, step:] + moved[:, None] * among[chosen, step:]
            reached = np.maximum((np.abs(z) >= -ndtri(tail) - 1e-6).sum(axis=1), 1)
            highest = min(max(highest, left * p[test] * np.mean(1 / reached)), 1)
        result[test] = highest
    return result
