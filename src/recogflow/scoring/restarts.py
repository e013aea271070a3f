"""Find where a second run follows the first under one id in one table.

A candidate boundary is where a counter or clock restarts, a timestamp jumps or the item list
repeats. It starts a block, not a run, if a label takes a new value there or another counter or
clock continues across it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from recogflow.io.sheet import normalize_header
from recogflow.scoring.sequences import (
    MIN_INCREASING_SHARE,
    SECONDS_PER_DAY,
    Column,
    compute_group_means,
)

# A restart needs a sequence or item list of at least this many trials before or after it.
MIN_RUN_LENGTH = 15
# In seconds. A longer interval between two trials is no break within a test.
MAX_BREAK = 20 * 60

_COUNTER_HEADER = re.compile(r"trial|thisN$|time|onset|start|\.t$|elapsed", re.I)
_BLOCK_HEADER = re.compile(r"block|loop|list|part(?!ic)|half|run|round|cycle|this(Rep)?N", re.I)
_BLOCK_COUNTER_HEADER = re.compile(r"block.?trial|trial.*block|sub.?trial|within", re.I)
_SESSION_HEADER = re.compile(r"sess|visit|day|date|time|week|wave|attempt|phase|frame|file", re.I)
_ITEM_HEADER = re.compile(r"item|image|img|stim|pic|object|word|index|trial", re.I)


def find_restarts(
    rows: pd.DataFrame, groups: np.ndarray, columns: Sequence[Column], factor_names: Collection[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Find the runs and blocks within each group of a table's scored ``rows``.

    Parameters
    ----------
    groups
        A sorted integer for each row's file, participant and visit.
    columns
        The result of `parse_columns`.
    factor_names
        The columns of the declared factors, whose levels may be blocks of one run.

    Returns
    -------
    evidence
        At the first row of a second or later run, what reveals it. Otherwise "".
    is_block_start
        Whether a counter restarts at the row only because a block does.
    """
    evidence, is_block_start = np.full(len(rows), "", object), np.zeros(len(rows), bool)
    is_continued = _find_continuations(rows, groups, columns)
    is_candidate, is_in_block = np.zeros(len(rows), bool), np.ones(len(rows), bool)
    for mask, is_explained, description in _find_candidates(rows, groups, columns, is_continued):
        is_candidate |= mask
        is_in_block &= ~mask | is_explained
        evidence[mask & ~is_explained & (evidence == "")] = description
    headers = set(map(normalize_header, factor_names))
    declared = {c.name for c in columns if normalize_header(c.name) in headers}
    labels = [
        c
        for c in columns
        if c.name in declared or not (c.is_timestamp or _SESSION_HEADER.search(c.name))
    ]
    run_codes = pd.factorize(rows["run"].to_numpy(object))[0]
    bounds = np.searchsorted(groups, np.arange(groups.max(initial=0) + 2))
    categories = [pd.factorize(rows[role].to_numpy(object))[0] for role in ("stimulus", "response")]
    for group in np.unique(groups[is_candidate]):
        start, stop = bounds[group : group + 2]
        # In a table that is sorted by stimulus type or response, counters restart for each.
        if any(_is_sorted(codes[start:stop]) for codes in categories):
            evidence[start:stop] = ""
            continue
        is_inner = ~is_candidate[start:stop]
        block_labels = [c for c in labels if not (c.is_changed[start:stop] & is_inner).any()]
        block_labels = [c for c in block_labels if c.is_changed[start:stop].any()]
        is_named = any(c.name in declared or _BLOCK_HEADER.search(c.name) for c in block_labels)
        seen_labels, seen_runs = set(), set()
        for previous, index in pairwise([start, *(start + np.flatnonzero(~is_inner))]):
            seen_labels.add(tuple(column.codes[previous] for column in block_labels))
            seen_runs.update(run_codes[previous:index].tolist())
            is_new_label = tuple(column.codes[index] for column in block_labels) not in seen_labels
            is_block_counter = _BLOCK_COUNTER_HEADER.search(evidence[index]) and not is_named
            is_block = is_in_block[index] or is_block_counter
            if is_block or is_new_label or run_codes[index] not in seen_runs:
                evidence[index], is_block_start[index] = "", is_block or is_named
            else:
                seen_labels, seen_runs = set(), set()
    return evidence, is_block_start


def _is_sorted(codes: np.ndarray) -> bool:
    """Return whether there are several ``codes``, and equal ones are adjacent."""
    return 0 < int(np.count_nonzero(np.diff(codes))) == len(np.unique(codes)) - 1


