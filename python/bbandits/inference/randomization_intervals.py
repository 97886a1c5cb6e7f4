"""Randomization tests of pairs of arms, with their intervals and median-unbiased estimates.

Every null needs draws of its own. But the gap between the statistic and the normal value of its
p-value changes slowly with the null, so a few rounds of draws find each limit.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from bbandits.arrays import Floats
from bbandits.engine.workers import Workers
from bbandits.inference.inversion import Bounds, Inference, Statistic, crossing, interval
from bbandits.inference.randomization import Pair, as_large, draw_blocks
from bbandits.inference.variances import UNBOUNDED
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.record import Record

_MOST_ROUNDS = 5
_SETTLED = 0.3  # standard errors between a limit and the nearest null that has draws
_ENDLESS = 1e6  # standard errors from the estimate
_ALL_OR_NONE = 1 - 1e-6  # a difference of rates that is 1 but for the search's tolerance
_MOST_DRAWS_FOR_LIMITS = 999  # at the 95% level; they place a limit to within 3%


class _Calibrated:
    """A pair's statistic, moved to the normal value of its randomization p-value."""

    def __init__(self, pair: Pair, null: float, level: float) -> None:
        self.pair, self.null, self.level = pair, null, level
        self.bounds: Bounds = (-1.0, 1.0) if pair.record.binary else UNBOUNDED
        self.gaps: dict[float, float] = {}
        self.p = self.median = np.nan
        self.estimate = self._where_statistic_is(0.0)
        if pair.record.binary and np.abs(self.estimate[0]) > _ALL_OR_NONE:
            # One arm always succeeded and the other never. No draw under that null could differ.
            self.estimate, self.median = np.sign(self.estimate), 0.0

    def _where_statistic_is(self, value: float) -> Floats:
        start = np.array([self.null])
        z, se = self.pair.observed.at(start)
        return crossing(
            lambda x: value - self.pair.observed.at(x)[0], start, value - z, se, self.bounds
        )

    def at(self, null: float | Floats) -> Statistic:
        z, se = self.pair.observed.at(null)
        if self.gaps:
            nulls = sorted(self.gaps)
            z = z + np.interp(null, nulls, [self.gaps[each] for each in nulls])
        return Statistic(self.estimate, z, se)

    def limits(self) -> tuple[Floats, Floats]:
        """Infinite where the experiment is too small to reject any null."""
        tested = self.at(self.null)
        lower, upper = interval(self, self.level, self.null, tested)
        far = _ENDLESS * self.at(self.estimate).se + np.abs(self.estimate - self.null)
        return (
            np.where(lower < self.null - far, -np.inf, lower),
            np.where(upper > self.null + far, np.inf, upper),
        )

    def unsettled(self) -> list[float]:
        """The nulls that need draws next."""
        if np.isnan(self.estimate[0]):
            return []
        se, known = self.at(self.estimate).se[0], np.array(list(self.gaps))
        limits = [float(limit[0]) for limit in self.limits() if np.isfinite(limit[0])]
        far = [x for x in limits if np.abs(x - known).min(initial=np.inf) > _SETTLED * se]
        return [float(self.estimate[0]), *far] if np.isnan(self.median) else far

    def learn_estimate(self, draws: Floats) -> None:
        """It is the null under which the observed score is the median of the draws."""
        guess = float(self.estimate[0])
        score, z = self.pair.score(guess)[0], self.pair.observed.at(guess)[0][0]
        if self.pair.record.binary or self.pair.design.has_rule:
            # Ties and stops make the draws' own median jump, so their rank is read as a normal one.
            rank = (1 + as_large(-score, -draws) + len(draws) - as_large(score, draws)) / 2
            self.median = z - special.ndtri(rank / (1 + len(draws)))
        else:
            self.median = float(np.median(draws))
        self.estimate = self._where_statistic_is(self.median)

    def learn(self, null: float, draws: Floats) -> float:
        """Take in the draws under one null, and return its p-value."""
        z = float(self.pair.observed.at(null)[0][0])
        higher, lower = self.pair.in_tails(null, self.pair.score(null)[0], draws)
        p = min(self.pair.sides(null) * (1 + min(higher, lower)) / (1 + len(draws)), 1.0)
        normal = -special.ndtri(p / 2)
        if not min(higher, lower):  # beyond every draw, the statistic says how far
            normal = max(normal, abs(z))
        self.gaps[null] = np.copysign(normal, lower - higher) - z
        return float(p)


def contrast_tests(
    design: Design,
    record: Record,
    pairs: Contrasts,
    null: float,
    level: float,
    draws: int,
    seed: int,
    workers: Workers,
    stationary: bool = False,
) -> Inference:
    """In the record's units. The pairs go by the design's numbers for the arms."""
    assert pairs.are_pairs and pairs.strata is None
    tests = [
        _Calibrated(Pair(design, record, (first, second), stationary), null, level)
        for first, second in pairs.arms.T.tolist()
    ]
    defined = [test for test in tests if np.isfinite(test.estimate[0])]
    drawn = _drawn(defined, [[null]] * len(defined), draws, seed, workers)
    for test, rows in zip(defined, drawn, strict=True):
        test.p = test.learn(null, rows[0])

    enough = round((_MOST_DRAWS_FOR_LIMITS + 1) * max(5 / (100 - level), 1)) - 1
    for _ in range(_MOST_ROUNDS):
        wanted = {test: nulls for test in defined if (nulls := test.unsettled())}
        defined = list(wanted)
        drawn = _drawn(defined, list(wanted.values()), min(draws, enough), seed, workers)
        for (test, nulls), rows in zip(wanted.items(), drawn, strict=True):
            found = list(zip(nulls, rows, strict=True))
            if np.isnan(test.median):
                test.learn_estimate(found.pop(0)[1])
            for each, row in found:
                test.learn(each, row)

    lower, upper = np.hstack([test.limits() for test in tests])
    estimate, p = np.hstack([test.estimate for test in tests]), np.array([x.p for x in tests])
    z = np.copysign(special.ndtri(p / 2), [test.at(null).z[0] for test in tests]) + 0.0
    return Inference.from_interval(estimate.clip(lower, upper), z, p, lower, upper, level)


def _drawn(
    tests: Sequence[_Calibrated],
    nulls: Sequence[Sequence[float]],
    draws: int,
    seed: int,
    workers: Workers,
) -> list[Floats]:
    """For each test, nulls x draws."""
    if not tests:
        return []
    blocks = draw_blocks(tests[0].pair.record, draws, seed, 2, max(map(len, nulls)))
    pairs = zip(tests, nulls, strict=True)
    parts = workers.run([partial(x.pair.draws, own, block) for x, own in pairs for block in blocks])
    return [np.hstack(parts[i : i + len(blocks)]) for i in range(0, len(parts), len(blocks))]
