"""The user's data as a table, whatever form they come in."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.files import TEXT_SUFFIXES, PathLike, check_suffix, local_path, patiently
from bbandits.io.names import find_name
from bbandits.io.stored import StoredTable
from bbandits.io.text_cells import TextCells, as_written
from bbandits.io.values import decoded
from bbandits.options import Option
from bbandits.parsing import text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUFFIXES = (".dta", *TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")

SHEET = Option("The workbook's sheet; by default the first that holds the columns.", text)


def as_table(data: Any, sheet: str | None = None, columns: Sequence[str] = ()) -> Table:
    """A table as it is; or one that reads a DataFrame, a mapping of arrays or a file.

    `columns` are names that the command will ask for. Without `sheet`, they pick a workbook's.
    """
    if isinstance(data, str | os.PathLike):
        table = read_file(data, sheet, columns)
        table.refuse_stray_rows()
        return table
    _refuse_sheet(sheet)
    # Asked of the class, because a DataFrame's columns pass for attributes.
    return data if hasattr(type(data), "row_numbers") else _frame_table(data)


def _refuse_sheet(sheet: str | None) -> None:
    if sheet is not None:
        raise InputError("sheet() applies only to a workbook")


def _frame_table(data: Any) -> Table:
    import pandas as pd

    from bbandits.io.frame import FrameTable

    if isinstance(data, Mapping):
        try:
            data = pd.DataFrame(dict(data), copy=False)
        except ValueError as error:
            raise InputError(
                "the data's columns must be one-dimensional and of one length", Code.BAD_DATA
            ) from error
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            "the data must be a DataFrame, a mapping of arrays or the path of a file, "
            f"not {type(data).__name__}",
            Code.TYPE_MISMATCH,
        )
    return FrameTable(data)


def read_file(
    path: PathLike,
    sheet: str | None = None,
    columns: Sequence[str] = (),
    only: bool = False,
    suffix: str | None = None,
) -> StoredTable:
    """The table, with any rows of totals or notes still in it.

    With `only`, no two sheets may have the columns. `suffix` may name the format.
    """
    file = local_path(path) if suffix else check_suffix(path, _SUFFIXES)
    suffix = suffix or file.suffix.lower()
    with _opening(file):
        if suffix in WORKBOOK_SUFFIXES:
            from bbandits.io.workbook import Workbook

            return patiently(Workbook, file).table(sheet, columns, only)
        _refuse_sheet(sheet)
        return patiently(_read_format, file, suffix)


def has_sheet(data: Any, sheet: str) -> bool:
    if (
        not isinstance(data, str | os.PathLike)
        or Path(data).suffix.lower() not in WORKBOOK_SUFFIXES
    ):
        return False
    from bbandits.io.workbook import Workbook

    with _opening(file := local_path(data)):
        return find_name(patiently(Workbook, file).sheets, sheet) is not None


@contextmanager
def _opening(file: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"file {file} not found", Code.FILE_NOT_FOUND) from error
    except OSError as error:
        raise InputError(
            f"cannot read {file}: {error.strerror or error}", Code.FILE_NOT_OPENED
        ) from error


def _read_format(path: Path, suffix: str) -> StoredTable:
    if suffix == ".dta":
        from bbandits.io.dta import DtaTable

        return DtaTable(path)
    if suffix == ".parquet":
        from bbandits.io.frame import ParquetTable

        return ParquetTable(path)
    from bbandits.io.delimited import DelimitedTable

    return DelimitedTable(path)


def numbers(table: Table, name: str) -> Floats:
    """A column whose role is a number, such as an outcome, as doubles that are finite or NaN."""
    return as_numbers(table, without_arbitrary_order(as_written(table, name)))


def without_arbitrary_order(cells: Column | TextCells) -> Column | TextCells:
    """Categories without an order are text: their codes tell only which came first in a file."""
    if isinstance(cells, Column) and not cells.ordered:
        return TextCells(cells.name, decoded(cells).values)
    return cells


def as_numbers(table: Table, column: Column | TextCells) -> Floats:
    if isinstance(column, TextCells):
        values = _spelt_numbers(table, column)
    else:
        values = np.asarray(column.values, dtype=float)
        if column.categorical:
            values = _categories_as_numbers(column, values)
    infinite = np.flatnonzero(np.isinf(values))[:1]
    if infinite.size:
        raise InputError(
            f"{column.name} must hold finite numbers, but row {table.row_numbers(infinite)[0]} "
            f"holds {values[infinite[0]]}",
            Code.BAD_DATA,
        )
    return values


def _spelt_numbers(table: Table, cells: TextCells) -> Floats:
    from bbandits.io.numerals import read_numerals

    values, unread, doubt = read_numerals(cells)
    if not unread.any():
        return values
    first = np.flatnonzero(unread)[:1]
    row, cell = table.row_numbers(first)[0], str(cells.texts[int(first[0])])[:80]
    if doubt:
        raise InputError(f'{cells.name} holds "{cell}" in row {row}, {doubt}', Code.BAD_DATA)
    raise InputError(
        f'{cells.name} must hold numbers, but row {row} holds "{cell}"', Code.TYPE_MISMATCH
    )


def _categories_as_numbers(column: Column, codes: Floats) -> Floats:
    """Categories such as yes and no mean what they say. Any others count by their order."""
    from bbandits.io.numerals import read_numerals

    labels = np.array(list(column.value_labels.values()), object)
    values, unread, _ = read_numerals(TextCells(column.name, labels))
    if unread.any():
        return codes
    return np.append(values, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)]
