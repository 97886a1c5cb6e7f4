"""bbandits_next: its probabilities, the exports that it reads, and its log."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bbandits
from analyze.helpers import experiment
from bbandits.cli import main
from bbandits.live.platform.allocate import whole_parts
from bbandits.policies import registry
from engine.test_targeting import REFERENCE, SUCCESSES, UNITS
from live.helpers import refusal, shares, with_outcomes
from live_level import Survey

RESULTS = {"call": 3, "none": 5, "text": 7}  # successes of 10
QUALTRICS = (
    "ResponseId,Q1,condition,wave\n"
    "Response ID,Will you give?,condition,wave\n"
    + ",".join(f'"{{""ImportId"":""{x}""}}"' for x in ("_recordId", "QID1", "condition", "wave"))
    + "\n"
)


def export(results=RESULTS, batch=1):
    rows = [(1.0 * (i < wins), arm, batch) for arm, wins in results.items() for i in range(10)]
    return pd.DataFrame(rows, columns=["reward", "chosen_arm", "batch"])


@pytest.fixture
def log(tmp_path):
    return tmp_path / "study.log"


@pytest.mark.parametrize("policy", registry.policies())
def test_the_probabilities_are_those_of_an_update(policy):
    table = with_outcomes(*(own.reward for _, own in export().groupby("chosen_arm")))
    found = bbandits.next(export(), policy=policy, minimize=True, looks=2)
    assert_allclose(found["probabilities"].ravel(), shares(table, policy=policy, minimize=True))
    assert found.percent.index.tolist() == list(RESULTS) and found["percent"].sum() == 100


def test_each_stratum_gets_the_reference_probabilities():
    rows = [
        (float(unit < SUCCESSES[stratum, arm]), arm, 1, stratum)
        for (stratum, arm), units in np.ndenumerate(UNITS)
        for unit in range(int(units))
    ]
    data = pd.DataFrame(rows, columns=["reward", "chosen_arm", "batch", "site"])
    result = bbandits.next(data, strata="site", targeted=True, clipping=0)
    assert_allclose(result["probabilities"].T, REFERENCE, atol=0.002)
    assert (result["percent"].sum(axis=0) == 100).all() and len(result.table) == 12
    newcomer = pd.concat([data, pd.DataFrame({"chosen_arm": [0], "batch": 1, "site": 9})])
    found = bbandits.next(newcomer, strata="site", targeted=True, clipping=0)["probabilities"]
    assert_allclose(found[:, 4:], result["new_stratum"])
    shared = bbandits.next(data, strata="site", thompson=True)["probabilities"]
    assert shared.shape == (3, 4) and not np.ptp(shared, axis=1).any()


@given(st.lists(st.integers(0, 10_000), min_size=2, max_size=30).filter(any))
def test_percents_sum_to_100_and_are_within_one(weights):
    p = np.array([weights]) / sum(weights)
    percents = whole_parts(p)
    assert percents.sum() == 100 and np.abs(percents - 100 * p).max() < 1


def test_a_small_chance_is_not_rounded_away():
    assert whole_parts(np.array([[0.003, 0.997, 0], [0.29, 0.57, 0.14]])).tolist() == [
        [1, 99, 0],
        [29, 57, 14],
    ]


@pytest.mark.parametrize("data", [None, pd.DataFrame(), export()[:0]])
def test_the_first_batch_needs_only_the_arms(data):
    result = bbandits.next(data, arms=["none", "a call"], thompson=True, control=0.3)
    assert result.percent.percent.to_dict() == {"none": 30, "a call": 70}
    assert "list the arms in arms()" in refusal(bbandits.next, data, greedy=True, code=2000)


def test_arms_are_added_ordered_and_withdrawn_by_name():
    def percent(**options):
        return bbandits.next(export(), greedy=True, eps=0, **options).percent.percent.to_dict()

    assert percent(arms="visit") == {"call": 0, "none": 0, "text": 0, "visit": 100}
    assert list(percent(arms="none text call")) == ["none", "text", "call"]
    assert percent(active_arms="call none") == {"call": 0, "none": 100, "text": 0}
    assert percent(active_arms=[0, 1]) == percent(active_arms="call none")
    assert "further apart" in refusal(percent, arms="Call", code=198)
    assert "must name arms" in refusal(percent, active_arms="visit", code=198)
    assert "one setting" in refusal(percent, epsilon=0.1, code=198)


def test_an_export_is_read_as_it_comes_in_every_interface(stata, tmp_path, capsys):
    data, path = pd.concat([export(batch="Wave 10"), export(batch="Wave 9")]), tmp_path / "q.csv"
    rows = [f"R_{i},{'Yes' if y else 'No'},{a},{b}" for i, (y, a, b) in enumerate(data.to_numpy())]
    path.write_text(QUALTRICS + "\n".join([*rows, "R_late,,text,Wave 10", "R_screened,,,"]))
    expected = bbandits.next(data, thompson=True)["probabilities"]
    for source in (path, pd.read_csv(path)):
        result = bbandits.next(source, "Q1", "condition", "wave", thompson=True)
        assert_allclose(result["probabilities"], expected)
        assert result.N == 61 and "up to batch Wave 10" in result.report()
    main(["next", str(path), "Q1", "condition", "wave", "--thompson"])
    assert capsys.readouterr().out.strip() == result.report()
    stata.use(pd.read_csv(path).fillna("").rename(columns=str.lower))
    before = stata.data.copy()
    stata.run("bbandits_next q1 condition wave, thompson")
    assert_allclose(stata.e["probabilities"], expected)
    pd.testing.assert_frame_equal(stata.data, before)
    stata.run('bbandits_next q1 condition wave if wave != "Wave 9", thompson arms("a visit")')
    assert (stata.e["N"], stata.e["arms"]) == (31, 4)


def test_a_labelled_arm_goes_by_its_code_or_its_label(stata, log):
    stata.run(f'bbandits_next, greedy eps(0) arms(2 1) log("{log}")')
    stata.run("set obs 20\ngenerate arm = 1 + (_n > 10)\ngenerate y = arm\ngenerate day = 1")
    stata.run('label define arm 1 "post" 2 "call"\nlabel values arm arm')
    stata.run(f'bbandits_next y arm day, log("{log}")')
    assert stata.e["percent"].to_numpy().ravel().tolist() == [100, 0]
    stata.run(f'bbandits_next y arm day, log("{log}") active_arms(post)')
    assert stata.e["percent"].to_numpy().ravel().tolist() == [0, 100]


def test_amounts_are_not_taken_for_rates():
    data = export().assign(reward=np.arange(30.0))
    assert "is 2 in row 3" in refusal(bbandits.next, data, thompson=True)
    assert bbandits.next(data, thompson=True, distribution="normal")["percent"][2, 0] == 90


def test_running_it_twice_logs_once(log):
    bbandits.next(arms=list(RESULTS), thompson=True, clipping=0.2, log=log)
    first = bbandits.next(export(), log=log)
    written = log.read_bytes()
    again = bbandits.next(export().sample(frac=1, random_state=1), log=log)
    assert log.read_bytes() == written and "already holds batch 2" in again.report()
    assert first["percent"].min() == 20

    bbandits.next(export(), log=log, arms="vist")
    result = bbandits.next(export(), log=log, arms="visit", clipping=0.1)
    assert result.percent.index.tolist() == [*RESULTS, "visit"]
    assert "takes the place of the earlier one" in result.report()
    assert len(log.read_text().splitlines()) == 3
    assert log.with_name("study.backup1.log").read_bytes() == written


def test_a_rule_drops_arms_for_good_and_a_stop_is_final(log):
    data = export({"a": 0, "b": 7, "c": 7})
    result = bbandits.next(data, thompson=True, inferiority=0.01, superiority=0.95, log=log)
    assert result["percent"].ravel().tolist() == [0, 50, 50] and not result.stopped
    data = pd.concat([data, export({"b": 1, "c": 10}, 2)])
    assert "cannot bring back" in refusal(bbandits.next, data, log=log, active_arms="a b", code=198)
    for options in ({}, {"superiority": 0.95}):
        result = bbandits.next(data, log=log, **options)
        assert (result.stopped, result.stop_reason) == (1, "superiority")
        assert "arm a was dropped" in result.report() and "arm c is the best" in result.report()
        assert "probabilities" not in result.stored() and result.table.empty
    assert "another study's" in refusal(bbandits.next, data.assign(reward=0), log=log)


@pytest.mark.parametrize("rule", [{"efficacy": "pocock"}, {"superiority": 0.9}])
def test_it_stops_where_an_update_stops(rule):
    stops = []
    for wins in range(3, 11):
        data = export({0: 2, 1: wins})
        table = with_outcomes(*(own.reward for _, own in data.groupby("chosen_arm")))
        stops.append(bbandits.next(data, thompson=True, sizes=[20, 100], **rule).stopped)
        assert stops[-1] == bbandits.update(table, thompson=True, **rule).stopped
    assert 0 < sum(stops) < 8


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.log"
    return Survey(batches=4, late=0.3).run(1, path), path


def test_a_log_that_does_not_fit_is_refused_with_the_cause(study, log):
    data = study[0]
    shutil.copy(study[1], log)
    other = Survey(batches=4).run(2, log.with_name("other.log"))
    larger = Survey(batches=4, size=600).run(2, log.with_name("larger.log"))
    skipped = pd.concat([data, data[data.batch == 4].assign(batch=5)])
    causes = {
        "logged outcomes have changed": other,
        "at two calls in a row": larger,
        "batch 2 was in an earlier export": data[data.batch != 2],
        "batch 3 was in an earlier export": data[data.batch < 3],
        "no probabilities for batch 5": skipped,
        'the arm "Arm 0"': data.assign(chosen_arm=data.chosen_arm.str.title()),
    }
    for cause, wrong in causes.items():
        assert cause in refusal(bbandits.next, wrong, log=log)
    assert log.read_bytes() == study[1].read_bytes()


def test_a_few_corrections_pass_and_many_need_amend(study, log):
    data, successes = study[0], study[0].query("batch == 1 and reward == 1").index
    shutil.copy(study[1], log)
    assert "at least 2 outcomes" in bbandits.next(data.drop(successes[:2]), log=log).report()
    cleaned = data.drop(successes[:12])
    assert "specify amend" in refusal(bbandits.next, cleaned, log=log)
    bbandits.next(cleaned, log=log, amend=True)
    assert "unchanged" in bbandits.next(cleaned, log=log).report()


def test_a_damaged_log_or_another_file_is_refused(study, log):
    heading, *lines = study[1].read_text().splitlines()
    causes = {
        "lacks batch 2": [heading, lines[0], *lines[2:]],
        "holds batch 4 twice": [heading, *lines, lines[-1]],
        "lacks batch 1": [heading, lines[-1]],
        "line 3 of the log": [heading, lines[0], lines[1].replace("0.05", "0.1"), *lines[2:]],
        "line 5 of the log": [heading, *lines[:3], lines[3][:-9]],
        "install a newer release": [heading.replace("1", "3", 1), *lines],
        "is not a log": ["id,reward", "1,0"],
    }
    for cause, content in causes.items():
        log.write_text("\n".join(content))
        assert cause in refusal(bbandits.next, study[0], log=log)
        assert log.read_text() == "\n".join(content)


def test_strata_may_be_declared_late_but_not_changed(study, log):
    shutil.copy(study[1], log)
    assert bbandits.next(study[0], log=log, strata="site", targeted=True)["percent"].shape[1] == 3
    more = pd.concat([study[0], study[0][:3].assign(batch=5)]).assign(sex=1)
    assert "must stay site" in refusal(bbandits.next, more, log=log, strata="sex", code=198)
    assert bbandits.next(more, log=log)["percent"].shape[1] == 3


def test_a_platform_that_ignored_the_probabilities_is_pointed_out(log):
    bbandits.next(arms="a b", thompson=True, control=0.1, log=log)
    data = pd.concat([export({"a": 5, "b": 5})] * 10)
    assert "arm a should have about 20 of 200" in bbandits.next(data, log=log).report()


def test_the_frozen_log_goes_on(log):
    """It is never made again: a failure here breaks running experiments."""
    shutil.copy(Path(__file__).with_name("log1_survey.log"), log)
    result = bbandits.next(Path(__file__).with_name("log1_survey.csv"), log=log)
    assert result["percent"].tolist() == [[34, 70, 54], [25, 25, 20], [41, 5, 26]]
    assert "Note" not in result.report()


def test_the_frozen_log_of_version_2_goes_on_and_is_run_again(log):
    shutil.copy(Path(__file__).with_name("log2_survey.log"), log)
    result = bbandits.next(data := Path(__file__).with_name("log2_survey.csv"), log=log)
    assert_allclose(result["probabilities"].ravel(), [0.2875, 0.6125, 0.05, 0.05], atol=1e-5)
    assert experiment(data, log=log).mechanism.design.rule.sizes == (30, 30, 30, 90)


def test_the_ranges_cover_every_number_once(stata):
    stata.use(export())
    stata.run("bbandits_next reward chosen_arm batch, greedy eps(.1) active_arms(call text)")
    assert_allclose(stata.e["ranges"], [[1, 500], [np.nan, np.nan], [501, 10_000]])
    data = pd.concat([export().assign(site=1), export({"call": 9, "none": 2}).assign(site=2)])
    result = bbandits.next(data, strata="site", targeted=True)
    first, last = result["ranges"][:, ::2], result["ranges"][:, 1::2]
    assert_allclose((last - first + 1) / 10_000, result["probabilities"], atol=1e-4)
    assert (first[1:] == last[:-1] + 1).all() and (first[0] == 1).all() and (last[-1] == 1e4).all()


def test_planned_sizes_set_the_boundary_and_carry_over(tmp_path):
    log, data = tmp_path / "log", export({"a": 1, "b": 9})
    assert bbandits.next(data, thompson=True, efficacy="obfleming", sizes=[20, 2, 2]).stopped
    assert not bbandits.next(
        data, thompson=True, efficacy="obfleming", sizes=[20, 200, 200], log=log
    ).stopped
    bbandits.next(pd.concat([data, export({"a": 5, "b": 1}, 2)]), log=log)
    assert log.read_text().count("looks:3,reference:0,level:95,sizes:20/200/200") == 2
    assert "plans 2" in refusal(bbandits.next, data, thompson=True, sizes=[1, 2], looks=3, code=198)
