"""Kendall's tau-b of many edges at once, with pairwise deletion.

The n participants are divided into about sqrt(n) buckets by their rank on the edge, and again by
their rank on the measure. Only pairs within a bucket are compared directly; the others are counted
from the contingency table of buckets. That takes n sqrt(n) operations on small integers,
vectorized over edges.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from recogflow.connectivity.pearson import MIN_DF, iterate_blocks
from recogflow.stats.ranks import EXACT_TEST_LIMIT, merge_near_ties

# A block of this many values fits in the CPU cache.
_BLOCK_SIZE = 2**19


def compute_kendall_tau(values: np.ndarray, measures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute tau-b between each edge and each measure.

    Parameters
    ----------
    values
        The edges, shape (edge_count, participant_count), NaN where missing.
    measures
        Shape (participant_count, measure_count), with no NaN.

    Returns
    -------
    tau, p
        Shape (edge_count, measure_count). p is two-sided, and exact for fewer than
        `EXACT_TEST_LIMIT` participants without ties.
    """
    tau, p = np.full((2, len(values), measures.shape[1]), np.nan)
    measures = merge_near_ties(measures)
    by_measure = _Ranking(measures.T)
    for block in iterate_blocks(len(values), len(measures), _BLOCK_SIZE):
        is_missing = np.isnan(values[block])
        by_edge = _Ranking(np.where(is_missing, np.finfo(float).max, values[block]))
        scores = _compute_scores(by_edge.order, by_measure)
        # A tied pair cancels when ties are broken in both directions.
        if (tied := by_edge.tied_rows).size:
            scores[tied] = (scores[tied] + _compute_scores(by_edge.mirrored_order, by_measure)) / 2

        n = values.shape[1] - is_missing.sum(axis=1)
        edge_ties = by_edge.tie_sums - _sum_ties(values.shape[1] - n[:, None])
        incomplete = np.flatnonzero(is_missing.any(axis=1))
        for i, measure in enumerate(measures.T):
            measure_ties = np.repeat(by_measure.tie_sums[:, i, None], len(n), axis=1)
            if incomplete.size:
                # Missing values were ranked highest, so subtract their pairs.
                _, starts, sizes = np.unique(np.sort(measure), True, return_counts=True)
                sorted_missing = is_missing[incomplete][:, by_measure.order[i]]
                missing_counts = np.add.reduceat(sorted_missing, starts, axis=1, dtype=float)
                scores[incomplete, i] -= missing_counts @ (2 * starts + sizes - len(measure))
                measure_ties[:, incomplete] = _sum_ties(sizes - missing_counts)
            tau[block, i], p[block, i] = _test_scores(scores[:, i], n, edge_ties, measure_ties)
    return tau, p


class _Ranking:
    """The sort order of each row of a matrix, and its ties.

    Attributes
    ----------
    order
        The indices that sort each row, shape (row_count, n).
    tied_rows, mirrored_order
        The rows that have ties, and their ``order`` with each group of ties reversed.
    tie_sums
        Each row's `_sum_ties`, shape (2, row_count).
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.order, sorted_rows = _sort_rows(rows)
        is_repeat = sorted_rows[:, 1:] == sorted_rows[:, :-1]
        self.tied_rows = np.flatnonzero(is_repeat.any(axis=1))

        is_start = np.pad(~is_repeat[self.tied_rows], ((0, 0), (1, 0)), constant_values=True)
        starts = np.flatnonzero(is_start)
        sizes = np.diff(starts, append=is_start.size)
        mirrored = np.repeat(2 * starts + sizes - 1, sizes) - np.arange(is_start.size)
        self.mirrored_order = self.order[self.tied_rows].ravel()[mirrored].reshape(is_start.shape)

        group_rows = self.tied_rows[starts[sizes > 1] // rows.shape[1]]
        group_sums = _sum_ties(sizes[sizes > 1, None])
        self.tie_sums = np.array([np.bincount(group_rows, s, len(rows)) for s in group_sums], float)


def _sort_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices that sort each row of finite values, and the sorted rows.

    sort is three times as fast as argsort, so each value carries its index in its low bits.
    A row whose order depends on those bits is sorted again.
    """
    rows = np.ascontiguousarray(rows, float)
    n = rows.shape[1]
    index_mask = 2 ** n.bit_length() - 1
    tagged = rows.view(np.int64) & ~index_mask
    tagged |= np.arange(n)
    tagged.view(float).sort(axis=1)
    order = np.bitwise_and(tagged, index_mask, out=tagged)
    values = rows.take(order + n * np.arange(len(rows))[:, None], mode="wrap")
    failed = (values[:, 1:] < values[:, :-1]).any(axis=1)
    order[failed], values[failed] = np.argsort(rows[failed], axis=1), np.sort(rows[failed], axis=1)
    return order, values


