"""A roster's outcomes, in its table and in a field sheet, under missing() and success()."""

from contextlib import suppress

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.io.column import Column, Table
from bbandits.io.outcomes import Coding, Outcome, read_outcome
from bbandits.io.overlay import Overlay, Selected
from bbandits.io.source import numbers
from bbandits.io.spelling import is_numeral, plain_spellings
from bbandits.io.text_cells import as_written
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.roster import identifiers


def carried(stated: Coding, logged: Coding) -> Coding:
    return Coding(stated.missing or logged.missing, stated.success or logged.success)


def value_labels(table: Table, name: str) -> dict[int, str]:
    column = as_written(table, name)
    return (
        dict(column.value_labels) if isinstance(column, Column) and not column.categorical else {}
    )


def read_reward(table: Table, name: str, coding: Coding, minimize: bool = False) -> Outcome:
    """A word in success() names what the team types. A sheet's words enter the table as 1 and 0."""
    if not _is_word(coding) or value_labels(table, name):
        return read_outcome(table, name, coding, minimize)
    texts = identifiers(table, name)
    values = np.where(texts == "1", 1.0, np.where(texts == "0", 0.0, np.nan))
    rows = np.flatnonzero(np.isnan(values))
    words = read_outcome(Selected(table, rows), name, coding, minimize)
    values[rows] = words.values
    return words._replace(values=values)


def _is_word(coding: Coding) -> bool:
    return coding.success is not None and not is_numeral(coding.success)


def as_logged(log: OutcomeLog, table: Table, name: str, coding: Coding) -> Outcome:
    """For a check alone. Earlier releases learnt from a column's codes, whatever they stood for."""
    with suppress(InputError):
        outcome = read_reward(table, name, coding)
        if not len(log.changed(outcome.values)):
            return outcome._replace(notes=())
    with suppress(InputError):
        if coding == Coding() and not len(log.changed(values := numbers(table, name))):
            return Outcome(name, values)
    return read_reward(table, name, coding)


def in_codes(source: Table, name: str, coding: Coding, labels: dict[int, str]) -> Floats:
    """A sheet's outcomes as the table holds them: by its value labels, and blank if unknown."""
    if labels:
        codes = dict(zip(plain_spellings(list(labels.values())), map(str, labels), strict=True))
        texts = identifiers(source, name).tolist()
        spelt = [codes.get(x, text) for x, text in zip(plain_spellings(texts), texts, strict=True)]
        source = Overlay(source, [Column(as_written(source, name).name, np.array(spelt, object))])
    elif _is_word(coding):
        return read_reward(source, name, coding).values
    # What the codes stand for is judged once they are in the table.
    return read_outcome(source, name, Coding((*coding.missing, "none")), counts=True).values
