"""Assign stimulus types and responses by the config's labels, rules and `precedence`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.sheet import MISSING_VALUES, format_location
from recogflow.scoring.label_columns import (
    collect_label_columns,
    find_column,
    find_role_columns,
    match_cells,
)

# The config's key for the labels of each role.
LABEL_KEYS = {"stimulus": "stimuli", "response": "responses"}
IGNORE = "ignore"

# Columns, each with a label or a list of them. A row must match in every column.
type Rule = Mapping[str, Any]


def list_rules(config: IngestConfig, role: str) -> list[Rule]:
    """Return the rules among the labels of ``role``."""
    section = getattr(config, LABEL_KEYS[role])
    return [entry for _, entries in section for entry in entries if isinstance(entry, dict)]


def match_rule(columns: pd.DataFrame, rule: Rule) -> np.ndarray:
    """Mark the rows of `collect_label_columns` that match. The label "" is any missing value."""
    is_match = np.ones(len(columns), bool)
    for name, labels in rule.items():
        labels = labels if isinstance(labels, list) else [labels]
        column = find_column(columns, name)
        patterns = [*labels, *MISSING_VALUES * ("" in labels)]
        is_match &= False if column is None else match_cells(columns[column], patterns)
    return is_match


def assign_categories(
    rows: pd.DataFrame,
    participants: pd.DataFrame,
    config: IngestConfig,
    role: str,
    is_checked: np.ndarray,
    errors: list[str],
) -> pd.Series:
    """Return each row's category for ``role``: "" if its cell is missing, or None if unknown.

    Parameters
    ----------
    rows, participants
        As for `collect_label_columns`.
    is_checked
        The rows whose overlaps are appended to ``errors``, shape (row_count,).
    """
    key, rules = LABEL_KEYS[role], list_rules(config, role)
    section, names = getattr(config, key), list({name: None for rule in rules for name in rule})
    columns = collect_label_columns(rows, participants, names)
    if unknown := [name for name in names if find_column(columns, name) is None]:
        known = format_values(collect_label_columns(rows, participants).columns, 40)
        errors.append(
            f"{key}: a rule names the column {format_values(unknown)}, which the trials, the path "
            f"and the participants file lack. Use one of {known}."
        )
    cells = rows[role].fillna("").astype("category")
    is_missing = match_cells(cells, MISSING_VALUES)
    # A rule over other columns must not make a trial of an instruction, or an answer of a miss.
    is_blank = is_missing & match_cells(
        rows["response"].fillna("").astype("category"), MISSING_VALUES
    )
    own_columns = find_role_columns(columns, rows[role])
    matches = {}
    for category, entries in section:
        is_match = match_cells(cells, (e for e in entries if not isinstance(e, dict)))
        for rule in (entry for entry in entries if isinstance(entry, dict)):
            has_own_column = any(find_column(columns, name) in own_columns for name in rule)
            is_match |= match_rule(columns, rule) & (has_own_column | ~is_blank)
        matches[category] = is_match

    # Each distinct set of matching categories is resolved once.
    bits = np.column_stack([*matches.values()]) @ (1 << np.arange(len(matches)))
    categories = np.array([None, ""], object)[is_missing.astype(int)]
    for value in np.unique(bits[bits > 0]):
        matched = [category for i, category in enumerate(matches) if value >> i & 1]
        winners = _resolve_overlap(matched, config.precedence, section.model_fields_set)
        categories[bits == value] = winners[0]
        if len(winners) > 1 and (is_overlap := (bits == value) & is_checked).any() and not unknown:
            errors += _describe_overlap(rows[is_overlap], config, role, winners)
    return pd.Series(categories, rows.index, object)


def _resolve_overlap(matched: list[str], precedence: list[str], written: set[str]) -> list[str]:
    """Return the winning category, or several if the config does not decide between them."""
    if IGNORE in matched:
        return [IGNORE]
    listed = [category for category in precedence if category in matched]
    return listed[:1] or [category for category in matched if category in written] or matched


def _describe_overlap(
    rows: pd.DataFrame, config: IngestConfig, role: str, categories: list[str]
) -> Iterator[str]:
    file, column = rows["file"].iloc[0], getattr(config.columns, role) or role
    # Globs such as "*a.jpg" usually belong to repeats and lures, which are therefore proposed last.
    proposal = [*config.precedence, *reversed(categories)]
    yield (
        f"{format_location(file, rows['line'][rows['file'] == file], column)}: {len(rows)} trials "
        f"of {rows['participant'].nunique()} participants match {' and '.join(categories)} in "
        f"`{LABEL_KEYS[role]}`, such as {format_values(rows[role].unique(), 3)}. Narrow the "
        f"labels, or list the winner first, as in `precedence: [{', '.join(proposal)}]`."
    )
