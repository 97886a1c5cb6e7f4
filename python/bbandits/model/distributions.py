"""The distributions of a single outcome. Means and standard deviations are the outcome's own."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints

Mean = float | Floats  # of all the outcomes that are drawn, or of each
_TRIAL_DRAWS = 100_000  # which give the variance of a user's own distribution to about 1%


class Distribution(Protocol):
    def sample(self, rng: Generator, arm: int, mean: Any, size: int, /) -> Floats:
        """`size` outcomes of this arm, whose expectation is `mean`."""


class BuiltIn:
    def variance(self, arm: int, mean: float) -> float:
        raise NotImplementedError

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        """The outcomes at the quantiles of these standard normal numbers."""
        raise NotImplementedError

    def sample(self, rng: Generator, arm: int, mean: Mean, size: int) -> Floats:
        return self.at(rng.standard_normal(size), arm, mean)


def variance_of(distribution: Distribution, arm: int, mean: float) -> float:
    if isinstance(distribution, BuiltIn):
        return distribution.variance(arm, mean)
    return float(np.var(distribution.sample(np.random.default_rng(0), arm, mean, _TRIAL_DRAWS)))


@dataclass(frozen=True)
class Normal(BuiltIn):
    deviations: tuple[float, ...]

    def variance(self, arm: int, mean: float) -> float:
        return self.deviations[arm] ** 2

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        return latent * self.deviations[arm] + mean


@dataclass(frozen=True)
class Bernoulli(BuiltIn):
    def variance(self, arm: int, mean: float) -> float:
        return mean * (1 - mean)

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        from scipy.special import ndtri

        return (latent > -ndtri(np.clip(mean, 0, 1))).astype(float)

    def sample(self, rng: Generator, arm: int, mean: Mean, size: int) -> Floats:
        return (rng.random(size) < mean).astype(float)


@dataclass(frozen=True)
class Lognormal(BuiltIn):
    deviations: tuple[float, ...]

    def variance(self, arm: int, mean: float) -> float:
        return self.deviations[arm] ** 2

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        log1p = np.log1p if isinstance(mean, np.ndarray) else math.log1p
        variance = log1p((self.deviations[arm] / mean) ** 2)
        logs: Floats = latent * np.sqrt(variance) - variance / 2
        return mean * np.exp(logs, out=logs)


@dataclass(frozen=True)
class Poisson(BuiltIn):
    def variance(self, arm: int, mean: float) -> float:
        return mean

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        from scipy.special import ndtr, pdtrik

        return np.nan_to_num(np.ceil(pdtrik(ndtr(latent), mean)))

    def sample(self, rng: Generator, arm: int, mean: Mean, size: int) -> Floats:
        return rng.poisson(mean, size).astype(float)


@dataclass(frozen=True, eq=False)
class Resampled(BuiltIn):
    """Each arm's deviations from its mean in a pilot, drawn with replacement."""

    deviations: tuple[Floats, ...]
    explained: tuple[Floats, ...] | None = None  # the part of each that covariates account for

    def variance(self, arm: int, mean: float) -> float:
        return float(self.deviations[arm].var())

    def rows_at(self, latent: Floats, arm: int) -> Ints:
        from scipy.special import ndtr

        order = np.argsort(self.deviations[arm], kind="stable")
        return order.take((ndtr(latent) * len(order)).astype(np.intp), mode="clip")

    def at(self, latent: Floats, arm: int, mean: Mean) -> Floats:
        return mean + self.deviations[arm].take(self.rows_at(latent, arm))

    def sample(self, rng: Generator, arm: int, mean: Mean, size: int) -> Floats:
        pool = self.deviations[arm]
        return mean + pool.take(rng.integers(len(pool), size=size))
