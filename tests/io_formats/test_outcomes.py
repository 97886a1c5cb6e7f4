"""What an outcome's codes and labels mean."""

import numpy as np
import pandas as pd
import pytest

from bbandits.commands.outcome_options import OutcomeOptions
from bbandits.errors import InputError
from bbandits.io.column import Column
from bbandits.io.levels import read_arms
from bbandits.io.no_answers import codes_among
from bbandits.io.outcomes import read_outcome, read_outcomes
from bbandits.io.overlay import Overlay
from bbandits.io.source import as_table
from bbandits.io.variables import read_variables

NAN = np.nan
QUALTRICS = {"ResponseId": ["R_a", "R_b", "R_c"]}


def coding(**options):
    return OutcomeOptions.parsed(options).coding


def read(values, labels=None, beside=None, minimize=False, **options):
    table = as_table({"y": values, **(beside or {})})
    if labels:
        table = Overlay(table, [Column("y", np.array(values, float), value_labels=labels)])
    return read_outcome(table, "y", coding(**options), minimize)


def same(outcome, expected):
    np.testing.assert_array_equal(outcome.values, expected)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({1: "Yes", 2: "No"}, [1, 0]),
        ({1: "no", 2: "yes"}, [0, 1]),
        ({1: "1. Yes", 2: "2. No"}, [1, 0]),
        ({1: "Yes, I gave", 2: "No, I did not"}, [1, 0]),
        ({1: "Sí", 2: "No", 9: "Refused"}, [1, 0]),
        ({1: "TRUE", 2: "FALSE"}, [1, 0]),
        ({1: "10", 2: "2"}, [10, 2]),
        ({1: "Never", 2: "Often"}, [1, 2]),
        ({1: "No"}, [1, 2]),
    ],
)
def test_labels_mean_what_the_same_text_would(labels, expected):
    same(read([1, 2, NAN], labels), [*expected, NAN])


def test_a_change_of_codes_is_said_and_none_is_not():
    assert '"Yes" 1 and "No" 0' in read([1, 2], {1: "Yes", 2: "No"}).notes[0]
    same(read([0, 1], {0: "Yes", 1: "No"}), [1, 0])
    assert read([0, 1], {0: "No", 1: "Yes"}).notes == read([0, 1]).notes == ()
    assert read([0, 1], {0: "Refused", 1: "Accepted"}).notes == ()


@pytest.mark.parametrize(
    ("labels", "fault"),
    [
        (["Yes", "Maybe", "No"], "Yes below No"),
        (["Agree", "Disagree", "Strongly agree", "Strongly disagree"], "follow the alphabet"),
    ],
)
def test_codes_that_cannot_be_scores_are_refused(labels, fault):
    with pytest.raises(InputError, match=fault):
        read(range(1, len(labels) + 1), dict(enumerate(labels, 1)))


@pytest.mark.parametrize("labels", [["No", "Maybe", "Yes"], ["Bad", "Fair", "Good", "Very good"]])
def test_labelled_ratings_keep_their_codes(labels):
    codes = list(range(1, len(labels) + 1))
    outcome = read(codes, dict(enumerate(labels, 1)))
    same(outcome, codes)
    assert f'"{labels[0]}" 1, ' in outcome.notes[0]


@pytest.mark.parametrize("values", [[1, 2, 1], ["1", "2", ""], [2, 2, 2], [4, 5, 4]])
def test_two_codes_from_qualtrics_need_success(values):
    with pytest.raises(InputError, match=r"success\("):
        read(values, beside=QUALTRICS)


def test_qualtrics_passes_where_the_data_say_what_is_meant():
    same(read([1, 2, 1], beside=QUALTRICS, success=1), [1, 0, 1])
    same(read([1, 2, 1], {1: "Yes", 2: "No"}, QUALTRICS), [1, 0, 1])
    for values in ([0, 1, 1], [1, 2, 3], [0, 10, 10]):
        same(read(values, beside=QUALTRICS), values)


