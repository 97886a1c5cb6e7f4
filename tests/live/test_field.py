"""Clusters, late and corrected outcomes, and people who join."""

import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.engine.allocation import effective_people
from bbandits.model.record import BatchUnits, Outcomes, RecordedBatch
from live.helpers import (
    arms_by_key,
    finished,
    joined,
    observed,
    refusal,
    roster,
    shares,
    started,
    updated,
    with_outcomes,
)


def verify(frame):
    return bbandits.update(frame, verify=True).report()


def test_late_outcomes_count_from_the_next_batch_and_leave_the_past_alone():
    frame = observed(started(batches=4))
    frame.loc[:9, "reward"] = np.nan
    frame = observed(updated(frame, thompson=True))
    assert "60 assignments in 2 batches" in verify(frame)
    frame = updated(frame)
    assert frame.bb_outcome[[0, 10, 30, 60]].str[:2].tolist() == ["b3", "b2", "b3", "pe"]
    verify(observed(frame))


def test_a_correction_is_logged_and_counts_from_then_on():
    frame = updated(observed(started(batches=5)), thompson=True)
    old = frame.reward[2]
    frame.loc[[2, 6], "reward"] = [1 - old, np.nan]
    assert "rows 3, 7" in refusal(verify, frame)
    result = bbandits.update(frame)
    assert "rows 3, 7" in result.report()
    by_arm = [group.reward.to_numpy() for _, group in frame.groupby("chosen_arm")]
    assert result["probabilities"].ravel() == pytest.approx(
        shares(with_outcomes(*by_arm), thompson=True)
    )
    frame = result.to_frame()
    assert frame.bb_outcome[2] == f"b2={old:g} b3={1 - old:g}"
    assert "corrected in rows 3, 7" in verify(finished(frame))


@pytest.mark.parametrize("accident", [np.sort, lambda outcomes: outcomes * np.nan])
def test_outcomes_that_changed_wholesale_must_be_confirmed(accident):
    frame = observed(updated(observed(started()), thompson=True))
    frame.loc[:79, "reward"] = accident(frame.reward[:80].to_numpy())
    assert "specify amend" in refusal(bbandits.update, frame)
    assert "Outcomes were corrected" in verify(updated(frame, amend=True))


def test_a_change_after_the_last_update_is_not_sent_to_another_update():
    frame = finished(started(), greedy=True)
    frame.loc[0, "reward"] = 1 - frame.reward[0]
    assert "row 1; no update is left" in refusal(verify, frame)


def test_a_change_to_an_outcome_in_a_tiny_unit_shows():
    frame = observed(started(), normal=True)
    frame = updated(frame.assign(reward=frame.reward * 1e-9), greedy=True)
    frame.loc[3, "reward"] *= 2
    assert "row 4;" in refusal(verify, frame)


def test_an_outcome_before_the_arm_is_refused():
    frame = observed(started())
    frame.loc[100, "reward"] = 0
    assert "row 101" in refusal(bbandits.update, frame, greedy=True)


def test_people_join_the_next_batch_or_the_one_they_name():
    frame = joined(observed(started()), id=["x", "y", "z"], batch=[np.nan, 3, 7])
    verify(frame)
    frame = updated(frame, thompson=True)
    assert frame.tail(3).chosen_arm.notna().tolist() == [True, False, False]
    frame = finished(frame)
    assert frame.tail(3).batch.tolist() == [2, 3, 7]
    frame = updated(joined(frame, id=["w"]))
    assert frame.batch.iloc[-1] == 8
    assert "124 assignments in 5 batches" in verify(frame)


def test_without_ids_a_newcomer_gets_a_key_that_nobody_has():
    frame = started(id=None).drop(index=[100, 101])
    frame = updated(joined(frame, site=[0, 1]).iloc[::-1], greedy=True)
    assert frame.bb_key.head(2).tolist() == ["row121", "row122"]
    assert "Deleted from the roster so far: at least 2 units" in verify(frame)


def test_empty_rows_from_an_import_are_nobody():
    people = joined(roster(), site=[np.nan] * 2)
    assert "empty in rows 121, 122" in refusal(bbandits.initialize, people)
    frame = joined(started(id=None), id=[" ", "x"])
    assert "empty in row 121;" in refusal(bbandits.update, frame, greedy=True)
    assert bbandits.initialize({"name": [""] * 9})["N"] == 9


@pytest.mark.parametrize(
    ("newcomer", "message"),
    [
        ({"id": ["007"]}, "duplicated in rows 8, 121"),
        ({"id": ["Total"]}, 'row 121 holds totals ("Total")'),
        ({"id": [None]}, "missing in row 121"),
        ({"id": ["x"], "batch": [1]}, "still to be assigned in row 121"),
        ({"id": ["x"], "chosen_arm": [1]}, "bb_key is missing in row 121"),
    ],
)
def test_a_bad_newcomer_is_named(newcomer, message):
    assert message in refusal(bbandits.update, joined(started(), **newcomer), greedy=True)


