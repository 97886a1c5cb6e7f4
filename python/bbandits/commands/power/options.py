"""The options of a power table. Those that sweep take lists, and give a row for each value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Any

from bbandits import common_options as common
from bbandits.commands.design_options import DEFAULT_POLICY, kind_of, one_policy, only_with
from bbandits.commands.outcome_options import OutcomeOptions
from bbandits.commands.scenario_options import MEANS, Means, N, ScenarioOptions
from bbandits.errors import InputError
from bbandits.inference.multiplicity import METHODS
from bbandits.io.source import SHEET
from bbandits.model.distributions import Distribution
from bbandits.options import Declared, Option, Values, When, declared_in, given
from bbandits.parsing import Many, choice, number, text
from bbandits.policies import registry
from bbandits.policies.base import UsersPolicy

MOST_DESIGNS = 1000
OF_THE_WORLD = ("drift", "delay", "attrition", "r2")  # they take lists, but no design chooses them
# Softmax and UCB need a setting in the outcome's own unit, which only the user can give.
_SEARCHED = ("uniform", "thompson", "exploration", "greedy")
_NO_SEARCH = When("no optimize()", lambda options: not options.optimize)
_NO_REPLAY = When("method(bols) or method(aipw)", lambda options: options.test != "randomization")

POWER = Option(
    "Solve for the batch size that has this power; with mde or optimize(), it is 0.8 by default.",
    number(0, 0.999, above=True),
    When(
        "mde or optimize(), or without size()",
        lambda o: o.mde or o.optimize or "size" not in o.stated,
    ),
)
MDE = Option("Solve for the smallest detectable difference.", only=_NO_SEARCH)
TARGET = Option(
    "The power that is solved for: arm, adjusted, any, joint, best or superiority.",
    choice("arm", "adjusted", "any", "joint", "best", "superiority"),
)
CALIBRATE = Option(
    "Find the superiority() at which equal arms get a winner no more often than the level allows.",
    only=When("no superiority()", lambda options: not options.superiority) & _NO_SEARCH,
)
OPTIMIZE = Option(
    "Search for the design that reaches the power with the fewest units, or the least regret.",
    choice("units", "regret"),
    _NO_REPLAY,
)
METHOD = Option(
    "The test whose power is found: bols, aipw or randomization.",
    choice("bols", "aipw", "randomization"),
)
STATIONARY = Option(
    "Assume that outcomes do not drift, which gives the randomization test more power.",
    only=When("method(randomization)", lambda options: options.test == "randomization"),
)
MCOMPARE = Option("The adjustment for multiple tests: holm, bonferroni or none.", choice(*METHODS))
PILOT = Option(
    "An outcome to draw from, and the column of the arms if the pilot had several.",
    Many(text, 1, 2, str.split),
)
COVARIATES = Option(
    "The pilot's covariates, which are drawn with the outcome and adjusted for.",
    Many(text, split=lambda typed: [typed]),
)
GRAPH = Option("Plot the power, and any boundaries, stopping batches and searched designs.")
_WITH_PILOT = When("pilot()", given("pilot").holds)
_NO_R2 = When("neither r2() nor slopes()", lambda options: not options.stated & {"r2", "slopes"})
_NO_PILOT = When("no pilot()", lambda options: not options.pilot)
_BOLS = When("method(bols)", lambda options: options.test == "bols")


@dataclass(frozen=True, kw_only=True)
class PowerOptions(OutcomeOptions, ScenarioOptions):
    """A field that sweeps holds the first of its values, and `lists` holds them all."""

    lists: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    means: Annotated[Means | None, MEANS] = None
    pilot: Annotated[tuple[str, ...] | None, PILOT] = None
    covariates: Annotated[tuple[str, ...], COVARIATES.when(_WITH_PILOT & _NO_R2)] = ()
    data: Annotated[common.Data, common.DATA.when(_WITH_PILOT)] = None
    sheet: Annotated[str | None, SHEET.when(_WITH_PILOT)] = None
    method: Annotated[str, METHOD] = "bols"
    stationary: Annotated[bool, STATIONARY] = False
    mcompare: Annotated[str, MCOMPARE] = "holm"
    power: Annotated[float | None, POWER] = None
    mde: Annotated[bool, MDE] = False
    target: Annotated[str, TARGET] = "arm"
    calibrate: Annotated[bool, CALIBRATE] = False
    optimize: Annotated[str | None, OPTIMIZE] = None
    n: Annotated[int, N] = 10_000
    graph: Annotated[bool, GRAPH] = False
    seed: Annotated[int | None, common.SEED] = None
    threads: Annotated[int | None, common.THREADS] = None
    executor: Annotated[Executor | None, common.EXECUTOR] = None

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        declared = only_with(super().declared(), ["distribution"], _NO_PILOT)
        declared = only_with(declared, declared_in(OutcomeOptions), _WITH_PILOT)
        declared = only_with(declared, ["factors"], _NO_REPLAY)
        return {
            name: each._replace(option=each.option.listed()) if each.option.sweeps else each
            for name, each in only_with(declared, ["variance"], _BOLS).items()
        }

    @classmethod
    def of(cls, values: Values, stated: frozenset[str]) -> "PowerOptions":
        declared = cls.declared()
        lists = {name: x for name, x in values.items() if declared[name].option.sweeps}
        firsts = {name: x[0] for name, x in lists.items()}
        return replace(super().of({**values, **firsts}, stated), lists=lists)

    @property
    def test(self) -> str:
        """Only the randomization test can assume that nothing drifts, so stationary asks for it."""
        return "randomization" if self.stationary and "method" not in self.stated else self.method

    @property
    def unknown(self) -> str | None:
        """What is solved for."""
        if self.mde:
            return "mde"
        if self.optimize:
            return None if self.stated & {"size", "sizes"} else "size"
        return "size" if self.power else None

    @property
    def _named_policies(self) -> tuple[str | UsersPolicy, ...]:
        listed = tuple(self.lists.get("policy", ()))
        flagged = replace(self, policy=None, settings={} if listed else self.settings).named_policy
        return one_policy({"the flag": flagged and (flagged,), "policy()": listed}) or ()

    @property
    def policies(self) -> tuple[str | UsersPolicy, ...]:
        """A search that is given none tries those that have the settings that were stated."""
        if self._named_policies or not self.optimize:
            return self._named_policies or (DEFAULT_POLICY,)
        stated = self.stated & self.settings.keys()
        has_model = self.stated & {"r2", "covariates", "slopes", "factors"}
        for names in ((*_SEARCHED, "linear") if has_model else _SEARCHED, registry.policies()):
            if fitting := tuple(x for x in names if stated <= declared_in(kind_of(x)).keys()):
                return fitting
        return _SEARCHED

    @property
    def distribution_name(self) -> str | Distribution:
        if self.pilot:
            return "pilot"
        if self.distribution is None and self.optimize and not self._named_policies:
            return "bernoulli" if self.could_be_rates and not self.slopes else "normal"
        return super().distribution_name

    def with_values(self, values: Mapping[str, Any]) -> "PowerOptions":
        """With one value for each of these options, which may be settings of the policy."""
        own = {name: x for name, x in values.items() if name in registry.settings()}
        rest = {name: x for name, x in values.items() if name not in own}
        return replace(self, settings={**self.settings, **own}, **rest)

    def rows(self) -> Iterator["PowerOptions"]:
        """Every policy, with every combination of the lists that apply to it."""
        count, settings = 0, registry.settings()
        for policy in self.policies:
            # A policy's settings come last, and so vary fastest.
            lists = {
                name: self.lists[name] for name in ("efficacy", *swept()) if name in self.lists
            }
            own = declared_in(kind_of(policy))
            lists = {name: x for name, x in lists.items() if name not in settings or name in own}
            count += math.prod(map(len, lists.values()))
            if count > MOST_DESIGNS:
                raise InputError(
                    f"the lists in the options span more than {MOST_DESIGNS:,} designs"
                )
            for values in product(*lists.values()):
                yield self.with_values({"policy": policy, **dict(zip(lists, values, strict=True))})


def swept() -> list[str]:
    """The numeric options that take lists, in the order of the table's columns."""
    settings = [name for name, each in registry.settings().items() if each.option.sweeps]
    return ["batch", "size", *OF_THE_WORLD, "superiority", "inferiority", *settings]
