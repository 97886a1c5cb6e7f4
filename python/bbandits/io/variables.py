"""Columns that describe the units, as covariates do: each is numbers, or else categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import read_groups
from bbandits.io.names import find_name, split_names
from bbandits.io.source import as_numbers
from bbandits.io.spelling import MISSING_WORDS, is_numeral
from bbandits.io.text_cells import ReadOnce, TextCells, as_written

FACTOR = "i."  # as in Stata, it makes categories of a column's numbers


def read_variables(table: Table, typed: Sequence[str]) -> dict[str, NDArray[Any]]:
    """By the table's own names: doubles with NaN, or each row's category as text with ""."""
    known = [*table.names, *(FACTOR + name for name in table.names)]
    variables = {}
    for word in split_names(known, typed):
        is_factor = word.startswith(FACTOR) and word not in table.names
        name = word.removeprefix(FACTOR) if is_factor else word
        name = find_name(table.names, name) or name
        variables[name] = _variable(ReadOnce(table), name, is_factor)
    return variables


def _variable(table: Table, name: str, is_factor: bool) -> NDArray[Any]:
    cells = as_written(table, name)
    if not (is_factor or (isinstance(cells, Column) and cells.categorical)):
        try:
            return as_numbers(table, cells)
        except InputError as error:
            if error.code != Code.TYPE_MISMATCH or not isinstance(cells, TextCells):
                raise
            # A word among many different numbers is a slip, which would make each a category.
            texts = [text.strip() for text in cells.distinct()[0]]
            if sum(map(bool, map(is_numeral, texts))) > 0.9 * len(texts):
                advice = f"mend it, or write {FACTOR}{name} if its values are categories"
                raise InputError(f"{error}; {advice}", error.code) from None
    levels, positions = read_groups(table, name)
    names = ["" if text in MISSING_WORDS else text for text in levels.names]
    return np.array([*names, ""], object)[positions]
