"""An outcome as numbers: the one place that knows value labels, missing() and success()."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.dates import is_date
from bbandits.io.levels import code_text, distinct_values, spells
from bbandits.io.no_answers import codes_among, may_be_code, says_no_answer
from bbandits.io.people import response_id
from bbandits.io.source import as_numbers, without_arbitrary_order
from bbandits.io.spelling import MISSING, NO, YES, plain_spellings
from bbandits.io.text_cells import TextCells, as_written

_MOST_SHOWN = 12
_NUMBERED = re.compile(r"^(?:\[-?\d+\]|\(-?\d+\)|-?\d+[.:)]|-?\d+ [-=]) +")  # as numlabel writes
_DEGREE = re.compile(r"(strongly|very|extremely|completely|totally) ")


class Coding(NamedTuple):
    """The options missing() and success(), as they were typed."""

    missing: tuple[str, ...] = ()
    success: str | None = None

    @property
    def unknown(self) -> list[str]:
        return [word for word in self.missing if word.lower() != "none"]

    @property
    def others_are_real(self) -> bool:
        return len(self.unknown) < len(self.missing)


class Outcome(NamedTuple):
    name: str
    values: Floats  # NaN where the outcome is unknown
    notes: tuple[str, ...] = ()  # sentences for the report


def read_outcome(
    table: Table,
    name: str,
    coding: Coding = Coding(),  # noqa: B008
    minimize: bool = False,
    counts: bool = False,
) -> Outcome:
    """`counts` says that a row holds the successes of many units, in which 99 is no code."""
    if counts and coding.success is not None:
        raise InputError("success() does not apply to an outcome that counts successes")
    cells, notes = _known_answers(table, name, coding)
    if coding.success is not None:
        values, note = _as_success(table, cells, coding)
        return Outcome(cells.name, values, (*notes, note))
    if isinstance(cells, Column) and cells.value_labels:
        values, said = _labelled_numbers(table, cells, coding)
    else:
        values, said = _plain_numbers(table, cells), []
        # In text a code may wear a unit, as $-99 does.
        if isinstance(cells, TextCells) and any(spells(x, values).any() for x in coding.unknown):
            column, said = _blanked(Column(cells.name, values), coding)
            values = as_numbers(table, column)
    if not counts:
        _refuse_codes(table, cells.name, values, coding)
        said += _on_two_values(table, cells, values, minimize)
    return Outcome(cells.name, values, (*notes, *said))


def read_outcomes(
    table: Table,
    names: Sequence[str],
    coding: Coding = Coding(),  # noqa: B008
    minimize: bool = False,
) -> list[Outcome]:
    """success() applies to each outcome that has two values, of which it names one."""
    takes = [coding.success is not None and _takes_success(table, x, coding) for x in names]
    takes[0] |= not any(takes)  # which then says what is wrong with success()
    return [
        read_outcome(table, name, coding if own else coding._replace(success=None), minimize)
        for name, own in zip(names, takes, strict=True)
    ]


def _known_answers(table: Table, name: str, coding: Coding) -> tuple[Column | TextCells, list[str]]:
    """The cells, of which those that missing() names are blank."""
    cells = without_arbitrary_order(as_written(table, name))
    if isinstance(cells, Column):
        labels = {} if is_date(cells) else cells.value_labels
        cells = replace(cells, values=np.asarray(cells.values, float), value_labels=labels)
    return _blanked(cells, coding) if coding.unknown else (cells, [])


def _blanked(cells: Column | TextCells, coding: Coding) -> tuple[Column | TextCells, list[str]]:
    answers = _Answers(cells)
    named = sorted({at for word in coding.unknown for at in answers.named(word)})
    unknown = np.isin(answers.of_rows, named)
    if isinstance(cells, TextCells):
        cells = cells.blanked(unknown)
    else:
        cells = replace(cells, values=np.where(unknown, np.nan, cells.values))
    if not named:
        return cells, []
    count = int(unknown.sum())
    rows = f"{count:,} row{'s' * (count != 1)}"
    return cells, [f"{cells.name} is unknown in {rows}, where it holds {answers.listed(named)}."]


class _Answers:
    """The distinct answers of a column: each has a code, or a text, or both."""

    def __init__(self, cells: Column | TextCells) -> None:
        self.codes: list[float] = []
        if isinstance(cells, Column):
            known, self.of_rows = cells.known, np.full(len(cells.values), -1, np.intp)
            codes, self.of_rows[known] = distinct_values(cells.values[known])
            self.texts = [cells.value_labels.get(code, "") for code in codes.tolist()]
            self.codes = [] if cells.categorical else codes.tolist()
        else:
            written, places = cells.distinct()
            written = ["" if (text := x.strip()) in MISSING else text for x in written]
            # Yes and yes are one answer, and so are 1 and 1.0.
            keys = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", x) for x in plain_spellings(written)]
            spelt = {key: text for key, text in zip(keys, written, strict=True) if text}
            position = dict(zip(spelt, range(len(spelt)), strict=True))
            self.texts = list(spelt.values())
            self.of_rows = np.array([position.get(key, -1) for key in keys], np.intp)[places]

    def named(self, typed: str) -> list[int]:
        """The answers that have this text, or else this code."""
        wanted, texts = _meaning(typed), self.texts
        found = [at for at, text in enumerate(texts) if text and _meaning(text) == wanted]
        if self.codes and (not found or not wanted.lstrip("-").isdigit()):
            found += np.flatnonzero(spells(typed, np.array(self.codes))).tolist()
        elif not self.codes and not found and wanted in ("0", "1"):
            word = "yes" if wanted == "1" else "no"  # success(1), of a column of True and False
            found = [at for at, text in enumerate(texts) if _meaning(text) == word]
        return found

    def shown(self, at: int) -> str:
        code, text = code_text(self.codes[at]) if self.codes else "", self.texts[at][:80]
        return f'{code} ("{text}")' if code and text else code or f'"{text}"'

    def listed(self, positions: Sequence[int] | None = None) -> str:
        positions = range(len(self.texts)) if positions is None else positions
        return _listed([self.shown(at) for at in positions[: _MOST_SHOWN + 1]])


def _meaning(text: str) -> str:
    """What an answer shares with its other spellings. "1. Yes" and "Yes, I did" are yes."""
    plain = _NUMBERED.sub("", plain_spellings([text.strip()])[0])
    first = plain.partition(", ")[0]
    if first in YES or first in NO:
        return ("yes" if first in YES else "no") + plain[len(first) :]
    try:
        return code_text(float(plain.replace("\N{MINUS SIGN}", "-").replace(",", ".")))
    except ValueError:
        return plain


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_SHOWN:
        return ", ".join(items[:_MOST_SHOWN]) + " and more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _takes_success(table: Table, name: str, coding: Coding) -> bool:
    answers = _Answers(_known_answers(table, name, coding)[0])
    # Beside an outcome coded 1 and 2, success(1) must leave one coded 0 and 1 as it is, and does.
    return len(answers.texts) <= 2 and bool(answers.named(coding.success or ""))


def _as_success(table: Table, cells: Column | TextCells, coding: Coding) -> tuple[Floats, str]:
    answers, typed = _Answers(cells), coding.success or ""
    if len(answers.texts) > 2:
        raise InputError(
            f"success() needs an outcome with two values, but {cells.name} holds "
            f"{answers.listed()}; name in missing() those that mean no answer",
            Code.BAD_DATA,
        )
    named = answers.named(typed)
    # A first batch may hold failures alone. But then a word beside numbers is a slip.
    is_word = not _meaning(typed).lstrip("-").replace(".", "").isdigit()
    only_numbers = answers.texts and not any(re.search(r"[^\W\d]", x) for x in answers.texts)
    if len(named) != 1 and (len(answers.texts) == 2 or (is_word and only_numbers)):
        raise InputError(
            f'success() must name one value of {cells.name}, not "{typed}"; it holds '
            f"{answers.listed()}"
        )
    others = [at for at in range(len(answers.texts)) if at not in named]
    for at in others:
        code = answers.codes[at] if answers.codes else np.nan
        if not coding.others_are_real and (code < -1 or answers.texts[at].startswith("-9")):
            raise _looks_unknown(table, cells.name, [answers.shown(at)], answers.of_rows == at)
    values = np.where(answers.of_rows < 0, np.nan, np.isin(answers.of_rows, named))
    one, zero = answers.listed(named) or typed, answers.listed(others) or "any other value"
    return values, f"In {cells.name}, {one} counts as 1, and {zero} as 0."


def _plain_numbers(table: Table, cells: Column | TextCells) -> Floats:
    try:
        return as_numbers(table, cells)
    except InputError as error:
        if error.code != Code.TYPE_MISMATCH:
            raise
        texts = _Answers(cells).texts
        if len(texts) <= 2 and not any(map(says_no_answer, texts)):
            advice = "say with success() which answer counts as 1"
        elif any(says_no_answer(text) or _meaning(text).isdigit() for text in texts):
            advice = "name in missing() the words that mean no answer"
        else:
            advice = "give each answer a score, or name in missing() those that mean no answer"
        raise InputError(f"{error}; {advice}", error.code) from None


def _labelled_numbers(table: Table, column: Column, coding: Coding) -> tuple[Floats, list[str]]:
    """Labels that are numbers, or yes and no, mean what they say. Others leave the codes."""
    from bbandits.io.numerals import read_numerals

    answers = _Answers(column)
    every = range(len(answers.texts))
    # In an outcome of two labels, Refused is the opposite of Accepted.
    if not coding.others_are_real and max(len(every), len(column.value_labels)) > 2:
        blank = [at for at in every if answers.texts[at] in MISSING]
        if found := [at for at in every if at not in blank and says_no_answer(answers.texts[at])]:
            shown = list(map(answers.shown, found))
            raise _looks_unknown(table, column.name, shown, np.isin(answers.of_rows, found))
    words = [_meaning(text).partition(", ")[0] for text in answers.texts]
    spelt = [w if w in ("yes", "no") else x for w, x in zip(words, answers.texts, strict=True)]
    scores, unread, _ = read_numerals(TextCells(column.name, np.array(spelt, object)))
    if unread.any() or not all(spelt):
        scores = np.array(answers.codes) if answers.codes else _ranks(column, coding)
        _refuse_disorder(table, column.name, answers, words, coding, scores)
        if len(every) <= 2 and answers.codes:
            return column.values, []
    values = np.append(scores, np.nan)[answers.of_rows]
    pairs = [(x, s) for x, s in zip(answers.texts, scores, strict=True) if x and not np.isnan(s)]
    if not pairs or (np.array_equal(scores, answers.codes) and not unread.any()):
        return values, []
    scored = _listed([f'"{text}" {code_text(score)}' for text, score in pairs])
    return values, [f"The answers in {column.name} are scored {scored}."]


def _ranks(column: Column, coding: Coding) -> Floats:
    """Of the categories that occur, from 0, among all but those that mean no answer."""
    unknown = set(map(_meaning, coding.unknown))
    used = np.unique(column.values[column.known])
    kept = [
        code
        for code, text in column.value_labels.items()
        if code in used or not (_meaning(text) in unknown or says_no_answer(text))
    ]
    return np.searchsorted(kept, used).astype(float)


def _refuse_disorder(
    table: Table, name: str, answers: _Answers, words: list[str], coding: Coding, scores: Floats
) -> None:
    """Codes that cannot be scores: Yes below No, or the alphabet's order, as encode leaves it."""
    _refuse_codes(table, name, np.append(scores, np.nan)[answers.of_rows], coding)
    degrees = [match and match[1] for match in map(_DEGREE.match, words)]
    poles_meet = any(first and first == second for first, second in pairwise(degrees))
    if "yes" in words and "no" in words[words.index("yes") :]:
        fault = "put Yes below No"
    elif poles_meet and len(words) > 2 and all(words) and words == sorted(words):
        fault = "follow the alphabet"
    else:
        return
    raise InputError(
        f"the codes of {name} {fault}, and so cannot be its scores: {answers.listed()}. Give each "
        "answer a score; or leave two with missing(), and name one of them in success()",
        Code.BAD_DATA,
    )


