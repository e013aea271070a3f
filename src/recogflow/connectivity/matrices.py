"""Read precomputed matrices: one table for each participant, or CONN's result file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recogflow.config.scans import ScanConfig
from recogflow.connectivity.problems import read_items
from recogflow.connectivity.region_names import check_repeated_regions, number_repeated_regions
from recogflow.connectivity.scales import Matrix, check_covariances, resolve_scales
from recogflow.connectivity.signals import is_region, read_region_table
from recogflow.connectivity.stack import Scan, normalize_region, validate_regions
from recogflow.errors import InputError, format_values
from recogflow.io.files import read_sheet, read_text

# The largest difference between a matrix's two triangles that rounding to three decimals explains.
_SYMMETRY_TOLERANCE = 0.0011


def read_matrix_scans(sources: Sequence[dict[str, Any]], config: ScanConfig) -> list[Scan]:
    """Read a scan for each result of `find_scans`, and convert it from its scale to Fisher's z."""
    matrices = read_items(sources, lambda source: _read_matrix(source["files"][0], config))
    check_repeated_regions({matrix.path: matrix.header for matrix in matrices}, config.allow)
    scales = resolve_scales(matrices, config)
    return [
        Scan(**source, regions=m.regions, z=m.compute_z(scale), metadata={"values": scale})
        for source, m, scale in zip(sources, matrices, scales, strict=True)
    ]


def _read_matrix(path: str, config: ScanConfig) -> Matrix:
    """Read a table with region names in its first row and column, in any order."""
    sheet = read_region_table(path, config)
    is_column = [i == 0 or is_region(name, config) for i, name in enumerate(sheet.cells.columns)]
    is_row = [is_region(name, config) for name in sheet.cells.iloc[:, 0]]
    sheet.cells = sheet.cells.loc[is_row, is_column]
    header, row_names = list(sheet.cells.columns[1:]), list(sheet.cells.iloc[:, 0])
    regions, rows = number_repeated_regions(header), number_repeated_regions(row_names)
    # pandas renames a repeated column to "name.1" when it reads a matrix, but not a repeated row.
    if rows != row_names and [re.sub(r"\.\d+$", "", name) for name in header] == row_names:
        header, regions = row_names, rows
    validate_regions(regions, path)
    column_keys, row_keys = list(map(normalize_region, regions)), list(map(normalize_region, rows))
    if unmatched := set(column_keys) ^ set(row_keys):
        names = format_values(r for r in regions + rows if normalize_region(r) in unmatched)
        raise InputError(
            f"{path}: the {len(rows)} rows and {len(regions)} columns do not name the same regions "
            f"({names}). A matrix is square, with region names in its first row and first column."
        )
    validate_regions(rows, path)
    check_repeated_regions({f"the columns of {path}": header, path: row_names}, config.allow)
    table = sheet.parse_matrix(range(1, len(regions) + 1))
    sheet.raise_errors()
    values = table.to_numpy()[list(map(row_keys.index, column_keys))]
    values = np.where(np.isin(values, config.missing_values), np.nan, values)
    edges = _complete_matrix(values, regions, path)
    matrix = Matrix(path, regions, edges, values.diagonal().copy(), header)
    if config.values == "covariance":
        check_covariances(matrix)
    return matrix


