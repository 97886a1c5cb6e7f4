"""A simulation, live updates and a replay give the same probabilities for the same outcomes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bbandits
from bbandits.commands.sim import SimOptions
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.loop import play
from bbandits.engine.replay import observed_shares
from bbandits.model.cells import Cells
from bbandits.model.record import BatchUnits, Outcomes, Record, RecordedBatch
from bbandits.options import Option
from bbandits.parsing import number
from bbandits.policies import registry
from bbandits.policies.base import Clipped
from bbandits.policies.shares import softmax_shares

BATCHES, SIZE, RATES = 5, 600, np.array([0.05, 0.7, 0.75])


@dataclass(frozen=True, kw_only=True)
class Forgetful(Clipped):
    """All that a new policy with a setting of its own takes, beside @register."""

    name, title = "forgetful", "Softmax of recent batches"
    memory: Annotated[float, Option("The weight of old batches.", number(0, 1), sweeps=True)] = 0.9

    def update(self, state, cells):
        state.count *= self.memory
        state.total *= self.memory
        state.add(cells)

    def probabilities(self, state, batch):
        return softmax_shares(state.hopeful_means(), 0.2)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry._REGISTERED, Forgetful.name, Forgetful)


class Scripted:
    """A simulation's environment that hands out a table's outcomes."""

    is_real = False

    def __init__(self, table, delay):
        self.delay, self.cells = delay, []
        for _, rows in table.groupby("batch"):
            arm, reward = rows.chosen_arm_numeric.to_numpy(int), rows.reward.to_numpy()
            self.cells.append(Cells.from_rows(arm, reward, (1, 3, 1)))

    def draw(self, counts, batch):
        return self.cells[batch]

    def news(self, batch):
        due = batch - 1 - self.delay
        return [(due, self.cells[due])] if due >= 0 else []


def live_table(options, delay):
    roster = {"luck": np.random.default_rng(1).random(BATCHES * SIZE)}
    table = bbandits.initialize(roster, batches=BATCHES, arms=3, seed=1).to_frame()
    for batch in range(1, BATCHES + 1):
        arm = table.chosen_arm_numeric.fillna(0).astype(int)
        outcome = 1.0 * (table.luck < RATES[arm] * (1 + 0.05 * table.batch * (arm == 1)))
        if batch == BATCHES:
            return table.assign(reward=outcome)
        table["reward"] = outcome.where(table.batch <= batch - delay)
        table = bbandits.update(table, distribution="bernoulli", **options).to_frame()


@pytest.mark.parametrize("delay", [0, 1])
@pytest.mark.parametrize("policy", [*registry.policies(), "forgetful"])
def test_the_same_outcomes_give_the_same_probabilities(policy, delay):
    options = {"policy": policy} | ({"memory": 0.3} if policy == "forgetful" else {})
    table = live_table(options, delay)
    live = table.groupby("batch").first().filter(like="p_arm").to_numpy()
    assert policy == "uniform" or np.ptp(live[-1]) > 0.05
    assert bbandits.update(table, verify=True)["N_assigned"] == BATCHES * SIZE

    plan = {"means": RATES, "sizes": [SIZE] * BATCHES, "distribution": "bernoulli"}
    stated = SimOptions.parsed(options | plan)
    design = stated.experiment(stated.means, stated.built_distribution(3))[0]
    assignment = RandomAssignment(design, np.random.default_rng(1))
    steps = play(design, Scripted(table, delay), assignment, 1, exact=True)
    assert_allclose([step.allocation.shares[0, :, 0] for step in steps], live, atol=1e-12)

    recorded = []
    for batch, (_, rows) in enumerate(table.groupby("batch")):
        arm = rows.chosen_arm_numeric.to_numpy(int)
        units = BatchUnits(np.zeros_like(arm), arm, [Outcomes(rows.reward.to_numpy())])
        recorded.append(RecordedBatch.of(units, {batch + 1 + delay: 0}, 1, 3))
    assert_allclose(observed_shares(design, Record(recorded))[:, 0, :, 0], live, atol=1e-12)


def test_outcomes_that_come_in_parts_are_learnt_as_of_their_batch():
    table = bbandits.initialize(
        {"id": range(90)}, batches=3, exploration_phase=1, seed=1
    ).to_frame()
    outcome = 1.0 * (np.arange(90) % 3 == 0)
    options = {"policy": "forgetful", "memory": 0.3, "clipping": 0}
    table["reward"] = np.where(table.index < 10, outcome, np.nan)
    table = bbandits.update(table, **options).to_frame()
    table["reward"] = np.where(table.batch <= 2, outcome, np.nan)
    found = bbandits.update(table)["probabilities"].ravel()

    weight = np.where(table.batch == 1, 0.3, 1.0) * (table.batch <= 2)
    means = [np.average(outcome, weights=weight * (table.chosen_arm == k)) for k in (1, 2)]
    expected = np.exp(np.divide(means, 0.2))
    assert_allclose(found, expected / expected.sum())


def test_a_registered_policy_reaches_the_power_table_and_the_analysis():
    rows = bbandits.power([0, 1], policy="forgetful", memory=[0.1, 1], n=50, seed=1).to_frame()
    assert rows.memory.tolist()[:2] == [0.1, 1] and rows.regret[0] != rows.regret[1]
    data = bbandits.sim([0, 1], policy="forgetful", memory=0.3, size=500, seed=1).to_frame()
    stated = {"policy": "forgetful", "rerandomize": 19, "seed": 1}
    assert bbandits.analyze(data, memory=0.3, **stated)["p_rerandomize"] == 0.05
