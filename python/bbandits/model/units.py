"""The people of a real experiment. Every analysed outcome is a function of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import Levels
from bbandits.io.people import People
from bbandits.model.record import cluster_means
from bbandits.model.sample import Sample
from bbandits.model.scale import Scale


@dataclass(frozen=True, eq=False)
class Clusters:
    """Groups of people that were assigned whole.

    One that comes back in later batches, as a person who keeps an arm does, belongs to the batch
    in which it was assigned.
    """

    column: str
    number: Ints  # each person's cluster, from 0
    at_assignment: Bools  # the people of each cluster's first batch
    first: Ints  # each cluster's first such person


class Dependent(NamedTuple):
    """Groups whose members were assigned separately, as a person's days may be."""

    column: str
    number: Ints  # each randomization unit's group, from 0


@dataclass(frozen=True, eq=False)
class Units:
    """The arrays hold everyone who was assigned, whether or not their outcomes are known.

    The randomization units are these people, or else their clusters.
    """

    people: People  # whose table's other columns are read where they are needed
    rows: Ints | slice  # selects each person's row of the table
    arms: Levels
    batches: Levels
    cell: Ints  # batch x the number of arms + arm
    outcomes: Sequence[Column]
    weight: Floats | None = None  # how many people each stands for
    clusters: Clusters | None = None
    unassigned: int = 0  # the table's people who have no arm or no batch
    notes: Sequence[str] = ()  # on how the table was read
    dependent: Dependent | None = None

    @property
    def table(self) -> Table:
        return self.people.table

    @property
    def outcome(self) -> Column:
        """The one that was named first."""
        return self.outcomes[0]

    @property
    def has_an_outcome(self) -> Bools:
        return np.asarray(np.any([outcome.known for outcome in self.outcomes], axis=0))

    @cached_property
    def sample(self) -> Sample:
        return self.sample_of(self.outcome.name, self.means(self.outcome.values))

    def sample_of(self, name: str, values: Floats) -> Sample:
        """From a value for each randomization unit, NaN where it is unknown."""
        unknown = np.isnan(values)
        if unknown.all():
            raise InputError(f"no observations: every {name} is missing", Code.NO_OBSERVATIONS)
        scale = Scale.of(values[~unknown] if unknown.any() else values, self.clusters is None)
        weight = None if self.clusters else self.weight
        cell = self.heads(self.cell)
        return Sample(name, self.arms, self.batches, cell, scale.outcomes(values), scale, weight)

    def means(self, values: Floats) -> Floats:
        """From a value for each person, each randomization unit's mean of those that are known."""
        if self.clusters is None:
            return values
        return cluster_means(values, self.clusters.number, self.weight)[0]

    def sizes(self, among: Bools | None = None) -> Floats:
        """Each cluster's people, whether or not their outcomes are known."""
        assert self.clusters is not None
        weight = np.ones(len(self.cell)) if self.weight is None else self.weight
        return np.bincount(self.clusters.number, weight if among is None else weight * among)

    def heads(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each person, that of each randomization unit's first."""
        return values[self.clusters.first] if self.clusters else values

    def members(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each randomization unit, that of each person."""
        return values[self.clusters.number] if self.clusters else values

    def count(self, people: Bools) -> int:
        return int(np.count_nonzero(people) if self.weight is None else self.weight[people].sum())

    def count_clusters(self, people: Bools) -> int:
        """Those that hold any of these people."""
        groups = self.dependent or self.clusters
        assert groups is not None
        number = self.members(groups.number) if self.dependent else groups.number
        return int(np.count_nonzero(np.bincount(number[people])))

    @cached_property
    def positions(self) -> Ints:
        """Each person's in the table."""
        return np.arange(len(self.table))[self.rows]

    def with_arms_in(self, order: Ints) -> "Units":
        """`order` lists the arms' present positions."""
        if (np.diff(order) > 0).all():
            return self
        old, (batch, arm) = self.arms, np.divmod(self.cell, len(self.arms))
        codes = old.codes if old.is_text else old.codes[order]  # text is coded by its position
        arms = replace(old, codes=codes, labels=[old.labels[k] for k in order])
        return replace(self, arms=arms, cell=batch * len(arms) + np.argsort(order)[arm])

    def require_order(self, option: str) -> None:
        if doubt := self.batches.doubt:
            raise InputError(f"{option} needs the order of the batches, but {doubt}", Code.BAD_DATA)
