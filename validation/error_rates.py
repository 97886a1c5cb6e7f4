"""The error rates and the power that docs/error-rates.md gives, on data generated unit by unit.

python validation/error_rates.py [experiments] [a word of the rows' names]
"""

import sys
from dataclasses import replace

import numpy as np

import bbandits
from bbandits.commands.sim import SimOptions
from bbandits.engine.blocks import Block
from bbandits.inference.randomization import DEFAULT_DRAWS, Pair
from bbandits.inference.randomization_power import staged_p
from bbandits.model.record import BatchUnits, Outcomes, Record, RecordedBatch
from experiments import Experiment, replicate

LEVELS = np.array([0.01, 0.05, 0.1])
WEEKEND = np.arange(21) % 7 >= 5
WEEK = np.where(WEEKEND, 60, 300).tolist()
SITES = Experiment([0.1, 0.1], sizes=[200] * 10, sites=[0, 0.3])
MANY = Experiment([0] * 50, "greedy", "lognormal", [200] * 10, 0.2)
LAUNCH = Experiment([0.3, 0.36], sizes=[2000] + [20] * 20)


def first(data, **options):
    return bbandits.analyze(data, nograph=True, **options)["table"][0, 2]


def holm(data):
    return np.fmin.reduce(bbandits.analyze(data, nograph=True)["table"][:, 3])


def joint(data):
    return bbandits.analyze(data, nograph=True)["p_joint"]


def with_options(**options):
    return lambda data: first(data, **options)


# The design is not stated, so the test is BOLS. The arms are alike in all but the last three.
WITHOUT_A_DESIGN = {
    "Thompson within two strata, rates .1 and .4, 10 x 200; `strata()`": (
        SITES, with_options(strata="site")),
    "the same; `probabilities()`": (SITES, with_options(probabilities="p0 p1")),
    "a launch of 3,000 at .02, then 14 x 100 at .10": (
        Experiment([0.02, 0.02], sizes=[3000] + [100] * 14, level=[0] + [0.08] * 14), first),
    "21 days: weekdays 300 at .03, weekends 60 at .09": (
        Experiment([0.03, 0.03], sizes=WEEK, level=0.06 * WEEKEND), first),
    "greedy, normal: weekdays 300 with sd 1, weekends 60 with sd 2": (
        Experiment([0, 0], "greedy", "normal", WEEK, spread=1 + WEEKEND), first),
    "greedy, five normal arms, sd rising from 1 to 3": (
        Experiment([0] * 5, "greedy", "normal", spread=np.linspace(1, 3, 25)), first),
    "greedy, normal: 4,800 with sd 1, then 7 x 600 with sd 3; `method(aipw)`": (
        Experiment([0, 0], "greedy", "normal", [4800] + [600] * 7, spread=[1] + [3] * 7),
        with_options(probabilities="p0 p1", method="aipw")),
    "even split at .3; the loser is dropped at a probability of .99": (
        Experiment([0.3, 0.3], "drop"), first),
    "the same at .95": (Experiment([0.3, 0.3], "drop", rate=0.95), first),
    "the same at .997": (Experiment([0.3, 0.3], "drop", rate=0.997), first),
    "Thompson at .3, without a floor": (Experiment([0.3, 0.3], rate=0), first),
    "greedy, eps .2, 50 lognormal arms, 10 x 200: any of Holm's tests": (MANY, holm),
    "20 such arms: the joint test": (replace(MANY, means=[0] * 20), joint),
    "greedy, normal; 60% return in their arm, correlation .5; `cluster()`": (
        Experiment([0, 0], "greedy", "normal", returning=0.6), with_options(cluster="person")),
    "power: Thompson without a floor, .3 against .38": (Experiment([0.3, 0.38], rate=0), first),
    "power: 2,000 and then 20 x 20, .30 against .36": (LAUNCH, first),
    "power: the same, `batch_weights(equal)`": (LAUNCH, with_options(batch_weights="equal")),
}  # fmt: skip

