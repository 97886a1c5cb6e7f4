"""The randomization test of a pair: against a full enumeration, a plain twin, and error rates."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import randomization_corrections as corrections
from bbandits.commands.sim import SimOptions
from bbandits.engine.blocks import Block
from bbandits.engine.discrete import hypergeometric
from bbandits.engine.permutation import Bundling, permutation
from bbandits.engine.replay import _side_by_side, observed_shares
from bbandits.engine.workers import Workers
from bbandits.inference.constants import POWER_DRAWS
from bbandits.inference.drift import shows_drift
from bbandits.inference.randomization import Pair, further_draws, joint_test, monte_carlo_p
from bbandits.inference.randomization_intervals import outcome_tests
from bbandits.inference.randomization_power import _is_open, _stages, randomization_p
from bbandits.inference.stopping import BOUNDARIES
from bbandits.model.record import BatchUnits, Outcomes, Record, RecordedBatch
from bbandits.model.stopping import StoppingRule
from experiments import Experiment
from inference.helpers import PAIR, history_of


def contrast_tests(design, record, pairs, null, *settings):
    """Of the record's own outcome."""
    return outcome_tests(design, record, None, pairs, *settings, null=null).inferences[0]


def planned(means, **options):
    stated = SimOptions.parsed({"means": means} | options)
    return stated.experiment(stated.means, stated.built_distribution(len(stated.means[0])))


def record_of(arm, reward, batch, arms=2):
    arm, reward, batch = np.asarray(arm, int), np.asarray(reward, float), np.asarray(batch, int)
    batches = []
    for t in np.unique(batch):
        own = batch == t
        units = BatchUnits(np.zeros(own.sum(), int), arm[own], [Outcomes(reward[own])])
        batches.append(RecordedBatch.of(units, {t + 1: 0}, 1, arms))
    return Record(batches, binary=bool(np.isin(reward, (0, 1)).all()))


def plain_z(batches, binary, raw=None, most_trust=1, as_in_bols=False):
    """From each batch's outcomes in the arm and in the reference, unit by unit."""
    y = np.concatenate([cell for batch in batches for cell in batch]).astype(float)
    t = np.concatenate([[k] * (len(a) + len(r)) for k, (a, r) in enumerate(batches)])
    treated = np.concatenate([[True] * len(a) + [False] * len(r) for a, r in batches])

    def in_batch(values):
        return (np.bincount(t, values) / np.bincount(t))[t]

    n, x, gap, v = np.bincount(t)[t], in_batch(treated), in_batch(y) - y.mean(), y.var(ddof=1)
    trend = np.sum((t - t.mean()) * gap) ** 2 / np.sum((t - t.mean()) ** 2) / v
    trust = min(most_trust, t.max() * v / max(np.sum(gap**2), 1e-99), 4 / max(trend, 1e-99))
    w = 1
    if as_in_bols:
        squares = np.array([[len(cell) * np.var(cell) for cell in batch] for batch in batches])
        df = np.array([[len(cell) - 1 for cell in batch] for batch in batches]).sum(axis=0)
        v_a, v_r = (squares.sum(axis=0) / (squares.sum() / df.sum()) + 1) / (df + 1)
        w = (4 * x * (1 - x) * (1 if binary else (1 - x) * v_a + x * v_r)) ** -0.5
    c = w * (treated - x) + trust * (x - x.mean())
    if binary:
        return c @ y / np.sqrt(v * c @ c)
    e = y - in_batch(y) + (trust + (1 - trust) / n) * gap
    raw = y if raw is None else raw - raw.mean() + y.mean()
    low, high, raised, explained = raw.min(), raw.max(), 0, 0
    rarity = raw.var() / (raw.var() + min(raw.mean() - low, high - raw.mean()) ** 2)
    slope = np.mean((y - y.mean()) ** 3) / y.var()
    for own in treated, ~treated:
        w = c[own] ** 2
        mean, null = np.average(y[own], weights=w), np.average((y - e)[own], weights=w)
        room = [max(m - low, 0) * max(high - m, 0) for m in (mean, null)]
        raised += (
            w @ e[own] ** 2 * np.clip(room[1] / max(room[0], 1e-99), 1, 4) ** (1.5 * rarity**2)
        )
        explained += w @ e[own] ** 2 + max(-slope * w @ e[own], 0)
    return c @ y / np.sqrt(max(raised, min(c**2 @ in_batch(e**2), explained)))


