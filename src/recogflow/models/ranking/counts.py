"""Read ranking data, in any of three layouts, into one table of counts."""

import numpy as np
import pandas as pd

from recogflow.config.ranking import RANK_ROLES, SINGLE_ROLES, RankingStudyConfig
from recogflow.config.tables import LevelRules, get_level_rules
from recogflow.errors import InputError, format_values
from recogflow.io.files import TableSource
from recogflow.io.levels import format_config_list, resolve_levels
from recogflow.io.missing_codes import AMBIGUOUS_CODES, is_text_code
from recogflow.io.sheet import Sheet, parse_number
from recogflow.io.summary_rows import is_total_name
from recogflow.models.ranking.columns import COUNT_COLUMNS, KEY_COLUMNS, POOLED, list_count_columns
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.likelihood import pool_ranks
from recogflow.models.ranking.roles import (
    DEFAULT_ALTERNATIVES,
    RENAME_HINT,
    check_unread_columns,
    read_roles,
)
from recogflow.models.ranking.screening import check_rank_order, screen_rows

MAX_ALTERNATIVES = 8
# In one condition, over all participants.
MAX_TRIALS = 10_000_000


def read_counts(source: TableSource, study: RankingStudyConfig) -> pd.DataFrame:
    """Validate and tally a file or a DataFrame, which messages call "counts".

    Returns
    -------
    DataFrame
        counts.tsv: a row for each participant in each condition, and one for each condition's
        pooled counts. A rank that a condition does not model is empty.
    """
    sheet, unread = read_roles(source, study)
    rules = get_level_rules(study.factors, study.allow, "condition")
    # A total's condition need not be a declared level, so the levels are validated later.
    labels = sheet.cells.get("condition", pd.Series("all", sheet.cells.index))
    screen_rows(sheet, unread, resolve_levels(labels, "", rules, "", []), study)
    check_unread_columns(sheet, unread, study)
    rows = _parse_keys(sheet, rules)
    rows = rows.assign(n_alternatives=_parse_alternatives(sheet, rows, study.alternatives))
    is_long = "rank" in sheet.cells
    tallies = _tally_long(sheet, rows, study) if is_long else _tally_wide(sheet, rows)
    conditions = dict(iter(tallies.groupby("condition", sort=False)))
    order = [name for name in dict.fromkeys([*rules["levels"], *conditions]) if name in conditions]
    parts = [_pool_condition(sheet, conditions[name], study.choices) for name in order]
    table = pd.concat(parts, ignore_index=True)
    columns = list_count_columns(table["choices"].max())
    return table[[*COUNT_COLUMNS, *columns]].astype(dict.fromkeys(columns, "Int64"))


def _parse_keys(sheet: Sheet, rules: LevelRules) -> pd.DataFrame:
    """Parse each row's condition and participant."""
    rows = pd.DataFrame({"condition": "all", "participant": sheet.parse_ids("participant")})
    if "condition" in sheet.cells:
        labels = sheet.parse_ids("condition")
        is_level = labels.isin(["", *rules["levels"]]) | labels.str.lower().isin(AMBIGUOUS_CODES)
        codes = labels[labels.map(is_text_code) & ~is_level & ~labels.eq("+").any()]
        message = (
            f"{format_values(codes.unique())} stands for a missing value. Fill it in, or set "
            f"`missing_values: {{condition: {format_config_list(codes.unique())}}}` to drop those "
            "rows. If it is a condition, set `factors: {condition: {levels: "
            f"{format_config_list(labels.unique())}}}}}`."
        )
        sheet.add_error(codes.index, "condition", message)
        location = f"{sheet.name}, column 'condition'"
        rows["condition"] = resolve_levels(labels, "condition", rules, location, sheet.errors)
    is_alone = rows.groupby("condition")["participant"].transform("nunique") == 1
    message = "this name stands for the pooled counts in the results. Rename the participant."
    sheet.add_error(rows.index[~is_alone & (rows["participant"] == POOLED)], "participant", message)
    ids = rows["participant"].mask(is_alone & rows["participant"].map(is_total_name), POOLED)
    variants = ids[ids != ids.groupby(ids.str.casefold()).transform("first")]
    message = (
        f"{format_values(variants.unique())} differs from another id only in letter case. Spell "
        "each participant's id one way, and give different participants different ids."
    )
    sheet.add_error(variants.index, "participant", message)
    return rows.assign(participant=ids, line=rows.index)


