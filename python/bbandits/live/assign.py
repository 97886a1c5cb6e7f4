"""Assigning a batch: who is in it, with what probabilities, and to which arms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.allocation import Allocation
from bbandits.errors import Code, InputError
from bbandits.live.audit import TableRerun, drawn_arms, placement_of
from bbandits.live.columns import BATCH, CLUSTER, KEY, PLACE, STRATUM, STRATUM_NAME
from bbandits.live.formats import version1
from bbandits.live.ledger import Ledger
from bbandits.live.looks import as_passed
from bbandits.live.migration import migrate, would_break_a_tie
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.records import (
    ELIMINATION,
    GIVEN,
    Batch,
    Plan,
    as_read_back,
    as_text,
    split_shares,
    with_shares,
)
from bbandits.live.roster import refuse_split_clusters
from bbandits.live.rows import coded, firsts, refuse
from bbandits.live.strata import MOST_TARGETED, LastingStrata, current_strata
from bbandits.model.stopping import Status

if TYPE_CHECKING:
    from bbandits.live.variables import LoggedVariables

LAST_BATCH = 1_000_000


def queue(ledger: Ledger, rows: Ints) -> Ints:
    """For each row, how many units or clusters stand before its own in the roster."""
    order = np.argsort(ledger[PLACE][rows])
    turn = np.empty(len(rows), np.int64)
    turn[order] = (
        coded(ledger[CLUSTER][rows[order]])[0] if ledger.setup.cluster else np.arange(len(rows))
    )
    return turn


def next_batch(ledger: Ledger, previous: int) -> int:
    """The earliest batch that waits. A unit without a batch joins its cluster's, or else this."""
    waiting, batch = ~ledger.assigned, ledger[BATCH]
    if ledger.setup.sae:
        fault = f"successive elimination forms its own batches, but {BATCH} is filled in"
        refuse(ledger.table, waiting & ledger.filled(BATCH), fault, "leave it missing")
        return previous + 1
    remedy = f"a unit that waits takes a batch from {previous + 1} on, or none to join the next"
    closed = waiting & ((batch <= previous) | (batch > LAST_BATCH))
    refuse(ledger.table, closed, f"{BATCH} is not one that is still to be assigned", remedy)
    rows = np.flatnonzero(waiting)
    blank = np.isnan(batch[rows])
    number = previous + 1 if blank.all() else int(np.nanmin(batch[rows]))
    if blank.any():
        turn = queue(ledger, rows)
        planned = np.full(len(rows), number)
        planned[turn[~blank]] = batch[rows[~blank]]
        ledger.put(BATCH, rows[blank], planned[turn[blank]])
    refuse_split_clusters(ledger, rows, batch, BATCH)
    return number


def scheduled(ledger: Ledger, plan: Plan) -> Plan:
    """The plan with the roster's size and the arms that are still in, where it needs them."""
    if plan.policy == ELIMINATION or ledger.setup.sae:
        horizon = len(set(ledger[CLUSTER].tolist())) if ledger.setup.cluster else len(ledger.table)
        plan = replace(plan, horizon=horizon, batch_sae=plan.batch_sae or ledger.setup.batches)
    if plan.policy == ELIMINATION:
        plan = replace(plan, among=plan.among or tuple(range(ledger.setup.arms)))
    return plan


def members(ledger: Ledger, plan: Plan) -> Ints:
    if not ledger.setup.sae:
        return np.flatnonzero(ledger[BATCH] == plan.batch)
    waiting = np.flatnonzero(~ledger.assigned)
    arms = len(plan.active) if plan.active else ledger.setup.arms
    size = plan.schedule.per_arm(plan.batch) * arms
    turn = queue(ledger, waiting)
    if plan.batch == 1 and size > turn.max() + 1:
        raise InputError(
            f"with sae the first batch takes {size:,} units or clusters, and the roster has "
            f"{turn.max() + 1:,}: raise batches()",
            Code.TOO_FEW_OBSERVATIONS,
        )
    rows = waiting[turn < size]
    ledger.put(BATCH, rows, plan.batch)
    return rows


def counted(ledger: Ledger, plan: Plan, rows: Ints) -> Plan:
    version = ledger.format.VERSION
    return replace(
        plan,
        units=len(rows),
        last=int(ledger[PLACE][rows].max(initial=0)),
        format=None if version == version1.VERSION else version,
    )


