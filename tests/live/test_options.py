import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.options import options_of
from live.helpers import observed, refusal, roster, started, updated, with_outcomes

# test_files.py, test_field_sheet.py and the tests of the plan cover these.
FILES = {
    "plan",
    "data",
    "sheet",
    "excel",
    "excel_all",
    "keep",
    "saving",
    "replace",
}
STARTS = {
    "batches": 4,
    "arms": 3,
    "exploration_phase": 2,
    "sae": True,
    "id": "id",
    "strata": "site",
    "cluster": "school",
    "control": 0.2,
    "history": "y a wave",
    "seed": 2,
}
# Each option with a value, and the other options under which it has an effect.
UPDATES = {
    "reward": ("other", {"amend": True}),
    "thompson": (True, {}),
    "greedy": (True, {}),
    "sae": (True, {}),
    "policy": ("exploration", {}),
    "clipping": (0.3, {}),
    "epsilon": (0.5, {"greedy": True}),
    "decay": (0.5, {"clipping": 0.3}),
    "mix": (0.5, {}),
    "temperature": (1, {}),
    "bonus": (100, {"policy": "ucb"}),
    "prior": ([30, 30], {"thompson": True}),
    "control": (0.5, {}),
    "distribution": ("normal", {"thompson": True}),
    "minimize": (True, {}),
    "maximize": (True, {}),
    "active_arms": ([0, 1], {}),
    "add_arms": (1, {}),
    "batch_sae": (3, {"sae": True}),
    "seed": (2, {}),
    "verify": (True, {}),
}


def test_every_option_is_listed():
    assert set(options_of(bbandits.initialize)) == FILES | set(STARTS) | {
        "labels",
        "missing",
        "success",
    }
    assert set(options_of(bbandits.update)) == FILES | set(UPDATES) | {
        "arm",
        "batch",
        "amend",
        "outcomes",
        # These have files of their own.
        *("targeted", "untargeted", "labels", "looks", "level", "reference_arm"),
        *("missing", "success", "factors", "covariates", "moderators"),
        *("efficacy", "superiority", "inferiority", "equivalence", "futility"),
    }


@pytest.mark.parametrize("name", STARTS)
def test_every_option_of_initialize_changes_the_arms(name):
    people = roster().assign(y=np.nan, a=[0, 1] * 30 + [np.nan] * 60, wave=np.repeat([1, 2], 60))
    plain, changed = (
        bbandits.initialize(people, **{"seed": 1} | options).to_frame().chosen_arm
        for options in ({}, {name: STARTS[name]})
    )
    assert not plain.equals(changed)


@pytest.fixture(scope="module")
def midway():
    frame = observed(started(1200, arms=3, batches=40))
    frame = observed(updated(frame, policy="softmax", minimize=True, temperature=0.2))
    return frame.assign(other=1 - frame.reward)


@pytest.mark.parametrize("name", UPDATES)
def test_every_option_of_update_changes_the_result(name, midway):
    value, others = UPDATES[name]
    if name == "minimize":
        midway = updated(midway, maximize=True)
    plain, changed = updated(midway, **others), updated(midway, **others | {name: value})
    assert not plain[["chosen_arm", "p_arm0"]].equals(changed[["chosen_arm", "p_arm0"]])


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"arms": 1}, 198, "arms()"),
        ({"batches": 121}, 198, "at most the 120 units"),
        ({"batches": 31, "cluster": "school"}, 198, "at most the 30 clusters"),
        ({"exploration_phase": 4}, 198, "exploration_phase()"),
        ({"sae": True, "exploration_phase": 1}, 198, "exploration_phase()"),
        ({"sae": True, "batches": 1}, 2001, "raise batches()"),
        ({"id": "site"}, 459, "duplicated in rows 1, 2, 3"),
        ({"id": "name"}, 111, "name not found"),
        ({"strata": "site name"}, 111, "name not found"),
        ({"history": "site site site"}, 459, "number the batches from 1"),
    ],
)
def test_bad_options_of_initialize(options, code, cause):
    assert cause in refusal(started, code=code, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "must name a policy"),
        ({"greedy": True, "thompson": True}, "different policies"),
        ({"sae": True, "thompson": True}, "different policies"),
        ({"greedy": True, "clipping": 0.1}, "clipping() applies only"),
        ({"thompson": True, "epsilon": 0.1}, "epsilon() applies only"),
        ({"greedy": True, "batch_sae": 3}, "batch_sae() applies only"),
        ({"targeted": True}, "targeted needs strata"),
        ({"sae": True, "targeted": True}, "targeted applies only"),
        ({"targeted": True, "untargeted": True}, "choose one"),
        ({"greedy": True, "looks": 3}, "only with a stopping rule"),
        ({"greedy": True, "level": 90}, "only with a stopping rule"),
        ({"greedy": True, "superiority": 0.4}, "above 1/2"),
        ({"greedy": True, "labels": "a b c"}, "each of the 2 arms"),
        ({"greedy": True, "labels": "Call call"}, "further apart"),
        ({"greedy": True, "epsilon": 1.2}, "epsilon()"),
        ({"thompson": True, "clipping": 0.6}, "largest floor that fits is 0.5"),
        ({"sae": True, "active_arms": "0 2"}, "from 0 to 1"),
        ({"sae": True, "control": 0.2}, "control"),
        ({"greedy": True, "minimize": True, "maximize": True}, "choose one"),
        ({"verify": True, "seed": 1}, "without verify"),
        ({"greedy": True, "reward": "p_arm0"}, "name the outcome first"),
        ({"greedy": True, "arm": "site"}, "chosen_arm_numeric"),
    ],
)
def test_bad_options_of_update(options, cause):
    assert cause in refusal(bbandits.update, started(), code=198, **options)


def test_tables_that_are_no_roster_or_no_experiment():
    assert "no rows" in refusal(bbandits.initialize, roster(0), code=2000)
    assert "p_arm1" in refusal(bbandits.initialize, roster().assign(p_arm1=0), code=110)
    assert "initialize" in refusal(bbandits.update, roster(), greedy=True, code=111)
    assert "renamed" in refusal(
        bbandits.update, started().rename(columns={"bb_rule": "rule"}), greedy=True
    )
    labelled = started().astype({"chosen_arm": object}).replace({"chosen_arm": {1: "Control"}})
    assert "nolabel" in refusal(bbandits.update, labelled, greedy=True, code=109)
    missing = pd.DataFrame({"id": [1, np.nan, 3]})
    assert "missing in row 2" in refusal(bbandits.initialize, missing, id="id")


def test_a_history_whose_codes_are_unclear_is_refused():
    assert "from 0 or from 1" in refusal(with_outcomes, [], [1], [0])
    assert "codes 0 to 1" in refusal(with_outcomes, [1], [1], [0], arms=2)
