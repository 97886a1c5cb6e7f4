"""The options that state a stopping rule. Any command with a design can inherit them."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from bbandits.inference.stopping import BOUNDARIES
from bbandits.model.stopping import Margin, StoppingRule
from bbandits.options import Option, Options, When
from bbandits.parsing import Many, Parser, checked, choice, number, whole
from bbandits.policies.base import MOST_BATCHES

NO_BOUNDARY = "none"
_PROBABILITY = number(0, 1, above=True, below=True)  # one of 0 or 1 could never be passed


@dataclass(frozen=True)
class _MarginAndProbability(Many[float]):
    def __call__(self, value: Any) -> Margin:
        margin, probability = Many(lambda x: x, 2, 2)(value)
        return Margin(
            checked("takes a margin and a probability; the margin", self.each, margin),
            checked("takes a margin and a probability; the probability", _PROBABILITY, probability),
        )


def _margin(parse: Parser[float]) -> Parser[Margin]:
    return _MarginAndProbability(parse, 2, 2)


def _says_none(value: Any) -> bool:
    return [str(word).strip().lower() for word in np.ravel(value)] == [NO_BOUNDARY]


@dataclass(frozen=True)
class _ManyOrNone(Many[float]):
    def __call__(self, value: Any) -> Any:
        return None if _says_none(value) else self.each(value)


def liftable(option: Option) -> Option:
    """For the live commands, where a rule carries over until it is lifted."""
    parse = _ManyOrNone(option.parse)
    help = f"{option.help} none lifts the rule."
    return replace(option, help=help, parse=parse if option.is_list else parse.__call__)


EFFICACY = Option(
    "Stop when an arm's difference from the reference crosses this group-sequential boundary: "
    "obfleming, pocock or none.",
    choice(*BOUNDARIES, NO_BOUNDARY),
    sweeps=True,
)
SUPERIORITY = Option(
    "Stop when an arm's probability of being best is above this.", _PROBABILITY, sweeps=True
)
INFERIORITY = Option(
    "Drop an arm when its probability of being best is below this.", _PROBABILITY, sweeps=True
)
EQUIVALENCE = Option(
    "A margin and a probability: stop when the active arms lie within the margin of each other "
    "with that probability.",
    _margin(number(0, 1e30, above=True)),
)
FUTILITY = Option(
    "A margin and a probability: drop an arm when its gain over the reference is below the margin "
    "with that probability.",
    _margin(number(-1e30, 1e30)),
)
WITH_A_RULE = When("a stopping rule", lambda options: options.has_rule)
# For a command that cannot tell from its data how long the experiment was meant to run.
LOOKS = Option(
    "The number of batches that were planned, each followed by a look.", whole(1, MOST_BATCHES)
)


@dataclass(frozen=True, kw_only=True)
class StoppingOptions(Options):
    efficacy: Annotated[str | None, EFFICACY] = None
    superiority: Annotated[float | None, SUPERIORITY] = None
    inferiority: Annotated[float | None, INFERIORITY] = None
    equivalence: Annotated[tuple[float, ...] | None, EQUIVALENCE] = None
    futility: Annotated[tuple[float, ...] | None, FUTILITY] = None

    @property
    def has_rule(self) -> bool:
        return self.stopping_rule(1) is not None

    def stopping_rule(
        self,
        looks: int,
        reference: int = 0,
        level: float = 95.0,
        null: float = 0.0,
        sizes: tuple[int, ...] | None = None,
    ) -> StoppingRule | None:
        """None where no option states one. `Design.with_rule` checks it against the design."""
        rule = StoppingRule(
            efficacy=BOUNDARIES.get(self.efficacy or NO_BOUNDARY),
            superiority=self.superiority,
            inferiority=self.inferiority,
            equivalence=Margin(*self.equivalence) if self.equivalence else None,
            futility=Margin(*self.futility) if self.futility else None,
            looks=looks,
            sizes=sizes,
            reference=reference,
            level=level,
            null=null,
        )
        return rule if rule.efficacy or rule.uses_posteriors else None
