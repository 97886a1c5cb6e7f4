import os

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bbandits
from bbandits.cli import main
from bbandits.io import delimited
from bbandits.io.column import Column
from bbandits.io.source import as_table
from bbandits.io.write import save
from live.helpers import arms_by_key, finished, observed, refusal, roster, started, updated


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def observe(path):
    table = as_table(path)
    save(
        table.with_columns([Column("reward", observed(table.to_frame()).reward.to_numpy())]),
        path,
        replace=True,
    )


@pytest.mark.parametrize("suffix", ["csv", "dta", "xlsx", "parquet"])
def test_the_command_line_runs_the_experiment_that_python_runs(suffix, capsys):
    save(as_table(roster()), f"roster.{suffix}")
    trial = f"trial.{suffix}"
    main(f"initialize roster.{suffix} --id id --strata site --seed 1 --saving {trial}".split())
    for options in ("--thompson --clipping 0.1", "reward chosen_arm_numeric batch"):
        observe(trial)
        main(["update", trial, *options.split()])
    main(["update", trial, "--verify"])
    assert "Verified: 120 assignments" in capsys.readouterr().out
    frame = as_table(trial).to_frame()
    assert arms_by_key(frame) == arms_by_key(
        finished(started(strata="site"), thompson=True, clipping=0.1)
    )
    assert frame.id.tolist() == roster().id.tolist()
    assert as_table(f"roster.{suffix}").names == ["id", "site", "school"]


def test_a_trip_through_pandas_csv_and_excel_changes_no_arm():
    design = {"cluster": "school", "batches": 4}
    frame = observed(updated(observed(started(**design)), thompson=True))
    frame.to_csv("trip.csv", index=False, float_format="%.7g")
    frame = observed(updated(pd.read_csv("trip.csv")))  # the id 007 is now 7
    frame.to_excel("trip.xlsx", index=False)
    frame = updated(pd.read_excel("trip.xlsx"))
    assert arms_by_key(frame) == arms_by_key(finished(started(**design), thompson=True))


def test_the_users_frame_is_untouched_and_its_columns_come_back():
    people = roster(12).assign(
        day=pd.date_range("2027-01-01", periods=12),
        kind=pd.Categorical(list("zyx") * 4, list("zyx")),
        gap=pd.array([None, *range(11)], "Int16"),
    )
    people.index = people.index[::-1].rename("line")
    before = people.copy()
    first = bbandits.initialize(people, id="id", strata="kind", seed=1, excel="a").to_frame()
    kept = first.copy()
    second = updated(first, greedy=True, excel="b", keep="kind")
    pd.testing.assert_frame_equal(people, before)
    pd.testing.assert_frame_equal(first, kept)
    pd.testing.assert_frame_equal(second[before.columns], before)
    assert second.dtypes.equals(first.dtypes)
    assert as_table("b.xlsx").column("kind").values[0] == "z"
    updated(first, verify=True, excel="c", excel_all=True)
    assert as_table("c.xlsx").to_frame().loc[0, ["line", "kind"]].tolist() == [11, "z"]


def test_labels_and_formats_of_a_dta_file_stay():
    site = Column("site", np.arange(30.0) % 2, "Where", {0: "North", 1: "South"}, True, "%3.0f")
    save([site], "trial.dta")
    bbandits.initialize("trial.dta", replace=True)
    bbandits.update("trial.dta", greedy=True)
    after = as_table("trial.dta").column("site")
    assert (after.label, after.value_labels, after.format) == ("Where", site.value_labels, "%3.0f")
    assert all(column.label for column in as_table("trial.dta").columns())


