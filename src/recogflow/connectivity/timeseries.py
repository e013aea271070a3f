"""Compute matrices from time series: tables with a row a volume and a column a region."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recogflow.config.scans import ScanConfig
from recogflow.connectivity import signals, volumes
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.region_names import number_repeated_regions
from recogflow.connectivity.stack import compute_fisher_z, normalize_region, validate_regions
from recogflow.io.sheet import Sheet

# The simplified names of an index column, which pandas calls "Unnamed: 0" when it saves it again.
_INDEX_NAMES = ("", "unnamed0")
_RUN_NAMES = ("run", "runid", "runnumber")


@dataclass
class TimeSeries:
    """One file's usable volumes.

    Attributes
    ----------
    runs
        A table with a column for each region; or one for each value of the file's run column.
    scrubbed_count
        The number of volumes that are dropped, or that XCP-D has removed.
    ignored_columns
        The named columns that are not regions.
    header
        The regions' names before repeats are numbered.
    """

    runs: list[pd.DataFrame]
    censoring: volumes.Censoring
    scrubbed_count: int
    ignored_columns: list[str]
    header: list[str]


def read_timeseries(path: str, config: ScanConfig, index: FileIndex) -> TimeSeries:
    """Read a file without the columns that are not regions and the volumes that are censored.

    An unnamed first column is an index. A row without numbers is a scrubbed volume.
    """
    sheet = signals.read_region_table(path, config)
    names = list(sheet.cells.columns)
    keys = list(map(signals.simplify_name, names))
    run_index = next((i for i, key in enumerate(keys) if key in _RUN_NAMES), None)
    start = int(keys[0] in _INDEX_NAMES)
    indices = [i for i in range(start, len(names)) if signals.is_region(names[i], config)]
    indices = [i for i in indices if i != run_index]
    header = [names[i] for i in indices]
    validate_regions(regions := number_repeated_regions(header), path)
    series = sheet.parse_matrix(indices).set_axis(regions, axis=1)
    sheet.raise_errors()

    censoring = volumes.read_censoring(path, len(series), config, index)
    is_dropped = censoring.is_outlier[censoring.file_volumes]
    is_dropped |= censoring.file_volumes < config.dummy_volumes
    is_code = np.isin(series.to_numpy(), config.missing_values)
    series = series.mask(is_code)
    # A code in a region that has values elsewhere costs the volume, so that all edges share one n.
    is_dropped |= is_code[:, series.notna().any()].any(axis=1)
    series = series[~is_dropped].dropna(how="all")
    series = series[~signals.find_filler_rows(series)]
    _validate_series(series, sheet, config)

    runs = [series]
    if run_index is not None and len(series):
        runs = [run for _, run in series.groupby(sheet.cells.iloc[:, run_index], sort=False)]
    if "volume_rows" not in config.allow:
        labels = sheet.cells.iloc[:, 0] if start else None
        sheet.errors += signals.check_rows(runs[-1], labels, path)
    sheet.raise_errors()
    volumes.check_steady_state(runs[0], path, config)
    ignored = [names[i] for i in sorted(set(range(start, len(names))) - set(indices))]
    return TimeSeries(runs, censoring, len(censoring.is_outlier) - len(series), ignored, header)


def _validate_series(series: pd.DataFrame, sheet: Sheet, config: ScanConfig) -> None:
    is_missing = ~np.isfinite(series.to_numpy()) & series.notna().any().to_numpy()
    for i in np.flatnonzero(is_missing.any(axis=0))[:5]:
        message = "has no finite value. Fill it in, or empty the whole row or column."
        sheet.add_error(series.index[is_missing[:, i]], series.columns[i], message)
    sheet.raise_errors()
    if "region_columns" not in config.allow:
        sheet.errors += signals.check_columns(series, sheet.name)
    if "extreme_values" not in config.allow and not sheet.errors:
        sheet.errors += signals.check_codes(series, sheet.name)


def mask_constant_regions(series: pd.DataFrame) -> pd.DataFrame:
    """Replace with NaN each region that is constant up to rounding error."""
    return series.where(series.notna() & (series.max() - series.min() > 1e-12 * series.abs().max()))


def concatenate_runs(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Standardize and concatenate runs, so that an offset between runs causes no correlation."""
    names = {normalize_region(name): name for run in reversed(runs) for name in run}
    runs = [run.rename(columns=lambda name: names[normalize_region(name)]) for run in runs]
    scores = [(run - run.mean()) / run.std() for run in map(mask_constant_regions, runs)]
    return pd.concat(scores, ignore_index=True)


def compute_connectivity(
    series: pd.DataFrame, estimator: str, min_volumes: int
) -> tuple[np.ndarray, dict[str, Any]]:
    """Correlate the regions of concatenated runs.

    Parameters
    ----------
    estimator
        "pearson", or "ledoit_wolf" for a shrunk covariance.
    min_volumes
        With fewer rows in ``series``, every value is NaN.

    Returns
    -------
    z
        Fisher's z, shape (region_count, region_count), NaN for a region that any run lacks.
    metadata
        The ``volumes`` and any ``problem``, for scans.tsv.
    """
    r = np.full((series.shape[1], series.shape[1]), np.nan)
    metadata: dict[str, Any] = {"volumes": len(series)}
    if len(series) < min_volumes:
        metadata["problem"] = f"{len(series)} usable volumes, fewer than {min_volumes}"
    elif (mask := series.notna().all().to_numpy()).sum() > 1:
        r[np.ix_(mask, mask)] = _estimate_correlations(series.to_numpy(float)[:, mask], estimator)
    return compute_fisher_z(r), metadata


def _estimate_correlations(values: np.ndarray, estimator: str) -> np.ndarray:
    if estimator == "pearson":
        r = np.corrcoef(values, rowvar=False)
        return (r + r.T) / 2
    # These imports take longer than a study's correlations.
    from nilearn.connectome import ConnectivityMeasure
    from sklearn.covariance import LedoitWolf

    model = ConnectivityMeasure(LedoitWolf(store_precision=False), kind="correlation")
    return model.fit_transform([values])[0]
