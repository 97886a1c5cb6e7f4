"""One outcome that sums up several (Kling, Liebman and Katz 2007)."""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import ratio
from bbandits.errors import Code, InputError
from bbandits.io.column import Column
from bbandits.io.names import find_name, split_names
from bbandits.model.units import Units


def index_of(units: Units, reverse: Sequence[str]) -> tuple[Column, str]:
    """Each person's mean of (y - mean(y))/sd(y) over their known outcomes, and a sentence on it.

    The mean and the sd are those of all arms together, so that the index does not depend on who
    got which arm, and the randomization test stays exact.
    """
    names = [x.name for x in units.outcomes]
    turned = [find_name(names, x) or x for x in split_names(units.table.names, reverse)]
    if strangers := [name for name in turned if name not in names]:
        raise InputError(f"reverse() names {strangers[0]}, which is not among the outcomes")
    total, count = np.zeros((2, len(units.cell)))
    for outcome in units.outcomes:
        known = outcome.known
        y, weight = outcome.values[known], None if units.weight is None else units.weight[known]
        if not (len(y) and np.ptp(y)):
            message = f"index needs outcomes that vary, and {outcome.name} does not"
            raise InputError(message, Code.BAD_DATA)
        y = (y - np.average(y, weights=weight)) * (-1 if outcome.name in turned else 1)
        total[known] += y / np.sqrt(np.average(y * y, weights=weight))
        count += known
    signs = f", with the sign of {' and '.join(turned)} reversed" if turned else ""
    note = (
        f"The index is each unit's mean of its known outcomes, standardized over all arms{signs}."
    )
    return Column("index_" if "index" in names else "index", ratio(total, count)), note
