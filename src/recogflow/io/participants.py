"""Read the participants file, and apply the config's keys about ids."""

import unicodedata
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.config.tables import get_level_rules
from recogflow.errors import format_values
from recogflow.io.covariates import ColumnRules, parse_covariate
from recogflow.io.files import TableSource, read_sheet, read_text
from recogflow.io.labels import normalize_label
from recogflow.io.patterns import get_natural_sort_key
from recogflow.io.sheet import Sheet, normalize_header, parse_number
from recogflow.io.summary_rows import apply_summary_action, find_summary_rows

if TYPE_CHECKING:
    from recogflow.config.ingest import IngestConfig

BOOLEANS = dict.fromkeys(("true", "yes", "1", "t", "y"), True)
BOOLEANS |= dict.fromkeys(("false", "no", "0", "f", "n"), False)
# Columns that the result tables use, or that would be mistaken for `include`.
RESERVED_COLUMNS = ("exclude", "excluded", "included", "session", "source")
_DEFAULTS = {"excluded": "", "group": "", "age": np.nan}


def read_participants(
    source: TableSource, config: IngestConfig, trial_ids: Collection[str]
) -> pd.DataFrame:
    """Read a participants table: ``excluded``, ``group``, ``age`` and covariates, indexed by id.

    A row whose id is among ``trial_ids``, the ids that have trials, is never a summary row.
    """
    sheet = read_sheet(
        source,
        ["participant"],
        ["include", "group", "age"],
        name="participants",
        aliases=dict.fromkeys(("participant_id", "subject", "id"), "participant"),
        hint="Name the column of ids 'participant'.",
        read=lambda path: read_text(path, config.encoding, config.non_ascii_labels),
    )
    sheet.cells = sheet.cells.loc[:, sheet.cells.columns != ""]
    columns = sheet.cells.columns
    is_reserved = columns.map(normalize_header).isin(RESERVED_COLUMNS)
    for column in columns[columns.duplicated() | is_reserved]:
        sheet.errors.append(
            f"{sheet.name}, column {column!r}: the name is taken. Rename the column "
            "(to leave people out, use a column 'include' of true and false)."
        )
    sheet.raise_errors()
    names = sheet.cells["participant"]
    values = sheet.cells.drop(columns=["participant", "include"], errors="ignore").map(parse_number)
    has_trials = names.map(lambda name: resolve_participant_id(name, trial_ids) in trial_ids)
    is_summary = ~has_trials.astype(bool) & find_summary_rows(values.set_axis(names))
    apply_summary_action(sheet, is_summary, "participant", config.summary_rows)
    ids = sheet.parse_ids("participant")
    duplicates = ids[ids.duplicated(keep=False) & (ids != "")]
    message = f"{format_values(duplicates.unique())} is repeated. Keep one row."
    sheet.add_error(duplicates.index, "participant", message)

    table = pd.DataFrame(_DEFAULTS, index=ids.index)
    if "include" in columns:
        include = sheet.cells["include"].map(normalize_label).map(BOOLEANS)
        sheet.add_error(ids.index[include.isna()], "include", "write true or false.")
        table.loc[include.eq(False), "excluded"] = "include is false in the participants file"
    parts = [parse_covariate(sheet, *item) for item in _get_column_rules(sheet, config).items()]
    sheet.raise_errors()
    parsed = {name: values for part in parts for name, values in part.items()}
    return pd.DataFrame(dict(table.items()) | parsed).set_axis(ids)


def _get_column_rules(sheet: Sheet, config: IngestConfig) -> dict[str, ColumnRules]:
    """Look up each column in the config. Record an error for a name that the file lacks."""
    columns = sheet.cells.columns.drop(["participant", "include"], errors="ignore")
    kinds = sheet.match_keys(config.column_types, columns, "column_types")
    codes = sheet.match_keys(config.missing_values, columns, "missing_values")
    factors = {factor.column or name: factor for name, factor in config.factors.items()}
    return {
        name: ColumnRules(kinds.get(name), codes.get(name), levels)
        for name in columns
        for levels in [get_level_rules(factors, config.allow, name)["levels"]]
    }


def resolve_participant_id(name: str, ids: Collection[str]) -> str:
    """Return the one of ``ids`` that ``name`` refers to, with or without "sub-", else ``name``."""
    name = unicodedata.normalize("NFC", name)
    return next((id for id in (name, name.removeprefix("sub-"), f"sub-{name}") if id in ids), name)


def merge_participants(
    ids: Collection[str], table: pd.DataFrame | None, config: IngestConfig
) -> tuple[pd.DataFrame, list[str]]:
    """Combine the ``ids`` that have trials with the ``table`` of `read_participants`, if any.

    Returns
    -------
    participants
        Everyone in either, indexed by id in natural order, with the config's exclusions and groups.
    errors
        Disagreements between the trials, the table and the config.
    """
    errors = []
    table = pd.DataFrame(_DEFAULTS, index=list(ids)) if table is None else table
    known_ids = {*ids, *(id.removeprefix("sub-") for id in table.index if config.format == "bids")}
    table = table.rename(index=lambda id: resolve_participant_id(id, known_ids))
    excluded_ids = [resolve_participant_id(id, known_ids) for id in config.exclude_ids]
    if table.index.has_duplicates:
        errors.append("participants: someone is listed with and without 'sub-'. Keep one row.")
        table = table[~table.index.duplicated()]
    if unlisted_ids := [id for id in ids if id not in table.index and id not in excluded_ids]:
        unused_ids = [id for id in table.index if id not in ids]
        errors.append(
            f"participants: the file has no row for {format_values(unlisted_ids, 20)}"
            + f", and rows for {format_values(unused_ids)}, who have no trials" * bool(unused_ids)
            + ". Ids are text, so 007 is not 7. Add the rows, or list the ids under `exclude_ids`."
        )
    table = table.reindex(sorted({*ids, *table.index}, key=get_natural_sort_key))
    table = table.fillna({"excluded": "", "group": ""}).rename_axis("participant")
    if unknown := [id for id in excluded_ids if id not in table.index]:
        errors.append(f"exclude_ids: nobody has the id {format_values(unknown, 20)}. Correct it.")
    table.loc[table.index.isin(excluded_ids), "excluded"] = "listed in exclude_ids"
    for group, globs in config.group_ids.items():
        members = [id for id in table.index if any(fnmatchcase(id, glob) for glob in globs)]
        if not members:
            errors.append(f"group_ids.{group}: no id matches {format_values(globs)}. Correct it.")
        table.loc[table["group"].eq("") & table.index.isin(members), "group"] = group
    return table, errors
