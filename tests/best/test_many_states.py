"""The error bounds and symmetries, over Thompson runs and posteriors chosen to be hard."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import best_cases as cases
from bbandits.best import beta_best, normal_best, steady

SHAPES = [(2, 300), (3, 200), (5, 100), (10, 40), (50, 20)]


def check(best, first, second):
    fast, exact = best(first, second), best(first, second, exact=True)
    for found in fast, exact:
        assert found.dtype == np.float64
        assert found.min() >= 0
        assert found.sum(axis=0) == pytest.approx(1, abs=1e-12)
    errors = np.abs(fast - exact).max(axis=0)
    assert errors.max() < 1e-3
    # The reference is slow, so it checks the run on which the rules differ most.
    run = errors.argmax()
    reference = cases.beta_reference if best is beta_best else cases.normal_reference
    assert exact[:, run] == pytest.approx(reference(first[:, run], second[:, run]), abs=1e-6)


@pytest.mark.parametrize(("arms", "runs"), SHAPES)
@pytest.mark.parametrize("prior", [1, 0.5, 0.1])
def test_hard_betas(arms, runs, prior):
    check(beta_best, *cases.hard_betas(arms, runs, prior))


@pytest.mark.parametrize("arms", [2, 3, 6])
def test_unrelated_betas(arms):
    check(beta_best, *cases.unrelated_betas(arms, 150))


@pytest.mark.parametrize(("arms", "runs"), SHAPES)
def test_hard_normals(arms, runs):
    check(normal_best, *cases.hard_normals(arms, runs))


@pytest.mark.parametrize(("arms", "runs"), [*SHAPES, (1000, 8)])
@pytest.mark.parametrize("prior", [1, 0.1, None])
def test_groups_of_identical_arms(arms, runs, prior):
    check(beta_best if prior else normal_best, *cases.two_groups(arms, runs, prior))


def test_one_arm_against_many_with_long_tails():
    b = np.full((50, 1), 2.1)
    b[0] = 1.1
    check(beta_best, np.full((50, 1), 0.1), b)


@pytest.mark.parametrize("arms", [2, 5])
@pytest.mark.parametrize(
    ("rate", "size"), [(0.5, 100), (0.3, 10_000), (0.5, 3), (0.001, 100), (0, 100), (1, 100)]
)
def test_thompson_runs(arms, rate, size):
    check(beta_best, *np.concatenate(list(cases.thompson_states([rate] * arms, size, 8)), axis=2))


@pytest.mark.parametrize("best", [beta_best, normal_best])
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("arms", [1, 2, 3, 7])
def test_an_even_split_stays_even_beside_other_runs(best, exact, arms):
    first, second = np.tile([1.0, 2, 0.5, 77], (arms, 1)), np.tile([1.0, 9, 3, 5], (arms, 1))
    first[0, 3] = 80
    assert (best(first, second, exact)[:, :3] == 1 / arms).all()


@pytest.mark.parametrize("arms", [5, 30, 100])
@pytest.mark.parametrize("rate, units", [(0.02, 100), (0.15, 40), (0.5, 3), (0.9, 10**6)])
def test_a_pair_that_moves_among_steady_arms(arms, rate, units):
    rng = np.random.default_rng(1)
    n = np.round(units * rng.lognormal(0, 1, (arms, 1))).repeat(60, axis=1) + 1
    n[1:3] = np.round(units * rng.lognormal(0.5, 0.7, (2, 60))) + 1
    s = rng.binomial(n.astype(int), rate).astype(float)
    s[0], s[3:] = s[0, 0], s[3:, :1]
    sd = rng.uniform(0.999, 1.001, 60) / np.sqrt(n)
    for rule, best, first, second in (
        (steady.beta, beta_best, s + 1, n - s + 1),
        (steady.normal, normal_best, s / n, sd),
    ):
        assert np.abs(rule(first, second) - best(first, second, exact=True)).max() < 1e-3
        second[0, 7] *= 1.1
        assert rule(first, second) is None


def test_identical_arms_are_equal_among_others():
    a, b = cases.hard_betas(7, 50, 0.5)
    a[6], b[6] = a[1], b[1]
    found = beta_best(a, b, exact=True)
    assert found[6] == pytest.approx(found[1], abs=1e-12)


@pytest.mark.parametrize("arms", [2, 5])
def test_a_run_does_not_depend_on_its_neighbours_or_on_threads(arms):
    a, b = cases.hard_betas(arms, 500, 1)
    alone = beta_best(a, b)
    # Enough copies to cross the boundaries of every block.
    copies = 140 // arms
    a, b = np.tile(a, copies), np.tile(b, copies)
    a.flags.writeable = b.flags.writeable = False
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(beta_best, [a, a], [b, b])
    assert np.array_equal(one, other)
    assert np.abs(one - np.tile(alone, copies)).max() < 1e-3
