"""Columns whose values name things: arms, batches, and groups such as ids, clusters or strata.

Each reader takes any table, and returns the levels with every row's position among them, which
is -1 where the value is missing.
"""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.chronology import chronology
from bbandits.io.column import Column, Table
from bbandits.io.dates import is_date
from bbandits.io.spelling import BLANKS, MISSING, MISSING_WORDS, is_numeral, plain_spellings
from bbandits.io.text_cells import TextCells, as_written

_WIDEST_LOOKUP = 1 << 20
_ZERO_DECIMAL = re.compile(r"^(-?\d+)[.,]0$")  # how pandas writes whole numbers beside a gap


@dataclass(frozen=True)
class Levels:
    """Text has no code of its own, and so gets its position."""

    column: str
    codes: Floats
    labels: Sequence[str]  # "" where a number has no label
    is_text: bool = False
    doubt: str = ""  # of batches: why this may not be their order in time, and what to do

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def names(self) -> list[str]:
        pairs = zip(self.codes.tolist(), self.labels, strict=True)
        return [label or code_text(code) for code, label in pairs]

    def find(self, typed: str) -> int | None:
        """The level with this label, or else this code or number: 0.10 is 0.1."""
        if typed in self.names:
            return self.names.index(typed)
        found = self._named(typed)
        return found.pop() if len(found) == 1 else None

    def _named(self, typed: str) -> set[int]:
        found = {k for k, label in enumerate(self.labels) if label and label == typed}
        if self.is_text and found:
            return found
        codes = self.codes
        if self.is_text:
            codes = np.array([_number(x) if is_numeral(x) else np.nan for x in self.labels])
        return found | set(np.flatnonzero(spells(typed, codes)).tolist())

    def position(self, typed: str) -> int:
        """Of the arm that base() names by its code or its label."""
        found = self._named(typed)
        if self.is_text and not found:  # by its position
            found = set(np.flatnonzero(spells(typed, self.codes)).tolist())
        if len(found) == 1:
            return found.pop()
        if found:
            raise InputError(f'base() is ambiguous: "{typed}" names {len(found)} arms')
        shown = ", ".join(self.names[:20]) + (", ..." if len(self) > 20 else "")
        raise InputError(f'base() must name an arm, not "{typed}"; the arms are {shown}')


def code_text(code: float) -> str:
    if float(code).is_integer() and abs(code) < 1e16:
        return str(int(code))
    # Stata's default type is float, in which 0.1 is 0.10000000149.
    single = abs(code) < 1e38 and float(np.float32(code)) == code
    return str(np.float32(code)) if single else repr(float(code))


def spells(typed: str, codes: Floats) -> Bools:
    """Which codes are this number, as a double or as Stata's float."""
    number = _number(typed) if is_numeral(typed.strip()) else np.nan
    single = float(np.float32(number)) if abs(number) < 1e38 and number % 1 else number
    return np.isin(codes, [number, single])


def read_arms(
    table: Table, name: str, most: int | None = None, observed: Bools | None = None
) -> tuple[Levels, Ints]:
    """Sorted. An arm may be called NA or null, unless none of its rows is `observed`."""
    column = as_written(table, name)
    if isinstance(column, Column):
        return _number_levels(column, most)
    texts, codes = column.distinct()
    missing = set(BLANKS)
    if observed is not None and not MISSING_WORDS.isdisjoint(map(str.strip, texts)):
        seen = np.bincount(codes[observed], minlength=len(texts)) > 0
        missing |= MISSING_WORDS.difference(map(str.strip, compress(texts, seen)))
    return _named_levels(column.name, texts, codes, most, missing)


def read_groups(
    table: Table, name: str, most: int | None = None, check_spellings: bool = True
) -> tuple[Levels, Ints]:
    """Sorted. An identifier is its text, so that 1.1 and 1.10 are two."""
    column = as_written(table, name)
    if isinstance(column, Column):
        return _number_levels(column, most)
    return _named_levels(column.name, *column.distinct(), most, BLANKS, check_spellings)


