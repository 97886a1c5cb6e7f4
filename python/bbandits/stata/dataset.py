"""Variables in and out of Stata, each in one call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
import sfi

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column
from bbandits.io.dates import is_date, with_date_labels
from bbandits.stata.arguments import file_named, local
from bbandits.stata.varlists import variable_names

_LARGEST_LONG = 2_147_483_620
LONGEST_STR = 2045
# sfi makes a Python list of every cell, which for more cells costs more than a file does.
_CELLS_FOR_A_FILE = 100_000


class StataTable:
    """The data in memory, or those rows of it where the variable `touse` is not 0."""

    def __init__(self, touse: str | None = None) -> None:
        self.touse = touse
        self.read: set[str] = set()  # the variables that have been asked for
        self._length: int | None = None  # any column tells it, which spares reading `touse`

    @cached_property
    def names(self) -> list[str]:
        return [name for name in variable_names() if name != self.touse]

    @cached_property
    def rows(self) -> Ints:
        """Positions in the whole dataset."""
        if self.touse is None:
            return np.arange(sfi.Data.getObsTotal())
        return np.flatnonzero(_numbers(sfi.Data.get(self.touse)))

    def __len__(self) -> int:
        return len(self.rows) if self._length is None else self._length

    def row_numbers(self, positions: Ints) -> Ints:
        return self.rows[positions] + 1

    def mark(self, positions: Ints | None) -> None:
        """Leave `touse` marking only these of the rows, for e(sample)."""
        if positions is not None and len(positions) < len(self):
            rows = np.delete(self.rows, positions).tolist()
            sfi.Data.store(self.touse, rows, [0] * len(rows))

    def column(self, name: str) -> Column:
        if name not in self.names:
            raise InputError(f"variable {name} not found", Code.NOT_FOUND)
        self.read.add(name)
        shown = sfi.Data.getVarFormat(name)  # only its format tells a date from a number
        if sfi.Data.isVarTypeString(name):
            texts = np.array(sfi.Data.get(name, selectvar=self.touse), object).ravel()
            self._length = len(texts)
            return Column(name, texts, format=shown)
        values = _numbers(sfi.Data.get(name, selectvar=self.touse, missingval=np.nan))
        self._length = len(values)
        label = sfi.ValueLabel.getVarValueLabel(name)
        labels = _value_labels(label) if label else {}
        column = Column(name, values, value_labels=labels, format=shown)
        return with_date_labels(column) if is_date(column) and not labels else column


def _numbers(values: list[Any]) -> Floats:
    return np.array(values, dtype=float).ravel()


def _value_labels(name: str) -> dict[int, str]:
    try:
        return dict(sfi.ValueLabel.getValueLabels(name) or {})
    except ValueError:  # a variable may name a label that was never defined
        return {}


def with_missing(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, sfi.Missing.getValue())


def fill(frame: str, columns: Sequence[Column]) -> None:
    """Write a table into a frame, which must be empty."""
    data = sfi.Data if frame == current_frame() else sfi.Frame.connect(frame)
    if len(columns) * len(columns[0].values) >= _CELLS_FOR_A_FILE:
        _append(frame, columns)
    if data.getVarCount():
        return
    try:
        data.setObsTotal(len(columns[0].values))
    except ValueError:
        raise InputError("this Stata has no room for so many observations", Code.NO_ROOM) from None
    for column in columns:
        add(data, column)


def _append(frame: str, columns: Sequence[Column]) -> None:
    """Through a temporary file, if that can be done: sfi needs no room on the disk.

    Not by `use`, which would make that file the one that `save, replace` writes.
    """
    from bbandits.io.dta import write_dta

    name = sfi.SFIToolkit.getTempFile()
    path = file_named(name)
    with suppress(OSError):
        try:
            write_dta([_as_stored(column) for column in columns], path)
            sfi.SFIToolkit.stata(f'capture frame {frame}: append using "{name}"')
        finally:
            path.unlink()


def _as_stored(column: Column) -> Column:
    """With the storage type that `add` gives it."""
    if column.is_text:
        return column
    kind = np.int32 if column.values.dtype.kind in "iub" and _fits_long(column) else float
    return replace(column, values=column.values.astype(kind, copy=False))


def _fits_long(column: Column) -> bool:
    whole = column.whole or column.values.dtype.kind in "iub"
    return whole and not (abs(column.values) > _LARGEST_LONG).any()


def add(data: Any, column: Column) -> None:
    name, values = column.name, column.values
    if column.is_text:
        width = max((len(text.encode()) for text in set(values.tolist())), default=0)
        data.addVarStrL(name) if width > LONGEST_STR else data.addVarStr(name, max(width, 1))
    elif _fits_long(column):
        data.addVarLong(name)
    else:
        data.addVarDouble(name)
    store(data, column)
    data.setVarLabel(name, column.label[:80])
    if is_date(column):
        data.setVarFormat(name, column.format)
    elif column.value_labels:
        _label(data, column)


def store(data: Any, column: Column, rows: Ints | None = None) -> None:
    values = column.values if rows is None else column.values[rows]
    if values.dtype.kind == "b":
        values = values.astype(np.int8)
    elif values.dtype.kind == "f" and not np.isfinite(values).all():
        values = with_missing(values)
    if len(values):
        data.store(column.name, None if rows is None else rows.tolist(), values.tolist())
    if rows is not None and len(rows):
        _forget_sort_order(column.name)


def _forget_sort_order(changed: str) -> None:
    """Stata may not notice that sfi changed a sort key, and `by` would then mix up the groups."""
    run, name = sfi.SFIToolkit.stata, local("results") + "key"
    run("global bbandits_sorted_by : sortedby")
    keys = sfi.Macro.getGlobal("bbandits_sorted_by").split()
    run("global bbandits_sorted_by")
    if changed in keys:
        # A stable sort by the keys that still hold, then by a constant, moves no row.
        run(f"generate byte {name} = 0")
        run(f"sort {' '.join(keys[: keys.index(changed)])} {name}, stable")
        run(f"drop {name}")


def _label(data: Any, column: Column) -> None:
    with _current(data):
        # A label of the variable's name may belong to another variable, or to one that was dropped.
        taken, numbered = sfi.ValueLabel.getNames(), (f"{column.name[:26]}_{n}" for n in count(2))
        name = next(x for x in chain([column.name], numbered) if x not in taken)
        sfi.ValueLabel.createLabel(name)
        for code, text in column.value_labels.items():
            sfi.ValueLabel.setLabelValue(name, int(code), text)
        sfi.ValueLabel.setVarValueLabel(column.name, name)


@contextmanager
def _current(data: Any) -> Iterator[None]:
    """Value labels can be set only in the current frame."""
    if data is sfi.Data:
        yield
        return
    home = sfi.Frame.connect(current_frame())
    data.changeToCWF()
    try:
        yield
    finally:
        home.changeToCWF()


def current_frame() -> str:
    return str(sfi.Macro.getGlobal("c(frame)"))


@contextmanager
def scratch_frame(columns: Sequence[Column]) -> Iterator[str]:
    """A temporary frame that holds the table. It is dropped afterwards, unless renamed."""
    name = local("results") + "frame"
    sfi.Frame.create(name)
    try:
        fill(name, columns)
        yield name
    finally:
        sfi.SFIToolkit.stata(f"capture frame drop {name}")