def _parse_integers(sheet: Sheet, column: str, low: int = 0, high: int = MAX_TRIALS) -> pd.Series:
    """Parse a column of integers from ``low`` to ``high``. An invalid cell becomes ``low``."""
    error_count = len(sheet.errors)
    values = sheet.parse_numbers(column, required=True)
    is_valid = (values % 1 == 0) & values.between(low, high)
    invalid = sheet.cells[column][~is_valid & values.notna()]
    message = f"is not a whole number from {low} to {high:,}. Correct it."
    sheet.add_error(invalid.index, column, f"{format_values(invalid.unique())} {message}")
    if len(sheet.errors) > error_count and not is_valid.all():
        codes = format_config_list(sheet.cells[column][~is_valid].unique()[:5])
        sheet.errors[-1] += f" If it means no value, set `missing_values: {{{column}: {codes}}}`."
    is_ambiguous = is_valid & sheet.cells[column].str.fullmatch(r"[1-9]\d{0,2}[.,]000")
    message = "this could be in thousands. Write it with digits only."
    sheet.add_error(values.index[is_ambiguous], column, message)
    return values.where(is_valid, low).astype(int)


def _parse_alternatives(
    sheet: Sheet, rows: pd.DataFrame, configured: int | None
) -> pd.Series | int:
    if "n_alternatives" not in sheet.cells:
        if configured is None and "rank" in sheet.cells:
            raise InputError(
                f"{sheet.name}: the header row has no column 'n_alternatives'. Add it, or set the "
                "study's `alternatives` key to the number of items shown on a trial."
            )
        return configured or DEFAULT_ALTERNATIVES
    values = _parse_integers(sheet, "n_alternatives", 3, MAX_ALTERNATIVES)
    sheet.raise_errors()
    expected = configured or values.groupby(rows["condition"]).transform("first")
    message = "this differs from the condition's first row. Give each number its own condition."
    if configured:
        message = f"the study's `alternatives` key says {configured}. Correct one of them."
    message += " If the column means something else, set `columns: {n_alternatives: null}`."
    sheet.add_error(rows.index[values != expected], "n_alternatives", message)
    return values


def _require_columns(sheet: Sheet, columns: list[str], reason: str) -> None:
    if missing := [name for name in columns if name not in sheet.cells]:
        message = f"the header row has no column {format_values(missing)}. {reason} {RENAME_HINT}"
        raise InputError(*sheet.errors, f"{sheet.name}: {message}")


def _check_duplicates(sheet: Sheet, keys: pd.DataFrame, scope: str) -> None:
    duplicates = keys[keys.duplicated(keep=False)].groupby(list(keys), sort=False)
    for (condition, participant, *_), rows in list(duplicates)[:5]:
        message = (
            f"{format_values([participant])} has more than one row for {scope} "
            f"{format_values([condition])}. Add the rows up, or name the column that tells them "
            "apart, as in `columns: {condition: NAME}`."
        )
        sheet.add_error(rows.index, "participant", message)


