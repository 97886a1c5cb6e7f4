"""Reads an experiment from a live table, or from some of its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.io.names import find_name
from bbandits.io.outcomes import Coding
from bbandits.live import audit
from bbandits.live.columns import ARM, ARM_FROM_0, BATCH, DESIGN, STRATUM
from bbandits.live.ledger import Ledger, read_setup
from bbandits.live.mechanism import as_planned, if_decided_alike, obstructed, with_design
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.personal import with_own_probabilities
from bbandits.live.records import GIVEN, Batch, Plan, decided
from bbandits.live.rows import firsts, named
from bbandits.live.strata import MOST_TARGETED, logged_strata
from bbandits.model.experiment import Experiment
from bbandits.model.learnt import Learnt
from bbandits.model.sample import Strata
from bbandits.model.units import Units


def is_live(table: Table) -> bool:
    return find_name(table.names, DESIGN) is not None


def logged_coding(table: Table) -> Coding:
    return read_setup(table).coding


def began_elsewhere(table: Table) -> bool:
    """Whether the table took over batches whose design it does not know."""
    return any(batch.plan.policy == GIVEN for batch in audit.logged_batches(Ledger.read(table)))


def read_roster(units: Units, needs_design: bool = False) -> Experiment:
    """The user's own columns may pool the arms, say. Then only the design itself is lost."""
    experiment = Experiment(units)
    try:
        roster = _Roster(units)
        experiment = roster.as_planned()
        experiment = roster.with_design(experiment)
    except InputError as error:
        if needs_design:
            raise
        experiment = replace(experiment, mismatch=f"{error}.", obstacle=f"{error}.")
    return with_own_probabilities(experiment)


