"""A platform's export: a row for each person who was assigned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.io.levels import (
    Levels,
    only_used,
    read_arms,
    read_batches,
    read_combinations,
)
from bbandits.io.names import find_name
from bbandits.io.outcomes import Coding, Outcome, read_outcome
from bbandits.io.people import People, response_id
from bbandits.io.text_cells import ReadOnce
from bbandits.io.variables import read_variables
from bbandits.live.platform.ids import hashed
from bbandits.live.platform.log import Entry
from bbandits.live.strata import MOST_TARGETED, name_of
from bbandits.model.cells import Cells
from bbandits.model.design import MOST_CELLS
from bbandits.model.learnt import Placement
from bbandits.policies.base import MOST_BATCHES
from bbandits.text import plural

_MOST_ARMS = 1000
_NO_LEVELS = Levels("", np.zeros(0), [])


@dataclass(frozen=True, eq=False)
class Export:
    """The arrays hold the rows that have an arm and a batch."""

    table: Table | None
    reward_name: str
    strata_by: Sequence[str]
    levels: Levels  # the arms as the data spell them
    arms: Sequence[str]  # in the design's order, with those that nobody has had yet
    batches: Sequence[str]
    strata: Sequence[str]  # one without a name where none were declared
    rows: Ints
    batch: Ints
    stratum: Ints
    arm: Ints
    reward: Floats
    notes: Sequence[str] = ()  # on how it was read
    ids: Sequence[str] | None = None

    @classmethod
    def empty(cls, reward: str, strata: Sequence[str]) -> "Export":
        nobody = np.zeros(0, np.intp)
        arrays = nobody, nobody, nobody, nobody, np.zeros(0)
        return cls(None, reward, strata, _NO_LEVELS, [], [], [], *arrays)

    @classmethod
    def of(
        cls, people: People, outcome: Outcome, names: Sequence[str], strata: Sequence[str]
    ) -> "Export":
        """`names` are those of the reward, the arm and the batch."""
        table, reward = people.cached, outcome.values
        own = [find_name(table.names, name) or name for name in (*names, *strata)]
        arms, arm = read_arms(table, names[1], _MOST_ARMS, ~np.isnan(reward))
        batches, batch = read_batches(table, names[2], MOST_BATCHES)
        if len(set(own)) < len(own):
            raise InputError("the reward, the arm, the batch and the strata must all be different")
        if batches.doubt:
            raise InputError(f"the batches' order is needed, but {batches.doubt}", Code.BAD_DATA)
        placed = (arm >= 0) & (batch >= 0)
        left_out, rows = int((~placed & ~np.isnan(reward)).sum()), np.flatnonzero(placed)
        (arms, arm), (batches, batch) = only_used(arms, arm[rows]), only_used(batches, batch[rows])
        group, values = read_combinations(table, strata)
        used, stratum = np.unique(group[rows], return_inverse=True)
        if len(used) > MOST_TARGETED:
            raise InputError(
                f"strata() makes {len(used):,} strata, and at most {MOST_TARGETED:,} are allowed",
                Code.BAD_DATA,
            )
        groups = [name_of(values[at]) for at in used.tolist()]
        arrays = rows, batch, stratum, arm, reward[rows]
        named = arms, arms.names, batches.names, groups
        ids = None if people.ids is None else people.ids[rows].tolist()
        notes = [*people.notes, *outcome.notes]
        if left_out:
            count = plural(left_out, "row")
            notes.append(f"Note: left out, with an outcome but no arm or no batch: {count}.")
        return cls(table, own[0], own[3:], *named, *arrays, notes, ids)

    @classmethod
    def as_logged(
        cls,
        table: Table,
        names: Sequence[str],
        entry: Entry,
        id: str | None = None,
        stated: Coding = Coding(),  # noqa: B008
    ) -> "Export":
        """As that call read it, from a table with a row for each person.

        `id` and `stated` are the analysis's own. The last batch may have brought new codes.
        """
        found = (find_name(table.names, name) for name in (entry.id, id) if name)
        people = People(table, ReadOnce(table), next(filter(None, found), response_id(table)))
        success = entry.success if entry.batches else entry.success or stated.success
        coding = Coding((*entry.missing, *stated.missing, "none"), success)
        outcome = read_outcome(people.cached, names[0], coding, counts=success is None)
        return cls.of(people, outcome, names, entry.strata_by)

    @cached_property
    def hashes(self) -> Ints | None:
        return None if self.ids is None else hashed(self.ids, self.batch + 1)

    def by_row(self) -> Floats:
        """The outcomes at their places in the table."""
        reward = np.full(int(self.rows.max(initial=-1)) + 1, np.nan)
        reward[self.rows] = self.reward
        return reward

    def adjusted(self, reward: Floats, covariates: Sequence[str] | None) -> Floats:
        if not covariates or self.table is None:
            return reward
        from bbandits.live.adjusted import at_once

        variables = read_variables(self.table, covariates)
        return at_once(reward, {name: values[self.rows] for name, values in variables.items()})

    def own_name(self, arm: str) -> str:
        """A labelled arm may be named by its code, and 0.1 as 0.10."""
        found = self.levels.find(arm)
        return arm if found is None else self.levels.names[found]

    def with_arms(self, arms: Sequence[str]) -> "Export":
        """In this order, which must hold every arm that occurs."""
        own = list(map(self.own_name, arms))
        place = np.array([own.index(name) for name in self.arms], np.intp)
        return replace(self, arms=list(arms), arm=place[self.arm])

    @property
    def shape(self) -> tuple[int, int, int]:
        """The strata include one more, which stands for any that has not been seen yet."""
        shape = len(self.batches), len(self.strata) + 1, len(self.arms)
        if np.prod(shape) > MOST_CELLS:
            raise InputError(
                f"batches times strata times arms must be at most {MOST_CELLS:,}", Code.BAD_DATA
            )
        return shape

    @cached_property
    def _order(self) -> Ints:
        """That of the outcomes, so that sorting the export changes no sum."""
        return np.argsort(self.reward)

    @property
    def placement(self) -> Placement:
        batch = self.batch[self._order].astype(
            np.min_scalar_type(len(self.batches))
        )  # sorts faster
        ends = self.assigned.sum(axis=(1, 2)).cumsum().astype(np.intp)
        batches = np.split(self._order[np.argsort(batch, kind="stable")], ends)[:-1]
        return Placement(batches, self.stratum, self.arm, self.shape[1:])

    @cached_property
    def _cell(self) -> Ints:
        _, strata, arms = self.shape
        return (self.batch * strata + self.stratum) * arms + self.arm

    @cached_property
    def assigned(self) -> Floats:
        return np.bincount(self._cell, minlength=np.prod(self.shape)).reshape(self.shape) * 1.0

    @cached_property
    def cells(self) -> Cells:
        known = self._order[: np.count_nonzero(~np.isnan(self.reward))]
        cell, size = self._cell[known], math.prod(self.shape)
        sums = (np.bincount(cell, values, size) * 1.0 for values in (None, self.reward[known]))
        return Cells(*(part.reshape(self.shape) for part in sums))
