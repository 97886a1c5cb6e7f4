"""The next batch's probabilities, for an experiment in which a platform assigns the people."""

from collections.abc import Sequence

import numpy as np

from bbandits.commands.next.files import Files
from bbandits.commands.next.options import NextOptions
from bbandits.commands.next.result import NextBatch
from bbandits.commands.study.following import with_plan
from bbandits.errors import InputError
from bbandits.io.names import bare_name, split_names
from bbandits.io.outcomes import read_outcome
from bbandits.io.people import read_people
from bbandits.io.source import as_table
from bbandits.live.checks import check_outcomes, refuse_after_last_look
from bbandits.live.platform import fit
from bbandits.live.platform.allocate import allocate
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import NEW_LOG, Entry, latest
from bbandits.live.platform.timing import newly_known
from bbandits.live.records import decided
from bbandits.options import command
from bbandits.text import plural

_AMEND = "If you have corrected or removed outcomes on purpose, specify amend"


@command
@with_plan
def next(options: NextOptions) -> NextBatch:
    """Give the probabilities for the next batch of an experiment on a survey platform."""
    files = Files.read(options)
    entries = files.entries
    export = _read(options, entries[-1] if entries else None)
    if entries:
        fit.check_names(entries, export)
    if entries and entries[-1].plan.stop and not _reopens(options, export, entries):
        export = export.with_arms(entries[-1].arms)
        notes = _compared(export, entries, options.amend)
        return NextBatch(export, entries, notes + files.write(entries))

    is_redone = bool(entries) and entries[-1].plan.batch > len(export.batches)
    past, redone = (entries[:-1], entries[-1]) if is_redone else (entries, None)
    if past and past[-1].strata_by and not _are_same(past[-1].strata_by, export.strata_by):
        logged = " ".join(past[-1].strata_by)
        raise InputError(f"strata() must stay {logged}, as in the log. {NEW_LOG}")
    export = export.with_arms(options.all_arms(export, past, redone))
    is_comparable = redone is None or (
        _are_same(redone.strata_by, export.strata_by)
        and options.carried_coding(redone) == redone.coding
    )
    notes = _compared(export, entries if is_comparable else past, options.amend)
    entry = _entry(options, export, past, redone)
    if entry.plan.stopping and not options.log:
        notes.append("Note: without log(), the next call will not know what the rule has decided.")
    return NextBatch(export, [*past, entry], notes + files.write([*past, entry]))


def _reopens(options: NextOptions, export: Export, entries: Sequence[Entry]) -> bool:
    """A stop stands while outcomes come in. A call that states something else takes its place."""
    stop, has_run = entries[-1].plan, len(export.batches) >= entries[-1].plan.batch
    is_other = options.would_change(export, entries[:-1], entries[-1])
    if is_other and has_run:
        raise InputError(
            f"the experiment stopped for {stop.stop} before batch "
            f"{export.batches[stop.batch - 1]}. To repeat that call with other options, leave out "
            f"the batches from there on. {NEW_LOG}"
        )
    return is_other or (options.amend and not has_run)


def _read(options: NextOptions, last: Entry | None) -> Export:
    names = options.reward, options.arm, options.batch
    strata = options.strata or (last.strata_by if last else [])
    table = None if options.data is None else as_table(options.data, options.sheet, names)
    if table is not None and len(table):
        people = read_people(table, names, options.carried_id(last))
        if len(people.table):
            minimize = options.minimize or (
                not options.maximize and bool(last and last.plan.minimize)
            )
            outcome = read_outcome(people.cached, names[0], options.carried_coding(last), minimize)
            return Export.of(people, outcome, names, split_names(table.names, strata))
    return Export.empty(options.reward, strata)


def _are_same(first: Sequence[str], second: Sequence[str]) -> bool:
    return bare_name(" ".join(first)) == bare_name(" ".join(second))


def _compared(export: Export, entries: Sequence[Entry], amend: bool) -> list[str]:
    """Refuse an export that the log was not kept for, and point out what else is odd."""
    notes = list(export.notes)
    if changed := fit.changed_outcomes(entries, export, None if amend else _AMEND):
        outcomes = plural(changed, "outcome")
        notes.append(f"Note: changed or gone since the log saw them: at least {outcomes}.")
    if entries and (unlike := fit.unlike_logged(export, entries, len(export.batches))):
        notes.append(f"Note: {unlike}.")
    return notes


def _entry(
    options: NextOptions, export: Export, past: Sequence[Entry], redone: Entry | None
) -> Entry:
    last = redone or (past[-1] if past else None)
    plan = options.next_plan(export, past, redone)
    if export.table is not None:
        check_outcomes(export.table, export.reward_name, export.by_row(), plan.binary)
    before = (past[-1].plan.active or tuple(range(len(past[-1].arms)))) if past else plan.among
    plan, shares, status = allocate(export, plan, before)
    if not plan.stop:
        refuse_after_last_look(plan, len(export.batches))
    logged = {batch: list(own) for batch, (_, own) in latest(past).items()}
    now = {batch + 1: fit.tallies(export, batch) for batch in range(len(export.batches))}
    news = {batch: own for batch, own in now.items() if own != logged.get(batch)}
    missing, success = options.carried_coding(last)
    return Entry(
        plan,
        last.assignment if last and "assignment" not in options.stated else options.assignment,
        options.planned(last),
        export.arms,
        export.reward_name,
        export.strata_by,
        export.strata,
        shares.tolist(),
        np.flatnonzero(status.dropped).tolist(),
        decided(plan.stopping, status, export.arms),
        export.batches,
        news,
        options.carried_id(last),
        success,
        missing,
        newly_known(export, past),
    )
