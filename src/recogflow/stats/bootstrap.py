"""Kendall's tau-b in thousands of bootstrap resamples at once.

A resample only changes each participant's weight, so the participants are sorted once, and the
discordant pairs are counted in one pass with a Fenwick tree whose nodes hold a sum per resample.
"""

import numpy as np

RESAMPLE_COUNT = 10_000

# The number of weights in one chunk of resamples, which bounds memory for any sample size.
_CHUNK_WEIGHT_COUNT = 4_000_000


def bootstrap_taus(x: np.ndarray, ys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Compute tau-b of ``x`` with each row of ``ys``, in the same resamples of participants.

    Parameters
    ----------
    x, ys
        Finite values, shapes (participant_count,) and (measure_count, participant_count).

    Returns
    -------
    numpy.ndarray
        Shape (measure_count, RESAMPLE_COUNT). NaN where a variable is constant in a resample.
    """
    n = len(x)
    chunk_size = max(1, _CHUNK_WEIGHT_COUNT // n)
    chunks = []
    for start in range(0, RESAMPLE_COUNT, chunk_size):
        size = min(chunk_size, RESAMPLE_COUNT - start)
        flat_indices = rng.integers(n, size=(size, n)) * size + np.arange(size)[:, None]
        weights = np.bincount(flat_indices.ravel(), minlength=n * size).reshape(n, size)
        chunks.append(compute_weighted_taus(x, ys, weights.astype(np.int32)))
    return np.concatenate(chunks, axis=1)


def compute_weighted_taus(x: np.ndarray, ys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Compute tau-b in each resample j, which has participant i ``weights[i, j]`` times.

    ``x`` and ``ys`` are as in `bootstrap_taus`. The shape is (measure_count, resample_count).
    """
    x_ranks = _compute_dense_ranks(x)
    x_untied = _count_untied_pairs(x_ranks, weights)
    taus = np.full((len(ys), weights.shape[1]), np.nan)
    for tau, y in zip(taus, ys, strict=True):
        y_ranks = _compute_dense_ranks(y)
        joint_ranks = _compute_dense_ranks(x_ranks * len(x) + y_ranks)
        y_untied = _count_untied_pairs(y_ranks, weights)
        both_untied = x_untied + y_untied - _count_untied_pairs(joint_ranks, weights)
        discordant = _count_discordant_pairs(np.argsort(joint_ranks), y_ranks, weights)
        scale = np.sqrt(x_untied * y_untied.astype(float))
        np.divide(both_untied - 2 * discordant, scale, out=tau, where=scale > 0)
    return taus


def _compute_dense_ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _count_untied_pairs(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    tie_sizes = np.zeros((ranks.max() + 1, weights.shape[1]), weights.dtype)
    for rank, weight in zip(ranks.tolist(), weights, strict=True):
        tie_sizes[rank] += weight
    total = tie_sizes.sum(axis=0, dtype=np.int64)
    return (total**2 - np.einsum("ij,ij->j", tie_sizes, tie_sizes, dtype=np.int64)) // 2


def _count_discordant_pairs(
    order: np.ndarray, ranks: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Count the pairs in which the participant later in ``order`` has the smaller rank."""
    rank_count = int(ranks.max()) + 1
    tree = list(np.zeros((rank_count + 1, weights.shape[1]), weights.dtype))
    discordant = np.zeros(weights.shape[1], np.int64)
    for participant in order:
        weight = weights[participant]
        index = rank_count - int(ranks[participant])  # 1 for the largest rank
        larger_count = np.zeros_like(weight)
        node = index - 1
        while node:
            larger_count += tree[node]
            node &= node - 1
        discordant += larger_count * weight
        while index <= rank_count:
            tree[index] += weight
            index += index & -index
    return discordant