def _refuse_codes(table: Table, name: str, values: Floats, coding: Coding) -> None:
    if coding.others_are_real or not any(map(may_be_code, _ends(values))):
        return
    if codes := codes_among(values[~np.isnan(values)]):
        raise _looks_unknown(table, name, list(map(code_text, codes)), np.isin(values, codes))


def _ends(values: Floats) -> tuple[float, float]:
    """The least and the greatest, which are NaN where no value is known."""
    least, greatest = (end.reduce(values, initial=np.nan) for end in (np.fmin, np.fmax))
    return float(least), float(greatest)


def _looks_unknown(table: Table, name: str, shown: list[str], rows: np.ndarray) -> InputError:
    first, count = table.row_numbers(np.flatnonzero(rows)[:1])[0], int(rows.sum())
    where = f"row {first}" if count == 1 else f"{count:,} rows, from row {first}"
    typed = " ".join(text.partition(' ("')[0] for text in shown[:_MOST_SHOWN])
    return InputError(
        f"{name} holds {_listed(shown)} in {where}, which may stand for no answer; if so, add "
        f"missing({typed}), and if these are real outcomes, missing(none)",
        Code.BAD_DATA,
    )


def _on_two_values(
    table: Table, cells: Column | TextCells, values: Floats, minimize: bool
) -> list[str]:
    """Nothing in two codes says which is the success, unless they are 0 and 1."""
    low, high = _ends(values)
    if np.isnan(low) or {low, high} <= {0, 1} or ((values > low) & (values < high)).any():
        return []
    is_coded = isinstance(cells, Column) and not cells.categorical
    labels = cells.value_labels if isinstance(cells, Column) and is_coded else {}
    lesser, greater = (
        code_text(x) + (f' ("{labels[int(x)]}")' if x in labels else "") for x in (low, high)
    )
    # Qualtrics numbers a question's choices as they were added, with Yes before No.
    are_choices = low >= 1 and low.is_integer() and (high - low == 1 or low == high == 2)
    if are_choices and response_id(table):
        held = greater if low == high else f"{lesser} and {greater}"
        raise InputError(
            f"{cells.name} holds only {held}, and Qualtrics codes Yes as 1 and No as 2 unless told "
            "otherwise; say which code counts as 1, as in "
            f"success({code_text(min(low, high - 1))})",
            Code.BAD_DATA,
        )
    if low == high:
        return []
    better, worse = (lesser, greater) if minimize else (greater, lesser)
    return [
        f"{cells.name} has two values, and {better} counts as better than {worse}. "
        "If they are codes, name in success() the one that counts as 1."
    ]
