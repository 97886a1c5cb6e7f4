"""The analysis of a live experiment's table, by the design that it logs."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

import bbandits
from analyze.helpers import experiment, frame, refusal, said, simulated
from analyze_live import CHANGING, CLUSTERS, FIELDS, SAE, Field
from bbandits.engine.replay import observed_shares
from bbandits.engine.workers import Workers
from bbandits.inference.randomization import joint_test

BOTH = {"aipw": True, "rerandomize": 99, "seed": 1}


def conducted(design, seed=1):
    return design.run(design.roster(np.random.default_rng(1)), seed)


@cache
def _table(name):
    return conducted(FIELDS[name])


def table(name="Thompson"):
    return _table(name).copy()


def by_arm(data, rates, **options):
    """Finish an experiment whose outcomes depend on the arm."""
    luck = np.random.default_rng(1).random(len(data))
    while True:
        rate = data.chosen_arm_numeric.map(dict(enumerate(rates)))
        data["reward"] = (luck < rate).where(rate.notna()).astype(float)
        if rate.notna().all():
            return data
        data, options = bbandits.update(data, **options).to_frame(), {}


def started(units, **options):
    return bbandits.initialize({"id": np.arange(units)}, seed=1, **options).to_frame()


def corrected():
    """Outcomes are corrected and withdrawn after an update has used them."""
    data = started(120, batches=4, arms=3)
    rng = np.random.default_rng(1)
    for batch in (1, 2, 3):
        data.loc[data.batch == batch, "reward"] = rng.normal(size=30)
        if batch == 2:
            data.loc[:4, "reward"] = [3, -2, 5, np.nan, np.nan]
        data = bbandits.update(data, thompson=True, distribution="normal").to_frame()
    return data


def eliminated_in_fixed_batches():
    return by_arm(started(1500, batches=4, arms=3), (0.02, 0.9, 0.92), sae=True)


def greedy_clusters():
    return conducted(Field(CLUSTERS | {"arms": 3}, CHANGING, school=0.8, late=0.3))


@pytest.mark.parametrize(
    "source", [*FIELDS, corrected, eliminated_in_fixed_batches, greedy_clusters]
)
def test_given_the_observed_arms_the_design_meets_the_logged_probabilities(source):
    data = source() if callable(source) else table(source)
    met = observed_shares(*replayed(data.sample(frac=1, random_state=1)))[:, 0, :, 0]
    assert_allclose(met, data.groupby("batch").first().filter(like="p_arm"), atol=1e-9)


def replayed(data):
    found = experiment(data)
    return found.mechanism.design, found.record(found.mechanism)


def joint(data, draws):
    return joint_test(*replayed(data), draws, 1, Workers())


def test_draws_are_like_experiments_run_again_through_the_commands():
    # The sites differ so much that a draw which ignored them would be far too wide.
    design = Field({"strata": "site", "batches": 2}, units=90, rate=None, site=3, late=0.3)
    design = replace(design, updates=({"greedy": True, "epsilon": 0.5},))
    roster = design.roster(np.random.default_rng(1))
    roster["y"] = np.log(roster.y)
    tables = [design.run(roster, seed) for seed in range(60)]
    again, draws = [joint(each, 1).statistic for each in tables], joint(tables[0], 999).draws
    assert stats.ks_2samp(again, draws).pvalue > 0.01
    assert stats.ks_1samp(draws, stats.chi2(1).cdf).pvalue < 1e-9


@pytest.mark.parametrize("name", FIELDS)
def test_aipw_needs_no_options(name):
    data = table(name)
    named = bbandits.analyze(data, aipw=True, probabilities=list(data.filter(like="p_arm")))
    assert np.isfinite(named["aipw"]).all()
    assert_allclose(bbandits.analyze(data, aipw=True)["aipw"], named["aipw"])


def test_aipw_among_some_of_the_arms():
    data = table("settings that change, 3 arms").query("chosen_arm != 2")
    rest = data.p_arm0 + data.p_arm2
    data = data.assign(a=data.p_arm0 / rest, b=data.p_arm2 / rest)
    expected = bbandits.analyze(data, aipw=True, probabilities="a b")["aipw"]
    assert_allclose(bbandits.analyze(data, aipw=True)["aipw"], expected)


def test_the_same_after_sorting_and_a_trip_through_csv(tmp_path):
    data = table("96 clusters in strata, late outcomes")
    data.sample(frac=1, random_state=1).to_csv(tmp_path / "a.csv", index=False)
    assert said(bbandits.analyze(tmp_path / "a.csv", **BOTH)) == said(
        bbandits.analyze(data, **BOTH)
    )


def test_the_arms_may_be_named_by_the_user():
    data = table()
    data["offer"] = data.chosen_arm.map({1: "none", 2: "gift"})
    named, coded = (bbandits.analyze(data, "y", arm, **BOTH) for arm in ("offer", "chosen_arm"))
    assert named["aipw"][0, 0] == approx(coded["aipw"][0, 0])  # in the design's order
    assert named["p_rerandomize"] == coded["p_rerandomize"]
    assert "site groups the rows otherwise" in refusal(data, "y", "site", code=459, **BOTH)
    data["wave"] = -data.batch
    assert "another order" in refusal(data, "y", "offer", "wave", code=459, **BOTH)


def test_an_experiment_under_way():
    data = started(90, batches=3)
    data.loc[:29, "reward"] = np.arange(30) % 2
    data = bbandits.update(data, thompson=True).to_frame()
    result = bbandits.analyze(data, **BOTH)
    assert (result["N"], result["N_missing"]) == (30, 60)
    assert 0 < result["p_rerandomize"] <= 1


def test_the_design_is_described_and_its_changes_are_noted():
    text = said(bbandits.analyze(table("settings that change, 3 arms"), **BOTH))
    assert "batch 2 Thompson sampling, clipping 0.2; batch 3 Epsilon-greedy, eps 0.3, mini" in text
    assert "The settings changed between updates" in text
    assert "settings changed" not in said(bbandits.analyze(table(), **BOTH))


def test_another_outcome_widens_the_null():
    assert "no arm changes either" in said(bbandits.analyze(table(), "site", **BOTH))
    assert "no arm changes either" not in said(bbandits.analyze(table(), "y", **BOTH))


def no_test(data):
    result = bbandits.analyze(data, **BOTH)
    assert np.isnan(result["p_rerandomize"])
    return said(result), result


def test_an_elimination_that_reshaped_the_batches_cannot_be_rerun():
    data = by_arm(started(3000, batches=4, arms=3, **SAE), (0.02, 0.9, 0.92), **SAE)
    text, result = no_test(data)
    assert "an arm was eliminated before batch 3" in text
    assert result["aipw"][:, 0] == approx([0.88, 0.9], abs=0.08)


def test_an_elimination_in_fixed_batches_can():
    data = eliminated_in_fixed_batches()
    assert " active=1/2 " in data.bb_rule.iloc[-1]
    assert bbandits.analyze(data, **BOTH)["p_rerandomize"] == 0.01


def test_arms_dropped_by_hand_cannot_be_rerun():
    data = by_arm(started(90, arms=3), (0.5, 0.5, 0.5), sae=True, active_arms=[0, 2])
    assert "batch 2 were chosen with active_arms()" in no_test(data)[0]


def test_a_part_of_the_table_cannot_be_rerun():
    text, result = no_test(table().query("site > 0"))
    assert "it needs the whole table" in text
    assert np.isfinite(result["aipw"]).all()


def test_an_edited_table_gives_neither():
    data = table()
    data.loc[7, ["chosen_arm", "chosen_arm_numeric"]] = [3, 1] - data.loc[
        7, ["chosen_arm", "chosen_arm_numeric"]
    ].to_numpy(float)
    text, result = no_test(data)
    assert "edited in row 8" in text
    assert np.isnan(result["aipw"]).all()


def test_batches_assigned_elsewhere_stay_as_they_were():
    history = simulated(0.4, 0.5, thompson=True, batch=2).set_axis(["a", "y", "wave"], axis=1)
    history["wave"] += 1
    roster = pd.concat([history, pd.DataFrame({"wave": [3] * 60})], ignore_index=True)
    data = bbandits.initialize(roster, history="y a wave", seed=1).to_frame()
    assert "every batch was assigned elsewhere" in no_test(data)[0]

    data = bbandits.update(data, thompson=True).to_frame()
    kept = bbandits.analyze(data, **BOTH)
    assert kept.p_rerandomize == 1  # the last batch has no outcome yet
    assert "keeps the arms of the batches up to 2" in said(kept)
    assert "no AIPW estimate, because the batches up to 2 were assigned elsewhere" in said(kept)
    stated = bbandits.analyze(data, thompson=True, final=True, **BOTH)
    assert stated.p_rerandomize < 0.9 and np.isfinite(stated["aipw"]).all()


@pytest.mark.parametrize("option", [{"thompson": True}, {"eps": 0.3}, {"delay": 1}])
def test_a_logged_design_is_not_overruled(option):
    assert "logs its own design" in refusal(table(), **BOTH, **option)


def test_clusters_are_analysed_by_their_means():
    data = table("48 clusters")
    data.loc[:11, "reward"] = np.nan
    means = data.groupby("school")[["reward", "chosen_arm", "batch", "p_arm0", "p_arm1"]].mean()
    expected = bbandits.analyze(means, aipw=True, probabilities="p_arm0 p_arm1")
    bare = data[["school", *means]]
    for result in (
        bbandits.analyze(data, aipw=True),
        bbandits.analyze(data, aipw=True, cluster="school"),
        bbandits.analyze(data.rename(columns=str.upper), aipw=True, probabilities="p_arm0 p_arm1"),
        bbandits.analyze(bare, aipw=True, cluster="school", probabilities="p_arm0 p_arm1"),
    ):
        assert (result["N"], result["N_clust"]) == (228, means.reward.count())
        for name in ("ols", "bols", "aipw"):
            assert_allclose(result[name], expected[name])
        # P(best) follows the reported estimate, which a known design changes.
        assert_allclose(result["arm_table"], expected["arm_table"], atol=0.02)


def test_equal_rewards_in_unequal_clusters_give_no_test():
    assert np.isnan(bbandits.analyze(table("48 clusters").assign(reward=0.1))["res"][0, 2])


def test_clusters_must_be_those_that_were_assigned():
    data = table("48 clusters")
    assert "as bb_cluster does" in refusal(data, cluster="bb_place")
    assert "a cluster has one arm" in refusal(data, cluster="site", code=459)
    assert "does not apply to clusters" in refusal(data, plot_thompson=True)
    data.loc[4, "school"] = np.nan
    assert "school is missing in row 5" in refusal(data, cluster="school", code=459)


def looks(batches):
    """The table after each batch's outcomes, and then again after the next is assigned."""
    data = started(60 * batches, batches=batches)
    luck = np.random.default_rng(1).random(len(data))
    for batch in range(1, batches + 1):
        reward = (1.0 * (luck < 0.1 + 0.2 * data.chosen_arm)).where(data.batch <= batch)
        before = data = data.assign(reward=reward)
        if batch < batches:
            data = bbandits.update(data, thompson=True).to_frame()
        yield before, data


