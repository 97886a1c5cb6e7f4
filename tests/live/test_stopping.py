"""Stopping rules in a live experiment."""

import numpy as np
import pytest

import bbandits
from analyze.helpers import experiment
from bbandits.commands.sim import SimOptions
from bbandits.commands.stopping_options import StoppingOptions
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.loop import play
from bbandits.model.cells import Cells
from live.helpers import frozen, joined, observed, refusal, resealed, started, updated

BATCHES, SIZE = 6, 120
RULES = [
    {"efficacy": "obfleming"},
    {"efficacy": "pocock", "targeted": True},
    {"superiority": 0.95, "inferiority": 0.03},
    {"equivalence": [0.2, 0.8], "futility": [0.02, 0.8]},
    {"superiority": 0.9, "minimize": True, "distribution": "normal"},
]


def to_the_end(frame, means, **options):
    result = bbandits.update(observed(frame, means), thompson=True, **options)
    while not result.stopped and "last look" not in result.report():
        result = bbandits.update(observed(result.to_frame(), means))
    return result


class Scripted:
    """A simulation's environment that hands out a table's outcomes."""

    is_real = False

    def __init__(self, table):
        self.cells = [
            Cells.from_rows(
                (3 * rows.site + rows.chosen_arm_numeric).to_numpy(int),
                rows.reward.to_numpy(),
                (3, 3, 1),
            )
            for _, rows in table.dropna(subset="chosen_arm").groupby("batch")
        ]

    def draw(self, counts, batch):
        return self.cells[batch]

    def news(self, batch):
        return [(batch - 1, self.cells[batch - 1])] if batch else []


@pytest.mark.parametrize("rule", RULES)
def test_it_stops_where_a_simulation_of_the_same_outcomes_stops(rule):
    means, endings = (0.35, 0.52, 0.42), []
    plan = {"means": [means] * 3, "batch": BATCHES, "size": SIZE, "thompson": True}
    stop = StoppingOptions.parsed(
        {x: rule.get(x) for x in StoppingOptions.declared()}
    ).stopping_rule(BATCHES, sizes=())
    policy = {name: x for name, x in rule.items() if name not in stop.options()}
    stated = SimOptions.parsed(plan | {"clipping": 0.15} | policy)
    design = stated.experiment(stated.means, stated.built_distribution(3))[0].with_rule(stop)
    for seed in range(4):
        frame = started(BATCHES * SIZE, arms=3, batches=BATCHES, strata="site", seed=seed)
        result = to_the_end(frame, means, clipping=0.15, **rule)
        table = result.to_frame()
        assignment = RandomAssignment(design, np.random.default_rng(1))
        for step in play(design, Scripted(table), assignment, 1, exact=True):
            if step.status.ended[0]:
                break
        batches = table.batch[table.chosen_arm.notna()].max()
        assert (step.status.ended_after[0] or BATCHES) == batches
        assert step.status.reason[0] == result.status.reason[0]
        assert step.status.dropped_after.tolist() == result.status.dropped_after.tolist()
        assert bbandits.update(table, verify=True).stopped == result.stopped
        endings.append(batches)
    assert len(set(endings)) > 1


def test_a_stop_assigns_nothing_says_why_and_lasts():
    frame = observed(started(labels="post call"), means=(0.1, 0.9))
    result = bbandits.update(frame, thompson=True, superiority=0.99)
    assert (result.stopped, result.stop_reason, result.N_assigned) == (1, "superiority", 40)
    assert "stopped for superiority after 1 of 3 batches: arm call is the best" in result.report()
    stopped = result.to_frame()
    for table in (stopped, stopped.dropna(subset="chosen_arm"), joined(stopped, id=["new"])):
        again = bbandits.update(table, thompson=True, superiority=0.99)
        assert (again.stopped, again.N_assigned, again.changes()) == (1, 40, [])
    assert bbandits.update(frame, thompson=True).stopped == 0


