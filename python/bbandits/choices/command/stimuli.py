"""The arms in a column of choices, and the stimuli that several columns offer between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.choices.command.options import MOST_STIMULI
from bbandits.choices.data import NONE
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import Levels, only_used, read_arms, read_groups


def read_stimuli(table: Table, name: str, rows: Ints) -> tuple[Levels, Ints]:
    """The stimuli that these rows hold, and each row's position among them or NONE."""
    levels, positions = read_arms(table, name)
    positions = positions[rows]
    known = positions != NONE
    levels, positions[known] = only_used(levels, positions[known])
    _check_count(levels)
    return levels, positions


def read_offers(table: Table, names: Sequence[str], rows: Ints) -> tuple[int, Ints]:
    """The number of stimuli, and the one in each position as positions x rows."""
    columns, positions = zip(*(read_stimuli(table, name, rows) for name in names), strict=True)
    filled = [levels for levels in columns if len(levels)]
    if any(levels.is_text for levels in filled) or _encoded_apart(filled):
        if not all(all(levels.labels) for levels in filled):
            raise InputError("offered() must be all text or all numbers", Code.TYPE_MISMATCH)
        values = np.array([name for levels in columns for name in levels.names], object)
    else:
        values = np.concatenate([levels.codes for levels in columns])
    stimuli, places = read_groups(_OneColumn(values), "offered()")
    _check_count(stimuli)
    by_column = np.split(places, np.cumsum([len(levels) for levels in columns])[:-1])
    offers = [np.append(x, NONE)[at] for x, at in zip(by_column, positions, strict=True)]
    return len(stimuli), np.array(offers, np.int32)


def _encoded_apart(columns: Sequence[Levels]) -> bool:
    """Whether the columns were encoded one by one, so that only their labels can be matched."""
    pairs = {pair for x in columns for pair in zip(x.codes.tolist(), x.labels, strict=True)}
    codes, labels = {code for code, _ in pairs}, {label for _, label in pairs}
    shared_label = any(len(set(x.labels)) < len(x) for x in columns)
    return all(labels) and not shared_label and len(pairs) > min(len(codes), len(labels))


def _check_count(stimuli: Levels) -> None:
    if len(stimuli) > MOST_STIMULI:
        raise InputError(
            f"{len(stimuli):,} stimuli are over the limit of {MOST_STIMULI:,}", Code.BAD_DATA
        )


@dataclass(frozen=True)
class _OneColumn:
    values: Floats
    names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: str) -> Column:
        return Column(name, self.values)

    def row_numbers(self, positions: Ints) -> Ints:
        return positions + 1
