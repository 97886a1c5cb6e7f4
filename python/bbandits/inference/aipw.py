"""Adaptively weighted AIPW (Hadad, Hirshberg, Zhan, Wager and Athey 2021).

A unit's score for an arm is m + 1(it got the arm)(y - m)/e, with e its probability of that arm and
m the arm's mean in earlier batches. The weights give every unit the same variance, however the
policy moved e.
"""

from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.bols import (
    Batches,
    Combination,
    Estimator,
    block_scales,
    satterthwaite,
)
from bbandits.inference.constants import FEWEST_FOR_A_SHAPE
from bbandits.inference.terms import ArmMoments, Terms
from bbandits.model.cells import Cells


class _Scores:
    """Arrays are batches x terms x columns. A batch's strata count together."""

    def __init__(self, terms: Terms) -> None:
        history = self.history = terms.history
        assert history.probabilities is not None
        self.terms, self.sizes = terms, terms.units.sum(axis=1, keepdims=True)
        strata = history.cells.count.shape[1]
        self.inside = np.ones((strata, 1, 1), bool)
        if terms.contrasts.strata is not None:
            self.inside = terms.per_column(terms.contrasts.strata)[:, None]
        # The harmonic mean of e over the whole batch. A weight that followed e from unit to unit
        # would favour the strata in which the arm is likely, and so change what is estimated.
        shares = terms.gather(history.probabilities)
        self.inverse = 1 / np.maximum(shares, 1e-300)
        if shares.shape[1] == 1:
            self.probability = shares[:, 0]
        else:
            units = history.units[:, :, None]
            units = np.tile(units, len(terms.contrasts)) if history.runs > 1 else units
            sums = (units * self.inside * np.minimum(self.inverse, 1e200)).sum(axis=1)
            self.probability = np.where(sums < 1e200, self.sizes / np.maximum(sums, 1e-300), 0.0)

        count, total = terms.cells.count.sum(axis=1), terms.cells.total.sum(axis=1)
        seen = count.cumsum(axis=0)
        earlier = seen - count
        # Until an arm has earlier outcomes the current ones stand in: a guess of 0 would add noise
        # that the variance does not count. With neither, the batch says nothing about the arm.
        known = (total.cumsum(axis=0) - total) / np.maximum(earlier, 1)
        self.guess = np.where(earlier > 0, known, total / np.maximum(count, 1))
        self.usable = (seen > 0) & (self.probability > 0) & (self.sizes > 0)
        weighted = self._weighted(history.weighted, 1)
        self.count, self.surplus = count, weighted.count - self.sizes
        self.means = self.guess + (weighted.total - weighted.count * self.guess) / np.maximum(
            self.sizes, 1
        )

    def _weighted(self, given: Cells | None, power: int) -> Cells:
        cells, factor = given, self.inside * 1.0
        if cells is None:
            cells = self.history.cells
            factor = factor * np.where(self.inverse < 1e100, self.inverse, 0.0) ** power
        count, total = self.terms.gather(cells.count), self.terms.gather(cells.total)
        squares = None
        if power == 2 and cells.squares is not None:
            squares = self.terms.gather(cells.squares) * factor
        elif power == 2 and self.terms.binary:
            squares = (total - total * total / np.maximum(count, 1)) * factor
        elif power == 2:
            variances = self.terms.within / np.maximum(self.terms.df, 1)
            squares = np.maximum(count - 1, 0) * variances * factor
        return Cells(count * factor, total * factor, squares).pooled(1)

    def observed_variances(self) -> Floats:
        """Of the batches' mean scores, from the outcomes' own squares.

        The guess's error counts as far as the arm's units differ from their expected number, which
        balanced assignment nearly rules out. A unit alone in its arm shows no spread, and counts
        by its whole distance from the guess.
        """
        cells, count = self._weighted(self.history.weighted_twice, 2), self.count
        error = np.square(cells.mean - self.guess)
        several = cells.squares * count / np.maximum(count - 1, 1) + self.surplus**2 * error
        return np.where(count > 1, several, cells.count * error) / np.maximum(self.sizes, 1) ** 2


