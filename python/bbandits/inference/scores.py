"""Each unit's AIPW score for every arm: an unbiased guess at its outcome, had it got that arm.

    Gamma[i,k] = m[k](x[i]) + 1(i got k) (y[i] - m[k](x[i]))/e[i,k]

e is the unit's probability of the arm, and m a model of the outcome. The units are taken in steps,
in the order of time, and a step's m comes from the earlier ones. So a poor model adds noise and no
bias (Hadad, Hirshberg, Zhan, Wager and Athey 2021).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.constants import FEWEST_STEPS, MOST_STEPS
from bbandits.inference.outcome_model import predictions


@dataclass(frozen=True, eq=False)
class Trial:
    """The units whose outcomes are known. Every array has a row for each."""

    batch: Ints
    arm: Ints
    y: Floats
    received: Floats  # the probability of its own arm
    e: Floats  # of every arm. It sets only weights, so where it is unknown a mean will do
    x: Floats  # standardized covariates; there may be none
    weight: Floats  # how many units it stands for
    cluster: Ints | None = None  # where the units of one were assigned separately

    def __getitem__(self, rows: Ints) -> "Trial":
        return replace(self, **{name: x[rows] for name, x in vars(self).items() if x is not None})

    def by_whole_clusters(self, cluster: Ints, seed: int) -> "Trial":
        """Its batches are then groups of clusters, in the order in which those first came.

        A person who returns must not judge a rule that their own outcomes helped to choose.
        """
        first = np.full(cluster.max() + 1, self.batch.max() + 1.0)
        np.minimum.at(first, cluster, self.batch)
        order = np.argsort(first + np.random.default_rng(seed).random(len(first)))
        sizes, group = np.bincount(cluster, self.weight)[order], np.empty(len(first), int)
        group[order] = (sizes.cumsum() - sizes) * FEWEST_STEPS // sizes.sum()
        return replace(self, batch=group[cluster], cluster=cluster)


@dataclass(frozen=True, eq=False)
class Scores:
    trial: Trial  # in the order of the steps
    steps: list[slice]
    rows: Ints  # each unit's row in the trial that was given

    @classmethod
    def of(cls, trial: Trial, seed: int | None = None) -> "Scores":
        """Small batches join in a step. With a `seed`, large ones are cut into steps at random."""
        sizes = np.bincount(trial.batch, trial.weight)
        first = (sizes.cumsum() - sizes) * MOST_STEPS // sizes.sum()
        step = first[trial.batch] * FEWEST_STEPS
        rows, weight = np.arange(len(step)), trial.weight
        if seed is not None and trial.cluster is None:
            parts = np.ceil(FEWEST_STEPS * sizes / sizes.sum())[trial.batch]
            rows, part, weight = _random_parts(trial, parts, seed)
            step = step[rows] + part
        order = np.argsort(step, kind="stable")
        ends = (np.flatnonzero(np.diff(step[order], append=np.inf)) + 1).tolist()
        ordered = replace(trial[rows[order]], weight=weight[order])
        return cls(ordered, list(map(slice, [0, *ends], ends)), rows[order])

    @cached_property
    def predicted(self) -> Floats:
        """Units x arms: m, at the level of its step, so that drift adds no noise."""
        trial = self.trial
        m = predictions(self.steps, trial.arm, trial.y, trial.x, trial.weight, trial.e.shape[1])
        left = trial.y - m[np.arange(len(m)), trial.arm]
        return m + self.step_means(left, trial.weight)[:, None]

    @cached_property
    def residuals(self) -> Floats:
        return self.trial.y - self.predicted[np.arange(len(self.rows)), self.trial.arm]

    @cached_property
    def gamma(self) -> Floats:
        own, gamma = (np.arange(len(self.rows)), self.trial.arm), self.predicted.copy()
        gamma[own] += self.residuals / self.trial.received
        return gamma

    @cached_property
    def inverse(self) -> Floats:
        """1/e, by which a score's variance grows; infinite for an arm that was out of reach."""
        e = self.trial.e
        return np.divide(1, e, out=np.full(e.shape, np.inf), where=e > 1e-100)

    @cached_property
    def weighted(self) -> Floats:
        """h Gamma, for learning a rule (Zhan, Ren, Athey and Zhou 2024).

        h is one over the root of the step's mean 1/e, so that every unit adds the same noise.
        """
        in_reach, weight = np.isfinite(self.inverse), self.trial.weight
        noise = np.where(in_reach, self.inverse, 0).sum(axis=1) / in_reach.sum(axis=1)
        return self.gamma * (weight / np.sqrt(self.step_means(noise, weight)))[:, None]

    @cached_property
    def step(self) -> Ints:
        return np.arange(len(self.steps)).repeat([step.stop - step.start for step in self.steps])

    def step_means(self, values: Floats, weight: Floats) -> Floats:
        """For each unit, the weighted mean of its step."""
        return ratio(*(np.bincount(self.step, x) for x in (weight * values, weight)))[self.step]

    def arms_among(self, units: int) -> Ints:
        """Those that any of the first so many units got."""
        return np.flatnonzero(np.bincount(self.trial.arm[:units]))


def _random_parts(trial: Trial, parts: Floats, seed: int) -> tuple[Ints, Ints, Floats]:
    """Rows, the part of its batch that each falls in, and how many of its units do.

    The draws are dealt in an order of the data's own, so that sorting a file changes nothing.
    """
    columns = (trial.y, trial.arm, trial.batch, *trial.x.T, trial.received, trial.weight)
    key = sum(np.sqrt(j + np.pi) * column for j, column in enumerate(columns))
    order = np.argsort(key, kind="stable")
    chances = (np.arange(FEWEST_STEPS) < parts[order, None]) / parts[order, None]
    counts = np.random.default_rng(seed).multinomial(
        trial.weight[order].astype(int), chances[:, ::-1]
    )
    rows, part = np.nonzero(counts)
    return order[rows], FEWEST_STEPS - 1 - part, counts[rows, part].astype(float)
