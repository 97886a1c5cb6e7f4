"""What each part of a design does to a run and to a study."""

import numpy as np
import pytest
from scipy import stats

import bbandits
from bbandits.options import options_of


def run(means, **options):
    return bbandits.sim(means, **{"seed": 1} | options)


def study(means, **options):
    return run(means, monte_carlo=True, **options)


def test_rows_come_batch_by_batch_and_in_random_order_within():
    rows = run([0, 9, 0], batch=400, size=6, eps=0.9).to_frame()
    assert list(rows) == ["chosen_arm", "reward", "batch"]
    assert rows.batch.tolist() == np.repeat(range(400), 6).tolist()
    assert ((rows.reward > 4.5) == (rows.chosen_arm == 1)).all()
    by_place = (rows.chosen_arm.to_numpy().reshape(400, 6) == 1).sum(axis=0)
    assert stats.chisquare(by_place).pvalue > 0.01


def test_greedy_starts_evenly_and_then_follows_the_leader():
    result = run([9, 0, 0], eps=0.3, probabilities=True)
    assert result["probabilities"][0] == pytest.approx([1 / 3] * 3)
    assert result["counts"][1:].tolist() == [[80, 10, 10]] * 24
    assert result.to_frame().p_arm0.iloc[-1] == pytest.approx(0.8)
    assert result["regret"] == 9 * (result["counts"][:, 1:].sum())


@pytest.mark.parametrize(
    ("means", "options"), [([9, 0], {"eps": 0.8}), ([1, 0], {"thompson": True, "clipping": 0.4})]
)
def test_batch_t_uses_the_rate_times_decay_to_the_t(means, options):
    result = run(means, batch=5, size=1000, decay=0.5, exploration_phase=2, **options)
    assert result["counts"][:, 1].tolist() == [500, 500, 100, 50, 25]
    rate = options.get("eps", 0.4)
    assert result["decay_rate"].ravel() == pytest.approx(rate * 0.5 ** np.arange(5))


def test_thompson_shares_are_the_posterior_probabilities_of_being_best():
    result = run([0.5, 0.55], thompson=True, batch=3, clipping=0, prior=[2, 3])
    rows = result.to_frame().query("batch < 2").groupby("chosen_arm").reward
    alpha, beta = 2 + rows.sum(), 3 + rows.count() - rows.sum()
    assert result["alpha"][2].tolist() == alpha.tolist()
    assert result["beta"][2].tolist() == beta.tolist()
    first = stats.beta(alpha[0], beta[0]).expect(stats.beta(alpha[1], beta[1]).cdf)
    assert result["probabilities"][2, 0] == pytest.approx(first, abs=1e-6)


def after_one_batch(policy, **options):
    """The first batch's rewards by arm, and the second batch's shares."""
    means = [0.4, 0.45, 0.5]
    result = run(means, policy=policy, batch=2, size=300, clipping=0, **options)
    rewards = result.to_frame().query("batch == 0").groupby("chosen_arm").reward
    return rewards, result["probabilities"][1]


def test_exploration_sampling_shares_by_p_times_one_less_p():
    best = after_one_batch("thompson")[1]
    weights = best * (1 - best)
    assert after_one_batch("exploration")[1] == pytest.approx(weights / weights.sum())


def test_softmax_shares_follow_the_means():
    rewards, shares = after_one_batch("softmax", temperature=0.3)
    weights = np.exp(rewards.mean() / 0.3)
    assert shares == pytest.approx((weights / weights.sum()).tolist())


def test_gaussian_thompson_estimates_the_noise_from_all_arms():
    rewards, shares = after_one_batch("thompson", distribution="normal")
    draws = np.random.default_rng(1).normal(
        rewards.mean(), np.sqrt(rewards.var().mean() / 100), (400_000, 3)
    )
    assert shares == pytest.approx(np.bincount(draws.argmax(axis=1)) / len(draws), abs=0.003)


