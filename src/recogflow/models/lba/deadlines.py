"""Compare a study's deadline with its misses, and with the upper limit of its RTs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.errors import InputError, format_values
from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS

# `find_rt_limit` compares this many of the slowest RTs with at most REFERENCE_COUNT before them.
TAIL_COUNT = 10
REFERENCE_COUNT = 500
MAX_LIMIT_P = 1e-4
# RTs that end this close to the deadline end at it, in seconds: three frames at 60 Hz.
DEADLINE_TOLERANCE = 0.05


@dataclass(frozen=True)
class DeadlineChecks:
    """Which checks apply to a study. The fields are from `get_observation_keys`.

    Attributes
    ----------
    name, path
        The study's keys ``name`` and ``trials``, for messages.
    needs_declaration
        Whether neither the config nor the format says if the task had a deadline.
    finds_limit
        Whether to compare the upper limit of the RTs with the deadline.
    """

    name: str = "data"
    path: str = "trials"
    needs_declaration: bool = False
    finds_limit: bool = True

    def create_error(self, message: str) -> InputError:
        """Create an error that names the study and its files."""
        return InputError(f"The study '{self.name}' ({self.path}) {message}")


def check_declaration(trials: pd.DataFrame, checks: DeadlineChecks) -> None:
    """Raise `InputError` if the cleaned ``trials`` have misses and the deadline is unknown."""
    misses = trials[trials["excluded"] == MISSED]
    if checks.needs_declaration and len(misses):
        raise checks.create_error(
            f"has no `deadline`, but {len(misses):,} of its {len(trials):,} trials are misses (of "
            f"{format_values(misses['participant'].unique())}), and the slowest RT is "
            f"{trials['rt'].max():g} s. An LBA that ignores a deadline is biased. Set `deadline: "
            "SECONDS` to the time allowed for a response, or `deadline: none` if the task was "
            "self-paced. For scores alone, set `models: []` and no `hierarchical`."
        )


def find_rt_limit(rt: np.ndarray) -> float:
    """Return the maximum of ``rt`` if the distribution is truncated there, and otherwise NaN.

    In an exponential tail, the gaps between order statistics, each times its rank from the top,
    are independent and identically exponential (Renyi, 1953), so a ratio of their means has an F
    distribution. Truncation shortens the first gaps, and a heavier tail lengthens them.

    >>> find_rt_limit(np.linspace(0.5, 2, 400))
    2.0
    """
    from scipy.special import fdtr

    count = min(len(rt) // 2, TAIL_COUNT + REFERENCE_COUNT)
    slowest = np.sort(rt)[::-1][: count + 1]
    tail, reference = np.split(-np.diff(slowest) * np.arange(1, count + 1), [TAIL_COUNT])
    if not reference.any():
        return np.nan
    p = fdtr(2 * len(tail), 2 * len(reference), tail.mean() / reference.mean())
    return float(slowest[0]) if p < MAX_LIMIT_P else np.nan


def find_truncation_times(trials: pd.DataFrame, checks: DeadlineChecks) -> pd.Series:
    """Find, for each trial, any upper limit of the RTs that the recorded misses do not explain.

    A likelihood that is conditional on an RT below the observed maximum is valid whatever caused
    the limit, so a false detection costs only precision.

    Parameters
    ----------
    trials
        The cleaned trials that are kept, too slow or missed.

    Returns
    -------
    pandas.Series
        Seconds, or NaN; with the index of ``trials``.

    Raises
    ------
    InputError
        If a study has misses, and its RTs end well before its deadline.
    """
    times = np.full(len(trials), np.nan)
    is_missed = (trials["excluded"] == MISSED).to_numpy()
    rts, deadlines = trials["rt"].to_numpy(float), trials["deadline"].to_numpy(float)
    for is_pooled, index in _iterate_groups(trials) if checks.finds_limit else ():
        rt, deadline = rts[index[~is_missed[index]]], deadlines[index[0]]
        if np.isnan(limit := find_rt_limit(rt)):
            continue
        miss_count = 0 if np.isnan(deadline) else is_missed[index].sum()
        # Extrapolated to the deadline, the density at the limit gives over TAIL_COUNT more RTs.
        is_early = deadline - limit > max(limit - np.sort(rt)[-TAIL_COUNT - 1], DEADLINE_TOLERANCE)
        if miss_count and is_early and is_pooled:
            session = trials["session"].iloc[index[0]]
            raise checks.create_error(
                f"has a deadline of {deadline:g} s and {miss_count:,} misses"
                f"{f' in the session {session!r}' if session else ''}, but its {len(rt):,} RTs end "
                f"abruptly at {limit:g} s. Set `deadline: SECONDS` to the time in which a response "
                f"was recorded, or add `allow: [rt_limit]` if that was {deadline:g} s."
            )
        if is_early or not miss_count:
            times[index] = np.fmin(times[index], limit)
    return pd.Series(times, trials.index)


def _iterate_groups(trials: pd.DataFrame) -> Iterator[tuple[bool, np.ndarray]]:
    """Yield row positions: pooled over participants (True), and then for each fit (False)."""
    keys = trials[SESSION_KEY_COLUMNS].assign(deadline=trials["deadline"].fillna(0))
    for is_pooled, columns in ((True, ["session", "deadline"]), (False, SESSION_KEY_COLUMNS)):
        yield from ((is_pooled, index) for index in keys.groupby(columns).indices.values())
