"""Stata's .dta files as tables, and columns as their variables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from bbandits.errors import Code, InputError
from bbandits.io.blocks import ByBlock, blocks
from bbandits.io.column import Column
from bbandits.io.dates import is_date, with_date_labels
from bbandits.io.dta_format import STRL, TEXT_STRL, Dataset, Variable, dump, parse
from bbandits.io.stored import StoredTable, damaged
from bbandits.io.text_cells import factorized

# The code of `.` in each storage type; .a to .z lie above it.
_MISSING = {"i1": 101, "i2": 32_741, "i4": 2_147_483_621, "f4": 2.0**127, "f8": 2.0**1023}
_STEPS = {"f4": 2.0**115, "f8": 2.0**1011}  # from one missing code to the next, where not 1
_FORMATS = {"i1": "%8.0g", "i2": "%8.0g", "i4": "%12.0g", "f4": "%9.0g", "f8": "%10.0g"}
_RESERVED = {"byte", "int", "long", "float", "double", "strL", "if", "in", "using", "with"}
_RESERVED |= {"_all", "_b", "_coef", "_cons", "_n", "_N", "_pi", "_pred", "_rc", "_se", "_skip"}


class DtaTable(StoredTable):
    suffixes = (".dta",)

    def __init__(self, path: Path) -> None:
        try:
            self._data = parse(path.read_bytes())
        except (ValueError, OverflowError) as error:
            raise damaged(path, "a .dta (formats 113 to 119)") from error
        self._encoding = self._data.encoding
        names = [self._decoded(variable.name) for variable in self._data.variables]
        super().__init__(names, self._data.rows, str(path))

    def _decoded(self, text: bytes) -> str:
        # Bytes that are not text show as escapes, so that different values stay different.
        return text.partition(b"\0")[0].decode(self._encoding, "backslashreplace")

    def _read(self, position: int) -> Column:
        variable, name = self._data.variables[position], self._header[position]
        label, stored = self._decoded(variable.label), variable.values
        if variable.storage not in _MISSING:
            start = int(variable.storage == STRL)
            # Repeated values share one string, which is most of the memory of a column of arms.
            decode = lru_cache(1024)(lambda cell: self._decoded(cell[start:]))
            cells = chain.from_iterable(stored[rows].tolist() for rows in blocks(len(stored)))
            return Column(name, np.fromiter(map(decode, cells), object, len(stored)), label)
        values = stored.astype(float)
        values[values >= _MISSING[variable.storage]] = np.nan
        labels = self._data.labels(variable.value_label).items()
        column = Column(
            name,
            values,
            label,
            {code: self._decoded(text) for code, text in labels if code < _MISSING["i4"]},
            whole=variable.storage.startswith("i"),
            format=self._decoded(variable.format),
        )
        return with_date_labels(column) if is_date(column) and not labels else column

    def rewrite(self, path: Path) -> None:
        _write(self._data, self._placed(), path)


def write_dta(columns: Sequence[Column], path: Path) -> None:
    _write(Dataset(len(columns[0].values) if columns else 0), list(enumerate(columns)), path)


def _write(data: Dataset, placed: list[tuple[int, Column]], path: Path) -> None:
    variables = dict(enumerate(data.variables))
    for position, column in placed:
        variables[position] = _variable(data, column, variables.get(position))
    if {position + 1 for position, _ in placed} & set(data.sorted_by):
        data = replace(data, sorted_by=[])
    if len(variables) > 32_767 and data.release < 119:
        raise InputError("a .dta file holds at most 32,767 variables", Code.NO_ROOM)
    with path.open("wb") as file:
        dump(replace(data, variables=list(variables.values())), file)


def _variable(data: Dataset, column: Column, old: Variable | None) -> Variable:
    """A variable that replaces another keeps its type, format and labels where it can."""
    name = column.name
    if not old and (not name.isidentifier() or len(name) > 32 or name in _RESERVED):
        raise InputError(
            f'"{name}" cannot name a Stata variable; rename the column with at most 32 letters, '
            "digits and underscores, or save the table in another format",
            Code.BAD_DATA,
        )
    label = column.label[:80].encode(data.encoding) or (old.label if old else b"")
    alike = old if old and (old.storage not in _MISSING) == column.is_text else None
    storage, values = _texts(data, column, alike) if column.is_text else _numbers(column, alike)
    usual = _FORMATS.get(storage) or f"%{9 if storage == STRL else max(int(storage[1:]), 9)}s"
    shown = alike.format if alike else (column.format or usual).encode()
    value_label = alike.value_label if alike else b""
    if column.value_labels and not is_date(column):
        # Only in a new file, where no other variable's labels can have this name.
        value_label = name.encode()
        labels = {int(code): text.encode() for code, text in column.value_labels.items()}
        data.value_labels[value_label] = data.label_table(labels)
    return Variable(name.encode(data.encoding), storage, values, shown, value_label, label)


def _texts(data: Dataset, column: Column, old: Variable | None) -> tuple[str, Any]:
    texts, codes = factorized(column.values.tolist())
    cells = [text.encode(data.encoding) for text in texts]
    width = max(max(map(len, cells), default=1), 1)
    if data.release < 117 and width > 244:
        raise InputError(
            f"the file's old .dta format cannot hold text of more than 244 characters in "
            f"{column.name}; save the file with Stata 14 or later first",
            Code.BAD_DATA,
        )
    if width > 2045 or (old and old.storage == STRL):
        return STRL, np.array([cell and TEXT_STRL + cell + b"\0" for cell in cells], object)[codes]
    storage = f"S{max(width, int(old.storage[1:]) if old else 1)}"
    distinct = np.array(cells, dtype=storage)
    return storage, ByBlock(lambda rows: distinct[codes[rows]])


def _numbers(column: Column, old: Variable | None) -> tuple[str, ByBlock]:
    if not (old or column.whole) and column.values.dtype == float:
        return "f8", ByBlock(lambda rows: _stored(column.values[rows], "f8", None, rows))
    values = column.values.astype(float)
    missing = ~(np.abs(values) < _MISSING["f8"])
    values[missing] = 0
    largest = np.abs(values).max(initial=0)
    # Codes are long even while small, so that their type need not change as they grow.
    wanted = [old.storage if old else column.values.dtype.str[1:]]
    wanted += ["i4"] if column.whole or column.values.dtype.kind in "biu" else []
    if not old and column.whole and wanted[0].startswith("f"):
        wanted.pop(0)
    storage = next(
        storage
        for storage in [*wanted, "f8"]
        if largest < _MISSING.get(storage, 0) and (values.astype(storage) == values).all()
    )
    return storage, ByBlock(lambda rows: _stored(column.values[rows], storage, old, rows))


def _stored(numbers: Any, storage: str, old: Variable | None, rows: slice) -> Any:
    values = numbers.astype(float, copy=False)
    missing = ~(np.abs(values) < _MISSING["f8"])
    if not missing.any():
        return values.astype(storage, copy=False)
    values = np.where(missing, _MISSING[storage], values)
    if old:  # a cell that was .a and is still missing stays .a
        before = old.values[rows][missing].astype(float) - _MISSING[old.storage]
        letters = np.fmax(before, 0) / _STEPS.get(old.storage, 1)
        values[missing] += letters * _STEPS.get(storage, 1)
    return values.astype(storage)
