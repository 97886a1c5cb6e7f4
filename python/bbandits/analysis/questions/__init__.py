"""The questions that an analysis answers."""

from bbandits.analysis.methods.base import Method
from bbandits.analysis.questions.adjustment import Adjustment
from bbandits.analysis.questions.allocation import Allocation
from bbandits.analysis.questions.arms import ArmMeans
from bbandits.analysis.questions.balance import Balance
from bbandits.analysis.questions.base import Question
from bbandits.analysis.questions.bounds import Bounds
from bbandits.analysis.questions.comparisons import Comparisons
from bbandits.analysis.questions.estimates import Estimates
from bbandits.analysis.questions.heterogeneity import Heterogeneity
from bbandits.analysis.questions.joint import JointTest
from bbandits.analysis.questions.missing import MissingOutcomes
from bbandits.analysis.questions.overview import Overview
from bbandits.analysis.questions.posteriors import Posteriors
from bbandits.analysis.questions.reasons import Reasons
from bbandits.analysis.questions.rules import GivenRule, LearntRule
from bbandits.analysis.questions.takeup import Takeup
from bbandits.analysis.questions.targeting import Targeting
from bbandits.analysis.questions.trend import Trend
from bbandits.analysis.questions.winner import Winner

# In the order of the report. Their graphs are drawn from the last up, so that the first are on top.
QUESTIONS: list[type[Question]] = [
    Overview,
    Adjustment,
    Posteriors,
    Estimates,
    Trend,
    JointTest,
    Heterogeneity,
    Reasons,
    ArmMeans,
    Winner,
    Takeup,
    MissingOutcomes,
    Bounds,
    Balance,
    Targeting,
    LearntRule,
    GivenRule,
    Comparisons,
    Allocation,
]


def answers(method: Method) -> list[Question]:
    method.check()
    questions: list[Question] = []
    for kind in QUESTIONS:
        if (question := kind(method, questions)).applies():
            question.check()
            questions.append(question)
    for question in questions:
        question.answer()
    return questions
