"""Least squares with CR2 standard errors and Wald tests, at a cost linear in the clusters.

Pustejovsky & Tipton (2018), doi:10.1080/07350015.2016.1247004, with the identity as the working
model. With one constraint, HTZ is the t test with Satterthwaite's degrees of freedom. So is the
ANOVA-type test, which otherwise divides by the covariance's trace instead of inverting it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from recogflow.config.experiments import DEFAULT_TEST, TermTest

# Below this share of its scale, an eigenvalue counts as zero.
TOLERANCE = 1e-10


class WaldTest(NamedTuple):
    """A test of q linear functions. Each array's first axis is the outcome.

    Attributes
    ----------
    estimates, standard_errors
        Shape (outcome_count, q). Standard errors are NaN where the test is undefined.
    statistic, df_numerator, df_denominator, p
        The F test. NaN where the estimates have no variance, or too few clusters to estimate it.
    sum_of_squares, mean_square_error
        In a balanced design, those of the classical univariate ANOVA.
    """

    estimates: np.ndarray
    standard_errors: np.ndarray
    statistic: np.ndarray
    df_numerator: np.ndarray
    df_denominator: np.ndarray
    p: np.ndarray
    sum_of_squares: np.ndarray
    mean_square_error: np.ndarray


class ClusteredRegression:
    """The regression of ``outcomes``, shape (row_count, outcome_count), on a full-rank ``matrix``.

    Rows are stored by cluster and padded with zeros, shape (cluster_count, max_size, ...).
    """

    def __init__(self, matrix: np.ndarray, clusters: np.ndarray, outcomes: np.ndarray) -> None:
        basis, self._triangle = np.linalg.qr(matrix)
        self._projections = basis.T @ outcomes
        residuals = outcomes - basis @ self._projections
        self._scale = np.var(outcomes, axis=0) + TOLERANCE * np.mean(outcomes**2, axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            self.residual_sd = np.sqrt((residuals**2).sum(axis=0) / (len(matrix) - matrix.shape[1]))
        codes = pd.factorize(clusters)[0]
        positions = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        padded = np.zeros((codes.max() + 1, positions.max() + 1, basis.shape[1] + len(self._scale)))
        padded[codes, positions] = np.hstack([basis, residuals])
        self._basis, self._residuals = np.split(padded, [basis.shape[1]], axis=2)
        # CR2 multiplies each cluster by the pseudo-inverse square root of its block of I - H.
        values, vectors = np.linalg.eigh(np.eye(padded.shape[1]) - self._basis @ self._basis.mT)
        roots = np.where(values > TOLERANCE, np.maximum(values, TOLERANCE) ** -0.5, 0)
        self._adjusted_basis = (vectors * roots[:, None]) @ vectors.mT @ self._basis

    def test_hypothesis(self, weights: np.ndarray, test: TermTest = DEFAULT_TEST) -> WaldTest:
        """Test ``weights @ coefficients = 0``, for independent rows, shape (q, column_count)."""
        q = len(weights)
        # In the orthonormal `directions`, the estimates' working covariance is the identity.
        directions, scales = np.linalg.qr(np.linalg.solve(self._triangle.T, weights.T))
        whitened = (directions.T @ self._projections).T
        loadings = self._adjusted_basis @ directions
        scores = (loadings.mT @ self._residuals).transpose(2, 1, 0)
        covariance = scores @ scores.mT
        wishart_df, trace_df = self._estimate_dfs(loadings)
        is_defined = np.linalg.eigvalsh(covariance)[:, 0] > TOLERANCE * self._scale
        is_defined &= wishart_df > q - 1
        covariance[~is_defined] = np.eye(q)
        mask = np.where(is_defined, 1, np.nan)
        sum_of_squares = np.sum(whitened**2, axis=1)
        trace = mask * np.trace(covariance, axis1=1, axis2=2)
        if test == "htz" or q == 1:
            dfs = np.full(len(mask), float(q)), mask * (wishart_df - q + 1)
            wald = np.vecdot(whitened, np.linalg.solve(covariance, whitened[..., None])[..., 0])
            statistic = wald / q * dfs[1] / wishart_df
        else:
            # Box's effective rank, with Huynh and Feldt's correction of its bias.
            rank = trace**2 / np.sum(covariance**2, axis=(1, 2))
            rank = ((wishart_df + 1) * rank - 2) / np.maximum(wishart_df - rank, TOLERANCE)
            rank = np.clip(rank, 1, q)
            statistic, dfs = sum_of_squares / trace, (rank, trace_df * rank / q)
        errors = np.sqrt((scales.T @ covariance @ scales).diagonal(axis1=1, axis2=2))
        p = fdtrc(*dfs, statistic)
        return WaldTest(
            whitened @ scales, errors * mask[:, None], statistic, *dfs, p, sum_of_squares, trace / q
        )

    def _estimate_dfs(self, loadings: np.ndarray) -> tuple[float, float]:
        """Return the covariance estimator's Wishart df and its trace's df, or NaN if it is biased.

        Their variances are the sums of tr(B B) + tr(B)^2 and of 2 tr(B' B) over pairs of clusters,
        where B is [i = j] G_i' G_i - U_i' U_j. Those sums factorize through the moments of U.
        """
        q, projected = loadings.shape[2], self._basis.mT @ loadings
        cross = projected.mT @ projected
        diagonal = loadings.mT @ loadings - cross
        # A cell with a single participant has no residual, so its variance would count as zero.
        if not np.allclose(diagonal.sum(axis=0), np.eye(q), atol=1e-6):
            return np.nan, np.nan
        flat = projected.reshape(len(projected), -1)
        moments = (flat.T @ flat).reshape(projected.shape[1:] * 2)
        own_pairs = np.sum(diagonal**2) - np.sum(cross**2)
        total = np.sum(moments * (moments + moments.transpose(0, 3, 2, 1))) + own_pairs
        total += np.sum(np.linalg.trace(diagonal) ** 2 - np.linalg.trace(cross) ** 2)
        trace_total = np.sum(np.trace(moments, axis1=1, axis2=3) ** 2) + own_pairs
        return q * (q + 1) / total, q**2 / trace_total
