"""The pre-analysis plan and the report say what is true, and nothing about any person."""

import re
from pathlib import Path

import numpy as np
import pytest

import bbandits
from bbandits import InputError
from plan.helpers import LABELS, PLAN, Page, roster, run_on_roster, write_plan

HOSTILE = ["<script>alert(1)</script>", '"><img src=x> & {{ 7*7 }}', "a  b </svg>"]


def test_the_plan_states_the_design_and_its_simulated_rates():
    result = write_plan(control=0.3, efficacy="obfleming", level=90, over="sex", report="p", n=200)
    page = Page("p.html")
    assert "at most 360 units in 4 batches of 90" in page.text["Sample size"]
    assert "“Letter” gets 30%" in page.text["Assignment"]
    assert "floor on every arm's share is 10%" in page.text["Assignment"]
    assert [float(row[1]) for row in page.rows["Stopping rule"][1:]] == pytest.approx(
        result["boundary"][0], abs=5e-4
    )
    assert re.search("at the 10% level.*Holm.*subgroup of sex", page.text["Estimand and tests"])
    assert "changes over the batches" in page.text["Estimand and tests"]
    rates = {row[0]: row[1] for row in page.rows["Power and error rates"]}
    assert rates["Power of the test"].startswith(f"{result.power:.3f} (")
    assert rates["Family-wise error rate, with every null true"].startswith(f"{result.fwer:.3f}")
    assert "O'Brien, P. C." in page.text["References"] and "Kasy" not in page.text["References"]


def test_the_plan_says_whose_power_it_shows():
    assert "not of the planned test, which has less" in write_plan(anytime=True).report()
    assert "planned test" not in write_plan(method="aipw").report()


def test_the_report_tells_what_was_done_and_not_what_was_planned():
    write_plan(id="id")
    trial = run_on_roster({3: {"greedy": True}, 4: {"greedy": True, "active_arms": [0, 2]}})
    result = bbandits.analyze(trial, plan=PLAN, method="bols", level=90, report="r.html")
    page = Page("r.html")
    methods = page.text["Methods"]
    assert re.search("In batch 2, .*Thompson.*In batches 3 to 4, .*epsilon-greedy", methods)
    assert "Withdrawn by hand before batch 4: “Text message”" in methods
    assert "batched OLS" in methods and "90%" in methods and "randomization test" not in methods
    assert ["policy", "thompson", "greedy in batches 3 to 4"] in page.rows[
        "Deviations from the plan"
    ]
    assert len(page.rows["Deviations from the plan"]) == 1 + result.deviations

    counts = trial.chosen_arm_numeric.value_counts()
    assert page.rows["Participants"][3] == ["Call", str(counts[2]), "0", str(counts[2])]
    estimate = next(row[1] for row in page.rows["Results"] if row[0] == "Call")
    assert float(estimate) == pytest.approx(result["table"][1, 0], abs=5e-4)
    second = trial[trial.batch == 2].groupby("chosen_arm_numeric")
    shares, cells = (row[1:] for row in page.rows["Batches"] if row[0] == "2" and len(row) == 4)
    assert list(map(float, shares)) == pytest.approx((second.size() / 90).tolist(), abs=1 / 90)
    assert cells == [f"{len(x)} ({x.reward.mean():.3f})" for _, x in second]
    assert f"bbandits {bbandits.__version__}" in page.text["Software and seed"]


def test_a_stop_is_reported_with_its_rule():
    write_plan(superiority=0.9, rerandomize=99)
    bbandits.analyze(run_on_roster(), plan=PLAN, report="r.html")
    page = Page("r.html")
    assert "probability of being best is above 0.9" in page.text["Methods"]
    assert "Stopped for superiority." in [row[-1] for row in page.rows["Batches"]]


def test_without_a_design_or_a_plan_the_report_claims_neither():
    table = bbandits.sim([0, 1], batch=3, size=40, eps=0.5, seed=1).to_frame()
    bbandits.analyze(table, report="r.html")
    page = Page("r.html")
    assert "was not stated" in page.text["Methods"] and "greedy" not in page.source
    assert "No plan was given" in page.text["Deviations from the plan"]
    with pytest.raises(InputError, match="already exists"):
        bbandits.analyze(table, level=90, report="r.html")
    assert Path("r.html").read_text(encoding="utf-8") == page.source


def test_a_long_heading_does_not_merge_a_tables_columns():
    table = bbandits.sim([0, 1], batch=3, size=40, eps=0.5, seed=1).to_frame()
    table["hours_of_work_in_the_last_week"] = table.reward.abs().mask(table.index < 6)
    bbandits.analyze(table, other_outcomes="hours_of_work_in_the_last_week", report="r.html")
    page = Page("r.html")
    assert ["Arm", "Missing", "Share"] in page.rows["Results"]
    assert "The outcomes are reward, hours_of_work" in page.text["Methods"]


def test_text_stays_text_and_the_pages_need_no_other_file():
    write_plan(labels=HOSTILE, title=HOSTILE[0], outcome=HOSTILE[1], method="bols", report="p")
    bbandits.analyze(run_on_roster(), plan=PLAN, report="r")
    for page in map(Page, ("p.html", "r.html")):
        assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "a", "iframe"}
        assert not {name for _, given in page.tags for name in given} & {"src", "href"}
        assert set(HOSTILE) <= {x for rows in page.rows.values() for row in rows for x in row}
    assert page.source.count("</svg>") == page.source.count("<svg") > 2


def test_the_report_holds_no_persons_data():
    people = roster().assign(village=[f"village{k // 4}" for k in range(360)])
    write_plan(id="id", cluster="village", clusters=[4, 0.1], size=22, method="bols")
    bbandits.analyze(run_on_roster(table=people), plan=PLAN, report="r.html")
    assert not re.search(r"patient\d|village\d|31337", Page("r.html").source)

    # One person has an arm to themselves in a batch.
    table = {
        "y": np.arange(41.0) % 7,
        "arm": [*LABELS[:2] * 20, "Letter"],
        "t": np.arange(41) // 20,
    }
    table["y"][-1] = 123.456
    bbandits.analyze(table, "y", "arm", "t", report="r.html", replace=True)
    assert "123" not in Page("r.html").text["Batches"]
    assert "own estimate" not in Page("r.html").text["Figures"]
    bbandits.analyze({k: x[:40] for k, x in table.items()}, "y", "arm", "t", report="large.html")
    assert "own estimate" in Page("large.html").text["Figures"]
    table = {k: x[:40] for k, x in table.items()} | {"g": np.arange(40) % 20 < 4}
    bbandits.analyze(table, "y", "arm", "t", over="g", report="groups.html")
    assert "own estimate" not in Page("groups.html").text["Figures"]
