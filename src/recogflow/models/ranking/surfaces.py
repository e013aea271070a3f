"""Maximum likelihood in the interior of a two-parameter model.

The model's surface over the unit square is interpolated by a bicubic spline. Newton's method
ascends it from the best points of a coarse grid, vectorized over data sets.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.likelihood import (
    Array,
    compute_cells,
    compute_log,
    compute_log_likelihood,
)

PATCH_COUNT, START_COUNT = 128, 24
# Per trial, the most by which a start's log likelihood is below the maximum that it leads to.
START_SHORTFALL = 1 / 20
GAIN_TOLERANCE, MAX_STEPS = 1e-9, 200
DIFFERENCE_STEP = 1e-5


class Surface(NamedTuple):
    """A model's predictions over the unit square, and the settings of the search.

    Attributes
    ----------
    compute_ranks
        Takes the number of alternatives, x and y.
    band_count
        The number of bands of y that each get a start, for likelihoods with several modes.
    start_exponent
        Above 1, the starts are denser towards the origin.
    lower_margins, upper_margins
        For x and y, the fraction of the distance to that side which a step must leave. Use 0.1 at
        a side where the gradient vanishes or is infinite, which the search could not leave again.
    """

    compute_ranks: Callable[..., Array]
    band_count: int = 1
    start_exponent: float = 1.0
    lower_margins: tuple[float, float] = (0, 0)
    upper_margins: tuple[float, float] = (0, 0)

    def compute_cells(self, task: RankingTask, *coordinates: Array) -> Array:
        """Compute the cell probabilities at points of the square, without interpolation."""
        return compute_cells(self.compute_ranks(task.alternatives, *coordinates), task)


def maximize_surface(
    surface: Surface, task: RankingTask, cell_counts: Array, floor: Array | float
) -> tuple[Array, Array]:
    """Maximize each row's log likelihood over the unit square.

    Parameters
    ----------
    cell_counts
        Shape (row_count, choices + 2).
    floor
        A row whose log likelihood cannot reach this stays at its best start.

    Returns
    -------
    maxima, points
        Shapes (row_count,) and (row_count, 2).
    """
    coefficients, starts, logs = _tabulate_surface(surface, task)
    bands = np.arange(len(starts)).reshape(surface.band_count, -1)
    start = (cell_counts @ logs.T).reshape(len(cell_counts), *bands.shape).argmax(2) + bands[:, 0]
    points, values = starts[start], np.einsum("nc,nbc->nb", cell_counts, logs[start])
    threshold = np.maximum(floor, values.max(1)) - START_SHORTFALL * cell_counts.sum(1)
    rows, band = np.nonzero(values >= threshold[:, None])
    spline = partial(_evaluate_spline, coefficients)
    modes = _run_newton(surface, spline, cell_counts[rows], points[rows, band])
    values[rows, band], points[rows, band] = modes
    points, maxima = points[np.arange(len(cell_counts)), values.argmax(1)], values.max(1)
    # The spline only guides the search: the value returned is the model's exact one.
    rows = np.unique(rows)
    cells = surface.compute_cells(task, *points[rows].T)
    maxima[rows] = compute_log_likelihood(cell_counts[rows], cells)
    return maxima, points


def refine_points(
    surface: Surface, task: RankingTask, cell_counts: Array, points: Array
) -> tuple[Array, Array]:
    """Continue from the points of `maximize_surface` on the exact surface, with the same results.

    This follows ridges that are too narrow for the spline. The surface must be defined up to
    `DIFFERENCE_STEP` outside the square.
    """
    offsets = DIFFERENCE_STEP * np.array([-1, 0, 1])
    stencils = np.array([[0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1]]) / DIFFERENCE_STEP ** np.c_[:3]

    def compute_differences(points: Array) -> Array:
        x, y = points.T[..., None] + offsets
        cells = surface.compute_cells(task, x[:, :, None], y[:, None, :])
        return np.einsum("ia,jb,nabc->nijc", stencils, stencils, cells, optimize=True)

    return _run_newton(surface, compute_differences, cell_counts, points)


@cache
def _tabulate_surface(surface: Surface, task: RankingTask) -> tuple[Array, Array, Array]:
    """Compute each patch's spline coefficients, the starts in order of y, and their log cells."""
    from scipy.interpolate import CubicSpline

    knots = np.linspace(0, 1, PATCH_COUNT + 1)
    along_x = CubicSpline(knots, surface.compute_cells(task, knots[:, None], knots)).c
    coefficients = CubicSpline(knots, along_x, axis=2).c.transpose(3, 1, 2, 0, 4)
    axis = ((np.arange(START_COUNT) + 0.5) / START_COUNT) ** surface.start_exponent
    starts = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    logs = compute_log(surface.compute_cells(task, *starts.T))
    return coefficients.reshape(PATCH_COUNT**2, 4, -1), starts, logs


