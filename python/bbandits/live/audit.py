"""Checks a table against its own records, and recomputes every past assignment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.allocation import Allocation
from bbandits.errors import Code, InputError
from bbandits.live import columns as names
from bbandits.live.columns import (
    ARM,
    ARM_FROM_0,
    BATCH,
    CLUSTER,
    KEY,
    PLACE,
    RULE,
    STOP,
    STRATUM,
)
from bbandits.live.formats import FORMATS, version1
from bbandits.live.ledger import RESTORE, Ledger, read_column
from bbandits.live.looks import with_room
from bbandits.live.migration import broke_a_tie
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.records import GIVEN, Batch, Plan, from_text, split_shares
from bbandits.live.rerun import Rerun
from bbandits.live.rows import by_value, coded, firsts, refuse, refuse_repeats
from bbandits.live.strata import MOST_TARGETED, LastingStrata, logged_strata
from bbandits.model.learnt import Placement
from bbandits.model.stopping import Reason, Status

# The linear model's code is imported only for a table that uses it.
if TYPE_CHECKING:
    from bbandits.live.variables import LoggedVariables

# Room for seven digits in a column, and for another release's probabilities of being best.
_ROUNDING, _KERNEL, _TARGETED_KERNEL = 1e-6, 1e-5, 0.01
_KEEP_ROWS = "an assigned unit stays in the table, with its outcome missing if it has left"


def read_batches(ledger: Ledger) -> list[Batch]:
    """The assigned batches in order, once no row has been edited, repeated or deleted."""
    _check_rows(ledger)
    table, batches = ledger.table, logged_batches(ledger)
    for earlier, (plan, rows, _) in pairwise(batches):
        if plan.batch == earlier.plan.batch:
            refuse(table, rows, f"batch {plan.batch} comes from another copy of the table", RESTORE)

    previous = 0
    for plan, rows, _ in batches:
        moved = ledger[BATCH][rows] != plan.batch
        refuse(table, rows[moved], f"{BATCH} has been edited", f"it was {plan.batch}")
        if plan.after != previous:
            raise _deleted(plan.after)
        found = np.count_nonzero(ledger[PLACE][rows] <= plan.last)
        if found != plan.units:
            raise InputError(
                f"batch {plan.batch} was assigned with {plan.units:,} rows, and now has "
                f"{found:,}; {_KEEP_ROWS}",
                Code.BAD_DATA,
            )
        previous = plan.batch
    if (stop := logged_stop(ledger)) and stop.after != previous:
        raise _deleted(stop.after)
    return batches


def _deleted(batch: int) -> InputError:
    return InputError(f"batch {batch} has been deleted; {_KEEP_ROWS}", Code.BAD_DATA)


def logged_batches(ledger: Ledger) -> list[Batch]:
    """The batches in order, as their records stand. Of a part of the table, some may be partial."""
    assigned = np.flatnonzero(ledger.assigned)
    record, texts = coded(ledger[RULE][assigned])
    parts = list(map(split_shares, texts))
    plan_of_record, plans = coded(np.array([plan for plan, _ in parts], object))
    batches = []
    for at, places in by_value(plan_of_record[record]).items():
        plan, rows, own = from_text(Plan, plans[at]), assigned[places], record[places]
        stratum = np.zeros(len(rows), np.intp)
        if plan.targeted:
            stratum = np.nan_to_num(ledger[STRATUM][rows], nan=1).clip(1, plan.units) - 1
            stratum = stratum.astype(np.intp)
        usual = own[np.minimum(firsts(stratum), len(own) - 1)]
        fault = f"batch {plan.batch} comes from another copy of the table"
        refuse(ledger.table, rows[own != usual[stratum]], fault, RESTORE)
        shares = None if plan.policy == GIVEN else np.array([parts[i][1] for i in usual])
        batches.append(Batch(plan, rows, shares))
    return sorted(batches, key=lambda batch: batch.plan.batch)


def logged_stop(ledger: Ledger) -> Plan | None:
    """The look at which a rule was met."""
    if not ledger.setup.stopped:
        return None
    rows = np.flatnonzero(ledger.filled(KEY))
    texts = ledger[STOP][rows]
    refuse(ledger.table, rows[texts != texts[0]], f"{STOP} differs from the first row's", RESTORE)
    return from_text(Plan, texts[0])


def _check_rows(ledger: Ledger) -> None:
    table, old = ledger.table, ledger.filled(KEY)
    newcomer = (
        "in the row of a unit that joins, leave the arms, probabilities and bb_ columns empty"
    )
    rows = np.flatnonzero(old)
    if not old.all():
        filled = [ledger.filled(name) for name in ledger.values if name != BATCH]
        keyless = ~old & np.logical_or.reduce(filled)
        refuse(table, keyless, f"{KEY} is missing", f"{RESTORE}; or, {newcomer}")
    refuse(table, old & ~ledger.filled(names.FORMAT), f"{names.FORMAT} is missing", RESTORE)

    broken = ledger.broken(rows)
    if len(broken):
        arms = ledger.arms_by_check_number(broken)
        if (arms <= ledger.setup.arms).all():
            first = f"row {table.row_numbers(broken[:1])[0]} had "
            first += f"{ARM} {arms[0]:.0f}" if arms[0] else "no arm yet"
            refuse(table, broken, "the arm has been edited", first)
        refuse(table, broken, "an audit column (bb_) has been edited", RESTORE)
    agree = np.isclose(ledger[ARM], ledger[ARM_FROM_0] + 1, rtol=0, atol=0, equal_nan=True)
    refuse(table, ~agree, f"{ARM_FROM_0} has been edited", f"it is {ARM} less 1")
    keys = ledger[KEY].copy()
    keys[~old] = np.flatnonzero(~old)
    refuse_repeats(table, keys, f"the key {KEY}", newcomer)


def drawn_arms(ledger: Ledger, batch: Batch, variables: "LoggedVariables | None") -> Ints:
    plan, rows, shares = batch
    if plan.by_unit and variables:
        return variables.drawn_arms(batch)
    assert shares is not None
    unit, keys = ledger.units(rows)
    strata = ledger[STRATUM][rows] if ledger.setup.strata else np.ones(len(rows))
    format = FORMATS[plan.format or version1.VERSION]
    return format.draw(plan, shares, keys, strata[firsts(unit)].astype(np.int64))[unit]


def logged_variables(ledger: Ledger, batches: Sequence[Batch]) -> "LoggedVariables | None":
    if not ledger.setup.variables:
        return None
    from bbandits.live.variables import LoggedVariables

    return LoggedVariables(ledger, batches)


class TableRerun(Rerun):
    """Of a table's `batches`, which are those of the first `plans`."""

    def __init__(
        self,
        log: OutcomeLog,
        batches: Sequence[Batch],
        plans: Sequence[Plan],
        placement: Placement,
        variables: "LoggedVariables | None",
    ) -> None:
        learnt, rows = log.learnt([plan.batch for plan in plans]), placement.batches
        if variables and any(plan.covariates for plan in plans):
            from bbandits.live.adjusted import as_they_came

            learnt = as_they_came(learnt, rows, plans, variables.matrix)

        def moderators(names: Sequence[str], at: int) -> Floats:
            assert variables
            return variables.moderators(names, batches[at].plan, rows[at])

        super().__init__(plans, placement, learnt, log.ledger.setup.sae, moderators)


