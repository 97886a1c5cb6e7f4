"""What policy(linear) gains by sharing across factors and by moderators, and what that costs.

python validation/linear_policy.py

The first table gives the chance in percent that the best arm is chosen, and then the regret.
"""

import numpy as np

import bbandits

RUNS = 2000
SIGNS = 2 * np.array(list(np.ndindex(2, 2, 2, 2, 2))) - 1
ADDITIVE = 0.05 + SIGNS @ [0.006, 0.005, 0.004, 0.003, 0.002]
THREE_BY_FOUR = np.add.outer([0, 0.05, 0.1], [0, 0.03, 0.06, 0.12]).ravel()
# The prior was chosen on the first four, and not on the last two.
WORLDS = [
    ("32 rates that add up", ADDITIVE, [2] * 5, 16_000),
    ("the same", ADDITIVE, [2] * 5, 64_000),
    ("one rate of .08 and 31 of .05", np.where(np.arange(32) == 11, 0.08, 0.05), [2] * 5, 16_000),
    ("32 unrelated rates", np.random.default_rng(3).normal(0.05, 0.01, 32), [2] * 5, 16_000),
    ("3 x 4 amounts that add up", THREE_BY_FOUR, [3, 4], 6_000),
    (
        "the same amounts, shuffled",
        np.random.default_rng(3).permutation(THREE_BY_FOUR),
        [3, 4],
        6_000,
    ),
]


def sharing():
    print("| Means | Units | Equal split | Thompson | Linear |\n|---|--:|--:|--:|--:|")
    for title, means, factors, units in WORLDS:
        table = bbandits.power(
            means,
            policy=["uniform", "thompson", "linear"],
            distribution="bernoulli" if len(means) == 32 else "normal",
            factors=factors,
            clipping=0.002,
            batch=8,
            size=units // 8,
            n=RUNS,
            seed=1,
            threads=1,
        ).to_frame()
        cells = (f"{100 * row.p_best_chosen:.0f}; {row.regret:,.0f}" for row in table.itertuples())
        print(f"| {title} | {units:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sharing()
