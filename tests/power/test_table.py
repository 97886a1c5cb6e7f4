"""The power table and its solutions, against statsmodels and against fresh simulations."""

import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import power_proportions_2indep

import bbandits
from bbandits.errors import InputError
from bbandits.options import options_of


def power(means=None, **options):
    return bbandits.power(means, **{"seed": 1} | options)


def test_the_equal_split_has_the_textbook_power_for_means():
    rows = power([1, 1.2], policy="uniform", size=[20, 60], standard_deviations=2, n=20_000)
    for row in rows.to_frame().itertuples():
        expected = TTestIndPower().power(0.1, row.size * 25 / 2, 0.05)
        assert row.power == pytest.approx(expected, abs=3 * row.power_se)
        assert row.type1 == pytest.approx(0.05, abs=3 * row.type1_se)
        assert row.regret == pytest.approx(0.1 * 25 * row.size)


@pytest.mark.parametrize(("low", "high"), [(0.5, 0.55), (0.1, 0.13), (0.02, 0.035)])
def test_the_equal_split_has_the_textbook_power_for_proportions(low, high):
    result = power([low, high], policy="uniform", distribution="bernoulli", n=20_000)
    # statsmodels' normal approximation is itself up to 0.01 under the sum over all outcomes.
    approximate = power_proportions_2indep(high - low, low, 1250).power
    assert result["power"] == pytest.approx(approximate, abs=0.01 + 3 * result["power_se"])
    x, y = np.ogrid[:1251, :1251]
    rejects = (x - y) ** 2 > 1.959964**2 * (x + y) * (1 - (x + y) / 2500)
    exact = (stats.binom.pmf(x, 1250, low) * stats.binom.pmf(y, 1250, high))[rejects].sum()
    assert result["power"] == pytest.approx(exact, abs=3 * result["power_se"])


def test_the_chance_of_choosing_the_best_arm():
    result = power([0, 0.04], policy="uniform")  # one standard error apart
    assert result["p_best_chosen"] == pytest.approx(0.8413, abs=3 * result["p_best_chosen_se"])


def test_a_row_is_the_study_of_its_design_and_of_its_null():
    options = {"thompson": True, "test_value": 0.02, "delay": 1, "n": 3000, "seed": 1}
    result = bbandits.power([0.3, 0.4], **options)
    own, null = (bbandits.sim([0.3, x], monte_carlo=True, **options) for x in (0.4, 0.3 + 0.02))
    assert (result["power"], result["regret"]) == (own["reject_bols"], own["regret"])
    assert result["type1"] == null["reject_bols"]


def test_lists_span_the_designs_that_they_apply_to_and_the_equal_splits_follow():
    rows = power([0.5, 0.6], policy=["greedy", "thompson"], eps=[0.1, 0.3], size="10(10)20", n=100)
    rows = rows.to_frame().fillna(0)
    assert list(zip(rows.policy, rows["size"], rows.eps, strict=True)) == [
        ("greedy", 10, 0.1), ("greedy", 10, 0.3), ("greedy", 20, 0.1), ("greedy", 20, 0.3),
        ("thompson", 10, 0), ("thompson", 20, 0), ("uniform", 10, 0), ("uniform", 20, 0),
    ]  # fmt: skip
    assert rows.power_lost[5] == pytest.approx(rows.power[7] - rows.power[5])


@pytest.mark.parametrize("distribution", ["normal", "bernoulli"])
def test_designs_face_the_same_problems(distribution):
    rows = power([0.5, 0.54], eps=0.9, distribution=distribution).to_frame()
    assert rows.power_lost_se[0] < 0.4 * math.hypot(*rows.power_se)


def test_undefined_tests_do_not_reject_and_are_reported():
    result = power([0.001, 0.002], thompson=True, batch=2, size=50)
    assert result["undefined"] == pytest.approx(0.9985**100, abs=0.015)
    assert result["power"] < 0.01 and "count as not rejecting" in result.report()


@pytest.mark.parametrize(
    ("means", "options", "wanted"),
    [
        ([1, 1.15], {}, 0.8),
        ([0.02, 0.03], {"thompson": True, "batch": 10}, 0.9),
        ([0.3, 0.2, 0.25], {"policy": "exploration", "attrition": 0.2, "batch": 5}, 0.6),
    ],
)
def test_a_solved_size_has_its_power_under_another_seed(means, options, wanted):
    size = power(means, power=wanted, **options)["size"]
    again = bbandits.sim(means, size=size, monte_carlo=True, n=20_000, seed=2, **options)
    assert again["reject_bols"] == pytest.approx(wanted, abs=0.02)


def test_the_smallest_detectable_difference():
    rows = power([0, 0], mde=True, power=0.9).to_frame()
    assert rows.mde[1] == pytest.approx(
        TTestIndPower().solve_power(None, 1250, 0.05, 0.9), rel=0.02
    )
    again = bbandits.sim([0, rows.mde[0]], monte_carlo=True, n=20_000, seed=2)
    assert again["reject_bols"] == pytest.approx(0.9, abs=0.02)
    assert power([0.5, 0.4], thompson=True, mde=True, n=1000)["mde"] < 0


