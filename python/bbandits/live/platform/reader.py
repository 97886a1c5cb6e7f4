"""Reads an experiment from a survey platform's export and the log of bbandits_next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.arrays import Floats, Ints
from bbandits.engine.replay import observed_shares
from bbandits.errors import InputError
from bbandits.io.names import find_name
from bbandits.io.outcomes import Coding
from bbandits.live.checks import check_outcomes
from bbandits.live.mechanism import as_planned, if_decided_alike, with_design
from bbandits.live.platform import fit
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import Entry
from bbandits.live.platform.timing import UNSETTLED, first_known
from bbandits.live.records import GIVEN, INITIAL, Plan
from bbandits.live.rows import by_value
from bbandits.model.experiment import Experiment
from bbandits.model.learnt import Learnt
from bbandits.model.sample import Strata
from bbandits.model.units import Units

MOST_ADJUSTED = 100  # batches: the versions of their outcomes grow with the square
_KEEP_OUTCOMES = (
    "If you have cleaned the outcomes since, keep every row, leave {} as it was, and analyse a "
    "cleaned copy of that variable"
)


def read_platform(units: Units, log: Sequence[Entry], coding: Coding) -> Experiment:
    """A log that does not fit the rows is refused."""
    last = log[-1]
    export, entries, changed = _export(units, log, coding)
    names = list(map(export.own_name, export.arms))
    arms = np.array([names.index(name) for name in units.arms.names])
    plans, shares = _plans(export, entries)

    def of_people(values: NDArray[Any]) -> NDArray[Any]:
        by_row = np.zeros(len(units.table), values.dtype)
        by_row[export.rows] = values
        return by_row[units.rows]

    strata = None
    if last.strata_by:
        strata = Strata(of_people(export.stratum), len(export.strata), export.strata)
    is_adjusted = any(plan.covariates for plan in plans)
    calls = first_known(export, entries, are_alike=not is_adjusted)
    since = np.zeros_like(export.arm) if calls is None else np.maximum(calls - 1, 0)
    learnt = Learnt(of_people(export.reward), of_people(since))
    experiment = as_planned(units, plans, strata)
    experiment = with_design(experiment, plans, arms, shares, learnt, last.strata_by)

    caveats = list(experiment.caveats)
    if plans[0].policy == INITIAL:
        caveats.append("The log begins with batch 2, and the test takes batch 1 for an even split.")
    if not learnt.is_of(units.outcome.values):
        caveats.append(
            f"The policy learned from {export.reward_name}, so the test's null is that no "
            "arm changes that either."
        )
    if changed:
        caveats.append(f"At least {changed} outcomes have changed since the log saw them.")
    ending = " ".join(sentence for entry in entries for sentence in entry.decisions)
    experiment = replace(experiment, caveats=caveats, ending=ending, planned=last.planned or 0)
    if (mechanism := experiment.mechanism) is None:
        return experiment
    if calls is None:
        return replace(experiment, mechanism=None, obstacle=UNSETTLED)
    design = replace(mechanism.design, assignment=entries[-1].assignment)
    experiment = replace(experiment, mechanism=replace(mechanism, design=design))
    if is_adjusted:
        experiment = _adjusted(experiment, export, plans, shares, since)
    return if_decided_alike(experiment, (arm for entry in entries for arm in entry.dropped))


def _adjusted(
    experiment: Experiment,
    export: Export,
    plans: Sequence[Plan],
    shares: Sequence[Floats],
    since: Ints,
) -> Experiment:
    """Each call adjusted all that it knew afresh. The log holds no covariate, so it cannot tell
    whether they have changed since; the probabilities can.
    """
    from bbandits.live.adjusted import Adjusted

    def without(obstacle: str) -> Experiment:
        return replace(experiment, mechanism=None, obstacle=obstacle)

    mechanism = experiment.mechanism
    assert mechanism
    if len(plans) > MOST_ADJUSTED:
        return without(f"with covariates, a log is run again for at most {MOST_ADJUSTED} batches.")
    batches = list(by_value(export.batch).values())
    known: list[dict[int, Floats]] = [{} for _ in batches]
    try:
        for time, plan in enumerate(plans):
            seen = np.where((since > 0) & (since <= time), export.reward, np.nan)
            seen = export.adjusted(seen, plan.covariates)
            for own, people in zip(known[:time], batches, strict=False):
                own[time] = seen[people]
    except InputError as error:
        return without(f"the policy read covariates, but {error}.")
    people = np.searchsorted(export.rows, experiment.units.positions)
    learnt = Adjusted.of(Learnt(export.reward, since), batches, known).among(people)
    mechanism = replace(mechanism, learnt=learnt)
    again = observed_shares(mechanism.design, experiment.record(mechanism))[..., 0]
    if any((np.abs(x - y) > fit.PERCENT).any() for x, y in zip(again, shares, strict=True)):
        return without("with the covariates as they stand now, the log's probabilities differ.")
    return replace(experiment, mechanism=mechanism)


def _export(units: Units, log: Sequence[Entry], coding: Coding) -> tuple[Export, list[Entry], int]:
    """In the log's order of arms; the entries that had a say; and the outcomes that changed."""
    last, table = log[-1], units.table
    # The outcome that is analysed need not be the one that the calls learnt from.
    logged = find_name(table.names, last.outcome) if last.batches else None
    steering = logged or units.outcome.name
    if not units.batches.column:
        raise InputError("log() needs the variable of batches, after the outcome and the arm")
    names = steering, units.arms.column, units.batches.column
    export = Export.as_logged(table, names, last, units.people.id_name, coding)
    fit.check_names(log, export)
    done = len(export.batches)
    if last.plan.stop and done >= last.plan.batch:
        raise fit.misfit(
            f"the experiment stopped before batch {export.batches[last.plan.batch - 1]}. "
            "Leave out the batches from there on"
        )
    whole = export.with_arms(last.arms)
    changed = fit.changed_outcomes(log, whole, _KEEP_OUTCOMES.format(steering))
    # An entry for a batch that never ran has no say, nor have the arms that it added.
    entries = [entry for entry in log if entry.plan.batch <= done or entry.plan.stop]
    if not entries:
        raise fit.misfit("it begins after their last batch")
    fit.check_arms(entries[-1].arms, export)
    check_outcomes(table, steering, export.by_row(), all(x.plan.binary for x in entries))
    return export.with_arms(entries[-1].arms), entries, changed


def _plans(export: Export, entries: Sequence[Entry]) -> tuple[list[Plan], list[Floats]]:
    """A first batch that needed no call is taken to have been split evenly, if it looks so."""
    first, arms = entries[0].plan, len(entries[0].arms)
    even = ((np.arange(len(export.arms)) < arms) / arms)[None]
    if (
        first.batch == 2
        and not first.among
        and not fit.unlike_shares(export, 0, even.repeat(len(export.strata), 0))
    ):
        plans, shares = [Plan(INITIAL, 0, 1)], [even]
    else:
        plans = [Plan(GIVEN, 0, batch, among=first.among) for batch in range(1, first.batch)]
        shares = [even * np.nan] * len(plans)
    fit.check_shares(export, entries)
    for entry in entries:
        plans.append(plan := entry.plan)
        if not plan.stop:
            shares.append(fit.logged_shares(entry, export)[: None if plan.targeted else 1])
    return plans, shares