def test_an_unfinished_table_is_an_interim_look_whether_or_not_it_was_just_updated():
    *early, (whole, _) = looks(5)
    for batch, tables in enumerate(early, 1):
        before, after = (bbandits.analyze(x, variance="published") for x in tables)
        assert (before.method, after.interim) == ("bols", 1)
        assert_allclose(after["table"], before["table"])
        assert_allclose(after["means"], before["means"])
        estimate, se = bbandits.analyze(tables[0], final=True, variance="published")["res"][
            0, [1, 8]
        ]
        boundary = (4.877, 3.357, 2.680, 2.290)[batch - 1]  # Lan and DeMets's, for five looks
        assert before["table"][0, -1] == approx(estimate + boundary * se, rel=1e-3)
    assert "after 4 of 5 batches" in said(after) and "add the option final" in said(after)
    before, after = (bbandits.analyze(x, final=True, rerandomize=99, seed=1) for x in early[-1])
    assert before.method == "randomization" and before.table.equals(after.table)
    assert not bbandits.analyze(whole, method="bols").interim
    assert bbandits.analyze(whole.query("batch < 3")).interim


def test_a_tables_direction_is_used_whatever_the_names_of_its_columns():
    data = by_arm(started(120), (0.6, 0.1), thompson=True, minimize=True)
    for table in (data, data.rename(columns=str.upper)):
        result = bbandits.analyze(table, rerandomize=19)
        assert result.method == "randomization" and result["prob_best"][1, 0] > 0.99
    assert bbandits.analyze(data, maximize=True, method="bols")["prob_best"][0, 0] > 0.99


