"""Search random designs for those on which a default test rejects a true null too often.

python validation/level_search.py [bols|aipw|randomization|effects|covariates] [designs] [seed]

The first three compare equal arms. With `effects` the arms differ in shape, and the effect varies
over people and over time; its true average is tested by BOLS, AIPW or the anytime test. With
`covariates` the whole analysis adjusts up to five outcomes, and any rejection counts.

Each design is screened, and tried again on many more experiments if it comes near a bound.
"""

import math
import sys
from dataclasses import dataclass
from functools import partial

import numpy as np

import bbandits
from bbandits.commands.sim import SimOptions
from bbandits.engine.recording import simulate
from bbandits.inference.estimate import p_value
from bbandits.inference.procedures import Procedure
from bbandits.inference.randomization_power import randomization_p
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.policies.registry import policies_with
from bbandits.studies.study import Study, blocks_for, by_slices
from covariate_rates import Surveyed
from experiments import replicate
from hard_cases import Case

BOUNDS = {0.01: 0.015, 0.05: 0.06, 0.1: 0.12}
EXPERIMENTS = {
    "bols": (2000, 20_000),
    "aipw": (2000, 20_000),
    "randomization": (500, 4000),
    "effects": (2000, 20_000),
    "covariates": (200, 2000),
}
# Each has a mean of 0 and a standard deviation of about 1.
SHAPES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "t(5)": lambda rng, shape: rng.standard_t(5, shape) / 1.29,
    "exponential": lambda rng, shape: rng.standard_exponential(shape) - 1,
    "lognormal": lambda rng, shape: (rng.lognormal(size=shape) - math.exp(0.5)) / 2.16,
    "70% zeros": lambda rng, shape: (
        (rng.exponential(size=shape) * (rng.random(shape) < 0.3) - 0.3) / 0.71
    ),
    "a ceiling": lambda rng, shape: (
        (np.minimum(rng.standard_normal(shape), 0) + 1 / math.sqrt(2 * math.pi)) / 0.58
    ),
}
# From a standard normal variable.
OUTCOMES = {
    "normal": lambda z: z,
    "rate .5": lambda z: 1.0 * (z > 0),
    "rate .04": lambda z: 1.0 * (z > 1.75),
    "lognormal": np.exp,
    "earnings": lambda z: np.exp(z) * (z > 0.5),
}


@dataclass(frozen=True)
class Outcomes:
    """Outcomes whose level and spread change from batch to batch."""

    kind: str
    level: tuple
    spread: tuple
    by_arm: tuple

    def outcomes(self, state, rng, arm, mean, batch):
        if self.kind == "bernoulli":
            return rng.random(arm.shape) < mean * (1 + self.level[batch])
        noise = rng.standard_normal(arm.shape)
        if self.kind == "lognormal":
            noise = (np.exp(noise) - math.exp(0.5)) / 2.16
        elif self.kind == "zeros":
            noise = (np.exp(noise) * (rng.random(arm.shape) < 0.1) - 0.1 * math.exp(0.5)) / 0.84
        return mean + self.level[batch] + noise * self.spread[batch] * np.take(self.by_arm, arm)


def random_sizes(pick, batches, size):
    time = np.linspace(0, 1, batches)
    sizes = {
        "equal": np.ones(batches),
        "launch": np.where(time == 0, 8, 1),
        "growing": 0.3 + 2 * time,
        "alternating": np.where(np.arange(batches) % 2, 0.25, 1.5),
    }
    layout = pick("equal", *sizes)
    return layout, np.ceil(size * sizes[layout]).astype(int)


