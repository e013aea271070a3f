"""Descriptive statistics of a sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recogflow.design.sessions import iterate_sessions
from recogflow.io.mst.columns import select_timed_trials
from recogflow.stats.columns import CHOICE_BY_RT_COLUMNS, SUMMARY_COLUMNS, Row, create_table
from recogflow.stats.sample import iterate_subsamples
from recogflow.tasks import TaskSpec

RT_BIN_COUNT = 15


def compute_quartiles(values: pd.Series) -> Row:
    """Compute the median, quartiles and IQR, with R's and NumPy's default interpolation."""
    q1, median, q3 = values.astype(float).quantile([0.25, 0.5, 0.75])
    return {"median": median, "q1": q1, "q3": q3, "iqr": q3 - q1}


def summarize_measures(sample: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Compute `SUMMARY_COLUMNS` for each column in ``measures``, by session and group."""
    rows = []
    for keys, subsample in iterate_subsamples(sample):
        for measure in measures:
            values = subsample[measure].dropna()
            note = {0: "nobody has a value", 1: "one person has no SD"}.get(len(values), "")
            row = {"measure": measure, "n": len(values), "mean": values.mean(), "sd": values.std()}
            rows.append(keys | row | compute_quartiles(values) | {"note": note})
    return create_table(rows, SUMMARY_COLUMNS)


def bin_choices_by_rt(trials: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Compute each response's share of the timed trials, in bins of equal width in log RT.

    Parameters
    ----------
    trials
        The columns ``session``, ``response``, ``rt`` (s), ``excluded`` and ``rt_excluded``.

    Returns
    -------
    pandas.DataFrame
        `CHOICE_BY_RT_COLUMNS`, pooled over participants. Bin edges and the median are in seconds.
    """
    rows = []
    for session, kept in iterate_sessions(select_timed_trials(trials)):
        keys = {"session": session, "median_rt": kept["rt"].median()}
        edges = np.geomspace(kept["rt"].min(), kept["rt"].max(), RT_BIN_COUNT + 1)
        bin_indices = np.searchsorted(edges[1:-1], kept["rt"], side="right")
        for index in range(RT_BIN_COUNT):
            responses = kept["response"][bin_indices == index]
            row = keys | {"bin": index + 1, "lower": edges[index], "upper": edges[index + 1]}
            for response in task.responses:
                matches = responses == response
                rows.append(row | dict(response=response, n=matches.sum(), share=matches.mean()))
    return create_table(rows, CHOICE_BY_RT_COLUMNS)