def test_ucb_returns_to_an_arm_once_its_bonus_makes_up_the_gap():
    result = run([1, 0.9], policy="ucb", standard_deviations=0, clipping=0, bonus=1, batch=4)
    # 0.9 + sqrt(ln(200) / 50) = 1.226 exceeds 1 + sqrt(ln(200) / 150) = 1.188.
    assert result["counts"].tolist() == [[50, 50], [100, 0], [0, 100], [100, 0]]


def test_the_control_keeps_its_share_and_the_others_their_floor():
    counts = run([0, 1, 0], thompson=True, control=0.3, clipping=0.1)["counts"]
    assert counts[0].tolist() == [30, 35, 35]
    assert counts[1:].tolist() == [[30, 60, 10]] * 24


def test_delayed_outcomes_reach_the_policy_late_and_the_analysis_whole():
    result = run([1, 1], thompson=True, batch=3, size=10, delay=1)
    assert result.to_frame().reward.sum() == 30
    assert result["alpha"].sum(axis=1).tolist() == [2, 2, 12]


def test_drift_is_linear_and_complete_by_the_last_batch():
    rows = run([1, 1], standard_deviations=0, drift=2, batch=5).to_frame()
    assert rows.groupby("batch").reward.mean().tolist() == [1, 1.5, 2, 2.5, 3]


def test_attrition_hides_outcomes_but_not_regret():
    assert run([1, 1], attrition=0.3, size=1000).to_frame().reward.isna().mean() == pytest.approx(
        0.3, abs=0.01
    )
    result = study([0, 1], policy="uniform", attrition=0.75, n=5000)
    assert result["regret"] == 1250
    assert result.to_frame().ols_estimate.std() == pytest.approx((4 / 625) ** 0.5, rel=0.04)


@pytest.mark.parametrize(
    ("distribution", "deviation"),
    [("normal", 0.5), ("lognormal", 0.5), ("poisson", 0.3**0.5), ("bernoulli", 0.21**0.5)],
)
def test_means_and_deviations_are_the_outcomes_own(distribution, deviation):
    options = {"distribution": distribution, "policy": "uniform"}
    options |= {"standard_deviations": 0.5} if "normal" in distribution else {}
    reward = run([0.3, 0.3], size=40_000, **options).to_frame().reward
    assert (reward.mean(), reward.std()) == pytest.approx((0.3, deviation), rel=0.02)
    spread = study([0.3, 0.3], batch=4, n=5000, **options).to_frame().ols_estimate.std()
    assert spread == pytest.approx(deviation / 10, rel=0.04)


def test_large_means_give_the_statistics_of_small_ones():
    small, large = (study([base, base + 1]).to_frame() for base in (0, 1e8))
    for name in ("beta_test_statistic", "bols_test_statistic", "regret"):
        assert large[name].tolist() == pytest.approx(small[name].tolist(), rel=1e-5)


@pytest.mark.parametrize("size", [10, 3, 1])
def test_batches_smaller_than_the_arms_run(size):
    assert run([1, 2, 3, 4, 5], size=size)["counts"].sum(axis=1).tolist() == [size] * 25
    assert study([1, 2, 3, 4, 5], size=size)["regret"] > 0


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0, 0], {"thompson": True}),
        ([1, 1], {"thompson": True}),
        ([0.1, 0.3], {"standard_deviations": 0}),
        ([1, 2], {"size": 1}),
    ],
)
def test_what_is_undefined_is_missing_counted_and_does_not_reject(means, options):
    result = study(means, n=50, **options)
    assert result.to_frame().bols_test_statistic.isna().all()
    assert (result["undefined_bols"], result["reject_bols"]) == (50, 0)
    assert "counts as not rejecting" in result.report()


