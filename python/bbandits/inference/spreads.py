"""The variance of the outcomes in each cell, where many cells are too small to show their own."""

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.model.cells import Cells

_ROUNDS = 4  # in which each factor is estimated given the other


def shape_within_cells(sums: Cells) -> tuple[float, float]:
    """The skewness and the excess kurtosis kappa, from each arm's moments on its own scale."""
    if sums.squares is None or sums.cubes is None or sums.fourths is None:
        return 0.0, 0.0
    variances = ratio(sums.squares, sums.count)
    third, fourth = ratio(sums.cubes, variances**1.5), ratio(sums.fourths, variances**2)
    units = max(sums.count[variances > 0].sum(), 1)
    return np.nansum(third) / units, max(np.nansum(fourth) / units - 3, 0)


def cell_variances(squares: Floats, df: Floats, kappa: float) -> Floats:
    """v[s,t,k] = a[k] b[s,t] c[s,k], from sums of squares Q that are strata x periods x arms.

    Over its own cells, with d degrees of freedom, a factor is (d r + nu)/(d + nu), where r is the
    ratio of their Q to what the other factors predict. So it is drawn to 1 with nu = 2 + kappa
    degrees of freedom, at which a sample variance has a standard error as large as itself. A policy
    starves the arm that was unlucky, and that arm then shows too little spread. So neither a nor c
    lowers an arm's own variance.
    """
    nu = 2 + kappa

    def factor(others: Floats, axis: int | tuple[int, int]) -> Floats:
        seen, expected, d = (x.sum(axis, keepdims=True) for x in (squares, df * others, df))
        return (d * np.nan_to_num(ratio(seen, expected), nan=1.0) + nu) / (d + nu)

    a = np.full(squares.shape[2], squares.sum() / df.sum())
    for _ in range(_ROUNDS):
        b = factor(a, 2)
        common = squares.sum() / (df * b).sum()
        a = common * factor(common * b, (0, 1))
    own = np.nan_to_num(ratio(squares.sum(axis=(0, 1)), (df * b).sum(axis=(0, 1))))
    return np.maximum(a, own) * b * np.maximum(factor(own * b, 1), 1)
