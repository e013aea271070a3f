"""Find what is not a participant's count in a ranking table: totals, codes, reversed ranks."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from recogflow.config.ranking import OUTCOME_ROLES, RankingStudyConfig
from recogflow.errors import format_values
from recogflow.io.levels import format_config_list
from recogflow.io.missing_codes import find_numeric_codes, is_numeric_code, match_codes
from recogflow.io.sheet import Sheet, normalize_header, parse_number
from recogflow.io.summary_rows import apply_summary_action, find_summary_rows, is_total_name

# A participant's number of trials is ordinary up to this multiple of the others' largest.
MAX_TOTAL_RATIO = 1.25
# The one-sided binomial p below which ranks are taken to be reversed.
REVERSAL_P = 0.01


def screen_rows(
    sheet: Sheet, unread: pd.DataFrame, conditions: pd.Series, study: RankingStudyConfig
) -> None:
    """Drop the rows that the config declares missing or summary, and record errors for the rest.

    Parameters
    ----------
    sheet, unread
        The results of `read_roles`.
    conditions
        Each row's condition.
    """
    roles = dict(zip(sheet.header, sheet.cells.columns, strict=True))
    by_name = sheet.match_keys(study.missing_values, {*roles, *roles.values()}, "missing_values")
    codes = {roles.get(name, name): values for name, values in by_name.items()}
    keys = pd.DataFrame({"condition": conditions, "participant": sheet.cells["participant"]})
    for role, values in codes.items():
        is_missing = match_codes(sheet.cells[role], values)
        if role in ("count", *OUTCOME_ROLES):
            # The other counts of that participant and condition are then incomplete.
            is_missing = is_missing.groupby([keys["condition"], keys["participant"]]).transform(
                "any"
            )
        sheet.cells = sheet.cells[~is_missing]
    if "rank" in sheet.cells:
        is_total = sheet.cells["rank"].map(is_total_name).astype(bool)
        apply_summary_action(sheet, is_total, "rank", study.summary_rows)
    counts = _list_counts(sheet, keys)
    is_summary = _find_summaries(counts, keys.loc[sheet.cells.index])
    apply_summary_action(sheet, is_summary, "participant", study.summary_rows)
    if sheet.cells.empty:
        sheet.errors.append(f"{sheet.name}: `missing_values` and `summary_rows` leave no rows.")
    counts = counts[counts["line"].isin(sheet.cells.index)]
    _check_codes(sheet, counts, codes)
    if "percentages" not in study.allow:
        _check_percentages(sheet, counts, unread)
    sheet.raise_errors()


def check_rank_order(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Record an error if the last rank is more frequent than guessing allows beside the first.

    ``rows`` has ``condition``, ``n_alternatives``, ``choices``, ``rank`` and ``count``.
    """
    is_end = {"first": rows["rank"] == 1, "last": rows["rank"] == rows["n_alternatives"]}
    counts = pd.DataFrame({name: rows["count"] * mask for name, mask in is_end.items()})
    counts = counts.groupby(rows["condition"], sort=False).sum()
    # The last rank may stand for every alternative that was not chosen.
    pooled = (rows["n_alternatives"] - rows["choices"]).groupby(rows["condition"], sort=False).max()
    p = bdtrc(counts["last"] - 1, counts.sum(axis=1), pooled / (pooled + 1))
    for condition, (first, last) in counts[p < REVERSAL_P][:1].iterrows():
        sheet.errors.append(
            f"{sheet.name}, column 'rank': in the condition {format_values([condition])} the "
            f"studied item is ranked last on {last} trials and first on {first}. If a first choice "
            "has the highest rank, set `reversed_ranks: true`. If not, set `reversed_ranks: false`."
        )


def _list_counts(sheet: Sheet, keys: pd.DataFrame) -> pd.DataFrame:
    """List each count with its ``keys``, ``line``, ``column`` and ``outcome``. Trials have none."""
    is_long = "rank" in sheet.cells
    cells = sheet.cells.filter(["count"] if is_long else OUTCOME_ROLES).rename_axis("line")
    counts = (
        cells.reset_index().melt("line", var_name="column", value_name="text").join(keys, "line")
    )
    outcomes = sheet.cells.filter(["rank", "n_choices"]).add(" ").sum(axis=1)
    return counts.assign(
        value=counts["text"].map(parse_number).astype(float),
        outcome=counts["line"].map(outcomes) if is_long else counts["column"],
    )


