"""Totals, missing-value codes and other column names in simulated ranking tables."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from recogflow.api import fit_ranking
from recogflow.config.ranking import RankingStudyConfig
from recogflow.errors import InputError
from recogflow.models.ranking.counts import read_counts

OUTCOMES = ["first_correct", "second_correct", "both_wrong"]
RANKS = ["rank_1", "rank_2", "rank_later"]


def simulate_wide(participant_count=6, trial_count=60, shares=(0.6, 0.2, 0.2), seed=1, **columns):
    counts = np.random.default_rng(seed).multinomial(trial_count, shares, participant_count)
    ids = [f"p{index + 1}" for index in range(participant_count)]
    return pd.DataFrame(
        {"participant": ids, **columns, **dict(zip(OUTCOMES, counts.T, strict=True))}
    )


def simulate_conditions(name="condition"):
    strong = simulate_wide(shares=(0.8, 0.1, 0.1), seed=2, **{name: "strong"})
    return pd.concat([simulate_wide(**{name: "weak"}), strong], ignore_index=True)


def convert_to_long(wide):
    table = wide.rename(columns=dict(zip(OUTCOMES, (1, 2, 3), strict=True)))
    table = table.melt(wide.columns.drop(OUTCOMES), var_name="rank", value_name="count")
    return table.assign(n_alternatives=3)


def convert_to_trials(wide):
    table = convert_to_long(wide)
    trials = table.loc[table.index.repeat(table.pop("count"))].sample(frac=1, random_state=1)
    return trials.reset_index(drop=True)


def append_row(table, participant, values, **cells):
    row = {"participant": participant, **cells, **dict(zip(OUTCOMES, values, strict=True))}
    return pd.concat([table, pd.DataFrame([row])], ignore_index=True)


def read_table(table, **keys):
    return read_counts(table, RankingStudyConfig.parse_keys({"name": "r", **keys}))


def read_pooled(table, **keys):
    counts = read_table(table, **keys).query("participant == 'pooled'")
    return dict(zip(counts["condition"], counts[RANKS].to_numpy().tolist(), strict=True))


def sum_counts(wide, by=None):
    groups = wide.groupby(by or (lambda _: "all"))
    return {name: rows[OUTCOMES].sum().tolist() for name, rows in groups}


def get_suggested_keys(table, message, **keys):
    """Return each config line in the error that reading ``table`` must raise."""
    with pytest.raises(InputError, match=message) as error:
        read_table(table, **keys)
    return [yaml.safe_load(line) for line in re.findall(r"`(\w+: [^`]+)`", str(error.value))]


@pytest.mark.parametrize("layout", [pd.DataFrame, convert_to_long])
@pytest.mark.parametrize("name", ["Grand Total", "Gesamt", "All (n = 6)", "", "Kokku", "99", "p7"])
def test_total_row_stops_and_can_be_dropped(layout, name):
    wide = simulate_wide()
    table = layout(append_row(wide, name, wide[OUTCOMES].sum()))
    drop, _ = get_suggested_keys(table, "is a total")
    assert read_pooled(table, **drop) == sum_counts(wide)


@pytest.mark.parametrize("name", ["Mean", "M", "Keskiarvo"])
def test_rounded_mean_row_is_found_beside_a_total(name):
    wide = simulate_wide()
    table = append_row(wide, name, wide[OUTCOMES].mean().round())
    table = append_row(table, "Kokku", wide[OUTCOMES].sum())
    assert read_pooled(table, summary_rows="drop") == sum_counts(wide)


@pytest.mark.parametrize("layout", [pd.DataFrame, convert_to_long])
def test_totals_within_and_over_conditions_are_dropped(layout):
    table = wide = simulate_conditions()
    for condition, counts in sum_counts(wide, "condition").items():
        table = append_row(table, "Kokku", counts, condition=condition)
    table = append_row(table, "x", wide[OUTCOMES].sum(), condition="both")
    assert read_pooled(layout(table), summary_rows="drop") == sum_counts(wide, "condition")


def test_subtotals_of_blocks_of_rows_are_dropped():
    wide = simulate_wide()
    blocks = {"noored": wide[:3], "vanad": wide[3:]}
    table = pd.concat(append_row(b, name, b[OUTCOMES].sum()) for name, b in blocks.items())
    assert read_pooled(table, summary_rows="drop") == sum_counts(wide)


@pytest.mark.parametrize(
    "ids", [["p1", "p2", "p3"], ["1", "2", "3", "4"], ["Max", "SD", "Sumner"], ["all1", "all2"]]
)
def test_participant_who_equals_a_sum_in_a_small_table_is_kept(ids):
    wide = simulate_wide(len(ids) - 1)
    table = append_row(wide, "", wide[OUTCOMES].sum()).assign(participant=ids)
    assert read_pooled(table) == sum_counts(table)


def test_participant_named_like_a_total_can_be_kept():
    table = append_row(simulate_wide(), "Sum", [30, 20, 10])
    _, keep = get_suggested_keys(table, "row 8.*'Sum'")
    assert read_pooled(table, **keep) == sum_counts(table)


def test_table_of_pooled_counts_is_read():
    table = simulate_conditions().groupby("condition", as_index=False).sum()
    table = append_row(table, "", table[OUTCOMES].sum(), condition="both")
    counts = read_table(table.assign(participant="Grand total"))
    assert counts["participant"].tolist() == ["pooled"] * 3


@pytest.mark.parametrize("layout", [pd.DataFrame, convert_to_long])
@pytest.mark.parametrize(
    "counts",
    [[999] * 3, [30, 9999, 10], [99, 12, 9], [40, 8, 99], [88] * 3, [-99, 1, 1], [".", 1, 1]],
)
def test_missing_code_stops_and_can_be_declared(layout, counts):
    wide = simulate_wide()
    table = layout(append_row(wide, "p7", counts))
    keys = get_suggested_keys(table, "missing_values")[0]
    assert read_pooled(table, **keys) == sum_counts(wide)


def test_suspected_count_can_be_declared_real():
    table = append_row(simulate_wide(), "p7", [999, 300, 200])
    _, keys = get_suggested_keys(table, "row 8, column 'first_correct': '999'")
    assert read_pooled(table, **keys) == sum_counts(table)


@pytest.mark.parametrize(
    ("trial_count", "counts"), [(600, [999, 200, 150]), (100, [99, 1, 0]), (60, [88, 20, 12])]
)
def test_plausible_count_that_equals_a_code_is_kept(trial_count, counts):
    table = append_row(simulate_wide(trial_count=trial_count), "p7", counts)
    assert read_pooled(table) == sum_counts(table)


@pytest.mark.parametrize(
    "column",
    [{"alternatives": 3}, {"n_alt": 3}, {"AFC": "3AFC"}, {"set_size": 3}, {"n.options": 3}],
)
def test_alternatives_are_read_under_other_names(column):
    assert set(read_table(simulate_wide(**column))["n_alternatives"]) == {3}


def test_fit_ranking_uses_the_alternatives_column():
    table = append_row(pd.DataFrame(), "p1", [8, 2, 2], alternatives=3)
    fit = fit_ranking(table).set_index(["participant", "model"]).loc["p1", "1HTM"]
    # P(first) = Do + (1 - Do) / 3 = 8 / 12.
    assert (fit["Do"], fit["g2"]) == pytest.approx((0.5, 0), abs=1e-6)


@pytest.mark.parametrize("column", [{"k": 3}, {"Auswahl": 3}, {"task": "3AFC"}, {"n_lures": 2}])
def test_possible_alternatives_column_stops_until_declared(column):
    table = simulate_wide(**column)
    get_suggested_keys(table, "number of alternatives")
    assert set(read_table(table, alternatives=3)["n_alternatives"]) == {3}


def test_unrelated_columns_are_ignored():
    wide = simulate_wide(session=3, age=5, set_size=40, n=60, site=list("aaabbb"))
    assert set(read_table(wide)["design"]) == {"4afc-2r-60-0", "4afc-2r-360-0"}
    trials = convert_to_trials(simulate_wide())
    rng, number = np.random.default_rng(3), trials.groupby("participant").cumcount()
    trials = trials.assign(n=number, freq=rng.integers(1, 9, len(trials)), block=number // 10)
    trials = trials.assign(hand=number % 2, item=number % 10, hit=trials["rank"] == 1)
    assert read_pooled(trials) == sum_counts(wide)


@pytest.mark.parametrize("count", ["n", "Freq", "wie_oft"])
@pytest.mark.parametrize("condition", ["strength", "Staerke"])
def test_unread_count_and_condition_columns_stop_with_their_line(count, condition):
    wide = simulate_conditions(condition)
    table = convert_to_long(wide).rename(columns={"count": count})
    keys, _ = get_suggested_keys(table, "seems to be 'count'")
    assert read_pooled(table, **keys) == sum_counts(wide, condition)


@pytest.mark.parametrize("layout", [pd.DataFrame, convert_to_long, convert_to_trials])
def test_unread_condition_column_stops_with_its_line(layout):
    wide = simulate_conditions("Staerke")
    keys, _ = get_suggested_keys(layout(wide), "'Staerke' seems to be 'condition'")
    assert read_pooled(layout(wide), **keys) == sum_counts(wide, "Staerke")


def test_null_condition_pools_the_trials():
    wide = simulate_conditions("strength")
    _, keys = get_suggested_keys(convert_to_trials(wide), "'condition'")
    assert read_pooled(convert_to_trials(wide), **keys) == sum_counts(wide)


def test_unambiguous_names_are_read():
    wide = simulate_conditions("Cond")
    names = {"participant": "Subject", "rank": "target_rank", "n_alternatives": "nAFC"}
    assert read_pooled(convert_to_trials(wide).rename(columns=names)) == sum_counts(wide, "Cond")


def test_unread_outcome_column_stops_with_its_line():
    table = simulate_wide(third=5).rename(columns={"both_wrong": "all_wrong"})
    keys, _ = get_suggested_keys(table, "'third' seems to be 'third_correct'")
    assert read_table(table, **keys)["design"][0] == "4afc-3r-65-0"


def test_ranks_from_zero_stop_until_declared():
    wide = simulate_wide()
    table = convert_to_trials(wide).assign(rank=lambda table: table["rank"] - 1)
    keys, _ = get_suggested_keys(table, "the rank is 0")
    assert read_pooled(table, **keys) == sum_counts(wide)


def test_proportions_and_percentages_stop():
    table = simulate_wide(n_trials=60)
    get_suggested_keys(table.assign(**(table[OUTCOMES] / 60)), "proportions")
    table = table.assign(**(table[OUTCOMES] / 0.6).round())
    (keys,) = get_suggested_keys(table, "percentages")
    assert read_pooled(table, **keys) == sum_counts(table)


def test_conditions_that_differ_in_case_stop_until_declared():
    wide = simulate_conditions().replace({"weak": "AA", "strong": "Aa"})
    _, keys = get_suggested_keys(wide, "differ only in case")
    assert read_pooled(wide, **keys) == sum_counts(wide, "condition")
    assert list(read_pooled(wide, factors={"condition": {"levels": ["Aa", "AA"]}})) == ["Aa", "AA"]


@pytest.mark.parametrize("spelling", ["weak.", "we ak", "\uff57\uff45\uff41\uff4b"])
def test_conditions_that_differ_in_typography_are_one(spelling):
    wide = simulate_conditions()
    table = wide.assign(condition=[spelling, *wide["condition"][1:]])
    assert read_pooled(table) == sum_counts(wide, "condition")


def test_missing_code_is_no_condition():
    wide = simulate_conditions()
    table = append_row(wide, "p9", [30, 20, 10], condition=".")
    keys, _ = get_suggested_keys(table, "stands for a missing value")
    assert read_pooled(table, **keys) == sum_counts(wide, "condition")


@pytest.mark.parametrize(
    ("case", "message", "designs"),
    [
        ("ranking_grand_total", "'Grand Total'", ["4afc-2r-180-0"]),
        ("ranking_999", "'999'", ["4afc-2r-180-0"]),
        ("ranking_count_column", "'n' seems.*'strength' seems", ["4afc-3r-60-0"] * 4),
        ("ranking_alternatives_column", None, ["3afc-2r-120-0"]),
    ],
)
def test_reported_table_gives_the_right_design(real_data, case, message, designs):
    if not (path := real_data.parent / "cases" / "wrong" / case / "counts.csv").exists():
        pytest.skip("the reported tables are not here")
    keys = get_suggested_keys(path, message)[0] if message else {}
    assert read_table(path, **keys).query("participant == 'pooled'")["design"].tolist() == designs


@pytest.mark.parametrize("convert", [pd.DataFrame, convert_to_long, convert_to_trials])
@pytest.mark.parametrize("columns", [{}, {"condition": "weak"}])
def test_group_column_stops_until_it_is_split_or_pooled(convert, columns):
    wide = simulate_wide(group=["older", "younger"] * 3, **columns)

    def read_totals(**keys):
        counts = read_counts(convert(wide), RankingStudyConfig.parse_keys({"name": "s", **keys}))
        return counts[~counts["participant"].isin(wide["participant"])].set_index("condition")

    with pytest.raises(InputError, match=r"{group: 'group'}`.*`columns: {group: null}`"):
        read_totals()
    older = read_totals(columns={"group": "group"}).loc[" ".join(["older", *columns.values()])]
    assert older["rank_1"] == wide["first_correct"][::2].sum()
    assert read_totals(columns={"group": None})["rank_1"].tolist() == [wide["first_correct"].sum()]


@pytest.mark.parametrize("convert", [convert_to_long, convert_to_trials])
@pytest.mark.parametrize("first_rank", [0, 1])
def test_reversed_ranks_stop_until_declared(convert, first_rank):
    wide = simulate_wide()
    table = convert(wide).assign(rank=lambda rows: 3 + first_rank - rows["rank"])

    def read_first_counts(**keys):
        study = RankingStudyConfig.parse_keys({"name": "s", "first_rank": first_rank, **keys})
        return read_counts(table, study).set_index("participant")["rank_1"][wide["participant"]]

    with pytest.raises(InputError, match="reversed_ranks: true"):
        read_first_counts()
    assert read_first_counts(reversed_ranks=True).tolist() == wide["first_correct"].tolist()
    assert read_first_counts(reversed_ranks=False).tolist() == wide["both_wrong"].tolist()
