"""A design in a scenario, and its blocks of replications."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.blocks import Block, plan_blocks
from bbandits.engine.recording import Runs
from bbandits.errors import InputError
from bbandits.model.design import Design
from bbandits.model.history import History
from bbandits.model.scenario import Scenario
from bbandits.policies.base import Policy

MOST_DRAWS = 200_000_000_000  # of cells, or of units where cells cannot be drawn whole: hours
# More would be no faster: their arrays go back to the system after each slice.
_CELLS_TESTED_AT_ONCE = 250_000
_NARROWEST = 1_000  # draws in one batch of a block


@dataclass(frozen=True)
class Study:
    design: Design
    scenario: Scenario

    def __post_init__(self) -> None:
        self.scenario.check(self.design)

    @property
    def means(self) -> Floats:
        return self.scenario.average_means(self.design)

    @property
    def size(self) -> float:
        """Of the average batch."""
        return sum(self.design.sizes) / self.design.batches

    @property
    def draws(self) -> int:
        """In one run: its cells, or its people where cells cannot be drawn whole."""
        design, scenario = self.design, self.scenario
        if scenario.has_cell_form(design):
            return design.batches * len(design.strata) * design.arms
        return sum(design.sizes) * scenario.people_per_unit * (1 + len(scenario.slopes))

    def width(self, runs: int, repeats: int = 1) -> int:
        """The draws in one batch of so many runs."""
        return max(self.draws // self.design.batches, 1) * runs * repeats

    def with_size(self, size: float) -> "Study":
        """Unequal batches keep their proportions."""
        sizes = np.maximum(np.array(self.design.sizes) * (size / self.size), 1).round()
        return replace(self, design=self.design.with_sizes(tuple(sizes.astype(int).tolist())))

    def with_policy(self, policy: Policy) -> "Study":
        return replace(self, design=self.design.with_policy(self.scenario.fitting(policy)))

    def with_means(self, means: Floats) -> "Study":
        return replace(self, scenario=self.scenario.with_means(means))

    def units(self, runs: Runs) -> Floats:
        """Arms x runs: the people who were assigned."""
        return runs.assigned.sum(axis=0) * self.scenario.people_per_unit

    def batches(self, runs: Runs) -> Ints:
        """How many each run had, unless its policy ended it sooner."""
        return np.where(runs.status.ended, runs.status.ended_after, self.design.batches)

    def regret(self, runs: Runs) -> Floats:
        """The expected outcome lost against giving every person the best arm."""
        if runs.regret is not None:
            return runs.regret
        gaps = self.scenario.gaps(self.design) * self.scenario.people_per_unit
        return np.einsum("sk,skr->r", gaps, runs.assigned)


def blocks_for(
    studies: Sequence[Study], replications: int, seed: int, repeats: int = 1
) -> list[Block]:
    """Blocks whose memory is bounded, and whose time is at most about a second where it can be.

    Each replication runs its design `repeats` times.
    """

    def largest(study: Study) -> int:
        design, strata = study.design, len(study.design.strata)
        held = design.arms * (design.batches // 2 + 1 + min(study.scenario.delay, design.batches))
        if design.by_unit:  # its cross-products, and its weighted cells
            waiting = 3 + min(study.scenario.delay, design.batches)
            held = 6 * held + design.arms * waiting * (1 + len(study.scenario.slopes)) ** 2
        by_memory = min(16_000_000 // held, 100_000 // design.arms) // strata
        # A step costs about as much for one run as for some hundreds, so those stay together.
        together = _NARROWEST // study.width(1, repeats)
        return max(min(by_memory, max(12_500_000 // (study.draws * repeats), together)), 1)

    if replications * repeats * sum(study.draws for study in studies) > MOST_DRAWS:
        raise InputError(
            f"n() is too large for this design: it would take over {MOST_DRAWS:,} draws"
        )
    return plan_blocks(seed, replications, min(map(largest, studies)))


def by_slices(test: Callable[[History], Floats], runs: Runs, kept: int) -> Floats:
    """Test the first runs a few at a time, since a test needs many arrays as large as the cells.

    The last axis of what `test` returns runs over the runs.
    """
    history, ended_after = runs.history, runs.status.ended_after[:kept]
    per_batch = history.cells.count[0, ..., 0].size
    if not ended_after.any():
        width = _runs_at_once(per_batch * history.batches)
        slices = (slice(first, min(first + width, kept)) for first in range(0, kept, width))
        return np.concatenate([test(history.of_runs(part)) for part in slices], axis=-1)
    # Runs of like length go together, without the empty batches after their end.
    lengths = np.where(ended_after > 0, ended_after, history.batches)
    order, parts, first = np.argsort(-lengths, kind="stable"), [], 0
    while first < kept:
        batches = int(lengths[order[first]])
        some = order[first : first + _runs_at_once(per_batch * batches)]
        parts.append(test(_shortened(history, batches).of_runs(some)))
        first += len(some)
    return np.concatenate(parts, axis=-1).take(np.argsort(order), axis=-1)


def _runs_at_once(cells: int) -> int:
    """numpy's innermost loop is over the runs, so long experiments take more memory to keep it."""
    return max(_CELLS_TESTED_AT_ONCE // cells, min(8 * _CELLS_TESTED_AT_ONCE // cells, 32), 1)


def _shortened(history: History, batches: int) -> History:
    """Unlike an interim look, it keeps the sums: the batches that it leaves out are empty."""
    shares = None if history.probabilities is None else history.probabilities[:batches]
    units = history.units[:batches]
    return replace(history, cells=history.cells[:batches], probabilities=shares, kept_units=units)
