"""Whether covariates differ between the arms by more than the randomization explains.

A covariate that predicts the outcome steers an adaptive design, and one that drifts goes with the
arms' changing shares. So the arms differ over all rows even where nothing is amiss. Only within a
batch is the arm independent of the covariates.
"""

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.inference.constants import FALSE_ALARM_AFTER_ASSIGNMENT
from bbandits.inference.multiplicity import simes

_ENOUGH_UNITS = 20_000  # to see a gross difference, or to estimate a correlation
_ENOUGH_IN_A_BLOCK = 20


def some_units(block: Ints, weight: Floats | None = None) -> Ints | slice:
    """All the units, or a fixed random part of very many. Rows that stand for many all stay."""
    wanted = max(_ENOUGH_UNITS, _ENOUGH_IN_A_BLOCK * (int(block.max()) + 1))
    if weight is not None or len(block) <= 2 * wanted:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(len(block), wanted, replace=False))


def follows_the_arm(matrix: Floats, block: Ints, arm: Ints, weight: Floats | None = None) -> Bools:
    """Which columns of units x covariates differ between the arms far beyond chance.

    The units of a block must have had the same probabilities. The number of an arm's units that
    lie above a column's mean is then hypergeometric in each block, and so a sum of independent 0/1
    variables. With its excess s and its variance V over all blocks, Bennett's inequality gives
    p <= 2 exp(s - (V + s) log(1 + s/V)), however rare or skewed the covariate is.
    """
    kept = some_units(block, weight)
    block, arms = np.unique(block[kept], return_inverse=True)[1], int(arm.max()) + 1
    cell, shape = block * arms + arm[kept], (int(block.max()) + 1, arms)

    def counted(among: Bools | slice) -> Floats:
        times = None if weight is None else weight[among]
        return np.bincount(cell[among], times, shape[0] * arms).reshape(shape)

    count = counted(slice(None))
    size = count.sum(axis=1, keepdims=True)
    share, exponents = count / size, []
    for column in matrix[kept].T:
        above = counted(column > np.average(column, weights=weight))
        total = above.sum(axis=1, keepdims=True)
        excess = np.abs((above - share * total).sum(axis=0))
        spread = total * (size - total) / np.maximum(size - 1, 1)
        variance = np.maximum((share * (1 - share) * spread).sum(axis=0), 1e-9)
        exponents.append((excess - (variance + excess) * np.log1p(excess / variance)).min())
    return 2 * np.exp(exponents) * arms * len(exponents) < FALSE_ALARM_AFTER_ASSIGNMENT


def within_blocks(values: Floats, block: Ints, weight: Floats | None = None) -> Floats:
    """Each value less its block's mean, and 0 where it is unknown."""
    times = ~np.isnan(values) * (1.0 if weight is None else weight)
    values = np.nan_to_num(values)
    means = ratio(np.bincount(block, values * times), np.bincount(block, times))
    return np.nan_to_num(values - means[block]) * np.sqrt(times)


def omnibus_p(p: Floats, deviations: Floats, df: int) -> float:
    """That all covariates are balanced, from each one's p-value on `df` degrees of freedom.

    `deviations` is covariates x units. The smallest p-value (Simes 1986) finds one covariate that
    stands out. The sum of the chi-squared values finds many small differences; with correlations
    r it has the mean J df and the variance 2 df sum(r^2), which a scaled chi-squared is given
    (Brown 1975). As in the test that all arms are equal, the result is their harmonic mean.
    """
    tested = np.isfinite(p)
    if not tested.any():
        return np.nan
    p, products = p[tested], deviations[tested] @ deviations[tested].T
    squares = products.diagonal()
    r2 = np.nan_to_num(ratio(products**2, np.outer(squares, squares)))
    np.fill_diagonal(r2, 1.0)
    scale = r2.sum() / len(p)
    total = special.chdtri(df, np.maximum(p, 1e-300)).sum()
    summed, smallest = special.chdtrc(len(p) * df / scale, total / scale), simes(p[:, None])[0]
    return float(2 * summed * smallest / max(summed + smallest, 1e-300))