def random_design(rng, pick, cells_only):
    """The options of a study in which arm 1 equals arm 0, and its description."""
    arms, batches = pick(2, 2, 2, 3, 5, 10, 20, 50), pick(3, 5, 8, 12, 25)
    policy = pick("greedy", "greedy", "thompson", "thompson", "exploration", "softmax", "ucb")
    size = max(pick(20, 60, 200, 600), 4 * arms)
    time, (layout, sizes) = np.linspace(0, 1, batches), random_sizes(pick, batches, size)
    options = {"policy": policy, "sizes": sizes.tolist()}
    if policy in policies_with("clipping"):
        options["clipping"] = pick(0, 0.1, 0.1, 0.5) / arms
    else:
        options["eps"] = pick(0.05, 0.1, 0.4)
    extra = pick(
        {}, {}, {"delay": 1}, {"attrition": 0.3}, {"assignment": "independent"}, {"decay": 0.8}
    )
    options |= extra | (pick({}, {}, {"control": 0.3}) if arms > 2 else {})
    kinds = ("bernoulli", "normal") if cells_only else ("bernoulli", "normal", "lognormal", "zeros")
    kind = pick(*kinds)
    mean = pick(0.01, 0.05, 0.2, 0.45) if kind == "bernoulli" else 0.0
    # The other arms may be better or worse than the two that are compared.
    means = np.full(arms, mean)
    means[2:] += pick(0, 0.3) * rng.uniform(-1, 1, arms - 2) * (mean or 1)
    by_arm = np.ones(arms)
    by_arm[0] = pick(1, 1, 3, 1 / 3) if kind == "normal" else 1
    options["distribution"] = "bernoulli" if kind == "bernoulli" else "normal"
    world = pick("steady", "drift", "strata") if cells_only else pick("strata", "own", "own", "own")
    if world == "own" or kind in ("lognormal", "zeros"):
        shapes = {
            "none": 0 * time,
            "linear": time,
            "with the sizes": sizes < sizes.max(),
        }
        level, spread = pick(*shapes), pick(*shapes)
        own = Outcomes(
            kind, tuple(0.6 * shapes[level]), tuple(1 + 2.0 * shapes[spread]), tuple(by_arm)
        )
        options, world = options | {"scenario": own}, f"drift in level {level}, in spread {spread}"
    else:
        if kind == "normal":
            options["standard_deviations"] = by_arm
        if world == "drift":
            options["drift"] = mean * 0.6 or 1
        if world == "strata":
            means = np.array([means, means + (mean * 0.6 or 2), means / 2])
            options["strata"] = (5, 3, 1)
            if policy in policies_with("targeted") and arms <= 5 and pick(True, False):
                options["targeted"] = True
    shown = {
        k: x for k, x in options.items() if k not in ("sizes", "scenario", "standard_deviations")
    }
    sd = f", reference sd {by_arm[0]:.2g}" if by_arm[0] != 1 else ""
    name = f"{arms} arms, {batches} x {size} {layout}, {kind} {mean:g}{sd}, {world}, {shown}"
    return {"means": means, **options}, name


def rejections(options, method, n, seed):
    """At each level."""
    stated = SimOptions.parsed(options)
    study = Study(*stated.experiment(stated.means, stated.built_distribution(len(stated.means[0]))))
    design, scenario, blocks = study.design, study.scenario, blocks_for([study], n, seed)
    if method == "randomization":
        return [
            np.mean(
                np.hstack(
                    [
                        randomization_p(design, scenario, b, [(1, 0)], 0.0, alpha, 399)
                        for b in blocks
                    ]
                )
                <= alpha
            )
            for alpha in BOUNDS
        ]
    procedure, z = Procedure(method), []

    def test(history):
        return procedure.fit(Terms(history, Contrasts.pairs([(1, 0)]))).test.at(0.0).z

    for block in blocks:
        runs = simulate(design, scenario, block, (1, 0), procedure.needs_probabilities)
        z.append(by_slices(test, runs, block.kept))
    return [np.mean(p_value(np.concatenate(z)) < alpha) for alpha in BOUNDS]


