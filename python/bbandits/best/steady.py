"""The fast rule where all arms but one or two are the same in every column.

So it is in the draws of a pair's randomization test. One grid then serves all the columns, and the
steady arms are tabulated once. The functions return None where that does not apply.
"""

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.best import grid
from bbandits.best.posteriors import LogitBeta, Normal, Posteriors
from bbandits.best.products import serial_product

_FEWEST_ARMS, _FEWEST_COLUMNS = 5, 50  # below which `grid` is as fast
# The arms share their variance, so a draw changes every deviation a little. So small a change
# moves no probability by more than a third of it.
_SAME_DEVIATION = 1e-3


def beta(a: Floats, b: Floats) -> Floats | None:
    if (rows := _moving_and_steady(a)) is None:
        return None
    moving, steady = rows
    if _varies(b)[steady].any():
        return None
    others = LogitBeta(a[steady, :1], b[steady, :1])
    return _integrate(LogitBeta(a[moving], b[moving]), others, moving, steady)


def normal(mean: Floats, sd: Floats) -> Floats | None:
    if (rows := _moving_and_steady(mean)) is None:
        return None
    moving, steady = rows
    least, most = sd.min(axis=1)[steady, None], sd.max(axis=1)[steady, None]
    if (most - least > 2 * _SAME_DEVIATION * least).any():
        return None
    origin, unit = (mean[:, 0] - 4 * sd[:, 0]).max(), sd[:, 0].max()
    others = Normal((mean[steady, :1] - origin) / unit, (least + most) / (2 * unit))
    own = Normal((mean[moving] - origin) / unit, sd[moving] / unit)
    return _integrate(own, others, moving, steady)


def _varies(parameter: Floats) -> Bools:
    return (parameter != parameter[:, :1]).any(axis=1)


def _moving_and_steady(parameter: Floats) -> tuple[Ints, Ints] | None:
    arms, columns = parameter.shape
    if arms < _FEWEST_ARMS or columns < _FEWEST_COLUMNS or _varies(parameter[:, :4]).sum() > 2:
        return None
    varies = _varies(parameter)
    return (np.flatnonzero(varies), np.flatnonzero(~varies)) if 0 < varies.sum() <= 2 else None


def _integrate(own: Posteriors, others: Posteriors, moving: Ints, steady: Ints) -> Floats | None:
    """An arm is best with the sum of (f/F) G H over the nodes.

    G is the product of the steady arms' F, and H that of the moving ones'. Only H differs between
    the columns, so the steady arms' sums are one matrix product.
    """
    count, columns = len(moving) + len(steady), own[0].shape[1]
    (lower, upper, steepness), (floor, ceiling, steady_steepness) = (
        grid.reach(arms, count) for arms in (own, others)
    )
    low = np.array([max(lower.max(axis=0).min(), floor.max())])
    span = max(upper.max(), ceiling.max()) - low
    contends, still = upper >= low, ceiling >= low
    need = span[0] * max((steepness * contends).max(), (steady_steepness * still).max()) + 1
    if not need <= grid.MOST_NODES:
        return None
    nodes = int(need)
    work = np.empty(2 * max(grid.STEP, nodes * count), np.float32)
    hazard, cdf = grid.tabulate(others, still, low, span, nodes, work)
    G = cdf.prod(axis=1)
    weights = np.zeros((count, nodes), np.float32)
    weights[steady] = (hazard[..., 0] * G).T

    best, step = np.empty((count, columns), np.float32), grid.STEP // (4 * nodes)
    for first in range(0, columns, step):
        some = np.s_[:, first : first + step]
        part = type(own)(own[0][some], own[1][some])
        hazard, cdf = grid.tabulate(part, contends[some], low, span, nodes, work)
        H = cdf.prod(axis=1)
        serial_product(weights, H, best[some])
        H *= G
        best[moving, some[1]] = np.einsum("nkr,nr->kr", hazard, H)
    found = best.astype(np.float64)
    found /= found.sum(axis=0)
    return found
