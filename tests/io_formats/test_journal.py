"""Tables as a journal prints them."""

import math
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bbandits.io.column import Column
from bbandits.io.journal import Interval, JournalTable, Number, decimals_for, p_entry
from bbandits.io.write import save

DATA = [Column("estimate", np.array([-0.07412, 1234.5]))]
TABLE = JournalTable(
    ["Arm", "Difference from the reference", "Interval", "p"],
    [
        ["Women"],
        ["=1+1 & 5%", Number(-0.07412, se=0.0506), Interval(-0.1733, -1e-5), p_entry(0.1421)],
        ["a\x07_x000D_", Number(1234.5, 1), Interval(math.nan, 1), p_entry(1e-9)],
        ["[none]", Number(math.nan)],
    ],
    [["N", Number(12000, 0)]],
    "Costs in $.",
)


def test_latex(tmp_path):
    save(DATA, tmp_path / "a.tex", journal=TABLE)
    lines = (tmp_path / "a.tex").read_text().splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"\multicolumn{4}{l}{\textit{Women}} \\",
        r"=1+1 \& 5\% & $-0.074$ & $[-0.173, 0.000]$ & $0.142$ \\",
        r" & $(0.051)$ &  &  \\",
        r"a \_x000D\_ & $1{,}234.5$ &  & $<0.001$ \\",
        r"{[}none] &  &  &  \\",
        r"\midrule",
        r"N & $12{,}000$ &  &  \\",
    ]
    assert r"\textit{Notes:} Costs in \$." in lines


def test_a_workbook_has_the_table_and_then_the_data(tmp_path):
    save(DATA, tmp_path / "a.xlsx", journal=TABLE)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    name, estimate, interval, _ = sheet[3]
    assert (name.value, name.data_type) == ("=1+1 & 5%", "s")
    assert (estimate.value, estimate.number_format) == (-0.07412, "#,##0.000")
    assert (interval.value, sheet["B4"].value) == ("[-0.173, 0.000]", "(0.051)")
    assert [cell.value for cell in sheet["A"][-2:]] == ["N", "Notes: Costs in $."]
    assert pd.read_excel(tmp_path / "a.xlsx", "data", engine="openpyxl").estimate.tolist() == [
        -0.07412,
        1234.5,
    ]


def test_further_tables_follow_the_first(tmp_path):
    row = ["sms", Number(0.1, se=0.05, p=0.0456), Number(2.0, 1, se=0.25, p=1e-9)]
    second = JournalTable(["Arm", "Gave", "Amount"], [row], title="Take-up in %")
    both = replace(TABLE, further={"takeup": second})
    save(DATA, tmp_path / "a.tex", journal=both)
    first, last = (tmp_path / "a.tex").read_text().split("\\par\\bigskip")
    assert "Women" in first
    assert r"\textit{Take-up in \%}" in last
    assert " & $(0.050)$ & $(0.2)$ \\\\\n & $[0.046]$ & $[<0.001]$ \\\\" in last

    path = tmp_path / "a.xlsx"
    assert [save(DATA, path, True, journal=x).backup for x in (TABLE, both, both)] == [None] * 3
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["table", "takeup", "data"]
    column = [cell.value for cell in book["takeup"]["B"]]
    assert (book["takeup"]["A1"].value, column[1:]) == (
        "Take-up in %",
        ["Gave", 0.1, "(0.050)", "[0.046]"],
    )


def test_a_workbook_is_kept_only_if_the_user_has_added_a_sheet(tmp_path):
    path = tmp_path / "a.xlsx"
    assert [save(DATA, path, True, journal=TABLE).backup for _ in range(2)] == [None, None]
    book = openpyxl.load_workbook(path)
    book.create_sheet("outcomes").append([1, 0])
    book.save(path)
    assert save(DATA, path, True, journal=TABLE).backup.name == "a.backup1.xlsx"


@pytest.mark.parametrize(
    "values, decimals", [([0.05, 0.3], 3), ([420.0], 0), ([0, math.nan, 2.5], 1), ([], 3)]
)
def test_decimals_show_two_digits_of_the_smallest_value(values, decimals):
    assert decimals_for(values) == decimals
