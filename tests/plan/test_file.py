"""The study file: what bbandits_plan writes, and what is refused in one that was edited."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bbandits
from bbandits import InputError
from bbandits.commands.study.file import read_study
from bbandits.commands.study.keys import keys
from plan.helpers import DESIGN, PLAN, RATES, write_plan

SAMPLE = Path(__file__).with_name("format1.toml")


def test_version_1_is_read_for_ever():
    study = read_study(SAMPLE)
    assert study.fingerprint == "e0baf4f4de77237d"
    assert (study.sizes, study.labels[1]) == ((90, 60, 60, 60), "Text message")
    assert study["study.missing"] == ("-99", "Don't know")
    typed = bbandits.power(
        [[0.2, 0.22, 0.3], [0.3, 0.32, 0.4]], thompson=True, clipping=0.1, decay=0.9, mix=0.05,
        exploration_phase=2, control=0.3, prior=[2, 3], assignment="independent", minimize=True,
        delay=1, efficacy="obfleming", inferiority=0.001, futility=[0.01, 0.99], strata=[1, 3],
        sizes=[90, 60, 60, 60], drift=0.01, attrition=0.1, arm=2, target="adjusted", n=200, seed=1,
        level=90, mcompare="bonferroni",
    )  # fmt: skip
    pd.testing.assert_frame_equal(bbandits.power(plan=SAMPLE).table, typed.table)


def test_a_released_key_keeps_its_name_and_section():
    released = {
        "study": "title outcome labels id missing success",
        "design": "policy eps targeted decay exploration_phase mix control prior clipping "
        "temperature bonus assignment minimize delay efficacy superiority inferiority equivalence "
        "futility batch size sizes factors strata cluster moderators",
        "simulation": "arm strata clusters distribution standard_deviations drift attrition means "
        "target n seed r2 slopes takeup learn_from correlation",
        "analysis": "pairwise contrast factors interactions over method test_value level mcompare "
        "variance batch_weights anytime stationary rerandomize aipw covariates reference_arm "
        "other_outcomes index reverse cluster_weights learn_from takeup bounds balance",
    }
    assert {f"{at}.{x}" for at, names in released.items() for x in names.split()} <= set(keys())


def test_writing_a_plan_again_changes_no_value():
    assert bbandits.plan(plan=SAMPLE, saving=PLAN).study.values == read_study(SAMPLE).values
    assert read_study(PLAN).fingerprint == read_study(SAMPLE).fingerprint


def test_the_fingerprint_follows_the_values_alone():
    text, fingerprints = SAMPLE.read_text(), []
    windows = "\ufeff" + text.replace("90.0", "90 # percent").replace("\n", "\r\n")
    for edited in (text, windows, text.replace("90.0", "91")):
        Path(PLAN).write_bytes(edited.encode())
        fingerprints.append(read_study(PLAN).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("clipping", "cliping", r"cliping is no key of \[design\]; did you mean clipping"),
        ("[analysis]", "[analyses]", r"\[analyses\] is no section"),
        ("drift", "temperature", r"temperature belongs under \[design\]"),
        ("clipping = 0.1", "clipping = 1.5", "clipping must be"),
        ("clipping = 0.1", "clipping = [0.1, 0.2]", "clipping takes one value"),
        ("clipping = 0.1", "eps = 0.1", r"eps\(\) applies only with"),
        ("minimize = true", 'minimize = "no"', "minimize must be True or False"),
        ("0.32, 0.4]", "0.32, 1.4]", "means must be probabilities"),
        (', "Call"', "", "a name for each of the 3 arms"),
        ('"Call"', '"letter"', "two arms the names"),
        ('"bols"', '"bosl"', "method.* must be one of"),
        ("reference_arm = 0", "reference_arm = 3", "reference arm must be from 0 to 2"),
        ('policy = "thompson"', "", r"policy must be given, under \[design\]"),
        ("format = 1", "format = 2", "from a later release"),
        ("format = 1", "", "must give the version"),
        ('"thompson"', "thompson", "not a study file.*line 13"),
        ("decay", "clipping", "not a study file.*clipping"),
    ],
)
def test_a_slip_is_refused_by_name(old, new, message):
    Path(PLAN).write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        bbandits.sim(plan=PLAN)


def test_what_is_solved_for_is_written():
    size = write_plan(size=None, power=0.8, n=300).size
    assert size == bbandits.power(RATES, **DESIGN | {"size": None}, power=0.8, n=300, seed=1).size
    assert read_study(PLAN).sizes == (size,) * 4
    found = write_plan([0.2, 0.3], labels=None, mde=True, calibrate=True, n=300)
    study = read_study(PLAN)
    assert study["simulation.means"][0][1] == pytest.approx(0.2 + found.mde)
    assert study["design.superiority"] == pytest.approx(found.superiority)


def test_of_a_pilot_only_the_spread_is_kept():
    pilot = pd.DataFrame({"hours": [1.25, 7.125, 3.5, 9.875] * 10})
    write_plan([5, 6], labels=None, pilot="hours", data=pilot)
    study = read_study(PLAN)
    assert study["simulation.standard_deviations"][0] == pytest.approx(pilot.hours.std(), rel=0.02)
    assert "7.125" not in Path(PLAN).read_text()


def test_a_plan_that_is_replaced_is_kept_and_a_refusal_writes_nothing():
    shutil.copy(SAMPLE, PLAN)
    Path("plan.html").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        bbandits.plan(RATES, thompson=True, saving="other.toml", report="plan.html")
    with pytest.raises(InputError, match=r"size\(\) takes one value"):
        write_plan(size=[10, 20])
    assert sorted(x.name for x in Path().iterdir()) == ["plan.html", PLAN]
    write_plan(), write_plan()
    assert [x.read_bytes() for x in Path().glob("*backup*")] == [SAMPLE.read_bytes()]