def test_the_workbook_holds_ids_as_text_and_can_be_updated(folder):
    (folder / "O'Neil new trial").mkdir()
    path = "O'Neil new trial/ledger.xlsx"
    people = pd.DataFrame({"id": ["=1+1", "007", "7", "Zoë, 3", "a", "b"]})
    frame = bbandits.initialize(people, id="id", seed=1).to_frame()
    frame = updated(frame, greedy=True, excel=path, excel_all=True)
    cells = [row[0] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(x, "s") for x in people.id]
    assert "replace" in refusal(bbandits.update, frame, excel=path, code=602)
    bbandits.update(frame, verify=True, excel=path, excel_all=True, replace=True)
    assert arms_by_key(bbandits.update(path).to_frame()) == arms_by_key(updated(frame))


def test_nothing_is_overwritten_unasked(folder):
    roster().to_csv("roster.csv", index=False)
    bbandits.initialize("roster.csv", saving="trial.xlsx")
    before = contents(folder)
    refusal(bbandits.initialize, "roster.csv", code=198)
    refusal(bbandits.initialize, "roster.csv", saving="roster.csv", code=602)
    refusal(bbandits.initialize, "roster.csv", saving="trial.xlsx", code=602)
    refusal(bbandits.initialize, "trial.xlsx", replace=True, code=110)
    refusal(bbandits.update, "trial.xlsx", greedy=True, saving="roster.csv", code=602)
    refusal(bbandits.update, "trial.xlsx", greedy=True, excel="trial", replace=True, code=198)
    bbandits.update("trial.xlsx", verify=True)
    bbandits.update("trial.xlsx", greedy=True, saving="next.csv")
    assert contents(folder).items() > before.items()


def test_a_failure_in_mid_write_leaves_every_file_as_it_was(folder, monkeypatch):
    started().to_csv("trial.csv", index=False)
    before = contents(folder)

    def full_disk(path, *arguments):
        path.write_text("id,si")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(delimited, "_write", full_disk)
    message = refusal(bbandits.update, "trial.csv", greedy=True, excel="field", code=603)
    assert message == "cannot write trial.csv: No space left on device"
    assert contents(folder) == before


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize("name", ["field.xlsx", "trial.csv"])
def test_if_either_file_is_locked_neither_changes(folder, monkeypatch, name, exported_before):
    started(excel="field" if exported_before else None).to_csv("trial.csv", index=False)
    before, rename = contents(folder), os.replace

    def locked(source, target):
        if target == folder / name:
            raise PermissionError(13, "Permission denied")
        rename(source, target)

    monkeypatch.setattr(os, "replace", locked)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    refusal(bbandits.update, "trial.csv", greedy=True, excel="field", replace=True, code=603)
    assert contents(folder) == before


def test_a_file_that_someone_saves_meanwhile_is_not_overwritten(folder, monkeypatch):
    started().to_csv("trial.csv", index=False)
    write = delimited._write

    def meanwhile(*arguments):
        observed(started()).to_csv("trial.csv", index=False)
        write(*arguments)

    monkeypatch.setattr(delimited, "_write", meanwhile)
    assert "another program" in refusal(bbandits.update, "trial.csv", greedy=True, code=603)
    assert pd.read_csv("trial.csv")[["reward", "chosen_arm"]].count().tolist() == [40, 40]


def test_outcomes_that_exist_only_in_the_workbook_are_not_overwritten(folder):
    frame = started(excel="field", excel_all=True)
    observe("field.xlsx")
    before, options = contents(folder), {"greedy": True, "excel": "field", "replace": True}
    message = refusal(bbandits.update, frame, **options, code=602)
    assert "outcomes that the table lacks, in its rows 2, 3" in message
    assert contents(folder) == before
    bbandits.update(observed(frame), **options)
    assert len(as_table("field.xlsx")) == 80


def test_a_read_only_folder_can_be_verified_but_not_updated(folder, monkeypatch):
    started().to_csv("trial.csv", index=False)
    folder.chmod(0o555)
    try:
        if os.access(folder, os.W_OK):  # as an administrator may, whatever the mode
            monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & 0o200)
        assert "read-only" in refusal(bbandits.update, "trial.csv", greedy=True, code=603)
        assert bbandits.update("trial.csv", verify=True)["N_assigned"] == 40
    finally:
        folder.chmod(0o755)
