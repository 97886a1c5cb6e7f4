"""The covariance of contrasts, which share the noise of the cells that they have in common."""

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.bols import BatchedOLS
from bbandits.inference.procedures import Fitted, Published
from bbandits.inference.terms import Terms


def covariance(fitted: Fitted, se: Floats) -> Floats:
    """Contrasts x contrasts, for the one run of real data, with `se` squared on the diagonal.

    The correlations are those of the fitted estimates. So `se` may be in any unit,
    and may come from another test of the same contrasts. A contrast without an estimate or a
    standard error has a missing row and column.
    """
    terms = fitted.estimator.terms
    assert terms.history.runs == 1
    variances = arm_variances(terms, isinstance(fitted.fixed, Published))
    loadings = np.nan_to_num(_loadings(fitted) * terms.weights * np.sqrt(variances))
    loadings = loadings.reshape(-1, terms.contrasts.arms.size).T
    arms = terms.contrasts.arms.ravel()
    contrast = np.arange(arms.size) % terms.columns
    used = np.flatnonzero(terms.contrasts.weights.ravel())
    used = used[np.argsort(arms[used], kind="stable")]
    products = np.zeros((terms.columns, terms.columns))
    for of_arm in np.split(used, np.flatnonzero(np.diff(arms[used])) + 1):
        sharing = contrast[of_arm]
        products[sharing[:, None], sharing] += loadings[of_arm] @ loadings[of_arm].T
    stretch = ratio(np.where(np.isfinite(se), se, np.nan), np.sqrt(products.diagonal()))
    return (products + products.T) / 2 * np.outer(stretch, stretch)


def arm_variances(terms: Terms, over_all_rows: bool = False) -> Floats:
    """Terms x columns: each arm's own, within cells where there are degrees of freedom.

    An arm that shows none takes the largest in its run, lest a correlation be a false zero.
    """
    own = ratio(terms.squares, terms.count - 1)
    if not (over_all_rows or terms.binary):
        own = np.where(terms.df > 0, ratio(terms.within, terms.df), own)
    own = np.nan_to_num(own).reshape(-1, terms.history.runs)
    largest = own.max(axis=0)
    return np.where(own > 0, own, np.where(largest > 0, largest, 1.0)).reshape(-1, terms.columns)


def _loadings(fitted: Fitted) -> Floats:
    """Batches x strata x terms x contrasts: the deviation that a cell gives an estimate.

    It is for outcomes of variance 1, and for a weight of 1 on the cell's arm.
    """
    estimator, terms = fitted.estimator, fitted.estimator.terms
    if isinstance(estimator, BatchedOLS):
        weights = estimator.block_weights(fitted.fixed.combination)[:, :, None]
        loadings = weights * np.sqrt(terms.inverse_count)
        units = terms.gather(terms.history.cells.count)
    else:
        loadings = (fitted.weights()[:, None] * np.sqrt(estimator.noise))[:, None]
        units = terms.history.units[:, :, None]
    strata, inside = units.shape[1], terms.contrasts.strata
    if loadings.shape[1] == strata or (loadings.shape[1] == 1 and inside is None):
        return loadings
    # The last stratum is a pooled one, whose noise comes from the real ones by their units.
    if inside is not None:
        units = units * inside[:, None]
    shares = units / np.maximum(units.sum(axis=1, keepdims=True), 1)
    pooled = loadings[:, -1:] * np.sqrt(shares)
    return pooled if loadings.shape[1] == 1 else loadings[:, :-1] + pooled
