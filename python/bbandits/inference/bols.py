"""Batched OLS (Zhang, Janson and Murphy 2020; unequal variances: Kemper and Rostam-Afschar 2025).

Each batch's contrast of means is standardised by its own standard error, so that every batch adds
one standard normal term however the policy filled it. Within a batch, the strata's contrasts are
averaged by the strata's sizes. The symbols are those of docs/methods.md, "Batched OLS".
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.terms import ArmMoments, Terms


class Combination(NamedTuple):
    """The batches combined, with the weights that some variances v of the arms imply."""

    estimate: Floats
    variance: Floats  # of the estimate, if the arms have those variances
    weights: Floats  # w, as batches x columns
    total: Floats  # sum(w)


class Estimator:
    """An estimate that is a weighted sum of outcomes. The guard needs nothing else of it."""

    terms: Terms

    @cached_property
    def moments(self) -> ArmMoments:
        """Within cells, so that drift does not enter, unless no cell has two units."""
        return self.terms.moments(self.terms.df.sum(axis=0) == 0)

    def combine(self, variances: Floats | None = None) -> Combination:
        """`variances` holds each arm's v, as terms x columns. By default they are all 1."""
        raise NotImplementedError

    def arm_means(self, combination: Combination) -> Floats:
        """Terms x columns: the means whose contrast is the estimate."""
        raise NotImplementedError

    def loadings(self, combination: Combination) -> Floats:
        """L, as terms x columns: the sum of the squared weights of each arm's outcomes."""
        raise NotImplementedError

    def third_loadings(self, combination: Combination) -> Floats:
        """K: the same sum of their cubes, which has the sign of the arm in the contrast."""
        raise NotImplementedError

    def own_variance(self, combination: Combination, variances: Floats) -> Floats:
        """A = sum(L s²), with each arm's variance s² pooled over its cells.

        An arm that shows no spread, since its units are alone in their cells, takes `variances`.
        """
        df, squares, _ = self.moments
        own = np.where(df > 0, squares / np.maximum(df, 1), variances)
        return (self.loadings(combination) * own).sum(axis=0)

    def own_df(self, combination: Combination, variances: Floats) -> Floats:
        """Satterthwaite's degrees of freedom of A, if the arms have these variances."""
        parts = self.loadings(combination) * variances
        error = (parts * parts / np.maximum(self.moments.df, 1)).sum(axis=0)
        return ratio(parts.sum(axis=0) ** 2, error)

    def pooled_variance(self, combination: Combination, null: Floats | float) -> Floats:
        """P = sum(L) s², with one variance s² for all the arms, whose contrast is `null`."""
        terms, loading = self.terms, self.loadings(combination).sum(axis=0)
        if terms.binary:
            return loading * terms.pooled_mean * (1 - terms.pooled_mean)
        return loading * self.moments.pooled_variance

    def pooled_gain(self, combination: Combination, variances: Floats, slope: Floats) -> Floats:
        """The slope of A on the estimate, if all the arms have one shape."""
        return self.gain(combination, variances, slope)

    def gain(self, combination: Combination, variances: Floats, slopes: Floats) -> Floats:
        """sum(b K v)/sum(L v): the slope of A on the estimate, if each arm's variance has b."""
        third = (slopes * self.third_loadings(combination) * variances).sum(axis=0)
        return ratio(third, (self.loadings(combination) * variances).sum(axis=0))

    def allow_for(self, variance: Floats, combination: Combination) -> Floats:
        """The estimate's variance, from the one that the outcomes' spread alone would give."""
        return variance


