"""From a table's rows to its people: without previews, and with each person once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import identifier_texts, read_groups
from bbandits.io.names import bare_name, find_name
from bbandits.io.overlay import Selected, taken
from bbandits.io.spelling import MISSING, is_numeral
from bbandits.io.stray_rows import header_rows, refuse_stray_rows
from bbandits.io.text_cells import ReadOnce, TextCells, as_written, factorized

# Qualtrics' Status adds up 1 for a preview, 2 for a test, 4 if imported, 8 for spam, 16 if taken
# offline and 32 in an employee survey.
_STATUS_CODES = {0, 1, 2, 4, 8, 9, 12, 16, 17, 32, 40, 48}
_NOT_REAL_CODES = 1 | 2 | 8
_NOT_REAL_WORDS = {"preview", "test", "spam"}
_FIRST_ROWS = 1000  # which nearly always show that a person has one row


@dataclass(frozen=True, eq=False)
class People:
    table: Table  # with a row for each person
    cached: Table  # the same, which remembers the columns that were read
    id_name: str | None = None
    notes: tuple[str, ...] = ()  # sentences for the report
    left_out: int = 0  # previews, tests and spam
    of_rows: Ints | None = None  # the person in each original row, or -1; None if one to one

    @cached_property
    def ids(self) -> NDArray[Any] | None:
        """As text that does not depend on the file's format, and "" where there is none."""
        if self.id_name is None:
            return None
        if isinstance(cells := as_written(self.cached, self.id_name), TextCells):
            return identifier_texts(cells)
        levels, positions = read_groups(self.cached, self.id_name)
        return np.array([*levels.names, ""], object)[positions]

    def for_rows(self, values: NDArray[Any], fill: Any) -> NDArray[Any]:
        """From a value for each person, one for each row of the original table."""
        return values if self.of_rows is None else np.append(values, [fill])[self.of_rows]

    def without_cache(self) -> "People":
        return replace(self, cached=self.table)

    def _of(self, table: Table, person: Ints, *notes: str) -> "People":
        """`person` is where each of these rows stands in the new table."""
        of_rows = self.for_rows(person, -1)
        notes = (*self.notes, *notes)
        return replace(self, table=table, cached=ReadOnce(table), notes=notes, of_rows=of_rows)

    def _only(self, kept: Bools, *notes: str) -> "People":
        person = np.where(kept, kept.cumsum() - 1, -1)
        return self._of(Selected(self.table, np.flatnonzero(kept)), person, *notes)


def response_id(table: Table) -> str | None:
    """The column by which a Qualtrics export is known."""
    return next((name for name in table.names if bare_name(name) == "responseid"), None)


def read_people(
    table: Table,
    names: Sequence[str],
    id: str | None = None,
    cluster: str | None = None,
    outcomes: Sequence[str] = (),
) -> People:
    """`names` are those of the outcome, then of the arm and the batch where there are such."""
    people = People(table, ReadOnce(table))
    # A survey platform's rows of question texts make every column text.
    is_text = isinstance(as_written(people.cached, names[0]), TextCells)
    if is_text and len(table) and (headers := header_rows(people.cached, names)):
        people = people._only(np.arange(len(table)) >= headers)
    refuse_stray_rows(people.cached, names)
    people = _without_previews(people, [*names, *outcomes])

    if id is None:
        name = response_id(table)
    elif id.lower() == "none":
        name = None
    else:
        name = as_written(people.cached, id).name
    if name in [find_name(table.names, each) for each in names]:
        if id is not None:
            raise InputError(f"id() must identify a unit, and {name} has another role")
        name = None
    person = None if name is None else _repeated(people.cached, name)
    if (
        person is not None
        and id is None
        and cluster
        and _is_cluster(people.cached, cluster, person)
    ):
        name = person = None  # a respondent gave several answers, and the analysis knows it
    if name is not None and person is not None:
        people = _joined(people, name, person, names)
    elif name is None:
        _refuse_row_per_event(people.cached, names)
    return replace(people, id_name=name)


def _without_previews(people: People, roles: Sequence[str]) -> People:
    """The channel marks them too, which matters where the status was dropped or translated."""
    table = people.cached
    if not (ids := response_id(table)) or not len(table):
        return people
    names = [x for x in table.names if bare_name(x) in ("status", "distributionchannel")]
    marks = {x: _marked(table, x, ids) for x in names if x.lower() not in map(str.lower, roles)}
    if not (marks := {name: rows for name, rows in marks.items() if rows.any()}):
        return people
    unreal = reduce(np.logical_or, marks.values())
    count = int(unreal.sum())
    rows = "1 row is" if count == 1 else f"{count:,} rows are"
    note = f"{rows} left out, which {next(iter(marks))} marks as a preview, a test or spam."
    return replace(people._only(~unreal, note), left_out=count)


def _marked(table: Table, status: str, ids: str) -> Bools:
    levels, positions = read_groups(table, status, check_spellings=False)
    if all(map(is_numeral, levels.names)):
        codes = set(levels.codes.tolist())
        # A status of the study's own may be called so too.
        first = taken(as_written(table, ids), np.arange(1))
        from_qualtrics = isinstance(first, TextCells) and str(first.texts[0]).startswith("R_")
        are_its_codes = codes <= _STATUS_CODES and (0 in codes or from_qualtrics)
        if levels.is_text or not are_its_codes or bare_name(status) != "status":
            return np.zeros(len(table), bool)
    return np.array([*map(_is_not_real, levels.names), False])[positions]


