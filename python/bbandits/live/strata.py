"""Strata with lasting names.

A stratum is named after the user's values when its first unit is assigned. Another program may
later respell or recode those values, so from then on it is known by the units that it holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

import numpy as np

from bbandits.arrays import Ints
from bbandits.io.levels import read_combinations
from bbandits.io.spelling import is_numeral
from bbandits.live.columns import BATCH, STRATUM, STRATUM_NAME
from bbandits.live.ledger import Ledger
from bbandits.live.rows import Texts, coded, commonest_pairs, firsts

MOST_TARGETED = 1000  # strata
_LONGEST_VALUE = 80


@dataclass(frozen=True, eq=False)
class LastingStrata:
    """They are sorted by name, so that neither the rows' order nor a recoding has a say."""

    number: Ints  # each row's, from 0; 0 also in a row that has none yet
    keys: list[str]  # as the table holds them

    @classmethod
    def of(cls, keys: Texts, rows: Ints) -> "LastingStrata":
        """From a key for each of the table's rows, of which only these count."""
        codes, distinct = coded(keys[rows])
        order = sorted(range(len(distinct)), key=lambda at: _natural(distinct[at]))
        number = np.zeros(len(keys), np.intp)
        number[rows] = np.argsort(order)[codes]
        return cls(number, [distinct[at] for at in order])

    @property
    def names(self) -> list[str]:
        return [name_of(_values(key)) for key in self.keys]


def _key_of(values: tuple[str, ...]) -> str:
    return "s" + "/".join(quote(value[:_LONGEST_VALUE], safe="") for value in values)


def _values(key: str) -> list[str]:
    return list(map(unquote, key[1:].split("/")))


def name_of(values: Sequence[str]) -> str:
    return ", ".join(value or "(missing)" for value in values)


def _natural(key: str) -> list[tuple[float, str]]:
    """Numbers by their size, and then text."""
    return [(float(x.replace(",", ".")) if is_numeral(x) else np.inf, x) for x in _values(key)]


def logged_strata(ledger: Ledger) -> LastingStrata:
    """Those of the assigned rows. Version 1 has no names, and needs the user's columns for them."""
    keys = ledger[STRATUM_NAME] if STRATUM_NAME in ledger.values else first_keys(ledger)
    return LastingStrata.of(keys, np.flatnonzero(ledger.assigned))


def first_keys(ledger: Ledger) -> Texts:
    """For version 1. Units that shared a stratum take the name that most of them have."""
    group, keys = _groups(ledger)
    drawn = np.flatnonzero(ledger.filled(STRATUM))
    cell = ledger[BATCH][drawn] * len(group) + ledger[STRATUM][drawn]
    cell = np.unique(cell, return_inverse=True)[1]
    cells, groups = commonest_pairs(cell, group[drawn])
    group[drawn] = groups[firsts(cells)][cell]
    return np.array(_apart(keys, set()), object)[group]


def current_strata(ledger: Ledger) -> LastingStrata:
    """Of every row. One that waits is in the stratum of the assigned units that have its values."""
    group, spelt = _groups(ledger)
    if STRATUM_NAME not in ledger.values:  # version 1 only asks which rows belong together
        return LastingStrata(group, spelt)
    rows = np.flatnonzero(ledger.assigned)
    logged, keys = coded(ledger[STRATUM_NAME][rows])
    known: dict[int, str] = {}
    taken: set[str] = set()
    for own, stratum in zip(*commonest_pairs(group[rows], logged), strict=True):
        if own not in known and keys[stratum] not in taken:
            known[own] = keys[stratum]
            taken.add(keys[stratum])
    new = [own for own in range(len(spelt)) if own not in known]
    known |= zip(new, _apart([spelt[own] for own in new], taken), strict=True)
    by_row = np.array([known[own] for own in range(len(spelt))], object)[group]
    by_row[rows] = ledger[STRATUM_NAME][rows]
    return LastingStrata.of(by_row, np.arange(len(by_row)))


def _groups(ledger: Ledger) -> tuple[Ints, list[str]]:
    """Each row's combination of the user's values as they stand now, and their keys."""
    group, values = read_combinations(ledger.table, ledger.setup.strata or (), False)
    return group, list(map(_key_of, values))


def _apart(keys: list[str], taken: set[str]) -> list[str]:
    """A key that another stratum has gets a + until it is free."""
    free = []
    for key in keys:
        while key in taken:
            key += "+"
        taken.add(key)
        free.append(key)
    return free