def _find_summaries(counts: pd.DataFrame, keys: pd.DataFrame) -> pd.Series:
    """Mark the rows of ``keys`` that summarise their condition, or all the other conditions."""
    index = pd.MultiIndex.from_frame(keys)
    sums = counts.groupby([*keys, "outcome"])["value"].sum(min_count=1)
    table = sums.unstack().reindex(index.unique())
    is_summary = pd.Series(False, table.index)
    for _, rows in table.groupby("condition", sort=False):
        if len(rows) > 1:
            is_summary[rows.index] = find_summary_rows(rows.droplevel("condition"))
    names = table.index.to_frame()
    is_pooled = names["participant"].map(lambda name: name == "" or is_total_name(name))
    totals = table[~is_summary].groupby("condition").sum()
    if len(totals) > 1 and table.shape[1] > 1 and not is_pooled.all():
        is_sum = pd.Series(np.isclose(2 * totals, totals.sum()).all(axis=1), totals.index)
        is_summary |= names["condition"].isin(totals.index[is_sum]) & (
            is_pooled | (len(totals) > 2)
        )
    is_summary |= is_pooled & (names["condition"] == "") & (names["participant"] != "")
    return is_summary.reindex(index).set_axis(keys.index)


def _check_codes(sheet: Sheet, counts: pd.DataFrame, declared: dict[str, Any]) -> None:
    """Record an error for counts such as 999 that give a participant far too many trials."""
    counts = counts.assign(is_code=(counts["value"] > 9) & counts["value"].map(is_numeric_code))
    counts["is_code"] &= ~counts["column"].isin(declared)
    suspects = []
    for _, part in counts.groupby("condition", sort=False):
        participants = part.groupby("participant")
        totals, code_counts = (participants[c].transform("sum") for c in ("value", "is_code"))
        others, other_totals = part[code_counts == 0], totals[code_counts == 0]
        is_candidate = part["is_code"] & ~(totals <= MAX_TOTAL_RATIO * other_totals.max())
        outcome_ranges = others.groupby("outcome")["value"].agg(["min", "max"])
        for index, cell in part[is_candidate].groupby(["participant", "value"]):
            code = index[1]
            ranges = outcome_ranges.reindex(cell["outcome"]).dropna().to_numpy()
            is_outlying = any(code in find_numeric_codes(pd.Series([*r, code])) for r in ranges)
            if code == 99:
                is_outlying |= other_totals.nunique() == 1 and code > 0.9 * other_totals.max()
            else:
                is_outlying &= code > 2 * other_totals.max()
            if is_outlying or len(cell) > 1 + others.empty:
                suspects.append(cell)
    if suspects:
        cells = pd.concat(suspects)
        codes = cells.groupby("column", sort=False)["value"].unique()
        missing = {str(column): list(map(int, values)) for column, values in codes.items()}
        real: dict[str, Any] = {column: [] for column in missing}
        lines = [
            ", ".join(f"{column}: {format_config_list(values)}" for column, values in keys.items())
            for keys in (declared | missing, declared | real)
        ]
        message = (
            f"{format_values(cells['text'].unique())} looks like a code for a missing value, since "
            f"it gives {format_values(cells['participant'].unique())} far more trials than the "
            f"others. To exclude such participants from the condition, set `missing_values: "
            f"{{{lines[0]}}}`. If the counts are real, set `missing_values: {{{lines[1]}}}`."
        )
        sheet.add_error(cells["line"].unique(), "', '".join(codes.index), message)


def _check_percentages(sheet: Sheet, counts: pd.DataFrame, unread: pd.DataFrame) -> None:
    """Record an error for proportions, and for percentages that have been rounded to integers."""
    counts = counts[~counts["column"].str.startswith("single")]
    keys = [counts["condition"], counts["participant"]]
    totals = counts["value"].groupby(keys).transform("sum")
    if counts.empty or not (totals.between(0.97, 1.03) | totals.between(98, 102)).all():
        return
    fix = "The fits need the number of trials with each outcome, so give those counts."
    if (counts["value"].dropna() % 1 != 0).any():
        sheet.errors.append(f"{sheet.name}: the counts are proportions or percentages. {fix}")
        return
    evidence = [f"the header {h!r}" for h in sheet.header if re.search("(?i)%|perc|pct", h)]
    if totals.min() < 100 < totals.max():
        evidence.append("the rounding of their sums")
    for name in unread:
        if re.fullmatch(r"n|n?(total)?trials|n?total(n|count)?", normalize_header(name)):
            sizes = counts["line"].map(unread[name].map(parse_number))
            # A column that varies within a participant numbers the rows.
            is_size = sizes.groupby(keys).nunique().max() == 1 and sizes.duplicated().any()
            if is_size and sizes.min() > 9 and ((sizes - totals).abs() > 2).any():
                evidence.append(f"the column {name!r}")
    if evidence and totals.min() > 2:
        sheet.errors.append(
            f"{sheet.name}: everyone's counts sum to about 100, and {evidence[0]} suggests "
            f"that they are percentages. {fix} If they are counts, set `allow: [percentages]`."
        )
