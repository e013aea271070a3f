"""Pearson and partial correlations of many edges at once, with pairwise deletion."""

from collections.abc import Iterator

import numpy as np
from scipy import special

# With fewer degrees of freedom, Fisher's z and so every interval is undefined.
MIN_DF = 2
# The number of values in a block of edges. It bounds memory, whatever the number of edges.
BLOCK_SIZE = 2**20
# A residual sum of squares below this fraction of the total is rounding error.
_TOLERANCE = 1e-12


class EdgeResiduals:
    """Edges with the covariates regressed out, to be correlated with any measure.

    Edges with the same pattern of missing participants share one orthonormal basis of the
    covariates, which is zero for those participants.

    Parameters
    ----------
    values
        Fisher's z, shape (edge_count, participant_count), NaN where missing.
    covariates
        Shape (participant_count, covariate_count), with no NaN.

    Attributes
    ----------
    n, df, is_usable
        Each edge's sample size, the degrees of freedom of its correlations, and whether it has
        both `MIN_DF` of them and a residual variance; shape (edge_count,).
    """

    def __init__(self, values: np.ndarray, covariates: np.ndarray) -> None:
        is_present = ~np.isnan(values)
        packed = np.ascontiguousarray(np.packbits(is_present, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, first_edges, self._pattern = np.unique(keys, return_index=True, return_inverse=True)
        self._masks = is_present[first_edges].astype(float)
        self._bases = _compute_bases(self._masks[:, :, None] * _build_design(covariates))
        self.n = is_present[first_edges].sum(axis=1)[self._pattern]
        self.df = self.n - self._bases.any(axis=1).sum(axis=1)[self._pattern] - 1

        filled = values if self._masks.all() else np.where(is_present, values, 0.0)
        if len(self._bases) == 1:
            fitted = np.dot(filled @ self._bases[0], self._bases[0].T)
        else:
            edge_bases = self._bases[self._pattern]
            fitted = np.matvec(edge_bases, np.vecmat(filled, edge_bases))
        self._residuals = np.subtract(filled, fitted, out=fitted)
        squares = np.vecdot(self._residuals, self._residuals)
        self.is_usable = (self.df >= MIN_DF) & (squares > _TOLERANCE**2 * np.vecdot(filled, filled))
        self._norms = np.sqrt(np.where(self.is_usable, squares, np.nan))[:, None]

    def correlate_edges(self, measures: np.ndarray) -> np.ndarray:
        """Correlate each edge with each measure.

        Parameters
        ----------
        measures
            Shape (participant_count, measure_count), with no NaN.

        Returns
        -------
        ndarray
            Partial r, shape (edge_count, measure_count), NaN where undefined.
        """
        measures = measures - measures.mean(axis=0)
        r = self._residuals @ measures
        r /= self._norms
        norms = self._compute_norms(measures)
        r /= norms[self._pattern] if len(norms) > 1 else norms
        return np.clip(r, -1, 1, out=r)

    def correlate_measures(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Correlate each column of ``x`` with that of ``y``, over each edge's participants.

        Parameters
        ----------
        x, y
            Shape (participant_count, pair_count), with no NaN.

        Returns
        -------
        ndarray
            Partial r, shape (edge_count, pair_count). It is NaN for collinear columns, because
            their correlations with an edge cannot be compared.
        """
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        r = self._sum_products(x, y) / (self._compute_norms(x) * self._compute_norms(y))
        return np.where(np.abs(r) < 1 - _TOLERANCE, r, np.nan)[self._pattern]

    def _sum_products(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Sum the products of the residuals of x and y; shape (pattern_count, column_count)."""
        products = self._masks @ (x * y)
        for basis in self._bases.transpose(2, 0, 1):
            products -= (basis @ x) * (basis @ y)
        return products

    def _compute_norms(self, measures: np.ndarray) -> np.ndarray:
        squares = self._sum_products(measures, measures)
        return np.sqrt(np.where(squares > _TOLERANCE * (measures**2).sum(axis=0), squares, np.nan))


def iterate_blocks(row_count: int, row_size: int, block_size: int = BLOCK_SIZE) -> Iterator[slice]:
    """Yield consecutive slices of rows, each with about ``block_size`` values."""
    step = max(1, block_size // max(1, row_size))
    return (slice(start, start + step) for start in range(0, row_count, step))


def compute_residuals(measures: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Regress an intercept and the covariates out of measures. Both have a row a participant."""
    basis = _compute_bases(_build_design(covariates)[None])[0]
    return measures - basis @ (basis.T @ measures)


def compute_correlation_p(r: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Compute the two-sided p-value of each correlation's t test."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return compute_t_test_p(r * np.sqrt(df / (1 - r**2)), df)


def compute_t_test_p(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Compute the two-sided p-value of each t statistic."""
    return 2 * special.stdtr(df, -np.abs(t))


def _build_design(covariates: np.ndarray) -> np.ndarray:
    """Add an intercept, and scale the covariates so that their units cannot affect the rank."""
    centred = covariates - covariates.mean(axis=0)
    scale = np.abs(centred).max(axis=0)
    return np.column_stack([np.ones(len(centred)), centred / np.where(scale > 0, scale, 1)])


def _compute_bases(designs: np.ndarray) -> np.ndarray:
    """Orthonormalize a stack of design matrices. A redundant covariate gives a zero column."""
    bases, singular_values, _ = np.linalg.svd(designs, full_matrices=False)
    return bases * (singular_values > 1e-9 * singular_values[:, :1])[:, None, :]
