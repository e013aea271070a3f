"""The tables that ingest writes for an MST study, and the labels in them."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from recogflow.config.choices import FLAGS
from recogflow.io.tables import Columns, read_table
from recogflow.tasks import TaskSpec

# What is scored and fitted separately. `session` is "" in a study that has only one.
SESSION_KEY_COLUMNS = ["participant", "session"]

# The value of `excluded` for a trial that would be kept had it been answered in time.
MISSED = "missed"
# The values of `rt_excluded`. With `as_published`, they are values of `excluded` instead.
NO_RT, TOO_SLOW = "no response time", "too slow"
# Every reason to exclude a test trial of an included session.
TRIAL_REASONS = (MISSED, "other key", NO_RT, "too fast", TOO_SLOW)

# trials.tsv: every trial, in order. `excluded` is "" for a kept one; `rt` is in seconds.
# `deadline` is the run's, in seconds, and is empty where the task was self-paced.
# `rt_excluded` is the reason why a kept trial counts in choice scores only, or "".
TRIAL_COLUMNS = {
    "participant": str,
    "session": str,
    "trial": int,
    "stimulus": str,
    "response": str,
    "rt": float,
    "lure_bin": float,
    "deadline": float,
    "excluded": str,
    "rt_excluded": str,
}

# They follow `source` in trials.tsv, and the input's own columns follow them. `session` is derived
# from the first three, and the runs of a session are joined.
RUN_COLUMNS = {"visit": str, "variant": str, "attempt": str, "run": str}

# people.tsv: every participant. The other columns of the user's participants file follow.
PARTICIPANT_COLUMNS = {"participant": str, "excluded": str, "group": str, "age": float}

# sessions.tsv: every session, and every excluded run. `n_trials` counts kept trials and `n_shown`
# all of them. `run` and `attempt` identify an excluded run, and `file` is the first trial's.
SESSION_COLUMNS = {"participant": str, "session": str, "n_trials": int, "excluded": str}
SESSION_COLUMNS |= {"n_shown": int, "run": str, "attempt": str, "file": str}


def read_trials(path: str | Path) -> pd.DataFrame:
    """Read only the `TRIAL_COLUMNS` of a trials.tsv. The others may be many, and have any name."""
    return read_table(path, TRIAL_COLUMNS, only_declared=True)


def read_people(path: str | Path, text_columns: Iterable[str] = ()) -> pd.DataFrame:
    """Read a people.tsv.

    A covariate that is not among ``text_columns`` is numeric if all its values are numbers with no
    leading zero.
    """
    table, text_names = read_table(path, PARTICIPANT_COLUMNS), set(map(str.casefold, text_columns))
    text = read_table(path, dict.fromkeys(table.columns, str))
    for name in table.columns.drop(list(PARTICIPANT_COLUMNS)):
        is_text = name.casefold() in text_names or table[name].dtype.kind not in "if"
        if is_text or text[name].str.match(r"0\d").any():
            table[name] = text[name]
    return table


def select_timed_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Select the trials that enter RT statistics. Either exclusion column may be absent."""
    return trials[trials.filter(["excluded", "rt_excluded"]).eq("").all(axis=1)]


def get_behaviour_columns(task: TaskSpec) -> Columns:
    """Declare behaviour.tsv: each included session's scores over its kept trials."""
    return {"participant": str, "session": str, "n_trials": int} | dict.fromkeys(task.scores, float)


def get_lure_bin_columns(task: TaskSpec) -> Columns:
    """Declare lure_bins.tsv, which is empty if the data have no lure bins."""
    columns = {"participant": str, "session": str, "lure_bin": float, "n_lures": int}
    return columns | {task.primary_score_name: float}


def get_item_columns(task: TaskSpec) -> Columns:
    """Declare items.tsv, which is empty if the data name no items."""
    return {
        **{"item": str, "stimulus": str, "lure_bin": float},
        **dict.fromkeys(["n_participants", "n_trials", "n_missed"], int),
        **{f"share_{response}": float for response in task.responses},
        **dict.fromkeys(["bin_share_old", "share_old_difference", "nearest_bin"], float),
    }


def get_trial_count_columns(task: TaskSpec) -> Columns:
    """Declare trial_counts.tsv, which is empty if the study has no factors."""
    names = ["participants", "trials", *task.stimuli, *task.responses]
    return {"factor": str, "level": str} | {f"n_{name}": int for name in names}


def get_quality_columns(task: TaskSpec) -> Columns:
    """Declare quality.tsv, which has the rows of behaviour.tsv."""
    return {
        "participant": str,
        "session": str,
        "n_shown": int,
        f"{task.primary_score_name}_with_misses": float,
        "share_missed": float,
        **{f"missed_{stimulus}": float for stimulus in task.stimuli},
        "share_fast": float,
        "p_chance": float,
        "swap_gain": float,
        **{f"flag_{flag}": bool for flag in FLAGS},
        **{f"{rate.name}_with_misses": float for rate in task.main_scores[1:]},
    }