class _OfScores(Estimator):
    @cached_property
    def moments(self) -> ArmMoments:
        """Over all of an arm's rows where its cells are too small to show a shape."""
        units = self.terms.count.sum(axis=0)
        cells = units - self.terms.df.sum(axis=0)
        return self.terms.moments(units < FEWEST_FOR_A_SHAPE * cells)


class AIPW(_OfScores, Batches):
    """All of a contrast's arms give a unit the same weight, so that drift cancels."""

    def __init__(self, terms: Terms, average: bool = False) -> None:
        self.scores = scores = _Scores(terms)
        usable = scores.usable if terms.padding is None else scores.usable | terms.padding
        # The floor keeps a vanishing probability from overflowing; its weight is nil long before.
        noise = 1 / np.maximum(scores.sizes * scores.probability, 1e-30)
        super().__init__(
            terms, scores.means, noise, usable.all(axis=1), scores.sizes[:, 0], average
        )

    def own_df(self, combination: Combination, variances: Floats) -> Floats:
        """No more than the scores' own variance has, which comes batch by batch."""
        pooled, terms = super().own_df(combination, variances), self.terms
        if terms.spreads is None:
            return pooled
        squares, df = (part.sum(axis=1, keepdims=True) for part in terms.spreads)
        parts = (self.noise * terms.weights**2 * variances)[:, None]
        weights = np.square(combination.weights)[:, None] * block_scales(squares, df, variances)
        error = (parts * parts / np.maximum(df, 1)).sum(axis=2)
        return np.fmin(pooled, satterthwaite(weights, parts.sum(axis=2), error))

    def allow_for(self, variance: Floats, combination: Combination) -> Floats:
        """Where the spread changes over time, or with the probabilities, the scores show it."""
        weights = np.square(combination.weights / combination.total)
        observed, explained = ((weights * part).sum(axis=0) for part in self._by_batch)
        return np.where(variance > 0, np.maximum(variance, observed), variance) + explained

    @cached_property
    def _by_batch(self) -> tuple[Floats, Floats | float]:
        """The variance of each D from its scores, and c'Ec from the outcome models' predictions."""
        terms, explained = self.terms, self.terms.history.explained
        observed = terms.variance_of(self.scores.observed_variances())
        if explained is None:
            return observed, 0.0
        c = terms.contrasts.matrix(explained.shape[-1])
        share = terms.history.units.sum(axis=1) / np.maximum(self.scores.sizes[:, 0], 1)
        return observed, np.einsum("nk,tkl,nl->tn", c, explained, c) * share


class StationaryAIPW(_OfScores):
    """Each arm weights its scores by the root of its own e. That needs means which do not drift.

    `explained` is each batch's sum of squares of what covariates predict. The arms weight the
    batches differently, so that part does not cancel altogether.
    """

    def __init__(self, terms: Terms, explained: Floats | None = None) -> None:
        self.terms, scores = terms, _Scores(terms)
        root, sizes, contrast = (
            np.sqrt(scores.probability) * scores.usable,
            scores.sizes,
            terms.weights,
        )
        scale = ratio(1.0, (root * sizes).sum(axis=0))
        if terms.padding is not None:
            scale = np.where(terms.padding, 0.0, scale)
        self.unit_weights = root * scale * contrast
        self.means = (root * scale * sizes * scores.means).sum(axis=0)
        # The floor keeps a vanishing probability from overflowing.
        units, inverse, scale = sizes * scores.usable, 1 / np.maximum(root, 1e-30), scale * contrast
        self.second = units.sum(axis=0) * scale**2
        self.third = (units * inverse).sum(axis=0) * scale**3
        self.uncancelled: Floats | float = 0.0
        if explained is not None:
            self.uncancelled = (self.unit_weights.sum(axis=1) ** 2 * explained[:, None]).sum(axis=0)

    def combine(self, variances: Floats | None = None) -> Combination:
        variance = (self.second if variances is None else self.second * variances).sum(axis=0)
        estimate = self.terms.contrast_of(self.means)
        return Combination(estimate, variance, self.unit_weights[:, 0], np.ones_like(variance))

    def loadings(self, combination: Combination) -> Floats:
        return self.second

    def third_loadings(self, combination: Combination) -> Floats:
        return self.third

    def arm_means(self, combination: Combination) -> Floats:
        return self.means

    def allow_for(self, variance: Floats, combination: Combination) -> Floats:
        return variance + self.uncancelled
