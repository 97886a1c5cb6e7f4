"""A new method, and a new section of the report, are each one class and one registration."""

import numpy as np
from pytest import approx
from scipy import stats

import bbandits
from analyze.helpers import said, simulated
from bbandits.analysis.methods import METHODS
from bbandits.analysis.methods.base import Method
from bbandits.analysis.questions import QUESTIONS
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import by_arm
from bbandits.inference.inversion import Inference
from bbandits.inference.ols import ols_inference
from bbandits.inference.terms import Terms


class FirstBatch(Method):
    name, title, label = "first", "the first batch alone", "First"

    def test(self, comparison) -> Inference:
        terms = Terms(comparison.history.until(1), comparison.contrasts)
        return comparison.in_rewards(ols_inference(terms, comparison.null, comparison.level))

    def assumptions(self):
        return "No outcome had a say in that batch."


class Medians(Question):
    def answer(self):
        units = self.experiment.units
        arm = units.cell % len(units.arms)
        self.medians = [np.median(units.outcome.values[arm == k]) for k in range(len(units.arms))]

    def lines(self):
        yield f"The highest median is {max(self.medians):.2f}."

    def stored(self):
        return {"medians": by_arm(self.sample.arms, ["median"], np.array(self.medians))}


def test_a_method_reaches_the_report_the_stored_results_and_the_journal(monkeypatch):
    monkeypatch.setattr("bbandits.analysis.methods.METHODS", [*METHODS, FirstBatch])
    data = simulated(1, 1.5)
    result = bbandits.analyze(data, method="first")
    first = data[data.batch == data.batch.min()].groupby("chosen_arm").reward
    plain = stats.ttest_ind(first.get_group(1), first.get_group(0))
    assert result["table"][0, 2] == approx(plain.pvalue)
    assert result.method == "first" and "by the first batch alone" in said(result)
    assert "No outcome had a say" in result.journal().note
    assert "First" in set(result.to_frame().method)


def test_a_question_reaches_the_report_and_stata(stata, monkeypatch):
    monkeypatch.setattr("bbandits.analysis.questions.QUESTIONS", [*QUESTIONS, Medians])
    data = simulated(1, 1.5)
    stata.use(data)
    stata.run("bbandits reward chosen_arm batch, nograph")
    medians = data.groupby("chosen_arm").reward.median()
    assert stata.e["medians"].to_numpy().ravel() == approx(medians)
    assert f"The highest median is {medians.max():.2f}." in stata.output
