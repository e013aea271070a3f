"""Find the volumes that are not measurements: XCP-D's interpolated ones, and a run's first ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.config.scans import RunConfig
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.problems import format_allow, format_paths, raise_errors
from recogflow.errors import InputError
from recogflow.io.files import read_sheet

# `denoising`, where XCP-D writes it, is the union of all its reasons to censor a volume.
_OUTLIER_COLUMNS = ("denoising", "framewise_displacement")
# A transient lies within this many volumes of a run's end.
_MAX_TRANSIENT_LENGTH = 15
# In robust SDs, in the median region.
_MIN_TRANSIENT_DEVIATION = 5
_MISSING_OUTLIERS_FIX = (
    f"Put XCP-D's *_outliers.tsv of each run beside it. {format_allow('outliers_file')}"
)


@dataclass
class Censoring:
    """XCP-D's censoring of a run.

    Attributes
    ----------
    is_outlier
        Shape (volume_count,), for the volumes before any were removed.
    is_removed
        Whether the file lacks the outliers. Otherwise it holds interpolated values for them.
    path
        The outliers file, or "" if there is none.
    """

    is_outlier: np.ndarray
    is_removed: bool = False
    path: str = ""

    @property
    def file_volumes(self) -> np.ndarray:
        """The index in ``is_outlier`` of each volume in the file."""
        return np.flatnonzero(~(self.is_outlier & self.is_removed))

    @property
    def interpolated_count(self) -> int:
        """The number of interpolated volumes in the file."""
        return 0 if self.is_removed else int(self.is_outlier.sum())


def read_censoring(path: str, volume_count: int, config: RunConfig, index: FileIndex) -> Censoring:
    """Read the outliers file of the run ``path``, which has ``volume_count`` volumes."""
    try:
        if outlier_paths := index.find_outliers(path):
            return _match_outliers(path, volume_count, outlier_paths)
        if index.needs_outliers(path):
            raise InputError(
                f"{path}: XCP-D may have interpolated this run's censored volumes, and the file "
                f"that lists them is missing. {_MISSING_OUTLIERS_FIX}"
            )
    except InputError:
        if "outliers_file" not in config.allow:
            raise
    return Censoring(np.zeros(volume_count, bool))


def check_censoring(censorings: Mapping[str, Censoring], config: RunConfig) -> None:
    """Reject runs, keyed by path, that lack an outliers file where others are interpolated."""
    interpolated = [path for path in censorings if censorings[path].interpolated_count]
    if interpolated and "outliers_file" not in config.allow:
        raise_errors(
            f"{path}: there is no outliers file, but XCP-D interpolated the censored volumes of "
            f"{interpolated[0]}. {_MISSING_OUTLIERS_FIX}"
            for path in censorings
            if not censorings[path].path
        )


def count_transient_volumes(series: pd.DataFrame, min_deviation: float) -> int:
    """Count the first volumes that lie far from the rest of the run in most regions.

    The count is 0 unless the first deviates by ``min_deviation`` robust SDs, and by half as much
    again as any volume after the first `_MAX_TRANSIENT_LENGTH`.
    """
    values = series.dropna(axis=1).to_numpy(float)
    if len(values) < 2 * _MAX_TRANSIENT_LENGTH:
        return 0
    distances = np.abs(values - np.median(values, axis=0))
    robust_sd = 1.4826 * np.median(distances, axis=0)
    if not (is_varying := robust_sd > 0).any():
        return 0
    deviations = np.median(distances[:, is_varying] / robust_sd[is_varying], axis=1)
    later_max = deviations[_MAX_TRANSIENT_LENGTH:].max()
    is_transient = deviations[0] > max(min_deviation, 1.5 * later_max)
    return int(np.argmax(deviations <= later_max)) if is_transient else 0


def check_steady_state(series: pd.DataFrame, path: str, config: RunConfig) -> None:
    """Reject a run whose first volumes, after ``dummy_volumes``, are not in the steady state."""
    count = count_transient_volumes(series, _MIN_TRANSIENT_DEVIATION)
    if count and "steady_state" not in config.allow:
        raise InputError(
            f"{path}: the first volumes are far from the rest in most regions, as before the "
            "signal reaches its steady state, which inflates every correlation. To drop them, set "
            f"`dummy_volumes: {config.dummy_volumes + count}` under `connectivity`. "
            + format_allow("steady_state")
        )


def _match_outliers(path: str, volume_count: int, outlier_paths: list[str]) -> Censoring:
    is_outlier, *others = map(_read_outliers, outlier_paths)
    if not all(np.array_equal(is_outlier, other) for other in others):
        raise InputError(
            f"{path}: its outliers files {format_paths(outlier_paths)} differ. Keep one. "
            + format_allow("outliers_file")
        )
    if volume_count not in (len(is_outlier), kept_count := np.sum(~is_outlier)):
        raise InputError(
            f"{path}: {volume_count} volumes, but {outlier_paths[0]} lists {len(is_outlier)}, of "
            f"which {kept_count} are not outliers. Use the files of one XCP-D run. "
            + format_allow("outliers_file")
        )
    return Censoring(is_outlier, volume_count < len(is_outlier), outlier_paths[0])


def _read_outliers(path: str) -> np.ndarray:
    sheet = read_sheet(path)
    names = list(sheet.cells.columns)
    # XCP-D can append a hash of its settings to a column's name.
    columns = [n for prefix in _OUTLIER_COLUMNS for n in names if n.split("_hash")[0] == prefix]
    flags = sheet.parse_numbers((columns or names)[0])
    if not flags.isin([0, 1]).all() or not (columns or len(names) == 1):
        raise InputError(
            f"{path}: an outliers file has a column 'framewise_displacement' of 0 and 1. Use "
            f"XCP-D's own. {format_allow('outliers_file')}"
        )
    return flags.to_numpy(bool)
