"""From the options to the experiment: which of the three readers is used, and with what."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bbandits.analysis.columns import groups_of
from bbandits.analysis.methods.base import STATE_THE_DESIGN
from bbandits.analysis.probabilities import logged_probabilities
from bbandits.analysis.rows import read_units
from bbandits.analysis.stated import as_adjusted, factor_levels, read_stated
from bbandits.arrays import Floats
from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.commands.analyze.reference import reference_arm
from bbandits.commands.design_options import kind_of
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.io.files import local_path
from bbandits.io.names import find_name, split_names
from bbandits.io.outcomes import Outcome, read_outcome, read_outcomes
from bbandits.io.people import People, read_people
from bbandits.io.source import as_table
from bbandits.live.coding import carried, read_reward
from bbandits.live.columns import REWARD
from bbandits.live.platform.log import Entry, read_log
from bbandits.live.platform.reader import read_platform
from bbandits.live.reader import began_elsewhere, is_live, logged_coding, read_roster
from bbandits.model.experiment import Experiment
from bbandits.model.sample import Sample, Strata
from bbandits.model.scale import Scale
from bbandits.model.stopping import StoppingRule
from bbandits.model.units import Units
from bbandits.policies.base import Policy

MOST_OUTCOMES = 100


def read_experiment(options: AnalyzeOptions) -> Experiment:
    names = [options.reward, options.arm, options.batch]
    table = as_table(options.data, options.sheet, names if "batch" in options.stated else names[:2])
    if "batch" not in options.stated and not find_name(table.names, options.batch):
        del names[2]
    log = _log(table, options)
    units = _units(table, names, log, options, options.minimize)
    if options.planned_arms:
        units = units.with_arms_in(options.planned_arms.order_of(units.arms))
    strata = groups_of(units, "strata()", options.strata) if options.strata else None
    experiment = _with_design(units, strata, log, options)
    if units.notes and experiment.minimize and not (options.minimize or options.maximize):
        notes = _units(table, names, log, options, True).notes  # which say what counts as better
        experiment = replace(experiment, units=replace(experiment.units, notes=notes))

    if options.final and not (options.log or options.has_rule or is_live(table)):
        raise InputError("final applies only to a live experiment, or with a stopping rule")
    changes: dict[str, object] = {"planned": 0} if options.final else {}
    if options.strata:
        changes["strata_title"] = f"strata of {', '.join(options.strata)}"
    if options.minimize or options.maximize:
        changes["minimize"] = options.minimize
    # Strata that are known to have shared their probabilities may be pooled where they are small.
    if experiment.shares is not None and not experiment.targeted:
        changes["by_stratum"] = False
    experiment = replace(experiment, **changes)  # type: ignore[arg-type]
    if options.probabilities:
        logged = logged_probabilities(experiment.units, experiment.sample, options.probabilities)
        experiment = replace(experiment, logged=logged, by_stratum=logged.vary)
        if logged.groups and logged.groups is not experiment.strata:
            title = "the groups that shared their probabilities"
            experiment = replace(experiment, strata=logged.groups, strata_title=title)
    return experiment


def _log(table: Table, options: AnalyzeOptions) -> list[Entry]:
    if not options.log:
        return []
    if options.states_a_design:
        raise InputError("log() holds the design: leave out the design's options")
    if is_live(table):
        raise InputError("this table logs its own design: leave out log()")
    if options.fweight or options.trials or options.cluster:
        raise InputError(
            "log() needs a row for each person, without weights, trials() or cluster()"
        )
    if not (log := read_log(local_path(options.log))):
        raise InputError(f"the log {options.log} is empty", Code.BAD_DATA)
    return log


def _units(
    table: Table, names: list[str], log: list[Entry], options: AnalyzeOptions, minimize: bool
) -> Units:
    """The outcome that a table or a log learnt from is read as it was then."""
    id, coding, reward = options.id, options.coding, find_name(table.names, names[0])
    if log:
        id = id or (log[-1].id and find_name(table.names, log[-1].id))
        if reward == find_name(table.names, log[-1].outcome):
            coding = carried(coding, log[-1].coding)
    others = split_names(table.names, options.other_outcomes)
    found = [find_name(table.names, name) or name for name in (names[0], *others)]
    if twice := [name for k, name in enumerate(found) if name in found[:k]]:
        raise InputError(f"the outcome {twice[0]} is named twice")
    if len(others) >= MOST_OUTCOMES:
        raise InputError(f"at most {MOST_OUTCOMES} outcomes are analysed together")
    people = read_people(table, names, id, options.cluster, others)
    if is_live(table) and reward == find_name(table.names, REWARD):
        with suppress(InputError):  # the roster's reader says what is wrong with its columns
            coding = carried(coding, logged_coding(table))
        outcomes = [read_reward(people.cached, names[0], coding, minimize)]
    elif options.trials or coding != options.coding:
        outcomes = [read_outcome(people.cached, names[0], coding, minimize, bool(options.trials))]
    else:
        learnt = [options.learn_from] if options.learn_from else []
        outcomes = read_outcomes(people.cached, [names[0], *others, *learnt], coding, minimize)
        del outcomes[len(found) :]
    outcomes += [_beside(people, name, options) for name in found[len(outcomes) :]]
    roles = names[1], next(iter(names[2:]), None), options.cluster
    return read_units(people, outcomes, *roles, options.fweight, options.trials)


def _beside(people: People, name: str, options: AnalyzeOptions) -> Outcome:
    """A further outcome, to which success() applies only if it names one of its two values."""
    return read_outcomes(people.cached, [options.reward, name], options.coding)[1]


def _with_design(
    units: Units, strata: Strata | None, log: list[Entry], options: AnalyzeOptions
) -> Experiment:
    is_roster, is_stated = is_live(units.table), options.states_a_design
    needs_design = options.asks_for_draws or (options.aipw and not options.probabilities)
    if log:
        return _divided(read_platform(units, log, options.coding), strata)
    if is_roster and not is_stated:
        return _divided(read_roster(units, needs_design), strata)
    if is_roster and not began_elsewhere(units.table):
        raise InputError("this table logs its own design: leave out the design's options")
    stated = _stated(units, strata, options)
    if is_roster and not stated.is_running and (roster := read_roster(units)).is_running:
        return replace(stated, planned=roster.planned, stopped=False)
    return stated


def _divided(experiment: Experiment, strata: Strata | None) -> Experiment:
    """The user's strata divide those of a logged design."""
    if strata is None:
        return experiment
    own = experiment.strata
    return replace(experiment, strata=own.within(strata) if own else strata, by_stratum=True)


