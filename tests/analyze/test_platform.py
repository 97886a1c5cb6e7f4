"""The analysis of an experiment on a survey platform, from the log of bbandits_next."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bbandits
from analyze.helpers import experiment, refusal, said
from bbandits.engine.replay import observed_shares
from live_level import TARGETED, Survey

DRAWS = {"rerandomize": 39, "seed": 1}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "study.log"


@pytest.mark.parametrize(
    ("survey", "error"),
    [
        (Survey(late=0.5, added_at=3), 1e-9),
        (Survey(late=0.5, added_at=4, options=TARGETED | {"minimize": True, "decay": 0.9}), 1e-9),
        (Survey(late=0.5, arms=4, options={"inferiority": 0.1, "control": 0.2}), 1e-9),
        (Survey(amounts=True, options=TARGETED), 1e-6),
    ],
)
def test_running_the_log_again_gives_its_probabilities(survey, error, log):
    data = survey.run(3, log).sample(frac=1, random_state=1)
    logged = experiment(data, log=log)
    shares = logged.shares
    again = observed_shares(*logged.replay(logged.mechanism))[..., logged.mechanism.arms, 0]
    assert_allclose(again, shares, atol=error)
    assert np.ptp(shares) > 0.4 and not logged.obstacle


def test_late_amounts_without_ids_get_bols_and_the_reason(log):
    result = bbandits.analyze(Survey(late=0.5, amounts=True).run(3, log), log=log)
    assert result.method == "bols" and "id()" in result.reason


def test_outcomes_that_were_late_are_late_in_the_draws(log):
    data = Survey(late=0.6).run(3, log)
    logged = experiment(data, log=log)
    versions = logged.replay(logged.mechanism)[1].batches[0].versions
    known = [cells.count.sum() for cells in versions]
    assert known == sorted(set(known)) and known[0] < 110 and known[-1] == 150
    assert versions[0].pooled().pooled().mean > 1.2 * versions[-1].pooled().pooled().mean


def test_a_targeted_log_gives_the_strata_and_the_randomization_test(log):
    data = Survey(options=TARGETED, late=0.4, added_at=3).run(1, log)
    result = bbandits.analyze(data, log=log, **DRAWS)
    assert result.method == "randomization" and np.isfinite(result["targeting"]).all()
    assert "Arms were added with batch 3" in said(result)
    shuffled = bbandits.analyze(data[::-1], log=log, **DRAWS)
    assert_allclose(shuffled["table"], result["table"])


def test_a_withdrawn_arm_leaves_a_test_that_needs_no_design(log):
    result = bbandits.analyze(Survey(arms=3, withdrawn_at=4).run(1, log), log=log)
    assert result.method == "bols" and "batch 4 were chosen with active_arms()" in said(result)


def test_a_call_after_the_last_batch_changes_nothing(log):
    data = Survey(batches=3).run(1, log)
    before = bbandits.analyze(data, log=log, **DRAWS)
    bbandits.next(data, log=log, arms="another", greedy=True)
    assert bbandits.analyze(data, log=log, **DRAWS).report() == before.report()


def test_a_stop_is_read_from_the_log(log):
    data = Survey(options={"superiority": 0.8}).run(1, log)
    assert data.batch.max() < 6
    result = bbandits.analyze(data, log=log, **DRAWS)
    assert result.method == "randomization" and "stopped for superiority" in said(result)
    more = pd.concat([data, data[:9].assign(batch=9)])
    assert "stopped before batch 9" in refusal(more, log=log, code=459)


@pytest.mark.parametrize(("first", "note"), [(2, "batch 1 for an even split"), (3, "up to 2 as")])
def test_a_log_may_begin_late(first, note, log):
    data = Survey(batches=3).run(1, log.with_name("whole.log"))
    for batch in range(first, 4):
        bbandits.next(data[data.batch < batch], thompson=True, log=log)
    result = bbandits.analyze(data, log=log, **DRAWS)
    assert result.method == "randomization" and note in said(result)


def test_another_outcome_is_analysed_beside_the_one_that_steered(log):
    data = Survey(batches=3).run(1, log)
    data["spent"] = np.random.default_rng(1).normal(size=len(data)) + (data.chosen_arm == "arm 1")
    result = bbandits.analyze(data, "spent", log=log, **DRAWS)
    assert "The policy learned from reward" in said(result)
    assert result["table"][0, 2] <= 0.05 and abs(result["table"][0, 0] - 1) < 0.4


def test_a_log_that_does_not_fit_is_refused(log):
    data = Survey(batches=4).run(1, log)
    last = data.batch == 4
    causes = {
        "another study's": Survey(batches=4).run(2, log.with_name("other.log")),
        "batch 2 was in an earlier export": data[data.batch != 2],
        "no probabilities for batch 5": pd.concat([data, data[last].assign(batch=5)]),
        "should have about": data.assign(
            chosen_arm=data.chosen_arm.mask(last, data.chosen_arm[last].value_counts().idxmin())
        ),
    }
    for cause, wrong in causes.items():
        assert cause in refusal(wrong, log=log, code=459)
    assert "not found" in refusal(data, log=log.with_name("none.log"), code=601)
