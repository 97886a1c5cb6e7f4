"""The records that a table holds as text, because text survives any trip digit for digit.

A record is a row of `name=value` words. The items of a list are joined by slashes.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.inference.stopping import BOUNDARIES
from bbandits.io.outcomes import Coding
from bbandits.model.stopping import Margin, Status, StoppingRule
from bbandits.options import declared_in
from bbandits.policies import registry
from bbandits.policies.base import Policy
from bbandits.policies.elimination import Elimination

R = TypeVar("R", "Setup", "Plan")

# Besides the policies of a simulation, a batch may have come from one of these.
INITIAL = "initial"  # the even start
ELIMINATION, LINEAR = "sae", "linear"
GIVEN = "given"  # assigned elsewhere, before the table was set up


@dataclass(frozen=True)
class Setup:
    """What holds for the whole experiment. `id`, `strata` and `cluster` name the user's columns."""

    arms: int
    batches: int
    seed: int
    sae: bool = False
    control: float | None = None
    id: str | None = None
    strata: tuple[str, ...] | None = None
    cluster: str | None = None
    labels: tuple[str, ...] | None = None
    missing: tuple[str, ...] | None = None
    success: str | None = None
    variables: bool = False  # whether it logs covariates or moderators
    stopped: bool = False

    @property
    def coding(self) -> Coding:
        return Coding(self.missing or (), self.success)


@dataclass(frozen=True)
class Plan:
    """How one batch was assigned, or how the look was taken at which the experiment stopped."""

    policy: str
    seed: int
    batch: int = 0
    after: int = 0  # the batch before it; this and the next two show whether rows were deleted
    units: int = 0
    last: int = 0  # the highest place in the roster among those units
    format: int | None = None  # the version that drew the arms; version 1 does not name itself
    # The policy's. Those of an earlier policy stay, so that they can carry over.
    settings: Mapping[str, Any] = field(default_factory=dict)
    factors: tuple[int, ...] | None = (
        None  # each one's levels, for policy(linear) like the next four
    )
    outside: bool = False  # whether arm 0 is a control that has no levels
    covariates: tuple[str, ...] | None = None
    moderators: tuple[str, ...] | None = None
    by_unit: bool = False  # whether the batch has a model, which gave each unit its probabilities
    distribution: str | None = None
    minimize: bool = False
    batch_sae: int | None = None
    horizon: int | None = None  # the units, or clusters, on the roster
    added: int | None = None  # so many arms are new
    among: tuple[int, ...] | None = None  # the arms before this batch's elimination, if not all
    active: tuple[int, ...] | None = None  # and after it
    stopping: StoppingRule | None = None
    stop: str | None = None  # the reason, where the rule was met

    @property
    def binary(self) -> bool:
        """Never read off the outcomes, which could switch the model between batches."""
        if self.distribution is None:
            return self.policy in registry.policies() and registry.policies()[self.policy].bayesian
        return self.distribution == "bernoulli"

    @property
    def targeted(self) -> bool:
        """The setting may be left over from an earlier policy."""
        return "targeted" in self.settings and self.policy in registry.policies_with("targeted")

    @property
    def reads_strata(self) -> bool:
        return self.targeted or bool(self.stopping and self.stopping.efficacy)

    @property
    def needs_release_3(self) -> bool:
        return self.policy == LINEAR or bool(self.stopping and self.stopping.sizes is not None)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys((*(self.covariates or ()), *(self.moderators or ()))))

    def has_design_of(self, other: "Plan") -> bool:
        """Whether the two state the same, whatever their batches and arms."""
        stated = "policy seed settings distribution minimize batch_sae stopping"
        stated += " factors covariates moderators"
        own = as_read_back(self)
        return all(getattr(own, name) == getattr(other, name) for name in stated.split())

    def built(self, arms: int, sets_sizes: bool = False, later: int = 0) -> Policy | None:
        """None for a batch that was assigned elsewhere. So many arms were added `later`."""
        if self.policy == GIVEN:
            return None
        kind = registry.policies()["uniform" if self.policy == INITIAL else self.policy]
        own = {name: x for name, x in self.settings.items() if name in declared_in(kind)}
        policy = kind(binary=self.binary and not self.covariates, **own)
        if isinstance(policy, Elimination):
            own |= {"binary": self.binary, "growing": sets_sizes, "arms": arms}
            return replace(self.schedule, **own)
        if self.factors:
            from bbandits.policies.linear.factorial import crossed_levels

            levels = crossed_levels(self.factors, math.prod(self.factors) + self.outside)
            added = (0, arms + later - len(levels))
            policy = policy.with_factors(np.pad(levels, [added, (0, 0)], constant_values=-1))
        return policy.with_moderators() if self.moderators else policy

    @property
    def schedule(self) -> Elimination:
        """The one that sets the batches' sizes, in a table that was set up with sae."""
        assert self.horizon and self.batch_sae
        return Elimination(horizon=self.horizon, planned_batches=self.batch_sae)

    def describe(self, arms: int) -> str:
        if (policy := replace(self, moderators=None).built(arms)) is None:
            return "assigned elsewhere"
        lists = {"covariates": self.covariates, "moderators": self.moderators}
        named = (f"{option} {' '.join(names)}" for option, names in lists.items() if names)
        return ", ".join([policy.describe(), *["a control beside them"] * self.outside, *named])


