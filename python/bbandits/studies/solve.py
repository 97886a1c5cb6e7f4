"""The batch size, or the difference of means, at which a design has the wanted power."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.engine.blocks import LARGEST_SEED
from bbandits.engine.environments import population
from bbandits.model.design import LARGEST_SIZE
from bbandits.studies.effects import largest_difference, with_difference
from bbandits.studies.power import Evaluator, Job, Tests
from bbandits.studies.study import Study

_ROUGH_REPLICATIONS = 1000
_MOST_UNITS_DRAWN = 10**6  # in one replication, where cells cannot be drawn whole


class Target(NamedTuple):
    """A kind of power."""

    column: str
    tests: Tests
    title: str


TARGETS = {
    "arm": Target("power", Tests.ARM, "power"),
    "adjusted": Target("power_adjusted", Tests.FAMILY, "adjusted power"),
    "any": Target("power_any", Tests.FAMILY, "power to find any effect"),
    "joint": Target("power_joint", Tests.JOINT, "power of the joint test"),
    "best": Target("p_best_chosen", Tests.NONE, "chance of choosing a best arm"),
    "superiority": Target("p_superiority", Tests.NONE, "chance of stopping for superiority"),
}


@dataclass(frozen=True)
class Solution:
    study: Study  # at the answer, or else at the limit of the search
    reached: bool


@dataclass(frozen=True)
class _Unknown:
    study_at: Callable[[float], Study]
    exponent: float  # z grows about as the unknown to this power
    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True)
class Solver:
    evaluator: Evaluator
    target: Target
    power: float

    def searching(self, n: int) -> Evaluator:
        """One seed for all steps keeps the curve smooth. No user can type it, so the table that
        confirms an answer rests on fresh draws."""
        return replace(self.evaluator, n=n, seed=self.evaluator.seed + LARGEST_SEED + 1)

    def size(self, study: Study, guess: float | None = None) -> Solution:
        """`guess` is a size that is known to be close."""
        unknown = _Unknown(study.with_size, 0.5, 2, largest_size(study), whole=True)
        return self._solve(unknown, guess or self.rough_size(study), is_close=guess is not None)

    def difference(self, study: Study) -> Solution:
        """On the side of the null where the given means lie.

        If they lie on it, that is the side on which the arm is the better one.
        """
        hypothesis = self.evaluator.hypothesis
        sign = np.sign(hypothesis.truth(study) - hypothesis.test_value)
        sign = sign or (-1 if study.design.minimize else 1)
        guess = self._rough_mde(study)
        room = min(largest_difference(study, hypothesis, sign) * (1 - 1e-9), 1e4 * guess)
        unknown = _Unknown(lambda x: with_difference(study, hypothesis, sign * x), 1, 0, room)
        return self._solve(unknown, guess)

    def effect(self, study: Study) -> float:
        """The size of the difference on which the target turns; 0 if there is none to find."""
        hypothesis = self.evaluator.hypothesis
        if self.target in (TARGETS["arm"], TARGETS["adjusted"]):
            return abs(hypothesis.truth(study) - hypothesis.test_value)
        effect = np.ptp(study.means)
        if self.target == TARGETS["any"]:
            effects = hypothesis.family(study).contrasts.of(study.means) - hypothesis.test_value
            effect = np.abs(effects).max()
        elif self.target == TARGETS["best"] and study.design.policy.by_stratum:
            effect = np.ptp(study.scenario.means, axis=1).max()
        return float(effect) if effect > 1e-14 * np.abs(study.scenario.means).max() else 0.0

    def rough_size(self, study: Study) -> float:
        return study.size * min(self._rough_mde(study) / self.effect(study), 1e9) ** 2

    def growth(self, study: Study, power: float) -> float:
        """About what z must be multiplied by, to go from this power to the wanted one."""
        return min(max(self._z(study, self.power) / max(self._z(study, power), 0.1), 0.25), 4)

    def _rough_mde(self, study: Study) -> float:
        """The textbook figure for an equal split: only where the search starts."""
        design, scenario, evaluator = study.design, study.scenario, self.evaluator
        rng = np.random.default_rng(evaluator.seed)
        outcomes = population(design, replace(scenario, clusters=None), rng)
        contrast = evaluator.hypothesis.contrast
        drawn = (outcomes.people(k, study.means, 2000) for k in contrast.arms[:, 0].tolist())
        variances = [np.var(people.outcome - people.explained) for people in drawn]
        variance = sum(contrast.weights[:, 0] ** 2 * variances) * (1 - scenario.r2)
        if scenario.clusters:
            size, correlation = scenario.clusters
            variance *= correlation + (1 - correlation) / size
        units = sum(design.sizes) * (1 - scenario.attrition) / design.arms
        return self._z(study, self.power) * math.sqrt((variance or 1e-3) / units)

    def _solve(self, unknown: _Unknown, x: float, is_close: bool = False) -> Solution:
        n, power = self.evaluator.n, self.power
        if not is_close:
            rough = _ROUGH_REPLICATIONS // (4 if self.evaluator.hypothesis.randomization else 1)
            x, power = self._search(unknown, x, min(n, rough), steps=25)
        if x < unknown.high or power > self.power - 0.1:
            x, power = self._search(unknown, x, n, steps=6)
        reached = x < unknown.high or power >= self.power - self._tolerance(n)
        return Solution(unknown.study_at(x), reached)

    def _search(self, unknown: _Unknown, x: float, n: int, steps: int) -> tuple[float, float]:
        """Power's probit is nearly straight in x^exponent, so few steps reach the noise level."""
        below = above = None
        for _ in range(steps):
            x = min(max(math.ceil(x) if unknown.whole else x, unknown.low), unknown.high)
            study = unknown.study_at(x)
            [tried] = self.searching(n).evaluate([Job(study, self.target.tests)])
            power = float(tried.draws[self.target.column].mean())
            last = x, power
            if abs(power - self.power) <= self._tolerance(n):
                return last
            below, above = (last, above) if power < self.power else (below, last)
            if below and above:
                if above[0] - below[0] <= (1 if unknown.whole else 1e-3 * x):
                    return above
                x = self._between(unknown, below, above)
            elif x == (unknown.high if below else unknown.low):
                return last
            else:
                x *= self.growth(study, power) ** (1 / unknown.exponent)
                x = math.floor(x) if above and unknown.whole else x
        return min(filter(None, (below, above)), key=lambda point: abs(point[1] - self.power))

    def _between(
        self, unknown: _Unknown, below: tuple[float, float], above: tuple[float, float]
    ) -> float:
        share = np.interp(_probit(self.power), [_probit(below[1]), _probit(above[1])], [0.05, 0.95])
        low, high = below[0] ** unknown.exponent, above[0] ** unknown.exponent
        x = float(low + share * (high - low)) ** (1 / unknown.exponent)
        return min(x, above[0] - 1) if unknown.whole else x

    def _z(self, study: Study, power: float) -> float:
        """The mean that a z statistic needs for this power."""
        without_effect, arms = self.evaluator.hypothesis.alpha / 2, study.design.arms
        if self.target == TARGETS["best"]:
            without_effect = 1 / arms
        elif self.target != TARGETS["arm"]:
            without_effect /= arms - 1
        return max(_probit(power) - _probit(without_effect), 0.1)

    def _tolerance(self, n: int) -> float:
        return math.sqrt(self.power * (1 - self.power) / n)


def largest_size(study: Study) -> int:
    """Of the average batch, as far as a search goes."""
    design, scenario = study.design, study.scenario
    if scenario.has_cell_form(design):
        return int(LARGEST_SIZE * study.size / max(design.sizes))
    return max(_MOST_UNITS_DRAWN // (design.batches * scenario.people_per_unit), 2)


def _probit(power: float) -> float:
    return float(special.ndtri(min(max(power, 1e-4), 1 - 1e-4)))
