"""Read and validate what describes a BOLD run: its header, sidecars, outliers and confounds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.interfaces.fmriprep import load_confounds
from nilearn.interfaces.fmriprep.load_confounds_utils import get_confounds_file

from recogflow.config.scans import BoldConfig
from recogflow.connectivity import volumes
from recogflow.connectivity.bids import FileIndex, parse_entities, parse_source_entities
from recogflow.connectivity.consistency import group_duplicates
from recogflow.connectivity.problems import format_allow, format_paths, raise_errors, read_items
from recogflow.connectivity.repetition_time import (
    RepetitionTime,
    check_override,
    read_repetition_time,
)
from recogflow.errors import InputError, format_values
from recogflow.io.files import read_sheet

# The values of the entity `space` that are specific to a participant.
_NATIVE_SPACES = ("T1w", "T2w", "anat", "func", "run", "boldref", "individual", "fsnative")


@dataclass
class Run:
    """A BOLD run without its voxels.

    Attributes
    ----------
    confounds
        Shape (volume_count, confound_count). Volumes that XCP-D has removed are counted.
    kept_volumes
        The indices of the volumes that are not scrubbed.
    displacement
        The framewise displacement of the volumes that have one, in mm.
    """

    path: str
    repetition_time: RepetitionTime
    censoring: volumes.Censoring
    confounds: np.ndarray
    kept_volumes: np.ndarray
    displacement: np.ndarray


def load_run(path: str, config: BoldConfig, index: FileIndex) -> Run:
    """Read a run's header, sidecars, outliers and confounds, and check them against each other."""
    image = load_image(path)
    if image.ndim != 4:
        raise InputError(f"{path}: a run has four dimensions, not {image.ndim}. Correct `files`.")
    if "atlas_space" not in config.allow:
        for atlas in config.atlases or []:
            _check_space(path, atlas.image)
    time = read_repetition_time(path, image.header, index.find_sidecars(path), config)
    if max(config.high_pass or 0, config.low_pass or 0) >= (nyquist := 0.5 / time.seconds):
        raise InputError(f"{path}: `high_pass` and `low_pass` must be under {nyquist:g} Hz.")
    censoring = volumes.read_censoring(path, image.shape[3], config, index)
    kept_volumes = np.flatnonzero(~censoring.is_outlier)
    kept_volumes = kept_volumes[kept_volumes >= config.dummy_volumes]
    confounds = np.empty((len(censoring.is_outlier), 0))
    run = Run(path, time, censoring, confounds, kept_volumes, np.empty(0))
    if config.confounds.strategy:
        _add_confounds(run, config)
    return run


def summarize_runs(paths: Sequence[str], config: BoldConfig) -> pd.DataFrame:
    """Validate every run, alone and against the others, and return runs.tsv."""
    index = FileIndex()
    runs = read_items(paths, lambda path: load_run(path, config, index))
    check_override({run.path: run.repetition_time for run in runs}, config)
    volumes.check_censoring({run.path: run.censoring for run in runs}, config)
    if "confounds_file" not in config.allow:
        moving = (run for run in runs if run.displacement.any() and run.confounds.any())
        raise_errors(
            f"{format_paths(copies)}: these runs have the same confounds, so a run or its "
            f"confounds file is a copy. Replace it. {format_allow('confounds_file')}"
            for copies in group_duplicates((run.confounds.tobytes(), run.path) for run in moving)
        )
    return pd.DataFrame(
        {
            "file": run.path,
            "repetition_time": run.repetition_time.seconds,
            "volumes": len(run.confounds),
            "volumes_kept": len(run.kept_volumes),
            "confounds": run.confounds.shape[1],
            "repetition_time_source": run.repetition_time.source,
            "outliers_file": run.censoring.path,
        }
        for run in runs
    )


def _check_space(path: str, atlas_path: str) -> None:
    """Reject a label image whose name puts it in another space than the run's name does."""
    run, atlas = parse_entities(path), parse_entities(f"{atlas_path}_")
    space = run.get("space", "")
    template = re.search(r"MNI152NLin\d+[a-c]?(Asym|Sym)|MNI", Path(atlas_path).name)
    atlas_space = atlas.get("space") or atlas.get("tpl") or (template[0] if template else "")
    atlas_space = atlas_space.partition(".")[0]
    if space in _NATIVE_SPACES:
        is_native = atlas_space in ("", *_NATIVE_SPACES)
        is_own = "{participant}" in atlas_path or atlas.get("sub", "") == run.get("sub")
        is_same = is_native and is_own
    elif space and not atlas_space and "sub" in atlas and "dseg" in atlas:
        # In BIDS, a participant's segmentation without `space` is in the native space.
        is_same = False
    else:
        is_same = space.startswith(atlas_space) or atlas_space.startswith(space)
    if not is_same:
        raise InputError(
            f"{path}: the run is in the space {space}, and to judge by its name {atlas_path} is "
            "not. Use runs and label images of one space in `files` and `atlases`. "
            + format_allow("atlas_space")
        )


def _add_confounds(run: Run, config: BoldConfig) -> None:
    """Add fMRIPrep's confounds to ``run``, and drop its scrubbed and non-steady-state volumes."""
    path, column = run.path, "framewise_displacement"
    try:
        confounds, kept_volumes = load_confounds(path, **config.confounds.dump_keys())
        sheet = read_sheet(get_confounds_file(path, False, False), optional=[column])
    except ValueError as error:
        raise InputError(
            f"{path}: fMRIPrep's confounds cannot be used. {error}\nPut them beside the run, or "
            "change `confounds` under `connectivity` (`strategy: []` for denoised images)."
        ) from None
    # nilearn accepts a file that has any subset of the run's entities.
    absent = {"sub", "ses", "task", "acq", "dir", "run"} & parse_source_entities(path).keys()
    absent -= parse_entities(sheet.name).keys()
    if absent and "confounds_file" not in config.allow:
        raise InputError(
            f"{path}: the name of {sheet.name} lacks {format_values(sorted(absent))}, so it may "
            f"hold another run's confounds. Add this run's. {format_allow('confounds_file')}"
        )
    if (count := len(sheet.cells)) != (volume_count := len(run.confounds)):
        raise InputError(f"{sheet.name}: {count} rows for the {volume_count} volumes of {path}.")
    if confounds is not None and not confounds.empty:
        run.confounds = confounds.to_numpy()
    if kept_volumes is not None:
        run.kept_volumes = np.intersect1d(run.kept_volumes, kept_volumes)
    if not np.isfinite(run.confounds[run.kept_volumes]).all():
        raise InputError(f"{sheet.name}: a confound has empty cells. Run fMRIPrep again.")
    if column in sheet.cells:
        run.displacement = sheet.parse_numbers(column).dropna().to_numpy()


def load_image(path: str) -> Any:
    """Open a NIfTI image without reading its voxels."""
    try:
        return nib.load(path)
    except (nib.filebasedimages.ImageFileError, OSError, EOFError) as error:
        raise InputError(f"{path}: this is not a NIfTI image ({error}).") from None
