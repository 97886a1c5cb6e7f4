"""Whose outcomes each call of bbandits_next knew."""

import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.io.source import as_table
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import read_log
from bbandits.live.platform.timing import first_known

NAMES = ("reward", "chosen_arm", "batch")


def run(log, outcomes, late=0.5, **options):
    """Three batches of 60, each followed by a call. `call` is the first that saw the outcome."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"batch": np.repeat([1, 2, 3], 60), "chosen_arm": ["a", "b"] * 90})
    data["reward"], data["person"] = outcomes(rng), [f"mail{i}@example.org" for i in range(180)]
    data["call"] = data.batch + rng.geometric(1 - late, 180)
    for call in (2, 3, 4):
        seen = data.assign(reward=data.reward.where(data.call <= call))[data.batch < call]
        bbandits.next(seen, policy="uniform", log=log, **options)
    return data.assign(call=data.call.where(data.call <= 4, 0)).sample(frac=1, random_state=1)


def found(data, log):
    entries = read_log(log)
    return first_known(Export.as_logged(as_table(data), NAMES, entries[-1]), entries)


def amounts(rng):
    return rng.lognormal(size=180)


@pytest.mark.parametrize("values", [(0, 1), (2.5, 7.1)])
def test_totals_settle_outcomes_of_two_values(values, tmp_path):
    data = run(tmp_path / "log", lambda rng: rng.choice(values, 180))
    guess = data.assign(call=found(data, tmp_path / "log"))
    pd.testing.assert_series_equal(*(x.groupby([*NAMES, "call"]).size() for x in (data, guess)))


def test_totals_settle_amounts_only_if_none_came_late(tmp_path):
    data = run(tmp_path / "prompt", amounts, late=0)
    assert found(data, tmp_path / "prompt").tolist() == data.call.tolist()
    assert found(run(tmp_path / "late", amounts), tmp_path / "late") is None


def test_ids_settle_amounts_without_standing_in_the_log(tmp_path):
    data = run(log := tmp_path / "log", amounts, id="person")
    assert found(data, log).tolist() == data.call.tolist() and data.call.nunique() == 4
    assert "mail" not in log.read_text() and '"bbandits_next_log": 2' in log.read_text()
    corrected = data.assign(reward=data.reward.mask(data.index == 0, 99.5))
    assert found(corrected, log).tolist() == data.call.tolist()


def test_ids_that_are_gone_or_dealt_anew_settle_nothing(tmp_path):
    data = run(log := tmp_path / "log", amounts, id="person")
    assert found(data.drop(columns="person"), log) is None
    assert found(data.assign(person=np.sort(data.person)), log) is None


def test_a_log_of_version_1_takes_ids_from_a_later_call_on(tmp_path):
    data = run(log := tmp_path / "log", lambda rng: rng.integers(2, size=180))
    before = log.read_text().splitlines()
    more = pd.concat([data, data[:4].assign(batch=4, person=list("wxyz"))])
    bbandits.next(more, log=log, id="person")
    assert '"bbandits_next_log": 1' in before[0] and log.read_text().splitlines()[1:4] == before[1:]
    assert (found(more, log) == 5).sum() == (data.call == 0).sum() + 4
