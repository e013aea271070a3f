"""Global maximum-likelihood fits, vectorized over data sets.

A model's maximum is on one of its edges (`curves`) or in its interior, and both are searched.
``counts`` has a row for each data set, and the columns that `RankingTask` describes.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recogflow.models.ranking import likelihood
from recogflow.models.ranking.curves import LOG_LIKELIHOOD_TOLERANCE as TOLERANCE
from recogflow.models.ranking.curves import Curve, is_enclosed, tabulate_curve
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.spec import RankingModelSpec

type Models = Collection[RankingModelSpec]
ALL_MODELS = tuple(MODELS.values())

# Data sets fitted at a time, so that the working arrays stay in the processor's cache.
CHUNK_SIZE = 4096
# Per trial, the most by which a monotonic edge's coarse scan is below its largest log likelihood.
SCAN_SHORTFALL = 1 / 500


class Fit(NamedTuple):
    """G², shape (row_count,), and the estimates, shape (row_count, parameter_count).

    An estimate is NaN where the data do not identify it.
    """

    g2: Array
    estimates: Array


def fit_models(counts: NDArray, task: RankingTask, models: Models = ALL_MODELS) -> dict[str, Fit]:
    """Fit each model to each row of ``counts``, and return the fits by model name.

    >>> counts = np.array([[4938, 1899, 2763, 2555, 2245]])
    >>> fit_models(counts, RankingTask(4, 2))["UVSDT"].estimates.round(2)
    array([[0.93, 1.48]])
    """
    chunks = np.split(counts, range(CHUNK_SIZE, len(counts), CHUNK_SIZE))
    parts = zip(*(_fit_chunk(chunk, task, models) for chunk in chunks), strict=True)
    return {
        model.name: Fit(*map(np.concatenate, zip(*fits, strict=True)))
        for model, fits in zip(models, parts, strict=True)
    }


def compute_maxima(
    counts: NDArray, task: RankingTask, models: Models, floor: Array | float = -np.inf
) -> dict[str, Array]:
    """Compute only the largest log likelihoods, which is faster than `fit_models`.

    Returns
    -------
    dict
        By model name, shape (row_count,). A value below ``floor`` may be an underestimate.
    """
    cell_counts = likelihood.count_cells(counts)
    maxima = {model.name: np.full(len(counts), -np.inf) for model in models}
    two_parameter_models = [model for model in models if model.parameter_count == 2]
    exact_fits = {}
    if task.choices == 2 and two_parameter_models:
        rates = likelihood.estimate_rates(cell_counts)
        exact_maxima = likelihood.maximize_accuracy(cell_counts)
        exact_maxima += likelihood.maximize_multinomial(cell_counts[:, 1:-1])
    for model in two_parameter_models:
        if not model.is_monotonic:
            maxima[model.name] = model.maximize_interior(task, cell_counts)[0]
        elif task.choices > 2:
            maxima[model.name] = model.maximize_interior(task, cell_counts, floor)[0]
        elif task.choices == 2:
            exact_fits[model] = is_enclosed(model.edges, task, *rates)
            maxima[model.name] = np.where(exact_fits[model], exact_maxima, -np.inf)
    scan_floor = floor - SCAN_SHORTFALL * likelihood.sum_rows(cell_counts)
    for curve, bounded_models in _group_by_curve(models).items():
        curve_floor = scan_floor if all(m.is_monotonic for m in bounded_models) else -np.inf
        if all(model in exact_fits for model in bounded_models):
            is_solved = np.all([exact_fits[model] for model in bounded_models], 0)
            curve_floor = np.where(is_solved, np.inf, scan_floor)
        values = tabulate_curve(curve, task).compute_maxima(cell_counts, curve_floor)
        maxima |= {model.name: np.maximum(maxima[model.name], values) for model in bounded_models}
    return maxima


def classify_estimates(model: RankingModelSpec, estimates: Array) -> NDArray[np.str_]:
    """Label estimates, shape (..., parameter_count), as "at bound", "not identified" or ""."""
    lower, upper = np.transpose([(p.lower, p.upper) for p in model.free_parameters])
    at_bound = (estimates == lower) | (estimates == upper)
    return np.select([np.isnan(estimates), at_bound], ["not identified", "at bound"], "")


def _group_by_curve(models: Models) -> dict[Curve, list[RankingModelSpec]]:
    groups: dict[Curve, list[RankingModelSpec]] = {}
    for model in models:
        for edge in model.edges:
            groups.setdefault(edge.curve, []).append(model)
    return groups


def _fit_chunk(counts: NDArray, task: RankingTask, models: Models) -> list[Fit]:
    cell_counts, saturated = likelihood.count_cells(counts), likelihood.maximize_saturated(counts)
    curve_fits = {}
    for curve, bounded_models in _group_by_curve(models).items():
        table = tabulate_curve(curve, task)
        values, positions = table.fit_counts(cell_counts)
        if not all(model.is_monotonic for model in bounded_models):
            # An interpolation error would otherwise let the interior win a tie with this edge.
            ranks = curve.compute_ranks(task.alternatives, positions)
            cells = likelihood.compute_cells(ranks, task)
            values = likelihood.compute_log_likelihood(cell_counts, cells)
        at_start, at_end = table.logs[[0, -1]] @ cell_counts.T > values - TOLERANCE
        ties = [at_start & at_end, at_start, at_end]
        curve_fits[curve] = values, np.select(ties, [np.nan, 0, 1], positions)

    fits = []
    for model in models:
        maxima = np.full(len(counts), -np.inf)
        estimates = np.empty((len(counts), model.parameter_count))
        for edge in model.edges:
            values, positions = curve_fits[edge.curve]
            rows = values > maxima + TOLERANCE
            parameters = edge.get_parameters(task.alternatives, positions[rows])
            maxima[rows] = values[rows]
            estimates[rows] = np.column_stack(np.broadcast_arrays(*parameters))
        if model.parameter_count == 2:
            _update_from_interior(model, task, cell_counts, maxima, estimates)
        if not model.is_monotonic:
            for index, parameter in enumerate(model.free_parameters):
                estimates[:, index] = parameter.round_to_bounds(estimates[:, index])
        if model.parameter_count == 2:
            estimates[model.flag_unidentified(task, cell_counts, estimates)] = np.nan
        g2 = 2 * (saturated - maxima)
        fits.append(Fit(np.where(g2 > 10 * TOLERANCE, g2, 0.0), estimates))
    return fits


def _update_from_interior(
    model: RankingModelSpec, task: RankingTask, cell_counts: Array, maxima: Array, estimates: Array
) -> None:
    """Overwrite the fits on the edges wherever the model's interior has a better one."""
    is_candidate = likelihood.has_ranked_errors(cell_counts, task) | (not model.is_monotonic)
    if model.is_monotonic and task.choices == 2:
        is_candidate &= is_enclosed(model.edges, task, *likelihood.estimate_rates(cell_counts))
    rows = np.flatnonzero(is_candidate)
    values, points = model.maximize_interior(task, cell_counts[rows])
    improved = values > maxima[rows] + 10 * TOLERANCE
    parameters = model.get_interior_parameters(task.alternatives, *points[improved].T)
    maxima[rows[improved]], estimates[rows[improved]] = values[improved], np.stack(parameters, 1)
