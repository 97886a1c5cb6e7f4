"""The arms' means, their intervals, the probability of being best and the gain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from bbandits.inference.arm_intervals import Widening
from bbandits.inference.arm_table import ArmTable
from bbandits.inference.late import timely_batches
from bbandits.inference.sequential import Looks
from bbandits.inference.two_way import TwoWay
from bbandits.model.scale import Scale
from inference.helpers import history_of
from question_rates import Case


def rows_of(counts):
    """Each unit's batch and arm."""
    return np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), len(counts[0]))


def rates_of(counts, successes):
    batch, arm = rows_of(counts)
    pairs = zip(np.ravel(counts), np.ravel(successes), strict=True)
    return history_of(arm, np.concatenate([np.arange(n) < s for n, s in pairs]), batch)


def test_the_fit_and_its_covariance_are_those_of_weighted_least_squares():
    counts = np.array([[20, 20, 20], [5, 70, 25], [0, 10, 40], [3, 2, 75]])
    batch, arm = rows_of(counts)
    reward = np.random.default_rng(1).normal(arm + batch**2)
    fit, sizes = TwoWay(history_of(arm, reward, batch)), counts.sum(axis=1)
    # With batch effects that average 0 over the units, an arm's coefficient is its mean.
    design = np.column_stack([np.eye(3)[arm], (np.eye(4)[batch] - sizes / sizes.sum())[:, 1:]])
    weights = np.sqrt(sizes[batch] / counts[batch, arm])
    assert fit.means == approx(sm.WLS(reward, design, weights).fit().params[:3], 1e-4)
    loadings = np.linalg.solve((design.T * weights) @ design, design.T * weights)[:3]
    variances = np.arange(1.0, 13).reshape(4, 3)
    expected = (loadings * variances[batch, arm]) @ loadings.T
    assert fit.covariance(variances[None]) == approx(expected, abs=1e-5)


def test_drift_does_not_pass_for_a_difference():
    history = rates_of([[250, 250], [50, 450], [50, 450]], [[50, 50], [15, 135], [20, 180]])
    adjusted, pooled = ArmTable(history), ArmTable(history, pooled=True)
    assert adjusted.means == approx([0.3, 0.3], abs=1e-4)
    assert adjusted.probability_best == approx([0.5, 0.5], abs=0.02)
    assert adjusted.gain.estimate == approx(0)
    assert pooled.means == approx([85 / 350, 365 / 1150]) and pooled.probability_best[1] > 0.99
    assert pooled.gain[:2] == approx((0.3, pooled.means.mean()))


def test_under_drift_the_probability_of_being_best_follows_the_fitted_difference():
    batch, arm = rows_of([[100, 100], [20, 380], [380, 20], [20, 380]])
    history = history_of(arm, 0.1 * arm + batch + (-1.0) ** np.arange(1400), batch)
    se = np.sqrt([-1, 1] @ TwoWay(history).covariance(np.ones((1, 4, 2))) @ [-1, 1])
    assert stats.norm.ppf(ArmTable(history).probability_best[1]) == approx(0.1 / se, rel=0.01)


def test_the_average_counts_every_batch_by_its_units():
    history = rates_of([[500, 500], [100, 900], [100, 1900]], [[100, 250], [20, 180], [20, 380]])
    assert ArmTable(history, average=True).means == approx([0.2, 0.275], abs=1e-4)
    assert np.diff(ArmTable(history).means) > 0.1


def test_two_arms_differ_by_their_reported_difference():
    history = rates_of([[100, 300]], [[20, 90]])
    assert ArmTable(history, Scale(0, 10), difference=1.4).means == approx([1.7, 3.1])