def read_combinations(
    table: Table, names: Sequence[str], check_spellings: bool = True
) -> tuple[Ints, list[tuple[str, ...]]]:
    """Each row's combination of several such columns, and their values. Missing is a value, ""."""
    number = np.zeros(len(table), np.intp)
    values: list[tuple[str, ...]] = [()]
    for name in names:
        levels, positions = read_groups(table, name, check_spellings=check_spellings)
        texts = [*levels.names, ""]
        pairs, number = distinct_values(number * len(texts) + positions % len(texts))
        places = zip(*np.divmod(pairs.astype(np.int64), len(texts)), strict=True)
        values = [(*values[before], texts[own]) for before, own in places]
    return number, values


def read_batches(table: Table, name: str, most: int | None = None) -> tuple[Levels, Ints]:
    """In time order. Text that holds no dates or numbers goes by its first rows; see `doubt`."""
    column = as_written(table, name)
    if isinstance(column, Column):
        levels, positions = _number_levels(column, most)
        # Stata's encode numbers dates, and "Wave 10", in the order of the alphabet.
        encoded = column.categorical or list(levels.labels) == sorted(levels.labels)
        if encoded and all(levels.labels) and not is_date(column):
            return _in_time_order(levels, positions) or (levels, positions)
        return levels, positions

    texts, codes = column.distinct()
    known = [text for text in map(str.strip, texts) if text not in MISSING]
    _check_count(column.name, len(known), most)
    if all(map(is_numeral, known)):
        values = [np.nan if text.strip() in MISSING else _number(text) for text in texts]
        levels, places = _number_levels(Column(column.name, np.array(values, float)), most)
        return levels, places[codes]
    labels = list(dict.fromkeys(known))
    levels = Levels(column.name, np.arange(len(labels), dtype=float), labels, is_text=True)
    positions = _places(list(map(str.strip, texts)), labels)[codes]
    if dated := _in_time_order(levels, positions):
        return dated
    _check_spellings(column.name, [text for text in texts if text.strip() not in MISSING])
    if not _in_runs(positions, len(levels)):
        doubt = f"{column.name} is text and its batches are interleaved; give a numeric batch"
        levels = replace(levels, doubt=f"{doubt} variable")
    return levels, positions


def only_used(levels: Levels, positions: Ints) -> tuple[Levels, Ints]:
    """For some of the rows, none of them missing: without the levels that they do not hold."""
    used = np.bincount(positions, minlength=len(levels)) > 0
    if used.all():
        return levels, positions
    codes = np.arange(used.sum(), dtype=float) if levels.is_text else levels.codes[used]
    labels = list(compress(levels.labels, used))
    return replace(levels, codes=codes, labels=labels), (used.cumsum() - 1)[positions]


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _places(texts: Sequence[str], labels: Sequence[str]) -> Ints:
    places = dict(zip(labels, range(len(labels)), strict=True))
    return np.array([places.get(text, -1) for text in texts], np.intp)


def identifier_texts(cells: TextCells, missing: Set[str] = BLANKS) -> NDArray[Any]:
    """Each row's text as `read_groups` takes it, and "" where it is missing."""
    texts, codes = cells.distinct()
    return np.array(_tidied(texts, missing)[0], object)[codes]


def _tidied(written: list[str], missing: Set[str]) -> tuple[list[str], bool]:
    """The texts with "" for those that are missing, and whether the others are all numbers."""
    texts = list(map(str.strip, written))
    numeric = all(text in MISSING or is_numeral(text) for text in texts)
    numeric = numeric and not MISSING.issuperset(texts)
    if numeric:
        missing = MISSING
        texts = [_ZERO_DECIMAL.sub(r"\1", x) if x.endswith((".0", ",0")) else x for x in texts]
    if not missing.isdisjoint(texts):
        texts = ["" if text in missing else text for text in texts]
    return texts, numeric


