"""Further columns of the user's table, for an experiment's randomization units."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.io.levels import read_combinations
from bbandits.io.names import find_name, split_names
from bbandits.io.source import numbers
from bbandits.live.rows import refuse
from bbandits.model.sample import Strata
from bbandits.model.units import Units


def numbers_of(units: Units, name: str) -> Floats:
    """A cluster has its mean when it was assigned."""
    values = numbers(units.table, name)[units.rows]
    if units.clusters is None:
        return values
    return units.means(np.where(units.clusters.at_assignment, values, np.nan))


def groups_of(units: Units, option: str, names: Sequence[str]) -> Strata:
    """The combinations of these columns. Where one is missing, the group's name is ""."""
    names = baseline_names(units, option, names)
    number, values = read_combinations(units.table, names)
    own = units.heads(number := number[units.rows])
    if units.clusters:
        varies = units.clusters.at_assignment & (number != units.members(own))
        fault = f"{option} must not divide a cluster, but {' or '.join(names)} does"
        refuse(units.table, np.unique(units.positions[varies]), fault)
    used = np.bincount(own, minlength=len(values)) > 0
    labels = [", ".join(each) for each in compress(values, used)]
    return Strata((used.cumsum() - 1)[own], len(labels), labels)


def baseline_names(units: Units, option: str, typed: Sequence[str]) -> list[str]:
    """The columns that an option names, none of which may be an outcome or the arm."""
    names, later = split_names(units.table.names, typed), [x.name for x in units.outcomes]
    for name in names:
        if find_name(units.table.names, name) in (*later, units.arms.column):
            raise InputError(f"{option} must be known before assignment, and {name} is not")
    return names