def splits(rewards, size):
    for chosen in combinations(range(len(rewards)), size):
        yield np.take(rewards, chosen), np.delete(rewards, chosen)


@pytest.mark.parametrize(
    "first, second",
    [
        ([0, 0, 1, 0, 1, 1], [0, 1, 1, 1, 0, 1, 0, 1]),
        ([1.0, 2, 5, 3, 4, 9], [3.0, 8, 4, 1, 6, 15, 7, 5]),
    ],
)
def test_against_every_path_of_a_small_greedy_experiment(first, second):
    binary, paths = max(first) == 1, []
    for start in splits(first, 3):
        size = 4 + 2 * int(np.sign(start[0].sum() - start[1].sum()))
        paths.append(np.abs([plain_z([start, end], binary) for end in splits(second, size)]))
    observed = plain_z([(first[3:], first[:3]), (second[2:], second[:2])], binary)
    p = np.mean([np.mean(path >= abs(observed) - 1e-9) for path in paths])

    record = record_of([0] * 3 + [1] * 3 + [0] * 2 + [1] * 6, first + second, [0] * 6 + [1] * 8)
    design = planned([0, 0], eps=0.5, sizes=[6, 8])[0]
    assert Pair(design, record, (1, 0)).score(0.0) == approx(observed)
    found = outcome_tests(design, record, None, PAIR, 95, 40_000, 1, Workers(), stop_early=False)
    assert found.inferences[0].p == approx(p, abs=0.008)


@pytest.mark.parametrize("outcome", ["binary", "normal"])
def test_against_a_fixed_control_the_batches_count_as_in_bols(outcome):
    world = Experiment([0.3, 0.5, 0.4], "greedy", outcome, (60,) * 4, 0.4, control=0.3)
    data = world.run(np.random.default_rng(1))
    arm, reward, batch = data["chosen_arm"].astype(int), data["reward"], data["batch"]
    design = planned([0] * 3, eps=0.4, control=0.3, sizes=[60] * 4)[0]
    for pair, has_control in ((1, 0), True), ((1, 2), False):
        cells = [[reward[(batch == t) & (arm == k)] for k in pair] for t in range(4)]
        most = 4 / np.isin(arm, pair).sum() if has_control else 1
        expected = plain_z(cells, outcome == "binary", None, most, as_in_bols=has_control)
        found = Pair(design, record_of(arm, reward, batch, 3), pair).score(0.0)
        assert found == approx(expected, rel=1e-3)


def test_draws_of_three_arms_under_a_shift_are_like_those_of_a_plain_twin():
    rng, shift = np.random.default_rng(1), 0.4
    data = Experiment([0, 0.4, 0.2], "greedy", "normal", (30,) * 4, 0.6).run(rng)
    arm, reward, batch = data["chosen_arm"].astype(int), data["reward"], data["batch"]

    def plain_draw():
        new, batches = arm.copy(), []
        for t in range(4):
            outcome, earlier = reward + shift * ((new == 1) * 1.0 - (arm == 1)), batch < t
            shares = np.full(3, 1 / 3)
            if t:
                means = [outcome[earlier & (new == k)].mean() for k in range(3)]
                shares = 0.2 + 0.4 * (means == np.max(means))
            units = rng.permutation(np.flatnonzero((batch == t) & (arm < 2)))
            count = int(len(units) * shares[1] / shares[:2].sum() + rng.random())
            new[units] = np.arange(len(units)) < count
            untreated = reward - shift * (arm == 1)
            batches.append((untreated[units[:count]], untreated[units[count:]]))
        return plain_z(batches, False)

    pair = Pair(
        planned([0] * 3, eps=0.6, sizes=[30] * 4)[0], record_of(arm, reward, batch, 3), (1, 0)
    )
    ours = pair.draws([0.0, shift], Block(1, 0, 5000, 5000))[1]
    assert stats.ks_2samp(ours, [plain_draw() for _ in range(1200)]).pvalue > 0.01


