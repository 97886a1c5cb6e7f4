"""The randomization test: is a statistic unusual among those that the design would have given?

The design is run again on the experiment's own units, many times at once.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.engine.blocks import Block
from bbandits.engine.loop import play
from bbandits.engine.pools import NormalPool, OutcomePool, Pool, RatePool
from bbandits.engine.replay import Observed
from bbandits.engine.workers import Workers
from bbandits.errors import InputError
from bbandits.inference.constants import DEFAULT_DRAWS as DEFAULT_DRAWS
from bbandits.inference.constants import DRAWS_FOR_A_LIMIT, ENOUGH_AS_LARGE
from bbandits.inference.randomization_draws import as_moments, draw_blocks, replayed
from bbandits.inference.randomization_outcomes import Tested
from bbandits.inference.statistics import Score, Shape, joint_statistic, spreads_alike
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.design import Design
from bbandits.model.record import Analysed, Record
from bbandits.model.stopping import Reason, Status

_CELLS_SCORED_AT_ONCE = 60_000
_TIE = 1e-9
_STAGE = 1e4  # more than any statistic that a draw reaches


def as_large(observed: Floats | float, draws: Floats) -> Floats:
    """How many of the draws, along the first axis, reach the observed statistic. Ties count."""
    return (draws >= observed - _TIE).sum(axis=0)


def monte_carlo_p(observed: Floats | float, draws: Floats) -> Floats:
    """p = (1 + the draws that are as large)/(1 + R): the observed statistic counts as a draw."""
    return np.where(np.isnan(observed), np.nan, (1 + as_large(observed, draws)) / (1 + len(draws)))


def further_draws(reached: float, made: int, most: int, stop_early: bool) -> int:
    """How many follow, if of the draws `made` so many have `reached` the statistic.

    The draws come in stages, and end once enough are as large (Besag and Clifford 1991). The
    p-value stays exact, since that happens at lower p-values from stage to stage.
    """
    if stop_early and reached >= ENOUGH_AS_LARGE[made >= DEFAULT_DRAWS]:
        return 0
    end = next((x for x in (DRAWS_FOR_A_LIMIT, DEFAULT_DRAWS) if x > made), 3 * made + 2)
    return min(end, most) - made


def by_slices(score: Callable[[slice], Floats], cells: Cells) -> Floats:
    """A few runs at a time, since a statistic needs many arrays as large as the cells."""
    width = max(_CELLS_SCORED_AT_ONCE // cells.count[..., 0].size, 64)
    slices = (slice(first, first + width) for first in range(0, cells.count.shape[-1], width))
    return np.concatenate([score(runs) for runs in slices], axis=-1)


def _observed_status(design: Design, record: Record) -> Status:
    runs = record.batches[0].assigned.shape[-1]
    if not design.has_rule:
        return Status.at_start(design.arms, runs)
    observed = Observed(record)
    return deque(play(design, observed, observed, runs, record.is_real), maxlen=1)[0].status


def _earliness(design: Design, outcome: Tested, status: Status) -> Floats:
    """What a run adds to its statistic by stopping for a difference, and the more the sooner.

    So the draws are ordered by the batch in which they stop, and only then by the statistic. That
    needs no outcome beyond the experiment's own end. A stop says nothing of another outcome.
    """
    decided = np.isin(status.reason, (Reason.EFFICACY, Reason.SUPERIORITY)) & outcome.steers
    return np.where(decided, _STAGE * (design.batches + 1.0 - status.ended_after), 0.0)


def adapts(design: Design) -> bool:
    """Whether the outcomes can have had any say in who got which arm."""
    learns = any(phase.policy is None or phase.policy.learns for phase in design.phases)
    return design.batches > 1 and (learns or design.has_rule)


def _most_trust(design: Design, cells: Cells, mimicry: Floats | float) -> Floats | float:
    """The draws calibrate borrowing between batches only as far as they mimic how the shares moved.

    Where they do not, L is one over the units of an average batch, so that batches of one still
    have a test.
    """
    if not adapts(design):
        return 1.0
    units = cells.count.sum(axis=(1, 2))
    least = np.maximum(np.count_nonzero(units, axis=0), 1) / np.maximum(units.sum(axis=0), 1)
    return np.maximum(mimicry, least)


class JointTest(NamedTuple):
    """Of the null that no arm changes any unit's outcome."""

    statistic: float
    draws: Floats
    earliness: float = 0.0  # of the observed stop; each draw includes its own

    @property
    def p(self) -> float:
        return float(monte_carlo_p(self.statistic + self.earliness, self.draws))

    @property
    def at_floor(self) -> bool:
        return self.p <= 1 / (1 + len(self.draws))


