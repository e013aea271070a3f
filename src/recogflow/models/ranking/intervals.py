"""Profile-likelihood intervals, which unlike bootstrap intervals remain valid at a bound."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri

from recogflow.models.ranking.columns import KEY_COLUMNS, group_by_task
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.fitting import Fit, classify_estimates, fit_models
from recogflow.models.ranking.likelihood import Array, count_cells, maximize_saturated
from recogflow.models.ranking.spec import NEARLY_ONE, RankingModelSpec
from recogflow.progress import track_progress

CONFIDENCE_LEVEL = 0.95
RIDGE_SCAN_SIZE, CHUNK_SIZE = 36, 500


def build_estimate_table(counts: pd.DataFrame) -> pd.DataFrame:
    """Build estimates.tsv from a counts table: every estimate, with its interval and status."""
    chunks = [
        (task, rows[start : start + CHUNK_SIZE], array[start : start + CHUNK_SIZE])
        for task, rows, array in group_by_task(counts)
        for start in range(0, len(rows), CHUNK_SIZE)
    ]
    parts = []
    for task, rows, array in track_progress(chunks, "Intervals, in batches of participants"):
        for model, fit in zip(MODELS.values(), fit_models(array, task).values(), strict=True):
            status = classify_estimates(model, fit.estimates)
            for index, name in enumerate(model.parameters):
                lower, upper = compute_interval(model, index, task, array, fit)
                part = rows[KEY_COLUMNS].assign(model=model.name, parameter=name)
                part = part.assign(estimate=fit.estimates[:, index], lower=lower, upper=upper)
                parts.append(part.assign(status=status[:, index]))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def compute_interval(
    model: RankingModelSpec, index: int, task: RankingTask, counts: NDArray, fit: Fit
) -> Array:
    """Compute the range of parameter ``index`` that a likelihood-ratio test does not reject.

    Returns
    -------
    ndarray
        The lower and the upper limits for each row of ``counts``, shape (2, row_count).
    """
    from scipy.optimize.elementwise import find_root

    parameter, cell_counts = model.free_parameters[index], count_cells(counts)
    maxima = maximize_saturated(counts) - fit.g2 / 2
    critical_value = np.sqrt(chdtri(1, 1 - CONFIDENCE_LEVEL))

    def compute_excess(unit: Array, rows: NDArray) -> Array:
        """Compute the square root of the test statistic, minus its critical value."""
        profile = model.compute_profile(index, task, cell_counts[rows], unit)
        return np.sqrt(2 * np.maximum(maxima[rows] - profile, 0)) - critical_value

    centers = parameter.convert_to_unit(fit.estimates[:, index])
    # With no estimate, start from any point on the ridge of equally good fits.
    if len(rows := np.flatnonzero(np.isnan(centers))):
        grid = np.linspace(0, NEARLY_ONE, RIDGE_SCAN_SIZE)
        excess = compute_excess(np.tile(grid, len(rows)), np.repeat(rows, len(grid)))
        centers[rows] = grid[excess.reshape(len(rows), -1).argmin(1)]
    rows = np.tile(np.arange(len(counts)), 2)
    ends = np.repeat([0, NEARLY_ONE if np.isinf(parameter.upper) else 1.0], len(counts))
    limits = np.repeat([float(parameter.lower), parameter.upper], len(counts))
    if (rejected := compute_excess(ends, rows) > 0).any():
        bracket = tuple(np.sort([ends[rejected], centers[rows[rejected]]], axis=0))
        root = find_root(
            compute_excess, bracket, args=(rows[rejected],), tolerances={"fatol": 1e-4}
        )
        limits[rejected] = parameter.convert_from_unit(root.x)
    return limits.reshape(2, -1)