def _stated(units: Units, strata: Strata | None, options: AnalyzeOptions) -> Experiment:
    rule, targeted = _rule(units.sample, options), bool(options.settings.get("targeted"))
    experiment = Experiment(
        units,
        strata,
        by_stratum=True,
        design_strata=strata,
        targeted=targeted,
        prior=options.settings.get("prior"),
        rule=rule,
    )
    if options.named_policy is None:
        if options.states_a_policy:
            raise InputError(f"these settings need {STATE_THE_DESIGN}")
        return experiment
    if targeted and strata is None:
        raise InputError("targeted needs strata(), the groups that had probabilities of their own")
    units.require_order("the design")
    values, scale = _learnt(units, options), units.sample.scale
    if units.clusters or values is not units.outcome.values:
        scale = Scale.of(values[~np.isnan(values)])  # of the people, not of their clusters' means
    distribution, kind = options.distribution, kind_of(options.named_policy)
    binary = distribution == "bernoulli" if distribution else scale.binary
    # Any other policy sees the rewards as they are, so a rule can take only 0s and 1s for rates.
    policy = options.built_policy(binary and (kind.bayesian or bool(rule and scale.zero_one)))
    if policy.binary and not scale.binary:
        message = "distribution() is bernoulli, but the reward is not two-valued"
        raise InputError(message, Code.BAD_DATA)
    assigned = experiment.design_sample.assigned
    sizes = tuple(assigned.sum(axis=(1, 2)).astype(int).tolist())
    shares = tuple((assigned.sum(axis=(0, 2)) / sum(sizes)).tolist())
    if policy.reads_units and options.factors:
        policy = policy.with_factors(factor_levels(units, options.factors))

    def read(policy: Policy, values: Floats) -> Experiment:
        design = options.design(len(units.arms), sizes, policy, shares).with_rule(rule)
        return read_stated(experiment, design, options.delay, scale, values)

    # The covariates may be those of the analysis alone. The counts show if the policy had them.
    if policy.reads_units and options.covariates and units.weight is None:
        adjusted = as_adjusted(units, values, options.covariates)
        if not (stated := read(replace(policy, binary=False), adjusted)).mismatch:
            return stated
    return read(policy, values)


def _learnt(units: Units, options: AnalyzeOptions) -> Floats:
    """Each person's outcome from which the policy learnt."""
    name = options.learn_from
    if name is None or find_name(units.table.names, name) == units.outcome.name:
        return units.outcome.values
    values = _beside(units.people, name, options).values[units.rows]
    if np.isnan(values).all():
        raise InputError(f"no observations: every {name} is missing", Code.NO_OBSERVATIONS)
    return values


def _rule(sample: Sample, options: AnalyzeOptions) -> StoppingRule | None:
    looks = options.looks or sample.batches_so_far
    if looks < sample.batches_so_far:
        raise InputError(
            f"looks() counts the batches that were planned, so it must be at least the "
            f"{sample.batches_so_far:,} in the data"
        )
    reference = reference_arm(sample, options)
    # Only an experiment that ran to its end shows the sizes that were planned.
    sizes = tuple(sample.assigned.sum(axis=(1, 2)).astype(int).tolist())
    plan = None if options.batch_weights == "equal" else sizes if len(sizes) == looks else ()
    return options.stopping_rule(looks, reference, options.level, options.test_value, plan)
