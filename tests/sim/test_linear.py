"""policy(linear) against plain twins, and in whole experiments."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bbandits
from bbandits.best import normal_best
from bbandits.engine.allocation import Allocator
from bbandits.errors import InputError
from bbandits.model.cells import Cells, ModeratedCells
from bbandits.policies.linear import Linear, factorial, slopes
from bbandits.policies.linear.adjustment import adjusted_outcomes
from bbandits.policies.linear.encoding import Encoding
from bbandits.policies.linear.unit_model import UnitModel, chance_of_best

SIGNS = 2 * np.array(list(np.ndindex(2, 2, 2, 2, 2))) - 1
ADDITIVE = 0.05 + SIGNS @ [0.006, 0.005, 0.004, 0.003, 0.002]


def run(means, **options):
    return bbandits.sim(means, **{"policy": "linear", "seed": 1, "batch": 4} | options)


def fits(rows, **design):
    """AIPW is reported only where the design's probabilities could have given these arms."""
    return bbandits.analyze(rows, method="aipw", **design)["method"] == "aipw"


def mixture(components):
    """The mean and the variance, from each component's log weight, mean and variance."""
    log_weight, mean, variance = map(np.array, zip(*components, strict=True))
    weight = np.exp(log_weight - log_weight.max())
    overall = np.average(mean, 0, weight)
    return overall, np.average(variance + (mean - overall) ** 2, 0, weight)


def factorial_twin(y, n, levels):
    """The exact posterior: a normal for each size of the departures and each set of outliers."""
    shared = 1.0
    for level in levels.T:
        same = level[:, None] == level
        shared = shared + (same - same.mean()) * factorial.MAIN_EFFECT_SD**2 / 2
    components = []
    for tau, chance in zip(factorial.DEPARTURE_SDS, factorial.DEPARTURE_CHANCES, strict=True):
        for outliers in map(np.array, itertools.product([0, 1], repeat=len(y))):
            prior = shared + np.diag(tau**2 + outliers * factorial.OUTLIER_SD**2)
            total = prior + np.diag(1 / n)
            log_weight = np.log(chance) + stats.multivariate_normal(cov=total).logpdf(y)
            log_weight += stats.bernoulli.logpmf(outliers, factorial.OUTLIER_CHANCE).sum()
            gain = prior @ np.linalg.inv(total)
            components.append((log_weight, gain @ y, np.diag(prior - gain @ prior)))
    return mixture(components)


@pytest.mark.parametrize(
    ("outliers", "y", "tolerance"),
    [
        (1e-30, [-0.1, 0.2, -0.3, 0.4, 0.0, -0.1], 1e-8),
        (factorial.OUTLIER_CHANCE, [-0.1, -0.04, 0.01, 0.02, 0.04, 0.1], 0.05),
        (factorial.OUTLIER_CHANCE, [-0.05, -0.05, -0.05, -0.05, 0.25, -0.05], 0.25),
    ],
)
def test_shared_means_are_the_posterior_s(monkeypatch, outliers, y, tolerance):
    """Outliers are weighed one at a time, which the tolerance allows for, in posterior sds."""
    monkeypatch.setattr(factorial, "OUTLIER_CHANCE", outliers)
    levels, n = factorial.crossed_levels([2, 3], 6), np.array([300.0, 80, 500, 200, 900, 40])
    own = tuple(map(tuple, levels.tolist()))
    mean, variance = factorial.shared_means(np.array(y)[:, None], n[:, None], own, True)
    exact, exact_variance = factorial_twin(np.array(y), n, levels)
    assert np.abs((mean[:, 0] - exact) / np.sqrt(exact_variance)).max() < tolerance
    assert_allclose(np.sqrt(variance[:, 0]), np.sqrt(exact_variance), rtol=tolerance)


def moderated_sample(size=600):
    rng = np.random.default_rng(1)
    arm, z = rng.integers(3, size=size), rng.normal(0.3, 1, (size, 2)).clip(-4, 4)
    y = 7 + 2 * (0.1 * arm + z[:, 0] * (arm - 1) * 0.2 + 0.5 * z[:, 1] + rng.normal(size=size))
    return arm, z, y


def model_of(arm, z, y, minimize=False, active=None, **settings):
    allocator = Allocator(Linear(moderated=True, exact=True, **settings), minimize, 3, 1)
    for rows in np.array_split(np.arange(len(y)), 3):
        cells = Cells.from_rows(arm[rows], y[rows], (1, 3, 1))
        allocator.learn(ModeratedCells.of(cells, arm[rows], z[rows], y[rows]))
    return allocator.allocate(3, 100, active, 100).model


