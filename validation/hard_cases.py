"""Designs on which tests of bandit experiments go wrong, generated unit by unit.

The policies and the outcomes share no code with bbandits. Arm 1 is compared with arm 0.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bbandits.inference.anytime import Anytime
from bbandits.inference.estimate import p_value
from bbandits.inference.joint import joint_p
from bbandits.inference.procedures import Procedure
from bbandits.inference.terms import Terms
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History


@dataclass(frozen=True)
class Case:
    """`outcome(rng, arm, batch)` gives what the policy sees, or that and what is tested."""

    outcome: Callable
    sizes: Sequence[int] = (200,) * 10
    policy: str = "greedy"  # or thompson, by the normal approximation and for two arms, or uniform
    rate: float = 0.2  # epsilon, or the floor
    arms: int = 2
    independent: bool = False  # whether each unit draws its own arm
    null: float = 0.0
    tests: str = "bols aipw"  # which may also name joint, holm, average and anytime

    def history(self, runs, seed=1):
        rng, seen = np.random.default_rng(seed), np.zeros((3, self.arms, runs))
        batches, probabilities, binary = [], [], True
        for batch, size in enumerate(self.sizes):
            shares = self._shares(*seen)
            draws = rng.random((size if self.independent else 1, runs))
            draws = draws if self.independent else (np.arange(size)[:, None] + draws) / size
            arm = sum(draws > edge for edge in shares.cumsum(axis=0)[:-1])
            outcomes = self.outcome(rng, arm, batch)
            y, tested = outcomes if isinstance(outcomes, tuple) else (outcomes, outcomes)
            cell, binary = (arm * runs + np.arange(runs)).ravel(), binary and tested.dtype == bool
            seen += _sums(cell, 1.0 * y.ravel(), 3, seen[0].size).reshape(seen.shape)
            count, total = _sums(cell, 1.0 * tested.ravel(), 2, seen[0].size)
            gaps = tested.ravel() - (total / np.maximum(count, 1))[cell]
            batches.append([count, total, *_sums(cell, gaps, 5, count.size)[2:]])
            probabilities.append(shares)
        moments = np.swapaxes(batches, 0, 1).reshape(5, -1, 1, self.arms, runs)
        cells = Cells(*moments[: 2 if binary else 5])
        return History(cells, binary, np.array(probabilities)[:, None])

    def rejections(self, history, test, level=0.05):
        """In percent."""
        variance = "published" if test == "published" else "guarded"
        procedure = Procedure("aipw" if "aipw" in test else "bols", variance)
        procedure = replace(procedure, average="average" in test)
        if test == "anytime":
            looks = Anytime().by_batch(history, Contrasts.against(0, 2), self.null)[1]
            p = np.fmin.reduce([evidence.inference.p for evidence in looks])
        elif "joint" in test:
            p = joint_p(history, procedure)
        else:
            pairs = Contrasts.against(0, self.arms if test == "holm" else 2)
            z = procedure.fit(Terms(history, pairs)).test.at(self.null).z
            p = len(pairs) * np.fmin.reduce(p_value(z).reshape(len(pairs), -1))
        return 100 * np.mean(np.less.outer(p, level), axis=0)

    def _shares(self, count, total, squares):
        if self.policy == "uniform" or not count.any():
            return np.full(count.shape, 1 / self.arms)
        if self.policy == "greedy":
            means = np.where(count > 0, total / np.maximum(count, 1), np.inf)
            leads = means >= means.max(axis=0) - 1e-12
            return self.rate / self.arms + (1 - self.rate) * leads / leads.sum(axis=0)
        if (squares == total).all():  # rates, with a uniform prior
            means = (total + 1) / (count + 2)
            variances = means * (1 - means) / (count + 3)
        else:
            count = np.maximum(count, 1)
            means = total / count
            variances = ((squares - total * means).sum(axis=0) / count.sum(axis=0) + 1e-12) / count
        second = special.ndtr((means[1] - means[0]) / np.sqrt(variances.sum(axis=0)))
        second = second.clip(self.rate, 1 - self.rate)
        return np.array([1 - second, second])


def _sums(cell, values, powers, cells):
    sums, power = [np.bincount(cell, minlength=cells)], values
    for _ in range(1, powers):
        sums.append(np.bincount(cell, power, cells))
        power = power * values
    return np.array(sums, float)


def _of(values, arm):
    """Arms beyond the values take the first."""
    return np.take([*values, *[values[0]] * arm.max()], arm)


def rates(*means, level=None):
    def outcome(rng, arm, batch):
        return rng.random(arm.shape) < _of(means, arm) + (0 if level is None else level[batch])

    return outcome


def normal(*means, sd=(1,), level=None, spread=None):
    def outcome(rng, arm, batch):
        noise = rng.standard_normal(arm.shape) * _of(sd, arm)
        noise *= 1 if spread is None else spread[batch]
        return _of(means, arm) + noise + (0 if level is None else level[batch])

    return outcome


def gifts(*shares, size=(1,), shift=(0,), sigma=1.0):
    """So many give a lognormal amount. With a share of 1, that is a lognormal outcome."""

    def outcome(rng, arm, batch):
        amounts = np.exp(sigma * rng.standard_normal(arm.shape)) * _of(size, arm)
        return amounts * (rng.random(arm.shape) < _of(shares, arm)) + _of(shift, arm)

    return outcome


def noisier(outcome, mean, spread):
    """The same mean in every batch, with a spread that changes."""
    return lambda rng, arm, batch: mean + (outcome(rng, arm, batch) - mean) * spread[batch]


def ratings(rng, arm, batch):
    return rng.choice(np.arange(1.0, 6), arm.shape, p=[0.05, 0.1, 0.3, 0.4, 0.15])


def counts(*means):
    return lambda rng, arm, batch: 1.0 * rng.poisson(_of(means, arm))


def adjusted_rates(*means, slope=1.0):
    """A probit in x. The policy sees y, and the test y less its best linear prediction."""
    scale = math.hypot(1, slope)

    def outcome(rng, arm, batch):
        x, noise = rng.standard_normal((2, *arm.shape))
        y = (slope * x + noise) / scale < _of(special.ndtri(means), arm)
        density = math.exp(-(special.ndtri(means[0]) ** 2) / 2) / math.sqrt(2 * math.pi)
        return y, y + density * slope / scale * x

    return outcome


def adjusted_earnings(*shares):
    """Earnings are exp(.7 x + .7 e) for those who work. The test sees them less a line in x."""

    def outcome(rng, arm, batch):
        x, noise = rng.standard_normal((2, *arm.shape))
        y = np.exp(0.7 * (x + noise)) * (rng.random(arm.shape) < _of(shares, arm))
        return y, y - shares[0] * 0.7 * math.exp(0.49) * x

    return outcome


def thompson(outcome, sizes=(100,) * 25, rate=0.05, **more):
    return Case(outcome, sizes, "thompson", rate, **more)


WEEKEND = np.arange(21) % 7 >= 5
WEEK, LAUNCH = np.where(WEEKEND, 60, 300), (3000,) + (100,) * 14
ASKS = gifts(0.2, 0.05, size=(1, 4))
MANY = Case(gifts(1), arms=20, tests="bols joint holm")

NULLS = {
    "normal": Case(normal(0)),
    "normal, sd 1 and 3": Case(normal(0, sd=(1, 3))),
    "the same, 5 x 10": Case(normal(0, sd=(1, 3)), (10,) * 5),
    "the same, Thompson, 3 x 60": thompson(normal(0, sd=(1, 3)), (60,) * 3),
    "the same, Thompson, 100 x 4": thompson(normal(0, sd=(1, 3)), (4,) * 100),
    "normal, sd 1 and 10, 3 x 200": Case(normal(0, sd=(1, 10)), (200,) * 3, rate=0.1),
    "normal, sd 1 and 10, Thompson, 10 x 100": thompson(normal(0, sd=(1, 10)), (100,) * 10, 0.02),
    "normal, sd 1 and 3, 2 x 500": Case(normal(0, sd=(1, 3)), (500,) * 2, rate=0.05),
    "normal, sd 1 and 10, even split, 2 x 6": Case(normal(0, sd=(1, 10)), (6, 6), "uniform"),
    "normal, a drift of 2": Case(normal(0, level=np.linspace(0, 2, 10))),
    "normal, weekends of 60 with sd 2": Case(normal(0, spread=1 + WEEKEND), WEEK, rate=0.1),
    "normal, 2,400 and then 7 x 300 with sd 3": Case(
        normal(0, spread=[1] + [3] * 7), (2400,) + (300,) * 7, rate=0.1),
    "normal, five arms, sd rising to 3": Case(
        normal(0, spread=np.linspace(1, 3, 10)), (100,) * 10, rate=0.1, arms=5,
        tests="bols aipw joint"),
    "normal, ten arms, independent, 10 x 100": Case(
        normal(0), (100,) * 10, arms=10, independent=True, tests="bols aipw joint aipw-joint"),
    "ratings of 1 to 5, 20 x 6": Case(ratings, (6,) * 20, rate=0.3),
    "ratings of 1 to 5, five arms, 12 x 10": Case(ratings, (10,) * 12, rate=0.5, arms=5),
    "lognormal": Case(gifts(1)),
    "lognormal, eps .1, 25 x 100": Case(gifts(1), (100,) * 25, rate=0.1),
    "lognormal, 100 x 4": Case(gifts(1), (4,) * 100),
    "lognormal, 3 x 60": Case(gifts(1), (60,) * 3),
    "lognormal, 20 arms": MANY,
    "lognormal, testing a shift of .5": Case(gifts(1, shift=(0, 0.5)), null=0.5),
    "lognormal, testing 1.5 times the mean": Case(gifts(1, size=(1, 1.5)), null=0.5 * math.e**0.5),
    "90% zeros": Case(gifts(0.1)),
    "90% zeros, Thompson, 5 x 100": thompson(gifts(0.1), (100,) * 5),
    "90% zeros, even split, 100 x 4": Case(gifts(0.1), (4,) * 100, "uniform"),
    "90% zeros, 1,600 and then 4 x 200 with thrice the spread": thompson(
        noisier(gifts(0.1), 0.1 * math.e**0.5, (1, 3, 3, 3, 3)), (1600,) + (200,) * 4, 0.25),
    "lognormal, 340 and then 2 x 40 with thrice the spread": thompson(
        noisier(gifts(1), math.e**0.5, (1, 3, 3)), (340, 40, 40)),
    "Poisson .1": Case(counts(0.1), (100,) * 25, rate=0.1),
    "20% give, or 5% four times as much, 10 x 100": Case(ASKS, (100,) * 10),
    "the same, 10 x 1,000": Case(ASKS, (1000,) * 10),
    "rate .04": Case(rates(0.04)),
    "rate .5, Thompson": thompson(rates(0.5)),
    "rate .5, Thompson, 100 x 4": thompson(rates(0.5), (4,) * 100),
    "rate .3, Thompson, no floor": thompson(rates(0.3), rate=0.0),
    "rate .3, Thompson, a drift of .4": thompson(rates(0.3, level=np.linspace(0, 0.4, 25))),
    "rate .02, Thompson": thompson(rates(0.02)),
    "rate .02, Thompson, 5 x 100": thompson(rates(0.02), (100,) * 5),
    "rate .95, Thompson": thompson(rates(0.95)),
    "rate .98, 5 x 100": Case(rates(0.98), (100,) * 5, rate=0.1),
    "rates .02 and .06, testing .04": thompson(rates(0.02, 0.06), null=0.04),
    "rates .3 and .6, testing .3": thompson(rates(0.3, 0.6), null=0.3),
    "rates .9 and .99, testing .09, 10 x 100": thompson(rates(0.9, 0.99), (100,) * 10, null=0.09),
    "rates .6 and .9, testing .3, 5 x 40": thompson(rates(0.6, 0.9), (40,) * 5, null=0.3),
    "rates .02 and .98, testing .96, 20 x 4": thompson(rates(0.02, 0.98), (4,) * 20, null=0.96),
    "rates 0 and .05 that rise by .95, testing .05": Case(
        rates(0, 0.05, level=(0, 0, 0.95, 0.95)), (40,) * 4, "uniform", null=0.05),
    "rate .9, three arms, 8 x 200, eps .05": Case(rates(0.9), (200,) * 8, rate=0.05, arms=3),
    "rate .97, Thompson, 10 x 200, floor .02": thompson(rates(0.97), (200,) * 10, 0.02),
    "rate .3, Thompson, no floor, 100 x 20": thompson(rates(0.3), (20,) * 100, 0.0),
    "a launch of 3,000 at .02, then .10": thompson(rates(0.02, level=[0] + [0.08] * 14), LAUNCH),
    "rate .05, ten arms": Case(rates(0.05), arms=10, tests="bols aipw joint holm aipw-joint"),
    "rate .05, ten arms, independent": Case(
        rates(0.05), arms=10, independent=True, tests="joint holm aipw-joint"),
    "rate .02, adjusted": Case(adjusted_rates(0.02)),
    "rate .02, adjusted, Thompson": thompson(adjusted_rates(0.02)),
    "rate .02, adjusted, Thompson, 5 x 100": thompson(adjusted_rates(0.02), (100,) * 5),
    "rate .05, adjusted, Thompson, 100 x 4": thompson(adjusted_rates(0.05), (4,) * 100),
    "rate .04, adjusted for a weak covariate": thompson(adjusted_rates(0.04, slope=0.2)),
    "rate .1, adjusted for a strong covariate": thompson(adjusted_rates(0.1, slope=3)),
    "earnings with 20% zeros, adjusted": Case(adjusted_earnings(0.8)),
    "earnings with 80% zeros, adjusted": Case(adjusted_earnings(0.2)),
}  # fmt: skip
EFFECTS = {
    "normal, 0 against .15": Case(normal(0, 0.15), (100,) * 25, rate=0.1),
    "normal, sd 1 and 3, 0 against .4": Case(normal(0, 0.4, sd=(1, 3))),
    "10 units with sd 1 against 150 with sd 20": Case(
        normal(0, -5, sd=(20, 1)), (2, 158), rate=0.125, tests="bols"),
    "normal, sd 1 and 10, 0 against 1, Thompson": thompson(normal(0, 1, sd=(1, 10)), (100,) * 10),
    "normal, 0 against .5, 100 x 4": Case(normal(0, 0.5), (4,) * 100),
    "lognormal, shifted by .35": Case(gifts(1, shift=(0, 0.35)), (100,) * 25, rate=0.1),
    "lognormal, 1.65 against 2": Case(gifts(1, size=(1, 1.213)), (100,) * 25, rate=0.1),
    "20 lognormal arms, one twice as high": replace(MANY, outcome=gifts(1, size=(1, 2))),
    "10% against 20% give": Case(gifts(0.1, 0.2)),
    "Poisson .1 against .17": Case(counts(0.1, 0.17)),
    "rates .5 against .56, Thompson": thompson(rates(0.5, 0.56)),
    "rates .02 against .045, Thompson": thompson(rates(0.02, 0.045)),
    "rates .02 against .08, Thompson, 5 x 100": thompson(rates(0.02, 0.08), (100,) * 5),
    "rates .95 against .975, Thompson": thompson(rates(0.95, 0.975)),
    "rates .02 against .045, adjusted": thompson(adjusted_rates(0.02, 0.045)),
    "2,000 and then 20 x 20, .30 against .36": thompson(rates(0.3, 0.36), (2000,) + (20,) * 20),
}  # fmt: skip
