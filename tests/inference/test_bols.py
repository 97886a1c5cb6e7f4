"""BOLS and AIPW beyond equal batches of one population: formulas, boundaries and error rates."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import StratifiedTable

import bbandits
from bbandits.inference.aipw import AIPW, StationaryAIPW
from bbandits.inference.bols import BatchedOLS
from bbandits.inference.inversion import Inference
from bbandits.inference.procedures import guarded
from bbandits.inference.sequential import OBRIEN_FLEMING, POCOCK, Looks, repeated_z
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from experiments import Experiment
from inference.helpers import PAIR, bols_test, history_of


def rows(experiment, seed=1):
    data = experiment.run(np.random.default_rng(seed))
    return data, (data["chosen_arm"], data["reward"], data["batch"])


def test_strata_are_averaged_by_their_sizes():
    rng, sizes = np.random.default_rng(1), [(30, 10), (8, 72)]
    cells = [
        [rng.normal(5 * s + k * s, 1 + 3 * k, n) for k, n in enumerate(pair)]
        for s, pair in enumerate(sizes)
    ]
    stratum, arm = np.repeat([0, 1], [40, 80]), np.repeat([0, 1, 0, 1], np.ravel(sizes))
    reward = np.concatenate([*cells[0], *cells[1]])
    history = history_of(arm, reward, np.zeros(120), stratum, by_stratum=True)
    estimate = bols_test(history).at(0.0).estimate
    shares = 1 / 3, 2 / 3
    assert estimate == approx(np.dot(shares, [a.mean() - r.mean() for r, a in cells]))
    noise = [sum(cell.var(ddof=1) / len(cell) for cell in pair) for pair in cells]
    assert bols_test(history).at(estimate).se ** 2 == approx(np.dot(np.square(shares), noise))


def test_loadings_are_the_sums_of_powers_of_the_units_weights():
    stratum, arm = np.repeat([0, 1], [40, 80]), np.repeat([0, 1, 0, 1], [30, 10, 78, 2])
    history = history_of(arm, np.arange(120), np.zeros(120), stratum, by_stratum=True)
    weights = np.repeat([-1 / 3 / 30, 1 / 3 / 10, -2 / 3 / 78, 2 / 3 / 2], [30, 10, 78, 2])
    fit = BatchedOLS(Terms(history, PAIR))
    for power, found in ((2, fit.loadings), (3, fit.third_loadings)):
        assert found(fit.combine())[:, 0] == approx(np.bincount(1 - arm, weights**power))


def test_equal_cells_of_rates_give_the_mantel_haenszel_test():
    _, own = rows(Experiment([0.2, 0.3], "uniform", sizes=(200,) * 4, level=[0, 0.1, 0.3, 0.4]))
    tables = [
        [[np.sum((own[2] == t) & (own[0] == k) & (own[1] == y)) for y in (1, 0)] for k in (1, 0)]
        for t in range(4)
    ]
    expected = StratifiedTable(list(np.array(tables))).test_null_odds().statistic
    assert bols_test(history_of(*own)).at(0.0).z ** 2 == approx(expected, rel=1e-6)


def test_strata_too_small_for_both_arms_are_pooled_only_if_they_shared_their_probabilities():
    _, own = rows(Experiment([0, 0], "uniform", "normal", (40,) * 3))
    alone, pooled = np.arange(120) % 40, bols_test(history_of(*own)).at(0.0)
    assert bols_test(history_of(*own, alone)).at(0.0).estimate == approx(pooled.estimate)
    assert np.isnan(bols_test(history_of(*own, alone, by_stratum=True)).at(0.0).z)


def test_size_weights_each_batchs_z_by_the_root_of_its_size():
    _, own = rows(Experiment([0, 0.5], "uniform", "normal", (400, 20, 20)))
    found = bols_test(history_of(*own), by_size=True, variance="published").at(0.0)
    arm, reward = own[:2]
    assert found.estimate == approx(reward[arm == 1].mean() - reward[arm == 0].mean())
    assert found.se**2 == approx(sum(reward[arm == k].var(ddof=1) / 220 for k in (0, 1)))


def test_a_contrast_of_many_rates_takes_them_at_their_most_likely_under_the_null():
    _, own = rows(Experiment([0.4, 0.5, 0.6], "uniform", sizes=(30_000,)))
    weights, arm, reward = np.array([1, -0.5, -0.5]), own[0].astype(int), own[1]
    count, total = np.bincount(arm), np.bincount(arm, reward)

    def rates(free):
        return np.array([np.mean(free) - 0.14, *free])

    def deviance(free):
        return -stats.binom.logpmf(total, count, rates(free)).sum()

    fit = optimize.minimize(deviance, [0.5, 0.6], method="Nelder-Mead")
    variance = np.sum(weights**2 * rates(fit.x) * (1 - rates(fit.x)) / count)
    found = bols_test(history_of(*own), Contrasts.from_matrix(weights[None])).at(-0.14)
    assert found.estimate == approx(weights @ (total / count))
    assert found.se**2 == approx(variance, rel=1e-3)


@pytest.mark.parametrize(
    ("shape", "constants"),
    [(OBRIEN_FLEMING, [2.0401, 2.0865, 2.1257]), (POCOCK, [2.4132, 2.5550, 2.6720])],
)
def test_the_textbooks_boundaries_have_a_level_of_five_percent(shape, constants):
    for looks, constant in zip((5, 10, 20), constants, strict=True):
        assert repeated_z(np.array(constant), looks, shape) == approx(1.95996, abs=2e-4)


def crossing_share(constant, looks, shape):
    walks = np.random.default_rng(1).standard_normal((looks, 40_000)).cumsum(axis=0)
    boundary = constant * looks**0.5 * (np.arange(1, looks + 1) / looks) ** shape
    return (np.abs(walks) > boundary[:, None]).any(axis=0).mean()


def test_an_interim_look_gets_the_chance_of_ever_crossing_its_boundary():
    history = history_of(*rows(Experiment([0, 0.4], "uniform", "normal", (50,) * 3))[1])
    z = bols_test(history).at(0.0).z[0]
    found = Inference.of(bols_test(history, looks=Looks(8, sizes=None)), 0.0, 95)
    assert found.p[0] == approx(crossing_share(abs(z) * (3 / 8) ** 0.5, 8, 0), abs=0.006)
    assert found.lower < Inference.of(bols_test(history), 0.0, 95).lower


def test_a_pair_that_ends_early_is_held_to_a_boundary():
    arm, reward, batch = rows(Experiment([0, 0.25], "uniform", "normal", (50,) * 14), 2)[1]
    z = bols_test(history_of(arm[:250], reward[:250], batch[:250])).at(0.0).z[0]
    found = Inference.of(bols_test(history_of(np.where(batch < 5, arm, 1), reward, batch)), 0.0, 95)
    assert found.p[0] == approx(crossing_share(abs(z) * (5 / 14) ** 0.25, 14, 0.25), abs=0.015)


def aipw_scores(data):
    """Arms x units."""
    arm, reward, batch, scores = data["chosen_arm"], data["reward"], data["batch"], []
    for k in (0, 1):
        guess = [reward[(arm == k) & (batch < max(t, 1))].mean() for t in batch]
        scores.append(guess + (arm == k) * (reward - guess) / data[f"p{k}"])
    return np.array(scores)


def with_probabilities(data):
    first = np.unique(data["batch"], return_index=True)[1]
    shares = np.array([data["p0"][first], data["p1"][first]]).T[:, None, :, None]
    return history_of(data["chosen_arm"], data["reward"], data["batch"], probabilities=shares)


def test_aipw_gives_both_arms_one_weight():
    data = rows(Experiment([0.3, 0.5], sizes=(100, 60, 200, 80)))[0]
    weights = (1 / data["p0"] + 1 / data["p1"]) ** -0.5
    estimate, _, se = bols_test(with_probabilities(data), method="aipw").at(0.0)
    assert estimate == approx(np.average(np.diff(aipw_scores(data), axis=0)[0], weights=weights))
    rate = data["reward"].mean()
    assert 1 - 1e-9 <= se / (np.sqrt(rate * (1 - rate) * len(weights)) / weights.sum()) < 1.15


def test_the_scores_variance_counts_a_wrong_guess_when_the_counts_are_drawn():
    rng, observed, scores = np.random.default_rng(1), [], []
    for _ in range(400):
        # The second batch's outcomes lie 10 above the guess, which the first batch makes.
        arm = np.append([0, 1], rng.random(100) < 0.3)
        batch = np.repeat([0, 1], [2, 100])
        data = {"chosen_arm": arm, "reward": batch * rng.normal(10, 1, 102), "batch": batch}
        data |= {"p0": np.full(102, 0.7), "p1": np.full(102, 0.3)}
        found = AIPW(Terms(with_probabilities(data), PAIR)).scores
        observed.append(found.observed_variances()[1, 0, 0])
        scores.append(np.mean((arm * data["reward"] / 0.3)[2:]))
    assert np.mean(observed) == approx(np.var(scores), rel=0.1)


def test_aipw_with_each_arms_own_weights_allows_for_covariates():
    data = rows(Experiment([0.85, 0.97], sizes=(100,) * 6))[0]
    terms, e = Terms(with_probabilities(data), PAIR), np.array([data["p0"], data["p1"]])
    weights = np.array([[-1], [1]]) * np.sqrt(e) / np.sqrt(e).sum(axis=1, keepdims=True)
    found = guarded(StationaryAIPW(terms)).at(0.0)
    assert found.estimate == approx(np.sum(weights * aipw_scores(data)))
    rate = data["reward"].mean()
    assert 1 - 1e-9 < found.se**2 / (np.sum(weights**2 / e) * rate * (1 - rate)) < 1.5

    explained = np.full(6, 100 * 9.0)  # a prediction with a variance of 9
    se = guarded(StationaryAIPW(terms, explained)).at(0.0).se
    assert se**2 == approx(found.se**2 + 9 * np.sum(weights.sum(axis=0) ** 2))


class Changing:
    """Each batch has a level, or a spread, of its own."""

    def __init__(self, level=None, spread=None):
        self.level, self.spread = level, spread

    def outcomes(self, state, rng, arm, mean, batch):
        if self.spread is None:
            return rng.random(arm.shape) < mean + self.level[batch]
        return mean + self.spread[batch] * rng.standard_normal(arm.shape)


WEEKEND = np.arange(14) % 7 >= 5


@pytest.mark.parametrize("method", ["bols", "aipw"])
@pytest.mark.parametrize(
    ("means", "options"),
    [
        (
            [0.02, 0.02],
            {"thompson": True, "sizes": [1000] + [100] * 9, "scenario": Changing([0] + [0.1] * 9)},
        ),
        ([0, 0], {"sizes": np.where(WEEKEND, 40, 200), "scenario": Changing(spread=1 + WEEKEND)}),
        ([0] * 5, {"batch": 10, "scenario": Changing(spread=np.linspace(1, 3, 10))}),
        ([0, 0], {"sizes": [2400] + [300] * 7, "scenario": Changing(spread=[1] + [3] * 7)}),
        ([0.3, 0.3], {"thompson": True, "clipping": 0, "batch": 50, "size": 20}),
        ([0.3, 0.3], {"thompson": True, "drift": 0.4}),
        ([0, 0], {"drift": 2, "standard_deviations": [1, 2]}),
    ],
)
def test_the_level_holds_where_batches_differ(means, options, method):
    assert 0.02 <= bbandits.power(means, method=method, n=3000, seed=1, **options)["type1"] <= 0.06


def test_without_a_floor_the_allowance_for_a_dropped_arm_leaves_power():
    result = bbandits.sim(
        [0.3, 0.38], thompson=True, clipping=0, monte_carlo=True, n=10_000, seed=1
    )
    assert result["reject_bols"] > 0.26
