"""Policies that go by each arm's posterior probability of being best."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.options import Option
from bbandits.parsing import Many, number
from bbandits.policies.base import Clipped, Moments, Policy
from bbandits.policies.moments import Pooled
from bbandits.policies.registry import register
from bbandits.policies.shares import even_shares, softmax_shares

FLAT_BETA = (1.0, 1.0)
PRIOR = Option(
    "Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation.",
    Many(number(-1e15, 1e15), 2, 2),
)


@register
@dataclass(frozen=True, kw_only=True)
class Thompson(Clipped):
    """Beta posteriors for 0/1 outcomes, and normal ones for all others."""

    name, title, bayesian = "thompson", "Thompson sampling", True
    prior: Annotated[tuple[float, ...] | None, PRIOR] = None

    @property
    def needs_spread(self) -> bool:
        return not self.binary

    @property
    def reads_tiny(self) -> bool:
        """Whether the losers' probabilities count, however small. A lasting floor hides them."""
        return not self.clipping or self.decay < 1

    def posterior(self, state: Moments) -> tuple[Floats, Floats]:
        """Each arm's two Beta parameters, or its mean and standard deviation."""
        if isinstance(state, Pooled):
            return state.posterior(self.binary)
        if self.binary:
            successes, failures = self.prior or FLAT_BETA
            return state.total + successes, state.count - state.total + failures
        means = state.hopeful_means()
        noise = state.noise(means)
        if self.prior is None:
            return means, np.sqrt(noise / np.maximum(state.count, 1))
        return normal_posterior(state, self.prior, noise)

    def partly_pooled(self, state: Moments, strata: int) -> Pooled:
        """The prior is then that of each arm's mean over the strata."""
        from bbandits.policies.targeted.pooling import pooled_means, pooled_rates

        if self.binary:
            return pooled_rates(state, strata, self.prior or FLAT_BETA, self.exact)
        return pooled_means(state, strata, self.prior, self.exact)

    def probabilities(self, state: Moments, batch: int) -> Floats:
        from bbandits.best import beta_best, normal_best

        if isinstance(state, Pooled):
            return state.best(self.binary, self.exact)
        best = beta_best if self.binary else normal_best
        return best(*self.posterior(state), self.exact, self.reads_tiny)

    def mirrored(self) -> Policy:
        if self.prior is None:
            return self
        first, second = self.prior
        return replace(self, prior=(second, first) if self.binary else (-first, second))

    def check(self, arms: int) -> None:
        super().check(arms)
        if self.prior and self.binary and min(self.prior) < 0.1:
            raise InputError("prior() takes the two parameters of a Beta, each at least 0.1")
        if self.prior and not self.binary and self.prior[1] < 1e-100:
            raise InputError("prior() takes a mean and a standard deviation above 0")


def normal_posterior(
    state: Moments, prior: tuple[float, ...], variance: Floats | float
) -> tuple[Floats, Floats]:
    """Means and standard deviations, from those of the prior and the variance of the noise."""
    weight = variance / prior[1] ** 2
    count = state.count + weight
    return (state.total + weight * prior[0]) / count, np.sqrt(variance / count)


@register
@dataclass(frozen=True, kw_only=True)
class ExplorationSampling(Thompson):
    """Kasy and Sautmann (2021): Thompson's p becomes a share proportional to p(1 - p)."""

    name, title = "exploration", "Exploration sampling"

    @property
    def reads_tiny(self) -> bool:
        return True

    def probabilities(self, state: Moments, batch: int) -> Floats:
        if len(state.count) <= 2:  # p(1 - p) is then the same for both
            return even_shares(*state.count.shape)
        best = super().probabilities(state, batch)
        # The others' sum, since 1 - p rounds to 0 for a clear leader.
        leads = best > 0.5
        others = (best * ~leads).sum(axis=0)
        weights = best * np.where(leads, others, 1 - best)

        # In the limit the leader gets a half, and the others share the rest by their chances.
        resolved = 1e-250 if self.exact and not self.targeted else 1e-4
        decided = np.flatnonzero(others < resolved)
        if decided.size:
            from bbandits.best.tails import beta_log_tails, normal_log_tails

            log_tails = beta_log_tails if self.binary else normal_log_tails
            first, second = (x[:, decided] for x in self.posterior(state))
            chances = log_tails(first, second, best[:, decided].argmax(axis=0))
            weights[:, decided] = softmax_shares(chances, 1.0) + leads[:, decided]
        return weights / weights.sum(axis=0)
