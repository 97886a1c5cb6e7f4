"""CSV files and their kin with semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from bbandits.arrays import Bools, Ints
from bbandits.errors import Code, InputError
from bbandits.io.blocks import ByBlock, blocks
from bbandits.io.column import Column
from bbandits.io.files import TEXT_SUFFIXES, final_suffix
from bbandits.io.layout import SAMPLE_ROWS, header_row, is_all_numbers
from bbandits.io.numerals import marks_shown
from bbandits.io.sheet import SheetTable, is_filled
from bbandits.io.text_cells import TextCells
from bbandits.io.values import as_text, file_values, joined
from bbandits.progress import checkpoint

_SEPARATORS = "\t;,|"  # in order of preference
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # likewise; Excel saves text in each of them


@dataclass(frozen=True)
class Dialect:
    """How a file is laid out, so that it can be written back the same way."""

    separator: str
    newline: str = "\n"
    encoding: str = "utf_8"
    above: str = ""  # the lines above the header


class DelimitedTable(SheetTable):
    suffixes = TEXT_SUFFIXES

    def __init__(self, path: Path) -> None:
        text, encoding = _decoded(path)
        lines = [line[0] for line in islice(re.finditer("[^\r\n]*(\r\n?|\n|$)", text), SAMPLE_ROWS)]
        csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
        separator = max(_SEPARATORS, key=lambda separator: _fit(lines, separator))
        if not _fit(lines, separator):  # one column
            separator = "\t" if path.suffix.lower() == ".tsv" else ","
        rows = list(csv.reader(lines, delimiter=separator))
        place = header_row(rows)
        if place is None:
            raise InputError(f"{path} is empty", Code.NO_OBSERVATIONS)
        reader = csv.reader(lines, delimiter=separator)
        list(islice(reader, place))
        above = "".join(lines[: reader.line_num])
        newline = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        self._dialect = Dialect(separator, newline, encoding, above)
        self._heads, self._suffix = rows[place], path.suffix.lower()

        width = max(map(len, rows[place:]))
        raw = text[len(above) :].encode()
        del text  # as large as the file
        cells = _cells(raw, separator, width, path, place)
        for extra in map(is_filled, cells[len(self._heads) :]):
            if extra.any():
                raise _too_wide(path, int(extra.argmax()) + place + 2)
        self._cells = cells[: len(self._heads)]
        super().__init__(self._heads, place + 1, str(path))

    def _filled(self, position: int) -> Bools:
        return is_filled(self._cells[position])

    def _texts(self, position: int, rows: Ints | None = None) -> Any:
        return self._cells[position] if rows is None else self._cells[position].take(rows)

    def _written(self, position: int) -> TextCells:
        every_row = len(self) == len(self._cells[position])
        texts = self._texts(position, None if every_row else self._kept)
        usual = {",": ".", ";": ","}.get(self._dialect.separator, "")
        return TextCells(self._name(position), texts, lambda: self._marks_shown, usual)

    @cached_property
    def _marks_shown(self) -> str:
        """The decimal marks that the file's numbers show."""
        shown = "".join(marks_shown(pc.utf8_trim_whitespace(cells)) for cells in self._cells)
        return "".join(mark for mark in ".," if mark in shown)

    def rewrite(self, path: Path) -> None:
        dialect = self._dialect
        if final_suffix(path) != self._suffix:
            dialect = replace(dialect, separator=_separator(path))
        usual = "," if self._dialect.separator == ";" else "."
        mark = self._marks_shown if len(self._marks_shown) == 1 else usual
        heads, cells = dict(enumerate(self._heads)), dict(enumerate(self._cells))
        for position, column in self._placed():
            heads.setdefault(position, column.name)
            cells[position] = self._rewritten(position, column, mark)
        rows = len(self._cells[0])
        try:
            _write(path, list(heads.values()), list(cells.values()), rows, dialect)
        except UnicodeEncodeError:  # new text that Windows-1252 lacks
            dialect = replace(dialect, encoding="utf_8_sig")
            _write(path, list(heads.values()), list(cells.values()), rows, dialect)

    def _rewritten(self, position: int, column: Column, mark: str) -> ByBlock:
        """Only the cells that have changed are spelt anew."""
        changed = np.zeros(len(self._cells[0]), bool)
        changed[self._kept] = self._changed(position, column)
        values = file_values(column)

        def make(rows: slice) -> Any:
            own = changed[rows]
            old = self._cells[position][rows] if position < len(self._cells) else None
            if old is not None and not own.any():
                return old
            at = np.searchsorted(self._kept, rows.start + np.flatnonzero(own))
            new = as_text(values[at], mark).take(pa.array(own.cumsum() - 1, mask=~own))
            return new.fill_null("" if old is None else old)

        return ByBlock(make)


