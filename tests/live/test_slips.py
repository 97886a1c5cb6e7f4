"""The slips of real studies, each in Python, in Stata and on the command line."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bbandits
from bbandits.cli import main
from bbandits.errors import InputError
from bbandits.live.platform import fit
from bbandits.live.platform.log import read_log
from bbandits.testing import StataError
from live.helpers import observed, refusal, roster, started, updated
from live.test_next import export

NAMES = ["reward", "chosen_arm", "batch"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["Python", "Stata", "shell"])
def say(request, stata, capsys):
    """Runs `update` or `next`, and returns its report or refusal on one line."""

    def python(command, frame, options):
        try:
            return getattr(bbandits, command)(frame, **options).report()
        except InputError as error:
            return str(error)

    def in_stata(command, frame, options):
        stata.use(frame)
        typed = " ".join(name if x is True else f"{name}({x})" for name, x in options.items())
        try:
            stata.run(f"bbandits_{command} {' '.join(NAMES)}, {typed}")
        except StataError as error:
            return str(error)
        return stata.output

    def shell(command, frame, options):
        frame.to_csv("data.csv", index=False)
        words = [command, "data.csv"]
        for name, x in options.items():
            words += [f"--{name.replace('_', '-')}", *([] if x is True else shlex.split(str(x)))]
        try:
            main(words)
        except SystemExit as error:
            return str(error)
        return capsys.readouterr().out

    run = {"Python": python, "Stata": in_stata, "shell": shell}[request.param]
    return lambda command, frame, **options: " ".join(run(command, frame, options).split())


def test_labels_cannot_swap_and_a_new_name_is_announced(say):
    frame = observed(started(labels="none sms"))
    for labels in ("sms none", "SMS call", "call None"):
        assert "swap the treatments" in say("update", frame, thompson=True, labels=labels)
    assert "swap the" in say("update", frame, thompson=True, add_arms=1, labels="none call sms")
    assert 'arm 2, which was "sms", is now called "text"' in say(
        "update", frame, thompson=True, labels="none text"
    )
    assert "now called" not in say("update", frame, thompson=True, labels="none sms")


@pytest.mark.parametrize("labels", ["none sms", "0 1", "0.10 0.20"])
def test_a_sheet_with_other_arms_is_refused(labels, say):
    frame = started(labels=labels)
    sheet = frame.dropna(subset="chosen_arm")[["id", "batch", "chosen_arm"]].assign(reward=1)
    first, second = labels.split()

    def taken(*names, batch=1):
        arms = sheet.chosen_arm.map(dict(enumerate(names, 1)))
        sheet.assign(chosen_arm=arms, batch=batch).to_csv("sheet.csv", index=False)
        return say("update", frame, outcomes="sheet.csv", verify=True)

    for names in [(first.upper(), second.upper().removesuffix("0")), (1, 2), ("", second)]:
        assert "40 new" in taken(*names)
    for names in [(first, "cash"), ("gave nothing", second), (second, first), (first, 1.5)]:
        assert "chosen_arm differs" in taken(*names)
    assert "batch differs" in taken(first, second, batch="May")


def test_the_field_sheet_never_holds_the_seed(say):
    frame = observed(started())
    say("update", frame, thompson=True, excel="all.xlsx", keep="_all")
    assert pd.read_excel("all.xlsx", engine="openpyxl").columns.tolist() == [
        *("id", "site", "school", "batch", "chosen_arm", "reward")
    ]
    for name in ("bb_design", "site bb_rule"):
        assert "hold the seed" in say("update", frame, thompson=True, excel="x.xlsx", keep=name)


def test_initialize_keeps_the_seed_out_of_the_sheet_too(stata):
    stata.use(roster())
    stata.run("bbandits_initialize, excel(first) keep(_all)")
    header = pd.read_excel("first.xlsx", engine="openpyxl").columns.tolist()
    assert header == ["bb_key", "id", "site", "school", "batch", "chosen_arm", "reward"]
    options = {"excel": "second", "keep": "BB_Design", "code": 198}
    assert "hold the seed" in refusal(bbandits.initialize, roster(), **options)


def test_a_boundary_watches_no_batch_beyond_its_last_look(say):
    frame = updated(
        observed(started(batches=6), (0.5, 0.5)), greedy=True, efficacy="pocock", looks=2
    )
    frame = observed(frame, (0.5, 0.5))
    assert "no look left for batch 3" in say("update", frame)
    assert "Batch 3 assigned" in say("update", frame, looks=6)
    assert "Batch 3 assigned" in say("update", frame, efficacy="none")
    data = pd.concat([export({"a": 5, "b": 5}, batch) for batch in (1, 2)])
    assert "no look left for batch 3" in say("next", data, greedy=True, efficacy="pocock", looks=2)


def test_options_after_a_stop_are_refused(say):
    frame = updated(observed(started(), (0.1, 0.9)), thompson=True, superiority=0.99)
    for options in ({"minimize": True}, {"superiority": "none"}, {"add_arms": 1}, {"seed": 3}):
        assert "can no longer change" in say("update", frame, **options)
    assert "No batch was assigned" in say("update", frame, thompson=True, superiority=0.99)


def test_the_refusal_after_a_stop_names_the_backup_from_before_it():
    started().to_csv("trial.csv", index=False)
    bbandits.update("trial.csv", thompson=True, superiority=0.99)
    observed(pd.read_csv("trial.csv"), (0.1, 0.9)).to_csv("trial.csv", index=False)
    assert bbandits.update("trial.csv").stopped and bbandits.update("trial.csv").stopped
    assert "trial.backup2.csv" in refusal(bbandits.update, "trial.csv", minimize=True, code=198)


def test_a_repeated_call_takes_the_place_of_a_stop(say):
    data = export({"a": 1, "b": 8})
    assert "arm b is the best" in say("next", data, thompson=True, superiority=0.99, log="a.log")
    assert "arm a is the best" in say("next", data, minimize=True, log="a.log")
    later = pd.concat([data, export({"a": 1}, 2)])
    assert "before batch 2" in say("next", later, maximize=True, log="a.log")
    again = say("next", data, superiority=0.99999, log="a.log")
    assert "takes the place of the stop" in again and "a 10 0 0.1000 0.9500 95" in again
    assert [entry.plan.stop for entry in read_log(Path("a.log"))] == [None]


@pytest.mark.parametrize(
    "rule",
    [
        {"superiority": 0.999},
        {"inferiority": 0.01},
        {"futility": "0 .99"},
        {"equivalence": ".01 .9"},
    ],
)
def test_none_lifts_a_rule(rule, say):
    frame, lifted = updated(started(), thompson=True, **rule), dict.fromkeys(rule, "none")
    frame = observed(frame, (0, 1))
    assert "Stopping rule" in say("update", frame)
    assert "Stopping rule" not in (said := say("update", frame, **lifted)) and "Batch 3" in said
    bbandits.next(arms="a b", thompson=True, log="a.log", **rule)
    assert "batch number 2" in say("next", export({"a": 0, "b": 10}), log="a.log", **lifted)


def test_the_posterior_rules_apply_under_targeting():
    frame = started(480, batches=6, strata="site")
    frame = updated(updated(frame, targeted=True, superiority=0.99))
    assert "keep targeted" in refusal(bbandits.update, frame, untargeted=True, code=198)
    stopped = updated(observed(frame, (0.2, 0.8)))
    assert bbandits.update(stopped, verify=True).stop_reason == "superiority"


def test_an_arm_that_is_a_number_may_be_spelt_otherwise(say):
    bbandits.next(arms="0.20 0.10", greedy=True, eps=0, log="a.log")
    said = say("next", export({0.1: 9, 0.2: 1}), log="a.log", arms="0.1", active_arms=".1 0.20")
    assert "0.20 10 0 0.1000 0.0000 0 none 0.10 10 0 0.9000 1.0000 100 1-10000" in said


def test_a_batch_that_is_listed_twice_is_refused(say):
    first = export()
    bbandits.next(first, thompson=True, log="a.log")
    both = pd.concat([first, export({"call": 1}), export(batch=2)], ignore_index=True)
    grown = pd.concat([both, export({"none": 2, "text": 2}), export({"none": 1})])
    appended = pd.concat([first, both.drop(range(33, 40))])
    assert "2 times over" in say("next", appended, log="a.log")
    assert "is listed twice" in say("next", appended.reset_index(), log="a.log", id="index")
    assert "batch number 3" in say("next", grown, log="a.log")


def test_test_rows_and_a_split_that_was_kept_are_named(say):
    bbandits.next(arms="a b", thompson=True, log="a.log")
    first, tests = pd.concat([export({"a": 1, "b": 9})] * 10), export({"a": 1}, 0)
    assert "batch 0 comes before" in say("next", pd.concat([tests, first]), log="a.log")
    bbandits.next(first, log="a.log")
    assert "10 rows only tested" in say("next", pd.concat([tests, first]), log="a.log")
    both = pd.concat([first, first.assign(batch=2)])
    assert "kept the split of batch 1" in say("next", both, log="a.log")


def test_of_two_calls_at_once_one_is_told_why_it_lost(monkeypatch):
    bbandits.next(arms="call none text", thompson=True, log="a.log")
    check = fit.check_names

    def overtaken(*arguments):
        monkeypatch.setattr(fit, "check_names", check)
        bbandits.next(export(), log="a.log", clipping=0.2)

    monkeypatch.setattr(fit, "check_names", overtaken)
    assert "another program" in refusal(bbandits.next, export(), log="a.log", code=603)
    assert read_log(Path("a.log"))[-1].plan.settings["clipping"] == 0.2


def test_codes_of_1_and_2_need_success_and_it_carries_over(say):
    data, frame = export({"a": 9, "b": 1}), observed(started(), (0.9, 0.1))
    for command, coded in (("next", data), ("update", frame)):
        said = say(command, coded.assign(reward=2 - coded.reward), thompson=True)
        assert "success" in said and "normal" not in said
    coded = data.assign(reward=(2 - data.reward).mask(data.index == 0, -99))
    assert "may stand for no answer" in say("next", coded, thompson=True)
    say("next", coded, thompson=True, success=1, missing=-99, log="a.log")
    assert "a 9 1 0.8889 0.9500 95 1-9500" in say("next", coded, log="a.log")
    said = say("update", frame.assign(reward=2 - frame.reward), thompson=True, success=1)
    assert "counts as 1, and" in said and "format version 3" in said


def test_a_table_keeps_its_coding_and_its_codes():
    plain = coded = started(arms=3, batches=4, strata="site")
    options = {"success": 1, "missing": -99}
    for _ in range(3):
        plain = observed(plain)
        coded = coded.assign(reward=(2 - plain.reward).mask(plain.index == 5, -99))
        plain = updated(plain.assign(reward=plain.reward.mask(plain.index == 5)), thompson=True)
        coded, options = updated(coded, thompson=True, **options), {}
    assert coded.chosen_arm.equals(plain.chosen_arm) and coded.reward[5] == -99
    assert bbandits.update(coded, verify=True).format == 3


def test_a_team_may_type_words():
    frame = started(12)
    sheet = frame[["id"]][:4].assign(reward=["gave", "refused", "Gave", "away"])
    sheet.to_csv("sheet.csv", index=False)
    frame = updated(frame, thompson=True, outcomes="sheet.csv", success="gave", missing="away")
    assert_allclose(frame.reward[:4], [1, 0, 1, np.nan])
    frame[["id"]][:6].assign(reward=[1, 0, 1, "gave", "refused", ""]).to_csv("sheet.csv")
    assert_allclose(updated(frame, outcomes="sheet.csv").reward[:6], [1, 0, 1, 1, 0, np.nan])


def test_value_labels_mean_what_they_say_also_in_a_sheet(stata):
    stata.use(frame := started(12))
    stata.run('label define yes 1 "Yes" 2 "No"\nlabel values reward yes')
    typed = frame.chosen_arm[:4].map({1: "no", 2: "YES"})
    frame[["id"]][:4].assign(reward=typed).to_csv("sheet.csv", index=False)
    stata.run(f"bbandits_update {' '.join(NAMES)}, greedy epsilon(0) outcomes(sheet.csv)")
    assert stata.e["probabilities"].to_numpy().ravel().tolist() == [0, 1]
    assert stata.data.reward[:4].tolist() == (3 - frame.chosen_arm[:4]).tolist()
    stata.run(f"bbandits_update {' '.join(NAMES)}, verify")


def test_an_earlier_releases_table_verifies_with_the_codes_that_it_learnt_from():
    frame = observed(started(), normal=True).round({"reward": 0})
    frame.loc[:3, "reward"] = -99
    frame = updated(frame, greedy=True, missing="none")
    ledger = bbandits.update(frame, verify=True).ledger
    ledger.restate(type(ledger.setup)(**vars(ledger.setup) | {"missing": None}))
    ledger.seal()
    earlier = frame.assign(**{column.name: column.values for column, _ in ledger.changes()})
    assert "Verified: 80" in bbandits.update(earlier, verify=True).report()
    assert "missing(-99)" in refusal(bbandits.update, earlier)


def test_a_history_is_read_as_outcomes_are():
    data = pd.DataFrame({"y": [1, 2, -9, None], "a": [0, 1, 1, None], "wave": [1, 1, 1, 2]})
    table = bbandits.initialize(data, history="y a wave", success=1, missing=-9).to_frame()
    assert_allclose(table.reward, [1, 0, np.nan, np.nan])


def test_previews_are_left_out_and_counted(say):
    data = export().assign(ResponseId=[f"R_{i}" for i in range(30)], Status=[1, 8] + [0] * 28)
    said = say("next", data, thompson=True)
    assert "after 28 rows" in said and "2 rows are left out" in said


def test_value_labels_send_a_platform_to_the_arm_that_gave(stata):
    data = export({"a": 9, "b": 1})
    stata.use(data.assign(reward=2 - data.reward))
    stata.run('label define yes 1 "Yes" 2 "No"\nlabel values reward yes\nsave survey')
    stata.run(f"bbandits_next {' '.join(NAMES)}, thompson")
    for percent in (stata.e["percent"], bbandits.next("survey.dta", thompson=True)["percent"]):
        assert np.ravel(percent).tolist() == [95, 5]


def test_the_analysis_refuses_a_logged_batch_that_has_doubled():
    bbandits.next(first := export(), thompson=True, log="a.log")
    appended = pd.concat([first, first, export({"call": 1}, 2)])
    assert "2 times over" in refusal(bbandits.analyze, appended, log="a.log")
