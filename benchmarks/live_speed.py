"""Live commands: targeting, and large files against pandas and against another release."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bbandits
from bbandits.io.column import Column
from bbandits.io.source import as_table
from bbandits.io.write import save
from timing import load_ssc, seconds

BATCHES = 5
EXPORT = {"reward": 2, "chosen_arm": 10, "batch": 5, "site": 50}


def before_the_last_batch(path, rows, binary):
    """The dearest update: it checks every earlier batch before it assigns its own."""
    rng = np.random.default_rng(1)
    roster = pd.DataFrame({"id": np.arange(rows), "site": rng.integers(50, size=rows)})
    options = {"arms": 3, "batches": BATCHES, "exploration_phase": BATCHES - 2, "seed": 1}
    frame = bbandits.initialize(roster, id="id", strata="site", **options).to_frame()
    outcomes = (rng.random(rows) < 0.3) * 1.0 if binary else rng.normal(size=rows)
    frame["reward"] = np.where(frame.chosen_arm.notna(), outcomes, np.nan)
    model = "bernoulli" if binary else "normal"
    result = bbandits.update(frame, thompson=True, distribution=model)
    table = as_table(result.to_frame())
    known = np.where(np.isnan(table.column("chosen_arm").values), np.nan, outcomes)
    save(table.with_columns([Column("reward", known)]), path, replace=True)


def cpu(work, repeats=1):
    return seconds(work, repeats=repeats, clock=time.process_time)


def compare(folder, binary):
    trial, small, copy = (folder / f"{name}.dta" for name in ("trial", "small", "copy"))
    before_the_last_batch(trial, 1_000_000, binary)
    before_the_last_batch(small, 100_000, binary)
    pandas = cpu(lambda: pd.read_stata(trial).to_stata(copy, version=118, write_index=False))
    update = cpu(lambda: bbandits.update(trial, saving=copy, replace=True))
    large = cpu(lambda: bbandits.update(trial, verify=True))
    tenth = cpu(lambda: bbandits.update(small, verify=True), repeats=3)
    print(f"{'0/1' if binary else 'Continuous'} outcomes, a million rows")
    print(f"  update: {update / pandas:.2f} times pandas ({update:.1f} s against {pandas:.1f} s)")
    print(f"  verify: {large / tenth:.1f} times as long as on a tenth of the rows ({large:.1f} s)")


WORKBOOK = """
import sys, time
import bbandits, openpyxl, pandas
start = time.process_time()
bbandits.initialize(sys.argv[1], id="id", strata="site", seed=1, saving=sys.argv[2], replace=True)
middle = time.process_time()
bbandits.update(sys.argv[2], thompson=True)
print(middle - start, time.process_time() - middle)
"""


def workbook_seconds(folder, source):
    """Of initialize and of update, with the package in that folder."""
    files = [str(folder / name) for name in ("roster.xlsx", "trial.xlsx")]
    environment = os.environ | {"PYTHONPATH": str(source)}
    printed = subprocess.check_output([sys.executable, "-c", WORKBOOK, *files], env=environment)
    return np.array(printed.split(), float)


def workbooks(folder, other):
    rng, own = np.random.default_rng(1), Path(bbandits.__file__).parents[1]
    for rows in (10_000, 100_000):
        people = {"id": [f"P{i}" for i in range(rows)], "site": rng.choice(list("abcde"), rows)}
        people |= {"name": [f"Name {i}" for i in range(rows)], "age": rng.integers(18, 90, rows)}
        save(as_table(people), folder / "roster.xlsx", replace=True)
        times = workbook_seconds(folder, own)
        print(f"A workbook of {rows:,} rows: initialize {times[0]:.2f} s, update {times[1]:.2f} s")
    if other:
        ratios = workbook_seconds(folder, other) / times
        print(f"  {ratios[0]:.1f} and {ratios[1]:.1f} times as fast as the other copy")


PEAK = """
import sys
import bbandits
bbandits.update(sys.argv[1], thompson=True, clipping=0.005, saving=sys.argv[2], replace=True)
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def memory(folder, other):
    """Each copy updates a table that it has set up itself. Only Linux tells the peak this way."""
    start = (
        "import sys, numpy, bbandits; "
        "t = bbandits.initialize({'id': range(500_000)}, arms=50, batches=5, seed=1).to_frame(); "
        "t['reward'] = (t.id % 3 == 0).astype(float).where(t.chosen_arm.notna()); "
        "bbandits.update(t, verify=True).save(sys.argv[1], replace=True)"
    )
    for suffix in ("dta", "csv", "parquet"):
        files, peaks = [str(folder / f"{name}.{suffix}") for name in ("large", "next")], []
        for source in filter(None, (Path(bbandits.__file__).parents[1], other)):
            environment = os.environ | {"PYTHONPATH": str(source)}
            subprocess.run([sys.executable, "-c", start, *files], env=environment, check=True)
            printed = subprocess.check_output([sys.executable, "-c", PEAK, *files], env=environment)
            peaks.append(f"{int(printed) / 1024:,.0f} MB")
        print(f"An update of 500,000 units with 50 arms in .{suffix}: {' against '.join(peaks)}")


def targeting(ssc):
    """In replications of the SSC package's Thompson study, or without a copy in seconds."""
    unit = 1
    if ssc:
        study = load_ssc(ssc).simulation_thompson
        unit = cpu(lambda: study(50, np.array([0.5, 0.5]), 25, 100), 3) / 50
    rng = np.random.default_rng(1)
    export = {name: rng.integers(top, size=15_000) for name, top in EXPORT.items()}
    live = cpu(lambda: bbandits.next(export, strata="site", targeted=True, clipping=0.01), 3)
    design = {"targeted": True, "batch": 8, "size": 400, "monte_carlo": True, "threads": 1}
    means = [[0.15, 0.3, 0.15], [0.15, 0.15, 0.3]] * 2
    study = cpu(lambda: bbandits.sim(means, n=5000, seed=1, **design).stored(), 3) / 5000
    print(f"Targeted probabilities for 50 strata and 10 arms: {live / unit:.3g}")
    print(f"A targeted replication of 4 strata, 3 arms and 8 batches: 1/{unit / study:,.0f}")


def moderators(rows=100_000):
    """The third of four batches is assigned, in memory."""
    rng = np.random.default_rng(1)
    roster = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x")
    times = []
    for more in ({}, {"moderators": list(roster)}):
        options = {"policy": "linear", "distribution": "normal", **more}
        table = bbandits.initialize(roster, arms=8, batches=4, seed=1).to_frame()
        for batch in (1, 2):
            table["reward"] = (table.x0 * table.chosen_arm + table.x1).where(table.batch <= batch)
            table["reward"] += np.sin(np.arange(rows))
            update = partial(bbandits.update, table, **options)
            table = update().to_frame()
        times.append(seconds(update, 3, time.process_time))
    print(f"An update of {rows:,} units, 8 arms, 20 moderators: {times[1] / times[0]:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="python/ folder of another release")
    parser.add_argument("--ssc", type=Path, help="folder with your copy of the SSC package")
    arguments = parser.parse_args()
    other = arguments.other
    targeting(arguments.ssc)
    moderators()
    with tempfile.TemporaryDirectory() as name:
        if sys.platform == "linux":
            memory(Path(name), other)
        workbooks(Path(name), other)
        for binary in (True, False):
            compare(Path(name), binary)
