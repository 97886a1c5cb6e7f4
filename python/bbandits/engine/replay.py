"""Environments that give back a recorded experiment: as it was, or as other draws would have it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.allocation import Allocation, Allocator
from bbandits.engine.assignment import within_strata
from bbandits.engine.loop import News, play
from bbandits.engine.permutation import Permutation
from bbandits.engine.pools import Pool
from bbandits.engine.shifts import Flips, flipped, shifted
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.record import Record
from bbandits.model.stopping import Status

_LONG = 50  # batches, from which it pays to take them side by side


class Observed:
    """The outcomes as they were, and as the policy learnt of them. It also keeps the arms."""

    def __init__(self, record: Record) -> None:
        self.record, self.is_real = record, record.is_real

    def available(self, batch: int) -> Floats | int:
        return self.record.batches[batch].assigned.sum(axis=(0, 1))

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        return self.record.batches[batch].assigned

    def draw(self, counts: Floats, batch: int) -> Cells:
        return self.record.batches[batch].versions[-1]

    def news(self, batch: int) -> News:
        for origin, version in self.record.due(batch):
            yield origin, self.record.scale.in_rewards(self.known(origin, version))

    def known(self, batch: int, version: int) -> Cells:
        return self.record.batches[batch].versions[version]


def observed_run(design: Design, record: Record) -> tuple[Floats, Status]:
    """The probabilities that the design gives after these outcomes, and how it then stands.

    They are batches x strata x arms x 1.
    """
    if (shares := _side_by_side(design, record)) is not None:
        return shares, Status.at_start(design.arms, 1)
    observed = Observed(record)
    steps = list(play(design, observed, observed, 1, exact=True))
    shares = np.array(np.broadcast_arrays(*(step.allocation.shares for step in steps)))
    return shares, steps[-1].status


def observed_shares(design: Design, record: Record) -> Floats:
    return observed_run(design, record)[0]


def _side_by_side(design: Design, record: Record) -> Floats | None:
    """Where the shares follow from the sum of what is known, the batches can stand for runs."""
    phase, *later = design.phases
    policy, batches = phase.policy, record.batches
    if policy is None or policy.steady_from is None or policy.by_stratum or policy.reads_units:
        return None
    if later or phase.rule or phase.active or design.numbers or design.batches < _LONG:
        return None
    if any(list(x.known_from.values()) != [0] or type(x.versions[0]) is not Cells for x in batches):
        return None
    since = np.array([min(batch.known_from) for batch in batches])
    order = np.argsort(since, kind="stable")
    cells = record.scale.in_rewards(Cells.stack([batches[t].versions[0] for t in order]))
    known = cells.running_sums()[since[order].searchsorted(np.arange(design.batches), "right")]
    known, shares = known.map(lambda part: np.moveaxis(part[..., 0], 0, -1)), []
    policy = replace(policy, real=record.is_real, exact=True)
    for window in np.array_split(np.arange(design.batches), [policy.steady_from or 0]):
        if len(window):
            allocator = Allocator(policy, phase.minimize, design.arms, len(window))
            allocator.learn(known[..., window])
            shares.append(allocator.allocate(window[0], 1, None, 1).shares)
    return np.moveaxis(np.concatenate(shares, axis=-1), -1, 0)[..., None]


@dataclass(frozen=True, eq=False)
class Null:
    """That these arms give every unit the same outcome, or that a pair differ by `shift`."""

    arms: Sequence[int]
    permutations: Sequence[Permutation]  # of each batch; by arm if and only if there is a shift
    shift: Floats | None = None  # for each run: the first arm's mean less the second's
    flips: Flips | None = None  # with a shift of 0/1 outcomes
    copies: int = 1  # the runs are so many equal stretches, each with its own shift
    pool: Pool | None = None  # where nothing drifts, outcomes are drawn afresh from this


class Replay(Observed):
    """The null's arms are assigned anew, and their units keep their batch, stratum and timing.

    All other arms keep their units. `draw` gives the cells of the null's arms only. After it,
    `dealt` holds what the permutation gave of the last version and of the riders, before any shift,
    or nothing if the batch kept its arms. `gained` holds the successes that a shift added.
    """

    def __init__(
        self, design: Design, record: Record, null: Null, streams: tuple[Generator, Generator]
    ) -> None:
        super().__init__(record)
        self.null, self.arms = null, list(null.arms)
        self.own = self.arms if (view := _as_slice(self.arms)) is None else view
        self.design, (self.rng, self.policy_rng) = design, streams
        self.drawn: dict[int, list[Cells]] = {}
        self.dealt: list[Cells] = []
        self.gained: Floats | float = 0.0
        self.is_given, self.idle = False, np.zeros(1, bool)
        policies = (replace(x.policy, real=record.is_real) for x in design.phases if x.policy)
        self.needs_spread = design.has_rule or any(policy.needs_spread for policy in policies)

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        observed = self.record.batches[batch].assigned[:, self.own]
        shares = allocation.shares[:, self.own]
        self.is_given = math.isnan(shares[0, 0, 0])
        if self.is_given:
            return np.broadcast_to(observed, (*observed.shape[:2], shares.shape[2]))
        total = shares.sum(axis=1, keepdims=True)
        # A run that has stopped, or dropped these arms, goes through the motions and keeps nothing.
        self.idle = np.equal(allocation.size, 0)
        if total.all():
            shares = shares / total
        else:
            self.idle = self.idle | (total == 0).all(axis=(0, 1))
            shares = np.where(total > 0, shares / np.maximum(total, 1e-300), 1 / len(self.arms))
        return within_strata(self.design, batch, shares, observed.sum(axis=1), self.policy_rng)

    def draw(self, counts: Floats, batch: int) -> Cells:
        recorded, self.dealt, self.gained = self.record.batches[batch], [], 0.0
        if self.is_given:
            versions = [_as_wide(cells[:, self.arms], counts) for cells in recorded.versions]
        else:
            versions = self._permuted(counts.swapaxes(0, 1).astype(np.intp), batch)
            if self.idle.any():
                versions, self.dealt = map(self._without_idle, (versions, self.dealt))
                self.gained = self.gained * ~self.idle
            if self.needs_spread:
                versions = [with_squares(cells) for cells in versions]
        self.drawn[batch] = versions
        return versions[-1]

    def _without_idle(self, parts: list[Cells]) -> list[Cells]:
        return [cells.map(lambda part: np.where(self.idle, 0, part)) for cells in parts]

    def known(self, batch: int, version: int) -> Cells:
        drawn = self.drawn[batch][version]
        if version == max(self.record.batches[batch].known_from.values()):
            del self.drawn[batch]
        kept = super().known(batch, version)
        if len(self.arms) == kept.count.shape[1] and isinstance(self.own, slice):
            return drawn if self.arms[0] == 0 else drawn[:, ::-1]
        parts = {}
        for name, part in drawn.parts().items():
            parts[name] = np.empty((*kept.count.shape[:2], part.shape[2]))
            parts[name][:] = getattr(kept, name)
            parts[name][:, self.own] = part
        return replace(drawn, **parts)

    def _permuted(self, counts: Ints, batch: int) -> list[Cells]:
        """`counts` is arms x strata x runs."""
        null, permutation = self.null, self.null.permutations[batch]
        if null.pool is not None and self._is_complete(batch):
            return [null.pool.draw(counts.swapaxes(0, 1).astype(float), self.rng)]
        dealt = permutation.split(counts, self.rng, null.copies)
        last = len(self.record.batches[batch].versions) - 1
        versions, self.dealt = dealt[: last + 1], dealt[last:]
        if null.shift is None:
            return versions if null.pool is None else self._afresh(versions, null.pool)
        fixed = 0 if self.record.steered else last
        kept = [shifted(cells, 0.0) for cells in versions[:fixed]]
        if null.flips is None:
            return kept + [shifted(cells, null.shift) for cells in versions[fixed:]]
        gains = null.flips.gains(versions[fixed:], self.rng)
        self.gained = gains[-1]
        return kept + list(map(flipped, versions[fixed:], gains))

    def _is_complete(self, batch: int) -> bool:
        """Whether all its outcomes came at once, so that no unit's timing needs to be drawn."""
        recorded = self.record.batches[batch]
        (cells, *later) = recorded.versions
        return not later and cells.low is None and bool((cells.count == recorded.assigned).all())

    def _afresh(self, versions: list[Cells], pool: Pool) -> list[Cells]:
        """Each version adds to the one before it the outcomes that came in between."""
        fresh: list[Cells] = []
        for cells in versions:
            new = pool.draw(
                np.maximum(cells.count - (fresh[-1].count if fresh else 0), 0), self.rng
            )
            fresh.append(Cells.stack([fresh[-1], new]).pooled() if fresh else new)
        return [
            replace(old, total=x.total, squares=x.squares)
            for old, x in zip(versions, fresh, strict=True)
        ]


def _as_slice(arms: list[int]) -> slice | None:
    """Which picks the arms without a copy."""
    step = arms[1] - arms[0]
    end = arms[-1] + step
    is_even = arms == list(range(arms[0], end, step))
    return slice(arms[0], end if end >= 0 else None, step) if is_even else None


def _as_wide(cells: Cells, counts: Floats) -> Cells:
    return cells.map(lambda part: np.broadcast_to(part, counts.shape))


def with_squares(cells: Cells) -> Cells:
    """Those of 0/1 outcomes follow from the totals, and are left out until they are needed."""
    if cells.squares is not None:
        return cells
    return replace(cells, squares=cells.total * (1 - cells.mean))
