"""The columns that a label rule can name: of the trials, the path and the participants file."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from recogflow.io.labels import match_label
from recogflow.io.mst.rows import ID_COLUMNS, INPUT_PREFIX
from recogflow.io.sheet import normalize_header

PATH_PREFIX = "path_"
# Marks the stimulus, response and RT as the input has them.
RAW_PREFIX = "raw_"
LABELLED_ROLES = ("stimulus", "response")


def collect_label_columns(
    rows: pd.DataFrame, participants: pd.DataFrame | None, names: Collection[str] | None = None
) -> pd.DataFrame:
    """Collect each column's text for every row, as categoricals with "" for no value.

    A name refers to the first of these that has it: the path's variables, the trials' columns, the
    roles (participant, session, run, stimulus, response), and the participants' columns.

    Parameters
    ----------
    participants
        A row for each value of ``rows["participant"]``, indexed by it.
    names
        The columns to collect, which are absent from the result if unknown. By default, all.
    """
    selected = None if names is None else {normalize_header(name) for name in names}
    columns: dict[str, tuple[str, pd.Series]] = {}

    def add_column(name: str, texts: pd.Series) -> None:
        # Files may spell one header differently, and each fills its own rows.
        name, previous = columns.get(key := normalize_header(name), (name, None))
        columns[key] = name, texts if previous is None else previous.fillna(texts)

    def is_selected(name: str) -> bool:
        return selected is None or normalize_header(name) in selected

    for prefix in (PATH_PREFIX, INPUT_PREFIX):
        for column in rows.columns[rows.columns.str.startswith(prefix)]:
            if is_selected(name := column.removeprefix(prefix)) and rows[column].notna().any():
                add_column(name, rows[column])
    roles = {role: role if role in rows else "visit" for role in ID_COLUMNS}
    for role, column in (roles | {role: RAW_PREFIX + role for role in LABELLED_ROLES}).items():
        if is_selected(role) and role not in columns and column in rows:
            add_column(role, rows[column])
    if participants is not None:
        indices = participants.index.get_indexer(rows["participant"])
        for name in filter(is_selected, participants.columns.drop("excluded")):
            if normalize_header(name) not in columns:
                texts = np.array([*map(_format_cell, participants[name]), ""], object)
                add_column(name, pd.Series(texts[indices], rows.index, object))
    categoricals = {name: _create_categorical(texts) for name, texts in columns.values()}
    return pd.DataFrame(categoricals, index=rows.index)


def _format_cell(value: object) -> str:
    return "" if pd.isna(value) else str(value).removesuffix(".0" * isinstance(value, float))


def _create_categorical(texts: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(texts.to_numpy(object))
    merged_codes, categories = pd.factorize(np.array([*distinct, ""], object))
    return pd.Categorical.from_codes(
        merged_codes[codes], pd.Index(categories, object), validate=False
    )


def find_column(columns: pd.DataFrame, name: str) -> str | None:
    """Return the spelling of ``name`` in the result of `collect_label_columns`, if it is there."""
    return next((c for c in columns if normalize_header(c) == normalize_header(name)), None)


def find_role_columns(columns: pd.DataFrame, texts: pd.Series) -> list[str]:
    """Return the names of the ``columns`` whose cells equal a role's ``texts``."""
    cells = texts.fillna("").to_numpy(object)
    return [name for name in columns if np.array_equal(columns[name].to_numpy(object), cells)]


def match_cells(cells: pd.Series, patterns: Iterable[str | int]) -> np.ndarray:
    """Mark the categorical ``cells`` that match one of the labels or globs ``patterns``."""
    rules = {"match": list(patterns)}
    is_match = [bool(match_label(text, rules)) for text in cells.cat.categories]
    return np.array(is_match, bool)[cells.cat.codes]
