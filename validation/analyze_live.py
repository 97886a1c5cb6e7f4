"""Error rates of the analysis of live tables, on experiments run through initialize and update.

python validation/analyze_live.py [experiments] [a word of the designs' names]
"""

import sys
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

import bbandits

THOMPSON = {"thompson": True}


@dataclass(frozen=True)
class Field:
    """An experiment in which no arm changes any outcome."""

    start: dict = field(default_factory=dict)
    updates: tuple = (THOMPSON,)  # the last one's settings carry over
    units: int = 240
    rate: float | None = 0.4  # None for lognormal outcomes
    site: float = 0.0  # how much the three sites differ
    school: float = 0.0  # and the schools of about five
    drift: float = 0.0
    late: float = 0.0  # the chance that an outcome misses one more update
    lost: float = 0.0

    def roster(self, rng):
        """With each unit's outcome, and the updates that it misses."""
        row = np.arange(self.units)
        school = np.sort(rng.integers(self.units // 5, size=self.units))
        score = rng.normal(size=self.units) + self.school * rng.normal(size=self.units)[school]
        score += self.site * (school % 3) + self.drift * row / self.units
        cut = score.mean() + score.std() * special.ndtri(self.rate or 0.5)
        outcome = np.exp(score) if self.rate is None else 1.0 * (score < cut)
        outcome[rng.random(self.units) < self.lost] = np.nan
        wait = rng.geometric(1 - self.late, self.units) - 1
        return pd.DataFrame({"site": school % 3, "school": school, "y": outcome, "wait": wait})

    def run(self, roster, seed):
        table = bbandits.initialize(roster, seed=seed, **{"batches": 4} | self.start).to_frame()
        settings = iter(self.updates)
        while table.chosen_arm.isna().any():
            latest = table.batch[table.chosen_arm.notna()].max()
            table["reward"] = table.y.where(table.batch + table.wait <= latest)
            table = bbandits.update(table, **next(settings, {})).to_frame()
        return table.assign(reward=table.y)


CLUSTERS, SAE = {"cluster": "school"}, {"sae": True}
CHANGING = (
    THOMPSON | {"clipping": 0.2},
    {"greedy": True, "epsilon": 0.3, "minimize": True},
    {"policy": "softmax", "control": 0.4},
)
FIELDS = {
    "Thompson": Field(),
    "strata that differ, 3 arms": Field({"strata": "site", "arms": 3}, site=1),
    "settings that change, 3 arms": Field({"arms": 3}, CHANGING),
    "half the outcomes late, 20% lost": Field(late=0.5, lost=0.2),
    "greedy, lognormal, drift": Field(updates=({"greedy": True},), rate=None, drift=2),
    "elimination": Field(SAE | {"batches": 3}, (SAE,)),
    "elimination in fixed batches": Field(updates=(SAE,)),
    "48 clusters": Field(CLUSTERS, school=0.8),
    "48 clusters, rate .05": Field(CLUSTERS, school=0.8, rate=0.05),
    "96 clusters in strata, late outcomes": Field(
        CLUSTERS | {"strata": "site"}, units=480, site=1, school=0.8, late=0.3
    ),
}


def rejections(design, experiments, draws=99):
    """Of BOLS, AIPW and the exact test, for the first contrast; then of BOLS on the bare rows."""
    rng, p = np.random.default_rng(1), []
    for seed in range(experiments):
        table = design.run(design.roster(rng), seed)
        result = bbandits.analyze(table, aipw=True, rerandomize=draws, seed=seed, threads=1)
        bare = bbandits.analyze(table[["reward", "chosen_arm", "batch"]])["bols"][0, 3]
        p.append([result["bols"][0, 3], result["aipw"][0, 3], result["p_rerandomize"], bare])
    return np.mean(np.less_equal(p, 0.05), axis=0)


if __name__ == "__main__":
    experiments, word = int(next(iter(sys.argv[1:]), 1000)), "".join(sys.argv[2:])
    print(
        "| Design | BOLS | AIPW | Exact | BOLS without the audit columns |\n|---|--:|--:|--:|--:|"
    )
    for name, design in FIELDS.items():
        if word in name:
            rates = rejections(design, experiments)
            print(f"| {name} |", *(f"{100 * rate:.1f} |" for rate in rates), flush=True)
