"""Checks races against a table of reference values: python validation/race_reference.py FILE

FILE is a CSV with the columns testbed, steps, policy, parameters, metric, value and se. A row is
met within 4 x sqrt(its se^2 + ours^2). The exit status is 1 if any row is missed.
"""

import argparse
import csv
import math
import re
import sys
from collections import defaultdict

from bbandits.engine.workers import Workers
from bbandits.races.notation import entrants_from
from bbandits.races.run import Race
from bbandits.races.tally import MEASURES
from bbandits.races.testbeds import Testbed

TOLERANCE = 4
COLUMNS = ("testbed", "steps", "policy", "parameters", "metric", "value", "se")
TESTBEDS = {
    "gaussian10": {"name": "gaussian", "arms": 10},
    "bernoulli10_uniform": {"name": "bernoulli", "arms": 10},
    "bernoulli2_0.9_0.5": {"name": "bernoulli", "arms": 2, "means": (0.9, 0.5)},
    "bernoulli10_uniform_shuffle1000": {"name": "shuffle", "arms": 10},
    "random_walk10_sd0.01": {"name": "walk", "arms": 10},
}
SHUFFLE_AT = 1000
AGENTS = {
    "epsilon_greedy": "greedy(eps({epsilon}) {step})",
    "optimistic_greedy": "greedy(eps(0) initial({initial}) {step})",
    "softmax": "softmax(temperature({temperature}))",
    "ucb1": "ucb(bonus({c}))",
    "ucb2": "ucb2(alpha({alpha}))",
    "thompson_beta": "thompson(prior({prior_a} {prior_b}))",
    "thompson_gaussian": "thompson(prior({prior_mean} {prior_sd}) sigma({noise_sd}))",
}
LOCKED = "share_locked_on_worse_arm"


def agent_of(row):
    typed = row["parameters"].replace("sqrt2", repr(math.sqrt(2)))
    settings = dict(pair.split("=") for pair in typed.split(";"))
    step = settings.pop("step", "1/n")
    return AGENTS[row["policy"]].format(**settings, step="" if step == "1/n" else f"step({step})")


def measure_of(row):
    """The measure behind a row's metric, and its first and last step."""
    metric, steps = row["metric"], int(row["steps"])
    if metric == LOCKED:
        return "optimal", (steps, steps)
    if metric == "pseudo_regret_after_shuffle":
        return "regret", (SHUFFLE_AT + 1, steps)
    if found := re.fullmatch(r"cumulative_pseudo_regret(?:_at_(\d+))?", metric):
        return "regret", (1, int(found[1] or steps))
    if found := re.fullmatch(r"(?:mean|share)_(reward|optimal)_last(\d+)", metric):
        return found[1], (steps - int(found[2]) + 1, steps)
    if found := re.fullmatch(r"(?:mean|share)_(reward|optimal)_steps_(\d+)_(\d+)", metric):
        return found[1], (int(found[2]), int(found[3]))
    raise KeyError(metric)


def compare(rows, runs, seed=1):
    """Yield each row, our value, and their distance in standard errors. A testbed is one race."""
    races = defaultdict(list)
    for row in rows:
        races[row["testbed"], int(row["steps"])].append((row, agent_of(row), *measure_of(row)))
    for (name, steps), wanted in races.items():
        agents = list(dict.fromkeys(agent for _, agent, _, _ in wanted))
        windows = list(dict.fromkeys(window for *_, window in wanted))
        testbed = Testbed(**TESTBEDS[name], steps=steps, shuffle_at=SHUFFLE_AT)
        scores = Race(entrants_from(agents), testbed, runs, windows).run(seed, Workers())
        for row, agent, measure, window in wanted:
            at = agents.index(agent), MEASURES.index(measure), steps + windows.index(window)
            ours = 1 - scores.mean[at] if row["metric"] == LOCKED else scores.mean[at]
            error = math.hypot(float(row["se"]), scores.se[at])
            yield row, ours, (ours - float(row["value"])) / error


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the table of reference values")
    parser.add_argument("--runs", type=int, default=8000, help="by default 8,000")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    try:
        with open(options.file, newline="") as file:
            rows = list(csv.DictReader(file))
    except OSError as error:
        parser.error(f"cannot read {options.file}: {error.strerror}")
    if not rows or not set(COLUMNS) <= set(rows[0]):
        parser.error(f"{options.file} needs rows with the columns {', '.join(COLUMNS)}")
    distances = []
    print(f"{'':6}{'reference':>11}{'ours':>11}{'z':>7}")
    try:
        for row, ours, z in compare(rows, options.runs, options.seed):
            distances.append(abs(z))
            verdict = "ok" if abs(z) <= TOLERANCE else "MISSED"
            name = " ".join(row[column] for column in COLUMNS[:5])
            print(f"{verdict:6}{float(row['value']):11.4f}{ours:11.4f}{z:7.2f}  {name}")
    except KeyError as error:
        parser.error(f"unknown testbed, policy or metric, or a missing parameter: {error}")
    met = sum(z <= TOLERANCE for z in distances)
    print(f"{met} of {len(rows)} rows met; the largest distance is {max(distances):.2f}")
    return int(met < len(rows))


if __name__ == "__main__":
    sys.exit(main())
