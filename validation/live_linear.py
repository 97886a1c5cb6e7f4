"""Error rates of the default analysis, on whole experiments that policy(linear) ran live.

python validation/live_linear.py [experiments] [a word of the designs' names]

The outcome and a moderator drift, and a third of the outcomes come one update late. Where effects
vary by person, they are nothing on average. The last column is for the same experiments with an
effect of 0.15 standard deviations added to the first arm beside the reference.
"""

import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

import bbandits

MOST_REJECTED = 0.06
EFFECT = 0.15


@dataclass(frozen=True)
class Study:
    options: dict
    slopes: tuple = (0, 0, 0)  # of each arm's effect on x, whose mean is 0
    batches: int = 6
    size: int = 200
    start: dict = field(default_factory=dict)
    binary: bool = False
    on_platform: bool = False

    def people(self, rng):
        rows = self.batches * self.size
        time, school = np.arange(rows) / rows, np.arange(rows) // 4
        x, w, noise = rng.normal(size=(3, rows))
        if self.start.get("cluster"):
            x, noise = (0.7 * (v + rng.normal(size=rows)[school]) for v in (x, noise))
        region, w = rng.choice(list("abc"), rows), w + time
        base = 0.5 * w + 0.3 * (region == "a") + 0.5 * time + noise
        x_seen = np.where(rng.random(rows) < 0.05, np.nan, x)
        columns = {"id": np.arange(rows), "school": school, "x": x_seen, "w": w, "region": region}
        frame = pd.DataFrame(columns).assign(wait=rng.random(rows) < 1 / 3)
        return frame, base[:, None] + x[:, None] * self.slopes

    def outcomes(self, potential, arm):
        y = potential[np.arange(len(arm)), np.nan_to_num(arm).astype(int)]
        return np.where(np.isnan(arm), np.nan, y > 1 if self.binary else y)

    def analysed(self, seed, effect, folder):
        rng, arms = np.random.default_rng(seed), len(self.slopes)
        data, potential = self.people(rng)
        potential[:, 1] += effect
        options, analysis = {"policy": "linear"} | self.options, {"seed": seed, "threads": 1}
        if self.on_platform:
            analysis["log"] = log = Path(folder, f"{seed} {effect}.log")
            data = data.assign(batch=data.id // self.size + 1, chosen_arm=np.nan, reward=np.nan)
            options |= {"arms": list(range(arms)), "id": "id", "log": log}
        else:
            start = {"batches": self.batches, "arms": arms, "seed": seed} | self.start
            data = bbandits.initialize(data, **start).to_frame()
        name = "chosen_arm" if self.on_platform else "chosen_arm_numeric"
        for batch in range(1 if self.on_platform else 2, self.batches + 1):
            y = self.outcomes(potential, data[name].to_numpy())
            data["reward"] = np.where(data.batch + data.wait < batch, y, np.nan)
            if self.on_platform:
                shares = bbandits.next(data[data.batch < batch], **options)["probabilities"]
                data.loc[data.batch == batch, name] = rng.choice(arms, self.size, p=shares.ravel())
            else:
                data = bbandits.update(data, **options).to_frame()
        data["reward"] = self.outcomes(potential, data[name].to_numpy())
        draws = {} if "moderators" in options else {"rerandomize": 199}
        return bbandits.analyze(data, **analysis, **draws)


MODERATED, ADJUSTED = {"moderators": "x w region"}, {"covariates": "w region"}
DESIGNS = {
    "moderators, no effect on anyone": Study(MODERATED),
    "moderators, slopes 0, 1, -1": Study(MODERATED, (0, 1, -1)),
    "moderators, the same at a floor of .01": Study(MODERATED | {"clipping": 0.01}, (0, 1, -1)),
    "moderators, 0/1 outcomes, slopes .7, -.7": Study(MODERATED, (0.7, -0.7), binary=True),
    "moderators, clusters of 4": Study(MODERATED, (0, 0.5), start={"cluster": "school"}),
    "factors and covariates, 2 x 2, slopes 0 to .6": Study(
        ADJUSTED | {"factors": [2, 2]}, (0, 0.6, 0.2, 0.4)
    ),
    "platform, covariates, slopes 0, .6": Study(ADJUSTED, (0, 0.6), on_platform=True),
}


def rates(design, experiments, effect):
    """Each experiment's contrasts, one by one."""
    with tempfile.TemporaryDirectory() as folder:
        return pd.concat([design.analysed(x, effect, folder).table for x in range(experiments)])


if __name__ == "__main__":
    experiments, word = int(next(iter(sys.argv[1:]), 1000)), "".join(sys.argv[2:])
    print("| Design | A contrast | Any, adjusted | Power; coverage |\n|---|--:|--:|--:|")
    too_many = False
    for name, design in DESIGNS.items():
        if word in name:
            null, contrasts = rates(design, experiments, 0), len(design.slopes) - 1
            each = (null.p <= 0.05).mean()
            some = (null.p_adjusted.to_numpy().reshape(-1, contrasts) <= 0.05).any(axis=1).mean()
            first = rates(design, experiments // 4, EFFECT)[::contrasts]
            found = f"{100 * (first.p <= 0.05).mean():.0f}"
            if not design.binary:
                found += f"; {100 * ((first.lower < EFFECT) & (first.upper > EFFECT)).mean():.0f}"
            print(f"| {name} | {100 * each:.1f} | {100 * some:.1f} | {found} |", flush=True)
            too_many |= max(each, some) > MOST_REJECTED + 2 * np.sqrt(0.05 * 0.95 / experiments)
    sys.exit(int(too_many))
