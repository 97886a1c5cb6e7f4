"""The joint test, and the test of missing outcomes."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

from bbandits.inference.estimate import p_value
from bbandits.inference.joint import joint_p, missing_outcomes_p
from bbandits.inference.procedures import Procedure
from bbandits.inference.sequential import Looks
from bbandits.inference.terms import Terms
from bbandits.model.cells import Cells
from bbandits.model.history import History
from inference.helpers import PAIR, bols_test, history_of
from question_rates import Case, each_run

SHORT = (120,) * 6
PROCEDURES = [Procedure(), Procedure("aipw"), Procedure(looks=Looks(9)), Procedure(by_size=True)]


@pytest.mark.parametrize("procedure", PROCEDURES)
@pytest.mark.parametrize("outcome", ["binary", "lognormal"])
@pytest.mark.parametrize("policy", ["thompson", "drop"])
def test_with_two_arms_it_is_the_test_of_their_contrast(policy, outcome, procedure):
    history = Case([0.2, 0.4], policy, outcome, SHORT, sites=(0, 0.2)).history(3, seed=1)
    pair = p_value(procedure.fit(Terms(history, PAIR)).test.at(0.0).z)
    assert joint_p(history, procedure) == approx(pair, rel=1e-8)


@pytest.mark.parametrize("procedure", PROCEDURES)
@pytest.mark.parametrize("outcome", ["binary", "lognormal"])
def test_neither_the_order_of_the_arms_nor_the_other_runs_matter(outcome, procedure):
    history = Case([0.2, 0.3, 0.25, 0.2], "thompson", outcome, SHORT).history(3, seed=1)
    order = np.s_[:, :, [2, 0, 3, 1]]
    other = replace(history, cells=history.cells[order], probabilities=history.probabilities[order])
    one_by_one = [joint_p(run, procedure)[0] for run in each_run(other)]
    assert one_by_one == approx(joint_p(history, procedure), rel=1e-9)


def known_to_be_normal(history):
    return replace(history, cells=replace(history.cells, cubes=None, fourths=None))


def test_against_a_twin_that_works_unit_by_unit():
    case = Case([0, 0.3, 0, 0.2], "greedy", "normal", SHORT, 0.6, arm_spread=(1, 1, 3, 2))
    rows = case.run(np.random.default_rng(2))
    arm, reward, batch = rows["chosen_arm"].astype(int), rows["reward"], rows["batch"].astype(int)
    history = known_to_be_normal(history_of(arm, reward, batch))
    z, loadings, emphasis = [], [], []
    for own in (arm == k for k in range(4)):
        fitted = Procedure().fit(Terms(known_to_be_normal(history_of(own, reward, batch)), PAIR))
        z.append(fitted.test.at(0.0).z[0])
        weights, n = fitted.weights()[:, 0], np.bincount(batch, own)
        loadings.append(np.where(own, (weights / n)[batch], -(weights / (120 - n))[batch]))
        emphasis.append(np.average(1 - n / 120, weights=weights**2 * (1 / n + 1 / (120 - n))))
    variances = history.sums.squares[:, 0] / (np.bincount(arm) - 6)
    covariance = (loadings * variances[arm]) @ np.transpose(loadings)
    squared = covariance**2 / np.outer(covariance.diagonal(), covariance.diagonal())
    df = sum(emphasis) ** 2 / (emphasis @ squared @ emphasis)
    summed = stats.chi2.sf(df * np.average(np.square(z), weights=emphasis), df)
    simes = multipletests(p_value(np.array(z)), method="fdr_bh")[1].min()
    assert joint_p(history, Procedure()) == approx(stats.hmean([summed, simes]), rel=1e-9)


def test_many_small_differences_get_about_the_p_of_the_analysis_of_variance():
    arm = np.repeat(np.arange(30), 400)
    noise = np.random.default_rng(1).normal(size=(30, 400))
    reward = stats.zscore(noise, axis=1).ravel() + 0.085 * (-1) ** arm
    anova = stats.f_oneway(*reward.reshape(30, 400)).pvalue
    assert joint_p(history_of(arm, reward, 0 * arm), Procedure()) == approx(2 * anova, rel=0.2)


def test_a_study_may_keep_its_arms_in_any_order_and_only_their_pooled_squares():
    full = Case([0, 0.1, 0.2], "uniform", "normal", (600,) * 3).history(4, seed=1)
    order, cells = [2, 0, 1], Cells(full.cells.count, full.cells.total)
    kept = History(
        cells[:, :, order],
        binary=False,
        kept=tuple(order),
        kept_sums=cells.map(lambda part: part.sum(axis=(0, 1))),
        pooled_squares=full.sums.squares[order],
    )
    expected = joint_p(known_to_be_normal(full), Procedure())
    assert joint_p(kept, Procedure()) == approx(expected, rel=0.03)


def test_units_weighted_one_by_one_give_what_their_common_probability_gives():
    history = Case([0, 0.3, 0.1], "greedy", "normal", SHORT, 0.5).history(2, seed=1)
    cells, shares = known_to_be_normal(history).cells, history.probabilities
    once, twice = (cells.map(lambda part, e=shares**power: part / e) for power in (1, 2))
    weighted = replace(history, weighted=once, weighted_twice=twice)
    assert joint_p(weighted, Procedure("aipw")) == approx(joint_p(history, Procedure("aipw")))


def test_aipw_holds_with_arms_that_a_batch_may_lack():
    sizes = tuple(range(60, 460, 50))
    case = Case([0] * 50, "greedy", "normal", sizes, spread=(3,) * 7 + (1,))
    assert (joint_p(case.history(100, seed=1), Procedure("aipw")) < 0.05).mean() < 0.08


def test_an_interim_look_claims_less_than_a_final_one():
    history = Case([0.2, 0.3, 0.2, 0.35], "uniform", sizes=SHORT).history(5, seed=1)
    final, last, early = (
        joint_p(history, Procedure(looks=looks)) for looks in (None, Looks(6), Looks(24))
    )
    assert (final < last).all() and (last < 2 * final).all() and (early > 3 * last).all()


def test_outcomes_that_never_vary_have_no_test():
    arm = np.arange(60) % 3
    for reward in 0 * arm, 0 * arm + 0.1:
        assert np.isnan(joint_p(history_of(arm, reward, np.arange(60) // 20), Procedure()))


def test_missing_outcomes_are_compared_within_batches_that_have_some():
    # The second arm has more of the late units, of whom half are missing in both arms.
    assigned = np.array([[400, 100], [100, 400], [50, 450]], float)[:, None, :, None]
    known = assigned * np.array([0.9, 0.5, 0])[:, None, None, None]
    assert missing_outcomes_p(assigned, known) == approx(1)
    known[0, 0, 1] = 75
    reported = History(Cells(assigned, assigned - known)[:2], binary=True)
    assert missing_outcomes_p(assigned, known) == approx(p_value(bols_test(reported).at(0.0).z))