def test_coverage_is_of_the_truth_and_rejection_of_the_test_value():
    result = study([0.7, 0.9], thompson=True, n=10_000)
    assert result["reject_bols"] > 0.95
    assert result["coverage_bols"] == pytest.approx(0.955, abs=0.012)
    assert abs(result["bias_bols"]) < 0.01
    at_truth = study([0.7, 0.9], thompson=True, n=10_000, test_value=0.9 - 0.7)
    assert at_truth["reject_bols"] == pytest.approx(1 - result["coverage_bols"])


STUDY, PLOT = {"monte_carlo": True, "n": 200}, {"thompson": True, "plot_thompson": True}
# Each option's value, and the options that it needs.
OF_THE_DESIGN = {
    "batch": (5, {}),
    "size": (50, {}),
    "thompson": (True, {}),
    "policy": ("softmax", {}),
    "eps": (0.5, {}),
    "clipping": (0.2, {"thompson": True}),
    "decay": (0.8, {}),
    "exploration_phase": (3, {}),
    "temperature": (1, {"policy": "softmax"}),
    "bonus": (0.1, {"policy": "ucb"}),
    "prior": ([50, 1], {"thompson": True}),
    "control": (0.4, {}),
    "assignment": ("independent", {}),
    "distribution": ("poisson", {}),
    "standard_deviations": (2, {}),
    "drift": (0.2, {}),
    "delay": (2, {}),
    "attrition": (0.2, {}),
    "seed": (2, {}),
    "sae": (True, {}),
    "mix": (0.5, {}),
    "minimize": (True, {}),
    "sizes": ([50, 20, 80], {}),
    "clusters": ([3, 0.2], {}),
    "efficacy": ("pocock", {"level": 50, "efficacy": "none", "size": 2000}),
    "superiority": (0.6, {}),
    "inferiority": (0.2, {}),
    "equivalence": ([0.5, 0.6], {}),
    "futility": ([0.2, 0.6], {}),
    "r2": (0.5, {}),
    "slopes": ("0 0.5 -0.5", {}),
    "takeup": (0.1, {}),
    "learn_from": ([0.9, 0.1, 0.1], {}),
    "correlation": (0.8, {"learn_from": [0.5, 0.5, 0.5]}),
}
OF_THE_OUTPUT = {
    "probabilities": (True, {}),
    "plot_thompson": (True, {"thompson": True}),
    "stacked": (True, PLOT),
    "plot_batches": ([1, 2], PLOT),
    "monte_carlo": (True, {}),
    "n": (100, STUDY),
    "reference_arm": (2, STUDY),
    "arm": (2, STUDY),
    "test_value": (0.1, STUDY),
    "variance": ("published", STUDY),
    "level": (80, STUDY),
    "nograph": (True, STUDY),
}


def test_no_option_is_left_out_of_the_lists():
    without_effect = {"means", "greedy", "epsilon", "threads", "executor", "plan"}
    without_effect |= {"strata", "targeted", "scenario", "factors"}  # which have tests of their own
    assert {*OF_THE_DESIGN, *OF_THE_OUTPUT, *without_effect} == set(options_of(bbandits.sim))


@pytest.mark.parametrize("mode", [{}, STUDY], ids=["run", "study"])
@pytest.mark.parametrize("name", OF_THE_DESIGN)
def test_every_design_option_changes_the_data(name, mode):
    value, needs = OF_THE_DESIGN[name]
    before, after = (run([0.4, 0.45, 0.5], **mode, **needs | x) for x in ({}, {name: value}))
    assert not before.to_frame().equals(after.to_frame())


@pytest.mark.parametrize("name", OF_THE_OUTPUT)
def test_every_other_option_changes_the_data_or_the_figures(name):
    value, needs = OF_THE_OUTPUT[name]
    before, after = (run([0.4, 0.45, 0.5], **needs | x) for x in ({}, {name: value}))
    same_data = before.to_frame().equals(after.to_frame())
    assert not same_data or repr(before.figures()) != repr(after.figures())
