"""Randomization tests of pairs of arms, with their intervals and median-unbiased estimates.

Every null needs draws of its own. But the gap between the statistic and the normal value of its
p-value changes slowly with the null, so a few rounds of draws find each limit.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, Ints
from bbandits.engine.workers import Workers
from bbandits.inference.constants import (
    DRAWS_FOR_A_LIMIT,
    ENOUGH_AS_LARGE,
    FIRST_LIMIT_Z,
    SETTLED_LIMIT,
)
from bbandits.inference.estimate import critical_value
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import stepdown
from bbandits.inference.randomization import (
    Pair,
    adapts,
    as_large,
    draw_blocks,
    sequential_p,
    shared_draws,
)
from bbandits.inference.randomization_outcomes import Tested
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.record import Analysed, Record

_MOST_ROUNDS = 5
# The statistic is tabulated at so many standard errors from its root. A limit beyond is infinite.
_STEPS = np.concatenate([np.arange(1, 41) / 8, 5 * np.geomspace(1.15, 2e5, 24)])
_STEPS = np.concatenate([-_STEPS[::-1], [0], _STEPS])
# Streams of random numbers. Each later round has the next one.
_FOR_THE_ESTIMATE, _FOR_THE_TEST, _FOR_THE_LIMITS = 1, 100, 200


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
        self.draws, self.spread = np.zeros(0), 1.0  # of the statistic under the null
        self.p, self.used, self.score = np.nan, 0, float(pair.score(null)[0])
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

    def wants_more(self, stop_early: bool) -> bool:
        if not stop_early or self.pair.sides(self.null) == 2:
            return True
        return bool(as_large(abs(self.score), np.abs(self.draws)) < ENOUGH_AS_LARGE)

    def learn_p(self, stop_early: bool) -> None:
        self.spread, self.used = self._spread_of(self.draws[:DRAWS_FOR_A_LIMIT]), len(self.draws)
        p = None
        if not self.wants_more(stop_early):
            sizes = abs(self.score), np.abs(self.draws)
            p, self.used = sequential_p(*sizes, DRAWS_FOR_A_LIMIT, ENOUGH_AS_LARGE)
        self.p = self.learn(self.null, self.draws, p)

    def learn(self, null: float, draws: Floats, p: float | None = None) -> float:
        """Take in the draws under one null, and return its p-value."""
        z = float(np.interp(null, self.nulls, self.z)) / self.spread
        score = self.pair.score(null)[0] if self.pair.design.has_rule or p is None else self.score
        higher, lower = self.pair.in_tails(null, score, draws)
        if p is None:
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
        columns = 2 * copies * (1 + 2 * sum(len(pair.outcome.riders) for pair in pairs))
        blocks = draw_blocks(pairs[0].record, draws, seed, stream, columns)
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
    search = _Search(groups, draws, seed, workers)
    search.test(stop_early)
    search.settle(round((DRAWS_FOR_A_LIMIT + 1) * max(5 / (100 - level), 1)) - 1)

    # Fields x outcomes x pairs.
    estimate, z, p, lower, upper = np.array([[x.row() for x in tests] for tests in by_pair]).T
    used = np.array([[test.used for test in tests] for tests in by_pair]).T
    inferences = [
        Inference.from_interval(*fields, level)
        for fields in zip(estimate, z, p, lower, upper, strict=True)
    ]
    at_floor = p <= np.array([[x.pair.sides(x.null) for x in own] for own in by_pair]).T / (
        1 + used
    )
    return Family(inferences, stepdown(p, [_extremes(tests) for tests in by_pair]), used, at_floor)


def _extremes(tests: Sequence[_Test]) -> Floats:
    sizes = np.zeros((len(tests), 1 + max(len(test.draws) for test in tests)))
    for row, test in zip(sizes, tests, strict=True):
        if test.is_defined:
            row[:] = np.abs(np.append(test.score, test.draws))
    return sizes


class _Search:
    """Rounds of draws for groups of tests, each group being the outcomes of one pair of arms."""

    def __init__(self, groups: list[list[_Test]], draws: int, seed: int, workers: Workers) -> None:
        self.groups, self.draws = groups, draws
        self.run = partial(_drawn, seed=seed, workers=workers)

    def test(self, stop_early: bool) -> None:
        """Find the p-values and the estimates, and make the first draws for the limits.

        The record's own outcome has draws apart for its estimate, which so depends on nothing else
        that was asked. The other outcomes' limits come from the draws of the test.
        """
        made = min(self.draws, DRAWS_FOR_A_LIMIT)
        shared = [
            _Request(tests, [_first_nulls(test) for test in tests], made, _FOR_THE_TEST)
            for tests in self.groups
        ]
        apart = [
            _Request([test], [first_nulls], DRAWS_FOR_A_LIMIT, _FOR_THE_ESTIMATE)
            for tests in self.groups
            for test in tests
            if test.pair.outcome.is_own
            and (first_nulls := [test.root] * _is_biased(test) + test.first_nulls())
        ]
        found = self.run(shared + apart)
        for tests, rows in zip(self.groups, found, strict=False):
            for test, own in zip(tests, rows, strict=True):
                test.draws = own[0]
        self._go_on(made, stop_early)
        for number, (request, rows) in enumerate(zip(shared + apart, found, strict=True)):
            for test, nulls, own in zip(request.tests, request.nulls, rows, strict=True):
                first = 1 if number < len(shared) else _is_biased(test)
                if first and number >= len(shared):
                    test.learn_estimate(own[0])
                for null, row in zip(nulls[first:], own[first:], strict=True):
                    test.learn(null, row)

    def _go_on(self, made: int, stop_early: bool) -> None:
        """Each round trebles the draws of the pairs that still have a small p-value."""
        groups, stream = self.groups, _FOR_THE_TEST
        while made < self.draws:
            groups = [tests for tests in groups if any(x.wants_more(stop_early) for x in tests)]
            more, stream = min(2 * made + 2, self.draws - made), stream + 1
            requests = [_Request(x, [[test.null] for test in x], more, stream) for x in groups]
            for tests, rows in zip(groups, self.run(requests), strict=True):
                for test, own in zip(tests, rows, strict=True):
                    test.draws = np.append(test.draws, own)
            made += more
        for tests in self.groups:
            for test in tests:
                test.learn_p(stop_early)

    def settle(self, draws: int) -> None:
        """Draw again wherever a limit lies far from every null that has draws."""
        groups = [[test] for tests in self.groups for test in tests if test.pair.outcome.is_own]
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
    """Of the record's own outcome."""
    settings = level, draws, seed, workers, stationary
    return outcome_tests(design, record, None, pairs, *settings, null=null).inferences[0]
