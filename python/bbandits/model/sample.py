"""An analysed outcome, for each randomization unit and in cells: all that a test knows of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.levels import Levels
from bbandits.model.cells import Cells
from bbandits.model.design import MOST_CELLS
from bbandits.model.history import History
from bbandits.model.scale import Scale


class Strata(NamedTuple):
    """Groups of the units. Where they have no names, a number lasts for one batch only."""

    number: Ints  # each unit's, from 0
    groups: int
    names: Sequence[str] = ()

    @classmethod
    def within_batches(cls, batch: Ints, key: Ints) -> "Strata":
        """A group for each key that a batch holds."""
        width = int(key.max()) + 1
        pairs, pair = np.unique(batch * width + key, return_inverse=True)
        rank = np.arange(len(pairs)) - np.searchsorted(pairs, pairs // width * width)
        return cls(rank[pair], int(rank.max()) + 1)

    def within(self, outer: "Strata | None") -> "Strata":
        """Each of these groups in each of the `outer`, whose number is then the remainder."""
        if outer is None:
            return self
        return Strata(self.number * outer.groups + outer.number, self.groups * outer.groups)


@dataclass(frozen=True, eq=False)
class Sample:
    """The arrays hold every unit that was assigned, whether or not its outcome is known."""

    name: str  # the outcome's
    arms: Levels
    batches: Levels
    cell: Ints  # batch x the number of arms + arm
    outcome: Floats  # NaN where unknown
    scale: Scale
    weight: Floats | None = None  # how many units each stands for
    strata: Strata | None = None
    by_stratum: bool = False  # whether the strata may have had probabilities of their own
    unadjusted: "Sample | None" = None  # if a part, known without the arms, was taken off

    def __post_init__(self) -> None:
        if math.prod(self.shape) > MOST_CELLS:
            factors = "batches times strata" if self.strata else "batches"
            raise InputError(f"{factors} times arms must be at most {MOST_CELLS:,}", Code.BAD_DATA)

    def stratified(self, strata: Strata | None, by_stratum: bool) -> "Sample":
        by_stratum = by_stratum and strata is not None
        if strata is self.strata and by_stratum == self.by_stratum:
            return self  # with the cells that it has made
        unadjusted = self.unadjusted and self.unadjusted.stratified(strata, by_stratum)
        return replace(self, strata=strata, by_stratum=by_stratum, unadjusted=unadjusted)

    def less(self, part: Floats) -> "Sample":
        scale = replace(self.scale, binary=False)
        return replace(self, outcome=self.outcome - part, scale=scale, unadjusted=self.raw)

    @property
    def raw(self) -> "Sample":
        return self.unadjusted or self

    @property
    def part(self) -> Floats | None:
        """What was taken off each unit's outcome; 0 where that is unknown."""
        return np.nan_to_num(self.raw.outcome - self.outcome) if self.unadjusted else None

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.batches), self.strata.groups if self.strata else 1, len(self.arms)

    @cached_property
    def known(self) -> Bools | slice:
        """Selects the units whose outcome is known; where all are, it copies nothing."""
        unknown = np.isnan(self.outcome)
        return ~unknown if unknown.any() else slice(None)

    @cached_property
    def batch(self) -> Ints:
        return self.cell // len(self.arms)

    @cached_property
    def arm(self) -> Ints:
        return self.cell % len(self.arms)

    @cached_property
    def block(self) -> Ints:
        """Each unit's flat position in batches x strata."""
        if self.strata is None:
            return self.batch
        return self.batch * self.strata.groups + self.strata.number

    @cached_property
    def place(self) -> Ints:
        """Each unit's flat position in `shape`."""
        return self.block * len(self.arms) + self.arm if self.strata else self.cell

    def sums(
        self, groups: Ints, length: int, values: Floats | None = None, among: Bools | None = None
    ) -> Floats:
        """Of the units' values in each group, or else the number of units."""
        for factor in (self.weight, among):
            if factor is not None:
                values = factor if values is None else values * factor
        return np.bincount(groups, values, length).astype(float)

    def cells_of(self, outcome: Floats, factor: Floats | None = None) -> Cells:
        """Batches x strata x arms x 1, with each unit counted `factor` times."""
        known, weight = self.known, self.weight
        if factor is not None:
            weight = factor if weight is None else weight * factor
        weight = None if weight is None else weight[known]
        return Cells.from_rows(self.place[known], outcome[known], (*self.shape, 1), weight)

    @cached_property
    def history(self) -> History:
        return History(self.cells_of(self.outcome), self.scale.binary, by_stratum=self.by_stratum)

    @cached_property
    def assigned(self) -> Floats:
        """Batches x strata x arms."""
        if isinstance(self.known, slice):
            return self.history.cells.count[..., 0]
        return self.sums(self.place, math.prod(self.shape)).reshape(self.shape)

    @cached_property
    def cells(self) -> Cells:
        """Batches x arms."""
        return self.history.cells[..., 0].pooled(1)

    @cached_property
    def by_arm(self) -> Cells:
        return self.cells.pooled()

    @cached_property
    def sizes(self) -> Floats:
        """Each batch's known outcomes."""
        return self.cells.count.sum(axis=1)

    @property
    def batches_seen(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def batches_so_far(self) -> int:
        """Up to the last that has an outcome. Later ones are pending, and have no say."""
        return int(np.flatnonzero(self.sizes)[-1]) + 1

    def periods(self, units: int) -> Ints:
        """Each unit's. A period is a batch, or several that have about so many units together."""
        before = self.sizes.cumsum() - self.sizes
        return np.unique(before // units, return_inverse=True)[1][self.batch]

    def units_by_batch(self) -> list[Ints]:
        ends = np.bincount(self.batch, minlength=len(self.batches)).cumsum()
        return np.split(np.argsort(self.batch, kind="stable"), ends[:-1])
