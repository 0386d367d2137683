import datetime as dt
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from spatialepi import InputError, read_table
from spatialepi.io import parse_counts
from tests.table_files import write_workbook

TABLE = [["ID", "cases"], [1001, 3], ["01003", 4]]


def test_cells_keep_their_values_among_titles_and_notes(tmp_path):
    rows = [
        [],
        [None, "Weekly deaths"],
        [None, "id", "week", "cases", "expected", "pop", 2020, "month"],
        [None, 1001, dt.date(2020, 1, 6), 0, 1.234, "1,234,000", 1 / 3, "2020-01"],
        [None, "NA", dt.datetime(2020, 1, 13), "<5", 2.345, 950, None, "2020-02"],
        [None, "Source: registry"],
    ]
    expected = {
        "id": ["1001", "NA"],
        "week": pd.to_datetime(["2020-01-06", "2020-01-13"]),
        "cases": ["0", "<5"],
        "expected": [1.234, 2.345],
        "pop": [1234000, 950],
        "2020": [1 / 3, None],
        "month": ["2020-01", "2020-02"],
    }
    table = read_table(write_workbook(tmp_path / "a.xlsx", data=rows), "id")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize("id", ["id", None])
def test_the_sheet_with_the_table_is_found(tmp_path, id):
    notes = [["Notes"], [1, "Provisional"]]
    path = write_workbook(tmp_path / "a.xlsx", cover=notes, blank=[], data=TABLE)
    assert read_table(path, id)["cases"].tolist() == [3, 4]


def test_one_of_several_tables_must_be_chosen(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", Men=TABLE, Women=TABLE[:2])
    with pytest.raises(InputError, match=r"'Men', 'Women'.*sheet="):
        read_table(path, "id")
    with pytest.raises(InputError, match="no sheet 'All'"):
        read_table(path, "id", sheet="All")
    assert len(read_table(path, "id", sheet="women")) == 1


@pytest.mark.parametrize(
    ("cell", "cause"), [(dt.date(2024, 1, 9), "spreadsheet"), ("#REF!", "#REF")]
)
def test_dates_and_errors_are_not_taken_for_counts_or_blanks(tmp_path, cell, cause):
    path = write_workbook(tmp_path / "a.xlsx", data=[*TABLE, [1005, cell]])
    with pytest.raises(InputError, match=cause):
        parse_counts(read_table(path, "id")["cases"])


def test_a_damaged_workbook(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", data=TABLE)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cannot be read as a spreadsheet"):
        read_table(path)


def test_a_merged_label_is_repeated_and_a_merged_count_refused(tmp_path):
    rows = [[], ["id", "sex", "cases"], [1001, "f", 3], [None, "m", 4]]
    path = write_workbook(tmp_path / "a.xlsx", data=rows)
    book = openpyxl.load_workbook(path)
    book["data"].merge_cells("A3:A4")
    book.save(path)
    assert read_table(path, "id")["id"].tolist() == ["1001", "1001"]
    book["data"].merge_cells("C3:C4")
    book.save(path)
    with pytest.raises(InputError, match="'3' in line 3 is merged"):
        read_table(path, "id")


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_formats(suffix):
    """A made-up table with a title and a note, written by SheetJS 0.18.5.

    The Excel files also have a hidden sheet, and the first id merged over two rows. In the
    OpenDocument file, the dates were then cut to plain days.
    """
    expected = {
        "id": ["01001", "01001", "León"],
        "week": pd.to_datetime(["2020-01-06", "2020-01-13", "2020-01-06"]),
        "cases": ["0", "<5", "1200"],
        "expected": [1.234, 2.5, None],
    }
    table = read_table(Path(__file__).with_name("workbooks") / f"deaths.{suffix}", "id")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_exact=True)
