"""No command destroys outcomes or assignments, and none leaves a file half written."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.cli import main
from bbandits.errors import InputError
from bbandits.io import delimited
from bbandits.io.column import Column
from bbandits.io.write import save
from live.helpers import observed, refusal, started

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


@pytest.fixture(autouse=True)
def trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    observed(started()).to_csv("trial.csv", index=False)
    return tmp_path / "trial.csv"


def files():
    return sorted(os.listdir())


@pytest.mark.parametrize(
    "command",
    [
        "sim 1 2 --saving trial.csv --replace",
        "analyze trial.csv --saving trial.csv --replace",
        "update trial.csv --greedy",
        "initialize other.csv --saving trial.csv --replace",
    ],
)
def test_the_earlier_file_is_kept_and_named(trial, command, capsys):
    trial.with_name("other.csv").write_text("name\nAnn\nBo\nCy\n")
    before = trial.read_bytes()
    main(command.split())
    assert "kept as trial.backup1.csv" in capsys.readouterr().out
    assert trial.with_name("trial.backup1.csv").read_bytes() == before != trial.read_bytes()


@pytest.mark.parametrize("links", [True, False])
def test_each_update_has_its_own_way_back(monkeypatch, links):
    def no_links(*paths):
        raise PermissionError(1, "Operation not permitted")

    if not links:
        monkeypatch.setattr(os, "link", no_links)
    for _ in range(2):
        bbandits.update("trial.csv", greedy=True)
    assert [pd.read_csv(name).chosen_arm.count() for name in files()] == [40, 80, 120]


def test_results_replace_results_without_a_backup():
    result = bbandits.analyze("trial.csv")
    assert [result.save("table.csv", replace=True).backup for _ in range(2)] == [None, None]
    assert result.save("trial.csv", replace=True).backup.name == "trial.backup1.csv"


@posix
def test_permissions_are_those_of_a_plain_write(trial):
    group = 54321 if os.getuid() == 0 else os.getgroups()[-1]
    os.chown(trial, -1, group)
    trial.chmod(0o640)
    bbandits.update(trial, greedy=True, excel="field")
    trial.with_name("plain").touch()
    status = {name: (os.stat(name).st_mode & 0o777, os.stat(name).st_gid) for name in files()}
    assert status["trial.csv"] == status["trial.backup1.csv"] == (0o640, group)
    assert status["field.xlsx"] == status["plain"]


@pytest.mark.parametrize("lock", ["~$trial.csv", ".~lock.trial.csv#"])
def test_a_file_that_is_open_is_refused(trial, lock):
    trial.with_name(lock).touch()
    assert "it is open" in refusal(bbandits.update, trial, greedy=True, code=603)
    assert bbandits.update(trial, verify=True)["N_assigned"] == 40


def test_a_draft_that_cannot_be_removed_is_no_failure(trial, monkeypatch):
    def stuck(path):
        raise PermissionError(13, "Permission denied")

    trial.with_name(".~trial.0123abcd.csv.tmp").touch()
    monkeypatch.setattr(os, "remove", stuck)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    assert bbandits.update(trial, greedy=True)["N_assigned"] == 80


@posix
def test_a_killed_update_leaves_the_file_whole_and_the_next_one_tidies_up(trial):
    program = """
import os, signal, bbandits
from bbandits.io import delimited
def die(path, *rest):
    path.write_text("id,si")
    os.kill(os.getpid(), signal.SIGKILL)
delimited._write = die
bbandits.update("trial.csv", greedy=True)
"""
    before = trial.read_bytes()
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert trial.read_bytes() == before
    assert [name for name in files() if name[0] != "." or name.endswith(".csv")] == ["trial.csv"]
    bbandits.update(trial, greedy=True)
    assert files() == ["trial.backup1.csv", "trial.csv"]


@posix
def test_of_two_updates_at_once_one_wins(trial, monkeypatch):
    both, write = Barrier(2, timeout=60), delimited._write
    monkeypatch.setattr(delimited, "_write", lambda *call: (write(*call), both.wait()))

    def update(seed):
        try:
            return bbandits.update(trial, greedy=True, seed=seed)["seed"]
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        winner, loser = sorted(pool.map(update, (5, 6)), key=lambda x: isinstance(x, str))
    assert "saved by another program" in loser
    assert bbandits.update(trial, verify=True)["seed"] == winner
    assert files() == ["trial.backup1.csv", "trial.csv"]


@pytest.mark.parametrize("name", ["St12345.000001", "ST_1a2c_000001.tmp"])
def test_a_dta_file_is_written_at_an_exact_path(name):
    for _ in range(2):
        save([Column("estimate", np.array([0.5]))], name, replace=True, suffix=".dta")
    assert pd.read_stata(name).estimate.tolist() == [0.5] and files() == [name, "trial.csv"]


@pytest.mark.parametrize("denials", [3, 100])
def test_a_file_that_is_held_is_tried_again_for_two_seconds(trial, monkeypatch, denials):
    pauses, replace, before = [], os.replace, trial.read_bytes()

    def held(*paths):
        if len(pauses) < denials:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    monkeypatch.setattr("time.sleep", pauses.append)
    monkeypatch.setattr(os, "replace", held)
    if denials == 3:
        save([Column("a", np.ones(2))], trial, replace=True)
        assert trial.read_text().split() == ["a", "1", "1"]
    else:
        with pytest.raises(InputError, match="Access is denied"):
            save([Column("a", np.ones(2))], trial, replace=True)
        assert sum(pauses) == pytest.approx(2, abs=0.2)
        assert (os.listdir(), trial.read_bytes()) == (["trial.csv"], before)
