"""What covariates say of a unit's outcome under each arm, by a model of earlier units only."""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.inference.adjustment import likeliest_penalty
from bbandits.progress import checkpoint


def predictions(
    steps: Sequence[slice], arm: Ints, y: Floats, x: Floats, weight: Floats, arms: int
) -> Floats:
    """Units x arms: m[k](x) = a[k] + x (beta + delta[k]), less a level that is left to each step.

    beta is a ridge regression within the cells of the earlier steps and arms, and delta[k] one of
    what beta leaves in arm k's cells. So a starved arm has the slopes of the others. a[k] is the
    arm's mean residual about its steps' levels, which drift therefore leaves alone.
    """
    p, predicted = x.shape[1], np.zeros((len(y), arms))
    products, df = np.zeros((arms, p + 1, p + 1)), np.zeros(arms)
    counts, centres = np.zeros((len(steps), arms)), np.zeros((len(steps), arms, p + 1))
    for t, units in enumerate(steps):
        checkpoint()
        if t:
            slopes = np.zeros((arms, p))
            if p:
                beta = _ridge(products.sum(axis=0), df.sum(), np.zeros(p))
                slopes[:] = [_ridge(products[k], df[k], beta) for k in range(arms)]
            left = centres[:t, :, p] - (centres[:t, :, :p] * slopes).sum(axis=2)
            predicted[units] = _arm_effects(counts[:t], left) + x[units] @ slopes.T
        z, own_arm, own_weight = np.column_stack([x[units], y[units]]), arm[units], weight[units]
        for k in np.unique(own_arm):
            rows, w = z[own_arm == k], own_weight[own_arm == k]
            counts[t, k], centres[t, k] = w.sum(), w @ rows / w.sum()
            rows = (rows - centres[t, k]) * np.sqrt(w)[:, None]
            products[k] += rows.T @ rows
            df[k] += w.sum() - 1
    return predicted


def _ridge(products: Floats, df: float, prior: Floats) -> Floats:
    """b = prior + (x'x + lambda)^-1 x'(y - x prior), from the matrix of the products of (x, y)."""
    xx, xy, yy = products[:-1, :-1], products[:-1, -1], products[-1, -1]
    d, vectors = np.linalg.eigh(xx)
    d, u = np.maximum(d, 0), (xy - xx @ prior) @ vectors
    penalty = likeliest_penalty(d, u, yy - 2 * xy @ prior + prior @ xx @ prior, df)
    # A few units can be fitted exactly, so the penalty is at least one unit's worth.
    return prior + vectors @ (u / (d + max(penalty, 1)))


def _arm_effects(n: Floats, means: Floats) -> Floats:
    """Least squares on steps and arms, with one further unit at 0 in every arm."""
    pi = n / n.sum(axis=1, keepdims=True)
    gaps = means - (pi * means).sum(axis=1, keepdims=True)
    return np.linalg.solve(np.diag(n.sum(axis=0) + 1) - n.T @ pi, (n * gaps).sum(axis=0))
