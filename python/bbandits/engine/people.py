"""Simulated people who have more than an outcome: covariates, take-up, or an early outcome."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats
from bbandits.engine.variates import standard_normal
from bbandits.errors import InputError
from bbandits.model.cells import Cells
from bbandits.model.distributions import Bernoulli, BuiltIn, Mean, Resampled
from bbandits.model.scenario import Scenario


class People(NamedTuple):
    outcome: Floats
    explained: Floats | float = 0.0  # the covariates' part of it, which the analysis takes out
    covariates: Floats | None = None  # people x covariates
    early: Floats | None = None
    took_up: Floats | None = None


def sample(scenario: Scenario, rng: Generator, arm: int, mean: Mean, size: int) -> Floats:
    outcomes = np.asarray(scenario.distribution.sample(rng, arm, mean, size), float)
    if outcomes.shape != (size,) or not np.isfinite(outcomes).all():
        raise InputError(f"distribution() must give the {size} finite numbers it is asked for")
    return outcomes


def draw_people(
    scenario: Scenario, rng: Generator, arm: int, means: Floats, size: int, x: Floats | None = None
) -> People:
    """Of one arm. `means` are those of all the arms, and `x` holds covariates that were drawn."""
    mean, distribution, early = means[arm], scenario.distribution, scenario.early
    explained: Floats | float = 0.0
    took_up, takeup = None, scenario.takeup
    if takeup:
        took_up = (rng.random(size) < takeup.shares[arm]) * float(arm != takeup.reference)
        mean = np.clip(takeup.of_people(means, arm, took_up), *scenario.bounds)
    if scenario.slopes:
        slopes = np.array(scenario.slopes)
        x = rng.standard_normal((size, len(slopes))) if x is None else x
        if takeup and took_up is not None:
            mean = scenario.moved(mean, takeup.of_people((x @ slopes).T, arm, took_up))
        else:
            mean = scenario.moved(mean, x @ slopes[:, arm])
        explained = x @ slopes.mean(axis=1)

    is_tied = early is not None and early.correlation != 0
    latent = rng.standard_normal(size) if is_tied else np.zeros(1)
    if isinstance(distribution, Resampled) and distribution.explained:
        pool = distribution.deviations[arm]
        rows = distribution.rows_at(latent, arm) if is_tied else rng.integers(len(pool), size=size)
        outcome, explained = mean + pool.take(rows), distribution.explained[arm].take(rows)
        x = explained[:, None]  # one index stands for all the pilot's covariates
    elif is_tied and isinstance(distribution, BuiltIn):
        outcome = distribution.at(latent, arm, mean)
    else:
        outcome = sample(scenario, rng, arm, mean, size)
    if early is None:
        return People(outcome, explained, x, None, took_up)
    rho = early.correlation
    latent = rho * latent + math.sqrt(1 - rho * rho) * rng.standard_normal(size)
    return People(outcome, explained, x, Bernoulli().at(latent, arm, early.rates[arm]), took_up)


class Baseline:
    """The covariate that stands for r2(): x = rho (y - mean)/sd + sqrt(1 - rho^2) e, rho^2 = R^2.

    With e standard normal, x has the mean 0 and the variance 1 in every arm, and explains R^2 of
    the variance of y, whatever its distribution. The analysis takes out b x, with one slope for all
    arms, b = rho times their average sd. So the adjusted outcome is

        y - b x = mean + c (y - mean) + s e,  with c = 1 - b rho/sd and s = b sqrt(1 - rho^2).

    Arrays are strata x arms, and y is a randomization unit's outcome.
    """

    def __init__(self, r2: float, means: Floats, deviations: Floats) -> None:
        self.means, self.sd = means, deviations
        # An outcome that does not vary leaves x nothing but e.
        self.rho = math.sqrt(r2) * (deviations > 0)
        self.scale = self.rho / np.where(deviations > 0, deviations, 1)
        b = math.sqrt(r2) * deviations.mean()
        self.c, self.s = 1 - b * self.scale, b * np.sqrt(1 - self.rho**2)

    @property
    def adjusted_sd(self) -> Floats:
        return np.hypot(self.c * self.sd, self.s)

    def covariate(self, rng: Generator, stratum: int, arm: int, outcomes: Floats) -> Floats:
        """Where the outcome is unknown, x is drawn as it is spread over all units."""
        at, e = (stratum, arm), rng.standard_normal(len(outcomes))
        x = self.scale[at] * (outcomes - self.means[at]) + math.sqrt(1 - self.rho[at] ** 2) * e
        return np.where(np.isnan(outcomes), e, x)

    def adjusted(self, rng: Generator, cells: Cells) -> Cells:
        """The cells of y - b x, drawn whole from those of y."""
        count, squares, c, s = cells.count, cells.squares, self.c[..., None], self.s[..., None]
        total, part = standard_normal(rng, count.shape), np.sqrt(count)
        total *= part
        total *= s
        total += np.multiply(cells.total, c, out=part)
        total += np.multiply(count, (1 - c) * self.means[..., None], out=part)
        if squares is None:
            return Cells(count, total)
        adjusted = self.squares(rng, squares, np.maximum(count - 1, 0), slice(None))
        if cells.cubes is None or cells.fourths is None:
            return Cells(count, total, adjusted)
        return Cells(count, total, adjusted, *self.higher(cells, 1))

    def higher(self, raw: Cells, batches: int) -> tuple[Floats, Floats]:
        """The expected cubes and fourth powers of y - b x, within the cells of so many batches."""
        assert raw.squares is not None and raw.cubes is not None and raw.fourths is not None
        count, c, s = raw.count, self.c[..., None], self.s[..., None]
        noise = s * s * np.maximum(count - batches, 0) / np.maximum(count, 1)
        fourths = c**4 * raw.fourths + 3 * noise * (2 * c * c * raw.squares + noise * count)
        return c**3 * raw.cubes, fourths

    def squares(self, rng: Generator, raw: Floats, df: Floats, arms: list[int] | slice) -> Floats:
        """The sums of squares of y - b x, from those of y.

        Of e's degrees of freedom, one lies along the deviations of y, and the others across them.
        """
        c, s = self.c[:, arms, None], self.s[:, arms, None]
        along = c * np.sqrt(raw) + s * rng.standard_normal(df.shape) * (df > 0)
        return along * along + 2 * s * s * rng.standard_gamma(np.maximum(df - 1, 0) / 2)
