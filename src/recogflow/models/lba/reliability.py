"""Split-half reliability of the scores and of a model's measures, on the same trials."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.digest import derive_seed
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.scoring.scores import compute_scores
from recogflow.tasks import TaskSpec

if TYPE_CHECKING:  # `summarise_reliability` runs in an environment without Stan.
    from recogflow.models.lba.fitting import Fitter

HALF_COLUMNS = {
    **{"fraction": float, "split": int, "half": int, "participant": str, "session": str},
    **{"n_trials": int, "measure": str, "value": float, "converged": bool},
}


def split_halves(observations: pd.DataFrame, fraction: float, seed: int) -> list[pd.DataFrame]:
    """Split each session's answered trials into two random halves, balanced by stimulus.

    Each half keeps ``fraction`` of its trials. Misses are truncated instead of censored, so that
    the model uses no trial that the scores do not.
    """
    answered = observations.dropna(subset="rt").assign(censored=False)
    indices: tuple[list[int], list[int]] = ([], [])
    for key, trials in answered.groupby([*SESSION_KEY_COLUMNS, "stimulus"]):
        shuffled = np.random.default_rng(derive_seed(seed, *key)).permutation(trials.index)
        size = max(round(len(shuffled) // 2 * fraction), 1)
        for half, index in enumerate(indices):
            index.extend(shuffled[half::2][:size])
    return [answered.loc[sorted(index)] for index in indices]


def measure_halves(
    fitter: Fitter, observations: pd.DataFrame, fraction: float, seed: int
) -> pd.DataFrame:
    """Tabulate each half's corrected rates and posterior means: `HALF_COLUMNS` except ``split``."""
    task, parts = fitter.model.task, []
    id_columns = [*SESSION_KEY_COLUMNS, "n_trials", "converged"]
    rates = [rate.name for rate in task.corrected_rates]
    for number, half in enumerate(split_halves(observations, fraction, seed), 1):
        estimates, fits = fitter.fit_sessions(half)
        means = estimates.pivot(index=SESSION_KEY_COLUMNS, columns="parameter", values="mean")
        table = compute_scores(half, task).merge(fits).merge(means.reset_index())
        measures = [*rates, *fitter.model.adapt_to_window(half).measures]
        parts.append(table.melt(id_columns, measures, "measure").assign(half=number))
    return pd.concat(parts).assign(fraction=fraction)


def summarise_reliability(halves: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Average Pearson's r between halves over splits, for participants who converged in both.

    ``spearman_brown`` is the reliability expected of both halves together, and ``over_ldi`` the
    mean difference from the r of the task's primary score in the same splits.
    """
    split_key = ["session", "fraction", "split"]
    converged_count = halves.groupby([*split_key, "participant"])["converged"].transform("sum")
    converged = halves[converged_count == 2 * halves["measure"].nunique()]
    rows = []
    for key, table in converged.groupby([*split_key, "measure"], sort=False):
        pairs = table.pivot(index="participant", columns="half", values="value").dropna()
        r = pairs[1].corr(pairs[2]) if len(pairs) > 2 else np.nan
        rows.append((*key, len(pairs), table["n_trials"].median(), r))
    splits = pd.DataFrame(rows, columns=[*split_key, "measure", "n", "trials", "r"])
    primary = splits[splits["measure"] == task.primary_score_name].set_index(split_key)["r"]
    splits["gain"] = splits["r"] - splits.join(primary.rename("primary"), on=split_key)["primary"]
    groups = splits.groupby(["session", "fraction", "measure"], sort=False)
    summary = groups.agg(trials_a_half=("trials", "median"), n_people=("n", "min"))
    summary = summary.join(groups["r"].agg(n_splits="count", r="mean", r_min="min", r_max="max"))
    full_length = (2 * summary["r"] / (1 + summary["r"])).where(summary["r"] >= 0)
    return summary.assign(over_ldi=groups["gain"].mean(), spearman_brown=full_length).reset_index()
