"""The randomization test: is a statistic unusual among those that the design would have given?

The design is run again on the experiment's own units, many times at once.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.engine.blocks import Block, plan_blocks
from bbandits.engine.loop import play
from bbandits.engine.permutation import permutation
from bbandits.engine.pools import NormalPool, OutcomePool, Pool, RatePool
from bbandits.engine.replay import Null, Observed, Replay
from bbandits.engine.workers import Workers
from bbandits.errors import InputError
from bbandits.inference.rates import pair_under_null
from bbandits.inference.statistics import (
    Borrowing,
    Either,
    PairStatistic,
    WithinBatches,
    joint_statistic,
    without_strata_means,
)
from bbandits.inference.terms import Terms
from bbandits.inference.variances import variances_differ
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.history import History
from bbandits.model.record import Record
from bbandits.model.stopping import Reason, Status

DEFAULT_DRAWS = 1999
_CELLS_HELD, _CELLS_SCORED_AT_ONCE = 4_000_000, 1_000_000
_TIE = 1e-9
_STAGE = 1e4  # more than any statistic that a draw reaches


def as_large(observed: Floats | float, draws: Floats) -> Floats:
    """How many of the draws, along the first axis, reach the observed statistic. Ties count."""
    return (draws >= observed - _TIE).sum(axis=0)


def monte_carlo_p(observed: Floats | float, draws: Floats) -> Floats:
    """The observed statistic counts as one of the draws."""
    return np.where(np.isnan(observed), np.nan, (1 + as_large(observed, draws)) / (1 + len(draws)))


def draw_blocks(record: Record, draws: int, seed: int, arms: int, copies: int = 1) -> list[Block]:
    """Blocks of bounded memory, in which so many arms are drawn anew under so many nulls."""
    cells = len(record.batches) * len(record.batches[0].assigned) * arms * copies
    units = sum(len(batch.units.arm) for batch in record.batches if batch.units is not None)
    # A batch takes about as long for one draw as for 200, so a long design may hold more.
    fitting = max(_CELLS_HELD // cells, min(4 * _CELLS_HELD // cells, 200))
    return plan_blocks(
        seed, draws, max(min(fitting, 5 * 10**7 // max(units, 1), 2 * draws, 1000), 1)
    )


def _observed_cells(record: Record, arms: Sequence[int]) -> Cells:
    return Cells.stack([_moments(batch.versions[-1])[:, list(arms)] for batch in record.batches])


def _replayed(
    design: Design, record: Record, null: Null, block: Block, runs: int
) -> tuple[Cells, Status]:
    replay = Replay(design, record, null, block.streams())
    steps = [(_moments(x.cells), x.status) for x in play(design, replay, replay, runs)]
    return Cells.stack([cells for cells, _ in steps]), steps[-1][1]


def _by_slices(score: Callable[[Cells, slice], Floats], cells: Cells) -> Floats:
    """A few runs at a time, since a statistic needs many arrays as large as the cells."""
    width = max(_CELLS_SCORED_AT_ONCE // cells.count[..., 0].size, 1)
    slices = (slice(first, first + width) for first in range(0, cells.count.shape[-1], width))
    return np.concatenate([score(cells[..., runs], runs) for runs in slices])


def _observed_status(design: Design, record: Record) -> Status:
    runs = record.batches[0].assigned.shape[-1]
    if not design.has_rule:
        return Status.at_start(design.arms, runs)
    observed = Observed(record)
    return deque(play(design, observed, observed, runs, record.is_real), maxlen=1)[0].status


def _earliness(design: Design, status: Status) -> Floats:
    """What a run adds to its statistic by stopping for a difference, and the more the sooner.

    So the draws are ordered by the batch in which they stop, and only then by the statistic. That
    needs no outcome beyond the experiment's own end.
    """
    decided = np.isin(status.reason, (Reason.EFFICACY, Reason.SUPERIORITY))
    return np.where(decided, _STAGE * (design.batches + 1.0 - status.ended_after), 0.0)


def _score(statistic: PairStatistic, earliness: Floats, shift: Floats | float) -> Floats:
    z = statistic.at(shift)[0]
    return z + np.sign(statistic.at(0.0)[0]) * earliness if earliness.any() else z


def _moments(cells: Cells) -> Cells:
    return Cells(cells.count, cells.total, cells.squares)


class JointTest(NamedTuple):
    """Of the null that no arm changes any unit's outcome."""

    statistic: float
    draws: Floats
    earliness: float = 0.0  # of the observed stop; each draw includes its own

    @property
    def p(self) -> float:
        return float(monte_carlo_p(self.statistic + self.earliness, self.draws))


def joint_test(
    design: Design, record: Record, draws: int, seed: int, workers: Workers
) -> JointTest:
    cells = _observed_cells(record, range(design.arms))
    statistic = float(joint_statistic(cells, record.binary)[0])
    if not cells.pooled().pooled().pooled().squares:
        statistic = math.nan  # the outcomes do not vary
    blocks = draw_blocks(record, draws, seed, design.arms)
    tasks = [partial(_joint_draws, design, record, block) for block in blocks]
    earliness = float(_earliness(design, _observed_status(design, record))[0])
    return JointTest(statistic, np.concatenate(workers.run(tasks)), earliness)


def _joint_draws(design: Design, record: Record, block: Block) -> Floats:
    arms = list(range(design.arms))
    null = Null(arms, [permutation(batch, arms, False, record.binary) for batch in record.batches])
    cells, status = _replayed(design, record, null, block, block.runs)
    statistic = _by_slices(lambda some, _: joint_statistic(some, record.binary), cells)
    return (statistic + _earliness(design, status))[: block.kept]


