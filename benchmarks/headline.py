"""Simulation and power against the SSC package, as ratios from one run.

python benchmarks/headline.py [folder with your copy of the SSC package]
"""

import os
import subprocess
import sys
from functools import partial

import numpy as np

import bbandits
from bbandits.testing import Stata
from timing import load_ssc, seconds, ssc_folder

FIVE, TEN = [0.1, 0.15, 0.2, 0.25, 0.3], np.linspace(0.1, 0.3, 10).tolist()

# Name: means, Thompson or not, batch size, and our replications.
STUDIES = {
    "greedy study": ([1.0, 1.0], False, 100, 2_000_000),
    "greedy study of only 1,000": ([1.0, 1.0], False, 100, 1000),
    "Thompson study": ([0.5, 0.5], True, 100, 1_000_000),
    "Thompson study of only 1,000": ([0.5, 0.5], True, 100, 1000),
    "Thompson, 5 arms": (FIVE, True, 100, 200_000),
    "Thompson, 10 arms": (TEN, True, 100, 100_000),
    "greedy, batches of 10,000": ([1.0, 1.0], False, 10_000, 2_000_000),
    "Thompson, batches of 10,000": ([0.5, 0.5], True, 10_000, 1_000_000),
}
COLD_START = "from bbandits.testing import Stata\nwith Stata() as s: s.run('bbandits_sim 1 2')"


def ours(means, thompson, size, n, **options):
    """Seconds a replication, from the call to its statistics."""
    options |= {"thompson": thompson, "size": size, "n": n, "monte_carlo": True, "seed": 1}
    return seconds(lambda: bbandits.sim(means, **options).stored(), 3) / n


def theirs(ssc, means, thompson, size):
    n, means = (50 if size <= 100 else 3), np.array(means)
    if thompson:
        return seconds(lambda: ssc.simulation_thompson(n, means, 25, size), 3) / n
    return seconds(lambda: ssc.simulation_greedy(n, means, [1] * len(means), 0.1, 25, size), 3) / n


def row(name, own, other):
    def shown(time):
        return f"{time * 1e6:.2f} µs" if time < 1e-3 else f"{time * 1e3:,.1f} ms"

    rest = f"{shown(other)} | {other / own:,.{int(other < 100 * own)}f}" if other else "|"
    print(f"| {name} | {shown(own)} | {rest} |", flush=True)


def fresh_python(code):
    return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))


def random_numbers(runs=10_000):
    """A normal and a chi-square for each of 50 cells, and a uniform for each of 25 batches."""
    rng = np.random.Generator(np.random.SFC64(1))
    freedom = np.repeat([[94.0], [4.0]], runs, axis=1)

    def draw(spreads):
        for batch in range(25):
            rng.standard_normal((2, runs)), rng.random(runs)
            if batch < spreads:
                rng.chisquare(freedom)

    return seconds(lambda: draw(25)) / runs, seconds(lambda: draw(1)) / runs


def main(folder):
    ssc = folder and load_ssc(folder)
    print(f"{os.cpu_count()} cores\n| Work | bbandits | SSC package | Ratio |\n|---|--:|--:|--:|")
    for name, (means, thompson, size, n) in STUDIES.items():
        row(name, ours(means, thompson, size, n), ssc and theirs(ssc, means, thompson, size))
    row(
        "one run of a million rows",
        seconds(lambda: bbandits.sim([1, 2], size=40_000, seed=1).columns()),
        ssc and seconds(lambda: ssc.greedy_alg_k([1, 2], [1, 1], 0.1, 25, 40_000), 3),
    )
    imports = f"import sys; sys.path.append({os.path.dirname(__file__)!r}); import timing"
    row(
        "cold start to the end of `bbandits_sim 1 2`",
        fresh_python(COLD_START),
        ssc and fresh_python(f"{imports}; timing.load_ssc({str(folder)!r})"),
    )
    twenty = {"policy": ["greedy", "thompson"], "size": range(20, 201, 20), "seed": 1}
    row(
        "20 designs of 10,000, against one study of 1,000",
        seconds(lambda: bbandits.power([0.5, 0.56], **twenty), 2),
        ssc and 1000 * theirs(ssc, [1.0, 1.0], False, 100),
    )

    print()
    one = ours(*STUDIES["greedy study"], threads=1)
    every_cell, as_drawn = random_numbers()
    print(f"greedy on one thread: {one * 1e6:.2f} µs, {one / every_cell:.2f} times the random")
    print(f"  numbers of its cells, and {one / as_drawn:.2f} times the fewer that it draws")
    for name in ("greedy study", "Thompson study", "Thompson, 5 arms"):
        gain = ours(*STUDIES[name], threads=1) / ours(*STUDIES[name], threads=2)
        print(f"two cores against one, {name}: {gain:.2f}")
    with Stata() as stata:
        for name in ("greedy study", "Thompson study", "Thompson, 5 arms"):
            means, thompson, size, n = STUDIES[name]
            line = f"bbandits_sim {' '.join(map(str, means))}, monte_carlo n({n}) seed(1) clear"
            line += " thompson" * thompson
            own, alone = (seconds(partial(stata.run, line + x), 3) / n for x in ("", " threads(1)"))
            row(f"{name}, through the ado file", own, ssc and theirs(ssc, means, thompson, size))
            print(f"two cores against one, through the ado file: {alone / own:.2f}")
    few, many = (1000 * ours([1.0, 1.0], False, 100, 1000, batch=x) for x in (3000, 30_000))
    print(f"30,000 batches against 3,000: {many / few:.1f}")
    for thompson, means in ((False, [1, 1.15]), (True, [0.5, 0.56])):
        options = {"means": means, "thompson": thompson, "seed": 1}
        one_design = seconds(lambda o=options: bbandits.power(**o))
        solving = seconds(lambda o=options: bbandits.power(**o, power=0.8))
        print(f"solving for a size at {means}: {solving / one_design:.1f} designs")
    for distribution in ("bernoulli", "normal"):
        times = {
            policy: ours([0.5, 0.56], False, 100, 50_000, policy=policy, distribution=distribution)
            for policy in ("thompson", "greedy", "exploration", "softmax", "ucb", "uniform")
        }
        slowest = max(times, key=times.get)
        ratio = times[slowest] / times["thompson"]
        print(f"slowest on {distribution}: {slowest}, {ratio:.2f} times Thompson sampling")


if __name__ == "__main__":
    main(ssc_folder(__doc__))
