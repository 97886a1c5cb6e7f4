"""The options that describe the experiment, beside those of the questions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from bbandits import common_options as common
from bbandits.analysis.options import COLUMNS, InquiryOptions
from bbandits.commands.design_options import DesignOptions, kind_of
from bbandits.commands.outcome_options import OutcomeOptions
from bbandits.commands.scenario_options import DISTRIBUTIONS
from bbandits.commands.stopping_options import LOOKS, WITH_A_RULE, StoppingOptions
from bbandits.commands.study.arms import PlannedArms
from bbandits.errors import InputError
from bbandits.io.source import SHEET
from bbandits.options import Declared, Option, When
from bbandits.parsing import choice, text

REWARD = Option("The column of outcomes.", text, positional=True)
ARM = Option("The column of arms: numbers, labelled numbers or text.", text, positional=True)
BATCH = Option(
    "The column of batches: numbers, dates or text; none for one batch.", text, positional=True
)
FWEIGHT = Option("The column that says how many units each row stands for.", text)
TRIALS = Option("The column of trials, of which the reward counts the successes.", text)
CLUSTER = Option(
    "The column of clusters: groups that were assigned whole, or people assigned again and again.",
    text,
)
STRATA = Option("The columns of groups that were assigned separately in each batch.", COLUMNS)
PROBABILITIES = Option(
    "A column with each arm's probability, or one with that of the arm received.", COLUMNS
)

LEARN_FROM = Option(
    "The outcome from which the stated policy learnt, if that is not the first.",
    text,
    When("a stated policy", lambda options: options.named_policy),
)
LOG = Option("The log that bbandits_next kept, which holds the design.", text)

REFERENCE_ARM = replace(
    common.REFERENCE_ARM, help="The reference by its position among the sorted arms, from 0."
)
BASE = Option("The reference by its code or label.", text)
MAXIMIZE = Option("A higher outcome is better, although the live experiment minimized.")

FINAL = Option("The experiment has ended early, for reasons that are unrelated to its results.")
DISTRIBUTION = Option(
    "The outcomes that the posterior assumed; bernoulli by default if the reward has two values.",
    choice(*DISTRIBUTIONS),
    When(
        "the policies thompson, exploration, or a stopping rule",
        lambda options: kind_of(*options.policies).bayesian or options.has_rule,
    ),
)


@dataclass(frozen=True, kw_only=True)
class AnalyzeOptions(InquiryOptions, OutcomeOptions, StoppingOptions, DesignOptions):
    data: Annotated[common.Data, common.DATA.by_position()]
    reward: Annotated[str, REWARD] = "reward"
    arm: Annotated[str, ARM] = "chosen_arm"
    batch: Annotated[str, BATCH] = "batch"
    log: Annotated[str | Path | None, LOG] = None
    learn_from: Annotated[str | None, LEARN_FROM] = None
    looks: Annotated[int | None, LOOKS.when(WITH_A_RULE)] = None
    distribution: Annotated[str | None, DISTRIBUTION] = None
    maximize: Annotated[bool, MAXIMIZE] = False

    sheet: Annotated[str | None, SHEET] = None
    fweight: Annotated[str | None, FWEIGHT] = None
    trials: Annotated[str | None, TRIALS] = None
    cluster: Annotated[str | None, CLUSTER] = None
    strata: Annotated[tuple[str, ...] | None, STRATA] = None
    probabilities: Annotated[tuple[str, ...] | None, PROBABILITIES] = None

    reference_arm: Annotated[int | None, REFERENCE_ARM] = None
    base: Annotated[str | None, BASE] = None
    planned_arms: PlannedArms | None = None  # with plan()

    final: Annotated[bool, FINAL] = False

    def __post_init__(self) -> None:
        rivals = {
            "name the reference": {"reference_arm": "reference_arm()", "base": "base()"},
            "say what is compared": {
                "pairwise": "pairwise",
                "contrast": "contrast()",
                "factors": "factors()",
            },
            "choose the test": {"method": "method()", "anytime": "anytime"},
            "say what a row holds": {"trials": "trials()", "other_outcomes": "other_outcomes()"},
            "describe the outcome": {"trials": "trials()", "learn_from": "learn_from()"},
            "say what is better": {"minimize": "minimize", "maximize": "maximize"},
        }
        for purpose, options in rivals.items():
            typed = [spelling for name, spelling in options.items() if name in self.stated]
            if len(typed) > 1:
                raise InputError(f"{typed[0]} and {typed[1]} both {purpose}: choose one")

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        """The prior needs no policy here, since the probability of being best also reads it."""
        declared = super().declared()
        prior = declared["prior"]
        return declared | {"prior": prior._replace(option=prior.option.when(None))}

    @property
    def states_a_policy(self) -> bool:
        """Whether any option was given that means nothing without a policy."""
        return bool(self.stated & (set(DesignOptions.declared()) - {"minimize", "prior"}))

    @property
    def states_a_design(self) -> bool:
        return self.states_a_policy or self.has_rule or "prior" in self.stated
