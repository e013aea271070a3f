"""Kendall's tau between two measures of the same trials, free of the noise that they share.

Each measure is computed on two disjoint halves of a participant's trials. The crossed tau is the
mean of two taus: x of half 1 with y of half 2, and x of half 2 with y of half 1. They are
correlated even if both are zero in the population, so their mean needs a variance of its own.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from recogflow.stats.columns import CROSSED_METHOD, Row
from recogflow.stats.ranks import check_correlation_input, select_complete_cases

# The number of pairs of participants in one chunk, which bounds memory for any sample size.
_CHUNK_PAIR_COUNT = 1_000_000


def run_crossed_test(x: ArrayLike, y: ArrayLike) -> Row:
    """Test the crossed tau-b against zero: ``n``, ``tau``, two-sided ``p`` and ``method``.

    The variance is the larger of two estimates. The permutation variance is accurate in small
    samples, but assumes that participants are equally noisy. The kernel variance assumes nothing,
    but is unstable in small samples.

    Parameters
    ----------
    x, y
        Each participant's values in halves 1 and 2, shape (participant_count, 2). A participant
        with a missing value is omitted.
    """
    values = select_complete_cases(*np.column_stack([x, y]).T)
    x1, x2, y1, y2 = values
    if note := check_correlation_input(x1, y2) or check_correlation_input(x2, y1):
        return {"n": len(x1), "note": note}
    n, concordances = len(x1), _count_concordances(values)
    totals = concordances.sum(axis=2)
    weights = 0.5 / np.sqrt([totals[0, 0] * totals[3, 3], totals[1, 1] * totals[2, 2]])
    contributions = weights @ concordances[[0, 1], [3, 2]]
    tau = contributions.sum()
    variance = weights @ _compute_permutation_covariance(values, totals) @ weights
    # The variance of a U-statistic's Hoeffding projection, from each participant's kernel sum.
    variance = max(variance, 4 * n * contributions.var())
    p = 2 * stats.norm.sf(abs(tau) / np.sqrt(variance))
    return {"n": n, "tau": tau, "p": p, "method": CROSSED_METHOD}


def _count_concordances(values: np.ndarray) -> np.ndarray:
    """Count each participant's concordant minus discordant pairs, for every two rows of ``values``.

    The shapes are (variable, participant) and, returned, (variable, variable, participant).
    """
    n = values.shape[1]
    chunks = []
    for chunk in np.array_split(values.T, max(1, n * n // _CHUNK_PAIR_COUNT)):
        signs = np.sign(chunk[:, :, None] - values)
        chunks.append(signs @ signs.transpose(0, 2, 1))
    return np.concatenate(chunks).transpose(1, 2, 0)


def _compute_permutation_covariance(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Compute the null covariance matrix of ``totals[0, 3]`` and ``totals[1, 2]``, with ties.

    Their covariance has two sources, each exact under its own permutation of participants: stable
    individual differences (permute y against x), and noise shared within a half (permute half 2
    against half 1).
    """
    n = values.shape[1]
    sign_sums = 2 * stats.rankdata(values, axis=1) - (n + 1)
    triples = sign_sums @ sign_sums.T - totals

    def compute_covariance(fixed: tuple[int, int], permuted: tuple[int, int]) -> float:
        pair_term = 2 * totals[fixed] * totals[permuted]
        return (pair_term + 4 * triples[fixed] * triples[permuted] / (n - 2)) / (n * (n - 1))

    first, second = compute_covariance((0, 0), (3, 3)), compute_covariance((1, 1), (2, 2))
    covariance = compute_covariance((0, 1), (2, 3)) + compute_covariance((0, 2), (1, 3))
    # Exchangeable halves make both sources non-negative in the population.
    covariance = np.clip(covariance, 0, np.sqrt(first * second))
    return np.array([[first, covariance], [covariance, second]])
