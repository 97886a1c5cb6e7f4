"""What covariates and a linear model cost a study, as ratios of CPU times from one run.

python benchmarks/planning_speed.py
"""

import time

import numpy as np

import bbandits
from timing import seconds

SIGNS = 2 * np.array(list(np.ndindex(2, 2, 2, 2, 2))) - 1
FACTORIAL = {"means": 0.05 + SIGNS @ [0.006, 0.005, 0.004, 0.003, 0.002], "clipping": 0.002}
FACTORIAL |= {"batch": 8, "size": 2000, "n": 4000, "policy": "thompson"}
RATES = {"means": [0.3, 0.33], "n": 50_000, "policy": "thompson"}
AMOUNTS = {"means": [1, 1.1], "n": 50_000}
SLOPES = {"means": [0, 0.1, 0.1, 0.05], "slopes": 0.1 * np.eye(10, 4), "batch": 8, "size": 500}
SLOPES |= {"n": 200, "policy": "thompson"}
# Title: a study, and what is changed in it.
ROWS = {
    "r2(), Thompson sampling of rates": (RATES, {"r2": 0.5}),
    "r2(), greedy on amounts": (AMOUNTS, {"r2": 0.5}),
    "r2(), policy(linear) on rates": (RATES | {"policy": "linear"}, {"r2": 0.5}),
    "takeup()": (RATES, {"takeup": 0.5}),
    "learn_from(), batches of 100": (RATES | {"n": 5000}, {"learn_from": [0.3, 0.4]}),
    "32 arms that share five factors": (FACTORIAL, {"policy": "linear", "factors": [2] * 5}),
    "ten covariates as moderators": (SLOPES, {"policy": "linear"}),
}


def cpu(options):
    options = {"monte_carlo": True, "seed": 1, "threads": 1} | options
    return seconds(lambda: bbandits.sim(**options).stored(), 3, time.process_time)


if __name__ == "__main__":
    for title, (study, change) in ROWS.items():
        without, changed = cpu(study), cpu(study | change)
        print(f"{title}: {changed:.2f} s, {changed / without:.1f} times the study without")
