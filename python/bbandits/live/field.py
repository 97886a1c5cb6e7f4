"""The way to the field and back: a sheet with only what the team needs, and its typed outcomes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table, number_column
from bbandits.io.names import find_name, split_names
from bbandits.io.outcomes import Coding
from bbandits.io.source import numbers, read_file
from bbandits.io.spelling import is_numeral, plain_spellings
from bbandits.io.stored import StoredTable
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.values import decoded
from bbandits.live.coding import carried, in_codes, value_labels
from bbandits.live.columns import ARM, ARM_FROM_0, AUDIT, BATCH, KEY, probability_names
from bbandits.live.ledger import read_column, read_setup
from bbandits.live.roster import as_number, by_label, identifiers
from bbandits.live.rows import Texts, firsts, named, refuse

_SINGLE_PRECISION = 1e-6  # Stata's default type keeps no more of an outcome
EVERY_COLUMN = "_all"


def id_name(table: Table) -> str:
    """The column by which the field knows a unit: the user's id, or else the key."""
    name = read_setup(table).id
    return (name and find_name(table.names, name)) or find_name(table.names, KEY) or KEY


def field_sheet(table: Table, reward: str, coding: Coding, keep: Sequence[str]) -> list[Column]:
    """The units that have an arm. Nothing in it tells the seed, or who waits for which batch."""
    rows = np.flatnonzero(~np.isnan(read_column(table, ARM)))
    name = id_name(table)
    ids = table.column(name)
    if ids.is_text or ids.value_labels or isinstance(as_written(table, name), TextCells):
        ids = Column(name, identifiers(table, name))
    own = [Column(name, read_column(table, name), whole=True) for name in (BATCH, ARM)]
    if labels := read_setup(table).labels:
        own[1] = decoded(replace(own[1], value_labels=dict(enumerate(labels, 1))))
    name, scores = find_name(table.names, reward) or reward, value_labels(table, reward)
    if any(map(is_numeral, scores.values())):  # the team's 1 then means the label, not the code
        own.append(by_label(table.column(name)))
    else:
        own.append(Column(name, in_codes(table, name, coding, scores)))
    kept = {column.name: by_label(column) for column in map(table.column, _kept(table, keep))}
    extra = [column for column in kept.values() if column.name not in [x.name for x in (ids, *own)]]
    return [replace(column, values=column.values[rows]) for column in (ids, *extra, *own)]


def _kept(table: Table, keep: Sequence[str]) -> list[str]:
    """The audit columns hold the seed, from which anyone could work out the future arms."""
    audit = {find_name(table.names, name) for name in AUDIT} - {id_name(table)}
    names = split_names(table.names, keep)
    if EVERY_COLUMN in names:
        ours = ARM_FROM_0, *probability_names(read_setup(table).arms)
        hidden = audit | {find_name(table.names, name) for name in ours}
        return [name for name in table.names if name not in hidden]
    for name in names:
        if find_name(table.names, name) in audit - {None}:
            raise InputError(
                f"keep() cannot take {name}: the audit columns hold the seed, and stay out of the "
                "field. For a copy of the whole table, add all to excel()"
            )
    return names


@dataclass(frozen=True)
class Returns:
    """What a field sheet says, in each of its rows."""

    sheet: StoredTable
    units: Ints  # the unit's row; -1 if the table has no such unit
    typed: Floats
    ids: Texts

    @classmethod
    def read(
        cls, path: Path, sheet_name: str | None, table: Table, reward: str, coding: Coding
    ) -> "Returns":
        name = id_name(table)
        sheet = read_file(path, sheet_name, [name, reward], only=True)
        if not find_name(sheet.names, name) and find_name(sheet.names, KEY):
            name = KEY
        ids = identifiers(sheet, name)
        units = _matched(ids, table, name)
        if (units < 0).any():  # rows go by their ids, so totals and notes can be passed over
            sheet = sheet.without_stray_rows(units >= 0)
            ids = identifiers(sheet, name)
            units = _matched(ids, table, name)
        return cls(sheet, units, in_codes(sheet, reward, coding, value_labels(table, reward)), ids)

    def unknown_to(self, outcomes: Floats) -> Ints:
        """The sheet's rows that hold an outcome where the table has none."""
        return np.flatnonzero(
            ~np.isnan(self.typed) & np.isnan(np.append(outcomes, np.nan)[self.units])
        )


def _matched(ids: Texts, table: Table, name: str) -> Ints:
    own = identifiers(table, name).tolist()
    rows = dict(zip(own, range(len(own)), strict=True))
    rows.pop("", None)
    units = np.array([rows.get(text, -1) for text in ids.tolist()], np.intp)
    if (units < 0).any():
        # A trip through another program may have respelt the ids since the sheet was written.
        keys = enumerate(read_column(table, KEY).tolist())
        rows = {unquote(key[1:]): row for row, key in keys if key.startswith("u")} | rows
        bare = {text: text.lstrip("0") for text in rows if is_numeral(text)}
        owners = Counter(number for number, _ in {(x, rows[text]) for text, x in bare.items()})
        without_zeros = {x: rows[text] for text, x in bare.items() if owners[x] == 1}
        for at in np.flatnonzero((units < 0) & (ids != "")).tolist():
            units[at] = rows.get(ids[at], without_zeros.get(ids[at].lstrip("0"), -1))
    return units


