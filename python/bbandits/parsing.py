"""Parsers that turn an option's value, typed as text or passed from Python, into a checked one.

A parser raises InputError with the rest of a sentence; `checked` puts the option's name first.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

import numpy as np

from bbandits.errors import Code, InputError
from bbandits.text import plural

T = TypeVar("T")
Parser = Callable[[Any], T]

LONGEST_LIST = 2500
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)"
_RANGE = re.compile(rf"{_NUMBER}(?:/|[(\[]{_NUMBER}[)\]]){_NUMBER}")


def checked(name: str, parse: Parser[T], value: Any) -> T:
    try:
        return parse(value)
    except InputError as error:
        raise InputError(f"{name} {error}", error.code) from None


def number(
    low: float = -1e100, high: float = 1e100, *, above: bool = False, below: bool = False
) -> Parser[float]:
    """A number from `low` to `high`; `above` and `below` leave out the end itself."""

    def parse(value: Any) -> float:
        try:
            x = float(value)
        except (TypeError, ValueError, OverflowError):
            x = math.nan
        if math.isnan(x) or isinstance(value, bool):
            raise InputError(f"must be a number, not {value!r}")
        if x < low or (above and x == low):
            raise InputError(
                f"must be {'above' if above else 'at least'} {low:,.12g}, not {x:.12g}"
            )
        if x > high or (below and x == high):
            raise InputError(
                f"must be {'below' if below else 'at most'} {high:,.12g}, not {x:.12g}"
            )
        return x

    return parse


def whole(low: int, high: int) -> Parser[int]:
    in_range = number(low, high)

    def parse(value: Any) -> int:
        x = in_range(value)
        if not x.is_integer():
            raise InputError(f"must be a whole number, not {x:.12g}")
        return int(x)

    return parse


def choice(*names: str, or_object_with: str = "") -> Parser[Any]:
    """One of `names`, or the user's own object if it has the method `or_object_with`."""

    def parse(value: Any) -> Any:
        if not isinstance(value, str) and or_object_with and hasattr(value, or_object_with):
            return value
        name = str(value).strip().lower()
        if name not in names:
            raise InputError(f"must be one of {', '.join(names)}; not {value!r}")
        return name

    return parse


@dataclass(frozen=True)
class Flag:
    """True or False, and not 1 or 0: whoever passes a number has taken it for another option."""

    hint: str = ""

    def __call__(self, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"must be True or False, not {value!r}{self.hint}")
        return bool(value)


flag = Flag()


def text(value: Any) -> str:
    return str(value)


def path(value: Any) -> str:
    """The name of a file. Stata's bridge knows an option that takes one by this parser."""
    return str(value)


def anything(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Many(Generic[T]):
    """A list: one value, several, or text in the notation of Stata's numlists."""

    each: Parser[T]
    least: int = 1
    most: int = LONGEST_LIST
    split: Callable[[str], list[Any]] | None = None  # for text that is not a numlist

    def __call__(self, value: Any) -> tuple[T, ...]:
        split = self.split or _numlist
        items = [x for it in _items(value) for x in (split(it) if isinstance(it, str) else [it])]
        if not self.least <= len(items) <= self.most:
            few = len(items) < self.least
            bound = "" if self.least == self.most else "at least " if few else "at most "
            wanted = self.least if few else self.most
            raise InputError(f"takes {bound}{plural(wanted, 'value')}, not {len(items):,}")
        return tuple(map(self.each, items))


@dataclass(frozen=True)
class Rows(Generic[T]):
    """Lists of one length: a list of lists, or text in which a backslash starts the next row."""

    row: Many[T]
    most: int = LONGEST_LIST

    def __call__(self, value: Any) -> tuple[tuple[T, ...], ...]:
        items = _items(value.to_numpy() if hasattr(value, "to_numpy") else value)
        if items and all(isinstance(item, str) for item in items):
            items = " ".join(items).split("\\")
        elif not any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
            items = [items]
        if len(items) > self.most:
            raise InputError(f"takes at most {plural(self.most, 'row')}, not {len(items):,}")
        rows = tuple(map(self.row, items))
        if len(lengths := sorted(set(map(len, rows)))) > 1:
            raise InputError(f"must have rows of one length, not of {lengths[0]} and {lengths[-1]}")
        return rows


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _numlist(item: str) -> list[Any]:
    """Split text into words, and write out a/b, a(step)b and `a b to c`."""
    item = re.sub(r"\s*([/()\[\]])\s*", r"\1", item.replace(",", " ").replace('"', " "))
    item = re.sub(rf"{_NUMBER}\s+{_NUMBER}\s*(?:to|:)\s*{_NUMBER}", _as_stepped, item)
    values: list[Any] = []
    for word in item.split():
        match = _RANGE.fullmatch(word)
        values += _steps(word, *match.groups()) if match else [word]
    return values


def _as_stepped(match: re.Match[str]) -> str:
    first, second, last = match.groups()
    return f"{first}({float(Fraction(second) - Fraction(first))!r}){last}"


def _steps(word: str, first: str, step: str | None, last: str) -> list[float]:
    # Fractions, so that .1(.1).3 ends on the very number that .3 would give.
    start, span = Fraction(first), Fraction(last) - Fraction(first)
    stride = Fraction(step) if step else Fraction(-1 if span < 0 else 1)
    if stride == 0 or span / stride < 0:
        raise InputError(f"has an invalid numlist: {word} never arrives", Code.INVALID_NUMLIST)
    count = span // stride + 1
    if count > LONGEST_LIST:
        raise InputError(f"has a numlist of over {LONGEST_LIST:,} values: {word}")
    return [float(start + i * stride) for i in range(count)]