def joint_test(
    design: Design,
    record: Record,
    draws: int,
    seed: int,
    workers: Workers,
    outcome: Analysed | None = None,
    stop_early: bool = False,
) -> JointTest:
    tested, arms = Tested(record, outcome), range(design.arms)
    trust = 1.0 if tested.steers else _most_trust(design, tested.cells, 0.0)
    statistic = partial(joint_statistic, shape=tested.shape(arms), most_trust=trust)
    observed = float(statistic(as_moments(tested.cells))[0])
    if not as_moments(tested.cells).pooled().pooled().pooled().squares:
        observed = math.nan  # the outcomes do not vary
    earliness = float(_earliness(design, tested, _observed_status(design, record))[0])
    drawn, streams, cells = np.zeros(0), count(), (design.arms, design.arms * len(tested.riders))
    while more := further_draws(
        as_large(observed + earliness, drawn).item(), len(drawn), draws, stop_early
    ):
        blocks = draw_blocks(record, more, seed, next(streams), *cells)
        tasks = [partial(_joint_draws, design, tested, statistic, block) for block in blocks]
        drawn = np.concatenate([drawn, *workers.run(tasks)])
    return JointTest(observed, drawn, earliness)


def _joint_draws(
    design: Design, outcome: Tested, statistic: Callable[[Cells], Floats], block: Block
) -> Floats:
    drawn = replayed(design, [outcome], range(design.arms), block)
    cells = drawn.own or drawn.riders[0]
    found = by_slices(lambda runs: statistic(as_moments(cells[..., runs])), cells[:, :, :2])
    return found + _earliness(design, outcome, drawn.status)


@dataclass(frozen=True, eq=False)
class Pair:
    """The null that the first arm's outcome is the second's plus a shift.

    The other arms keep their units, so the test is exact where there are no others.
    """

    design: Design
    record: Record
    arms: tuple[int, int]
    stationary: bool = False  # whether the outcomes are taken not to drift
    tested: Tested | None = None  # by default the record's own outcome

    def __post_init__(self) -> None:
        if not self.stationary:
            return
        versions = [cells for batch in self.record.batches for cells in batch.versions]
        if self._by_stratum or any(isinstance(cells, ClusterCells) for cells in versions):
            raise InputError(
                "stationary does not apply to a targeted design, nor to logged clusters"
            )
        if not self.outcome.steers:
            raise InputError("stationary needs the very outcomes that the updates learnt from")
        if self.outcome.is_adjusted:
            raise InputError("stationary does not take covariates()")

    @cached_property
    def outcome(self) -> Tested:
        return self.tested or Tested(self.record)

    @property
    def _by_stratum(self) -> bool:
        return any(phase.policy and phase.policy.by_stratum for phase in self.design.phases)

    @cached_property
    def cells(self) -> Cells:
        return self.outcome.cells[:, :, list(self.arms)]

    @cached_property
    def shape(self) -> Shape:
        return self.outcome.shape(self.arms)

    @cached_property
    def _gamma(self) -> Floats | float:
        """How far the statistic goes towards that of BOLS, which needs no calibration.

        The draws give both arms the same spread, so the policy moves otherwise if the spreads
        differ. Against a fixed control there is little to borrow, and a starved arm has too few
        units to show its spread.
        """
        if not (self.outcome.steers and adapts(self.design)):
            return 0.0
        if 0 in self.arms and any(x.policy and x.policy.control for x in self.design.phases):
            return 1.0
        return 0.0 if self.outcome.binary else 1 - spreads_alike(self.cells)

    @cached_property
    def _trust(self) -> Floats | float:
        mimicry = self.outcome.steers * (1 - self._gamma)
        if np.all(mimicry == 1):  # a study of power then need not gather its many runs' cells
            return 1.0
        return _most_trust(self.design, self.cells, mimicry)

    def statistic(self, cells: Cells, shape: Shape, runs: slice = slice(None)) -> Score:
        """Targeting gives the arms different mixes of the strata, so it must average those."""

        def own(values: Floats) -> Floats:
            return values[..., runs] if values.shape[-1] > 1 else values

        strata = own(self.record.assigned).sum(axis=2) if self._by_stratum else None
        trust, gamma = (own(np.atleast_1d(x)) for x in (self._trust, self._gamma))
        return Score(as_moments(cells), shape, trust, strata, self.stationary, gamma)

    @cached_property
    def observed(self) -> Score:
        return self.statistic(self.cells, self.shape)

    @cached_property
    def _observed_earliness(self) -> Floats:
        return self._earliness(_observed_status(self.design, self.record))

    def _earliness(self, status: Status) -> Floats:
        """A stop for another arm's sake says nothing about this pair."""
        if not self.design.has_rule:
            return np.zeros(len(status.reason))
        return _earliness(self.design, self.outcome, status) * np.isin(status.arm, self.arms)

    def score(self, shift: float) -> Floats:
        """By which the observed experiment is ranked among the draws."""
        return _score(self.observed, self._observed_earliness, shift)

    def sides(self, shift: float) -> int:
        """2 where each tail is tested at half the level, and 1 where sizes are compared.

        Under a shift, a rule stops the draws on one side, where they would hide the other.
        """
        return 2 if shift and self.design.has_rule and self.outcome.steers else 1

    def in_tails(self, shift: float, score: Floats | float, draws: Floats) -> Floats:
        """How many of the draws are at least as high as the score, and how many as low."""
        if self.sides(shift) == 2:
            return np.array([as_large(score, draws), as_large(-score, -draws)])
        farther = as_large(np.abs(score), np.abs(draws))
        return np.where(np.array([score >= 0, score < 0]), farther, len(draws))

    def draws(self, shifts: Sequence[float], block: Block) -> Floats:
        """The score in each of the block's draws, for each of the shifts."""
        return shared_draws([self], [shifts], block)[0]

    def scores(self, cells: Cells, shift: Floats | float, status: Status) -> Floats:
        earliness, shifts = self._earliness(status), np.broadcast_to(shift, status.reason.shape)

        def score(runs: slice) -> Floats:
            statistic = self.statistic(cells[..., runs], self.shape, runs)
            return _score(statistic, earliness[runs], shifts[runs])

        return np.nan_to_num(by_slices(score, cells))

    def pool(self, shifts: Sequence[float], runs: int) -> Pool:
        shift, units = np.repeat(shifts, runs), self.record.units
        if self.record.binary:
            return RatePool(self.outcome.rates(self.arms, shift))
        if units is None:
            offsets = np.array([shift, np.zeros_like(shift)])
            both = as_moments(self.cells).pooled().pooled().rescaled(-offsets).pooled()
            assert both.squares is not None
            return NormalPool(both.mean + offsets, np.sqrt(ratio(both.squares, both.count)))

        def outcomes(arm: int) -> Floats:
            values = units.versions[0].values
            own = (units.arm == arm) & ~np.isnan(values)
            times = 1 if units.weight is None else units.weight[own].astype(np.intp)
            return np.sort(values[own].repeat(times))

        return OutcomePool((outcomes(self.arms[0]), outcomes(self.arms[1])), shifts)


