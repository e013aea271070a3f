"""Maximum likelihood along a curve: a one-parameter model, or an edge of a two-parameter one.

A curve runs from position 0 to 1. Its log probabilities are tabulated once, so that a fit takes a
coarse scan, a bisection and a parabolic step, each vectorized over data sets.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.likelihood import Array, Mask, compute_cells, compute_log, sum_rows

INTERVAL_COUNT, STRIDE = 8192, 256
# Log likelihoods this close are a tie, which the parameter's bound wins.
LOG_LIKELIHOOD_TOLERANCE = 1e-7


class Curve(NamedTuple):
    """A path of predictions. ``compute_ranks`` takes the alternatives and positions in [0, 1]."""

    name: str
    compute_ranks: Callable[[int, Array], Array]


class Edge(NamedTuple):
    """A curve that bounds a model. ``get_parameters`` takes the same arguments as the curve."""

    curve: Curve
    get_parameters: Callable[[int, Array], Sequence[Any]]


def _compute_position(node: Array) -> Array:
    """Space nodes more densely towards position 1, where some probabilities tend to zero."""
    uniform = node / INTERVAL_COUNT
    return np.sin(np.pi / 2 * uniform * (1 + 0.75 * uniform * uniform * (1 - uniform)))


POSITIONS = _compute_position(np.arange(INTERVAL_COUNT + 1.0))


class CurveTable:
    """Cell probabilities at `POSITIONS`, with their logarithms and the increments of those."""

    def __init__(self, cells: Array) -> None:
        self.cells, self.logs = cells, compute_log(cells)
        self.increments = np.diff(self.logs, axis=0)

    def fit_counts(self, cell_counts: Array) -> tuple[Array, Array]:
        """Return each row's largest log likelihood and its position, each shape (row_count,)."""
        maxima, nodes = self._refine_scan(cell_counts, cell_counts @ self.logs[::STRIDE].T)
        return maxima, _compute_position(nodes)

    def compute_maxima(self, cell_counts: Array, floor: Array | float) -> Array:
        """Return only the log likelihoods. A row whose scan is below ``floor`` is not refined."""
        scan = self.logs[::STRIDE] @ cell_counts.T
        maxima = scan.max(0)
        rows = np.flatnonzero(maxima > floor)
        maxima[rows] = self._refine_scan(cell_counts.take(rows, 0), scan.T[rows])[0]
        return maxima

    def _refine_scan(self, cell_counts: Array, scan: Array) -> tuple[Array, Array]:
        def sum_cells(values: Array, node: np.ndarray) -> Array:
            return sum_rows(cell_counts * values.take(node, 0))

        coarse = scan.argmax(1) * STRIDE
        # Bisect for the first node after which the likelihood does not increase.
        node, step = np.clip(coarse - STRIDE, 0, INTERVAL_COUNT - 2 * STRIDE), STRIDE
        while step:
            node += step * (sum_cells(self.increments[step - 1 :], node) > 0)
            step //= 2
        node = np.maximum(node, 1)
        before, after = sum_cells(self.increments, node - 1), sum_cells(self.increments, node)
        slope, curvature = (before + after) / 2, before - after
        offset = np.clip(slope / np.maximum(curvature, 1e-300), -1, 1)
        vertex = sum_cells(self.logs, node) + offset * (slope - curvature * offset / 2)
        scanned = sum_cells(self.logs, coarse)
        margin = LOG_LIKELIHOOD_TOLERANCE * ((coarse == 0) | (coarse == INTERVAL_COUNT))
        # The parabola is invalid beside a cell whose probability drops to zero.
        improved = (vertex > scanned + margin) & (curvature < 100)
        return np.where(improved, vertex, scanned), np.where(improved, node + offset, coarse)


@cache
def tabulate_curve(curve: Curve, task: RankingTask) -> CurveTable:
    """Tabulate a curve's cell probabilities."""
    return CurveTable(compute_cells(curve.compute_ranks(task.alternatives, POSITIONS), task))


@cache
def tabulate_errors(curve: Curve, task: RankingTask) -> CurveTable:
    """Tabulate the probabilities of the later ranks, conditional on an incorrect first choice."""
    cells = tabulate_curve(curve, task).cells
    # At position 1 there are no errors. In the limit, all of them have the second rank.
    return CurveTable(np.vstack([cells[:-1, 1:-1] / cells[:-1, -1:], np.eye(task.choices)[0]]))


def is_enclosed(edges: Iterable[Edge], task: RankingTask, first: Array, second: Array) -> Mask:
    """Test whether probabilities of the first and the second rank lie between monotonic edges.

    This is Kellen & Klauer's Theorems 1-4 for any number of alternatives. Every edge increases in
    ``first``, so a point is enclosed if an odd number of edges pass above it.
    """
    enclosed = np.zeros(len(first), bool)
    for edge in edges:
        cells = tabulate_curve(edge.curve, task).cells
        # Half-open and rounded, so that the point where two edges join counts once.
        start, end = cells[[0, -1], 0].round(9)
        height = np.interp(first, cells[:, 0], cells[:, 1])
        enclosed ^= (start <= first) & (first < end) & (height > second)
    return enclosed
