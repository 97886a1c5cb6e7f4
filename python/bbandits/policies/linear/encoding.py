"""From a roster's variables to the model's columns, in a way that a table can log as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError

Variables = Mapping[str, NDArray[Any]]  # numbers with NaN, or text with "" or None, where missing

MOST_COLUMNS = {"moderators": 50, "covariates": 200}
# An indicator's scale. Two levels then lie as far apart as one standard deviation on either side
# of a number's mean (Gelman 2008), and a rare level is not magnified.
_INDICATOR_SCALE = 0.5


class _Variable(NamedTuple):
    name: str
    centres: tuple[float, ...]  # a number's mean, or the share of each level that has a column
    scale: float
    levels: tuple[str, ...] = ()  # of two, only the first has a column


@dataclass(frozen=True)
class Encoding:
    """A missing value, and a level that was not seen when this was made, count as the average."""

    variables: tuple[_Variable, ...]

    @classmethod
    def of(cls, variables: Variables, option: str) -> "Encoding":
        encoding = cls(tuple(_variable(name, x, option) for name, x in variables.items()))
        if (columns := len(encoding.column_names)) > MOST_COLUMNS[option]:
            widest = max(encoding.variables, key=lambda variable: len(variable.centres))
            cause = (
                f"; {widest.name} has {len(widest.levels):,} levels" if widest.levels[2:] else ""
            )
            raise InputError(
                f"{option}() takes at most {MOST_COLUMNS[option]} columns, one for each number and "
                f"for each level of a category, but gives {columns:,}{cause}",
                Code.BAD_DATA,
            )
        return encoding

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def column_names(self) -> list[str]:
        return [
            f"{x.name}={x.levels[j]}" if x.levels else x.name
            for x in self.variables
            for j in range(len(x.centres))
        ]

    def is_category(self, name: str) -> bool:
        """Whether `matrix` expects this variable as text."""
        return bool(self.variables[self.names.index(name)].levels)

    def matrix(self, variables: Variables) -> Floats:
        """Units x columns: (value - centre)/scale, where a level's value is 1 or 0."""
        columns = []
        for name, centres, scale, levels in self.variables:
            if levels:
                position = {level: j for j, level in enumerate(levels)}
                level = np.array([position.get(x, -1) for x in variables[name].tolist()], int)
                values = np.where(level < 0, np.nan, level == np.arange(len(centres))[:, None])
            else:
                values = np.asarray(variables[name], float)[None]
            values = (values - np.array(centres)[:, None]) / scale
            columns.append(np.where(np.isfinite(values), values, 0.0))
        return np.concatenate(columns).T

    def text(self) -> str:
        """It has no blank, and none of the signs that part a file's fields."""
        parts = []
        for name, centres, scale, levels in self.variables:
            fields = [name], map(repr, centres), [repr(scale)], levels
            parts.append(":".join("/".join(map(_quoted, field)) for field in fields))
        return "_".join(["of", *parts])

    @classmethod
    def from_text(cls, text: str) -> "Encoding":
        """Raises ValueError for a text that `text` cannot have given."""
        variables = []
        for part in text.split("_")[1:]:
            name, centres, scale, levels = (
                tuple(map(unquote, field.split("/"))) for field in part.split(":")
            )
            numbers = tuple(map(float, centres)), float(scale[0])
            variables.append(_Variable(name[0], *numbers, tuple(filter(None, levels))))
        encoding = cls(tuple(variables))
        if not variables or encoding.text() != text:
            raise ValueError(text)
        return encoding


def _quoted(word: str) -> str:
    return quote(word, safe="+").replace("_", "%5F")


def _variable(name: str, values: NDArray[Any], option: str) -> _Variable:
    """The numbers are rounded, so that the order of the rows leaves no trace in them."""
    is_number = values.dtype.kind in "biuf"
    known = values[np.isfinite(values)] if is_number else [x for x in values.tolist() if x]
    if not len(known):
        raise InputError(f"{name} in {option}() is missing for every unit", Code.BAD_DATA)
    if is_number:
        known = np.sort(known).astype(float)
        scale = float(f"{known.std():.4g}") if known[0] < known[-1] else 1.0
        digits = 4 - int(np.floor(np.log10(scale)))
        return _Variable(name, (round(float(known.mean()), digits),), scale)
    levels, counts = np.unique(np.array(known, str), return_counts=True)
    shares = (counts / counts.sum()).round(4)[: 1 if len(levels) == 2 else None]
    return _Variable(name, tuple(shares.tolist()), _INDICATOR_SCALE, tuple(levels.tolist()))
