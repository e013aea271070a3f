"""Decide whether matrices hold correlations, Fisher's z or covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recogflow.config.scans import ScanConfig
from recogflow.connectivity.problems import format_allow, raise_errors
from recogflow.connectivity.signals import format_code_fix
from recogflow.connectivity.stack import compute_fisher_z
from recogflow.errors import InputError

# In single precision, a correlation of 1 can be slightly above 1.
_MAX_R = 1 + 1e-6
# The z of r = .9993, which two regions' measured signals do not reach.
_MAX_Z = 4
# Programs clip r to between .99 and the last double under 1 before they take its arctanh.
_MIN_CAP, _MAX_CAP = 2.6, 19.1
_ALLOW = format_allow("matrix_scale")


@dataclass
class Matrix:
    """A file's matrix, on the file's own scale.

    Attributes
    ----------
    edges
        Shape (region_count, region_count), symmetric, NaN on the diagonal and where missing.
    diagonal
        Shape (region_count,).
    header
        The regions' names before repeats are numbered.
    """

    path: str
    regions: list[str]
    edges: np.ndarray
    diagonal: np.ndarray
    header: list[str]

    @cached_property
    def peak(self) -> float:
        """The edge with the largest absolute value, or 0 if there is none."""
        values = np.nan_to_num(self.edges)
        return float(values.flat[np.abs(values).argmax()])

    @cached_property
    def diagonal_kind(self) -> str:
        """One of "unit", "arctanh" (of 1), "variances" and "uninformative"."""
        values = self.diagonal[np.isfinite(self.edges).any(axis=0) & ~np.isnan(self.diagonal)]
        if not values.any():
            return "uninformative"
        # Standardizing by n - 1 and averaging over n leaves a diagonal just under 1.
        if np.allclose(values, 1, rtol=0, atol=0.02):
            return "unit"
        is_constant = np.allclose(values, values[0], rtol=1e-3, atol=0)
        # Rounding error in r = 1 gives 7.2 to 8.7 in single precision, and over 16 in double.
        is_rounding = ((values > 7.2) & (values < 8.7)) | ((values > 16) & (values < _MAX_CAP))
        if (is_rounding | (values == np.inf)).all() or (
            is_constant and _MIN_CAP < values[0] < _MAX_CAP
        ):
            return "arctanh"
        is_covariance = (values > 0).all() and _is_semidefinite(self.compute_correlations())
        return "variances" if is_covariance and not is_constant else "uninformative"

    def compute_correlations(self) -> np.ndarray:
        """Divide the edges, taken as covariances, by the standard deviations on the diagonal."""
        sd = np.sqrt(np.where(self.diagonal > 0, self.diagonal, np.nan))
        return self.edges / np.outer(sd, sd)

    def compute_z(self, scale: str) -> np.ndarray:
        """Convert the edges from ``scale`` to Fisher's z."""
        if scale == "z":
            return self.edges
        return compute_fisher_z(self.edges if scale == "r" else self.compute_correlations())


def resolve_scales(matrices: Sequence[Matrix], config: ScanConfig) -> list[str]:
    """Return each matrix's scale: ``values``, or without it the one that the data show.

    Raises
    ------
    InputError
        If the data contradict ``values``, or it is absent and they fit more than one scale.
    """
    # Some programs put 1 on the diagonal of z. One such file that exceeds 1 shows the convention.
    units = [matrix for matrix in matrices if matrix.diagonal_kind == "unit"]
    has_unit_z = any(abs(matrix.peak) > _MAX_R for matrix in units)
    if not has_unit_z and config.values != "r" and _is_definite_only_as_z(units[:20]):
        has_unit_z = True
        if config.values is None:
            raise_errors(
                f"{matrix.path}: the diagonal is 1, but the matrices are positive semi-definite "
                "only if their edges are Fisher's z. Set `values: z` under `connectivity`, or "
                "`values: r` for partial or edited correlations."
                for matrix in units
            )
    unknown = [m for m in matrices if m.diagonal_kind == "uninformative" and m.peak]
    is_unknown_z = all(abs(matrix.peak) > _MAX_R for matrix in unknown)
    scales = {"unit": "r", "arctanh": "z", "uninformative": "z" if is_unknown_z else None}
    resolved, errors, hint = [], [], _compare_definiteness(unknown[:20])
    for matrix in matrices:
        scale = config.values or scales.get(matrix.diagonal_kind)
        if matrix.peak and (problem := _find_problem(matrix, scale, has_unit_z, config)):
            errors.append(f"{matrix.path}: {problem}{hint * (scale is None)}")
        resolved.append(scale or "r")
    raise_errors(errors)
    return resolved