def test_elsewhere_a_note_says_which_value_is_better():
    assert "2 counts as better than 1" in read([1, 2]).notes[0]
    assert "1 counts as better than 2" in read([1, 2], minimize=True).notes[0]
    assert '2 ("Left") counts as better' in read([1, 2], {1: "Stayed", 2: "Left"}).notes[0]


@pytest.mark.parametrize(
    ("values", "labels", "success"),
    [
        ([1, 2, NAN], None, "1"),
        ([0, 1, NAN], None, 0),
        (["1.0", "2", "NA"], None, 1),
        (["Agree", "Disagree", ""], None, "agree"),
        (["Signed up", "Did not", None], None, '"Signed up"'),
        ([True, False, None], None, True),
        (["TRUE", "FALSE", ""], None, 1),
        ([2, 1, NAN], {1: "Yes", 2: "No"}, "No"),
        ([2, 1, NAN], {1: "Yes", 2: "No"}, 2),
        (pd.Categorical(["b", "a", None], ["b", "a"]), None, "b"),
    ],
)
def test_success_names_a_value_by_its_code_or_its_text(values, labels, success):
    same(read(values, labels, success=success), [1, 0, NAN])


def test_success_takes_a_first_batch_of_failures_but_no_slip():
    same(read([2, 2], success=1), [0, 0])
    for values, success, message in [
        ([1, 2], 3, "must name one value"),
        ([2, 2], "Yes", "must name one value"),
        ([1, 2, 3], 1, r"two values.*missing\(\)"),
        ([1, -99], 1, r"missing\(-99\)"),
    ]:
        with pytest.raises(InputError, match=message):
            read(values, success=success)


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        ([0, 1], [-99]),
        ([0], [-99]),
        ([0, 1], [-9, -8]),
        ([0, 1], [8, 9]),
        ([1, 2], [98, 99]),
        (range(1, 6), [888, 999]),
        (range(1, 6), [-1]),
        (range(1, 6), [9]),
        (range(11), [77, 88]),
        (range(31), [99]),
        (range(0, 101, 10), [999]),
        (range(101), [-999, 997]),
        (range(-5, 6), [-99]),
        ([0, 12.5, 300, 4000], [-98, -88]),
        (np.linspace(-30, 30, 50), [-99, 9999]),
    ],
)
def test_codes_for_no_answer_are_refused_until_named(real, codes):
    values = [*real, *codes * 3]
    with pytest.raises(InputError, match=rf"missing\({' '.join(map(str, codes))}\)"):
        read(values)
    same(read(values, missing=codes), [*real, *[NAN] * len(codes) * 3])
    same(read(values, missing="none"), values)


@pytest.mark.parametrize(
    "values",
    [
        [0, 5, 10, 20, 99],
        [0, 99],
        [0, 49, 99, 999],
        [0, 10, 25, 50, 99, 100, 999],
        [0, 1, 99, 150],
        list(range(100)),
        [*range(0, 400, 7), 999],
        [-1, 0, 1],
        [-1, 1],
        [-3, -2, -1, 1, 2, 3],
        [-1, 0, 1, 2, 3, 4],
        list(range(-9, 10)),
        [0, 1, 2, 3, 9],
        [1, 4, 2, 8, 3, 5],
        [-99, -60, 4, 80],
        [-8, 20],
        [99, 99],
        [NAN, NAN],
    ],
)
def test_real_amounts_pass(values):
    same(read(values), values)


def test_small_samples_of_ordinary_outcomes_are_rarely_refused():
    rng, refused = np.random.default_rng(1), 0
    for size in [30, 100] * 50:
        gains = rng.normal(6, 3, size).round()  # whose lowest may be -1, with no 0 beside it
        gifts = rng.choice([0, 0, 0, 5, 20, 50, 99, 100], size)
        counts = rng.negative_binomial(0.3, 0.2, size)
        refused += sum(bool(codes_among(x.astype(float))) for x in (gains, gifts, counts))
    assert refused <= 3