class Batch(NamedTuple):
    """One of a table's, as its records give it."""

    plan: Plan
    rows: Ints
    # A row for each of the batch's strata if it was targeted, and else one; None if not known.
    shares: Floats | None = None


def last_rule(plans: Sequence[Plan]) -> StoppingRule | None:
    """The last that was in force. Its looks were taken, even if it has been lifted since."""
    return next((plan.stopping for plan in reversed(plans) if plan.stopping), None)


def decided(rule: StoppingRule | None, status: Status, arms: Sequence[str]) -> list[str]:
    """A sentence for each arm that the rule has dropped, and one for the stop."""
    if rule is None:
        return []
    return list(filter(None, [*rule.why_dropped(status, arms), rule.why_stopped(status, arms)]))


def first_plan(policy: str, setup: Setup) -> Plan:
    return Plan(policy, setup.seed, settings={"control": setup.control} if setup.control else {})


def _each(read: Callable[[str], Any]) -> Callable[[str], tuple[Any, ...]]:
    return lambda text: tuple(map(read, text.split("/")))


_ALIKE = "alike"
_RULE_READERS: dict[str, Any] = {
    "efficacy": BOUNDARIES.__getitem__,
    **dict.fromkeys(("superiority", "inferiority", "level", "null"), float),
    **dict.fromkeys(("equivalence", "futility"), lambda text: Margin(*_each(float)(text))),
    **dict.fromkeys(("looks", "reference"), int),
    "sizes": lambda text: () if text == _ALIKE else _each(int)(text),
}


def rule_as_text(rule: StoppingRule) -> str:
    """One word, without a space or an equals sign, such as `efficacy:pocock,looks:8,...`."""
    items = {name: value.replace(" ", "/") for name, value in rule.options().items()}
    numbers = {"looks": rule.looks, "reference": rule.reference, "level": rule.level}
    if rule.null:
        numbers["null"] = rule.null
    items |= {name: _spelled(value) for name, value in numbers.items()}
    if rule.sizes is not None:
        items["sizes"] = _spelled(rule.sizes) or _ALIKE
    return ",".join(f"{name}:{value}" for name, value in items.items())


def rule_from_text(text: str) -> StoppingRule:
    """Raises KeyError, TypeError or ValueError where the text is not a rule's."""
    items = (item.split(":") for item in text.split(","))
    return StoppingRule(**{name: _RULE_READERS[name](value) for name, value in items})


_READERS: dict[str, Any] = {
    name: read
    for read, names in [
        (int, "arms batches seed batch after units last format batch_sae horizon added"),
        (float, "control"),
        (unquote, "id cluster policy distribution stop success"),
        ("1".__eq__, "sae minimize stopped variables outside by_unit"),
        (_each(int), "among active factors"),
        (_each(unquote), "strata labels missing covariates moderators"),
        (rule_from_text, "stopping"),
    ]
    for name in names.split()
}


def _spelled(value: Any) -> str:
    if isinstance(value, StoppingRule):
        return rule_as_text(value)
    if isinstance(value, tuple):
        return "/".join(map(_spelled, value))
    return quote(value, safe="") if isinstance(value, str) else f"{value:.15g}"


# Format 1 writes its settings in this order.
_ORDER = ("eps", "clipping", "decay", "temperature", "bonus", "prior", "control")


def as_text(record: Setup | Plan) -> str:
    words: dict[str, Any] = {}
    for name, value in vars(record).items():
        if name == "settings":
            words |= {known: value[known] for known in _ORDER if known in value} | value
        else:
            words[name] = value
    stated = {name: x for name, x in words.items() if x is not None and x is not False}
    return " ".join(f"{name}={_spelled(value)}" for name, value in stated.items())


# A row's record ends in its probabilities, where those are known.
_SHARES = " p="


def with_shares(plan: str, shares: Floats) -> str:
    return plan + _SHARES + _spelled(tuple(shares.tolist()))


def split_shares(text: str) -> tuple[str, Floats]:
    plan, _, shares = text.partition(_SHARES)
    try:
        return plan, np.array(shares.split("/") if shares else [], float)
    except ValueError:
        raise _edited(text) from None


def as_read_back(plan: Plan) -> Plan:
    """An assignment goes by the plan as its text reads back, and so does any later check."""
    return from_text(Plan, as_text(plan))


def _setting(name: str, text: str) -> Any:
    option = registry.settings()[name].option
    if option.is_flag:
        return text == "1"
    values = list(map(unquote, text.split("/")))
    return option.parse(values if option.is_list else values[0])


def from_text(kind: type[R], text: str) -> R:
    try:
        words = dict(word.split("=") for word in text.split())
        own = {
            name: _READERS[name](words.pop(name))
            for name in list(words)
            if name in kind.__annotations__
        }
        if kind is Plan or words:
            own["settings"] = {name: _setting(name, value) for name, value in words.items()}
        return kind(**own)
    except (KeyError, TypeError, ValueError):
        raise _edited(text) from None


def _edited(text: str) -> InputError:
    return InputError(
        f'the experiment\'s record "{text[:200]}" has been edited; restore the last good copy',
        Code.BAD_DATA,
    )
