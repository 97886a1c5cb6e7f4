"""A stopping rule's boundaries by name, and the test that must follow it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bbandits.inference.constants import OBRIEN_FLEMING, POCOCK
from bbandits.model.stopping import Crossings, StoppingRule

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

    return Looks.of(rule) if rule and rule.endings else None
