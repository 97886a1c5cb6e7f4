"""Evaluates an expression as it reads it, for one value or for chosen rows at once."""

import re
from typing import Any

import numpy as np

from bbandits.arrays import Ints
from bbandits.testing.dataset import StataMatrix, blank
from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.functions import FUNCTIONS, RANDOM, binary, element, number
from bbandits.testing.state import State
from bbandits.testing.text import MISSING, MISSINGS, NAME, NUMBER, quote_end, unquote

# From the loosest binding to the tightest. Negation and powers bind tighter still.
LEVELS = [r"\|", "&", "==|[!~]=|[<>]=?", "[-+]", "[*/]"]


class Expression:
    def __init__(
        self, state: State, text: str, rows: Ints | None = None, names: dict[str, Any] | None = None
    ) -> None:
        self.state, self.rest, self.rows, self.names = state, text, rows, names or {}

    def whole(self) -> Any:
        value = self.value()
        require(not self.rest.strip(), 198, f"invalid '{self.rest.strip()}'")
        return value

    def value(self, level: int = 0) -> Any:
        """Read as much as forms an expression, and leave the remainder in `rest`."""
        if level == len(LEVELS):
            return self._signed()
        left = self.value(level + 1)
        while sign := self.take(LEVELS[level]):
            left = binary(sign, left, self.value(level + 1))
        return left

    def take(self, pattern: str, spaces: bool = True) -> str:
        text = self.rest.lstrip() if spaces else self.rest
        if not (found := re.match(pattern, text)):
            return ""
        self.rest = text[found.end() :]
        return found[0]

    def _signed(self) -> Any:
        if self.take("-"):
            return binary("-", 0.0, self._signed())
        value = self._atom()
        while self.take(r"\^"):
            value = binary(
                "^", value, self._signed() if self.rest.lstrip()[:1] == "-" else self._atom()
            )
        if isinstance(value, StataMatrix) and self.take("'"):
            return StataMatrix(value.values.T, value.columns, value.rows)
        return value

    def _arguments(self, closer: str) -> list[Any]:
        arguments: list[Any] = []
        while not self.take(re.escape(closer)):
            require(not arguments or self.take(","), 132, "too few ')' or ']'")
            arguments.append(self.value())
        return arguments

    def _atom(self) -> Any:
        self.rest = self.rest.lstrip()
        if end := quote_end(self.rest, 0):
            require(end > 0, 132, "too few quotes")
            text, self.rest = unquote(self.rest[:end]), self.rest[end:]
            return text
        if self.take("[!~]"):
            return (number(self._atom()) == 0) * 1.0
        if word := self.take(rf"{NUMBER}|\.[a-z]?(?!\w)"):
            return MISSINGS.get(word) or float(word)
        if self.take(r"\("):
            value = self.value()
            require(self.take(r"\)"), 132, "too few ')' or ']'")
            return value
        if word := self.take(r"_(b|se)\[\w+\]"):
            return self._coefficient(*word[:-1].split("["))
        if word := self.take(NAME + r"\("):
            return self._subscripted(self._call(word[:-1]))
        if word := self.take(NAME):
            return self._name(word)
        raise StataError(198, "invalid syntax")

    def _call(self, name: str) -> Any:
        if name in ("e", "r", "c", "scalar"):
            key = self.take(r"\w+\s*\)")[:-1].strip()
            require(key, 198, "invalid syntax")
            if (name, key) == ("e", "sample"):
                sample = self.state.data.sample
                return self._column(np.zeros(self.state.data.rows) if sample is None else sample)
            value = self.state.lookup(key if name == "scalar" else f"{name}({key})")
            require(value is not None or name != "scalar", 111, f"{key} not found")
            return MISSING if value is None else value
        arguments = self._arguments(")")
        if name == "replay":
            return float(self.state.scope.locals.get("0", "").strip()[:1] in ("", ","))
        if name == "_by":
            return float(self.state.scope.by is not None)
        if name == "_byindex" and self.state.scope.by:
            return float(self.state.scope.by.number)
        if name not in FUNCTIONS and name not in RANDOM:
            raise Unsupported(f"the function {name}()")
        try:
            if name in RANDOM:
                size = None if self.rows is None else len(self.rows)
                return RANDOM[name](self.state.random, size, *arguments)
            return FUNCTIONS[name](*arguments)
        except (TypeError, AttributeError) as error:
            raise StataError(109, f"type mismatch or wrong arguments in {name}()") from error

    def _coefficient(self, kind: str, name: str) -> Any:
        if kind == "_b" and name in self.names:
            return self.names[name]
        names = self.state.matrix("e(b)").columns
        require(name in names, 111, f"[{name}] not found")
        at = names.index(name)
        if kind == "_b":
            return self.state.matrix("e(b)").values[0, at]
        return self.state.matrix("e(V)").values[at, at] ** 0.5

    def _name(self, name: str) -> Any:
        state = self.state
        row = 1.0 if self.rows is None else self.rows + 1.0
        known = {"_n": row, "_N": float(state.data.rows), "_rc": float(state.rc), "_pi": np.pi}
        if name in (known := known | self.names):
            return known[name]
        # A variable, even an abbreviated one, hides a scalar of the same name.
        value = state.lookup(name)
        found = state.data.matching(name, state.settings["varabbrev"] == "on")
        if found and not isinstance(value, StataMatrix):
            return self._column(state.data.variables[found[0]].values)
        require(value is not None, 111, f"{name} not found")
        return self._subscripted(value)

    def _column(self, values: Any) -> Any:
        if self.take(r"\[", spaces=False):
            at = number(self._arguments("]")[0])
        elif self.rows is not None:
            return values[self.rows]
        else:
            at = 1.0
        padded = np.append(values, blank("str" if values.dtype == object else "double", 1))
        return padded[np.where((at >= 1) & (at <= len(values)), at - 1, -1).astype(int)]

    def _subscripted(self, value: Any) -> Any:
        if not isinstance(value, StataMatrix) or not self.take(r"\[", spaces=False):
            return value
        place = self._arguments("]")
        if len(place) != 2 or not all(isinstance(index, float) for index in place):
            raise Unsupported("matrix subscripts other than two numbers")
        return element(value, *place)


