"""Which method is reported, and what it allows for."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

import bbandits
from analyze.helpers import frame, refusal, said, simulated
from bbandits import progress
from bbandits.analysis.draws import default_draws

DESIGN = {"thompson": True, "rerandomize": 199, "seed": 1}


@pytest.fixture(scope="module")
def data():
    return simulated(0.3, 0.4, 0.5, thompson=True)


@pytest.mark.parametrize(
    "options, method, words",
    [
        ({}, "bols", "because the design is not stated"),
        (DESIGN, "randomization", "runs the design again 199 times"),
        (DESIGN | {"clipping": 0.2}, "bols", "because this design could not have produced"),
        (DESIGN | {"clipping": 0.2, "method": "randomization"}, "bols", "could not have produced"),
        (DESIGN | {"contrast": [-2, 1, 1]}, "bols", "no sharp null"),
        (DESIGN | {"contrast": [0, -1, 1]}, "randomization", "the design is known"),
        (DESIGN | {"method": "aipw"}, "aipw", "because it was asked for"),
        ({"method": "ols"}, "ols", "rejects too often"),
        ({"anytime": True}, "anytime", "however often you look"),
    ],
)
def test_the_report_leads_with_the_method_that_is_posted(data, options, method, words):
    result = bbandits.analyze(data, **options)
    assert result.method == method and words in said(result)
    assert result["b"][0] == approx(result["table"][:, 0])
    assert result["V"].diagonal() == approx(result["table"][:, 1] ** 2)
    assert f"{result['table'][0, 0]:.4f}" in result.report().split("\n\n")[1]
    assert_allclose(result["res"], bbandits.analyze(data)["res"])
    assert method.lower() in set(result.to_frame().method.str.lower())


def test_without_rerandomize_the_same_data_give_the_same_table():
    data = simulated(0.3, 0.4, thompson=True)
    first, second = (bbandits.analyze(x, thompson=True) for x in (data, data[::-1]))
    assert first.report() == second.report() and first.rerandomize == 1999
    assert first.p_joint == first.p_rerandomize == first.table.p.iloc[0]


def test_the_draws_let_holms_smallest_p_value_pass():
    assert [default_draws(tests, 95) for tests in (1, 10, 31)] == [1999, 1999, 6999]
    assert default_draws(5, 99) == 4999


def test_a_long_default_is_announced_and_a_short_one_is_not(monkeypatch):
    def stop(_, forecast):
        raise KeyboardInterrupt(forecast)

    monkeypatch.setattr(progress.Bar, "announce", stop)
    design = {"thompson": True, "clipping": 0.01}
    assert bbandits.analyze(simulated(0.3, 0.4, **design), **design).method == "randomization"
    data, ticks = simulated(*[0.3] * 32, batch=22, size=800, **design), itertools.count()
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: 0.5 * next(ticks)))
    with pytest.raises(KeyboardInterrupt, match="minute"):
        bbandits.analyze(data, threads=1, **design)


@pytest.mark.parametrize("options", [{}, DESIGN, {"anytime": True}])
def test_the_joint_test_and_the_arms_do_not_depend_on_the_reference(data, options):
    first, second = (bbandits.analyze(data, base=base, **options) for base in (0, 2))
    for name in ("p_joint", "means", "prob_best", "may_be_best"):
        assert_allclose(first[name], second[name])


@pytest.mark.parametrize("options", [{}, {"thompson": True}, {"anytime": True}])
def test_a_pending_row_changes_nothing(options):
    data = simulated(0.3, 0.4, thompson=True)
    pending = pd.concat([data, frame([np.nan], "0", "6")])
    before, after = (bbandits.analyze(x, **options) for x in (data, pending))
    for name in ("table", "res", "means", "missing", "p_joint"):
        assert_allclose(after[name], before[name])


def test_software_that_samples_its_probabilities_has_followed_the_design():
    data = simulated(0.3, 0.31, thompson=True, size=600, batch=3)
    data.loc[data.query("batch == 2 and chosen_arm == 0").index[:3], "chosen_arm"] = 1
    assert bbandits.analyze(data, **DESIGN).method == "randomization"


def test_stationary_narrows_the_interval_and_is_refused_under_drift():
    data = simulated(0.05, 0.1, thompson=True, size=100, batch=5, seed=3)
    plain, bold = (bbandits.analyze(data, stationary=x, **DESIGN) for x in (False, True))
    assert bold.table.se.iloc[0] < plain.table.se.iloc[0] and "do not drift" in said(bold)
    drifting = simulated(0.2, 0.2, thompson=True, size=200, drift=0.3)
    assert "change from batch to batch" in refusal(drifting, code=459, stationary=True, **DESIGN)


def test_batches_count_by_their_size_except_in_the_published_test():
    unequal = simulated(0.3, 0.36, policy="uniform", distribution="bernoulli", size=20, batch=120)
    unequal["batch"] = unequal.batch.clip(99)
    default, equal = bbandits.analyze(unequal), bbandits.analyze(unequal, batch_weights="equal")
    assert default["b"][0, 0] == approx(default["res"][0, 0])  # an even split: that is OLS
    assert (equal.table.se.iloc[0] / default.table.se.iloc[0]) ** 2 == approx(2.8, abs=0.2)
    assert "sizes did not depend" in said(default) and "sizes did not depend" not in said(equal)
    assert bbandits.analyze(unequal, variance="published")["b"] == approx(equal["b"])


def test_an_amount_that_an_arm_never_drew_has_no_test(data):
    sales = data.assign(reward=5 * data.reward * (data.chosen_arm != 1))
    for options in ({}, {"policy": "uniform"}, {"anytime": True}):
        result = bbandits.analyze(sales, **options)
        assert result.table.p.isna().tolist() == [True, False] and np.isnan(result.p_joint)
        assert "coded 0 and 1 would test the rates): arm 1." in said(result)
        assert result["may_be_best"][1, 0] == 1
    assert bbandits.analyze(sales.eval("reward = reward / 5")).table.p.notna().all()


def test_minimize_needs_no_design(data):
    lowest, highest = (
        bbandits.analyze(data, minimize=True),
        bbandits.analyze(data.eval("reward = 1 - reward")),
    )
    for name in ("prob_best", "may_be_best"):
        assert_allclose(lowest[name], highest[name], atol=1e-5)
    assert lowest["winner"][0] == approx(highest["winner"][0, [0, 1, 3, 2]] * [1, -1, -1, -1])
    assert lowest["reward_evaluation"][0] == approx(1 - highest["reward_evaluation"][0])


def test_a_prior_needs_no_design_either():
    data = frame("1 0", "0 1", "1 1")
    draws = stats.beta.rvs([2, 1], [99, 100], size=(200_000, 2), random_state=1)
    best = bbandits.analyze(data, prior=[1, 99])["prob_best"][0, 0]
    assert best == approx(np.mean(draws[:, 0] > draws[:, 1]), abs=0.005)


RULE = {"thompson": True, "clipping": 0.2, "efficacy": "obfleming"}


@pytest.fixture(scope="module")
def stopped():
    """Up to the first batch at which BOLS crosses the boundary."""
    whole = simulated(0.3, 0.55, batch=10, thompson=True, clipping=0.2)
    parts = (whole[whole.batch <= batch] for batch in range(10))
    return next(
        x for x in parts if bbandits.analyze(x, efficacy="obfleming", looks=10).p_joint < 0.05
    )


def test_a_declared_rule_is_taken_into_the_test(stopped):
    result = bbandits.analyze(stopped, looks=10, rerandomize=199, seed=1, **RULE)
    assert result.method == "randomization" and result.batches < 10 and not result.interim
    assert f"stopped for efficacy after {result.batches} of 10 batches" in said(result)
    assert result.table.lower.iloc[0] > 0


@pytest.mark.parametrize("boundary, constant", [("obfleming", 2.0865), ("pocock", 2.5550)])
def test_a_rule_without_a_design_gives_bols_its_boundary(stopped, boundary, constant):
    options = {"efficacy": boundary, "looks": 10, "variance": "published", "batch_weights": "equal"}
    (_, se, *_), (found,) = (
        bbandits.analyze(stopped, variance="published")["table"][0],
        bbandits.analyze(stopped, **options).table.itertuples(),
    )
    if boundary == "obfleming":
        constant *= np.sqrt(10 / stopped.batch.nunique())
    assert found.upper - found.estimate == approx(constant * se, rel=1e-3)


def test_a_rule_that_was_not_followed_is_no_design():
    result = bbandits.analyze(simulated(0.3, 0.7, thompson=True), **RULE)
    assert result.method == "bols" and "would have stopped the experiment" in said(result)


def test_a_rule_that_is_not_yet_met_makes_an_interim_look(stopped):
    result = bbandits.analyze(stopped.query("batch < 2"), looks=10, **RULE)
    assert (result.method, result.interim) == ("bols", 1)
    assert "at least the 2 in the data" in refusal(stopped.query("batch < 2"), looks=1, **RULE)
