"""Reads a .dta file for `append`, at about the cost of copying it, as Stata does.

`use` reads through pandas, which shares no code with the writer, and a test compares the two.
"""

from pathlib import Path

import numpy as np

from bbandits.io.dta_format import STRL, Variable, parse
from bbandits.testing.dataset import INTEGERS, StataDataset, StataVariable
from bbandits.testing.errors import Unsupported
from bbandits.testing.text import MISSING

_TYPES = {"i1": "byte", "i2": "int", "i4": "long", "f8": "double"}


def read_dta(path: Path) -> StataDataset:
    file = parse(path.read_bytes())
    labels = {
        name.decode(): {code: text.decode() for code, text in file.labels(name).items()}
        for name in file.value_labels
    }
    return StataDataset(file.rows, {x.name.decode(): _variable(x) for x in file.variables}, labels)


def _variable(stored: Variable) -> StataVariable:
    if kind := _TYPES.get(stored.storage):
        values = stored.values.astype(float)
        if kind in INTEGERS:
            values[values > INTEGERS[kind][1]] = MISSING
    elif stored.storage == "f4":
        raise Unsupported("appending a float variable")
    else:
        long = stored.storage == STRL
        kind = "strL" if long else f"str{stored.storage[1:]}"
        cells = [x[long:].partition(b"\0")[0].decode() for x in stored.values.tolist()]
        values = np.array(cells, object)
    texts = (x.decode() for x in (stored.label, stored.format, stored.value_label))
    return StataVariable(kind, values, *texts)
