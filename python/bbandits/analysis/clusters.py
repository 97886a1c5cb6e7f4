"""Reads the clusters: those that were assigned whole, and those that hold several arms."""

from dataclasses import replace

import numpy as np

from bbandits.arrays import Ints
from bbandits.errors import Code, InputError
from bbandits.io.levels import only_used, read_groups
from bbandits.io.names import find_name
from bbandits.live.columns import CLUSTER
from bbandits.live.rows import firsts, refuse, split
from bbandits.model.units import Clusters, Dependent, Units


def with_clusters(units: Units, name: str | None) -> Units:
    """Those that the user names, or else those that a live experiment's table logs."""
    logged = _read(units, CLUSTER) if find_name(units.table.names, CLUSTER) else None
    if not (named := _read(units, name) if name else logged):
        return units
    (column, number), (batch, arm) = named, np.divmod(units.cell, len(units.arms))
    is_split = split(number, arm)
    if logged:
        fault = f"a cluster has one arm, but a value of {column} has several"
        refuse(units.table, np.unique(units.positions[is_split]), fault)
    if logged and not np.array_equal(firsts(number)[number], firsts(logged[1])[logged[1]]):
        raise InputError(
            f"cluster() must group the rows as {CLUSTER} does, by which the arms were assigned; "
            "leave the option out"
        )
    if not is_split.any():
        return replace(units, clusters=_whole(column, number, batch))
    if number.max() == 0:
        raise InputError(f"cluster() needs several clusters, and {column} has one", Code.BAD_DATA)
    # A cluster that has one arm in each batch was assigned whole, and anew each time.
    turn = np.unique(number * len(units.batches) + batch, return_inverse=True)[1]
    if len(np.unique(units.positions)) > turn.max() + 1 and not split(turn, arm).any():
        units = replace(units, clusters=_whole(column, turn, batch))
    return replace(units, dependent=Dependent(column, units.heads(number)))


def _read(units: Units, name: str) -> tuple[str, Ints]:
    table, rows = units.table, units.positions
    # The logged keys are exact, and one may differ from another in case alone.
    levels, number = read_groups(table, name, check_spellings=name != CLUSTER)
    refuse(table, np.unique(rows[number[rows] < 0]), f"the cluster {levels.column} is missing")
    return levels.column, only_used(levels, number[rows])[1]


def _whole(column: str, number: Ints, batch: Ints) -> Clusters:
    assigned_in = np.full(number.max() + 1, batch.max())
    np.minimum.at(assigned_in, number, batch)
    at_assignment = batch == assigned_in[number]
    people = np.flatnonzero(at_assignment)
    return Clusters(column, number, at_assignment, people[firsts(number[people])])
