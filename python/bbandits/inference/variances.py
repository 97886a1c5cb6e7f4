"""The published variance, and the guarded test of outcomes that are not 0 or 1.

A bandit starves an arm that starts unluckily, and with rare or skewed outcomes a low mean comes
with a low variance estimate. Each arm's own sample variance therefore rejects true nulls far too
often. The guarded tests keep the variance from following the arm's luck. They also take it batch
by batch, since a variance pooled over rows listens to the large cells, and the estimate to the
small ones.
"""

import math
from typing import Protocol

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.bols import BatchedOLS, Combination
from bbandits.inference.estimate import Studentized, Tails
from bbandits.inference.inversion import Statistic
from bbandits.inference.terms import Terms

UNBOUNDED = -math.inf, math.inf


class Estimator(Protocol):
    terms: Terms

    def combine(self, variances: Floats | None = None) -> Combination: ...

    def loadings(self, combination: Combination) -> Floats: ...

    def tails(self, variances: Floats | None, skewness: Floats, excess: Floats) -> Tails: ...

    def allow_for(self, variance: Floats, combination: Combination) -> Floats:
        """The estimate's variance, from the one that the arms' variances alone would give."""


class Published:
    """Each arm's sample variance over all its rows, and the normal distribution."""

    bounds = UNBOUNDED

    def __init__(self, estimator: Estimator) -> None:
        terms = estimator.terms
        variances = ratio(terms.squares, terms.count - 1)
        if terms.padding is not None:
            variances = np.where(terms.padding, 0, variances)
        self.used = estimator.combine(np.nan_to_num(variances))
        known = np.where(np.isnan(variances).any(axis=0), np.nan, 1)
        self.fit = Studentized(self.used.estimate * known, np.sqrt(self.used.variance) * known)

    def at(self, null: float | Floats) -> Statistic:
        return Statistic(self.fit.estimate, self.fit.z(null), self.fit.se)

    def combination(self, null: float) -> Combination:
        return self.used


class GuardedMeans:
    """The more cautious of two tests: with a variance for each arm, and with a common one.

    The second is dropped where the arms' variances clearly differ.
    """

    bounds = UNBOUNDED

    def __init__(self, estimator: Estimator) -> None:
        terms = self.terms = estimator.terms
        squares, df = _pooled_spread(terms)
        common = ratio(squares.sum(axis=0), df.sum(axis=0))
        # An arm with no degrees of freedom takes the others' variance.
        own = np.where(df > 0, squares / np.maximum(df, 1), np.nan_to_num(common))
        self.combinations = separate, equal = estimator.combine(own), estimator.combine()
        tails = None if terms.shape is None else estimator.tails(None, *terms.shape)
        if isinstance(estimator, BatchedOLS) and terms.spreads:
            blocks = _Blocks(estimator)
            spreads = blocks.separate(separate, own), blocks.common(equal)
        else:
            parts = estimator.loadings(separate) * own
            satterthwaite = ratio(
                parts.sum(axis=0) ** 2, (parts**2 / np.maximum(df, 1)).sum(axis=0)
            )
            spreads = (
                (separate.variance, np.where((df > 0).all(axis=0), satterthwaite, df.sum(axis=0))),
                (equal.variance * common, df.sum(axis=0)),
            )
        self.separate, self.common = (
            Studentized(each.estimate, np.sqrt(estimator.allow_for(variance, each)), dof, tails)
            for each, (variance, dof) in zip(self.combinations, spreads, strict=True)
        )
        excess = 0.0 if terms.shape is None else terms.shape[1]
        by_block = terms.spreads or (squares[None, None], df[None, None])
        self.may_be_common = ~variances_differ(*by_block, excess) | np.isnan(self.separate.se)

    def _choice(self, null: float | Floats) -> tuple[Bools, Floats]:
        """Where the common variance counts, and z."""
        z_separate, z_common = self.separate.z(null), self.common.z(null)
        common = self.may_be_common & ~(np.abs(z_separate) <= np.abs(z_common))
        return common, np.where(common, z_common, z_separate)

    def at(self, null: float | Floats) -> Statistic:
        common, z = self._choice(null)
        estimate = np.where(common, self.common.estimate, self.separate.estimate)
        return Statistic(estimate, z, np.where(common, self.common.se, self.separate.se))

    def combination(self, null: float) -> Combination:
        common = self._choice(null)[0]
        return Combination(
            *(np.where(common, b, a) for a, b in zip(*self.combinations, strict=True))
        )


