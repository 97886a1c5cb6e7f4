"""From the options to the studies that they span, and to the hypothesis that is tested in them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bbandits.commands.power.options import PowerOptions
from bbandits.commands.scenario_options import Means
from bbandits.errors import InputError
from bbandits.inference.factors import Factorial
from bbandits.inference.procedures import Procedure
from bbandits.io.people import read_people
from bbandits.io.source import as_table
from bbandits.model.distributions import Bernoulli, Distribution, Resampled
from bbandits.policies.means import Uniform
from bbandits.studies.calibration import NEVER
from bbandits.studies.hypothesis import Family, Hypothesis
from bbandits.studies.pilot import Pilot, read_pilot
from bbandits.studies.study import Study


class Assumed(NamedTuple):
    """What all the rows take the outcomes to be."""

    means: Means
    distribution: Distribution
    pilot: Pilot | None = None


def outcomes_of(options: PowerOptions) -> Assumed:
    means = options.means
    if options.pilot:
        if options.data is None:
            raise InputError("pilot() needs data() to read its columns from")
        table = as_table(options.data, options.sheet, options.pilot)
        people = read_people(table, options.pilot, options.id)
        stated = means[0] if means else None
        pilot = read_pilot(
            people, options.pilot, stated, options.coding, options.minimize, options.covariates
        )
        return Assumed(means or (pilot.means,), pilot.distribution, pilot)
    if means is None:
        raise InputError("means must be given, one for each arm, unless pilot() supplies them")
    assumed = options.distribution_name == "normal" and not options.scenario
    unstated = not options.stated & {"distribution", "standard_deviations"}
    if assumed and unstated and np.min(means) > 0 and np.max(means) < 1:
        raise InputError(
            "every mean lies between 0 and 1, so the outcome could be a rate or an amount: "
            "set distribution() to bernoulli for a rate, or give standard_deviations()"
        )
    return Assumed(means, options.built_distribution(len(means[0])))


def study_of(row: PowerOptions, assumed: Assumed) -> Study:
    if row.calibrate:
        row = replace(row, superiority=NEVER)
    if row.stationary and row.drift:
        raise InputError("stationary assumes that outcomes do not drift: leave out drift()")
    if row.stationary and (row.r2 or row.slopes or row.covariates or row.learn_from):
        raise InputError("stationary cannot be combined with covariates or learn_from()")
    distribution = assumed.distribution
    # Neither a rate that is moved to another mean, nor a cluster, can be a pilot's own rows.
    if assumed.pilot and row.covariates and (row.clusters or isinstance(distribution, Bernoulli)):
        row = replace(row, r2=assumed.pilot.r2)
        if isinstance(distribution, Resampled):
            distribution = replace(distribution, explained=None)
    study = Study(*row.experiment(assumed.means, distribution))
    if row.test == "randomization" and study.design.by_unit:
        raise InputError(
            "method(randomization) needs probabilities that all units share, and policy(linear) "
            "gives each its own under slopes(): leave out method() to get AIPW"
        )
    return _without_idle_delay(study)


def studies_from(options: PowerOptions, assumed: Assumed) -> list[Study]:
    """The designs that the options list, and then their equal splits."""
    studies = [study_of(row, assumed) for row in options.rows()]
    return distinct(studies + [equal_split(study) for study in studies])


def equal_split(study: Study) -> Study:
    """It keeps the stopping rule, so that the two differ in the policy alone."""
    return _without_idle_delay(study.with_policy(Uniform()))


def _waits_for_outcomes(study: Study) -> bool:
    return study.design.policy.learns or study.design.rule is not None


def _without_idle_delay(study: Study) -> Study:
    if _waits_for_outcomes(study):
        return study
    return replace(study, scenario=replace(study.scenario, delay=0))


def hypothesis_of(options: PowerOptions, study: Study) -> Hypothesis:
    randomization = options.test == "randomization"
    hypothesis = Hypothesis(
        options.arm if "arm" in options.stated else _most_promising(options, study),
        options.reference_arm,
        options.test_value,
        options.level,
        Procedure("bols" if randomization else options.test, options.variance),
        randomization,
        options.stationary,
        options.mcompare,
    )
    hypothesis.check(study)
    if options.factors is None:
        return hypothesis
    return replace(hypothesis, main_effects=_main_effects(options, options.factors, study))


def _most_promising(options: PowerOptions, study: Study) -> int:
    """The arm that gains most on the reference, or loses most where none gains. Ties go first."""
    means, reference = study.means, min(options.reference_arm, study.design.arms - 1)
    gains = (means - means[reference] - options.test_value) * (-1 if options.minimize else 1)
    gains[reference] = np.nan
    rounding = 1e-14 * np.abs(means).max()
    sizes = gains if np.nanmax(gains) > rounding else -gains
    return int((sizes >= np.nanmax(sizes) - rounding).argmax())


def _main_effects(options: PowerOptions, levels: tuple[int, ...], study: Study) -> Family:
    """The one that is tested is that in which arm() differs from the first combination of levels.

    Without arm(), it is the largest.
    """
    factorial = Factorial.crossed(levels, study.design.arms)
    contrasts, names = factorial.contrasts, [effect.name for effect in factorial.effects]
    if "arm" not in options.stated:
        sizes = np.abs(contrasts.of(study.means) - options.test_value)
        return Family(contrasts, names, int(np.isclose(sizes, sizes.max(), 1e-9, 0).argmax()))
    holding = np.flatnonzero(contrasts.matrix(study.design.arms)[:, options.arm] > 0)
    if len(holding) != 1:
        first = study.design.arms - math.prod(levels)  # a control comes before it
        raise InputError(
            f"with factors(), arm() picks a main effect, so it must differ from arm {first} in one "
            f"factor; arm {options.arm} differs in {len(holding)}"
        )
    return Family(contrasts, names, int(holding[0]))


def setting(study: Study, name: str) -> float:
    """The value of a listed option in this study; NaN where it has no part."""
    design, scenario, rule = study.design, study.scenario, study.design.rule
    values = {
        "batch": design.batches,
        "size": study.size,
        "drift": scenario.drift,
        "delay": scenario.delay if _waits_for_outcomes(study) else None,
        "attrition": scenario.attrition,
        "r2": scenario.r2,
        "superiority": rule and rule.superiority,
        "inferiority": rule and rule.inferiority,
        **design.policy.settings(),
    }
    value = values.get(name)
    return math.nan if value is None else float(value)


def distinct(studies: list[Study]) -> list[Study]:
    # By comparison, since a user's own policy need not be hashable.
    return [study for i, study in enumerate(studies) if study not in studies[:i]]
