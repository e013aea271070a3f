"""The schemas of the tables that the LBA stage writes for each study and model."""

import pandas as pd

from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.tasks import TaskSpec

KEY_COLUMNS: dict[str, type] = dict.fromkeys(SESSION_KEY_COLUMNS, str)

# The interval in which RTs are observed, in seconds. If `censored`, a later trial is a row with no
# response; otherwise it has no row.
WINDOW_COLUMNS = {"earliest": float, "latest": float, "censored": bool}
OBSERVATION_COLUMNS = KEY_COLUMNS | {"stimulus": str, "response": str, "rt": float}
OBSERVATION_COLUMNS |= {"lure_bin": float, **WINDOW_COLUMNS}

# estimates.tsv: `lower` and `upper` bound the central 95% of the posterior.
ESTIMATE_COLUMNS = {
    **KEY_COLUMNS,
    "parameter": str,
    **dict.fromkeys(["mean", "sd", "lower", "upper", "rhat", "ess_bulk", "ess_tail"], float),
    "converged": bool,
}

# fits.tsv: `problem` says why a fit did not converge, and `draws` is a path relative to the table.
# A task with no LDI leaves `predicted_ldi` empty, and adds the column `name_predicted_score`.
FIT_COLUMNS = {
    **KEY_COLUMNS,
    **{"converged": bool, "problem": str, "divergences": int},
    **dict.fromkeys(["cpu_seconds", "elpd_loo", "pareto_k_max", "pareto_k_high"], float),
    "predicted_ldi": float,
    "draws": str,
}

# traces.tsv: each chain of the worst fits' worst parameters. `kind` is "trace", where `x` is the
# draw, or "autocorrelation", where it is the lag.
TRACE_COLUMNS = KEY_COLUMNS | {"parameter": str, "rhat": float, "kind": str, "chain": int}
TRACE_COLUMNS |= {"x": int, "y": float}

# predictions.tsv: `statistic` is "share" or an RT quantile. A share is of the stimulus's answered
# trials, but that of the response "missed" is of all its trials. `cell_share` is the cell's share
# of all answered trials.
RT_QUANTILES = {"rt_10": 0.1, "rt_50": 0.5, "rt_90": 0.9}
PREDICTION_COLUMNS = {
    **dict.fromkeys(["stimulus", "response", "statistic"], str),
    **dict.fromkeys(["cell_share", "observed", "predicted", "lower", "upper"], float),
}

# loo.tsv: the converged fits' answered trials, numbered from 1 in `answer`.
LOO_COLUMNS = KEY_COLUMNS | {"answer": int, "elpd": float, "pareto_k": float}


# The labels of the two halves of a session's trials: see halves.py.
HALVES = (1, 2)


def name_predicted_score(task: TaskSpec) -> str:
    """Name the column of fits.tsv that holds the primary score of replicated trials."""
    return f"predicted_{task.primary_score_name}"


def name_halves(name: str) -> list[str]:
    """Name the columns that hold a value in each of `HALVES`."""
    return [f"{name}_half_{half}" for half in HALVES]


def name_both_halves(score: str) -> str:
    """Name the column of estimates.tsv that holds the score of the trials that were halved."""
    return f"{score}_both_halves"


def select_comparable_estimates(estimates: pd.DataFrame) -> pd.DataFrame:
    """Drop ``lapse`` in each session in which nobody missed a trial.

    Its posterior then differs between participants only by their numbers of trials.
    """
    if "n_missed" not in estimates:
        return estimates
    has_misses = estimates.groupby("session")["n_missed"].transform("max") > 0
    return estimates[has_misses | (estimates["parameter"] != "lapse")]


def get_posterior_means(estimates: pd.DataFrame, column: str = "mean") -> pd.DataFrame:
    """Return the converged fits' means by participant and session, with a column per parameter.

    Only those of `select_comparable_estimates` are included.
    """
    estimates = select_comparable_estimates(estimates)
    converged = estimates[estimates["converged"]]
    means = converged.pivot(index=SESSION_KEY_COLUMNS, columns="parameter", values=column)
    return means.reindex(columns=estimates["parameter"].unique()).rename_axis(columns=None)


def get_means_with_halves(estimates: pd.DataFrame, score: str) -> pd.DataFrame:
    """Extend `get_posterior_means` by each half's means and ``score``, if there are any."""
    means = get_posterior_means(estimates)
    if not {*name_halves("mean"), *name_halves(score)} <= set(estimates):
        return means
    parts = [means, estimates.groupby(SESSION_KEY_COLUMNS)[name_halves(score)].first()]
    for index, column in enumerate(name_halves("mean")):
        names = {name: name_halves(name)[index] for name in means}
        parts.append(get_posterior_means(estimates, column).rename(columns=names))
    return pd.concat(parts, axis=1).reindex(means.index)
