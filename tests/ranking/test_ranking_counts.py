"""Reading ranking data: every layout gives the same counts, and bad input a clear error."""

import io

import pandas as pd
import pytest

from recogflow.api import fit_ranking
from recogflow.config.ranking import RankingStudyConfig
from recogflow.errors import InputError
from recogflow.models.ranking.columns import list_count_columns
from recogflow.models.ranking.counts import read_counts

WIDE = """participant,condition,first_correct,second_correct,both_wrong,single_correct,single_wrong
007,Item,3,2,1,2,1
NA,Item,4,0,2,1,2
"""
LONG = """participant,condition,n_alternatives,rank,count
007,Item,4,1,3
007,Item,4,2,2
007,Item,4,3,0
007,Item,4,4,1
NA,Item,4,1,4
NA,Item,4,2,0
NA,Item,4,3,1
NA,Item,4,4,1
"""
EXPECTED = {"007": [3, 2, 1, 2, 1], "NA": [4, 0, 2, 1, 2], "pooled": [7, 2, 3, 3, 3]}


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **settings):
        study = RankingStudyConfig.parse_keys({"name": "test", **settings})
        (tmp_path / "counts.csv").write_bytes(text.encode(encoding))
        return read_counts(tmp_path / "counts.csv", study)

    return read_text


def get_tallies(table):
    rows = table.set_index("participant")[list_count_columns(table["choices"].max())]
    return {participant: list(row) for participant, row in rows.iterrows()}


def test_wide_counts_are_read_and_pooled(read_text):
    table = read_text(WIDE)
    assert get_tallies(table) == EXPECTED
    assert list(table["design"]) == ["4afc-2r-6-3", "4afc-2r-6-3", "4afc-2r-12-6"]


def test_spreadsheet_export_gives_same_counts(read_text):
    exported = "Our results\n\n" + WIDE.replace("first_correct", " First Correct").replace(",", ";")
    exported = exported.replace("NA;Item;4", "\nNA;ITEM ;4,0").replace("\n", "\r\n")
    table = read_text(exported, "utf-16", allow=["level_case"])
    assert get_tallies(table) == EXPECTED
    assert set(table["condition"]) == {"Item"}


def test_trial_rows_give_same_counts(read_text):
    trials = {"007": ("111224", "112"), "NA": ("111134", "132")}
    rows = [
        f"{participant},{rank},{choice_count}\n"
        for participant, sequences in trials.items()
        for choice_count, ranks in zip((2, 1), sequences, strict=True)
        for rank in ranks
    ]
    settings = {"alternatives": 4, "columns": {"participant": "Subject"}}
    assert (
        get_tallies(read_text("subject,rank,n_choices\n" + "".join(rows), **settings)) == EXPECTED
    )


def test_long_counts_keep_every_rank_by_default(read_text):
    assert get_tallies(read_text(LONG))["pooled"] == [7, 2, 1, 2, 0, 0]
    assert get_tallies(read_text(LONG, choices=4))["pooled"] == [7, 2, 1, 2, 0, 0]
    assert get_tallies(read_text(LONG, choices=2))["pooled"] == [7, 2, 3, 0, 0]


def test_missing_rank_is_zero_if_totals_match(read_text):
    assert get_tallies(read_text(LONG.replace("NA,Item,4,2,0\n", ""))) == get_tallies(
        read_text(LONG)
    )


def test_wide_layout_accepts_three_choices(read_text):
    text = "participant,first_correct,second_correct,third_correct,all_wrong\na,5,4,3,2\n"
    assert list(read_text(text, alternatives=5)["design"]) == ["5afc-3r-14-0"] * 2


def test_conditions_may_differ_in_alternatives(read_text):
    table = read_text(LONG + "a,Few,3,1,5\na,Few,3,2,2\na,Few,3,3,1\n").set_index("condition")
    assert set(table.loc["Few", "design"]) == {"3afc-2r-8-0"}
    assert list(table.loc["Few", "rank_later"]) == [1, 1]


