"""A table of version 1 moves to version 2 when it must, and its past stays verifiable."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.testing import Stata
from live.helpers import (
    arms_by_key,
    as_version_1,
    frozen,
    refusal,
    resealed,
    started,
    updated,
    with_outcomes,
)

NEW = [
    {"mix": 0.2},
    {"targeted": True},
    {"active_arms": [0, 2]},
    {"add_arms": 2},
    {"labels": "a b c"},
    {"superiority": 0.999999},
]


@pytest.mark.parametrize("options", NEW)
def test_a_new_option_moves_it_and_keeps_its_past(options):
    before = frozen("1_history")
    result = bbandits.update(before, **options)
    after, past = result.to_frame(), before.chosen_arm.notna()
    version = 3 if "superiority" in options else 2
    assert set(after.bb_format) == {version} and f"{version - 1} cannot read" in result.report()
    assert after.bb_rule[past].tolist() == before.bb_rule[past].tolist()
    assert arms_by_key(after).items() > arms_by_key(before).items()
    assert set(after.bb_stratum_name) == {"sNorth", "sSouth", "s%C3%8Ele%203"}
    assert (after.groupby("site").bb_stratum_name.nunique() == 1).all()
    assert bbandits.update(after, verify=True)["N_assigned"] == 60

    row = 36  # of the last batch of version 1. Without its outcome, only its hash can tell.
    after = updated(before.assign(reward=before.reward.drop(row)), **options)
    forged = resealed(after, "chosen_arm", row, after.chosen_arm[row] % 3 + 1)
    forged["chosen_arm_numeric"] = forged.chosen_arm - 1
    assert "seed gives in row 37" in refusal(bbandits.update, forged, verify=True)


@pytest.mark.parametrize("name", ["units", "clusters", "elimination"])
def test_every_frozen_table_can_move(name):
    after = updated(frozen(f"1_{name}"), add_arms=1)
    assert bbandits.update(after, verify=True)["format"] == 2


@pytest.mark.parametrize(
    "options", [{"mix": 0}, {"untargeted": True}, {"active_arms": "0/2"}, {"efficacy": "none"}]
)
def test_an_option_that_changes_nothing_leaves_it_as_it_is(options):
    pd.testing.assert_frame_equal(
        updated(frozen("1_history"), **options), updated(frozen("1_history"))
    )


def test_a_stratum_that_was_edited_since_keeps_its_units():
    before = frozen("1_history")
    was = before.site[20]
    before.loc[20, "site"] = "elsewhere"
    after = updated(before, targeted=True)
    assert after.bb_stratum_name[20] == after.bb_stratum_name[after.site == was].iloc[0]


@pytest.mark.parametrize("suffix", ["csv", "dta", "xlsx", "parquet"])
def test_it_moves_in_every_kind_of_file(suffix, tmp_path):
    path = shutil.copy(Path(__file__).with_name(f"format1_history.{suffix}"), tmp_path)
    options = {"targeted": True, "add_arms": 1}
    bbandits.update(path, **options)
    after = bbandits.update(path, verify=True).to_frame()
    assert arms_by_key(after) == arms_by_key(updated(frozen("1_history"), **options))


def test_it_moves_in_stata():
    with Stata() as stata:
        stata.run(f'use "{Path(__file__).with_name("format1_history.dta")}"')
        stata.run('bbandits_update reward chosen_arm batch, targeted add_arms(1) labels("a call")')
        stata.run("bbandits_update reward chosen_arm batch, verify")
        assert "a call" in stata.output and stata.e["format"] == 2


def test_a_tie_moves_it_only_where_release_1_would_have_broken_it():
    uneven, alike = ([[0.1, 0.3] * 3, [0.2] * 6], [[0.1, 0.3] * 3] * 2)
    for outcomes, version in ((uneven, 2), (alike, 1)):
        result = bbandits.update(as_version_1(with_outcomes(*outcomes)), greedy=True)
        assert result["probabilities"].ravel().tolist() == [0.5, 0.5]
        assert result["format"] == version


def test_a_tie_that_release_1_broke_verifies_only_in_version_1():
    frame = updated(with_outcomes([0.1, 0.3] * 3, [0.2] * 6, waiting=1), greedy=True, epsilon=0)
    chance = "1/0" if frame.chosen_arm[12] == 1 else "0/1"
    frame = resealed(frame, "bb_rule", 12, frame.bb_rule[12].replace("0.5/0.5", chance))
    assert "do not follow" in refusal(bbandits.update, frame, verify=True)
    assert bbandits.update(as_version_1(frame), verify=True)["N_assigned"] == 13


def test_only_version_1_brings_eliminated_arms_back_under_another_policy():
    frame = updated(started(arms=3, batches=4), sae=True, active_arms=[0, 1])
    for table, shares in ((frame, [0.5, 0.5, 0]), (as_version_1(frame), [1 / 3] * 3)):
        assert np.allclose(bbandits.update(table, greedy=True)["probabilities"].ravel(), shares)
