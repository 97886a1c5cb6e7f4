"""Set up a live experiment on a roster of units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bbandits import common_options as common
from bbandits.commands.outcome_options import MISSING_CODES, SUCCESS
from bbandits.commands.study.following import with_plan
from bbandits.commands.update.arms import ARM_NAMES, labelled
from bbandits.commands.update.files import COLUMNS, FileOptions, Files
from bbandits.commands.update.reports import Started
from bbandits.commands.update.result import LiveResult
from bbandits.engine.blocks import seed_or_new
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.names import find_name, split_names
from bbandits.io.outcomes import Coding, read_outcome
from bbandits.io.source import as_table
from bbandits.io.text_cells import ReadOnce
from bbandits.live import start
from bbandits.live.columns import DESIGN, REWARD
from bbandits.live.records import Setup
from bbandits.live.stamps import Stamp, path_of
from bbandits.live.strata import current_strata
from bbandits.model.stopping import Status
from bbandits.options import Option, When, command
from bbandits.parsing import number, text, whole
from bbandits.policies.base import EXPLORATION_PHASE
from bbandits.progress import tracking

_NEW = When("a new experiment, without history()", lambda options: not options.history)
_EVEN = When(
    "batches of even size, without sae or history()",
    lambda options: not options.sae and not options.history,
)
_TAKEN_OVER = When("history()", lambda options: options.history)
_NOT_SAE = When("policies other than sae", lambda options: not options.sae)

BATCHES = Option("The number of batches.", whole(1, common.MOST_BATCHES), _NEW)
ARMS = Option("The number of arms.", whole(2, common.MOST_ARMS))
LABELS = Option("A name for each arm, for the reports and the field sheet.", ARM_NAMES)
SAE = Option("Successive elimination, which sets each batch's size as it goes.", only=_NEW)
ID = Option("The column that identifies a unit.", text)
STRATA = Option("Columns within whose combinations each batch is balanced.", COLUMNS)
CLUSTER = Option("The column of clusters, which are assigned whole.", text)
CONTROL = Option("A fixed share for the first arm.", number(0, 1, above=True, below=True), _NOT_SAE)
HISTORY = Option(
    "The columns of outcome, arm and batch of an experiment that began elsewhere.",
    COLUMNS,
)
SAVING = Option("The file for the experiment's table: .dta, .csv, .xlsx or .parquet.", text)
REPLACE = Option("Overwrite files that exist; without saving, the roster's own file.")


@dataclass(frozen=True, kw_only=True)
class InitializeOptions(FileOptions):
    data: Annotated[common.Data, common.DATA.by_position()]
    batches: Annotated[int, BATCHES] = 3
    arms: Annotated[int, ARMS] = 2
    labels: Annotated[tuple[str, ...] | None, LABELS] = None
    exploration_phase: Annotated[int, EXPLORATION_PHASE.when(_EVEN)] = 1
    sae: Annotated[bool, SAE] = False
    id: Annotated[str | None, ID] = None
    strata: Annotated[Sequence[str] | None, STRATA] = None
    cluster: Annotated[str | None, CLUSTER] = None
    control: Annotated[float | None, CONTROL] = None
    history: Annotated[Sequence[str] | None, HISTORY] = None
    missing: Annotated[tuple[str, ...], MISSING_CODES.when(_TAKEN_OVER)] = ()
    success: Annotated[str | None, SUCCESS.when(_TAKEN_OVER)] = None
    seed: Annotated[int | None, common.SEED] = None
    saving: Annotated[str | None, SAVING] = None
    replace: Annotated[bool, REPLACE] = False


@command
@with_plan
def initialize(options: InitializeOptions) -> LiveResult:
    """Cut a roster into batches, and assign the first ones evenly."""
    if options.exploration_phase > options.batches:
        raise InputError(f"exploration_phase() must be at most the {options.batches} batches")
    source = Stamp.of(options.data)
    with tracking() as advance:
        needed = [name for name in (options.id, options.cluster) if name]
        table = as_table(options.data, options.sheet, needed)
        if source.path and not (options.saving or options.replace):
            raise InputError(
                f"name the experiment's file in saving(), or specify replace to use {options.data}"
            )
        files = Files.checked(options, source, path_of(options.saving) or source.path, own=False)
        advance(0.2)
        result = _started(options, table)
        advance(0.5)
        return files.write(result)


def _started(options: InitializeOptions, source: Table) -> Started:
    if design := find_name(source.names, DESIGN):
        raise InputError(
            f"variable {design} already defined: this experiment has begun, so update it",
            Code.ALREADY_DEFINED,
        )
    table = ReadOnce(source)
    arms = (
        options.arms if "arms" in options.stated else max(len(options.labels or ()), options.arms)
    )
    setup = Setup(
        arms=arms,
        batches=options.batches,
        seed=seed_or_new(options.seed),
        sae=options.sae,
        control=options.control,
        id=options.id,
        strata=tuple(split_names(table.names, options.strata or ())) or None,
        cluster=options.cluster,
        labels=labelled(None, arms, 0, options.labels),
    )
    if options.history:
        history = split_names(table.names, options.history)
        if len(history) != 3:
            raise InputError(f"history() takes 3 values, not {len(history)}")
        ledger, assigned = start.take_over(table, setup, history)
        _, outcomes, notes = read_outcome(
            table, history[0], Coding(options.missing, options.success)
        )
    else:
        ledger = start.enrolled(table, setup)
        assigned = start.begin(ledger, options.exploration_phase)
        outcomes, notes = np.full(len(table), np.nan), ()
    ledger.seal()
    strata = len(current_strata(ledger).keys) if setup.strata else 1
    reward = Column(REWARD, outcomes, "Outcome")
    return Started(
        source, ledger, assigned, reward, strata, status=Status.at_start(arms, 1), notes=notes
    )
