"""Permutations within a batch: its own units, divided at random among the arms.

The units of a batch fall into groups, such as strata, and are permuted within each. `counts` are
always parts x groups x runs, and they add up to the groups' sizes.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.record import BatchUnits, Outcomes, RecordedBatch
from bbandits.progress import checkpoint

_CHUNK = 1 << 16  # units shuffled at once
_SHUFFLES_PER_DRAW = 12  # a hypergeometric draw costs about as much as shuffling so many units


class Permutation(Protocol):
    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        """The parts' cells, for each version of the outcomes.

        The runs are `copies` stretches of equal length, which may share their random orders.
        """


def permutation(
    batch: RecordedBatch, arms: Sequence[int], by_arm: bool, binary: bool
) -> Permutation:
    """Of the units in these arms. The groups are the strata, or else strata x observed arms."""
    if batch.units is not None:
        return _OfUnits(batch.units, len(batch.assigned), arms, by_arm)
    cells, assigned = batch.versions[-1][:, arms], batch.assigned[:, arms]
    if by_arm:
        cells = cells.map(lambda part: part.reshape(-1, part.shape[-1]))
        assigned = assigned.reshape(cells.count.shape)
    else:
        cells, assigned = cells.pooled(1), assigned.sum(axis=1)
    return _OfCells(cells, bool((assigned > cells.count).any()), binary)


def hypergeometric(marked: Ints, counts: Ints, rng: Generator) -> Ints:
    """How many of each group's marked units fall into each part."""
    dealt = np.empty_like(counts)
    left = counts.sum(axis=0)
    good = np.array(np.broadcast_to(marked, left.shape))
    for part, count in enumerate(counts[:-1]):
        dealt[part] = rng.hypergeometric(good, left - good, count)
        good -= dealt[part]
        left -= count
    dealt[-1] = good
    return dealt


class _OfCells:
    """The cells say all that matters of 0/1 outcomes, and of normal ones."""

    def __init__(self, cells: Cells, some_unknown: bool, binary: bool) -> None:
        self.cells, self.some_unknown, self.binary = cells, some_unknown, binary

    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        cells = self.cells
        if self.some_unknown:  # such a unit takes up its place in an arm, and tells nothing
            counts = hypergeometric(cells.count.astype(np.intp), counts, rng)
        count = counts.astype(float)
        if not self.binary:
            return [_rotated(cells, count, rng)]
        total = hypergeometric(cells.total.astype(np.intp), counts, rng).astype(float)
        return [Cells(count, total, total - total * total / np.maximum(count, 1))]


def standard_normal_cells(count: Floats, rng: Generator) -> Cells:
    total = rng.standard_normal(count.shape) * np.sqrt(count)
    return Cells(count, total, 2 * rng.standard_gamma(np.maximum(count - 1, 0) / 2))


def _rotated(cells: Cells, count: Floats, rng: Generator) -> Cells:
    """Given their mean and spread, normal outcomes are fresh ones moved and scaled to have them."""
    fresh = standard_normal_cells(count, rng)
    pooled = fresh.pooled()
    assert cells.squares is not None and pooled.squares is not None
    unit = np.sqrt(cells.squares / np.maximum(pooled.squares, 1e-300))
    total = (fresh.total - count * pooled.mean) * unit + count * cells.mean
    return Cells(count, total, fresh.squares * unit**2)


