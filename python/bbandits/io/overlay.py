"""A table with some of its columns replaced or added, or with only some of its rows."""

from collections.abc import Iterable
from dataclasses import replace

from bbandits.arrays import Ints
from bbandits.io.column import Column, Table
from bbandits.io.names import find_name
from bbandits.io.text_cells import TextCells, as_written


class Overlay:
    """It lies over any table, also over the data in Stata, and changes nothing in that."""

    def __init__(self, table: Table, columns: Iterable[Column]) -> None:
        self._table, self._given = table, {column.name: column for column in columns}
        self.names = [*table.names, *(name for name in self._given if name not in table.names)]

    def __len__(self) -> int:
        return len(self._table)

    def row_numbers(self, positions: Ints) -> Ints:
        return self._table.row_numbers(positions)

    def column(self, name: str) -> Column:
        return self._given.get(find_name(self.names, name) or name) or self._table.column(name)

    def as_written(self, name: str) -> Column | TextCells:
        return self._given.get(name) or as_written(self._table, name)


class Selected:
    """Some rows of a table, which keep their numbers."""

    def __init__(self, table: Table, rows: Ints) -> None:
        self._table, self._rows, self.names = table, rows, table.names

    def __len__(self) -> int:
        return len(self._rows)

    def row_numbers(self, positions: Ints) -> Ints:
        return self._table.row_numbers(self._rows[positions])

    def column(self, name: str) -> Column:
        column = self._table.column(name)
        return replace(column, values=column.values[self._rows])

    def as_written(self, name: str) -> Column | TextCells:
        return taken(as_written(self._table, name), self._rows)


def taken(cells: Column | TextCells, rows: Ints) -> Column | TextCells:
    if isinstance(cells, Column):
        return replace(cells, values=cells.values[rows])
    numeric = None if cells.numeric is None else cells.numeric[rows]
    return replace(cells, texts=cells.texts.take(rows), numeric=numeric)
