"""Distributions of the target's rank that several models are built from.

Functions broadcast over their parameters and put the ranks on a last axis.
"""

from collections.abc import Iterator
from functools import cache
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from recogflow.models.ranking.likelihood import Array

# At these, about one first choice in ten million is incorrect.
MAX_DISTANCE, MAX_MU = 5.5, 7.8
# A trapezoid rule, which on these normal-shaped integrands is accurate to about 1e-13.
_STEP = 1 / 3
_NODES = np.arange(-23, 28) * _STEP
_WEIGHTS = _STEP * np.exp(-(_NODES**2) / 2) / np.sqrt(2 * np.pi)


def compute_normal_ranks(alternatives: int, mu: ArrayLike, sigma: ArrayLike = 1.0) -> Array:
    """Rank a normal target among standard normal distractors (Kellen & Klauer, Equations 1-2)."""
    scale = np.hypot(1, sigma)
    return integrate_ranks(alternatives, np.asarray(mu) / scale, 1 - 1 / scale)


def integrate_ranks(alternatives: int, distance: ArrayLike, spread: ArrayLike) -> Array:
    """Evaluate `compute_normal_ranks` in coordinates in which sigma's limits are regular points.

    Parameters
    ----------
    distance
        mu / sqrt(1 + sigma²).
    spread
        1 - 1 / sqrt(1 + sigma²), from 0 to 1.
    """
    distance, spread = np.broadcast_arrays(distance, spread)
    cos, sin = 1 - spread[..., None], np.sqrt(spread * (2 - spread))[..., None]
    ranks = np.empty((*distance.shape, alternatives))
    # Integrate over whichever is narrower, the target's familiarity or the distractors'.
    narrow = spread < 0.29
    familiarity = (distance[narrow, None] - sin[narrow] * _NODES) / cos[narrow]
    terms = iterate_binomial(ndtr(-familiarity), alternatives - 1)
    ranks[narrow] = np.column_stack([term @ _WEIGHTS for term in terms])
    target_cdf = ndtr((cos[~narrow] * _NODES - distance[~narrow, None]) / sin[~narrow])
    survival = target_cdf @ _weight_order_statistics(alternatives - 1)
    ranks[~narrow] = np.maximum(-np.diff(survival, prepend=1, append=0), 0)
    return ranks


def compute_distance(position: Array) -> Array:
    """Map positions in [0, 1] to the ``distance`` of `integrate_ranks`, from 0 to infinity."""
    return ndtri((1 + position) / 2)


def compute_mu(position: Array) -> Array:
    """Map positions in [0, 1] to the mu that has `compute_distance` when sigma is 1."""
    return np.sqrt(2) * compute_distance(position)


def mix_ranks(weight: ArrayLike, first: Array, second: Array | float) -> Array:
    """Mix two rank distributions, of which ``first`` has the probability ``weight``."""
    weight = np.asarray(weight, float)[..., None]
    return weight * first + (1 - weight) * second


def iterate_binomial(probability: Array, n: int) -> Iterator[Array]:
    """Yield the probabilities of 0, ..., n successes."""
    complement = 1 - probability
    for k in range(n + 1):
        term = np.full_like(complement, comb(n, k))
        # Multiplying in place is several times faster than taking powers.
        for factor in [probability] * k + [complement] * (n - k):
            term *= factor
        yield term


@cache
def _weight_order_statistics(distractor_count: int) -> Array:
    """Compute quadrature weights for the most familiar distractor, the next, and so on."""
    exceedance = np.stack([*iterate_binomial(ndtr(-_NODES), distractor_count - 1)], -1)
    return distractor_count * _WEIGHTS[:, None] * exceedance