def _score(statistic: Score, earliness: Floats, shift: Floats | float) -> Floats:
    z = statistic.at(shift)[0]
    return z + np.sign(statistic.at(0.0)[0]) * earliness if earliness.any() else z


def shared_draws(
    pairs: Sequence[Pair], shifts: Sequence[Sequence[float]], block: Block
) -> list[Floats]:
    """For each outcome of one pair of arms, its shifts x draws, from one set of draws.

    A shift of the record's own outcome changes what the policy sees, so each is a copy of the
    block. The other outcomes only ride along, so all their shifts are made in one copy's cells.
    """
    first, outcomes = pairs[0], [pair.outcome for pair in pairs]
    own = next((each for x, each in zip(outcomes, shifts, strict=True) if x.is_own), [0.0])
    moves = any(own) or len(own) > 1 or not all(outcome.is_own for outcome in outcomes)
    pool = first.pool(own, block.runs) if first.stationary else None
    drawn = replayed(first.design, outcomes, first.arms, block, own if moves else None, pool)
    riders, rng, found = iter(drawn.riders), block.streams()[0].spawn(1)[0], []
    for pair, wanted in zip(pairs, shifts, strict=True):
        dealt = [next(riders) for _ in pair.outcome.riders]
        assert wanted == own if pair.outcome.is_own else len(own) == 1
        rows = []
        for shift in [np.repeat(own, block.runs)] if pair.outcome.is_own else wanted:
            cells = dealt[0] if dealt else drawn.own
            if dealt and moves:
                cells = pair.outcome.moved(dealt, pair.arms, shift, drawn.gained, rng)
            assert cells is not None
            rows.append(pair.scores(cells, shift, drawn.status))
        found.append(np.reshape(rows, (len(wanted), -1))[:, : block.kept])
    return found
