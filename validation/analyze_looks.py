"""How often a live experiment of equal arms is ever declared significant, with a look after each of
its 8 batches. The experiments run through initialize, update and analyze.

python validation/analyze_looks.py [experiments]
"""

import sys

import numpy as np

import bbandits

BATCHES, SIZE, RATE = 8, 100, 0.3


def rejections(seed):
    """At each look. The last has 199 draws, which keep the randomization test exact."""
    units = BATCHES * SIZE
    outcome = 1.0 * (np.random.default_rng(seed).random(units) < RATE)
    table = bbandits.initialize({"id": np.arange(units)}, batches=BATCHES, seed=seed).to_frame()
    for batch in range(1, BATCHES + 1):
        table["reward"] = np.where(table.batch <= batch, outcome, np.nan)
        draws = {"rerandomize": 199, "seed": seed} if batch == BATCHES else {}
        yield bbandits.analyze(table, threads=1, **draws)["table"][0, 2] <= 0.05
        if batch < BATCHES:
            table = bbandits.update(table, thompson=True).to_frame()


if __name__ == "__main__":
    experiments = int(next(iter(sys.argv[1:]), 2000))
    rejected = np.array([list(rejections(seed)) for seed in range(experiments)])
    rates = {"an interim look": rejected[:, :-1], "the last": rejected[:, -1:], "any": rejected}
    for name, looks in rates.items():
        print(f"Rejected at {name}: {looks.any(axis=1).mean():.1%}")
