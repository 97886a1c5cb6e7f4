from collections.abc import Callable, Sequence

import sfi

from bbandits.commands.update import update
from bbandits.commands.update.files import FileOptions, Files
from bbandits.commands.update.linear import NONE
from bbandits.commands.update.result import LiveResult
from bbandits.errors import Code, InputError
from bbandits.io.column import Column
from bbandits.live.field import EVERY_COLUMN
from bbandits.live.stamps import Stamp
from bbandits.progress import tracking
from bbandits.stata import dataset, estimates
from bbandits.stata.arguments import call, file_named, local, unquoted
from bbandits.stata.console import show


def main() -> None:
    reward, arm, batch = local("varlist").split()
    typed = unquoted(local("outcomes"))
    outcomes = file_named(typed) if typed else None
    columns = {"reward": reward, "arm": arm, "batch": batch}
    run(update, "bbandits_update", outcomes=outcomes, **columns, **lifted())


def lifted() -> dict[str, str]:
    """`none` ends the use of these lists, and so is not looked up among the variables."""
    return {name: NONE for name in ("covariates", "moderators") if local(name) == NONE}


def _workbook(variables: Sequence[str]) -> FileOptions:
    """Read excel(path[, replace all]) and keep(). The path may be quoted, and hold commas."""
    name, comma, last = local("excel").rpartition(",")
    words = last.split()
    if not comma or not set(words) <= {"replace", "all"}:
        # A word after a comma is a mistyped suboption, unless it ends the name of a workbook.
        if comma and not last.endswith(('"', "'", ".xlsx")):
            raise InputError(f"excel() takes a file, and then replace or all; not {last.strip()}")
        name, words = local("excel"), []
    path = file_named(unquoted(name.strip())) if name else None
    flags = {"replace": "replace" in words, "excel_all": "all" in words}
    keep = local("keep")
    if keep and set(keep.split()).issuperset(variables):  # as `syntax` writes out _all
        keep = EVERY_COLUMN
    return FileOptions.parsed({"excel": path, "keep": keep or None, **flags})


def run(function: Callable[..., LiveResult], command: str, **supplied: object) -> None:
    table = dataset.StataTable()
    files = Files.checked(_workbook(table.names), Stamp(), None, own=False)
    # The workbook is written here, and not by the command, once the data have been stored.
    unused = dict.fromkeys(["excel", "excel_all", "keep", "replace", "saving"])
    result = call(function, data=table, **unused, **supplied)

    changes = result.changes()
    for column, rows in changes:
        if column.name in table.names:
            _make_room(column, rows.tolist())
            dataset.store(sfi.Data, column, rows)
        else:
            dataset.add(sfi.Data, column)
    if changes:
        # No command may then replace these data unasked: the assignments exist nowhere else.
        sfi.SFIToolkit.stata("mata: st_updata(1)")
    # Last, so that no workbook holds arms that the data lack. If it fails, the ado restores them.
    with tracking():
        result = files.write(result)
    reminder = "\nSave the data now: they hold the only record of these changes." if changes else ""
    show((report := result.report()) + reminder)
    estimates.leave(result.stored(), command, report)
    active = result.batches[-1].plan.active if result.batches else None
    sfi.Macro.setGlobal("active_arms_macro", " ".join(map(str, active or ())))


def _make_room(column: Column, rows: list[int]) -> None:
    """An import or `compress` leaves each variable only as wide as its values so far."""
    present = sfi.Data.getVarType(column.name)
    if present.startswith("str") and not column.is_text:
        raise InputError(
            f"{column.name} is a string variable; destring it first", Code.TYPE_MISMATCH
        )
    wanted = "long" if column.whole and not (abs(column.values) > 2e9).any() else "double"
    if column.is_text:
        width = max(map(len, column.values[rows].tolist()))  # the records are ASCII
        if present == "strL" or width <= int(present[3:]):
            return
        wanted = f"str{width}" if width <= dataset.LONGEST_STR else "strL"
    if present not in (wanted, "double"):
        sfi.SFIToolkit.stata(f"quietly recast {wanted} {column.name}")
