"""Error rates of the default analysis, on whole experiments run through the live commands.

python validation/live_level.py [experiments] [a word of the designs' names]

No arm changes any outcome. The sites differ, the rate drifts, and failures are reported later than
successes.
"""

import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

import bbandits


@dataclass(frozen=True)
class Survey:
    """Run through bbandits_next, on a platform that is given the whole percents."""

    batches: int = 6
    size: int = 150
    arms: int = 2
    options: dict = field(default_factory=dict)
    late: float = 0.0  # the chance that a failure, or a small amount, misses one more call
    amounts: bool = False
    added_at: int = 0  # the batch
    withdrawn_at: int = 0  # the batch before which the worst arm other than the first goes

    def people(self, rng):
        site = rng.integers(3, size=self.batches * self.size)
        batch = np.arange(1, self.batches + 1).repeat(self.size)
        mean = 0.1 + 0.15 * site + 0.1 * batch / self.batches
        y = (
            mean + rng.lognormal(0, 0.5, len(site))
            if self.amounts
            else rng.random(len(site)) < mean
        )
        chance = np.where(y > np.median(y), self.late / 3, self.late)
        known_at = batch + rng.geometric(1 - chance)
        return pd.DataFrame({"site": site, "batch": batch, "y": 1.0 * y, "known_at": known_at})

    def settings(self):
        return {"thompson": True, "distribution": "normal" if self.amounts else None} | self.options

    def without_the_worst(self, data, arm):
        means = data.groupby(arm).reward.mean()
        return means.index.drop(means[1:].idxmin()).tolist()

    def run(self, seed, log):
        rng, names = np.random.default_rng(seed), [f"arm {k}" for k in range(self.arms + 1)]
        data = self.people(rng).assign(chosen_arm="", reward=np.nan)
        for batch in range(1, self.batches + 1):
            data["reward"] = data.y.where(data.known_at <= batch)
            past, changes = data[data.batch < batch], {}
            if batch == 1:
                changes = self.settings() | {"arms": names[:-1]}
            if batch == self.added_at:
                changes["arms"] = names[-1:]
            if batch == self.withdrawn_at:
                changes["active_arms"] = self.without_the_worst(past, "chosen_arm")
            result = bbandits.next(past, log=log, **changes)
            if result.stopped:
                break
            rows = data.batch == batch
            edges = np.broadcast_to(result["percent"].cumsum(axis=0).T, (3, result.arms))
            arm = (100 * rng.random((self.size, 1)) >= edges[data.site[rows]]).sum(axis=1)
            data.loc[rows, "chosen_arm"] = np.array(names)[arm]
        data = data[data.chosen_arm != ""]
        return data.assign(reward=data.y)[["reward", "chosen_arm", "batch", "site"]]

    def analysed(self, seed, folder, draws):
        log = Path(folder, f"{seed}.log")
        return bbandits.analyze(
            self.run(seed, log), log=log, rerandomize=draws, seed=seed, threads=1
        )


class Roster(Survey):
    """Run through bbandits_initialize and bbandits_update."""

    def run(self, seed):
        people = self.people(np.random.default_rng(seed)).drop(columns="batch")
        start = {"batches": self.batches, "arms": self.arms, "strata": "site", "seed": seed}
        table = bbandits.initialize(people, **start).to_frame()
        for batch in range(2, self.batches + 1):
            table["reward"] = table.y.where(table.known_at <= batch)
            changes = self.settings() if batch == 2 else {}
            changes.pop("strata", None)
            if batch == self.added_at:
                changes["add_arms"] = 1
            if batch == self.withdrawn_at:
                changes["active_arms"] = self.without_the_worst(table, "chosen_arm_numeric")
            result = bbandits.update(table, **changes)
            table = result.to_frame()
            if result.stopped:
                break
        return table.assign(reward=table.y.where(table.chosen_arm.notna()))

    def analysed(self, seed, folder, draws):
        return bbandits.analyze(self.run(seed), rerandomize=draws, seed=seed, threads=1)


TARGETED = {"targeted": True, "strata": "site"}
DESIGNS = {
    "roster, targeted, added arm": Roster(options=TARGETED, late=0.4, added_at=3),
    "roster, worst arm withdrawn": Roster(arms=3, late=0.4, withdrawn_at=3),
    "roster, superiority": Roster(options={"superiority": 0.95}, late=0.4),
    "platform, added arm": Survey(late=0.4, added_at=3),
    "platform, targeted, added arm": Survey(options=TARGETED, late=0.4, added_at=3),
    "platform, amounts, added arm": Survey(late=0.4, amounts=True, added_at=3),
    "platform, superiority": Survey(options={"superiority": 0.95, "looks": 6}, late=0.4),
}


def rejections(design, experiments, draws=199):
    """Of each contrast, of any after Holm's adjustment, and of the joint test."""
    each, rest = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(experiments):
            result = design.analysed(seed, folder, draws)
            each.append(result.table.p <= 0.05)
            rest.append([result.table.p_adjusted.min() <= 0.05, result.p_joint <= 0.05])
    return np.mean(each, axis=0), np.mean(rest, axis=0)


if __name__ == "__main__":
    experiments, word = int(next(iter(sys.argv[1:]), 1000)), "".join(sys.argv[2:])
    print("| Design | Each contrast | Any, adjusted | Joint test |\n|---|--:|--:|--:|")
    for name, design in DESIGNS.items():
        if word in name:
            each, rest = rejections(design, experiments)
            shown = [", ".join(f"{100 * x:.1f}" for x in each), *(f"{100 * x:.1f}" for x in rest)]
            print(f"| {name} | {' | '.join(shown)} |", flush=True)
