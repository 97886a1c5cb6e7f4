"""What a Stata user types without thinking."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import bbandits
from bbandits.testing import StataError
from project.layout import stata_name

COMMAND = "bbandits reward chosen_arm batch"
ROSTER = "set obs 60\ngenerate id = _n\nbbandits_initialize"
CALLS = {
    "analyze": f"bbandits_sim 1 2, batch(3)\n{COMMAND}, nograph",
    "sim": "bbandits_sim 1 2, batch(3)",
    "power": "bbandits_power 1 2, n(20)",
    "plan": "bbandits_plan .1 .2, thompson batch(2) n(20) saving(study.toml)",
    "initialize": ROSTER,
    "update": f"{ROSTER}\nreplace reward = 1\nbbandits_update reward chosen_arm batch, verify",
    "next": "bbandits_next, thompson arms(a b)",
    "race": "bbandits_race ucb, runs(5) steps(5) nograph",
    "fit": "bbandits_fit, simulate people(2) trials(9)",
}


@pytest.fixture
def data(stata):
    data = bbandits.sim([0.3, 0.4, 0.5], thompson=True, batch=4, clipping=0.2, seed=1).to_frame()
    data = data.assign(region=data.index % 2)
    stata.use(data)
    return data


def code_of(stata, line):
    with pytest.raises(StataError) as caught:
        stata.run(line)
    return caught.value.rc


@pytest.mark.parametrize("command", bbandits.COMMANDS)
def test_a_command_typed_alone_shows_its_report_again(stata, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *before, line = CALLS[command].splitlines()
    stata.run("\n".join(before))
    stata.run(line)
    shown, data, typed = stata.output, stata.data, stata.e["cmdline"]
    stata.run(stata_name(command))
    assert len(stata.output) > 40 and stata.output.strip() in shown
    assert stata.data.equals(data) and stata.e["cmdline"] == typed
    stata.run("ereturn clear")
    assert code_of(stata, stata_name(command)) == (110 if command == "initialize" else 301)


def test_initialize_typed_alone_still_starts_the_next_experiment(stata):
    stata.run(f"{ROSTER}\nclear\n{ROSTER.replace('60', '90')}")
    assert len(stata.data) == 90 and "chosen_arm" in stata.data


@pytest.mark.parametrize(
    ("typed", "base"),
    [
        ("reward i.chosen_arm i.batch", 0),
        ("c.rew i.(chosen_arm batch)", 0),
        ("reward ib2.chosen_arm bat*", 2),
    ],
)
def test_factor_variables(stata, data, typed, base):
    stata.run(f"bbandits {typed}, nograph")
    assert bbandits.analyze(data, base=base).report() in stata.output


def test_one_batch_needs_no_variable(stata, data):
    stata.use(data.query("batch == 0").drop(columns="batch"))
    stata.run("bbandits reward i.chosen_arm, nograph")
    assert stata.e["batches"] == 1 and stata.e["N"] == 100


def test_covariates_may_be_factors_or_text(stata, data):
    data = data.assign(district=data.index % 7, town=np.where(data.index % 3, "York", "Leeds"))
    stata.use(data)
    design = {"thompson": True, "clipping": 0.2, "method": "aipw"}
    stata.run(f"{COMMAND}, thompson clipping(.2) method(aipw) covariates(i.dis town) nograph")
    assert bbandits.analyze(data, **design, covariates="i.district town").report() in stata.output


@pytest.mark.parametrize(
    ("typed", "rc"),
    [
        ("reward", 102),
        ("reward chosen_arm batch region", 103),
        ("reward chosen_arm wave", 111),
        ("re chosen_arm batch", 111),
        ("i.reward chosen_arm batch", 198),
        ("reward i.chosen_arm#i.region batch", 198),
        ("reward 1.chosen_arm batch", 198),
        ("reward ib(last).chosen_arm batch", 198),
        ("reward ib2.chosen_arm batch, base(1)", 198),
        ("reward chosen_arm batch, vce(bootstrap)", 198),
        ("reward chosen_arm batch, vce(cluster region) cluster(batch)", 198),
    ],
)
def test_what_cannot_be_meant_is_refused(stata, data, typed, rc):
    assert code_of(stata, f"bbandits {typed}") == rc


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x1 - x3 i.dis", "x1 x2 x3 i.district"),
        ("x? i.(district x1) c.x2", "x1 x2 x3 i.district i.x1 x2"),
        ("ib3.d~t", "i.district"),
        ("_all", "x1 x2 x3 district"),
    ],
)
def test_lists_of_variables_mean_what_they_do_elsewhere_in_stata(stata, typed, meant):
    stata.use(pd.DataFrame(1, index=[0], columns=["x1", "x2", "x3", "district"]))
    stata.run(
        "tempvar mine\ngenerate `mine' = 1\npython: from bbandits.stata import varlists as v; "
        f"print(*v.terms({typed!r}, v.variable_names()))"
    )
    assert stata.output.strip() == meant


def test_abbreviations_follow_the_setting(stata, data):
    assert code_of(stata, "set varabbrev off\nbbandits rew chosen_arm batch") == 111


@pytest.mark.parametrize("typed", ["cluster school", "cl sch"])
def test_vce_cluster(stata, typed):
    school = np.arange(240) // 4
    data = pd.DataFrame({"school": school, "chosen_arm": school % 2, "batch": school // 30})
    data["reward"] = np.random.default_rng(1).normal(size=240) + school % 7
    stata.use(data)
    stata.run(f"{COMMAND}, vce({typed}) nograph")
    assert bbandits.analyze(data, cluster="school").report() in stata.output
    assert stata.e["N_clust"] == 60


def test_r_table_holds_the_reported_tests_also_after_a_replay(stata, data):
    stata.run(f"{COMMAND}, thompson clipping(.2) base(2)")
    reported, table = stata.e["table"], stata.r["table"]
    assert " ".join(table.index) == "b se z pvalue ll ul df crit eform"
    assert list(table) == list(stata.e["b"]) and stata.r["level"] == 95
    for row, column in {"b": "estimate", "se": "se", "pvalue": "p", "ll": "lower"}.items():
        assert list(table.loc[row]) == list(reported[column])
    assert 2 * stats.norm.cdf(table.loc["z"]) == approx(reported.p.to_numpy())
    stata.run("count\nbbandits")
    assert stata.r["table"].equals(table) and not stata.matrices
    stata.run("bbandits, level(80)")
    assert stata.r["level"] == 80 and (stata.r["table"].loc["ul"] < table.loc["ul"]).all()


def test_by_analyses_each_group_and_keeps_the_graphs_of_each(stata, data):
    assert code_of(stata, f"by region: {COMMAND}") == 5
    stata.run(f"bysort region: {COMMAND} if batch > 0")
    printed = stata.output
    for region in (0, 1):
        rows = stata.data.query(f"region == {region} and batch > 0")
        assert bbandits.analyze(rows).report() in printed.split("-> region")[region + 1]
    assert {"Estimates_1", "Estimates_2"} <= set(stata.graphs)
    stata.run("assert e(sample) == (region == 1 & batch > 0)")


@pytest.mark.parametrize(
    "line", ["bbandits", f"{COMMAND} in 1/99", f"{COMMAND}, frame(f, replace)"]
)
def test_by_refuses_what_would_not_be_by_group(stata, data, line):
    assert code_of(stata, f"{COMMAND}, nograph\nbysort region: {line}") == 190
