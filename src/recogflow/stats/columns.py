"""The schemas of the statistics tables. ``note`` gives the reason for a row's empty cells."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from recogflow.io.tables import Columns

type Row = dict[str, Any]

# The `group` of a row about the whole sample.
WHOLE_SAMPLE = "all"
# The `method` of a tau whose two sides come from different trials (see crossed.py), of one from
# all trials, and of one from all trials that has no test because both sides share their noise.
CROSSED_METHOD, ALL_TRIALS_METHOD, DESCRIPTIVE_METHOD = (
    "crossed halves",
    "all trials",
    "descriptive",
)


def _declare_floats(*names: str) -> dict[str, type]:
    return dict.fromkeys(names, float)


# sample.tsv: the task's scores follow, or its primary score and a model's posterior means,
# and then those of each half of the trials.
SAMPLE_KEY_COLUMNS = ["study", "participant", "session"]
SAMPLE_COLUMNS = dict.fromkeys([*SAMPLE_KEY_COLUMNS, "group"], str) | _declare_floats("age")

_SUBSAMPLE = {"session": str, "group": str}
_GROUP_PAIR = {"group_x": str, "group_y": str, "n_x": int, "n_y": int}
_PARAMETER_PAIR = {"parameter_x": str, "parameter_y": str, "n": int}
_RT_BIN = {"session": str, "bin": int, "lower": float, "upper": float}
_DESCRIPTIVES = _declare_floats("median", "q1", "q3", "iqr", "mean", "sd")
_SIGNED_RANK = {"n": int, "median_difference": float, "v": float}
_RANK_SUM = _declare_floats("median_x", "median_y", "w_x", "w_y", "rank_biserial")
_TEST = {"p": float, "p_holm": float, "method": str, "note": str}
_INTERVAL = _declare_floats("tau_x", "tau_y", "difference", "lower", "upper") | {"resamples": int}
_SAME_TRIALS = {"n_same_trials": int, "tau_same_trials": float}
_CONTRAST = _SUBSAMPLE | {"accumulator": str, "scale": str}

SUMMARY_COLUMNS = {**_SUBSAMPLE, "measure": str, "n": int, **_DESCRIPTIVES, "note": str}
CHOICE_BY_RT_COLUMNS = {**_RT_BIN, "response": str, "n": int, "share": float, "median_rt": float}
PAIRED_TEST_COLUMNS = {"session": str, "measure_x": str, "measure_y": str, **_SIGNED_RANK, **_TEST}
GROUP_TEST_COLUMNS = {"session": str, "measure": str, **_GROUP_PAIR, **_RANK_SUM, **_TEST}
CORRELATION_COLUMNS = {**_SUBSAMPLE, "parameter": str, "n": int, "tau": float, **_TEST}
SCORE_CORRELATION_COLUMNS = CORRELATION_COLUMNS | _SAME_TRIALS | {"as_published": bool}
TAU_DIFFERENCE_COLUMNS = {**_CONTRAST, **_PARAMETER_PAIR, **_INTERVAL, "note": str, "method": str}
TAU_HISTOGRAM_COLUMNS = {**_CONTRAST, "lower": float, "upper": float, "count": int}
GROUP_TAU_DIFFERENCE_COLUMNS = {
    **dict.fromkeys(["session", "against", "parameter"], str),
    **_GROUP_PAIR,
    **_INTERVAL,
    **_declare_floats("p", "p_holm"),
    "note": str,
    "method": str,
}

PAIR_COLUMNS = dict(participant=str, measure=str, first=float, second=float, difference=float)
LEFT_OUT_COLUMNS = {"participant": str, "visit": str, "reason": str}
RETEST_COLUMNS = {
    "measure": str,
    "n": int,
    **{f"{name}_difference": float for name in ("median", "q1", "q3", "iqr", "p")},
    **_declare_floats("icc_consistency", "icc_consistency_lower", "icc_consistency_upper"),
    **_declare_floats("icc_agreement", "icc_agreement_lower", "icc_agreement_upper", "tau"),
    **_TEST,
}


def create_table(rows: Iterable[Row], columns: Columns) -> pd.DataFrame:
    """Create a table with the declared columns. A value that a row lacks is NaN, or "" for text."""
    defaults = {name: "" for name, dtype in columns.items() if dtype is str}
    return pd.DataFrame([defaults | row for row in rows], columns=list(columns)).astype(columns)
