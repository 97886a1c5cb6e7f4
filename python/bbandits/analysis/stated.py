"""Reads an experiment whose design the user states: one policy for all the batches."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.mismatch import mismatch
from bbandits.arrays import Floats, Ints
from bbandits.engine.replay import observed_run
from bbandits.inference.factors import arm_levels
from bbandits.io.levels import read_groups
from bbandits.io.names import split_names
from bbandits.io.variables import read_variables
from bbandits.model.design import Design
from bbandits.model.experiment import RESHAPED, Experiment, Mechanism
from bbandits.model.learnt import Learnt
from bbandits.model.scale import Scale
from bbandits.model.units import Units
from bbandits.policies.elimination import Elimination


def read_stated(
    experiment: Experiment, design: Design, delay: int, scale: Scale, values: Floats
) -> Experiment:
    """`values` are the people's outcomes as the policy learnt them, and `scale` is theirs."""
    units, sample = experiment.units, experiment.design_sample
    if isinstance(design.policy, Elimination):
        phase = replace(design.phases[0], policy=_as_run(design.policy, design))
        design = replace(design, phases=(phase,))
    policy, rule, names = design.policy, design.rule, units.batches.names
    # A temperature, a bonus and a normal prior are in the outcome's own unit.
    seen = scale if policy.bayesian and policy.binary else None
    if seen and values is not units.outcome.values:
        values, seen = seen.outcomes(values), None
    learnt = Learnt(values, units.members(sample.batch) + (1 + delay))
    mechanism = Mechanism(design, np.arange(design.arms), learnt, seen)
    parts = [policy.describe(), *design.describe_rest(), *([f"delay {delay}"] if delay else [])]
    experiment = replace(
        experiment, description=", ".join(parts), sizes_followed_results=policy.sets_sizes
    )

    so_far, record = experiment.replay(mechanism)
    shares, status = observed_run(so_far, record)
    shares = shares[..., 0]
    if units.clusters and not units.clusters.at_assignment.all() and policy.learns:
        misfit = (
            f"values of {units.clusters.column} come back in later batches, and the design does "
            "not say how the policy weighed their repeated outcomes."
        )
    elif 0 < (ended := status.ended_after[0]) < len(shares):
        misfit = (
            "this design could not have produced the data. Its rule would have stopped the "
            f"experiment after batch {names[ended - 1]}. Check the rule, and give the number of "
            "batches that were planned in looks()."
        )
    else:
        misfit = mismatch(sample, shares, design.assignment)

    obstacle, dropped = misfit, (shares == 0).any(axis=(1, 2))
    if policy.sets_sizes and dropped[:-1].any():
        obstacle = RESHAPED.format(batch=names[dropped.argmax()])
    if rule and not misfit:
        arms = units.arms.names
        ending = " ".join([*rule.why_dropped(status, arms), rule.why_stopped(status, arms)])
        stopped = bool(status.ended[0])
        experiment = replace(experiment, ending=ending.strip(), stopped=stopped, planned=rule.looks)
    return replace(
        experiment,
        shares=None if misfit else shares,
        mismatch=misfit,
        mechanism=None if obstacle else mechanism,
        obstacle=obstacle,
    )


def factor_levels(units: Units, names: Sequence[str]) -> Ints:
    """Arms x factors, with -1 for an arm that has no level."""
    columns, arm = [], units.cell % len(units.arms)
    for name in split_names(units.table.names, names):
        levels, level = read_groups(units.table, name)
        level = level[units.rows]
        columns.append(arm_levels(levels.column, level, arm, levels.names, units.arms.names))
    return np.column_stack(columns)


def as_adjusted(units: Units, values: Floats, covariates: Sequence[str]) -> Floats:
    """The people's outcomes less the covariates' part, as policy(linear) learnt them.

    Each batch is adjusted once, when it comes in, so a delay makes no difference.
    """
    from bbandits.policies.linear.adjustment import covariates_part
    from bbandits.policies.linear.encoding import Encoding

    variables = {name: x[units.rows] for name, x in read_variables(units.table, covariates).items()}
    x = Encoding.of(variables, "covariates").matrix(variables)
    x, y = np.column_stack([units.means(column) for column in x.T]), units.means(values)
    return values - units.members(covariates_part(x, y, units.sample.units_by_batch()))


def _as_run(policy: Elimination, design: Design) -> Elimination:
    """Where elimination set the sizes, the first of them shows how many batches were planned.

    Of N units in B batches, each arm first gets m = floor(N^(1/B)). So B > ln N / ln(m + 1).
    """
    first, *later = design.sizes
    if later and design.arms <= first < later[0]:
        fewest = math.floor(math.log(policy.horizon, first // design.arms + 1) + 1e-9) + 1
        growing = replace(policy, planned_batches=max(design.batches, fewest))
        if growing.per_arm(1) * design.arms == first:
            return growing
    return replace(policy, growing=False)
