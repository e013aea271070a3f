"""Estimate ln S by importance sampling, for designs with too many data sets to enumerate.

Data sets are drawn from a mixture of the model's predictions, on a grid about one standard error
apart. The mixture's weights follow the model's area, edges and corners in the Fisher metric, which
makes it nearly proportional to the maximized likelihood. The ratio of the two is then bounded and
nearly constant, and its mean is S.
"""

import numpy as np
from numpy.typing import NDArray

from recogflow.models.ranking.design import Design
from recogflow.models.ranking.fitting import compute_maxima
from recogflow.models.ranking.likelihood import Array, compute_log, count_cells
from recogflow.models.ranking.spec import RankingModelSpec

# The standard error of ln S at which sampling stops, with up to two ranks and with more.
TWO_RANK_TARGET_ERROR, TARGET_ERROR = 2e-4, 2e-3
BATCH_SIZE, MIN_BATCHES, MAX_BATCHES = 8192, 2, 200
# In standard errors: the grid's largest step, and the distance beyond which a point is ignored.
GRID_SPACING, CUTOFF_DISTANCE = 1.5, 8.0
# Above this the grid is too large, and the estimate is extrapolated from a smaller design.
MAX_SAMPLED_TRIALS = 30_000
MAX_GRID_SIZE = 4_000_000


def estimate_log_normalizer(
    model: RankingModelSpec, design: Design, rng: np.random.Generator
) -> tuple[float, float, str]:
    """Return ln S, its standard error, and the method: "sampled" or "extrapolated"."""
    fraction = min(1, MAX_SAMPLED_TRIALS / (design.trials + design.single_trials))
    reduced = Design(design.task, *(int(np.ceil(n * fraction)) for n in design[1:]))
    grid = _build_grid(model, reduced)
    weights = _compute_weights(grid, reduced)
    cells = grid.reshape(weights.size, -1)
    value, error = _sample_mixture(model, reduced, cells, weights.ravel(), rng)
    if fraction == 1:
        return value, error, "sampled"
    # The weights sum to S, but for a relative error that decreases as 1 / sqrt(trials).
    residual = (value - np.log(weights.sum())) * np.sqrt(fraction)
    return float(np.log(_compute_weights(grid, design).sum()) + residual), error, "extrapolated"


def draw_counts(cells: Array, design: Design, rng: np.random.Generator) -> NDArray[np.int64]:
    """Draw a data set for each row of cell probabilities; shape (row_count, choices + 3)."""
    ranks = cells[:, :-1] / cells[:, :-1].sum(1, keepdims=True)
    correct = rng.binomial(design.single_trials, ranks[:, 0])
    rank_counts = rng.multinomial(design.trials, ranks)
    return np.column_stack([rank_counts, correct, design.single_trials - correct])


def _embed_cells(cells: Array, design: Design) -> Array:
    """Map predictions to coordinates in which distances are in standard errors."""
    parts = design.trials * cells[..., :-1], design.single_trials * cells[..., [0, -1]]
    return 2 * np.sqrt(np.concatenate(parts, -1))


def _build_grid(model: RankingModelSpec, design: Design) -> Array:
    """Compute the model's cells by x, y and cell, at most GRID_SPACING standard errors apart."""

    def evaluate_grid(angles: list[Array]) -> Array:
        x, *y = (np.sin(angle) ** 2 for angle in angles)
        return model.surface.compute_cells(design.task, x[:, None], *y)

    fine_angles, angles = np.linspace(0, np.pi / 2, 97), []
    points = _embed_cells(evaluate_grid([fine_angles] * model.parameter_count), design)
    for axis in range(model.parameter_count):
        steps = np.linalg.norm(np.diff(points, axis=axis), axis=-1).max(1 - axis)
        length = np.concatenate([[0], np.cumsum(steps + 1e-9)])
        uniform = np.linspace(0, length[-1], int(length[-1] / GRID_SPACING) + 8)
        angles.append(np.interp(uniform, length, fine_angles))
    if np.prod([len(angle) for angle in angles]) > MAX_GRID_SIZE:
        raise ValueError(
            f"{model.name}'s predictions change too abruptly to sample ln S for {design.name}. "
            "Give a parameter finite bounds, or override get_surface_parameters."
        )
    return evaluate_grid(angles)


def _compute_weights(grid: Array, design: Design) -> Array:
    """Compute each grid point's part of area / 2 pi + half the perimeter / sqrt(2 pi) + 1."""
    points = _embed_cells(grid, design)
    weights = np.zeros(grid.shape[:2])
    if grid.shape[1] > 1:
        # The diagonals of each quadrilateral.
        u, v = points[1:, 1:] - points[:-1, :-1], points[1:, :-1] - points[:-1, 1:]
        gram = (u**2).sum(-1) * (v**2).sum(-1) - (u * v).sum(-1) ** 2
        area = np.pad(np.sqrt(np.maximum(gram, 0)) / 2, 1)
        weights += (area[1:, 1:] + area[1:, :-1] + area[:-1, 1:] + area[:-1, :-1]) / (8 * np.pi)
    for side in (np.s_[:, 0], np.s_[:, -1], np.s_[0, :], np.s_[-1, :]):
        length = np.pad(np.linalg.norm(np.diff(points[side], axis=0), axis=-1), 1)
        weights[side] += (length[1:] + length[:-1]) / (4 * np.sqrt(2 * np.pi))
    np.add.at(weights, ([0, 0, -1, -1], [0, -1, 0, -1]), 0.25)
    return weights


def _sample_mixture(
    model: RankingModelSpec, design: Design, cells: Array, weights: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """Draw batches of data sets until the target error; return ln S and its standard error."""
    order = np.argsort(cells[:, 0], kind="stable")
    cells, weights = cells[order], weights[order] / weights.sum()
    logs = np.column_stack([compute_log(cells), compute_log(weights)])
    accuracy = np.arcsin(np.sqrt(np.minimum(cells[:, 0], 1)))
    accuracy *= 2 * np.sqrt(design.trials + design.single_trials)
    target_error = TWO_RANK_TARGET_ERROR if design.task.choices <= 2 else TARGET_ERROR
    means, variances = [], []
    for batch_count in range(1, MAX_BATCHES + 1):
        # One draw from each of BATCH_SIZE equally likely strata, in order of accuracy.
        quantiles = (np.arange(BATCH_SIZE) + rng.random()) / BATCH_SIZE
        components = np.searchsorted(np.cumsum(weights)[:-1], quantiles)
        counts = draw_counts(cells[components], design, rng)
        maxima = compute_maxima(counts, design.task, [model])[model.name]
        terms = np.column_stack([count_cells(counts), np.ones(BATCH_SIZE)])
        ratios = np.empty(BATCH_SIZE)
        for start in range(0, BATCH_SIZE, 128):
            rows = slice(start, start + 128)
            span = accuracy[components[rows][[0, -1]]] + [-CUTOFF_DISTANCE, CUTOFF_DISTANCE]
            relative = (
                terms[rows] @ logs[slice(*accuracy.searchsorted(span))].T - maxima[rows, None]
            )
            ratios[rows] = 1 / np.exp(np.maximum(relative, -80, dtype=np.float32)).sum(1)
        means.append(ratios.mean())
        # Successive draws come from nearly the same stratum.
        variances.append(np.mean(np.diff(ratios) ** 2) / 2)
        error = np.sqrt(np.mean(variances) / (BATCH_SIZE * batch_count)) / np.mean(means)
        if batch_count >= MIN_BATCHES and error < target_error:
            break
    return float(np.log(np.mean(means))), float(error)
