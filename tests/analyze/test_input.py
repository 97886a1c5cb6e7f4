"""Arms, batches, options and files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
from analyze.helpers import bols, frame, refusal, said, simulated, small
from bbandits.cli import main
from bbandits.io.column import Column
from bbandits.io.write import save


def three_arms():
    return simulated(1, 2, 4, eps=0.6).eval("chosen_arm = chosen_arm + 1")


def test_a_position_that_is_another_arms_code_points_to_base():
    assert "base()" in refusal(three_arms(), reference_arm=1)
    assert "set base() to 3" in refusal(three_arms(), reference_arm=3)
    assert bols(three_arms(), reference_arm=0).estimate == approx([1, 3], abs=0.4)
    assert bols(three_arms(), base=2).estimate == approx([-1, 2], abs=0.4)


def test_base_takes_a_label():
    data = three_arms()
    named = data.assign(chosen_arm=data.chosen_arm.map({1: "a", 2: "b c", 3: "d"}))
    assert_allclose(bols(named, base="b c"), bols(data, base=2))
    assert "the arms are a, b c, d" in refusal(named, base="e")


def test_arms_keep_their_codes():
    data = three_arms()
    data["chosen_arm"] = data.chosen_arm.map({1: -1, 2: 0.5, 3: 1e10})
    result = bbandits.analyze(data)
    assert result["arm_table"][:, 0].tolist() == [-1, 0.5, 1e10]
    assert "\n0.5 " in result.report()


@pytest.mark.parametrize(
    "names", [["6/3/2019", "6/11/2019", "07/06/2019"], np.float64([20240103, 20240104, 20240105])]
)
def test_batches_keep_their_order(names):
    data = frame("0 1 0 2 0 3", "0 1 0 1 0 1", np.repeat(names, 2))
    assert bbandits.analyze(data)["batch_ols_coefficients"].ravel().tolist() == [1, 2, 3]


def test_interleaved_text_batches_are_refused_only_where_order_matters():
    data = simulated(0.3, 0.5, thompson=True)
    mixed = data.assign(batch=data.batch.map(dict(enumerate("abcdefg")))).sort_values("chosen_arm")
    assert_allclose(bols(mixed), bols(data))
    for options in ({"plot_thompson": True}, {"aipw": True, "thompson": True}):
        assert "give a numeric batch" in refusal(mixed, code=459, **options)


def test_rows_with_a_missing_value_are_counted_and_the_frame_is_untouched():
    data = pd.concat([small(), frame("nan 1 1", "0 nan 1", "1 1 nan")])
    before, result = data.copy(), bbandits.analyze(data)
    assert "8 rows in 2 batches; 3 left out" in said(result)
    assert_allclose(result["res"], bbandits.analyze(small())["res"])
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize(
    "data, code, message",
    [
        (small().assign(reward="late"), 109, 'row 1 holds "late"'),
        (small().assign(reward=np.inf), 459, "finite"),
        (small().assign(reward=1e200), 459, "at most 1e+100"),
        (small().assign(reward=np.nan), 2000, "every reward is missing"),
        (small().assign(batch=np.nan), 2000, "no row has both chosen_arm and batch"),
        (small()[:0], 2000, "no observations"),
        (small().assign(chosen_arm=1), 459, "only one arm"),
        (small().drop(columns="reward"), 111, "the columns are chosen_arm, batch"),
        (frame(0, np.arange(1001), 1), 459, "the order is reward, arm, batch"),
        (frame("1 2 3", ["sms", "SMS ", "call"], 1), 459, 'both "sms" and "SMS "'),
        (frame([1] * 12 + [12], ["a", "b"] * 6 + ["Total"], [1] * 12 + [12]), 459, "row 13 holds"),
    ],
)
def test_bad_data(data, code, message):
    assert message in refusal(data, code=code)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"reference_arm": 0, "base": 0}, "choose one"),
        ({"final": True}, "final applies only to a live experiment"),
        ({"looks": 9}, "looks() applies only with a stopping rule"),
        ({"anytime": True, "method": "bols"}, "choose one"),
        ({"rerandomize": 9}, "rerandomize() applies only to the randomization test"),
        ({"index": True}, "index applies only with other_outcomes"),
        ({"aipw": True, "greedy": True, "clipping": 0.1}, "clipping() applies only"),
        ({"aipw": True, "greedy": True, "thompson": True}, "different policies"),
        ({"mcompare": "sidak"}, "mcompare() must be one of"),
        ({"test_value": 1}, "test_value() must be between -1 and 1"),
        ({"stacked": True, "plot_batches": 7}, "plot_batches() must be from 0 to 6"),
    ],
)
def test_bad_options(options, message):
    assert message in refusal(simulated(0.3, 0.5, thompson=True), **options)


GREEDY, THOMPSON = ({"method": "aipw", name: True} for name in ("greedy", "thompson"))
EXACT = {"thompson": True, "rerandomize": 99, "seed": 1}
CHANGES = [
    ({}, {"reference_arm": 1, "base": 2, "test_value": 0.1, "variance": "published"}),
    ({}, {"mcompare": "bonferroni", "level": 90, "cluster": "id"}),
    ({}, {"plot_thompson": True, "no_plot": True, "nograph": True}),
    ({"plot_thompson": True}, {"stacked": True, "plot_batches": [1]}),
    (GREEDY, {"eps": 0.3, "decay": 0.8, "exploration_phase": 2, "control": 0.3, "delay": 1}),
    (THOMPSON, {"clipping": 0.2, "prior": [9, 1], "distribution": "normal"}),
    ({"method": "aipw", "policy": "softmax"}, {"temperature": 1, "policy": "uniform"}),
    ({"method": "aipw", "policy": "ucb"}, {"bonus": 0}),
    (EXACT, {"rerandomize": 49, "seed": 2, "assignment": "independent", "aipw": True}),
]


@pytest.mark.parametrize(
    "start, name, value", [(start, *item) for start, more in CHANGES for item in more.items()]
)
def test_each_option_changes_the_numbers_or_the_figures(start, name, value):
    def outcome(options):
        result = bbandits.analyze(data, **options)
        figures = {key: repr(x.panels[-1]) for key, x in result.figures().items()}
        return repr([result.to_frame().to_numpy().tolist(), figures])

    # The data follow the design before the change, so that the change shows in the numbers.
    design = {key: start[key] for key in ("greedy", "policy") if key in start} or {"thompson": True}
    data = simulated(0.4, 0.45, 0.5, distribution="bernoulli", **design).assign(id=range(360))
    assert outcome(start | {name: value}) != outcome(start)


def test_a_survey_platforms_rows_of_questions_are_no_units():
    ids = ['{"ImportId":"QID1"}'] * 3
    top = pd.DataFrame([["How much?", "Condition", "Wave"], ids], columns=small().columns)
    assert_allclose(bols(pd.concat([top, small().astype(str)], ignore_index=True)), bols(small()))


SAVED = {
    "semicolons and decimal commas": lambda x: x.replace(",", ";").replace(".", ","),
    "a byte-order mark": lambda x: "\ufeff" + x,
    "another letter case": lambda x: x.upper().replace("_", " "),
    "empty rows": lambda x: x.replace("\n", "\n\n,,\n"),
    "a title": lambda x: "Spring trial\n\n" + x,
}


@pytest.mark.parametrize("kind", SAVED)
def test_files_as_people_save_them(kind, tmp_path):
    data = small().eval("reward = reward / 4")
    (tmp_path / "a.csv").write_text(SAVED[kind](data.to_csv(index=False)), encoding="utf-8")
    assert_allclose(bols(tmp_path / "a.csv"), bols(data))


@pytest.mark.parametrize("suffix", ["dta", "csv", "xlsx", "parquet"])
def test_each_format_in_and_out(suffix, tmp_path, capsys):
    source, target = (str(tmp_path / f"{stem}.{suffix}") for stem in "ab")
    labels = {"chosen_arm": {0: "Control", 1: "Letter"}}
    columns = [Column(n, x.to_numpy(), value_labels=labels.get(n, {})) for n, x in small().items()]
    save(columns, source)
    main(["analyze", source, "--variance", "published", "--saving", target])
    assert ("1 (Letter)" in capsys.readouterr().out) == (suffix == "dta")
    reader = {"dta": "stata", "xlsx": "excel"}.get(suffix, suffix)
    sheet = {"sheet_name": "data", "engine": "openpyxl"} if suffix == "xlsx" else {}
    written = getattr(pd, f"read_{reader}")(target, **sheet).set_index("method")
    assert written.loc["BOLS", ["estimate", "se"]].tolist() == approx([4, 1.1547005])


def test_latex_table(tmp_path):
    data = small().assign(chosen_arm=["a", "a", "b & 5%", "b & 5%"] * 2)
    bbandits.analyze(data, variance="published").save(tmp_path / "a.tex")
    lines = (tmp_path / "a.tex").read_text().splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"b \& 5\% & $4.0$ & $[1.7, 6.3]$ & $<0.001$ \\",
        r" & $(1.2)$ &  &  \\",
        r"\midrule",
        r"Mean of the reference & $2.0$ &  &  \\",
        r"Joint test, p-value & $<0.001$ &  &  \\",
        r"N & $8$ &  &  \\",
        r"Batches & $2$ &  &  \\",
    ]
    assert any("the reference is arm a" in line and "batched OLS" in line for line in lines)
