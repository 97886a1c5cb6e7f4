"""OLS, BOLS and the arm table against literal values, published ones and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import bbandits
from analyze.helpers import bols, frame, said, simulated, small
from bbandits.inference.multiplicity import adjusted


def test_published_bols_on_rates():
    data = frame(
        "0 1 0 1 1 1 0 1 0 0 1 1 1 1 0 1 1", "0 0 0 0 1 1 1 1 0 0 0 1 1 1 1 1 1", [1] * 8 + [2] * 9
    )
    assert np.ravel(bols(data, variance="published")[:2]) == approx([0.3726640196, 0.2451982017])


@pytest.mark.parametrize("data", [small(), small().eval("reward = reward + 1e9"), small()[::-1]])
def test_published_bols_on_numbers(data):
    result = bbandits.analyze(data, variance="published")
    assert result["res"][0, [0, 1, 8]] == approx([4, 4, 1.1547005])
    assert result["batch_ols_coefficients"].ravel() == approx([3.5, 4.5])


def test_a_shift_of_one_batch_leaves_the_default_alone():
    shifted = small().eval("reward = reward + 100 * (batch - 1)")
    assert_allclose(bols(shifted), bols(small()))
    assert bols(shifted, variance="published").se > 10


@pytest.mark.parametrize("reward", [0, 1, 0.1, 1e9])
def test_equal_rewards_give_no_test(reward):
    result = bbandits.analyze(small().assign(reward=reward))
    assert result["res"][0, :2].tolist() == [0, 0]
    assert np.isnan(result["res"][0, 2:6]).all()
    assert "the rewards do not vary" in said(result)
    assert "b" not in result.stored()


def test_arms_that_never_meet_have_no_bols():
    result = bbandits.analyze(frame("1 2 3 11 12 13", "0 0 0 1 1 1", "1 1 1 2 2 2"), method="bols")
    assert result["res"][0, 0] == 10
    assert np.isnan(result["res"][0, 1:6]).all()
    assert "no batch holds all the arms that are compared: arm 1" in said(result)


def test_cells_of_one_unit():
    result = bbandits.analyze(frame("1 4 2 6 0 3", "0 1 0 1 0 1", "1 1 2 2 3 3"))
    assert result["b"] == approx(10 / 3)
    assert result["bols"][0, 3] == approx(stats.ttest_rel([4, 6, 3], [1, 2, 0]).pvalue)


def test_one_batch_gives_the_difference_of_means():
    result = bbandits.analyze(small().assign(batch=1))
    assert result["b"] == approx(4)
    assert result["V"].shape == (1, 1)


def test_a_huge_z_keeps_its_p_value():
    data = frame(np.tile([-1.0, 1], 100), np.repeat([0, 1], 100), 1)
    data["reward"] += data.chosen_arm * 14 * np.sqrt(2 / 99)
    found = bols(data, variance="published")
    assert found.z == approx(14)
    assert found.p == approx(1.5587e-44, rel=1e-4, abs=0)


@pytest.mark.parametrize("variance", ["guarded", "published"])
@pytest.mark.parametrize("options", [{"thompson": True}, {"distribution": "lognormal"}])
def test_interval_and_test_agree_at_the_edge(variance, options):
    data = simulated(0.3, 0.45, **options)
    p = bols(data, variance=variance).p[0]
    for factor, excluded in ((1 + 1e-6, True), (1 - 1e-6, False)):
        found = bols(data, variance=variance, level=100 * (1 - p * factor))
        assert (found.lower[0] > 0 or found.upper[0] < 0) == excluded


@pytest.mark.parametrize("low, high", [(0, 100), (1, 2), (-1, 1), (0.1, 0.3)])
def test_a_binary_outcome_is_as_safe_in_any_coding(low, high):
    data, gap = simulated(0.04, 0.1, thompson=True), high - low
    options = {"aipw": True, "thompson": True, "method": "bols"}
    plain = bbandits.analyze(data, test_value=0.02, **options)
    data["reward"] = np.where(data.reward, high, low)
    coded = bbandits.analyze(data, test_value=0.02 * gap, **options)
    for method in ("bols", "aipw"):
        assert_allclose(coded[method], plain[method] * [gap, gap, 1, 1, gap, gap, 1])
    assert_allclose(coded["prob_best"], plain["prob_best"])


@pytest.mark.parametrize("options", [{"thompson": True}, {"distribution": "lognormal"}])
def test_ols_is_that_of_statsmodels(options):
    data = simulated(0.3, 0.4, 0.5, **options)
    design = sm.add_constant(pd.get_dummies(data.chosen_arm, dtype=float).drop(columns=1))
    fit = sm.OLS(data.reward, design).fit(cov_type="HC1", use_t=True)
    expected = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(0.1)])
    found = bbandits.analyze(data, reference_arm=1, level=90)["ols"]
    assert_allclose(found[:, :6], expected[1:], rtol=0, atol=1e-10)


def test_kasy_and_sautmann(reference_data):
    path = reference_data / "kasy_sautmann_2021.dta"
    result = bbandits.analyze(path, "outcome", "treatment", "date", variance="published")
    published = pd.read_csv(reference_data / "kasy_published_bols.csv")
    assert_allclose(result["res"][:, [0, 1, 8]], published.iloc[:, 1:], rtol=0, atol=1e-9)
    code, units, _, mean, best = result["arm_table"].T
    assert code.tolist() == [1, 2, 3, 4, 5, 6]
    assert units.tolist() == [903, 3931, 2234, 366, 1081, 1485]
    assert units * mean == approx([145, 757, 400, 53, 182, 267])
    assert best == approx([0.009, 0.754, 0.073, 0.011, 0.027, 0.126], abs=0.003)
    design = {
        "policy": "exploration",
        "clipping": 0,
        "rerandomize": 19,
        "contrast": [-1, 1, 0, 0, 0, 0],
    }
    assert (
        bbandits.analyze(path, "outcome", "treatment", "date", **design).method == "randomization"
    )


@pytest.mark.parametrize("options", [{"thompson": True, "clipping": 0}, {"eps": 0.03}])
def test_weights_times_differences_give_bols(options):
    result = bbandits.analyze(simulated(0.2, 0.3, 0.6, **options))
    weights, differences = result["batched_ols_weights"], result["batch_ols_coefficients"]
    assert (weights == 0).any() and not differences[weights == 0].any()
    assert weights.sum(axis=0) == approx(1)
    assert (weights * differences).sum(axis=0) == approx(result["b"][0])


def test_covariance_is_that_of_the_shared_reference():
    data = simulated(1, 1, 1, eps=0.5, standard_deviations=[2, 1, 3])
    result = bbandits.analyze(data, variance="published")
    c, base = result["batched_ols_weights"], data[data.chosen_arm == 0]
    shared = (c[:, 0] * c[:, 1] * base.reward.var() / base.groupby("batch").size()).sum()
    assert result["V"][0, 1] == result["V"][1, 0] == approx(shared)
    assert result["V"].diagonal() == approx(result["res"][:, 8] ** 2)


def test_the_standard_error_never_claims_more_than_the_interval():
    found = bols(simulated(0.7, 0.9, 0.95, thompson=True))
    longer = np.maximum(found.upper - found.estimate, found.estimate - found.lower)
    assert 1.959964 * found.se == approx(longer)


def test_a_contrast_without_a_test_is_not_posted():
    data = pd.concat([small(), frame("3 4", "7 7", "3 3"), frame([np.nan], "9", "1")])
    result = bbandits.analyze(data)
    assert list(result.stored()["b"].columns) == list(result.stored()["V"].rows) == ["arm1"]
    assert "an arm has no known reward: arm 9" in said(result)
    assert result["bols"][0, -1] == result["bols"][0, 3]  # a family of one


@pytest.mark.parametrize("method", ["holm", "bonferroni"])
def test_adjusted_p_values_are_those_of_statsmodels(method):
    p = np.array([0.04, np.nan, 0.001, 0.03, 0.6, 0.03])
    found = adjusted(p, method)
    assert np.isnan(found[1])
    assert np.delete(found, 1) == approx(multipletests(np.delete(p, 1), method=method)[1])


def test_holm_is_the_default_from_three_arms_up():
    assert bbandits.analyze(small())["mcompare"] == "none"
    found = bbandits.analyze(simulated(1, 1.2, 1.4))["bols"]
    assert found[:, -1] == approx(multipletests(found[:, 3], method="holm")[1])


def test_reward_evaluation():
    result = bbandits.analyze(small()[1:], variance="published")
    even = (7 / 3 + 6) / 2
    assert result["reward_evaluation"].ravel() == approx([6, 42, 31 / 7, 31, even, 7 * even])


def test_probability_of_being_best():
    assert bbandits.analyze(frame("1 0", "0 1", "1 1"))["prob_best"][0] == approx(5 / 6)
