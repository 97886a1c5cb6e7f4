"""Clusters as studies have them, against cluster-robust regressions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx

import bbandits
from analyze.helpers import refusal, said
from covariate_rates import again_and_again, clustered, schools


def regression(data, formula="reward ~ chosen_arm"):
    return smf.ols(formula, data).fit(cov_type="cluster", cov_kwds={"groups": data.cluster})


@pytest.mark.parametrize("options", [{}, {"policy": "uniform"}])
def test_a_subgroup_within_clusters_is_tested_as_on_its_own(options):
    data = pd.DataFrame(schools(np.random.default_rng(1), 0.2))
    data["reward"] += data.girl * data.chosen_arm
    result = bbandits.analyze(data, cluster="cluster", over="girl", **options)
    for girl, (estimate, se, *_) in enumerate(result["table"]):
        own = data[data.girl == girl].groupby("cluster", as_index=False).mean()
        fit = regression(own)
        assert estimate == approx(fit.params.chosen_arm, abs=0.01)
        assert se == approx(fit.bse.chosen_arm, rel=0.15)
    assert list(result.b.columns) == ["arm1_g0", "arm1_g1"] and result.p_heterogeneity < 0.01


def test_weights_by_size_give_the_effect_on_the_average_person():
    data = pd.DataFrame(schools(np.random.default_rng(2), 0.5, 600))
    people, equal = (
        bbandits.analyze(data, cluster="cluster", cluster_weights=x) for x in ("size", "equal")
    )
    fit = regression(data)
    assert people["table"][0, 0] == approx(fit.params.chosen_arm, abs=0.4 * fit.bse.chosen_arm)
    assert people["table"][0, 1] == approx(fit.bse.chosen_arm, rel=0.15)
    assert equal["table"][0, 0] < fit.params.chosen_arm - 0.2
    assert "on the average person" in said(people) and "on the average cluster" in said(equal)
    assert "applies only to clusters" in refusal(data, cluster_weights="size")


def test_people_who_are_assigned_again_get_cluster_robust_errors():
    data = pd.DataFrame(again_and_again(np.random.default_rng(3), 0.3, people=80))
    fit = regression(data, "reward ~ chosen_arm + C(batch)")
    result = bbandits.analyze(data, cluster="cluster")
    estimate, se = result["table"][0, :2]
    assert estimate == approx(fit.params.chosen_arm, abs=0.2 * se) and result.N_clust == 80
    assert se == approx(fit.bse.chosen_arm, rel=0.1)
    assert se > 1.4 * bbandits.analyze(data)["table"][0, 1]
    assert "independent units" in refusal(data, cluster="cluster", anytime=True, code=459)


def test_a_cluster_that_is_assigned_whole_in_each_batch_enters_by_its_means():
    data = pd.DataFrame(again_and_again(np.random.default_rng(4), 0.3))
    pupils = data.loc[data.index.repeat(2)]
    pupils["reward"] += np.tile([-1, 1], len(data))
    assert_allclose(*(bbandits.analyze(x, cluster="cluster")["table"] for x in (pupils, data)))


def test_the_level_holds_where_the_effect_differs_by_person():
    assert clustered(again_and_again, 0, 120)[0] < 0.11
    assert clustered(again_and_again, 1, 20)[0] > 0.8