def _find_continuations(
    rows: pd.DataFrame, groups: np.ndarray, columns: Sequence[Column]
) -> np.ndarray:
    """Mark the rows at which a counter or clock of the test continues."""
    is_continued, files = np.zeros(len(rows), bool), rows["file"].to_numpy()
    starts = 1 + np.flatnonzero((np.diff(groups) > 0) & (files[1:] == files[:-1]))
    for column in (column for column in columns if column.is_increasing.any()):
        is_step = column.is_increasing & (column.steps > 0)
        if column.is_timestamp:
            # Restarting a program takes longer than a trial does.
            is_continued |= is_step & (column.steps <= 3 * np.median(column.steps[is_step]))
        elif _COUNTER_HEADER.search(column.name):
            # A row number that runs on from one participant to the next says nothing of runs.
            is_row_number = np.all(column.values[starts] > column.values[starts - 1])
            is_continued |= is_step & (not (len(starts) and is_row_number))
    return is_continued


def _find_candidates(
    rows: pd.DataFrame, groups: np.ndarray, columns: Sequence[Column], is_continued: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """Yield masks of candidate boundaries and of those that a continuation explains, and why."""
    stimuli = pd.factorize(rows["stimulus"].to_numpy(object))[0]
    run_codes, run_labels = pd.factorize(rows["run"].to_numpy(object))
    run_numbers = pd.to_numeric(run_labels, errors="coerce").astype(float)[run_codes]
    for column in columns:
        if column.is_timestamp:
            is_far = np.abs(column.steps) > SECONDS_PER_DAY
            is_jump = _find_time_jumps(column, groups)
            yield is_jump, is_continued & ~is_far, f"the time in '{column.name}' jumps"
        elif column.is_increasing.any():
            is_reset = _find_resets(column.values, groups, column.is_increasing)
            yield is_reset, is_continued, f"'{column.name}' restarts"
    is_ordered = compute_group_means(np.diff(run_numbers, prepend=0) < 0, groups) < 0.05
    yield _find_resets(run_numbers, groups, is_ordered), is_continued, "the run numbers restart"
    for column in columns:
        is_item = _ITEM_HEADER.search(column.name) or np.isnan(column.values).all()
        if is_item and not column.is_increasing.any():
            is_repeat = _find_repeated_lists(column.codes, stimuli, groups)
            yield is_repeat, np.zeros_like(is_repeat), f"the items in '{column.name}' repeat"


def _find_resets(values: np.ndarray, groups: np.ndarray, is_sequence: np.ndarray) -> np.ndarray:
    """Mark where a sequence returns to near its start and covers the same values again."""
    is_first = np.diff(groups, prepend=-1) > 0
    is_reset = is_sequence & ~is_first & (values < np.roll(values, 1))
    if not is_reset.any():
        return is_reset
    starts = np.flatnonzero(is_first | is_reset)
    minima, maxima = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    lengths, spans = np.diff(starts, append=len(values)), maxima - minima
    is_valid = np.abs(minima - np.roll(minima, 1)) <= np.fmax(spans, np.roll(spans, 1)) / 4
    is_valid &= np.maximum(lengths, np.roll(lengths, 1)) >= MIN_RUN_LENGTH
    is_reset[starts] &= is_valid
    return is_reset


def _find_time_jumps(column: Column, groups: np.ndarray) -> np.ndarray:
    """Mark long intervals between trials' times, and changes in the time at which a run began."""
    is_ordered = compute_group_means(~(column.steps < 0), groups) >= MIN_INCREASING_SHARE
    is_run_time = compute_group_means(column.is_changed, groups) < 0.5 / MIN_RUN_LENGTH
    # Trials' times that were rounded to minutes change rarely too.
    is_jump = np.abs(column.steps) > np.where(is_run_time, 60, MAX_BREAK)
    return is_ordered & is_jump


def _find_repeated_lists(items: np.ndarray, stimuli: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Mark where a list of distinct items is followed by the same items, as the same types.

    A continuous task repeats an item as another type, or among items that are new.
    """
    is_start = np.zeros(len(items), bool)
    if items.max(initial=0) < MIN_RUN_LENGTH - 1:
        return is_start
    keys = items * (stimuli.max() + 1) + stimuli
    is_repeat = pd.Series(keys * (groups[-1] + 1) + groups).duplicated().to_numpy() & (items >= 0)
    for group in np.flatnonzero(np.bincount(groups, is_repeat) >= MIN_RUN_LENGTH):
        start, stop = np.searchsorted(groups, [group, group + 1])
        seen: set[int] = set()
        for index, key in enumerate(keys[start:stop].tolist(), start):
            if key in seen:
                following = set(keys[index : min(index + len(seen), stop)].tolist())
                shared_count = len(following & seen)
                if shared_count < max(MIN_RUN_LENGTH, 0.9 * min(len(seen), stop - index)):
                    break
                is_start[index], seen = True, set()
            seen.add(key)
    return is_start
