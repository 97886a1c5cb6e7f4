"""Effects that vary over time or over people, late outcomes, and one story in a report."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import bbandits
from analyze.helpers import frame, refusal, said, simulated
from personal_experiments import Personal


def exact(counts, effects):
    """Cells with these sizes, in which the last arm adds its batch's effect, and an sd of 1."""
    batch, arm = np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), len(counts[0]))
    reward = np.take(effects, batch) * (arm == arm.max()) + (-1.0) ** np.arange(len(arm))
    return frame(reward, arm, batch)


COUNTS = [[500, 500], [100, 900], [100, 900], [50, 1950]]


def test_the_test_of_a_trend_is_the_martingale_of_the_manual():
    d, v, n = np.array([0.3, 0.1, 0.2, -0.1]), (1 / np.array(COUNTS)).sum(1), np.sum(COUNTS, 1)
    u = [
        (d[t] - np.average(d[:t], weights=1 / v[:t])) / np.sqrt(v[t] + 1 / (1 / v[:t]).sum())
        for t in (1, 2, 3)
    ]
    z = np.dot(u, np.sqrt(n[1:])) / np.sqrt(n[1:].sum())
    found = bbandits.analyze(exact(COUNTS, d))["p_trend"]
    assert stats.norm.ppf(found / 2) == approx(z, rel=0.01)


def test_an_effect_that_wears_off_is_reported_by_its_average():
    data = exact(COUNTS, [0.8, 0.2, 0.1, 0])
    default, average, constant = (
        bbandits.analyze(data, estimand=each) for each in (None, "average", "constant")
    )
    se = np.sqrt(np.square([0.2, 0.2, 0.2, 0.4]) @ (1 / np.array(COUNTS)).sum(1))
    assert average["table"][0, :2] == approx([0.22, se], rel=0.03)
    assert default["table"] == approx(average["table"]) and constant["table"][0, 0] > 0.27
    assert [x["estimand"] for x in (default, constant)] == ["average", "constant"]
    assert "So the estimate is the average effect over all units" in said(default)
    assert "may miss its average" in said(constant) and "average" in default.journal().note
    assert np.diff(default["means"][:, 0]) == approx(0.22)
    points = default.figures()["EffectByBatch"].panels[0].series[1]
    assert points.y == approx([0.8, 0.2, 0.1, 0])
    for options in ({"variance": "published"}, {"anytime": True}, {"method": "ols"}):
        assert bbandits.analyze(data, **options)["estimand"] == "constant"
    assert "applies only" in refusal(data, estimand="average", anytime=True)


def test_choosing_by_the_data_keeps_the_larger_p_value():
    data = exact(COUNTS, [-0.3, 0, 0.1, 0.55])
    default, average, constant = (
        bbandits.analyze(data, estimand=each)["table"][0] for each in (None, "average", "constant")
    )
    assert average[2] < 0.05 < constant[2] == default[2]
    assert default[[0, 5]] == approx(average[[0, 5]]) and default[4] == 0 < average[4]


def test_an_average_says_which_batches_it_counts():
    result = bbandits.analyze(exact([[200, 200], [100, 300], [0, 800]], [1, 0, 5]))
    assert result["table"][0, 0] == approx(0.5) and "They have 50% of the units" in said(result)


def test_a_stated_design_gives_way_to_the_average():
    data, design = simulated(0.3, 0.5, thompson=True, clipping=0.1), {"thompson": True}
    result = bbandits.analyze(data, estimand="average", clipping=0.1, **design)
    means = data.groupby(["batch", "chosen_arm"]).reward.mean().unstack()
    assert (result["method"], result["table"][0, 0]) == (
        "bols",
        approx((means[1] - means[0]).mean()),
    )


@pytest.mark.parametrize("design", [{}, {"thompson": True, "clipping": 0.1}])
def test_a_contrast_and_the_winner_do_not_depend_on_what_else_is_asked(design):
    data = simulated(0.3, 0.4, 0.5, thompson=True, clipping=0.1, size=150)
    data.loc[(data.batch == data.batch.min()) & (data.chosen_arm == 1), "reward"] = 1 - (not design)
    alone, pairs = (bbandits.analyze(data, pairwise=each, **design) for each in (False, True))
    single = bbandits.analyze(data, contrast=[[-1, 0, 1]], **design)
    assert pairs["table"][:2, 0] == approx(alone["table"][:, 0])
    assert single["table"][0, 0] == approx(alone["table"][1, 0])
    assert pairs["winner"] == approx(alone["winner"], nan_ok=True)
    assert pairs["means"] == approx(alone["means"])


