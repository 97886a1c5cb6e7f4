"""The power of the procedures that the analysis reports, and solving in designs of every kind."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import FTestAnovaPower

import bbandits
from bbandits.inference.multiplicity import adjusted

Z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
EVEN = {"policy": "uniform", "batch": 4, "standard_deviations": 1}


def power(means=None, **options):
    return bbandits.power(means, **{"seed": 1} | options)


def test_holm_for_many_runs_at_once():
    p = np.random.default_rng(1).random((4, 4)) ** 3
    expected = [multipletests(run, method="holm")[1] for run in p.T]
    assert_allclose(adjusted(p, "holm").T, expected)


@pytest.mark.parametrize("mcompare", ["holm", "bonferroni", "none"])
def test_the_family_s_powers_are_those_of_normal_means(mcompare):
    means = np.array([0, 0.15, 0.2, 0])
    result = power(means, size=400, arm=1, mcompare=mcompare, **EVEN)
    observed = np.random.default_rng(1).normal(means[:, None], 1 / 20, (4, 100_000))
    p = 2 * stats.norm.sf(np.abs(observed[1:] - observed[0]) * 20 / np.sqrt(2))
    rejected = adjusted(p, mcompare) < 0.05
    found = [result[name] for name in ("power", "power_adjusted", "power_any")]
    expected = [(p[0] < 0.05).mean(), rejected[0].mean(), rejected.any(axis=0).mean()]
    assert_allclose(found, expected, atol=0.02)
    assert (result["fwer"] < 0.055) == (mcompare != "none")
    assert result["power_joint"] == pytest.approx(
        FTestAnovaPower().power(means.std(), 1600, 0.05, 4), abs=0.04
    )
    loss = means.max() - means[observed.argmax(axis=0)]
    assert result["policy_regret"] == pytest.approx(loss.mean(), rel=0.06)


@pytest.mark.parametrize(
    ("target", "column"),
    [("adjusted", "power_adjusted"), ("any", "power_any"), ("joint", "power_joint"),
     ("best", "p_best_chosen")],
)  # fmt: skip
def test_a_size_is_solved_for_its_target(target, column):
    options = {"means": [0.2, 0.28, 0.24], "thompson": True, "batch": 4, "n": 4000}
    size = power(power=0.85, target=target, **options)["size"]
    assert power(size=size, seed=2, **options)[column] == pytest.approx(0.85, abs=0.025)


def test_main_effects_have_the_power_of_half_the_sample_against_the_other_half():
    means = [0, 0.1, 0.2, 0.3]  # A adds 0.2, and B adds 0.1
    result = power(means, factors=[2, 2], size=200, **EVEN)
    expected = stats.norm.cdf(np.array([0.2, 0.1]) * np.sqrt(200) - 1.96)
    assert_allclose([result["power_effect1"], result["power_effect2"]], expected, atol=0.02)
    assert result["power"] == result["power_effect1"] and result["type1"] < 0.06
    solved = power(means, factors=[2, 2], arm=1, size=200, mde=True, **EVEN)
    assert solved["mde"] == pytest.approx(Z / np.sqrt(200), rel=0.03)
    assert "main effect of B" in solved.report()


def test_the_randomization_test_has_more_power_and_stationary_more_still():
    options = {"means": [0.02, 0.08], "thompson": True, "batch": 5, "n": 500}
    results = [
        power(**options, **x) for x in ({}, {"method": "randomization"}, {"stationary": True})
    ]
    bols, exact, stationary = (result["power"] for result in results)
    assert bols + 0.03 < exact < stationary - 0.05
    assert results[2]["method"] == "randomization" and results[2]["type1"] < 0.075


def test_an_arm_without_an_effect_is_pointed_out():
    text = " ".join(power([1, 1, 2], arm=1, n=100).report().split())
    assert "arm 1 has no effect to find" in text and "set arm() to 2" in text
    assert "no effect" not in power([1, 1, 2], arm=2, n=100).report()


@pytest.mark.parametrize(
    ("means", "options", "arm"),
    [
        ([1, 1.5, 2, -3], {}, 2),
        ([1, 1.5, 2, -3], {"minimize": True}, 3),
        ([3, 2, 1, 2], {}, 2),
        ([2, 1, 2, 1], {"reference_arm": 1}, 0),
        ([1, 2, 3], {"takeup": [0.9, 0.1]}, 1),
    ],
)
def test_power_refers_to_the_arm_with_the_largest_effect(means, options, arm):
    assert power(means, n=10, batch=2, **options)["arm"] == arm


@pytest.mark.parametrize(
    ("means", "options", "variance", "effect"),
    [
        ("0 0.4 \\ 5 5", {"strata": [1, 3]}, 1, 0.1),
        ("0 -0.1", {"minimize": True}, 1, -0.1),
        ("0 0.1", {"clusters": [20, 0.1]}, 0.1 + 0.9 / 20, 0.1),
    ],
)
def test_solutions_are_the_textbook_s(means, options, variance, effect):
    size = power(means, power=0.8, **EVEN, **options)["size"]
    assert size == pytest.approx(variance * (Z / effect) ** 2, rel=0.04)
    mde = power(means, mde=True, size=200, **EVEN, **options)["mde"]
    assert mde == pytest.approx(np.sign(effect) * Z * np.sqrt(variance / 200), rel=0.03)


def test_the_strata_keep_the_proportions_of_their_effects():
    options = {"thompson": True, "batch": 5, "size": 400, "n": 5000}
    solved = power(".1 .2 \\ .5 .5", mde=True, **options)
    again = power([[0.1, 0.1 + 2 * solved["mde"]], [0.5, 0.5]], **options)
    assert (again["power"], again["regret"]) == pytest.approx((solved["power"], solved["regret"]))


def test_unequal_batches_keep_their_proportions():
    options = {"eps": 0.5, "n": 5000}
    solved = power([1, 1.2], sizes=[300, 50, 50], power=0.8, **options)
    sizes = np.round(np.array([2.25, 0.375, 0.375]) * solved["size"])
    assert f"sizes({sizes[0]:.0f} " in solved.report()
    assert power([1, 1.2], sizes=sizes, seed=2, **options)["power"] == pytest.approx(0.8, abs=0.025)


def test_successive_elimination_is_solved_too():
    options = {"sae": True, "batch": 3, "distribution": "bernoulli", "n": 5000}
    size = power([0.2, 0.35], power=0.8, **options)["size"]
    again = bbandits.sim([0.2, 0.35], size=size, monte_carlo=True, seed=2, **options)
    assert again["reject_bols"] == pytest.approx(0.8, abs=0.03)


def test_a_targeted_design_chooses_an_arm_for_each_stratum():
    rows = power(".1 .4 \\ .4 .1", targeted=True, batch=4, size=400, n=500).to_frame()
    assert_allclose(rows.policy_regret, [0, 0.15], atol=1e-3)
    assert rows.p_best_chosen[0] > 0.999 and rows.regret[0] < 0.4 * rows.regret[1]


def test_solved_rows_are_compared_only_with_rows_that_are_shown():
    sized, detected = (power([1, 1.3], n=1000, **x) for x in ({"power": 0.8}, {"mde": True}))
    rows = sized.to_frame()
    assert rows.regret_saved[0] == pytest.approx(rows.regret[1] - rows.regret[0])
    assert "Power lost" not in sized.report() + detected.report()
    assert detected.to_frame()[["power_lost", "regret_saved"]].isna().all(axis=None)


def test_small_things_are_printed_rightly():
    assert "up to 100% of tests" in power([1, 2], size=1, n=50).report()
    rows = power([1, 2], policy="uniform", control=[0, 0.3], n=50).to_frame()
    assert rows.policy.tolist() == ["uniform", "fixed_control"]


def test_the_range_due_to_a_pilot_covers_the_true_power():
    rng, covered, widths = np.random.default_rng(1), [], []
    true = stats.norm.cdf(0.5 * np.sqrt(25) - 1.96)
    for _ in range(20):
        pilot = {"arm": np.repeat([0, 1], 200), "y": rng.normal(np.repeat([0, 0.5], 200))}
        result = power(pilot="y arm", data=pilot, policy="uniform", batch=1, n=1000)
        covered.append(result["power_low"] < true < result["power_high"])
        widths.append(result["power_high"] - result["power_low"])
    assert np.mean(covered) >= 0.85 and 0.45 < np.mean(widths) < 0.65
    stated = power([0, 0.5], pilot="y arm", data=pilot, policy="uniform", batch=1, n=4000)
    assert 0.07 < stated["power_high"] - stated["power_low"] < 0.17


def test_a_journal_gets_a_table_that_fits_a_page(tmp_path):
    lists = {"policy": ["greedy", "thompson"], "size": [20, 40], "control": [0, 0.3]}
    result = power([0.2, 0.4, 0.3], efficacy=["none", "pocock"], batch=4, n=200, **lists)
    result.save(tmp_path / "t.tex"), result.save(tmp_path / "t.xlsx")
    rows = [line for line in (tmp_path / "t.tex").read_text().splitlines() if " & " in line]
    assert len(rows) == 1 + result["designs"] and rows[1].count("&") <= 7
    assert len({row.split("&")[0] for row in rows}) == len(rows)
    assert f"${result['power_adjusted']:.3f}$" in rows[1]
    data = pd.read_excel(tmp_path / "t.xlsx", sheet_name="data", engine="calamine")
    assert list(data) == list(result.to_frame())


def test_the_figure_says_which_design_each_point_is():
    result = power([1, 1.3], eps=[0.1, 0.4], size=[20, 40], graph=True, n=200)
    greedy = result.figures()["Power"].panels[0].series[0]
    rows = result.to_frame().query("policy == 'greedy'")
    expected = {x.power: f"size {x.size:g}, eps {x.eps}" for x in rows.itertuples()}
    assert dict(zip(greedy.y, greedy.point_labels, strict=True)) == expected