def test_single_total_row_is_pooled_counts(read_text):
    table = read_text(WIDE.split("007")[0] + "all,Item,3,2,1,2,1\n")
    assert get_tallies(table) == {"pooled": [3, 2, 1, 2, 1]}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (
            WIDE.replace("4,0,2", "4,-1,2"),
            {},
            "row 3, column 'second_correct': '-1' is not a whole",
        ),
        (WIDE.replace("3,2,1", "3.5,2,1"), {}, "row 2, column 'first_correct': '3.5' is not"),
        (WIDE.replace("3,2,1", "inf,2,1"), {}, "row 2, column 'first_correct': 'inf' is not"),
        (WIDE.replace("3,2,1", "3.000,2,1"), {}, "row 2, column 'first_correct': this could be"),
        (WIDE.replace("3,2,1", ",2,1"), {}, "row 2, column 'first_correct': '' is not a number"),
        (WIDE.replace("both_wrong", "x"), {}, "header row has no column 'both_wrong'"),
        (WIDE.replace("second_correct", "x"), {}, "header row has no column 'second_correct'"),
        (WIDE.replace("single_wrong", "x"), {}, "header row has no column 'single_wrong'"),
        (WIDE.replace("participant", "x"), {}, "no column 'participant'"),
        (WIDE.replace("NA", "007"), {}, "row 2, 3, column 'participant': '007' has more than one"),
        (WIDE.replace("NA", "Total"), {}, "row 3, column 'participant': 'Total' is a total"),
        (WIDE.replace("007", "na"), {}, "row 3, column 'participant': 'NA' differs from another"),
        (
            WIDE.replace("4,0,2,1,2", "0,0,0,0,0"),
            {},
            "row 3, column 'participant': this participant",
        ),
        (WIDE.replace("4,0,2", "9999990,0,2"), {}, "over the limit of 10,000,000"),
        (WIDE, {"choices": 3}, "asks for 3 ranks, but the condition 'Item' records 2"),
        (LONG.replace("4,4,1\nNA", "4,5,1\nNA"), {}, "row 5, column 'rank': the rank is above"),
        (LONG.replace("4,2,2", "4,2,-2"), {}, "row 3, column 'count': '-2' is not a whole"),
        (LONG + "NA,Item,4,4,1\n", {}, "row 9, 10, column 'participant': 'NA' has more than one"),
        (LONG.removesuffix("NA,Item,4,4,1\n"), {}, "row 6, column 'rank': 'NA' has no row for"),
        (LONG.replace("count", "n"), {}, "header row has no column 'count'"),
        (LONG.replace("count", "n").replace("NA", "007"), {}, "has no column 'count'"),
        (LONG.replace("count", "n") + "NA,Item,4,4,1\n", {}, "has no column 'count'"),
        (
            LONG + "a,Many,5,1,9\na,Many,5,2,4\n",
            {},
            "no row with 5 alternatives has a rank above 2",
        ),
        (LONG.replace("n_alternatives", "k"), {}, "header row has no column 'n_alternatives'"),
        (LONG.replace("NA,Item,4", "NA,Item,5"), {}, "row 6, 7, 8, 9, column 'n_alternatives'"),
        (LONG.replace("Item,4", "Item,9"), {}, "'9' is not a whole number from 3 to 8"),
        (LONG, {"alternatives": 5}, "`alternatives` key says 5"),
        (LONG.replace("Item,4", "Item,6"), {}, "Set the study's `choices` key"),
    ],
)
def test_invalid_input_error_names_file_and_row(read_text, text, settings, message):
    with pytest.raises(InputError) as error:
        read_text(text, **settings)
    assert message in str(error.value)
    assert "counts.csv" in str(error.value)


def test_data_frame_gives_same_counts():
    frame = pd.read_csv(io.StringIO(WIDE), dtype={"participant": str}, keep_default_na=False)
    assert get_tallies(read_counts(frame, RankingStudyConfig(name="test"))) == EXPECTED


def test_fit_ranking_error_names_argument_and_row():
    frame = pd.DataFrame({"id": ["a", "b"], "first_correct": [3, -1], "second_correct": 2})
    with pytest.raises(InputError, match=r"^counts, row 3, column 'first_correct': '-1' is not"):
        fit_ranking(frame.assign(both_wrong=1), columns={"participant": "id"})
