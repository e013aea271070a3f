"""Family-wise p-values from the maximum statistic of each permutation (Freedman & Lane, 1983).

The measure is the response: its residuals from the covariates are permuted across participants,
and each edge is then correlated with them, again partial on the covariates. Edges, and their
missing values, are not permuted.
"""

from collections.abc import Iterator

import numpy as np

from recogflow.connectivity.dependent_correlations import compute_williams_t
from recogflow.connectivity.pearson import EdgeResiduals, compute_t_test_p, iterate_blocks


def restrict_permutations(permutations: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Restrict permutations to a subset, by following each cycle past the excluded indices.

    Parameters
    ----------
    permutations
        Shape (permutation_count, participant_count).
    mask
        True for the subset, shape (participant_count,).

    Returns
    -------
    ndarray
        Permutations of ``range(mask.sum())``, which are uniform if the input is.
    """
    indices = permutations[:, mask]
    while (is_excluded := ~mask[indices]).any():
        indices[is_excluded] = permutations[np.nonzero(is_excluded)[0], indices[is_excluded]]
    return (np.cumsum(mask) - 1)[indices]


def compute_statistic(r: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Approximate r's squared normal deviate, which is comparable across degrees of freedom."""
    with np.errstate(divide="ignore"):
        return -(df - 0.5) * np.log1p(-(r**2))


def compute_null_maxima(
    edges: EdgeResiduals, residuals: np.ndarray, permutations: np.ndarray
) -> np.ndarray:
    """Compute the maximum of `compute_statistic` over the edges, for each permutation.

    Parameters
    ----------
    residuals
        The measures' residuals, shape (participant_count, measure_count).
    permutations
        Shape (permutation_count, participant_count).

    Returns
    -------
    ndarray
        Shape (permutation_count, measure_count).
    """
    n, measure_count = residuals.shape
    maxima = np.zeros((len(permutations), measure_count))
    for block in iterate_blocks(len(permutations), max(len(edges.n), n) * measure_count):
        r = edges.correlate_edges(residuals[permutations[block].T].reshape(n, -1))
        np.abs(r, out=r)
        for df in np.unique(edges.df[edges.is_usable]):
            max_r = np.fmax.reduce(r, axis=0, where=(edges.df == df)[:, None], initial=0)
            statistic = compute_statistic(max_r, df).reshape(-1, measure_count)
            maxima[block] = np.maximum(maxima[block], statistic)
    return maxima


def iterate_null_williams_p(
    edges: EdgeResiduals,
    residuals: np.ndarray,
    permutations: np.ndarray,
    columns: np.ndarray,
    signs: np.ndarray,
) -> Iterator[np.ndarray]:
    """Yield, for each permutation, those of Williams' p-values that can be under .05, unsorted.

    Parameters
    ----------
    residuals, permutations
        As in `compute_null_maxima`.
    columns
        The columns of ``residuals`` that hold each pair's x and y, shape (2, pair_count).
    signs
        The factor of each pair's y, 1 or -1, shape (pair_count,).
    """
    (n, measure_count), (x, y), df = residuals.shape, columns, edges.df - 1.0
    for block in iterate_blocks(len(permutations), max(len(df), n) * len(x)):
        permuted = residuals[permutations[block].T]
        block_r = edges.correlate_edges(permuted.reshape(n, -1)).reshape(len(df), -1, measure_count)
        for r, measures in zip(block_r.swapaxes(0, 1), permuted.swapaxes(0, 1), strict=True):
            r_xy = signs * edges.correlate_measures(measures[:, x], measures[:, y])
            t = compute_williams_t(r[:, x], signs * r[:, y], r_xy, df[:, None] + 3)
            candidates = np.nonzero(np.abs(t) > 1.95)
            yield compute_t_test_p(t[candidates], df[candidates[0]])


def compute_permutation_p(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Compute the fraction of permutations, the identity included, that reach each statistic.

    ``null`` has one statistic a permutation. If it is empty, every p-value is NaN.
    """
    count = len(null) - np.searchsorted(np.sort(null), observed * (1 - 1e-9))
    return np.where(np.isnan(observed) | (len(null) == 0), np.nan, (count + 1) / (len(null) + 1))
