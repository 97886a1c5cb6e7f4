"""Simulated units who each get probabilities of their own, from their moderators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.allocation import Allocation
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.environments import Population
from bbandits.engine.people import People, draw_people
from bbandits.model.cells import Cells, ModeratedCells
from bbandits.model.design import Design
from bbandits.model.scenario import Scenario
from bbandits.progress import checkpoint

_UNITS_AT_ONCE = 1 << 13  # of all runs: their covariates stay in the processor's cache


class Weighting(NamedTuple):
    """What AIPW reads of a batch, as `History` describes it. All is 1 x arms x runs."""

    probabilities: Floats
    once: Cells
    twice: Cells


class Arrivals(NamedTuple):
    """The units of some runs, as runs x units."""

    arm: Ints
    people: People
    probabilities: Floats  # with a first axis of arms


class ModeratedPopulation(Population):
    """It is also the assignment, since a unit's covariates must be drawn before its arm."""

    def __init__(
        self, design: Design, scenario: Scenario, rng: Generator, policy_rng: Generator
    ) -> None:
        super().__init__(design, scenario, rng)
        self.shared, self.policy_rng = RandomAssignment(design, policy_rng), policy_rng
        self.weighting: list[Weighting] = []
        self.regret: Floats | float = 0.0
        self._drawn: tuple[Cells, Cells]

    def available(self, batch: int) -> Floats | int:
        return self.shared.available(batch)

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        size, runs = self.design.sizes[batch], allocation.shares.shape[2]
        means = self.scenario.means_in(batch, self.design.batches)[0]
        step, parts = max(1, _UNITS_AT_ONCE // size), []
        for first in range(0, runs, step):
            checkpoint()
            self.latest = self._arrivals(allocation, slice(first, first + step), means, batch)
            parts.append(self._summaries(self.latest, means))
        arrays, cells = (zip(*each, strict=True) for each in zip(*parts, strict=True))
        counts, regret, shares = map(_along_runs, arrays)
        learnt, tested, once, twice = (Cells.stack(each, _along_runs) for each in cells)
        self.regret, self._drawn = self.regret + regret, (learnt, tested)
        self.weighting.append(Weighting(shares, once, twice))
        return counts

    def observed(self, counts: Floats) -> Floats:
        return counts

    def both(self, counts: Floats, means: Floats, batch: int) -> tuple[Cells, Cells]:
        return self._drawn

    def _arrivals(self, allocation: Allocation, runs: slice, means: Floats, batch: int) -> Arrivals:
        scenario, shares, size = (
            self.scenario,
            allocation.shares[..., runs],
            self.design.sizes[batch],
        )
        _, arms, count = shares.shape
        x = self.rng.standard_normal((count, size, len(scenario.slopes)))
        if allocation.model is None:
            counts = self.shared.counts(Allocation(shares, size, None), batch)[0].T.astype(np.intp)
            arm = np.tile(np.arange(arms), count).repeat(counts.ravel()).reshape(count, size)
            arm = self.policy_rng.permuted(arm, axis=1)
            probabilities = np.broadcast_to(shares[0][..., None], (arms, count, size))
        else:
            probabilities = allocation.model.in_runs(x, runs)
            ends = probabilities.cumsum(axis=0, dtype=float)
            arm = (self.policy_rng.random((count, size)) * ends[-1] >= ends[:-1]).sum(axis=0)

        flat, parts = x.reshape(count * size, -1), np.zeros((4, count * size))
        for k in range(arms):
            rows = np.flatnonzero(arm == k)
            drawn = draw_people(scenario, self.rng, k, means, len(rows), flat.take(rows, axis=0))
            for part, values in zip(parts, drawn[:2] + drawn[3:], strict=True):
                if values is not None:
                    part[rows] = values
        outcome, explained, early, took_up = parts.reshape(4, count, size)
        if scenario.attrition:
            lost = self.rng.random(arm.shape) < scenario.attrition
            outcome[lost] = early[lost] = np.nan
        extras = (early if scenario.early else None), (took_up if scenario.takeup else None)
        return Arrivals(arm, People(outcome, explained, x, *extras), probabilities)

    def _summaries(self, arrivals: Arrivals, means: Floats) -> tuple[list[Floats], list[Cells]]:
        arm, people, probabilities = arrivals
        assert people.covariates is not None
        runs, shape = len(arm), (1, self.design.arms, len(arm))
        cell, known = arm * runs + np.arange(runs)[:, None], ~np.isnan(people.outcome)
        counts = np.bincount(cell.ravel(), minlength=runs * shape[1]).reshape(shape).astype(float)
        gaps = self.scenario.personal_gaps(self.design, means, people.covariates)
        regret = np.take_along_axis(gaps, arm[None], axis=0)[0].sum(axis=1)

        inverse = 1 / np.maximum(probabilities, 1e-100, dtype=float)
        harmonic = known.sum(axis=1).clip(1) / (inverse * known).sum(axis=2).clip(1)
        weight = np.take_along_axis(inverse, arm[None], axis=0)[0][known]
        cell, adjusted = cell[known], (people.outcome - people.explained)[known]
        tested, once, twice = (
            Cells.from_rows(cell, adjusted, shape, w) for w in (None, weight, weight * weight)
        )
        assert twice.squares is not None
        twice = replace(twice, squares=twice.squares + twice.count * (twice.mean - once.mean) ** 2)
        taught = people.outcome if people.early is None else people.early
        learnt = Cells.from_rows(cell, taught[known], shape)
        learnt = ModeratedCells.of(learnt, arm, people.covariates, taught)
        return [counts, regret, harmonic[None]], [learnt, tested, once, twice]


def _along_runs(parts: Sequence[Floats]) -> Floats:
    return np.concatenate(parts, axis=-1)