def test_the_slopes_are_those_of_one_ridge_regression_on_all_units():
    arm, z, y = moderated_sample()
    dummies = np.eye(3)[arm]
    x = np.column_stack([dummies, z, z[:, [0]] * dummies, z[:, [1]] * dummies])
    components, df = [], len(y) - 3
    for m in slopes.PRIOR_UNITS:
        penalty = np.diag([0.0] * 3 + [slopes.COMMON_PRIOR_UNITS] * 2 + [m] * 6)
        b = np.linalg.solve(x.T @ x + penalty, x.T @ y)
        left = y @ y - b @ x.T @ y
        log_determinant = np.linalg.slogdet(x.T @ x + penalty)[1] - 6 * np.log(m)
        components.append((-(log_determinant + df * np.log(left)) / 2, [*b, left / df], [0] * 12))
    *b, noise = mixture(components)[0]
    model = model_of(arm, z, y)
    assert_allclose(model.mean[1:].ravel(), b[5:] / np.sqrt(noise), atol=1e-9)
    assert_allclose(np.diff(model.mean[0, :, 0]), np.diff(b[:3]) / np.sqrt(noise), atol=1e-9)
    assert_allclose(model.sd[0, :, 0], np.bincount(arm) ** -0.5, rtol=0.12)


def test_each_unit_s_probabilities_are_its_chances_of_being_best():
    rng = np.random.default_rng(1)
    for arms in (2, 5, 20):
        mean, sd = rng.normal(size=(arms, 300)), rng.uniform(0.3, 2, (arms, 300))
        assert np.abs(chance_of_best(mean, sd) - normal_best(mean, sd, True)).max() < 0.015


def test_a_logged_model_gives_the_same_bits_on_any_machine():
    text = "arms:3_among:1/2_limits:0.25/0.1/0.05_mean:0.1/0.2/-0.3/0.1_sd:0.2/0.1/0.05/0.07"
    z = np.array([[0.5], [-1.25], [9.0]])
    found = UnitModel.from_text(text).probabilities(z)
    assert [x.hex() for x in found[:, 1]] == [
        "0x1.9ec6b79f50f58p-4",
        "0x1.59ddcfc0a496cp-1",
        "0x1.33442ce3e33ebp-5",
    ]
    u = np.array([0.5, -1.25, 4])
    best = stats.norm.cdf((-0.1 - 0.4 * u) / np.sqrt(0.05 + 0.0074 * u * u))
    assert_allclose(found[:, 1], 0.75 * (0.9 * best + 0.05), atol=0.004)
    assert UnitModel.from_text(text).probabilities(z[1:2]).tolist() == found[1:2].tolist()


def test_a_model_survives_its_text_and_a_changed_one_does_not_agree():
    arm, z, y = moderated_sample()
    model = model_of(arm, z, y)
    assert UnitModel.from_text(model.text()).agrees_with(model)
    assert not model.agrees_with(model_of(arm, z, y + (np.arange(len(y)) == 5)))
    with pytest.raises(ValueError, match="arms"):
        UnitModel.from_text(model.text().replace("among:0", "among:7"))


def test_limits_and_direction_hold_for_every_unit():
    arm, z, y = moderated_sample()
    shares = model_of(arm, z, y, control=0.3, clipping=0.1).probabilities(z)
    assert (shares[:, 0] == 0.3).all() and shares.min() == pytest.approx(0.1)
    assert_allclose(shares.sum(axis=1), 1)
    highest, lowest = model_of(arm, z, y), model_of(arm, z, 3 - 5 * y, minimize=True)
    assert_allclose(lowest.probabilities(z), highest.probabilities(z), atol=1e-9)
    without = model_of(arm, z, y, active=np.array([[True], [False], [True]])).probabilities(z)
    assert not without[:, 1].any() and np.corrcoef(without[:, 2], z[:, 0])[0, 1] > 0.7


def test_an_arm_without_outcomes_has_no_say_in_the_fit():
    count, total = np.array([[1.0], [1], [2], [0]]), np.array([[0.0], [3], [2], [0]])
    cells = Cells(count, total, np.zeros((4, 1)))
    assert_allclose(Linear().means(cells[:3]), np.array(Linear().means(cells))[:, :3])


def test_outcomes_are_adjusted_by_what_was_known_when_they_came():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2, 50, 3))
    y = x @ [1, 0.5, 0] + rng.normal(size=(2, 50))
    early = np.where(np.arange(50) < 30, y[0], np.nan)
    collinear = np.concatenate([x, x[..., :1] * 2, np.ones((2, 50, 1))], axis=2)
    adjusted = adjusted_outcomes(collinear, [{1: early, 2: y[0]}, {2: y[1]}])

    def part(x, y):
        design = x - x.mean(axis=0)
        b, (left,), *_ = np.linalg.lstsq(design, y - y.mean(), rcond=None)
        f = (np.var(y) * len(y) - left) / 3 / (left / (len(y) - 4))
        return b * (1 - 1 / f)

    origin = x[0, :30].mean(axis=0)
    assert_allclose(adjusted[0][1], early - (x[0] - origin) @ part(x[0, :30], y[0, :30]))
    assert_allclose(adjusted[1][2], y[1] - (x[1] - origin) @ part(x.reshape(100, 3), y.ravel()))


