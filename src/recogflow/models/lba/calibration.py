"""Simulation-based calibration (Talts et al., 2018).

If participants are drawn from the prior and the sampler is correct, the rank of each true value
among its posterior draws is uniform.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.models.lba.simulation import create_trials, simulate_study

if TYPE_CHECKING:  # `summarise_ranks` runs in an environment without Stan.
    from recogflow.inference.sampling import Fit
    from recogflow.models.lba.fitting import Fitter

TRIALS_PER_STIMULUS = 36
WINDOW = (0.2, 2.0, True)
# Few enough draws to be nearly independent.
THINNED_DRAW_COUNT = 199

# `rank` is jittered uniformly to the next integer, and scaled to (0, 1).
RANK_COLUMNS = {"parameter": str, "rank": float, "converged": bool}


def simulate_ranks(fitter: Fitter, participant_count: int) -> pd.DataFrame:
    """Tabulate `RANK_COLUMNS` for every fit that has draws, converged or not."""
    model, rng = fitter.model, np.random.default_rng(fitter.seed)
    trials = create_trials(model.task, TRIALS_PER_STIMULUS, WINDOW)
    parameters = model.draw_from_prior(participant_count, rng)
    observations, true_values = simulate_study(model, parameters, trials, rng)
    rows = []

    def record_ranks(key: dict[str, str], fit: Fit) -> None:
        for name, draws in fit.draws.items():
            thinned = draws.ravel()[np.linspace(0, draws.size - 1, THINNED_DRAW_COUNT).astype(int)]
            rank = (thinned < true_values.loc[key["participant"], name]).sum() + rng.random()
            rows.append((name, rank / (THINNED_DRAW_COUNT + 1), fit.diagnostics["converged"]))

    fitter.fit_sessions(observations, on_fit=record_ranks)
    return pd.DataFrame(rows, columns=list(RANK_COLUMNS))


def summarise_ranks(ranks: pd.DataFrame) -> pd.DataFrame:
    """Test each parameter's ranks for uniformity (Kolmogorov-Smirnov), and compute coverage.

    ``limit`` is the critical ``distance`` at a family-wise error rate of 5%.
    """
    from scipy import stats
    from statsmodels.stats.multitest import multipletests

    groups = ranks.groupby("parameter", sort=False)
    tests = groups["rank"].apply(stats.kstest, "uniform")
    table = groups["converged"].agg(n="size", n_converged="sum")
    table["distance"] = [test.statistic for test in tests]
    table["limit"] = stats.kstwo.isf(0.05 / len(groups), table["n"])
    table["p"] = [test.pvalue for test in tests]
    table["coverage_50"] = groups["rank"].agg(lambda rank: rank.between(0.25, 0.75).mean())
    table["coverage_95"] = groups["rank"].agg(lambda rank: rank.between(0.025, 0.975).mean())
    return table.assign(p_holm=multipletests(table["p"], method="holm")[1]).reset_index()
