"""Environments that draw a scenario's cells for many runs, without keeping any unit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.binomial import binomial
from bbandits.engine.clusters import cluster_outcomes, rate_cells
from bbandits.engine.loop import News
from bbandits.engine.people import Baseline, People, draw_people, sample
from bbandits.engine.variates import standard_normal
from bbandits.errors import InputError
from bbandits.model.cells import Cells, ClusterCells, grouped_sums
from bbandits.model.design import Design
from bbandits.model.scenario import Scenario
from bbandits.progress import checkpoint

_CHUNK = 1 << 15  # outcomes drawn at once: they stay in the processor's cache
_MOST_TABULATED_RATES = 12


class Population:
    """Draws every person's outcome, in chunks. Subclasses draw whole cells instead."""

    is_real = False
    latest: Any = None  # the last batch's rows, where they are not drawn cell by cell

    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        self.design, self.scenario, self.rng = design, scenario, rng
        self.largest = max(design.sizes) if design.has_fixed_sizes else sum(design.sizes)
        self._means = scenario.means_in(0, design.batches)
        self._pending: dict[int, Cells] = {}
        self.teaches_tested = scenario.teaches_adjusted(design.policy)
        self.baseline = self.baseline_at(self._means)

    def draw(self, counts: Floats, batch: int) -> Cells:
        scenario = self.scenario
        means = scenario.means_in(batch, self.design.batches) if scenario.drift else self._means
        if scenario.drift and self.baseline:
            self.baseline = self.baseline_at(means)
        learnt, tested = self.both(self.observed(counts), means, batch)
        self._pending[batch] = tested if self.teaches_tested else learnt
        return tested

    def baseline_at(self, means: Floats) -> Baseline | None:
        r2 = self.scenario.r2
        return Baseline(r2, means, self.scenario.deviations(means)) if r2 else None

    def both(self, counts: Floats, means: Floats, batch: int) -> tuple[Cells, Cells]:
        """The cells of the outcome that a policy can see, and of the one that is tested."""
        cells = self.cells(counts, means, batch)
        return cells, self.adjusted(cells)

    def adjusted(self, cells: Cells) -> Cells:
        return self.baseline.adjusted(self.rng, cells) if self.baseline else cells

    def put_off_spreads(self) -> None:
        """Allows `draw` to leave out the squares that nothing reads before the end."""

    def later_squares(self, df: Floats, arm: int, batches: slice | None) -> Floats:
        """Those that `draw` left out: of an arm's cells in these batches, or of all as one."""
        raise NotImplementedError

    def later_moments(self, count: Floats) -> dict[str, Floats]:
        """The sums of the cubes and the fourth powers that went with those, if they matter."""
        return {}

    def news(self, batch: int) -> News:
        due = batch - 1 - min(self.scenario.delay, self.design.batches)
        return [(due, self._pending.pop(due))] if due >= 0 else []

    def observed(self, counts: Floats) -> Floats:
        """The units whose outcomes will be known. Within a cluster, people drop out one by one."""
        if not self.scenario.attrition or self.scenario.clusters:
            return counts
        seen = binomial(self.rng, counts.ravel(), 1 - self.scenario.attrition, self.largest)
        return seen.reshape(counts.shape)

    def cells(self, counts: Floats, means: Floats, batch: int) -> Cells:
        chunks = [self.summary(units, x.outcome) for units, x in self.chunks(counts, means)]
        return _joined(chunks, counts)

    def chunks(self, counts: Floats, means: Floats) -> Iterator[tuple[Floats, People]]:
        """Cell after cell, some runs' counts and their people."""
        step = max(1, _CHUNK // (self.largest * self.scenario.people_per_unit))
        for stratum, arm in np.ndindex(means.shape):
            for first in range(0, counts.shape[-1], step):
                checkpoint()
                units = counts[stratum, arm, first : first + step]
                yield units, self.people(arm, means[stratum], int(units.sum()))

    def people(self, arm: int, means: Floats, units: int) -> People:
        """With clusters, the outcomes are units x people, and NaN for those who dropped out."""
        scenario, rng, mean = self.scenario, self.rng, means[arm]
        if scenario.clusters is None:
            return draw_people(scenario, rng, arm, means, units)
        draw = partial(sample, scenario, rng, arm, mean)
        outcomes = cluster_outcomes(scenario, draw, mean, units, rng)
        if scenario.attrition:
            outcomes[rng.random(outcomes.shape) < scenario.attrition] = np.nan
        return People(outcomes)

    def summary(self, count: Floats, outcomes: Floats) -> Cells:
        """The cells of units that come cell after cell. An outcome may be NaN in a row of them."""
        rows = outcomes
        if outcomes.ndim == 1:
            cells = Cells.from_grouped(count, outcomes)
        else:
            people = np.isfinite(rows).sum(axis=1).astype(float)
            seen = people > 0
            known = grouped_sums(count)(seen.astype(float))
            means = np.nansum(rows[seen], axis=1) / people[seen]
            cells = Cells.from_grouped(known, means)
            if self.scenario.clusters:
                cells = ClusterCells.of(cells, people[seen], means, grouped_sums(known))
        if not self.design.policy.needs_range:
            return cells
        cell = np.arange(count.size).repeat(count.astype(np.intp).ravel())
        cell = cell.repeat(rows.size // max(len(cell), 1))
        low, high = np.full(count.size, np.inf), np.full(count.size, -np.inf)
        np.fmin.at(low, cell, rows.ravel())
        np.fmax.at(high, cell, rows.ravel())
        return replace(cells, low=low.reshape(count.shape), high=high.reshape(count.shape))


def _joined(chunks: list[Cells], counts: Floats) -> Cells:
    return Cells.stack(chunks, np.concatenate).map(lambda part: part.reshape(counts.shape))


class PairedPopulation(Population):
    """People whose tested outcome is adjusted by their own covariates, or is a later one."""

    def both(self, counts: Floats, means: Floats, batch: int) -> tuple[Cells, Cells]:
        learnt, tested = [], []
        for units, people in self.chunks(counts, means):
            tested.append(self.summary(units, people.outcome - people.explained))
            if self.design.policy.learns and not self.teaches_tested:
                seen = people.outcome if people.early is None else people.early
                learnt.append(self.summary(units, seen))
        return _joined(learnt or tested, counts), self.adjusted(_joined(tested, counts))


class NormalPopulation(Population):
    """A cell's total is normal, and its spread an independent chi-square.

    Partial take-up makes the outcomes a mixture of two normals, which is taken for one.
    """

    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        super().__init__(design, scenario, rng)
        self.deviations = self.tested_deviations = _over_strata(scenario.deviations(self._means))
        if self.baseline:
            self.tested_deviations = _over_strata(self.baseline.adjusted_sd)
        if self.teaches_tested:  # nothing reads the raw outcome
            self.deviations, self.baseline = self.tested_deviations, None
        # Spreads have a stream of their own, so that totals are the same with or without them.
        self.spread_rng = rng.spawn(1)[0]
        self.needs_spread, self.is_put_off = design.needs_spread, False

    def put_off_spreads(self) -> None:
        self.is_put_off = True

    def adjusted(self, cells: Cells) -> Cells:
        """The squares that the policy read say next to nothing of the adjusted ones."""
        if self.baseline and self.is_put_off:
            cells = Cells(cells.count, cells.total)
        return super().adjusted(cells)

    def cells(self, counts: Floats, means: Floats, batch: int) -> Cells:
        total, root = standard_normal(self.rng, counts.shape), np.sqrt(counts)
        total *= self.deviations
        total += root * means[..., None]
        total *= root
        if not self.needs_spread:
            return Cells(counts, total)
        return Cells(counts, total, self._squares(np.maximum(counts - 1, 0), self.deviations))

    def squares(self, df: Floats, arms: list[int] | slice) -> Floats:
        """Of the tested outcome. Chi-squares add, so one draw can stand for all an arm's cells."""
        return self._squares(df, self.tested_deviations[arms])

    def later_squares(self, df: Floats, arm: int, batches: slice | None) -> Floats:
        return self.squares(df, [arm])

    def _squares(self, df: Floats, deviations: Floats) -> Floats:
        return 2 * deviations**2 * self.spread_rng.standard_gamma(df / 2)


def _over_strata(deviations: Floats) -> Floats:
    """Arms x 1. They differ between the strata only by what take-up adds."""
    return np.sqrt(np.square(deviations).mean(axis=0))[:, None]


class BernoulliPopulation(Population):
    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        super().__init__(design, scenario, rng)
        self.needs_spread = design.needs_spread or self.baseline is not None
        self.raw_squares: list[Floats] | None = None  # of each batch, once spreads are put off
        self.successes: Floats | float = 0.0  # of all those batches
        # A table pays for itself only if its rate is used again and again.
        rates = len(np.unique(scenario.means))
        self.tabulated = not scenario.drift and rates <= _MOST_TABULATED_RATES

    def cells(self, counts: Floats, means: Floats, batch: int) -> Cells:
        if self.scenario.clusters:
            return rate_cells(counts, means, self.scenario.clusters, self.rng)
        if self.tabulated:
            total = np.empty_like(counts)
            for cell, rate in np.ndenumerate(means):
                total[cell] = binomial(self.rng, counts[cell], float(rate), self.largest)
        else:
            total = self.rng.binomial(counts.astype(np.intp), means[..., None]).astype(float)
        squares = total - total * total / np.maximum(counts, 1) if self.needs_spread else None
        if self.raw_squares is not None and squares is not None:
            self.raw_squares.append(squares)
            self.successes = self.successes + total
            return Cells(counts, total)
        cells = Cells(counts, total, squares)
        return _with_higher_moments(cells) if self.baseline else cells

    def put_off_spreads(self) -> None:
        scenario = self.scenario
        if self.baseline and not (self.design.needs_spread or scenario.drift or scenario.clusters):
            self.raw_squares, self.spread_rng = [], self.rng.spawn(1)[0]

    def later_squares(self, df: Floats, arm: int, batches: slice | None) -> Floats:
        assert self.baseline and self.raw_squares
        raw = np.zeros(df.shape)  # a rule may have left the last batches out
        for place, squares in enumerate(self.raw_squares[batches or slice(None)]):
            raw[place if batches else 0] += squares[:, [arm]] if batches else squares[0, arm]
        return self.baseline.squares(self.spread_rng, raw, df, [arm]).reshape(df.shape)

    def later_moments(self, count: Floats) -> dict[str, Floats]:
        if not (self.baseline and self.raw_squares):
            return {}
        raw = Cells(count, np.asarray(self.successes), np.sum(self.raw_squares, axis=0))
        cubes, fourths = self.baseline.higher(_with_higher_moments(raw), len(self.raw_squares))
        return {"cubes": cubes, "fourths": fourths}


def _with_higher_moments(cells: Cells) -> Cells:
    """Of 0/1 outcomes. Once those are adjusted, only these tell the test that they are skewed."""
    assert cells.squares is not None
    rate = cells.mean
    cubes, fourths = cells.squares * (1 - 2 * rate), cells.squares * (1 - 3 * rate * (1 - rate))
    return replace(cells, cubes=cubes, fourths=fourths)


class OwnPopulation(Population):
    """A user's scenario, which is handed every unit."""

    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        super().__init__(design, scenario, rng)
        self.state: Any = None

    def observed(self, counts: Floats) -> Floats:
        return counts

    def cells(self, counts: Floats, means: Floats, batch: int) -> Cells:
        own, (_, arms, runs) = self.scenario.own, counts.shape
        assert own is not None
        if batch == 0 and hasattr(own, "start"):
            self.state = own.start(self.rng, runs)
        units = counts[0].T.astype(np.intp)
        running = units.any(axis=1)
        units[~running, 0] = self.design.sizes[batch]  # a run that has stopped fills its row
        arm = np.tile(np.arange(arms), runs).repeat(units.ravel()).reshape(runs, -1)
        arm = self.rng.permuted(arm, axis=1)
        answer = own.outcomes(self.state, self.rng, arm, means[0][arm], batch)
        arm, outcome, *person = self._checked(
            answer if type(answer) is tuple else (arm, answer), runs
        )
        if self.scenario.attrition:
            outcome[self.rng.random(outcome.shape) < self.scenario.attrition] = np.nan
        self.latest = arm, outcome, *person
        seen = ~np.isnan(outcome) & running[:, None]
        cell = arm * runs + np.arange(runs)[:, None]
        return Cells.from_rows(cell[seen], outcome[seen], counts.shape)

    def _checked(self, answer: tuple[Any, ...], runs: int) -> list[Floats]:
        parts: list[Ints] = [np.array(part) for part in answer]
        shapes = {part.shape for part in parts}
        if len(parts) not in (2, 3) or len(shapes) > 1 or parts[0].shape[:-1] != (runs,):
            raise InputError(
                "scenario() must return outcomes, (arm, outcome) or (arm, outcome, person), "
                "as arrays of one shape with a row for each run"
            )
        arm, outcome = parts[0], parts[1].astype(float)
        if not np.isin(arm, np.arange(self.design.arms)).all():
            raise InputError(f"scenario() must return arms from 0 to {self.design.arms - 1}")
        known = outcome[~np.isnan(outcome)]
        if np.isinf(known).any():
            raise InputError("scenario() must return finite outcomes, or NaN for unknown ones")
        if self.scenario.zero_one and not np.isin(known, (0, 1)).all():
            raise InputError(
                "scenario() returned outcomes other than 0 and 1: set distribution() to normal"
            )
        return [arm.astype(np.intp), outcome, *parts[2:]]


def population(design: Design, scenario: Scenario, rng: Generator) -> Population:
    if scenario.own is not None:
        return OwnPopulation(design, scenario, rng)
    if not scenario.has_cell_form(design):
        return (PairedPopulation if scenario.draws_pairs else Population)(design, scenario, rng)
    return (BernoulliPopulation if scenario.zero_one else NormalPopulation)(design, scenario, rng)
