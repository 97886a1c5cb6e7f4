"""Many simulated experiments, of which no more is kept than their tests will read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.blocks import Block
from bbandits.engine.environments import Population, population
from bbandits.engine.loop import Assignment, play
from bbandits.engine.moderated import ModeratedPopulation, Weighting
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.history import History
from bbandits.model.scenario import Scenario
from bbandits.model.stopping import Status

# With so many degrees of freedom in an arm's smallest cells, a variance of normal outcomes that
# is taken cell by cell is as good as the pooled one, and one draw can stand for all the cells.
_ENOUGH_DF = 80
_CELLS_AT_ONCE = 100_000
_MOMENTS = ("count", "total", "squares", "cubes", "fourths")


@dataclass(frozen=True)
class Runs:
    history: History
    assigned: Floats  # strata x arms x runs: the units of all batches
    outcomes: Cells  # strata x arms x runs: the outcomes of all batches; squares are within them
    status: Status
    regret: Floats | None = None  # where it does not follow from the counts


def simulate(
    design: Design, scenario: Scenario, block: Block, arms: Sequence[int], shares: bool = False
) -> Runs:
    """`arms` are kept batch by batch, and with `shares` so are their probabilities."""
    environment_rng, policy_rng = block.streams()
    environment = population(design, scenario, environment_rng)
    assignment: Assignment = RandomAssignment(design, policy_rng)
    if design.by_unit:
        environment = assignment = ModeratedPopulation(
            design, scenario, environment_rng, policy_rng
        )
    environment.put_off_spreads()
    strata, runs, kept = len(design.strata), block.runs, list(arms)
    shape = design.batches, strata, len(kept), runs
    names = ("count", "total") if scenario.binary else _MOMENTS
    is_plain = strata == 1 and design.has_fixed_sizes
    is_plain &= not scenario.attrition and scenario.own is None and design.rule is None
    units = (
        np.array(design.sizes, float)[:, None, None] if is_plain else np.zeros((*shape[:2], runs))
    )
    probabilities = np.zeros(shape) if shares else None
    record: dict[str, Floats] = {}
    sums: dict[str, Floats] = {}
    smallest = np.inf  # of all cells, while their spreads are yet to be drawn
    assigned, by_stratum = np.zeros((strata, design.arms, runs)), False

    steps = play(design, environment, assignment, runs)
    for batch, (allocation, counts, cells, status) in enumerate(steps):
        if batch == 0:
            parts = cells.parts()
            blank = np.empty if design.rule is None else np.zeros  # a rule may end the loop early
            drawn = [name for name in names if name in parts]
            record = dict(zip(drawn, blank((len(drawn), *shape)), strict=True))
            sums = {name: np.zeros_like(assigned) for name in drawn}
        for name, part in record.items():
            for place, arm in enumerate(kept):
                part[batch, :, place] = getattr(cells, name)[:, arm]
        for name, part in sums.items():
            part += getattr(cells, name)
        if not is_plain:
            assigned += counts
            units[batch] = cells.count.sum(axis=1)
        if cells.squares is None and not scenario.binary:
            smallest = min(smallest, counts.min())
        by_stratum |= len(allocation.shares) > 1
        if probabilities is not None:
            probabilities[batch] = allocation.shares[:, kept]
        if design.rule is not None and status.ended.all():
            break

    sums |= environment.later_moments(sums["count"])
    history = History(
        Cells(**record),
        scenario.binary,
        probabilities,
        by_stratum,
        kept=tuple(kept),
        kept_sums=Cells(**sums).map(lambda part: part.sum(axis=0) if strata > 1 else part[0]),
        kept_units=units,
    )
    if not scenario.binary and "squares" not in record:
        is_even = is_plain and len(set(design.sizes)) == 1
        pooled = is_even and (smallest - 1) * design.batches >= _ENOUGH_DF
        history = _with_spreads(history, environment, kept, pooled)
    assigned = sums["count"] if is_plain else assigned
    outcomes = Cells(sums["count"], sums["total"], sums.get("squares"))
    if not isinstance(environment, ModeratedPopulation):
        return Runs(history, assigned, outcomes, status)
    # An arm's own units are not like the others', so its mean is the weighted one.
    weighted = Cells.stack([batch.once for batch in environment.weighting]).pooled()
    outcomes = replace(outcomes, total=weighted.mean * outcomes.count)
    history = _with_weights(history, environment.weighting, kept)
    return Runs(history, assigned, outcomes, status, np.asarray(environment.regret))


def _with_weights(history: History, batches: list[Weighting], arms: list[int]) -> History:
    shares, once, twice = zip(*batches, strict=True)
    return replace(
        history,
        probabilities=np.array(shares)[:, :, arms],
        by_stratum=True,
        weighted=Cells.stack(once)[:, :, arms],
        weighted_twice=Cells.stack(twice)[:, :, arms],
    )


def _with_spreads(
    history: History, environment: Population, arms: list[int], pooled: bool
) -> History:
    """The policy did not read them, so they come last.

    They are drawn arm by arm, so that keeping more arms leaves those of the first ones as they are.
    """
    count = history.cells.count
    if pooled:
        df = history.sums.count - len(count)
        squares = np.vstack([environment.later_squares(df[[arm]], arm, None) for arm in arms])
        return replace(history, pooled_squares=squares)
    squares, step = np.empty(count.shape), max(1, _CELLS_AT_ONCE // count[0].size)
    for place, arm in enumerate(arms):
        for first in range(0, len(count), step):
            own = np.s_[first : first + step, :, place : place + 1]
            squares[own] = environment.later_squares(np.maximum(count[own] - 1, 0), arm, own[0])
    return replace(history, cells=replace(history.cells, squares=squares))
