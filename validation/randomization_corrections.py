"""The level and the power of the randomization test, with each of its corrections taken out.

python validation/randomization_corrections.py [experiments] [a word of the rows' names]

The data are generated unit by unit. All columns score the same 99 draws of the same experiments.
"""

import sys
from contextlib import nullcontext
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np

from bbandits.commands.sim import SimOptions
from bbandits.engine.blocks import Block
from bbandits.inference import statistics
from bbandits.inference.randomization import Pair, monte_carlo_p
from bbandits.inference.randomization_draws import replayed
from bbandits.model.record import BatchUnits, Outcomes, Record, RecordedBatch
from experiments import Experiment

WITHOUT = {
    "As it is": nullcontext,
    "No F": lambda: patch.object(statistics, "VARIANCE_POWER", 0),
    "No floor P": lambda: patch.object(statistics.Amounts, "slope", lambda *_: 0.0),
    "No trend in L": lambda: patch.object(statistics, "TREND_Z", 1e6),
    "Gamma = 0": lambda: patch.object(Pair, "_gamma", 0.0),
    "L = 0": lambda: patch.object(Pair, "_trust", 0.0),
}


@dataclass(frozen=True)
class Gifts(Experiment):
    """In each arm the share `giving` make a lognormal gift, so that the arm has its mean."""

    giving: tuple[float, ...] = (0.2, 0.05)

    def _outcomes(self, rng, arm, trait, x, batch, site):
        share, gift = np.take(self.giving, arm), rng.lognormal(-0.5, 1, len(arm))
        return (rng.random(len(arm)) < share) * gift * np.take(self.means, arm) / share


NORMAL = Experiment([0, 0], "greedy", "normal", [200] * 10, 0.2)
SKEWED, GIFTS = replace(NORMAL, outcome="lognormal"), Gifts([1, 1], "greedy", "", [100] * 10, 0.2)
LONG = replace(NORMAL, sizes=[100] * 25, rate=0.1)
ROWS = {
    "level: 20% give, or 5% give four times as much, 10 x 100": GIFTS,
    "level: the same, 10 x 1,000": replace(GIFTS, sizes=[1000] * 10),
    "level: 30% give, or 10% three times as much, eps .3, 6 x 300": replace(
        GIFTS, giving=(0.1, 0.3), sizes=[300] * 6, rate=0.3),
    "level: sd 1 and 3": replace(NORMAL, arm_spread=[1, 3]),
    "level: sd 4 and 1, a drift of .6, eps .05, 25 x 100": replace(
        LONG, arm_spread=[4, 1], rate=0.05, level=np.linspace(0, 0.6, 25)),
    "level: sd 1 and 2, 40 x 10": replace(NORMAL, arm_spread=[1, 2], sizes=[10] * 40),
    "level: 20 arms, a control of .3 with sd 3, Thompson without a floor": Experiment(
        [0] * 20, "thompson", "normal", [200] * 8, 0, arm_spread=[3] + [1] * 19, control=0.3),
    "level: lognormal, one arm twice as spread": replace(SKEWED, arm_spread=[1, 2]),
    "level: four arms, 90% zeros, a drift of 1": replace(
        NORMAL, means=[0] * 4, outcome="zeros", level=np.linspace(0, 1, 10)),
    "power: 10% against 20% give": replace(
        GIFTS, means=[1, 2], giving=(0.1, 0.2), sizes=[200] * 10),
    "power: normal, 0 against .18": replace(NORMAL, means=[0, 0.18]),
    "power: 0 against .15, a drift of .35, eps .1, 25 x 100": replace(
        LONG, means=[0, 0.15], level=np.linspace(0, 0.35, 25)),
    "power: normal, sd 3 and 1, 0 against .4": replace(NORMAL, means=[0, 0.4], arm_spread=[3, 1]),
    "power: lognormal, 0 against .4": replace(SKEWED, means=[0, 0.4]),
    "power: ten lognormal arms, one at .8": replace(SKEWED, means=[0, 0.8] + [0] * 8),
    "power: a control of .3, normal, 0 .15 .1": replace(NORMAL, means=[0, 0.15, 0.1], control=0.3),
    "power: the same, lognormal, 0 .3 .1": replace(SKEWED, means=[0, 0.3, 0.1], control=0.3),
    "power: Thompson, .02 against .045": Experiment([0.02, 0.045], sizes=[200] * 10),
}  # fmt: skip


def design_of(experiment):
    law = "bernoulli" if experiment.outcome == "binary" else "normal"
    plan = {"means": experiment.means, "sizes": experiment.sizes, "distribution": law}
    options = SimOptions.parsed(plan | experiment.design())
    return options.experiment(options.means, options.built_distribution(len(experiment.means)))[0]


def record_of(experiment, data):
    batches = []
    for batch in range(len(experiment.sizes)):
        own = data["batch"] == batch
        arm = data["chosen_arm"][own].astype(int)
        units = BatchUnits(np.zeros_like(arm), arm, [Outcomes(data["reward"][own])])
        batches.append(RecordedBatch.of(units, {batch + 1: 0}, 1, len(experiment.means)))
    return Record(batches, binary=experiment.outcome == "binary")


def rejections(experiment, n):
    """Of arm 1 against arm 0 at the 5% level, for each column."""
    design, rng, rejected = design_of(experiment), np.random.default_rng(1), np.zeros(len(WITHOUT))
    for seed in range(n):
        whole = Pair(design, record_of(experiment, experiment.run(rng)), (1, 0))
        drawn = replayed(design, [whole.outcome], whole.arms, Block(seed, 0, 99, 99))
        for column, change in enumerate(WITHOUT.values()):
            with change():
                pair = replace(whole, tested=whole.outcome)
                draws = np.abs(pair.scores(drawn.own, 0.0, drawn.status))
                rejected[column] += monte_carlo_p(abs(pair.score(0.0)[0]), draws) <= 0.05
    return rejected / n


def main(n=2000, word=""):
    print("| Experiment |", *(f"{name} |" for name in WITHOUT))
    print("|---|" + "--:|" * len(WITHOUT))
    for name, experiment in ROWS.items():
        if word in name:
            rates = rejections(experiment, int(n))
            print(f"| {name} |", *(f"{100 * rate:.1f} |" for rate in rates), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
