"""optimize(): the designs that the options leave open, and the best of them as a line to paste."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bbandits.commands.design_options import kind_of
from bbandits.commands.outcome_options import OutcomeOptions
from bbandits.commands.power.grid import Assumed, equal_split, study_of
from bbandits.commands.power.options import MOST_DESIGNS, OF_THE_WORLD, PowerOptions
from bbandits.commands.power.rows import Comparison, Row
from bbandits.commands.scenario_options import HypothesisOptions, ScenarioOptions
from bbandits.commands.stopping_options import NO_BOUNDARY
from bbandits.errors import InputError
from bbandits.inference.stopping import BOUNDARIES
from bbandits.options import declared_in
from bbandits.policies import registry
from bbandits.policies.thompson import Thompson
from bbandits.studies.search import Ladder, Search, Space, Trial
from bbandits.studies.solve import Solution
from bbandits.studies.study import Study

_FLOORS = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8)  # as shares of the equal split's
_CONTROLS = (0.0, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6)
_CONTROLS_OF_TWO = (0.2, 0.3, 0.4, 0.0, 0.6, 0.7, 0.8)  # 0 stands for the equal split
_EVEN_STARTS = (0.15, 0.25, 0.4, 0.6)  # as shares of the batches
_TOLERATED = 1.2  # times the level: what a test may reject, beside the Monte Carlo error
_OF_THE_TEST = (*declared_in(HypothesisOptions), "method", "mcompare", "factors")


@dataclass(frozen=True)
class Optimum:
    objective: str
    options: Mapping[str, Any]  # of the best design; empty if none reaches the power
    test_options: Mapping[str, Any]
    trials: Sequence[Trial]
    frontier: Sequence[Trial]


def optimized(
    options: PowerOptions, assumed: Assumed, comparison: Comparison
) -> tuple[list[Row], Optimum]:
    """The rows are the best design, the equal split and plain Thompson sampling."""
    assert options.optimize is not None
    errors: list[InputError] = []

    def build(choice: Mapping[str, Any]) -> Study | None:
        try:
            study = study_of(options.with_values(choice), assumed)
        except InputError as error:
            errors.append(error)
            return None
        comparison.check(study)
        return study

    arms, policies = len(assumed.means[0]), options.policies
    if arms == 2 and "uniform" in policies:  # exploration sampling is then the equal split
        policies = tuple(policy for policy in policies if policy != "exploration")
    ladders = [_ladders(options, policy, arms) for policy in policies]
    if sum(math.prod(len(x.first) for x in each.values()) for each in ladders) > MOST_DESIGNS:
        raise InputError(f"the lists in the options span more than {MOST_DESIGNS:,} designs")
    space = Space(ladders, build, size_is_free=comparison.unknown == "size")
    search = Search(space, comparison.solver, options.optimize)
    if not (leaders := search.run()):
        raise errors[0]

    for trial in leaders:
        best = Solution(trial.study, trial.reaches or not space.size_is_free)
        if trial.reaches:
            best = comparison.solved(trial.study, trial.size)
        plain = [comparison.solved(study) for study in _plain_designs(trial.study)]
        rows = comparison.evaluated([best, *plain], even=[1] * 3, worst=[0] * 3)
        found = trial.reaches and best.reached and _holds_level(rows[0], options.level)
        if found or not trial.reaches:
            break
    chosen = _design_options(options.with_values(dict(trial.choice)), best.study) if found else {}
    test = {name: getattr(options, name) for name in _OF_THE_TEST if name in options.stated}
    trials = list(search.trials.values())
    return rows, Optimum(options.optimize, chosen, test, trials, search.frontier())


def plainest_study(options: PowerOptions, assumed: Assumed) -> Study:
    """One that any outcomes allow, on which the hypothesis can be checked."""
    unflagged = replace(options, greedy=False, epsilon=False, thompson=False, sae=False)
    return study_of(replace(unflagged, policy="uniform", settings={}), assumed)


def _ladders(options: PowerOptions, policy: Any, arms: int) -> dict[str, Ladder]:
    """What the user has stated stays fixed, or is chosen from the user's own list."""
    kind = kind_of(policy)
    batches = (
        len(options.sizes) if options.sizes else min(options.lists.get("batch", [options.batch]))
    )
    floors = [float(f"{share / arms:.2g}") for share in _FLOORS]
    starts = sorted({math.ceil(share * batches) for share in _EVEN_STARTS} - {1})
    ladders = {
        "policy": Ladder([policy], [policy]),
        "eps": Ladder((0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8), (0.2, 0.6)),
        "clipping": Ladder(floors, floors[2::3]),
        "exploration_phase": Ladder([0, *starts], [0]),
    }
    # With two arms, a fixed control would leave the policy nothing to divide.
    if arms > 2:
        ladders["control"] = Ladder(_CONTROLS, (0.0, 0.25, 0.4))
    elif not kind.learns:
        ladders["control"] = Ladder(_CONTROLS_OF_TWO, [0.0])
    if batches > 1 and not (options.learn_from or (options.slopes and kind.reads_units)):
        ladders["efficacy"] = Ladder([NO_BOUNDARY, *BOUNDARIES], list(BOUNDARIES)[:1])
    for name, values in options.lists.items():
        if name in OF_THE_WORLD and len(values) > 1:
            raise InputError(f"{name}() takes one value with optimize(): a design cannot choose it")
        if name != "policy":
            ladders[name] = Ladder(values, values)
    lacking = registry.settings().keys() - declared_in(kind).keys()
    return {name: ladder for name, ladder in ladders.items() if name not in lacking}


