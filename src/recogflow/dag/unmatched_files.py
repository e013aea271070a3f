"""Stop before any job runs if a study's pattern narrowly misses a file of data."""

import filecmp
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from recogflow.config.analysis import AnalysisConfig
from recogflow.dag.common import resolve_path
from recogflow.dag.ingest import find_study_files, has_trial_columns
from recogflow.errors import InputError, format_values
from recogflow.io.patterns import find_files
from recogflow.io.similar_files import EXTENSION, find_similar_files, read_head, widen_pattern

# Directories of a BIDS data set that hold other forms of its raw data.
BIDS_DIRECTORIES = ("code", "derivatives", "sourcedata")


def check_unmatched_files(config: AnalysisConfig) -> None:
    """Raise an `InputError` for files of data that no study reads but one nearly matches."""
    outputs = [os.path.abspath(config.pathvars.get(name, name)) for name in ("results", "logs")]
    trials = {study.name: find_study_files(study)["trials"] for study in config.mst}
    scan_configs = {s.name: c for s in config.mst if (c := s.connectivity) and c.files}
    scans = {name: find_files(resolve_path(c.files or "")) for name, c in scan_configs.items()}
    known = {os.path.abspath(p) for paths in [*trials.values(), *scans.values()] for p in paths}

    def describe_files(
        key: str,
        pattern: str,
        format: str,
        matched: Sequence[str],
        is_data: Callable[[str], bool],
    ) -> Iterator[str]:
        skipped = [*outputs, *BIDS_DIRECTORIES * (format == "bids")]
        paths = find_similar_files(resolve_path(pattern), format, skipped)
        paths = _drop_duplicates((p for p in paths if os.path.abspath(p) not in known), matched)
        if unmatched := list(filter(is_data, paths)):
            wider = widen_pattern(resolve_path(pattern), [*matched, *unmatched])
            yield (
                f"{format_values(unmatched, 10)}: not read, because `{key}` ({pattern!r}) differs "
                "in letter case, depth or extension. To read these files too, "
                + f'set `{key}: "{wider}"`, or ' * bool(wider)
                + "move or rename them. To leave them out, set `allow: [unmatched_files]`."
            )

    errors: list[str] = []
    for study in config.mst:
        if study.trials and "unmatched_files" not in study.allow:
            is_data = partial(has_trial_columns, study=study)
            found = describe_files(
                "trials", study.trials, study.format, trials[study.name], is_data
            )
            errors += (f"Study '{study.name}': {error}" for error in found)
    for name, scan_config in scan_configs.items():
        if scans[name] and "unmatched_files" not in scan_config.allow:
            is_data = partial(_has_same_layout, example=scans[name][0])
            found = describe_files("files", scan_config.files or "", "table", scans[name], is_data)
            errors += (f"Study '{name}', connectivity: {error}" for error in found)
    if errors:
        raise InputError(*errors)


def _drop_duplicates(paths: Iterable[str], matched: Sequence[str]) -> Iterator[str]:
    """Omit a matched file's export in another format, and its backup under the same name."""
    stems = {re.sub(EXTENSION, "", path) for path in matched}
    originals = {Path(path).name: path for path in matched}
    for path in paths:
        original = originals.get(Path(path).name)
        is_new = re.sub(EXTENSION, "", path) not in stems and os.path.isfile(path)
        if is_new and not (original and filecmp.cmp(original, path, shallow=False)):
            yield path


def _has_same_layout(path: str, example: str) -> bool:
    """Return whether both files are binary, or have first lines with equally many cells."""
    if example.lower().endswith((".nii", ".gz", ".npy", ".mat", ".xlsx")):
        return True
    lines = (read_head(file).partition("\n")[0] for file in (path, example))
    return len({len(re.findall(r"[^,;\s]+", line)) for line in lines}) == 1
