import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from statsmodels.sandbox.regression.gmm import IV2SLS

import bbandits
from analyze.helpers import frame, refusal, said
from bbandits.cli import main
from bbandits.inference.takeup import anderson_rubin

DESIGN = {"policy": "uniform", "assignment": "independent", "rerandomize": 399, "seed": 1}


def offered(seed, rates=(0.2, 0.7), size=2000, batches=1, effect=1.0):
    """Those with better prospects take up more often."""
    rng = np.random.default_rng(seed)
    arm, (x, keen, noise) = rng.integers(len(rates), size=size), rng.normal(size=(3, size))
    took = 1.0 * (stats.norm.sf(keen) < np.take(rates, arm))
    data = frame(effect * took + 2 * x + keen + noise, arm, np.arange(size) * batches // size)
    return data.assign(took=took, x=x, village=np.arange(size) // 4, site=np.arange(size) % 3)


@pytest.mark.parametrize("rates", [(0, 0.6), (0.2, 0.7), (0.9, 0.3)])
def test_one_batch_gives_two_stage_least_squares(rates):
    data = offered(1, rates, 6000).assign(one=1.0)
    for more, tolerance in (([], 1e-9), (["x"], 0.01)):
        regressors, instruments = (data[[name, "one", *more]] for name in ("took", "chosen_arm"))
        fit = IV2SLS(data.reward, regressors, instruments).fit()
        result = bbandits.analyze(data, takeup="took", covariates=more or None)
        assert result["takeup"][0, 0] == approx(fit.params["took"], abs=tolerance)
        assert result["takeup"][0, 4:] == approx(fit.conf_int().loc["took"], abs=0.025)
        assert result["first_stage"][0, 0] == approx(rates[1] - rates[0], abs=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"strata": "site"},
        {"over": "site"},
        {"pairwise": True},
        {"cluster": "village"},
        {"anytime": True},
        {"estimand": "average"},
        {"method": "ols"},
        {"method": "aipw", "policy": "uniform", "assignment": "independent"},
    ],
)
def test_at_each_limit_the_outcome_less_the_effect_is_just_rejected(options):
    data = offered(2, (0.1, 0.6, 0.8), 3000, 4, effect=2)
    if not options.get("anytime") and options.get("method") != "ols":
        options = {"estimand": "constant"} | options  # or else each b would choose its own
    result = bbandits.analyze(data, takeup="took", test_value=0.5, **options)
    estimate, _, p, _, lower, upper = result["takeup"][1]

    def tested(b):
        less = data.assign(reward=data.reward - b * data.took)
        return bbandits.analyze(less, **options)["table"][1]

    assert tested(estimate)[0] == approx(0, abs=1e-7)
    assert [tested(b)[2] for b in (lower, upper, 0.5)] == approx([0.05, 0.05, p], rel=1e-4)


@pytest.mark.parametrize("options", [{}, DESIGN, DESIGN | {"covariates": "x"}])
def test_the_p_values_are_the_main_tables_and_the_intervals_agree(options):
    for seed in range(3):
        data = offered(seed, (0, 0.5, 0.7), 600, 3)
        data["high"] = 1.0 * (data.reward > 2)
        result = bbandits.analyze(data, takeup="took", other_outcomes="high", **options)
        table, takeup = result["table"], result["takeup"]
        assert_allclose(takeup[:, 2:4], table[:, 2:4])
        assert_allclose(takeup[:, 0] * result["first_stage"][:, 0], table[:, 0], 0.1, 0.02)
        assert ((takeup[:, 4] * takeup[:, 5] > 0) == (table[:, 2] <= 0.05)).all()


def test_personal_probabilities_give_the_test_of_the_outcome_less_the_effect():
    data = offered(11, size=3000, batches=4)
    data["p1"] = stats.norm.cdf(data.x / 2).clip(0.1, 0.9)
    data["chosen_arm"] = 1 * (np.random.default_rng(1).random(3000) < data.p1)
    data = data.assign(p0=1 - data.p1, took=data.took * data.chosen_arm)
    data["reward"] += 3 * data.took
    options = {"probabilities": "p0 p1", "estimand": "constant"}
    for limit in bbandits.analyze(data, takeup="took", **options)["takeup"][0, 4:]:
        less = data.assign(reward=data.reward - limit * data.took)
        assert bbandits.analyze(less, **options)["table"][0, 2] == approx(0.05, rel=0.01)


@pytest.mark.parametrize("design", [{}, {"policy": "greedy", "eps": 0.2}])
def test_where_the_main_table_averages_a_changing_effect_so_do_take_up_and_bounds(design):
    rng, batch = np.random.default_rng(12), np.arange(8000) // 2000
    arm = 1 * (rng.random(8000) < np.where(batch, 0.9, 0.5))
    took = arm * (rng.random(8000) < 0.5)
    data = frame(rng.normal(size=8000) + took * np.where(batch, 1, 5), arm, batch).assign(took=took)
    design = design and design | {"assignment": "independent", "rerandomize": 99, "seed": 1}
    result = bbandits.analyze(data, takeup="took", bounds=True, **design)
    assert result.estimand == "average" and result.method == ("randomization" if design else "bols")
    assert result["takeup"][0, 0] == approx(result["table"][0, 0] / result["first_stage"][0, 0])
    assert result["takeup"][0, 0] == approx(2, abs=0.15)
    assert result["bounds"][0, :2] == approx(result["table"][0, 0])


