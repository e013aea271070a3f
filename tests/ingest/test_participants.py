"""Missing-value codes, typos, summary rows and letter case in simulated participants files."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from ingest.writers import format_table, simulate_trials, write_text
from recogflow.connectivity.participants import join_scans, read_participants_as_text
from recogflow.design.groups import check_pooled_groups
from recogflow.errors import InputError
from recogflow.io.participants import read_participants
from recogflow.io.tables import write_table
from recogflow.papers.config import load_config
from recogflow.scoring.groups import assign_groups
from recogflow.scoring.study import load_study_data

IDS = [f"p{index}" for index in range(1, 9)]
SCORES = [16, 19, 22, 24, 25, 27, 30]
GROUPS = ["young"] * 4 + ["old"] * 3
TRIALS = {id: simulate_trials(seed, 30) for seed, id in enumerate(IDS)}


def parse_study(**keys):
    return load_config({"mst": [{"name": "s", "trials": "t.csv", **keys}]}).mst[0]


def create_table(**columns):
    return pd.DataFrame({"participant": IDS} | {n: list(map(str, v)) for n, v in columns.items()})


def read_column(name, values, **keys):
    return read_participants(create_table(**{name: values}), parse_study(**keys), IDS)


def get_suggested_keys(message, function, *arguments, **keys):
    """Return each config line in the error that the call must raise."""
    with pytest.raises(InputError, match=message) as error:
        function(*arguments, **keys)
    return [yaml.safe_load(line) for line in re.findall(r"`(\w+: [^`]+)`", str(error.value))]


@pytest.fixture
def load_participants(tmp_path):
    """Return people.tsv as the later stages read it."""

    def load_table(table, **keys):
        trials = write_text(tmp_path / "t.csv", format_table(TRIALS))
        study = load_study_data(parse_study(**keys), [str(trials)], table)
        write_table(study.participants, tmp_path / "people.tsv")
        return read_participants_as_text(tmp_path / "people.tsv")

    return load_table


def join_covariate(participants, name, categorical=()):
    behaviour = participants[["participant"]].assign(session="", ldi=0.5)
    scans = behaviour[["participant", "session"]].assign(files="f", problem="")
    joined = join_scans(participants, behaviour, scans, ["ldi"], [name], categorical)
    return joined.filter(like="covariate: ")


@pytest.mark.parametrize("code", [".", "-", "--", "NA", "n/a", "#N/A", "?", "Missing", "N.A."])
def test_text_code_is_no_value(code):
    table = create_table(group=[*GROUPS, code], age=[*SCORES, code], moca=[*SCORES, code])
    table = read_participants(table, parse_study(), IDS)
    assert table["group"].tolist() == [*GROUPS, ""]
    np.testing.assert_equal(table[["age", "moca"]].to_numpy().T, [[*SCORES, np.nan]] * 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *(("age", [*SCORES, code]) for code in (999, 99, 0, -1)),
        *(("group", [*GROUPS, code]) for code in (999, -99, "None")),
        ("group", [1, 1, 1, 1, 2, 2, 2, 9]),
    ],
)
def test_code_in_age_or_group_stops_until_declared(name, values):
    missing, real = get_suggested_keys(f"row 9, column '{name}'", read_column, name, values)
    column = read_column(name, values, **missing)[name].replace("", np.nan)
    assert column.isna().tolist() == [False] * 7 + [True]
    if values[-1] in (99, 9, "None"):
        assert read_column(name, values, **real)[name].replace("", np.nan).notna().all()


@pytest.mark.parametrize("code", [999, "999.0", 9999, 99, 888, -99, -9, -1])
def test_code_in_a_covariate_is_withheld_and_stops_only_its_analysis(load_participants, code):
    table = create_table(moca=[*SCORES, code], iq=range(95, 103))
    participants = load_participants(table)
    assert participants["moca"].iloc[-1] == ""
    assert f"row 9, column 'moca': '{code}'" in participants["moca_suspected_code"].iloc[-1]
    assert join_covariate(participants, "iq").iloc[:, 0].tolist() == list(range(95, 103))
    missing, real = get_suggested_keys(str(code), join_covariate, participants, "moca")
    for keys, expected in [(missing, np.nan), (real, float(code))] * (code == 999):
        values = join_covariate(load_participants(table, **keys), "moca").iloc[:, 0]
        np.testing.assert_equal(values.to_numpy(), [*SCORES, expected])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", [66, 70, 71, 72, 75, 77, 78, 99]),
        ("age", [0, 1, 1, 2, 3, 3, 4, 5]),
        ("score", [100, 100, 100, 100, 100, 100, 100, 99]),
        ("score", [99, 99, 98, 97, 99, 88, 99, 99]),
        ("steps", [310, 350, 380, 400, 420, 455, 480, 999]),
        ("change", [0, 1, 2, 2, 3, 5, 8, -1]),
        ("contrast", [1, 1, 1, 1, -1, -1, -1, -1]),
        ("group", ["none"] * 3 + ["drug"] * 5),
        ("carrier", ["+", "-"] * 4),
        ("genotype", ["AA", "Aa", "aa", "AA"] * 2),
        ("site", ["007", "A12", "101", "102"] * 2),
        ("room", ["101", "102", "103", "104", "105", "106", "107", "A12"]),
        ("dose", ["10", "20", "10", "placebo"] * 2),
        ("note", ["2", "left early", "tired", "", "", "", "", ""]),
    ],
)
def test_valid_column_is_unchanged(name, values):
    table = read_column(name, values)
    assert table[name].tolist() == values
    assert not table.columns.str.endswith("_suspected_code").any()


@pytest.mark.parametrize("typo", ["2o", "25 yrs", "1,5", "l2", "2..5", "twenty", "inf"])
def test_typo_in_a_numeric_column_stops_until_declared_text(typo):
    values = [*SCORES[:6], 2.5, typo]
    message = f"row [89], column 'moca': '({re.escape(typo)}|2.5)'"
    *_, keys = get_suggested_keys(message, read_column, "moca", values)
    assert read_column("moca", values, **keys)["moca"].tolist() == list(map(str, values))


def test_column_types_decide_between_numbers_and_categories(load_participants):
    table = read_column("score", ["08", *SCORES], column_types={"Score": "number"})
    assert table["score"].tolist() == [8, *SCORES]
    keys = {"column_types": {"site": "text"}}
    table = create_table(site=[1, 2, 3, 1] * 2, school=[f"{n} yrs" for n in range(10, 18)])
    participants = load_participants(table, **keys)
    assert join_covariate(participants, "site", parse_study(**keys).text_columns).shape == (8, 3)
    get_suggested_keys("needs numbers", join_covariate, participants, "school")


@pytest.mark.parametrize(
    "keys", [{"missing_values": {"mocha": [9]}}, {"factors": {"mocha": {"levels": [1]}}}]
)
def test_key_for_an_unknown_column_stops(load_participants, keys):
    get_suggested_keys("'mocha'", load_participants, create_table(moca=range(8)), **keys)


@pytest.mark.parametrize(
    ("name", "statistic"), [("Mean", "mean"), ("SD", "std"), ("Kokku", "sum"), ("", "mean")]
)
def test_summary_row_stops_and_can_be_dropped(name, statistic):
    ages = [*SCORES, 40]
    table = create_table(age=ages)
    table.loc[8] = name, f"{pd.Series(ages).agg(statistic):.1f}"
    keys, _ = get_suggested_keys("row 10.*is a total", read_participants, table, parse_study(), IDS)
    assert read_participants(table, parse_study(**keys), IDS)["age"].tolist() == ages


def test_participant_is_no_summary_row():
    table = pd.DataFrame({"participant": ["p1", "p2", "SD", "pilot"], "age": [20, 24, 30, 22]})
    assert len(read_participants(table, parse_study(), ["p1", "p2", "SD"])) == 4


def test_covariate_keeps_its_case_through_connectivity(load_participants):
    participants = load_participants(create_table(geno=["AA", "Aa", "aa", "AA"] * 2))
    assert join_covariate(participants, "geno").sum().tolist() == [4, 2, 2]


def test_groups_that_differ_in_case_stop_until_declared(load_participants):
    table = create_table(group=[*GROUPS, "Old"])
    merged, distinct = get_suggested_keys(r"'Old' \('p8'\)", load_participants, table)
    assert load_participants(table, **merged)["group"].tolist() == [*GROUPS, "old"]
    assert load_participants(table, **distinct)["group"].tolist() == [*GROUPS, "Old"]
    factors = {"group": {"levels": ["young", "old"]}}
    get_suggested_keys("differ only in case", load_participants, table, factors=factors)
    table = create_table(group=[*GROUPS, "olf"])
    get_suggested_keys("'olf'.*not among", load_participants, table, factors=factors)
    table, keys = create_table(group=[*GROUPS, ""]), {"group_ids": {"Old": ["p8"]}}
    get_suggested_keys("group_ids.*differ only in case", load_participants, table, **keys)


def test_groups_column_is_checked_for_case_and_codes(load_participants):
    genotypes = ["AA", "Aa", "aa", "AA"] * 2
    table = create_table(geno=genotypes, arm=[1, 2] * 3 + [1, 999])

    def load_groups(column, **keys):
        config = parse_study(groups={"column": column}, **keys)
        participants = load_participants(table, groups={"column": column}, **keys)
        return assign_groups(participants, config.groups, "s", config.group_levels).tolist()

    _, keys = get_suggested_keys("differ only in case", load_groups, "geno")
    assert load_groups("geno", **keys) == genotypes
    assert load_groups("geno", factors={"group": keys["factors"]["geno"]}) == genotypes
    get_suggested_keys("'999' looks like a code", load_groups, "arm")


def test_sessions_that_differ_in_case_stop_until_declared(tmp_path):
    text = format_table({"a,x": TRIALS["p1"], "a,X": TRIALS["p2"]})
    path = write_text(tmp_path / "t.csv", text.replace("participant,", "participant,session,"))
    _, keys = get_suggested_keys("t.csv, row 32", load_study_data, parse_study(), [str(path)])
    assert set(load_study_data(parse_study(**keys), [str(path)]).trials["session"]) == {"x", "X"}


def test_pooled_groups_that_differ_in_case_stop_until_declared():
    sample = pd.DataFrame({"study": ["a", "b"], "group": ["Old", "old"]})
    get_suggested_keys("differ only in case", check_pooled_groups, sample, [], "p")
    study = parse_study(factors={"group": {"levels": ["Old", "old"]}})
    check_pooled_groups(sample, [study.group_levels], "p")


@pytest.mark.parametrize(
    ("case", "column", "expected"),
    [
        ("missing_code_as_group", "group", {"young", "old", ""}),
        ("labels_differ_by_case", "geno", {"AA", "Aa", "aa"}),
        ("covariate_999", "moca", "people.csv, row 13, column 'moca': '999'"),
        ("covariate_typo", "moca", "people.csv, row 3, column 'moca': '2o'"),
    ],
)
def test_reported_file_is_read_or_stops(real_data, case, column, expected):
    if not (directory := real_data.parent / "cases" / "wrong" / case).exists():
        pytest.skip("the reported files are not here")

    def read_values():
        paths = [str(directory / "trials.csv")], directory / "people.csv"
        participants = load_study_data(parse_study(), *paths).participants
        join_covariate(participants, column)
        return set(participants[column])

    if isinstance(expected, str):
        get_suggested_keys(expected, read_values)
    else:
        assert read_values() == expected