def _sum_ties(sizes: np.ndarray) -> np.ndarray:
    """Sum t(t - 1) and t(t - 1)(t - 2) over each row's sizes t of tied groups."""
    pairs = sizes * (sizes - 1.0)
    return np.array([pairs.sum(axis=1), (pairs * (sizes - 2)).sum(axis=1)])


def _compute_scores(order: np.ndarray, by_measure: _Ranking) -> np.ndarray:
    """Count concordant minus discordant pairs, shape (edge_count, measure_count).

    The edges' ties are broken as in ``order``. The last bucket is padded with indices that come
    last in every order, and so are in no discordant pair. Arrays of buckets have the shape
    (bucket_width, bucket_count, edge_count), which keeps every slice of them contiguous.
    """
    edge_count, n = order.shape
    width = math.isqrt(n - 1) + 1
    size = width * math.ceil(n / width)
    participants = np.empty((size, edge_count), np.intp)
    participants[:n], participants[n:] = order.T, np.arange(n, size)[:, None]
    bucket_by_rank = (np.arange(size) // width).astype(np.min_scalar_type(width))
    buckets = np.tile(bucket_by_rank, (edge_count, 1))
    buckets.ravel()[order + size * np.arange(edge_count)[:, None]] = bucket_by_rank[:n]
    buckets = np.ascontiguousarray(buckets.T)
    rank_grid = np.arange(size).reshape(-1, width).T
    participants = participants[rank_grid]

    def count_discordant_pairs(measure_order: np.ndarray) -> np.ndarray:
        measure_order = np.append(measure_order, np.arange(n, size))
        ranks = np.argsort(measure_order).astype(np.min_scalar_type(size))
        edge_buckets = buckets[measure_order[rank_grid]]
        count = _count_inversions_within(ranks.take(participants, mode="wrap"))
        count += _count_inversions_within(edge_buckets)
        return count + _count_inversions_between(edge_buckets)

    counts = np.array([count_discordant_pairs(row) for row in by_measure.order], float)
    for i, measure_order in zip(by_measure.tied_rows, by_measure.mirrored_order, strict=True):
        counts[i] = (counts[i] + count_discordant_pairs(measure_order)) / 2
    return n * (n - 1) / 2 - 2 * counts.T


def _count_inversions_within(buckets: np.ndarray) -> np.ndarray:
    width = len(buckets)
    counts = np.zeros(buckets.shape, np.min_scalar_type(width))
    for offset in range(1, width):
        counts[offset:] += (buckets[:-offset] > buckets[offset:]).view(np.uint8)
    return counts.sum(axis=0, dtype=np.min_scalar_type(width**2)).sum(axis=0, dtype=np.uint32)


def _count_inversions_between(buckets: np.ndarray) -> np.ndarray:
    width, bucket_count, edge_count = buckets.shape
    # tails[k, j] counts the participants in measure bucket j whose edge bucket is at least k.
    tails = np.zeros((bucket_count + 1, bucket_count, edge_count), buckets.dtype)
    for k in range(bucket_count):
        (buckets >= k).view(np.uint8).sum(axis=0, out=tails[k], dtype=buckets.dtype)
    # A bucket is in at most width * n pairs.
    table = np.ascontiguousarray(tails.swapaxes(0, 1), np.min_scalar_type(width**2 * bucket_count))
    higher_counts, counts = np.zeros((2, bucket_count, edge_count), table.dtype)
    for row in table:
        counts += higher_counts * (row[:-1] - row[1:])
        higher_counts += row[1:]
    return counts.sum(axis=0, dtype=np.uint64)


def _test_scores(
    score: np.ndarray, n: np.ndarray, ties_x: np.ndarray, ties_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute tau-b and p, from the variance of the score with ties (Kendall, 1970)."""
    pairs, triples = _sum_ties(n[:, None])
    untied = (pairs - ties_x[0]) * (pairs - ties_y[0])
    untied = np.where((untied > 0) & (n >= MIN_DF + 2), untied, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (triples - ties_x[1]) * (triples - ties_y[1]) / (9 * triples)
        variance += untied / (2 * pairs)
    p = 2 * special.ndtr(-np.abs(score) / np.sqrt(variance))
    is_exact = (n < EXACT_TEST_LIMIT) & (untied == pairs**2)
    for size in np.unique(n[is_exact]):
        mask = is_exact & (n == size)
        minority_count = np.rint((pairs[mask] / 2 - np.abs(score[mask])) / 2).astype(int)
        p[mask] = np.minimum(1, 2 * _compute_null_cdf(size)[minority_count])
    return 2 * score / np.sqrt(untied), p


@cache
def _compute_null_cdf(n: int) -> np.ndarray:
    """Compute the CDF of the count of discordant pairs, a sum of uniforms on 0, ..., k - 1."""
    probabilities = np.ones(1)
    for k in range(2, n + 1):
        probabilities = np.convolve(probabilities, np.full(k, 1 / k))
    return np.cumsum(probabilities)
