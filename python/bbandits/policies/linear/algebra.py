"""Many small matrices at once. Their own axes come first, so that numpy loops over the rest."""

import numpy as np

from bbandits.arrays import Floats


def inverse(matrix: Floats) -> tuple[Floats, Floats]:
    """Of positive definite matrices, with their log determinants, by Gauss-Jordan elimination.

    LAPACK spends ten times as long on each matrix of this size.
    """
    work, log_determinant = matrix.copy(), np.zeros(matrix.shape[2:])
    for j in range(len(work)):
        pivot, column = work[j, j].copy(), work[:, j].copy()
        log_determinant += np.log(pivot)
        work[:, j], work[j, j], column[j] = 0, 1, 0
        work[j] /= pivot
        work -= column[:, None] * work[j]
    return work, log_determinant


def times(matrix: Floats, vector: Floats) -> Floats:
    product: Floats = np.einsum("ij...,j...->i...", matrix, vector)
    return product


def mixed(log_weight: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a mixture whose components run along the first axis."""
    weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -50))
    weight = (weight / weight.sum(axis=0)).astype(mean.dtype)
    overall = (weight * mean).sum(axis=0)
    return overall, (weight * (variance + np.square(mean - overall))).sum(axis=0)
