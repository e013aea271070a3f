"""Build behaviour.tsv: each session's scores, and their summaries over the lure bins."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.scoring.scores import compute_scores, score_lure_bins
from recogflow.tasks import BIN_SUMMARIES, DEFAULT_TASK, DETECTION_SCORES, TaskSpec


def tabulate_behaviour(trials: pd.DataFrame, task: TaskSpec, as_published: bool) -> pd.DataFrame:
    """Build behaviour.tsv from trials.tsv. It has ``ldi`` in any task, NaN where undefined."""
    table = compute_scores(trials, task)
    if DEFAULT_TASK.primary_score_name not in table:
        table.insert(len(SESSION_KEY_COLUMNS) + 1, DEFAULT_TASK.primary_score_name, np.nan)
    table.insert(len(table.columns) - len(DETECTION_SCORES), "as_published", as_published)
    summaries = summarize_lure_bins(score_lure_bins(trials, task), task.primary_score_name)
    return table.merge(summaries, "left", SESSION_KEY_COLUMNS)


def summarize_lure_bins(
    bins: pd.DataFrame,
    score: str,
    by: Sequence[str] = SESSION_KEY_COLUMNS,
    session: str | None = "session",
) -> pd.DataFrame:
    """Compute `BIN_SUMMARIES` of each session's rows in lure_bins.tsv, which are in bin order.

    The slope is that of least squares, in score units a bin, and needs two bins. The area is the
    trapezoid rule's, divided by the range of bins. It needs the lowest and the highest bin that any
    participant has in that session, since another range would give another area.

    Parameters
    ----------
    by, session
        The columns that identify a curve, and the one among them that holds the session, if any.
    """
    keys = [bins[name] for name in by]
    x, y = bins["lure_bin"].astype(float), bins[score].astype(float)
    centred, widths = x - x.groupby(keys).transform("mean"), x.groupby(keys).diff()
    terms = {"xy": centred * y, "xx": centred**2, "width": widths}
    terms["area"] = widths * (y + y.groupby(keys).shift()) / 2
    by_session = x.groupby(bins[session] if session else np.zeros(len(x)))
    terms["ends"] = x.eq(by_session.transform("min")) | x.eq(by_session.transform("max"))
    sums = pd.DataFrame(terms).groupby(keys, sort=False).sum(min_count=1)
    slope = sums["xy"] / sums["xx"].where(sums["xx"] > 0)
    area = (sums["area"] / sums["width"]).where(sums["ends"] == 2)
    return pd.concat([slope, area], axis=1, keys=BIN_SUMMARIES).reset_index()
