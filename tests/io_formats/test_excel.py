from datetime import datetime
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table

from bbandits.errors import InputError
from bbandits.io.column import Column
from bbandits.io.source import as_table, numbers
from bbandits.io.write import save

NEW = Column("key", np.array(["=1+1", "<a> & b"], object))


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in (
        ["My trial"],
        [],
        ["id", "Reward", "day", "arm"],
        ["007", 0.5, datetime(2024, 1, 3), None],
        [],
        [8, "1", "NA", 2],
    ):
        book.active.append(row)
    return book


def table(book, tmp_path):
    book.save(tmp_path / "trial.xlsx")
    return as_table(tmp_path / "trial.xlsx")


def test_a_sheet_with_a_title_gaps_and_numbers_as_text(book, tmp_path):
    book.create_sheet("Empty", 0)
    read = table(book, tmp_path)
    assert read.column("id").values.tolist() == ["007", "8"]
    assert read.column("reward").values.tolist() == [0.5, 1]
    assert_array_equal(read.column("day").values, [23378, np.nan])
    assert read.row_numbers(np.arange(2)).tolist() == [4, 6]


def test_a_formula_without_a_result_is_not_taken_for_missing(book, tmp_path):
    book.active["B6"] = "=1+1"
    with pytest.raises(InputError, match="formula without a result in row 6"):
        numbers(table(book, tmp_path), "reward")


def test_a_row_of_totals_is_named(book, tmp_path):
    book.active.append(["Total", 1.5])
    with pytest.raises(InputError, match=r"row 7 holds totals"):
        table(book, tmp_path)


def test_saving_changes_only_the_given_cells(book, tmp_path):
    book.active["D4"].number_format = "0.00"
    book.active.auto_filter.ref = "A3:D6"
    chart = BarChart()
    chart.add_data(Reference(book.active, 2, 4, 2, 6))
    book.create_sheet("Report").add_chart(chart)
    given = [NEW, Column("arm", np.array([0.1 + 0.2, np.nan]))]
    save(table(book, tmp_path).with_columns(given), tmp_path / "out.xlsx")

    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [
        ("My trial", None, None, None, None),
        (None,) * 5,
        ("id", "Reward", "day", "arm", "key"),
        ("007", 0.5, datetime(2024, 1, 3), 0.1 + 0.2, "=1+1"),
        (None,) * 5,
        (8, "1", "NA", None, "<a> & b"),
    ]
    assert (sheet["E4"].data_type, sheet["D4"].number_format) == ("s", "0.00")
    assert sheet.auto_filter.ref == "A3:E6"
    with ZipFile(tmp_path / "trial.xlsx") as old, ZipFile(tmp_path / "out.xlsx") as new:
        changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml", "xl/workbook.xml"]


def test_the_filters_hidden_name_is_widened_with_it(book, tmp_path):
    book.active.title, book.active.auto_filter.ref = "Go!", "A3:D6"
    book.create_sheet("Empty", 0).auto_filter.ref = "A1:B2"
    save(table(book, tmp_path).with_columns([NEW]), tmp_path / "out.xlsx")
    with ZipFile(tmp_path / "out.xlsx") as new:
        names = new.read("xl/workbook.xml").decode()
    assert "'Go!'!$A$3:$E$6<" in names
    assert "'Empty'!$A$1:$B$2<" in names


def test_an_excel_table_takes_in_the_new_columns(book, tmp_path):
    book.active.add_table(Table(displayName="Roster", ref="A3:D6"))
    save(table(book, tmp_path).with_columns([NEW]), tmp_path / "out.xlsx")
    grown = openpyxl.load_workbook(tmp_path / "out.xlsx").active.tables["Roster"]
    assert (grown.ref, grown.autoFilter.ref) == ("A3:E6", "A3:E6")
    assert [(c.id, c.name) for c in grown.tableColumns][3:] == [(4, "arm"), (5, "key")]


def test_columns_are_not_added_apart_from_an_excel_table(book, tmp_path):
    book.active.add_table(Table(displayName="Roster", ref="A3:C6"))
    with pytest.raises(InputError, match="Convert to Range"):
        save(table(book, tmp_path).with_columns([NEW]), tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()
