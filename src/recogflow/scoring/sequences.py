"""Read a table's further columns as counters, clocks, timestamps and labels."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.io.mst.rows import INPUT_PREFIX

# A sequence increases on at least this share of a group's rows.
MIN_INCREASING_SHARE = 0.8
SECONDS_PER_DAY = 86400

_RT_HEADER = re.compile(
    r"(?<![a-z])rt(?![a-z])|(?-i:[a-z]RT)|(response|reaction).?time|latency", re.I
)
_DATE = re.compile(r"\d+[-/._ ](\d\d?|[A-Za-z]{3})[-/._ ]\d{2,4}(?!\d)|\d{4}_[A-Za-z]{3}_\d\d")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?")
# PsychoPy's two formats: 2024-05-01_10h30.15.123 and 2019_May_01_1030.
_PSYCHOPY_TIME = r"[_ ](\d\d)h?(\d\d)(?:\.(\d\d)[.\d]*)?(?: [+-]\d{4})?$"


@dataclass(frozen=True)
class Column:
    """An input column that varies within groups. The arrays have the shape (row_count,).

    Attributes
    ----------
    codes
        An integer for each distinct text, and -1 for an empty cell.
    is_changed
        Whether the text differs from that of the group's previous row.
    values, steps
        Numbers, or seconds if ``is_timestamp``, and their differences within groups; else NaN.
    is_increasing
        Whether the row's group has a sequence in this column, such as a counter or a clock.
    """

    name: str
    codes: np.ndarray
    is_changed: np.ndarray
    values: np.ndarray
    steps: np.ndarray
    is_increasing: np.ndarray
    is_timestamp: bool


def parse_columns(rows: pd.DataFrame, groups: np.ndarray, rt_name: str | None) -> Iterator[Column]:
    """Yield the input columns of ``rows``, except RTs. ``groups`` must be sorted integers."""
    is_inner = np.diff(groups, prepend=-1) == 0
    for header in rows.columns[rows.columns.str.startswith(INPUT_PREFIX)]:
        name = header.removeprefix(INPUT_PREFIX)
        if name == rt_name or _RT_HEADER.search(name):
            continue
        codes, texts = pd.factorize(rows[header].to_numpy(object))
        codes[np.isin(codes, np.flatnonzero(texts == ""))] = -1
        if not (is_changed := is_inner & (codes != np.roll(codes, 1))).any():
            continue
        numbers, is_timestamp = _parse_values(pd.Series(texts, dtype=object))
        values = np.append(numbers, np.nan)[codes]
        steps = np.where(is_inner, values - np.roll(values, 1), np.nan)
        if is_timestamp:
            # A time of day wraps at midnight.
            steps[(steps > -SECONDS_PER_DAY) & (steps < 3600 - SECONDS_PER_DAY)] += SECONDS_PER_DAY
        is_increasing = compute_group_means(steps > 0, groups) >= MIN_INCREASING_SHARE
        yield Column(name, codes, is_changed, values, steps, is_increasing, is_timestamp)


def compute_group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the mean of ``values`` in each row's group, shape (row_count,)."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def _parse_values(texts: pd.Series) -> tuple[np.ndarray, bool]:
    """Parse distinct ``texts`` as the first one suggests, and say whether they are timestamps."""
    example = next(filter(None, texts), "")
    if _DATE.match(example) or _TIME_OF_DAY.match(example):
        if re.search(_PSYCHOPY_TIME, example) and _DATE.match(example):
            texts = texts.str.replace(_PSYCHOPY_TIME, r" \1:\2:\3", regex=True)
            texts = texts.str.rstrip(":").str.replace("_", "-")
        elif not _DATE.match(example):
            texts = "2000-01-01 " + texts
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            times = pd.to_datetime(texts, errors="coerce", utc=True)
        return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float), True
    if not any(re.fullmatch(r"-?\d[\d.,eE+-]*", text) for text in texts[:5]):
        return np.full(len(texts), np.nan), False
    if any("," in text for text in texts[:5]):
        texts = texts.str.replace(",", ".")
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    # Unix time from 2001 to 2065, in seconds or milliseconds.
    for scale in (1, 1000):
        if 1e9 < np.fmin.reduce(numbers) / scale <= np.fmax.reduce(numbers) / scale < 3e9:
            return numbers / scale, True
    return numbers, False