GREEDY = Experiment([1, 1.15], "greedy", "normal")
SIX = [0.04, 0.06, 0.045, 0.045, 0.04, 0.05]
WITH_THE_DESIGN = {
    "Thompson, .5 against .56": Experiment([0.5, 0.56]),
    "Thompson, .10 against .13, 10 x 1,000": Experiment([0.1, 0.13], sizes=[1000] * 10),
    "Thompson, .02 against .045": Experiment([0.02, 0.045]),
    "Thompson, .02 against .08, 5 x 100": Experiment([0.02, 0.08], sizes=[100] * 5),
    "greedy, normal, 1 against 1.15": GREEDY,
    "greedy, the same with a drift of 1": replace(GREEDY, level=np.linspace(0, 1, 25)),
    "greedy, lognormal, 1.65 against 2": Experiment([1.65, 2], "greedy", "lognormal"),
    "Thompson, floor .02, .10 .14 .11 .11, 10 x 400": (
        Experiment([0.1, 0.14, 0.11, 0.11], sizes=[400] * 10, rate=0.02)),
    "greedy, normal, 0 .25 .1 .1, 10 x 200": (
        Experiment([0, 0.25, 0.1, 0.1], "greedy", "normal", [200] * 10)),
    "Thompson, floor .02, control .2, .04 .06 .045 .045 .04 .05, 8 x 1,000": (
        Experiment(SIX, sizes=[1000] * 8, rate=0.02, control=0.2)),
    "level: Thompson, .04, 10 x 200": Experiment([0.04, 0.04], sizes=[200] * 10),
    "level: Thompson, .1 .1 .14 .08, 10 x 200": (
        Experiment([0.1, 0.1, 0.14, 0.08], sizes=[200] * 10)),
    "level: greedy, normal, sd 1 and 3": replace(GREEDY, means=[1, 1], arm_spread=[1, 3]),
    "level: greedy, five arms, 90% zeros, a drift of 1, 10 x 100": (
        Experiment([0] * 5, "greedy", "zeros", [100] * 10, level=np.linspace(0, 1, 10))),
}  # fmt: skip


def rejections(experiment, test, n):
    """At each of the levels."""
    return replicate(experiment, lambda data: test(data) < LEVELS, n)


def randomization_rejections(experiment, n):
    """Of arm 1 against arm 0 at the 5% level, by BOLS, randomization, and its stationary form.

    That is the analysis' own test without its interval, and without draws that cannot matter.
    """
    binary, arms = experiment.outcome == "binary", len(experiment.means)
    plan = {"means": experiment.means, "sizes": experiment.sizes} | experiment.design()
    options = SimOptions.parsed(plan | {"distribution": "bernoulli" if binary else "normal"})
    design = options.experiment(options.means, options.built_distribution(arms))[0]
    forms, seeds = [False] if experiment.level is not None else [False, True], iter(range(2 * n))

    def rejects(data):
        batches = []
        for batch in range(design.batches):
            own = data["batch"] == batch
            arm = data["chosen_arm"][own].astype(int)
            units = BatchUnits(np.zeros_like(arm), arm, [Outcomes(data["reward"][own])])
            recorded = RecordedBatch.of(units, {batch + 1: 0}, 1, arms)
            batches.append(replace(recorded, units=None) if binary else recorded)
        pairs = (Pair(design, Record(batches, binary=binary), (1, 0), form) for form in forms)
        level = np.array([0.05, 0.05])
        p = [staged_p(x, 0.0, level, DEFAULT_DRAWS, Block(next(seeds), 0, 1, 1)) for x in pairs]
        return np.less_equal([first(data), *p], 0.05)

    return replicate(experiment, rejects, n)


def main(n=2000, word=""):
    n = int(n)
    print("| Experiment | At 1% | At 5% | At 10% |\n|---|--:|--:|--:|")
    for name, (experiment, test) in WITHOUT_A_DESIGN.items():
        if word in name:
            rates = rejections(experiment, test, n)
            print(f"| {name} |", *(f"{100 * rate:.1f} |" for rate in rates), flush=True)
    print("\n| Experiment | BOLS | Randomization | `stationary` |\n|---|--:|--:|--:|")
    for name, experiment in WITH_THE_DESIGN.items():
        if word in name:
            rates = randomization_rejections(experiment, n)
            cells = [f"{100 * rate:.1f} |" for rate in rates] + ["|"] * (3 - len(rates))
            print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
