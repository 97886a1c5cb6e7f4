"""The speed of the exact tree search, against your own build of fastpolicytree if you name it."""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from bbandits.inference.cuts import cuts_of
from bbandits.inference.tree_search import Variable, arms_of, best_tree
from timing import seconds

# Rows, covariates, their values, arms, depth
ROWS = [(10_000, 30, 2, 3, 2), (10_000, 30, 10, 3, 2), (10_000, 60, 2, 2, 3), (5000, 10, 8, 4, 3)]


def ours(x, scores, depth):
    """From the covariates' own values to the best tree's sum of scores."""
    weight = np.ones(len(x))
    cuts = [cuts_of("", column, weight, 32) for column in x.T]
    variables = [Variable(c.levels(v), c.answers) for c, v in zip(cuts, x.T, strict=True)]
    arms = arms_of(best_tree(variables, scores, weight, depth, 1), variables)
    return scores[np.arange(len(x)), arms].sum()


def theirs(program, x, scores, depth):
    """Its processor time, less that of a run which only reads the file, and its sum."""
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder) / "data.txt", np.hstack([x, scores])
        header = " ".join(f"c{j}" for j in range(table.shape[1]))
        np.savetxt(path, table, "%.10g", header=header, comments="")
        printed = []

        def run(depth):
            command = [program, path, str(scores.shape[1]), "--depth", str(depth)]
            printed.append(subprocess.run(command, capture_output=True, text=True, check=True))

        def clock():
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        reading, whole = (seconds(partial(run, each), 3, clock) for each in (0, depth))
    return whole - reading, float(re.search(r"Reward: (\S+)", printed[-1].stdout)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpt", nargs="?", type=Path, help="the program that its Makefile builds")
    program, rng = parser.parse_args().fpt, np.random.default_rng(1)
    for rows, covariates, values, arms, depth in ROWS:
        x = np.asfortranarray(rng.integers(values, size=(rows, covariates)), float)
        scores = rng.normal(size=(rows, arms)) + (x[:, :arms] >= values / 2) / 4
        time_taken = seconds(partial(ours, x, scores, depth), 3, time.process_time)
        line = f"{rows:,} rows, {covariates} covariates of {values} values, {arms} arms, "
        line += f"depth {depth}: {time_taken:.3f} s"
        if program:
            other, total = theirs(program, x, scores, depth)
            assert np.isclose(total, ours(x, scores, depth), rtol=1e-5)
            line += f", {other / time_taken:.1f} times as fast, with the same optimum"
        print(line, flush=True)


if __name__ == "__main__":
    main()
