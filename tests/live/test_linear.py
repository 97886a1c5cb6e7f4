"""policy(linear) on a roster and on a platform."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bbandits
from analyze.helpers import experiment
from bbandits.engine.replay import observed_shares
from bbandits.model.cells import Cells
from bbandits.policies.linear import Linear
from live.helpers import arms_by_key, joined, refusal, resealed, updated

MODERATED = {"policy": "linear", "moderators": "x region"}
ADJUSTED = {"policy": "linear", "covariates": "w region"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def people(units, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(units, 3)), columns=["x", "w", "noise"])
    region = rng.choice(["North", "South", "Île 3"], units)
    return frame.assign(id=np.arange(units), region=region, school=np.arange(units) // 3)


def started(units=600, **options):
    options = {"batches": 4, "arms": 3, "id": "id", "seed": 1} | options
    return bbandits.initialize(people(units), **options).to_frame()


def observed(frame, late=0.0):
    """Arm 1 is best where x is high, and arm 2 where it is low. w predicts the outcome."""
    slope = frame.chosen_arm_numeric.map({0: 0, 1: 1, 2: -1, 3: 0, 4: 0})
    y = slope * frame.x + 2 * frame.w + frame.noise
    is_late = (frame.id % 10 < 10 * late) & (frame.batch == frame.batch[y.notna()].max())
    return frame.assign(reward=frame.reward.fillna(y.mask(is_late)))


def finished(frame, late=0.0, **options):
    while frame.chosen_arm.isna().any():
        frame, options = updated(observed(frame, late), **options), {}
    return observed(frame)


def verified(frame):
    return bbandits.update(frame, verify=True)["N_assigned"] == frame.chosen_arm.count()


def test_each_unit_gets_the_arm_that_suits_it_with_the_logged_probabilities():
    result = bbandits.update(observed(started(6000)), **MODERATED, covariates="w", control=0.2)
    batch = result.to_frame().query("batch == 2")
    assert batch.p_arm1[batch.x > 1].min() > 0.7 and batch.p_arm2[batch.x < -1].min() > 0.7
    assert_allclose([batch.p_arm0.min(), batch.p_arm0.max(), batch.p_arm1.min()], [0.2, 0.2, 0.05])
    assert_allclose(result["probabilities"].ravel(), batch.filter(like="p_arm").mean())
    for _, rows in batch.groupby(batch.x > 0):
        p, counts = rows.filter(like="p_arm"), np.bincount(rows.chosen_arm_numeric.astype(int))
        assert (np.abs(counts - p.sum()) < 3 * np.sqrt((p * (1 - p)).sum())).all()
    assert "Lowest" in result.report() and result.format == 3


@pytest.mark.parametrize("start", [{}, {"cluster": "school"}, {"strata": "region"}])
def test_a_table_verifies_and_goes_on_alike_after_any_trip(start):
    frame = observed(updated(observed(started(**start), 0.3), **MODERATED, covariates="w"), 0.3)
    expected = updated(frame)
    for suffix in ("csv", "dta", "xlsx", "parquet"):
        shuffled = frame.sample(frac=1, random_state=1).astype({"x": "f4", "p_arm1": "f4"})
        bbandits.update(shuffled, verify=True).save(path := f"trip.{suffix}")
        bbandits.update(path)
        assert arms_by_key(bbandits.update(path, verify=True).to_frame()) == arms_by_key(expected)
    assert verified(expected.drop(columns=["x", "w"]))


def test_edits_are_found():
    frame = updated(observed(started()), **MODERATED)
    piece, values = frame.bb_model[151], frame.bb_values[3]
    other = piece.replace("/-", "/", 1)
    forged = resealed(frame, "chosen_arm", 200, frame.chosen_arm[200] % 3 + 1)
    for edited, message in [
        (
            frame.assign(p_arm1=frame.p_arm1.mask(frame.index == 160, 0.5)),
            "p_arm1 has been edited in row 161",
        ),
        (frame.assign(bb_values=frame.bb_values.mask(frame.index == 3, "v")), "edited in row 4"),
        (resealed(frame, "bb_model", 151, "m"), "bb_model or bb_values has been edited"),
        (
            resealed(frame, "bb_model", 151, other),
            "do not follow",
        ),
        (resealed(frame, "bb_values", 3, f"v__{values[3:]}"), "do not follow"),
        (forged.assign(chosen_arm_numeric=forged.chosen_arm - 1), "seed gives in row 201"),
    ]:
        assert message in refusal(bbandits.update, edited, verify=True)


def test_missing_and_new_values_count_as_the_average_and_stop_nobody():
    frame = observed(updated(observed(started()), **MODERATED))
    odd = frame.astype({"x": str})
    odd.loc[300:303, "x"] = ["", "unknown", "", "1e99"]
    odd.loc[300:303, "region"] = ["", "Mars", "north ", "North"]
    odd.loc[304, ["x", "region"]] = "", "North"
    result = bbandits.update(odd)
    p = (after := result.to_frame()).filter(like="p_arm").to_numpy()
    assert "x in 4 units, region in 2 units" in result.report() and verified(after)
    average = [float(x) for x in after.bb_rule[300].split("p=")[-1].split("/")]
    assert_allclose(p[[300, 301]], [average] * 2, atol=0.01)
    assert (p[302] == p[304]).all() and p[303, 1] == pytest.approx(0.9)
    assert "x is gone" in refusal(bbandits.update, frame.drop(columns="x"), code=111)


def test_codes_in_place_of_labels_change_no_arm():
    frame = observed(updated(observed(started()), **MODERATED))
    coded = frame.assign(region=frame.region.map({"North": 7, "South": 2, "Île 3": 5}))
    assert updated(coded).p_arm1.equals(updated(frame).p_arm1)


def test_who_joins_a_cluster_gets_its_probabilities():
    frame = observed(updated(observed(started(cluster="school")), **MODERATED, covariates="w"))
    frame = updated(joined(frame, id=[900, 901], school=[60, 999], x=3.0, w=0.0, noise=0.0))
    assert frame.p_arm1[600] == frame.p_arm1[180] != frame.p_arm1[183]
    assert verified(finished(frame))


def test_the_model_and_the_arms_may_change_at_every_update():
    frame = started(900, batches=9, arms=4, strata="region")
    for options in [
        {"policy": "linear", "factors": "2 2"},
        {"covariates": "w", "factors": "2 2", "add_arms": 1, "minimize": True},
        {"moderators": "x", "factors": "2 2"},
        {"moderators": "i.region x", "active_arms": "0 1 4"},
        {"thompson": True, "distribution": "normal", "targeted": True},
        {"policy": "linear", "untargeted": True, "moderators": "region", "covariates": "x w"},
        {"moderators": "none"},
        {"covariates": "none"},
    ]:
        frame = updated(observed(frame, 0.3), **options)
    rules = frame.groupby("batch").bb_rule.first()
    assert rules.str.contains("by_unit").tolist() == [0, 0, 0, 1, 1, 0, 1, 0, 0]
    assert rules.str.contains("factors=2/2").sum() == 4 and not rules.str.contains("outside").any()
    assert verified(frame) and "covariates" not in rules[9]


def test_an_added_arm_does_not_change_a_fit_from_one_outcome_for_each_arm():
    frame = updated(observed(started(12)), policy="linear")
    assert verified(updated(observed(frame), add_arms=2))


def linear_shares(arm, y, arms, levels=None):
    policy = Linear(exact=True) if levels is None else Linear(exact=True).with_factors(levels)
    state = policy.start(arms, 1)
    policy.update(state, Cells.from_rows(arm.to_numpy(int), y.to_numpy(), (arms, 1)))
    return policy.limited(policy.probabilities(policy.believed(state), 1), 1, 1).ravel()


def test_factors_and_a_control_reach_the_policy():
    frame = observed(started(arms=5))
    first, levels = frame[:150], [[-1, -1], [0, 0], [0, 1], [1, 0], [1, 1]]
    expected = linear_shares(first.chosen_arm_numeric, first.reward, 5, levels)
    export = first[["reward", "chosen_arm", "batch"]]
    for command, data in ((bbandits.update, frame), (bbandits.next, export)):
        found = command(data, policy="linear", factors=[2, 2])["probabilities"].ravel()
        assert_allclose(found, expected, atol=1e-6)
    assert np.abs(expected - linear_shares(first.chosen_arm_numeric, first.reward, 5)).max() > 0.01


def test_the_policy_learns_from_the_residuals_of_a_regression():
    import statsmodels.formula.api as smf

    frame = observed(started())
    fit = smf.ols("reward ~ w + region", first := frame[:150]).fit()
    y = first.reward
    shrunken = y.mean() + (1 - 1 / fit.fvalue) * (fit.fittedvalues - y.mean())
    residuals = y - shrunken.clip(y.min(), y.max())
    expected = linear_shares(first.chosen_arm_numeric, residuals, 3)
    assert_allclose(bbandits.next(first, **ADJUSTED)["probabilities"].ravel(), expected, atol=1e-6)
    assert_allclose(
        bbandits.update(frame, **ADJUSTED)["probabilities"].ravel(), expected, atol=2e-3
    )
    assert np.abs(expected - linear_shares(first.chosen_arm_numeric, first.reward, 3)).max() > 0.02


@pytest.mark.parametrize(
    ("options", "message", "code"),
    [
        ({"thompson": True, "moderators": "x"}, "only with policy(linear)", 198),
        ({"policy": "linear", "covariates": "x reward"}, "known before assignment", 198),
        ({"policy": "linear", "moderators": "age"}, "age in moderators() not found", 111),
        ({"policy": "linear", "moderators": "i.school"}, "at most 50 columns", 459),
        ({"policy": "linear", "factors": "2 2"}, "there are 3 arms", 198),
        ({**MODERATED, "superiority": 0.99}, "both moderators() and a stopping rule", 198),
    ],
)
def test_what_cannot_be_done_is_refused(options, message, code):
    assert message in refusal(bbandits.update, observed(started()), code=code, **options)


def test_a_rule_that_was_lifted_still_rules_out_moderators():
    frame = updated(started(), policy="linear", superiority=0.99)
    assert "a stopping rule" in refusal(
        bbandits.update, frame, superiority="none", **MODERATED, code=198
    )


def test_a_rule_may_stop_at_the_update_that_names_the_covariates():
    frame = observed(started()).eval("reward = reward + 2 * (chosen_arm == 2)")
    stopped = updated(frame, **ADJUSTED, efficacy="pocock")
    assert bbandits.update(stopped, verify=True).stop_reason == "efficacy"


@pytest.mark.parametrize("start", [{}, {"cluster": "school"}])
def test_shared_probabilities_get_the_randomization_test(start):
    frame = finished(started(**start), 0.3, **ADJUSTED).sample(frac=1, random_state=1)
    design = experiment(frame)
    logged = frame.groupby("batch").first().filter(like="p_arm")
    assert_allclose(
        observed_shares(*design.replay(design.mechanism))[:, 0, :, 0], logged, atol=1e-6
    )
    result = bbandits.analyze(frame, rerandomize=99, seed=1)
    assert result.method == "randomization" and result.r2 > 0.4 and not design.caveats


def test_own_probabilities_get_aipw_also_from_a_part_of_the_table():
    frame = finished(started(), **MODERATED)
    result = bbandits.analyze(frame)
    bare = frame.drop(columns=frame.filter(like="bb_").columns)
    stated = bbandits.analyze(bare, probabilities="p_arm0 p_arm1 p_arm2", covariates="x region")
    assert result.method == "aipw"
    pd.testing.assert_frame_equal(result.table, stated.table)
    assert bbandits.analyze(frame[frame.id % 2 == 0].drop(columns="x")).method == "aipw"
    pooled = experiment(frame.assign(treated=frame.chosen_arm > 1), arm="treated")
    assert_allclose(pooled.logged.table[:, 1], 1 - frame.p_arm0)
    assert "moderators gave" in refusal(bbandits.analyze, frame.drop(columns="p_arm2"))


def test_batches_from_elsewhere_count_with_their_shares():
    frame = people(400).assign(
        y=lambda d: d.noise[:200], a=pd.Series([0, 1, 1, 1] * 50), wave=np.repeat([1, 2], 200)
    )
    frame = finished(bbandits.initialize(frame, history="y a wave", seed=1).to_frame(), **MODERATED)
    assert_allclose(experiment(frame).logged.table[[0, 200], 1], [0.75, frame.p_arm1[200]])


def survey(late, **options):
    data, rng = (
        people(450).assign(batch=np.repeat([1, 2, 3], 150), reward=np.nan),
        np.random.default_rng(1),
    )
    data["chosen_arm_numeric"], logged = np.nan, []
    options |= {"arms": "0 1 2", **ADJUSTED}
    for batch in (1, 2, 3):
        result = bbandits.next(
            data[data.batch < batch], arm="chosen_arm_numeric", log="a.log", **options
        )
        logged.append(result["probabilities"].ravel())
        data.loc[data.batch == batch, "chosen_arm_numeric"] = rng.choice(3, 150, p=logged[-1])
        data, options = observed(data, late), {}
    return observed(data).rename(columns={"chosen_arm_numeric": "chosen_arm"}), logged


@pytest.mark.parametrize(("late", "options"), [(0, {}), (0.3, {"id": "id"})])
def test_a_log_with_covariates_is_run_again_exactly(late, options):
    data, logged = survey(late, **options)
    design = experiment(data.sample(frac=1, random_state=1), log="a.log")
    assert_allclose(
        observed_shares(*design.replay(design.mechanism))[:, 0, :, 0], logged, atol=1e-6
    )
    assert '"bbandits_next_log": 2' in Path("a.log").read_text()
    assert "probabilities differ" in experiment(data.assign(w=data.x), log="a.log").obstacle
    assert bbandits.analyze(data.drop(columns="w"), log="a.log").method == "bols"


def test_without_ids_late_outcomes_leave_bols():
    assert "came late" in experiment(survey(0.3)[0], log="a.log").obstacle


def test_stata_takes_factor_variables_and_gives_the_same_arms(stata):
    frame = observed(started(arms=4).assign(kind=lambda d: d.id % 3))
    stata.use(frame)
    call = "bbandits_update reward chosen_arm batch,"
    stata.run(f"{call} policy(linear) factors(2 2) covariates(w) moderators(x i.kind)")
    options = {"policy": "linear", "factors": "2 2", "covariates": "w", "moderators": "x i.kind"}
    assert arms_by_key(stata.data) == arms_by_key(updated(frame, **options))
    stata.run(f"{call} moderators(none) factors(none)\n{call} moderators(reg)\n{call} verify")
    assert "covariates=w p=" in stata.data.bb_rule[300] and "=region" in stata.data.bb_rule[599]
    stata.run(
        "bbandits_next reward chosen_arm batch if batch == 1, policy(linear) covariates(w i.kind)"
    )
    assert "covariates w i.kind" in stata.output
