"""The slips of real studies, each of which once gave a wrong answer or blamed something else."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import bbandits
from analyze.helpers import refusal, said, simulated


@pytest.mark.parametrize("unit", ["min", "s"])
def test_time_stamps_as_the_batch_stop_the_command(unit):
    rng = np.random.default_rng(1)
    times = pd.Timestamp("2026-03-02") + pd.to_timedelta(rng.integers(5 * 86400, size=600), "s")
    arm = rng.integers(2, size=600)
    data = pd.DataFrame({"reward": 1 * (rng.random(600) < 0.6 - 0.3 * arm), "chosen_arm": arm})
    message = refusal(data.assign(batch=times.floor(unit)), code=459)
    assert "too small to hold two arms" in message and "the day of a time stamp" in message
    data["batch"] = times.floor("D")
    fit = smf.ols("reward ~ chosen_arm + C(batch)", data).fit()
    assert bbandits.analyze(data)["table"][0, 0] == approx(fit.params.chosen_arm, abs=0.01)


def test_an_arm_that_was_certain_is_no_experiment():
    data = pd.DataFrame({"reward": np.arange(90) % 2, "chosen_arm": np.arange(90) % 3, "p": 1.0})
    data["batch"] = data.index // 30
    assert "could have received another arm" in refusal(data, probabilities="p", code=459)


def test_the_draws_options_are_taken_where_the_data_lead_to_bols():
    assert bbandits.analyze(simulated(0.3, 0.5), seed=4, threads=2).method == "bols"


def test_a_journals_note_holds_what_bears_on_the_estimate():
    data = simulated(0.3, 0.5, size=200).assign(site=lambda d: d.index % 2)
    data["age"] = np.random.default_rng(1).normal(40, 5, len(data))
    data.loc[(data.chosen_arm == 1) & (data.index % 3 == 0), "reward"] = np.nan
    note = bbandits.analyze(data, strata="site", covariates="age").journal().note
    for words in ("Adjusted for age", "within strata of site", "missing more often in some arms"):
        assert words in note


def test_subgroups_are_named_by_their_codes():
    data = simulated(0.3, 0.5).assign(region=lambda d: d.index % 2 * 7)
    assert list(bbandits.analyze(data, over="region").b.columns) == ["arm1_g0", "arm1_g7"]


def test_a_design_that_does_not_fit_is_told_why():
    design = {"thompson": True, "clipping": 0.1}
    drawn = simulated(0.3, 0.4, size=400, assignment="independent", **design)
    assert "set assignment() to independent" in said(bbandits.analyze(drawn, **design))

    late = simulated(0.2, 0.5, size=400, exploration_phase=2, **design)
    assert "If the platform kept that split" in said(bbandits.analyze(late, **design))

    data = simulated(0.3, 0.4, size=400, **design)
    tests = pd.DataFrame({"reward": 1.0, "chosen_arm": [1] * 5, "batch": data.batch.min() - 1})
    assert "If they are test rows" in said(bbandits.analyze(pd.concat([tests, data]), **design))


def test_a_log_gives_the_order_of_the_arms_and_the_reference(tmp_path):
    arms, rng = ["placebo", "email", "story"], np.random.default_rng(2)
    arm = np.tile(arms, 100)
    gave = 1 * (rng.random(300) < np.tile([0.2, 0.3, 0.6], 100))
    data, log = pd.DataFrame({"gave": gave, "arm": arm, "wave": 1}), tmp_path / "study.log"
    bbandits.next(data[:0], "gave", "arm", "wave", arms=arms, thompson=True, log=log)
    table = bbandits.analyze(data, "gave", "arm", "wave", log=log).table
    assert list(table.index) == ["email", "story"]
    last = bbandits.analyze(data, "gave", "arm", "wave", log=log, contrast=[[-1, 0, 1]]).table
    means = data.groupby("arm").gave.mean()
    assert last.estimate.iloc[0] == approx(means.story - means.placebo, abs=0.005)


def test_a_p_value_at_the_floor_of_the_draws_is_a_bound():
    result = bbandits.analyze(simulated(0.1, 0.8), greedy=True, rerandomize=199, seed=1)
    assert result["table"][0, 2] == 0.005 and "<0.0050" in result.report()
    assert "<0.005" in result.journal().rows[0]
