"""Integrate measures over the population's participants, in each cell and for each draw.

Every draw and every cell uses the same points, so that the error of integration is a small smooth
function of the draw, which does not widen intervals and mostly cancels in a contrast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc

from recogflow.inference.hierarchy.measures import (
    Cell,
    Draws,
    NaturalMeasures,
    expand_stimuli,
    split_batches,
)
from recogflow.inference.hierarchy.structure import Hierarchy

# Numbers of antithetic pairs of points. Outcomes use one for each effect, within these limits.
PARAMETER_PAIR_COUNT = 256
OUTCOME_PAIR_LIMITS = (24, 48)


@dataclass(frozen=True)
class CellIntegrals:
    """The population's measures, in the order of `NaturalMeasures.names`.

    Attributes
    ----------
    means
        Shape (draw, cell, measure).
    variances
        The variance over participants of each margin, shape (draw, margin, measure).
    parts
        The Shapley value of each block in the difference between each pair of cells' means, shape
        (draw, pair, block, outcome).
    """

    means: np.ndarray
    variances: np.ndarray
    parts: np.ndarray


def create_points(pair_count: int, dimension: int, correlated_count: int) -> np.ndarray:
    """Create standard normal points, shape (2 * pair_count, dimension). The last half is negated.

    Their odd moments are zero, and their covariance is the identity if ``pair_count`` is at least
    ``dimension``. Otherwise the coordinates after ``correlated_count`` repeat cyclically.
    """
    rank = min(pair_count, dimension)
    uniform = qmc.Sobol(rank, rng=0).random_base2((pair_count - 1).bit_length())[:pair_count]
    left, _, right = np.linalg.svd(ndtri(uniform), full_matrices=False)
    columns = np.r_[
        :correlated_count, np.resize(range(correlated_count, rank), dimension - correlated_count)
    ]
    points = np.sqrt(pair_count) * (left @ right)[:, columns.astype(int)]
    return np.vstack([points, -points])


def count_outcome_pairs(hierarchy: Hierarchy) -> int:
    """Count the antithetic pairs of points at which a cell's outcomes are evaluated."""
    pair_count = int(np.clip(len(hierarchy.effects), *OUTCOME_PAIR_LIMITS))
    return max(pair_count, len(hierarchy.latents) + 1)


def integrate_cells(
    hierarchy: Hierarchy,
    measures: NaturalMeasures,
    draws: Draws,
    cells: Sequence[Cell],
    margins: np.ndarray,
    pairs: Sequence[tuple[int, int]],
) -> CellIntegrals:
    """Integrate every measure in ``cells``, and decompose the differences in outcomes.

    Parameters
    ----------
    margins
        The weights of averages of cells, shape (margin, cell).
    pairs
        Indices of ``cells``. A difference is the second minus the first.
    """
    table, row_index = expand_stimuli(hierarchy, cells, measures.stimuli)
    sizes = len(hierarchy.effects), len(hierarchy.latents)
    parameter_points = create_points(PARAMETER_PAIR_COUNT, *sizes)
    outcome_points = create_points(count_outcome_pairs(hierarchy), *sizes)
    example = _build_latents(hierarchy, draws, slice(2), table, outcome_points)
    sources, steps = _plan_sets(hierarchy, measures.blocks, example, row_index, pairs)
    parameter_moments, outcome_moments, parts = [], [], []
    for batch in split_batches(len(draws.effects), example[0].size + len(sources)):
        latents = _build_latents(hierarchy, draws, batch, table, outcome_points)
        values = measures.compute_outcomes(latents.reshape(len(latents), -1, sizes[1]), sources)
        parts.append((values[:, steps[1]] - values[:, steps[0]]).mean(axis=3))
        shape = len(values), len(cells), len(outcome_points), -1
        values = values[:, : len(cells) * len(outcome_points)].reshape(shape)
        outcome_moments.append(_compute_moments(values, margins))
    for batch in split_batches(len(draws.effects), len(cells) * len(parameter_points) * sizes[1]):
        latents = _build_latents(hierarchy, draws, batch, table[: len(cells)], parameter_points)
        parameter_moments.append(_compute_moments(measures.compute_parameters(latents), margins))
    moments = np.dstack([np.concatenate(parameter_moments), np.concatenate(outcome_moments)])
    return CellIntegrals(moments[:, : len(cells)], moments[:, len(cells) :], np.concatenate(parts))


def _build_latents(
    hierarchy: Hierarchy, draws: Draws, batch: slice, table: pd.DataFrame, points: np.ndarray
) -> np.ndarray:
    """Build the latents of each row of ``table``, shape (draw, row, point, latent)."""
    means = (draws.coefficient_matrix[batch] @ hierarchy.build_regressors(table).T).mT
    effects = means[:, :, None] + (points @ draws.covariance_factor[batch].mT)[:, None]
    return effects @ hierarchy.build_effect_weights(table).mT


def _compute_moments(values: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """From shape (draw, cell, point, measure) to the cells' means, then the margins' variances."""
    averages = margins @ values.reshape(*values.shape[:2], -1)
    variances = averages.reshape(len(values), -1, *values.shape[2:]).var(axis=2)
    return np.hstack([values.mean(axis=2), variances])


def _plan_sets(
    hierarchy: Hierarchy,
    blocks: Sequence[str],
    latents: np.ndarray,
    row_index: np.ndarray,
    pairs: Sequence[tuple[int, int]],
) -> tuple[np.ndarray, np.ndarray]:
    """Plan, for each point, a path that changes one block at a time from one cell to another.

    A Shapley value is a block's mean step over all orders. Here each point has one order, and its
    negative has the reverse, which splits the interaction of any two blocks equally.

    Parameters
    ----------
    latents
        Any draws of `_build_latents`. A block that is equal in both cells takes no step.

    Returns
    -------
    sources
        The argument of `NaturalMeasures.compute_outcomes`. It begins with each cell's points.
    steps
        The sets before and after each step, shape (2, pair, block, point).
    """
    point_count, latent_count = latents.shape[2:]
    points = np.arange(point_count)
    cell_sources = (row_index[:, None] * point_count + points[:, None])[..., None].repeat(
        latent_count, -1
    )
    masks = np.array([[latent.block == block for latent in hierarchy.latents] for block in blocks])
    sources, steps = list(cell_sources), np.zeros((2, len(pairs), len(blocks), point_count), int)
    for pair, (first, second) in enumerate(pairs):
        is_changed = (latents[:, row_index[first]] != latents[:, row_index[second]]).any(
            axis=(0, 1, 2)
        )
        active = np.flatnonzero((masks & is_changed).any(axis=1))
        all_orders = np.array([p for p in permutations(active) if p <= p[::-1]], int)
        orders = np.random.default_rng(0).permutation(all_orders)[
            points[: point_count // 2] % len(all_orders)
        ]
        orders = np.vstack([orders, orders[:, ::-1]])
        path = [first]
        for length in range(1, len(active)):
            is_second = masks[orders[:, :length]].any(axis=1)[:, None]
            path.append(len(sources))
            sources.append(np.where(is_second, cell_sources[second], cell_sources[first]))
        sets = np.array([*path, second])[:, None] * point_count + points
        for position, block in enumerate(orders.T):
            steps[:, pair, block, points] = sets[position : position + 2]
    return np.concatenate(sources), steps
