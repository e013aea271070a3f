"""The multinomial likelihood of ranking data.

``ranks`` are the probabilities of every rank of the target, shape (..., alternatives). ``counts``
have the columns that `RankingTask` describes. The likelihood has ``choices + 2`` cells: the
modelled ranks, the later ranks together, and an incorrect single choice.
"""

import numpy as np
from numpy.typing import NDArray

from recogflow.models.ranking.design import RankingTask

type Array = NDArray[np.float64]
type Mask = NDArray[np.bool_]


def pool_ranks(ranks: NDArray, choices: int) -> NDArray:
    """Keep the first ``choices`` entries of the last axis, and sum the rest."""
    return np.concatenate([ranks[..., :choices], ranks[..., choices:].sum(-1, keepdims=True)], -1)


def compute_cells(ranks: Array, task: RankingTask) -> Array:
    """Convert rank probabilities to cell probabilities, shape (..., choices + 2)."""
    error_rate = ranks[..., 1:].sum(-1, keepdims=True)
    return np.concatenate([pool_ranks(ranks, task.choices), error_rate], -1)


def count_cells(counts: NDArray) -> Array:
    """Convert counts to cell counts, in which a correct single choice is a first rank."""
    width = counts.shape[-1] - 1
    return counts @ np.eye(width)[[*range(width - 1), 0, width - 1]]


def sum_rows(rows: Array) -> Array:
    """Sum each row. For short rows a matrix product is several times faster than ``sum``."""
    return rows @ np.ones(rows.shape[-1])


def compute_log(probability: Array) -> Array:
    """Compute a logarithm that is finite at zero, so that an empty cell contributes nothing."""
    return np.log(np.maximum(probability, 1e-300))


def compute_log_likelihood(cell_counts: Array, cells: Array) -> Array:
    """Compute each row's log likelihood. Both arrays have shape (row_count, choices + 2)."""
    return np.einsum("nc,nc->n", cell_counts, compute_log(cells))


def maximize_multinomial(counts: NDArray) -> Array:
    """Compute each row's log likelihood at its observed proportions, shape (row_count,)."""
    columns = np.array(counts.T, float, order="C")
    proportions = np.maximum(columns, 1) / np.maximum(columns.sum(0), 1)
    return (columns * np.log(proportions)).sum(0)


def maximize_saturated(counts: NDArray) -> Array:
    """Compute the saturated model's log likelihood, without the multinomial coefficients."""
    return maximize_multinomial(counts[:, :-2]) + maximize_multinomial(counts[:, -2:])


def maximize_accuracy(cell_counts: Array) -> Array:
    """Compute the largest binomial log likelihood of correct against incorrect first choices."""
    return maximize_multinomial(np.column_stack([cell_counts[:, 0], sum_rows(cell_counts[:, 1:])]))


def estimate_rates(cell_counts: Array) -> tuple[Array, Array]:
    """Estimate the probabilities of the first and the second rank, with no model."""
    first = cell_counts[:, 0] / sum_rows(cell_counts)
    return first, (1 - first) * cell_counts[:, 1] / np.maximum(sum_rows(cell_counts[:, 1:-1]), 1)


def has_ranked_errors(cell_counts: Array, task: RankingTask) -> Mask:
    """Test whether each row is informative about the target's rank when that is not the first."""
    return cell_counts[:, 1:-1].any(1) & (task.choices > 1)
