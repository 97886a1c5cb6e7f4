"""The options of the fit, and the calls in which each applies."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from bbandits import common_options as common
from bbandits import parsing
from bbandits.choices import Model
from bbandits.common_options import MOST_ARMS
from bbandits.errors import InputError
from bbandits.io.source import SHEET
from bbandits.options import Option, Options, When, given
from bbandits.parsing import Many, choice, number, whole

MOST_STIMULI = 10_000
MOST_CELLS = 100_000_000  # This limits the trials times the positions on offer.
LARGEST_REWARD = 1e12
LARGEST_BETA = 1e12
DEFAULT_MEANS = (0.8, 0.6, 0.4, 0.2)

# Once parsed, these hold words for the parameters: under their names, or under "" in their order.
Settings = Mapping[str, list[str]]


class ByParameter(Many[str]):
    """Reads `.5 .25 5 2.5`, `beta=5 2.5`, `beta(5 2.5)` or a mapping as Settings."""

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(name): _words(each) for name, each in value.items()}
        first, *named = re.split(r"(\w+)\s*[=(]", " ".join(_words(value, r"[^\s,]+")))
        names = named[::2]
        if (names and _words(first)) or len(set(names)) < len(names):
            raise InputError("must name each parameter once, or else name none")
        return dict(zip(names, map(_words, named[1::2]), strict=True)) or {"": _words(first)}


def _words(value: Any, word: str = r"[^\s,()]+") -> list[str]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [each for item in value for each in _words(item, word)]
    return re.findall(word, str(value))


def _phrases(text: str) -> list[str]:
    """Split at spaces outside double quotes. The whole text also counts, as in `too late`."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.escape, lexer.commenters = True, '"', "", ""
    lexer.whitespace += ","
    try:
        return list(dict.fromkeys([*lexer, text.strip('"')]))
    except ValueError:
        raise InputError(f"has a quotation mark that is not closed: {text}") from None


def _model(value: Any) -> Model:
    if not isinstance(value, Model):
        raise InputError("must be a bbandits.choices.Model")
    return value


SIMULATED = given("simulate", "recover")
READ = When("data", lambda options: options.data is not None)
GENERATED = When(
    "a generated schedule: simulate or recover, without data", lambda options: options.data is None
)
CHOICES = When("choices", lambda options: options.choice)
FITTED = When(
    "a fit: recover, or choices without at()",
    lambda options: options.recover or (options.choice and not options.at),
)
REPORTED = When(
    "a fit that is reported: recover, or choices without at() or simulate",
    lambda options: FITTED.holds(options) and not options.simulate,
)
DRAWN_PAYOFFS = When(
    "simulate or recover, without payoffs()",
    lambda options: options.simulates and not options.payoffs,
)
_COLUMNS = Many(parsing.text, 2, MOST_ARMS, str.split)

CHOICE = Option(
    "The column with the arm that was chosen or, with offered, its position counted from 0.",
    parsing.text,
    READ,
)
REWARD = Option("The column with the reward that followed the choice.", parsing.text, READ)
ID = Option("The column that identifies the person.", parsing.text, READ)
TRIAL = Option(
    "The column that puts a person's trials in order. The default is the order of the rows.",
    parsing.text,
    READ,
)
BLOCK = Option(
    "The column that identifies the block. Values return to their start in each new block.",
    parsing.text,
    READ,
)
OFFERED = Option("The columns that hold the stimuli on offer.", _COLUMNS, READ)
MISSED = Option(
    "The choices that mean a missed trial, such as 99. Words such as None always do.",
    Many(parsing.text, split=_phrases),
    CHOICES,
)
ARMS = Option(
    "The number of arms, if nobody chose some of them.",
    whole(2, MOST_ARMS),
    When("choices, without offered()", lambda options: options.choice and not options.offered),
)
RULE = Option(
    "The choice rule is softmax or greedy.",
    choice("softmax", "greedy"),
    When("the built-in model", lambda options: options.model is None),
)
MODEL = Option("A model of your own, as a bbandits.choices.Model.", _model, python_only=True)
INITIAL = Option(
    "The value that every stimulus starts with. For rewards of 0 or 1 the default is 1 over the "
    "number of stimuli, and for other rewards it is rescaled to match.",
    number(-LARGEST_REWARD, LARGEST_REWARD),
)
BETA_MAX = Option(
    "The upper bound of beta. For rewards of 0 or 1 the default is 10, and for other rewards it "
    "is rescaled to match.",
    number(1 / LARGEST_BETA, LARGEST_BETA),
    When("rule(softmax)", lambda options: options.is_softmax),
)
PRIOR = Option(
    "The mean and the standard deviation of each parameter's normal prior, as in .5 .25 5 2.5 or "
    "beta=5 2.5.",
    ByParameter(parsing.text),
    FITTED,
)
AT = Option(
    "Numbers or columns to use as the parameters in place of a fit, as in .3 5 or alpha=.3 beta=5.",
    ByParameter(parsing.text),
)
BY_TRIAL = Option(
    "Give the table a row for each trial, with the values, prediction error and probability.",
    only=When("a fit or at(), without simulate or recover", lambda options: not options.simulates),
)
SIMULATE = Option("Simulate choices from the model.")
RECOVER = Option("Simulate choices, fit them, and compare the estimates with the truth.")
POPULATION = Option(
    "The normal distributions of the simulated people's parameters, written as for prior.",
    ByParameter(parsing.text),
    When(
        "simulate or recover, without choices or at()",
        lambda options: options.simulates and not options.at and not options.choice,
    ),
)
PAYOFFS = Option(
    "The columns that hold what each position, or each arm, would pay.", _COLUMNS, SIMULATED & READ
)
MEANS = Option(
    "The mean reward of each stimulus. In a generated schedule the default is .8 .6 .4 .2.",
    Many(number(-LARGEST_REWARD / 10, LARGEST_REWARD / 10), 2, MOST_ARMS),
    DRAWN_PAYOFFS,
)
NOISE = Option(
    "Draw normal rewards with this standard deviation, in place of rewards of 0 or 1.",
    number(0, LARGEST_REWARD / 10),
    DRAWN_PAYOFFS,
)
PEOPLE = Option("The number of simulated people.", whole(1, 1_000_000), GENERATED)
TRIALS = Option("The number of trials for each simulated person.", whole(1, 1_000_000), GENERATED)
OFFER = Option(
    "The number of stimuli on offer in a trial. The default is all.", whole(2, MOST_ARMS), GENERATED
)