def test_with_elimination_newcomers_join_the_queue():
    frame = finished(joined(started(100, sae=True), id=["x", "y"]).iloc[::-1])
    assert frame.batch.head(2).tolist() == [3, 3]
    frame = updated(joined(frame, id=["z"]))
    assert frame.iloc[-1][["batch", "p_arm1"]].tolist() == [4, 1]
    verify(frame)


@pytest.mark.parametrize("design", [{}, {"sae": True}, {"strata": "half"}])
def test_clusters_are_assigned_whole(design):
    people = roster(200).sample(frac=1, random_state=0).iloc[:170]
    people["half"] = people.school % 2
    frame = bbandits.initialize(people, cluster="school", seed=1, **design).to_frame()
    frame = finished(frame, policy="sae" if "sae" in design else "thompson")
    assert (frame.groupby("school")[["chosen_arm", "batch"]].nunique() == 1).all().all()
    first = frame[frame.batch == 1].groupby("chosen_arm").school.nunique()
    assert first.max() - first.min() <= 1 + ("strata" in design)
    verify(frame)


def test_who_joins_a_cluster_shares_its_arm_and_batch():
    frame = observed(started(cluster="school"))
    frame = joined(frame, id=["!a", "!b", "!c"], school=[0, 29, 77], reward=[1, None, None])
    frame = finished(updated(frame, thompson=True))
    assert frame.tail(3).batch.tolist() == [1, 3, 2]
    assert (frame.groupby("school").chosen_arm.nunique() == 1).all()
    result = bbandits.update(joined(frame, id=["!d"], school=[5]))
    assert "row 124" in result.report()
    assert arms_by_key(result.to_frame())["u%21d"] == frame.chosen_arm[20]
    verify(result.to_frame())


def test_a_new_cluster_never_takes_the_key_of_an_old_one():
    frame = joined(started(cluster="school").drop(index=116), id=["116"], school=[77])
    frame = finished(frame, greedy=True)
    assert frame.bb_cluster.tail(2).tolist() == ["u116", "u116+"]
    verify(frame)


@pytest.mark.parametrize(("usual", "typed"), [("North End", "north  end"), ("007", "7")])
def test_a_newcomer_cannot_respell_a_cluster(usual, typed):
    frame = bbandits.initialize({"school": [usual, "b", "c"]}, cluster="school").to_frame()
    message = refusal(bbandits.update, joined(frame, school=["d", typed]), greedy=True)
    assert f'"{typed}" in row 5; other rows spell it "{usual}"' in message


def test_a_cluster_cannot_be_split():
    assert "stratum differs" in refusal(started, cluster="school", strata="site")
    frame = started(cluster="school")
    moved, postponed = frame.copy(), frame.copy()
    moved.loc[119, "school"], postponed.loc[40, "batch"] = 0, 3
    assert "120" in refusal(bbandits.update, moved, greedy=True)
    assert "rows 41, 42, 43, 44" in refusal(bbandits.update, postponed, greedy=True)


def test_the_design_effect_matches_an_analysis_of_variance():
    from statsmodels.formula.api import ols

    rng = np.random.default_rng(1)
    size = rng.integers(3, 15, 20)
    people = pd.DataFrame({"cluster": np.repeat(np.arange(20), size)})
    people["arm"] = people.cluster % 2
    people["y"] = (rng.random(len(people)) < rng.beta(2, 3, 20)[people.cluster]) * 1.0
    within, by_arm = ols("y ~ C(cluster)", people).fit(), ols("y ~ arm", people).fit()
    between = (by_arm.ssr - within.ssr) / 18
    typical = np.array([(size[k::2] ** 2).sum() / size[k::2].sum() for k in (0, 1)])
    n0 = (size.sum() - typical.sum()) / 18
    rho = (between - within.scale) / (between + (n0 - 1) * within.scale)
    assert 0.05 < rho < 0.5

    total = people.groupby("cluster").y.sum().to_numpy()
    units = BatchUnits(np.zeros(20, int), np.arange(20) % 2, [Outcomes(total / size, size * 1.0)])
    cells = effective_people(RecordedBatch.of(units, {}, 1, 2).versions[0][0])[:, 0]
    expected = people.groupby("arm").y.sum() / (1 + (typical - 1) * rho)
    assert cells.total == pytest.approx(expected.to_numpy())


def test_a_cluster_of_like_people_counts_as_one():
    frame = started(48, cluster="school", batches=2)
    for arm, outcomes in ((1, [1, 1, 0]), (2, [1, 0, 0])):
        frame.loc[frame.chosen_arm == arm, "reward"] = np.repeat(outcomes, 4)
    single = with_outcomes([1, 1, 0], [1, 0, 0])
    for options in ({"thompson": True}, {"policy": "ucb"}, {"policy": "softmax"}):
        assert shares(frame, **options) == pytest.approx(shares(single, **options))
