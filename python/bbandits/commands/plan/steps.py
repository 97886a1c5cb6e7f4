"""From the options to the study file. What bbandits_power solves for is written as it was found."""

from dataclasses import replace
from typing import Any

import numpy as np

from bbandits.commands.pages.page import check_page
from bbandits.commands.plan.options import PlanOptions, both_ways, numbers_and_names
from bbandits.commands.plan.result import PlanResult, check_study_file
from bbandits.commands.power.options import PowerOptions
from bbandits.commands.power.result import PowerResult
from bbandits.commands.power.steps import run as simulate
from bbandits.commands.study.file import StudyFile, parsed_value, read_study
from bbandits.commands.study.keys import READING, keys, name_of, simulated
from bbandits.commands.study.planned import applicable
from bbandits.commands.study.standing import planned_arguments
from bbandits.errors import InputError
from bbandits.model.distributions import Resampled


def run(options: PlanOptions) -> PlanResult:
    saving = options.saving and check_study_file(options.saving, options.replace)
    page = options.report and check_page(options.report, options.replace)
    earlier = read_study(options.plan) if options.plan else StudyFile({})
    typed, described = _parted(dict(options.values), earlier)
    power = _power_options(typed, described, earlier)
    # Before the simulation, which may take a while.
    StudyFile(described).check_analysis(len(power.means[0]) if power.means else None)
    simulation = simulate(power)
    found_none = simulation.optimum and not simulation.design_options
    if found_none or not simulation.found.rows[0].reached:
        raise InputError("no such design reaches the power; bbandits_power shows how near it comes")
    study = StudyFile(described | _settled(power, simulation))
    study.check()
    result = PlanResult(study, simulation)
    return replace(result, saved=result.write(saving or None, page or None, options.replace))


def _parted(typed: dict[str, Any], earlier: StudyFile) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options for the simulation, by their names; and the keys that it has no part in."""
    # Where these two are left out, the analysis and the simulation each have their own default.
    of_simulation = set(simulated().values()) - {"analysis.method", "analysis.mcompare"}
    described = {key: x for key, x in earlier.values.items() if key not in of_simulation}
    for name, (_, columns) in both_ways().items():
        numbers, names = numbers_and_names(typed.pop(name, ()))
        typed |= {name: numbers} if numbers else {}
        if names:
            is_list = keys()[columns].option.is_list
            described[columns] = parsed_value(columns, names if is_list else " ".join(names))
    for key in keys():
        name = name_of(key)
        if key not in of_simulation and name in typed and name not in both_ways():
            described[key] = parsed_value(key, typed.pop(name))
    if "base" in typed:
        labels = described.get("study.labels", ())
        if "reference_arm" in typed or typed["base"] not in labels:
            raise InputError("base() must be one of the labels(), and stands for reference_arm()")
        typed["reference_arm"] = labels.index(typed.pop("base"))
    return typed, described


def _power_options(
    typed: dict[str, Any], described: dict[str, Any], earlier: StudyFile
) -> PowerOptions:
    declared = PowerOptions.declared()
    planned = planned_arguments(earlier, "power", declared, typed) if earlier.values else {}
    planned.pop("method", None)
    if described.get("analysis.method", "ols") != "ols":
        planned["method"] = described["analysis.method"]
    if "analysis.mcompare" in described:
        planned["mcompare"] = described["analysis.mcompare"]
    # These describe the pilot's columns too, if there is a pilot.
    shared = [*(f"study.{name}" for name in READING), "analysis.covariates"]
    shared = [key for key in shared if key in described and name_of(key) in declared]
    planned |= {name_of(key): described[key] for key in shared}
    options = PowerOptions.parsed(applicable(PowerOptions, planned, typed))
    for name, values in options.lists.items():
        if len(values) > 1 and not options.optimize:
            raise InputError(f"a plan holds one design, so {name}() takes one value")
    if options.means and len(options.means[0]) > 2:
        # Only then is the family-wise error rate simulated, which a plan must state.
        return replace(options, stated=options.stated | {"mcompare"})
    return options


def _settled(options: PowerOptions, simulation: PowerResult) -> dict[str, Any]:
    """The design as it was simulated. Its defaults are written out, since a default may change."""
    row, hypothesis = simulation.found.rows[0], simulation.found.hypothesis
    design, scenario = row.study.design, row.study.scenario
    stated = {name: getattr(options, name, None) for name in options.stated}
    values = {name: x for name, x in stated.items() if name not in ("batch", "size", "sizes")}
    if options.optimize:
        values = {name: x for name, x in values.items() if name not in options.lists}
        values |= simulation.design_options
    sizes = design.sizes
    if design.policy.sets_sizes and not options.sizes:
        sizes = (sum(sizes) // len(sizes),) * len(sizes)
    values |= {"sizes": sizes} if len(set(sizes)) > 1 else {"batch": len(sizes), "size": sizes[0]}
    values |= design.policy.settings() | (design.rule.options() if design.rule else {})
    values |= {
        "policy": design.policy.name if isinstance(options.policies[0], str) else design.policy,
        "means": scenario.means,
        "distribution": options.distribution_name,
        "reference_arm": options.reference_arm,
        "level": options.level,
        "arm": hypothesis.arm if "arm" in options.stated else None,
        "method": None,
        "mcompare": None,
        "n": simulation["N"],
        "seed": simulation["seed"],
    }
    if isinstance(scenario.distribution, Resampled):  # a file holds no person's data
        deviations = [float(f"{np.std(x):.6g}") for x in scenario.distribution.deviations]
        values |= {"distribution": "normal", "standard_deviations": deviations}
    elif options.pilot:
        values["distribution"] = "bernoulli"
    elif options.distribution_name in ("normal", "lognormal"):
        values["standard_deviations"] = options.standard_deviations
    # Settings that are switched off would only lengthen the file.
    idle = {"control": 0, "mix": 0, "exploration_phase": 0, "decay": 1, "efficacy": "none"}
    return {
        key: parsed_value(key, values[name])
        for name, key in simulated().items()
        if values.get(name) is not None and values[name] is not False
        if values[name] != idle.get(name)
    }
