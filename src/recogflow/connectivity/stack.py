"""The stack of Fisher-z matrices with named regions, which every kind of input is read into."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from recogflow.connectivity.problems import raise_errors
from recogflow.errors import InputError, format_values
from recogflow.io.atomic import write_file_atomically

logger = logging.getLogger(__name__)


@dataclass
class Scan:
    """One participant's connectivity in one session.

    Attributes
    ----------
    session
        Empty if the scan applies to every session.
    z
        Fisher's z, shape (region_count, region_count), symmetric, NaN where missing.
    metadata
        Further columns of scans.tsv.
    """

    participant: str
    session: str
    files: Sequence[str]
    regions: Sequence[str]
    z: np.ndarray
    metadata: dict[str, Any] = field(default_factory=dict)


def normalize_region(name: str) -> str:
    """Return the key by which regions are joined, which ignores case and repeated whitespace."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def validate_regions(names: Sequence[str], location: str) -> None:
    """Raise an `InputError` for the file ``location`` unless there are two or more unique names."""
    counts = Counter(map(normalize_region, names))
    if numbers := [n for n in names if re.fullmatch(r"-?\d*[.,]\d+([eE][-+]?\d+)?( \(\d+\))?", n)]:
        raise InputError(
            f"{location}: there are values ({format_values(numbers, 3)}) instead of region names. "
            "Add a row of region names at the top and, in a matrix, a first column of them."
        )
    if "" in counts:
        raise InputError(f"{location}: a region has no name. Name every region.")
    if duplicates := dict.fromkeys(name for name in names if counts[normalize_region(name)] > 1):
        raise InputError(
            f"{location}: more than one region is named {format_values(duplicates)}. "
            "Regions are joined by name, so make each name unique."
        )
    if len(names) < 2:
        raise InputError(f"{location}: there must be at least two regions.")


def compute_fisher_z(r: np.ndarray) -> np.ndarray:
    """Compute arctanh(r). |r| = 1 gives NaN, as it is the correlation of a signal with itself."""
    return np.arctanh(np.where(np.abs(r) < 1 - 1e-12, r, np.nan))


def stack_scans(scans: Sequence[Scan]) -> tuple[list[str], np.ndarray]:
    """Join the scans' regions by name.

    Returns
    -------
    regions
        The union over the scans, each in its most frequent spelling.
    z
        Shape (scan_count, region_count, region_count), NaN on the diagonal and where missing.
    """
    spellings = Counter(name for scan in scans for name in scan.regions)
    names = dict.fromkeys(map(normalize_region, spellings), "")
    names |= {normalize_region(name): name for name, _ in reversed(spellings.most_common())}
    regions, index_by_key = list(names.values()), {key: index for index, key in enumerate(names)}
    indices = [[index_by_key[normalize_region(name)] for name in scan.regions] for scan in scans]
    _validate_atlas(scans, indices, regions)

    z = np.full((len(scans), len(regions), len(regions)), np.nan)
    for matrix, scan, region_indices in zip(z, scans, indices, strict=True):
        matrix[np.ix_(region_indices, region_indices)] = scan.z
        np.fill_diagonal(matrix, np.nan)
    return regions, z


def write_stack(scans: Sequence[Scan], path: str) -> pd.DataFrame:
    """Write matrices.npz: the results of `stack_scans`, ``participant`` and ``session``.

    Returns
    -------
    DataFrame
        scans.tsv, with a row for each scan.
    """
    (regions, z), rows = stack_scans(scans), []
    for matrix, scan in zip(z, scans, strict=True):
        if empty := np.array(regions)[np.isnan(matrix).all(axis=0)].tolist():
            logger.warning("%s has no values for %s.", scan.participant, format_values(empty))
        row = {"participant": scan.participant, "session": scan.session}
        row |= {"files": "; ".join(scan.files), "empty_regions": "; ".join(empty)}
        rows.append(row | {"problem": "empty scan" * (len(empty) == len(regions))} | scan.metadata)
    table = pd.DataFrame(rows)
    participant, session = table[["participant", "session"]].to_numpy(str).T
    with write_file_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, z=z, regions=regions, participant=participant, session=session)
    return table


def _validate_atlas(scans: Sequence[Scan], indices: list[list[int]], regions: list[str]) -> None:
    """Reject scans with both missing and extra regions, which indicates misspelled names.

    The reference is the smallest of the scans that have the most regions of the majority.
    """
    is_common = np.bincount(np.concatenate(indices)) > len(scans) / 2
    reference = set(min(indices, key=lambda row: (-is_common[row].sum(), len(row))))
    errors = []
    for scan, actual in zip(scans, map(set, indices), strict=True):
        if (extra := sorted(actual - reference)) and (missing := sorted(reference - actual)):
            errors.append(
                f"{scan.files[0]}: has the regions {format_values(regions[i] for i in extra)} "
                f"where other files have {format_values(regions[i] for i in missing)}. Use the "
                "same names in every file, and leave a region without signal empty."
            )
    raise_errors(errors)
