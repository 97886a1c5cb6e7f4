"""Whether the arms' variances differ."""

import numpy as np

from bbandits.arrays import Bools, Floats
from bbandits.inference.inversion import UNBOUNDED as UNBOUNDED


def variances_differ(squares: Floats, df: Floats, excess: Floats | float) -> Bools:
    """By more than three standard errors, within batches and strata: a score test."""
    block_squares, block_df = squares.sum(axis=2, keepdims=True), df.sum(axis=2, keepdims=True)
    df = df * (block_squares > 0)
    score = (squares * (block_df / np.where(block_squares > 0, block_squares, np.inf)) - df).sum(
        axis=(0, 1)
    )
    variance = (df * (1 - df / np.maximum(block_df, 1))).sum(axis=(0, 1)) * (2 + excess)
    return (score**2 > 9 * variance + 1e-9).any(axis=0)