def test_a_code_that_missing_leaves_out_is_still_refused():
    with pytest.raises(InputError, match="holds -98 in row 3"):
        read([0, 1, -98, -99], missing=-99)
    same(read([0, 1, -98, -99], missing="-99/-98"), [0, 1, NAN, NAN])
    same(read([0, 1, 999, -99], missing="-99 none"), [0, 1, 999, NAN])
    same(read_outcome(as_table({"y": [0, 1, 99]}), "y", counts=True), [0, 1, 99])


@pytest.mark.parametrize("word", ["Refused", "Don\u2019t know", "Prefer not to say", "DK/NA"])
def test_words_for_no_answer_are_refused_until_named(word):
    forms = [
        ([1, 2, 3], {1: "Yes", 2: "No", 3: word}),
        (["Yes", "No", word], None),
        (pd.Categorical(["Yes", "No", word], ["Yes", "No", word], ordered=True), None),
    ]
    for values, labels in forms:
        with pytest.raises(InputError, match=r"missing\("):
            read(values, labels)
        typed = word.lower().replace("\u2019", "'")
        for missing in ([typed], f'-99 "{typed}"'):
            same(read(values, labels, missing=missing), [1, 0, NAN])
    same(read([1, 2, 3], forms[0][1], missing=3), [1, 0, NAN])


def test_a_code_is_found_under_its_currency():
    same(read(["$5", "$-99", "$12.50"], missing=[-99]), [5, NAN, 12.5])


def test_statas_extended_missings_are_unknown():
    same(read(["1", ".a", "0", ".z"]), [1, NAN, 0, NAN])
    same(read([1, pd.io.stata.StataMissingValue(102), 0]), [1, NAN, 0])


def test_categories_are_scored_only_if_they_are_ordered(tmp_path):
    answers, order = ["Agree", "Disagree", "Neutral"], ["Disagree", "Refused", "Neutral", "Agree"]
    unordered = pd.DataFrame({"y": pd.Categorical(answers, ["Neutral", "Agree", "Disagree"])})
    unordered.to_parquet(tmp_path / "a.parquet")
    for data in (unordered, tmp_path / "a.parquet"):
        with pytest.raises(InputError, match="give each answer a score"):
            read_outcome(as_table(data), "y")
    outcome = read(pd.Categorical(answers, order, ordered=True))
    same(outcome, [2, 0, 1])
    assert '"Disagree" 0, "Neutral" 1 and "Agree" 2' in outcome.notes[0]
    same(read(pd.Categorical(["yes", "no"], ["yes", "no"])), [1, 0])


def test_success_applies_to_the_outcomes_that_it_fits():
    table = as_table({"rating": [1, 3, 5, -99], "gave": [1, 2, 2, -99]})
    rating, gave = read_outcomes(table, ["rating", "gave"], coding(missing=-99, success=1))
    same(rating, [1, 3, 5, NAN])
    same(gave, [1, 0, 0, NAN])
    with pytest.raises(InputError, match="success"):
        read_outcomes(table, ["gave", "rating"], coding(missing=-99, success=7))


@pytest.mark.parametrize("arms", [[0.1, 0.2], np.float32([0.1, 0.2]), ["0.1", "0.2", "none"]])
def test_an_arm_is_found_by_its_number_however_it_is_spelt(arms):
    levels, _ = read_arms(as_table({"arm": arms}), "arm")
    assert [levels.find(x) for x in ("0.10", ".2", "0.3", "1")] == [0, 1, None, None]


def test_a_covariate_is_numbers_unless_it_holds_words_or_is_marked():
    columns = {"Age": ["31", "NA", "4"], "zone": [7, 9, NAN], "Home Town": ["b", " a", "NA"]}
    columns["size"] = pd.Categorical(["low", "high", None], ["low", "high"])
    found = read_variables(as_table(columns), ["age i.zone size", "Home Town"])
    np.testing.assert_array_equal(found.pop("Age"), [31, NAN, 4])
    assert {name: x.tolist() for name, x in found.items()} == {
        "zone": ["7", "9", ""],
        "size": ["low", "high", ""],
        "Home Town": ["b", "a", ""],
    }
    with pytest.raises(InputError, match=r'row 31 holds "old".*i\.age'):
        read_variables(as_table({"age": [*map(str, range(30)), "old"]}), ["age"])
