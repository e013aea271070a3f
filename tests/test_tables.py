import numpy as np
import pandas as pd
import pytest

from recogflow.io.atomic import write_file_atomically
from recogflow.io.tables import combine_provenance, read_table, write_table

SPECIAL_TEXTS = [
    "007",
    "NA",
    "None",
    "=1+1",
    "'=x",
    "'tis",
    "-3",
    "'-3",
    "-3+1",
    "@a",
    "Zoë",
    'a"b',
    "a\tb",
    "",
]


def test_text_and_numbers_round_trip_exactly(tmp_path):
    table = pd.DataFrame(
        {"id": SPECIAL_TEXTS, "=x": np.random.default_rng(1).normal(size=len(SPECIAL_TEXTS))}
    )
    write_table(table, tmp_path / "t.tsv")
    loaded = read_table(tmp_path / "t.tsv", {"id": str})
    assert loaded.to_dict("list") == table.to_dict("list")


def test_text_is_never_written_as_a_spreadsheet_formula(tmp_path):
    write_table(pd.DataFrame({"=id": ["=1+1", "@a", "+b"], "x": -1.5}), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "'=id\tx\n'=1+1\t-1.5\n'@a\t-1.5\n'+b\t-1.5\n"


def test_failed_write_keeps_the_previous_file(tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), write_file_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_one_simulated_input_makes_a_result_simulated():
    assert combine_provenance(["real", "simulated", "reconstructed"]) == "simulated"
