import numpy as np
from pytest import approx
from scipy import stats

from bbandits.inference.balance import follows_the_arm, omnibus_p


def starved(rng, size):
    """Ten batches, over which arm 1's share rises from a half to 95%."""
    batch = np.arange(size) * 10 // size
    return batch, (rng.random(size) < 0.5 + 0.05 * batch).astype(int)


def test_no_baseline_covariate_is_taken_to_follow_the_arm():
    rng = np.random.default_rng(1)
    for size in (40, 400, 4000) * 30:
        batch, arm = starved(rng, size)
        rare, skewed = rng.random((size, 10)) < 3 / size, np.exp(3 * rng.normal(size=(size, 5)))
        matrix = np.column_stack([rare, skewed, batch + rng.normal(size=size), np.ones(size)])
        assert not follows_the_arm(matrix, batch, arm).any()


def test_what_the_arm_changed_is_found():
    rng = np.random.default_rng(2)
    for size in (400, 100_000):
        batch, arm = starved(rng, size)
        took = arm * (rng.random(size) < 0.7)
        spent = np.exp(rng.normal(size=size) / 2 + 2 * arm)
        matrix = np.column_stack([took, rng.normal(size=size), spent])
        assert follows_the_arm(matrix, batch, arm).tolist() == [True, False, True]


def test_a_row_counts_for_all_its_units():
    matrix, block, arm = np.array([[0, 1, 0, 1.0]]).T, np.zeros(4, int), np.array([0, 0, 1, 1])
    assert follows_the_arm(matrix, block, arm, np.array([400, 100, 100, 400.0]))
    assert not follows_the_arm(matrix, block, arm, np.array([4, 1, 1, 4.0]))


def test_copies_of_a_covariate_count_once_and_independent_ones_add_up():
    assert omnibus_p(np.full(6, 0.03), np.ones((6, 9)), 2) == approx(0.03)
    p = np.array([0.1, 0.2, np.nan, 0.15])
    summed = stats.combine_pvalues([0.1, 0.2, 0.15]).pvalue  # Fisher's, for 2 degrees of freedom
    assert omnibus_p(p, np.eye(4), 2) == approx(stats.hmean([summed, 0.2]))
