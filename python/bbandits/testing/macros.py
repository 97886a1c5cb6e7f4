"""Macro expansion, which Stata applies to every line before it reads it."""

import re

from bbandits.testing.dataset import StataMatrix
from bbandits.testing.errors import Unsupported, require
from bbandits.testing.expressions import evaluate
from bbandits.testing.state import STORED, State
from bbandits.testing.text import NAME, show, unquote, words

PIECES = re.compile(rf"\\[`$]|`\"|[`']|\$\{{{NAME}\}}|\$(?!_){NAME}|[^\\`'$]+|.", re.DOTALL)


def expand(state: State, text: str, depth: int = 0) -> str:
    require(depth < 50, 920, "macro substitution results in line that is too long")
    pending = [""]  # the line so far, then each macro or compound quote that is still open
    for piece in PIECES.findall(text):
        if piece in ("`", '`"'):
            pending.append(piece)
        elif piece == "'" and len(pending) > 1 and not pending[-1].startswith('`"'):
            name = pending.pop()[1:]
            # What a macro holds is expanded in turn, which is how users' text gets mangled.
            value = _local(state, name)
            pending[-1] += value if name.startswith("macval(") else expand(state, value, depth + 1)
        elif piece == "'" and len(pending) > 1 and pending[-1][2:].endswith('"'):
            quoted = pending.pop()
            pending[-1] += quoted + piece
        elif piece[0] == "$" and len(piece) > 1:
            pending[-1] += expand(state, state.globals.get(piece.strip("${}"), ""), depth + 1)
        else:
            pending[-1] += piece[1:] if piece in ("\\`", "\\$") else piece
    return "".join(pending)


def _local(state: State, name: str) -> str:
    if name.startswith("="):
        return show(evaluate(state, name[1:]))
    if name.startswith(":"):
        return extended(state, name[1:])
    if re.match(r"\+\+|--|.*(\+\+|--)$", name):
        raise Unsupported(f"`{name}'")
    if STORED.fullmatch(name):
        value = state.lookup(name)
        return "matrix" if isinstance(value, StataMatrix) else "" if value is None else show(value)
    return state.scope.locals.get(re.sub(r"^macval\((\w+)\)$", r"\1", name), "")


def extended(state: State, text: str) -> str:
    """The macro functions that follow a colon."""
    match words(text):
        case ["copy", "local", name]:
            return state.scope.locals.get(name, "")
        case ["length", "local", name]:
            return str(len(state.scope.locals.get(name, "")))
        case ["word", "count", *items]:
            return str(len(items))
        case ["word", position, "of", *items]:
            return unquote("".join(items[int(position) - 1 : int(position)]))
        case ["type" | "format" as attribute, name]:
            return getattr(state.data.variables[state.varlist(name)[0]], attribute)
        case ["variable" | "value" as kind, "label", name]:
            variable = state.data.variables[state.varlist(name)[0]]
            return variable.label if kind == "variable" else variable.value_label
        case ["sortedby"]:
            return " ".join(state.data.sorted_by)
        case ["rownames", name]:
            return " ".join(state.matrix(name).rows)
        case ["colnames", name]:
            return " ".join(state.matrix(name).columns)
    raise Unsupported(f"the macro function '{text.strip()}'")
