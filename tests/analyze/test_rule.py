"""rule(), evaluate() and generate(), as users meet them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bbandits
from analyze.helpers import refusal, said
from bbandits.cli import main


@pytest.fixture
def data():
    """A call helps the old by 1 and a text the young of the south; otherwise each costs 1."""
    rng, n = np.random.default_rng(1), 6000
    age, region = rng.integers(20, 40, n), rng.choice(["north", "south", "east"], n)
    best = np.where(age > 29, "call", np.where(region == "south", "text", "none"))
    arm = rng.choice(["call", "none", "text"], n)
    reward = rng.normal(np.where(arm == "none", 0, np.where(arm == best, 1, -1)))
    columns = {"reward": reward, "chosen_arm": arm, "batch": np.arange(n) // 1500, "best": best}
    return pd.DataFrame(columns | {"age": age, "region": region, "noise": rng.normal(size=n)})


def test_a_rule_in_sentences_with_its_value(data):
    result = bbandits.analyze(data, rule="age region noise", base="none")
    assert "If age is at most 29, and region is south, give arm text." in repr(result.rule)
    assert (result.rule.predict(data) == data.best).all()
    assert "- If age is above 29, give arm call. (50% of the units)" in said(result)
    value = result["rule_value"]
    assert value[:, 0] == approx([2 / 3, 2 / 3], abs=0.07) and (value[:, 4] > 0.5).all()
    assert "Rule" in result.figures() and set(result.journal().further) == {"rule", "gain"}
    assert len(bbandits.analyze(data, rule="age region", depth=1).rule.sentences) == 2
    with pytest.raises(AttributeError, match="no rule"):
        bbandits.analyze(data).rule  # noqa: B018


def test_the_order_of_rows_the_unit_and_the_direction_change_nothing(data):
    expected = bbandits.analyze(data.drop(columns="batch"), rule="age region")
    other = data.drop(columns="batch").sample(frac=1, random_state=1)
    assert bbandits.analyze(other, rule="age region")["rule_value"] == approx(
        expected["rule_value"]
    )
    expected = bbandits.analyze(data, rule="age region")
    turned = bbandits.analyze(
        data.assign(reward=5 - 3 * data.reward), rule="age region", minimize=True
    )
    assert turned["rule_text"] == expected["rule_text"] and "is the fall" in said(turned)
    assert turned["rule_value"][:, 0] == approx(3 * expected["rule_value"][:, 0], abs=0.1)


def test_noise_gives_a_rule_but_no_gain(data):
    data["reward"] = np.random.default_rng(2).normal(size=len(data))
    result = bbandits.analyze(data, rule="age region noise", depth=3)
    assert len(result.rule.sentences) > 4 and (result["rule_value"][:, 4] < 0).all()
    assert "do not show that this rule beats" in said(result)


def test_new_people_may_lack_a_value_or_have_an_unseen_one(data):
    rule = bbandits.analyze(data, rule="age region").rule
    new = pd.DataFrame({"age": [90, 5, 5], "region": [None, "south", "west"]}, [7, 8, 9])
    assert rule.predict(new).to_dict() == {7: "call", 8: "text", 9: "none"}
    with pytest.raises(bbandits.InputError, match="age must hold numbers"):
        rule.predict(new.assign(age="old"))
    with pytest.raises(bbandits.InputError, match="region"):
        rule.predict(new[["age"]])


def test_a_given_rule_is_valued_on_every_unit(data):
    result = bbandits.analyze(data.drop(columns="batch"), evaluate="best", base="none")
    share = data.chosen_arm.map(data.chosen_arm.value_counts(normalize=True))
    sign = 1 * (data.chosen_arm == data.best) - (data.chosen_arm == "none")
    assert result["rule_value"][0, 0] == approx((sign * data.reward / share).mean(), abs=0.02)
    assert "only if the rule was made without these outcomes" in said(result)
    data.loc[data.age < 30, "best"] = None
    result = bbandits.analyze(data, evaluate="best", base="none")
    assert result["rule_value"][0, 0] == approx(1, abs=0.1) and "names no arm" in said(result)


def test_counts_are_as_good_as_rows(data):
    rows = data.assign(reward=1 * (data.reward > 0)).drop(columns="noise")
    counts = rows.value_counts().reset_index()
    first, second = (
        bbandits.analyze(rows, rule="age region"),
        bbandits.analyze(counts, rule="age region", fweight="count"),
    )
    assert (first.rule.predict(data) == second.rule.predict(data)).all()
    assert first["rule_value"][:, :2] == approx(second["rule_value"][:, :2], abs=0.015)


def test_a_person_who_returns_does_not_judge_a_rule_that_they_chose():
    rng, person = np.random.default_rng(1), np.arange(6000) % 60
    arm, effect = rng.integers(2, size=6000), rng.choice([-2, 2], 60)
    rows = {"reward": rng.normal(effect[person] * arm), "chosen_arm": arm, "person": person}
    rows |= {f"x{j}": rng.normal(size=60)[person] for j in range(4)} | {
        "batch": np.arange(6000) // 60
    }
    naive, held = (
        bbandits.analyze(rows, rule="x0 x1 x2 x3", cluster=each)["rule_value"][1]
        for each in (None, "person")
    )
    assert naive[4] > 0.2 and held[4] < 0 and held[1] > 3 * naive[1]


def test_what_is_refused(data):
    assert "known before assignment" in refusal(data, rule="age reward")
    assert "at most 3" in refusal(data, rule="age", depth=4)
    assert "applies only" in refusal(data, generate="x")
    assert "applies only" in refusal(data, rule="age", evaluate="best")
    assert "already defined" in refusal(data, rule="age", generate="best", code=110)
    assert '"east", which is not an arm' in refusal(data, evaluate="region", code=459)
    wide = {f"x{j}": data.noise + j for j in range(40)}
    assert "can search at most 510" in refusal(data.assign(**wide), rule=list(wide), depth=3)
    data["school"] = data.groupby(["batch", "chosen_arm", "region"]).ngroup()
    assert "must not divide a cluster" in refusal(data, rule="age", cluster="school", code=459)
    assert bbandits.analyze(data, rule="region", cluster="school").rule.sentences


def test_three_interfaces_generate_the_same_arms(stata, data, tmp_path, capsys):
    data.loc[:99, "reward"] = np.nan
    data["chosen_arm"] = data.chosen_arm.map({"none": 1, "call": 2, "text": 5})
    data["old"] = 1 * (data.age > 29)
    result = bbandits.analyze(data, rule="old region", generate="given")
    expected = data.best.map({"none": 1, "call": 2, "text": 5})
    assert (result.add_to(data).given == expected).all()
    assert (result.rule.predict(data) == expected).all()

    stata.use(data, value_labels={"chosen_arm": {2: "Call"}, "old": {0: "no", 1: "yes"}})
    stata.run("bbandits reward chosen_arm batch, rule(old region) generate(given)")
    assert "If old is yes, give arm 2 (Call)." in stata.output and "Rule" in stata.graphs
    assert np.array(stata.e["rule_value"]) == approx(result["rule_value"])
    stata.run("bbandits reward chosen_arm batch, evaluate(given) nograph\ncount if given == 5")
    assert stata.r["N"] == (expected == 5).sum()

    data.to_csv(source := tmp_path / "data.csv", index=False)
    options = ["--rule", "old region", "--generate", "given", "--saving-data", tmp_path / "out.csv"]
    main(["analyze", *map(str, [source, *options])])
    assert (pd.read_csv(tmp_path / "out.csv").given == expected).all()
