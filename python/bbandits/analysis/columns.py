"""Further columns of the user's table, for an experiment's randomization units."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.io.levels import read_combinations
from bbandits.io.names import find_name, split_names
from bbandits.io.source import numbers
from bbandits.io.variables import read_variables
from bbandits.live.rows import refuse
from bbandits.model.sample import Strata
from bbandits.model.units import Units


def numbers_of(units: Units, name: str) -> Floats:
    return when_assigned(units, numbers(units.table, name)[units.rows])


def when_assigned(units: Units, values: NDArray[Any]) -> Floats:
    """From a value for each person. A cluster has its mean in its first batch."""
    if units.clusters is None:
        return values.astype(float, copy=False)
    return units.means(np.where(units.clusters.at_assignment, values, np.nan))


def baseline_variables(units: Units, option: str, typed: Sequence[str]) -> dict[str, NDArray[Any]]:
    """Each person's numbers or categories, in the columns that an option names."""
    variables = read_variables(units.table, typed)
    baseline_names(units, option, list(variables))
    return {name: values[units.rows] for name, values in variables.items()}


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
