"""Randomization tests of pairs of arms, with their intervals and median-unbiased estimates.

Every null needs draws of its own. But the gap between the statistic and the normal value of its
p-value changes slowly with the null, so a few rounds of draws find each limit.
"""

from collections.abc import Sequence
from functools import partial
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, Ints
from bbandits.engine.workers import Workers
from bbandits.inference.constants import (
    DRAWS_FOR_A_LIMIT,
    FIRST_LIMIT_Z,
    SETTLED_LIMIT,
)
from bbandits.inference.estimate import critical_value
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import stepdown
from bbandits.inference.randomization import Pair, adapts, as_large, further_draws, shared_draws
from bbandits.inference.randomization_draws import draw_blocks
from bbandits.inference.randomization_outcomes import Tested
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.record import Analysed, Record

_MOST_ROUNDS = 5
# The statistic is tabulated at so many standard errors from its root. A limit beyond is infinite.
_STEPS = np.concatenate([np.arange(1, 41) / 8, 5 * np.geomspace(1.15, 2e5, 24)])
_STEPS = np.concatenate([-_STEPS[::-1], [0], _STEPS])
# Streams of random numbers. Each later round has the next one.
_FIRST_ROUND, _FOR_THE_TEST, _FOR_THE_LIMITS = 100, 101, 200


class Family(NamedTuple):
    """The tests of some outcomes. Arrays are outcomes x pairs."""

    inferences: list[Inference]
    stepdown: Floats  # p-values adjusted over all of them
    draws: Ints  # on which each p-value rests
    at_floor: Bools  # no draw was as large, so the p-value is only a bound


class _Test:
    """One outcome in one pair of arms: its statistic, moved to the normal value of its p-value."""

    def __init__(self, pair: Pair, null: float, level: float) -> None:
        self.pair, self.null, self.critical = pair, null, critical_value(level)
        self.gaps: dict[float, float] = {}
        self.p, self.score, self.spread = np.nan, float(pair.score(null)[0]), 1.0
        # The scores under the null on which p rests, and those that the pair's outcomes share.
        self.draws, self.shared = np.zeros(0), np.zeros(0)
        self.bound = 1.0 if pair.outcome.binary else np.inf
        self.estimate = self.root = float(pair.observed.root()[0].clip(-self.bound, self.bound))
        se = pair.observed.at(np.array([self.root, 0.0]))[1]
        # Where each arm's outcomes are all alike, nothing varies under the estimate.
        self.varies = bool(se[0] > 1e-6 * se[1]) if se[1] > 0 else bool(se[0] > 0)
        self.se = float(se[0] if self.varies else se[1])
        self.is_defined = bool(np.isfinite(self.root + self.se + self.score))
        if self.is_defined:
            end = self.bound * (1 - 1e-9)  # at a bound itself nothing varies
            self.nulls = np.unique((self.root + self.se * _STEPS).clip(-end, end))
            self.z = np.nan_to_num(pair.observed.at(self.nulls)[0])

    def _where(self, z: Floats, start: float, side: int, critical: float) -> float:
        """The first null on one side of `start` at which z is as far out as `critical`."""
        beyond = (side * self.nulls > side * start)[::side]
        nulls = np.append(start, self.nulls[::side][beyond])
        excess = -side * np.append(np.interp(start, self.nulls, z), z[::side][beyond]) - critical
        past = np.flatnonzero(excess > 0)
        if not len(past):
            return side * self.bound
        pair = slice(max(past[0] - 1, 0), past[0] + 1)
        return float(np.interp(0, excess[pair], nulls[pair]))

    def first_nulls(self) -> list[float]:
        """Where the limits are first sought. These follow from the data alone."""
        ends = (self._where(self.z, self.root, side, FIRST_LIMIT_Z) for side in (-1, 1))
        return [end for end in ends if abs(end) < self.bound]

    def limits(self) -> tuple[float, float]:
        """Infinite where the experiment is too small to reject any null. They agree with `p`."""
        known = sorted(self.gaps)
        z = self.z / self.spread + np.interp(self.nulls, known, [self.gaps[x] for x in known])
        lower, upper = (self._where(z, self.estimate, side, self.critical) for side in (-1, 1))
        is_rejected = -special.ndtri(self.p / 2) >= self.critical - 1e-9
        if is_rejected == (lower <= self.null <= upper):
            outward = -1 if self.null < self.estimate else 1
            end = self.null + outward * (-1 if is_rejected else 1) * 1e-3 * self.se
            lower, upper = (end, upper) if outward < 0 else (lower, end)
        return max(min(lower, self.estimate), -self.bound), min(
            max(upper, self.estimate), self.bound
        )

    def unsettled(self) -> list[float]:
        """The nulls that need draws next."""
        known = np.array(list(self.gaps))
        limits = [x for x in self.limits() if abs(x) < self.bound]
        return [x for x in limits if np.abs(x - known).min() > SETTLED_LIMIT * self.se]

    def learn_estimate(self, draws: Floats) -> None:
        """It is the null under which the observed score is the median of the draws.

        Ties and stops make the draws' own median jump, so the score's rank is read as a normal one.
        """
        score = self.pair.score(self.root)[0]
        rank = (1 + as_large(-score, -draws) + len(draws) - as_large(score, draws)) / 2
        z = special.ndtri(rank / (1 + len(draws))) * self._spread_of(draws)
        self.estimate = float(np.interp(z, np.maximum.accumulate(-self.z), self.nulls))

    def _spread_of(self, draws: Floats) -> float:
        return 1.0 if self.pair.design.has_rule else float(draws.std().clip(0.5, 2))

    def further(self, draws: Floats, most: int, stop_early: bool) -> int:
        reached = self.pair.in_tails(self.null, self.score, draws).min()
        return further_draws(reached, len(draws), most, stop_early)

    def learn_p(self) -> None:
        self.spread = self._spread_of(self.draws[:DRAWS_FOR_A_LIMIT])
        self.p = self.learn(self.null, self.draws)

    def learn(self, null: float, draws: Floats) -> float:
        """Take in the draws under one null, and return its p-value."""
        z = float(np.interp(null, self.nulls, self.z)) / self.spread
        score = self.score if null == self.null else self.pair.score(null)[0]
        higher, lower = self.pair.in_tails(null, score, draws)
        p = min(self.pair.sides(null) * (1 + min(higher, lower)) / (1 + len(draws)), 1.0)
        normal = -special.ndtri(p / 2)
        if not min(higher, lower):  # beyond every draw, the statistic says how far
            normal = max(normal, abs(z))
        self.gaps[null] = np.copysign(normal, lower - higher) - z
        return float(p)

    def row(self) -> tuple[float, ...]:
        """The estimate, z, p and the limits."""
        if not self.is_defined:
            return self.estimate, *[np.nan] * 4
        z = np.copysign(special.ndtri(self.p / 2), self.score) + 0.0
        has_interval = self.varies or self.pair.outcome.binary
        return self.estimate, z, self.p, *(self.limits() if has_interval else (np.nan, np.nan))


