"""A live experiment's table: opened only if it passes the audit, then moved on a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Ints
from bbandits.errors import InputError
from bbandits.io.column import Table
from bbandits.io.outcomes import Coding
from bbandits.live import assign, audit, coding, roster
from bbandits.live.checks import MOST_UNCONFIRMED, check_outcomes, refuse_after_last_look
from bbandits.live.columns import KEY, OUTCOME, STOP
from bbandits.live.ledger import Ledger
from bbandits.live.migration import make_room
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.records import Batch, Plan, Setup, as_text
from bbandits.live.rows import refuse
from bbandits.live.strata import current_strata
from bbandits.model.stopping import Reason

NOBODY_WAITS = "every unit has its arm: no batch is left to assign"


@dataclass(frozen=True)
class Progress:
    """What one update did. The arrays hold rows."""

    batch: Batch | None  # None if the experiment has stopped, or people only joined clusters
    joined: Ints
    arrived: Ints
    corrected: Ints
    is_migrated: bool = False
    renamed: Sequence[tuple[int, str, str]] = ()  # an arm from 0, its earlier label and its new one
    unknown: Sequence[tuple[str, int]] = ()  # a variable, with its values that count as the average


class LiveTable:
    def __init__(
        self, table: Table, reward: str, stated: Coding, only_checks: bool, minimize: bool | None
    ) -> None:
        """`minimize` is None where the direction carries over."""
        self.ledger = Ledger.read(table)
        self.batches = audit.read_batches(self.ledger)
        self._ids = roster.check_ids(self.ledger)
        self._clusters = roster.check_clusters(self.ledger)
        self.log = OutcomeLog(self.ledger)
        checked = audit.Audit(self.log, self.batches)
        self.status, self.stop, self._variables = checked.run(), checked.stop, checked.variables
        if reward in self.ledger.names:
            raise InputError(f"name the outcome first; {reward} is one of the experiment's columns")
        self.reward_name = reward
        self.coding = coding.carried(stated, self.ledger.setup.coding)
        if only_checks:
            outcome = coding.as_logged(self.log, table, reward, self.coding)
        else:
            if minimize is None:
                minimize = bool(self.plans) and self.plans[-1].minimize
            outcome = coding.read_reward(table, reward, self.coding, minimize)
        _, self.reward, self.notes = outcome

    @property
    def plans(self) -> list[Plan]:
        return [batch.plan for batch in self.batches] + ([self.stop] if self.stop else [])

    @property
    def is_over(self) -> bool:
        return bool(self.stop or self.ledger.assigned.all())

    def verify_outcomes(self) -> None:
        refuse(
            self.ledger.table,
            self.log.changed(self.reward),
            f"every assignment follows from the outcomes in {OUTCOME}, but {self.reward_name} "
            "has changed since an update used it,",
            "no update is left to log a correction, so keep corrected outcomes in another column"
            if self.is_over
            else "the next update logs such a change as a correction",
        )

    def advance(
        self, next_plan: Callable[[], tuple[Plan, Setup]], has_rule: bool, amend: bool
    ) -> Progress:
        """Enrol the rows that have been added, apply the rule, and assign the next batch."""
        nobody = np.zeros(0, np.intp)
        if self.stop:
            return Progress(None, nobody, nobody, nobody)
        joined = roster.enrol(self.ledger, self._ids, self._clusters)
        if not self.is_over or (has_rule and not len(joined)):
            progress = self._assign(*next_plan(), joined, amend)
        elif len(joined):
            progress = Progress(None, joined, nobody, nobody)
        else:
            raise InputError(NOBODY_WAITS)
        self.ledger.seal()
        return progress

    def _assign(self, plan: Plan, setup: Setup, joined: Ints, amend: bool) -> Progress:
        ledger, format = self.ledger, self.ledger.format
        if self.is_over and (setup.arms, setup.labels) != (ledger.setup.arms, ledger.setup.labels):
            raise InputError(NOBODY_WAITS)
        early = ~np.isnan(self.reward) & ~ledger.assigned
        fault = f"{self.reward_name} is filled in before the unit has an arm"
        refuse(ledger.table, early, fault, "leave it missing")
        check_outcomes(ledger.table, self.reward_name, self.reward, plan.binary)
        after = self.batches[-1].plan.batch if self.batches else 0
        plan = replace(plan, batch=assign.next_batch(ledger, after), after=after)
        corrected = self.log.changed(self.reward)
        if len(corrected) > MOST_UNCONFIRMED and not amend:
            refuse(
                ledger.table,
                corrected,
                f"{self.reward_name} has changed or is gone since an update used it,",
                f"{OUTCOME} holds the earlier values. Look for a column that was sorted alone or a "
                "merge that went wrong; if the changes are meant, specify amend",
            )
        arrived = np.setdiff1d(self.log.record(self.reward, plan.batch), corrected, True)
        make_room(ledger, plan, setup)
        renamed = _renamed(ledger.setup, setup)
        ledger.restate(setup)
        variables = self._variables or audit.logged_variables(ledger, self.batches)
        strata = current_strata(ledger)
        new, self.status = assign.assign(self.log, self.batches, [plan], strata, variables)
        self.batches += new
        if self.status.ended[0]:
            self._log_stop(plan)
        elif new:
            refuse_after_last_look(plan, len(self.batches) - 1)
        is_migrated = ledger.format is not format
        batch, unknown = (
            new[0] if new else None,
            list((+variables.unknown).items()) if variables else [],
        )
        return Progress(batch, joined, arrived, corrected, is_migrated, renamed, unknown)

    def _log_stop(self, plan: Plan) -> None:
        """In every row, so that it outlasts the units that will now never be assigned."""
        ledger = self.ledger
        plan = assign.counted(ledger, assign.scheduled(ledger, plan), np.zeros(0, np.intp))
        self.stop = replace(plan, stop=Reason(self.status.reason[0]).name.lower())
        ledger.restate(replace(ledger.setup, stopped=True))
        ledger.put(STOP, np.flatnonzero(ledger.filled(KEY)), as_text(self.stop))


def _renamed(before: Setup, after: Setup) -> list[tuple[int, str, str]]:
    pairs = zip(before.labels or [""] * before.arms, after.labels or (), strict=False)
    return [(arm, old, new) for arm, (old, new) in enumerate(pairs) if old != new]
