import gzip

import pandas as pd
import pytest

from spatialepi import InputError, read_table
from tests.table_files import read_text

CLEAN = pd.DataFrame(
    {
        "id": ["01001", "NA", "Doña Ana"],
        "cases": [3, 0, 1200],
        "tasa de año": [1.5, None, 1234.25],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(("delimiter", "ending"), [(",", "\n"), ("\t", "\r\n"), (";", "\r")])
def test_encodings_delimiters_and_line_endings(tmp_path, encoding, delimiter, ending):
    text = CLEAN.to_csv(index=False, sep=delimiter, lineterminator=ending)
    pd.testing.assert_frame_equal(read_text(tmp_path, text, saved_as=encoding), CLEAN)


def test_another_encoding_can_be_named(tmp_path):
    table = read_text(tmp_path, "id,n\nŁódź,1\n", saved_as="cp1250", encoding="cp1250")
    assert table["id"].tolist() == ["Łódź"]


def test_an_accent_far_into_a_windows_file(tmp_path):
    table = read_text(tmp_path, "id,n\n" + "Kent,1\n" * 50_000 + "Môn,2\n", saved_as="cp1252")
    assert table["id"].iloc[-1] == "Môn"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["Kent", "Môn"])
def test_the_end_of_file_mark_of_dos(tmp_path, encoding, name):
    table = read_text(tmp_path, f"id,n\n{name},1\n\x1a", saved_as=encoding)
    assert table["id"].tolist() == [name]


def test_compressed_text(tmp_path):
    (tmp_path / "cases.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    pd.testing.assert_frame_equal(read_table(tmp_path / "cases.csv.gz", "id"), CLEAN)


def test_spaces_and_case_around_names_and_cells(tmp_path):
    text = ' ID , cases , "tasa  de año"\n01001 , 3, 1.5\n NA,0,\n"Doña Ana", "1,200", 1234.25\n'
    pd.testing.assert_frame_equal(read_text(tmp_path, text), CLEAN)


def test_an_area_called_na_is_kept_even_if_no_id_is_named(tmp_path):
    pd.testing.assert_frame_equal(read_text(tmp_path, TEXT, None), CLEAN)


def test_quoted_cells_keep_their_delimiters_and_line_breaks(tmp_path):
    table = read_text(tmp_path, 'id,name,n\na,"St ""A"", North\nside",1\nb,5" pipe,2\n')
    assert table["name"].tolist() == ['St "A", North\nside', '5" pipe']


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (",,\n,,\n", "empty"),
        ("id,cases\n", "no rows of data"),
        ("\0\1\2\3\4" * 9, "not a table"),
        ("area,cases\na,1\n", "no id column 'id'.*'area', 'cases'"),
        ('id,n,name\na,1,"North\nb,2,South\nc,3,East\n', "line 2.*quotation"),
        ('id,name,n\na,"North,1\nb,South,2\nc,East,3\n', "line 2.*quotation"),
        ('id,name,n\na,"North,1\nb,South,2\nc,"East,3\n', "line 2.*quotation"),
        ("id,age,n\na,5-Sep,1\na,Oct-14,2\na,15-19,3\n", "'age'.*spreadsheet"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"cases.csv.*{cause}"):
        read_text(tmp_path, text)


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_paths_that_are_not_files(tmp_path, name):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / name)


def test_reference_tables_read_as_pandas_reads_them(reference):
    for name in (
        "georgia_mortality/data.csv",
        "ohio_lung/strata.csv",
        "pennsylvania_lung/strata.csv",
    ):
        expected = pd.read_csv(reference / name, dtype={"id": str})
        pd.testing.assert_frame_equal(read_table(reference / name, "id"), expected)


def test_an_accent_far_down_a_windows_file(tmp_path):
    rows = "".join(f"area{k},{k % 7}\n" for k in range(30_000))
    table = read_text(tmp_path, f"id,cases\n{rows}León,1\n", saved_as="cp1252")
    assert table["id"].iloc[-1] == "León"
