"""One sheet of a workbook as a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bbandits.arrays import Bools, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, number_column
from bbandits.io.dates import date_column
from bbandits.io.layout import SAMPLE_ROWS, header_row
from bbandits.io.sheet import SheetTable, is_filled
from bbandits.io.spelling import MISSING
from bbandits.io.text_cells import TextCells
from bbandits.io.values import as_text
from bbandits.io.xlsx import edit
from bbandits.io.xlsx.cells import check_size
from bbandits.io.xlsx.sheet_xml import SheetXml


@dataclass(frozen=True)
class Grid:
    """A sheet's cells by rows, with each column's place and each row's number in the sheet."""

    rows: list[list[Any]]
    places: Sequence[int]
    numbers: Sequence[int]

    def cells(self) -> NDArray[Any]:
        cells = np.empty((len(self.rows), len(self.places)), object)
        cells[:] = self.rows
        return cells


@dataclass(frozen=True)
class Worksheet:
    path: Path
    name: str
    is_alone: bool  # in its workbook
    xml: SheetXml | None  # only of the formats that can be written
    unstyled: Callable[[], Grid]  # reads it again, with dates as the numbers that are stored


class WorksheetTable(SheetTable):
    def __init__(self, sheet: Worksheet, grid: Grid) -> None:
        self.sheet, self.is_whole_file = sheet, sheet.is_alone
        self.suffixes = (sheet.path.suffix.lower(),) if sheet.xml else ()
        origin = f"sheet {sheet.name} of {sheet.path}"
        top = header_row([list(map(_text, row)) for row in grid.rows[:SAMPLE_ROWS]])
        if top is None:
            raise InputError(f"{origin} is empty", Code.NO_OBSERVATIONS)
        cells = grid.cells()[top:].T
        used = np.array([column.tolist().count(None) < len(column) for column in cells])
        self._places: list[int] = np.array(grid.places)[used].tolist()
        self._numbers = np.array(grid.numbers[top + 1 :], np.int64)
        self._cells = cells[used, 1:]
        super().__init__(list(map(_text, cells[used, 0])), grid.numbers[top], origin)
        # A row that holds nothing but formulas without results looks empty.
        self._empty = np.delete(self._numbers, self._kept)

    def row_numbers(self, positions: Ints) -> Ints:
        return self._numbers[self._kept[positions]]

    def _filled(self, position: int) -> Bools:
        return is_filled(self._texts(position))

    def _texts(self, position: int, rows: Ints | None = None) -> Any:
        return _as_texts(self._cells[position][slice(None) if rows is None else rows].tolist())

    def _written(self, position: int) -> Column | TextCells:
        return _typed(self._name(position), self._cells[position][self._kept].tolist())

    def as_written(self, name: str) -> Column | TextCells:
        column = super().as_written(name)
        if column.name in self._given:
            return column
        position = self._header.index(column.name)
        self._refuse_uncalculated(position)
        if self.sheet.xml and _are_numbers_shown_as_dates(self._cells[position].tolist()):
            return _typed(column.name, self._stored_numbers(position))
        return column

    @cached_property
    def _unstyled(self) -> Grid:
        return self.sheet.unstyled()

    def _stored_numbers(self, position: int) -> list[Any]:
        grid, cells = self._unstyled, self._cells[position][self._kept].tolist()
        column = grid.places.index(self._places[position])
        rows = np.searchsorted(grid.numbers, self._numbers[self._kept]).tolist()
        pairs = zip(rows, cells, strict=True)
        return [grid.rows[row][column] if isinstance(x, date | time) else x for row, x in pairs]

    def _read(self, position: int) -> Column:
        self._refuse_uncalculated(position)
        return super()._read(position)

    @cached_property
    def _uncalculated(self) -> list[tuple[int, int]]:
        """The column and the row of each formula without a result, from the header down."""
        formulas = self.sheet.xml.uncalculated() if self.sheet.xml else ()
        return [(place, row) for place, row in formulas if row >= self._header_number]

    def _refuse_uncalculated(self, position: int) -> None:
        rows = [row for place, row in self._uncalculated if place == self._places[position]]
        if not rows:
            return
        totals = np.setdiff1d(self._numbers, [*self._empty, *self._numbers[self._kept]])
        for row in np.setdiff1d(rows, totals)[:1]:
            raise InputError(
                f"{self._name(position)} holds a formula without a result in row {row} of "
                f"{self.origin}; open the file in Excel and save it",
                Code.BAD_DATA,
            )

    def rewrite(self, path: Path) -> None:
        xml, width, rows = self.sheet.xml, len(self._header), self._numbers[self._kept]
        assert xml
        new = [column.name for position, column in self._placed() if position >= width]
        check_size(len(self), width + len(new))
        used = [*self._places, *(place for place, _ in self._uncalculated)]
        free = edit.free_places(xml, used, self._header_number, len(new))
        places, edits = [*self._places, *free], {}
        for position, column in self._placed():
            changed = self._changed(position, column)
            edits[places[position]] = edit.Edit(rows[changed], column.values[changed])
        edit.rewrite(xml, edits, dict(zip(free, new, strict=True)), self._header_number, path)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(getattr(value, "value", value))  # an error cell keeps its text there


def _as_texts(cells: list[Any]) -> Any:
    kinds = set(map(type, cells))
    if kinds <= {str, NoneType}:
        return pa.array(cells, pa.large_string()).fill_null("")
    if kinds <= {float, NoneType}:
        return as_text(np.array(cells, float))
    return pa.array(list(map(_text, cells)), pa.large_string())


def _typed(name: str, cells: list[Any]) -> Column | TextCells:
    kinds = set(map(type, cells)) - {NoneType}
    if kinds <= {float, int}:
        return number_column(name, np.array(cells, float))
    if kinds & {date, datetime}:
        others = {_text(cell).strip() for cell in cells if not isinstance(cell, date)}
        if others <= MISSING:
            moments = [cell if isinstance(cell, date) else None for cell in cells]
            return date_column(name, np.array(moments, dtype="datetime64[ms]"))
    numeric = np.zeros(len(cells), bool)
    if kinds & {float, int}:
        numeric = np.array([type(cell) in (float, int) for cell in cells])
    return TextCells(name, _as_texts(cells), numeric=numeric)


def _are_numbers_shown_as_dates(cells: list[Any]) -> bool:
    """In a cell with the format of a date, 58 shows as a day in 1900, and 0 as midnight."""
    if set(map(type, cells)).isdisjoint((date, datetime, time)):
        return False
    years = [cell.year for cell in cells if isinstance(cell, date)]
    return max(years) < 1950 if years else all(x == time() for x in cells if isinstance(x, time))
