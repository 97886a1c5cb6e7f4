"""The experiment's own columns: how they are read, sealed and written."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import identifier_texts
from bbandits.io.names import find_name
from bbandits.io.source import numbers
from bbandits.io.spelling import MISSING
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.values import decoded
from bbandits.live import records
from bbandits.live.columns import (
    ARM,
    ARM_FROM_0,
    AT_FIRST,
    BATCH,
    CHECK,
    CLUSTER,
    DESIGN,
    FORMAT,
    KEY,
    MODEL,
    PLACE,
    RULE,
    TEXTS,
    VALUES,
    is_probability,
    label_of,
    probability_names,
)
from bbandits.live.formats import FORMATS, NEWEST, Format, version2
from bbandits.live.records import Setup
from bbandits.live.rows import Texts, coded, refuse

# Whole numbers below ten million survive single precision and a display of seven digits.
MOST_UNITS = 9_999_999
MOST_PROBABILITIES = 500_000_000  # units x arms
_PRIME, _FACTOR = 9_999_991, 1_000_003

RESTORE = "restore the values from the last good copy of the table"


@dataclass
class Ledger:
    """The columns as arrays that may be edited. Numbers are floats, and NaN where missing.

    The probabilities follow from the records, so their many columns are not held here.
    """

    table: Table
    setup: Setup
    format: Format
    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    edited: dict[str, Bools] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)  # the columns that the table does not have yet
    personal: Floats | None = None  # arms x rows: the probabilities that a model gave, else NaN

    @classmethod
    def blank(cls, table: Table, setup: Setup) -> "Ledger":
        ledger = cls(table, setup, version2)  # until it needs more, release 2 can read it
        ledger._add(ledger.names)
        return ledger

    @classmethod
    def read(cls, table: Table) -> "Ledger":
        format = _format_of(table)
        designs = read_column(table, DESIGN)
        usual = _usual(designs)
        ledger = cls(table, records.from_text(Setup, usual), format)
        for name in ledger.names:
            if not is_probability(name):
                ledger.values[name] = designs if name == DESIGN else read_column(table, name)
        foreign = (designs != usual) & (designs != "")
        refuse(table, foreign, f"{DESIGN} has been edited, or is another experiment's,", RESTORE)
        return ledger

    @property
    def names(self) -> list[str]:
        """The columns that follow the reward, in their order."""
        chances = probability_names(self.setup.arms)
        return [ARM, BATCH, ARM_FROM_0, *chances, *self.format.audit_columns(self.setup)]

    def restate(self, setup: Setup, format: Format | None = None) -> None:
        """Change the design in every row, and add the columns that it calls for."""
        before, is_changed = set(self.names), setup != self.setup
        self.setup, self.format = setup, format or self.format
        self._add([name for name in self.names if name not in before])
        if is_changed:
            rows = np.flatnonzero(self.filled(KEY))
            self.put(DESIGN, rows, records.as_text(setup))
            for name in {VALUES, MODEL}.intersection(self.names) - before:
                self.put(name, rows, AT_FIRST[name])

    def _add(self, names: list[str]) -> None:
        rows = len(self.table)
        if rows > MOST_UNITS or rows * self.setup.arms > MOST_PROBABILITIES:
            raise InputError(
                f"a roster holds at most {MOST_UNITS:,} units, and {MOST_PROBABILITIES:,} units "
                "times arms",
                Code.NO_ROOM,
            )
        for name in names:
            if name in self.table.names:
                raise InputError(
                    f"variable {name} already defined: rename it first", Code.ALREADY_DEFINED
                )
            if not is_probability(name):
                is_text = name in TEXTS
                self.values[name] = np.full(rows, "", object) if is_text else np.full(rows, np.nan)
        self.added.update(names)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.values[name]

    def filled(self, name: str) -> Bools:
        return self[name] != "" if name in TEXTS else ~np.isnan(self[name])

    def put(self, name: str, rows: Ints, values: Any) -> None:
        if len(rows):
            self[name][rows] = values
            self.edited.setdefault(name, np.zeros(len(self.table), bool))[rows] = True

    @property
    def assigned(self) -> Bools:
        return self.filled(ARM)

    def arms(self, rows: Ints | Bools) -> Ints:
        return self[ARM_FROM_0][rows].astype(np.int64)

    def units(self, rows: Ints) -> tuple[Ints, list[str]]:
        """The randomization units, which are clusters or else rows: each row's, and their keys."""
        if self.setup.cluster:
            return coded(self[CLUSTER][rows], ordered=True)
        return np.arange(len(rows)), self[KEY][rows].tolist()

    def assign(self, rows: Ints, record: str | Texts, arms: Ints) -> None:
        self.put(ARM, rows, arms + 1)
        self.put(ARM_FROM_0, rows, arms)
        self.put(RULE, rows, record)

    def probabilities(self) -> Iterator[tuple[str, Floats]]:
        """Each arm's column, as the records have it. Before an arm was added it had no chance."""
        codes, texts = coded(self[RULE])
        shares = np.full((self.setup.arms, len(texts)), np.nan)
        for at, text in enumerate(texts):
            if len(logged := records.split_shares(text)[1][: len(shares)]):
                shares[:, at] = 0
                shares[: len(logged), at] = logged
        for arm, name in enumerate(probability_names(self.setup.arms)):
            column = shares[arm, codes]
            if self.personal is not None and arm < len(self.personal):
                np.copyto(column, self.personal[arm], where=~np.isnan(self.personal[arm]))
            yield name, column

    def put_personal(self, rows: Ints, shares: Floats) -> None:
        """`shares` is rows x the arms that there were then."""
        old = np.zeros((0, len(self.table))) if self.personal is None else self.personal
        if (more := shares.shape[1] - len(old)) > 0:
            old = np.pad(old, [(0, more), (0, 0)], constant_values=np.nan)
        self.personal = old
        old[: shares.shape[1], rows] = shares.T

    def check_numbers(self, rows: Ints) -> Floats:
        """A number that changes with any of the row's audit columns, and so points to the row."""
        check = np.zeros(len(rows), np.int64)
        for name in self.format.SEALED:
            if name in self.values:
                values = self[name][rows]
                check = (
                    check * _FACTOR + _as_integers(values, unique=name in (KEY, VALUES))
                ) % _PRIME
        return check.astype(float)

    def broken(self, rows: Ints) -> Ints:
        """Those of these rows whose check number does not fit."""
        return rows[self[CHECK][rows] != self.check_numbers(rows)]

    def arms_by_check_number(self, rows: Ints) -> Floats:
        """The arm, from 1, with which each row's check number would fit: it is the last term."""
        gap = self[CHECK][rows] - self.check_numbers(rows)
        return (gap + np.nan_to_num(self[ARM][rows])) % _PRIME

    def seal(self) -> None:
        if self.edited:
            rows = np.flatnonzero(np.logical_or.reduce(list(self.edited.values())))
            self.put(CHECK, rows, self.check_numbers(rows))

    def changes(self) -> Iterator[tuple[Column, Ints]]:
        """Each edited column, with the rows that were edited."""
        complete = (FORMAT, PLACE, CHECK) if self.setup.sae else (FORMAT, PLACE, CHECK, BATCH)
        everyone, probabilities = np.arange(len(self.table)), self.probabilities()
        edited = {name: np.flatnonzero(rows) for name, rows in self.edited.items()}
        for name in self.names:
            source = RULE if is_probability(name) else name
            if source not in edited and name not in self.added:
                continue
            if is_probability(name):
                values = next(own for other, own in probabilities if other == name)
            elif name in complete and self.filled(name).all():
                values = self[name].astype(np.int32)
            else:
                values = self[name]
            whole = source not in TEXTS
            if name in self.added:
                yield Column(name, values, label_of(name), whole=whole), everyone
            else:  # the user's own label and letter case stay
                own = find_name(self.table.names, name) or name
                yield Column(own, values, whole=whole), edited[source]


