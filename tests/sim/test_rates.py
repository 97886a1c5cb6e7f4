"""Rejection rates and regret, against an independent simulation and the default's promises."""

import math

import pytest

import level

N = 10_000
# OLS and published BOLS rejection rates, regret and its standard deviation, and the replications.
REFERENCE = {
    "1 1, greedy": (0.0617, 0.0509, 0, 0, 1e5),
    "1 1, greedy eps(0.2) standard_deviations(1 2)": (0.056, 0.0511, 0, 0, 1e5),
    "1 1.15, greedy": (0.6093, 0.4091, 43.112, 47.133, 1e5),
    "1 1.1 1.2, greedy batch(10) size(200) eps(0.3) decay(0.9) exploration(3)": (
        0.2039, 0.1933, 93.827, 26.85, 1e5),
    "0.5 0.5, thompson": (0.0772, 0.0498, 0, 0, 1e5),
    "0.5 0.56, thompson": (0.584, 0.3828, 22.315, 15.153, 1e5),
    "0.04 0.04, thompson batch(10) size(200)": (0.1315, 0.0975, 0, 0, 1e5),
    "0.02 0.02, thompson": (0.1598, 0.1239, 0, 0, 1e5),
    "0.2 0.25, thompson batch(10) size(200) clipping(0.2)": (0.6801, 0.6301, 27.04, 6.894, 1e5),
    "0.1 0.15 0.2, thompson batch(10) clipping(0.1)": (0.2683, 0.2835, 25.08, 6.698, 4e4),
}  # fmt: skip


@pytest.mark.parametrize("design", REFERENCE)
def test_an_independent_simulation_is_met_within_four_standard_errors(stata, design):
    ols, bols, regret, deviation, theirs = REFERENCE[design]
    stata.run(f"bbandits_sim {design} monte_carlo n(50000) variance(published) nograph")
    allowed = 4 * math.sqrt(1 / 50_000 + 1 / theirs)
    for name, rate in (("reject_ols", ols), ("reject_bols", bols)):
        assert stata.e[name] == pytest.approx(rate, abs=allowed * math.sqrt(rate * (1 - rate)))
    assert stata.e["regret"] == pytest.approx(regret, abs=allowed * deviation)


def apart(means, options):
    """The second arm moves by an amount that every one of these designs should find."""
    if options.get("thompson") or options.get("distribution") == "bernoulli":
        return means[0], means[1] + (0.25 if means[1] < 0.55 else -0.4)
    return means[0], means[1] + (0.5 if options.get("distribution") == "poisson" else 3)


@pytest.mark.parametrize("name", level.NULLS)
def test_the_default_holds_its_level(name):
    means, options, least = level.NULLS[name]
    assert least <= level.rejections(means, options, N)[1] <= 6
    # A test that never rejects would hold its level too.
    assert level.rejections(apart(means, options), options, N // 10)[1] >= 60


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ((0.9, 0.9), {"thompson": True, "batch": 10, "size": 20}),
        ((0.98, 0.98), {"policy": "ucb", "distribution": "bernoulli", "batch": 5}),
        ((0, 0), {"policy": "thompson", "distribution": "normal", "size": 40, "decay": 0.8}),
        ((0, 0), {"batch": 100, "size": 4}),
    ],
)
def test_the_default_holds_its_level_in_small_cells_and_with_dropped_arms(means, options):
    assert level.rejections(means, options, 2 * N)[1] <= 6
    assert level.rejections(apart(means, options), options, N // 10)[1] >= 60


@pytest.mark.parametrize("name", ["greedy, normal, 1 against 1.15", "Thompson, .5 against .56"])
def test_caution_costs_at_most_two_points_of_power(name):
    guarded, published = (
        level.rejections(*level.EFFECTS[name], 10 * N, variance)[1]
        for variance in ("guarded", "published")
    )
    assert guarded >= published - 2


def test_the_default_keeps_its_power_on_rare_outcomes():
    assert level.rejections(*level.EFFECTS["Thompson, .02 against .045"], 10 * N)[1] >= 39
