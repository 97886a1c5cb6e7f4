import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import optimize, stats

import bbandits
from analyze.helpers import frame, refusal, said
from bbandits.inference.bounds import level_for_the_effect


def leaving(seed, size=2000, batches=1, drift=0.0):
    """The lowest fifth leaves arm 0. Over several batches, arm 1's share rises from 30% to 90%."""
    rng = np.random.default_rng(seed)
    batch, z = np.arange(size) * batches // size, rng.normal(size=size)
    arm = 1 * (rng.random(size) < np.linspace(0.3, 0.9, batches)[batch])
    stays = (arm == 1) | (z > stats.norm.ppf(0.2))
    return frame(np.where(stays, z + 0.5 * arm + drift * batch, np.nan), arm, batch)


def test_a_starved_arm_without_events_gets_a_wide_interval():
    reward = [0] * 60 + [1] * 17 + [0] * 1683 + [np.nan] * 300
    data = frame(reward, [1] * 60 + [0] * 2000, 1)
    # None in 60 allows a rate of .043 at the one-sided 5% level (Wilson), and the other is .01.
    assert bbandits.analyze(data, bounds=True)["bounds"][0, 3] > 0.03


def test_ten_units_an_arm_by_hand():
    data = frame(
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 20] + [3, 4] * 4 + [np.nan] * 2, [1] * 10 + [0] * 10, 1
    )
    bounds = bbandits.analyze(data, bounds=True)["bounds"][0]
    assert bounds[:2] == approx([36 / 8 - 3.5, 62 / 8 - 3.5])
    reverse = bbandits.analyze(data, bounds=True, base=1)["bounds"][0]
    assert reverse == approx(-bounds[[1, 0, 3, 2]])


@pytest.mark.parametrize(("ones", "expected"), [(50, (30, 50)), (10, (0, 10)), (90, (70, 80))])
def test_ties_are_trimmed_in_part(ones, expected):
    reward = [1, 0, 1, 0, np.nan], [ones, 100 - ones, 20, 60, 20]
    data = frame(np.repeat(*reward), np.repeat([1, 0], 100), 1)
    lower, upper, low, high = bbandits.analyze(data)["bounds"][0]
    assert (lower, upper) == approx(np.array(expected) / 80 - 0.25)
    assert -1 <= low < lower and upper < high <= 1


def test_the_errors_are_those_of_lees_formula():
    data = leaving(1, 20_000)
    y1, y0 = (data.reward[data.chosen_arm == k] for k in (1, 0))
    p, cut = y0.isna().mean(), y1.quantile(y0.isna().mean())
    kept = y1[y1 >= cut]
    gap = cut - kept.mean()
    of_trimming = (kept.var() + gap**2 * p) / len(kept) + gap**2 * p / y0.count()
    se = np.sqrt(of_trimming + y0.var() / y0.count())
    _, upper, _, limit = bbandits.analyze(data)["bounds"][0]
    assert upper == approx(kept.mean() - y0.mean(), abs=1e-3)
    assert limit - upper == approx(1.645 * se, rel=0.05)


@pytest.mark.parametrize("width", [0, 0.3, 1, 9])
def test_the_level_is_imbens_and_manskis(width):
    c = optimize.brentq(lambda c: stats.norm.cdf(c + width) - stats.norm.cdf(-c) - 0.95, 1, 3)
    assert level_for_the_effect(width, 1, 95) == approx(200 * stats.norm.cdf(c) - 100)


def test_drift_neither_moves_nor_widens_the_bounds():
    flat, steep = (bbandits.analyze(leaving(2, 20_000, 5, x))["bounds"][0] for x in (0, 3))
    assert_allclose(flat, steep)
    # Leaving out a normal's lowest fifth raises its mean by .35.
    assert flat[:2] == approx([0.5 - 2 * 0.35, 0.5], abs=0.08)