def _pooled_spread(terms: Terms) -> tuple[Floats, Floats]:
    """Each arm's sum of squares and degrees of freedom: within cells, if any cell has two units."""
    over_all_rows = terms.df.sum(axis=0) == 0
    if not over_all_rows.any():
        return terms.within, terms.df
    return (
        np.where(over_all_rows, terms.squares, terms.within),
        np.where(over_all_rows, np.maximum(terms.count - 1, 0), terms.df),
    )


def variances_differ(squares: Floats, df: Floats, excess: Floats | float) -> Bools:
    """By more than three standard errors, within batches and strata: a score test."""
    block_squares, block_df = squares.sum(axis=2, keepdims=True), df.sum(axis=2, keepdims=True)
    df = df * (block_squares > 0)
    score = (squares * (block_df / np.where(block_squares > 0, block_squares, np.inf)) - df).sum(
        axis=(0, 1)
    )
    variance = (df * (1 - df / np.maximum(block_df, 1))).sum(axis=(0, 1)) * (2 + excess)
    return (score**2 > 9 * variance + 1e-9).any(axis=0)


class _Blocks:
    """The variance of BOLS from the spread within each block, which is a batch's stratum.

    A unit that is alone in its cell shows no spread there, although an outlier would move the
    estimate. In such a block, the gap between its own contrast and the estimate shows it.
    """

    def __init__(self, estimator: BatchedOLS) -> None:
        self.estimator, terms = estimator, estimator.terms
        assert terms.spreads
        self.squares, self.df = terms.spreads
        self.noise = terms.inverse_count * terms.weights**2
        self.alone = None if terms.smallest > 1 else (terms.cells.count == 1).any(axis=2)

    def separate(self, combination: Combination, variances: Floats) -> tuple[Floats, Floats]:
        """Neyman's variance. Its degrees of freedom are Satterthwaite's, at these variances."""
        weights = self.estimator.block_weights(combination)
        inverse_df = 1 / np.maximum(self.df, 1)
        observed = np.einsum("tsjn,tsjn,tsjn->tsn", self.noise, self.squares, inverse_df)
        parts = self.noise * np.where(variances.sum(axis=0) > 0, variances, 1.0)
        expected = parts.sum(axis=2)
        error = np.einsum("tsjn,tsjn,tsjn->tsn", parts, parts, inverse_df)
        if self.alone is not None:
            gaps, df = self._gaps(combination, weights, expected)
            observed = np.where(self.alone & (weights > 0), ratio(gaps, df), observed)
            error = np.where(self.alone, expected**2 / np.maximum(df, 1e-9), error)
        return _satterthwaite(weights * weights, observed, expected, error)

    def common(self, combination: Combination) -> tuple[Floats, Floats]:
        """With one variance for all the arms of a block."""
        weights, noise = self.estimator.block_weights(combination), self.noise.sum(axis=2)
        squares, df = self.squares.sum(axis=2), self.df.sum(axis=2)
        if self.alone is not None:
            gaps, own_df = self._gaps(combination, weights, noise)
            squares, df = squares + self.alone * gaps / noise, df + self.alone * own_df
        df = np.where(weights > 0, df, 1)
        return _satterthwaite(
            weights * weights, ratio(noise * squares, df), noise, ratio(noise**2, df)
        )

    def _gaps(
        self, combination: Combination, weights: Floats, expected: Floats
    ) -> tuple[Floats, Floats]:
        """Each block's squared gap from the estimate, scaled to its degrees of freedom."""
        terms = self.estimator.terms
        means = terms.cell_means * terms.weights
        gaps = np.square(means.sum(axis=2) - combination.estimate)
        gaps = np.where(gaps > np.square(1e-13 * np.abs(means).sum(axis=2)), gaps, 0.0)
        of_estimate = (weights * weights * expected).sum(axis=(0, 1))
        shrinkage = 1 - 2 * weights + of_estimate / np.maximum(expected, 1e-300)
        df = np.where(weights < 1 - 1e-9, 1 - weights, 0.0)
        return gaps * df / np.maximum(shrinkage, 1e-9), df


def _satterthwaite(
    weights: Floats, observed: Floats, expected: Floats, error: Floats
) -> tuple[Floats, Floats]:
    """A weighted sum of the blocks' variances, and its degrees of freedom."""
    variance, mean = (np.einsum("tsn,tsn->n", weights, x) for x in (observed, expected))
    return variance, ratio(mean * mean, np.einsum("tsn,tsn,tsn->n", weights, weights, error))