class _Request(NamedTuple):
    """Tests of one pair of arms that share their draws, each with the nulls that it wants."""

    tests: Sequence[_Test]
    nulls: Sequence[Sequence[float]]
    draws: int
    stream: int


def _drawn(requests: Sequence[_Request], seed: int, workers: Workers) -> list[list[Floats]]:
    """For each request and each of its tests, nulls x draws."""
    tasks, ends = [], [0]
    for tests, nulls, draws, stream in requests:
        pairs = [test.pair for test in tests]
        copies = max(
            len(x) if pair.outcome.is_own else 1 for pair, x in zip(pairs, nulls, strict=True)
        )
        riders = 4 * copies * sum(len(pair.outcome.riders) for pair in pairs)
        blocks = draw_blocks(pairs[0].record, draws, seed, stream, 2 * copies, riders)
        tasks += [partial(shared_draws, pairs, nulls, block) for block in blocks]
        ends.append(len(tasks))
    parts = workers.run(tasks) if tasks else []
    return [
        [np.hstack(rows) for rows in zip(*parts[start:end], strict=True)]
        for start, end in pairwise(ends)
    ]


def outcome_tests(
    design: Design,
    record: Record,
    outcomes: Sequence[Analysed] | None,
    pairs: Contrasts,
    level: float,
    draws: int,
    seed: int,
    workers: Workers,
    stationary: bool = False,
    stop_early: bool = True,
    null: float = 0.0,
) -> Family:
    """In the outcomes' units. The pairs go by the design's numbers for the arms.

    Without `outcomes`, the record's own is tested against `null`. With `stop_early`, a large
    p-value gets fewer than `draws`.
    """
    assert pairs.are_pairs and pairs.strata is None
    tested = [Tested(record, x) for x in outcomes] if outcomes else [Tested(record)]
    nulls = [x.null for x in outcomes] if outcomes else [null]
    by_pair = [
        [
            _Test(Pair(design, record, (first, second), stationary, outcome), own, level)
            for outcome, own in zip(tested, nulls, strict=True)
        ]
        for first, second in pairs.arms.T.tolist()
    ]
    groups = [own for tests in by_pair if (own := [test for test in tests if test.is_defined])]
    search = _Search(groups, draws, stop_early, seed, workers)
    search.test()
    search.settle(min(round((DRAWS_FOR_A_LIMIT + 1) * max(5 / (100 - level), 1)) - 1, draws))

    # Fields x outcomes x pairs.
    estimate, z, p, lower, upper = np.array([[x.row() for x in tests] for tests in by_pair]).T
    used = np.array([[len(test.draws) for test in tests] for tests in by_pair]).T
    inferences = [
        Inference.from_interval(*fields, level)
        for fields in zip(estimate, z, p, lower, upper, strict=True)
    ]
    sides = np.array([[x.pair.sides(x.null) for x in tests] for tests in by_pair]).T
    adjusted = stepdown(p, [_extremes(tests) for tests in by_pair])
    return Family(inferences, adjusted, used, p <= sides / (1 + used))


