"""The precise rule: Gauss-Legendre panels that follow every arm's own scale.

It integrates f_k(x) prod_{j != k} F_j(x) for any mix of widths. Each F_j is accumulated from below,
so that it, and with it a tiny probability, keeps its relative accuracy.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from bbandits.arrays import Floats
from bbandits.best.posteriors import Posteriors


class _Rule(NamedTuple):
    levels: Floats  # where each arm wants panel edges, in normal deviates from its mode
    nodes: Floats  # of one panel, from 0 to 2
    weights: Floats
    running: Floats  # from densities at the nodes to their integral up to each node
    cells: int  # arms x runs handled at once


def _rule(levels: list[float], order: int, cells: int) -> _Rule:
    nodes, weights = legendre.leggauss(order)
    basis = np.linalg.inv(legendre.legvander(nodes, order - 1))
    running = legendre.legval(nodes, legendre.legint(basis, lbnd=-1))
    return _Rule(np.array(levels), nodes + 1, weights, running, cells)


# Closer near the mode, where a Beta with a parameter under 1 turns sharply into a long tail.
_LEVELS = [0.2, 0.7, 1.4, 2.2, 3, 4, 5.2, 6.5, 8, 9.4, 10.7, 11.9, 13]
_QUICK = _rule(_LEVELS[:7], 8, 512)
_EXACT = _rule(_LEVELS, 16, 64)
# Onward in equal falls of the log density, to where double precision ends.
_DEEP = _rule([*_LEVELS, *np.sqrt(np.arange(200, 1450, 32))], 32, 16)


def integrate(arms: Posteriors, exact: bool, tiny: bool = False) -> Floats:
    """Return each arm's probability of being best."""
    if not exact:
        return _sum_over_panels(arms, _QUICK)
    best = _sum_over_panels(arms, _EXACT)
    if tiny:
        decided = np.flatnonzero(np.sort(best, axis=0)[-2] < 1e-20)
        best[:, decided] = _sum_over_panels(arms.columns(decided), _DEEP)
    return best


def _sum_over_panels(arms: Posteriors, rule: _Rule) -> Floats:
    count, runs = arms[0].shape
    width = max(1, rule.cells // count)
    best = np.empty((count, runs))
    for start in range(0, runs, width):
        part = slice(start, start + width)
        some = type(arms)(*(parameter[:, part, None] for parameter in arms))
        edges = _edges(some, rule.levels)
        half = np.diff(edges)[..., None] / 2
        x = edges[:, :-1, None] + half * rule.nodes
        # Arms x runs x panels x nodes.
        log_density = some.log_density(x.reshape(len(x), -1), exact=rule is not _QUICK)
        density = np.exp(log_density).reshape(count, *x.shape) * half
        mass = density @ rule.weights
        below = np.concatenate([some.cdf(edges[:, :1]), mass[..., :-1]], axis=2).cumsum(axis=2)
        cdf = np.maximum(below[..., None] + density @ rule.running, 1e-300)
        best[:, part] = np.einsum("krpn,rpn->kr", density / cdf, cdf.prod(axis=0) * rule.weights)
    return best / best.sum(axis=0)


def _edges(arms: Posteriors, levels: Floats) -> Floats:
    """Return runs x edges, from the highest lower end to the highest upper end of any arm."""
    lower, upper = arms.quantiles(levels)
    points = np.concatenate([lower[..., ::-1], upper], axis=2)
    # Rounding each point to a power of two near its spacing lets arms share edges: their number
    # then grows with the logarithm of the ratio of widths, and not with the arms.
    spacing = np.maximum(np.gradient(points, axis=2), np.spacing(np.abs(points)))
    grain = 2 ** np.floor(np.log2(spacing))
    points = np.round(points / grain) * grain
    low, high = points[..., :1].max(axis=0), points[..., -1:].max(axis=0)
    edges = np.sort(np.maximum(np.hstack(tuple(points)), low))
    # Repeats move to the end, where they are dropped or pad the run with empty panels.
    edges[:, 1:] = np.where(np.diff(edges) > 0, edges[:, 1:], high)
    return np.sort(edges)[:, : (edges < high).sum(axis=1).max() + 1]
