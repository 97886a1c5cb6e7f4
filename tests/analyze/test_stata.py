"""bbandits.ado in the stand-in."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
from analyze.helpers import frame, simulated, small
from bbandits.cli import main
from bbandits.figures.stata_text import quoted
from bbandits.testing import Stata, StataError

COMMAND = "bbandits reward chosen_arm batch"
GRAPHS = {
    "Estimates": "twoptions_estimates",
    "Means": "twoptions_means",
    "ProbBest": "twoptions_probbest",
    "Anytime": "twoptions_anytime",
    "ShareArmSelected": "histoptions",
    "BOLS": "twoptions_bols",
    "OLS": "twoptions_ols",
    "ShareByBatch": "twoptions_sharebybatch",
    "StackedShareByBatch": "twoptions_stackedsharebybatch",
    "CumSharesByBatch": "twoptions_cumsharesbyybatch",
    "Posteriors": "twoptions_thompson",
}


@pytest.fixture
def data(stata):
    data = simulated(0.3, 0.4, 0.5, thompson=True, clipping=0.1)
    stata.use(data)
    return data


def test_three_interfaces_agree(stata, data, tmp_path, capsys):
    options = {"rerandomize": 99, "clipping": 0.1, "seed": 3, "base": 1}
    result = bbandits.analyze(data, aipw=True, thompson=True, **options)
    stata.run(f"{COMMAND}, aipw rerandomize(99) t c(.1) seed(3) base(1) nograph frame(out)")
    assert result.report() in stata.output
    assert stata.e["p_rerandomize"] == result["p_rerandomize"]
    pd.testing.assert_frame_equal(stata.frames["out"], result.to_frame(), check_dtype=False)
    data.to_csv(tmp_path / "a.csv", index=False)
    typed = [word for name, x in options.items() for word in (f"--{name}", str(x))]
    main(["analyze", str(tmp_path / "a.csv"), "--aipw", "--thompson", *typed])
    assert result.report() in capsys.readouterr().out


def test_set_seed_and_set_level_apply(stata, data):
    seeds = []
    for seed in (1, 1, 2):
        stata.run(f"set seed {seed}\nset level 90\n{COMMAND}, rerandomize(9) t c(.1) nograph")
        seeds.append(stata.e["seed"])
    assert seeds[0] == seeds[1] != seeds[2]
    assert stata.e["level"] == 90


def test_postestimation(stata, data):
    stata.run(f"{COMMAND}, nograph")
    (b,), v = stata.e["b"].to_numpy(), stata.e["V"].to_numpy()
    assert b == approx(stata.e["res"].iloc[:, 1].to_numpy())
    stata.run("lincom arm2 - arm1")
    assert stata.r["estimate"] == approx(b[1] - b[0])
    assert stata.r["se"] ** 2 == approx(v[0, 0] + v[1, 1] - 2 * v[0, 1])
    stata.run("test arm1 arm2")
    assert stata.r["chi2"] == approx(b @ np.linalg.solve(v, b))
    assert (stata.e["cmd"], stata.e["depvar"], stata.e["N"]) == ("bbandits", "reward", 360)


def test_replay(stata, data):
    with pytest.raises(StataError) as caught:
        stata.run("bbandits")
    assert caught.value.rc == 301
    for options in ("", "aipw rerandomize(9) thompson clipping(.1)", "rerandomize(9) greedy"):
        stata.use(data)
        stata.run(f"{COMMAND}, nograph {options}")
        shown = stata.output
        stata.run("clear\nbbandits")
        assert "Differences from" in stata.output and stata.output.strip() in shown


@pytest.mark.parametrize("options", ["", "rerandomize(99) thompson clipping(.1)"])
def test_replay_at_another_level_is_as_a_new_analysis_and_changes_nothing(stata, data, options):
    stata.run(f'{COMMAND} if batch < 5, {options} frame(out) histoptions(title(`"a"\'))')
    table, seed = stata.e["table"], stata.e.get("seed")
    stata.run("bbandits, level(90)")
    shown = stata.output
    assert "[90% conf." in shown and stata.e["level"] == 95 and stata.e["table"].equals(table)
    seed = f"seed({seed:.0f})" if options else ""
    stata.run(f"{COMMAND} if batch < 5, {options} {seed} level(90) nograph")
    assert shown.strip() in stata.output


@pytest.mark.parametrize("change", ["clear", "replace reward = 1 - reward in 1", "keep in 1"])
def test_without_the_data_another_level_gives_wald_intervals(stata, data, change):
    stata.run(f"{COMMAND}, nograph\n{change}")
    stata.run("bbandits, level(90)")
    assert "Wald" in stata.output and "arm2" in stata.output


@pytest.mark.parametrize(
    ("rest", "change"),
    [
        (", over(region)", "drop region"),
        (", strata(region)", "rename region area"),
        (" if reg < 2,", "drop region"),
        (" [fweight = region + 1],", "drop region"),
        (" in 1/300,", "keep in 1/200"),
    ],
)
def test_so_it_does_without_anything_else_that_the_command_named(stata, data, rest, change):
    stata.run(f"generate region = mod(_n, 2)\n{COMMAND}{rest} nograph\nbbandits, level(90)")
    assert "[90% conf." in stata.output
    stata.run(f"{change}\nbbandits, level(90)")
    assert "So these are Wald" in stata.output


def test_esttab_finds_the_reported_tests_and_not_walds(stata, data):
    stata.run(f"{COMMAND}, anytime nograph")
    table = stata.e["table"]
    for name, column in {"p": "p", "ci_l": "lower", "ci_u": "upper"}.items():
        assert list(stata.e[name]) == list(stata.e["b"]) == ["arm1", "arm2"]
        assert list(stata.e[name].iloc[0]) == list(table[column])
    stata.run("test arm2")
    assert stata.e["p"].iloc[0, 1] > stata.r["p"] + 0.1


def test_predict_is_refused_although_variables_have_the_names_of_the_coefficients(stata, data):
    stata.run("generate arm1 = chosen_arm == 1\ngenerate arm2 = chosen_arm == 2")
    with pytest.raises(StataError, match="predict is not allowed") as caught:
        stata.run(f"{COMMAND}, nograph\npredict fitted")
    assert caught.value.rc == 321 and "fitted" not in stata.data


def test_the_default_seed_is_fixed(stata):
    data = simulated(0.3, 0.4, thompson=True)
    stata.use(data)
    stata.run(f"set seed 5\n{COMMAND}, thompson nograph")
    assert bbandits.analyze(data, thompson=True).report() in stata.output


def test_frequency_weights_and_trials(stata):
    data = frame("5 9 0 4 7 3", "0 1 0 1 0 1", "1 1 2 2 3 3")
    data = data.assign(n=[20, 20, 0, 9, 15, 15], times=[1, 1, 1, 2, 1, 0])
    stata.use(data)
    stata.run(f"{COMMAND} [fweight = 2 * times], trials(n) nograph\ncount if e(sample)")
    expected = bbandits.analyze(data.eval("times = 2 * times"), trials="n", fweight="times")
    assert_allclose(stata.e["table"], expected["table"])
    assert (stata.e["N"], stata.r["N"], stata.e["wexp"]) == (146, 4, "= 2 * times")
    assert list(stata.data) == list(data)


def test_questions_in_three_interfaces(stata, data, tmp_path, capsys):
    data["sex"] = data.index % 2
    report = bbandits.analyze(data, contrast=[[-1, 0.5, 0.5], [0, -1, 1]], over="sex").report()
    stata.use(data)
    stata.run(f"{COMMAND}, contrast(-1 .5 .5 \\ 0 -1 1) over(sex)")
    assert report in stata.output and "use contrast() or pairwise" in stata.output
    stata.run("test contrast1_g0 = contrast1_g1")
    data.to_csv(tmp_path / "a.csv", index=False)
    typed = ["--contrast", "-1", ".5", ".5", "\\", "0", "-1", "1", "--over", "sex"]
    main(["analyze", str(tmp_path / "a.csv"), *typed])
    assert report in capsys.readouterr().out


@pytest.mark.parametrize("rows", ["if reward < .", "if batch != 3", "in 3/12"])
def test_if_and_in_are_as_keep(stata, rows):
    extra = frame([np.nan, ".a", 7, 1], "0 1 0 1", "1 2 3 3")
    stata.use(pd.concat([small().astype({"reward": object}), extra], ignore_index=True))
    stata.run(f"{COMMAND} {rows}, nograph\ncount if e(sample)")
    assert stata.e["N"] == stata.r["N"]
    found = stata.e["res"]
    stata.run(f"keep {rows}\n{COMMAND}, nograph")
    assert_allclose(found, stata.e["res"])


def test_text_arms_and_batches(stata):
    stata.use(
        small().assign(chosen_arm=["b", "b", "a", "a"] * 2, batch=["x"] * 4 + ["y"] * 3 + [""])
    )
    stata.run(f'{COMMAND}, base("b") nograph\ncount if e(sample)')
    assert stata.r["N"] == 7
    assert "Differences from arm 1 (b)" in stata.output


def test_labels_stay_text(stata):
    label = '50% "off" `now\' $5 {b}'
    stata.use(small(), value_labels={"chosen_arm": {0: "Control", 1: label}})
    stata.run(COMMAND)
    assert f"1 ({label})" in stata.output
    stata.run("bbandits")
    assert f"1 ({label})" in stata.output
    assert all(quoted(label) in command for command in stata.graphs.values())


def test_nothing_of_the_users_changes(stata, data):
    stata.use(data.rename(columns={"chosen_arm": "t"}).assign(chosen_arm=9.0))
    stata.run("matrix A = (1, 2)")
    before = stata.data
    stata.run("bbandits reward t batch, plot_thompson")
    pd.testing.assert_frame_equal(stata.data, before)
    assert (list(stata.matrices), list(stata.scalars)) == (["A"], [])
    assert list(stata.frames) == ["default"]


def test_each_variable_is_read_in_one_call(stata, data):
    stata.run(f"{COMMAND}, nograph")
    assert stata.sfi_calls["Data.get"] == 3


def test_each_graph_gets_its_own_options(stata, data):
    options = " ".join(f'{option}(title("For {graph}."))' for graph, option in GRAPHS.items())
    stata.run(f"{COMMAND}, plot_thompson anytime {options}")
    assert all(f"For {graph}." in stata.graphs[graph] for graph in GRAPHS)


@pytest.mark.parametrize(
    "options, drawn", [("nograph", []), ("no_plot", []), ("no_plot stacked", ["Posteriors"])]
)
def test_graphs_can_be_left_out(stata, data, options, drawn):
    stata.run(f"{COMMAND}, {options}")
    assert list(stata.graphs) == drawn


@pytest.mark.parametrize(
    "rest, rc",
    [
        (", base(7)", 198),
        (", no_plot twoptions_ols(title(x))", 198),
        (", twoptions_ols(nonsense(1))", 198),
        (" if batch > 99", 2000),
        (" if chosen_arm == 0", 459),
    ],
)
def test_an_error_leaves_the_data_and_the_last_results(stata, data, rest, rc):
    stata.run(f"{COMMAND} in 1/100, nograph")
    before = stata.data
    with pytest.raises(StataError) as caught:
        stata.run(COMMAND + rest)
    assert caught.value.rc == rc
    pd.testing.assert_frame_equal(stata.data, before)
    stata.run("count if e(sample)")
    assert stata.r["N"] == stata.e["N"] == 100


def test_break_leaves_the_last_results(stata, data):
    stata.run(f"{COMMAND} in 1/100, nograph")
    stata.press_break()
    with pytest.raises(StataError) as caught:
        stata.run(f"{COMMAND}, rerandomize(999) thompson clipping(.1)")
    assert (caught.value.rc, stata.e["N"]) == (1, 100)


def test_more_batches_than_a_matrix_holds():
    with Stata(matrix_limit=20) as stata:
        stata.use(simulated(1, 2, batch=21))
        stata.run(f"{COMMAND}, nograph")
        assert "left out" in stata.output and "batched_ols_weights" not in stata.e
        stata.run("bbandits")
        assert "21 batches" in stata.output
