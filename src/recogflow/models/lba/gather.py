"""Concatenate a study's batches of fits, and check the model against the data and its prior."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from recogflow.digest import derive_seed
from recogflow.inference.draws import read_draws
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.io.tables import Columns, read_table, read_tables
from recogflow.models.lba import columns
from recogflow.models.lba.posterior_predictive import PredictiveCheck
from recogflow.models.lba.prior_predictive import compute_contraction, summarise_contraction
from recogflow.models.lba.spec import LbaModelSpec
from recogflow.progress import track_progress

TRACE_COUNT = 3
TRACE_LENGTH = 500
MAX_LAG = 30


def gather_batches(
    batches: list[Path], directory: Path, model: LbaModelSpec, seed: int
) -> dict[str, pd.DataFrame]:
    """Build a study's tables for one model, by file stem.

    Parameters
    ----------
    batches
        The output directories of the rule `fit_batch`.
    directory
        The directory that the paths in the column ``draws`` are relative to.
    """
    estimates = _read_batches(batches, "estimates", columns.ESTIMATE_COLUMNS)
    fits = _read_batches(batches, "fits", columns.FIT_COLUMNS)
    draw_paths = fits[fits["converged"]].set_index(SESSION_KEY_COLUMNS)["draws"]
    check, scores = PredictiveCheck(model), {}
    for batch in track_progress(batches, "Predictions, in batches"):
        observations = read_table(batch / "observed.tsv", columns.OBSERVATION_COLUMNS)
        for key, session in observations.groupby(SESSION_KEY_COLUMNS):
            if key in draw_paths:
                names = model.adapt_to_window(session).parameters
                draws = np.concatenate(read_draws(directory / draw_paths[key], names))
                rng = np.random.default_rng(derive_seed(seed, *key))
                scores[key] = check.add_session(session, draws, rng)
    keys = fits.set_index(SESSION_KEY_COLUMNS).index
    fits[columns.name_predicted_score(model.task)] = [scores.get(key, np.nan) for key in keys]
    contraction = compute_contraction(estimates, model, np.random.default_rng(seed))
    estimates.insert(len(columns.ESTIMATE_COLUMNS), "contraction", contraction)
    return {
        "estimates": estimates,
        "fits": fits,
        "loo": _read_batches(batches, "loo", columns.LOO_COLUMNS),
        "predictions": check.build_table(),
        "identification": summarise_contraction(estimates),
        "traces": _extract_traces(estimates, fits, directory),
    }


def remove_stale_batches(batches: list[Path], directory: Path) -> None:
    """Delete the batches under ``directory`` whose data have been corrected or removed."""
    current_names = {batch.name for batch in batches}
    for batch in directory.glob("batches/*"):
        if batch.name not in current_names:
            shutil.rmtree(batch)


def _read_batches(batches: list[Path], name: str, schema: Columns) -> pd.DataFrame:
    table = read_tables((batch / f"{name}.tsv" for batch in batches), schema)
    table = table.drop(columns="source", errors="ignore")
    return table.sort_values(SESSION_KEY_COLUMNS, kind="stable", ignore_index=True)


def _extract_traces(estimates: pd.DataFrame, fits: pd.DataFrame, directory: Path) -> pd.DataFrame:
    from arviz_stats.base import array_stats

    estimates = estimates.merge(fits[[*SESSION_KEY_COLUMNS, "draws"]])
    ranked = estimates.dropna(subset="rhat").sort_values(["converged", "rhat"], ascending=[1, 0])
    rows = []
    for worst in ranked.drop_duplicates(SESSION_KEY_COLUMNS).head(TRACE_COUNT).itertuples():
        chains = read_draws(directory / worst.draws, [worst.parameter])[..., 0]
        key = (worst.participant, worst.session, worst.parameter, worst.rhat)
        step = max(chains.shape[1] // TRACE_LENGTH, 1)
        for number, chain in enumerate(chains, 1):
            rows += [(*key, "trace", number, x + 1, chain[x]) for x in range(0, len(chain), step)]
            correlations = enumerate(array_stats.autocorr(chain)[: MAX_LAG + 1])
            rows += [(*key, "autocorrelation", number, lag, r) for lag, r in correlations]
    return pd.DataFrame(rows, columns=list(columns.TRACE_COLUMNS))
