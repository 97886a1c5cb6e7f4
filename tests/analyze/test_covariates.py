"""covariates(), against least squares and against fits that leave each unit out in turn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
import covariate_rates
from analyze.helpers import refusal, said
from bbandits.inference.adjustment import Blocked, Ridge, likeliest_penalty


@pytest.fixture
def data():
    rng, n = np.random.default_rng(3), 600
    before, district, batch = rng.normal(50, 10, n), rng.integers(6, size=n), np.arange(n) // 200
    arm = rng.permuted(np.arange(n).reshape(3, -1) % 2, axis=1).ravel()
    level = np.array([0, 9, -7, 4, -9, 2])[district] + batch
    reward = before + level + 1.5 * arm + rng.normal(0, 4, n)
    columns = {"reward": reward, "chosen_arm": arm, "batch": batch, "before": before}
    return pd.DataFrame(columns).assign(district=district, p=0.5)


def row(data, **options):
    return bbandits.analyze(data, **options)["table"][0]


def test_each_units_part_is_that_of_a_fit_without_it():
    rng = np.random.default_rng(1)
    x, block, copies = rng.standard_normal((4, 18)), np.arange(18) % 3, rng.integers(1, 3, 18)
    y = x[0] - x[1] + rng.standard_normal(18)
    ridge = Ridge(x, y, blocks := Blocked(block, copies * 1.0))
    d, vectors = np.linalg.eigh(ridge.xx)
    penalty = likeliest_penalty(d, ridge.xy @ vectors, blocks.squares(y), copies.sum() - 3)
    design = np.column_stack([x.T, np.eye(3)[block]])

    def slopes(weight):
        products = design.T * weight @ design + np.diag([penalty] * 4 + [0] * 3)
        return np.linalg.solve(products, design.T * weight @ y)[:4]

    means = ridge.means.T[block]
    twin = [
        (x[:, i] - means[i]) @ slopes(copies - np.eye(18)[i]) + means[i] @ slopes(copies)
        for i in range(18)
    ]
    assert 0.1 < penalty < 20
    assert_allclose(ridge.part(), twin)


@pytest.mark.parametrize(
    "options", [{}, {"policy": "uniform"}, {"method": "aipw", "probabilities": "p"}]
)
def test_every_method_agrees_with_the_analysis_of_covariance(data, options):
    fit = smf.ols("reward ~ chosen_arm + before + C(district) + C(batch)", data).fit()
    estimate, se = row(data, covariates="before i.district", **options)[:2]
    assert estimate == approx(fit.params.chosen_arm, abs=0.15 * fit.bse.chosen_arm)
    assert se == approx(fit.bse.chosen_arm, rel=0.1)
    assert se < 0.4 * row(data, **options)[1]


def test_the_share_that_is_explained_is_stored(data):
    fits = (smf.ols(f"reward ~ C(batch){x}", data).fit() for x in (" + before", ""))
    left, total = (fit.ssr for fit in fits)
    assert bbandits.analyze(data, covariates="before").r2 == approx(1 - left / total, abs=0.005)


def test_text_is_as_a_factor_variable_in_every_interface(data, stata):
    expected = row(data, covariates="before i.district")
    named = data.assign(district=data.district.map("area {}".format))
    assert_allclose(row(named, covariates=["before", "district"]), expected)
    assert row(data, covariates="before district")[1] > 1.5 * expected[1]
    stata.use(data)
    stata.run("bbandits reward chosen_arm batch, covariates(bef i.district) nograph")
    assert_allclose(stata.e["table"].to_numpy()[0], expected)


def test_subgroups_and_the_joint_test_gain_too(data):
    data = data.assign(chosen_arm=data.chosen_arm * (1 + data.index % 2), old=data.index % 3 == 0)
    plain, adjusted = (
        bbandits.analyze(data, over="old", **x) for x in ({}, {"covariates": "before i.district"})
    )
    assert (adjusted["table"][:, 1] < 0.45 * plain["table"][:, 1]).all()
    assert adjusted.p_joint < 0.01 < plain.p_joint


def test_counts_are_as_their_rows():
    rng = np.random.default_rng(5)
    rows = pd.DataFrame(
        rng.integers([2, 3, 5], size=(900, 3)), columns=["chosen_arm", "batch", "x"]
    )
    rows["reward"] = 1 * (rng.random(900) < 0.1 + 0.2 * rows.x)
    counts = rows.value_counts().reset_index()
    assert_allclose(row(counts, covariates="x", fweight="count"), row(rows, covariates="x"))


def test_clusters_are_adjusted_by_their_means(data):
    rows = data.assign(school=data.index).loc[data.index.repeat(2)]
    rows["before"] += np.tile([-3, 3], len(data))
    assert_allclose(
        row(rows, covariates="before", cluster="school"), row(data, covariates="before")
    )


def test_single_units_in_small_batches_still_gain(data):
    options = {"probabilities": "p", "batch": "minute"}
    data = data.assign(minute=data.index)
    assert row(data, covariates="before i.district", **options)[1] < 0.45 * row(data, **options)[1]


@pytest.mark.parametrize(
    ("column", "note"),
    [
        (lambda d: 7.3, "z does not vary"),
        (lambda d: d.batch, "z does not vary"),
        (lambda d: 3 * d.before - 1, "z is collinear"),
        (lambda d: d.index.map("R_{}".format), "z is an id"),
        (lambda d: d.index + 1001, "z numbers the units"),
    ],
)
def test_a_covariate_that_adds_nothing_is_named(data, column, note):
    result = bbandits.analyze(data.assign(z=column), covariates="before z")
    assert note in said(result)
    assert_allclose(result["table"][0, :2], row(data, covariates="before")[:2], atol=0.03)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda d: d.chosen_arm * (d.before > 48), "z differs between the arms far beyond chance"),
        (lambda d: d.reward / 100, "give reward exactly"),
        (lambda d: np.nan, "z is missing for every unit"),
    ],
)
def test_a_covariate_from_after_the_assignment_is_refused(data, column, message):
    assert message in refusal(data.assign(z=column), covariates="before z", code=459)


def test_one_that_the_arm_moved_a_little_gets_a_note(data):
    noise = np.random.default_rng(4).standard_normal(len(data))
    later = data.assign(z=data.before + 3.6 * data.chosen_arm + noise)
    assert "measured after assignment" in said(bbandits.analyze(later, covariates="z"))
    assert "measured after assignment" not in said(bbandits.analyze(data, covariates="before"))


def test_more_covariates_than_units_do_not_shrink_the_effect():
    rng, estimates = np.random.default_rng(2), []
    for _ in range(30):
        x = pd.DataFrame(rng.standard_normal((40, 60))).add_prefix("x")
        arm = np.arange(40) % 2
        data = x.assign(chosen_arm=arm, reward=5 * arm + 4 * x.x0 + rng.standard_normal(40))
        estimates.append(bbandits.analyze(data, covariates=list(x)))
    assert "too many for these units" in said(estimates[0])
    assert np.mean([x["table"][0, 0] for x in estimates]) == approx(5, abs=0.6)


def test_too_many_categories_are_refused_at_once():
    data = pd.DataFrame({"reward": np.arange(8000.0), "chosen_arm": np.arange(8000) % 2})
    data["street"] = data.index // 2
    assert "street has 4,000" in refusal(data, covariates="i.street")


def test_the_level_holds_after_a_bandit_and_power_rises():
    found = covariate_rates.adjusted("normal, 5 covariates", "bols", 80, sizes=(200,) * 6)
    level, coverage, power, raw_power, _, variance = found
    assert level < 0.12 and coverage > 0.88 and power > raw_power + 0.1 and variance < 1.4