def placement_of(
    ledger: Ledger,
    batches: Sequence[Batch],
    plans: Sequence[Plan],
    read_strata: Callable[[], LastingStrata],
) -> Placement:
    """The strata count where a policy or a rule has to know them. Very many are pooled."""
    setup, stratum, cluster = ledger.setup, np.zeros(len(ledger.table), np.intp), None
    if setup.strata and any(plan.reads_strata for plan in plans):
        strata = read_strata()
        if any(plan.targeted for plan in plans) or len(strata.keys) <= MOST_TARGETED:
            stratum = strata.number
    if setup.cluster:
        cluster = coded(ledger[CLUSTER], ordered=True)[0]
    # In the roster's order, so that sorting the table changes no sum.
    rows = [x.rows[np.argsort(ledger[PLACE][x.rows], kind="stable")] for x in batches]
    arm = np.nan_to_num(ledger[ARM_FROM_0]).astype(np.intp)
    return Placement(rows, stratum, arm, (int(stratum.max()) + 1, setup.arms), cluster)


class Audit:
    """Recomputes each batch's probabilities from what it knew, and each arm from its hash."""

    def __init__(self, log: OutcomeLog, batches: Sequence[Batch]) -> None:
        self.ledger, self.log, self.batches = (ledger := log.ledger), log, batches
        self.stop = logged_stop(ledger)
        self.plans = [batch.plan for batch in batches] + ([self.stop] if self.stop else [])
        orphans = ~np.isin(log.since, [0, *(plan.batch for plan in self.plans)])
        if orphans.any():
            raise _deleted(log.since[orphans].min())
        self.placement = placement_of(ledger, batches, self.plans, lambda: logged_strata(ledger))
        self.variables = logged_variables(ledger, batches)
        plans = list(map(with_room, self.plans))
        self.rerun = TableRerun(log, batches, plans, self.placement, self.variables)

    def run(self) -> Status:
        """Refuse a table that fails. The answer is what the stopping rule has decided."""
        ledger, status = self.ledger, Status.at_start(self.ledger.setup.arms, 1)
        wrong = np.zeros(len(ledger.table), bool)
        for number, step in enumerate(self.rerun.steps() if self.plans else ()):
            if number < len(self.batches) and self.plans[number].policy != GIVEN:
                batch = self.batches[number]
                if status.ended[0]:
                    fault = f"the stopping rule had been met, but batch {batch.plan.batch} follows"
                    refuse(ledger.table, batch.rows, fault, RESTORE)
                self._check_allocation(number, step.allocation)
                wrong[batch.rows] = drawn_arms(ledger, batch, self.variables) != ledger.arms(
                    batch.rows
                )
            status = step.status
        refuse(ledger.table, wrong, "the arm differs from the one that the seed gives", RESTORE)
        for name, logged in ledger.probabilities():
            same = np.isclose(read_column(ledger.table, name), logged, 0, _ROUNDING, equal_nan=True)
            refuse(
                ledger.table,
                ~same,
                f"{name} has been edited",
                f"{RULE} holds the true values" if ledger.personal is None else RESTORE,
            )
        if self.stop and self.stop.stop != Reason(status.reason[0]).name.lower():
            raise InputError(
                f"the stop for {self.stop.stop} in {STOP} does not follow from the outcomes; "
                + RESTORE,
                Code.BAD_DATA,
            )
        return status

    def _check_allocation(self, number: int, allocation: Allocation) -> None:
        plan, rows, logged = self.batches[number]
        assert logged is not None
        shares = self._as_logged(number, allocation.shares)
        error = np.abs(shares - logged).max(axis=1)
        room = _TARGETED_KERNEL if plan.targeted else _KERNEL
        if error.max() > room and plan.policy == "exploration":
            # Its shares are p(1 - p) over their sum, which magnifies any error in p as an arm wins.
            best = self._as_logged(number, self._chances_of_being_best[number])
            best = best[:, int("control" in plan.settings) :]
            best = best / best.sum(axis=1, keepdims=True)
            error *= (best * (1 - best)).mean(axis=1)
        follows = error.max() <= room or broke_a_tie(plan, logged[0], shares[0], self.log)
        if plan.active and allocation.active is not None:
            follows &= plan.active == tuple(np.flatnonzero(allocation.active))
        if plan.by_unit or allocation.model:
            model = plan.by_unit and self.variables and self.variables.model(self.batches[number])
            follows &= bool(model and model.agrees_with(allocation.model))
        if not follows:
            fault = f"the probabilities of batch {plan.batch} do not follow from its outcomes"
            refuse(self.ledger.table, rows, fault, RESTORE)

    def _as_logged(self, number: int, shares: Floats) -> Floats:
        """For the strata in that batch, and the arms that there were then."""
        _, rows, logged = self.batches[number]
        assert logged is not None
        if len(shares) > 1:
            within = self.ledger[STRATUM][rows].astype(np.intp) - 1
            shares = shares[self.placement.stratum[rows[firsts(within)]]]
        return shares[:, : logged.shape[1], 0]

    @cached_property
    def _chances_of_being_best(self) -> list[Floats]:
        plain = [
            replace(x, policy="thompson", settings={**x.settings, "clipping": 0.0, "mix": 0.0})
            if x.policy == "exploration"
            else x
            for x in self.rerun.plans
        ]
        return [step.allocation.shares for step in self.rerun.steps(plain)]