def test_a_predicted_rate_stays_between_0_and_1():
    x = np.random.default_rng(1).normal(size=(500, 1))
    y = 1.0 * (x[:, 0] > 1)
    slip = np.where(np.arange(500) == 0, -99, y)
    part = y - adjusted_outcomes([x], [{1: slip, 2: y}])[0][2]
    assert part.min() == pytest.approx(-y.mean()) and np.mean(part == part.min()) > 0.15


def test_a_missing_value_or_a_new_level_counts_as_the_average():
    known = {"age_1": np.array([20.0, 40, np.nan]), "town": np.array(["a/b", "c d", "c d"], object)}
    encoding = Encoding.from_text(Encoding.of(known, "moderators").text())
    new = {"age_1": np.array([50, np.nan]), "town": np.array(["new", "a/b"], object)}
    assert_allclose(encoding.matrix(new), [[2, 0], [0, 4 / 3]], atol=1e-3)
    with pytest.raises(InputError, match=r"at most 50 columns.*id has 60 levels"):
        Encoding.of({"id": np.array([f"p{i}" for i in range(60)], object)}, "moderators")


def test_without_a_model_it_is_thompson_sampling_for_normal_outcomes():
    linear, plain = (
        run([1, 1.1, 1.2], policy=x, distribution="normal", control=0.2, minimize=True, delay=1)
        for x in ("linear", "thompson")
    )
    assert_allclose(linear["probabilities"], plain["probabilities"], atol=0.02)


def test_sharing_finds_the_best_of_32_arms():
    options = {"factors": [2] * 5, "clipping": 0.002, "batch": 8, "n": 400, "seed": 1, "threads": 1}
    linear = bbandits.power(ADDITIVE, policy="linear", size=2000, **options)
    assert linear["p_best_chosen"] > 0.72 and linear["regret"] < 170
    assert linear.to_frame().p_best_chosen[1] < 0.33  # the equal split


def test_moderators_give_people_the_arm_that_suits_them():
    rows = run([0, 0], slopes="0.5 0.5 \\ -0.4 0.4", size=500, attrition=0.1).to_frame()
    later = rows[rows.batch > 0]
    assert (later.chosen_arm == (later.x2 > 0)).mean() > 0.85
    assert rows.p_arm1[rows.batch == 0].eq(0.5).all() and later.p_arm1.between(0.0499, 0.9501).all()
    assert abs((later.chosen_arm - later.p_arm1).mean()) < 0.02
    result = bbandits.analyze(rows, probabilities="p_arm0 p_arm1")
    assert result["method"] == "aipw" and abs(result["table"][0, 0]) < 3 * result["table"][0, 1]


@pytest.mark.parametrize(
    "design", [{}, {"control": 0.3, "minimize": True}, {"delay": 1, "clipping": 0.01}]
)
def test_a_stated_design_with_factors_is_run_again(design):
    rows = run([0, 0, 0.1, 0.2, 0.3], factors=[2, 2], size=300, **design).to_frame()
    assert rows.A.isna().equals(rows.chosen_arm == 0)
    assert (1 + 2 * rows.A + rows.B).dropna().eq(rows.chosen_arm[rows.chosen_arm > 0]).all()
    stated = {"policy": "linear", **design}
    assert fits(rows, factors="A B", **stated) and not fits(rows, **stated)


@pytest.mark.parametrize("world", [{}, {"clusters": [3, 0.2], "attrition": 0.2}])
def test_a_stated_design_that_adjusted_its_outcomes_is_run_again(world):
    rows = run([0, 0.05, 0.1], r2=0.7, size=300, delay=1, **world).to_frame()
    stated = {"policy": "linear", "delay": 1}
    stated |= {"cluster": "cluster"} if world else {}
    assert fits(rows, covariates="x1", **stated) and not fits(rows, **stated)


def test_covariates_that_the_policy_did_not_have_leave_the_design_as_it_was():
    rows = run([0, 0.05, 0.1], size=300).to_frame()
    rows["x"] = rows.reward + np.random.default_rng(1).normal(size=len(rows))
    assert fits(rows, policy="linear", covariates="x")


@pytest.mark.parametrize(
    ("means", "options", "message"),
    [
        ([0] * 6, {"factors": [2, 2]}, "4 combinations of levels, but there are 6 arms"),
        ([0] * 70, {"factors": [70], "clipping": 0}, "at most 64 main effects"),
        ([0] * 30, {"slopes": [[0] * 30] * 40, "clipping": 0}, "at most 39 moderators"),
        ([0, 1], {"slopes": [0, 1], "efficacy": "pocock"}, "stopping rule cannot be combined"),
        ("0 1 \\ 1 0", {"targeted": True}, "targets by moderators"),
        ([0] * 4, {"factors": [2, 2], "policy": "greedy"}, r"only with policy\(linear\)"),
    ],
)
def test_what_cannot_be_done_is_refused(means, options, message):
    with pytest.raises(InputError, match=message):
        run(means, **options)
