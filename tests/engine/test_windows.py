"""A long run that is settled a window at a time is one that the loop could have made."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bbandits
from bbandits.commands.sim import SimOptions
from bbandits.engine import windows
from bbandits.engine.blocks import Block
from bbandits.engine.replay import observed_shares
from bbandits.engine.single import run_once
from bbandits.model.record import Record, RecordedBatch

LONG = {"batch": 600, "size": 3}


@pytest.fixture(autouse=True)
def shorter_runs_too(monkeypatch):
    monkeypatch.setattr(windows, "_FEWEST_BATCHES", 100)


def experiment(means, **options):
    options = SimOptions.parsed({"means": means, **LONG, **options}, {})
    return options.experiment(options.means, options.built_distribution(len(means)))


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0.3, 0.3], {"thompson": True, "attrition": 0.3, "delay": 7, "drift": 0.2}),
        ([1e6, 1e6, 1e6 + 0.1], {"thompson": True, "distribution": "normal", "control": 0.3}),
        ([0.1, 0.2], {"policy": "linear", "distribution": "poisson", "minimize": True}),
        ([1, 1], {"policy": "ucb", "exploration_phase": 30, "mix": 0.1, "size": 1}),
        ([0.2, 0.2, 0.2], {"distribution": "bernoulli", "size": 20}),
    ],
)
def test_the_loop_gives_the_same_shares_for_the_same_outcomes(means, options):
    design, scenario = experiment(means, **options)
    assert windows.suits(design, scenario)
    run = run_once(design, scenario, Block(1, 0, 1, 1))
    cells, shares = run.history.cells, run.history.probabilities
    batches = [
        RecordedBatch(counts[..., None], [cells[t]], {t + 1 + scenario.delay: 0})
        for t, counts in enumerate(run.counts)
    ]
    assert_allclose(shares, observed_shares(design, Record(batches, is_real=False)), atol=1e-6)
    assert np.abs(run.counts - design.sizes[0] * shares[..., 0]).max() < 1


@pytest.mark.parametrize(("assignment", "variance"), [("balanced", 0.16), ("independent", 0.64)])
def test_the_units_come_in_random_order_with_their_arm_s_outcomes(assignment, variance):
    options = {"policy": "uniform", "control": 0.2, "batch": 3000, "size": 4, "drift": 1}
    rows = bbandits.sim([0, 5], assignment=assignment, seed=1, **options).to_frame()
    arm = rows.chosen_arm.to_numpy().reshape(-1, 4)
    assert_allclose(arm.mean(axis=0), 0.8, atol=0.025)
    assert arm.sum(axis=1).var() == pytest.approx(variance, rel=0.1)
    noise = rows.reward - 5 * rows.chosen_arm - rows.batch / 2999
    assert stats.kstest(noise, "norm").pvalue > 0.01


def test_shares_that_depend_on_the_batch_s_number_are_left_to_the_loop():
    assert not windows.suits(*experiment([0, 1], decay=0.99))
    assert not windows.suits(*experiment([0, 1], sae=True, batch=100, size=30))
