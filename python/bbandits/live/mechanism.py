"""What the records of a table, and those of a log, say of an experiment's design."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.loop import play
from bbandits.engine.replay import Observed
from bbandits.io.names import find_name
from bbandits.io.variables import FACTOR
from bbandits.live.logged import arms_in, logged_design
from bbandits.live.records import GIVEN, INITIAL, Plan, last_rule
from bbandits.model.experiment import RESHAPED, Experiment, Mechanism
from bbandits.model.learnt import Learnt
from bbandits.model.sample import Strata
from bbandits.model.units import Units


def as_planned(units: Units, plans: Sequence[Plan], strata: Strata | None) -> Experiment:
    """What holds however the user's columns group the rows. The last plan may be a stop's."""
    targeted = strata is not None and any(plan.targeted and not plan.stop for plan in plans)
    return Experiment(
        units,
        strata,
        by_stratum=targeted,
        design_strata=strata,
        targeted=targeted,
        minimize=plans[-1].minimize,
        prior=plans[-1].settings.get("prior"),
        rule=last_rule(plans),
        stopped=bool(plans[-1].stop),
    )


def with_design(
    experiment: Experiment,
    plans: Sequence[Plan],
    arms: Ints,
    shares: Sequence[Floats],
    learnt: Learnt,
    strata_by: Sequence[str],
    source: str,
) -> Experiment:
    """The arms take the design's order. `arms` has its number for each of the units' own.

    `shares` are strata x the design's arms in each batch, or one row for all the strata.
    `source` says what the policy learnt from, if that was not the outcome that is analysed.
    """
    batches, rule, count = [x for x in plans if not x.stop], experiment.rule, shares[0].shape[1]
    units, arms = experiment.units.with_arms_in(np.argsort(arms)), np.sort(arms)
    is_reference = arms == (rule.reference if rule and rule.uses_reference else 0)
    given = max((plan.batch for plan in batches if plan.policy == GIVEN), default=0)
    sets_sizes, columns = experiment.sizes_followed_results, units.table.names
    experiment = replace(
        experiment,
        units=units,
        reference=int(is_reference.argmax()),
        description=_description(batches, count, strata_by),
        covariates=[x for x in plans[-1].variables if find_name(columns, x.removeprefix(FACTOR))],
        caveats=_caveats(plans, count, given, "" if learnt.is_of(units.outcome.values) else source),
        obstacle=_obstacle(plans, count, given, sets_sizes),
    )
    if given:
        mismatch = (
            f"the batches up to {given} were assigned elsewhere, and their probabilities are "
            "not logged. Leave those batches out, or state the design that they all followed."
        )
        experiment = replace(experiment, mismatch=mismatch)
    else:
        # Given that a unit is in one of the arms that the rows hold, which need not be all.
        own = np.array(np.broadcast_arrays(*shares))[..., arms]
        own /= np.maximum(own.sum(axis=2, keepdims=True), 1e-300)
        experiment = replace(experiment, shares=own)
    if experiment.obstacle:
        return experiment
    sizes = experiment.design_sample.assigned.sum(axis=2)
    design = logged_design(plans, count, sizes, sets_sizes=sets_sizes)
    return replace(experiment, mechanism=Mechanism(design, arms, learnt))


def obstructed(experiment: Experiment, obstacle: str) -> Experiment:
    return replace(experiment, mechanism=None, obstacle=obstacle)


def if_decided_alike(experiment: Experiment, dropped: Iterable[int]) -> Experiment:
    """Outcomes may have changed since the looks, and an earlier release's z differed a little."""
    if not (experiment.rule and (mechanism := experiment.mechanism)):
        return experiment
    observed = Observed(experiment.record(mechanism))
    status = deque(play(mechanism.design, observed, observed, 1, exact=True), maxlen=1)[0].status
    ended_after = len(experiment.units.batches) if experiment.stopped else 0
    if status.ended_after[0] == ended_after and set(np.flatnonzero(status.dropped)) == set(dropped):
        return experiment
    obstacle = "applied to the outcomes as they stand now, the rule would have decided otherwise."
    return obstructed(experiment, obstacle)


def _description(plans: Sequence[Plan], arms: int, strata_by: Sequence[str]) -> str:
    parts = []
    for text, group in groupby(plans, lambda plan: _settings(plan, arms)):
        first, *rest = (plan.batch for plan in group)
        parts.append((f"batches {first}-{rest[-1]}" if rest else f"batch {first}") + f" {text}")
    if strata_by:
        parts.append(f"within strata of {', '.join(strata_by)}")
    return f"as logged; {'; '.join(parts)}"


def _settings(plan: Plan, arms: int) -> str:
    parts = [plan.describe(arms), plan.distribution, "minimize" if plan.minimize else ""]
    return ", ".join(filter(None, parts))


def _obstacle(plans: Sequence[Plan], arms: int, given: int, sets_sizes: bool) -> str:
    batches, before = [plan for plan in plans if not plan.stop], set[int]()
    if given == batches[-1].batch:
        return "every batch was assigned elsewhere. State the design that they followed."
    if any(plan.moderators for plan in plans):
        return "the units' probabilities followed their moderators."
    for plan, then in zip(batches, arms_in(plans, arms), strict=False):
        among = set(plan.among or range(then))
        if before - among:
            return (
                f"the arms of batch {plan.batch} were chosen with active_arms(), and nothing says "
                "which would have been chosen after other outcomes."
            )
        before = set(plan.active or among)
    for plan in batches:
        if sets_sizes and plan.active != plan.among:
            return RESHAPED.format(batch=plan.batch)
    return ""


def _caveats(plans: Sequence[Plan], arms: int, given: int, source: str) -> list[str]:
    notes = []
    if given:
        notes.append(f"The test keeps the arms of the batches up to {given} as they were.")
    adaptive = [plan for plan in plans if plan.policy not in (GIVEN, INITIAL)]
    if len({(_settings(plan, arms), plan.stopping) for plan in adaptive}) > 1:
        notes.append(
            "The settings changed between updates. The test is exact only if the arms' "
            "results had no say in those changes."
        )
    if added := [str(plan.batch) for plan in plans if plan.added and not plan.stop]:
        notes.append(
            f"Arms were added with batch {' and '.join(added)}. The test assumes that they "
            "would have been added then whatever the results."
        )
    if source:
        notes.append(
            f"The policy learned from {source}, so the test's null is that no arm changes "
            "either outcome."
        )
    return notes
