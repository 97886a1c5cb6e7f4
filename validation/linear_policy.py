"""What policy(linear) gains by sharing across factors and by moderators, and what that costs.

python validation/linear_policy.py

The first table gives the chance in percent that the best arm is chosen, and then the regret. The
second gives the mean outcome during the experiment, and then the true mean outcome under the tree
that rule() learns from it. Its units are drawn here, since the world is not linear.
"""

import numpy as np

import bbandits
from bbandits.engine.allocation import Allocator
from bbandits.model.cells import Cells, ModeratedCells
from bbandits.policies.linear import Linear
from bbandits.policies.means import Uniform
from bbandits.policies.thompson import Thompson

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


EXPERIMENTS, BATCHES = 100, 8
NAMES = [f"x{j}" for j in range(1, 11)]
POLICIES = Uniform(), Thompson(), Linear(moderated=True)


def varying(x):
    """Units x arms: the true means."""
    effects = [0 * x[:, 0], 0.1 + 0.3 * x[:, 0], 0.1 - 0.3 * x[:, 0], 0.3 * (x[:, 1] > 0) - 0.1]
    return np.column_stack(effects) + 0.5 * x[:, [2]]


def constant(x):
    return np.array([0, 0.1, 0.2, 0.05]) + 0.5 * x[:, [2]]


def experiment(rng, world, policy, size):
    """The data, and the true mean outcome of its units, apart from the luck of x3."""
    allocator, batches = Allocator(policy, False, 4, 1), []
    for batch in range(BATCHES):
        x, allocation = rng.normal(size=(size, 10)), allocator.allocate(batch, size, None, size)
        shares = allocation.shares[0].T.repeat(size, axis=0)
        if allocation.model is not None:
            shares = allocation.model.probabilities(x)
        arm = (rng.random((size, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        mean = world(x)[np.arange(size), arm]
        y = mean + rng.normal(size=size)
        cells = Cells.from_rows(arm, y, (1, 4, 1))
        allocator.learn(ModeratedCells.of(cells, arm, x, y) if policy.by_unit else cells)
        batches.append(np.column_stack([mean - 0.5 * x[:, 2], y, arm, 0 * y + batch, shares, x]))
    mean, *columns = np.vstack(batches).T
    names = ["reward", "chosen_arm", "batch", "p0", "p1", "p2", "p3", *NAMES]
    return dict(zip(names, columns, strict=True)), mean.mean()


def moderators():
    print("| Effects | Units | Equal split | Thompson | Moderators |\n|---|--:|--:|--:|--:|")
    x = np.random.default_rng(0).normal(size=(20_000, 10))
    people = dict(zip(NAMES, x.T, strict=True))
    options = {"probabilities": "p0 p1 p2 p3", "covariates": NAMES, "rule": NAMES, "seed": 1}
    for world, size in ((varying, 500), (varying, 125), (constant, 500)):
        rng, cells, means = np.random.default_rng(1), [], world(x) - 0.5 * x[:, [2]]
        for policy in POLICIES:
            figures = []
            for _ in range(EXPERIMENTS):
                data, during = experiment(rng, world, policy, size)
                arm = np.asarray(bbandits.analyze(data, **options).rule.predict(people), int)
                figures.append((during, means[np.arange(len(x)), arm].mean()))
            cells.append("{:.3f}; {:.3f}".format(*np.mean(figures, axis=0)))
        print(f"| {world.__name__} | {BATCHES * size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sharing()
    print()
    moderators()
