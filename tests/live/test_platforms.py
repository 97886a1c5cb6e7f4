"""The file that bbandits_next writes for a platform, and the two examples that read it."""

import json
import re
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bbandits
from bbandits.cli import main
from live.helpers import refusal
from live.test_next import export

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(name):
    """oTree and pyxform pin other libraries, so .ci/run gives them an environment of their own."""
    path = Path(sys.prefix, "platforms", "bin", name)
    if not path.exists():
        pytest.skip(f"{path} is not installed")
    return path


def test_every_interface_writes_the_same_file(stata):
    data = export({"a, b": 1, "c": 5, "Zoë": 7}, batch=0)
    result = bbandits.next(data, thompson=True, active_arms="c Zoë", export="python.csv")
    rows = pd.read_csv("python.csv")
    assert rows.arm.tolist() == ["Zoë", "a, b", "c"] and rows.wave.tolist() == [1] * 3
    assert_allclose(rows.probability, result["probabilities"].ravel())
    assert_allclose((rows.high - rows.low + 1) / 10_000, rows.probability, atol=1e-4)
    stata.use(data)
    stata.run("bbandits_next reward chosen_arm batch, thompson active(c Zoë) export(stata.csv)")
    data.to_csv("data.csv", index=False)
    main(["next", "data.csv", "--thompson", "--active-arms", "c", "Zoë", "--export", "shell.csv"])
    assert len({Path(f"{x}.csv").read_bytes() for x in ("python", "stata", "shell")}) == 1


def test_each_stratum_has_its_own_ranges():
    data = pd.concat([export().assign(site="N"), export({"call": 9, "none": 2}).assign(site="S")])
    for name in ("next.json", "next.csv"):
        result = bbandits.next(data, strata="site", targeted=True, export=name)
    batch, rows = json.loads(Path("next.json").read_text()), pd.read_csv("next.csv", index_col=0)
    assert [arm["high"] for arm in batch["strata"]["S"]] == result["ranges"][:, 3].tolist()
    assert_allclose([arm["probability"] for arm in batch["arms"]], result["new_stratum"].ravel())
    assert rows.high[["S/1", "S/2", "S/3"]].tolist() == result["ranges"][:, 3].tolist()


def test_only_an_earlier_export_is_overwritten_and_a_stop_empties_it(stata):
    export().to_csv("data.csv", index=False)
    before, options = Path("data.csv").read_bytes(), {"thompson": True, "log": "a.log"}
    assert "already exists" in refusal(
        bbandits.next, export(), export="data.csv", code=602, **options
    )
    own = {"export": "data.csv", "replace": True, "code": 198}
    assert "other than the data's" in refusal(bbandits.next, "data.csv", **own, **options)
    assert not Path("a.log").exists()
    stata.run("bbandits_next, thompson arms(a b) export(data.csv, replace)")
    assert Path("data.backup1.csv").read_bytes() == before
    bbandits.next(export({"a": 0, "b": 10}), superiority=0.99, export="data.csv", **options)
    assert pd.read_csv("data.csv").empty and not Path("data.backup2.csv").exists()


def filled_in(calculations, rows, uniform):
    """The form's calculations, which use so little of XPath that Python can follow them."""
    functions = {
        "once": lambda value: value,
        "random": lambda: uniform,
        "number": float,
        "choose": lambda test, then, otherwise: then if test else otherwise,
        "pulldata": lambda file, column, key, value: rows[file, key, value][column],
    }
    answers = {}
    for name, code in calculations.items():
        answers[name] = eval(code, functions, answers)
    return answers["wave"], answers["arm"], float(answers["probability"])


def test_the_form_assigns_with_the_probabilities_that_it_records():
    bbandits.next(export({"control": 4, "facts": 5, "story": 7}), thompson=True, export="next.csv")
    rows = pd.read_csv("next.csv", dtype=str).to_dict("records")
    rows = {("next", "arm_key", row["arm_key"]): row for row in rows}
    calculations = {
        name: compile(re.sub(r"\$\{(\w+)\}", r"\1", code).replace("if(", "choose("), name, "eval")
        for _, name, _, _, code, _ in openpyxl.load_workbook(
            EXAMPLES / "xlsform.xlsx"
        ).active.values
        if code and name != "name"
    }
    found = Counter(filled_in(calculations, rows, (i + 0.5) / 10_000) for i in range(10_000))
    assert [key[:2] for key in found] == [("2", "control"), ("2", "facts"), ("2", "story")]
    assert_allclose([10_000 * key[2] for key in found], list(found.values()), atol=1)


def test_pyxform_converts_the_form():
    command = [program("xls2xform"), EXAMPLES / "xlsform.xlsx", "form.xml", "--skip_validate"]
    answer = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    assert json.loads(answer.stdout + answer.stderr)["code"] == 100  # without even a warning
    assert 'src="jr://file-csv/next.csv"' in Path("form.xml").read_text()


def test_otrees_bots_run_three_batches_to_the_analysis(tmp_path):
    rehearse = runpy.run_path(str(EXAMPLES / "otree" / "rehearse.py"))["rehearse"]
    data, result = rehearse(program("otree"), tmp_path)
    recorded = data.groupby(["wave", "arm"]).probability.first().unstack()
    assert_allclose(recorded.sum(axis=1), [1, 1, 1])
    assert len(data) == 180 and recorded.story[3] > 0.6
    assert result.method == "randomization" and result.table.p.min() < 0.05
