"""A command typed alone: its last report, which a hidden part of e() keeps.

The intervals of `bbandits` invert a test, so another level() needs the data. The ado file then
reads the earlier command line again. If the data are gone, only Wald intervals are left.
"""

import json
import re
import zlib
from collections.abc import Callable

import sfi

from bbandits import parsing
from bbandits.common_options import LEVEL
from bbandits.errors import Code, InputError
from bbandits.result import Result
from bbandits.stata.arguments import local
from bbandits.stata.console import show
from bbandits.stata.dataset import StataTable
from bbandits.stata.estimates import return_table
from bbandits.stata.postestimation import r_table


def what_to_keep(result: Result, table: StataTable) -> dict[str, str]:
    return {
        "signature": _signature(result),
        "variables": " ".join(_variables_needed(table)),
        "last_row": str(sfi.Data.getObsTotal() if local("in") else 0),
    }


def _variables_needed(table: StataTable) -> list[str]:
    """Those without which the command line cannot be read again. An expression may abbreviate."""
    needed = table.read - {local("fweight")}
    for word in re.findall(r"\w+", f"{local('if')} {local('exp')}"):
        meant = [word] if word in table.names else [x for x in table.names if x.startswith(word)]
        needed.update(meant if len(meant) == 1 else ())
    return sorted(needed)


def _signature(result: Result) -> str:
    """Changes with the data that were analysed, and not with the level."""
    figures = result["arm_table"][:, :4], result["ols"][:, :2], result["batch_ols_coefficients"]
    return str(zlib.crc32(b"".join(each.tobytes() for each in figures)))


def main() -> None:
    level = local("level") and parsing.checked("level()", LEVEL.parse, local("level"))
    if level and level != sfi.Scalar.getValue("e(level)"):
        table, needed = StataTable(), set(_stored("variables").split())
        if not needed.issubset(table.names) or len(table) < int(_stored("last_row") or 0):
            return _wald_intervals(level)
        sfi.Macro.setLocal("replay_level", repr(level))
        sfi.Macro.setLocal("earlier", _stored("cmdline").removeprefix("bbandits"))
    elif report := _stored("report"):
        show(json.loads(report))
        return_table(_stored("r_table"))
    else:
        raise InputError("the report was too long for Stata to keep", Code.NO_ESTIMATES)


def at_another_level(analysis: Callable[..., Result]) -> None:
    level = float(local("replay_level"))
    same_draws = {"seed": sfi.Scalar.getValue("e(seed)")} if local("rerandomize") else {}
    try:
        result = analysis(level=level, **same_draws)
    except InputError:
        return _wald_intervals(level)
    if _signature(result) != _stored("signature"):
        return _wald_intervals(level)
    show(result.report())
    return_table(r_table(result.stored()))


def _wald_intervals(level: float) -> None:
    if not _stored("properties"):
        raise InputError("level() needs the data that were analysed", Code.NO_ESTIMATES)
    show(
        "The data in memory are not those that were analysed. So these are Wald\n"
        "tests and intervals from e(b) and e(V), which only approximate the report's."
    )
    sfi.SFIToolkit.stata(f"ereturn display, level({level!r})")


def _stored(name: str) -> str:
    return str(sfi.Macro.getGlobal(f"e({name})"))
