"""For the analysis: each unit's own probabilities, where a table's batches had moderators.

Comparing the arms without them would compare different kinds of people. So they are read even from
a part of the table, or from one that fails its audit; and where they cannot be, the analysis stops.
"""

from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.errors import Code, InputError
from bbandits.io.names import find_name
from bbandits.live.columns import ARM_FROM_0, RULE, probability_names
from bbandits.live.ledger import Ledger, read_column
from bbandits.live.rows import refuse
from bbandits.model.experiment import Experiment
from bbandits.model.probabilities import Probabilities
from bbandits.model.units import Units

_ROUNDING = 1e-4  # of a row's sum


def with_own_probabilities(experiment: Experiment) -> Experiment:
    units, table = experiment.units, experiment.units.table
    records = set(read_column(table, RULE)[units.rows]) if find_name(table.names, RULE) else ()
    if not any(" by_unit=1" in record for record in records):
        return experiment
    try:
        e = units.heads(_of_people(units))
    except InputError as error:
        message = (
            f"the analysis needs the probabilities that the moderators gave each unit, but {error}"
        )
        raise InputError(message, Code.BAD_DATA) from None
    sample, notes = experiment.sample, list(units.notes)
    if (given := np.isnan(e).any(axis=1)).any():
        counts = sample.assigned.reshape(-1, len(units.arms))
        e[given] = ratio(counts, counts.sum(axis=1, keepdims=True))[sample.block[given]]
        notes.append(
            "In the batches that were assigned elsewhere, the arms' shares stand for their "
            "probabilities."
        )
    logged = Probabilities.of_units(sample, e)
    units = replace(units, notes=notes)
    return replace(
        experiment, units=units, logged=logged, by_stratum=logged.vary, shares=None, mismatch=""
    )


def _of_people(units: Units) -> Floats:
    """Of the user's arms, which may pool the table's, given that the unit is in one of them."""
    table, rows, ledger = units.table, units.positions, Ledger.read(units.table)
    refuse(table, ledger.broken(rows), "the arm or an audit column has been edited")
    refuse(table, rows[~ledger.assigned[rows]], "no arm was assigned")
    names = probability_names(ledger.setup.arms)
    e = np.column_stack([read_column(table, name)[rows] for name in names])
    arm, own = ledger.arms(rows), units.cell % len(units.arms)
    wrong = (np.abs(e.sum(axis=1) - 1) > _ROUNDING) | (e[np.arange(len(e)), arm] <= 0)
    is_given = np.array([" p=" not in record for record in ledger[RULE][rows].tolist()])
    wrong |= np.isnan(e).any(axis=1) & ~is_given
    refuse(table, rows[wrong], f"{names[0]} to {names[-1]} have been edited")
    pools = np.zeros((len(names), len(units.arms)))
    pools[arm, own] = 1
    if pools.sum(axis=1).max() > 1:
        raise InputError(f"{units.arms.column} divides an arm of {ARM_FROM_0}")
    e = e @ pools
    return e / e.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
