"""Compare a study's models, for each participant, by leave-one-out cross-validation."""

from itertools import pairwise

import numpy as np
import pandas as pd

from recogflow.inference.limits import HIGH_K
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS

COMPARISON_COLUMNS = {
    **dict.fromkeys([*SESSION_KEY_COLUMNS, "model", "baseline"], str),
    **{"elpd_difference": float, "se": float, "preferred": str},
    **{"n_trials": int, "n_high_k": int, "elpd_difference_low_k": float},
}


def compare_models(loo: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Compare each model with the one before it, where both fits converged.

    Parameters
    ----------
    loo
        Each model's loo.tsv, by name.

    Returns
    -------
    DataFrame
        With `COMPARISON_COLUMNS`, in nats. ``elpd_difference_low_k`` omits the trials whose Pareto
        k is above `HIGH_K` in either model.
    """
    rows, trial_key = [], [*SESSION_KEY_COLUMNS, "answer"]
    for baseline, model in pairwise(loo):
        paired = loo[model].merge(loo[baseline], on=trial_key, suffixes=("", "_baseline"))
        for key, trials in paired.groupby(SESSION_KEY_COLUMNS):
            difference = trials["elpd"] - trials["elpd_baseline"]
            is_low = (trials[["pareto_k", "pareto_k_baseline"]] <= HIGH_K).all(axis=1)
            total, se = difference.sum(skipna=False), np.sqrt(len(trials)) * difference.std()
            preferred = model if total > 0 else baseline if total < 0 else ""
            details = len(trials), (~is_low).sum(), difference[is_low].sum()
            rows.append((*key, model, baseline, total, se, preferred, *details))
    return pd.DataFrame(rows, columns=list(COMPARISON_COLUMNS))
