"""The files that a live command writes: the table itself, and a sheet for the field."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from bbandits.commands.update.result import LiveResult
from bbandits.errors import Code, InputError
from bbandits.io.files import Saved, cannot_write, check_suffix, check_writable, drafts, local_path
from bbandits.io.names import find_name
from bbandits.io.source import SHEET, read_file
from bbandits.io.write import check_table_suffix, write_table
from bbandits.live.columns import ARM, DESIGN
from bbandits.live.field import Returns, field_sheet
from bbandits.live.ledger import read_setup
from bbandits.live.rows import named
from bbandits.live.stamps import Stamp, same_file
from bbandits.options import Option, Options, given
from bbandits.parsing import Many, text

L = TypeVar("L", bound=LiveResult)

# A name may hold spaces, so only the table can tell where one ends.
COLUMNS = Many(text, split=lambda names: [names])
EXCEL = Option(
    "Also write a field sheet: the units that have an arm, with id, batch and arm.", text
)
EXCEL_ALL = Option("Put the whole table in that workbook, with the seed.", only=given("excel"))
KEEP = Option(
    "Other columns for the field sheet; _all takes all your own.", COLUMNS, given("excel")
)
REPLACE = Option("Overwrite files that exist. The earlier files are kept beside them.")


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    sheet: Annotated[str | None, SHEET] = None
    excel: Annotated[str | None, EXCEL] = None
    excel_all: Annotated[bool, EXCEL_ALL] = False
    keep: Annotated[Sequence[str] | None, KEEP] = None
    replace: Annotated[bool, REPLACE] = False


def workbook_named(name: str | Path) -> Path:
    path = local_path(name)
    return path if path.suffix else Path(f"{path}.xlsx")


def backup_before_stop(path: Path | None, sheet: str | None) -> Path | None:
    """The latest copy beside the table's file in which the experiment still runs."""
    if path is None:
        return None
    copies = path.parent.glob(f"{glob.escape(path.stem)}.backup[0-9]*{glob.escape(path.suffix)}")
    for copy in sorted(copies, key=lambda copy: (len(copy.name), copy.name), reverse=True):
        with suppress(InputError):
            if not read_setup(read_file(copy, sheet, [DESIGN])).stopped:
                return copy
    return None


@dataclass(frozen=True)
class Files:
    table: Path | None
    workbook: Path | None
    whole: bool  # the workbook holds the whole table
    keep: Sequence[str]
    stamps: Sequence[Stamp]

    @classmethod
    def checked(cls, options: FileOptions, source: Stamp, table: Path | None, own: bool) -> "Files":
        """`own` says that the source is the experiment's file, which its update may overwrite."""
        if table:
            check_table_suffix(table, source.path)
            check_writable(table, options.replace or (own and same_file(table, source.path)))
        if options.excel_all and options.keep:
            raise InputError("keep() adds to a field sheet, and the whole table has every column")
        workbook = None
        if options.excel:
            workbook = check_suffix(workbook_named(options.excel), (".xlsx",))
            if same_file(workbook, source.path) or same_file(workbook, table):
                raise InputError("excel() must name a file other than the table's own")
            check_writable(workbook, options.replace)
        stamps = [source, Stamp.of(table)] if table else []
        return cls(
            table, workbook, options.excel_all, options.keep or (), [*stamps, Stamp.of(workbook)]
        )

    def write(self, result: L) -> L:
        """Return the result with the files that were saved."""
        # The table takes its place last. A call that fails has then assigned nothing, and
        # repeating it gives the same batch instead of the one after.
        paths = [path for path in (self.workbook, self.table) if path]
        if self.workbook and self.workbook.exists():
            _refuse_typed_outcomes(self.workbook, result)
        backups: dict[Path, Path | None] = dict.fromkeys(paths)
        with drafts(paths, backups, self._refuse_changed_files) as written:
            for path, draft in zip(paths, written, strict=True):
                table = result.for_saving(path) if path is self.table else self._sheet(result)
                try:
                    write_table(table, draft, path.suffix.lower())
                except OSError as error:
                    raise cannot_write(path, error.strerror or error) from error
        return replace(result, saved=[Saved(path, backups[path]) for path in paths])

    def _sheet(self, result: LiveResult) -> Any:
        if self.whole:
            return result.with_labels()
        return field_sheet(result.changed_table(), result.reward.name, result.coding, self.keep)

    def _refuse_changed_files(self) -> None:
        for stamp in self.stamps:
            stamp.refuse_if_changed()
        for path in filter(None, (self.workbook, self.table)):
            check_writable(path, replace=True)  # someone may have opened it since


def _refuse_typed_outcomes(workbook: Path, result: LiveResult) -> None:
    """The earlier workbook is kept in any case. But the table should not go on without them."""
    remedy = "or give excel() another name"
    try:
        returns = Returns.read(
            workbook, None, result.changed_table(), result.reward.name, result.coding
        )
    except InputError as error:
        if error.code in (Code.NOT_FOUND, Code.NO_OBSERVATIONS) and not _may_be_a_sheet(workbook):
            return
        raise InputError(
            f"{workbook} may hold typed outcomes, and cannot be checked for them: {error}. "
            f"Mend that, {remedy}",
            Code.FILE_EXISTS,
        ) from error
    if len(rows := returns.unknown_to(result.reward.values)):
        raise InputError(
            f"{workbook} holds outcomes that the table lacks, in its {named(returns.sheet, rows)}: "
            f"take them in with outcomes(), {remedy}",
            Code.FILE_EXISTS,
        )


def _may_be_a_sheet(workbook: Path) -> bool:
    """Whether it has arms, though the team may have renamed the id or the outcome."""
    try:
        return bool(find_name(read_file(workbook, None, [ARM]).names, ARM))
    except InputError as error:
        return error.code != Code.NO_OBSERVATIONS
