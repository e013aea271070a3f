"""Compare two correlations that share a variable: an edge with x, and the same edge with y.

The formulas are those of Pearson and Filon (1898), Williams (1959) and Zou (2007), in the forms
that Diedenhofen and Musch (2015) give for the R package cocor.
"""

import numpy as np
from numpy import ndarray
from scipy import special

from recogflow.connectivity.pearson import compute_t_test_p


@np.errstate(divide="ignore", invalid="ignore")
def compare_correlations(
    r_x: ndarray, r_y: ndarray, r_xy: ndarray, n: ndarray
) -> dict[str, ndarray]:
    """Test r_x = r_y, two-sided, and give a 95% interval for r_x - r_y.

    Parameters
    ----------
    r_x, r_y, r_xy
        The correlations of the edge with x, of the edge with y, and of x with y; any one shape.
    n
        The number of participants minus the number of covariates.

    Returns
    -------
    dict
        Columns of differences.tsv, in the shape of the arguments.

    Examples
    --------
    >>> tests = compare_correlations(*np.array([[0.3], [-0.1], [-0.45], [62]]))
    >>> tests["z_pearson_filon"].round(4), tests["t_williams"].round(4)
    (array([1.9543]), array([1.874]))
    """
    difference = r_x - r_y
    residual_x, residual_y = 1 - r_x**2, 1 - r_y**2
    residual = residual_x + residual_y - 1
    # n times the large-sample covariance of r_x and r_y.
    covariance = r_xy * residual - r_x * r_y * (residual - r_xy**2) / 2
    t = compute_williams_t(r_x, r_y, r_xy, n)
    z = difference * np.sqrt(n / (residual_x**2 + residual_y**2 - 2 * covariance))
    c = covariance / (residual_x * residual_y)
    (below_x, above_x), (below_y, above_y) = _compute_margins(r_x, n), _compute_margins(r_y, n)
    return {
        "difference": difference,
        "zou_lower": difference - np.sqrt(below_x**2 + above_y**2 - 2 * c * below_x * above_y),
        "zou_upper": difference + np.sqrt(above_x**2 + below_y**2 - 2 * c * above_x * below_y),
        "t_williams": t,
        "p_williams": compute_t_test_p(t, n - 3),
        "z_pearson_filon": z,
        "p_pearson_filon": 2 * special.ndtr(-np.abs(z)),
    }


@np.errstate(divide="ignore", invalid="ignore")
def compute_williams_t(r_x: ndarray, r_y: ndarray, r_xy: ndarray, n: ndarray) -> ndarray:
    """Compute Williams' t, with n - 3 degrees of freedom. See `compare_correlations`."""
    determinant = 1 - r_x**2 - r_y**2 - r_xy**2 + 2 * r_x * r_y * r_xy
    distance = 1 - r_xy
    variance = 2 * (n - 1) / (n - 3) * determinant + ((r_x + r_y) / 2 * distance) ** 2 * distance
    return (r_x - r_y) * np.sqrt((n - 1) * (1 + r_xy) / variance)


def _compute_margins(r: ndarray, n: ndarray) -> tuple[ndarray, ndarray]:
    """Compute the distances from r to the lower and upper bounds of Fisher's 95% interval."""
    half_width = special.ndtri(0.975) / np.sqrt(n - 3)
    return r - np.tanh(np.arctanh(r) - half_width), np.tanh(np.arctanh(r) + half_width) - r