def test_pooled_arms_fall_back_to_bols_and_keep_the_direction():
    data = by_arm(started(180, arms=3), (0.6, 0.1, 0.1), thompson=True, minimize=True)
    result = bbandits.analyze(data.assign(treated=data.chosen_arm > 1), arm="treated")
    assert result.method == "bols" and "treated groups the rows otherwise" in said(result)
    assert result["prob_best"][1, 0] > 0.99


def test_in_stata(stata):
    data = table("96 clusters in strata, late outcomes")
    stata.use(data)
    stata.run("bbandits reward chosen_arm_numeric batch, aipw rerandomize(99) seed(1) nograph")
    expected, shown = bbandits.analyze(data, **BOTH), stata.output
    assert stata.e["p_rerandomize"] == expected["p_rerandomize"]
    assert_allclose(stata.e["aipw"], expected["aipw"])
    stata.run("bbandits")
    assert "clusters of bb_cluster" in shown and stata.output.strip() in shown
    stata.run("count if e(sample)")
    assert stata.r["N"] == stata.e["N"] == 480


def test_the_log_of_a_survey_platform_gives_the_design(stata, tmp_path):
    rng, log = np.random.default_rng(1), tmp_path / "my study.log"
    data, settings = None, {"thompson": True, "arms": ["sms", "call"], "minimize": True, "looks": 3}
    for batch in (1, 2, 3):
        shares = bbandits.next(data, log=log, **settings).probabilities.iloc[:, 0]
        arm = rng.choice(["sms", "call"], 80, p=shares / shares.sum())
        reward = 1.0 * (rng.random(80) < np.where(arm == "sms", 0.2, 0.6))
        data = pd.concat([data, frame(reward, arm, batch)], ignore_index=True)
    result = bbandits.analyze(data, log=log, rerandomize=99, seed=1)
    assert result.method == "randomization" and result.prob_best.loc["sms"].item() > 0.99
    assert bbandits.analyze(data.query("batch < 3"), log=log).interim
    assert "holds the design" in refusal(data, log=log, thompson=True)
    stata.use(data)
    stata.run(f'bbandits reward chosen_arm batch, log("{log}") rerandomize(99) seed(1) nograph')
    assert result.report() in stata.output
