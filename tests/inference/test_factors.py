"""Main effects and interactions, and contrasts of many arms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from bbandits.errors import InputError
from bbandits.inference.factors import Factorial, arm_levels, assumes_no_interaction, fit_effects
from bbandits.inference.procedures import Procedure
from inference.helpers import bols_test, history_of
from question_rates import Case

FACTORS = {"time": ["morning", "evening"], "text": ["none", "short"]}
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_in_one_batch_the_effects_are_the_saturated_regressions():
    rng = np.random.default_rng(1)
    arm = np.repeat(np.arange(12), rng.integers(5, 30, 12))
    a, b, c = np.unravel_index(arm, (2, 3, 2))
    data = pd.DataFrame({"y": rng.normal(arm % 5), "a": a, "b": b, "c": c})
    factorial = Factorial.crossed((2, 3, 2), 12, interactions=True)
    fitted = fit_effects(history_of(arm, data.y, 0 * arm), factorial.contrasts, Procedure())
    estimates = fitted.test.at(0.0).estimate
    assert len(estimates) == 4 + 5 and not assumes_no_interaction(fitted).any()

    for effect, estimate in zip(factorial.effects, estimates, strict=True):
        # Coded as deviations, the other factors' levels count equally.
        coding = {name: "Treatment" if name in effect.factors else "Sum" for name in "ABC"}
        formula = "y ~ " + " * ".join(f"C({name.lower()}, {coding[name]})" for name in "ABC")
        term = ":".join(
            f"C({name.lower()}, Treatment)[T.{level}]"
            for name, level in zip(effect.factors, effect.levels, strict=True)
        )
        assert estimate == approx(smf.ols(formula, data).fit().params[term])


@pytest.mark.parametrize("outcome", ["binary", "lognormal"])
def test_where_no_arm_is_lacking_an_effect_is_tested_as_any_contrast(outcome):
    history = Case([0.3] * 6, "greedy", outcome, (120,) * 4, 0.5).history(2, seed=1)
    contrasts = Factorial.crossed((3, 2), 6, interactions=True).contrasts
    found = fit_effects(history, contrasts, Procedure()).test.at(0.05)
    assert np.array(found) == approx(np.array(bols_test(history, contrasts).at(0.05)))


def test_a_batch_that_lacks_an_arm_gives_the_settings_that_it_holds():
    counts = np.array([[10, 10, 10, 10], [20, 5, 15, 0], [0, 30, 10, 0]])
    batch, arm = np.divmod(np.repeat(np.arange(12), counts.ravel()), 4)
    reward = np.random.default_rng(1).normal(arm + 0.5 * batch)
    means = pd.Series(reward).groupby([batch, arm]).mean()
    noise = pd.Series(reward).groupby(arm).var().to_numpy() / counts.clip(1)
    contrasts = Factorial.crossed((2, 2), 4, interactions=True).contrasts
    fitted = fit_effects(history_of(arm, reward, batch), contrasts, Procedure(variance="published"))
    estimate, _, se = fitted.test.at(0.0)

    first = means[0, 2] - means[0, 0] + means[0, 3] - means[0, 1]
    weights = np.array([noise[0].sum() / 4, noise[1, 0] + noise[1, 2]]) ** -0.5
    assert estimate[0] == approx(np.average([first / 2, means[1, 2] - means[1, 0]], None, weights))
    assert se[0] == approx(np.sqrt(2) / weights.sum())
    assert estimate[2] == approx(means[0, 3] - means[0, 2] - means[0, 1] + means[0, 0])
    assert list(assumes_no_interaction(fitted)) == [True, True, False]


def test_a_batch_whose_few_arms_never_vary_does_not_take_all_the_weight():
    batch, arm = np.divmod(np.repeat(np.arange(8), [10, 10, 10, 10, 10, 0, 10, 0]), 4)
    reward = np.random.default_rng(1).normal(size=60) * (arm % 2)
    contrasts = Factorial.crossed((2, 2), 4).contrasts[:1]
    fitted = fit_effects(history_of(arm, reward, batch), contrasts, Procedure())
    assert fitted.weights().max() < 0.8


def test_effects_have_names_and_a_control_may_stand_outside():
    factorial = Factorial.of(FACTORS, np.array([[-1, -1], *SQUARE[::-1]]), "cwxyz", True)
    assert [effect.name for effect in factorial.effects] == [
        "time: evening vs morning",
        "text: short vs none",
        "time: evening vs morning # text: short vs none",
    ]
    weights = [[0, 0.5, 0.5, -0.5, -0.5], [0, 0.5, -0.5, 0.5, -0.5], [0, 1, -1, -1, 1]]
    assert factorial.contrasts.matrix(5).tolist() == weights


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (SQUARE[:3], "no arm has time = evening, text = short"),
        ([*SQUARE, [0, 1]], "arms b and e both have time = morning, text = short"),
        ([*SQUARE, [0, -1]], "arm e has no value of text"),
    ],
)
def test_factors_that_do_not_describe_the_arms(levels, message):
    with pytest.raises(InputError, match=message):
        Factorial.of(FACTORS, np.array(levels), "abcde")


def test_other_faults_of_factors():
    with pytest.raises(InputError, match="time needs at least two levels"):
        Factorial.of({"time": ["noon"]}, np.zeros((2, 1), int), "ab")
    with pytest.raises(InputError, match="2 x 3 = 6 combinations of levels, but there are 5 arms"):
        Factorial.crossed((2, 3), 5)
    with pytest.raises(InputError, match="at least two factors"):
        Factorial.crossed((3,), 3, interactions=True)
    arm, names = np.array([0, 1, 1, 2]), FACTORS["time"]
    assert list(arm_levels("time", np.array([1, 0, -1, -1]), arm, names, "abc")) == [1, 0, -1]
    with pytest.raises(InputError, match="arm b has both morning and evening in time"):
        arm_levels("time", np.array([1, 0, 1, 0]), arm, names, "abc")
