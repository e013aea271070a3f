import csv
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ingest import writers
from ingest.writers import load_tables, simulate_trials, write_text
from recogflow.errors import InputError
from recogflow.io import files
from recogflow.io.files import read_sheet
from recogflow.io.mst.columns import TRIAL_COLUMNS


def format_csv(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def use_decimal_commas(rows):
    return [rows[0], *([cell.replace(".", ",") for cell in row] for row in rows[1:])]


def write_workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def convert_cell(cell):
    return float(cell) if cell.replace(".", "").isdigit() and cell[:2] != "00" else cell or None


ENCODERS = {
    "bom and crlf": lambda rows: format_csv(rows, end="\r\n").encode("utf-8-sig"),
    "old mac": lambda rows: format_csv(rows, end="\r").encode(),
    "no last newline": lambda rows: format_csv(rows).rstrip("\n").encode(),
    "european excel": lambda rows: format_csv(use_decimal_commas(rows), ";", "\r\n").encode(
        "cp1252"
    ),
    "e-prime": lambda rows: format_csv([["C:\\mst, all.emrg2"], *rows], "\t").encode("utf-16"),
    "utf-16 without bom": lambda rows: format_csv(rows, "\t").encode("utf-16-le"),
    "all quoted": lambda rows: format_csv(rows, ";", quoting=csv.QUOTE_ALL).encode(),
    "title": lambda rows: format_csv([["MST; participant data", "", ""], [], *rows]).encode(),
    "empty rows": lambda rows: format_csv(
        [*rows[:9], [], [""] * len(rows[0]), *rows[9:], []]
    ).encode(),
    "trailing comma": lambda rows: format_csv([[*row, ""] for row in rows]).encode(),
    "pasted together": lambda rows: format_csv([*rows[:9], rows[0], *rows[9:]]).encode(),
    "decomposed accents": lambda rows: unicodedata.normalize("NFD", format_csv(rows)).encode(),
    "case and spaces": lambda rows: format_csv(
        [
            [f" {name.upper().replace('_', ' ')} " for name in rows[0]],
            *([row[0], *(f" {cell.upper()} " for cell in row[1:])] for row in rows[1:]),
        ]
    ).encode(),
    "xlsx": None,
}


def write_encoded_table(encoding, rows, directory):
    if encoding == "xlsx":
        cells = [[convert_cell(cell) for cell in row] for row in rows]
        return write_workbook(directory / "t.xlsx", [["Notes"]], [["MST data"], [], *cells])
    (directory / "t.csv").write_bytes(ENCODERS[encoding](rows))
    return directory / "t.csv"


@pytest.mark.parametrize("encoding", ENCODERS)
def test_table_reader_is_invariant_to_encoding(tmp_path, encoding):
    participants = {
        "7": simulate_trials(4),
        "007": simulate_trials(1),
        "José": simulate_trials(3),
        "NA": simulate_trials(2),
    }
    participants = dict(sorted(participants.items()))
    rows = list(csv.reader(writers.format_table(participants).splitlines()))
    trials, _ = load_tables(write_encoded_table(encoding, rows, tmp_path), similar_ids="keep")
    assert {
        id: writers.extract_trials(rows) for id, rows in trials.groupby("participant")
    } == participants


@pytest.mark.parametrize("encoding", ENCODERS)
def test_experiment_6_trials_are_invariant_to_encoding(tmp_path, real_data, encoding):
    original = real_data / "wahlheim2022" / "mst_fmri_test.csv"
    rows = list(csv.reader(original.read_text("utf-8-sig").splitlines()))
    # In seconds, so that there are decimals to get wrong.
    rows[1:] = [[*row[:-1], str(int(row[-1]) / 1000)] for row in rows[1:]]
    actual, _ = load_tables(
        write_encoded_table(encoding, rows, tmp_path),
        **writers.EXPERIMENT_6_KEYS | {"rt_unit": "s"},
    )
    expected, _ = load_tables(original, **writers.EXPERIMENT_6_KEYS)
    columns = list(TRIAL_COLUMNS)
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_exact=True)


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,A\nA,1,0.25,-0.5\nB,0.25,1,NaN\n",
        "Person 1;;;\n\n;A;B;A\nA;1;0,25;-0,5\nB;0,25;1;\n",
        '"A"\t"B"\t"A"\n"A"\t1\t0.25\t-5e-1\n"B"\t0.25\t1\tNA\n',
    ],
)
def test_read_sheet_keeps_unnamed_and_duplicate_columns(tmp_path, text):
    sheet = read_sheet(write_text(tmp_path / "m.tsv", text))
    assert list(sheet.cells.columns) == ["", "A", "B", "A"]
    np.testing.assert_equal(
        sheet.parse_matrix([1, 2, 3]).to_numpy(), [[1, 0.25, -0.5], [0.25, 1, np.nan]]
    )
    assert not sheet.errors


