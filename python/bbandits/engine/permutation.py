"""Permutations within a batch: its own units, divided at random among the arms.

The units are permuted within strata. `counts` are always parts x strata x runs, and they add up to
the strata's sizes.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.best.products import serial_product
from bbandits.engine.discrete import hypergeometric
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.record import BatchUnits, Outcomes, RecordedBatch
from bbandits.progress import checkpoint

_CHUNK = 1 << 15  # bundles shuffled at once
# A hypergeometric draw costs about as much as shuffling so many bundles, and bundling so many units
# as much as shuffling one in each draw.
_SHUFFLES_PER_DRAW, _UNITS_PER_SHUFFLE = 20, 40
_FEWEST_IN_A_STRATUM = 100  # bundles, however small a part of the experiment it is
_MOST_FOR_SHORT_KEYS = 2048  # bundles, which leave 21 of 32 bits to be random


class Permutation(Protocol):
    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        """For each version of the outcomes and each rider, cells as strata x parts x runs.

        If it was made `by_arm`, they are strata x parts x observed arms x runs. The runs are
        `copies` stretches of equal length, which may share their random orders. The cells of a 0/1
        outcome may lack their squares.
        """


class Bundling(NamedTuple):
    """How many units a large batch permutes together, and the seed that decides which."""

    size: int = 1
    seed: tuple[int, ...] = (0,)


def permutation(
    batch: RecordedBatch,
    arms: Sequence[int],
    by_arm: bool,
    binary: bool,
    riders: Sequence[Floats] = (),
    bundling: Bundling | None = None,
) -> Permutation:
    """Of the units in these arms. `riders` are more values of all units, which go with them."""
    cells = batch.versions[-1]
    cells_suffice = binary and len(batch.versions) == 1 and not riders and cells.low is None
    if batch.units is None or cells_suffice:
        return _OfCells(cells, batch.assigned, arms, by_arm, binary)
    columns = [*batch.units.versions, *map(Outcomes, riders)]
    strata = len(batch.assigned)
    return _OfUnits(batch.units, columns, strata, arms, by_arm, bundling or Bundling())


class _OfCells:
    """The cells say all that matters of 0/1 outcomes, and of normal ones."""

    def __init__(
        self, cells: Cells, assigned: Floats, arms: Sequence[int], by_arm: bool, binary: bool
    ) -> None:
        squares = None if binary or cells.squares is None else cells.squares[:, arms]
        own = Cells(cells.count[:, arms], cells.total[:, arms], squares)
        self.cells, self.binary = own if by_arm else own.pooled(1), binary
        self.first = assigned[:, arms[0]].astype(np.intp) if by_arm else None
        self.some_unknown = bool((assigned[:, arms] > own.count).any())

    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        cells = self.cells
        if self.first is not None:
            from_first = hypergeometric(self.first, counts, rng)
            counts = np.stack([from_first, counts - from_first], axis=2)
        if self.some_unknown:  # such a unit takes up its place in an arm, and tells nothing
            counts = hypergeometric(cells.count.astype(np.intp), counts, rng)
        count = counts.swapaxes(0, 1).astype(float)
        if not self.binary:
            return [_rotated(cells[:, None], count, rng)]
        total = hypergeometric(cells.total.astype(np.intp), counts, rng)
        return [Cells(count, total.swapaxes(0, 1).astype(float))]


def standard_normal_cells(count: Floats, rng: Generator) -> Cells:
    total = rng.standard_normal(count.shape) * np.sqrt(count)
    return Cells(count, total, 2 * rng.standard_gamma(np.maximum(count - 1, 0) / 2))


def _rotated(cells: Cells, count: Floats, rng: Generator) -> Cells:
    """Given their mean and spread, normal outcomes are fresh ones moved and scaled to have them."""
    fresh = standard_normal_cells(count, rng)
    pooled = fresh.pooled(1)[:, None]
    assert cells.squares is not None and pooled.squares is not None
    unit = np.sqrt(cells.squares / np.maximum(pooled.squares, 1e-300))
    total = (fresh.total - count * pooled.mean) * unit + count * cells.mean
    return Cells(count, total, fresh.squares * unit**2)


class _OfUnits:
    """Each unit has a row of terms, whose sums over a part make the part's cells."""

    def __init__(
        self,
        units: BatchUnits,
        columns: Sequence[Outcomes],
        strata: int,
        arms: Sequence[int],
        by_arm: bool,
        bundling: Bundling,
    ) -> None:
        place = np.full(max(units.arm.max(initial=0), *arms) + 1, -1)
        place[list(arms)] = np.arange(len(arms))
        own = np.flatnonzero(place[units.arm] >= 0)
        own = own[_by_values(columns, own, place[units.arm[own]] * by_arm)]
        arm, stratum = place[units.arm[own]], units.stratum[own].astype(np.intp)
        weight = np.ones(len(own), np.intp)
        if units.weight is not None:
            weight = units.weight[own].astype(np.intp)
        self.columns, self.by_arm = columns, by_arm
        self.centres = [_centre(outcomes.values[own]) for outcomes in columns]
        # Outcomes that lack the same units share a term, and so do the powers of a 0/1 outcome.
        distinct: dict[bytes, int] = {}
        self.rows = [
            [distinct.setdefault(term.tobytes(), len(distinct)) for term in _terms(x, own, centre)]
            for x, centre in zip(columns, self.centres, strict=True)
        ]
        terms = np.array([np.frombuffer(term) for term in distinct])
        if by_arm:
            terms = np.vstack([terms * (arm == 0), terms * (arm == 1)])

        is_new = np.append(True, (terms[:, 1:] != terms[:, :-1]).any(axis=0))[: len(own)]
        kinds, people = int(is_new.sum()), int(weight.sum())
        shuffles = people / bundling.size + people / _UNITS_PER_SHUFFLE
        self.strata: list[_Bundles] = []
        if (kinds - 1) * strata * (len(arms) - 1) * _SHUFFLES_PER_DRAW <= shuffles:
            by_kind = np.bincount((is_new.cumsum() - 1) * strata + stratum, weight, kinds * strata)
            self.by_kind = by_kind.astype(np.intp).reshape(kinds, strata, 1)
            self.terms = terms[:, is_new]
            return
        order = np.argsort(stratum, kind="stable")
        ends = np.bincount(stratum, weight, strata).astype(np.intp).cumsum()
        rng = np.random.default_rng(bundling.seed) if bundling.size > 1 else None
        for members in np.split(order.repeat(weight[order]), ends[:-1]):
            size = max(min(bundling.size, len(members) // _FEWEST_IN_A_STRATUM), 1)
            if rng is not None and size > 1:
                members = rng.permutation(members)
                members = members[np.argsort(arm[members].astype(np.int16), kind="stable")]
            self.strata.append(_Bundles(terms.take(members, axis=1), size))

    def split(self, counts: Ints, rng: Generator, copies: int = 1) -> list[Cells]:
        if self.strata:
            parts = [x.sums(counts[:, s], rng, copies) for s, x in enumerate(self.strata)]
            sums = np.stack(parts, axis=1) if len(parts) > 1 else parts[0][:, None]
        else:
            sums = self._drawn(counts, rng).swapaxes(1, 2)
        if self.by_arm:
            sums = np.moveaxis(sums.reshape(2, -1, *sums.shape[1:]), 0, 3)
        return [
            _from_sums(outcomes, centre, [sums[row] for row in rows])
            for outcomes, centre, rows in zip(self.columns, self.centres, self.rows, strict=True)
        ]

    def _drawn(self, counts: Ints, rng: Generator) -> Floats:
        """Where the units are of few kinds, only the number of each kind in each part is drawn."""
        sums = np.zeros((len(self.terms), *counts.shape))
        for kind, marked in enumerate(self.by_kind):
            is_last = kind == len(self.by_kind) - 1
            dealt = counts if is_last else hypergeometric(marked, counts, rng)
            for row in np.flatnonzero(self.terms[:, kind]):
                sums[row] += self.terms[row, kind] * dealt
            counts = counts - dealt
        return sums


class _Bundles:
    """One stratum's units in a row, cut into bundles of `size`. The odd units stay at the end.

    A draw puts the bundles in a random order, and cuts the row into the parts. With bundles of one
    unit that is any permutation. Larger ones are made from a row that holds the observed arms in
    turn, each in a random order. The real assignment could have come about by just such a row and
    such an order, so that given the bundles it is one more draw, and the test stays exact.
    """

    def __init__(self, terms: Floats, size: int) -> None:
        self.size, self.count = size, terms.shape[1] // size
        self.whole = terms.sum(axis=1)
        self.totals = np.zeros((len(terms), self.count + 1))  # the last stands for the odd units
        bundled = terms[:, : self.count * size].reshape(len(terms), self.count, size)
        self.totals[:, :-1] = bundled.sum(axis=2)
        if size > 1:
            self.running = np.zeros((len(terms), terms.shape[1] + 1))
            np.cumsum(terms, axis=1, out=self.running[:, 1:])

    def sums(self, counts: Ints, rng: Generator, copies: int) -> Floats:
        """Terms x parts x runs."""
        (parts, runs), places = counts.shape, self.count + 1
        draws, step = runs // copies, max(1, _CHUNK // places)
        before, rest = np.divmod(counts[:-1].cumsum(axis=0).reshape(-1, draws), self.size)
        at_cuts = np.empty((len(before), draws, len(self.totals)))
        # A key holds random bits and then its bundle's number. The bundles before a cut are those
        # whose keys are below the one at the cut, so one matrix product sums all their terms.
        word = np.uint32 if places <= _MOST_FOR_SHORT_KEYS else np.uint64
        number = word((1 << self.count.bit_length()) - 1)
        numbers, at_cut = np.arange(places, dtype=word), np.empty(before.shape, word)
        is_before = np.empty((min(step, draws), places))
        for first in range(0, draws, step):
            checkpoint()
            some, rows = slice(first, first + step), np.arange(min(step, draws - first))
            words = rng.bit_generator.random_raw((len(rows) * places * number.itemsize + 7) // 8)
            keys = words.view(word)[: len(rows) * places].reshape(-1, places)
            keys &= ~number
            keys[:, -1] = ~number
            keys |= numbers
            at_cut[:, some] = np.sort(keys, axis=1)[rows, before[:, some]]
            for cut, key in enumerate(at_cut[:, some]):
                np.less(keys, key[:, None], out=is_before[: len(rows)], casting="unsafe")
                serial_product(self.totals, is_before[: len(rows)].T, at_cuts[cut, some].T)
        sums = np.empty((len(self.totals), parts, runs))
        sums[:, :-1] = at_cuts.transpose(2, 0, 1).reshape(-1, parts - 1, runs)
        if self.size > 1:
            start = (at_cut & number).astype(np.intp) * self.size
            begun = self.running.take(start + rest, axis=1) - self.running.take(start, axis=1)
            sums[:, :-1] += begun.reshape(-1, parts - 1, runs)
        sums[:, -1] = self.whole[:, None]
        for part in range(parts - 1, 0, -1):
            sums[:, part] -= sums[:, part - 1]
        return sums


def _by_values(columns: Sequence[Outcomes], units: Ints, group: Ints) -> Ints:
    """An order that puts like units together, so that the order of the rows does not matter."""
    parts = [part[units] for x in columns for part in (x.values, x.people) if part is not None]
    # Irrational weights keep apart the units that differ in any part.
    key = sum(np.where(np.isnan(x), -np.pi, x) / (1 + k * np.e) for k, x in enumerate(parts))
    order = np.argsort(key)
    return order[np.argsort(group[order].astype(np.int16), kind="stable")]


def _centre(values: Floats) -> float:
    """A whole number, so that whole outcomes keep exact totals."""
    known = values[~np.isnan(values)]
    return (
        float(np.round(np.median(known))) if len(known) and known.min() * known.max() > 1 else 0.0
    )


def _terms(outcomes: Outcomes, units: Ints, centre: float) -> list[Floats]:
    values = outcomes.values[units].astype(float, copy=False)
    known = ~np.isnan(values)
    y = np.where(known, values - centre, 0.0)
    terms = [known.astype(float), y, y * y]
    if outcomes.people is None:
        return terms
    people = np.where(known, outcomes.people[units], 0.0)
    return [*terms, people, people * people, people * y, people * y * y]


def _from_sums(outcomes: Outcomes, centre: float, sums: list[Floats]) -> Cells:
    count, total, raw, *of_people = sums
    # Sums that are differences leave rounding errors in empty cells, and in those of equal values.
    total = total * (count > 0)
    squares = raw - total * total / np.maximum(count, 1)
    squares *= (squares > 1e-11 * raw) & (count > 1)
    cells = Cells(count, total, squares)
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