def test_the_draws_give_about_the_interval_of_bols():
    data = offered(3, batches=4).assign(reward=lambda x: 1000 * x.reward + 5)
    by_draws, bols = (bbandits.analyze(data, takeup="took", **x)["takeup"] for x in (DESIGN, {}))
    assert_allclose(by_draws[0, [0, 4, 5]], bols[0, [0, 4, 5]], atol=80)


@pytest.mark.parametrize(
    ("y", "t"), [(3, 5), (1, 5), (1, 1), (4, 1), (-4, 1), (2, -2.1), (1.9, 1.5)]
)
def test_the_set_is_fiellers(y, t):
    """For two independent normal estimates with standard errors of 1."""

    def p(b):
        return 2 * stats.norm.sf(abs(y - b * t) / np.hypot(1, b))

    found, c = anderson_rubin(lambda b: y - b * t, p, 3.0, 95, 0.0, p(0)), stats.norm.ppf(0.975)
    roots = np.sort(np.roots([t * t - c * c, -2 * y * t, y * y - c * c]))
    assert found.estimate == approx(y / t)
    if abs(t) > c:
        assert (found.lower, found.upper) == approx(roots) and not found.gap
    else:
        assert (found.lower, found.upper) == (-np.inf, np.inf)
        assert found.gap == (approx(roots) if np.isreal(roots).all() else None)


def test_an_unbounded_interval_is_said_to_be():
    data = offered(10, (0.3, 0.3, 0.3))
    result = bbandits.analyze(
        data.assign(reward=data.reward + (data.chosen_arm == 2)), takeup="took"
    )
    assert "For arm 1, the first stage is too weak" in said(result)
    assert "For arm 2, the first stage is weak and the interval unbounded" in said(result)
    assert np.isinf(result["takeup"][:, 4:]).all() and np.isnan(result["takeup"][:, 1]).all()
    assert result["takeup_gap"][1, 0] < 0 < result["takeup_gap"][1, 1]
    rows = result.journal().further["takeup"].rows
    assert rows[0][3] == "unbounded" and rows[1][3].startswith("outside [")


def test_full_take_up_changes_nothing_and_none_gives_no_estimate():
    result = bbandits.analyze(offered(5, (0, 1, 0), batches=3), takeup="took")
    assert_allclose(result["takeup"][0, [0, 2, 3]], result["table"][0, [0, 2, 3]], rtol=1e-6)
    # The guard's weights read the gap between the arms' means, which y - b t moves a little.
    assert_allclose(result["takeup"][0], result["table"][0], rtol=1e-4)
    assert np.isnan(result["takeup"][1, 0]) and "no difference for arm 2" in said(result)


def test_take_up_as_files_hold_it():
    data = offered(6, (0, 0.5))
    expected = bbandits.analyze(data, takeup="took")["takeup"]
    words = data.took.map({0: "No", 1: "Yes"}).mask(data.chosen_arm == 0)
    result = bbandits.analyze(data.assign(took=words), takeup="took")
    assert_allclose(result["takeup"], expected)
    assert "blank throughout arm 0" in said(result)
    hours = bbandits.analyze(data.assign(took=40 * data.took), takeup="took")
    assert hours["takeup"][0, 0] == approx(expected[0, 0] / 40) and "one more unit" in said(hours)
    coded = data.assign(took=data.took.mask(data.index < 50, -99))
    result = bbandits.analyze(coded, takeup="took", missing=-99)
    assert_allclose(result["takeup"], bbandits.analyze(data[50:], takeup="took")["takeup"])
    assert "left out of the effects of take-up: 50" in said(result)


def test_refusals():
    data = offered(7, (0.2, 0.21, 0.22))
    assert "took is the take-up" in refusal(data, takeup="took", covariates="x took")
    assert "another variable" in refusal(data, takeup="reward")
    for took, words in (
        (0.0, "0 for everyone"),
        (2 - data.took, "holds 1 and 2"),
        (data.took * data.chosen_arm, "the arm that a unit received"),
    ):
        assert words in refusal(data.assign(took=took), code=459, takeup="took")


def test_three_interfaces_agree_on_all_three_tables(stata, tmp_path, capsys):
    data = offered(8, (0, 0.6, 0.001), batches=3)
    data["reward"] = data.reward.mask((data.reward < -2) & (data.chosen_arm == 0))
    result = bbandits.analyze(data, takeup="took", bounds=True, balance="x i.site")
    stata.use(data)
    book = tmp_path / "tables.xlsx"
    options = f'takeup(took) bounds balance(x i.site) nograph saving("{book}")'
    stata.run(f"bbandits reward chosen_arm batch, {options}")
    assert result.report() in stata.output and stata.e["p_balance"] == result.p_balance
    for name in ("takeup", "first_stage", "bounds", "balance"):
        assert_allclose(
            stata.e[name], pd.DataFrame(result[name]).replace([np.inf, -np.inf], np.nan)
        )
    sheets = openpyxl.load_workbook(book)
    for name in ("takeup", "bounds", "balance"):
        cells = [cell for row in sheets[name].values for cell in row]
        assert approx(result[name][0, 0]) in [x for x in cells if isinstance(x, int | float)]
    data.to_csv(tmp_path / "a.csv", index=False)
    main(
        [
            "analyze",
            str(tmp_path / "a.csv"),
            "--takeup",
            "took",
            "--bounds",
            "--balance",
            "x i.site",
        ]
    )
    assert result.report() in capsys.readouterr().out
