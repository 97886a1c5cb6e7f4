"""Grouping rows, and naming them in messages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.io.text_cells import factorized

Texts = NDArray[Any]
_SHOWN = 20


def coded(values: Texts, ordered: bool = False) -> tuple[Ints, list[Any]]:
    """Each value's place among the distinct ones, which are sorted or else as they first appear."""
    distinct, codes = factorized(values.tolist())
    if not ordered:
        return codes, distinct
    order = sorted(range(len(distinct)), key=distinct.__getitem__)
    return np.argsort(order)[codes], [distinct[place] for place in order]


def firsts(codes: Ints) -> Ints:
    """The first position of each code, for codes that run from 0 without a gap."""
    positions = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(positions, codes, np.arange(len(codes)))
    return positions


def split(groups: Ints, values: NDArray[Any]) -> Bools:
    """The rows of those groups that hold more than one value."""
    return np.isin(groups, groups[values != values[firsts(groups)][groups]])


def by_value(values: Ints) -> dict[int, Ints]:
    """The positions of each value, from the lowest value up."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def commonest_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of codes, from the commonest down."""
    width = int(second.max(initial=0)) + 1
    pairs, counts = np.unique(first * width + second, return_counts=True)
    return np.divmod(pairs[np.argsort(-counts, kind="stable")], width)


def named(table: Table, positions: Ints) -> str:
    listed = ", ".join(map(str, table.row_numbers(np.sort(positions)[:_SHOWN])))
    if len(positions) > _SHOWN:
        listed += f" and {len(positions) - _SHOWN:,} more"
    return f"rows {listed}" if len(positions) > 1 else f"row {listed}"


def refuse(table: Table, wrong: Bools | Ints, fault: str, remedy: str = "") -> None:
    """Stop if any row is `wrong`, which is a mask or positions."""
    positions = np.flatnonzero(wrong) if wrong.dtype == bool else wrong
    if len(positions):
        message = f"{fault} in {named(table, positions)}"
        raise InputError(f"{message}; {remedy}" if remedy else message, Code.BAD_DATA)


def refuse_repeats(table: Table, values: NDArray[Any], name: str, remedy: str = "") -> None:
    if len(set(values.tolist())) < len(values):
        codes = coded(values)[0]
        refuse(table, np.bincount(codes)[codes] > 1, f"{name} is duplicated", remedy)
