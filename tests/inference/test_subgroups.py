"""Contrasts within subgroups, and the gain from targeting them."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.meta_analysis import combine_effects

from bbandits.inference.procedures import Procedure
from bbandits.inference.subgroups import arms_by_subgroups_p, heterogeneity, in_subgroups
from bbandits.model.contrasts import Contrasts
from inference.helpers import bols_test
from question_rates import Case

MEANS = ((0.2, 0.3, 0.2), (0.3, 0.3, 0.4), (0.2, 0.2, 0.2), (0.2, 0.4, 0.3))
AGAINST = Contrasts.against(0, 3)


def experiments(outcome, runs=2):
    return Case.with_strata(MEANS, "greedy", outcome, rate=0.5).history(runs, seed=1)


def test_a_subgroup_has_the_results_of_its_own_rows():
    history = experiments("binary", 1)
    found = bols_test(history, in_subgroups(AGAINST, np.array([1, 0, -1, 1]))).at(0.0).z
    own = [bols_test(replace(history, cells=history.cells[:, at]), AGAINST) for at in ([1], [0, 3])]
    assert found == approx(np.concatenate([test.at(0.0).z for test in own]))


def test_with_fixed_standard_errors_the_test_is_cochrans_q():
    test = bols_test(
        experiments("normal"), in_subgroups(AGAINST, np.arange(4)), variance="published"
    )
    estimates, _, se = (part.reshape(4, -1).T for part in test.at(0.0))
    cochran = [
        combine_effects(*each).test_homogeneity().pvalue
        for each in zip(estimates, se**2, strict=True)
    ]
    found = heterogeneity(test, 4, runs=2)
    assert found.by_contrast.ravel() == approx(cochran, rel=1e-3)
    assert found.p == approx(np.minimum(2 * found.by_contrast.min(0), found.by_contrast.max(0)))


@pytest.mark.parametrize("outcome", ["binary", "lognormal"])
def test_the_test_of_all_the_arms_has_no_reference(outcome):
    history = experiments(outcome)
    other = replace(history, cells=history.cells[:, :, [1, 2, 0]])
    p = [arms_by_subgroups_p(each, np.arange(4), Procedure()) for each in (history, other)]
    assert p[0] == approx(p[1])


def test_a_subgroup_that_lacks_an_arm_is_left_out():
    history = experiments("binary")
    cells, held = history.cells[:, :, :2], np.array([[1, 1], [1, 1], [1, 0], [0, 0]])[..., None]
    lacking = replace(history, cells=cells.map(lambda part: part * held))
    expected = arms_by_subgroups_p(replace(history, cells=cells[:, :2]), np.arange(2), Procedure())
    assert arms_by_subgroups_p(lacking, np.arange(4), Procedure()) == approx(expected)
    assert np.isnan(arms_by_subgroups_p(lacking, np.array([0, 0, 1, 1]), Procedure())).all()