@pytest.mark.parametrize(
    "gap, options",
    [
        (6, {"sizes": [200] * 8, "eps": 0.2}),
        (0, {"sizes": [20] * 25, "eps": 0.05, "targeted": True}),
    ],
)
def test_unequal_spreads_are_not_hidden_by_strata_or_by_cells_of_one_unit(gap, options):
    def rejections(effect, runs):
        means = np.array([[0, effect]] * 3) + np.array([[0], [gap], [0]])
        stated = planned(
            means, strata=(5, 3, 1), standard_deviations=[3, 1], greedy=True, **options
        )
        p = randomization_p(*stated, Block(1, 0, runs, runs), [(1, 0)], 0.0, 0.05, 99)
        return np.mean(p <= 0.05)

    assert rejections(0, 1500) < 0.062 and rejections(3, 50) > 0.8


def test_intervals_of_small_cells_are_short_for_a_huge_effect_and_endless_without_evidence():
    def limits(size, batches, effect):
        arm, batch = np.arange(size * batches) % 2, np.arange(size * batches) // size
        reward = np.random.default_rng(1).normal(size=len(arm)) + effect * arm
        design = planned([0, 0], policy="uniform", sizes=[size] * batches)[0]
        found = contrast_tests(
            design, record_of(arm, reward, batch), PAIR, 0, 95, 399, 1, Workers()
        )
        return found.lower[0], found.upper[0]

    assert limits(4, 25, 1e4) == approx(np.add(limits(4, 25, 0), 1e4), abs=0.05)
    # The six ways to divide four units give no p-value below 1/3.
    assert limits(4, 1, 3) == (-np.inf, np.inf)


@pytest.mark.parametrize("policy", ["uniform", "thompson"])
@pytest.mark.parametrize("size", [2, 10, 100])
@pytest.mark.parametrize("better", [0, 1])
def test_none_against_all_is_a_difference_of_one(policy, size, better):
    arm = np.repeat([0, 1], size)
    design = planned([0.5, 0.5], policy=policy, distribution="bernoulli", sizes=[2 * size])[0]
    record = record_of(arm, arm == better, 0 * arm)
    found = contrast_tests(design, record, PAIR, 0, 95, 199, 1, Workers(1))
    assert found.estimate[0] == approx(2 * better - 1)
    assert found.lower[0] <= found.estimate[0] <= found.upper[0] > found.lower[0] + 0.01


def test_scoring_a_few_draws_at_a_time_changes_none(monkeypatch):
    design, scenario = planned([0, 0.3], standard_deviations=[1, 1.3], batch=4, size=60)

    def p_values():
        return randomization_p(design, scenario, Block(1, 0, 20, 20), [(1, 0)], 0.1, 0.05, 39)

    whole = p_values()
    monkeypatch.setattr("bbandits.inference.randomization._CELLS_SCORED_AT_ONCE", 100)
    assert len(np.unique(whole)) > 5 and np.array_equal(p_values(), whole)


@pytest.mark.parametrize("values", [[0.0, 1, 1, np.nan] * 50, np.arange(200.0)])
def test_a_permutation_keeps_each_stratum_and_is_fair_to_each_unit(values):
    values, stratum = np.array(values), np.arange(200) // 120
    units = BatchUnits(stratum, np.arange(200) % 2, [Outcomes(values)])
    counts = np.broadcast_to(np.array([[30, 8], [90, 72]])[..., None], (2, 2, 4000))
    [cells] = permutation(RecordedBatch.of(units, {}, 2, 2), [0, 1], False, False).split(
        counts, np.random.default_rng(1)
    )
    for s, (taken, size) in enumerate([(30, 120), (8, 80)]):
        own = np.nan_to_num(values[stratum == s])
        assert cells.total[s].sum(axis=0) == approx(own.sum())
        assert cells.total[s, 0].mean() == approx(taken * own.mean(), rel=0.02)
        variance = taken * (1 - taken / size) * own.var(ddof=1)
        assert cells.total[s, 0].var() == approx(variance, rel=0.08)


def test_bundles_make_the_observed_assignment_one_more_draw():
    """Ranks are uniform, though the draws keep units together that the real assignment did not."""
    rng, counts = np.random.default_rng(1), np.broadcast_to([[[37]], [[466]]], (2, 1, 9))
    values, ranks = rng.lognormal(0, 2, 503), []
    for seed in range(1000):
        arm = rng.permutation(np.arange(503) >= 37) * 1
        batch = RecordedBatch.of(BatchUnits(0 * arm, arm, [Outcomes(values)]), {}, 1, 2)
        bundled = permutation(batch, [0, 1], False, False, (), Bundling(5, (seed,)))
        [cells] = bundled.split(counts, rng)
        ranks.append((cells.total[0, 0] > values[arm == 0].sum()).sum())
    assert (cells.count[0, 0] == 37).all() and stats.chisquare(np.bincount(ranks)).pvalue > 0.01


