"""Tables of format version 1, against release 1 itself, on random experiments in every file format.

python validation/live_release1.py FOLDER [experiments]

FOLDER is the python/ folder of your own copy of release 1. It runs each experiment alone. This
release then takes every one of its tables a batch further, and release 1 verifies the result.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import bbandits

SUFFIXES = ("csv", "dta", "parquet", "xlsx")
POLICIES = [
    {"thompson": True, "clipping": 0.02, "decay": 0.9},
    {"greedy": True, "epsilon": 0.2},
    {"greedy": True, "minimize": True},
    {"policy": "exploration", "maximize": True},
    {"policy": "softmax", "temperature": 0.3},
    {"policy": "ucb", "bonus": 0.2},
    {"policy": "uniform"},
    {"policy": "thompson", "control": 0.3, "seed": 5},
    {"sae": True, "control": 0},
    {"sae": True, "control": 0, "active_arms": [0, 1]},
    {},
]


def read(path):
    reader = {"dta": "stata", "xlsx": "excel"}.get(path.suffix[1:], path.suffix[1:])
    return getattr(pd, f"read_{reader}")(
        path, **{"engine": "calamine"} if reader == "excel" else {}
    )


def roster(rng):
    units, arms = int(rng.integers(40, 130)), int(rng.integers(2, 5))
    school = np.sort(rng.integers(units // 3, size=units))
    frame = pd.DataFrame({"id": [f"P {i}" for i in range(units)], "school": school})
    frame["site"] = np.array(["north", "south", "Zoë", "7"])[school % 4]
    options = {"arms": arms, "seed": int(rng.integers(1000))}
    for name, column in (("id", "id"), ("strata", "site"), ("cluster", "school")):
        if rng.random() < 0.5:
            options[name] = column
    kind = rng.choice(["plain", "plain", "sae", "history"])
    if kind == "history":
        frame["wave"] = 1 + school * 4 // (school.max() + 1)
        frame["a"] = np.where(frame.wave == 1, pd.factorize(school)[0] % arms, np.nan)
        return frame.assign(y=np.nan), options | {"history": "y a wave"}
    return frame, options | {"batches": 4, "sae": kind == "sae"}


def options_of(number, step):
    rng = np.random.default_rng([number, step])
    model = "bernoulli" if number % 3 == 0 else "normal"
    policy = POLICIES[rng.integers(len(POLICIES) - (step == 0))]
    return policy | {"distribution": model, "amend": True}


def run(folder, number):
    """Under release 1. Outcomes are late, corrected, and of one decimal, so that means tie."""
    rng, suffix = np.random.default_rng(number), SUFFIXES[number % 4]
    frame, options = roster(rng)
    table = bbandits.initialize(frame, **options).to_frame()
    for step in range(6):
        draw = rng.random(len(table))
        outcome = [1.0 * (draw < 0.4), rng.integers(1, 4, len(draw)) / 10, 50 * draw][number % 3]
        due = rng.random(len(table)) < np.where(table.reward.isna(), 0.8, 0.02)
        table["reward"] = table.reward.mask(due & table.chosen_arm.notna(), outcome)
        if table.chosen_arm.notna().all():
            break
        before, after = (folder / f"{number}_{step}_{x}.{suffix}" for x in ("before", "after"))
        bbandits.update(table, **options_of(number, step))  # it must be possible
        _save(table, before)
        table = bbandits.update(before, saving=after, **options_of(number, step)).to_frame()


def _save(table, path):
    if path.suffix == ".dta":
        table.to_stata(path, version=118, write_index=False)
    else:
        getattr(table, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, index=False)


def compare(before):
    number, step = map(int, before.name.split("_")[:2])
    after, ours = (before.with_name(before.name.replace("before", x)) for x in ("after", "ours"))
    bbandits.update(after, verify=True)
    result = bbandits.update(before, saving=ours, **options_of(number, step))
    bbandits.update(ours, verify=True)
    theirs, table = read(after), read(ours)
    agree = np.allclose(*(x.filter(like="p_arm") for x in (theirs, table)), equal_nan=True)
    if result["format"] == 2:
        ours.unlink()
        return (
            "a tie that release 1 breaks: moved to version 2" if not agree else "MOVED NEEDLESSLY"
        )
    same = (
        agree
        and np.array_equal(theirs.chosen_arm, table.chosen_arm, equal_nan=True)
        and list(theirs) == list(table)
    )
    return "the same arms" if same else f"OTHER ARMS: {before.name}"


def under(source, *arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": source}, check=True)


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        for number in range(int(sys.argv[3])):
            try:
                run(Path(sys.argv[2]), number)
            except bbandits.InputError:
                continue  # such as a roster that is too small for sae
    elif sys.argv[1] == "--verify":
        print(len([bbandits.update(x, verify=True) for x in Path(sys.argv[2]).glob("*_ours.*")]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            under(sys.argv[1], "--run", folder, next(iter(sys.argv[2:]), 200))
            for verdict, count in Counter(map(compare, Path(folder).glob("*_before.*"))).items():
                print(f"{count} updates: {verdict}")
            print("Of our tables, release 1 verifies:", end=" ", flush=True)
            under(sys.argv[1], "--verify", folder)
