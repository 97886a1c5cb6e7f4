"""Which rows of the user's table are used, and their order by person and in time."""

import re
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.choices.command.options import FitOptions
from bbandits.errors import Code, InputError
from bbandits.io.chronology import chronology
from bbandits.io.column import Table
from bbandits.io.levels import read_groups
from bbandits.io.names import bare_name, find_name
from bbandits.io.source import numbers
from bbandits.io.text_cells import TextCells, as_written

_COUNTER = "s?(n|no|nr|num|number|index|idx|count|thisn)?"
# These are names of columns that count the trials or date them, with the most telling first.
_TIME_NAMES = (f"trial{_COUNTER}", f"(subsession)?(round|period){_COUNTER}", "timestamp|datetime")
_BLOCK_NAME = f"block{_COUNTER}"


@dataclass(frozen=True, eq=False)
class TrialOrder:
    rows: Ints  # positions in the table
    new_block: Bools
    trial: str | None  # the column that gave the order, if the rows' own order did not
    repeats: Bools  # the rows that have the trial number of the row before
    notes: list[str]


def trial_order(table: Table, person: Ints, options: FitOptions) -> TrialOrder:
    """`person` numbers each row's person, and is -1 where the id is missing."""
    block = read_groups(table, options.block)[1] if options.block else np.zeros(len(table), int)
    rows = np.flatnonzero((person >= 0) & (block >= 0))
    rows = rows[np.argsort(person[rows], kind="stable")]
    unused = _unused_columns(table, options)
    trial, notes = options.trial, []
    if trial is None and (trial := _reversed_counter(table, unused, rows, person, block)):
        notes.append(f"The rows run from newest to oldest, so they were sorted by {trial}.")

    repeats = np.zeros(len(rows), bool)
    if trial is not None:
        time = _times(table, trial)
        rows, repeats = _sorted(rows[~np.isnan(time[rows])], person, time)
        if options.block and repeats.any():  # The trial numbers start again in each block.
            rows, repeats = _sorted(rows, person, block, time)
    if not len(rows):
        needed = " and ".join(filter(None, (options.id, options.block, trial)))
        raise InputError(f"no observations: no row has a value in {needed}", Code.NO_OBSERVATIONS)
    if left_out := len(table) - len(rows):
        notes.append(f"Rows left out for a missing person, block or trial: {left_out:,}")

    new_block = _same(person[rows]) & ~_same(block[rows])
    if 2 * new_block.sum() >= len(rows) - 1 > 20:
        raise InputError(
            f"{options.block} changes in every second row or more often, which leaves no time to "
            "learn; if the rows are out of order, add trial(), and if tasks are interleaved, give "
            "their stimuli different codes in place of block()",
            Code.BAD_DATA,
        )
    if not options.block and (name := _named(unused, _BLOCK_NAME)):
        notes.append(f"Values carry over between blocks; block({name}) would reset them.")
    return TrialOrder(rows, new_block, trial, repeats, notes)


def _same(values: Floats) -> Bools:
    """Whether each value equals the one before it."""
    same = np.zeros(len(values), bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _sorted(rows: Ints, *keys: Floats) -> tuple[Ints, Bools]:
    """The rows in the order of the keys, and those that repeat all the keys of the row before."""
    rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    return rows, np.logical_and.reduce([_same(key[rows]) for key in keys])


def _times(table: Table, name: str) -> Floats:
    """Numbers as they are, and dates or texts such as "Trial 12" by their rank."""
    try:
        return numbers(table, name)
    except InputError:
        cells = as_written(table, name)
        if not isinstance(cells, TextCells):
            raise
        texts, codes = cells.distinct()
        known = [text for text in texts if text.strip()]
        order = chronology(cells.name, [text.strip() for text in known], in_runs=False)
        if order is None:
            raise
        if order.doubt:
            raise InputError(order.doubt, Code.BAD_DATA) from None
        ranks = dict(zip(known, order.ranks, strict=True))
        return np.array([ranks.get(text, np.nan) for text in texts], float)[codes]


def _unused_columns(table: Table, options: FitOptions) -> list[str]:
    used = {find_name(table.names, name) for name in options.columns}
    return [name for name in table.names if name not in used]


def _named(names: list[str], pattern: str) -> str | None:
    return next((name for name in names if re.fullmatch(pattern, bare_name(name))), None)


def _reversed_counter(
    table: Table, names: list[str], rows: Ints, person: Ints, block: Ints
) -> str | None:
    """Check the rows' order against any column that counts the trials, and name it if they run
    backwards. Other disorder is refused, since the column might number a shuffled list."""
    for name in filter(None, (_named(names, pattern) for pattern in _TIME_NAMES)):
        try:
            time = _times(table, name)
        except InputError:
            continue
        timed = rows[~np.isnan(time[rows])]
        together = (_same(person[timed]) & _same(block[timed]))[1:]
        changes = np.diff(time[timed])[together]
        falls = changes[changes != 0] < 0
        if not len(falls):
            continue
        if not falls.any():
            return None
        _, repeats = _sorted(timed, person, block, time)
        if falls.all() and not repeats.any() and len(timed) == len(rows):
            return name
        if repeats.any() and not (falls[1:] & falls[:-1]).any():
            return None  # The count starts again now and then, as it does in a new block.
        raise InputError(
            f"the rows are not in the order of {name}; add trial({name}), with block() if its "
            "count starts again, or else name in trial() a column that gives the order in time",
            Code.BAD_DATA,
        )
    return None
