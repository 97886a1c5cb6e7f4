"""The questions that a rule may ask about a covariate, and their answers in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bbandits.arrays import Bools, Floats, Ints

# Stata's floats hold about seven digits, so that 0.1 there is a little above 0.1.
_DIGITS, _ROOM = 7, 1e-7


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Is the number at most a cut point? An unknown one counts as the median."""

    name: str
    points: Floats
    median: float
    has_unknown: bool
    values: tuple[float, ...] = ()  # of a variable that takes only two
    labels: Mapping[Any, str] = field(default_factory=dict)  # of those

    def levels(self, values: Floats) -> Ints:
        known = np.where(np.isnan(values), self.median, values)
        return np.searchsorted(self.points + _ROOM * np.abs(self.points), known)

    @cached_property
    def answers(self) -> Bools:
        return np.arange(len(self.points) + 1)[:, None] <= np.arange(len(self.points))

    def describe(self, levels: Bools) -> str:
        """A run of levels, as what follows "is"."""
        first, last = np.flatnonzero(levels)[[0, -1]]
        bounds = [f"above {_text(self.points[first - 1])}"] if first else []
        if last < len(self.points):
            bounds.append(f"at most {_text(self.points[last])}")
        words = " and ".join(bounds)
        if self.values:
            words = self.labels.get(self.values[first]) or _text(self.values[first])
        holds_unknown = self.has_unknown and levels[self.levels(np.array([np.nan]))[0]]
        return f"{words} (or unknown)" if holds_unknown else words


@dataclass(frozen=True, eq=False)
class Categories:
    """Is the text one of these? The last level holds all others: rare, unknown or never seen."""

    name: str
    texts: tuple[str, ...]
    answers: Bools
    is_whole: bool  # whether the data held no others, which then go with the commonest text

    def levels(self, values: Floats) -> Ints:
        place = {text: level for level, text in enumerate(self.texts)}
        return np.array([place.get(value, len(place)) for value in values], int)

    def describe(self, levels: Bools) -> str:
        inside, outside = (
            sorted(text for text, holds in zip(self.texts, side, strict=False) if holds)
            for side in (levels, ~levels)
        )
        if not levels[-1] or (self.is_whole and len(inside) <= len(outside)):
            return " or ".join(inside)
        return "not " + outside[0] if len(outside) == 1 else "neither " + " nor ".join(outside)


Cuts = Thresholds | Categories


def cuts_of(name: str, values: Floats, weight: Floats, most: int) -> Cuts:
    """At most so many questions."""
    if values.dtype.kind == "f":
        return _thresholds(name, values, weight, most)
    return _categories(name, values, weight, most)


def _thresholds(name: str, values: Floats, weight: Floats, most: int) -> Thresholds:
    """Between all the values if they are few, and otherwise at round numbers near the quantiles."""
    known = ~np.isnan(values)
    distinct, place = np.unique(values[known], return_inverse=True)
    if not len(distinct):
        return Thresholds(name, distinct, 0.0, True)
    below = np.bincount(place, weight[known]).cumsum() / weight[known].sum()
    points = distinct[:-1]
    if len(points) > most:
        at = np.unique(np.searchsorted(below, np.arange(1, most + 1) / (most + 1)))
        at = at[at < len(points)]
        # Rounding up moves a cut by at most the distance to the next, and never below its value.
        room = np.diff(distinct[at], append=distinct[-1])
        step = 10 ** np.floor(np.log10(np.minimum(room, np.append(np.inf, room[:-1]))))
        points = np.ceil(distinct[at] / step - 1e-4) * step
    points = np.unique([float(_text(point)) for point in points])
    median, two = distinct[np.searchsorted(below, 0.5)], tuple(distinct) * (len(distinct) == 2)
    return Thresholds(name, points, median, not known.all(), two)


def _categories(name: str, values: Floats, weight: Floats, most: int) -> Categories:
    """Every division in two if there are few, and otherwise each common text against the rest."""
    distinct, place = np.unique(values.astype(str), return_inverse=True)
    order = np.argsort(-np.bincount(place, weight), kind="stable")
    texts = tuple(text for text in distinct[order].tolist() if text)[:most]
    is_whole, levels = len(texts) == len(distinct), np.arange(len(texts) + 1)[:, None]
    free = len(texts) - is_whole
    if 2**free - 1 > most:
        answers = levels == np.arange(len(texts))
    else:
        bits = np.arange(1, 2**free) << is_whole
        answers = (bits >> levels) % 2 == 1
    if is_whole:
        answers[-1] = answers[0]
    return Categories(name, texts, answers, is_whole)


def _text(number: float) -> str:
    """Whole numbers keep all their digits."""
    whole = len(f"{abs(number):.0f}")
    return np.format_float_positional(
        number + 0.0, max(_DIGITS, whole), unique=False, fractional=False, trim="-"
    )
