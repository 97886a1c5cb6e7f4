"""Turns a roster into an experiment's table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.io.source import numbers
from bbandits.live import assign, roster
from bbandits.live.columns import BATCH, REWARD
from bbandits.live.ledger import Ledger
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.records import (
    ELIMINATION,
    GIVEN,
    INITIAL,
    Batch,
    Plan,
    Setup,
    as_text,
    first_plan,
)
from bbandits.live.rows import by_value, refuse
from bbandits.live.strata import current_strata


def enrolled(table: Table, setup: Setup) -> Ledger:
    if REWARD in table.names:
        raise InputError(
            f"variable {REWARD} already defined: rename it first", Code.ALREADY_DEFINED
        )
    if not len(table):
        raise InputError("the roster has no rows", Code.NO_OBSERVATIONS)
    ledger = Ledger.blank(table, setup)
    roster.enrol(ledger, roster.check_ids(ledger), roster.check_clusters(ledger))
    return ledger


def begin(ledger: Ledger, even_batches: int) -> list[Batch]:
    """Cut the roster into batches, and assign the first ones evenly."""
    setup, everyone = ledger.setup, np.arange(len(ledger.table))
    strata, log = current_strata(ledger), OutcomeLog(ledger)
    roster.refuse_split_clusters(ledger, everyone, strata.number, "the stratum")
    if setup.sae:
        return assign.assign(log, [], [Plan(ELIMINATION, setup.seed, batch=1)], strata)[0]

    turn = assign.queue(ledger, everyone)
    size, larger = divmod(int(turn.max()) + 1, setup.batches)
    if not size:
        units = "clusters" if setup.cluster else "units"
        raise InputError(f"batches() must be at most the {larger:,} {units} on the roster")
    sizes = size + (np.arange(setup.batches) < larger)
    batch = np.repeat(np.arange(1, setup.batches + 1), sizes)[turn]
    ledger.put(BATCH, everyone, batch)
    plan = first_plan(INITIAL, setup)
    plans = [replace(plan, batch=after + 1, after=after) for after in range(even_batches)]
    return assign.assign(log, [], plans, strata)[0] if plans else []


def take_over(table: Table, setup: Setup, history: Sequence[str]) -> tuple[Ledger, list[Batch]]:
    """Start from batches that were assigned elsewhere. Their probabilities stay missing."""
    arm, batch = (numbers(table, name) for name in history[1:])
    wrong = ~((batch >= 1) & (batch <= assign.LAST_BATCH) & (batch % 1 == 0))
    refuse(table, wrong, f"{history[2]} must number the batches from 1, and does not")
    ledger = enrolled(table, replace(setup, batches=int(batch.max(initial=1))))
    given, everyone = ~np.isnan(arm), np.arange(len(table))
    overtaken = ~given & (batch <= batch[given].max(initial=0))
    refuse(table, overtaken, f"{history[1]} is missing", "only the last batches may be unassigned")
    arm = arm - _first_code(arm[given], setup.arms, history[1])
    roster.refuse_split_clusters(ledger, everyone, batch, history[2])
    roster.refuse_split_clusters(ledger, np.flatnonzero(given), arm, history[1])
    assign.name_strata(ledger, np.flatnonzero(given), current_strata(ledger))

    ledger.put(BATCH, everyone, batch)
    batches: list[Batch] = []
    for number, rows in by_value(batch.astype(np.int64)).items():
        if given[rows[0]]:
            after = batches[-1].plan.batch if batches else 0
            plan = replace(first_plan(GIVEN, setup), batch=number, after=after)
            batches.append(Batch(assign.counted(ledger, plan, rows), rows))
            ledger.assign(rows, as_text(batches[-1].plan), arm[rows])
    return ledger, batches


def _first_code(codes: Floats, arms: int, name: str) -> int:
    fitting = [first for first in (0, 1) if np.isin(codes, np.arange(arms) + first).all()]
    if not fitting:
        raise InputError(
            f"with arms({arms}), {name} must hold the codes 0 to {arms - 1}, or 1 to {arms}",
            Code.BAD_DATA,
        )
    if len(fitting) > 1 and len(codes):
        raise InputError(
            f"{name} holds neither 0 nor {arms}, so its arms could count from 0 or from 1: "
            f"check arms(), or recode {name} so that the lowest code in use is 0",
            Code.BAD_DATA,
        )
    return fitting[0]