def _as_integers(values: Floats | Texts, unique: bool) -> Ints:
    if values.dtype != object:
        return np.nan_to_num(values).clip(-1, MOST_UNITS).astype(np.int64)
    codes, texts = (slice(None), values.tolist()) if unique else coded(values)
    return np.fromiter(map(crc32, map(str.encode, texts)), np.int64, len(texts))[codes]


def read_setup(table: Table) -> Setup:
    _format_of(table)
    return records.from_text(Setup, _usual(read_column(table, DESIGN)))


def _usual(designs: Texts) -> str:
    commonest = Counter(filter(None, designs.tolist())).most_common(1)
    return commonest[0][0] if commonest else ""


def _format_of(table: Table) -> Format:
    if not any(find_name(table.names, name) for name in (FORMAT, DESIGN, KEY)):
        raise InputError(
            f"this is not a live experiment's table, as it has no column {FORMAT}: initialize it "
            "first, with history() if some batches have been assigned elsewhere",
            Code.NOT_FOUND,
        )
    if not len(table):
        raise InputError("the experiment's table has no rows", Code.NO_OBSERVATIONS)
    versions = read_column(table, FORMAT)
    stated = versions[~np.isnan(versions)]
    if len(stated) and stated.min() > NEWEST:
        raise InputError(
            f"this table has format version {stated.max():g}, and this release reads only up to "
            f"version {NEWEST}: install a newer release of bbandits",
            Code.BAD_DATA,
        )
    usual = max(FORMATS, key=lambda version: np.count_nonzero(stated == version))
    fault = f"{FORMAT} has been edited, or is from another copy of the table,"
    refuse(table, ~np.isnan(versions) & (versions != usual), fault, RESTORE)
    return FORMATS[usual]


def read_column(table: Table, name: str) -> NDArray[Any]:
    """One of the experiment's own columns, in whatever letter case an import has left it."""
    if not find_name(table.names, name):
        raise InputError(
            f"the experiment's column {name} is gone or renamed; {RESTORE}", Code.BAD_DATA
        )
    if name not in TEXTS:
        try:
            values = numbers(table, name)
        except InputError as error:
            if name not in (ARM, ARM_FROM_0, BATCH):
                raise
            hint = "if that is a value label, export the table with nolabel"
            raise InputError(f"{error}; {hint}", error.code) from None
        if is_probability(name):
            return values
        refuse(table, values % 1 > 0, f"{name} is not a whole number")
        return values.copy()
    column = as_written(table, name)
    if isinstance(column, TextCells):
        # A file may spell the empty cells of those who join as NA. Stata's data never do.
        is_file = not isinstance(column.texts, np.ndarray)
        return identifier_texts(column, MISSING) if is_file else column.texts.astype(object)
    if not column.value_labels:  # a DataFrame may hold repeated text as categories
        raise InputError(f"{name} has lost its text; {RESTORE}", Code.BAD_DATA)
    return decoded(column).values
