"""The parts from which an analysis's printed tables and stored matrices are made."""

from collections.abc import Sequence
from itertools import chain, compress, cycle

import numpy as np

from bbandits.analysis.families import Family, arm_identifiers, coded_names
from bbandits.analysis.inquiry import Inquiry
from bbandits.arrays import Bools, Floats
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import adjusted
from bbandits.io.levels import Levels
from bbandits.result import Matrix
from bbandits.text import number, table

TABLE = ("estimate", "se", "p", "p_adjusted", "lower", "upper")  # the layout of e(table)
INTERVAL = ("estimate", "lower", "upper")
_WIDTH = 79
_NAMES_SHOWN = 12
MOST_SHOWN, LEADERS = 12, 8  # arms, in the short report


def listed(names: Sequence[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        return f"{', '.join(names[:_NAMES_SHOWN])} and {len(names) - _NAMES_SHOWN:,} more"
    return ", ".join(names)


def capitalized(text: str) -> str:
    return text[0].upper() + text[1:]


def by_contrast(family: Family, values: Floats, columns: Sequence[str]) -> Matrix:
    return Matrix(values, family.identifiers, columns, family.labels)


def by_arm(arms: Levels, names: Sequence[str], *columns: Floats) -> Matrix:
    return Matrix(np.column_stack(columns), arm_identifiers(arms), names, arms.names)


def table_of_tests(
    inquiry: Inquiry,
    family: Family,
    inference: Inference,
    p_adjusted: Floats | None = None,
    at_floor: Bools | None = None,
    shown: Bools | None = None,
) -> str:
    """`shown` picks among the family's names, alike in every panel."""
    names, mcompare = list(family.names), inquiry.mcompare
    if family.reference is not None:
        names = coded_names(inquiry.sample.arms)
        del names[family.reference]
    columns = {"Estimate": inference.estimate, "Std. err.": inference.se, "P>|z|": inference.p}
    if mcompare != "none":
        if p_adjusted is None:
            mcompare = "holm" if mcompare == "stepdown" else mcompare
            p_adjusted = adjusted(inference.p, mcompare)
        columns[{"holm": "Holm", "bonferroni": "Bonf."}.get(mcompare, "Adj. p")] = p_adjusted
    columns |= {f"[{inquiry.options.level:g}% conf.": inference.lower, "interval]": inference.upper}
    numbers = [list(map(number, row)) for row in np.column_stack(list(columns.values()))]
    for row in [] if at_floor is None else np.flatnonzero(at_floor):
        numbers[row][2:-2] = [f"<{p}" for p in numbers[row][2:-2]]
    if shown is not None:
        names, numbers = list(compress(names, shown)), list(compress(numbers, cycle(shown)))
    return named_table([family.heading, *columns], names, numbers, family.subgroups)


def named_table(
    header: Sequence[str],
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    panels: Sequence[str] = (),
) -> str:
    """The rows run through the names once in each panel, beneath its heading.

    Where the table would be too wide, each name has a line of its own.
    """
    own = [f"  {name}" for name in names] * len(panels) or list(names)
    lines = table(header, ([name, *row] for name, row in zip(own, rows, strict=True))).split("\n")
    body = [[line] for line in lines[3:-1]]
    if len(lines[0]) > _WIDTH and max(map(len, own)) > len(header[0]):
        lines = table(header, (["", *row] for row in rows)).split("\n")
        body = [[name, line] for name, line in zip(own, lines[3:-1], strict=True)]
    for position, heading in enumerate(panels):
        body[position * len(names)].insert(0, heading)
    return "\n".join([*lines[:3], *chain.from_iterable(body), lines[-1]])
