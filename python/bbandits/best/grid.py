"""The fast rule for many runs: one even grid per column, in single precision.

Arm k is best with probability integral of f_k(x) prod_{j != k} F_j(x). The integrand is smooth and
vanishes at both ends of the range where the maximum lies, so its plain sum over an even grid
converges geometrically, and about one node per standard deviation is enough.
"""

import math

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.best.posteriors import Posteriors
from bbandits.best.products import serial_product

# The work per node grows with the nodes; past this many, panels are cheaper.
MOST_NODES = 256
# Nodes x arms x columns per step: long numpy calls for the sake of threads, yet within the cache.
STEP = 300_000


def _tail_weights() -> Floats:
    """Return the matrix from densities at unit spacing to the mass above each node.

    It integrates their sinc interpolant, tapered so that a density cut off by the lower end of
    the grid disturbs only the first few nodes.
    """
    t = (np.arange(MOST_NODES * 64) + 0.5) / 64
    kernel = np.sinc(t) * np.exp(-((t / 6) ** 2))
    half = np.append(0, kernel.cumsum()[63::64]) / (2 * kernel.sum())
    lag = np.arange(MOST_NODES) - np.arange(MOST_NODES)[:, None]
    return (0.5 + np.sign(lag) * half[np.abs(lag)]).astype(np.float32)


_TAIL = _tail_weights()
_LINE = np.vander(np.arange(MOST_NODES), 2, increasing=True).astype(np.float32)


def reach(arms: Posteriors, count: int) -> tuple[Floats, Floats, Floats]:
    """Return each arm's two ends, and the nodes that it needs for each unit, among so many arms."""
    # With more arms, more tails are cut off, and the maximum lies further up each arm's tail,
    # where it is steeper. The constants were fitted to keep the worst error near 4e-4.
    lower, upper = arms.quantiles(math.sqrt(11.5 + 2 * math.log(count)))
    return lower, upper, arms.steepness(0.7 + 0.3 * math.log(count))


def integrate(arms: Posteriors) -> tuple[Floats, Ints]:
    """Return the probabilities, and the columns left out because they need too many nodes."""
    count = len(arms[0])
    lower, upper, steepness = reach(arms, count)
    low = lower.max(axis=0)
    span = upper.max(axis=0) - low
    contends = upper >= low
    need = span * (steepness * contends).max(axis=0)
    need = np.minimum(need + 1, MOST_NODES + 1).astype(np.uint16)

    # Columns with like needs share a number of nodes.
    order = np.argsort(need, kind="stable")
    need = need[order]
    stop = fitting = int(np.searchsorted(need, MOST_NODES, side="right"))
    best = np.empty(lower.shape)
    work = np.empty(2 * max(STEP, count * MOST_NODES), dtype=np.float32)
    while stop:
        nodes = int(need[stop - 1])
        alike = int(np.searchsorted(need, nodes * 3 // 4))
        start = max(alike, stop - max(1, STEP // (count * nodes)))
        index = order[start:stop]
        hazard, cdf = tabulate(
            arms.columns(index), contends.take(index, axis=1), low[index], span[index], nodes, work
        )
        some = np.einsum("nkr,nr->kr", hazard, cdf.prod(axis=1)).astype(np.float64)
        best[:, index] = some / some.sum(axis=0)
        stop = start
    return best, order[fitting:]


def tabulate(
    arms: Posteriors, contends: Bools, low: Floats, span: Floats, nodes: int, work: Floats
) -> tuple[Floats, Floats]:
    """Return f/F and F as nodes x arms x columns, in `work`. All columns may share one range."""
    shape = (nodes, *contends.shape)
    density, cdf = work[: 2 * math.prod(shape)].reshape(2, *shape)
    step = span / nodes
    j = np.arange(nodes, dtype=float)[:, None]
    x = (j + 0.5) * step
    x += low

    # A log density is its line through the first two nodes, less weight * curvature. These terms
    # are small, unlike the counts, so single precision is enough from here on.
    curvature, weight = arms.curve(x), arms.weight()
    curvature -= curvature[0].copy()
    line = np.empty((2, *contends.shape))
    line[0] = arms.log_density(x[0], exact=False) + (np.log(step) + 30)
    line[1] = arms.slope() * step - weight * curvature[1]
    curvature -= np.multiply(j, curvature[1], out=x)
    # An arm that cannot win may be too narrow for the grid: it gets a flat density of e^-30.
    line *= contends
    line[0] -= 30
    _product(_LINE[:nodes], line.astype(np.float32), density)
    weight = (weight * contends).astype(np.float32)
    density -= np.multiply(curvature.astype(np.float32)[:, None], weight, out=cdf)
    # The floor keeps clear of subnormal numbers, which are slow.
    np.exp(np.maximum(density, -30, out=density), out=density)

    _product(_TAIL[:nodes, :nodes], density, cdf)
    np.maximum(np.subtract(1, cdf, out=cdf), 1e-7, out=cdf)
    density /= cdf
    return density, cdf


def _product(matrix: Floats, values: Floats, out: Floats) -> None:
    """Along the first axis."""
    serial_product(matrix, values.reshape(len(values), -1), out.reshape(len(out), -1))
