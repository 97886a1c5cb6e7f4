"""The options that say how outcomes and people are read, for every command that reads them."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from bbandits import parsing
from bbandits.io.levels import code_text
from bbandits.io.outcomes import Coding
from bbandits.options import Option, Options

# In Stata's compound quotes, in plain ones, or bare. An apostrophe is part of a word.
_WORD = re.compile(r'`"(.*?)"\'|"([^"]*)"|([^\s,"]+)')
_NUMBERS = parsing.Many(parsing.anything)


def _answer(value: Any) -> str:
    """As text, whatever its type, so that a coding can be stored and compared."""
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, int | float | np.integer | np.floating):
        return code_text(float(value))
    text = str(value).strip()
    quoted = _WORD.fullmatch(text)
    return (quoted[1] or quoted[2] or text) if quoted else text


def _answers(typed: str) -> list[Any]:
    """Words and phrases in quotes, among which a range such as -99/-96 is written out."""
    found: list[Any] = []
    for compound, quoted, bare in _WORD.findall(typed):
        found += _NUMBERS(bare) if re.fullmatch(r"[-\d./()]+", bare) else [compound + quoted + bare]
    return found


class _Codes(parsing.Many[str]):
    def __call__(self, value: Any) -> tuple[str, ...]:
        """Each item of a list is one answer, even of several words; a lone text is split."""
        if isinstance(value, list | tuple | set):
            value = [
                f'`"{x}"\'' if isinstance(x, str) and " " in x and '"' not in x else x
                for x in value
            ]
        return super().__call__(value)


MISSING_CODES = Option(
    "Codes or words that mean that the outcome is unknown; none says that all others are real.",
    _Codes(_answer, split=_answers),
)
SUCCESS = Option("The value of a two-valued outcome that counts as 1; the other is 0.", _answer)
ID = Option(
    "Identifies a unit, whose rows are joined; by default ResponseId, unless this is none.",
    parsing.text,
)


@dataclass(frozen=True, kw_only=True)
class CodingOptions(Options):
    missing: Annotated[tuple[str, ...], MISSING_CODES] = ()
    success: Annotated[str | None, SUCCESS] = None

    @property
    def coding(self) -> Coding:
        return Coding(self.missing, self.success)


@dataclass(frozen=True, kw_only=True)
class OutcomeOptions(CodingOptions):
    id: Annotated[str | None, ID] = None
