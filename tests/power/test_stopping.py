"""What stopping rules do to a design, their calibration, and the search for the best design."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bbandits
from bbandits.cli import main

THOMPSON = {"thompson": True, "clipping": 0.1, "batch": 20, "seed": 1}
SEARCH = {"optimize": "units", "arm": 2, "target": "adjusted", "batch": 4, "n": 2000, "seed": 1}
RATES = [0.2, 0.22, 0.28]


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0.3, 0.3], {"efficacy": "obfleming", "drift": 0.2}),
        ([0.3, 0.3], {"efficacy": "pocock"}),
        ([0.02, 0.02], {"efficacy": "obfleming"}),
        ([0.1] * 5, {"efficacy": "obfleming", "batch": 5, "size": 500}),
        ([0.3, 0.3], {"superiority": 0.99}),
    ],
)
def test_bols_holds_its_level_under_a_rule(means, options):
    rows = bbandits.power(means, n=5000, **THOMPSON | options).to_frame()
    assert rows.fwer.between(0.01, 0.06).all()
    assert rows.fwer.equals(rows.power_any)


def test_looks_cost_little_power_and_intervals_still_cover():
    result = bbandits.power([0.3, 0.38], efficacy="none obfleming", n=5000, **THOMPSON)
    fixed, looking = result.to_frame().loc[0], result.to_frame().loc[1]
    assert fixed.power - 0.03 < looking.power == looking.p_efficacy
    assert looking.units < 0.85 * fixed.units == 1700
    assert looking.units == pytest.approx(100 * result["stopping"][1] @ np.arange(1, 21))
    assert looking.units == pytest.approx(looking.units_arm0 + looking.units_arm1)
    assert result["boundary"][1, -1] == pytest.approx(2.1213, abs=1e-3)
    study = bbandits.sim([0.3, 0.38], efficacy="obfleming", monte_carlo=True, n=5000, **THOMPSON)
    assert (study["reject_bols"], study["units"]) == (looking.power, looking.units)
    assert study["coverage_bols"] > 0.94
    data = study.to_frame()
    assert ((data.stop_reason == "efficacy") == (data.bols_p < 0.05)).all()
    assert (data.units == 100 * data.batches).all()


def test_the_endings_and_the_choice_agree_with_adaptr():
    rule = {"superiority": 0.99, "inferiority": 0.01, "equivalence": [0.05, 0.9]}
    design = THOMPSON | {"batch": 10, "size": 200, "assignment": "independent", "n": 3000}
    result = bbandits.power([0.2, 0.22, 0.25, 0.3], **design, **rule)
    found = [result[x] for x in ("p_superiority", "p_equivalence", "p_best_chosen")]
    assert_allclose(found, [0.342, 0.0735, 0.9615], atol=0.025)
    assert result["type1_superiority"] < 0.015
    wrong = 1 - result["p_best_chosen"]
    assert 0.05 * wrong < result["policy_regret"] < 0.1 * wrong


def test_a_single_run_ends_with_its_last_batch_and_says_why():
    options = THOMPSON | {"superiority": 0.99, "inferiority": 0.01, "plot_thompson": True}
    result = bbandits.sim([0.1, 0.3, 0.42], **options)
    data, batches = result.to_frame(), result["batches_run"]
    assert (result["stopped"], result["stop_reason"]) == (1, "superiority")
    assert len(data) == 100 * batches < 2000
    assert f"stopped for superiority after {batches} of 20 batches" in result.report()
    assert data.batch[data.chosen_arm == 0].max() + 1 == result["dropped_after"][0, 0]
    final = result.figures()["Posteriors"].panels[-1]
    curve = final.series[2]
    assert final.title == "At the end"
    assert curve.x[curve.y.argmax()] == pytest.approx(
        data.reward[data.chosen_arm == 2].mean(), abs=0.003
    )


def test_a_calibrated_threshold_holds_at_other_rates_and_is_no_higher_than_it_must_be():
    design = THOMPSON | {"batch": 5}
    result = bbandits.power([0.1, 0.2], calibrate=True, n=20_000, **design)
    assert result["type1_superiority"] == pytest.approx(0.05, abs=0.006)
    again = design | {"superiority": result["superiority"], "monte_carlo": True, "n": 20_000}
    rates = [
        bbandits.sim([x, x], **again | {"seed": 2})["p_superiority"] for x in (0.06, 0.15, 0.3)
    ]
    assert 0.044 < max(rates) < 0.055


@pytest.fixture(scope="module")
def search():
    return bbandits.power(RATES, graph=True, threads=1, **SEARCH)


def test_the_best_design_beats_the_plain_ones_and_a_rule_of_thumb(search):
    best, even, plain = search.to_frame().itertuples()
    assert (even.policy, plain.policy, plain.clipping) == ("uniform", "thompson", 0.05)
    assert_allclose([x.power_adjusted for x in (best, even, plain)], 0.8, atol=0.035)
    thumb = {"thompson": True, "clipping": 0.02, "control": 0.35, "efficacy": "obfleming"}
    thumb = bbandits.power(RATES, power=0.8, **SEARCH | thumb | {"optimize": None})
    assert best.units < min(1.03 * thumb["units"], 0.85 * even.units, 0.5 * plain.units)
    assert best.fwer < 0.06
    half = bbandits.power([0.2, 0.21, 0.24], arm=2, n=2000, seed=1, **search.design_options)
    assert best.power_half == pytest.approx(half["power_adjusted"], abs=0.005)


def test_the_best_design_can_be_pasted(search, stata):
    stata.run(f"bbandits_power .2 .22 .28, {search['design']} arm(2) n(2000) seed(1)")
    assert stata.e["power_adjusted"] == search["power_adjusted"]
    line = search.report().splitlines()[-1]
    stata.run(f"{line} n(2000) seed(1)")
    assert stata.e["units"] == search["units"]
    stata.run(f"bbandits_sim .2 .22 .28, {search['design']}")


def test_the_search_has_one_answer_on_any_executor(search):
    with ThreadPoolExecutor(3) as pool:
        assert bbandits.power(RATES, executor=pool, **SEARCH).report() == search.report()


def test_the_frontier_holds_designs_that_nothing_beats(search, tmp_path):
    assert list(search.figures()) == ["Power", "Boundaries", "Stopping", "Frontier"]
    tried, _, frontier = search.figures()["Frontier"].panels[0].series
    assert len(frontier.x) > 1
    assert not ((tried.x < frontier.x[:, None]) & (tried.y < frontier.y[:, None])).any()
    assert len(search.save_figures(tmp_path / "search.png")) == 4


def test_what_is_stated_stays_fixed_and_regret_can_be_the_aim():
    options = SEARCH | {"clipping": 0.1, "efficacy": "none", "control": [0, 0.3], "n": 1000}
    units, regret = (
        bbandits.power(RATES, **options | {"optimize": x}) for x in ("units", "regret")
    )
    for result in (units, regret):
        chosen = result.design_options
        assert chosen["clipping"] == 0.1 and "efficacy" not in chosen
        assert chosen.get("control", 0) in (0, 0.3)
    assert regret["regret"] <= units["regret"] and units["units"] <= regret["units"]


def test_a_budget_that_no_design_can_meet_is_said_so(capsys):
    main(
        [
            "power",
            ".2",
            ".22",
            ".28",
            "--optimize",
            "units",
            "--arm",
            "2",
            "--batch",
            "4",
            "--size",
            "30",
            "--n",
            "300",
        ]
    )
    assert "None of the" in capsys.readouterr().out
    assert bbandits.power(RATES, **SEARCH | {"size": 30, "n": 300})["design"] == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibrate": True, "superiority": 0.99}, "calibrate applies only with no superiority"),
        ({"calibrate": True, "drift": 0.4}, "no superiority.. holds the level.*drift"),
        ({"calibrate": True, "inferiority": 0.2}, "lower inferiority"),
        ({"target": "superiority", "power": 0.8}, "needs superiority"),
        ({"optimize": "units", "mde": True}, "mde applies only with no optimize"),
        ({"optimize": "units", "arm": 1, "test_value": 0.02}, "no effect to find.*arm.. to 2"),
        ({"optimize": "units", "drift": [0, 0.1]}, "takes one value with optimize"),
        ({"optimize": "units", "inferiority": 0.5}, "must be below 1/3"),
    ],
)
def test_what_cannot_be_done_gets_one_message(options, message):
    with pytest.raises(bbandits.InputError, match=message):
        bbandits.power(**{"means": RATES, "n": 500} | THOMPSON | options)