def _evaluate_spline(coefficients: Array, points: Array) -> Array:
    """Return cell probabilities by point, order of derivative in x, order in y, and cell."""
    patch = np.minimum((points * PATCH_COUNT).astype(int), PATCH_COUNT - 1)
    t = points - patch / PATCH_COUNT
    basis = np.zeros((len(points), 2, 3, 4))
    basis[..., 0, 0], basis[..., 0, 1], basis[..., 0, 2], basis[..., 0, 3] = t * t * t, t * t, t, 1
    basis[..., 1, 0], basis[..., 1, 1], basis[..., 1, 2] = 3 * t * t, 2 * t, 1
    basis[..., 2, 0], basis[..., 2, 1] = 6 * t, 2
    along_x = basis[:, 0] @ coefficients.take(patch[:, 0] * PATCH_COUNT + patch[:, 1], 0)
    return basis[:, 1, None] @ along_x.reshape(len(points), 3, 4, -1)


def _compute_step(derivatives: Array, cell_counts: Array, points: Array) -> tuple[Array, Array]:
    """Compute an ascent step that fixes coordinates at an active bound, and its expected gain."""
    cells = np.maximum(derivatives[:, 0, 0], 1e-30)
    ratio = cell_counts / cells
    sums = np.einsum("nijc,nc->ijn", derivatives, ratio)
    dx, dy, weight = derivatives[:, 1, 0], derivatives[:, 0, 1], ratio / cells
    pairs = (dx, dx), (dy, dy), (dx, dy)
    outer = np.stack([np.einsum("nc,nc,nc->n", a, b, weight) for a, b in pairs])
    gradient = sums[[1, 0], [0, 1]]
    free = ~np.where(gradient < 0, points.T <= 0, points.T >= 1)
    gradient, both_free = gradient * free, free.all(0)
    xx, yy, xy = outer - sums[[2, 0, 1], [0, 2, 1]]
    xx, yy, xy = np.where(free[0], xx, 1), np.where(free[1], yy, 1), xy * both_free
    # Where the likelihood is not concave, the Gauss-Newton matrix still gives an ascent direction.
    concave = (xx > 0) & (xx * yy > xy**2)
    xx = np.where(concave, xx, outer[0] * 1.001 + 1e-30)
    yy = np.where(concave, yy, outer[1] * 1.001 + 1e-30)
    xy = np.where(concave, xy, outer[2] * both_free)
    step = np.stack([yy * gradient[0] - xy * gradient[1], xx * gradient[1] - xy * gradient[0]])
    step /= xx * yy - xy**2
    gain = (step * gradient).sum(0) / 2
    return (step / np.maximum(1, 4 * abs(step).max(0))).T, gain


def _run_newton(
    surface: Surface, differentiate: Callable[[Array], Array], cell_counts: Array, points: Array
) -> tuple[Array, Array]:
    """Ascend each row's likelihood with backtracking; return the maxima and their points."""
    lower_margins, upper_margins = np.array([surface.lower_margins, surface.upper_margins])
    rows, maxima = np.arange(len(cell_counts)), np.full(len(cell_counts), -np.inf)
    steps = np.zeros_like(points)
    for _ in range(MAX_STEPS):
        if not len(rows):
            break
        current = points[rows]
        limits = lower_margins * current, 1 - upper_margins * (1 - current)
        proposal = np.clip(current + steps[rows], *limits)
        derivatives = differentiate(proposal)
        value = compute_log_likelihood(cell_counts[rows], derivatives[:, 0, 0])
        step, gain = _compute_step(derivatives, cell_counts[rows], proposal)
        accepted = value > maxima[rows]
        points[rows[accepted]], maxima[rows[accepted]] = proposal[accepted], value[accepted]
        steps[rows] = np.where(accepted[:, None], step, steps[rows] / 4)
        rows = rows[np.where(accepted, gain > GAIN_TOLERANCE, abs(steps[rows]).max(1) > 1e-8)]
    return maxima, points
