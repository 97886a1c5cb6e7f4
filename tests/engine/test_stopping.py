"""Stopping rules in the one loop: against plain twins, published figures and each environment."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import bbandits
from bbandits import InputError
from bbandits.best.beliefs import Beliefs
from bbandits.commands.sim import SimOptions
from bbandits.commands.stopping_options import StoppingOptions
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.blocks import Block
from bbandits.engine.environments import population
from bbandits.engine.loop import play
from bbandits.engine.permutation import permutation
from bbandits.engine.recording import simulate
from bbandits.engine.replay import Null, Observed, Replay
from bbandits.inference.efficacy import boundary
from bbandits.inference.estimate import p_value
from bbandits.inference.procedures import Procedure
from bbandits.inference.stopping import looks_after
from bbandits.inference.terms import Terms
from bbandits.live.records import rule_as_text, rule_from_text
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History
from bbandits.model.record import Record, RecordedBatch
from bbandits.model.stopping import Reason

ADAPTR = {"superiority": 0.99, "inferiority": 0.01, "equivalence": "0.05 0.9"}


def rule_of(looks=10, reference=0, **options):
    return StoppingOptions.parsed(options).stopping_rule(looks, reference)


def planned(means, rule, **options):
    stated = SimOptions.parsed(
        {"means": means, "batch": None if "sizes" in options else 10} | options
    )
    design, scenario = stated.experiment(
        stated.means, stated.built_distribution(len(stated.means[0]))
    )
    return design.with_rule(rule_of(design.batches, **rule)), scenario


def steps_of(design, scenario, runs, seed=1):
    rng, policy_rng = Block(seed, 0, runs, runs).streams()
    environment = population(design, scenario, rng)
    return list(play(design, environment, RandomAssignment(design, policy_rng), runs))


@pytest.mark.parametrize(
    ("means", "units", "error", "superiority", "equivalence", "by_arm"),
    [
        ([0.2, 0.22, 0.25, 0.3], 1744.1, 9.5, 0.342, 0.0735, [135, 190, 330, 1089]),
        ([0.25] * 4, 1962.6, 3.8, 0.0065, 0.061, [490] * 4),
    ],
)
def test_posterior_rules_agree_with_adaptr(means, units, error, superiority, equivalence, by_arm):
    """The figures are those of 2,000 replications in adaptr 1.4.0."""
    design = planned(means, ADAPTR, thompson=True, clipping=0.1, size=200, assignment="independent")
    runs = simulate(*design, Block(1, 0, 10_000, 10_000), [0, 1])
    assert runs.assigned.sum(axis=(0, 1)).mean() == pytest.approx(units, abs=3 * error)
    assert_allclose(runs.assigned[0].mean(axis=1), by_arm, rtol=0.05)
    for reason, share in ((Reason.SUPERIORITY, superiority), (Reason.EQUIVALENCE, equivalence)):
        tolerance = 3 * np.sqrt(share * (1 - share) / 2000)
        assert (runs.status.reason == reason).mean() == pytest.approx(share, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "constants"),
    [("obfleming", (2.0401, 2.0865, 2.1257)), ("pocock", (2.4132, 2.5550, 2.6720))],
)
def test_the_boundaries_are_the_textbook_s(name, constants):
    for looks, constant in zip((5, 10, 20), constants, strict=True):
        z = boundary(rule_of(looks, efficacy=name), arms=2)
        first = constant * np.sqrt(looks) if name == "obfleming" else constant
        assert_allclose(z[[0, -1]], [first, constant], rtol=1e-4)


def test_a_boundary_follows_the_share_of_the_units():
    """The values of O'Brien and Fleming's spending function at 50, 75 and 100%."""
    found = bbandits.power([0, 2], efficacy="obfleming", sizes=[200, 100, 100], n=100, seed=1)
    assert_allclose(found["boundary"][0], [2.963, 2.359, 2.014], atol=0.002)


@pytest.mark.parametrize("name", ["obfleming", "pocock"])
@pytest.mark.parametrize(
    ("means", "options"),
    [
        ("0.02 0.12 0.02", {"thompson": True, "drift": 0.1}),
        ("0 2", {"size": 20}),
        ("0 0.8", {"standard_deviations": [1, 3], "delay": 2}),
        (
            "1 3 1",
            {"eps": 0.3, "distribution": "lognormal", "standard_deviations": 2, "attrition": 0.3},
        ),
        ("0.1 0.2 \\ 0.6 0.65", {"thompson": True, "sizes": [300, 30] * 5}),
        ("0.3 0.47", {"thompson": True, "clusters": [5, 0.2], "size": 20, "minimize": True}),
    ],
)
def test_a_run_stops_at_the_first_look_at_which_its_analysis_rejects(name, means, options):
    design, scenario = planned(means, {"efficacy": name}, **options)
    steps = steps_of(design, scenario, 400)
    history = History(Cells.stack([step.cells for step in steps]), scenario.binary)
    procedure, contrasts = (
        Procedure(looks=looks_after(design.rule)),
        Contrasts.against(0, design.arms),
    )
    expected = np.zeros(400, int)
    for look in range(10, scenario.delay, -1):
        known = history.until(look - scenario.delay if look < 10 else 10)
        p = p_value(procedure.fit(Terms(known, contrasts)).test.at(0).z).reshape(-1, 400)
        expected[(p < 0.05 / len(contrasts)).any(axis=0)] = look
    ended = steps[-1].status.ended_after
    assert len(set(ended)) >= 5
    assert_array_equal(ended, expected)
    for batch, step in enumerate(steps):
        assert_array_equal(step.counts.sum(axis=(0, 1)) > 0, (ended == 0) | (ended > batch))
        assert_array_equal(step.status.ended, (ended > 0) & (ended <= batch + 1))


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(
    "rule", [{"efficacy": "pocock", "futility": "0 0.9"}, ADAPTR | {"equivalence": "0.12 0.8"}]
)
def test_observed_outcomes_stop_where_their_simulation_did(rule, delay):
    design, scenario = planned("0.3 0.28 0.4", rule, thompson=True, delay=delay)
    steps = steps_of(design, scenario, 30)
    simulated = steps[-1].status
    assert len(set(simulated.ended_after)) > 3 and simulated.dropped.any()
    for run in range(30):
        batches = [
            RecordedBatch(step.counts[..., [run]], [step.cells[..., [run]]], {t + 1 + delay: 0})
            for t, step in enumerate(steps[: simulated.ended_after[run] or None])
        ]
        observed, so_far = Observed(Record(batches)), replace(design, sizes=(100,) * len(batches))
        status = list(play(so_far, observed, observed, 1, exact=True))[-1].status
        for name in ("reason", "ended_after", "arm", "dropped_for", "dropped_after"):
            assert_array_equal(getattr(status, name)[..., 0], getattr(simulated, name)[..., run])


def test_a_reward_of_two_other_values_gets_normal_posteriors():
    design, _ = planned("0.3 0.3", {"superiority": 0.99}, distribution="bernoulli", batch=1)
    paid = Cells.from_rows(np.arange(200) % 2, 5.0 * (np.arange(200) % 6 == 1), (1, 2, 1))
    observed = Observed(Record([RecordedBatch(paid.count, [paid], {1: 0})]))
    assert next(play(design, observed, observed, 1)).status.arm[0] == 1


def test_outcomes_that_come_in_parts_count_once():
    design, _ = planned("0.3 0.3", {"efficacy": "pocock"}, thompson=True, batch=3)

    def cells(units, first, second):
        return Cells(np.full((1, 2, 1), float(units)), np.array([[[first], [second]]], float))

    def ended_after(corrected):
        first = RecordedBatch(np.full((1, 2, 1), 100), [cells(50, 30, 19), corrected], {1: 0, 2: 1})
        rest = [RecordedBatch(first.assigned, [cells(100, 40, 50)], {t: 0}) for t in (2, 3)]
        observed = Observed(Record([first, *rest]))
        return list(play(design, observed, observed, 1))[-1].status.ended_after[0]

    assert ended_after(cells(100, 35, 60)) == 2
    assert ended_after(cells(100, 50, 50)) == 0


def test_replayed_outcomes_stop_too():
    design, scenario = planned("0.3 0.3", {"superiority": 0.9}, thompson=True)
    steps = steps_of(design.with_rule(None), scenario, 1)
    batches = [RecordedBatch(x.counts, [x.cells], {t + 1: 0}) for t, x in enumerate(steps)]
    null = Null([0, 1], [permutation(batch, [0, 1], False, True) for batch in batches])
    replay = Replay(design, Record(batches, binary=True), null, Block(1, 0, 1, 1).streams())
    replayed = list(play(design, replay, replay, 4000))
    status = replayed[-1].status
    assert set(status.ended_after) == set(range(11))
    units = sum(step.cells.count.sum(axis=(0, 1)) for step in replayed)
    assert_array_equal(units, 100 * np.where(status.ended, status.ended_after, 10))


def test_minimize_mirrors_every_decision():
    rule = ADAPTR | {"futility": "0.05 0.9", "equivalence": "0.2 0.9"}
    higher = simulate(*planned("0 0.2 -0.1", rule, policy="uniform"), Block(1, 0, 4000, 4000), [0])
    lower = planned("0 -0.2 0.1", rule, policy="uniform", minimize=True)
    lower = simulate(*lower, Block(2, 0, 4000, 4000), [0])
    for runs in (higher, lower):
        assert (runs.status.arm == 1).sum() > 20 * (runs.status.arm == 2).sum()
    assert_allclose(lower.assigned.mean(axis=2), higher.assigned.mean(axis=2), rtol=0.06)


@pytest.mark.parametrize("outcomes", [{}, {"distribution": "normal", "standard_deviations": 0.4}])
def test_targeting_does_not_pass_for_superiority(outcomes):
    """Arm 1 goes mostly to the stratum in which all do well, but on average it is no better."""
    options = {"targeted": True, "size": 200} | outcomes
    equal = planned("0.3 0.1 \\ 0.6 0.8", {"superiority": 0.995}, **options)
    assert steps_of(*equal, 300)[-1].status.ended.mean() < 0.08
    worse = planned("0.5 0.1 \\ 0.7 0.8", {"superiority": 0.995}, **options)
    assert (steps_of(*worse, 300)[-1].status.arm == 0).mean() > 0.75


def test_a_fixed_control_is_never_dropped():
    design, scenario = planned("0.1 0.5 0.5", {"inferiority": 0.01}, thompson=True, control=0.2)
    assert all((step.counts[0, 0] == 20).all() for step in steps_of(design, scenario, 50))
    design, scenario = planned("0.1 0.5 0.5", {"inferiority": 0.01}, thompson=True)
    last = steps_of(design, scenario, 50)[-1]
    assert last.status.dropped[0].all() and not last.counts[0, 0].any()
    assert not last.status.ended.any()


def test_a_dropped_arm_stays_out_when_a_phase_adds_another():
    design, scenario = planned(
        "0.1 0.6 0.6 0.9", {"inferiority": 0.001}, policy="uniform", distribution="bernoulli"
    )
    first = replace(design.phases[0], active=(0, 1, 2))
    later = replace(first, active=(0, 1, 2, 3), first=4, rule=rule_of(superiority=0.9999))
    steps = steps_of(replace(design, phases=(first, later)), scenario, 50)
    assert not any(step.counts[0, 3].any() for step in steps[:4])
    going = ~steps[3].status.ended
    assert steps[4].counts[0, 3, going].all() and not steps[4].counts[0, 0].any()
    assert (steps[-1].status.arm[going] == 3).all() and going.mean() > 0.9


def test_futility_ends_a_run_when_only_the_reference_is_left():
    rule = {"futility": "0.05 0.95", "reference": 1}
    design, scenario = planned("0.1 0.5 0.2", rule, thompson=True)
    status = steps_of(design, scenario, 1)[-1].status
    assert design.rule.why_stopped(status, ["call", "none", "text"]) == (
        "The experiment stopped for futility after 1 of 10 batches: no arm is left to compare with "
        "arm none."
    )
    assert design.rule.why_dropped(status)[1] == "After 1 batch, arm 2 was dropped for futility."


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "binary", "margin"),
    [
        ([60, 300, 2500], [200, 900, 7400], True, 0.06),
        ([1, 3, 0.5], [300, 500, 80], True, 0.01),
        ([400, 90, 900], [2, 1, 7], True, 0.02),
        ([0, 0.1, -0.2], [0.01, 0.3, 0.1], False, 0.5),
    ],
)
def test_margins_equal_their_integrals(first, second, binary, margin, exact):
    arms = [(stats.beta if binary else stats.norm)(*x) for x in zip(first, second, strict=True)]

    def expectation(arm, function):
        return integrate.quad(lambda u: function(arm.ppf(u)), 0, 1, epsabs=1e-7, limit=200)[0]

    def others_within(k):
        return lambda x: np.prod([a.cdf(x + margin) - a.cdf(x) for a in arms if a is not arms[k]])

    beliefs = Beliefs(*np.array([first, second], float)[..., None], binary, exact)
    active, tolerance = np.ones((3, 1), bool), 1e-6 if exact else 2e-3
    within = sum(expectation(arms[k], others_within(k)) for k in range(3))
    assert beliefs.within(active, margin, within - 0.003) == pytest.approx(within, abs=tolerance)
    below = expectation(arms[0], lambda x: arms[1].cdf(x + margin / 4))
    found = beliefs.gain_below(active, 0, margin / 4, below - 0.003)
    assert found[1] == pytest.approx(below, abs=tolerance)


def test_a_rule_reads_back_from_its_text():
    rule = rule_of(8, 2, efficacy="pocock", futility="-0.01 0.95", **ADAPTR)
    text = rule_as_text(replace(rule, null=0.25))
    assert rule_from_text(text) == replace(rule, null=0.25)
    assert " " not in text and "=" not in text
    for damaged in ("", "looks:8,efficacy:other", "superiority:0.9", "looks:8,futility:1"):
        with pytest.raises((KeyError, TypeError, ValueError)):
            rule_from_text(damaged)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"superiority": 0.9, "inferiority": 0.95}, "must be below superiority"),
        ({"superiority": 1}, r"superiority\(\) must be below 1"),
        ({"superiority": 0.2}, "must be above 1/4"),
        ({"inferiority": 0.25}, "must be below 1/4"),
        ({"inferiority": 0}, "must be above 0"),
        ({"equivalence": "5 0.9"}, "five percentage points are 0.05"),
        ({"equivalence": "0 0.9"}, "the margin must be above 0"),
        ({"futility": "0.05 90"}, "the probability must be below 1"),
        ({"futility": 0.05}, "takes 2 values"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        planned([0.1] * 4, rule, thompson=True)
