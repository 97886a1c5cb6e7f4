"""What the front ends do when the surroundings fail them: a library, a pipe, a cluster, time."""

import itertools
import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

import bbandits
from bbandits import progress
from bbandits.cli import main
from bbandits.testing import Stata, StataError

BROKEN_LIBRARY = """
import json, sys
from bbandits.testing import Stata, StataError
folder, library, setting, line = sys.argv[1:]
with Stata() as stata:
    stata.run(setting)
    for name in list(sys.modules):
        if name.partition(".")[0] == library:
            del sys.modules[name]
    sys.path.insert(0, folder)
    try:
        stata.run(line)
    except StataError as error:
        print(json.dumps([error.rc, error.message]))
    stata.run("assert _N == 30")
"""
ROSTER = "set obs 30\ngenerate id = _n"


@pytest.mark.parametrize(
    ("library", "error", "line"),
    [
        ("numpy", "ImportError", "bbandits_sim 1 2, clear"),
        ("scipy", "ValueError", "bbandits_sim .1 .2, thompson clear"),
        ("pyarrow", "OSError", "bbandits_power 1 2, n(9) saving(table.parquet)"),
    ],
)
def test_a_library_that_does_not_load_is_named_without_a_traceback(tmp_path, library, error, line):
    module = tmp_path / "broken" / library / "__init__.py"
    module.parent.mkdir(parents=True)
    module.write_text(f"raise {error}('DLL load failed')")
    program = [sys.executable, "-c", BROKEN_LIBRARY, "broken", library, ROSTER, line]
    rc, message = json.loads(subprocess.check_output(program, cwd=tmp_path))
    assert rc == 498 and "Traceback" not in message
    assert f"the library {library}, which does not load: DLL load failed" in message
    assert message.endswith("\n    bbandits_setup")


def test_a_fault_of_our_own_is_not_blamed_on_a_library(stata):
    with pytest.raises(StataError, match="Traceback"):
        stata.run("python: import bbandits.stata; bbandits.stata.run('no_such_command')")


@pytest.fixture
def each_look_at_the_clock_takes(monkeypatch):
    def take(seconds):
        clock = SimpleNamespace(monotonic=itertools.count(0, seconds).__next__)
        monkeypatch.setattr(progress, "time", clock)

    return take


@pytest.mark.parametrize(
    ("notices_break", "about_break"), [(True, "Break stops it"), (False, "Break may not stop it")]
)
def test_a_job_of_minutes_says_so_once_at_its_start(
    each_look_at_the_clock_takes, notices_break, about_break
):
    each_look_at_the_clock_takes(0.5)
    with Stata(notices_break=notices_break) as stata:
        stata.run("bbandits_sim 1 2, batch(300) size(2)")
        assert "This will take roughly" in stata.output[:50]
        assert stata.output.count(about_break) == 1
        stata.run("bbandits_sim 1 2, batch(10)")
        assert "minute" not in stata.output


def test_so_it_does_in_python_without_a_terminal(each_look_at_the_clock_takes, capsys):
    each_look_at_the_clock_takes(0.5)
    bbandits.sim([1, 2], batch=300, size=2)
    assert re.fullmatch(r"This will take roughly \d+ minutes.\n", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("share", "seconds", "said"),
    [
        (1 / 301, 1, "This will take roughly 5 minutes."),
        (1 / 10801, 1, "This will take roughly 3 hours."),
        (0.1, 2, ""),
        (0.001, 0.5, ""),
        (0, 11, "This may take minutes."),
    ],
)
def test_the_forecast(share, seconds, said):
    assert progress.Forecast().sentence(share, seconds) == said


def test_a_stata_without_breakerror_finishes_the_job():
    with Stata(notices_break=False) as stata:
        stata.press_break()
        stata.run("bbandits_sim 1 2, monte_carlo n(50) nograph")
        assert len(stata.data) == 50


def test_advice_is_spelt_for_the_command_line(tmp_path):
    rows = [f"{-99 if k % 9 == 0 else k % 5 % 2},{k % 2},1" for k in range(90)]
    (tmp_path / "a.csv").write_text("\n".join(["y,arm,wave", *rows]))
    line = [sys.executable, "-m", "bbandits", "analyze", tmp_path / "a.csv", "y", "arm", "wave"]
    assert "add --missing -99," in subprocess.run(line, capture_output=True, text=True).stderr
    assert subprocess.run([*line, "--missing", "-99"], capture_output=True).returncode == 0


def test_a_reader_that_leaves_early_costs_no_file_and_no_traceback(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "bbandits", "sim", "1", "2", "--saving", tmp_path / "run.dta"]
    finished = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (finished.returncode, finished.stderr) == (0, b"")
    assert (tmp_path / "run.dta").exists()


@pytest.mark.parametrize(
    ("typed", "named"),
    [("sim 1 2 --sise 5", "--sise"), ("smi", "smi"), ("sim 1 2 --seed", "--seed")],
)
def test_a_usage_error_exits_with_status_1(typed, named):
    with pytest.raises(SystemExit) as error:
        main(typed.split())
    # Python prints an exit's text, and then gives status 1.
    assert error.value.code.startswith("error: ") and named in error.value.code


def test_a_dask_cluster_without_workers_says_so_and_carries_on_when_one_comes(monkeypatch):
    from distributed import Client, LocalCluster

    said = []
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", **settings) as cluster,
        Client(cluster) as client,
    ):
        monkeypatch.setattr(progress, "say", lambda text: (said.append(text), cluster.scale(1)))
        study = bbandits.sim([0, 1], monte_carlo=True, n=20, executor=client.get_executor())
    assert len(said) == 1 and "has no workers" in said[0]
    assert len(study.to_frame()) == 20
