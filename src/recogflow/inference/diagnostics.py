"""Posterior summaries, convergence criteria and leave-one-out cross-validation."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from recogflow.inference.limits import MAX_DIVERGENT, MAX_ERROR, MAX_ERROR_SD, MAX_RHAT, MIN_ESS


def summarise_draws(draws: dict[str, np.ndarray]) -> pd.DataFrame:
    """Compute moments, central 95% intervals and the diagnostics of Vehtari et al. (2021).

    Parameters
    ----------
    draws
        Each parameter's draws, shape (chain, draw). The result has a row for each.
    """
    values = np.stack(list(draws.values()))
    summary = pd.DataFrame({"parameter": list(draws), "mean": values.mean(axis=(1, 2))})
    summary["sd"] = values.std(axis=(1, 2), ddof=1)
    summary["lower"], summary["upper"] = np.quantile(values, [0.025, 0.975], axis=(1, 2))
    summary["rhat"] = array_stats.rhat(values)
    summary["ess_bulk"] = array_stats.ess(values, method="bulk")
    summary["ess_tail"] = array_stats.ess(values, method="tail", prob=(0.05, 0.95))
    return summary


def compute_min_ess(draws: dict[str, np.ndarray]) -> float:
    """Compute the smallest bulk ESS of arrays of shape (chain, draw), or NaN if one has none."""
    values = np.stack(list(draws.values()))
    # ArviZ gives a constant chain the full sample size.
    return float((array_stats.ess(values, method="bulk") * (np.ptp(values, axis=(1, 2)) > 0)).min())


def check_approximation_error(error: np.ndarray, margin: float = 1) -> bool:
    """Return whether ``margin`` times each draw's log-likelihood error, in nats, is acceptable."""
    return bool(margin * abs(error).max() <= MAX_ERROR and margin * error.std() <= MAX_ERROR_SD)


def find_convergence_problems(summary: pd.DataFrame, divergent: np.ndarray) -> dict[str, str]:
    """Describe each failed criterion: ``rhat``, ``ess`` or ``divergences``. A NaN fails.

    Parameters
    ----------
    summary
        From `summarise_draws`.
    divergent
        Whether each draw diverged, any shape.
    """
    rhat = summary["rhat"].max(skipna=False)
    ess = summary[["ess_bulk", "ess_tail"]].to_numpy().min()
    criteria = {
        "rhat": (rhat < MAX_RHAT, f"R-hat {rhat:.3f}"),
        "ess": (ess >= MIN_ESS, f"effective sample size {ess:.0f}"),
        "divergences": (divergent.mean() <= MAX_DIVERGENT, f"{divergent.sum()} divergent draws"),
    }
    return {name: message for name, (passed, message) in criteria.items() if not passed}


def compute_loo(log_likelihood: np.ndarray, ess: float) -> pd.DataFrame:
    """Compute each trial's ``elpd``, in nats, and ``pareto_k`` by PSIS-LOO.

    Parameters
    ----------
    log_likelihood
        Shape (trial, chain, draw).
    ess
        The effective sample size of the draws.
    """
    draw_count = log_likelihood[0].size
    # A certain contaminant has the same likelihood in every draw, and no Pareto tail fits ties.
    jitter = np.linspace(0, 1e-10, draw_count).reshape(log_likelihood[0].shape)
    elpd, pareto_k, _ = array_stats.loo(log_likelihood + jitter, r_eff=min(ess / draw_count, 1))
    return pd.DataFrame({"elpd": elpd, "pareto_k": pareto_k})
