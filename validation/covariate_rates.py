"""Error rates with covariates, several outcomes and clusters, on data generated unit by unit.

python validation/covariate_rates.py [experiments] [covariates|outcomes|clusters] [method ...]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

import bbandits
from experiments import Experiment

METHODS = "bols", "aipw", "randomization"


@dataclass(frozen=True)
class Surveyed(Experiment):
    """`people` gives a batch's columns from its units' effects; the policy learns from reward."""

    people: Callable | None = None
    drawn: list = field(default_factory=list)

    def _outcomes(self, rng, arm, trait, x, batch, site):
        self.drawn.append(self.people(rng, np.take(self.means, arm)))
        return self.drawn[-1]["reward"]

    def run(self, rng):
        self.drawn.clear()
        columns = super().run(rng)
        return columns | {x: np.concatenate([b[x] for b in self.drawn]) for x in self.drawn[0]}


def with_baseline(outcome, covariates=5, useful=5):
    """`outcome` is a function of the covariates' index, two noises and the effect."""

    def people(rng, effect):
        x = rng.standard_normal((covariates, len(effect)))
        index = x[:useful].sum(axis=0) / np.sqrt(useful)
        reward = outcome(index, *rng.standard_normal((2, len(effect))), effect)
        return {"reward": reward, **{f"x{k}": column for k, column in enumerate(x)}}

    return people


def normal(index, noise, _, effect):
    return (index + noise) / np.sqrt(2) + effect


def rate(share, r2):
    def outcome(index, noise, _, effect):
        latent = np.sqrt(r2) * index + np.sqrt(1 - r2) * noise
        return 1.0 * (latent < special.ndtri(share + effect))

    return outcome


def earnings(index, noise, works, effect):
    amount = np.exp(0.6 * index + 0.35 * noise - (0.6**2 + 0.35**2) / 2)
    return amount * (works < special.ndtri(0.8)) / 0.8 * (1 + effect)


# Each with its policy, its outcome's kind and its effect.
WORLDS = {
    "normal, 5 covariates": (with_baseline(normal), "greedy", "normal", 0.18),
    "normal, 60 of which 57 are noise": (with_baseline(normal, 60, 3), "thompson", "normal", 0.18),
    "a rate of .4": (with_baseline(rate(0.4, 0.6)), "thompson", "binary", 0.07),
    "a rate of .03": (with_baseline(rate(0.03, 0.5)), "greedy", "binary", 0.03),
    "earnings with 20% zeros": (with_baseline(earnings), "greedy", "normal", 0.16),
}


def study(people, policy, kind, means, sizes=(200,) * 10):
    rate = 0.2 if policy == "greedy" else None
    return Surveyed(means, policy, kind, sizes, rate, people=people)


def analysis(data, experiment, method, seed, **options):
    if method == "randomization":
        options |= experiment.design() | {"rerandomize": 399, "seed": seed}
    elif method == "aipw":
        options["probabilities"] = [f"p{k}" for k in range(len(experiment.means))]
    return bbandits.analyze(data, method=method, threads=1, **options)


def adjusted(world, method, experiments, seed=1, sizes=(200,) * 10):
    """The level, the coverage, the power with and without covariates, R², and the variance over
    1 - R² times the unadjusted one."""
    people, policy, kind, effect = WORLDS[world]
    rng, rows = np.random.default_rng(seed), []
    null, real = (study(people, policy, kind, [0, x], sizes) for x in (0, effect))
    for run in range(experiments):
        same, data = null.run(rng), real.run(rng)
        names = [name for name in data if name[1:].isdigit() and name[0] == "x"]
        level = analysis(same, null, method, run, covariates=names)
        raw = analysis(same, null, method, run)["table"][0]
        _, _, p, _, lower, upper = analysis(data, real, method, run, covariates=names)["table"][0]
        plain = analysis(data, real, method, run)["table"][0]
        estimate, _, p_null = level["table"][0, :3]
        rejects = np.array([p_null, p, plain[2]]) <= 0.05
        rows.append([*rejects, lower <= effect <= upper, level.r2, estimate**2, raw[0] ** 2])
    level, power, raw_power, coverage, r2, variance, raw_variance = np.mean(rows, axis=0)
    return level, coverage, power, raw_power, r2, variance / raw_variance / (1 - r2)