def test_covariates_narrow_them_and_each_incomplete_outcome_has_its_own():
    data, rng = leaving(3), np.random.default_rng(4)
    data["x"] = rng.normal(size=2000)
    data = data.assign(reward=data.reward + 2 * data.x, whole=rng.normal(size=2000))
    data["high"] = (1.0 * (data.reward > 0)).mask(data.reward.isna())
    raw = bbandits.analyze(data)["bounds"][0]
    result = bbandits.analyze(data, covariates="x", other_outcomes="whole high")
    assert list(result.bounds.index) == ["reward: 1", "high: 1"]
    lower, upper, low, high = result["bounds"][0]
    assert upper - lower < (raw[1] - raw[0]) / 2 and low < 0.5 < high
    adjusted, raw = result["bounds"][1], bbandits.analyze(data, "high")["bounds"][0]
    assert adjusted[1] - adjusted[0] == approx(raw[1] - raw[0], abs=0.01)
    assert adjusted[3] - adjusted[1] < 0.85 * (raw[3] - raw[1])


def test_the_bounds_of_a_rate_follow_its_adjusted_estimate():
    rng = np.random.default_rng(10)
    arm, x = rng.integers(3, size=3000), rng.normal(size=3000)
    x += 0.15 * (arm == 1)  # an imbalance that chance could give
    data = frame(1.0 * (2 * x + rng.normal(size=3000) > 0), arm, 1).assign(x=x)
    data.loc[:5, "reward"] = np.nan
    result = bbandits.analyze(data, covariates="x", bounds=True)
    assert_allclose(result["bounds"], result["table"][:, [0, 0, 4, 5]], atol=0.005)
    assert abs(bbandits.analyze(data)["table"][0, 0] - result["table"][0, 0]) > 0.02


def test_people_who_leave_their_clusters_count():
    data = leaving(5, 400).assign(village=np.arange(400))
    both = pd.concat([data, data.assign(reward=data.reward.fillna(-1))])
    result = bbandits.analyze(both, cluster="village")
    assert result["missing"][:, 0].tolist() == [data.reward.isna().sum(), 0]
    assert result["bounds"][0, :2] == approx(bbandits.analyze(both)["bounds"][0, :2])
    tripled = bbandits.analyze(data.loc[data.index.repeat(3)], cluster="village")
    assert_allclose(tripled["bounds"], bbandits.analyze(data)["bounds"], atol=0.01)


def test_a_weight_stands_for_its_copies():
    data = leaving(6, 600, 3).assign(times=1 + np.arange(600) % 4)
    expanded = bbandits.analyze(data.loc[data.index.repeat(data.times)])
    assert_allclose(bbandits.analyze(data, fweight="times")["bounds"], expanded["bounds"])


def test_pending_outcomes_are_no_attrition():
    data = leaving(7, 2000, 5).fillna(0.0)
    waiting = (data.batch == 4) | ((data.batch == 3) & (data.chosen_arm == 1))
    result = bbandits.analyze(data.assign(reward=data.reward.mask(waiting)))
    assert "bounds" not in result.stored() and not result["missing"].any()
    assert "in batch 3 are taken to be pending" in said(result)
    early = (data.batch == 1) & (data.chosen_arm == 1)
    assert "bounds" in bbandits.analyze(data.assign(reward=data.reward.mask(early))).stored()


def test_they_are_shown_unasked_only_where_attrition_differs():
    data = leaving(8)
    assert "Lee's bounds" in said(bbandits.analyze(data))
    data = data.fillna(0.0)
    complete = bbandits.analyze(data, bounds=True)
    assert complete["bounds"][0] == approx(complete["table"][0, [0, 0, 4, 5]], abs=1e-3)
    assert "Lee" not in said(
        bbandits.analyze(data.assign(reward=data.reward.mask(data.index < 99)))
    )


def test_the_probabilities_of_those_who_left_are_needed():
    rng = np.random.default_rng(9)
    z = rng.normal(size=20_000)
    p1 = stats.norm.cdf(z / 2).clip(0.1, 0.9)
    arm = 1 * (rng.random(len(z)) < p1)
    data = frame(np.where((arm == 1) | (z > -0.84), z, np.nan), arm, 1).assign(p0=1 - p1, p1=p1)
    bounds = bbandits.analyze(data, probabilities="p0 p1")["bounds"][0]
    assert bounds[:2] == approx([-0.7, 0], abs=0.07)
    data.loc[data.reward.isna() & (data.index < 200), ["p0", "p1"]] = np.nan
    assert "also for the units" in refusal(data, code=459, probabilities="p0 p1", bounds=True)
    assert "bounds" not in bbandits.analyze(data, probabilities="p0 p1").stored()
