"""What passes between Stata and Python, and in how many calls: each call into sfi is dear."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bbandits
from bbandits.cli import main
from bbandits.testing import Stata

ROSTER = "set obs {n}\ngenerate id = _n\n"
STARTED = ROSTER + "bbandits_initialize, id(id)\nreplace reward = mod(id, 2) if batch == 1"
JOBS = {
    "bbandits_sim 1 2, size({n}) probabilities": "",
    "bbandits_sim 1 2, monte_carlo n({n})": "",
    "bbandits reward chosen_arm batch": "bbandits_sim 1 2, size({n})",
    "bbandits_power, pilot(reward chosen_arm) n(50)": "bbandits_sim 1 2, size({n})",
    "bbandits_initialize, id(id)": ROSTER,
    "bbandits_update reward chosen_arm batch, thompson": STARTED,
    "bbandits_next reward chosen_arm batch, greedy": "bbandits_sim 1 2, size({n})",
    "bbandits_race ucb, runs(5) steps({n})": "",
    "bbandits_fit choice reward, id(id) frame(fits, replace)": (
        "bbandits_fit, simulate people({n}) trials(20)"
    ),
}


@pytest.mark.parametrize("line", JOBS)
def test_ten_times_the_rows_take_no_more_calls(stata, line):
    def calls(n):
        stata.run(f"clear\n{JOBS[line]}".format(n=n))
        stata.run(line.format(n=n))
        # Polls and progress dots go with the time taken, and printed lines with the notes.
        return sum(
            count for name, count in stata.sfi_calls.items() if not name.startswith("SFIToolkit")
        )

    assert calls(60) >= calls(600) > 0


def test_dates_keep_their_format_on_the_way_in_and_out(stata):
    stata.run("set obs 2\ngenerate day = 23000 + _n\nformat day %tdCCYY-NN-DD")
    stata.run(
        "python: import sfi, dataclasses; from bbandits.stata import dataset; "
        "day = dataset.StataTable().column('day'); "
        "dataset.add(sfi.Data, dataclasses.replace(day, name='copy'))"
    )
    assert stata.variables["copy"].format == "%tdCCYY-NN-DD"


@pytest.mark.parametrize(("keys", "kept"), [("id", "id"), ("batch chosen_arm id", "batch")])
def test_an_update_leaves_no_sort_order_that_is_untrue(stata, keys, kept):
    stata.run(STARTED.format(n=60) + f"\nsort {keys}")
    order = list(stata.data.id)
    stata.run("bbandits_update reward chosen_arm batch, thompson\nglobal keys : sortedby")
    assert stata.globals == {"keys": kept} and list(stata.data.id) == order


def test_batches_that_are_dates_show_as_dates(stata):
    days = pd.to_datetime(["2027-03-01", "2027-03-08"]).repeat(4)
    stata.use(pd.DataFrame({"y": range(8), "arm": [0, 1] * 4, "day": days}))
    stata.run("assert day == 24531 in 1\nbbandits y arm day")
    assert "2027-03-08" in stata.graphs["ShareByBatch"]


@pytest.mark.parametrize("name", ["`t'", "`t'_2", "ST_1a2c_000001.tmp", "plain"])
def test_saving_writes_the_file_that_use_will_read(stata, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    stata.run(f'tempfile t\nbbandits_power 1 2, n(9) saving("{name}")')
    stata.run(f'bbandits_power 1 2, n(9) saving("{name}", replace)\nuse "{name}"')
    assert "power" in stata.data and "kept" not in stata.output


def test_saving_says_where_an_earlier_file_of_outcomes_is_kept(
    stata, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    stata.run("bbandits_sim 1 2, batch(3)\nsave trial")
    earlier = (tmp_path / "trial.dta").read_bytes()
    stata.run("bbandits reward chosen_arm batch, nograph saving(trial, replace)")
    kept = stata.output.split("is kept as ")[1].strip()
    assert Path(kept).read_bytes() == earlier

    again = bbandits.sim([1, 2]).save(kept, replace=True)
    assert again.backup.read_bytes() == earlier
    main(["power", "1", "2", "--n", "9", "--saving", str(again.backup), "--replace"])
    assert Path(capsys.readouterr().out.split("is kept as ")[1].strip()).read_bytes() == earlier


BATCH_JOB = """
import sys
from bbandits.testing import Stata
assert sys.getfilesystemencoding() == "ascii"
with Stata() as stata:
    for suffix in ("dta", "csv", "xlsx", "parquet", "tex"):
        stata.run(f"bbandits_power 1 2, n(9) saving(r\\xe9sultats.{suffix})")
        assert f"Jos\\xe9/r\\xe9sultats.{suffix}" in stata.output
    stata.run("set obs 30\\ngenerate id = _n\\nbbandits_initialize, id(id) excel(\\xe9quipe.xlsx)")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there can file names be ASCII")
def test_an_accented_path_in_a_batch_job(tmp_path):
    (folder := tmp_path / "José").mkdir()
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run(
        [sys.executable, "-c", BATCH_JOB], cwd=folder, env=os.environ | plain, check=True
    )
    assert sorted(path.stem for path in folder.iterdir()) == ["résultats"] * 5 + ["équipe"]


LARGE = [
    "bbandits_sim .2 .3, thompson monte_carlo n(300) superiority(.9) nograph",
    "bbandits_sim 1 2, attrition(.2) probabilities",
    "bbandits_race ucb greedy, runs(2) steps(9) nograph",
    "bbandits_power 1 2, policy(greedy uniform) n(9) frame(table)\nframe change table",
]


@pytest.mark.parametrize("line", LARGE)
def test_a_large_table_goes_through_a_file_and_arrives_the_same(line, monkeypatch):
    def arrived(cells_for_a_file):
        with Stata() as stata:
            stata.run("python: import bbandits.stata.dataset")
            monkeypatch.setattr("bbandits.stata.dataset._CELLS_FOR_A_FILE", cells_for_a_file)
            stata.run(f"set seed 1\n{line}")
            kinds = [(x.type, x.label, x.value_label) for x in stata.variables.values()]
            stores = stata.sfi_calls["Data.store"] + stata.sfi_calls["Frame.store"]
            return stata.data, (kinds, stata.value_labels, stata.changed), stores

    by_sfi, by_file = arrived(10**9), arrived(1)
    pd.testing.assert_frame_equal(by_sfi[0], by_file[0], check_exact=True)
    assert by_sfi[1] == by_file[1] and by_sfi[2] > by_file[2] == 0


def test_without_room_for_that_file_sfi_takes_the_table(stata, monkeypatch):
    def full_disk(columns, path):
        raise OSError("No space left on device")

    monkeypatch.setattr("bbandits.io.dta.write_dta", full_disk)
    stata.run("bbandits_sim 1 2, size(2000)\nassert _N == 50000")


def test_the_stand_ins_append_reads_what_pandas_reads(stata, tmp_path):
    frame = pd.DataFrame({"x": [0.5, None], "n": pd.array([None, 7], "Int16"), "s": ["é", ""]})
    frame["arm"], frame["essay"] = pd.Categorical(["b", "a"]), ["a" * 3000, "b"]
    frame.to_stata(tmp_path / "a.dta", write_index=False, version=118)
    stata.run(f'use "{tmp_path}/a"')
    used, labels = stata.data, stata.value_labels
    stata.run(f'clear\nappend using "{tmp_path}/a"')
    assert stata.data.equals(used) and stata.value_labels == labels
