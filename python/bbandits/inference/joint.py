"""The joint test that all arms have the same mean.

If they do, each arm against all the others together is an experiment of two equal arms, which
the guarded test of a pair can judge. These tests have no reference and no order. The smallest
p-value finds one arm that stands out, and the sum of the squared z finds many small differences.
The joint p-value is the harmonic mean of these two.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from bbandits.arrays import Floats, ratio
from bbandits.inference.covariance import arm_variances
from bbandits.inference.estimate import p_value
from bbandits.inference.multiplicity import simes
from bbandits.inference.procedures import Fitted, Procedure, looks_of
from bbandits.inference.terms import Terms, merged, moments_of
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History

_ARM_AND_REST = Contrasts.pairs([(0, 1)])


def joint_p(history: History, procedure: Procedure) -> Floats:
    """The p-value in each run; missing where no arm can be tested.

    A history that keeps only some arms gives the test that those are equal. With the procedure's
    `looks` it is a repeated p-value, which may be read after every batch.
    """
    terms = each_against_the_rest(history)
    fitted = procedure.fit(terms)
    z = fitted.test.at(0.0).z.reshape(-1, history.runs)  # arms x runs
    largest = simes(p_value(z))
    several = np.isfinite(z).sum(axis=0) > 2
    if not several.any():
        return largest
    looks = procedure.looks
    if looks is None:
        summed = _sum_of_squares_p(z, fitted)
    else:
        summed = _sum_of_squares_p(fitted.fixed.at(0.0).z.reshape(z.shape), fitted)
        seen = (history.units.sum(axis=1) > 0).sum(axis=0)
        summed = looks_of(fitted.estimator, looks).repeated_p(summed, seen)
    harmonic_mean = 2 * largest * summed / np.maximum(largest + summed, 1e-300)
    return np.where(several, harmonic_mean, largest)


def missing_outcomes_p(assigned: Floats, known: Floats, by_stratum: bool = False) -> Floats:
    """For each run, the p-value that an outcome is as likely to be missing in every arm.

    The counts of units are batches x strata x arms x runs. The arms are compared within batches,
    so the rate may drift. A batch that has no outcome yet says nothing about them.
    """
    reported = known.any(axis=2, keepdims=True)
    cells = Cells(assigned * reported, (assigned - known) * reported)
    return joint_p(History(cells, binary=True, by_stratum=by_stratum), Procedure())


def _sum_of_squares_p(z: Floats, fitted: Fitted) -> Floats:
    """Of the sum of z^2 (1 - the arm's share), by a chi-squared with its mean and variance.

    In a single batch, and with one variance, this sum is the analysis of variance's.
    """
    estimator, (arms, runs) = fitted.estimator, z.shape

    def by_run(values: Floats) -> Floats:
        return np.ascontiguousarray(values.reshape(-1, arms, runs).transpose(2, 0, 1))

    # From here on arrays are runs x batches x arms.
    tested = by_run(np.isfinite(z))
    weights = np.where(tested, by_run(fitted.weights()), 0.0)
    noise, rest_noise = by_run(estimator.noise[:, 0]), by_run(estimator.noise[:, 1])
    variances = by_run(arm_variances(estimator.terms)[0])
    count = ratio(1.0, noise)
    count = np.where(weights > 0, count, 0.0)
    size = np.maximum(count.sum(axis=2, keepdims=True), 1e-9)
    # An arm less the rest is its gap from the batch's mean, over the share of the rest.
    of_rest = np.where(weights > 0, ratio(noise, noise + rest_noise), 1.0)
    gaps = weights / of_rest
    typical = (count * variances).sum(axis=2, keepdims=True) / size
    half = (gaps * (typical / 2 - variances) / size).swapaxes(1, 2) @ gaps
    products = half + half.swapaxes(1, 2)
    products[:, range(arms), range(arms)] += (gaps * gaps * variances * noise).sum(axis=1)

    say = weights * weights * (noise + rest_noise)
    emphasis = np.nan_to_num(ratio((say * of_rest).sum(axis=1), say.sum(axis=1)))
    scale = np.nan_to_num(ratio(emphasis, products.diagonal(axis1=1, axis2=2)))
    mean = emphasis.sum(axis=1)
    half_variance = np.einsum("rjk,rjk,rj,rk->r", products, products, scale, scale)
    df = np.maximum(ratio(mean * mean, half_variance), 1)
    return special.chdtrc(df, ratio(df * np.nansum(emphasis * z.T**2, axis=1), mean))


def each_against_the_rest(history: History) -> Terms:
    """The pairs of each arm and all the others. The columns run through arms, then runs."""
    cells = moments_of(history.cells, history.binary)
    squares = history.pooled_squares
    if squares is not None:
        between = _rest(Cells(cells.count, cells.total, np.zeros(cells.count.shape))).squares
        assert between is not None
        squares = _side_by_side(squares, _others(squares) + between.sum(axis=(0, 1)))
    paired = History(
        _paired(cells, _rest(cells)),
        history.binary,
        by_stratum=history.by_stratum,
        pooled_squares=squares,
    )
    if history.probabilities is not None:
        shares = np.broadcast_to(
            history.probabilities, (*history.probabilities.shape[:-1], history.runs)
        )
        paired = replace(
            paired,
            probabilities=_side_by_side(shares, _others(shares)),
            weighted=_weighted(history.weighted, shares, 1),
            weighted_twice=_weighted(history.weighted_twice, shares, 2),
        )
    return Terms(paired, _ARM_AND_REST)


def _weighted(cells: Cells | None, shares: Floats, power: int) -> Cells | None:
    """The rest is the mixture of its arms in the proportion of their probabilities."""
    if cells is None:
        return None
    cells, others = Cells(cells.count, cells.total, cells.squares), _others(shares)
    rest = _rest(cells.map(lambda part: part * shares**power))
    return _paired(cells, rest.map(lambda part: np.nan_to_num(ratio(part, others**power))))


def _rest(cells: Cells) -> Cells:
    """For each arm, the cell of all the other arms of its batch and stratum."""
    return merged(cells, -2, _others)


def _others(values: Floats) -> Floats:
    """Along the axis of arms, the sum of all but each one, with no subtraction to lose digits."""
    sums = np.zeros(values.shape)
    values[..., :-1, :].cumsum(axis=-2, out=sums[..., 1:, :])
    sums[..., :-1, :] += values[..., :0:-1, :].cumsum(axis=-2)[..., ::-1, :]
    return sums


def _paired(own: Cells, rest: Cells) -> Cells:
    return Cells.stack([own, rest], lambda both: _side_by_side(*both))


def _side_by_side(own: Floats, rest: Floats) -> Floats:
    """From two arrays of ... x arms x runs to one of ... x 2 x columns."""
    return np.stack([own, rest], axis=-3).reshape(*own.shape[:-2], 2, -1)
