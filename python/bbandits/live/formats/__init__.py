"""The versions of the table's format. Each has its columns, and its way from shares to arms."""

from collections.abc import Sequence
from typing import Protocol

from bbandits.arrays import Floats, Ints
from bbandits.live.formats import version1, version2, version3
from bbandits.live.records import Plan, Setup


class Format(Protocol):
    VERSION: int
    SEALED: tuple[str, ...]  # the columns that the check number covers, in its order

    def audit_columns(self, setup: Setup) -> list[str]: ...

    def draw(self, plan: Plan, shares: Floats, keys: Sequence[str], strata: Ints) -> Ints:
        """Each key's arm. `strata` count from 1, and `shares` has a row for each, or one."""


FORMATS: dict[int, Format] = {1: version1, 2: version2, 3: version3}
NEWEST = max(FORMATS)
