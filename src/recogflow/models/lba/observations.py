"""What the LBA is fitted to: kept trials, misses, and the window in which RTs are observed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from recogflow.digest import derive_seed
from recogflow.errors import InputError
from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS, TOO_SLOW, read_trials
from recogflow.models.lba.columns import OBSERVATION_COLUMNS
from recogflow.models.lba.deadlines import DeadlineChecks, check_declaration, find_truncation_times
from recogflow.scoring.cleaning import DEFAULT_MAX_RT

# A session that `rt_excluded` leaves with fewer RTs has choice scores, but is not fitted.
MIN_RT_COUNT = 20


def select_observations(
    trials: pd.DataFrame, min_rt: float = 0.2, max_rt: float | None = None, **checks: Any
) -> pd.DataFrame:
    """Select the kept and the censored trials, with `OBSERVATION_COLUMNS`.

    Parameters
    ----------
    trials
        Cleaned trials, with `TRIAL_COLUMNS`.
    min_rt, max_rt
        The RT cuts that they were cleaned with, in seconds.
    **checks
        The fields of `DeadlineChecks`. `get_observation_keys` gives a study's, with its RT cuts.
    """
    trials = _apply_rt_exclusions(trials)
    trials = trials[trials["excluded"].isin(["", MISSED, TOO_SLOW])]
    is_mixed = trials.groupby(SESSION_KEY_COLUMNS)["deadline"].nunique(dropna=False) > 1
    if participants := [participant for participant, _ in is_mixed.index[is_mixed]]:
        raise InputError(
            f"The runs of {', '.join(participants)} have different deadlines, but an LBA fit has "
            "only one. Fit them separately with `repeated_runs: sessions`, or set one `deadline`."
        )
    check_declaration(trials, DeadlineChecks(**checks))
    truncation_time = find_truncation_times(trials, DeadlineChecks(**checks))
    deadline, is_kept = trials["deadline"], trials["excluded"] == ""
    latest = np.fmin(deadline, max_rt) if max_rt else deadline.fillna(DEFAULT_MAX_RT)
    observations = trials.assign(
        response=trials["response"].where(is_kept, ""),
        rt=trials["rt"].where(is_kept),
        earliest=min_rt,
        latest=np.fmin(latest, truncation_time),
        censored=deadline.notna() & truncation_time.isna(),
    )
    return observations.loc[is_kept | observations["censored"], list(OBSERVATION_COLUMNS)]


def _apply_rt_exclusions(trials: pd.DataFrame) -> pd.DataFrame:
    """Move ``rt_excluded`` into ``excluded``, and drop the sessions that it leaves too short."""
    is_kept = trials["excluded"] == ""
    reasons = trials["excluded"].mask(is_kept, trials.get("rt_excluded", ""))
    counts = trials[SESSION_KEY_COLUMNS].assign(kept=is_kept, timed=reasons == "")
    counts = counts.groupby(SESSION_KEY_COLUMNS).transform("sum")
    is_fitted = counts["timed"] >= counts["kept"].clip(upper=MIN_RT_COUNT)
    if not is_fitted[is_kept].any():
        raise InputError(
            f"No session has {MIN_RT_COUNT} RTs that the LBA can use (see `rt_excluded` in "
            "trials.tsv). Check `columns.rt`, raise `max_rt`, or set `models: []`."
        )
    return trials.assign(excluded=reasons)[is_fitted]


def read_observations(trials_path: str, **keys: Any) -> pd.DataFrame:
    """Read a study's trials.tsv, and apply `select_observations`."""
    return select_observations(read_trials(trials_path), **keys)


def split_batches(observations: pd.DataFrame, size: int) -> Iterator[pd.DataFrame]:
    """Split a study into batches of at most ``size`` participants, by the bits of their id hashes.

    Adding, correcting or removing a participant then changes only the batch with the same bits.
    """

    def split_by_lowest_bit(hashes: pd.Series) -> Iterator[pd.DataFrame]:
        if hashes.nunique() > size:
            for _, half in hashes.groupby(hashes % 2):
                yield from split_by_lowest_bit(half // 2)
        elif len(hashes):
            yield observations.loc[hashes.index].sort_values(SESSION_KEY_COLUMNS, kind="stable")

    ids = observations["participant"]
    return split_by_lowest_bit(ids.map({name: derive_seed(name) for name in ids.unique()}))
