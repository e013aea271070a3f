"""Find the files that accompany a run, by BIDS names. Snakemake's process imports this."""

import json
import os
import re
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from recogflow.errors import InputError

# The entities that a pipeline adds to the name of the acquired run.
_DERIVED_ENTITIES = {"space", "cohort", "res", "den", "desc", "atlas", "seg", "stat", "measure"}
# The directories func, ses-* and sub-* lie between a run and the root of its data set.
_MAX_DEPTH = 3
_DESCRIPTION_NAME = "dataset_description.json"


def parse_entities(path: str) -> dict[str, str]:
    """Parse a file's name without its suffix. A part that is not ``key-value`` has the value "".

    >>> parse_entities("func/sub-01_run-02_bold.nii.gz")
    {'sub': '01', 'run': '2'}
    """
    parts = (part.partition("-") for part in os.path.basename(path).split("_")[:-1])
    return {key: value.lstrip("0") if key == "run" else value for key, _, value in parts}


def parse_source_entities(path: str) -> dict[str, str]:
    """Parse the entities that identify the acquired run from which a file is derived."""
    return {k: v for k, v in parse_entities(path).items() if k not in _DERIVED_ENTITIES}


def read_json(path: str) -> dict[str, Any]:
    """Read a JSON object, or raise an `InputError`."""
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (ValueError, TypeError, OSError) as error:
        raise InputError(f"{path}: this is not a JSON object ({error}). Repair it.") from None


class FileIndex:
    """Look up a run's companion files. Each directory is listed once, however many runs it has."""

    def __init__(self) -> None:
        self._names: dict[str, dict[tuple[object, str], list[str]]] = {}

    def find_sidecars(self, path: str) -> list[str]:
        """Find the JSON files that apply by BIDS inheritance, the most specific one last."""
        stem = re.sub(r"\.\w+(\.gz)?$", "", path)
        suffix, sidecars = os.path.basename(stem).rpartition("_")[2], []
        for directory in reversed(_list_ancestors(path)):
            sidecars += self._find_applicable(path, directory, f"{suffix}.json")
        own_path = os.path.normpath(f"{stem}.json")
        return [p for p in sidecars if p != own_path] + [own_path] * os.path.isfile(own_path)

    def find_confounds(self, path: str) -> list[str]:
        """Find fMRIPrep's confounds tables and their JSON files beside a run."""
        return [
            other_path
            for suffix in ("timeseries.json", "timeseries.tsv", "regressors.json", "regressors.tsv")
            for other_path in self._find_beside(path, f"desc-confounds_{suffix}")
        ]

    def find_outliers(self, path: str) -> list[str]:
        """Find XCP-D's outliers files of exactly this run, and not those of concatenated runs."""
        if parse_entities(path).get("desc") == "preproc":
            return []
        paths = self._find_beside(path, "outliers.tsv")
        return [p for p in paths if parse_source_entities(p) == parse_source_entities(path)]

    def find_censoring_files(self, path: str) -> list[str]:
        """Find a run's outliers files, or else the files that `needs_outliers` reads."""
        if outliers := self.find_outliers(path):
            return outliers
        root = Path(_list_ancestors(path)[-1])
        logs = root.glob(f"sub-{parse_entities(path).get('sub')}/log/*/xcp_d.toml")
        paths = [root / _DESCRIPTION_NAME, *sorted(logs)[-1:]]
        return [str(p) for p in paths if p.is_file()] + self.find_sidecars(path)

    def needs_outliers(self, path: str) -> bool:
        """Whether a run without an outliers file is XCP-D's and may have interpolated volumes."""
        description = parse_entities(path).get("desc", "")
        if description == "preproc":
            return False
        is_xcpd = False
        for other_path in self.find_censoring_files(path):
            if other_path.endswith(".toml"):
                return _is_interpolating(other_path)
            keys = read_json(other_path)
            generators = json.dumps([keys.get("Name"), keys.get("GeneratedBy")])
            is_xcpd |= bool(re.search(r"xcp[-_ ]?d", generators, re.IGNORECASE))
            is_xcpd |= "_outliers.tsv" in json.dumps(keys.get("Sources"))
        qc_paths = self._find_beside(path, "desc-abcc_qc.hdf5")
        return is_xcpd or bool(qc_paths) or description.startswith("interpolated")

    def _find_beside(self, path: str, ending: str) -> list[str]:
        paths = self._list_candidates(path, os.path.dirname(path), ending)
        entities = parse_entities(path).items()
        return [p for p in paths if parse_source_entities(p).items() <= entities]

    def _find_applicable(self, path: str, directory: str, ending: str) -> list[str]:
        """Find the files whose entities ``path`` all has, those with the fewest first."""
        paths, entities = self._list_candidates(path, directory, ending), parse_entities(path)
        paths = [p for p in paths if parse_entities(p).items() <= entities.items()]
        return sorted(paths, key=lambda p: len(parse_entities(p)))

    def _list_candidates(self, path: str, directory: str, ending: str) -> list[str]:
        """List the files with ``ending`` whose first entity, if any, is one of ``path``'s."""
        if directory not in self._names:
            self._names[directory] = defaultdict(list)
            for name in sorted(_list_names(directory)):
                first_entity = next(iter(parse_entities(name).items()), None)
                self._names[directory][first_entity, name.rpartition("_")[2]].append(name)
        return [
            os.path.normpath(os.path.join(directory, name))
            for entity in [None, *parse_entities(path).items()]
            for name in self._names[directory].get((entity, ending.rpartition("_")[2]), [])
            if name.endswith(ending)
        ]


def _list_names(directory: str) -> list[str]:
    try:
        return os.listdir(directory or ".")
    except OSError:  # A parent directory may be searchable but not readable.
        return []


def _list_ancestors(path: str) -> list[str]:
    """List a run's directory and its parents, up to the root of the data set."""
    directories = [os.path.dirname(path)]
    while len(directories) <= _MAX_DEPTH and not Path(directories[-1], _DESCRIPTION_NAME).is_file():
        name = os.path.basename(os.path.abspath(directories[-1]))
        if not re.fullmatch(r"func|(ses|sub)-.+", name):
            break
        directories.append(os.path.normpath(os.path.join(directories[-1], os.pardir)))
    return directories


def _is_interpolating(config_path: str) -> bool:
    """Read XCP-D's saved configuration. An unreadable one cannot exclude interpolation."""
    try:
        keys = tomllib.loads(Path(config_path).read_text("utf-8")).get("workflow", {})
    except ValueError:
        return True
    return bool(keys.get("output_interpolated", keys.get("mode") in ("abcd", "hbcd")))