def _named_levels(
    column: str,
    written: list[str],
    codes: Ints,
    most: int | None,
    missing: Set[str],
    check_spellings: bool = True,
) -> tuple[Levels, Ints]:
    texts, numeric = _tidied(written, missing)
    labels = list(filter(None, dict.fromkeys(texts)))
    _check_count(column, len(labels), most)
    if numeric:
        labels.sort(key=lambda text: (_number(text), text))
        values = np.array(list(map(_number, labels)))
        if (np.diff(values) > 0).all():
            pairs = zip(labels, values.tolist(), strict=True)
            shown = ["" if text == code_text(value) else text for text, value in pairs]
            return Levels(column, values, shown), _places(texts, labels)[codes]
    else:
        labels.sort()
        if check_spellings:
            _check_spellings(column, list(compress(written, texts)))
    levels = Levels(column, np.arange(len(labels), dtype=float), labels, is_text=True)
    return levels, _places(texts, labels)[codes]


def _in_runs(positions: Ints, count: int) -> bool:
    """Whether each level's rows are together."""
    known = positions[positions >= 0]
    return int(np.count_nonzero(known[1:] != known[:-1])) < count


def _in_time_order(levels: Levels, positions: Ints) -> tuple[Levels, Ints] | None:
    in_runs = levels.is_text and _in_runs(positions, len(levels))
    order = chronology(levels.column, levels.labels, in_runs) if len(levels) else None
    if order is None:
        return None
    if order.ranks == list(range(len(levels))):
        return replace(levels, doubt=order.doubt), positions
    firsts = np.unique(order.ranks, return_index=True)[1]
    labels = [levels.labels[first] for first in firsts]
    timed = Levels(levels.column, np.arange(len(labels), dtype=float), labels, True, order.doubt)
    return timed, np.array([*order.ranks, -1])[positions]


def _number_levels(column: Column, most: int | None) -> tuple[Levels, Ints]:
    known = column.known
    if known.all():
        codes, positions = distinct_values(column.values)
    else:
        positions = np.full(len(known), -1, np.intp)
        codes, positions[known] = distinct_values(column.values[known])
    _check_count(column.name, len(codes), most)
    return Levels(column.name, codes, _labels(codes, column.value_labels)), positions


def _labels(codes: Floats, labels: Mapping[int, str]) -> list[str]:
    return [labels.get(code, "") for code in codes.tolist()] if labels else [""] * len(codes)


def distinct_values(values: Floats) -> tuple[Floats, Ints]:
    """As np.unique, but whole numbers in a modest range need no sorting."""
    if not len(values):
        return np.empty(0), np.empty(0, np.intp)
    low, high = float(values.min()), float(values.max())
    if high - low < max(_WIDEST_LOOKUP, 2 * len(values)) and abs(low) < 2**52:
        offsets = values.astype(np.intp)
        if values.dtype.kind != "f" or np.array_equal(offsets, values):
            offsets -= int(low)
            present = np.bincount(offsets) > 0
            positions = offsets if present.all() else (present.cumsum() - 1)[offsets]
            return np.flatnonzero(present) + low, positions
    codes = np.unique(values)
    if len(codes) > _WIDEST_LOOKUP:  # searching so many misses the processor's cache
        return codes.astype(float), np.unique(values, return_inverse=True)[1]
    return codes.astype(float), codes.searchsorted(values)


def _check_spellings(column: str, texts: Sequence[str]) -> None:
    """A slip of the keyboard would otherwise make an arm of its own, or split a cluster."""
    plain = plain_spellings(list(map(str.strip, texts)))
    if len(set(plain)) == len(plain):
        return
    seen: dict[str, str] = {}
    for text, spelling in zip(texts, plain, strict=True):
        if (first := seen.setdefault(spelling, text)).strip() != text.strip():
            raise InputError(
                f'{column} holds both "{first}" and "{text}", which differ only in case, spaces, '
                "a full stop or the form of a letter: spell them alike, or code them as numbers",
                Code.BAD_DATA,
            )


def _check_count(column: str, count: int, most: int | None) -> None:
    if most is not None and count > most:
        raise InputError(
            f"{column} holds {count:,} different values, and at most {most:,} are allowed; "
            "the order is reward, arm, batch",
            Code.BAD_DATA,
        )
