"""Lists of variables that may carry the operators of factor variables.

`syntax` could read them, but it would rewrite them in ways that its manual does not state.
"""

import fnmatch
import re
from collections.abc import Sequence
from typing import NamedTuple

import sfi

from bbandits.errors import Code, InputError

_TERM = re.compile(r"(?:([^\s.()]+)\.)?(?:\(([^()]*)\)|([^\s.()]+))(?:\s+|$)")
_FACTOR = re.compile(r"i|i?b(\d+)")


class Term(NamedTuple):
    name: str
    is_factor: bool = False
    base: str | None = None  # the code in ib2.arm

    def __str__(self) -> str:
        """As Python's options take it."""
        return f"i.{self.name}" if self.is_factor else self.name


def variable_names() -> list[str]:
    return [sfi.Data.getVarName(i) for i in range(sfi.Data.getVarCount())]


def terms(typed: str, names: Sequence[str]) -> list[Term]:
    """Reads `age x1-x9 q* i.district i.(sex site) c.income`, among the variables `names`."""
    found, typed = [], re.sub(r"\s*-\s*", "-", typed.strip())
    if "#" in typed:
        raise InputError(f"interactions are not taken in {typed}: generate them as variables")
    while typed:
        term = _TERM.match(typed)
        factor = _FACTOR.fullmatch(term[1] or "") if term else None
        if not term or not (factor or term[1] in (None, "c")):
            raise InputError(f"{typed.split()[0]} is not allowed: only i., ib#. and c. are taken")
        meant = [name for word in (term[2] or term[3]).split() for name in _meant(word, names)]
        found += [Term(name, bool(factor), factor[1] if factor else None) for name in meant]
        typed = typed[term.end() :]
    return found


def _meant(word: str, names: Sequence[str]) -> list[str]:
    if word in names:
        return [word]
    if "-" in word:
        first, last = (names.index(_meant(end, names)[0]) for end in word.split("-", 1))
        if first > last:
            raise InputError(f"{word}: variables out of order", Code.NOT_FOUND)
        return list(names[first : last + 1])
    many = word == "_all" or "*" in word or "?" in word
    abbreviated = not many and "~" not in word and sfi.Macro.getGlobal("c(varabbrev)") == "on"
    pattern = "*" if word == "_all" else word.replace("~", "*") + "*" * abbreviated
    # Temporary variables, such as those of the ado file, are nobody's covariates.
    meant = [x for x in names if fnmatch.fnmatchcase(x, pattern) and not x.startswith("__0")]
    if not meant:
        raise InputError(f"variable {word} not found", Code.NOT_FOUND)
    if len(meant) > 1 and not many:
        raise InputError(f"{word} ambiguous abbreviation", Code.NOT_FOUND)
    return meant