def read_conn_scans(path: str, subjects_path: str, encoding: str | None = None) -> list[Scan]:
    """Read one scan for each subject of a resultsROI_Condition*.mat.

    Parameters
    ----------
    path
        CONN's file. Its ``Z`` has the shape (source_count, target_count, subject_count), and the
        regions are the sources that are also targets.
    subjects_path
        A table of CONN's ``subject`` numbers and their ``participant`` ids.
    """
    from scipy import io

    try:
        variables = io.loadmat(path, variable_names=["Z", "names", "names2"])
        z = np.atleast_3d(variables["Z"]).astype(float, copy=False)
        sources = [str(name.item()).strip() for name in variables["names"].ravel()]
        targets = [str(name.item()).strip() for name in variables["names2"].ravel()]
    except NotImplementedError:
        raise InputError(
            f"{path}: MATLAB's format 7.3 is not supported. Load the file in MATLAB and save it "
            "with save('conn.mat', 'Z', 'names', 'names2', '-v7')."
        ) from None
    except Exception as error:  # scipy raises many exception types for a corrupt file.
        raise InputError(
            f"{path}: this is not a complete CONN result with Z, names and names2 ({error}). Use "
            "results/firstlevel/<analysis>/resultsROI_Condition001.mat."
        ) from None
    if z.shape[:2] != (len(sources), len(targets)):
        raise InputError(f"{path}: Z must have a row for each of names and a column for names2.")
    rows = [i for i, name in enumerate(sources) if name in targets]
    columns = [i for i, name in enumerate(targets) if name in sources]
    row_names, column_names = [sources[i] for i in rows], [targets[i] for i in columns]
    # A repeated name is identified by its position, so both axes need the same order.
    regions = number_repeated_regions(row_names) if row_names == column_names else row_names
    validate_regions(regions, path)
    if row_names != column_names:
        validate_regions(column_names, path)
        columns = list(map(targets.index, regions))
    square = np.ix_(rows, columns)

    ids, scans = _read_conn_subjects(subjects_path, z.shape[2], encoding), []
    for number in range(1, z.shape[2] + 1):
        matrix = _complete_matrix(z[:, :, number - 1][square], regions, f"{path}, subject {number}")
        metadata = {} if number in ids else {"problem": f"not in {Path(subjects_path).name}"}
        participant = ids.get(number, f"CONN subject {number}")
        scans.append(Scan(participant, "", [path], regions, matrix, metadata))
    return scans


def _read_conn_subjects(path: str, subject_count: int, encoding: str | None) -> dict[int, str]:
    hint = "It needs CONN's number in `subject` and the id in `participant`."
    sheet = read_sheet(
        path, ["subject", "participant"], hint=hint, read=lambda p: read_text(p, encoding)
    )
    numbers = sheet.parse_numbers("subject", required=True).dropna()
    ids = sheet.parse_ids("participant")
    message = f"CONN's file holds subjects 1 to {subject_count}. Correct the number."
    sheet.add_error(numbers.index[~numbers.isin(range(1, subject_count + 1))], "subject", message)
    for name, column in {"subject": numbers, "participant": ids}.items():
        duplicates = column.index[column.duplicated(keep=False)]
        sheet.add_error(duplicates, name, "the same value is in several rows. Keep one.")
    sheet.raise_errors()
    return dict(zip(numbers.astype(int), ids, strict=True))


def _complete_matrix(matrix: np.ndarray, regions: list[str], location: str) -> np.ndarray:
    """Return the symmetric matrix, of which one triangle may have been empty or zero."""
    matrix = np.where(np.isfinite(matrix), matrix, np.nan)
    np.fill_diagonal(matrix, np.nan)
    upper = np.triu(np.ones(matrix.shape, bool), 1)
    for triangle in (upper, upper.T):
        if not np.nan_to_num(matrix[triangle]).any():
            matrix[triangle] = matrix.T[triangle]
    if len(asymmetric := np.argwhere(np.abs(matrix - matrix.T) > _SYMMETRY_TOLERANCE)):
        a, b = asymmetric[0]
        raise InputError(
            f"{location}: the matrix is not symmetric: {format_values([regions[a], regions[b]])} "
            f"has {matrix[a, b]:g} and {matrix[b, a]:g}. Use correlations, not directed measures."
        )
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    matrix = (matrix + matrix.T) / 2
    # Programs write zeros for a region without signal; measured correlations are never all zero.
    is_empty = ~np.nan_to_num(matrix).any(axis=0)
    matrix[is_empty] = matrix[:, is_empty] = np.nan
    return matrix
