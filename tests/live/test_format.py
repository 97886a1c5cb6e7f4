"""Frozen tables of every format. They are never made again: a failure here breaks trials."""

import hashlib
import re
import shutil
import string
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bbandits
from bbandits.policies.shares import with_floor
from live.helpers import arms_by_key, finished, frozen, started, updated

PAGE = Path(__file__).parents[2] / "docs" / "table-format.md"
# The arms that the next update gives the units that wait. For version 1, release 1 gave them.
NEXT_ARMS = {
    "1_units": "233112",
    "1_clusters": "111122222222",
    "1_elimination": "1",
    "1_history": "331333333111",
    "2_targeted": "23232222233223",
    "2_clusters": "114422333344111133",
    "2_migrated": "332331",
    "2_superiority": "",
    "2_efficacy": "",
    "3_moderators": "62443125343111526542",
    "3_clusters": "3333111111331122",
    "3_sizes": "1221221222",
}
each_table = pytest.mark.parametrize("name", NEXT_ARMS)


def new_arms(before, after):
    return "".join(f"{arm:.0f}" for arm in after.chosen_arm[before.chosen_arm.isna()].dropna())


@each_table
def test_it_verifies_and_goes_on(name):
    frame, path = frozen(name), Path(__file__).with_name(f"format{name}.csv")
    checked = bbandits.update(path, verify=True)
    assert checked["N_assigned"] == frame.chosen_arm.count() >= 20
    assert checked["stop_reason"] == ("none" if NEXT_ARMS[name] else name[2:])
    after = updated(frame)
    assert arms_by_key(after).items() >= arms_by_key(frame).items()
    assert new_arms(frame, after) == NEXT_ARMS[name]
    assert bbandits.update(after, verify=True)["format"] == int(name[0])
    assert list(after) == list(frame)


@pytest.mark.parametrize("suffix", ["dta", "xlsx", "parquet"])
def test_the_files_of_release_1_go_on_in_place(suffix, tmp_path):
    path = shutil.copy(Path(__file__).with_name(f"format1_history.{suffix}"), tmp_path)
    bbandits.update(path)
    after = bbandits.update(path, verify=True).to_frame()
    assert new_arms(frozen("1_history"), after) == NEXT_ARMS["1_history"]
    assert set(after.bb_format) == {1}


def assert_the_page_gives_the_arms(frame):
    page = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], page)
    frame = frame[frame.p_arm0.notna() & ~frame.bb_rule.str.contains("by_unit", na=False)]
    frame = frame.assign(key=frame.get("bb_cluster", frame.bb_key), s=frame.get("bb_stratum", 1))
    assert len(frame) >= 20
    for _, rows in frame.groupby("batch"):
        units, p = {}, {}
        for stratum, own in rows.groupby("s"):
            record = dict(word.split("=") for word in own.bb_rule.iloc[0].split())
            units[int(stratum)] = set(own.key)
            p[int(stratum)] = list(map(float, record["p"].split("/")))
        arms = page["arms"](record["seed"], record["batch"], units, p, int(record.get("format", 1)))
        assert rows.key.map(arms).tolist() == rows.chosen_arm_numeric.tolist()


@each_table
def test_the_documented_code_gives_the_arms(name):
    assert_the_page_gives_the_arms(frozen(name))


@pytest.mark.parametrize("arms", [2, 3, 7])
def test_it_does_so_for_many_small_strata_too(arms):
    frame = started(240, arms=arms, strata="site school")
    assert_the_page_gives_the_arms(finished(frame, np.linspace(0.2, 0.6, arms), targeted=True))


@each_table
def test_the_documented_formula_gives_the_check_numbers(name):
    sealed = "bb_design bb_key bb_place bb_cluster bb_stratum bb_rule bb_outcome chosen_arm"
    if not name.startswith("1"):
        sealed = f"bb_values bb_model bb_format bb_stratum_name bb_stop {sealed}"
    for _, row in frozen(name).dropna(subset="bb_key").iterrows():
        check = 0
        for value in row.reindex([column for column in sealed.split() if column in row]):
            if isinstance(value, str):
                value = zlib.crc32(value.encode())
            check = (1000003 * check + (0 if pd.isna(value) else int(value))) % 9999991
        assert check == row.bb_check


def documented_z(values, encoding, names):
    digit = (string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_").index
    codes = [64 * digit(a) + digit(b) for a, b in zip(values[1::2], values[2::2], strict=True)]
    columns = {}
    for code, variable in zip(codes, encoding.split("_")[1:], strict=False):
        name, centres, scale, levels = variable.split(":")
        z = [((code == k) - float(x)) / float(scale) for k, x in enumerate(centres.split("/"), 1)]
        columns[name] = np.array(z if levels else [(code - 2048) / 256]) * (code > 0)
    return np.concatenate([columns[name] for name in names])


def documented_shares(model, z):
    """With exact chances of being best, by a fine grid."""
    model = {x.split(":")[0]: x.split(":")[1].split("/") for x in model.split("_")}
    among, (control, mix, floor) = list(map(int, model["among"])), map(float, model["limits"])
    u = np.r_[1, z.clip(-4, 4)]
    mean, sd = (np.array(model[x], float).reshape(len(u), -1) for x in ("mean", "sd"))
    arms = norm(u @ mean, np.sqrt(u**2 @ sd**2))
    grid = np.linspace(arms.ppf(1e-7).max(), arms.isf(1e-7).max(), 400)[:, None]
    best = (arms.pdf(grid) / arms.cdf(grid) * arms.cdf(grid).prod(axis=1)[:, None]).sum(axis=0)
    shares = np.zeros(int(model["arms"][0]))
    shares[0] = control
    mixed = best / best.sum() * (1 - mix) + mix / len(among)
    shares[among] = with_floor(mixed[:, None], floor)[:, 0] * (1 - control)
    return shares


@pytest.mark.parametrize("name", ["3_moderators", "3_clusters"])
def test_the_documented_model_gives_each_unit_its_probabilities_and_its_arm(name):
    frame, checked = frozen(name).sort_values("bb_place"), 0
    texts = frame.bb_model.str[1:].groupby(frame.batch).sum()
    own = frame[frame.bb_rule.str.contains("by_unit=1")]
    for key, rows in own.groupby(own.get("bb_cluster", own.bb_key)):
        record = dict(word.split("=") for word in rows.bb_rule.iloc[0].split())
        values = rows.bb_values[rows.bb_place <= int(record["last"])]
        z = [documented_z(x, texts[1], record["moderators"].split("/")) for x in values]
        shares = documented_shares(texts[int(record["batch"])], np.mean(z, axis=0))
        logged = rows[[f"p_arm{k}" for k in range(len(shares))]].to_numpy()
        assert np.abs(logged - shares).max() < 0.005
        word = hashlib.sha256(f"{record['seed']}:{record['batch']}:{key}".encode()).hexdigest()
        u, checked = (int(word[:16], 16) >> 11) / 2**53, checked + 1
        assert set(rows.chosen_arm_numeric) == {np.argmax(logged[0].cumsum() > u)}
    assert checked >= 16
