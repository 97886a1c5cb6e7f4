"""A stopping rule's boundaries by name, its record as text, and the test that must follow it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bbandits.inference.constants import OBRIEN_FLEMING, POCOCK, SHAPE_AFTER_SUPERIORITY
from bbandits.model.stopping import Crossings, Margin, StoppingRule

if TYPE_CHECKING:  # it loads scipy, for which a command without a rule should not wait
    from bbandits.inference.sequential import Looks


@dataclass(frozen=True)
class GroupSequential:
    name: str
    title: str
    shape: float

    def crossings(self, rule: StoppingRule, batches: int, by_stratum: bool) -> Crossings:
        from bbandits.inference.efficacy import BatchedCrossings

        return BatchedCrossings(rule, batches, by_stratum)


BOUNDARIES = {
    "obfleming": GroupSequential("obfleming", "O'Brien and Fleming's boundary", OBRIEN_FLEMING),
    "pocock": GroupSequential("pocock", "Pocock's boundary", POCOCK),
}


def looks_after(rule: StoppingRule | None) -> "Looks | None":
    """What `Procedure(looks=)` needs for BOLS to hold its level under this rule.

    A repeated p-value is valid whenever the experiment stops, so every rule that can stop gets a
    boundary. A rule that only drops arms needs none: BOLS itself allows for a pair that ends early.
    """
    from bbandits.inference.sequential import Looks

    if rule is None or not rule.endings:
        return None
    if rule.efficacy:
        return Looks(rule.looks, rule.efficacy.shape)
    return Looks(rule.looks, SHAPE_AFTER_SUPERIORITY if rule.superiority else OBRIEN_FLEMING)


def rule_as_text(rule: StoppingRule) -> str:
    """One word, without a space or an equals sign, such as `efficacy:pocock,looks:8,...`."""
    items = {name: value.replace(" ", "/") for name, value in rule.options().items()}
    numbers = {"looks": rule.looks, "reference": rule.reference, "level": rule.level}
    if rule.null:
        numbers["null"] = rule.null
    items |= {name: f"{value:.15g}" for name, value in numbers.items()}
    return ",".join(f"{name}:{value}" for name, value in items.items())


def rule_from_text(text: str) -> StoppingRule:
    """Raises KeyError, TypeError or ValueError where the text is not a rule's."""
    items = (item.split(":") for item in text.split(","))
    return StoppingRule(**{name: _READERS[name](value) for name, value in items})  # type: ignore[arg-type]


def _margin(text: str) -> Margin:
    return Margin(*map(float, text.split("/")))


_READERS = {
    "efficacy": BOUNDARIES.__getitem__,
    **dict.fromkeys(("superiority", "inferiority", "level", "null"), float),
    **dict.fromkeys(("equivalence", "futility"), _margin),
    **dict.fromkeys(("looks", "reference"), int),
}
