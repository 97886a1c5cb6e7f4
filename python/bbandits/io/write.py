"""Saving a table in the format that its file's name asks for, under the rule for overwriting."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bbandits.errors import InputError
from bbandits.io.column import Column
from bbandits.io.files import (
    TEXT_SUFFIXES,
    PathLike,
    Saved,
    check_suffix,
    check_writable,
    drafts,
    local_path,
)
from bbandits.io.journal import JournalTable, as_latex, as_workbook
from bbandits.io.source import WORKBOOK_SUFFIXES, read_file
from bbandits.io.stored import StoredTable
from bbandits.io.values import decoded, file_values

if TYPE_CHECKING:
    from pandas import DataFrame

_SUFFIXES = (".dta", *TEXT_SUFFIXES, ".xlsx", ".parquet")
# Every table of results has a column of one of these names, and no table of units does.
_STATISTIC = re.compile(r"(\w+_)?(estimate|se)|aic|true_\w+")


def check_target(path: PathLike, replace: bool = False, suffix: str | None = None) -> Path:
    """With `suffix`, which then names the format, the path may end in anything."""
    target = local_path(path) if suffix else check_suffix(path, (*_SUFFIXES, ".tex"))
    check_writable(target, replace)
    return target


def check_table_suffix(path: Path, source: Path | None) -> None:
    """For a table that will be read again. A workbook with macros stays one, but none is made."""
    macros = [".xlsm"] if source and source.suffix.lower() == ".xlsm" else []
    if path == source and path.suffix.lower() in set(WORKBOOK_SUFFIXES) - {".xlsx", *macros}:
        raise InputError(
            f"{path.suffix} files are read, but not written; name an .xlsx file in saving()"
        )
    check_suffix(path, [*_SUFFIXES, *macros])


def save(
    table: Sequence[Column] | StoredTable,
    path: PathLike,
    replace: bool = False,
    suffix: str | None = None,
    journal: JournalTable | None = None,
) -> Saved:
    """Write the table whole or not at all. Show the result's `report()` to the user.

    Whatever `replace` was meant for, a file that may hold outcomes or assignments is kept.
    `journal` takes the table's place in LaTeX, and stands before it in a workbook.
    """
    own_format = isinstance(table, StoredTable) and Path(path).suffix.lower() in table.suffixes
    target = check_target(path, replace, Path(path).suffix if own_format else suffix)
    suffix = suffix or target.suffix.lower()
    names = table.names if isinstance(table, StoredTable) else [column.name for column in table]
    backups: dict[Path, Path | None] = {}
    sheets = {*journal.sheets(), "data"} if journal else set()
    if target.exists() and not _holds_results_only(target, suffix, names, sheets):
        backups[target] = None
    with drafts([target], backups, lambda: check_writable(target, replace)) as (draft,):
        if journal and suffix == ".tex":
            draft.write_text(as_latex(journal), encoding="utf-8")
        elif journal and suffix == ".xlsx" and not isinstance(table, StoredTable):
            from bbandits.io.xlsx.new import write_workbook

            write_workbook(_file_frame(table), draft, as_workbook(journal))
        else:
            write_table(table, draft, suffix)
    return Saved(target, backups.get(target))


def _holds_results_only(path: Path, suffix: str, names: Sequence[str], sheets: set[str]) -> bool:
    """Whether the file is empty, or an earlier run's results, which can be computed again."""
    if suffix == ".tex" or not path.stat().st_size:
        return True
    if not any(map(_STATISTIC.fullmatch, names)) or "reward" in names:
        return False
    try:
        if suffix == ".xlsx":
            from bbandits.io.workbook import Workbook

            if {"data"} < set((book := Workbook(path)).sheets) <= sheets:
                return book.table("data", (), False).names == list(names)
        earlier = read_file(path, suffix=suffix)
    except (InputError, OSError):
        return False
    return earlier.is_whole_file and earlier.names == list(names)


def write_table(table: Sequence[Column] | StoredTable, path: Path, suffix: str) -> None:
    """Write to a draft. In a table's own format nothing but its given columns changes."""
    if isinstance(table, StoredTable):
        if suffix in table.suffixes:
            return table.rewrite(path)
        if suffix not in (".dta", ".tex") and (frame := table.frame_for_files(suffix)) is not None:
            return _write_frame(frame, path, suffix)
        table = table.columns()
    if suffix == ".dta":
        from bbandits.io.dta import write_dta

        write_dta(table, path)
    elif suffix == ".tex":
        from bbandits.io.latex import tabular

        path.write_text(tabular([decoded(column) for column in table]), encoding="utf-8")
    else:
        _write_frame(_file_frame(table), path, suffix)


def _file_frame(columns: Sequence[Column]) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame({column.name: file_values(column) for column in columns}, copy=False)


def _write_frame(frame: "DataFrame", path: Path, suffix: str) -> None:
    if suffix == ".xlsx":
        from bbandits.io.xlsx.new import write_workbook

        write_workbook(frame, path)
    elif suffix == ".parquet":
        from bbandits.io.frame import write_parquet

        write_parquet(frame, path)
    else:
        from bbandits.io.delimited import write_delimited

        write_delimited(frame, path)
