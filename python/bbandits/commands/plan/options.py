"""The options of bbandits_plan: those of a power table, of the analysis, and a few of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from bbandits import parsing
from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.commands.power.options import PowerOptions
from bbandits.commands.study.following import PLAN, REPLACE
from bbandits.commands.study.keys import keys, keys_in, name_of
from bbandits.io.spelling import is_numeral
from bbandits.options import Declared, Option, Options, Values, declared_in

SAVING = Option("Write the study file, whose name ends in .toml.", parsing.path)
REPORT = Option("Write the pre-analysis plan as an HTML page.", parsing.path)
EARLIER = replace(PLAN, help="Start from this study file, such as one that you have edited.")
_WORDS = parsing.Many(parsing.anything, split=lambda typed: [typed])


def both_ways() -> dict[str, list[str]]:
    """The options that take numbers in a simulation and columns elsewhere, with their two keys."""
    homes: dict[str, list[str]] = {}
    for key in keys():
        homes.setdefault(name_of(key), []).append(key)
    simulated = {**keys_in("simulation"), "factors": "design.factors"}
    return {
        name: sorted(found, key=lambda key: key != simulated.get(name))
        for name, found in homes.items()
        if len(found) > 1
    }


def numbers_and_names(items: tuple[Any, ...]) -> tuple[list[Any], list[str]]:
    """So strata(1 3 region) gives the strata's shares, and names their column."""
    numbers, names = list[Any](), list[str]()
    for item in items:
        words = item.replace(",", " ").split() if isinstance(item, str) else [item]
        if all(isinstance(word, str) and not is_numeral(word) for word in words):
            names.append(item)
            continue
        for word in words:
            (names if isinstance(word, str) and not is_numeral(word) else numbers).append(word)
    return numbers, names


@dataclass(frozen=True, kw_only=True)
class PlanOptions(Options):
    values: Mapping[str, Any] = field(default_factory=dict)  # of all the other options

    plan: Annotated[str | None, EARLIER] = None
    saving: Annotated[str | None, SAVING] = None
    report: Annotated[str | None, REPORT] = None
    replace: Annotated[bool, REPLACE] = False

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        """Whether an option applies is checked where it is used."""
        power = PowerOptions.declared()
        del power["graph"], power["scenario"]
        declared = {name_of(key): each for key, each in keys().items()} | power
        declared["base"] = AnalyzeOptions.declared()["base"]
        declared["method"] = keys()["analysis.method"]
        for name, homes in both_ways().items():
            numbers, columns = (keys()[key].option.help for key in homes)
            declared[name] = Declared(Option(f"{numbers} Or: {columns}", _WORDS), Any, None)
        free = {n: x._replace(option=x.option.when(None)) for n, x in declared.items()}
        return free | declared_in(cls)

    @classmethod
    def of(cls, values: Values, stated: frozenset[str]) -> "PlanOptions":
        own = {name: x for name, x in values.items() if name in declared_in(cls)}
        others = {name: x for name, x in values.items() if name not in own}
        return cls(**own, values=others, stated=stated)