def _extremes(tests: Sequence[_Test]) -> Floats:
    sizes = np.zeros((len(tests), 1 + max(len(test.shared) for test in tests)))
    for row, test in zip(sizes, tests, strict=True):
        if test.is_defined:
            row[:] = np.abs(np.append(test.score, test.shared))
    return sizes


class _Search:
    """Rounds of draws for groups of tests, each group being the outcomes of one pair of arms.

    The record's own outcome has draws to itself, so that nothing else that is asked changes its
    results. The other outcomes share theirs, in which it joins them for the sake of the step-down.
    """

    def __init__(
        self, groups: list[list[_Test]], most: int, stop_early: bool, seed: int, workers: Workers
    ) -> None:
        self.groups, self.most, self.stop_early = groups, most, stop_early
        self.own = [test for tests in groups for test in tests if test.pair.outcome.is_own]
        self.together = [x for x in groups if len(x) > 1 or not x[0].pair.outcome.is_own]
        self.run = partial(_drawn, seed=seed, workers=workers)

    def test(self) -> None:
        """Find the p-values and the estimates, and make the first draws for the limits."""
        first = min(self.most, DRAWS_FOR_A_LIMIT)
        apart = [
            _Request([x], [[0.0, *[x.root] * _is_biased(x), *x.first_nulls()]], first, _FIRST_ROUND)
            for x in self.own
        ]
        shared = [
            _Request(tests, [_first_nulls(test) for test in tests], first, _FIRST_ROUND)
            for tests in self.together
        ]
        found, for_limits = self.run(apart + shared), []
        for test, request, [rows] in zip(self.own, apart, found, strict=False):
            test.draws = rows[0, : 0 if test.null else first]
            if _is_biased(test):
                test.learn_estimate(rows[1])
            rest = slice(1 + _is_biased(test), None)
            for_limits.append((test, request.nulls[0][rest], rows[rest]))
        for request, each in zip(shared, found[len(apart) :], strict=True):
            for test, nulls, rows in zip(request.tests, request.nulls, each, strict=True):
                self._keep(test, rows[0])
                for_limits.append((test, nulls[1:], rows[1:]))
        self._go_on()
        for test, nulls, rows in for_limits:
            for null, row in zip(nulls, rows, strict=True):
                test.learn(null, row)

    def _further(self, test: _Test, draws: Floats) -> int:
        return test.further(draws, self.most, self.stop_early)

    def _keep(self, test: _Test, shared: Floats) -> None:
        """Each outcome's p-value rests on the stages that it would have had alone."""
        test.shared = np.append(test.shared, shared)
        if not test.pair.outcome.is_own and self._further(test, test.draws):
            test.draws = test.shared

    def _go_on(self) -> None:
        for stream in count(_FOR_THE_TEST):
            apart = [
                _Request([test], [[test.null]], more, stream)
                for test in self.own
                if (more := self._further(test, test.draws))
            ]
            shared = [
                _Request(tests, [[test.null] for test in tests], more, stream)
                for tests in self.together
                if (more := max(self._further(test, test.shared) for test in tests))
            ]
            if not apart + shared:
                break
            found = self.run(apart + shared)
            for request, [rows] in zip(apart, found, strict=False):
                request.tests[0].draws = np.append(request.tests[0].draws, rows)
            for request, each in zip(shared, found[len(apart) :], strict=True):
                for test, rows in zip(request.tests, each, strict=True):
                    self._keep(test, rows[0])
        for tests in self.groups:
            for test in tests:
                test.learn_p()

    def settle(self, draws: int) -> None:
        """Draw again wherever a limit lies far from every null that has draws."""
        groups = [[test] for test in self.own]
        groups += [[x for x in tests if not x.pair.outcome.is_own] for tests in self.groups]
        for stream in range(_FOR_THE_LIMITS, _FOR_THE_LIMITS + _MOST_ROUNDS):
            wanted = [{x: far for x in tests if (far := x.unsettled())} for tests in groups]
            groups = [list(each) for each in wanted if each]
            requests = [_Request(list(x), list(x.values()), draws, stream) for x in wanted if x]
            for request, rows in zip(requests, self.run(requests), strict=True):
                for test, nulls, own in zip(request.tests, request.nulls, rows, strict=True):
                    for null, row in zip(nulls, own, strict=True):
                        test.learn(null, row)


def _first_nulls(test: _Test) -> list[float]:
    return [test.null] if test.pair.outcome.is_own else [test.null, *test.first_nulls()]


def _is_biased(test: _Test) -> bool:
    """Whether the root of the statistic needs draws to become the estimate."""
    return test.varies and test.pair.outcome.steers and adapts(test.pair.design)