@pytest.mark.parametrize(
    "size, good, sample", [(100, 45, 5), (100, 70, 95), (9, 6, 4), (21, 3, 15)]
)
def test_tabulated_draws_are_hypergeometric(size, good, sample):
    counts = np.broadcast_to([[sample], [size - sample]], (2, 50_000))
    drawn = hypergeometric(np.array([good]), counts, np.random.default_rng(1))
    law, values = stats.hypergeom(size, good, sample), np.arange(size)
    found = np.bincount(drawn[0], minlength=size).cumsum() / 50_000
    assert found == approx(law.cdf(values), abs=0.007) and (law.pmf(drawn[0]) > 0).all()
    assert (drawn.sum(axis=0) == good).all()


def test_draws_that_stop_early_leave_the_p_value_exact():
    rng, found = np.random.default_rng(1), []
    for chance in (np.arange(40_000) + 0.5) / 200_000:  # the lowest fifth of uniform p-values
        reached = made = 0
        while more := further_draws(reached, made, 17_999, True):
            reached, made = reached + rng.binomial(more, chance), made + more
        found.append(((1 + reached) / (1 + made), made))
    p, made = np.transpose(found)
    for level in 0.001, 0.005, 0.015, 0.05, 0.1, 0.15:
        assert 0.92 * level < np.mean(p <= level) / 5 < 1.02 * level
    assert set(made) == {999, 1999, 5999, 17_999} and made[p > 0.11].max() < 2000


def test_the_few_draws_of_a_study_give_the_power_of_many():
    z = np.linspace(0.01, 7, 350)
    p, reached, made, rejects = 2 * stats.norm.sf(z), np.arange(64), 0, np.zeros(350)
    chances = np.eye(64)[[0] * 350]
    for stage in _stages(8, 1.5, POWER_DRAWS):
        added, made = stats.binom.pmf(reached, stage, p[:, None]), made + stage
        chances = np.array([np.convolve(*each)[:64] for each in zip(chances, added, strict=True)])
        is_open = _is_open(reached.clip(0, made), np.array(made), np.array([0.05, 0.05]))
        is_open &= made < POWER_DRAWS
        rejects += chances @ (~is_open & (1 + reached <= 0.05 * (1 + made)))
        chances *= is_open
    for effect, room in (0, 0.001), (1.2, 0.0025), (2, 0.0025), (2.8, 0.0025), (3.5, 0.0025):
        weights = stats.norm.pdf(z - effect) + stats.norm.pdf(z + effect)
        gap = rejects - stats.binom.cdf(99, 1999, p)
        assert abs(np.average(gap, weights=weights)) < room


@pytest.mark.parametrize(
    "options",
    [
        {"thompson": True, "exploration_phase": 3, "distribution": "normal"},
        {"greedy": True, "minimize": True, "control": 0.2},
        {"policy": "ucb"},
    ],
)
def test_batches_side_by_side_get_the_shares_of_the_loop(options, monkeypatch):
    data = Experiment([0, 0.3, 0.1], "uniform", "normal", (4,) * 60).run(np.random.default_rng(1))
    record = record_of(data["chosen_arm"], data["reward"], data["batch"], 3)
    late = [replace(x, known_from={t + 1 + 3 * (t % 2): 0}) for t, x in enumerate(record.batches)]
    design, record = planned([0] * 3, sizes=[4] * 60, **options)[0], replace(record, batches=late)
    found = _side_by_side(design, record)
    monkeypatch.setattr("bbandits.engine.replay._LONG", 99)
    assert found == approx(observed_shares(design, record), abs=1e-9)


def test_rare_large_gifts_against_common_small_ones_are_seldom_told_apart():
    level = corrections.rejections(corrections.GIFTS, 200)
    assert level[0] < 0.12 and level[1] > level[0] + 0.04  # the second is without F


def test_ties_count_and_the_observed_statistic_is_a_draw():
    assert monte_carlo_p(2.0, np.array([1, 2 - 1e-13, 3, np.nan])) == 3 / 5


