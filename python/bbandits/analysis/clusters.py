"""Reads the clusters that were assigned whole."""

import numpy as np

from bbandits.errors import InputError
from bbandits.io.levels import only_used, read_groups
from bbandits.io.names import find_name
from bbandits.live.columns import CLUSTER
from bbandits.live.rows import firsts, refuse, split
from bbandits.model.units import Clusters, Units


def read_clusters(units: Units, name: str | None) -> Clusters | None:
    """Those that the user names, or else those that a live experiment's table logs."""
    logged = _read(units, CLUSTER) if find_name(units.table.names, CLUSTER) else None
    if name is None:
        return logged
    named = _read(units, name)
    if logged and not np.array_equal(named.first[named.number], logged.first[logged.number]):
        raise InputError(
            f"cluster() must group the rows as {CLUSTER} does, by which the arms were assigned; "
            "leave the option out"
        )
    return named


def _read(units: Units, name: str) -> Clusters:
    table, rows, (batch, arm) = units.table, units.positions, np.divmod(units.cell, len(units.arms))
    # The logged keys are exact, and one may differ from another in case alone.
    levels, number = read_groups(table, name, check_spellings=name != CLUSTER)
    refuse(table, np.unique(rows[number[rows] < 0]), f"the cluster {levels.column} is missing")
    number = only_used(levels, number[rows])[1]
    fault = f"a cluster has one arm, but a value of {levels.column} has several"
    refuse(table, np.unique(rows[split(number, arm)]), fault)
    assigned_in = np.full(number.max() + 1, batch.max())
    np.minimum.at(assigned_in, number, batch)
    at_assignment = batch == assigned_in[number]
    people = np.flatnonzero(at_assignment)
    return Clusters(levels.column, number, at_assignment, people[firsts(number[people])])