def test_what_the_cells_do_not_show_widens_the_intervals():
    batch, arm = rows_of([[2000, 2000]])
    history = history_of(arm, 0.03 * arm + (-1.0) ** np.arange(4000), batch)
    table = ArmTable(history, widening=Widening(0.001, 3.0, 9.0, 4.0))
    half = stats.t.isf(0.025, 9) * np.sqrt(3 / 2000 + 0.001)
    assert table.intervals()[1] - table.means == approx(half, rel=0.002)
    assert table.probability_best[1] == approx(stats.norm.cdf(0.03 / (4 / 1000) ** 0.5), abs=0.001)


@pytest.mark.parametrize(
    ("known", "timely"),
    [
        ([1000, 1000, 1000, 400], 3),
        ([1000, 990, 800, 500, 200, 0], 2),
        ([700, 680, 710, 660], 4),
        ([400, 1000, 1000, 1000], 4),
        ([1000, 700, 700, 700, 700, 700], 6),
    ],
)
def test_the_last_batches_are_late_if_they_lack_far_more_outcomes(known, timely):
    assert timely_batches(np.full(len(known), 1000.0), np.array(known, float)) == timely


def test_strata_share_their_weights_so_that_their_biases_do_not_add_up():
    counts = np.array([[50, 50], [50, 50], [10, 90], [70, 30]])
    cell, arm = rows_of(counts)
    means = np.random.default_rng(1).normal(size=(4, 2))
    fit = TwoWay(history_of(arm, means[cell, arm], *np.divmod(cell, 2), by_stratum=True))
    shares = stats.hmean(counts.reshape(2, 2, 2), axis=1).ravel()
    design = [[1, 0, -1], [0, 1, -1], [1, 0, 1], [0, 1, 1]]
    expected = sm.WLS(means.reshape(2, 2, 2).mean(axis=1).ravel(), design, shares**0.5).fit()
    assert fit.means == approx(expected.params[:2], abs=1e-4)


def test_the_interval_follows_the_spread_of_the_batches_that_starve_an_arm():
    batch, arm = rows_of([[1000, 1000], [100, 1900]])
    history = history_of(arm, (1 + 3 * batch) * (-1.0) ** np.arange(4000), batch)
    se = np.sqrt(TwoWay(history).covariance(np.array([[[1], [16]]])).diagonal())
    assert ArmTable(history).intervals()[1] == approx(1.96 * se, rel=0.05)


def test_an_added_arms_interval_allows_for_the_batches_that_it_missed():
    history = rates_of([[100, 0], [100, 800]], [[50, 0], [50, 400]])
    se = np.sqrt(TwoWay(history).covariance(np.full((1, 2, 2), 0.25)).diagonal())
    assert ArmTable(history).intervals()[1] - 0.5 == approx(1.96 * se, rel=0.02)
    assert se[1] > 1.05 * np.sqrt(0.25 / 800)


def test_skew_lengthens_the_interval_on_the_side_of_the_long_tail():
    # With two values, the variance that a mean implies is known: it is linear near the sample's.
    reward, arm = np.tile(7.0 * (np.arange(4000) % 100 == 0), 2), np.repeat([0, 1], 4000)
    lower, upper = ArmTable(history_of(arm, reward, 0 * arm)).intervals()
    assert upper[0] == approx(7 * proportion_confint(40, 4000, method="wilson")[1], rel=0.002)
    assert lower[0] == approx(7 * proportion_confint(40, 4000)[0], rel=0.002)


def test_strata_with_probabilities_of_their_own_count_by_their_sizes():
    cell, arm = rows_of([[90, 10], [30, 270], [95, 5], [15, 285]])
    batch, stratum = np.divmod(cell, 2)
    reward = np.array([[5.0, 1], [2, 3]])[stratum, arm] + batch
    table = ArmTable(history_of(arm, reward, batch, stratum, by_stratum=True))
    assert table.means == approx([3.25, 3], abs=1e-4)
    assert table.gain[:3] == approx((reward.mean(), 3.125, reward.mean() - 3.125))


