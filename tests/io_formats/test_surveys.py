"""Files as survey platforms and field teams leave them, through all three interfaces.

Each must give the very estimate that the same answers give as clean numbers, or name its fault.
"""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import bbandits
from bbandits.cli import main
from bbandits.testing import StataError

NAMES = ["gave", "arm", "wave"]
rng = np.random.default_rng(3)
CLEAN = pd.DataFrame({"wave": np.repeat([1, 2, 3], 100), "arm": ["control", "story"] * 150})
CLEAN["gave"] = rng.binomial(1, np.where(CLEAN.arm == "story", 0.5, 0.25))
IDS = [f"R_{k:05d}" for k in range(len(CLEAN))]
SILENT = np.arange(len(CLEAN)) % 17 == 0


@pytest.fixture(params=["Python", "Stata", "shell"])
def say(request, stata, capsys, tmp_path):
    """Saves the table and runs a command on it. Returns the report or the refusal, on one line."""

    def python(command, path, options):
        return getattr(bbandits, command)(path, *NAMES, **options).report()

    def in_stata(command, path, options):
        typed = " ".join(name if x is True else f"{name}({x})" for name, x in options.items())
        name = "bbandits_next" if command == "next" else "bbandits"
        stata.run(f'use "{path}", clear\n{name} {" ".join(NAMES)}, {typed}')
        return stata.output

    def shell(command, path, options):
        words = [command, str(path), *NAMES]
        for name, x in options.items():
            words += [f"--{name}", *([] if x is True else shlex.split(str(x)))]
        main(words)
        return capsys.readouterr().out

    def run(table, labels=None, command="analyze", **options):
        path = tmp_path / ("a.dta" if labels or request.param == "Stata" else "a.csv")
        if path.suffix == ".dta":
            table.to_stata(
                path, write_index=False, version=118, value_labels=labels and {"gave": labels}
            )
        else:
            table.to_csv(path, index=False)
        options |= {"thompson": True} if command == "next" else {"nograph": True}
        interface = {"Python": python, "Stata": in_stata, "shell": shell}[request.param]
        try:
            said = interface(command, path, options)
        except (bbandits.InputError, StataError, SystemExit) as error:
            said = "refused: " + re.sub(r"--(\w+)(?: (-?\d[-\d ]*\d|\d))?", r"\1(\2)", str(error))
        return " ".join(said.split())

    return run


def has_the_effect(report, clean=CLEAN):
    """That of a plain regression, to a fifth of its standard error."""
    fit = smf.ols("gave ~ arm + C(wave)", clean).fit()
    found = re.search(r"story\)? (-?\d\.\d{4})", report)
    assert found, report
    return abs(float(found[1]) - fit.params["arm[T.story]"]) < fit.bse["arm[T.story]"] / 5


@pytest.mark.parametrize("labels", [{1: "Yes", 2: "No"}, {1: "1. Oui", 2: "2. Non"}])
def test_value_labels_mean_what_they_say(say, labels):
    coded = CLEAN.assign(gave=2 - CLEAN.gave)
    assert has_the_effect(say(coded, labels))
    assert re.search(r"story 150 0 0\.\d+ 0\.9500", say(coded, labels, "next"))


def test_qualtrics_codes_need_success(say):
    export = CLEAN.assign(gave=2 - CLEAN.gave, ResponseId=IDS)
    for command in ("analyze", "next"):
        assert re.match(r"refused.*success\(", say(export, command=command))
    assert has_the_effect(say(export, success=1))
    assert "2 counts as better than 1" in say(export.drop(columns="ResponseId"))


@pytest.mark.parametrize("codes", ["-99", "888 999", "8 9"])
def test_codes_for_no_answer_need_missing(say, codes):
    coded = CLEAN.copy()
    coded.loc[SILENT, "gave"] = np.resize(list(map(int, codes.split())), SILENT.sum())
    for command in ("analyze", "next"):
        assert re.match(rf"refused.*missing\({codes}\)", say(coded, command=command))
    assert has_the_effect(say(coded, missing=codes), CLEAN[~SILENT])


def test_a_labelled_refusal_among_ratings_needs_missing(say):
    rated = CLEAN.assign(gave=1 + 2 * CLEAN.gave + np.arange(len(CLEAN)) % 3)
    coded, labels = rated.assign(gave=rated.gave.mask(SILENT, 6)), {1: "Bad", 6: "Refused"}
    assert re.match(r"refused.*missing\(6\)", say(coded, labels))
    assert has_the_effect(say(coded, labels, missing="Refused"), rated[~SILENT])


def test_words_are_not_scored_by_their_order(say):
    worded = CLEAN.assign(gave=np.where(CLEAN.gave, "Agree", "Disagree"))
    assert re.match(r"refused.*success\(", say(worded))
    assert has_the_effect(say(worded, success="agree"))


def test_real_amounts_of_99_pass(say):
    amounts = CLEAN.assign(gave=CLEAN.gave * np.resize([5, 10, 99, 20, 50, 999, 250], len(CLEAN)))
    assert "300 rows in 3 batches" in say(amounts)


def test_an_export_that_was_appended_is_refused(say):
    export = CLEAN.assign(ResponseId=IDS)
    appended = pd.concat([export[export.wave <= last] for last in (1, 2, 3)])
    for command in ("analyze", "next"):
        assert "ResponseId R_00000 is listed twice" in say(appended, command=command)
    assert "is listed twice" in say(appended.rename(columns={"ResponseId": "key"}), id="key")


@pytest.mark.parametrize("real, others", [(0, [1, 2, 8]), ("IP Address", ["Survey Preview"] * 3)])
def test_previews_are_left_out_and_counted(say, real, others):
    tried = pd.DataFrame({"wave": 1, "arm": "control", "gave": 1, "Status": others * 10})
    export = pd.concat([tried, CLEAN.assign(Status=real)])
    report = say(export.assign(ResponseId=[f"R_{k}" for k in range(330)]))
    assert has_the_effect(report) and "30 rows are left out" in report


def test_the_channel_marks_previews_where_the_status_is_gone(say):
    tried = CLEAN[:20].assign(gave=1, DistributionChannel="preview")
    export = pd.concat([tried, CLEAN.assign(DistributionChannel="anonymous")])
    report = say(export.assign(ResponseId=[f"R_{k}" for k in range(320)]))
    assert has_the_effect(report) and "20 rows are left out" in report


def test_a_row_for_each_event_is_joined_by_id(say):
    people = CLEAN.assign(record=range(len(CLEAN)))
    events = pd.concat([people.drop(columns="gave"), people[["record", "gave"]].assign(arm="")])
    assert re.match(r"refused.*id\(\)", say(events.sort_values("record")))
    assert has_the_effect(say(events.sort_values("record"), id="record"))
