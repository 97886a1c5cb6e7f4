"""The search for a tree, its questions, the scores that it sums, and the value of a rule."""

import numpy as np
import pytest
from pytest import approx

from bbandits.inference.cuts import cuts_of
from bbandits.inference.outcome_model import predictions
from bbandits.inference.rules import DecisionTree, allowed_cuts, learn_rule
from bbandits.inference.scores import Scores, Trial
from bbandits.inference.targeting import NO_ARM, by_stratum, gain
from bbandits.inference.tree_search import Split, Variable, arms_of, best_tree


def brute_force(x, scores, weight, depth, least):
    """The largest sum, by trying every cut of every covariate at every node."""
    if weight.sum() < least:
        return -np.inf
    best = scores.sum(axis=0).max()
    for column in x.T if depth else ():
        for cut in np.unique(column)[:-1]:
            sides = column <= cut, column > cut
            best = max(
                best, sum(brute_force(x[s], scores[s], weight[s], depth - 1, least) for s in sides)
            )
    return best


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_best_tree(depth, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers([2, 3, 5, 4][: 5 - depth], size=(60, min(5 - depth, 4))) * 1.0
    scores, weight = rng.normal(size=(60, 2 + seed % 3)), rng.integers(1, 4, 60) * 1.0
    least, cuts = [1, 14][seed % 2], [cuts_of("", v, weight, 32) for v in x.T]
    variables = [Variable(c.levels(v), c.answers) for c, v in zip(cuts, x.T, strict=True)]
    arms = arms_of(best_tree(variables, scores, weight, depth, least), variables)
    assert scores[np.arange(60), arms].sum() == approx(brute_force(x, scores, weight, depth, least))


def test_a_split_that_adds_nothing_is_not_made():
    x = np.indices((4, 4)).reshape(2, -1)
    variables = [Variable(v, np.arange(4)[:, None] <= np.arange(3)) for v in x]
    scores = np.column_stack([np.zeros(16), np.where(x[1] > 1, 0.1, -0.3)])
    assert best_tree(variables, scores, np.ones(16), 3, 1) == Split(4, 0, 1)
    assert best_tree(variables, np.abs(scores), np.ones(16), 3, 1) == 1


def test_cuts_are_round_numbers_near_the_quantiles():
    income = np.random.default_rng(1).lognormal(10, 1, 5000)
    cuts = cuts_of("income", income, np.ones(5000), 32)
    assert len(cuts.points) == 32 and not (cuts.points % 100).any()
    assert (income[:, None] <= cuts.points).mean(axis=0) == approx(np.arange(1, 33) / 33, abs=0.025)
    # As Stata stores 0.1, which is a little above it.
    tenths = np.array([0.1, 0.2, 0.3], np.float32).astype(float)
    assert cuts_of("x", tenths, np.ones(3), 32).levels(tenths).tolist() == [0, 1, 2]


def test_a_leaf_in_words():
    age, weight = np.array([20, 30, 30, 40, np.nan, 50]), np.ones(6)
    region = np.array(["north", "north", "east", "south", "west", ""], object)
    cuts = [cuts_of("age", age, weight, 32), cuts_of("region", region, weight, 32)]
    tree = DecisionTree.of(cuts, Split(0, Split(5, 0, 1), Split(2, 2, 3)))
    assert list(map(tree.describe, tree.leaves)) == [
        "age is at most 20, and region is east or north",
        "age is at most 20, and region is neither east nor north",
        "age is above 20 and at most 40 (or unknown)",
        "age is above 40",
    ]
    new = {"age": np.array([5, 5, np.nan, 41]), "region": np.array(["east", "mars", "", ""])}
    assert tree.arms(new, 4).tolist() == [0, 1, 2, 3]


def trial_with(y, arm, batch, e=0.5, x=None, weight=None):
    e, n = np.column_stack(np.broadcast_arrays(1 - e, e, arm)[:2]), len(arm)
    x, weight = np.empty((n, 0)) if x is None else x, np.ones(n) if weight is None else weight
    return Trial(batch, arm, y * 1.0, e[np.arange(n), arm], e, x, weight)


def test_each_arm_has_slopes_of_its_own_from_earlier_units_only():
    rng = np.random.default_rng(1)
    x, arm = rng.normal(size=(3000, 2)), rng.integers(2, size=3000)
    means = x @ [[1, -1], [0.5, 0.5]] + [0, 2]
    y = means[np.arange(3000), arm] + rng.normal(size=3000) + np.repeat([0, 9, 0], 1000)
    steps = [slice(0, 1000), slice(1000, 2000), slice(2000, 3000)]
    m = predictions(steps, arm, y, x, np.ones(3000), 2)
    assert not m[:1000].any() and (m - means)[2000:].std() < 0.08
    y[2000:] = 0
    assert (predictions(steps, arm, y, x, np.ones(3000), 2) == m).all()


def test_the_gain_in_one_batch_is_that_of_a_difference_of_means():
    rng, arm = np.random.default_rng(1), np.arange(4000) % 2
    y, changed = rng.normal(0.3 * arm), np.arange(4000) < 1000
    found = gain(Scores.of(trial_with(y, arm, 0 * arm)), changed * 1, 0 * arm, 95)
    difference = y[1:1000:2].mean() - y[:1000:2].mean()
    assert found.estimate == approx(difference / 4)
    assert found.se == approx(np.sqrt(4 / 1000) / 4, rel=0.06)


def test_scores_undo_probabilities_that_follow_the_effect():
    rng = np.random.default_rng(1)
    x = rng.normal(size=40_000)
    arm = 1 * (rng.random(len(x)) < (e := np.where(x > 0, 0.9, 0.1)))
    scores = Scores.of(trial_with(rng.normal(x * arm), arm, np.arange(len(x)) // 4000, e))
    assert gain(scores, 1 + 0 * arm, 0 * arm, 95).estimate == approx(0, abs=0.05)
    assert gain(scores, 1 * (x > 0), 0 * arm, 95).estimate == approx((2 * np.pi) ** -0.5, abs=0.04)


def test_a_unit_judges_only_a_rule_that_it_did_not_choose():
    rng, batch = np.random.default_rng(1), np.arange(2000) // 200
    columns, arm, y = {"x": rng.normal(size=2000)}, np.arange(2000) % 2, rng.normal(size=2000)
    cuts = allowed_cuts(columns, np.ones(2000), 2, 2)

    def learnt(y):
        return learn_rule(Scores.of(trial_with(y, arm, batch)), cuts, columns, 2)

    tree, chosen = learnt(y)
    other_tree, other = learnt(y + 50 * (batch >= 4) * arm * columns["x"])
    assert (chosen[:200] == NO_ARM).all() and (chosen[200:] != NO_ARM).all()
    assert (chosen == other)[:1000].all() and (chosen != other)[1000:].any()
    assert (tree.arms(columns, 2000) != other_tree.arms(columns, 2000)).any()


def strata_of(successes):
    """From batches x strata x arms, with 300 units in a cell of the first stratum and else 100."""
    rows = [
        (i < total, arm, batch, stratum)
        for (batch, stratum, arm), total in np.ndenumerate(np.array(successes))
        for i in range(100 if stratum else 300)
    ]
    y, arm, batch, stratum = np.array(rows).T
    return by_stratum(trial_with(y, arm, batch), stratum, 2, 90)


def test_a_batch_judges_the_arms_that_the_earlier_ones_chose_for_the_strata():
    # The first arm is the best single one. The small stratum looks better with the second.
    first = [[150, 90], [20, 50]]
    found = strata_of([first, [[140, 100], [30, 40]], [[0, 300], [30, 50]]])
    assert found.gain.estimate == approx(0.15 / 4)
    assert found.gain.se == approx(np.sqrt(2 * 0.23 / 200) / 4, rel=0.15)
    assert strata_of([first]).arms.tolist() == [0, 1] and np.isnan(strata_of([first]).gain.se)


def test_a_rule_that_changes_nothing_gains_nothing_and_one_that_harms_may_be_given_up():
    same = strata_of([[[150, 60], [60, 30]]] * 3).gain
    assert (same.estimate, same.lower, same.upper) == (0, 0, 0)
    harm = strata_of([[[180, 60], [30, 50]], [[180, 60], [60, 20]]]).gain
    assert harm.estimate == approx(-0.1) and harm.lower < -0.1 and harm.upper == 0
