"""The factors, covariates and moderators of policy(linear). They carry over with that policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from bbandits.commands import scenario_options
from bbandits.commands.stopping_options import liftable
from bbandits.commands.update.files import COLUMNS
from bbandits.errors import Code, InputError
from bbandits.io.names import find_name, split_names
from bbandits.io.variables import FACTOR
from bbandits.live.records import LINEAR, Plan
from bbandits.options import Option, Options

NONE = "none"


FACTORS = replace(
    liftable(scenario_options.FACTORS),
    help="With policy(linear): the arms combine factors with so many levels each, the last "
    "changing fastest. One more arm, the first, may be a control.",
)
COVARIATES = Option(
    "With policy(linear): learn from outcomes that are adjusted for these columns.", COLUMNS
)
MODERATORS = Option(
    "With policy(linear): each unit gets probabilities of its own, from these columns.", COLUMNS
)


@dataclass(frozen=True, kw_only=True)
class LinearOptions(Options):
    factors: Annotated[tuple[int, ...] | None, FACTORS] = None
    covariates: Annotated[Sequence[str] | None, COVARIATES] = None

    def with_model(
        self,
        plan: Plan,
        arms: int,
        columns: Sequence[str] | None,
        reserved: Sequence[str],
        moderators: Sequence[str] | None = None,
    ) -> Plan:
        """`plan` has the last batch's model. `columns` are the data's, if there are data yet."""
        stated: dict[str, Any] = {"factors": self.factors} if "factors" in self.stated else {}
        for option, typed in (("covariates", self.covariates), ("moderators", moderators)):
            if typed is not None:
                stated[option] = _terms(option, typed, columns, reserved)
        if plan.policy != LINEAR:
            for option in filter(stated.get, stated):
                raise InputError(
                    f"{option}() applies only with policy(linear); the policy is {plan.policy}"
                )
            stated = dict.fromkeys(("factors", "covariates", "moderators"))
        if (factors := stated.get("factors", plan.factors)) != plan.factors:
            stated["outside"] = bool(factors and _has_control(factors, arms, plan.added or 0))
        return replace(plan, by_unit=False, **stated)


def _has_control(factors: Sequence[int], arms: int, added: int) -> bool:
    """An arm that is added stands outside the factorial, unless the levels need it."""
    from bbandits.policies.linear.factorial import crossed_levels

    combinations = math.prod(factors)
    if arms - added - combinations in (0, 1):
        arms -= added
    return len(crossed_levels(factors, arms)) > combinations


def _terms(
    option: str, typed: Sequence[str], columns: Sequence[str] | None, reserved: Sequence[str]
) -> tuple[str, ...] | None:
    """In the table's own spelling, each with any `i.` before it."""
    names, terms = columns or (), []
    words = split_names([*names, *(FACTOR + name for name in names)], typed)
    if [word.lower() for word in words] in ([], [NONE]) and NONE not in names:
        return None
    for word in words:
        bare = word if word in names else word.removeprefix(FACTOR)
        if (name := bare if columns is None else find_name(names, bare)) is None:
            raise InputError(f"variable {bare} in {option}() not found", Code.NOT_FOUND)
        if find_name(reserved, name):
            raise InputError(
                f"{option}() must be known before assignment, and {name} is one of the "
                "experiment's own columns"
            )
        terms.append(word.removesuffix(bare) + name)
    return tuple(dict.fromkeys(terms))
