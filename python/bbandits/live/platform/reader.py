"""Reads an experiment from a survey platform's export and the log of bbandits_next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.replay import observed_shares
from bbandits.errors import InputError
from bbandits.io.names import find_name
from bbandits.io.outcomes import Coding
from bbandits.live.checks import check_outcomes
from bbandits.live.mechanism import as_planned, if_decided_alike, obstructed, with_design
from bbandits.live.platform import fit
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import Entry
from bbandits.live.platform.timing import UNSETTLED, first_known
from bbandits.live.records import GIVEN, INITIAL, Plan
from bbandits.model.experiment import Experiment
from bbandits.model.learnt import Learnt
from bbandits.model.sample import Strata
from bbandits.model.units import Units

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
    people, strata = np.searchsorted(export.rows, units.positions), None
    if last.strata_by:
        strata = Strata(export.stratum[people], len(export.strata), export.strata)
    is_adjusted = any(plan.covariates for plan in plans)
    calls = first_known(export, entries, are_alike=not is_adjusted)
    since = np.zeros_like(export.arm) if calls is None else np.maximum(calls - 1, 0)
    learnt, experiment = (
        Learnt(export.reward[people], since[people]),
        as_planned(units, plans, strata),
    )
    experiment = with_design(
        experiment, plans, arms, shares, learnt, last.strata_by, export.reward_name
    )

    caveats = list(experiment.caveats)
    if plans[0].policy == INITIAL:
        caveats.append("The log begins with batch 2, and the test takes batch 1 for an even split.")
    if changed:
        caveats.append(f"At least {changed} outcomes have changed since the log saw them.")
    ending = " ".join(sentence for entry in entries for sentence in entry.decisions)
    experiment = replace(experiment, caveats=caveats, ending=ending, planned=last.planned or 0)
    if (mechanism := experiment.mechanism) is None:
        return experiment
    if calls is None:
        return obstructed(experiment, UNSETTLED)
    design = replace(mechanism.design, assignment=entries[-1].assignment)
    mechanism = replace(mechanism, design=design)
    if is_adjusted:
        from bbandits.live.adjusted import at_each_call

        try:
            adjusted = at_each_call(
                Learnt(export.reward, since), export.placement.batches, plans, export.adjusted
            )
        except InputError as error:
            return obstructed(experiment, f"the policy read covariates, but {error}.")
        mechanism = replace(mechanism, learnt=adjusted.among(people))
        # The log holds no covariate, so only its probabilities can tell whether one has changed.
        again = observed_shares(design, experiment.record(mechanism))[..., 0]
        if any((np.abs(x - y) > fit.PERCENT).any() for x, y in zip(again, shares, strict=True)):
            return obstructed(
                experiment, "with today's covariates, the log's probabilities differ."
            )
    dropped = (arm for entry in entries for arm in entry.dropped)
    return if_decided_alike(replace(experiment, mechanism=mechanism), dropped)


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
