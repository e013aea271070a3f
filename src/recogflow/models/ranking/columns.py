"""The tables of the ranking stage."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recogflow.models.ranking.design import RankingTask

# The participant whose counts are the sum over all participants.
POOLED = "pooled"
# The signal-detection and the threshold model that the column `better_fit` compares.
REFERENCE_MODELS = ("EVSDT", "1HTM")
KEY_COLUMNS = ["condition", "participant"]
_KEY = dict.fromkeys(KEY_COLUMNS, str)
_MODEL_KEY = {"condition": str, "model": str}

# `list_count_columns` names the columns of the counts themselves.
COUNT_COLUMNS = {**_KEY, "n_alternatives": int, "choices": int, "design": str}
PENALTY_COLUMNS = {"design": str, "model": str, "log_normalizer": float}
ESTIMATE_COLUMNS = {**_KEY, "model": str, "parameter": str, "estimate": float, "status": str}
ACCURACY_COLUMNS = {**_KEY, "n_alternatives": int, "first": float, "better_fit": str}
ACCURACY_SUMMARY_COLUMNS = {"condition": str, "measure": str, "mean": float, "sd": float}
COMPARISON_COLUMNS = {**_MODEL_KEY, "level": str, "g2": float, "nml": float}
CORRELATION_COLUMNS = {**_MODEL_KEY, "x": str, "y": str, "people": str}
PARAMETER_SUMMARY_COLUMNS = {**_MODEL_KEY, "parameter": str, "pooled_status": str}
RECOVERY_COLUMNS = {"criterion": str, "true_model": str, "chosen_model": str, "share": float}


def list_count_columns(choices: int) -> list[str]:
    """List the columns of the counts table that form the array which `RankingTask` describes."""
    ranks = [f"rank_{rank}" for rank in range(1, choices + 1)]
    return [*ranks, "rank_later", "single_correct", "single_wrong"]


def group_by_task(counts: pd.DataFrame) -> Iterator[tuple[RankingTask, pd.DataFrame, NDArray]]:
    """Yield each task in a counts table, with its rows and their counts as an integer array."""
    for key, rows in counts.groupby(["n_alternatives", "choices"], sort=False):
        task = RankingTask(*map(int, key))
        yield task, rows, rows[list_count_columns(task.choices)].to_numpy(np.int64)
