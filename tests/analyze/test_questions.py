"""Pairs, contrasts, factors, subgroups, the winner and missing outcomes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx
from statsmodels.stats.multitest import multipletests

import bbandits
from analyze.helpers import refusal, said, simulated
from experiments import Experiment


@pytest.fixture(scope="module")
def data():
    data = simulated(1, 1.3, 1.1, 1.8, eps=0.6, size=120)
    data["tone"] = np.where(data.chosen_arm < 2, "firm", "kind")
    return data.assign(length=data.chosen_arm % 2, sex=np.resize(["f", "m", "m"], len(data)))


def test_each_pair_is_tested_as_with_its_own_reference(data):
    table = bbandits.analyze(data, pairwise=True).table
    assert list(table.index) == ["1 vs 0", "2 vs 0", "3 vs 0", "2 vs 1", "3 vs 1", "3 vs 2"]
    own = bbandits.analyze(data, base=1).table.loc["3"].drop("p_adjusted")
    assert_allclose(table.loc["3 vs 1"].drop("p_adjusted"), own)
    assert table.p_adjusted.to_numpy() == approx(multipletests(table.p, method="holm")[1])


def test_a_contrast_in_one_batch_is_that_of_the_means(data):
    data = data.assign(batch=1)
    result = bbandits.analyze(data, contrast="-1 .333 .333 .333 \\ 0 1 0 -1", variance="published")
    arms = data.groupby("chosen_arm").reward
    weights = np.array([[-1, 1 / 3, 1 / 3, 1 / 3], [0, 1, 0, -1]])
    assert result["b"][0] == approx(weights @ arms.mean())
    assert result["V"] == approx(weights * (arms.var() / arms.size()).to_numpy() @ weights.T)
    assert result.table.index[1] == "arm 1 - arm 3"


def test_factors_in_one_batch_are_those_of_the_saturated_regression(data):
    data = data.assign(batch=1)
    result = bbandits.analyze(data, factors="tone length", interactions=True)
    centred = data.assign(a=(data.tone == "kind") - 0.5, b=data.length - 0.5)
    fit = smf.ols("reward ~ a * b", centred).fit(cov_type="HC1")
    assert result["b"][0] == approx(fit.params[1:].to_numpy())
    assert list(result.b.columns) == ["tone_1", "length_1", "tone_1_X_length_1"]
    naive = bbandits.analyze(data, factors="tone length", interactions=True, method="ols")
    assert naive["V"] == approx(fit.cov_params().to_numpy()[1:, 1:])


@pytest.mark.parametrize(
    "options, code, message",
    [
        ({"contrast": [1, -1]}, 198, "each of the 4 arms (0, 1, 2, 3), not 2"),
        ({"contrast": [1, 1, -1, 0]}, 198, "1 1 -1 0 sum to 1"),
        ({"contrast": [0, 0, 0, 0]}, 198, "are all 0"),
        ({"contrast": [1, -1, 0, 0], "pairwise": True}, 198, "choose one"),
        ({"factors": "tone"}, 459, "arms 0 and 1 both have tone = firm"),
        ({"factors": "tone sex"}, 459, "constant within each arm"),
        ({"interactions": True}, 198, "applies only with factors"),
        ({"over": "reward"}, 198, "known before assignment"),
        ({"over": "one"}, 459, "one has 1"),
    ],
)
def test_a_bad_question_is_one_clear_error(data, options, code, message):
    assert message in refusal(data.assign(one=1), code=code, **options)


def test_a_subgroup_is_tested_as_on_its_own(data):
    data = data.assign(sex=data.sex.mask(data.index % 10 == 0))
    result = bbandits.analyze(data, over="sex")
    alone = bbandits.analyze(data.query("sex == 'm'"))
    assert_allclose(
        result.table.filter(like="sex = m", axis=0).iloc[:, :2], alone["table"][:, :2], rtol=0.01
    )
    assert_allclose(result["res"], bbandits.analyze(data)["res"])
    assert result.to_frame().subgroup.tolist() == ["sex = f"] * 6 + ["sex = m"] * 6
    assert result.p_heterogeneity > 0.05
    data["reward"] += (data.sex == "f") * (data.chosen_arm == 2) * 1.5
    assert bbandits.analyze(data, over="sex").p_heterogeneity < 0.001


def test_subgroups_that_got_other_shares_are_strata_throughout():
    data = Experiment([0.1, 0.1], sizes=(200,) * 10, sites=(0, 0.3)).run(np.random.default_rng(2))
    result = bbandits.analyze(data, over="site")
    assert_allclose(result["res"], bbandits.analyze(data, strata="site")["res"])
    assert "count as strata" in said(result)


def test_a_clear_winner_keeps_its_interval_and_a_close_one_loses_its_luck(data):
    clear = bbandits.analyze(data)
    assert clear.winner.index.tolist() == ["3"] and clear["may_be_best"].ravel().tolist() == [
        0,
        0,
        0,
        1,
    ]
    assert clear["winner"][0] == approx([3, *clear["table"][2, [0, 4, 5]]], abs=0.02)
    close = bbandits.analyze(simulated(*[1] * 8, policy="uniform", size=160))
    position, estimate, *_ = close["winner"][0]
    assert position == 1 + close["means"][1:, 0].argmax() and close["may_be_best"].sum() > 5
    assert np.isnan(estimate) and "too narrow" in " ".join(str(close).split())
    assert "winner" not in bbandits.analyze(simulated(1, 2)).stored()


def test_missing_outcomes_are_shown_by_arm(data):
    def lost(share):
        is_lost = np.random.default_rng(1).random(len(data)) < share
        return bbandits.analyze(data.assign(reward=data.reward.mask(is_lost))), is_lost

    result, is_lost = lost(0.1 + 0.3 * (data.chosen_arm == 1))
    assert_allclose(result["missing"], is_lost.groupby(data.chosen_arm).agg(["sum", "mean"]))
    assert "missing more often in some arms" in said(result)
    assert "more often" not in said(lost(0.1)[0]) and "Missing" not in said(lost(0)[0])


def test_a_targeted_design_shows_each_stratums_arm():
    data = bbandits.sim([[0.15, 0.4], [0.4, 0.15]], targeted=True, batch=5, size=300, seed=1)
    data = data.to_frame()
    result = bbandits.analyze(data, targeted=True, strata="stratum", rerandomize=19)
    assert result.method == "randomization" and result["best_by_stratum"].ravel().tolist() == [1, 0]
    assert 0 < result.targeting.lower.iloc[0] < 0.125 < result.targeting.upper.iloc[0]
    assert "strata" in refusal(data, targeted=True)


def test_offer_westort_coppock_and_green(reference_data):
    design = {"thompson": True, "mix": 0.1, "clipping": 0, "assignment": "independent"}
    options = design | {"trials": "trials", "variance": "published", "method": "bols"}
    options["rerandomize"] = 19
    wage, work = (
        bbandits.analyze(rows, "successes", "arm", "batch", **options)
        for _, rows in pd.read_csv(reference_data / "offer_westort_2021.csv").groupby("topic")
    )
    assert wage.p_rerandomize > work.p_rerandomize == 0.05 and wage.N == work.N == 1000
    assert wage["prob_best"].max() == approx(0.219, abs=0.002)
    assert np.sort(work["prob_best"].ravel())[-2:] == approx([0.085, 0.906], abs=0.002)
