"""Extract and denoise regions' time series from preprocessed BOLD runs, with nilearn."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn import signal
from nilearn.maskers import NiftiLabelsMasker

from recogflow.config.scans import BoldConfig
from recogflow.connectivity import volumes
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.bold_runs import Run, load_image, load_run
from recogflow.connectivity.problems import read_items
from recogflow.connectivity.region_names import check_repeated_regions, number_repeated_regions
from recogflow.connectivity.stack import validate_regions
from recogflow.connectivity.timeseries import concatenate_runs, mask_constant_regions
from recogflow.errors import InputError, format_values
from recogflow.io.files import read_sheet, read_text

logger = logging.getLogger(__name__)

# A run is dropped if scrubbing, filtering and regression leave it fewer degrees of freedom.
MIN_DF = 10
# The filter pads each end with this many volumes, and needs a longer run.
_FILTER_PADDING = 33


@dataclass
class Atlas:
    """A label image, and the region name of each of its nonzero values."""

    image: Any
    names: dict[int, str]


def read_atlases(
    image_paths: Sequence[str], label_paths: Sequence[str], encoding: str | None = None
) -> list[Atlas]:
    """Read label images, each with a table of ``index`` and ``name`` as in a BIDS dseg.tsv."""
    atlases = []
    for path, label_path in zip(image_paths, label_paths, strict=True):
        hint = "It needs each region's value in the image in `index`, and its `name`."
        sheet = read_sheet(
            label_path, ["index", "name"], hint=hint, read=lambda p: read_text(p, encoding)
        )
        values, names = sheet.parse_numbers("index", required=True), sheet.parse_ids("name")
        is_invalid = values.notna() & (values.duplicated(keep=False) | (values % 1 != 0))
        sheet.add_error(values.index[is_invalid], "index", "give each region a unique integer.")
        sheet.raise_errors()
        image = nib.squeeze_image(load_image(path))
        if image.ndim != 3:
            raise InputError(f"{path}: a label image has three dimensions, not {image.ndim}.")
        if unnamed := sorted(set(np.unique(_read_voxels(image)).tolist()) - {0, *values}):
            listed = format_values(int(value) if value.is_integer() else value for value in unnamed)
            raise InputError(f"{path}: the values {listed} have no name in {label_path}.")
        atlases.append(Atlas(image, names[values != 0].rename(values.astype(int)).to_dict()))
    validate_regions(list_regions(atlases), format_values(label_paths))
    return atlases


def list_regions(atlases: Sequence[Atlas]) -> list[str]:
    """List the region names of all atlases, with repeats numbered."""
    return number_repeated_regions([name for atlas in atlases for name in atlas.names.values()])


def check_atlases(
    image_paths: Sequence[str], label_paths: Sequence[str], config: BoldConfig
) -> list[str]:
    """Validate each scan's atlases, whose paths are concatenated, and return all region names."""
    headers, regions = {}, dict[str, None]()

    def read_regions(pairs: Sequence[tuple[str, str]]) -> None:
        images, labels = zip(*pairs, strict=True)
        atlases = read_atlases(images, labels, config.encoding)
        headers[", ".join(labels)] = [name for atlas in atlases for name in atlas.names.values()]
        regions.update(dict.fromkeys(list_regions(atlases)))

    pairs = zip(image_paths, label_paths, strict=True)
    read_items(list(batched(pairs, len(config.atlases or []), strict=True)), read_regions)
    check_repeated_regions(headers, config.allow)
    return list(regions)


def extract_timeseries(
    paths: Sequence[str], atlases: Sequence[Atlas], config: BoldConfig
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Extract, denoise and concatenate the runs of one scan.

    Returns
    -------
    series
        A row for each kept volume and a column for each region, standardized within runs.
        A region that is constant or outside the image is NaN.
    motion
        The counts of runs and of scrubbed volumes, and ``mean_fd`` in mm.
    """
    index = FileIndex()
    runs, cleaned = [load_run(path, config, index) for path in paths], []
    for run in runs:
        nyquist, kept_count = 0.5 / run.repetition_time.seconds, len(run.kept_volumes)
        passband = (config.low_pass or nyquist) - (config.high_pass or 0)
        passband_fraction = passband / nyquist if config.is_filtered else 1
        df = kept_count * passband_fraction - run.confounds.shape[1] - 2
        if df < MIN_DF or (passband_fraction < 1 and kept_count <= _FILTER_PADDING):
            logger.warning("%s is dropped: %d volumes, %d df left.", run.path, kept_count, df)
        else:
            cleaned.append(_clean_signals(_average_regions(run.path, atlases), run, config))
    empty = pd.DataFrame(columns=list_regions(atlases), dtype=float)
    return concatenate_runs(cleaned) if cleaned else empty, {
        "runs": len(runs),
        "runs_dropped": len(runs) - len(cleaned),
        "volumes_scrubbed": sum(len(run.confounds) - len(run.kept_volumes) for run in runs),
        "volumes_interpolated": sum(run.censoring.interpolated_count for run in runs),
        "mean_fd": pd.Series(np.concatenate([run.displacement for run in runs])).mean(),
    }


def _average_regions(path: str, atlases: Sequence[Atlas]) -> pd.DataFrame:
    """Average each volume over the voxels of each region that overlaps the image."""
    image, tables = load_image(path), []
    image = nib.Nifti1Image(_read_voxels(image), image.affine)
    for atlas in atlases:
        masker = NiftiLabelsMasker(atlas.image, resampling_target="data", standardize=None)
        try:
            means = masker.fit_transform(image).astype(float)
        except ValueError as error:
            raise InputError(f"{path}: is the label image in the same space? {error}") from None
        labels = [label for column, label in masker.region_ids_.items() if column != "background"]
        tables.append(
            pd.DataFrame(means, columns=list(map(int, labels))).reindex(columns=list(atlas.names))
        )
    return pd.concat(tables, axis=1).set_axis(list_regions(atlases), axis=1)


def _clean_signals(series: pd.DataFrame, run: Run, config: BoldConfig) -> pd.DataFrame:
    """Filter signals and confounds, drop the scrubbed volumes, and regress out the confounds."""
    kept = run.kept_volumes
    series = series.set_axis(run.censoring.file_volumes)
    signals = mask_constant_regions(series.loc[kept]).dropna(axis=1)
    if not config.confounds.strategy:
        volumes.check_steady_state(signals, run.path, config)
    combined = np.hstack([signals, run.confounds[kept]])
    if config.is_filtered:
        # Interpolate the scrubbed volumes, or the filter would spread them to their neighbours.
        indices = np.arange(kept[0], kept[-1] + 1)
        combined = np.array([np.interp(indices, kept, column) for column in combined.T]).T
        cutoffs = {"low_pass": config.low_pass, "high_pass": config.high_pass}
        centred = combined - combined.mean(axis=0)
        sampling_rate = 1 / run.repetition_time.seconds
        combined = signal.butterworth(centred, sampling_rate, **cutoffs)[kept - kept[0]]
    values, confounds = np.hsplit(combined, [signals.shape[1]])
    # The volume's index is the regressor of a linear trend.
    confounds = np.column_stack([confounds, kept])
    values = signal.clean(values, confounds=confounds, detrend=False, filter=False)
    return pd.DataFrame(values, columns=signals.columns).reindex(columns=series.columns)


def _read_voxels(image: Any) -> np.ndarray:
    try:
        return image.get_fdata(dtype=np.float32)
    except (OSError, EOFError) as error:
        raise InputError(f"{image.get_filename()}: the image is corrupt ({error}).") from None
