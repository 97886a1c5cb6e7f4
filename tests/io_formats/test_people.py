"""Each person counts once, and previews not at all."""

import numpy as np
import pandas as pd
import pytest

from bbandits.errors import InputError
from bbandits.io.people import read_people
from bbandits.io.source import as_table, numbers

NAMES = ["y", "arm", "wave"]
EXPORT = pd.DataFrame(
    {
        "ResponseId": ["R_a", "R_A", "R_c", "R_d"],
        "y": [1, 0, 1, 0],
        "arm": list("abab"),
        "wave": [1, 1, 2, 2],
    }
)
EVENTS = pd.DataFrame(
    {
        "record": [7, 7, 3, 3, 5],
        "event": ["baseline", "month1", "baseline", "month1", "baseline"],
        "arm": ["a", None, "b", None, "a"],
        "wave": [1, None, 1, 1, 2],
        "y": [None, 1, None, 0, None],
    }
)


@pytest.fixture(params=["frame", ".csv", ".dta", ".parquet", ".xlsx"])
def stored(request, tmp_path):
    def store(frame):
        path = tmp_path / f"data{request.param}"
        if request.param == "frame":
            return as_table(frame)
        if request.param == ".dta":
            frame.to_stata(path, write_index=False)
        else:
            kind = request.param[1:].replace("xlsx", "excel")
            getattr(frame, f"to_{kind}")(path, index=False)
        return as_table(path)

    return store


def test_a_clean_table_is_left_as_it_is(stored):
    table = stored(EXPORT)
    people = read_people(table, NAMES)
    assert people.table is table
    assert (people.ids.tolist(), people.notes) == (EXPORT.ResponseId.tolist(), ())


def test_a_unit_that_is_listed_twice_is_refused(stored):
    twice = pd.concat([EXPORT[:2], EXPORT])
    with pytest.raises(InputError, match=r"ResponseId R_a is listed twice.* 1 other"):
        read_people(stored(twice), NAMES)
    with pytest.raises(InputError, match="pid 0 is listed twice"):
        read_people(stored(twice.assign(pid=twice.index)), NAMES, "pid")
    assert len(read_people(stored(twice), NAMES, "none").table) == 6


def test_spellings_of_one_id_are_one_and_rows_without_an_id_are_others():
    for ids in (["7", "8", "7.0", "9"], ["x", "y", " x", "z"]):
        with pytest.raises(InputError, match="twice, in rows 1 and 3"):
            read_people(as_table(EXPORT.assign(pid=ids)), NAMES, "pid")
    for ids in (["x", "", "", "z"], [1, None, None, 2]):
        assert len(read_people(as_table(EXPORT.assign(pid=ids)), NAMES, "pid").table) == 4


def test_a_respondent_may_repeat_as_a_cluster():
    long = pd.concat([EXPORT, EXPORT]).assign(person=[0, 1, 2, 3] * 2, village=[0, 1] * 4)
    assert read_people(as_table(long), NAMES, cluster="person").id_name is None
    with pytest.raises(InputError, match="twice"):
        read_people(as_table(long), NAMES, cluster="village")


@pytest.mark.parametrize(
    "status",
    [
        ["IP Address", "Survey Preview", "Spam", "Survey Test"],
        ["Imported", "Offline Survey Preview", "Imported Spam", "Spam"],
        [0, 1, 8, 2],
        [16, 17, 12, 9],
    ],
)
def test_previews_tests_and_spam_are_left_out(stored, status):
    people = read_people(stored(EXPORT.assign(Status=status)), NAMES)
    assert (people.ids.tolist(), people.left_out) == (["R_a"], 3)
    assert people.notes[0].startswith("3 rows are left out")
    assert people.for_rows(np.array([True]), False).tolist() == [True, False, False, False]


def test_a_status_of_the_studys_own_stays():
    for frame in (
        EXPORT.assign(Status=[1, 2, 3, 1]),
        EXPORT.assign(Status=["single", "married"] * 2),
        EXPORT.assign(Status=[0, 1, 8, 2]).drop(columns="ResponseId"),
        EXPORT.assign(Status=[1, 2, 1, 2], ResponseId=[1, 2, 3, 4]),
    ):
        assert len(read_people(as_table(frame), NAMES).table) == 4


def test_header_rows_and_previews_leave_the_way_back():
    top = pd.DataFrame(
        [["Response ID", "Gave?", "arm", "wave", "Response Type"], ['{"ImportId":"x"}'] * 5],
        columns=[*EXPORT, "Status"],
    )
    frame = pd.concat([top, EXPORT.assign(Status=[0, 1, 0, 0]).astype(str)])
    people = read_people(as_table(frame), NAMES)
    assert people.for_rows(numbers(people.table, "y"), -1).tolist() == [-1, -1, 1, -1, 1, 0]
    assert people.table.row_numbers(np.arange(3)).tolist() == [3, 5, 6]


def test_a_row_for_each_event_is_joined_by_id(stored):
    with pytest.raises(InputError, match=r"REDCap.*id\(\)"):
        read_people(stored(EVENTS), NAMES)
    people = read_people(stored(EVENTS), NAMES, "record")
    assert people.ids.tolist() == ["7", "3", "5"]
    assert people.table.column("arm").values.tolist() == ["a", "b", "a"]
    np.testing.assert_array_equal(numbers(people.table, "y"), [1, 0, np.nan])
    assert people.for_rows(np.arange(3), -1).tolist() == [0, 0, 1, 1, 2]
    with pytest.raises(InputError, match="record 7 has two different values of event"):
        people.table.column("event")


def test_rows_that_conflict_are_not_joined():
    with pytest.raises(InputError, match="record 3 has two different values of wave, in rows 3 "):
        read_people(as_table(EVENTS.assign(wave=[1, None, 1, 2, 2])), NAMES, "record")