def matched(rng, groups, size, arms, waves=1, effect=0.0):
    """Strata of `size` units, each in another arm, with a level of their own."""
    arm = np.array([rng.permutation(arms)[:size] for _ in range(groups)]).ravel()
    stratum = np.arange(groups).repeat(size)
    reward = rng.normal(3 * rng.normal(size=groups)[stratum] + effect * arm)
    return history_of(arm, reward, stratum % waves, stratum, by_stratum=True), arm, reward


def test_pairs_have_the_precision_of_the_paired_t_test():
    history, arm, reward = matched(np.random.default_rng(1), 24, 2, 2)
    differences, table = reward[arm == 1] - reward[arm == 0], ArmTable(history)
    t = differences.mean() / stats.sem(differences)
    assert table.probability_best[1] == approx(stats.norm.cdf(t), abs=0.005)
    half = stats.t.isf(0.025, 11.5) * stats.sem(differences) / np.sqrt(2)
    assert table.intervals()[1] - table.means == approx(half, rel=0.03)


@pytest.mark.parametrize(("size", "arms", "waves"), [(2, 2, 3), (3, 3, 1), (2, 3, 1)])
def test_equal_arms_in_tiny_strata_are_seldom_surely_best(size, arms, waves):
    rng = np.random.default_rng(2)
    tables = (ArmTable(matched(rng, 24, size, arms, waves)[0]) for _ in range(150))
    highest = np.array([table.probability_best.max() for table in tables])
    assert (highest > 0.99).mean() < 0.05 and (highest > 0.8).mean() > 0.1


def test_strata_that_lack_an_arm_do_not_dilute_the_differences():
    history, arm, reward = matched(np.random.default_rng(1), 30, 2, 3, effect=10)
    dummies = np.column_stack([np.eye(3)[arm, 1:], np.eye(30).repeat(2, axis=0)])
    means = ArmTable(history).means
    assert means[1:] - means[0] == approx(sm.OLS(reward, dummies).fit().params[:2], abs=0.001)


def test_batches_of_one_unit_are_adjusted_for_too():
    time, rng = np.linspace(0, 1, 2000), np.random.default_rng(1)
    arm = rng.random(2000) < 0.1 + 0.8 * time
    table = ArmTable(history_of(arm, rng.normal(5 * time), np.arange(2000)))
    assert table.means == approx([2.5, 2.5], abs=0.1)


def test_an_empty_cell_is_filled_in_from_the_arms_effect():
    batch, arm = rows_of([[500, 500], [0, 1000]])
    reward = arm + 3 * batch + (-1.0) ** np.arange(2000)
    table = ArmTable(history_of(arm, reward, batch))
    assert table.gain.estimate == approx(0.25, abs=0.003)


def test_an_arm_that_was_dropped_on_weak_evidence_adds_nothing_to_the_gain():
    assert ArmTable(rates_of([[100, 100], [0, 200]], [[27, 36], [0, 72]])).gain.estimate == approx(
        0
    )


def test_each_arm_has_its_own_spread():
    batch, arm = rows_of([[100, 6], [100, 6]])
    noise = pd.Series((-1.0) ** np.arange(212)).groupby(arm).transform(lambda x: x / x.std())
    history = history_of(arm, np.where(arm, 11.5 + 10 * noise, 10 + noise), batch)
    assert ArmTable(history).probability_best[1] == approx(stats.norm.cdf(1.5 / 2.887), abs=0.015)
    assert ArmTable(history, pooled=True).probability_best[1] == approx(0.979, abs=0.001)
    lower, upper = ArmTable(history).intervals()
    assert (upper - lower) / 2 == approx(stats.t.isf(0.025, [199, 11]) * [200**-0.5, 2.887], 0.08)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_stated_prior_and_the_direction(pooled):
    history = rates_of([[84, 36]], [[3, 0]])
    table = ArmTable(history, prior=(1, 99), pooled=pooled)
    assert table.probability_best == approx([0.892, 0.108], abs=0.001)
    lowest = replace(table, minimize=True)
    assert lowest.probability_best == approx([0.108, 0.892], abs=0.001)
    assert lowest.gain.estimate == -table.gain.estimate < 0


