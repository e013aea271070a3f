"""Parameter recovery: simulate participants from a study's posteriors, and fit them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.models.lba.simulation import SELF_PACED_WINDOW, Window, create_trials, simulate_study
from recogflow.scoring.scores import compute_scores

if TYPE_CHECKING:  # `summarise_recovery` runs in an environment without Stan.
    from recogflow.models.lba.fitting import Fitter

# The trials of each stimulus type, and the window where it is not the study's.
DESIGNS: dict = {"108": (36, None), "192": (64, None), "oMST": ((20, 44, 64), SELF_PACED_WINDOW)}

RECOVERY_COLUMNS = {
    **{"design": str, "set": int, "participant": str, "parameter": str},
    **dict.fromkeys(["true", "mean", "lower", "upper"], float),
    "converged": bool,
}
SUMMARY_COLUMNS = ["n_sets", "n_fits", "r", "r_min", "r_max", "bias", "rmse", "coverage"]


def recover_parameters(
    fitter: Fitter, parameters: np.ndarray, design: str, window: Window, rng: np.random.Generator
) -> pd.DataFrame:
    """Simulate and fit one participant for each row of ``parameters``.

    Returns
    -------
    DataFrame
        `RECOVERY_COLUMNS` except ``set``. If the model implies the task's primary score, the raw
        score has rows too, as an estimate of the implied one.
    """
    model, (counts, design_window) = fitter.model, DESIGNS[design]
    trials = create_trials(model.task, counts, design_window or window)
    observations, true_values = simulate_study(model, parameters, trials, rng)
    estimates, fits = fitter.fit_sessions(observations)
    if model.implied_score:
        name = model.task.primary_score_name
        scores = compute_scores(observations.dropna(subset="rt"), model.task).merge(fits)
        estimates = pd.concat([estimates, scores.assign(parameter=name, mean=scores[name])])
        true_values[name] = true_values[model.implied_score.name]
    true = true_values.stack().rename("true").rename_axis(["participant", "parameter"])
    return estimates.merge(true.reset_index()).assign(design=design).filter(list(RECOVERY_COLUMNS))


def summarise_recovery(recovered: pd.DataFrame) -> pd.DataFrame:
    """Compute the converged fits' correlation with the true values, error and interval coverage."""
    rows, key_columns = [], ["design", "parameter"]
    for key, table in recovered[recovered["converged"]].groupby(key_columns, sort=False):
        r = pd.Series([part["mean"].corr(part["true"]) for _, part in table.groupby("set")])
        error = table["mean"] - table["true"]
        is_covered = table["true"].between(table["lower"], table["upper"])
        coverage = is_covered[table["lower"].notna()].mean()
        accuracy = error.mean(), np.sqrt((error**2).mean()), coverage
        rows.append((*key, len(r), len(table), r.mean(), r.min(), r.max(), *accuracy))
    return pd.DataFrame(rows, columns=[*key_columns, *SUMMARY_COLUMNS])
