"""Checks across a study's scans: ids, numbered regions, copies and thresholding."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from recogflow.connectivity.problems import format_allow, format_paths, raise_errors
from recogflow.connectivity.signals import MAX_CHANCE, format_code_fix
from recogflow.connectivity.stack import Scan, stack_scans
from recogflow.errors import format_values
from recogflow.io.ids import group_similar_ids

# The largest difference in r between a matrix and its copy that is rounded to three decimals.
_COPY_TOLERANCE = 6e-4
# Candidates for copies are found on this many edges, and then compared on all.
_SEARCH_EDGE_COUNT = 32
_MIN_ZERO_COUNT = 10


def check_scans(scans: Sequence[Scan], allow: Collection[str]) -> None:
    """Raise an `InputError` for every check that fails and that ``allow`` does not name."""
    regions, z = stack_scans(scans)
    a, b = np.triu_indices(len(regions), 1)
    edges = z[:, a, b]
    del z
    checks = {
        "similar_ids": _check_ids(scans),
        "numbered_regions": _check_numbering(scans),
        "duplicate_files": _check_copies(scans, edges),
        "thresholded_matrices": _check_zeros(scans, edges),
    }
    raise_errors(
        f"{error} {format_allow(check)}"
        for check, errors in checks.items()
        if check not in allow
        for error in errors
    )


def group_duplicates[T](items: Iterable[tuple[object, T]]) -> list[list[T]]:
    """Group the values of (key, value) pairs by key, and return the groups of two or more."""
    groups = defaultdict(list)
    for key, value in items:
        groups[key].append(value)
    return [group for group in groups.values() if len(group) > 1]


def _check_ids(scans: Sequence[Scan]) -> Iterator[str]:
    paths = {scan.participant: scan.files[0] for scan in scans}
    for ids in (ids for ids in group_similar_ids(paths) if len(ids) > 1):
        yield (
            f"{format_paths(paths[id] for id in ids)}: the ids {format_values(ids)} differ only in "
            "leading zeros, case, separators or 'sub-'. Spell each id one way."
        )


def _check_numbering(scans: Sequence[Scan]) -> Iterator[str]:
    """A program that omits an empty region and numbers the columns shifts all later regions."""
    region_count = max(len(scan.regions) for scan in scans)
    for scan in (scan for scan in scans if len(scan.regions) < region_count):
        prefix = scan.regions[0].rstrip("0123456789")
        texts = [name.removeprefix(prefix) for name in scan.regions]
        numbers = [int(text) if text.isdecimal() else -1 for text in texts]
        if numbers in (list(range(len(texts))), list(range(1, len(texts) + 1))):
            yield (
                f"{scan.files[0]}: the regions are numbered consecutively, but there are fewer "
                f"than the {region_count} of other files, so one number may mean different "
                "regions. Name the regions, or keep an empty column for each absent one."
            )


def _check_copies(scans: Sequence[Scan], edges: np.ndarray) -> Iterator[str]:
    """Find equal rows of ``edges``, shape (scan_count, edge_count), that chance does not explain.

    An edge that is equal in all scans is no evidence, and gets no statistic either.
    """
    indices = np.flatnonzero(np.isfinite(edges).any(axis=1))
    if len(indices) < 3:
        return
    columns = np.flatnonzero(np.isfinite(edges).any(axis=0))
    columns = columns[:: -(-len(columns) // _SEARCH_EDGE_COUNT)]
    r = np.tanh(edges[np.ix_(indices, columns)])
    sd, points = np.nanstd(r, axis=0), np.nan_to_num(r, nan=2)
    distances, neighbours = KDTree(points).query(
        points, k=2, p=np.inf, distance_upper_bound=_COPY_TOLERANCE
    )
    candidates = np.flatnonzero(np.isfinite(distances[:, 1]))
    for first, second in sorted(
        {(min(i, j), max(i, j)) for i in candidates for j in neighbours[i]}
    ):
        pair = edges[indices[[first, second]]]
        a, b = np.tanh(pair)
        if first == second or not np.allclose(a, b, 0, _COPY_TOLERANCE, equal_nan=True):
            continue
        width = max(2 * np.abs(points[first] - points[second]).max(), _find_resolution(pair))
        # Two normal values differ by under width / 2 with probability width / (2 sqrt(pi) SD).
        chances = width / np.maximum(2 * np.pi**0.5 * sd[np.isfinite(r[first])], width)
        if chances.prod() * len(indices) ** 2 / 2 < MAX_CHANCE:
            copies = [scans[indices[first]], scans[indices[second]]]
            names = (f"{scan.participant} {scan.session}".strip() for scan in copies)
            yield (
                f"{format_paths(scan.files[0] for scan in copies)}: {format_values(names)} have "
                "the same connectivity, so one is a copy. Replace or remove it."
            )


def _check_zeros(scans: Sequence[Scan], edges: np.ndarray) -> Iterator[str]:
    """Find more zeros than rounding explains, among the edges that are not zero in every scan."""
    is_zero = edges == 0
    is_zero &= (np.isfinite(edges) & ~is_zero).any(axis=0)
    if (zero_counts := is_zero.sum(axis=1)).sum() < _MIN_ZERO_COUNT:
        return
    # Rounding sends half as many values to 0 as to its two neighbours.
    limit = 1.01 * max(_find_resolution(edges[zero_counts.argmax()]), 0.01)
    near_counts = ((edges != 0) & (np.abs(edges) < limit)).sum(axis=1)
    is_excess = zero_counts >= _MIN_ZERO_COUNT + 2 * near_counts
    if not is_excess.any() and zero_counts.sum() >= _MIN_ZERO_COUNT + 2 * near_counts.sum():
        is_excess = zero_counts > 0
    if is_excess.any():
        yield (
            f"{format_paths(scans[i].files[0] for i in np.flatnonzero(is_excess).tolist())}: "
            f"{zero_counts[is_excess].sum()} edges are exactly 0, as after a threshold, and would "
            f"be analysed as r = 0. Use the matrices before thresholding. {format_code_fix(0)}"
        )


def _find_resolution(z: np.ndarray) -> float:
    """Return the step to which the values were rounded, as r or as z."""
    z = z[np.isfinite(z)]
    for decimals in range(1, 9):
        if any(np.allclose(v, v.round(decimals), rtol=0, atol=1e-11) for v in (z, np.tanh(z))):
            return 10.0**-decimals
    return 1e-9