@dataclass(frozen=True, eq=False)
class Pair:
    """The null that the first arm's outcome is the second's plus a shift.

    The other arms keep their units, so the test is exact where there are no others.
    """

    design: Design
    record: Record
    arms: tuple[int, int]
    stationary: bool = False  # whether the outcomes are taken not to drift

    def __post_init__(self) -> None:
        if not self.stationary:
            return
        versions = [cells for batch in self.record.batches for cells in batch.versions]
        if self._by_stratum or any(isinstance(cells, ClusterCells) for cells in versions):
            raise InputError(
                "stationary does not apply to a targeted design, nor to logged clusters"
            )
        if not self.record.steered:
            raise InputError("stationary needs the very outcomes that the updates learnt from")

    @property
    def _by_stratum(self) -> bool:
        return any(phase.policy and phase.policy.by_stratum for phase in self.design.phases)

    def _statistic(self, cells: Cells, runs: slice = slice(None)) -> PairStatistic:
        """Against a fixed control there is little to borrow, and targeting must average strata.

        Nor can the draws mimic borrowing between arms whose spreads differ. That they clearly do is
        all that the results have to say here, and under the exact null it is rare.
        """
        binary, by_stratum, differ = self.record.binary, self._by_stratum, self._spreads_differ
        differ = differ[runs] if len(differ) > 1 else differ
        if not binary and cells.count.shape[1] > 1:
            cells = without_strata_means(cells)
        controlled = any(phase.policy and phase.policy.control for phase in self.design.phases)
        if by_stratum or (controlled and 0 in self.arms) or differ.all():
            return WithinBatches(cells, binary, by_stratum, ~differ)
        borrowing = Borrowing(cells, binary, self.stationary)
        if not differ.any():
            return borrowing
        return Either(differ, WithinBatches(cells, binary, by_stratum, ~differ), borrowing)

    @cached_property
    def _spreads_differ(self) -> Bools:
        if self.record.binary:
            return np.zeros(1, bool)
        cells = Cells.stack(
            [batch.versions[-1][:, list(self.arms)] for batch in self.record.batches]
        )
        assert cells.squares is not None
        shape = Terms(History(cells, False, by_stratum=True), Contrasts.pairs([(0, 1)])).shape
        return variances_differ(
            cells.squares, np.maximum(cells.count - 1, 0), shape[1] if shape else 0.0
        )

    @cached_property
    def _cells(self) -> Cells:
        return _observed_cells(self.record, self.arms)

    @cached_property
    def observed(self) -> PairStatistic:
        return self._statistic(self._cells)

    @cached_property
    def _observed_earliness(self) -> Floats:
        return self._earliness(_observed_status(self.design, self.record))

    def _earliness(self, status: Status) -> Floats:
        """A stop for another arm's sake says nothing about this pair."""
        return _earliness(self.design, status) * np.isin(status.arm, self.arms)

    def score(self, shift: float) -> Floats:
        """By which the observed experiment is ranked among the draws."""
        return _score(self.observed, self._observed_earliness, shift)

    def sides(self, shift: float) -> int:
        """2 where each tail is tested at half the level, and 1 where sizes are compared.

        Under a shift, a rule stops the draws on one side, where they would hide the other.
        """
        return 2 if shift and self.design.has_rule else 1

    def in_tails(self, shift: float, score: Floats, draws: Floats) -> Floats:
        """How many of the draws are at least as high as the score, and how many as low."""
        if self.sides(shift) == 2:
            return np.array([as_large(score, draws), as_large(-score, -draws)])
        farther = as_large(np.abs(score), np.abs(draws))
        return np.where(np.array([score >= 0, score < 0]), farther, len(draws))

    def draws(self, shifts: Sequence[float], block: Block) -> Floats:
        """The score in each of the block's draws, for each of the shifts."""
        shift, record = np.repeat(shifts, block.runs), self.record
        sums = self._cells.pooled().pooled()
        rates = pair_under_null(sums.count, sums.total, shift) if record.binary else None
        pool = self._pool(shifts, shift, sums, rates) if self.stationary else None
        moves = pool is None and bool(shift.any())
        permutations = [permutation(x, self.arms, moves, record.binary) for x in record.batches]
        null = Null(self.arms, permutations, shift if moves else None, rates, len(shifts), pool)
        cells, status = _replayed(self.design, record, null, block, len(shift))
        earliness = self._earliness(status)

        def score(some: Cells, runs: slice) -> Floats:
            return _score(self._statistic(some, runs), earliness[runs], shift[runs])

        scores = np.nan_to_num(_by_slices(score, cells))
        return scores.reshape(len(shifts), -1)[:, : block.kept]

    def _pool(
        self, shifts: Sequence[float], shift: Floats, sums: Cells, rates: Floats | None
    ) -> Pool:
        if rates is not None:
            return RatePool(rates)
        units = [batch.units for batch in self.record.batches if batch.units is not None]
        if not units:
            offsets = np.array([shift, np.zeros_like(shift)])
            both = sums.rescaled(-offsets).pooled()
            assert both.squares is not None
            return NormalPool(both.mean + offsets, np.sqrt(ratio(both.squares, both.count)))

        def outcomes(arm: int) -> Floats:
            values = np.concatenate([each.analysed(each.arm == arm) for each in units])
            return np.sort(values[~np.isnan(values)])

        return OutcomePool((outcomes(self.arms[0]), outcomes(self.arms[1])), shifts)