@dataclass(frozen=True, kw_only=True)
class FitOptions(Options):
    data: Annotated[common.Data, common.DATA.by_position()] = None
    choice: Annotated[str | None, CHOICE.by_position()] = None
    reward: Annotated[str | None, REWARD.by_position()] = None
    sheet: Annotated[str | None, SHEET.when(READ)] = None
    id: Annotated[str | None, ID] = None
    trial: Annotated[str | None, TRIAL] = None
    block: Annotated[str | None, BLOCK] = None
    offered: Annotated[Sequence[str], OFFERED] = ()
    missed: Annotated[Sequence[str], MISSED] = ()
    arms: Annotated[int | None, ARMS] = None
    rule: Annotated[str, RULE] = "softmax"
    model: Annotated[Model | None, MODEL] = None
    initial: Annotated[float | None, INITIAL] = None
    beta_max: Annotated[float | None, BETA_MAX] = None
    prior: Annotated[Settings | None, PRIOR] = None
    at: Annotated[Settings | None, AT] = None
    level: Annotated[float, common.LEVEL.when(REPORTED)] = 95.0
    by_trial: Annotated[bool, BY_TRIAL] = False
    simulate: Annotated[bool, SIMULATE] = False
    recover: Annotated[bool, RECOVER] = False
    population: Annotated[Settings | None, POPULATION] = None
    payoffs: Annotated[Sequence[str], PAYOFFS] = ()
    means: Annotated[Sequence[float], MEANS] = ()
    noise: Annotated[float | None, NOISE] = None
    people: Annotated[int, PEOPLE] = 100
    trials: Annotated[int, TRIALS] = 100
    offer: Annotated[int | None, OFFER] = None
    seed: Annotated[int | None, common.SEED.when(SIMULATED)] = None
    threads: Annotated[int | None, common.THREADS] = None
    nograph: Annotated[bool, common.NOGRAPH] = False

    @property
    def simulates(self) -> bool:
        return self.simulate or self.recover

    @property
    def is_softmax(self) -> bool:
        return self.model is None and self.rule == "softmax"

    @property
    def columns(self) -> list[str]:
        """The columns that have been given a role."""
        single = (self.choice, self.reward, self.id, self.trial, self.block)
        return [*filter(None, single), *self.offered, *self.payoffs]

    def check(self) -> None:
        if self.simulate and self.recover:
            raise InputError("choose one of simulate and recover")
        if bool(self.choice) != bool(self.reward) or not (self.simulates or self.choice):
            raise InputError("name the choice and the reward, or else add simulate or recover")
        if self.data is not None and self.id is None:
            raise InputError("id() must be given")
        if self.data is not None and self.simulates and not (self.payoffs or self.means):
            raise InputError(
                "a simulation needs the reward of everything on offer: give payoffs() or means()"
            )
        for name in self.columns:
            if self.columns.count(name) > 1:
                raise InputError(f"{name} is named twice, but a column can have only one role")