def check_covariances(matrix: Matrix) -> None:
    """Reject a matrix that ``values: covariance`` cannot convert."""
    r = matrix.compute_correlations()
    if not (np.abs(r[np.isfinite(matrix.edges)]) <= 1.01).all():
        raise InputError(
            f"{matrix.path}: these are not covariances, since a variance on the diagonal is "
            "missing or too small. Set `values: r` or `values: z` under `connectivity`."
        )


def _find_problem(
    matrix: Matrix, scale: str | None, has_unit_z: bool, config: ScanConfig
) -> str | None:
    kind, peak, is_checked = matrix.diagonal_kind, matrix.peak, "matrix_scale" not in config.allow
    if scale == "covariance":
        return None
    if kind == "variances" and (is_checked or scale is None):
        return (
            "the diagonal varies and the matrix is positive semi-definite, as covariances are. Set "
            "`values: covariance` under `connectivity`. If the edges are r or Fisher's z, set "
            "`values: r` or `values: z`, and `allow: [matrix_scale]`."
        )
    if abs(peak) > _MAX_Z and (scale == "r" or "extreme_values" not in config.allow):
        return (
            f"{peak:g} is too large for a correlation or its Fisher's z. {format_code_fix(peak)} "
            "To analyse such values as they are, set `values: z` and `allow: [extreme_values]`."
        )
    if scale == "r" and abs(peak) > _MAX_R:
        a, b = np.argwhere(matrix.edges == peak)[0]
        return (
            f"{peak:g} cannot be a correlation ({matrix.regions[a]!r}, {matrix.regions[b]!r}). "
            "If the matrices hold Fisher's z, set `values: z` under `connectivity`."
        )
    if scale is None:
        return (
            "the diagonal is neither 1, as for r, nor infinite, as for Fisher's z, so the scale is "
            "unknown. Set `values: r` or `values: z` under `connectivity`."
        )
    if is_checked and scale == "r" and kind == "arctanh":
        return (
            "the config has `values: r`, but the diagonal is the Fisher's z of 1. Remove `values`, "
            f"or set `values: z`. {_ALLOW}"
        )
    if is_checked and scale == "z" and kind == "unit" and not has_unit_z:
        return (
            "the config has `values: z`, but the diagonal is 1 and no value exceeds 1, as for "
            f"correlations. Remove `values`, or set `values: r`. {_ALLOW}"
        )
    return None


def _is_definite_only_as_z(matrices: Sequence[Matrix]) -> bool:
    """Return whether all matrices are correlation matrices as z, and most of them are not as r."""
    indefinite_count = sum(not _is_semidefinite(matrix.edges) for matrix in matrices)
    return indefinite_count > len(matrices) / 2 and all(
        _is_semidefinite(np.tanh(matrix.edges)) for matrix in matrices
    )


def _compare_definiteness(matrices: Sequence[Matrix]) -> str:
    """Return a hint at z, if there is one. It proves nothing: partial r need not be definite."""
    for matrix in matrices:
        if not _is_semidefinite(matrix.edges) and _is_semidefinite(np.tanh(matrix.edges)):
            return f" {matrix.path} is positive semi-definite only as z; partial r need not be."
    return ""


def _is_semidefinite(edges: np.ndarray) -> bool:
    """Test the matrix with a unit diagonal, within the error of rounding to three decimals."""
    matrix = np.nan_to_num(edges, posinf=0, neginf=0) + np.eye(len(edges))
    return bool(np.linalg.eigvalsh(matrix)[0] > -1e-3 * len(edges) ** 0.5)