@dataclass(frozen=True)
class Intake:
    """The outcome after a field sheet was taken in. The rest says what the sheet held."""

    reward: Column
    origin: str
    new: Ints  # the table's rows that had no outcome
    amended: Ints  # and those that had another
    unchanged: int
    blank: int  # units that are on the sheet, and still have no outcome
    unknown: Sequence[str]  # ids that are not in the table, beside which nothing was typed


def take_outcomes(
    path: Path, sheet: str | None, table: Table, reward: str, stated: Coding, amend: bool
) -> Intake:
    """A blank erases nothing. Whatever would lose a typed outcome, or misplace one, is refused."""
    name = find_name(table.names, reward) or reward
    coding, labels = carried(stated, read_setup(table).coding), value_labels(table, name)
    before = in_codes(table, name, coding, labels)
    try:
        returns = Returns.read(path, sheet, table, name, coding)
        units, typed = _checked(returns, table)
        differs = ~np.isclose(before[units], typed, rtol=_SINGLE_PRECISION, atol=0)
        new = np.isnan(before[units])
        if (conflict := differs & ~new).any() and not amend:
            _refuse_conflicts(returns, units[conflict], before)
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"in {path}, {error}", error.code) from error
    # The table's own codes for no answer stay, unless the sheet has an answer.
    after = (
        np.where(np.isnan(before), numbers(table, name), before)
        if coding.missing
        else before.copy()
    )
    after[units[differs]] = typed[differs]
    listed = np.unique(returns.units[returns.units >= 0])
    return Intake(
        replace(number_column(name, after), value_labels=labels),
        str(path) if returns.sheet.is_whole_file else returns.sheet.origin,
        new=units[new],
        amended=units[differs & ~new],
        unchanged=int((~differs).sum()),
        blank=int(np.isnan(after[listed][~np.isnan(read_column(table, ARM)[listed])]).sum()),
        unknown=list(filter(None, returns.ids[returns.units < 0].tolist())),
    )


def _checked(returns: Returns, table: Table) -> tuple[Ints, Floats]:
    """The units for which an outcome was typed, each once, and those outcomes."""
    sheet, units, typed = returns.sheet, returns.units, returns.typed
    filled = ~np.isnan(typed)
    refuse(sheet, filled & (returns.ids == ""), "an outcome has no id")
    if (unknown := filled & (units < 0)).any():
        fault = f"the unknown id {listed_ids(returns.ids[unknown].tolist())} has an outcome"
        refuse(sheet, unknown, fault, "correct it, or delete the row")
    early = filled & np.isnan(read_column(table, ARM))[units]
    refuse(sheet, early, "an outcome is filled in before the unit has an arm")
    _refuse_other_assignment(returns, filled, table, ARM, read_setup(table).labels or ())
    _refuse_other_assignment(returns, filled, table, BATCH, ())
    rows = np.flatnonzero(filled)
    distinct, unit = np.unique(units[rows], return_inverse=True)
    first = typed[rows[firsts(unit)]]
    twice = np.isin(unit, unit[typed[rows] != first[unit]])
    refuse(sheet, rows[twice], "one id has different outcomes", "keep the right one")
    return distinct, first


def _refuse_other_assignment(
    returns: Returns, filled: Bools, table: Table, name: str, labels: Sequence[str]
) -> None:
    """The sheet's arms and batches show whether it belongs to this table, row by row."""
    if not find_name(returns.sheet.names, name):
        return
    texts = _plain(identifiers(returns.sheet, name).tolist())
    logged = read_column(table, name)[returns.units]
    # A label may itself be a number, and the sheet may be older than the labels.
    codes = {code: str(code) for code in np.unique(logged[filled]).astype(int).tolist()}
    misfits = []
    for spelt in (dict(enumerate(labels, 1)), codes, table.column(name).value_labels):
        own = dict(zip(_plain(list(spelt.values())), spelt, strict=True))
        misfits.append(np.array([own.get(text) for text in texts]) != logged)
    is_stated = filled & np.array([text != "" for text in texts], bool)
    refuse(
        returns.sheet,
        min((misfit & is_stated for misfit in misfits), key=np.count_nonzero),
        f"{name} differs from the table's",
        "the sheet may come from another experiment or another copy of this one, or have had one "
        f"column sorted alone. If its ids and outcomes are right, delete its column {name}",
    )


def _plain(texts: list[str]) -> list[float | str]:
    """A spreadsheet may change a name's case, or turn 0.10 into 0.1."""
    distinct = list(dict.fromkeys(texts))
    pairs = zip(distinct, plain_spellings(distinct), strict=True)
    plain = {text: as_number(text if is_numeral(text) else folded) for text, folded in pairs}
    return [plain[text] for text in texts]


def _refuse_conflicts(returns: Returns, units: Ints, before: Floats) -> None:
    rows = np.flatnonzero(np.isin(returns.units, units) & ~np.isnan(returns.typed))
    first = rows[0]
    raise InputError(
        f"the outcome conflicts with the table's in {named(returns.sheet, rows)}: id "
        f"{returns.ids[first]} has {returns.typed[first]:.7g} there, and "
        f"{before[returns.units[first]]:.7g} in the table. Correct the one that is wrong, or "
        "specify amend to take the sheet's",
        Code.BAD_DATA,
    )


def listed_ids(ids: Sequence[str]) -> str:
    return ", ".join(f'"{text[:40]}"' for text in ids[:5]) + (", ..." if len(ids) > 5 else "")