def _check_missing_ranks(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Accept a missing rank as zero only if the total equals that of a complete participant."""
    for _, part in rows.groupby(["condition", "is_single"], sort=False):
        participants = part.groupby("participant")
        total = participants["count"].transform("sum")
        is_complete = participants["rank"].transform("nunique") == part["rank"].nunique()
        ids = part["participant"][~total.isin(total[is_complete])].drop_duplicates()
        message = (
            f"{format_values(ids)} has no row for some rank, and an unusual number of trials. "
            "Restore the row, or add it with a count of 0."
        )
        sheet.add_error(ids.index, "rank", message)


def _tally_wide(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Tally a row for each participant and condition. The result's columns 1, 2... are ranks."""
    ranks = [rank for rank, role in enumerate(RANK_ROLES, 1) if role in sheet.cells]
    uses_both = "both_wrong" in sheet.cells or ("all_wrong" not in sheet.cells and len(ranks) <= 2)
    recorded = max([*ranks, 1 + uses_both])
    roles = [*RANK_ROLES[:recorded], "both_wrong" if uses_both and recorded == 2 else "all_wrong"]
    singles = SINGLE_ROLES if any(role in sheet.cells for role in SINGLE_ROLES) else []
    reason = "A table with no 'rank' column has a column for each outcome."
    _require_columns(sheet, roles + singles, reason)
    _check_duplicates(sheet, rows[KEY_COLUMNS], "the condition")
    message = (
        f"{recorded} choices need more than {recorded} alternatives. Give the number in a column "
        "'n_alternatives' or in the study's `alternatives` key."
    )
    sheet.add_error(rows.index[rows["n_alternatives"] <= recorded], roles[-2], message)
    tallies = rows.assign(recorded=recorded, **dict.fromkeys(SINGLE_ROLES, 0))
    for column, role in [*enumerate(roles, 1), *zip(singles, singles, strict=True)]:
        tallies[column] = _parse_integers(sheet, role)
    sheet.raise_errors()
    return tallies


def _tally_long(sheet: Sheet, rows: pd.DataFrame, study: RankingStudyConfig) -> pd.DataFrame:
    """Tally a row for each rank or for each trial, with the result of `_tally_wide`."""
    shift = 1 - study.first_rank
    is_zero = sheet.cells["rank"].map(parse_number) == 0
    if shift == 0 and is_zero.any():
        message = (
            "the rank is 0. If a first choice is rank 0, set `first_rank: 0`. If 0 means no "
            "answer, set `missing_values: {rank: [0]}`."
        )
        sheet.add_error(rows.index[is_zero], "rank", message)
        sheet.raise_errors()
    rank = _parse_integers(sheet, "rank", study.first_rank, MAX_ALTERNATIVES) + shift
    message = "the rank is above the number of alternatives. Correct one of them."
    sheet.add_error(rows.index[rank > rows["n_alternatives"]], "rank", message)
    if study.reversed_ranks:
        rank = rows["n_alternatives"] + 1 - rank
    recorded = rows["n_alternatives"] - 1
    is_single = pd.Series(False, rows.index)
    if "n_choices" in sheet.cells:
        choice_count = _parse_integers(sheet, "n_choices", 1, MAX_ALTERNATIVES)
        is_single = choice_count == 1
        recorded = recorded.where(is_single, np.minimum(recorded, choice_count))
    keys = rows[KEY_COLUMNS].assign(rank=rank, is_single=is_single)
    frequencies = keys.value_counts()
    is_even = frequencies.nunique() == 1 or frequencies.max() <= 3
    if is_even and "count" not in study.columns.model_fields_set:
        reason = (
            "The ranks come too evenly or too seldom to be trials; if they are, set "
            "`columns: {count: null}`."
        )
        _require_columns(sheet, ["count"], reason)
    count = _parse_integers(sheet, "count") if "count" in sheet.cells else 1
    sheet.raise_errors()
    if "count" in sheet.cells:
        _check_duplicates(sheet, keys, "one rank in the condition")
        _check_missing_ranks(sheet, keys.assign(count=count))
    if study.reversed_ranks is None:
        choices = np.minimum(recorded, study.choices or MAX_ALTERNATIVES)
        check_rank_order(sheet, rows.assign(rank=rank, count=count, choices=choices)[~is_single])
    # A task that stops after some choices records the next rank for "none of them".
    for alternatives, max_rank in rank.groupby(rows["n_alternatives"]).max().items():
        if "n_choices" not in sheet.cells and study.choices is None and max_rank < alternatives:
            raise InputError(
                f"{sheet.name}: no row with {alternatives} alternatives has a rank above "
                f"{max_rank}, which could mean 'none of the choices made'. Set the study's "
                "`choices` key to the number of choices that participants made."
            )
    sheet.raise_errors()
    outcome = rank.astype(object).mask(is_single, np.where(rank == 1, *SINGLE_ROLES))
    outcomes = [*range(1, MAX_ALTERNATIVES + 1), *SINGLE_ROLES]
    tallies = pd.DataFrame({name: count * (outcome == name) for name in outcomes})
    participants = rows.assign(recorded=recorded).groupby(KEY_COLUMNS, sort=False).min()
    return participants.join(
        tallies.groupby([rows[key] for key in KEY_COLUMNS]).sum()
    ).reset_index()


def _pool_condition(sheet: Sheet, tallies: pd.DataFrame, choices: int | None) -> pd.DataFrame:
    """Build one condition's rows of the counts table."""
    condition, alternatives = tallies["condition"].iloc[0], int(tallies["n_alternatives"].iloc[0])
    recorded = int(tallies["recorded"].min())
    # The last rank follows from the others.
    task = RankingTask(alternatives, min(choices or recorded, alternatives - 1))
    if task.choices > recorded:
        raise InputError(
            f"{sheet.name}: the study's `choices` key asks for {choices} ranks, but the condition "
            f"{format_values([condition])} records {recorded}. Lower it."
        )
    ranks = tallies[[column for column in tallies if isinstance(column, int)]].to_numpy()
    counts = np.hstack([pool_ranks(ranks, task.choices), tallies[SINGLE_ROLES].to_numpy()])
    message = "this participant has no trials. Remove the row."
    sheet.add_error(tallies["line"][~counts.any(1)], "participant", message)
    sheet.raise_errors()
    if counts.sum() > MAX_TRIALS:
        raise InputError(
            f"{sheet.name}: the condition {format_values([condition])} has {counts.sum():,} "
            f"trials, over the limit of {MAX_TRIALS:,}. Check the counts, or split the study."
        )
    ids = list(tallies["participant"])
    if ids != [POOLED]:
        ids, counts = [*ids, POOLED], np.vstack([counts, counts.sum(0)])
    sizes = zip(counts[:, :-2].sum(1), counts[:, -2:].sum(1), strict=True)
    table = pd.DataFrame(counts, columns=list_count_columns(task.choices))
    table["design"] = [Design(task, *size).name for size in sizes]
    table = table.assign(n_alternatives=alternatives, choices=task.choices)
    return table.assign(condition=condition, participant=ids)