def _decoded(path: Path) -> tuple[str, str]:
    """The file's text, and the codec that writes it back."""
    # Tables are full of symbols, so the threshold allows more of them than prose would have.
    matches = from_bytes(
        path.read_bytes(), threshold=0.5, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(
            f'{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as "CSV UTF-8"',
            Code.FILE_NOT_OPENED,
        )
    return str(match), "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def _cells(raw: bytes, separator: str, width: int, path: Path, place: int) -> list[Any]:
    """The columns below the header, with which the text begins."""
    # Arrow is ten times as fast as pandas, but takes no short rows, and lets a quote stay open.
    if raw.count(b'"') % 2 == 0:
        names = list(map(str, range(width)))
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(raw),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=b'"' in raw, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
            # One at a time, so that the pieces of each are freed before the next is joined.
            columns = table.columns[::-1]
            del table
            return [_joined_chunks(columns) for _ in range(width)]
    start = f"{'x' + separator * (width - 1)}\n".encode()  # a full row, to which others are padded
    try:
        body = pd.read_csv(
            io.BytesIO(start + raw),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
        )[2:]
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_wide(path, int(line[1]) - 1 + place) from error
        raise InputError(f"{path} has a quote that is never closed", Code.BAD_DATA) from error
    return [pa.array(body[position].to_numpy(), pa.large_string()) for position in range(width)]


def _joined_chunks(columns: list[Any]) -> Any:
    column = columns.pop().combine_chunks()[1:]
    pa.default_memory_pool().release_unused()
    return column


def _too_wide(path: Path, row: int) -> InputError:
    return InputError(
        f"row {row} of {path} has more values than the header has names; "
        "a value that holds the separator needs quotes",
        Code.BAD_DATA,
    )


def _fit(lines: list[str], separator: str) -> int:
    """How many rows this separator cuts into columns that the header names."""
    rows = list(csv.reader(lines, delimiter=separator))
    place = header_row(rows)
    if place is None or len(rows[place]) < 2:
        return 0
    # Decimal commas also cut every row, but then nothing is left to be the header.
    if is_all_numbers(rows[place]) and any(rows[:place]):
        return 0
    return sum(len(row) > 1 for row in rows[place:])


def _separator(path: Path) -> str:
    return "," if final_suffix(path) == ".csv" else "\t"


def write_delimited(frame: pd.DataFrame, path: Path) -> None:
    cells = [as_text(series) for _, series in frame.items()]
    _write(
        path, [str(name) for name in frame.columns], cells, len(frame), Dialect(_separator(path))
    )


def _write(
    path: Path, heads: Sequence[str], cells: Sequence[Any], rows: int, dialect: Dialect
) -> None:
    separator, newline = dialect.separator, dialect.newline

    def quoted(values: Any) -> Any:
        # Any separator, so that the next reader cannot mistake which is in use.
        others = _SEPARATORS if separator == "," else _SEPARATORS.replace(",", "")
        needs = pc.match_substring_regex(values, f'["\r\n{others}]')
        if not pc.any(needs).as_py():
            return values
        return pc.if_else(needs, joined('"', pc.replace_substring(values, '"', '""'), '"'), values)

    with path.open("w", encoding=dialect.encoding, newline="") as file:
        names = quoted(pa.array(heads, pa.large_string())).to_pylist()
        file.write(dialect.above + separator.join(names) + newline)
        for block in blocks(rows if cells else 0):
            checkpoint()
            parts = [quoted(column[block]) for column in cells]
            file.write(newline.join(joined(*parts, separator=separator).to_pylist()) + newline)
