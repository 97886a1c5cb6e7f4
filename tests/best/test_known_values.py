"""The probability of being best against literals, closed forms and adaptive quadrature."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats

from bbandits.best import beta_best, normal_best

both_rules = pytest.mark.parametrize(("exact", "bound"), [(False, 1e-3), (True, 1e-6)])


def column(values):
    return np.array(values, dtype=float)[:, None]


def two_arm_sum(a1, b1, a2, b2):
    """The first arm's probability as a hypergeometric tail, in exact arithmetic."""
    n1, n2, drawn = a1 + b1 - 1, a2 + b2 - 1, a1 + a2 - 1
    ways = sum(math.comb(n1, k) * math.comb(n2, drawn - k) for k in range(a1))
    return float(Fraction(ways, math.comb(n1 + n2, drawn)))


@both_rules
@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([2, 1], [1, 2], [5 / 6, 1 / 6]),
        ([2, 1], [1, 1], [2 / 3, 1 / 3]),
        ([101, 101], [49_901, 49_901], [0.5, 0.5]),
        # Against a uniform rate, the probability is the mean.
        ([1e6, 1], [3e6, 1], [0.25, 0.75]),
        ([1, 1], [1, 1e7], [1, 0]),
        # Rates at opposite ends, one arm with millions of times the other's units.
        ([7, 3], [3e7, 3], [0, 1]),
        # With b = 1, the probabilities are in proportion to a.
        ([0.1, 0.5, 1.4], [1, 1, 1], [0.05, 0.25, 0.7]),
        ([1e7, 2e7, 7e7], [1, 1, 1], [0.1, 0.2, 0.7]),
        (range(1, 1001), [1] * 1000, np.arange(1, 1001) / 500_500),
    ],
)
def test_beta_literals(a, b, expected, exact, bound):
    assert beta_best(column(a), column(b), exact) == pytest.approx(column(expected), abs=bound)


@both_rules
@pytest.mark.parametrize(
    ("mean", "sd", "expected"),
    [
        ([1e8 + 5, 1e8], [3, 4], [0.8413447461, 0.1586552539]),
        ([1e8, 1e8, 1e8], [1e-9, 1e3, 1e3], [0.25, 0.375, 0.375]),
        ([0, 0, 0], [1e-40, 1e-40, 1e-30], [0.25, 0.25, 0.5]),
        ([0, -1e9, 0], [1, 1e-12, 2], [0.5, 0, 0.5]),
    ],
)
def test_normal_literals(mean, sd, expected, exact, bound):
    found = normal_best(column(mean), column(sd), exact)
    assert found == pytest.approx(column(expected), abs=bound)


@both_rules
def test_two_arms_meet_the_hypergeometric_tail(exact, bound):
    tables = list(product([1, 2, 3, 4, 5, 30, 200], repeat=4))
    a1, b1, a2, b2 = np.array(tables, dtype=float).T
    found = beta_best(np.array([a1, a2]), np.array([b1, b2]), exact)
    assert found[0] == pytest.approx([two_arm_sum(*table) for table in tables], abs=bound)


@both_rules
def test_wide_and_narrow_arms_meet_adaptive_quadrature(exact, bound):
    a, b = np.array([0.5, 3, 40.3, 3000]), np.array([1.5, 8, 90.1, 7000])

    def integrand(x, k):
        return stats.beta.pdf(x, a[k], b[k]) * np.delete(special.betainc(a, b, x), k).prod()

    expected = [integrate.quad(integrand, 0.25, 1, (k,), points=[0.3, 0.33])[0] for k in range(4)]
    assert beta_best(column(a), column(b), exact) == pytest.approx(column(expected), abs=bound)


@pytest.mark.parametrize("exact", [False, True])
def test_kasy_and_sautmann_table_two(exact):
    units = column([903, 3931, 2234, 366, 1081, 1485])
    wins = column([145, 757, 400, 53, 182, 267])
    simulated = column([0.009, 0.754, 0.073, 0.011, 0.027, 0.126])
    assert beta_best(1 + wins, 1 + units - wins, exact) == pytest.approx(simulated, abs=0.003)


@pytest.mark.parametrize(
    "table", [(1, 30, 30, 1), (3, 400, 60, 40), (300, 700, 500, 500), (600, 2400, 1500, 1500)]
)
def test_tiny_beta_probabilities_keep_their_digits(table):
    found = beta_best(column(table[::2]), column(table[1::2]), exact=True, tiny=True)
    assert found[0, 0] == pytest.approx(two_arm_sum(*table), rel=1e-3, abs=0)


@pytest.mark.parametrize("sd", [1e-3, 0.3, 1, 3, 1e3])
def test_tiny_normal_probabilities_keep_their_digits(sd):
    z = np.arange(1.0, 36)
    mean = np.array([0 * z, z * math.hypot(1, sd)])
    found = normal_best(mean, np.ones_like(mean) * column([sd, 1]), exact=True, tiny=True)
    assert found[0] == pytest.approx(special.ndtr(-z), rel=1e-3, abs=0)
