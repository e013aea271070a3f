"""Translate the text of a table's rows into stimulus types, responses, numbers and ids."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.ids import tokenize_id
from recogflow.io.mst.list_cells import parse_list
from recogflow.io.mst.rows import ID_COLUMNS, OTHER
from recogflow.io.mst.table import DEFAULT_HEADERS
from recogflow.io.participants import merge_participants
from recogflow.io.sheet import format_location, parse_number_texts
from recogflow.scoring.label_columns import RAW_PREFIX
from recogflow.scoring.label_rules import IGNORE, LABEL_KEYS, assign_categories, list_rules

SPECIAL_CATEGORIES = {IGNORE: OTHER, "missed": ""}


def label_rows(
    rows: pd.DataFrame, participants: pd.DataFrame | None, config: IngestConfig, errors: list[str]
) -> pd.DataFrame:
    """Return the ``rows`` that are trials, with the values that a log's reader gives.

    RTs stay in the file's unit. ``participants`` is the result of `read_participants`, if any.
    Errors in cells are appended to ``errors``, so that later stages can check the other cells.
    """
    rows = rows.copy(deep=False)

    def locate_cells(mask: pd.Series, role: str) -> Iterator[tuple[str, pd.Series]]:
        """For each file with rows in ``mask``, yield their location and their cells of ``role``."""
        column = getattr(config.columns, role) or DEFAULT_HEADERS.get(config.format, {}).get(
            role, role
        )
        column = (role == "participant" and config.participant_id) or column
        for file, cells in rows[["file", "line", role]][mask].groupby("file", sort=False):
            yield format_location(file, cells["line"], column), cells[role]

    rows[[RAW_PREFIX + role for role in LABEL_KEYS]] = rows[list(LABEL_KEYS)]
    # Rules see the ids that the study will have. Errors in those are reported by later stages.
    ids = map_distinct(
        rows["path_participant"].fillna(rows["participant"]), partial(unicodedata.normalize, "NFC")
    )
    if participants is not None and config.similar_ids == "merge":
        spellings = {tokenize_id(id): id for id in participants.index}
        ids = map_distinct(ids, lambda id: spellings.get(tokenize_id(id), id))
    participants = merge_participants(dict.fromkeys(ids.unique()), participants, config)[0]
    is_checked = ~ids.isin(participants.index[participants["excluded"] != ""]).to_numpy()
    raw_rows = rows.assign(participant=ids)
    for role, key in LABEL_KEYS.items():
        categories = assign_categories(raw_rows, participants, config, role, is_checked, errors)
        is_unknown = categories.isna() & is_checked
        for location, cells in locate_cells(is_unknown, role):
            errors.append(
                f"{location}: unknown label {format_values(sorted(set(cells)), 10)}. "
                f"Add it to `{key}`, under one of {', '.join(dict(getattr(config, key)))}."
                + " No rule matches these rows in all its columns." * bool(list_rules(config, role))
                + " Where a cell lists several keys, set `multiple_responses` to first or last."
                * any(len(parse_list(cell)) > 1 for cell in set(cells))
            )
        categories = categories.mask(is_unknown, "unknown").fillna(OTHER)
        rows[role] = map_distinct(categories, lambda name: SPECIAL_CATEGORIES.get(name, name))
        # The response of an ignored row is not validated.
        is_checked = is_checked & (rows["stimulus"] != OTHER).to_numpy()
    is_trial, is_answered = rows["stimulus"] != "", rows["response"] != ""
    message = 'a response has no stimulus. Fill it in, or add "" to `stimuli.ignore`.'
    for location, _ in locate_cells(is_answered & ~is_trial, "stimulus"):
        errors.append(f"{location}: {message}")

    is_scored, is_lure = is_trial & (rows["stimulus"] != OTHER), rows["stimulus"] == "lure"
    masks = {"rt": is_scored & is_answered, "lure_bin": is_lure, "trial": is_scored}
    for role, mask in masks.items():
        numbers, invalid_masks = _parse_numbers(rows[role].where(mask), rows)
        for message, is_invalid in invalid_masks.items():
            for location, cells in locate_cells(is_invalid, role):
                errors.append(f"{location}: {format_values(cells.unique())} {message}")
        rows[role] = numbers

    for role in ID_COLUMNS:
        is_empty = is_trial & (rows[role] == "") & rows[f"path_{role}"].isna()
        for location, _ in locate_cells(is_empty, role):
            errors.append(f"{location}: the cell is empty. Fill it in.")
        rows[role] = map_distinct(rows[role], partial(unicodedata.normalize, "NFC"))
    # Rows with neither a stimulus nor a response are instructions and breaks.
    return rows[is_trial].reset_index(drop=True)


def map_distinct(texts: pd.Series, function: Callable[[str], object]) -> pd.Series:
    """Apply ``function`` once to each distinct text. None becomes ""."""
    codes, distinct = pd.factorize(texts.to_numpy(object))
    return pd.Series(np.array([*map(function, distinct), ""], object)[codes], texts.index, object)


def _parse_numbers(cells: pd.Series, rows: pd.DataFrame) -> tuple[np.ndarray, dict[str, pd.Series]]:
    """Return the values, and each error message's mask. Each file has its own decimal mark."""
    values, texts = np.full(len(rows), np.nan), cells.to_numpy()
    separators, files = rows["separator"].to_numpy(), rows["file"].where(cells.notna())
    masks: dict[str, np.ndarray] = defaultdict(partial(np.zeros, len(rows), bool))
    for indices in files.groupby(files, sort=False).indices.values():
        values[indices], invalid_texts = parse_number_texts(texts[indices], separators[indices[0]])
        for message, invalid in invalid_texts.items():
            masks[message][indices] = cells.iloc[indices].isin(invalid)
    return values, masks
