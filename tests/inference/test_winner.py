"""The winner's interval, and the arms that may be best."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from bbandits.inference.procedures import Procedure
from bbandits.inference.winner import may_be_best, winner
from bbandits.model.contrasts import Contrasts
from inference.helpers import bols_test
from question_rates import Case, each_run

# Four contrasts that share a starved reference, each with a weight of its own on it.
COVARIANCE = np.outer([1, 2, 1.5, 1], [1, 2, 1.5, 1]) + np.diag([0.3, 0.5, 0.4, 1])


@pytest.mark.parametrize(
    ("estimates", "lower", "upper"),
    [
        ([0, 1, 2, 3, 4], 0.865, 5.977),
        ([0, 0, 0, 1.9, 2], -1.288, 3.123),
        ([0, 1, 2, 3, 12], 10.005, 13.995),
    ],
)
def test_the_limits_of_zrnics_code(estimates, lower, upper):
    found = winner(np.array(estimates, float), np.eye(5), 4)
    assert (found.lower, found.upper) == approx((lower, upper), abs=0.002)


def test_the_median_of_zrnics_code():
    assert winner(np.arange(5.0), np.eye(5), 4).estimate == approx(3.687, abs=0.001)


def largest_z(probability):
    draws = np.random.default_rng(1).multivariate_normal(np.zeros(4), COVARIANCE, 400_000)
    return np.quantile(np.abs(draws / COVARIANCE.diagonal() ** 0.5).max(axis=1), probability)


def test_correlated_contrasts_against_a_truncated_normal():
    estimates, sd = np.array([2.0, 1.2, 0.4, 1.7]), COVARIANCE[0, 0] ** 0.5
    pull = COVARIANCE[0, 0] - COVARIANCE[0, 1:]
    ends = 2 - (2 - estimates[1:]) * COVARIANCE[0, 0] / pull
    low, high, reach = ends[pull > 0].max(), ends[pull < 0].min(), largest_z(0.99) * sd

    def solve(chance):
        def excess(mean):
            limits = max(low - mean, -reach) / sd, min(high - mean, reach) / sd
            return stats.truncnorm.sf(2, *limits, mean, sd) - chance

        return optimize.brentq(excess, 2 - reach + 1e-9, 2 + reach - 1e-9)

    expected = [solve(chance) for chance in (0.5, 0.09 / 1.98, 1 - 0.09 / 1.98)]
    assert winner(estimates, COVARIANCE, 0, level=90) == approx(expected, abs=0.015)
    mirrored = winner(-estimates, COVARIANCE, 0, level=90, minimize=True)
    assert mirrored == approx(-np.take(expected, [0, 2, 1]), abs=0.015)


@pytest.mark.parametrize("rival", [2.0, 2.5])
def test_a_winner_whose_contrast_is_not_the_largest_gets_the_simultaneous_interval(rival):
    found = winner(np.array([2.0, rival, 0.4, 1.7]), COVARIANCE, 0)
    reach = largest_z(0.95) * COVARIANCE[0, 0] ** 0.5
    assert (found.lower, found.upper) == approx((2 - reach, 2 + reach), abs=0.01)
    assert np.isnan(found.estimate)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("x", "lead"), [(2.5, 0.001), (2.5, 0.2), (9, 0.3), (0.1, 1)])
def test_a_narrow_win_has_an_interval_that_holds_its_contrast_and_no_estimate(x, lead, sign):
    found = winner(sign * np.array([x, x - lead]), np.eye(2), 0, minimize=sign < 0)
    assert np.isnan(found.estimate)
    assert found.lower <= sign * x <= found.upper and found.upper - found.lower > 2.5


@pytest.mark.parametrize("unknown", [np.inf, np.nan])
def test_a_rival_without_a_finite_interval_counts_as_independent(unknown):
    covariance = np.eye(5)
    covariance[3] = covariance[:, 3] = unknown
    assert winner(np.arange(5.0), covariance, 4) == approx((3.687, 0.865, 5.977), abs=0.002)
    assert np.isnan(winner(np.arange(5.0), covariance, 3)).all()
    assert np.isnan(winner(np.arange(5.0), np.eye(5), 4, ordinary=(2, unknown))).all()


def test_a_clear_winner_keeps_the_shape_of_its_ordinary_interval():
    estimates, variances = np.array([0, np.nan, 30]), np.diag([4, np.nan, 4])
    assert winner(estimates, variances, 2, ordinary=(28, 33.92)) == approx((30, 28, 33.92), 0.003)
    assert np.isnan(winner(estimates, variances, 1)).all()


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("arms", [5, 16])
def test_an_arm_may_be_best_unless_another_beats_it(arms, minimize):
    history = Case(np.linspace(0, 0.8, arms), "uniform", "normal").history(6, seed=1)
    pairs = [(a, b) for a in range(arms) for b in range(arms) if a != b]
    for run in each_run(history):
        z = bols_test(run, Contrasts.pairs(pairs)).at(0.0).z * (-1 if minimize else 1)
        beaten = {b for _, b in np.array(pairs)[z > stats.norm.isf(0.1 / (arms - 1))]}
        found = may_be_best(run, Procedure(), 90, minimize)
        assert beaten and set(np.flatnonzero(~found)) == beaten
