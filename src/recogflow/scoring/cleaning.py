"""Give every excluded trial, session and participant its reason."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.io.mst.columns import MISSED, NO_RT, SESSION_KEY_COLUMNS, TOO_SLOW
from recogflow.io.mst.rows import FIRST, OTHER
from recogflow.scoring.quality import assess_quality
from recogflow.scoring.scores import count_responses

if TYPE_CHECKING:
    from recogflow.config.ingest import IngestConfig

# Without `max_rt`, the limit of RT statistics and models in seconds, unless the deadline is later.
DEFAULT_MAX_RT = 10.0


def clean_trials(trials: pd.DataFrame, config: IngestConfig) -> pd.DataFrame:
    """Number the trials of `order_trials`, and exclude trials and sessions of included runs."""
    task = config.task_spec
    trials = trials.assign(**trials[["rt", "lure_bin", "deadline"]].astype(float))
    session_ids = trials.groupby(SESSION_KEY_COLUMNS, sort=False).ngroup()
    is_included, is_missed = trials["excluded"] == "", trials["response"] == ""
    trials["trial"] = trials.groupby(session_ids).cumcount() + 1
    # Rounded to nanoseconds, so that 1115 ms and 1.115 s are equal.
    rt = trials["rt"].mask(is_missed).round(9)
    trials["rt"] = rt = rt.mask(_find_zero_codes(rt, session_ids, config.min_rt))
    trials["lure_bin"] = _select_lure_bins(trials, session_ids, config)
    has_foils = ((trials["stimulus"] == "foil") & is_included).groupby(session_ids).transform("any")
    trials.loc[(trials["stimulus"] == FIRST) & ~has_foils, "stimulus"] = "foil"

    # Only the config's deadline makes a response late: one that a program accepted was in time.
    deadline = config.deadline_seconds or np.nan
    trials["deadline"] = np.fmin(trials["deadline"], deadline)
    masks = {
        "ignored label": trials["stimulus"] == OTHER,
        "first showing": trials["stimulus"] == FIRST,
        MISSED: is_missed | (rt > deadline),
        "other key": ~trials["response"].isin(task.responses),
        "too fast": rt < config.min_rt,
    }
    max_rt = config.max_rt or np.fmax(trials["deadline"], DEFAULT_MAX_RT)
    rt_masks = {NO_RT: rt.isna(), TOO_SLOW: rt > max_rt}
    if config.as_published and config.has_rts:
        masks |= rt_masks
    elif config.max_rt:
        masks[TOO_SLOW] = rt_masks[TOO_SLOW]
    trials["excluded"] = trials["excluded"].mask(is_included, _select_reasons(masks))

    def exclude_sessions(index: pd.Index, masks: dict[str, np.ndarray]) -> None:
        reasons = pd.Series(_select_reasons(masks), index, object).reindex(sessions, fill_value="")
        reasons = reasons.to_numpy()[session_ids]
        trials["excluded"] = trials["excluded"].mask(is_included & (reasons != ""), reasons)

    sessions, counts = count_responses(trials, task)
    is_short = counts.sum(axis=(1, 2)) < config.min_trials
    masks = {f"too few trials (under {config.min_trials} kept)": is_short}
    for stimulus, kept_counts in zip(task.stimuli, counts.sum(axis=2).T, strict=True):
        masks[f"too few trials (no {stimulus} kept)"] = kept_counts == 0
    exclude_sessions(sessions, masks)
    if config.flags.exclude and trials["excluded"].eq("").any():
        table = assess_quality(trials, task, config.flags).set_index(SESSION_KEY_COLUMNS)
        masks = {f"flagged: {flag}": table[f"flag_{flag}"] for flag in config.flags.exclude}
        exclude_sessions(table.index, masks)
    return trials.assign(
        rt_excluded=np.where(trials["excluded"] == "", _select_reasons(rt_masks), "")
    )


def _select_lure_bins(
    trials: pd.DataFrame, session_ids: pd.Series, config: IngestConfig
) -> pd.Series:
    """Return the bins of lures, without the values that mean "no bin"."""
    bins = trials["lure_bin"].where(trials["stimulus"] == "lure")
    # The MST programs number their bins from 1.
    if config.format.startswith("mst-"):
        return bins.where(bins > 0)
    # -1 and 999 are codes, unless the bins are centred on 0 or reach that far.
    is_code = bins.abs().isin([99, 999, 9999])
    bins = bins.mask(is_code & (bins[~is_code].max() < 50))
    bins = bins.mask((bins < 0) & (bins.min() != -bins.max()))
    # So is 0 in a session that has no other bin.
    return bins.where((bins.fillna(0) != 0).groupby(session_ids).transform("any"))


def _find_zero_codes(rt: pd.Series, session_ids: pd.Series, min_rt: float) -> pd.Series:
    """Mark RTs of 0 that mean "not recorded": they outnumber the session's other fast guesses."""
    is_zero, is_fast = rt == 0, rt.between(0, min_rt, inclusive="neither")
    return is_zero & ((is_zero.astype(int) - is_fast).groupby(session_ids).transform("sum") > 0)


def _select_reasons(masks: dict[str, np.ndarray]) -> np.ndarray:
    """Return the key of the first mask that is true at each position, or ""."""
    return np.array([*masks, ""], object)[np.select([*masks.values()], range(len(masks)), -1)]


def exclude_participants(participants: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Build people.tsv. A participant with no kept trial gets the reason of their last trial."""
    reasons = trials.groupby("participant")["excluded"].last()
    reasons[trials.loc[trials["excluded"] == "", "participant"].unique()] = ""
    reasons = reasons.reindex(participants.index, fill_value="no test trials")
    excluded = participants["excluded"].mask(participants["excluded"] == "", reasons)
    return participants.assign(excluded=excluded).reset_index()