def name_strata(ledger: Ledger, rows: Ints, strata: LastingStrata) -> None:
    if STRATUM_NAME in ledger.values:
        ledger.put(STRATUM_NAME, rows, np.array(strata.keys, object)[strata.number[rows]])


class _Hashed(TableRerun):
    """Keeps the past batches as they were, and assigns the new ones by their hashes."""

    def __init__(
        self,
        log: OutcomeLog,
        past: Sequence[Batch],
        new: Sequence[Plan],
        strata: LastingStrata,
        variables: "LoggedVariables | None",
    ) -> None:
        plans = [as_passed(batch.plan) for batch in past]
        placement = placement_of(log.ledger, past, [*plans, *new], lambda: strata)
        if not new[-1].stopping:  # the past has been audited, and only its outcomes matter now
            plans = [Plan(GIVEN, x.seed, x.batch, covariates=x.covariates) for x in plans]
        super().__init__(log, past, [*plans, *new], placement, variables)
        self.ledger, self.log, self.strata, self.variables = log.ledger, log, strata, variables
        self.assigned: list[Batch] = []

    def available(self, batch: int) -> Floats | int:
        waiting = np.flatnonzero(~self.ledger.assigned) if self.ledger.setup.sae else ()
        if batch < len(self.record.batches) or not len(waiting):
            return 0  # only successive elimination asks
        return int(queue(self.ledger, np.asarray(waiting)).max()) + 1

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        has_ended = allocation.active is not None and not allocation.active.any()
        if batch >= len(self.record.batches) and not (has_ended or self.ledger.assigned.all()):
            self._assign(self.plans[batch], allocation)
        return super().counts(allocation, batch)

    def _assign(self, plan: Plan, allocation: Allocation) -> None:
        ledger, active, shares = self.ledger, allocation.active, allocation.shares[..., 0]
        if active is not None and (plan.among or not active.all()):
            plan = replace(plan, active=tuple(np.flatnonzero(active).tolist()))
        if ledger.format is version1 and would_break_a_tie(plan, shares[0], self.log):
            migrate(ledger)
            self.strata = current_strata(ledger)
        rows = members(ledger, plan)
        plan = replace(counted(ledger, plan, rows), by_unit=allocation.model is not None)
        if self.variables and plan.variables:
            self.variables.log(plan, rows)
            if allocation.model:
                self.variables.log_model(rows, allocation.model)

        row_of_shares = np.zeros(len(rows), np.intp)
        if ledger.setup.strata:
            within = self._number_strata(rows)
            if plan.targeted:
                shares = np.broadcast_to(shares, (len(self.strata.keys), shares.shape[1]))
                shares, row_of_shares = shares[self.strata.number[rows[firsts(within)]]], within
        text = as_text(plan)
        records = np.array([with_shares(text, own) for own in shares], object)
        # The draw goes by the probabilities as they read back, and so does any later check.
        batch = Batch(plan, rows, np.array([split_shares(record)[1] for record in records]))
        ledger.assign(rows, records[row_of_shares], drawn_arms(ledger, batch, self.variables))
        self.assigned.append(batch)

    def _number_strata(self, rows: Ints) -> Ints:
        """By their lowest keys, which no sorting or respelling of the table changes."""
        ledger, number = self.ledger, self.strata.number
        refuse_split_clusters(ledger, rows, number, "the stratum")
        order = rows[np.argsort(ledger[KEY][rows])]
        ledger.put(STRATUM, order, coded(number[order])[0] + 1)
        name_strata(ledger, rows, self.strata)
        return ledger[STRATUM][rows].astype(np.intp) - 1


def assign(
    log: OutcomeLog,
    past: Sequence[Batch],
    new: Sequence[Plan],
    strata: LastingStrata,
    variables: "LoggedVariables | None" = None,
) -> tuple[list[Batch], Status]:
    """The next batches, from the outcomes in the log. There are none if a rule is met first."""
    ledger = log.ledger
    new = [as_read_back(scheduled(ledger, plan)) for plan in new]
    if new[-1].targeted and len(strata.keys) > MOST_TARGETED:
        raise InputError(
            f"targeted takes at most {MOST_TARGETED:,} strata, and the roster has "
            f"{len(strata.keys):,}",
            Code.BAD_DATA,
        )
    if variables and new[-1].variables:
        variables.learn_of(new[-1])
        variables.log(new[-1], np.flatnonzero(ledger.assigned))
    hashed = _Hashed(log, past, new, strata, variables)
    *_, last = hashed.steps()
    return hashed.assigned, last.status
