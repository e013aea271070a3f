from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from recogflow.io.tables import read_table
from recogflow.papers.banavar2024.scorecard import collect_banavar_numbers
from recogflow.papers.kellen2011.scorecard import collect_kellen_numbers
from recogflow.papers.scorecard.comparison import (
    KEY_COLUMNS,
    PRINTED_COLUMNS,
    Number,
    compare_numbers,
)
from recogflow.papers.scorecard.tolerances import check_agreement

PRINTED_DIRECTORY = Path(__file__).resolve().parents[2] / "resources" / "printed"
KELLEN, BANAVAR = (
    read_table(PRINTED_DIRECTORY / f"{n}.tsv", PRINTED_COLUMNS)
    for n in ("kellen2011", "banavar2024")
)
LDI = "Table 5: e6, ldi, median"


def get_status(printed, computed, item):
    return compare_numbers(printed, computed).set_index("item").loc[item, "status"]


def create_ldi(value, source):
    return Number("e6", "all", "ldi", "median", value, source)


def pivot_printed_values(printed, location):
    rows = printed[(printed["place"] == location) & printed["printed"].str.fullmatch(r"[-\d.]+")]
    return rows.astype({"printed": float}).pivot(
        index=KEY_COLUMNS[:3], columns=KEY_COLUMNS[3], values="printed"
    )


@pytest.mark.parametrize(
    ("kind", "printed", "inside", "outside"),
    [
        ("rounded", "0.30", 0.305, 0.3051),
        ("rounded", "693.5", 693.5, 694),
        ("rounded", "23", 22.5, 22.4),
        ("rounded", "<0.001", 0.0009, 0.001),
        ("rounded", ">0.05", 0.05, 0.049),
        ("count", "0", 0, 1),
        ("penalty", "2.679", 2.6795, 2.6805),
        ("estimate", "2.97", 2.965, float("inf")),
        ("posterior tau", "-0.31", -0.24, 0.31),
        ("posterior p", "0.03", 0.045, 0.055),
        ("posterior p", "0.64", 0.3, 0.1),
        ("posterior p", "0.002", 0.001, 0.0),
        ("posterior interval", "-0.05", -0.01, 0.01),
        ("posterior rank sum", "794", 820, 830),
    ],
)
def test_each_kind_of_number_has_its_tolerance(kind, printed, inside, outside):
    assert check_agreement(kind, printed, inside)[0]
    assert not check_agreement(kind, printed, outside)[0]


@pytest.mark.parametrize("printed", [KELLEN, BANAVAR])
@pytest.mark.parametrize("source", ["real", "simulated"])
def test_printed_values_match_only_from_real_data(printed, source):
    legible = printed["printed"].str.fullmatch(r"[-\d.]+")
    rows = printed[legible].drop_duplicates(KEY_COLUMNS).itertuples()
    computed = [
        Number(*(getattr(r, key) for key in KEY_COLUMNS), float(r.printed), source) for r in rows
    ]
    scorecard = compare_numbers(printed, computed)
    assert scorecard["item"].is_unique
    expected = "matches" if source == "real" else "needs data"
    assert set(scorecard.loc[legible, "status"]) == {expected}


def test_run_without_the_papers_data_needs_data_throughout():
    scorecard = compare_numbers(BANAVAR, [create_ldi(float("nan"), "real")])
    assert set(zip(scorecard["status"], scorecard["source"], strict=True)) == {
        ("needs data", "none")
    }


def test_real_data_take_precedence_over_simulated_in_any_order():
    candidates = [create_ldi(0.17, "simulated"), create_ldi(0.4, "real")]
    assert (
        get_status(BANAVAR, candidates, LDI)
        == get_status(BANAVAR, candidates[::-1], LDI)
        == "differs"
    )


@pytest.mark.parametrize(("participant_count", "expected"), [(62, "matches"), (40, "needs data")])
def test_sample_of_another_size_cannot_match(participant_count, expected):
    computed = [
        create_ldi(0.17, "real"),
        Number("e6", "all", "people", "n", participant_count, "real"),
    ]
    assert get_status(BANAVAR, computed, LDI) == expected


def test_illegible_digit_is_not_compared():
    computed = [Number("e4", "all", "accuracy_lure", "median", 0.44, "real")]
    assert get_status(BANAVAR, computed, "Table 2: e4, accuracy_lure, median") == "needs data"


@pytest.mark.parametrize(
    ("source", "g2", "expected"),
    [
        ("reconstructed", 97.72, "needs data"),
        ("reconstructed", 99.0, "differs"),
        ("real", 97.72, "matches"),
    ],
)
def test_counts_solved_from_a_g2_can_contradict_but_not_confirm_it(source, g2, expected):
    row = {"condition": "Pair", "level": "pooled", "model": "EVSDT", "source": source}
    table = pd.DataFrame([row | {"g2": g2, "df": 2, "p": 0.0, "log_normalizer": 4.0}])
    computed = collect_kellen_numbers([("comparison", table)])
    assert get_status(KELLEN, computed, "Table 2: Pair, pooled, EVSDT, g2") == expected


def test_total_counts_retested_participants_once_and_combines_provenance():
    sizes = {"e1": 53, "e2": 46, "e3": 81, "e4": 53, "e5": 177, "e6": 62, "e7a": 47, "e7b": 47}
    for stand_in, expected in (("e7b", "matches"), ("e2", "needs data")):
        sources = dict.fromkeys(sizes, "real") | {stand_in: "simulated"}
        samples = [
            (name, "sample", pd.DataFrame({"age": [20] * n, "group": "", "source": sources[name]}))
            for name, n in sizes.items()
        ]
        assert (
            get_status(BANAVAR, collect_banavar_numbers(samples), "Abstract: people, n") == expected
        )


def test_printed_summed_nml_is_g2_plus_forty_penalties():
    table = pivot_printed_values(KELLEN, "Table 2")
    summed = table.dropna(subset="g2 + ln S").droplevel("group")
    penalty = table["log_normalizer"].dropna().droplevel("group")
    residuals = summed["g2 + ln S"] - summed["g2"] - 40 * penalty
    assert len(residuals) == 24
    assert (residuals.abs() <= 40 * 0.0005 + 0.01).all()


@pytest.mark.parametrize(
    ("location", "sizes"), [("Table 6", {"e5": 98, "e6": 34}), ("Table 7", {"e5": 79, "e6": 28})]
)
def test_printed_taus_and_p_values_are_consistent(location, sizes):
    table = pivot_printed_values(BANAVAR, location).dropna()
    n = table.index.get_level_values("study").map(sizes).to_numpy()
    error = (2 * (2 * n + 5) / (9 * n * (n - 1))) ** 0.5
    assert len(table) >= 14
    # Rounding tau and p to two decimals, and ties, account for this much.
    assert (stats.norm.isf(table["p"] / 2) * error - table["tau"].abs()).abs().max() < 0.025