class _OfUnits:
    """Each unit has a row of terms, whose sums over a part make the part's cells."""

    def __init__(self, units: BatchUnits, strata: int, arms: Sequence[int], by_arm: bool) -> None:
        place = np.full(max(units.arm.max(initial=0), *arms) + 1, -1)
        place[list(arms)] = np.arange(len(arms))
        own = np.flatnonzero(place[units.arm] >= 0)
        group, groups = units.stratum[own], strata
        if by_arm:
            group, groups = group * len(arms) + place[units.arm[own]], strata * len(arms)
        self.versions = units.versions
        self.centres = [_centre(outcomes.values[own]) for outcomes in units.versions]
        terms = np.vstack(
            [_terms(x, own, c) for x, c in zip(self.versions, self.centres, strict=True)]
        )
        # Sorted by their terms, so that the order of the rows does not matter.
        order = np.lexsort(terms)
        terms, group = terms[:, order], group[order]
        weight = np.ones(len(own), np.intp) if units.weight is None else units.weight[own][order]
        weight = weight.astype(np.intp)
        is_new = np.append(True, (terms[:, 1:] != terms[:, :-1]).any(axis=0))[: len(own)]
        kinds = int(is_new.sum())
        self.by_kind: Ints | None = None
        if (kinds - 1) * groups * len(arms) * _SHUFFLES_PER_DRAW <= 2 * weight.sum():
            flat = (is_new.cumsum() - 1) * groups + group
            by_kind = np.bincount(flat, weight, kinds * groups).astype(np.intp)
            self.terms, self.by_kind = terms[:, is_new], by_kind.reshape(kinds, groups, 1)
        else:
            order = np.argsort(group, kind="stable")
            order = order.repeat(weight[order])
            self.terms, self.group = terms[:, order], group[order]

    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        sums = (
            self._shuffled(counts, rng, copies)
            if self.by_kind is None
            else self._drawn(counts, rng)
        )
        rows = iter(sums)
        return [
            _from_sums(
                outcomes, centre, [next(rows) for _ in range(3 if outcomes.people is None else 7)]
            )
            for outcomes, centre in zip(self.versions, self.centres, strict=True)
        ]

    def _drawn(self, counts: Ints, rng: Generator) -> Floats:
        """Where the units are of few kinds, only the number of each kind in each part is drawn."""
        assert self.by_kind is not None
        sums = np.zeros((len(self.terms), *counts.shape))
        for kind, marked in enumerate(self.by_kind):
            is_last = kind == len(self.by_kind) - 1
            dealt = counts if is_last else hypergeometric(marked, counts, rng)
            sums += np.multiply.outer(self.terms[:, kind], dealt)
            counts = counts - dealt
        return sums

    def _shuffled(self, counts: Ints, rng: Generator, copies: int) -> Floats:
        """Running sums along one random order serve every way of cutting it into parts."""
        (parts, groups, runs), units = counts.shape, len(self.group)
        draws = runs // copies
        ends = counts.transpose(1, 0, 2).reshape(-1, copies, draws).cumsum(axis=0)
        at_ends = np.zeros((len(self.terms), 1 + len(ends), copies, draws))
        varying = [row for row, terms in enumerate(self.terms) if (terms != 1).any()]
        at_ends[:, 1:] = ends
        # Sorting words that hold a unit's group, random bits and its position shuffles each group.
        low, high = units.bit_length(), groups.bit_length()
        fixed = self.group.astype(np.uint64) << np.uint64(64 - high) | np.arange(
            units, dtype=np.uint64
        )
        random_bits = np.uint64((1 << 64 - high) - (1 << low))
        step = max(1, _CHUNK // units)
        running = np.zeros((step, units + 1))
        for first in range(0, draws, step):
            checkpoint()
            some = ends[..., first : first + step]
            words = rng.bit_generator.random_raw((some.shape[-1], units))
            words &= random_bits
            words |= fixed
            words.sort(axis=1)
            words &= np.uint64((1 << low) - 1)
            places = some + (units + 1) * np.arange(len(words))
            for row in varying:
                shuffled = self.terms[row].take(words.view(np.int64))
                np.cumsum(shuffled, axis=1, out=running[: len(words), 1:])
                at_ends[row, 1:, :, first : first + step] = running.take(places)
        sums = np.diff(at_ends, axis=1).reshape(-1, groups, parts, runs)
        return sums.transpose(0, 2, 1, 3)


def _centre(values: Floats) -> float:
    """A whole number, so that whole outcomes keep exact totals."""
    known = values[~np.isnan(values)]
    return (
        float(np.round(np.median(known))) if len(known) and known.min() * known.max() > 1 else 0.0
    )


def _terms(outcomes: Outcomes, units: Ints, centre: float) -> list[Floats]:
    known = ~np.isnan(outcomes.values[units])
    y = np.where(known, outcomes.values[units] - centre, 0.0)
    terms = [known.astype(float), y, y * y]
    if outcomes.people is None:
        return terms
    people = np.where(known, outcomes.people[units], 0.0)
    return [*terms, people, people * people, people * y, people * y * y]


def _from_sums(outcomes: Outcomes, centre: float, sums: list[Floats]) -> Cells:
    count, total, raw, *of_people = sums
    squares = raw - total * total / np.maximum(count, 1)
    # Equal outcomes leave a sum of squares of mere rounding error.
    cells = Cells(count, total, np.where(squares > 1e-11 * raw, squares, 0.0))
    if of_people:
        people, people_squared, people_total, people_squares = of_people
        cells = ClusterCells(
            **cells.parts(),
            people=people,
            people_squared=people_squared,
            people_total=people_total,
            people_squares=people_squares,
        )
    return outcomes.with_extremes(cells.rescaled(centre) if centre else cells)
