"""Columns and tables as commands see them, wherever the data live."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Column:
    """One variable. Missing is NaN among numbers, and "" among text (an array of objects)."""

    name: str
    values: NDArray[Any]
    label: str = ""
    value_labels: Mapping[int, str] = field(default_factory=dict)
    whole: bool = False  # codes held as floats, because some are missing: stored as integers
    format: str = ""  # Stata's display format; %td marks days, and %tc milliseconds, since 1960
    categorical: bool = False  # the labels are the values, and the codes only keep their order
    ordered: bool = True  # false where that order was never declared to be one of size

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind in "OU"

    @property
    def known(self) -> Bools:
        return self.values != "" if self.is_text else ~np.isnan(self.values)


def number_column(name: str, values: Floats) -> Column:
    """To be stored as integers, if that is what the values are."""
    known = values[~np.isnan(values)]
    whole = len(known) > 0 and (np.abs(known) < 1e15).all() and not (known % 1).any()
    return Column(name, values, whole=bool(whole))


class Table(Protocol):
    """The user's data. Columns are read one at a time, so that only those needed are read."""

    @property
    def names(self) -> Sequence[str]: ...

    def __len__(self) -> int: ...

    def column(self, name: str) -> Column:
        """Raise InputError, listing the columns that exist, if there is no such column.

        This is for a column that is only carried along: a file's is typed by guess. One that has
        a role is read by `source.numbers`, or by `read_arms`, `read_batches` or `read_groups`.
        """

    def row_numbers(self, positions: Ints) -> Ints:
        """The numbers by which the user would find these rows, for messages."""
