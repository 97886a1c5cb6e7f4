"""Error rates of the balance test, of Lee's bounds and of the effects of take-up.

python validation/paper_rates.py [experiments] [balance | bounds | takeup]

The experiments are generated unit by unit, with no code of bbandits, and go through analyze. The
exit status is 1 if a level is above 6%, or a coverage below 93%, by two standard errors.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy import special

import bbandits
from bbandits.analysis.questions import Balance, Bounds, Takeup
from bbandits.inference.balance import follows_the_arm


@dataclass(frozen=True)
class Study:
    """An outcome follows the trait z, of which the covariate x shows most."""

    policy: str = "thompson"  # or greedy, uniform, or personal: by x, after the first batch
    outcome: str = "normal"  # or earnings, or a rate of 1s
    arms: int = 2
    batches: int = 10
    size: int = 200  # the units of a batch, or its clusters
    people: int = 1  # in a cluster
    drift: float = 0.0  # of the trait and the covariates, in standard deviations over the study
    effect: float = 0.0  # of take-up on an amount, or on the trait behind a 0/1 outcome
    takeup: tuple[float, float] = (0.0, 1.0)  # in arm 0, and in the others
    lost: float = 0.0  # at random, in every arm
    kept: float = 0.0  # the share, with the lowest outcomes, that leaves one arm and no other
    leaving: int = 0  # that arm
    side: int = 1  # -1 if those with the highest outcomes leave instead
    options: tuple = ()

    def run(self, rng):
        seen, rows = np.zeros((3, self.arms)), []
        for batch in range(self.batches):
            rows.append(own := self._batch(rng, batch, seen))
            known = ~np.isnan(own["y"])
            seen += [
                np.bincount(own["arm"][known], own["y"][known] ** k, self.arms) for k in range(3)
            ]
        return {name: np.concatenate([own[name] for own in rows]) for name in rows[0]}

    def _batch(self, rng, batch, seen):
        n, shift = self.size * self.people, self.drift * (batch / self.batches - 0.5)
        shared = rng.standard_normal(self.size).repeat(self.people)
        x = shared if self.people == 1 else (shared + rng.standard_normal(n)) / 2**0.5
        z = 0.8 * x + 0.6 * rng.standard_normal(n)
        e = np.tile(self._shares(rng, seen), (self.size, 1))
        if self.policy == "personal" and batch:
            e = 0.1 / self.arms + 0.9 * special.softmax(np.outer(shared, range(self.arms)), axis=1)
        arm = (
            (rng.random((self.size, 1)) > e.cumsum(axis=1)[:, :-1]).sum(axis=1).repeat(self.people)
        )
        # Those with better prospects are keener.
        keen = special.ndtr(-(0.7 * z + 0.51**0.5 * rng.standard_normal(n)))
        took = 1.0 * (keen < np.where(arm == 0, *self.takeup))
        leaves = (rng.random(n) < self.lost) | ((arm == self.leaving) & ~self._stays(z))
        y = np.where(leaves, np.nan, self._outcome(z + shift, took))
        columns = {"y": y, "arm": arm, "batch": np.full(n, batch), "took": took, "x": x + shift}
        columns["cluster"] = batch * self.size + np.arange(self.size).repeat(self.people)
        columns["income"] = np.where(rng.random(n) < 0.1, np.nan, np.exp(1.5 * (x + shift)))
        columns["rare"] = 1.0 * (x + shift + rng.standard_normal(n) > 3.5)
        columns["region"] = np.digitize(x + shift + rng.standard_normal(n), [-1, 0, 1, 2])
        return columns | {f"p{k}": e[:, k].repeat(self.people) for k in range(self.arms)}

    def _stays(self, z):
        return special.ndtr(self.side * z) >= self.kept

    def _outcome(self, z, took):
        if self.outcome == "normal":
            return z + self.effect * took
        if self.outcome == "earnings":
            return np.exp(z) * (z > -0.5) + self.effect * took
        return 1.0 * (z + self.effect * took > -special.ndtri(self.outcome))

    def _shares(self, rng, seen):
        count, total, squares = seen
        if self.policy in ("uniform", "personal") or count.min() < 1:
            return np.full(self.arms, 1 / self.arms)
        mean = total / count
        if self.policy == "greedy":
            return 0.2 / self.arms + 0.8 * (mean == mean.max()) / (mean == mean.max()).sum()
        noise = np.sqrt(((squares - total * mean).sum() + 1) / count.sum() / count)
        draws = mean + noise * rng.standard_normal((400, self.arms))
        best = np.bincount(draws.argmax(axis=1), minlength=self.arms) / 400
        return 0.05 + (1 - 0.05 * self.arms) * best

    def analysed(self, data, **options):
        if self.people > 1:
            options["cluster"] = "cluster"
        if self.policy == "personal":
            options["probabilities"] = [f"p{k}" for k in range(self.arms)]
        return bbandits.analyze(
            data, "y", "arm", "batch", threads=1, **options, **dict(self.options)
        )

    def truth(self):
        """For those who stay in either arm, and whose take-up the arm changes."""
        if isinstance(self.outcome, str):
            return self.effect
        rng = np.random.default_rng(0)
        z, noise = rng.standard_normal((2, 2_000_000))
        keen = special.ndtr(-(0.7 * z + 0.51**0.5 * noise))
        z = z[self._stays(z) & (keen >= self.takeup[0]) & (keen < self.takeup[1])]
        return (self._outcome(z, 1) - self._outcome(z, 0)).mean()


def balance(study, data, truth):
    """The joint test rejects; a pooled test of x does; a covariate is taken to be a later one."""
    result = study.analysed(data, balance="x income rare i.region").answer(Balance)
    first, second = (data["x"][data["arm"] == k] for k in range(2))
    pooled = (first.mean() - second.mean()) / np.sqrt(1 / len(first) + 1 / len(second))
    matrix = np.nan_to_num([data[name] for name in ("x", "income", "rare")]).T
    is_plain = study.people == 1 and study.policy != "personal"
    alarm = is_plain and follows_the_arm(matrix, data["batch"], data["arm"]).any()
    return result.p <= 0.05, abs(pooled) > 1.96 * data["x"].std(), alarm


def bounds(study, data, truth):
    """The interval covers; that of the main table does; attrition is found to differ."""
    result = study.analysed(data, bounds=True)
    *_, lower, upper = (answer := result.answer(Bounds)).bounds[0]
    main = answer.method.reported.lower[0] <= truth <= answer.method.reported.upper[0]
    return lower <= truth <= upper, main, answer.each[0].differs


def takeup(study, data, truth):
    """The interval covers; it is unbounded; it excludes 0."""
    _, p, lower, upper, gap = study.analysed(data, takeup="took").answer(Takeup).effects[0]
    start, end = gap or (0, 0)
    return lower <= truth <= upper and not start < truth < end, np.isinf(lower), p <= 0.05


ADJUSTED = (("covariates", "x"),)
BY_SIZE = (*ADJUSTED, ("cluster_weights", "size"))
BY_DRAWS = (("greedy", True), ("eps", 0.2), ("assignment", "independent"), ("rerandomize", 199))
STUDIES = {
    balance: {
        "Thompson, drift": Study(drift=2),
        "greedy, drift": Study("greedy", drift=2),
        "Thompson, no drift": Study(),
        "five arms, batches of 60, drift": Study(arms=5, size=60, drift=2),
        "clusters, drift": Study(size=20, people=10, drift=2),
        "personal probabilities, drift": Study("personal", arms=3, drift=2),
    },
    bounds: {
        "one batch": Study("uniform", batches=1, size=1000, effect=0.2, kept=0.15),
        "Thompson, drift": Study(drift=2, effect=0.2, kept=0.15, lost=0.1),
        "greedy, a covariate": Study("greedy", effect=0.2, kept=0.15, options=ADJUSTED),
        "Thompson, 3% kept": Study(effect=0.1, kept=0.03, lost=0.2),
        "Thompson, equal attrition": Study(effect=0.1, lost=0.2),
        "three arms, batches of 50": Study(arms=3, size=50, effect=0.2, kept=0.3),
        "earnings with zeros": Study(outcome="earnings", effect=0.3, kept=0.15, drift=1),
        "earnings, the highest leave": Study(outcome="earnings", effect=0.3, kept=0.1, side=-1),
        "greedy, the lowest leave arm 1": Study("greedy", effect=0.2, kept=0.15, leaving=1),
        "0/1, rate .4": Study(outcome=0.4, effect=0.2, kept=0.15),
        "0/1, rate .4, a covariate": Study(outcome=0.4, effect=0.2, kept=0.15, options=ADJUSTED),
        "0/1, rate .05": Study(outcome=0.05, effect=0.2, kept=0.15),
        "0/1, rate .01": Study(outcome=0.01, effect=0.2, kept=0.15),
        "0/1, rate .2, the highest leave": Study(outcome=0.2, effect=0.2, kept=0.18, side=-1),
        "0/1, rate .85": Study(outcome=0.85, kept=0.13),
        "clusters": Study(size=20, people=10, effect=0.2, kept=0.15),
        "clusters by size, a covariate": Study(size=20, people=10, kept=0.15, options=BY_SIZE),
        "personal probabilities": Study("personal", effect=0.2, kept=0.15),
    },
    takeup: {
        "60% against none": Study(effect=0.3, takeup=(0, 0.6), drift=2),
        "60% against 20%, a covariate": Study(effect=0.5, takeup=(0.2, 0.6), options=ADJUSTED),
        "3% against none": Study(effect=2, takeup=(0, 0.03)),
        "25% against 20%": Study("greedy", effect=1, takeup=(0.2, 0.25)),
        "earnings, 30% against 20%": Study(outcome="earnings", effect=1, takeup=(0.2, 0.3)),
        "0/1, rate .05, 50% against none": Study(outcome=0.05, effect=0.3, takeup=(0, 0.5)),
        "0/1, rate .01, 50% against 10%": Study(outcome=0.01, effect=0.5, takeup=(0.1, 0.5)),
        "clusters, 40% against 20%": Study(size=20, people=10, effect=1, takeup=(0.2, 0.4)),
        "personal, 40% against 20%": Study("personal", effect=1, takeup=(0.2, 0.4)),
        "by draws, 50% against none": Study(
            "greedy", effect=0.3, takeup=(0, 0.5), options=BY_DRAWS
        ),
        "by draws, 25% against 20%": Study(
            "greedy", effect=1, takeup=(0.2, 0.25), options=BY_DRAWS
        ),
    },
}


def rates(measure, study, experiments, seed=1):
    rng, truth = np.random.default_rng(seed), study.truth()
    return np.mean([measure(study, study.run(rng), truth) for _ in range(experiments)], axis=0)


def main(experiments=2000, only=None):
    experiments, failed = int(experiments), False
    for measure, studies in STUDIES.items():
        if only not in (None, measure.__name__):
            continue
        print(f"\n{measure.__name__}: {measure.__doc__}")
        for name, study in studies.items():
            found = rates(measure, study, experiments)
            error, most = (found[0], 0.06) if measure is balance else (1 - found[0], 0.07)
            failed |= error > most + 2 * np.sqrt(most / experiments)
            print(f"{name:36}", *(f"{100 * x:6.1f}" for x in found), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