def test_two_arms_means_differ_by_the_estimate_and_more_say_why_they_do_not():
    data = simulated(0.3, 0.5, thompson=True, clipping=0.1)
    result = bbandits.analyze(data, thompson=True, clipping=0.1, base=1)
    assert result["means"][1, 0] + result["table"][0, 0] == approx(result["means"][0, 0])
    assert "do not differ exactly" not in said(result)
    result = bbandits.analyze(exact([[300, 10, 100], [4, 300, 300]], [0.4, 0]), estimand="constant")
    gap = result["means"][1, 0] - result["means"][0, 0]
    assert f"For arm 1 they give {gap:.4f}, and the estimate is" in said(result)
    assert "do not differ exactly" in result.journal().note


def test_of_many_arms_the_short_report_has_the_leaders_and_the_reference():
    arm = np.arange(4000) // 2 % 20
    data = frame(arm / 10 + (-1.0) ** np.arange(4000), arm, 0 * arm)

    def shown(**options):
        table = bbandits.analyze(data, **options).report().split("P(best)\n")[1].split("--\n")[1]
        return [int(line.split()[0]) for line in table.splitlines()[:-1]]

    assert shown() == [0, *range(12, 20)] and shown(minimize=True) == list(range(8))
    assert shown(detail=True) == list(range(20))


def test_of_many_arms_the_short_table_hides_no_finding():
    arm = np.arange(4000) // 2 % 20
    data = frame(arm / 200 - (arm == 3) + (-1.0) ** np.arange(4000), arm, 0 * arm)

    def shown(**options):
        table = bbandits.analyze(data, **options).report().split("--\n")[2]
        return [int(line.split()[0]) for line in table.splitlines()[:-1]]

    assert shown() == [3, *range(12, 20)] and shown(minimize=True) == list(range(1, 9))
    assert shown(detail=True) == list(range(1, 20))


def test_successes_that_come_in_first_do_not_inflate_the_means():
    rng, batch = np.random.default_rng(1), np.arange(20_000) // 4000
    reward = 1.0 * (rng.random(20_000) < 0.2)
    reward[(batch == 4) & (reward == 0) & (rng.random(20_000) < 0.8)] = np.nan
    result = bbandits.analyze(frame(reward, np.arange(20_000) % 2, batch))
    assert result["means"][:, 0] == approx([reward[k:16_000:2].mean() for k in (0, 1)])
    assert result["reward_evaluation"][2] == approx(reward[:16_000].mean())
    assert "known in the last batch, and 100% in the others" in said(result)


@pytest.mark.parametrize("covariates", [None, ["x1"]])
def test_probabilities_that_follow_a_covariate_do_not_flatter_an_arm(covariates):
    rows = Personal(lambda x: x * [0, 1], sizes=(2000,) * 10).run(np.random.default_rng(2))
    result = bbandits.analyze(rows, probabilities=["p0", "p1"], covariates=covariates)
    assert result["arm_table"][1, 3] > 0.6  # the pooled mean
    assert (result["means"][:, 1] < 0).all() and (result["means"][:, 2] > 0).all()
    assert result["means"][1, 2] < 0.25
    assert result["reward_evaluation"][4] == approx(0, abs=0.06)


def test_each_arms_own_model_makes_a_contrast_more_precise():
    rows = Personal(lambda x: x * [-3, 3], floor=0.05).run(np.random.default_rng(1))
    plain, modelled = (
        bbandits.analyze(rows, probabilities=["p0", "p1"], covariates=each)["table"][0, 1]
        for each in (None, ["x1"])
    )
    assert 6 / np.sqrt(2000) < modelled < 0.7 * plain


def test_covariates_narrow_the_means_but_their_own_mean_stays_uncertain():
    rng, arm = np.random.default_rng(1), np.arange(8000) % 4
    x = rng.normal(size=8000)
    data = frame(rng.normal(3 * x), arm, np.arange(8000) // 2000).assign(x=x)
    means = bbandits.analyze(data, covariates="x")["means"]
    assert means[:, 2] - means[:, 0] == approx(1.96 * np.sqrt(1 / 2000 + 9 / 8000), rel=0.05)


def test_people_who_were_randomized_again_widen_the_table_of_arms():
    rng, person = np.random.default_rng(1), np.arange(4000) % 40
    arm, effects = rng.integers(2, size=4000), rng.normal(0.2, 2, 40)
    data = frame(rng.normal(effects[person] * arm), arm, np.arange(4000) // 400).assign(p=person)
    result = bbandits.analyze(data, cluster="p")
    half = stats.t.isf(0.025, 39) * pd.Series(data.reward[arm == 1]).groupby(data.p).mean().sem()
    assert result["means"][1, 2] - result["means"][1, 0] == approx(half, rel=0.1)
    assert result["prob_best"].min() == approx(result["table"][0, 2] / 2, abs=0.03)