def random_effects(pick):
    """A function that gives the rejections in so many experiments, and its description."""
    batches, size = pick(3, 5, 10, 20), pick(60, 200, 600)
    layout, sizes = random_sizes(pick, batches, size)
    policy, rate = pick(("greedy", 0.1), ("greedy", 0.3), ("thompson", 0.05), ("thompson", 0.2))
    fading = pick(0, 0, 1) * 0.5 ** np.arange(batches)
    if pick(True, False, False):
        base, effect = pick(0.03, 0.2, 0.5, 0.85), pick(0, 0.03, 0.1) + 0.05 * fading
        kind = f"rates from {base}"

        def outcome(rng, arm, batch):
            return rng.random(arm.shape) < base + arm * effect[batch]

    else:
        first, second = pick(*SHAPES), pick(*SHAPES)
        spread, effect = pick(1, 1, 2, 0.5), pick(0, 0, 0.2) + 0.4 * fading
        kind = f"{first} against {spread} x {second}"

        def outcome(rng, arm, batch):
            own, other = (SHAPES[name](rng, arm.shape) for name in (second, first))
            return np.where(arm, effect[batch] + spread * own, other)

    test = pick("bols", "aipw", "anytime") if not fading.any() else pick("average", "aipw-average")
    case = Case(outcome, sizes, policy, rate, null=np.average(effect, weights=sizes))
    name = f"{test}, {policy} {rate}, {batches} x {size} {layout}, {kind}, effect {case.null:.2g}"
    return lambda n, seed: case.rejections(case.history(n, seed), test, list(BOUNDS)) / 100, name


def random_covariates(pick):
    """The same for equal arms, with outcomes of several kinds that share their covariates."""
    arms, batches, size = pick(2, 2, 3, 5), pick(3, 5, 10), pick(30, 100, 200)
    layout, sizes = random_sizes(pick, batches, size)
    kinds = [pick(*OUTCOMES) for _ in range(pick(1, 1, 2, 5))]
    covariates, r2, method = pick(1, 5, 40), pick(0, 0.3, 0.7), pick("bols", "bols", "aipw")
    names = ["reward", *(f"y{k}" for k in range(1, len(kinds)))]

    def people(rng, effect):
        x, noise = (rng.standard_normal((k, len(effect))) for k in (covariates, len(kinds)))
        latent = math.sqrt(r2) * x[0] + math.sqrt(1 - r2) * noise
        outcomes = (OUTCOMES[kind](z) for kind, z in zip(kinds, latent, strict=True))
        return dict(zip(names, outcomes, strict=True)) | {f"x{k}": v for k, v in enumerate(x)}

    policy = pick("greedy", "thompson")
    experiment = Surveyed([0] * arms, policy, "normal", sizes, 0.1, people=people)
    options = {
        "covariates": [f"x{k}" for k in range(covariates)],
        "other_outcomes": names[1:] or None,
    }
    if method == "aipw":
        options["probabilities"] = [f"p{k}" for k in range(arms)]

    def rejects(data):
        try:
            table = bbandits.analyze(data, method=method, nograph=True, **options)["table"]
        except bbandits.InputError:  # such as an outcome that never varied
            return np.zeros(len(BOUNDS))
        return np.fmin.reduce(np.fmax(table[:, 2], table[:, 3])) < list(BOUNDS)

    name = f"{method}, {policy}, {arms} arms, {batches} x {size} {layout}, {', '.join(kinds)}"
    return partial(replicate, experiment, rejects), f"{name}, {covariates} covariates, R² {r2}"


def drawn(method, rng):
    def pick(*values):
        return values[rng.integers(len(values))]

    if method in ("effects", "covariates"):
        return (random_effects if method == "effects" else random_covariates)(pick)
    options, name = random_design(rng, pick, method == "randomization")
    return partial(rejections, options, method), name


def main(method="bols", designs=300, seed=1):
    rng, (few, many) = np.random.default_rng(int(seed)), EXPERIMENTS[method]
    bounds, found = np.array(list(BOUNDS.values())), []
    for number in range(int(designs)):
        measure, name = drawn(method, rng)
        rates = measure(few, number)
        if (rates > bounds).any():
            rates = measure(many, number + 10**6)
            if (rates > bounds).any():
                print(" / ".join(f"{100 * rate:.1f}" for rate in rates), name, flush=True)
        found.append(rates)
    over = (np.array(found) > bounds).sum(axis=0)
    for level, bound, count, median in zip(
        BOUNDS, bounds, over, np.median(found, axis=0), strict=True
    ):
        print(f"At {level:.0%}: median {median:.1%}; {count} of {designs} above {bound:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
