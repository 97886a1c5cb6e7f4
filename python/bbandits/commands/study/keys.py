"""The keys of a study file. Each is an option of bbandits_power or of the analysis, by its name.

So an option that either command gains is a key too. A released key keeps its name and its section.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.commands.design_options import DesignOptions
from bbandits.commands.power.options import PowerOptions
from bbandits.commands.stopping_options import StoppingOptions
from bbandits.commands.update.arms import ARM_NAMES
from bbandits.commands.update.linear import MODERATORS
from bbandits.options import Declared, Option
from bbandits.parsing import Many, text

SECTIONS = {
    "study": "What is compared, and how the outcome is read.",
    "design": "How units are assigned to the arms, and when the experiment stops.",
    "simulation": "The world in which the power was simulated.",
    "analysis": "How the results are tested.",
}
TITLE = Option("The study's title.", text)
OUTCOME = Option("The outcome's name; if the data have such a column, it is the one.", text)
LABELS = Option("A name for each arm, from arm 0 on.", ARM_NAMES)

# The file names the policy in one way only.
POLICY_FLAGS = {"greedy": "greedy", "epsilon": "greedy", "thompson": "thompson", "sae": "sae"}
# These mean the same to a simulation and to the analysis.
TEST = ("reference_arm", "test_value", "level", "method", "mcompare", "variance", "stationary")
# These name columns, which a simulation does not have.
ASSIGNED_BY = ("strata", "cluster", "moderators")
READING = ("id", "missing", "success")
# These find a design, and are no part of the one that was found.
SEARCH = ("pilot", "data", "sheet", "power", "mde", "calibrate", "optimize")
# These say where the data lie, or how one call is run or shown.
_OF_ONE_CALL = {
    *("data", "sheet", "log", "fweight", "trials", "probabilities", "looks", "final", "seed"),
    *("threads", "graph", "nograph", "no_plot", "plot_thompson", "stacked", "plot_batches"),
    *("detail", "generate", "maximize", "base", "report", "replace"),
}


@cache
def keys() -> dict[str, Declared]:
    """By their full names, such as design.clipping."""
    power, analysis = _typed(PowerOptions.declared()), _typed(AnalyzeOptions.declared())
    of_design = [*DesignOptions.declared(), *StoppingOptions.declared(), "batch", "size", "sizes"]
    design = _among(power, [*of_design, "factors"], POLICY_FLAGS)
    elsewhere = [*of_design, *READING, *_OF_ONE_CALL]
    own = {"title": TITLE, "outcome": OUTCOME, "labels": LABELS}
    sections = {
        "study": {name: Declared(option, Any, None) for name, option in own.items()}
        | _among(analysis, READING),
        "design": design
        | _among(analysis | {"moderators": Declared(MODERATORS, Any, None)}, ASSIGNED_BY),
        "simulation": _among(power, power, [*elsewhere, *design, *SEARCH, *TEST, "covariates"])
        | _among(power, ["seed"]),
        "analysis": _among(
            analysis, analysis, [*elsewhere, *ASSIGNED_BY, "reward", "arm", "distribution"]
        ),
    }
    found = {f"{at}.{name}": x for at, section in sections.items() for name, x in section.items()}
    found["analysis.reference_arm"] = power["reference_arm"]  # which has a default
    return found


def _typed(declared: Mapping[str, Declared]) -> dict[str, Declared]:
    """Those that a file can hold, each with one value where a power table takes a list."""
    found = {}
    for name, each in declared.items():
        option = each.option
        if option.sweeps and isinstance(option.parse, Many):
            option = Option(option.help.removesuffix(" Takes a list."), option.parse.each)
        if not option.python_only:
            found[name] = each._replace(option=option)
    return found


def _among(
    declared: Mapping[str, Declared], names: Iterable[str], but: Iterable[str] = ()
) -> dict[str, Declared]:
    left_out = set(but)
    return {name: declared[name] for name in names if name in declared and name not in left_out}


def name_of(key: str) -> str:
    return key.partition(".")[2]


def keys_in(section: str) -> dict[str, str]:
    """From the options' names to their keys."""
    return {name_of(key): key for key in keys() if key.startswith(f"{section}.")}


def simulated() -> dict[str, str]:
    """The keys that a simulation takes, by the names of its options."""
    design = {name: key for name, key in keys_in("design").items() if name not in ASSIGNED_BY}
    return design | keys_in("simulation") | {name: f"analysis.{name}" for name in TEST}


def shown(value: Any) -> str:
    """A value as it would be typed, which is also how two values are compared."""
    if value is None or value is False or (isinstance(value, tuple) and not value):
        return "none"
    if value is True:
        return "yes"
    if isinstance(value, tuple | list):
        parts = [f'"{x}"' if isinstance(x, str) and " " in x else shown(x) for x in value]
        return (" \\ " if isinstance(value[0], tuple | list) else " ").join(parts)
    if isinstance(value, int | float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else type(value).__name__