def test_sheet_errors_give_file_line_numbers(tmp_path):
    sheet = read_sheet(
        write_text(tmp_path / "t.csv", 'title\n\na,b\n"two\nlines",1\n\nx,oops\n'), ["b"]
    )
    sheet.parse_numbers("b")
    with pytest.raises(InputError, match=r"t\.csv, row 7, column 'b': 'oops' is not a number"):
        sheet.raise_errors()


@pytest.mark.parametrize(
    "text",
    ['a,b\nx,"1,115"\n', "a;b\nx;1.115\ny;851\n", "a\tb\nx\t1,115\n", "a;b\nx;1.200\ny;27,5\n"],
)
def test_parse_numbers_rejects_ambiguous_thousands_separator(tmp_path, text):
    sheet = read_sheet(write_text(tmp_path / "t.csv", text), ["b"])
    sheet.parse_numbers("b")
    assert "thousands separator" in sheet.errors[0]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"\xef\xbb\xbf\r\n", "empty"),
        ("t.csv", b"a,b\n", "no rows"),
        ("t.csv", b"a,b\n1,2\n3", "row 3: 1 cells where the header has 2"),
        ("t.csv", b"a,b\n1,0,25\n", "row 2: 3 cells"),
        ("t.csv", b'a,b\n1,"2\n3,4\n', "row 2.*quotation mark"),
        ("t.csv", b"a,c\n1,2\n", "no column 'b'; the columns are 'a', 'c'"),
        ("t.csv", b"a,b,b\n1,2,3\n", "more than one column is named 'b'"),
        ("t.csv", "a,b\n1,2\n".encode("utf-16")[:-1], "damaged"),
        ("t.xls", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(range(256)), "Save it as CSV"),
        ("t.xlsx", b"PK\x03\x04cut", "damaged"),
    ],
)
def test_read_sheet_rejects_invalid_file(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / name, ["a", "b"])


def test_read_sheet_rejects_oversized_file(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as sparse:
        sparse.truncate(10**9)
    with pytest.raises(InputError, match="1000 MB is over the limit of 250 MB"):
        read_sheet(tmp_path / "t.csv")
    packed = write_workbook(tmp_path / "t.xlsx", [["a" * 1000 + str(i)] for i in range(200)])
    monkeypatch.setattr(files, "MAX_MEGABYTES", 2 * packed.stat().st_size / 1e6)
    with pytest.raises(InputError, match="over the limit"):
        read_sheet(packed)


def test_read_sheet_rejects_ambiguous_worksheets(tmp_path):
    with pytest.raises(InputError, match="could each be the table"):
        read_sheet(write_workbook(tmp_path / "t.xlsx", [["a"], [1]], [["a"], [2]]), ["a"])


def test_read_sheet_keeps_formatted_leading_zeros(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "participant", 7
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert read_sheet(tmp_path / "t.xlsx", ["participant"]).parse_ids("participant").tolist() == [
        "007"
    ]