def _plain_designs(study: Study) -> list[Study]:
    """Without any stopping rule. Many arms leave no room for Thompson sampling's default floor."""
    design = study.design.with_rule(None)
    thompson = Thompson()
    if thompson.clipping * design.arms >= 1:
        thompson = replace(thompson, clipping=0.0)
    plain = Study(design, study.scenario).with_policy(thompson)
    return [equal_split(plain), plain]


def _holds_level(row: Row, level: float) -> bool:
    errors = (row.figure(name) for name in ("type1", "fwer"))
    return not any(value - 2 * se > _TOLERATED * (1 - level / 100) for value, se in errors)


def _design_options(row: PowerOptions, study: Study) -> dict[str, Any]:
    """All that gives this design and these outcomes again, and nothing that is a default."""
    design, policy = study.design, study.design.policy
    options: dict[str, Any] = {"policy": row.named_policy}
    declared = declared_in(type(policy))
    for name, value in policy.settings().items():
        if value != declared[name].default or name in ("eps", "clipping"):
            options[name] = value
    if row.sizes:
        options["sizes"] = design.sizes
    else:
        options |= {"batch": design.batches, "size": design.sizes[0]}
    if row.efficacy not in (None, NO_BOUNDARY):
        options["efficacy"] = row.efficacy
    if policy.reads_units and row.factors:
        options["factors"] = row.factors
    if row.takeup and "reference_arm" in row.stated:
        options["reference_arm"] = row.reference_arm
    settled = {*_OF_THE_TEST, "greedy", "epsilon", "thompson", "sae", "efficacy", "distribution"}
    for name in declared_in(ScenarioOptions):
        if name in row.stated - settled - options.keys():
            options[name] = getattr(row, name)
    if row.pilot:
        of_pilot = ("pilot", "covariates", *declared_in(OutcomeOptions))
        return options | {name: getattr(row, name) for name in of_pilot if name in row.stated}
    # Means between 0 and 1 could be rates, so a normal outcome is stated for any policy.
    if (
        row.slopes
        or row.learn_from
        or not (policy.bayesian and row.distribution_name == "bernoulli")
    ):
        options["distribution"] = row.distribution_name
    return options


def typed(options: Mapping[str, Any]) -> str:
    """As in Stata. An object of the user's own appears under the name of its class."""

    def word(value: Any) -> str:
        if isinstance(value, tuple):
            return (" \\ " if isinstance(value[0], tuple) else " ").join(map(word, value))
        if isinstance(value, int | float | np.number):
            return f"{value:.12g}"
        if isinstance(value, str):
            return f'"{value}"' if " " in value else value
        return type(value).__name__

    return " ".join(name if x is True else f"{name}({word(x)})" for name, x in options.items())