@pytest.mark.parametrize(
    ("means", "options"),
    [([0, 1], {"eps": 0, "batch": 2, "delay": 0, "standard_deviations": 1e9, "power": 0.8}),
     ([0.99, 0.99], {"thompson": True, "batch": 2, "size": 10, "mde": True})],
)  # fmt: skip
def test_a_power_that_cannot_be_reached_is_said_so(means, options):
    result = power(means, n=500, **options)
    assert math.isnan(result["mde" if "mde" in options else "size"])
    assert "cannot be reached" in result.report()


def test_a_pilot_gives_its_means_and_spread():
    rng = np.random.default_rng(1)
    control, treated = rng.normal(10, 3, 500), rng.normal(10.4, 3, 500)
    pilot = {"y": np.r_[treated, control, np.nan], "group": ["b"] * 500 + ["a"] * 501}
    result = power(pilot=["y", "group"], data=pilot, policy="uniform", batch=5, n=5000)
    effect = (treated.mean() - control.mean()) / np.sqrt((treated.var() + control.var()) / 2)
    expected = TTestIndPower().power(effect, 250, 0.05)
    assert result["power"] == pytest.approx(expected, abs=3 * result["power_se"])
    assert "1,000 values of y; arms from 0 are a, b" in result.report()


def test_a_two_valued_pilot_is_a_rate():
    pilot = {"y": [100, 0, 0, 0, 100, 100, 0, 0], "arm": [1] * 4 + [2] * 4}
    assert (
        power(pilot="y arm", data=pilot, size=8, n=500)
        .to_frame()
        .drop(columns=["power_low", "power_low_se", "power_high", "power_high_se"])
        .equals(power([0.25, 0.5], distribution="bernoulli", size=8, n=500).to_frame())
    )


def test_the_graph_is_against_what_varies_or_else_against_regret():
    for options, xtitle in (({"size": [10, 20]}, "Units per batch"), ({}, "reward lost")):
        result = power([0, 0.3], graph=True, n=200, **options)
        figure = result.figures()["Power"]
        assert xtitle in figure.xtitle
        drawn = [y for s in figure.panels[0].series if s.kind == "scatter" for y in s.y]
        assert drawn == result.to_frame().power.tolist()


def test_every_design_option_of_a_study_is_one_of_the_power_table():
    only_sim = {
        "probabilities",
        "plot_thompson",
        "stacked",
        "plot_batches",
        "monte_carlo",
        "nograph",
    }
    assert set(options_of(bbandits.sim)) - set(options_of(bbandits.power)) == only_sim


def test_every_design_option_reaches_the_simulation():
    from sim.test_designs import OF_THE_DESIGN

    for name, (value, needs) in OF_THE_DESIGN.items():
        options = {"n": 200, "seed": 1, "arm": 1} | needs | {name: value}
        options |= {} if name in ("batch", "sizes") else {"batch": 5}
        row = bbandits.power([0, 0.05, 0.1], **options)
        study = bbandits.sim([0, 0.05, 0.1], monte_carlo=True, **options)
        assert (row["power"], row["regret"]) == (study["reject_bols"], study["regret"]), name


def test_a_pilot_of_one_group_needs_no_arm():
    pilot = {"y": np.random.default_rng(1).gamma(2, size=200), "arm": [1] * 200}
    options = {"data": pilot, "policy": "uniform", "batch": 2, "n": 500}
    alone, with_arm = (power([2, 2.5], pilot=x, **options).to_frame() for x in ("y", "y arm"))
    assert alone.equals(with_arm) and 0.5 < alone.power[0] < 0.9


def test_a_pilot_is_read_as_the_analysis_reads_its_data():
    pilot = {
        "who": [1, 2, 3, 4, 5, 6, 7, 8, 9, 9],
        "gave": [1, 2, 2, 2, -99, 1, 1, 2, 1, np.nan],
        "arm": ["a"] * 5 + ["b"] * 3 + [None, "b"],
    }
    options = {"pilot": "gave arm", "data": pilot, "size": 8, "n": 50}
    with pytest.raises(InputError, match=r"missing\(-99\)"):
        power(**options)
    report = power(**options, missing=-99, success=1, id="who").report()
    assert "Means 0.25 0.75, Bernoulli" in report and "from 8 values" in report


def test_a_control_may_stand_outside_the_factors():
    options = {"factors": [2, 2], "policy": "uniform", "batch": 2, "size": 250, "n": 4000}
    result = power([5, 0, 0, 0.25, 0.25], **options)
    expected = TTestIndPower().power(0.25, 200, 0.05)
    assert result["power_effect1"] == pytest.approx(expected, abs=0.03)
    assert result["power_effect2"] == pytest.approx(0.05, abs=0.015)
    assert power([5, 0, 0, 0.25, 0.25], arm=2, **options)["power"] == result["power_effect2"]


def test_the_report_says_what_the_policy_is_assumed_to_learn_from():
    assert "learns from the outcome that is tested" in power([0, 1], n=20).report()
    assert "learns from" not in power([0, 1], policy="uniform", n=20).report()
