"""plan() stands for its options in every command, and departures from it are listed."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits import InputError
from bbandits.cli import main
from bbandits.commands.study.file import read_study
from bbandits.testing import StataError
from plan.helpers import (
    DESIGN,
    LABELS,
    PLAN,
    RATES,
    Page,
    deviations,
    roster,
    run_on_roster,
    write_plan,
)

QUICK = {"rerandomize": 99}
DESIGNS = [
    {"control": 0.3, "exploration_phase": 2, "decay": 0.9, "prior": [2, 2]},
    {"policy": "exploration", "mix": 0.2, "minimize": True, "reference_arm": 2, "level": 90},
    {"policy": "greedy", "clipping": None, "eps": 0.3, "distribution": "bernoulli"},
    {"policy": "uniform", "clipping": None, "control": 0.5, "distribution": "bernoulli"},
    {"policy": "ucb", "clipping": None, "distribution": "bernoulli", "method": "bols"},
    {"policy": "sae", "clipping": None, "distribution": "bernoulli"},
    {"efficacy": "pocock", "futility": [0, 0.99], "reference_arm": 2},
    {"superiority": 0.9, "inferiority": 0.02},
    {"contrast": [-1, 0.5, 0.5]},
]


def designed(options):
    return options | ({"thompson": None} if "policy" in options else {})


@pytest.mark.parametrize("options", DESIGNS, ids=lambda x: " ".join(x))
def test_a_study_that_follows_its_plan_has_no_deviation(options):
    write_plan(**designed(options), **({} if "method" in options else QUICK))
    rehearsal = bbandits.sim(plan=PLAN, seed=3)
    for table in (rehearsal.to_frame(), run_on_roster(), on_a_platform()):
        log = "log.txt" if "wave" in table else None
        names = ("came", "arm", "wave") if log else ()
        result = bbandits.analyze(table, *names, plan=PLAN, log=log, report="a.html", replace=True)
        assert deviations(result) == {}
        assert result.reference_arm == options.get("reference_arm", 0)
        assert result.minimize == options.get("minimize", False)


def on_a_platform():
    rng, batches = np.random.default_rng(4), []
    Path("log.txt").unlink(missing_ok=True)
    shares = bbandits.next(plan=PLAN, log="log.txt")
    while len(batches) < 4 and not shares.stopped:
        arm = rng.choice(3, 90, p=shares["probabilities"].ravel())
        rows = {"came": rng.binomial(1, RATES[arm]), "arm": np.array(LABELS)[arm]}
        batches.append(pd.DataFrame(rows | {"wave": len(batches) + 1}))
        if len(batches) < 4:
            shares = bbandits.next(
                pd.concat(batches), "came", "arm", "wave", plan=PLAN, log="log.txt"
            )
    return pd.concat(batches, ignore_index=True)


def test_the_plan_gives_what_its_options_would():
    planned = write_plan(control=0.3, mcompare="bonferroni", level=90, **QUICK)
    pd.testing.assert_frame_equal(bbandits.power(plan=PLAN).table, planned.table)
    table = bbandits.sim(plan=PLAN, seed=3).to_frame()
    pd.testing.assert_frame_equal(table, bbandits.sim(RATES, **DESIGN, control=0.3, seed=3).table)
    typed = {"thompson": True, "clipping": 0.1, "control": 0.3, "mcompare": "bonferroni"}
    expected = bbandits.analyze(table, **typed, level=90, seed=1, **QUICK)
    result = bbandits.analyze(table, plan=PLAN, seed=1)
    assert result.method == "randomization"
    np.testing.assert_array_equal(result["table"], expected["table"])


def test_the_simulations_seed_assigns_nobody():
    write_plan()
    first, second = (bbandits.initialize(roster(), plan=PLAN).to_frame() for _ in range(2))
    assert not first.chosen_arm_numeric.equals(second.chosen_arm_numeric)


def test_a_typed_option_wins_and_is_listed():
    write_plan()
    result = bbandits.power(plan=PLAN, size=30, clipping=0.1, n=20)
    assert (result.units, deviations(result)) == (120, {"size": ("90", "30")})
    result = bbandits.sim(plan=PLAN, greedy=True, seed=1)
    assert deviations(result) == {"policy": ("thompson", "greedy")}
    assert pickle.loads(pickle.dumps(result)).report() == result.report()


def test_the_analysis_finds_what_the_record_holds():
    write_plan(id="id", method="bols")
    trial = run_on_roster({3: {"clipping": 0.2}, 4: {"active_arms": [0, 2]}})
    assert deviations(bbandits.analyze(trial, plan=PLAN, base="Call", over="site")) == {
        "clipping": ("0.1", "0.2 in batch 3"),
        "arms withdrawn": ("none", '"Text message" in batch 4'),
        "over": ("none", "site"),
        "reference": ("Letter", "Call"),
    }


def test_a_call_in_the_field_lists_what_has_carried_over():
    write_plan()
    assert deviations(bbandits.initialize(roster(200), plan=PLAN)) == {"size": ("90", "50")}
    trial = run_on_roster({2: {"mix": 0.5}}, batches=2)
    assert deviations(bbandits.update(trial, plan=PLAN)) == {"mix": ("0", "0.5 in batches 2 to 3")}


def test_another_size_outcome_or_test_is_a_deviation():
    write_plan(outcome="came")
    table = bbandits.sim(plan=PLAN, batch=3, size=60, seed=1).to_frame()
    table["came"] = table.reward
    assert bbandits.analyze(table, plan=PLAN, method="bols").depvar == "came"
    assert deviations(bbandits.analyze(table, "reward", plan=PLAN, method="bols")) == {
        "outcome": ("came", "reward"),
        "batches": ("4", "3"),
        "size": ("90", "60"),
        "method": ("randomization", "bols"),
    }


def test_an_option_of_the_plan_can_be_left_out():
    write_plan(covariates="income", pairwise=True, method="bols")
    table = bbandits.sim(plan=PLAN, seed=1).to_frame()
    with pytest.raises(InputError, match="income not found"):
        bbandits.analyze(table, plan=PLAN)
    with pytest.raises(InputError, match="cannot leave out covariate: the plan gives"):
        bbandits.analyze(table, plan=PLAN, without="covariate")
    result = bbandits.analyze(table, plan=PLAN, without="covariates pairwise")
    assert len(result["table"]) == 2
    assert deviations(result) == {"covariates": ("income", "none"), "pairwise": ("yes", "none")}


def test_numbers_go_to_the_simulation_and_names_to_the_analysis():
    write_plan(learn_from="0.1 0.2 0.6 early", other_outcomes="early", mcompare="holm", **QUICK)
    result = bbandits.analyze(bbandits.sim(plan=PLAN, seed=1).to_frame(), plan=PLAN)
    assert (result.method, result.mcompare, deviations(result)) == ("randomization", "holm", {})
    assert (read_study(PLAN)["analysis.learn_from"], result.seed) == ("early", 1)


def test_the_linear_policy_reads_the_plans_variables():
    model = {"covariates": "site", "moderators": "age", "factors": 2, "slopes": [0, 0.1, 0.2]}
    write_plan([0, 0.1, 0.5], policy="linear", thompson=None, distribution="normal", **model)
    result = bbandits.analyze(run_on_roster(), plan=PLAN, report="r.html")
    assert (result.method, deviations(result)) == ("aipw", {})
    assert "probabilities of its own, which depend on age" in Page("r.html").text["Methods"]
    result = bbandits.analyze(run_on_roster({4: {"moderators": "none"}}), plan=PLAN)
    assert deviations(result) == {"moderators": ("age", "none in batch 4")}
    with pytest.raises(InputError, match="probabilities of its own"):
        bbandits.analyze(bbandits.sim(plan=PLAN).to_frame(), plan=PLAN)
    with pytest.raises(InputError, match=r"moderators\(\) applies only with policy\(linear\)"):
        write_plan(moderators="age")


def test_named_arms_take_the_plans_order_and_not_the_alphabets():
    write_plan(control=0.4, **QUICK)
    table = bbandits.sim(plan=PLAN, seed=3).to_frame()
    named = table.assign(chosen_arm=np.array(LABELS)[table.chosen_arm.astype(int)])
    by_name, by_number = (bbandits.analyze(x, plan=PLAN, seed=1) for x in (named, table))
    assert by_name.method == "randomization"
    np.testing.assert_array_equal(by_name["table"], by_number["table"])
    with pytest.raises(InputError, match="the plan's reference is Letter, but"):
        bbandits.analyze(named.replace("Letter", "Mail"), plan=PLAN)


def test_stata_and_the_command_line_write_and_follow_the_same_plan(stata, capsys):
    fingerprint = write_plan(title="A, b", strata="site", **QUICK).plan_fingerprint
    stata.run(
        "bbandits_plan .2 .25 .45, thompson c(.1) batch(4) size(90) n(50) seed(1) rerandomize(99) "
        'labels(Letter "Text message" Call) title("A, b") strata(site) saving("my plan")'
    )
    options = "--thompson --clipping .1 --batch 4 --size 90 --n 50 --seed 1 --rerandomize 99"
    main(["plan", ".2", ".25", ".45", *options.split(), "--labels", *LABELS, "--title", "A, b",
          "--strata", "site", "--saving", "cli.toml"])  # fmt: skip
    assert {read_study(x).fingerprint for x in ("my plan.toml", "cli.toml")} == {fingerprint}
    stata.run('bbandits_power, plan("my plan")')
    assert (stata.e["seed"], stata.e["deviations"]) == (1, 0)

    trial = run_on_roster()
    trial.to_csv("trial.csv", index=False)
    main(["analyze", "trial.csv", "--plan", PLAN, "--level", "90", "--report", "cli.html"])
    assert "level: 90 (planned: 95)" in capsys.readouterr().out
    stata.use(trial)
    stata.run(f"bbandits reward chosen_arm batch, plan({PLAN}) level(90) report(stata) nograph")
    assert (stata.e["deviations"], stata.e["plan_fingerprint"]) == (1, fingerprint)
    assert Path("stata.html").exists() and Path("cli.html").exists()
    with pytest.raises(StataError, match="already exists"):
        stata.run(f"bbandits_plan, plan({PLAN}) saving(x, replace) report(stata)")
