"""The draws of a randomization test: a design run again on its own units, in blocks."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.blocks import Block
from bbandits.engine.loop import play
from bbandits.engine.permutation import Bundling, permutation
from bbandits.engine.pools import Pool
from bbandits.engine.replay import Null, Replay
from bbandits.engine.shifts import Flips, unmoved
from bbandits.inference.constants import FEWEST_BUNDLES
from bbandits.inference.randomization_outcomes import Tested
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.record import Record
from bbandits.model.stopping import Status

_BYTES_HELD, _FLOAT = 200_000_000, np.dtype(float)
_MOST_RUNS = 4000  # of a block, past which numpy's cost per call no longer shows


def _kept_as(record: Record) -> np.dtype[Any]:
    """The type of the drawn cells of its own outcome. Those of 0/1 outcomes are small numbers."""
    return np.min_scalar_type(max(record.sizes)) if record.binary and record.is_real else _FLOAT


def draw_blocks(
    record: Record, draws: int, seed: int, stream: int, own: int, riders: int = 0
) -> list[Block]:
    """Blocks of bounded memory. Each `stream` has random numbers of its own.

    For each batch and stratum, a draw holds so many cells of the record's outcome, and of riders.
    """
    size = own * (2 if record.binary else 3) * _kept_as(record).itemsize + riders * 3 * 8
    size *= len(record.batches) * len(record.batches[0].assigned)
    # A batch takes about as long for one draw as for 200, so a long design may hold more.
    fitting = max(_BYTES_HELD // size, min(2 * _BYTES_HELD // size, 200), 1)
    blocks = math.ceil(draws / min(fitting, _MOST_RUNS))
    sizes = np.diff(np.arange(blocks + 1) * draws // max(blocks, 1)).tolist()
    return [Block(seed, (stream << 20) + k, runs, runs) for k, runs in enumerate(sizes)]


class Drawn(NamedTuple):
    """A block's draws. Cells are batches x strata x arms x runs."""

    own: Cells | None  # of the record's last version, under the shift
    riders: list[Cells]  # before any shift; with a shift, by new and by observed arm
    gained: Floats  # the successes that a shift added to the record's last version
    status: Status


def replayed(
    design: Design,
    outcomes: Sequence[Tested],
    arms: Sequence[int],
    block: Block,
    shifts: Sequence[float] | None = None,
    pool: Pool | None = None,
) -> Drawn:
    """With `shifts` of the record's own outcome, the block is run for each, side by side."""
    record, arms = outcomes[0].record, list(arms)
    runs = block.runs * (1 if shifts is None else len(shifts))
    null = _null(outcomes, arms, block, shifts, pool)
    replay = Replay(design, record, null, block.streams())
    observed = [as_moments(cells)[:, :, arms] for x in outcomes for cells in x.rider_cells]
    if null.shift is not None:
        observed = [unmoved(cells) for cells in observed]
    shape = len(record.batches), len(record.batches[0].assigned), len(arms), runs
    riders = [x.map(lambda part: np.empty((*part.shape[:-1], runs))) for x in observed]
    own = None
    if not all(outcome.riders for outcome in outcomes):
        own = Cells(*np.empty((2 if record.binary else 3, *shape), _kept_as(record)))
    gained = np.zeros(shape if riders and null.flips is not None else (shape[0], 1, 1, runs))
    for batch, step in enumerate(play(design, replay, replay, runs)):
        if own is not None:
            _store(own, batch, step.cells)
        dealt = replay.dealt[1:] or [cells[batch] for cells in observed]
        for kept, cells in zip(riders, dealt, strict=True):
            _store(kept, batch, cells)
        if riders:
            gained[batch] = replay.gained
    return Drawn(own, riders, gained, step.status)


def _null(
    outcomes: Sequence[Tested],
    arms: list[int],
    block: Block,
    shifts: Sequence[float] | None,
    pool: Pool | None,
) -> Null:
    record, shift, flips = outcomes[0].record, None, None
    if shifts is not None and pool is None:
        shift = np.repeat(shifts, block.runs)
        if record.binary and shift.any():
            flips = Flips(next(x for x in outcomes if x.is_own).rates(arms, shift))
    riders = [record.by_batch(values) for outcome in outcomes for values in outcome.riders]
    size = 1
    if record.batches[0].units is not None:
        size = max(int(record.assigned[:, :, arms, 0].sum()) // FEWEST_BUNDLES, 1)
    permutations = [
        permutation(
            batch,
            arms,
            shift is not None,
            record.binary,
            [values[t] for values in riders],
            Bundling(size, (block.seed, t)),
        )
        for t, batch in enumerate(record.batches)
    ]
    return Null(arms, permutations, shift, flips, 1 if shifts is None else len(shifts), pool)


def _store(kept: Cells, batch: int, cells: Cells) -> None:
    kept.count[batch], kept.total[batch] = cells.count, cells.total
    if kept.squares is not None:
        kept.squares[batch] = cells.squares


def as_moments(cells: Cells) -> Cells:
    return Cells(cells.count, cells.total, cells.squares).map(partial(np.asarray, dtype=float))
