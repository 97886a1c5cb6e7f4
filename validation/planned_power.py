"""The power that is planned, against whole analyses of experiments that are drawn here.

python validation/planned_power.py [experiments]

These experiments share no code with the engine: each is drawn unit by unit, with three covariates
where the plan knows only their R2, and Thompson's shares come from sampled posteriors.
"""

import sys

import numpy as np
from scipy import special

import bbandits

DESIGN = {"batch": 6, "size": 150, "clipping": 0.15, "thompson": True}
SLOPES = np.array([0.8, 0.6, 0.0])  # of unit length


def shares(rng, arm, seen):
    """Of arm 1: Beta posteriors for 0/1 outcomes, and otherwise normal ones."""
    if not len(arm):
        return 0.5
    groups = [seen[arm == k] for k in (0, 1)]
    if np.isin(seen, (0, 1)).all():
        draws = [rng.beta(1 + y.sum(), 1 + len(y) - y.sum(), 4000) for y in groups]
    else:
        sd = np.sqrt(sum(y.var() * len(y) for y in groups) / (len(seen) - 2))
        draws = [rng.normal(y.mean(), sd / np.sqrt(len(y)), 4000) for y in groups]
    return np.clip(np.mean(draws[1] > draws[0]), DESIGN["clipping"], 1 - DESIGN["clipping"])


def experiment(rng, world):
    size, data = DESIGN["size"], {"chosen_arm": np.zeros(0), "reward": np.zeros(0)}
    for batch in range(DESIGN["batch"]):
        share = shares(rng, data["chosen_arm"], data.get("early", data["reward"]))
        arm = rng.permutation(np.arange(size) < int(size * share + rng.random())).astype(float)
        x, noise = rng.normal(size=(size, 3)), rng.normal(size=size)
        rows = world(rng, arm, x @ SLOPES, noise) | {"chosen_arm": arm, "batch": batch + 0 * arm}
        rows |= {f"x{j}": column for j, column in enumerate(x.T, 1)}
        data = {name: np.append(data.get(name, []), values) for name, values in rows.items()}
    return data


def amounts(rng, arm, index, noise):
    return {"reward": 0.14 * arm + (index + noise) / np.sqrt(2)}


def rates(rng, arm, index, noise):
    """A probit, in which the covariates explain .41 of the variance near these rates."""
    return {"reward": 1.0 * (0.83 * index + 0.558 * noise < special.ndtri(0.3 + 0.07 * arm))}


def partial_takeup(rng, arm, index, noise):
    return {"reward": 0.4 * arm * (rng.random(len(arm)) < 0.5) + noise}


def early_and_late(rng, arm, index, noise):
    latent = 0.5 * noise + np.sqrt(0.75) * rng.normal(size=len(arm))
    early = 1.0 * (latent > -special.ndtri(0.4 - 0.08 * arm))
    return {"reward": 0.14 * arm + (index + noise) / np.sqrt(2), "early": early}


NORMAL, ADJUSTED = {"distribution": "normal", "standard_deviations": 1}, {"covariates": "x1 x2 x3"}
EARLY = {"learn_from": [0.4, 0.32], "correlation": 0.5 / np.sqrt(2)}
# Title: the world, its plan, and the options of its analysis.
CASES = {
    "amounts, `r2(.5)`": (amounts, NORMAL | {"means": [0, 0.14], "r2": 0.5}, ADJUSTED),
    "rates, `r2(.41)`": (rates, {"means": [0.3, 0.37], "r2": 0.41}, ADJUSTED),
    "`takeup(.5)`": (partial_takeup, NORMAL | {"means": [0, 0.4], "takeup": 0.5}, {}),
    "`learn_from()` and `r2(.5)`": (
        early_and_late,
        NORMAL | EARLY | {"means": [0, 0.14], "r2": 0.5},
        ADJUSTED,
    ),
}


def planned(plan, n=10_000):
    return bbandits.power(**DESIGN, **plan, n=n, seed=1, threads=1)["power"]


def analysed(world, options, experiments):
    rng = np.random.default_rng(1)
    results = (bbandits.analyze(experiment(rng, world), **options) for _ in range(experiments))
    return np.mean([result["table"][0, 2] < 0.05 for result in results])


def main(experiments):
    print("| World | Planned | Analysed |\n|---|--:|--:|")
    cases = dict(CASES)
    x, noise = np.split(np.random.default_rng(2).normal(size=(4, 20_000)), [3])
    pilot = amounts(None, 0, SLOPES @ x, noise[0]) | {"x1": x[0], "x2": x[1], "x3": x[2]}
    of_pilot = {"means": [0, 0.14], "pilot": "reward", "data": pilot} | ADJUSTED
    cases["amounts, a pilot of 20,000 with `covariates()`"] = amounts, of_pilot, ADJUSTED
    misses = 0
    for title, (world, plan, options) in cases.items():
        expected, found = planned(plan), analysed(world, options, experiments)
        print(f"| {title} | {100 * expected:.1f} | {100 * found:.1f} |", flush=True)
        misses += abs(found - expected) > 0.02 + 1.5 / np.sqrt(experiments)
    return misses


if __name__ == "__main__":
    sys.exit(bool(main(int(sys.argv[1]) if sys.argv[1:] else 2000)))
