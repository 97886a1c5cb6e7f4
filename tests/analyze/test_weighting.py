"""Adaptively weighted AIPW."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import bbandits
from analyze.helpers import refusal, said, simulated
from experiments import Experiment

LOGGED = {"aipw": True, "probabilities": "p_arm0 p_arm1"}
ADJUSTED = {"aipw": True, "probabilities": "p0 p1", "covariates": "x"}


@pytest.fixture
def data():
    return simulated(0.3, 0.5, thompson=True, probabilities=True)


@pytest.fixture
def covariate():
    experiment = Experiment(
        [0, 0], "greedy", "normal", (100,) * 10, 0.4, covariate=lambda x, _: x / 0.75
    )
    return pd.DataFrame(experiment.run(np.random.default_rng(1)))


def unit_by_unit(data, arm):
    """The arm's mean, and the sum of its weights."""
    own, scores, weights = data[data.chosen_arm == arm], [], []
    for unit in data.itertuples():
        earlier = own.reward[own.batch < unit.batch]
        m = (earlier if len(earlier) else own.reward[own.batch == unit.batch]).mean()
        e = getattr(unit, f"p_arm{arm}")
        scores.append(m + (unit.chosen_arm == arm) * (unit.reward - m) / e)
        weights.append(np.sqrt(e))
    return np.average(scores, weights=weights), sum(weights)


def test_against_a_plain_twin(data):
    (first, h0), (second, h1) = (unit_by_unit(data, arm) for arm in (0, 1))
    rate, found = data.reward.mean(), bbandits.analyze(data, **LOGGED).aipw.iloc[0]
    assert found.b == approx(second - first)
    se = np.sqrt(rate * (1 - rate) * len(data) * (1 / h0**2 + 1 / h1**2))
    # The allowance for skew takes a little off, and never adds.
    assert 0.97 < found.z * se / found.b <= 1 + 1e-12


@pytest.mark.parametrize(
    "design",
    [
        {"thompson": True, "clipping": 0.1, "decay": 0.9, "prior": [2, 5], "delay": 1},
        {"greedy": True, "eps": 0.3, "exploration_phase": 2, "control": 0.2},
        {"policy": "softmax", "temperature": 0.5, "assignment": "independent"},
        {"policy": "exploration", "distribution": "normal"},
    ],
)
def test_rebuilt_probabilities_are_the_logged_ones(design):
    data = simulated(0.3, 0.5, 0.4, probabilities=True, attrition=0.2, **design)
    logged = bbandits.analyze(data, aipw=True, probabilities="p_arm0 p_arm1 p_arm2")
    assert_allclose(
        bbandits.analyze(data, aipw=True, method="bols", **design)["aipw"],
        logged["aipw"],
        rtol=1e-5,
    )


def test_a_wrong_design_gives_no_estimate(data):
    result = bbandits.analyze(data, aipw=True, greedy=True, eps=0.4, rerandomize=9)
    assert np.isnan(result["aipw"]).all()
    assert said(result).count("this design could not have produced the data") == 1
    assert "There is no AIPW estimate" in said(result)


@pytest.mark.parametrize(
    "values, message",
    [
        ((np.nan, 0.5), "row 3 has a missing value"),
        ((1.5, 0.5), "from 0 to 1 in p_arm0, but row 3 has 1.5"),
        ((0.2, 0.5), "must sum to 1, but row 3 has 0.7"),
    ],
)
def test_bad_probabilities_name_their_row(data, values, message):
    data.loc[0, "reward"] = np.nan
    data.loc[2, ["p_arm0", "p_arm1"]] = values
    assert message in refusal(data, code=459, **LOGGED)


def test_probabilities_must_fit_the_arms(data):
    assert "each of the 2 arms" in refusal(data, aipw=True, probabilities="p_arm0 p_arm1 batch")
    assert "above 0" in refusal(data.assign(p_arm0=0, p_arm1=1), code=459, **LOGGED)


def test_a_covariate_narrows_the_interval(covariate):
    without = bbandits.analyze(covariate, aipw=True, probabilities="p0 p1").aipw.se.iloc[0]
    assert 0.55 < bbandits.analyze(covariate, **ADJUSTED).aipw.se.iloc[0] / without < 0.75


def test_a_model_never_predicts_a_unit_that_it_has_seen(covariate):
    predicted = []

    class Spy(DummyRegressor):
        def fit(self, x, y):
            self.seen_ = set(x.round(8).ravel())
            return super().fit(x, y)

        def predict(self, x):
            assert self.seen_.isdisjoint(x.round(8).ravel()) and len(self.seen_) == 800
            predicted.extend(x.ravel())
            return super().predict(x)

    bbandits.analyze(covariate, model=Spy(), **ADJUSTED)
    assert_allclose(sorted(predicted), sorted(covariate.x), atol=1e-12)


def test_a_model_that_draws_at_random_gets_the_seed(covariate):
    model = make_pipeline(StandardScaler(), ExtraTreeRegressor(max_depth=3))
    first, again, other = (
        bbandits.analyze(covariate, model=model, seed=seed, **ADJUSTED).aipw.b.iloc[0]
        for seed in (None, None, 2)
    )
    assert first == again != other and model[-1].random_state is None


def test_a_missing_covariate_keeps_its_row(covariate):
    covariate.loc[:4, "x"] = np.nan
    result = bbandits.analyze(covariate, **ADJUSTED)
    assert result["N"] == 1000
    assert np.isfinite(result["aipw"]).all()
    assert "a mark that it is missing: 5" in said(result)


def test_the_outcome_is_no_covariate(covariate):
    assert "known before" in refusal(covariate, **ADJUSTED | {"covariates": "x reward"})


def test_a_model_that_fits_only_the_leader_does_not_inflate_z():
    def opposite(x, arm):
        return 2.5 * x * (2 * arm - 1)

    rng = np.random.default_rng(1)
    experiment = Experiment([0, 0], "greedy", "normal", (100,) * 10, covariate=opposite)
    experiments = (experiment.run(rng) for _ in range(400))
    results = (bbandits.analyze(data, **ADJUSTED) for data in experiments)
    assert np.std([result["aipw"][0, 2] for result in results]) < 1.05


def test_a_vanishing_probability_leaves_a_cautious_test():
    arms = [0, 1] * 10 + [0] * 20
    data = {"reward": np.arange(40) % 7, "chosen_arm": arms, "batch": np.arange(40) // 20}
    data |= {"p1": np.repeat([0.5, 1e-300], 20), "p0": np.repeat([0.5, 1], 20)}
    assert 0.5 < bbandits.analyze(data, aipw=True, probabilities="p0 p1").aipw.p.iloc[0] <= 1
