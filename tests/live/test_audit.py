import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.policies.thompson import Thompson
from live.helpers import (
    arms_by_key,
    finished,
    observed,
    refusal,
    resealed,
    started,
    updated,
    with_outcomes,
)


@pytest.fixture(scope="module")
def table():
    frame = started(batches=4, strata="site")
    return observed(updated(observed(updated(observed(frame), thompson=True, clipping=0))))


@pytest.mark.parametrize("mode", [{"verify": True}, {}])
@pytest.mark.parametrize("row", [4, 110])
def test_an_edit_in_any_of_the_experiments_columns_names_its_row(table, mode, row):
    names = [name for name in table if name not in ("site", "school", "reward")]
    for name in names:
        text = not pd.api.types.is_numeric_dtype(table[name])
        old = table[name][row]
        for value in (old + "0", "") if text else (1 if np.isnan(old) else old + 1, np.nan):
            if (name, row) == ("batch", 110) or (pd.isna(value) and pd.isna(old)):
                continue  # a unit that waits may change its batch
            edited = table.astype({name: object if text else float})
            edited.loc[row, name] = value if (name, value) != ("id", "0040") else "x"
            message = refusal(bbandits.update, edited, **mode)
            assert f"row {row + 1}" in message or f", {row + 1}" in message, (name, message)


def test_an_edited_arm_is_given_back(table):
    edited = table.copy()
    edited.loc[[4, 70], "chosen_arm"] = 3 - table.chosen_arm
    edited["chosen_arm_numeric"] = edited.chosen_arm - 1
    message = refusal(bbandits.update, edited, verify=True)
    assert f"rows 5, 71; row 5 had chosen_arm {table.chosen_arm[4]:.0f}" in message


def test_recomputing_finds_what_the_check_numbers_miss(table):
    forged = resealed(table, "chosen_arm", 70, 3 - table.chosen_arm[70])
    forged["chosen_arm_numeric"] = forged.chosen_arm - 1
    assert "seed gives in row 71;" in refusal(bbandits.update, forged, verify=True)

    forged = resealed(table, "bb_outcome", 40, f"b3={1 - table.reward[40]:g}")
    forged.loc[40, "reward"] = 1 - table.reward[40]
    assert "batch 3 do not follow" in refusal(bbandits.update, forged, verify=True)


def test_deleted_and_repeated_rows_are_found(table):
    def message(frame):
        return refusal(bbandits.update, frame, verify=True)

    assert "with 30 rows, and now has 29" in message(table.drop(index=40))
    assert "batch 2 has been deleted" in message(table[table.batch != 2])
    assert "batch 3 has been deleted" in message(table[table.batch != 3])
    assert "duplicated in rows 8, 121" in message(pd.concat([table, table.iloc[[7]]]))
    assert "bb_rule is gone" in message(table.drop(columns="bb_rule"))
    assert bbandits.update(table.drop(index=119), verify=True)["N"] == 119


def test_an_id_column_sorted_on_its_own_is_found(table):
    shifted = table.assign(id=np.roll(table.id, 1))
    assert "id has changed in rows 1, 2" in refusal(bbandits.update, shifted)


def test_an_anonymous_table_still_verifies(table):
    for frame in (table.drop(columns=["id", "site"]), table.assign(id="x" + table.id)):
        assert bbandits.update(frame, verify=True)["N_assigned"] == 90


def test_a_newer_format_is_refused(table):
    newer = table.assign(bb_format=4).drop(columns=["bb_design", "bb_rule"])
    assert "format version 4" in refusal(bbandits.update, newer, verify=True)


@pytest.mark.parametrize("shift", [0, 1e8])
def test_seven_digits_are_enough(shift):
    means = np.array([0, 0.3, 0.1]) + shift
    frame = finished(started(arms=3), means, True, thompson=True, distribution="normal")
    numeric = frame.select_dtypes("number").columns
    frame[numeric] = frame[numeric].astype("float32").map(lambda x: float(f"{x:.7g}"))
    assert bbandits.update(frame, verify=True)["N_assigned"] == 120


@pytest.mark.parametrize("digits", ["%.6g", "%.6f"])
def test_six_digits_or_decimals_are_enough_for_outcomes(digits):
    frame = finished(started(arms=3), normal=True, thompson=True, distribution="normal")
    rounded = ["reward", "p_arm0", "p_arm1", "p_arm2"]
    frame[rounded] = frame[rounded].map(lambda x: float(digits % x))
    assert bbandits.update(frame, verify=True)["N_assigned"] == 120


def test_two_updates_of_one_table_agree_or_cannot_be_mixed(table):
    assert arms_by_key(updated(table)) == arms_by_key(updated(table.iloc[::-1]))
    mixed = pd.concat([updated(table).head(100), updated(table, seed=2).tail(20)])
    assert "batch 4 comes from another copy" in refusal(bbandits.update, mixed, verify=True)


@pytest.mark.parametrize("policy", ["thompson", "exploration"])
def test_verifying_does_not_hinge_on_the_last_digits_of_a_probability(policy, monkeypatch):
    frame = with_outcomes([1] * 30, [1] * 10 + [0] * 20, [1] * 11 + [0] * 19, waiting=20_000)
    frame = updated(frame, policy=policy, clipping=0)
    exact, error = Thompson.probabilities, np.array([[-1e-6], [1e-6], [0]])
    monkeypatch.setattr(Thompson, "probabilities", lambda *arguments: exact(*arguments) + error)
    assert bbandits.update(frame, verify=True)["N_assigned"] == 20_090
