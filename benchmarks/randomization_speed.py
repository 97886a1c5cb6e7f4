"""The work for which users wait longest, in CPU seconds on one core, against another release.

python benchmarks/randomization_speed.py [--against PYTHON_FOLDER] [a word of the rows' names]
"""

import argparse
import os
import subprocess
import sys
import time

import numpy as np

import bbandits
from timing import seconds


def analysis(means, batch, size, **design):
    """The default report of one experiment whose design is stated."""
    data = bbandits.sim(means, batch=batch, size=size, seed=1, **design).to_frame()
    return lambda: bbandits.analyze(data, nograph=True, threads=1, **design).report()


def rates(arms):
    return np.linspace(0.1, 0.2, arms).tolist()


ROWS = {
    "30 arms, 10 batches of 1,000": lambda: analysis(
        rates(30), 10, 1000, thompson=True, clipping=0.01
    ),
    "100 arms, 10 batches of 1,000": lambda: analysis(
        rates(100), 10, 1000, thompson=True, clipping=0.002
    ),
    "2,000 batches of one unit": lambda: analysis([0.3, 0.35], 2000, 1, thompson=True),
    "100,000 amounts, 3 arms": lambda: analysis([1, 1.02, 1.01], 10, 10_000, greedy=True, eps=0.3),
    "power of the randomization test, two arms": lambda: (
        lambda: bbandits.power(
            [0.5, 0.56], thompson=True, method="randomization", seed=1, threads=1
        ).report()
    ),
    "one run of 25,000 batches": lambda: (
        lambda: bbandits.sim([0.5, 0.6], thompson=True, batch=25_000, size=4, seed=1).stored()
    ),
}


def timed(name, folder):
    """In a process of its own, whose libraries a small analysis has loaded."""
    environment = os.environ | ({"PYTHONPATH": folder} if folder else {})
    command = [sys.executable, __file__, "--row", name]
    return float(subprocess.check_output(command, env=environment))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--against", help="the python/ folder of another release")
    parser.add_argument("--row", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.row:
        analysis([0.3, 0.4], 2, 20, thompson=True)()
        print(seconds(ROWS[given.row](), 1, time.process_time))
        sys.exit()
    for name in (name for name in ROWS if given.word in name):
        own, other = timed(name, None), given.against and timed(name, given.against)
        rest = f" {other:.1f} | {other / own:.1f} |" if other else ""
        print(f"| {name} | {own:.2f} |{rest}", flush=True)