@pytest.mark.parametrize("outcome", ["normal", "binary"])
@pytest.mark.parametrize("stationary", [False, True])
def test_with_the_equal_split_the_interval_is_the_textbooks(outcome, stationary):
    data = Experiment([0.3, 0.45], "uniform", outcome, (200,) * 3).run(np.random.default_rng(1))
    arm, reward = data["chosen_arm"], data["reward"]
    design = planned([0, 0], policy="uniform", sizes=[200] * 3)[0]
    record = record_of(arm, reward, data["batch"])
    found = contrast_tests(design, record, PAIR, 0.0, 90, 1999, 1, Workers(), stationary)
    expected = stats.ttest_ind(reward[arm == 1], reward[arm == 0]).confidence_interval(0.9)
    room = 0.05 * (expected.high - expected.low)
    assert [found.lower[0], found.upper[0]] == approx(list(expected), abs=room)
    assert found.estimate[0] == approx(np.mean(expected), abs=room)


@pytest.mark.parametrize("outcome", ["normal", "binary"])
def test_intervals_cover_and_agree_with_the_test(outcome):
    experiment, rng = (
        Experiment([0.2, 0.4], "greedy", outcome, (40,) * 4, 0.4),
        np.random.default_rng(1),
    )
    design, rows = planned([0, 0], eps=0.4, sizes=[40] * 4)[0], []
    for seed in range(80):
        data = experiment.run(rng)
        record = record_of(data["chosen_arm"], data["reward"], data["batch"])
        rows.append(np.ravel(contrast_tests(design, record, PAIR, 0.0, 70, 198, seed, Workers(1))))
    estimate, _, _, p, lower, upper = np.transpose(rows)
    assert np.mean((lower <= 0.2) & (upper >= 0.2)) == approx(0.73, abs=0.13)
    assert np.mean(estimate > 0.2) == approx(0.5, abs=0.15)
    assert ((p < 0.3) == ((lower > 0) | (upper < 0))).all()


def rejections(means, n=1500, rule=None, null=0.0, stationary=False, alpha=0.05, **options):
    design, scenario = planned(means, **{"batch": 6} | options)
    block = Block(1, 0, n, n)
    p = randomization_p(
        design.with_rule(rule), scenario, block, [(1, 0)], null, alpha, 199, stationary
    )
    return np.mean(p <= alpha)


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0.3, 0.3], {"thompson": True, "drift": 0.3}),
        ([0.3, 0.3, 0.4, 0.2], {"thompson": True, "delay": 1}),
        ([0.3, 0.3], {"thompson": True, "stationary": True}),
        ([0.3, 0.4], {"thompson": True, "null": 0.1}),
        ([0, 0], {"standard_deviations": [1, 3]}),
        ([0, 0, 0], {"standard_deviations": [1, 3, 2], "control": 0.4}),
        ([0, 0], {"standard_deviations": [3, 1], "drift": 1, "size": 60, "eps": 0.4, "decay": 0.8}),
        ([0, 0.5], {"null": 0.5, "stationary": True}),
        ([[0, 0], [3, 3]], {"minimize": True}),
        ([0.3, 0.3], {"thompson": True, "rule": StoppingRule(superiority=0.95, looks=6)}),
        ([0, 0.2], {"null": 0.2, "rule": StoppingRule(efficacy=BOUNDARIES["pocock"], looks=6)}),
    ],
)
def test_the_level_holds(means, options):
    assert 0.028 <= rejections(means, **options) <= 0.066


def test_an_earlier_stop_ranks_above_a_larger_statistic():
    design = planned([0.5, 0.5], thompson=True, sizes=[20, 200])[0]
    design = design.with_rule(StoppingRule(superiority=0.9, looks=2))
    arm, batch = np.repeat([0, 1, 0, 1], [10, 10, 100, 100]), np.repeat([0, 1], [20, 200])
    # Half succeed at first, in both arms. Then the arms differ more than any draw's will.
    reward = np.append(np.arange(20) % 2, arm[20:])
    found = contrast_tests(design, record_of(arm, reward, batch), PAIR, 0, 95, 3999, 1, Workers())
    # The draws that stop at once are those with 7 of the 10 successes in one arm.
    assert found.p == approx(2 * stats.hypergeom.sf(6, 20, 10, 10), abs=0.02)