def _is_not_real(status: str) -> bool:
    if status.isdigit():
        return bool(int(status) & _NOT_REAL_CODES)
    return not _NOT_REAL_WORDS.isdisjoint(status.lower().split())


def _repeated(table: Table, name: str) -> Ints | None:
    """Each row's person, in the order of their first rows; None if no id stands twice."""
    cells = as_written(table, name)
    if isinstance(cells, TextCells) and _all_differ(cells):
        return None
    key = _keys(cells)
    nameless = np.flatnonzero(key < 0)
    key[nameless] = key.max(initial=0) + 1 + np.arange(len(nameless))  # each is somebody else
    if np.bincount(key).max(initial=0) <= 1:
        return None
    _, first, person = np.unique(key, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[person]


def _all_differ(cells: TextCells) -> bool:
    """The usual case, without sorting. Numbers need more care, since 7 is also 7.0."""
    texts = cells.texts
    if not len(texts) or is_numeral(str(texts[0]).strip()):
        return False
    if isinstance(texts, np.ndarray):
        return len(set(map(str.strip, texts.tolist()))) == len(texts)
    import pyarrow.compute as pc

    return len(pc.unique(pc.utf8_trim_whitespace(texts))) == len(texts)


def _keys(cells: Column | TextCells) -> Ints:
    """A number that equal cells share, and -1 where a cell is missing."""
    if isinstance(cells, TextCells):
        return factorized(["", *identifier_texts(cells, MISSING).tolist()])[1][1:] - 1
    return np.where(cells.known, np.unique(cells.values, return_inverse=True)[1], -1)


def _is_cluster(table: Table, cluster: str, person: Ints) -> bool:
    own = _repeated(table, cluster)
    return own is not None and np.array_equal(own, person)


def _joined(people: People, id_name: str, person: Ints, names: Sequence[str]) -> People:
    table = _Joined(people.table, id_name, person)
    answered = np.flatnonzero(_keys(as_written(people.cached, names[0])) >= 0)
    twice = np.bincount(person[answered], minlength=len(table)) > 1
    if twice.any():
        rows = answered[twice[person[answered]]]
        others = int(twice.sum()) - 1
        more = f", and so {'is 1 other' if others == 1 else f'are {others:,} others'}" * (
            others > 0
        )
        raise InputError(
            f"{table.describe(rows[person[rows] == person[rows[0]]], 'is listed twice')}{more}. "
            "Keep one row for each unit; a platform's latest export holds all the earlier ones. "
            f"If a unit gave several outcomes, use cluster({id_name}) with id(none)",
            Code.BAD_DATA,
        )
    note = f"The {len(person):,} rows are joined by {id_name} into {len(table):,} units."
    people = people._of(table, person, note)
    for name in names:
        as_written(people.cached, name)  # which refuses rows that conflict
    return people


class _Joined:
    """A row for each person. Only in a column that is read must their rows agree."""

    def __init__(self, table: Table, id_name: str, person: Ints) -> None:
        self._table, self._id_name, self._person, self.names = table, id_name, person, table.names
        self._first = np.unique(person, return_index=True)[1]

    def __len__(self) -> int:
        return len(self._first)

    def row_numbers(self, positions: Ints) -> Ints:
        return self._table.row_numbers(self._first[positions])

    def column(self, name: str) -> Column:
        column = self._table.column(name)
        return replace(column, values=column.values[self._rows(as_written(self._table, name))])

    def as_written(self, name: str) -> Column | TextCells:
        cells = as_written(self._table, name)
        return taken(cells, self._rows(cells))

    def _rows(self, cells: Column | TextCells) -> Ints:
        """For each person, a row in which this column is filled, if there is one."""
        key, rows = _keys(cells), self._first.copy()
        filled = np.flatnonzero(key >= 0)
        rows[self._person[filled]] = filled
        for row in filled[key[filled] != key[rows[self._person[filled]]]][:1]:
            both = np.array([row, rows[self._person[row]]])
            raise InputError(
                f"{self.describe(both, f'has two different values of {cells.name}')}, so its rows "
                "cannot be joined; keep the right one",
                Code.BAD_DATA,
            )
        return rows

    def describe(self, rows: Ints, fault: str) -> str:
        levels, _ = read_groups(Selected(self._table, rows[:1]), self._id_name)
        first, second = self._table.row_numbers(rows[:2])
        return f"{self._id_name} {levels.names[0]} {fault}, in rows {first} and {second}"


def _refuse_row_per_event(table: Table, names: Sequence[str]) -> None:
    """As REDCap exports a study: the arm stands in one row, and the outcome in a later one."""
    if len(names) < 2:
        return
    for rows in (np.arange(min(len(table), _FIRST_ROWS)), np.arange(len(table))):
        answered, *others = (_keys(taken(as_written(table, name), rows)) >= 0 for name in names)
        assigned = reduce(np.logical_and, others)
        if (answered & assigned).any():
            return
    if answered.any() and assigned.any():
        raise InputError(
            f"no row has both an outcome and an assignment: {names[0]} stands in other rows than "
            f"{' and '.join(names[1:])}. If a unit has a row for each event, as REDCap exports "
            "it, name the column that identifies the unit in id(), which joins its rows",
            Code.NO_OBSERVATIONS,
        )
