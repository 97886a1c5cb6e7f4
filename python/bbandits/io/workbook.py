"""Workbooks, which calamine reads: finding the sheet that holds the table, and its cells."""

import io
import re
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import python_calamine as calamine

from bbandits.errors import Code, InputError
from bbandits.io.names import find_name
from bbandits.io.stored import damaged
from bbandits.io.worksheet import Grid, Worksheet, WorksheetTable
from bbandits.io.xlsx.package import Package
from bbandits.io.xlsx.sheet_xml import SheetXml
from bbandits.progress import checkpoint, say

_DAMAGE = (calamine.CalamineError, BadZipFile, ZlibError, LookupError, ValueError, ParseError)
_SHORT = 10  # rows; a first sheet with fewer may be a cover
_SLOW = 200_000_000  # bytes of XML, which calamine takes some seconds to read in one call
# The last calamine for Python 3.10 has fewer options, and reads an error such as #DIV/0! as empty.
_IS_OLD = sys.version_info < (3, 11)


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path, raw = path, path.read_bytes()
        with self._reading():
            self._book = _opened(raw)
            is_xml = path.suffix.lower() in (".xlsx", ".xlsm") and raw.startswith(b"PK")
            self._package = Package(raw) if is_xml else None
            hides_merged_cells = path.suffix.lower() == ".ods" and _spans_rows(raw)
        if hides_merged_cells:
            raise InputError(
                f"{path} has merged cells, which cannot be read from this format; save it as .xlsx",
                Code.FILE_NOT_OPENED,
            )
        self.sheets: list[str] = self._book.sheet_names

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError as error:
            message = f"{self.path} is protected by a password; save a copy without one"
            raise InputError(message, Code.FILE_NOT_OPENED) from error
        except _DAMAGE as error:
            raise damaged(self.path, "an Excel") from error

    def table(self, sheet: str | None, columns: Sequence[str], only: bool) -> WorksheetTable:
        """The sheet of that name; or else the first with these columns, or the first with data.

        With `only`, no other sheet may have the columns.
        """
        if sheet is not None:
            name = find_name(self.sheets, sheet)
            if name is None:
                listed = ", ".join(self.sheets)
                message = f"{self.path} has no sheet {sheet}; its sheets are {listed}"
                raise InputError(message, Code.NOT_FOUND)
            return self._table(self.sheets.index(name))
        if not columns:
            return self._after_the_cover()
        fitting: list[WorksheetTable] = []
        others: list[WorksheetTable] = []
        for table in self._tables():
            fits = all(find_name(sorted(set(table.names)), name) for name in columns)
            (fitting if fits else others).append(table)
            if fitting and not only:
                break
        if len(fitting) > 1:
            raise self._ambiguous(*fitting[:2])
        # Failing that, the largest, whose columns the message will list.
        return fitting[0] if fitting else max(others, key=len)

    def _after_the_cover(self) -> WorksheetTable:
        """A few lines of text are a cover. A small table before a larger one may or may not be."""
        covers: list[WorksheetTable] = []
        tables: list[WorksheetTable] = []
        for table in self._tables():
            is_short, is_narrow = len(table) < _SHORT, len(table.names) == 1
            (covers if not len(table) or (is_short and is_narrow) else tables).append(table)
            if tables and not (is_short or is_narrow):
                break
        first, *later = tables or covers
        for table in later if tables else ():
            if len(table) > len(first) or len(first.names) == 1:
                raise self._ambiguous(first, table)
        return first

    def _ambiguous(self, first: WorksheetTable, second: WorksheetTable) -> InputError:
        names = f"{first.sheet.name} and {second.sheet.name}"
        return InputError(f"{self.path} has data in the sheets {names}; name one in sheet()")

    def _tables(self) -> Iterator[WorksheetTable]:
        """The visible sheets that have a header. If none has, raise the reason."""
        found, errors = False, []
        for position, sheet in enumerate(self._book.sheets_metadata):
            is_grid = sheet.typ == calamine.SheetTypeEnum.WorkSheet
            if not is_grid or sheet.visible != calamine.SheetVisibleEnum.Visible:
                continue
            try:
                table = self._table(position)
            except InputError as error:
                if error.code == Code.FILE_NOT_OPENED:
                    raise
                errors.append(error)
            else:
                found = True
                yield table
        if not found:
            empty = InputError(f"{self.path} is empty", Code.NO_OBSERVATIONS)
            raise next((error for error in errors if error.code != empty.code), empty)

    def _table(self, position: int) -> WorksheetTable:
        with self._reading():
            xml = SheetXml(self._package, position) if self._package else None
            grid = self._grid(position, xml)
        sheet = Worksheet(
            self.path,
            self.sheets[position],
            is_alone=len(self.sheets) == 1,
            xml=xml,
            unstyled=lambda: self._grid(position, xml, styled=False),
        )
        return WorksheetTable(sheet, grid)

    def _grid(self, position: int, xml: SheetXml | None, styled: bool = True) -> Grid:
        checkpoint()
        if xml and len(xml.rows) > _SLOW:
            say(f"Reading {self.path}, which is large.")
        book, places, numbers = self._book, None, None
        if xml and (xml.is_sparse() or not styled or (_IS_OLD and xml.has_errors())):
            raw, places, numbers = xml.compacted(styled)
            book = _opened(raw)
        # Asked for an .xlsx file's merged cells, calamine would read the sheet a second time.
        ask_for_merged = not xml and self.path.suffix.lower() != ".ods"
        sheet, rows = _read(book, position, ask_for_merged)
        top, left = sheet.start or (0, 0)
        columns, lines = range(left, left + sheet.width), range(top, top + len(rows))
        grid = Grid(
            rows,
            [places[column] for column in columns] if places else columns,
            [numbers[line] for line in lines] if numbers else range(top + 1, lines.stop + 1),
        )
        merged = xml.merged if xml else []
        if ask_for_merged:
            merged = [(a[1], a[0] + 1, b[1], b[0] + 1) for a, b in sheet.merged_cell_ranges]
        for area in merged:
            _unmerge(grid, *area)
        return grid


def _opened(raw: bytes) -> Any:
    return calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw))


def _read(book: Any, position: int, with_merged: bool) -> tuple[Any, list[list[Any]]]:
    """The sheet and its rows, with None in an empty cell."""
    if _IS_OLD:
        sheet = book.get_sheet_by_index(position)
        return sheet, [[None if x == "" else x for x in row] for row in sheet.to_python()]
    sheet = book.get_sheet_by_index(position, load_merged_cells=with_merged)
    checkpoint()
    return sheet, sheet.to_python(preserve_errors=True, empty_as_none=True)


def _spans_rows(ods: bytes) -> bool:
    content = ZipFile(io.BytesIO(ods)).read("content.xml")
    return bool(re.search(rb'number-rows-spanned="(?!1")', content))


def _unmerge(grid: Grid, left: int, top: int, right: int, bottom: int) -> None:
    """A cell that is merged downwards holds for each of its rows that has anything else."""
    column, first = bisect_left(grid.places, left), bisect_left(grid.numbers, top)
    if left not in grid.places[column : column + 1] or top not in grid.numbers[first : first + 1]:
        return
    value = grid.rows[first][column]
    for row in grid.rows[first + 1 : bisect_left(grid.numbers, bottom + 1)]:
        if row.count(None) < len(row):
            row[column] = value
    # One that is merged across and stands alone is a title or a heading, and no unit.
    if right > left and 0 < grid.rows[first].count(None) == len(grid.places) - 1:
        grid.rows[first][column] = None
