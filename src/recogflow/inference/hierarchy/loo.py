"""Trial-level PSIS-LOO of a hierarchical fit, and the comparison of a study's fits."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from recogflow.inference.diagnostics import compute_loo
from recogflow.inference.hierarchy.columns import COMPARISON_COLUMNS
from recogflow.inference.hierarchy.measures import select_evenly, split_batches
from recogflow.inference.hierarchy.posterior import HierarchicalPosterior
from recogflow.inference.hierarchy.programs import generate_variable
from recogflow.inference.limits import HIGH_K

LOO_DRAW_COUNT = 500


def compute_pointwise_loo(
    executable: Path, posterior: HierarchicalPosterior, effects: np.ndarray, point_count: int
) -> pd.DataFrame:
    """Compute ``elpd`` and ``pareto_k`` for the ``point_count`` elements of Stan's ``log_lik``.

    Stan writes batches of draws and PSIS reads batches of trials, so the matrix stays on disk.

    Parameters
    ----------
    effects
        Thinned draws, shape (draw, participant, effect).
    """
    raw = effects[select_evenly(len(effects), LOO_DRAW_COUNT)].reshape(-1, effects[0].size)
    data = posterior.build_unpooled_data(np.zeros(effects.shape[1], int)) | {"pointwise": 1}
    with TemporaryDirectory() as directory:
        paths, tables = [], []
        # Each run reads all of the data again, so these batches are larger than others.
        for batch in split_batches(len(raw), point_count // 4 + 1):
            paths.append(Path(directory, f"{batch.start}.npy"))
            log_lik = generate_variable(executable, data, "log_lik", raw[batch])
            np.save(paths[-1], np.ascontiguousarray(log_lik.T))
        for batch in split_batches(point_count, len(raw)):
            log_lik = np.hstack([np.load(path, mmap_mode="r")[batch] for path in paths])
            tables.append(compute_loo(log_lik[:, None], len(raw)))
    return pd.concat(tables, ignore_index=True)


def summarize_loo(loo: pd.DataFrame) -> dict[str, float]:
    """Compute the LOO columns of fit.tsv from loo.tsv."""
    return {
        "elpd_loo": loo["elpd"].sum(skipna=False),
        "elpd_loo_se": compute_clustered_se(loo["elpd"], loo["participant"]),
        "pareto_k_max": loo["pareto_k"].max(),
        "pareto_k_high": (loo["pareto_k"] > HIGH_K).sum(),
    }


def compute_clustered_se(values: pd.Series, participants: pd.Series) -> float:
    """Compute the standard error of the sum of ``values``, with participants as the clusters."""
    sums = (values - values.mean()).groupby(participants).sum()
    return float(np.sqrt(len(sums)) * sums.std())


def compare_hierarchical_models(loo_tables_by_name: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Compare every two fits of one study, on the trials that both have in their loo.tsv.

    Returns
    -------
    DataFrame
        With `COMPARISON_COLUMNS`. The baseline is the earlier of the two. A fit that did not
        converge has no trials, and so no rows.
    """
    rows, tables = [], {name: t for name, t in loo_tables_by_name.items() if len(t)}
    for baseline, model in combinations(tables, 2):
        keys, suffixes = ["participant", "trial_index"], ("", "_baseline")
        if (trials := tables[model].merge(tables[baseline], on=keys, suffixes=suffixes)).empty:
            continue
        difference, participants = trials["elpd"] - trials["elpd_baseline"], trials["participant"]
        total, se = difference.sum(skipna=False), compute_clustered_se(difference, participants)
        preferred = model if total > 2 * se else baseline if total < -2 * se else ""
        high_count = (trials[["pareto_k", "pareto_k_baseline"]] > HIGH_K).any(axis=1).sum()
        counts = len(trials), participants.nunique(), high_count
        rows.append((model, baseline, total, se, preferred, *counts))
    return pd.DataFrame(rows, columns=list(COMPARISON_COLUMNS)).astype(COMPARISON_COLUMNS)
