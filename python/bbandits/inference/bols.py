"""Batched OLS (Zhang, Janson and Murphy 2020; unequal variances: Kemper and Rostam-Afschar 2025).

Each batch's contrast of means is standardised by its own standard error, so that every batch adds
one standard normal term however the policy filled it. Within a batch, the strata's contrasts are
averaged by the strata's sizes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.estimate import Tails
from bbandits.inference.terms import Terms


class Combination(NamedTuple):
    """The batches combined, with the weights that some variances of the arms imply."""

    estimate: Floats
    variance: Floats  # of the estimate, if the arms have those variances
    weights: Floats  # batches x columns
    total: Floats  # of the weights, which are not yet divided by it


class Batches:
    """Each batch's own estimate of the contrasts, and how the batches are combined.

    `noise` is what an arm's variance is multiplied by in the variance of its mean, and `thirds`
    the same for its third cumulant. Both are batches x terms x columns.
    """

    def __init__(
        self,
        terms: Terms,
        means: Floats,
        noise: Floats,
        shared: Bools | None,
        emphasis: Floats | None,
    ) -> None:
        self.terms, self.noise, self.shared, self.emphasis = terms, noise, shared, emphasis
        if terms.contrasts.are_pairs:
            self.differences = means[:, 0] - means[:, 1]
        else:
            self.differences = (means * terms.weights).sum(axis=1)
        # The number of batches that hold all of a contrast's arms, and the sum of the variances
        # of their standardised terms.
        self.count = np.array(len(means)) if shared is None else shared.sum(axis=0)
        self.information = self.count if emphasis is None else self._over_shared(emphasis**2)

    @cached_property
    def thirds(self) -> Floats:
        return np.square(self.noise)

    def _over_shared(self, values: Floats) -> Floats:
        return (values if self.shared is None else values * self.shared).sum(axis=0)

    def combine(self, variances: Floats | None = None) -> Combination:
        """`variances` is terms x columns. By default they are all 1."""
        if variances is None:
            return self._with_unit_variances
        constant = ~(variances.sum(axis=0) > 0)  # any weights do; the variance stays 0
        loads = (variances + constant) * self.terms.weights**2
        spread = np.einsum("tjn,jn->tn", self.noise, np.broadcast_to(loads, self.noise.shape[1:]))
        combination = self._combine(spread)
        return combination._replace(variance=combination.variance * ~constant)

    @cached_property
    def _with_unit_variances(self) -> Combination:
        if self.terms.contrasts.are_pairs:
            return self._combine(self.noise[:, 0] + self.noise[:, 1])
        return self._combine((self.noise * self.terms.weights**2).sum(axis=1))

    def _combine(self, spread: Floats) -> Combination:
        top: Floats | float = 1.0 if self.emphasis is None else self.emphasis
        if self.shared is not None:
            top, spread = top * self.shared, np.maximum(spread, 1e-300, out=spread)
        weights = np.divide(top, np.sqrt(spread, out=spread), out=spread)
        total = weights.sum(axis=0)
        total = np.where(total > 0, total, np.nan)
        estimate = np.einsum("tn,tn->n", weights, self.differences) / total
        return Combination(estimate, self.information / (total * total), weights, total)

    def allow_for(self, variance: Floats, combination: Combination) -> Floats:
        return variance

    def loadings(self, combination: Combination) -> Floats:
        """Terms x columns: what each arm's variance is multiplied by in the estimate's."""
        weights = combination.weights
        sums = np.einsum("tn,tn,tjn->jn", weights, weights, self.noise)
        return sums * self.terms.weights**2 / combination.total**2

    def tails(self, variances: Floats | None, skewness: Floats, excess: Floats) -> Tails:
        """Small cells pass the outcomes' skewness and excess kurtosis on to the estimate."""
        contrast = self.terms.weights
        if variances is None:
            net, gross = self._at_unit_skewness
            net, gross = net * skewness, gross * np.abs(skewness)
        else:
            thirds = np.einsum("tjn,jn->tn", self.thirds, contrast**3 * skewness * variances**1.5)
            net, gross = self._skewness(self.combine(variances).weights, thirds)
        return Tails.of(net, gross, excess * self._kurtosis)

    @cached_property
    def _at_unit_skewness(self) -> tuple[Floats, Floats]:
        if self.terms.contrasts.are_pairs:
            thirds = self.thirds[:, 0] - self.thirds[:, 1]
        else:
            thirds = (self.thirds * self.terms.weights**3).sum(axis=1)
        return self._skewness(self.combine().weights, thirds)

    def _skewness(self, weights: Floats, thirds: Floats) -> tuple[Floats, Floats]:
        for _ in range(3):
            thirds *= weights
        scale = self.information**1.5
        return ratio(thirds.sum(axis=0), scale), ratio(
            np.abs(thirds, out=thirds).sum(axis=0), scale
        )

    @cached_property
    def _kurtosis(self) -> Floats:
        """That of the estimate for an excess of 1 in the outcomes, had the cells been equal."""
        contrast, noise = self.terms.weights, self.noise
        if self.shared is not None:
            noise = noise * self.shared[:, None]
        if self.emphasis is not None:
            noise = noise * self.emphasis[:, None] ** 4
        inverse_counts = (noise.sum(axis=0) * contrast**2).sum(axis=0)
        return ratio(inverse_counts, (np.abs(contrast).sum(axis=0) * self.information) ** 2)


class BatchedOLS(Batches):
    """`by_size` weights each batch's standardised term by the root of the batch's size."""

    def __init__(self, terms: Terms, by_size: bool = False) -> None:
        complete, emphasis = terms.complete, np.sqrt(terms.units.sum(axis=1)) if by_size else None
        self.strata: Floats | None = None  # their shares of a batch; None for a single one
        if terms.cells.count.shape[1] == 1:
            shared = None if complete is None else complete[:, 0]
            means, noise = terms.cell_means[:, 0], terms.inverse_count[:, 0]
        else:
            units = terms.units if complete is None else terms.units * complete
            self.strata = units / np.maximum(units.sum(axis=1, keepdims=True), 1e-300)
            shared = None if complete is None else np.asarray(complete.any(axis=1))
            means = (terms.cell_means * self.strata[:, :, None]).sum(axis=1)
            noise = (terms.inverse_count * self.strata[:, :, None] ** 2).sum(axis=1)
        super().__init__(terms, means, noise, shared, emphasis)

    @cached_property
    def thirds(self) -> Floats:
        if self.strata is None:
            return np.square(self.noise)
        return (self.terms.inverse_count**2 * self.strata[:, :, None] ** 3).sum(axis=1)

    def block_weights(self, combination: Combination) -> Floats:
        """Batches x strata x columns: the weight of each one's own contrast in the estimate."""
        weights = (combination.weights / combination.total)[:, None]
        return weights if self.strata is None else weights * self.strata
