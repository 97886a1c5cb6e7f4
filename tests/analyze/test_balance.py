import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
from analyze.helpers import refusal, said


def drifting(seed, size=1200):
    """Arm 1's share rises from 20% to 90%, while age rises by two standard deviations."""
    rng = np.random.default_rng(seed)
    batch = np.arange(size) * 8 // size
    data = pd.DataFrame({"batch": batch, "reward": rng.normal(size=size)})
    data["chosen_arm"] = 1 * (rng.random(size) < 0.2 + batch / 10)
    data["age"] = 30 + 3 * batch + 10 * rng.normal(size=size)
    data["region"] = rng.choice(["north", "south", "west", None], size)
    data["district"] = rng.choice([2, 10], size)
    return data


def test_one_batch_gives_the_means_and_differences_of_a_regression():
    data = drifting(1).assign(batch=0, reward=lambda x: x.reward.mask(x.age > 60))
    data["age"] = data.age.mask(data.index % 10 == 0)
    table = bbandits.analyze(data, balance="age region i.district").balance
    regions = [f"region = {name}" for name in ("north", "south", "west")]
    rows = ["age", "age is missing", *regions, "region is missing", "district = 10"]
    assert list(table.index) == rows
    fit = smf.ols("age ~ chosen_arm", data).fit(cov_type="HC2")
    assert_allclose(table.loc["age", ["N", "mean", "sd"]], data.age.agg(["count", "mean", "std"]))
    assert table.arm1["age"] == approx(fit.params.iloc[1])
    assert table.se_arm1["age"] == approx(fit.bse.iloc[1], rel=0.02)
    assert table["mean"]["region = west"] == approx((data.region.dropna() == "west").mean())
    assert table["mean"]["age is missing"] == approx(0.1)


def test_drift_is_no_imbalance_and_a_real_one_is_found():
    def p(data):
        return bbandits.analyze(data, balance="age region").p_balance

    studies = [drifting(seed, 400) for seed in range(24)]
    assert np.mean([p(data) < 0.05 for data in studies]) <= 0.125
    assert p(studies[0].assign(batch=0)) < 0.001
    assert np.mean([p(x.assign(age=x.age + 5 * x.chosen_arm)) < 0.05 for x in studies[:10]]) >= 0.8


def test_strata_and_personal_probabilities_are_allowed_for():
    data, rng = drifting(2, 4000), np.random.default_rng(3)
    data["old"] = 1 * (data.age > 40)
    for shares, option in (
        (0.2 + 0.6 * data.old, {"strata": "old"}),
        (1 / (1 + np.exp((40 - data.age) / 15)), {"probabilities": "p0 p1"}),
    ):
        data = data.assign(p0=1 - shares, p1=shares, chosen_arm=1 * (rng.random(4000) < shares))
        data["reward"] = data.reward.mask(data.age > 55)
        result = bbandits.analyze(data, balance="age", **option)
        assert result.p_balance > 0.05 and result.balance.N["age"] == 4000
        assert result.p_missing > 0.05
        assert "most clearly in age" in said(bbandits.analyze(data, balance="age"))


def test_a_cluster_counts_once_and_a_weight_as_its_copies():
    data = drifting(4, 200).assign(village=np.arange(200), times=1 + np.arange(200) % 3)
    copies, names = data.loc[data.index.repeat(data.times)], "age region"
    clustered = bbandits.analyze(copies, cluster="village", balance="age")
    assert_allclose(clustered["balance"], bbandits.analyze(data, balance="age")["balance"])
    weighted = bbandits.analyze(data, fweight="times", balance=names)
    expanded = bbandits.analyze(copies, balance=names)
    assert_allclose(weighted["balance"], expanded["balance"])
    assert weighted.p_balance == approx(expanded.p_balance)


def test_what_cannot_be_tested_is_named():
    data = drifting(5).assign(year=2020, wave=lambda x: x.batch / 10)
    result = bbandits.analyze(data, balance="year wave age", test_value=3)
    assert "does not vary where the arms are compared: year, wave" in said(result)
    assert result.p_balance == approx(bbandits.analyze(data, balance="age").p_balance)


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [("reward", 198, "before assignment"), ("name", 459, "1,200"), ("blank", 459, "every unit")],
)
def test_refusals(name, code, words):
    data = drifting(6).assign(name=lambda x: "p" + x.index.astype(str), blank=np.nan)
    assert words in refusal(data, code=code, balance=name)
