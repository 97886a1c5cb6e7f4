"""Several outcomes in one call, their index, and a policy that learnt from another outcome."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
import covariate_rates
from analyze.helpers import refusal, said, simulated

DESIGN = {"thompson": True}


@pytest.fixture
def data():
    data, rng = simulated(0.3, 0.42, size=150, **DESIGN), np.random.default_rng(1)
    data["spent"] = 10 * data.reward + rng.normal(0, 5, len(data))
    data["waited"] = rng.normal(0, 1, len(data)) - 0.25 * data.chosen_arm
    data.loc[::7, "waited"] = np.nan
    return data


def test_each_outcome_has_the_rows_that_it_has_alone(data):
    table = bbandits.analyze(data, other_outcomes="spent waited").table
    assert list(table.index) == ["reward: 1", "spent: 1", "waited: 1"]
    for name, (_, row) in zip(("reward", "spent", "waited"), table.iterrows(), strict=True):
        alone = bbandits.analyze(data, name).table.iloc[0]
        assert_allclose(row.drop("p_adjusted"), alone.drop("p_adjusted"))
        assert row.p <= row.p_adjusted <= 3 * row.p


@pytest.mark.parametrize("options", [{}, DESIGN])
def test_copies_of_an_outcome_cost_nothing(data, options):
    copies = {f"copy{k}": data.reward for k in range(9)}
    table = bbandits.analyze(data.assign(**copies), other_outcomes=list(copies), **options).table
    assert_allclose(table.p_adjusted, table.p.iloc[0])
    assert 0.001 < table.p.iloc[0] < 0.1


def test_independent_outcomes_cost_what_sidak_says(data):
    table = bbandits.analyze(data, other_outcomes="waited").table
    assert table.p_adjusted.min() == approx(1 - (1 - table.p.min()) ** 2, rel=0.02)
    holm = bbandits.analyze(data, other_outcomes="waited", mcompare="holm").table
    assert holm.p_adjusted.min() == approx(2 * holm.p.min())


def test_the_covariance_across_outcomes_is_that_of_their_difference(data):
    data = data[data.batch == data.batch.min()]
    v = bbandits.analyze(data, "spent", other_outcomes="reward", method="ols")["V"]
    gap = smf.ols("I(spent - 10 * reward) ~ chosen_arm", data).fit(cov_type="HC2")
    assert np.array([1, -10]) @ v @ [1, -10] == approx(gap.bse.chosen_arm**2, rel=0.05)


def test_the_index_is_the_mean_of_the_standardized_outcomes(data):
    both = data[["reward", "waited"]] * [1, -1]
    data["by_hand"] = ((both - both.mean()) / both.std(ddof=0)).mean(axis=1)
    table = bbandits.analyze(data, other_outcomes="waited", index=True, reverse="waited").table
    expected = bbandits.analyze(data, "by_hand").table.iloc[0]
    assert_allclose(table.loc["index: 1"].drop("p_adjusted"), expected.drop("p_adjusted"))


def test_stata_and_the_journal(data, stata, tmp_path):
    result = bbandits.analyze(data, other_outcomes="spent waited", index=True, reverse="waited")
    stata.use(data)
    stata.run(
        "bbandits reward chosen_arm batch, other_outcomes(spent waited) index reverse(waited)"
    )
    assert_allclose(stata.e["table"], result["table"])
    assert list(stata.e["b"].columns)[:2] == ["reward_arm1", "spent_arm1"]
    result.save(tmp_path / "table.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "table.xlsx")["table"].values)
    assert rows[0] == ("Arm", "reward", "spent", "waited", "index")
    assert rows[1][1:] == approx(result["table"][:, 0], abs=0.01)
    assert ("N", 900, 900, 771, 900) in rows
    assert list(result.to_frame().outcome.unique()) == ["reward", "spent", "waited", "index"]
    assert [x.title for x in result.figures()["Estimates"].panels][-1] == "index"


def test_a_journal_prints_a_bound_as_one_and_tells_the_same_attrition_once(data, tmp_path):
    data = data.assign(spent=data.spent + 9 * data.chosen_arm, stood=data.waited**2)
    options = {"other_outcomes": "spent waited stood", "rerandomize": 99, "seed": 1, **DESIGN}
    bbandits.analyze(data, **options).save(tmp_path / "table.tex")
    text = (tmp_path / "table.tex").read_text()
    assert re.search(r"\$\[<0\.0[1-4]0\]\$", text)
    assert text.count("are left out") == 1 and "outcome of waited, stood is missing" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"other_outcomes": "spent Spent"}, "spent is named twice"),
        ({"other_outcomes": "batch"}, "batch cannot be an outcome"),
        ({"other_outcomes": "spent", "covariates": "spent"}, "known before assignment"),
        ({"other_outcomes": "spent", "index": True, "reverse": "waited"}, "not among the outcomes"),
        ({"learn_from": "reward"}, "learn_from() applies only with a stated policy"),
    ],
)
def test_slips(data, options, message):
    assert message in refusal(data, **options)


def test_a_design_is_run_again_on_the_outcome_that_it_learnt_from(data):
    assert "learn_from()" in said(bbandits.analyze(data, "waited", **DESIGN))
    data["gave"] = data.reward.map({0: "No", 1: "Yes"})
    result = bbandits.analyze(data, "waited", learn_from="gave", **DESIGN)
    beside = bbandits.analyze(data, other_outcomes="waited", **DESIGN).table.iloc[1]
    assert result.method == "randomization"
    assert result["table"][0, :2] == approx([beside.estimate, beside.se], rel=0.1)


def test_the_family_wise_rate_holds_beside_a_false_null():
    wrong, power = covariate_rates.family_wise("bols", 0.5, 100, sizes=(150,) * 4)
    assert wrong < 0.12 and power > 0.5


@pytest.mark.parametrize(
    "covariates", [[], ["age", "sex", "conscious", "stroke_type", "blood_pressure", "risk"]]
)
def test_the_stroke_trial_against_least_squares(covariates, reference_data):
    data = pd.read_csv(path := reference_data / "stroke_trial.csv")
    first, *others = outcomes = list(data.columns[-6:])
    options = {
        "other_outcomes": others,
        "covariates": covariates or None,
        "missing": "U",
    }
    table = bbandits.analyze(path, first, "aspirin", "month", **options)["table"]
    data["dead_6_months"] = data.dead_6_months.map({"N": 0, "Y": 1})
    for name, (estimate, se, *_) in zip(outcomes, table, strict=True):
        fit = smf.ols(f"{name} ~ {' + '.join(['aspirin', 'month', *covariates])}", data).fit()
        assert estimate == approx(fit.params.aspirin, abs=0.15 * fit.bse.aspirin)
        assert se == approx(fit.bse.aspirin, rel=0.06)
