"""The randomization test of each of many simulated experiments, from which its power follows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, Ints
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.blocks import Block
from bbandits.engine.environments import NormalPopulation, population
from bbandits.engine.loop import play
from bbandits.engine.recorded import recorded_run
from bbandits.inference.constants import POWER_DOUBTS
from bbandits.inference.constants import POWER_DRAWS as POWER_DRAWS
from bbandits.inference.randomization import Pair
from bbandits.inference.randomization_outcomes import Tested
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.record import Record, RecordedBatch
from bbandits.model.scenario import Scenario

_CELLS_AT_ONCE = 1_000_000


def randomization_p(
    design: Design,
    scenario: Scenario,
    block: Block,
    pairs: Sequence[tuple[int, int]],
    null: float = 0.0,
    alpha: float = 0.05,
    draws: int = POWER_DRAWS,
    stationary: bool = False,
    tests: int = 1,
) -> Floats:
    """Pairs x the block's kept runs; a test rejects where p <= alpha.

    A run's draws end once its p-value is clearly above `alpha`, or clearly below the least level
    of a family of so many `tests`. Where cells say all that matters, the runs are those that
    `simulate` gives for this block.
    """
    levels = np.array([alpha / tests, alpha])
    by_cells = scenario.has_cell_form(design) and scenario.tests_what_it_teaches(design.policy)
    if not by_cells or (scenario.clusters and scenario.zero_one):
        p = np.empty((len(pairs), block.kept))
        for run in range(block.kept):
            record, outcome = recorded_run(design, scenario, _part(block, run, 1))
            as_run = replace(design, sizes=design.sizes[: len(record.batches)])
            for row, arms in enumerate(pairs):
                pair = Pair(as_run, record, arms, stationary, Tested(record, outcome))
                p[row, run] = staged_p(pair, null, levels, draws, _part(block, block.kept + run, 1))
        return p
    # A study rounds each stratum's counts by itself, and so must the draws.
    design = replace(design, rounded_by_stratum=design.batches)
    nested = _Nested(design, scenario, *_of_cells(design, scenario, block), block, null, stationary)
    return np.array([nested.p_values(pair, levels, draws) for pair in pairs])


def _part(block: Block, number: int, runs: int) -> Block:
    """With a seed that no user can type, and no other part has."""
    return Block(block.seed + ((number + 1) << 48), block.index, runs, runs)


def _stages(first: float, growth: float, draws: int) -> list[int]:
    """The draws that each stage adds."""
    ends = [max(int(first), 2)]
    while ends[-1] * growth < 0.9 * draws:
        ends.append(int(ends[-1] * growth))
    return np.diff([0, *(end for end in ends if end < draws), draws]).tolist()


def _is_open(exceeding: Floats, made: Floats, levels: Floats) -> Bools:
    """Whether the p-value could well lie between the two levels, given so many of the draws."""
    at_most = special.bdtr(exceeding, made.astype(int), levels[0])
    at_least = special.bdtr(made - exceeding, made.astype(int), 1 - levels[1])
    return (at_most > POWER_DOUBTS[0]) & (at_least > POWER_DOUBTS[1])


def _p_values(
    pair: Pair, draw: Callable[[Ints, int], Floats], null: float, levels: Floats, stages: list[int]
) -> Floats:
    """`draw` gives so many draws of the score, x some of the pair's runs."""
    observed, sides = pair.score(null), pair.sides(null)
    tails, made = np.zeros((2, len(observed))), np.zeros(len(observed))
    runs = np.flatnonzero(np.isfinite(observed))
    for stage in stages:
        if not len(runs):
            break
        tails[:, runs] += pair.in_tails(null, observed[runs], draw(runs, stage))
        made[runs] += stage
        runs = runs[_is_open(tails[:, runs].min(axis=0), made[runs], levels / sides)]
    p = np.minimum(sides * (1 + tails.min(axis=0)) / (1 + made), 1)
    return np.where(np.isnan(observed), np.nan, p)


def staged_p(pair: Pair, null: float, levels: Floats, draws: int, block: Block) -> float:
    """Of one experiment, with no more draws than place it below, between or above two levels."""
    parts = count()

    def draw(runs: Ints, stage: int) -> Floats:
        own = Block(block.seed, block.index + (next(parts) << 32), stage, stage)
        return pair.draws([null], own).T

    # Few and long stages, since a single run pays for each in full.
    return float(_p_values(pair, draw, null, levels, _stages(4 / levels[1], 2.5, draws))[0])


def _of_cells(design: Design, scenario: Scenario, block: Block) -> tuple[Floats, Cells]:
    """The units assigned and their cells, as batches x strata x arms x runs."""
    environment_rng, policy_rng = block.streams()
    environment = population(design, scenario, environment_rng)
    steps = list(play(design, environment, RandomAssignment(design, policy_rng), block.runs))
    cells = Cells.stack([step.cells for step in steps])
    if cells.squares is None:
        squares = cells.total * (1 - cells.mean)
        if isinstance(environment, NormalPopulation):
            squares = environment.squares(np.maximum(cells.count - 1, 0), slice(None))
        cells = replace(cells, squares=squares)
    return np.array([step.counts for step in steps]), cells


class _Nested:
    """Many runs side by side, each repeated once for each of its draws."""

    def __init__(
        self,
        design: Design,
        scenario: Scenario,
        assigned: Floats,
        cells: Cells,
        block: Block,
        null: float,
        stationary: bool,
    ) -> None:
        self.design, self.scenario, self.cells = design, scenario, cells
        self.assigned = assigned
        self.block, self.null, self.stationary = block, null, stationary
        self.parts = count(1)

    def _pair(self, arms: tuple[int, int], runs: Ints) -> Pair:
        cells, delay = self.cells.map(lambda part: part.take(runs, axis=-1)), self.scenario.delay
        batches = [
            RecordedBatch(
                self.assigned[batch].take(runs, axis=-1), [cells[batch]], {batch + 1 + delay: 0}
            )
            for batch in range(len(cells.count))
        ]
        record = Record(batches, binary=self.scenario.binary, is_real=False)
        return Pair(self.design, record, arms, self.stationary)

    def p_values(self, arms: tuple[int, int], levels: Floats, draws: int) -> Floats:
        def draw(runs: Ints, stage: int) -> Floats:
            step, parts = max(1, _CELLS_AT_ONCE // (self.cells.count[..., 0].size * stage)), []
            for some in np.split(runs, range(step, len(runs), step)):
                block = _part(self.block, next(self.parts), stage * len(some))
                scores = self._pair(arms, np.tile(some, stage)).draws([self.null], block)
                parts.append(scores.reshape(stage, -1))
            return np.hstack(parts)

        everyone = self._pair(arms, np.arange(self.block.kept))
        return _p_values(everyone, draw, self.null, levels, _stages(0.4 / levels[1], 1.5, draws))
