"""The input files of MST studies, and the public data sets."""

import json
import os
import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from recogflow.config.choices import LOG_SIGNATURES
from recogflow.config.ingest import IngestConfig
from recogflow.dag.common import resolve_path
from recogflow.errors import format_values
from recogflow.io.patterns import find_files, parse_path_fields
from recogflow.io.similar_files import read_head
from recogflow.paths import ROOT

DOWNLOAD_MANIFESTS = {path.stem: path for path in sorted(ROOT.glob("resources/downloads/*.json"))}
# For each data set, the pinned SHA-256 of each file.
DOWNLOAD_FILES = {
    name: {f"{name}/{file}": sha for file, sha in json.loads(path.read_bytes())["files"].items()}
    for name, path in DOWNLOAD_MANIFESTS.items()
}


def find_study_files(study: IngestConfig) -> dict[str, list[str]]:
    """Find a study's trial, participant and lure-bin files. The job reports missing ones."""
    if study.trials is None:
        directory = f"<results>/simulated/mst/{study.name}"
        return {name: [f"{directory}/{name}.csv"] for name in ("trials", "participants")}
    trials = _find_matching_files(study.trials, study.format)
    # An extension in another case matches only if the contents do: NOTES.TXT is no trial file.
    if study.format != "table" or not os.path.isdir(resolve_path(study.trials)):
        is_variant = partial(_has_other_case, pattern=study.trials)
        trials = [path for path in trials if not is_variant(path) or has_trial_columns(path, study)]
    participants = _find_matching_files(study.participants) if study.participants else []
    if "participants" not in study.model_fields_set and study.format == "bids":
        paths = (os.path.join(root, "participants.tsv") for root in _find_bids_roots(trials))
        participants = [path for pattern in paths for path in _find_matching_files(pattern)]
        if len(participants) > 1:
            sys.exit(
                f"Study '{study.name}': it has the files {format_values(participants)}. "
                "Merge them and name the result in `participants`, or set `participants: null`."
            )
    bin_paths = list(filter(os.path.isfile, study.lure_bin_paths))
    excluded_paths = set(map(os.path.abspath, participants + bin_paths))
    return {
        "bin_files": bin_paths,
        "trials": [path for path in trials if os.path.abspath(path) not in excluded_paths],
        "participants": participants if len(participants) == 1 else [],
    }


def find_absent_subjects(study: IngestConfig) -> dict[str, str]:
    """Return the id and directory of each subject of a BIDS study who has no trial file."""
    paths = find_study_files(study)["trials"] if study.format == "bids" else []
    names = {Path(path).name.partition("_")[0] for path in paths}
    return {
        directory.name.removeprefix("sub-"): str(directory)
        for root in _find_bids_roots(paths)
        for directory in sorted(Path(root).glob("sub-*/"))
        if directory.name not in names
    }


def has_trial_columns(path: str, study: IngestConfig) -> bool:
    """Return whether the start of a file looks like ``study``'s trials, without parsing it."""
    head = read_head(path)
    if study.format in LOG_SIGNATURES:
        return bool(re.search(LOG_SIGNATURES[study.format], head, re.I))

    def normalize_text(text: str) -> str:
        return re.sub(r'[^\t\n\r!-~]|["_]', "", text.lower())

    columns = study.columns
    stimuli = {columns.stimulus} if columns.stimulus else {"stimulus", "trial_type"}
    required = [
        set(map(normalize_text, names)) for names in (stimuli, [columns.response or "response"])
    ]
    for line in head.splitlines()[:50]:
        cells = set(re.split(r"[,;\t]", normalize_text(line)))
        if all(names & cells for names in required):
            # The trials.tsv of another run's results has these columns too.
            return not {"excluded", "source", "deadline"} <= cells
    return False


def _has_other_case(path: str, pattern: str) -> bool:
    """Return whether ``path`` has the expected extension, but in another letter case."""
    suffix, expected = Path(path).suffix, Path(pattern).suffix
    if os.path.isdir(resolve_path(pattern)):
        expected = suffix.lower()
    return suffix != expected and suffix.lower() == expected.lower()


def _find_bids_roots(paths: Iterable[str]) -> list[str]:
    """Return the directories that hold the subjects' directories of ``paths``."""
    roots = set()
    for directory in {
        re.sub(r"(^|/)(sub-[^/]*/(?!.*sub-[^/]*/).*|[^/]*)$", r"\1", p) for p in paths
    }:
        # A derivative need not repeat the participants.tsv of the data set that holds it.
        if not os.path.isfile(os.path.join(directory, "participants.tsv")):
            directory = re.sub(r"(^|/)derivatives/.*", r"\1", directory)
        roots.add(os.path.normpath(directory))
    return sorted(roots)


def _find_matching_files(pattern: str, format: str = "table") -> list[str]:
    if not pattern.startswith("download:"):
        paths = find_files(resolve_path(pattern), format)
        for path in (path for path in paths if re.search(r"\{.*\}", path)):
            sys.exit(f"{path}: Snakemake cannot use a path with curly brackets. Rename it.")
        return paths
    name = pattern.removeprefix("download:").rstrip("/")
    return [
        resolve_path(f"download:{file}")
        for files in DOWNLOAD_FILES.values()
        for file in files
        if file.startswith(f"{name}/") or parse_path_fields(name, file) is not None
    ]