class Batches(Estimator):
    """Each batch's own contrast D, and how the batches are combined.

    `means` holds each arm's mean in each batch, and `noise` the h by which its variance v is
    multiplied in the variance of that mean. Both are batches x terms x columns. `shared` marks the
    batches that hold all of a contrast's arms, and is None if all do. `say` is each batch's N, or
    None where the batches count equally. With `average`, w is N itself.
    """

    def __init__(
        self,
        terms: Terms,
        means: Floats,
        noise: Floats,
        shared: Bools | None,
        say: Floats | None,
        average: bool = False,
    ) -> None:
        self.terms, self.means, self.noise = terms, means, noise
        self.shared, self.say, self.average = shared, say, average
        self.differences = terms.contrast_of(means)
        self.count = np.array(len(means)) if shared is None else shared.sum(axis=0)

    @property
    def information(self) -> Floats:
        """sum(N) over the shared batches, which is the variance of sum(w D)."""
        if self.say is None:
            return self.count
        return (self.say if self.shared is None else self.say * self.shared).sum(axis=0)

    def combine(self, variances: Floats | None = None) -> Combination:
        """w = sqrt(N/sum(c² v h)), estimate = sum(w D)/sum(w), and variance = sum(N)/sum(w)²."""
        if variances is None:
            return self._with_unit_variances
        constant = ~(variances.sum(axis=0) > 0)  # any weights do; the variance stays 0
        loads = (variances + constant) * self.terms.weights**2
        spread = np.einsum("tjn,jn->tn", self.noise, np.broadcast_to(loads, self.noise.shape[1:]))
        combination = self._combine(spread)
        return combination._replace(variance=combination.variance * ~constant)

    @cached_property
    def _with_unit_variances(self) -> Combination:
        return self._combine(self.terms.variance_of(self.noise))

    def _combine(self, spread: Floats) -> Combination:
        """`spread` is the variance of each D, and is overwritten."""
        say: Floats | float = 1.0 if self.say is None else self.say
        if self.shared is not None:
            say, spread = say * self.shared, np.maximum(spread, 1e-300, out=spread)
        if self.average:
            weights = np.broadcast_to(say, spread.shape)
            of_sum = np.einsum("tn,tn,tn->n", weights, weights, spread)
        else:
            weights = np.sqrt(np.divide(say, spread, out=spread), out=spread)
            of_sum = self.information
        total = weights.sum(axis=0)
        total = np.where(total > 0, total, np.nan)
        estimate = np.einsum("tn,tn->n", weights, self.differences) / total
        return Combination(estimate, of_sum / (total * total), weights, total)

    def arm_means(self, combination: Combination) -> Floats:
        return np.einsum("tn,tjn->jn", combination.weights, self.means) / combination.total

    def loadings(self, combination: Combination) -> Floats:
        """L = c² sum(w² h)/sum(w)²."""
        sums = np.einsum("tn,tjn->jn", np.square(combination.weights), self.noise)
        return sums * self.terms.weights**2 / combination.total**2

    def third_loadings(self, combination: Combination) -> Floats:
        """K = c³ sum(w³ h²)/sum(w)³."""
        weights = combination.weights / combination.total
        cubes = weights * weights * weights
        return np.einsum("tn,tjn,tjn->jn", cubes, self.noise, self.noise) * self.terms.weights**3