def six_outcomes(rng, effect):
    """Correlated, of all kinds, and partly missing. Only the first has the effect."""
    latent = (rng.standard_normal(len(effect)) + rng.standard_normal((6, len(effect)))) / np.sqrt(2)
    return {
        "reward": latent[0] + effect,
        "y1": latent[1],
        "y2": np.where(rng.random(len(effect)) < 0.3, np.nan, latent[2]),
        "y3": np.exp(latent[3]),
        "y4": 1.0 * (latent[4] > 0.5),
        "y5": 1.0 * (latent[5] > 1.5),
    }


def family_wise(method, effect, experiments, seed=1, sizes=(200,) * 6):
    """How often any true null is rejected, and how often the false one."""
    experiment = study(six_outcomes, "thompson", "normal", [0, effect, 0], sizes)
    rng, others, rows = np.random.default_rng(seed), "y1 y2 y3 y4 y5", []
    for run in range(experiments):
        result = analysis(experiment.run(rng), experiment, method, run, other_outcomes=others)
        rejects = result["table"][:, 3] <= 0.05
        rows.append([rejects[bool(effect) :].any(), rejects[0]])
    return np.mean(rows, axis=0)


def again_and_again(rng, effect, people=25, days=20):
    """Each person has an effect of their own, and a greedy policy assigns them anew each day."""
    level, own = rng.standard_normal((2, people))
    rows, totals, counts = [], np.zeros(2), np.zeros(2)
    for day in range(days):
        share = 0.5 if day < 2 else 0.25 + 0.5 * (np.diff(totals / counts)[0] > 0)
        arm = 1 * (rng.permutation(people) < share * people)
        y = level + arm * (effect + own) + rng.standard_normal(people)
        totals, counts = totals + np.bincount(arm, y), counts + np.bincount(arm)
        rows.append([y, arm, np.full(people, day), np.arange(people)])
    return dict(zip(("reward", "chosen_arm", "batch", "cluster"), np.hstack(rows), strict=True))


def schools(rng, effect, count=60):
    """Large schools gain more. The effect on the average pupil is `effect`, for either sex."""
    size = rng.choice([4, 12, 44], count)
    arm = rng.permutation(count) % 2
    own = effect + 0.02 * (size - (4**2 + 12**2 + 44**2) / 60)
    school = np.arange(count).repeat(size)
    y = (0.5 * rng.standard_normal(count) + arm * own)[school] + rng.standard_normal(len(school))
    girl = rng.integers(2, size=len(school))
    return {"reward": y, "chosen_arm": arm[school], "cluster": school, "girl": girl}


def clustered(people, effect, experiments, seed=1, **options):
    """How often any contrast is rejected, and how often the equality of subgroups."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(experiments):
        stored = bbandits.analyze(people(rng, effect), cluster="cluster", **options).stored()
        rows.append([stored["table"].values[:, 3].min(), stored.get("p_heterogeneity", 1)])
    return np.mean(np.less_equal(rows, 0.05), axis=0)


CLUSTERED = {
    "25 people, each assigned 20 times": (again_and_again, {}),
    "60 schools, by size": (schools, {"cluster_weights": "size"}),
    "the same, girls and boys": (schools, {"cluster_weights": "size", "over": "girl"}),
}


def main(experiments=1000, parts="covariates outcomes clusters", *methods):
    experiments, methods = int(experiments), methods or METHODS
    if "covariates" in parts:
        print("Level, coverage, power, unadjusted power, R2, variance over (1 - R2) x unadjusted")
        for world in WORLDS:
            for method in methods:
                *rates, r2, variance = adjusted(world, method, experiments)
                shown = " ".join(f"{x:6.1%}" for x in rates)
                print(f"{world:34}{method:14}{shown} {r2:5.2f} {variance:5.2f}", flush=True)
    if "outcomes" in parts:
        print("Family-wise rate with all nulls true; the same with one false, and its power")
        for method in methods:
            rates = family_wise(method, 0, experiments)[0], *family_wise(method, 0.3, experiments)
            print(f"{method:14}" + " ".join(f"{x:6.1%}" for x in rates), flush=True)
    if "clusters" in parts:
        print("Level, that of the test of equal subgroups, and power")
        for name, (people, options) in CLUSTERED.items():
            level, real = (clustered(people, x, experiments, **options) for x in (0, 0.6))
            print(f"{name:36}" + " ".join(f"{x:6.1%}" for x in (*level, real[0])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