def evaluate(state: State, text: str) -> float | str:
    value = Expression(state, text).whole()
    require(not isinstance(value, StataMatrix), 109, "type mismatch")
    return value if isinstance(value, str) else float(value)


def column(state: State, text: str, rows: Ints) -> Any:
    value = Expression(state, text, rows).whole()
    require(not isinstance(value, StataMatrix), 109, "type mismatch")
    if isinstance(value, str):
        return np.full(len(rows), value, object)
    return np.broadcast_to(value, len(rows))


def selected(state: State, parsed: dict[str, str]) -> Ints:
    """The rows that the `if` and `in` of a parsed command choose."""
    count = state.data.rows
    rows = np.arange(count)
    if parsed.get("in"):
        ends = [
            {"f": "1", "l": "-1", "L": "-1"}.get(end, end) for end in parsed["in"][3:].split("/")
        ]
        require(all(re.fullmatch(r"-?\d+", end.strip()) for end in ends), 198, "invalid obs no")
        first, last = (int(end) + (count + 1) * (int(end) < 0) for end in (ends[0], ends[-1]))
        require(1 <= first <= last <= count, 198, "Obs. nos. out of range")
        rows = rows[first - 1 : last]
    if parsed.get("if"):
        rows = rows[number(column(state, parsed["if"][3:], rows)) != 0]
    return rows


def weighted_rows(state: State, parsed: dict[str, str], keep_zero: bool = False) -> Ints:
    """The rows that `if` and `in` choose, less those whose weight is missing or zero."""
    rows = selected(state, parsed)
    if not (kind := parsed.get("weight")):
        return rows
    weights = number(column(state, parsed["exp"].removeprefix("="), rows))
    rows, weights = rows[weights < MISSING], weights[weights < MISSING]
    require(kind == "iweight" or (weights >= 0).all(), 402, "negative weights encountered")
    whole = kind != "fweight" or (weights % 1 == 0).all()
    require(whole, 401, "may not use noninteger frequency weights")
    return rows if keep_zero else rows[weights != 0]
