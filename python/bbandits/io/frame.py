"""Tables whose columns have types: DataFrames and Parquet files."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bbandits.errors import Code, InputError
from bbandits.io.blocks import ByBlock, blocks
from bbandits.io.column import Column
from bbandits.io.dates import date_column
from bbandits.io.stored import StoredTable, damaged
from bbandits.io.values import file_values, frame_values

_SAMPLE = 1000  # rows
_ROW_GROUP = 32_768
_EXACT = 2**53  # doubles hold every integer up to here
# Integers with gaps would otherwise pass through doubles, which round long ids.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def typed_column(name: str, series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _categorical(name, series)
    kind = series.dtype.kind
    if kind not in "biufMm":
        inferred = pd.api.types.infer_dtype(series)
        if inferred in ("date", "datetime", "datetime64"):
            series, kind = pd.to_datetime(series, utc=True), "M"
        elif inferred in ("integer", "boolean"):
            kind = inferred[0]
        elif inferred in ("floating", "mixed-integer-float", "integer-na", "decimal", "empty"):
            kind = "f"
    if kind == "M":
        if isinstance(series.dtype, pd.ArrowDtype):
            series = pa.array(series).to_pandas(date_as_object=False)
        moments = series.dt.tz_localize(None) if getattr(series.dtype, "tz", None) else series
        return date_column(name, moments.astype("datetime64[ms]").to_numpy())
    if kind == "m":
        return typed_column(name, series.dt.total_seconds())
    if kind not in "biuf" or _too_long(series):
        values = _objects(series)
        if pd.api.types.infer_dtype(values) != "string":
            values = np.array([str(value) for value in values], dtype=object)
        return Column(name, values)
    if isinstance(series.dtype, np.dtype) and series.dtype != object:
        values = series.to_numpy()
        return Column(name, values.view(np.int8) if kind == "b" else values)
    return Column(name, series.to_numpy(dtype=float, na_value=np.nan), whole=kind != "f")


def _objects(series: pd.Series) -> Any:
    """Text that repeats shares one string, which is most of the memory of a column of records."""
    is_arrow_text = getattr(series.dtype, "storage", "") == "pyarrow"
    if not is_arrow_text or series.iloc[:_SAMPLE].nunique() > _SAMPLE // 2:
        return series.to_numpy(dtype=object, na_value="")
    codes, distinct = series.factorize()
    return np.append(distinct.to_numpy(dtype=object), "")[codes]


def _too_long(series: pd.Series) -> bool:
    """Whether the values are ids that doubles would round."""
    if pd.api.types.infer_dtype(series) not in ("integer", "decimal"):
        return False
    known = series.dropna() if series.hasnans else series
    return len(known) > 0 and max(int(known.max()), -int(known.min())) > _EXACT


def _categorical(name: str, series: pd.Series) -> Column:
    levels = typed_column(name, pd.Series(series.cat.categories))
    codes = series.cat.codes.to_numpy()
    names = levels.values.tolist()
    if levels.is_text and (series.cat.ordered or names != sorted(names)):
        # The order of the categories was chosen, and only codes keep it.
        values = np.where(codes < 0, np.nan, codes) if series.hasnans else codes
        labels, ordered = dict(enumerate(names)), bool(series.cat.ordered)
        return Column(name, values, "", labels, whole=True, categorical=True, ordered=ordered)
    values = np.append(levels.values, "" if levels.is_text else np.nan)[codes]
    whole = levels.whole or levels.values.dtype.kind in "iu"
    return Column(name, values, "", levels.value_labels, whole, levels.format)


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    try:
        # Given a file, older versions of pandas pass on its name, which pyarrow may not encode.
        path.write_bytes(frame.to_parquet())
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(
            f"Parquet needs one type in each column: {error.args[-1]}", Code.TYPE_MISMATCH
        ) from error


class FrameTable(StoredTable):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__([str(name).strip() for name in frame.columns], len(frame), "the data")
        self._frame = frame

    def _read(self, position: int) -> Column:
        return typed_column(self._header[position], self._frame.iloc[:, position])

    def columns(self) -> list[Column]:
        index = self._frame.index
        levels = [name for name in index.names if name is not None and name not in self.names]
        keys = [
            typed_column(str(name), index.get_level_values(name).to_series()) for name in levels
        ]
        return keys + super().columns()

    def _edited(self, values: Callable[[Column], Any]) -> pd.DataFrame:
        frame = self._frame.copy()
        for position, column in self._placed():
            name = frame.columns[position] if position < frame.shape[1] else column.name
            frame[name] = values(column)
        return frame

    def to_frame(self) -> pd.DataFrame:
        return self._edited(frame_values)

    def frame_for_files(self, suffix: str) -> pd.DataFrame:
        frame = self._edited(file_values)
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        if levels and suffix != ".parquet":  # which stores the index itself
            frame = frame.reset_index(levels)
        return frame


class ParquetTable(StoredTable):
    suffixes = (".parquet",)

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        try:
            with path.open("rb") as file:
                self._table = parquet.ParquetFile(file).read(use_threads=False)
        except pa.ArrowException as error:
            raise damaged(path, "a Parquet") from error
        pa.default_memory_pool().release_unused()
        names = [name.strip() for name in self._table.column_names]
        super().__init__(names, self._table.num_rows, str(path))

    def _read(self, position: int) -> Column:
        values = self._table.column(position)
        series = values.to_pandas(types_mapper=_NULLABLE.get if values.null_count else None)
        return typed_column(self._header[position], series)

    def frame_for_files(self, suffix: str) -> pd.DataFrame:
        frame = self._table.to_pandas(types_mapper=_NULLABLE.get, ignore_metadata=True)
        return FrameTable(frame).with_columns(self._given.values()).frame_for_files(suffix)

    def rewrite(self, path: Path) -> None:
        from pyarrow import parquet

        schema, columns = self._table.schema, dict(enumerate(self._table.columns))
        for position, column in self._placed():
            kind = self._type_for(position, column)
            columns[position] = ByBlock(partial(_as_arrow, file_values(column), kind))
            if position < len(self._header):
                schema = schema.set(
                    position, schema.field(position).with_type(kind).with_nullable(True)
                )
            else:
                schema = schema.append(pa.field(column.name, kind))
        if notes := schema.pandas_metadata:
            # pandas would force the old types on columns that have changed theirs.
            same = {f.name for f in self._table.schema if f.type == schema.field(f.name).type}
            notes["columns"] = [each for each in notes["columns"] if each["field_name"] in same]
            schema = schema.with_metadata(schema.metadata | {b"pandas": json.dumps(notes)})
        with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
            for rows in blocks(len(self), _ROW_GROUP):
                writer.write_table(pa.table([x[rows] for x in columns.values()], schema=schema))

    def _type_for(self, position: int, column: Column) -> Any:
        """The old type stays if it holds the new values."""
        values = pa.array(pd.unique(file_values(column)), from_pandas=True)
        if position < len(self._header):
            old = self._table.slice(0, _SAMPLE).column(position)
            was_text = typed_column(column.name, old.to_pandas()).is_text
            with suppress(pa.ArrowException):
                if was_text == column.is_text and values.cast(old.type).cast(values.type).equals(
                    values
                ):
                    return old.type
        return values.type


def _as_arrow(values: Any, kind: Any, rows: slice) -> Any:
    return pa.array(values[rows], from_pandas=True).cast(kind)