def test_late_outcomes_come_in_after_the_stop(tmp_path):
    frame = frozen("2_efficacy")
    late = frame[frame.chosen_arm.notna() & frame.reward.isna()]
    late[["id"]].assign(reward=1).to_csv(tmp_path / "late.csv", index=False)
    after = updated(frame, outcomes=tmp_path / "late.csv")
    assert after.reward.count() == 40 > frame.reward.count()
    assert bbandits.update(after, verify=True).stopped == 1


def test_the_last_batch_is_followed_by_a_look():
    frame = updated(started(batches=2), thompson=True, superiority=0.99)
    assert bbandits.update(observed(frame, (0.1, 0.9))).stop_reason == "superiority"
    result = bbandits.update(observed(frame, (0.5, 0.5)))
    assert "not met at this last look" in result.report() and result.changes() == []


def test_a_rule_carries_over_and_a_change_is_pointed_out():
    frame = updated(started(batches=5), thompson=True, efficacy="pocock", level=90, reference_arm=1)
    result = bbandits.update(frame, inferiority=0.01)
    logged = "stopping=efficacy:pocock,inferiority:0.01,looks:5,reference:1,level:90,sizes:alike "
    assert logged in result.to_frame().bb_rule[60] and "rule has changed" in result.report()
    assert "stopping=" not in updated(frame, efficacy="none").bb_rule[60]


def test_a_dropped_arm_stays_out():
    frame = observed(started(240, arms=3, batches=4), means=(0.6, 0.6, 0.05))
    result = bbandits.update(frame, greedy=True, distribution="bernoulli", inferiority=0.01)
    assert "arm 3 (2 from 0) was dropped for inferiority" in result.report()
    frame = result.to_frame()
    assert bbandits.update(frame, thompson=True)["probabilities"][2] == 0
    assert "cannot bring back arm 2" in refusal(bbandits.update, frame, active_arms="0/2", code=198)


def test_verify_checks_the_rule_and_the_stop():
    def message(table):
        return refusal(bbandits.update, table, verify=True)

    frame = frozen("2_superiority")
    everyone, record = np.arange(len(frame)), frame.bb_stop[0]
    assert "bb_stop is gone" in message(frame.drop(columns="bb_stop"))
    assert "has been edited" in message(frame.assign(bb_stop=record.replace("0.99", "0.9")))
    forged = resealed(
        frame, "bb_stop", everyone, record.replace("stop=superiority", "stop=futility")
    )
    assert "stop for futility in bb_stop does not follow" in message(forged)

    frame = updated(observed(started(), (0.3, 0.7)), thompson=True, superiority=0.9999999)
    lowered = frame.bb_rule[40].replace("0.9999999", "0.6")
    assert "rule had been met" in message(resealed(frame, "bb_rule", np.arange(40, 80), lowered))


def test_a_new_rule_plans_its_boundary_by_the_rosters_sizes():
    frame = started(400, batches=4)
    frame.loc[300:359, "batch"] = 3
    frame = updated(observed(frame, (0.5, 0.5)), greedy=True, efficacy="obfleming")
    assert ",sizes:100/100/160/40 " in frame.bb_rule[100] and set(frame.bb_format) == {3}
    frame = updated(observed(frame.drop(range(390, 400)), (0.5, 0.5)))
    assert ",sizes:100/100/160/40 " in frame.bb_rule[200]
    assert experiment(observed(frame)).rule.sizes == (100, 100, 160, 40)


def test_a_rule_from_release_2_keeps_counting_batches_equally():
    frame = updated(
        observed(started(400, batches=4), (0.5, 0.5)), greedy=True, efficacy="obfleming"
    )
    rows = np.arange(100, 200)
    frame = resealed(frame, "bb_rule", rows, frame.bb_rule[100].replace(",sizes:alike", ""))
    frame = updated(observed(frame, (0.5, 0.5)), looks=5)
    assert "looks:5" in frame.bb_rule[200] and "sizes" not in frame.bb_rule[200]
    assert experiment(observed(frame)).rule.sizes is None
    assert experiment(frozen("2_efficacy")).rule.sizes is None
