"""Simulate the LBA's race directly, without its likelihood."""

import numpy as np
from numpy.typing import ArrayLike


def simulate_race(
    drifts: ArrayLike,
    start_bounds: ArrayLike,
    boundary: ArrayLike,
    ndt: ArrayLike,
    rng: np.random.Generator,
    head_starts: ArrayLike = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate one trial for each row of mean drifts.

    Drifts have SD 1 and are not truncated, but are conditional on at least one being positive.

    Parameters
    ----------
    drifts
        Mean drifts per second, shape (..., accumulator).
    start_bounds, head_starts
        The width and the lower limit of each start range. They broadcast against ``drifts``.
    boundary, ndt
        They broadcast against the results. ``ndt`` is in seconds.

    Returns
    -------
    response, rt
        The index of the first accumulator to finish, and the RT in seconds; shape (...).
    """
    means = np.asarray(drifts, dtype=float)
    rates = rng.normal(means)
    all_negative = (rates <= 0).all(axis=-1)
    rates[all_negative] = _draw_conditional_rates(means[all_negative], rng)
    start = np.asarray(head_starts) + rng.random(means.shape) * np.asarray(start_bounds)
    distance = np.asarray(boundary)[..., None] - start
    times = np.where(rates > 0, distance / rates, np.inf)
    return times.argmin(axis=-1), times.min(axis=-1) + ndt


def _draw_conditional_rates(means: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw rows of drifts with at least one positive. Rejection sampling might not terminate."""
    from scipy.special import ndtr, ndtri

    p_positive, rows = ndtr(means), np.arange(len(means))
    p_none_earlier = np.cumprod(ndtr(-means), axis=1) / ndtr(-means)
    cumulative = np.cumsum(p_none_earlier * p_positive, axis=1)
    first = (cumulative < rng.random((len(means), 1)) * cumulative[:, -1:]).sum(axis=1)
    rates = np.where(np.arange(means.shape[1]) < first[:, None], -1.0, rng.normal(means))
    rates[rows, first] = means[rows, first] - ndtri(rng.random(len(rows)) * p_positive[rows, first])
    return rates
