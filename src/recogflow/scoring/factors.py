"""Resolve the levels of an MST study's factors: sessions, groups and declared covariates."""

import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.config.tables import get_level_rules
from recogflow.io.levels import resolve_levels
from recogflow.io.missing_codes import simplify_number


def resolve_sessions(rows: pd.DataFrame, config: IngestConfig, errors: list[str]) -> pd.DataFrame:
    """Give each row's session, from its path or its cells, the spelling of its level."""
    labels = rows["path_session"].fillna(rows["session"]).fillna("")
    firsts = rows[["file", "line"]].assign(label=labels).drop_duplicates(["file", "label"])
    locations = firsts["file"].astype(str).str[-45:] + ", row " + firsts["line"].astype(str)
    rules = config.session_levels
    levels = resolve_levels(firsts["label"].set_axis(locations), "session", rules, "trials", errors)
    sessions = labels.map(dict(zip(firsts["label"], levels, strict=True)))
    return rows.assign(session=sessions, path_session=sessions.where(rows["path_session"].notna()))


def resolve_participant_factors(
    participants: pd.DataFrame, config: IngestConfig, errors: list[str]
) -> pd.DataFrame:
    """Resolve ``group`` and each column named in ``factors``, among included participants."""
    participants = participants.copy()
    columns = {name.casefold(): name for name in participants.columns.drop("excluded")}
    names = {"group": "group"} | {
        (factor.column or name).casefold(): name for name, factor in config.factors.items()
    }
    is_included = participants["excluded"] == ""
    for key, name in names.items():
        if key not in columns:
            continue
        column = columns[key]
        cells = participants[column]
        if cells.dtype.kind == "f":
            # Numbers are parsed as floats, and the level 1 must not become "1.0".
            cells = cells.map(lambda number: str(simplify_number(number)), na_action="ignore")
        labels = cells[is_included].fillna("").astype(str)
        rules = get_level_rules(config.factors, config.allow, name)
        if key == "group" and not rules["levels"] and set(labels) <= {"", *config.group_ids}:
            # The config spells every level itself.
            continue
        location = f"{config.participants or 'participants'}, column '{column}'"
        location += " with `group_ids`" * bool(key == "group" and config.group_ids)
        levels = resolve_levels(labels, name, rules, location, errors)
        participants[column] = levels.reindex(participants.index).fillna(cells)
    return participants
