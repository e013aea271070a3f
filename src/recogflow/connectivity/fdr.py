"""q-values: Benjamini and Hochberg's, and Strimmer's (2008), as in the R package fdrtool."""

import numpy as np


def compute_benjamini_hochberg_q(p: np.ndarray) -> np.ndarray:
    """Compute q-values for a vector of p-values. A NaN does not count as a test, and stays NaN."""
    q = np.full(p.shape, np.nan)
    # NaNs sort last. Importing scipy.stats for this would take longer than most jobs' statistics.
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[tested] * (tested.size / np.arange(1, tested.size + 1))
    q[tested] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q


def compute_strimmer_q(p: np.ndarray) -> np.ndarray:
    """Compute q = eta0 p / F(p) for a vector of p-values. A NaN stays NaN.

    eta0 is the proportion of true null hypotheses. F is the modified Grenander estimate: the least
    concave majorant of the empirical CDF of p, clipped to the range that eta0 allows.
    """
    from scipy import optimize

    q, is_tested = np.full(p.shape, np.nan), ~np.isnan(p)
    if not is_tested.any():
        return q
    eta0 = _estimate_null_proportion(p[is_tested])
    knots, knot_index = np.unique(np.append(p[is_tested], [0, 1]), return_inverse=True)
    cdf = np.bincount(knot_index[:-2], minlength=knots.size).cumsum() / is_tested.sum()
    cdf = np.clip(cdf, eta0 * knots, 1 - eta0 * (1 - knots))
    # Slopes would overflow across narrower intervals, such as between two p-values near 1e-320.
    widths = np.maximum(np.diff(knots), 1e-300)
    slopes = optimize.isotonic_regression(np.diff(cdf) / widths, weights=widths, increasing=False).x
    majorant = cdf[0] + np.append(0, np.cumsum(slopes * widths))
    q[is_tested] = (eta0 * knots / np.where(majorant > 0, majorant, 1))[knot_index[:-2]]
    return np.minimum(1, q)


def _estimate_null_proportion(p: np.ndarray) -> float:
    """Estimate eta0 by censored maximum likelihood, from the p-values above a cutoff.

    A pilot estimate sets the first cutoff, which rises while that lowers the false non-discovery
    rate (FNDR). The article specifies no grid or step; these reproduce fdrtool's cutoffs.
    """

    def estimate_above(cutoff: float) -> float:
        return min(1, np.count_nonzero(p >= cutoff) / p.size / (1 - cutoff)) if cutoff < 1 else 1

    def compute_fndr(limit: float) -> float:
        accepted = np.mean(evidence < limit)
        return max(0, (accepted - pilot_estimate * limit) / accepted) if accepted else 0.0

    pilot_estimate = np.quantile([estimate_above(cutoff) for cutoff in np.arange(19) * 0.05], 0.1)
    # The article's scale, on which a larger value is more evidence against the null hypothesis.
    evidence = 1 - p
    limit = np.quantile(evidence, min(pilot_estimate, 0.99))
    while compute_fndr(0.9 * limit) < compute_fndr(limit):
        limit *= 0.9
    return float(estimate_above(1 - limit))
