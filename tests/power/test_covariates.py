"""Planning for covariates, take-up and an early outcome."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bbandits
import planned_power
from bbandits.errors import InputError

Z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
EVEN = {"policy": "uniform", "batch": 2}


def power(means=None, **options):
    return bbandits.power(means, **{"seed": 1, "threads": 1, "n": 4000} | options)


def run(means, **options):
    return bbandits.sim(means, **{"seed": 1} | options).to_frame()


@pytest.mark.parametrize(
    ("means", "options", "variance", "effect"),
    [
        ([0, 0.1], {"r2": 0.6}, 0.4, 0.1),
        ([0.45, 0.55], {"r2": 0.5, "distribution": "bernoulli"}, 0.2475 * 0.5, 0.1),
        ([0, 0.1], {"r2": 0.5, "clusters": [10, 0.2]}, 0.28 * 0.5, 0.1),
        ([0, 0.2], {"takeup": 0.5}, 1.005, 0.1),
        ([0, 0.3], {"slopes": "1 1 \\ -0.5 0.5"}, 1.25, 0.3),
        ([0, 0.3], {"learn_from": [0.2, 0.6], "correlation": 0.9}, 1, 0.3),
    ],
)
def test_the_size_is_the_textbook_s(means, options, variance, effect):
    size = power(means, power=0.8, **EVEN, **options)["size"]
    assert size == pytest.approx(2 * variance * (Z / effect) ** 2, rel=0.06)


@pytest.mark.parametrize("policy", ["thompson", "linear"])
def test_a_rare_outcome_keeps_its_level_when_it_is_adjusted(policy):
    """Taken for normal outcomes, these would be rejected in 10%."""
    options = {"monte_carlo": True, "n": 4000, "seed": 1, "threads": 1}
    study = bbandits.sim([0.02, 0.02], policy=policy, r2=0.1, **options)
    assert 0.025 < study["reject_bols"] < 0.06


def test_the_detectable_effect_is_the_one_under_full_take_up():
    found = power([0, 1], mde=True, size=2000, takeup=0.25, r2=0.75, **EVEN)["mde"]
    assert found == pytest.approx(4 * Z * np.sqrt(0.25 / 1000), rel=0.04)


def test_a_policy_that_learns_from_an_early_outcome_starves_the_arm_that_is_tested():
    early = {"learn_from": [0.3, 0.31, 0.38, 0.34], "correlation": 0.4}
    options = {"thompson": True, "batch": 6, "size": 500, "arm": 1, "n": 1000}
    result = power([0, 0.2, 0.1, 0.05], **early, **options)
    assert result["power"] == pytest.approx(0.6, abs=0.045)
    assert result["units_arm1"] == pytest.approx(337, rel=0.05)
    assert "learns from the early outcome" in result.report()


@pytest.mark.parametrize("case", ["rates, `r2(.41)`", "`learn_from()` and `r2(.5)`"])
def test_the_planned_power_is_that_of_whole_analyses_of_other_data(case):
    """validation/planned_power.py has the precise comparison."""
    world, plan, options = planned_power.CASES[case]
    found = planned_power.analysed(world, options, 100)
    assert found == pytest.approx(planned_power.planned(plan, 2000), abs=0.11)


@pytest.mark.parametrize(
    "world", [{"r2": 0.6}, {"r2": 0.6, "learn_from": [0.3, 0.4], "distribution": "normal"}]
)
def test_the_randomization_test_gains_from_the_covariates_too(world):
    options = {"thompson": True, "clipping": 0.2, "batch": 2, "size": 200, **world}
    means = [0.3, 0.4] if len(world) == 1 else [0, 0.2]
    exact = power(means, method="randomization", n=60, **options)
    assert exact["power"] == pytest.approx(power(means, **options)["power"], abs=0.13)
    assert exact["power"] > 0.65 and exact["type1"] < 0.12


@pytest.mark.parametrize("distribution", ["normal", "bernoulli", "lognormal", "poisson"])
def test_a_single_run_s_covariate_explains_its_share_in_each_arm(distribution):
    rows = run([0.3, 0.6], r2=0.4, distribution=distribution, size=20_000, **EVEN)
    for _, own in rows.groupby("chosen_arm"):
        assert own.x1.corr(own.reward) ** 2 == pytest.approx(0.4, abs=0.04)
        assert (own.x1.mean(), own.x1.std()) == pytest.approx((0, 1), abs=0.04)


def test_a_single_run_has_the_early_outcome_and_the_take_up_that_were_stated():
    world = {"learn_from": [0.2, 0.5], "correlation": 0.6, "takeup": 0.25}
    rows = run([1, 3], size=20_000, **EVEN, **world)
    means = rows.groupby("chosen_arm")[["early", "took_up", "reward"]].mean()
    assert means.to_numpy() == pytest.approx(np.array([[0.2, 0, 1], [0.5, 0.25, 1.5]]), abs=0.025)
    assert rows.reward[rows.took_up == 1].mean() == pytest.approx(3, abs=0.05)
    # The mean of a normal variable whose partner lies above its 80th percentile.
    expected = 1 + 0.6 * stats.norm.pdf(stats.norm.ppf(0.8)) / 0.2
    found = rows.query("chosen_arm == 0 and early == 1").reward.mean()
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("world", "analysis"),
    [
        ({"r2": 0.5, "thompson": True}, {"covariates": "x1"}),
        ({"r2": 0.5, "policy": "linear"}, {"covariates": "x1"}),
        ({"learn_from": [0.3, 0.4], "thompson": True}, {"learn_from": "early"}),
        ({"learn_from": [0.3, 0.4], "r2": 0.5, "policy": "linear", "attrition": 0.2},
         {"learn_from": "early", "covariates": "x1"}),
    ],
)  # fmt: skip
def test_a_single_run_gets_the_randomization_test(world, analysis):
    rows = run([0.3, 0.5], batch=4, size=300, **world)
    design = {name: world[name] for name in world.keys() & {"thompson", "policy"}}
    result = bbandits.analyze(rows, seed=1, **design, **analysis)
    assert result["method"] == "randomization"
    assert result["table"][0, 4] < 0.2 < result["table"][0, 5]


def pilot(size=4000):
    rng = np.random.default_rng(1)
    town, x = rng.choice(["a", "b"], size), rng.normal(size=size)
    y = x + 2 * (town == "a") + rng.normal(size=size)
    return pd.DataFrame({"y": y, "x": x, "town": town, "passed": 1 * (y > 1), "same": 2 * y})


def test_a_pilot_s_covariates_leave_the_noise_that_they_do_not_explain():
    options = {"pilot": "y", "data": pilot(), "power": 0.8, **EVEN}
    result = power([0, 0.4], covariates="x town", **options)
    assert result["size"] == pytest.approx(2 * (Z / 0.4) ** 2, rel=0.07)
    assert "The covariates explain 6" in result.report()


def test_covariates_of_pure_noise_promise_nothing():
    rng = np.random.default_rng(1)
    data = {"y": rng.normal(size=400)} | {f"x{j}": rng.normal(size=400) for j in range(100)}
    options = {"pilot": "y", "data": data, "size": 100, **EVEN}
    with_them = power([0, 0.3], covariates=list(data)[1:], **options)["power"]
    assert with_them == pytest.approx(power([0, 0.3], **options)["power"], abs=0.04)


def test_a_two_valued_pilot_lends_its_r2(stata):
    stata.use(data := pilot())
    stata.run("bbandits_power .4 .5, pilot(passed) covariates(x i.town) batch(2) n(50) seed(1)")
    x = np.column_stack([np.ones(len(data)), data.x, data.town == "a"])
    left = np.linalg.lstsq(x.astype(float), data.passed, rcond=None)[1][0] / (len(data) - 3)
    assert stata.e["r2"] == pytest.approx(1 - left / data.passed.var())


@pytest.mark.parametrize(
    "world",
    [
        {"r2": 0.5},
        {"takeup": 0.8},
        {"learn_from": [0.3, 0.3, 0.5]},
        {"slopes": [0, 0.2, -0.2], "policy": ["linear", "uniform"]},
    ],
)
def test_the_best_design_can_be_run_as_it_is_printed(world):
    found = power([0, 0.2, 1], optimize="units", batch=2, n=300, **world)
    again = power([0, 0.2, 1], seed=2, n=2000, **found.design_options)
    assert set(world) <= set(found.design_options)
    assert again["power"] == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r2": 0.5, "slopes": [1, 1]}, "cannot be combined with slopes"),
        ({"learn_from": [0.1, 0.2, 0.3]}, "a value for each of the 2 arms, not 3"),
        ({"learn_from": [0.1, 0.2], "efficacy": "pocock"}, "not known when the rule would look"),
        ({"correlation": 0.5}, r"only with learn_from\(\)"),
        ({"takeup": [0.1, 0.5]}, "subtract their share"),
        ({"takeup": 0}, "must be above 0"),
        ({"r2": 0.5, "stationary": True}, "stationary cannot be combined"),
        ({"slopes": [0, 1], "policy": "linear", "method": "randomization"}, "to get AIPW"),
        ({"pilot": "y", "data": pilot(), "covariates": "x y"}, "which is the outcome"),
        ({"pilot": "y", "data": pilot(), "covariates": "same"}, "measured before assignment"),
        ({"pilot": "y", "data": pilot(4), "covariates": "x town passed"}, "too few"),
    ],
)
def test_what_cannot_be_planned_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        power([0, 1], **options)
