"""A column's cells as they were written, before its role says what they mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from bbandits.arrays import Bools, Ints
from bbandits.io.column import Column, Table
from bbandits.io.names import find_name


@dataclass(frozen=True, eq=False)
class TextCells:
    """The last three fields are what the file says about numbers such as 1.234."""

    name: str
    texts: Any  # one for each row: an Arrow array from a file, else an array of objects
    marks_shown: Callable[[], str] = str  # the decimal marks that the file's numbers show
    usual_mark: str = ""  # the decimal mark that goes with the file's separator
    numeric: Bools | None = None  # the cells that a workbook stores as numbers

    def distinct(self) -> tuple[list[str], Ints]:
        """The texts in the order of their first rows, and each row's position among them."""
        if isinstance(self.texts, np.ndarray):
            return factorized(self.texts.tolist())
        coded = self.texts.dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()

    def blanked(self, rows: Bools) -> "TextCells":
        if isinstance(self.texts, np.ndarray):
            return replace(self, texts=np.where(rows, "", self.texts))
        import pyarrow.compute as pc

        return replace(self, texts=pc.if_else(rows, "", self.texts))


class ReadOnce:
    """A table that remembers its columns, for a reader that asks for one several times."""

    def __init__(self, table: Table) -> None:
        self._table, self.names, self.row_numbers = table, table.names, table.row_numbers
        self.column = cache(table.column)
        self.as_written = cache(getattr(table, "as_written", table.column))

    def __len__(self) -> int:
        return len(self._table)


def factorized(items: list[Any]) -> tuple[list[Any], Ints]:
    """The distinct items as they first appear, and each item's position among them."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) == len(items):
        return distinct, np.arange(len(items))
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(places.__getitem__, items), np.int64, len(items))


def as_written(table: Table, name: str) -> Column | TextCells:
    """Numbers where the data store numbers, and otherwise the text with nothing read into it."""
    name = find_name(table.names, name) or name
    # Only a table from a text file or a workbook has more to give than its `column`.
    column: Column | TextCells = getattr(table, "as_written", table.column)(name)
    if isinstance(column, Column) and column.is_text:
        return TextCells(column.name, column.values)
    return column
