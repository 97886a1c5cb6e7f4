"""How experiment software writes a missed trial, which must not be taken for one more arm."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import Levels, code_text
from bbandits.io.spelling import is_numeral, plain_words
from bbandits.io.text_cells import TextCells, as_written

_WORDS = re.compile(
    r"none|null|undefined|nan|n/?a|miss(ed|ing)?|-+|\[\]|time[ds]?[ _-]?out|too[ _-]?(slow|late)"
    r"|no[ _-]?(resp|response|answer|choice|key)"
)
# Nobody numbers an arm like this, unless its neighbours are arms too.
_MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
# These may well be arms, and so are doubted only if they were chosen in vain this many times.
_POSSIBLE_CODES, _IN_VAIN = (-1, 0, 9), 3


@dataclass
class BlankedTable:
    """The user's table, in which some cells now read as missing."""

    table: Table
    blanked: dict[str, Column | TextCells] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.names, self.column = self.table.names, self.table.column
        self.row_numbers = self.table.row_numbers

    def __len__(self) -> int:
        return len(self.table)

    def as_written(self, name: str) -> Column | TextCells:
        cells = as_written(self.table, name)
        return self.blanked.get(cells.name, cells)

    def blank_rows(self, name: str, rows: Bools) -> None:
        cells = as_written(self.table, name)
        if isinstance(cells, Column):
            self.blanked[cells.name] = replace(cells, values=np.where(rows, np.nan, cells.values))
        else:
            texts, codes = cells.distinct()
            blanked = np.array([*texts, ""], object)[np.where(rows, -1, codes)]
            self.blanked[cells.name] = replace(cells, texts=blanked)

    def blank_missed(self, name: str, stated: Sequence[str] = ()) -> list[str]:
        """Blank the `stated` values and the usual words. Return those that the column held."""
        cells = as_written(self.table, name)
        if isinstance(cells, TextCells):
            texts, codes = cells.distinct()
            spellings = [[text] for text in texts]
        elif stated or cells.value_labels:
            values, codes = np.unique(cells.values, return_inverse=True)
            labels = cells.value_labels
            # A categorical's codes are internal: its user sees only the labels.
            spellings = [
                [labels.get(x, ""), "" if cells.categorical or np.isnan(x) else code_text(x)]
                for x in values.tolist()
            ]
        else:
            return []
        wanted = set(map(_plain, stated)) - {""}
        found = [
            next((x for x in each if _plain(x) in wanted or _WORDS.fullmatch(_plain(x))), "")
            for each in spellings
        ]
        if any(found):
            self.blank_rows(name, np.array(list(map(bool, found)))[codes])
        return sorted({text.strip() for text in found if text})


def _plain(text: str) -> str:
    """One spelling for texts that differ only in case or spacing, and for 99 and 99.0."""
    plain = " ".join(plain_words(text))
    return code_text(float(plain.replace(",", "."))) if is_numeral(plain) else plain


def refuse_missing_codes(arms: Levels, chosen: Ints, reward: Floats) -> None:
    """Refuse an arm that looks like a code for a missed trial, since only the user can tell."""
    if len(arms) < 3:
        return
    made = chosen >= 0
    times, shown, paid = (
        np.bincount(chosen[rows], minlength=len(arms))
        for rows in (made, made & ~np.isnan(reward), made & (abs(reward) > 0))
    )

    def stands_alone(lacking: Bools) -> Bools:
        return lacking & (times >= _IN_VAIN) & (lacking.sum() == 1)

    doubts = {"is never followed by a reward": stands_alone(shown == 0)}
    if not arms.is_text:
        codes = arms.codes
        apart = ~np.isin(codes - 1, codes) & ~np.isin(codes + 1, codes)
        unlabelled = np.array([not label for label in arms.labels])
        doubts["is a common code for a missing value"] = np.isin(codes, _MISSING_CODES) & apart
        doubts["never pays"] = (
            np.isin(codes, _POSSIBLE_CODES) & unlabelled & stands_alone(paid == 0)
        )
    for reason, doubted in doubts.items():
        if doubted.any():
            name = arms.names[doubted.argmax()]
            raise InputError(
                f"{arms.column} holds {name}, which {reason}; if it marks a missed trial, add "
                f"missed({name}), and if it is an arm, add arms({len(arms)})",
                Code.BAD_DATA,
            )