def test_the_figures_are_in_the_rewards_own_unit():
    batch, arm = rows_of([[20, 20], [8, 32]])
    outcome = np.random.default_rng(1).normal(0.3 * arm)
    history = history_of(arm, outcome, batch)
    plain = ArmTable(history, minimize=True, prior=(1, 0.2))
    scaled = ArmTable(history, Scale(100, 8), minimize=True, prior=(108, 1.6))
    assert np.array(scaled.intervals()) == approx(100 + 8 * np.array(plain.intervals()))
    assert scaled.gain[2:] == approx(8 * np.array(plain.gain[2:]))
    assert scaled.probability_best == approx(plain.probability_best)


def test_a_normal_prior_does_more_for_the_arm_with_fewer_units():
    batch, arm = rows_of([[100, 900]])
    table = ArmTable(history_of(arm, (-1.0) ** np.arange(1000), batch), prior=(0.2, 0.1))
    z = (0.2 / 2 - 0.2 / 10) / np.sqrt(1 / 200 + 1 / 1000)
    assert table.probability_best[0] == approx(stats.norm.cdf(z), abs=0.002)


def test_in_one_batch_a_rate_has_wilsons_interval():
    lower, upper = ArmTable(rates_of([[400, 100, 30, 30]], [[200, 10, 0, 30]])).intervals(90)
    wilson = proportion_confint([200, 10, 0, 30], [400, 100, 30, 30], 0.1, "wilson")
    assert np.array([lower, upper]) == approx(np.array(wilson), abs=1e-4)
    assert (lower[2], upper[3]) == (0, 1)


def test_an_arm_that_ends_early_and_an_interim_look_widen_the_interval():
    def lengths(counts, looks=None):
        lower, upper = ArmTable(rates_of(counts, np.array(counts) // 2)).intervals(95, looks)
        return upper - lower

    both, alone = [[200, 200]] * 2, [[0, 400]] * 2
    assert lengths(both + alone)[0] > 1.15 * lengths(alone + both)[0]
    assert lengths(both, Looks(5, sizes=None)) == approx(
        lengths(both) * 2.0401 / 1.96 * 2.5**0.5, rel=0.01
    )


def test_the_probabilities_batch_by_batch_are_those_of_the_table_at_the_time():
    history = Case([0.2, 0.3, 0.3], "greedy", sizes=(30,) * 60, rate=0.5).history(1, seed=1)
    looks, found = ArmTable(history).probability_best_by_batch()
    assert (len(looks), looks[0], looks[-1]) == (50, 1, 60)
    assert found[20] == approx(ArmTable(history.until(looks[20])).probability_best)


def test_an_arm_without_an_outcome_has_no_figures():
    table = ArmTable(
        rates_of([[20, 0, 20], [0, 0, 0], [10, 0, 30]], [[5, 0, 9], [0] * 3, [2, 0, 9]])
    )
    for figures in (table.means, table.probability_best, *table.intervals()):
        assert list(np.isnan(figures)) == [False, True, False]


def test_kasy_and_sautmanns_figures(reference_data):
    data = pd.read_stata(reference_data / "kasy_sautmann_2021.dta", convert_categoricals=False)
    history = history_of(data.treatment - 1, data.outcome, pd.factorize(data.date)[0])
    published = [0.009, 0.754, 0.073, 0.011, 0.027, 0.126]
    pooled, adjusted = ArmTable(history, pooled=True), ArmTable(history)
    assert pooled.probability_best == approx(published, abs=0.003)
    assert adjusted.probability_best == approx(published, abs=0.035)
    assert adjusted.means == approx(pooled.means, abs=0.015)