def test_the_estimate_is_the_null_under_which_half_of_the_draws_are_larger():
    experiment, errors = Experiment([0, 0.3], "greedy", "normal", (20,) * 8, 0.1), []
    design = planned([0, 0], eps=0.1, sizes=[20] * 8)[0]
    for seed in range(6):
        data = experiment.run(np.random.default_rng(seed))
        record = record_of(data["chosen_arm"], data["reward"], data["batch"])
        estimate = contrast_tests(design, record, PAIR, 0, 95, 999, 1, Workers()).estimate[0]
        pair = Pair(design, record, (1, 0))
        draws = pair.draws([estimate, pair.observed.root()[0]], Block(2, 0, 4000, 4000))
        errors.append([np.mean(draws[0] > pair.score(estimate)), np.mean(draws[1] > 0)])
    of_estimate, of_root = np.abs(np.subtract(errors, 0.5)).mean(axis=0)
    assert of_estimate < 0.05 and of_root > 0.1


def test_where_nothing_adapts_the_estimate_is_the_difference_of_the_means():
    reward, arm = np.random.default_rng(1).lognormal(0, 2, 60), np.arange(60) < 6
    design = planned([0, 0], policy="uniform", control=0.9, sizes=[60])[0]
    found = contrast_tests(design, record_of(arm, reward, 0 * arm), PAIR, 0, 95, 99, 1, Workers())
    assert found.estimate[0] == approx(reward[arm].mean() - reward[~arm].mean())


def test_the_level_holds_where_every_unit_is_drawn():
    options = {"distribution": "lognormal", "clusters": [3, 0.3], "size": 20, "batch": 3}
    assert rejections([1, 1], 150, alpha=0.3, drift=2, **options) == approx(0.3, abs=0.1)


def test_it_has_more_power_than_bols_and_more_still_without_drift():
    design = {"thompson": True, "batch": 5}  # BOLS has a power of .33
    assert rejections([0.02, 0.08], **design) > 0.4
    assert rejections([0.02, 0.08], stationary=True, **design) > 0.57


def test_it_gains_most_on_skewed_outcomes():
    options = {"distribution": "lognormal", "standard_deviations": 2.2, "batch": 10}
    assert rejections([1.65, 2.2], 120, **options) > 0.5


def test_a_mild_trend_does_not_cost_more_than_borrowing_gains():
    assert rejections([1, 1.15], 1000, batch=25, drift=0.35) > 0.375  # BOLS has .39


def test_the_joint_test_does_not_depend_on_the_order_of_the_arms():
    data = Experiment([0.3, 0.4, 0.35], sizes=(60,) * 4).run(np.random.default_rng(1))
    design = planned([0.3] * 3, thompson=True, sizes=[60] * 4)[0]
    tests = [
        joint_test(
            design,
            record_of(
                np.take(order, data["chosen_arm"].astype(int)), data["reward"], data["batch"], 3
            ),
            3999,
            1,
            Workers(),
        )
        for order in ([0, 1, 2], [2, 0, 1])
    ]
    assert tests[0].statistic == approx(tests[1].statistic)
    assert tests[0].p == approx(tests[1].p, abs=0.03)


def test_in_one_batch_the_joint_statistic_is_pearsons():
    arm, reward = np.arange(90) % 3, 1.0 * (np.arange(90) % 7 < 2 + np.arange(90) % 3)
    design = planned([0] * 3, policy="uniform", sizes=[90])[0]
    table = [[np.sum((arm == k) & (reward == y)) for k in range(3)] for y in (0, 1)]
    found = joint_test(design, record_of(arm, reward, np.zeros(90), 3), 9, 1, Workers())
    assert found.statistic == approx(stats.chi2_contingency(table).statistic * 89 / 90)


def test_drift_is_seen_and_seldom_imagined():
    rng, steady = np.random.default_rng(1), Experiment([0, 0.3], "greedy", "normal", (100,) * 8)
    levels = None, np.linspace(0, 0.6, 8), np.arange(8) % 2 * 0.5
    seen = np.zeros(3)
    for (i, level), _ in product(enumerate(levels), range(60)):
        data = replace(steady, level=level).run(rng)
        seen[i] += shows_drift(history_of(data["chosen_arm"], data["reward"], data["batch"])) / 60
    assert seen[0] < 0.05 and seen[1:].min() > 0.85