class BatchedOLS(Batches):
    """With `by_size`, N is a batch's number of units, and else 1. A block is a batch's stratum."""

    def __init__(self, terms: Terms, by_size: bool = False, average: bool = False) -> None:
        complete, say = terms.complete, None
        if by_size or average:
            say = terms.units.sum(axis=1)
            say = None if (say == say[0]).all() else say
        self.strata: Floats | None = None  # their shares f of a batch; None for a single one
        if terms.cells.count.shape[1] == 1:
            shared = None if complete is None else complete[:, 0]
            means, noise = terms.cell_means[:, 0], terms.inverse_count[:, 0]
        else:
            units = terms.units if complete is None else terms.units * complete
            self.strata = units / np.maximum(units.sum(axis=1, keepdims=True), 1e-300)
            shared = None if complete is None else np.asarray(complete.any(axis=1))
            means = (terms.cell_means * self.strata[:, :, None]).sum(axis=1)
            noise = (terms.inverse_count * self.strata[:, :, None] ** 2).sum(axis=1)
        super().__init__(terms, means, noise, shared, say, average)

    def block_weights(self, combination: Combination) -> Floats:
        """W = f w/sum(w), as batches x strata x columns: each block's weight in the estimate."""
        weights = (combination.weights / combination.total)[:, None]
        return weights if self.strata is None else weights * self.strata

    def third_loadings(self, combination: Combination) -> Floats:
        """K = c³ sum(W³/n²)."""
        weights, inverse = self.block_weights(combination), self.terms.inverse_count
        sums = np.einsum("tsn,tsjn,tsjn->jn", weights * weights * weights, inverse, inverse)
        return sums * self.terms.weights**3

    def own_variance(self, combination: Combination, variances: Floats) -> Floats:
        """Neyman's variance A = sum(W² c² s²/n), with each cell's own sample variance s².

        A variance pooled over an arm's rows would follow its large cells, whereas the estimate's
        noise comes from the small ones.
        """
        terms = self.terms
        if not (terms.binary or terms.spreads):
            return super().own_variance(combination, variances)
        weights, of_block = self.block_weights(combination), terms.variance_of(terms.mean_variances)
        if terms.smallest <= 1:
            parts = terms.inverse_count * variances
            share = terms.variance_of(parts * (terms.cells.count == 1))
            share /= np.maximum(terms.variance_of(parts), 1e-300)
            of_block += share * self.lone_spread(combination)
        return np.einsum("tsn,tsn,tsn->n", weights, weights, of_block)

    def lone_spread(self, combination: Combination) -> Floats:
        """The variance of each block's contrast, by its squared gap from the estimate.

        A unit that is alone in its cell shows no spread there, although an outlier would move the
        estimate. The block's own pull on the estimate hides the part W of the squared gap, for
        which its other cells stand in. For matched pairs this gives the paired t test.
        """
        terms, weights = self.terms, self.block_weights(combination)
        assert terms.spreads
        squares, df = (part.sum(axis=2) for part in terms.spreads)
        hidden = weights * terms.variance_of(terms.inverse_count) * squares / np.maximum(df, 1)
        return (self._squared_gaps(combination.estimate) + hidden) / _lone_df(weights, df)

    def own_df(self, combination: Combination, variances: Floats) -> Floats:
        terms = self.terms
        if terms.spreads is None:
            return super().own_df(combination, variances)
        (squares, df), weights = terms.spreads, self.block_weights(combination)
        parts = terms.inverse_count * terms.weights**2 * variances
        error = np.einsum("tsjn,tsjn,tsjn->tsn", parts, parts, (df > 0) / np.maximum(df, 1))
        if terms.smallest <= 1:
            alone = np.einsum("tsjn,tsjn->tsn", parts, terms.cells.count == 1)
            error += alone * alone / _lone_df(weights, df.sum(axis=2))
        weights = weights * weights * block_scales(squares, df, variances)
        return satterthwaite(weights, parts.sum(axis=2), error)

    def pooled_variance(self, combination: Combination, null: Floats | float) -> Floats:
        """P = sum(W² s² sum(c²/n)), with s² pooled over a block's cells, whose contrast is `null`.

        For a pair, this is the variance of the estimate over the permutations within blocks.
        """
        terms, weights = self.terms, self.block_weights(combination)
        noise = terms.variance_of(terms.inverse_count)
        if terms.binary and terms.contrasts.are_pairs and not np.any(null):  # the same, faster
            size, successes = (
                x[:, :, 0] + x[:, :, 1] for x in (terms.cells.count, terms.cells.total)
            )
            of_block = noise * successes * (size - successes) / np.maximum(size * (size - 1), 1)
        elif terms.spreads is None:
            return super().pooled_variance(combination, null)
        else:
            squares, df = (part.sum(axis=2) for part in terms.spreads)
            of_block = (noise * squares + self._squared_gaps(null)) / (df + 1)
        return np.einsum("tsn,tsn,tsn->n", weights, weights, of_block)

    def pooled_gain(self, combination: Combination, variances: Floats, slope: Floats) -> Floats:
        """sum(W³ m3 sum(c³/n²))/sum(W² m2 sum(c²/n)), with m2 and m3 pooled over a block's cells.

        One slope for all the blocks would understate that of the noisy ones, which decide the test.
        """
        terms, weights = self.terms, self.block_weights(combination)
        if terms.cells.cubes is None or terms.spreads is None:
            return super().pooled_gain(combination, variances, slope)
        (squares, df), inverse = terms.spreads, terms.inverse_count
        second = weights * weights / np.maximum(df.sum(axis=2), 1)
        third = second * weights * (inverse * inverse * terms.weights**3).sum(axis=2)
        cubes = (terms.cells.cubes * (squares > 0)).sum(axis=2)
        noise = np.einsum("tsn,tsn,tsn->n", second, terms.variance_of(inverse), squares.sum(axis=2))
        return np.nan_to_num(ratio(np.einsum("tsn,tsn->n", third, cubes), noise))

    def _squared_gaps(self, centre: Floats | float) -> Floats:
        """Of each block's own contrast from `centre`. Mere rounding error counts as none."""
        means = self.terms.cell_means
        gaps = np.square(self.terms.contrast_of(means) - centre)
        return np.where(gaps > 1e-26 * self.terms.variance_of(means * means), gaps, 0.0)


def _lone_df(weights: Floats, df: Floats) -> Floats:
    """1, or 1 - W in a block of lone units only. One that is the whole estimate shows nothing."""
    left = 1 - weights * (df == 0)
    return np.where(left > 1e-9, left, np.nan)


def block_scales(squares: Floats, df: Floats, variances: Floats) -> Floats:
    """g = (1 + sum(squares/v))/(1 + sum(df)) over a block's cells: its spread against the usual.

    Where the spread changes over time, the noisiest blocks hold most of A, which has fewer df.
    """
    return (1 + np.einsum("tsjn,jn->tsn", squares, 1 / variances)) / (1 + df.sum(axis=2))


def satterthwaite(weights: Floats, expected: Floats, error: Floats) -> Floats:
    """The df of a weighted sum of the blocks' variances, from their means and half variances."""
    mean = np.einsum("tsn,tsn->n", weights, expected)
    return ratio(mean * mean, np.einsum("tsn,tsn,tsn->n", weights, weights, error))
