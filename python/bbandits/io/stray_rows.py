"""Rows among the data that are no units: read as such, they would enrol a person called Total."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.layout import IMPORT_ID, repeats_header, words_the_header
from bbandits.io.spelling import BLANKS, MISSING, is_numeral
from bbandits.io.text_cells import TextCells, as_written

_FOOTER_ROWS = 10  # in which totals and notes are sought
_MOST_SUSPECTS = 100  # among the other rows; a few are enough to refuse the table
_TOTAL = re.compile(
    r"(((grand|sub|overall)[ -]?)?totals?|sum|mean|average|count|overall|totale|somme|suma"
    r"|(gesamt|zwischen)?summe|(ins)?gesamt(ergebnis)?|mittelwert)( ?\(.*\))?[: ]*",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"(.+ |sub-?)?total", re.IGNORECASE)
_NOTE = re.compile(r"```.*|~~~|(notes?|sources?):.*|\(\d+ rows?\)", re.IGNORECASE | re.DOTALL)


class _Cells:
    """One column, whether of numbers or of text. Most checks need no more than its last cells."""

    def __init__(self, column: Column | TextCells) -> None:
        self.column, self.name = column, column.name

    def __len__(self) -> int:
        column = self.column
        return len(column.texts if isinstance(column, TextCells) else column.values)

    def text(self, row: int) -> str:
        if isinstance(self.column, TextCells):
            text = str(self.column.texts[row]).strip()
            return "" if text in BLANKS else text
        value = self.column.values[row].item()
        return "" if math.isnan(value) else self.column.value_labels.get(value, str(value))

    def suspects(self) -> list[int]:
        """The rows that begin as a header or a subtotal does."""
        if isinstance(self.column, Column):
            return []
        texts, ends = self.column.texts, (self.name, '"}', "otal", "OTAL")
        if isinstance(texts, np.ndarray):
            odd = [text for text in set(texts.tolist()) if text.endswith(ends)]
            found = np.isin(texts, odd[:_MOST_SUSPECTS]) if odd else texts[:0]
        else:
            import pyarrow.compute as pc

            found = np.logical_or.reduce([np.asarray(pc.ends_with(texts, end)) for end in ends])
        return np.flatnonzero(found)[:_MOST_SUSPECTS].tolist()

    def stands_above(self, row: int) -> bool:
        """Whether a cell above is the same. The nearest rows nearly always settle it."""
        text = self.text(row)
        return any(self.text(above) == text for above in range(row - 1, max(row - 200, -1), -1))

    def is_mostly_filled(self, row: int) -> bool:
        sample = range(0, row, 1 + row // 200)
        return 2 * sum(bool(self.text(above)) for above in sample) > len(sample)

    @cached_property
    def _numbers(self) -> Floats:
        if isinstance(self.column, Column):
            return self.column.values
        from bbandits.io.numerals import read_numerals

        return read_numerals(self.column).values

    def is_sum(self, row: int, least: int = 3) -> bool:
        """Whether the cell is the sum of those above, of which at least so many are not 0."""
        if not re.fullmatch(r"\W*\d[\W\deE]*", self.text(row)):
            return False
        above, total = self._numbers[:row], float(self._numbers[row])
        if total in (0, 1) or not math.isclose(np.nansum(above, dtype=float), total, rel_tol=1e-6):
            return False
        return int(np.count_nonzero(np.nan_to_num(above))) >= least


def stray_rows(table: Table, written: Sequence[Column | TextCells]) -> Iterator[tuple[int, str]]:
    """The position of each row that is no unit, judged by these columns, and what it holds."""
    columns = list(map(_Cells, written))
    rows = len(columns[0]) if columns else 0
    footer = range(max(rows - _FOOTER_ROWS, 1), rows)
    if rows > _FOOTER_ROWS // 2 and _is_second_header(columns):
        yield 0, "a second row of column names"
    for row in columns[0].suspects() if columns else ():
        if kind := _among_the_data(columns, row):
            yield row, kind
    for row in footer:
        if kind := _footer(table, columns, row):
            yield row, kind


def refuse_stray_rows(table: Table, names: Sequence[str]) -> None:
    """A file has been checked as it was read. Data from Stata or pandas need this call."""
    for row, kind in stray_rows(table, [as_written(table, name) for name in names]):
        raise stray_error(table, row, kind)


def header_rows(table: Table, names: Sequence[str]) -> int:
    """Stata's import, like pandas, takes a survey platform's rows of questions and ids for data."""
    columns = [_Cells(as_written(table, name)) for name in names]
    top = [[column.text(row) for column in columns] for row in range(min(len(table), 2))]
    header = [column.name for column in columns]
    if len(top) > 1 and any(text.startswith(IMPORT_ID) for text in top[1]):
        return 2
    is_header = any(text.startswith(IMPORT_ID) for text in top[0]) or words_the_header(
        header, top[0]
    )
    return int(is_header)


def stray_error(table: Table, row: int, kind: str) -> InputError:
    return InputError(
        f"row {table.row_numbers(np.array([row]))[0]} holds {kind} and is no unit; "
        f"drop that row, or if it is data, move it {'to the top' if row else 'down'}",
        Code.BAD_DATA,
    )


def _is_second_header(columns: Sequence[_Cells]) -> bool:
    """Whether the first row has questions or units, where the rows below have numbers."""
    first = [column.text(0) for column in columns]
    if any(map(is_numeral, first)):
        return False
    if words_the_header([column.name for column in columns], first):
        return True
    above_numbers = [
        text not in MISSING and all(is_numeral(column.text(row)) for row in range(2, 6))
        for text, column in zip(first, columns, strict=True)
    ]
    nameless = not first[0] and columns[0].is_mostly_filled(len(columns[0]))
    return sum(above_numbers) > (0 if nameless else 1)


def _among_the_data(columns: Sequence[_Cells], row: int) -> str:
    texts = [column.text(row) for column in columns]
    if repeats_header([column.name for column in columns], texts):
        return "column names" if len(columns) > 1 or texts[0].startswith(IMPORT_ID) else ""
    # A subtotal leaves the columns of text empty. A live experiment's row never does.
    rest = [text for text in texts[1:] if text]
    subtotal = _SUBTOTAL.fullmatch(texts[0]) and all(map(is_numeral, rest))
    gaps = [column for column in columns if not column.text(row) and column.is_mostly_filled(row)]
    return f'totals ("{texts[0]}")' if row and subtotal and gaps else ""


def _footer(table: Table, columns: Sequence[_Cells], row: int) -> str:
    filled = [column for column in columns if column.text(row)]
    if not filled:
        return ""
    first, *others = filled
    text = first.text(row)
    sentence = not others and len(columns) > 1 and " " in text
    after_gap = sentence and np.ptp(table.row_numbers(np.array([row - 1, row]))) > 1
    if after_gap or (not others and _NOTE.fullmatch(text)):
        return f'a note ("{text[:40]}")'
    gaps = [c for c in columns if c not in filled and c.is_mostly_filled(row)]
    words = [column for column in filled if not is_numeral(column.text(row))]
    # A firm may be called Total, and a stratum Average: those have a row like the others.
    word = words[0].text(row) if words else ""
    named = _TOTAL.fullmatch(word) and not words[0].stands_above(row)
    leads = named and words[0] is first  # further right, Suma is somebody's name
    if (leads and (len(words) == 1 or gaps)) or (
        named and any(column.is_sum(row) for column in filled)
    ):
        return f'totals ("{word}")'
    if any(column.stands_above(row) for column in filled):
        return ""
    if columns[0] in gaps and all(column.is_sum(row) for column in filled):
        return "totals"
    # Under any other word, it takes more numbers to rule out chance.
    return "totals" if others and any(column.is_sum(row, 10) for column in filled) else ""
