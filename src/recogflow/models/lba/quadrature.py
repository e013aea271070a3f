"""Replace many RTs by a few weighted nodes that give almost the same log likelihood.

Within one condition and response, a trial's log likelihood is a smooth function of log(RT - c), for
c slightly below the minimum RT. The Gauss rule of the empirical distribution sums such functions
almost exactly, so the cost of a gradient is independent of the number of trials.
"""

import numpy as np

# The distance of c below the minimum compressed RT, in seconds.
_ORIGIN_OFFSET = 0.05


def compute_gauss_rule(x: np.ndarray, counts: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Compute nodes and weights with the same first ``2 * size`` moments as the distinct ``x``.

    >>> compute_gauss_rule(np.array([1.0, 2.0, 6.0]), np.ones(3), 1)[0].round(9)
    array([3.])
    """
    # Lanczos' recurrence gives the Jacobi matrix, whose eigenvalues are the nodes (Golub & Welsch,
    # 1969). Projecting twice keeps the basis orthogonal in floating point.
    basis = np.sqrt(counts / counts.sum())[None]
    for _ in range(size - 1):
        vector = x * basis[-1]
        for _ in range(2):
            vector -= basis @ vector @ basis
        basis = np.vstack([basis, vector / np.linalg.norm(vector)])
    nodes, eigenvectors = np.linalg.eigh(basis * x @ basis.T)
    return nodes, counts.sum() * eigenvectors[0] ** 2


def compress_trials(trials: np.ndarray, size: int, exact_count: int) -> np.ndarray:
    """Replace the trials of each condition and response by at most ``size`` nodes.

    Parameters
    ----------
    trials
        Distinct rows of condition, response, RT in seconds and weight. So is the result.
    exact_count
        The number of fastest trials to keep: the likelihood is least smooth at its leading edge.
    """
    fastest, remainder = np.split(trials[np.argsort(trials[:, 2], kind="stable")], [exact_count])
    nodes = [fastest]
    for cell in np.unique(remainder[:, :2], axis=0):
        rt, weights = remainder[(remainder[:, :2] == cell).all(axis=1), 2:].T
        if len(rt) > size:
            origin = remainder[0, 2] - _ORIGIN_OFFSET
            log_rt, weights = compute_gauss_rule(np.log(rt - origin), weights, size)
            rt = np.clip(origin + np.exp(log_rt), rt.min(), rt.max())
        nodes.append(np.column_stack([np.tile(cell, (len(rt), 1)), rt, weights]))
    return np.concatenate(nodes)
