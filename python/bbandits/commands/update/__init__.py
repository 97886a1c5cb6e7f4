"""Assign a live experiment's next batch, or verify the past ones."""

from functools import partial
from typing import Any

from bbandits.commands.study.following import with_plan
from bbandits.commands.update.files import Files, L, backup_before_stop, workbook_named
from bbandits.commands.update.options import UpdateOptions
from bbandits.commands.update.reports import Updated, Verified
from bbandits.commands.update.result import LiveResult
from bbandits.errors import InputError
from bbandits.io.column import Column, Table
from bbandits.io.names import find_name
from bbandits.io.overlay import Overlay
from bbandits.io.source import as_table, has_sheet
from bbandits.io.text_cells import ReadOnce
from bbandits.live import columns as names
from bbandits.live.field import Intake, take_outcomes
from bbandits.live.stamps import Stamp, path_of
from bbandits.live.table import LiveTable
from bbandits.options import command
from bbandits.progress import tracking


@command
@with_plan
def update(options: UpdateOptions) -> LiveResult:
    """Assign a live experiment's next batch, and update its file. Settings carry over."""
    if not find_name((names.ARM, names.ARM_FROM_0), options.arm) or not find_name(
        [names.BATCH], options.batch
    ):
        raise InputError(
            f"after the outcome, name {names.ARM} or {names.ARM_FROM_0}, and then {names.BATCH}"
        )
    source = Stamp.of(options.data)
    reads_only = options.verify and not options.outcomes
    target = None if reads_only else path_of(options.saving) or source.path
    files = Files.checked(options, source, target, own=True)
    with tracking() as advance:
        table, intake = _read(options)
        advance(0.35)
        result = _updated(options, table, intake)
        advance(0.6)
        return files.write(result)


def _read(options: UpdateOptions) -> tuple[Table, Intake | None]:
    """sheet() is the table's or the outcomes', whichever workbook has one of that name."""
    sheet, design = options.sheet, [names.DESIGN]
    if not options.outcomes:
        return as_table(options.data, sheet, design), None
    path = workbook_named(options.outcomes)
    in_table = sheet is not None and has_sheet(options.data, sheet)
    table = as_table(options.data, sheet if in_table else None, design)
    if sheet and in_table and not has_sheet(path, sheet):
        sheet = None
    return table, take_outcomes(
        path, sheet, ReadOnce(table), options.reward, options.coding, options.amend
    )


def _updated(options: UpdateOptions, table: Table, intake: Intake | None) -> LiveResult:
    whole = Overlay(table, [intake.reward]) if intake else table
    opened = partial(LiveTable, whole, options.reward, options.coding, options.verify)
    experiment = opened(options.minimizes)
    reward = Column(find_name(table.names, options.reward) or options.reward, experiment.reward)
    rule = experiment.plans[-1].stopping if experiment.plans else None
    has_rule = options.has_rule or rule is not None

    def made(kind: type[L], **own: Any) -> L:
        known = table, experiment.ledger, experiment.batches, reward
        own |= {"coding": experiment.coding, "notes": experiment.notes}
        return kind(*known, status=experiment.status, stop=experiment.stop, intake=intake, **own)

    if experiment.stop and options.would_change(experiment):
        backup = backup_before_stop(path_of(options.data), options.sheet)
        raise InputError(
            f"the experiment has stopped for {experiment.stop.stop}, so its design can no longer "
            "change. If that was a mistake, repeat the update on "
            + (f"{backup}, which is the table" if backup else "the table as it was saved")
            + " before the stop"
        )
    # The last batch's outcomes come in when nobody is left to assign.
    if options.verify or (intake and experiment.is_over and not has_rule):
        experiment.verify_outcomes()
        return made(Verified, corrected=experiment.log.corrected)
    progress = experiment.advance(lambda: options.next_plan(experiment), has_rule, options.amend)
    if progress.batch or experiment.stop or len(progress.joined):
        return made(Updated, progress=progress)
    # A last look that meets no rule leaves no trace.
    experiment = opened(options.minimizes)
    return made(Verified, corrected=experiment.log.corrected, has_looked=True)
