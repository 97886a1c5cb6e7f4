"""Experiments generated unit by unit, sharing no code with bbandits, for checking error rates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Experiment:
    """`level` and `spread` give each batch's shift and sd; `sites` the strata's shifts."""

    means: Sequence[float]
    policy: str = "thompson"  # or greedy, uniform, or drop: an even split that drops losers
    outcome: str = "binary"  # or normal, lognormal, zeros: 90% zeros and else lognormal
    sizes: Sequence[int] = (100,) * 25
    rate: float | None = None  # the floor, epsilon, or the probability at which an arm is dropped
    level: Sequence[float] | None = None
    spread: Sequence[float] | None = None
    arm_spread: Sequence[float] | None = None
    sites: Sequence[float] = (0.0,)  # each has a policy of its own
    control: float = 0.0
    returning: float = 0.0  # the share of a batch who come back from the last one, in their arm
    correlation: float = 0.5  # between the visits of one person, of normal outcomes
    covariate: Callable | None = None  # from x and the arms to what x adds to each outcome

    @property
    def setting(self):
        defaults = {"thompson": 0.05, "greedy": 0.1, "drop": 0.99, "uniform": 0}
        return defaults[self.policy] if self.rate is None else self.rate

    def design(self):
        """The options that state this design to an analysis."""
        options = {"policy": self.policy, "control": self.control or None}
        if self.policy != "uniform":
            options["clipping" if self.policy == "thompson" else "eps"] = self.setting
        return options

    def run(self, rng):
        """Columns: reward, chosen_arm, batch, site, person, x, and p0, p1, ..."""
        arms, rows, people = len(self.means), [], 0
        seen = np.zeros((len(self.sites), 3, arms))  # count, sum and sum of squares
        alive, last = np.ones(arms, bool), None
        for batch, size in enumerate(self.sizes):
            for site, known in enumerate(seen):
                shares = self._shares(known, alive)
                back = int(size * self.returning) if last else 0
                new = size // len(self.sites) - back
                edges = np.floor(np.cumsum(shares) * new + rng.uniform(1e-9, 1 - 1e-9))
                arm = np.searchsorted(edges, np.arange(new), side="right")
                person, trait = people + np.arange(new), rng.standard_normal(new)
                people += new
                if back:
                    who = rng.choice(len(last[0]), back, replace=False)
                    pairs = zip((arm, person, trait), last, strict=True)
                    arm, person, trait = (np.append(a, b[who]) for a, b in pairs)
                last = arm, person, trait
                x = rng.standard_normal(len(arm))
                y = self._outcomes(rng, arm, trait, x, batch, self.sites[site])
                known += [np.bincount(arm, y**power, arms) for power in range(3)]
                constant = np.tile([batch, site, *shares], (len(arm), 1))
                rows.append(np.column_stack([y, arm, person, x, constant]))
        names = ["reward", "chosen_arm", "person", "x", "batch", "site"]
        names += [f"p{k}" for k in range(arms)]
        return dict(zip(names, np.vstack(rows).T.copy(), strict=True))

    def _outcomes(self, rng, arm, trait, x, batch, site):
        mean = np.take(self.means, arm) + site + (0 if self.level is None else self.level[batch])
        if self.covariate:
            mean = mean + self.covariate(x, arm)
        if self.outcome == "binary":
            return 1.0 * (rng.random(len(arm)) < mean)
        noise = rng.standard_normal(len(arm))
        if self.returning:
            noise = np.sqrt(self.correlation) * trait + np.sqrt(1 - self.correlation) * noise
        if self.outcome == "lognormal":
            noise = np.exp(noise) - np.exp(0.5)
        elif self.outcome == "zeros":
            noise = np.exp(noise) * (rng.random(len(arm)) < 0.1) - 0.1 * np.exp(0.5)
        if self.arm_spread is not None:
            noise *= np.take(self.arm_spread, arm)
        return mean + noise * (1 if self.spread is None else self.spread[batch])

    def _shares(self, known, alive):
        first = int(self.control > 0)
        count, total, squares = known[:, first:]
        arms, rest = len(count), 1 - self.control
        if self.policy == "uniform":
            shares = np.full(arms, 1 / arms)
        elif self.policy == "greedy":
            means = np.where(count > 0, total / np.maximum(count, 1), np.inf)
            leads = np.isclose(means, means.max(), rtol=1e-12, atol=1e-14)
            shares = self.setting / arms + (1 - self.setting) * leads / leads.sum()
        else:
            best = self._best(count, total, squares)
            if self.policy == "drop":
                alive &= (best >= 1 - self.setting) | (best == best[alive].max())
                shares = alive / alive.sum()
            else:
                shares = _floored(best, self.setting / rest)
        return np.append([self.control] * first, shares * rest)

    def _best(self, count, total, squares):
        """Each arm's posterior probability of being best, by the midpoint rule."""
        if not count.any():
            return np.full(len(count), 1 / len(count))
        if self.outcome == "binary":
            a, b = 1 + total, 1 + count - total
            centre, sd = np.log(a / b), np.sqrt(1 / a + 1 / b) * (1 + 1.5 / np.minimum(a, b))
        else:
            n = np.maximum(count, 1)
            noise = (squares - total**2 / n).sum() / max((n - 1).sum(), 1)
            centre = np.where(count > 0, total / n, (total / n)[count > 0].max())
            sd = np.sqrt(max(noise, 1e-12) / n)
        # Every arm gets its own stretch of the grid, so that a narrow one is not stepped over.
        edges = np.unique(
            centre[:, None] + sd[:, None] * np.linspace(-7, 7, 1200 // len(count) + 40)
        )
        x, width = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        if self.outcome == "binary":
            log_density = a[:, None] * x - (a + b)[:, None] * np.logaddexp(0, x)
        else:
            log_density = -0.5 * ((x - centre[:, None]) / sd[:, None]) ** 2
        mass = special.softmax(log_density + np.log(width), axis=1)
        below = np.maximum(mass.cumsum(axis=1) - mass / 2, 1e-300)
        best = (mass / below * below.prod(axis=0)).sum(axis=1)
        return best / best.sum()


def _floored(shares, floor):
    """Raise the smallest shares to the floor, one after another, and scale the others down."""
    held = np.zeros(len(shares), bool)
    while True:
        scaled = np.where(held, floor, shares * (1 - floor * held.sum()) / shares[~held].sum())
        if not (scaled < floor - 1e-15).any():
            return scaled
        held |= scaled < floor


def replicate(experiment, measure, replications, seed=1):
    """The mean over fresh experiments of whatever `measure` finds in one's columns."""
    rng = np.random.default_rng(seed)
    return np.mean([measure(experiment.run(rng)) for _ in range(replications)], axis=0)
