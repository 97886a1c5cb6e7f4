"""bbandits_power from its ado file and the command line."""

import pandas as pd
import pytest

import bbandits
from bbandits.cli import main
from bbandits.testing import StataError

PILOT = pd.DataFrame(
    {"y": [1.0, 4, 2, 8.5, 3, 5], "arm": [1, 1, 1, 2, 2, 2], "note": list("abcdef")}
)


def test_one_seed_gives_the_same_table(stata, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result = bbandits.power([0.5, 0.6], policy=["greedy", "thompson"], size=[10, 20], n=300, seed=3)
    stata.run(
        "bbandits_power .5 .6, policy(greedy thompson) size(10 20) n(300) seed(3) graph "
        'frame(designs) saving("my table")'
    )
    typed = "power .5 .6 --policy greedy thompson --size 10 20 --n 300 --seed 3"
    main([*typed.split(), "--saving", "t.parquet", "--figures", "f.png"])
    saved = pd.read_stata("my table.dta"), pd.read_parquet("t.parquet")
    for frame in (stata.frames["designs"], *saved):
        pd.testing.assert_frame_equal(frame, result.to_frame(), check_dtype=False)
    assert result.report() in stata.output and result.report() in capsys.readouterr().out
    assert list(stata.graphs) == ["Power"] and (tmp_path / "f.png").exists()
    assert stata.e["table"].power.tolist() == result.to_frame().power.tolist()


def test_a_pilot_comes_from_the_data_in_memory_which_stay_as_they_are(stata):
    stata.use(PILOT, changed=True)
    before = stata.data
    stata.run("bbandits_power, pilot(y arm) batch(2) power(.8) n(500) seed(1)")
    result = bbandits.power(pilot="y arm", data=PILOT, batch=2, power=0.8, n=500, seed=1)
    assert stata.e["size"] == result["size"] > 2
    assert stata.data.equals(before) and stata.changed


@pytest.mark.parametrize(
    ("typed", "rc", "message"),
    [
        (", n(20)", 198, "means must be given"),
        ("1 2, size(10) power(.8)", 198, "power() applies only"),
        ("1 1, power(.8)", 198, "cannot be reached"),
        ("1 2, power(.01)", 198, "above the test's level"),
        ("1 2, size(10 0)", 198, "size() must be at least 1"),
        ("1 2, size(1/100) batch(1/100)", 198, "more than 1,000 designs"),
        (".1 .2, thompson test_value(-.5)", 198, "test_value() gives a null"),
        ("1 2, policy(greedy uniform) clipping(.1)", 198, "clipping() applies only"),
        (", pilot(note arm)", 109, "note"),
        (", pilot(y note)", 2001, "only one outcome for arm a"),
        ("1 2 3, pilot(y arm)", 198, "holds 2 arms, but there are 3 means"),
        (", pilot(y arm) distribution(normal)", 198, "distribution() applies only"),
    ],
)
def test_bad_input_gets_one_message(stata, typed, rc, message):
    stata.use(PILOT)
    with pytest.raises(StataError) as error:
        stata.run(f"bbandits_power {typed}")
    assert error.value.rc == rc and message in stata.output
    assert list(stata.data) == list(PILOT) and not stata.e
