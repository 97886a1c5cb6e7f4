"""The randomization test of outcomes beside the policy's own, with covariates, and for take-up."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from bbandits.engine.workers import Workers
from bbandits.inference.multiplicity import adjusted, normal_stepdown, stepdown
from bbandits.inference.randomization import joint_test
from bbandits.inference.randomization_intervals import outcome_tests
from bbandits.inference.randomization_takeup import AndersonRubin
from bbandits.model.contrasts import Contrasts
from bbandits.model.record import Analysed
from experiments import Experiment
from inference.helpers import PAIR
from inference.test_randomization import plain_z, planned, record_of

ONE = Workers(1)


def greedy(means=(0, 0), seed=1, size=60):
    data = Experiment(means, "greedy", "normal", (size,) * 4, 0.4).run(np.random.default_rng(seed))
    arm, reward = data["chosen_arm"].astype(int), data["reward"]
    design = planned([0] * len(means), eps=0.4, sizes=[size] * 4)[0]
    return design, record_of(arm, reward, data["batch"], len(means)), arm, reward


def equal_split(reward, arm):
    design = planned([0, 0], policy="uniform", sizes=[len(arm)])[0]
    return design, record_of(arm, reward, 0 * arm)


@pytest.mark.parametrize("with_covariate", [False, True])
def test_against_every_path_where_the_policy_learns_from_another_outcome(with_covariate):
    seen = np.array([1.0, 2, 5, 3, 4, 9, 3, 8, 4, 1, 6, 15, 7, 5])
    part = np.cos(np.arange(14.0)) * with_covariate
    other = np.array([0.0, 1, 2, 5, 3, 4, 1, 2, 7, 0, 3, 9, 6, 4])
    y = other - part

    def z(first, second):
        cells = [(y[list(first)], np.delete(y[:6], first))]
        cells.append((y[6:][list(second)], np.delete(y[6:], second)))
        return abs(plain_z(cells, False, other, most_trust=1 / 7))

    observed, chances = z((3, 4, 5), range(2, 8)), []
    for first in combinations(range(6), 3):
        size = 4 + 2 * int(np.sign(2 * seen[list(first)].sum() - seen[:6].sum()))
        chances.append(
            np.mean([z(first, x) > observed - 1e-9 for x in combinations(range(8), size)])
        )

    record = record_of([0] * 3 + [1] * 3 + [0] * 2 + [1] * 6, seen, [0] * 6 + [1] * 8)
    design = planned([0, 0], eps=0.5, sizes=[6, 8])[0]
    outcome = Analysed(other, covariates_part=part if with_covariate else None)
    found = outcome_tests(design, record, [outcome], PAIR, 95, 40_000, 1, ONE, stop_early=False)
    assert found.inferences[0].p == approx(np.mean(chances), abs=0.004)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("is_recorded", [False, True])
def test_with_covariates_the_interval_is_that_of_ancova(binary, is_recorded):
    rng, arm = np.random.default_rng(3), np.arange(600) % 2
    x = rng.normal(size=600)
    y = 0.3 * arm + 1.5 * x + rng.normal(size=600)
    y = (y > 0) * 1.0 if binary else y
    design, record = equal_split(y if is_recorded else rng.normal(size=600), arm)
    outcome = Analysed(y, binary, is_recorded, np.polyfit(x, y, 1)[0] * x)
    [found] = outcome_tests(design, record, [outcome], PAIR, 95, 1999, 1, ONE).inferences
    fit = sm.OLS(y, np.c_[arm, x, np.ones(600)]).fit()
    room = 0.2 * fit.bse[0]
    assert found.estimate[0] == approx(fit.params[0], abs=room / 4)
    assert [found.lower[0], found.upper[0]] == approx(fit.conf_int()[0], abs=room)


def test_a_rare_event_with_covariates_keeps_its_lopsided_interval():
    arm, y = np.arange(2000) < 100, np.zeros(2000)
    y[100:138] = 1  # none of 100, against 2%
    part = 1e-4 * np.random.default_rng(1).normal(size=2000)
    outcomes = [Analysed(y, True, True), Analysed(y, True, True, part)]
    plain, adjusted = (
        outcome_tests(*equal_split(y, arm * 1), [x], PAIR, 95, 999, 1, ONE).inferences[0]
        for x in outcomes
    )
    assert plain.upper[0] > 0.015 and adjusted.upper == approx(plain.upper, abs=0.004)


@pytest.mark.parametrize("is_recorded", [False, True])
def test_ten_copies_of_an_outcome_have_its_own_p_value(is_recorded):
    design, record, _, reward = greedy((0, 0.35))
    outcome = Analysed(reward + (not is_recorded) * np.sin(reward), is_recorded=is_recorded)
    found = outcome_tests(design, record, [outcome] * 10, PAIR, 95, 1999, 1, ONE)
    p = found.inferences[0].p[0]
    assert 0.001 < p < 0.09 and found.stepdown == approx(p)


def test_unrelated_outcomes_in_two_pairs_are_adjusted_about_as_by_holm():
    design, record, arm, _ = greedy((0, 0, 0), size=90)
    noise = np.random.default_rng(5).normal(size=(3, len(arm))) + 0.35 * (arm == 1)
    noise[1, ::3] = noise[2, arm == 2] = np.nan
    pairs = Contrasts.pairs([(1, 0), (2, 0)])
    found = outcome_tests(design, record, list(map(Analysed, noise)), pairs, 95, 1999, 1, ONE)
    p = np.array([each.p for each in found.inferences])
    assert np.isnan(p).tolist() == [[False] * 2, [False] * 2, [False, True]]
    holm, small = adjusted(p.ravel(), "holm"), p.ravel() < 0.05
    assert small.any() and found.stepdown.ravel()[small] == approx(holm[small], rel=0.12)


def test_the_step_down_is_that_of_the_largest_statistic():
    rng = np.random.default_rng(1)
    sizes = np.abs(rng.normal(size=20_000) + 0.6 * rng.normal(size=(3, 20_000)))
    sizes[:, 0] = 2.9, 2.4, 1.0
    p = (sizes >= sizes[:, :1]).mean(axis=1)
    plain = [np.mean(sizes[k:].max(axis=0) >= sizes[k, 0]) for k in range(3)]
    assert stepdown(p[:, None], [sizes]).ravel() == approx(plain, rel=0.05)


def test_the_normal_step_down_is_the_multivariate_normal_tail():
    z, correlation = np.array([2.0, 2.6, np.nan, 0.5]), 0.7 + 0.3 * np.eye(4)
    p = 2 * stats.norm.sf(z)

    def tail(size, tests):
        normal = stats.multivariate_normal(cov=correlation[:tests, :tests], seed=1)
        return 1 - normal.cdf([size] * tests, lower_limit=[-size] * tests)

    expected = [tail(2.0, 2), tail(2.6, 3), np.nan, p[3]]
    assert normal_stepdown(p, correlation) == approx(expected, rel=0.02, nan_ok=True)
    assert normal_stepdown(np.full(10, 1e-7), np.ones((10, 10))) == approx(1e-7)


def test_other_outcomes_and_pairs_leave_the_first_outcomes_results_as_they_are():
    design, record, arm, reward = greedy((0, 0.35, 0.1))
    alone = outcome_tests(design, record, None, PAIR, 95, 1999, 1, ONE).inferences[0]
    outcomes = [Analysed(reward, is_recorded=True), Analysed(np.cos(reward) + arm)]
    pairs = Contrasts.pairs([(2, 0), (1, 0)])
    among = outcome_tests(design, record, outcomes, pairs, 95, 5999, 1, ONE)
    assert alone.p[0] > 0.015 and np.array_equal(np.array(among.inferences[0])[:, 1:], alone)
    assert among.at_floor.tolist() == [[False] * 2, [True] * 2] and among.draws[1, 0] == 5999
    moved = outcome_tests(design, record, None, PAIR, 80, 1999, 1, ONE, null=0.2).inferences[0]
    assert moved.estimate == alone.estimate and moved.p != alone.p


def test_the_joint_test_of_another_outcome_sees_that_outcome_alone():
    design, record, arm, _ = greedy((0, 0, 1.5))
    noise = np.random.default_rng(1).normal(size=len(arm))
    p = [joint_test(design, record, 199, 1, ONE, Analysed(y)) for y in (noise, noise + (arm == 1))]
    assert p[0].p > 0.1 and p[1].at_floor and not p[0].at_floor


def test_take_up_tests_the_outcome_less_b_times_take_up():
    design, record, arm, reward = greedy(size=150)
    rng = np.random.default_rng(1)
    takeup = arm * (rng.random(len(arm)) < 0.6) * 1.0
    y = reward + 2 * takeup
    y[::7] = np.nan
    test = AndersonRubin.of(design, record, Analysed(y), Analysed(takeup), (1, 0), 3999, 1, ONE)
    slopes = [0.0, 1.7, 2.0, 2.3]
    outcomes = [Analysed(y - b * takeup) for b in slopes]
    direct = outcome_tests(design, record, outcomes, PAIR, 95, 3999, 2, ONE, stop_early=False)
    assert test.p(slopes) == approx([x.p[0] for x in direct.inferences], abs=0.03)
    assert test.p(0.0) == 1 / 4000 and test.p(2.0) > 0.05 and test.z(0.0) > 0 > test.z(4.0)