class _Roster:
    def __init__(self, units: Units) -> None:
        self.units, self.ledger = units, (ledger := Ledger.read(units.table))
        logged = {batch.plan.batch: batch for batch in audit.logged_batches(ledger)}
        held = np.unique(ledger[BATCH][units.rows][ledger.assigned[units.rows]]).tolist()
        if not held or not logged.keys() >= set(held):
            raise InputError(f"{BATCH} has been edited since it was assigned", Code.BAD_DATA)
        self.batches = [logged[number] for number in held]
        self.plans: list[Plan] = [batch.plan for batch in self.batches]
        stop = audit.logged_stop(ledger)
        if stop and stop.after == held[-1]:  # else the rows end before the stop
            self.plans.append(stop)
        self.stratum, self.stratum_names = self._strata()
        self.log, self.status, self.fault = OutcomeLog(ledger), None, ""
        try:
            self.audit = audit.Audit(self.log, audit.read_batches(ledger))
            self.status = self.audit.run()
        except InputError as error:
            self.fault = f"it needs the whole table, unedited, but {error}."

    def _strata(self) -> tuple[Ints | None, Sequence[str]]:
        """Each row's, and their names. Where there are none, a number lasts for one batch only."""
        ledger = self.ledger
        if not ledger.setup.strata:
            return None, ()
        within = np.nan_to_num(ledger[STRATUM], nan=1).astype(np.intp) - 1
        try:
            lasting = logged_strata(ledger)
        except InputError:  # a table of version 1 whose own columns have been dropped
            return within, ()
        if not any(batch.plan.targeted for batch in self.batches):
            drawn = [batch.rows for batch in self.batches if batch.shares is not None]
            merged = any(len(set(lasting.number[x])) < len(set(within[x])) for x in drawn)
            if merged or len(lasting.keys) > MOST_TARGETED:
                return within, ()
        return lasting.number, lasting.names

    def as_planned(self) -> Experiment:
        units, setup, strata = self.units, self.ledger.setup, None
        if self.stratum is not None:
            number, names = units.heads(self.stratum[units.rows]), self.stratum_names
            strata = Strata(number, len(names) or int(number.max()) + 1, names)
        experiment = as_planned(units, self.plans, strata)
        to_come, last = int(not self.ledger.assigned.all()), self.batches[-1].plan.batch
        if to_come or (last < setup.batches and not setup.sae):
            to_come = max((experiment.rule.looks if experiment.rule else setup.batches) - last, 1)
        planned = len(units.batches) + to_come
        experiment = replace(experiment, planned=planned, sizes_followed_results=setup.sae)
        return replace(experiment, ending=self._ending(experiment, {}))

    def _ending(self, experiment: Experiment, names: dict[int, str]) -> str:
        if self.status is None:
            stop = self.plans[-1].stop
            return f"The experiment stopped for {stop}." if stop else ""
        setup = self.ledger.setup
        arms = setup.labels or [names.get(arm, str(arm)) for arm in range(setup.arms)]
        return " ".join(decided(experiment.rule, self.status, arms))

    def with_design(self, experiment: Experiment) -> Experiment:
        units, ledger, setup = self.units, self.ledger, self.ledger.setup
        if units.weight is not None:
            raise InputError("the table logs a unit in each row, and these rows stand for several")
        units.require_order("the logged design")
        batch, arm = np.divmod(units.cell, len(units.arms))
        arms = self._matched(units.arms.column, arm, ARM_FROM_0).astype(np.intp)
        if (np.diff(self._matched(units.batches.column, batch, BATCH)) < 0).any():
            raise InputError(
                f"{units.batches.column} puts the batches in another order than {BATCH}, in "
                "which they were assigned",
                Code.BAD_DATA,
            )
        if setup.labels and not any(units.arms.labels):
            labels = [setup.labels[k] for k in arms]
            units = replace(units, arms=replace(units.arms, labels=labels))
        ending = self._ending(experiment, dict(zip(arms.tolist(), units.arms.names, strict=True)))
        experiment = replace(experiment, units=units, ending=ending)
        shares, source = (
            list(map(self._shares, self.batches)),
            f"outcomes that differ from {units.outcome.name}",
        )
        experiment = with_design(
            experiment, self.plans, arms, shares, self._learnt(), setup.strata or (), source
        )
        if len(edited := ledger.broken(units.positions)):
            fault = f"the arm or an audit column has been edited in {named(units.table, edited)}."
            experiment = replace(experiment, shares=None, mismatch=fault)
        if self.status is None:
            return obstructed(experiment, self.fault)
        if experiment.mechanism and any(plan.covariates for plan in self.plans):
            adjusted = self.audit.rerun.learnt.among(units.rows)  # type: ignore[attr-defined]
            experiment = replace(
                experiment, mechanism=replace(experiment.mechanism, learnt=adjusted)
            )
        if not (experiment.rule and experiment.rule.efficacy):  # the audit is strict on the rest
            return experiment
        return if_decided_alike(experiment, np.flatnonzero(self.status.dropped))

    def _matched(self, name: str, positions: Ints, logged: str) -> Floats:
        """The logged value at each position, once the user's column groups the rows alike."""
        values = self.ledger[logged][self.units.rows]
        distinct = values[firsts(positions)]
        if not np.array_equal(values, distinct[positions]) or len(set(distinct)) < len(distinct):
            raise InputError(
                f"the logged design assigned {ARM} and {ARM_FROM_0} by {BATCH}, but {name} groups "
                f"the rows otherwise than {logged}",
                Code.BAD_DATA,
            )
        return distinct

    def _shares(self, batch: Batch) -> Floats:
        (plan, rows, logged), arms = batch, self.ledger.setup.arms
        if logged is None:
            return np.full((1, arms), np.nan)
        logged = np.pad(logged, [(0, 0), (0, arms - logged.shape[1])])
        if not plan.targeted or self.stratum is None:
            return logged
        # A stratum that has no unit in the batch has no record, and its row is never read.
        shares = logged.mean(axis=0, keepdims=True).repeat(len(self.stratum_names), axis=0)
        shares[self.stratum[rows]] = logged[self.ledger[STRATUM][rows].astype(np.intp) - 1]
        return shares

    def _learnt(self) -> Learnt:
        units, learnt = self.units, self.log.learnt([plan.batch for plan in self.plans])
        outcome = np.full(len(units.table), np.nan)
        outcome[units.rows] = units.outcome.values
        # The log has fifteen digits, and the outcome may have been rounded on its way since.
        values = learnt.values if len(self.log.changed(outcome)) else outcome + 0 * learnt.values
        learnt.earlier[0] = np.searchsorted(units.positions, learnt.earlier[0])
        return Learnt(values[units.rows], learnt.since[units.rows], learnt.earlier)
