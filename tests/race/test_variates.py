import numpy as np
import pytest
from scipy import stats

import bbandits
from bbandits.engine.variates import normals, uniforms
from bbandits.races.variates import gammas, own_stream, successes

SIZE = 400_000


def test_uniforms_are_uniform_and_never_0_or_1():
    draws = uniforms(own_stream(1), SIZE)
    assert draws.min() > 0 and draws.max() < 1
    assert stats.kstest(draws, "uniform").pvalue > 0.001


def test_normals_are_normal_and_their_pairs_independent():
    draws = normals(own_stream(1), SIZE).astype(float)
    assert stats.kstest(draws, "norm").pvalue > 0.001
    assert stats.kstest(draws.reshape(2, -1).sum(axis=0) / 2**0.5, "norm").pvalue > 0.001
    assert stats.binomtest(int((abs(draws) > 3).sum()), SIZE, 0.0026998).pvalue > 0.001


def test_the_wide_blocks_of_a_study_which_use_them_have_the_exact_distribution():
    options = {"policy": "uniform", "batch": 2, "size": 10, "standard_deviations": [1, 3]}
    study = bbandits.sim([1e6, 1e6 + 1], monte_carlo=True, n=90_000, seed=1, **options)
    estimates = study.to_frame().ols_estimate[10_000:]
    assert stats.kstest(estimates, stats.norm(1, (1 / 10 + 9 / 10) ** 0.5).cdf).pvalue > 0.001


@pytest.mark.parametrize("shape", [1, 1.5, 3, 40, 100_000])
def test_gammas_are_gamma(shape):
    draws = gammas(own_stream(1), np.full(SIZE, shape, np.float32)).astype(float)
    assert draws.min() > 0
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.001


@pytest.mark.parametrize("chance", [0, 1e-310, 0.02, 0.5, 0.99, 1])
def test_every_trial_has_the_same_chance(chance):
    rng = own_stream(1)
    found = np.concatenate([successes(rng, chance, 6) for _ in range(3000)])
    counts = np.bincount(found, minlength=6)
    assert len(counts) == 6
    assert abs(counts - 3000 * chance).max() <= 4 * (3000 * chance * (1 - chance)) ** 0.5
