"""The scans, parameters and input files of the connectivity rules."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from recogflow.config.scans import BOLD_CHECKS, BoldConfig, ScanConfig
from recogflow.connectivity import sources
from recogflow.connectivity.bids import FileIndex
from recogflow.connectivity.problems import format_paths
from recogflow.dag.common import Wildcards, resolve_path
from recogflow.dag.run import RunPlan
from recogflow.digest import compute_digest
from recogflow.errors import InputError
from recogflow.paths import ROOT

NETWORKS_PATH = ROOT / "resources" / "networks.yaml"


class ConnectivityStage:
    """The studies that have `connectivity`.

    Attributes
    ----------
    configs
        Each study's `ConnectivityConfig`.
    scans
        Each study's scans, by a name that is safe in a path.
    """

    def __init__(self, run: RunPlan) -> None:
        self.run, self._index = run, FileIndex()
        self.configs = {s.name: s.connectivity for s in run.config.mst if s.connectivity}
        self.scans = {name: self._find_scans(name) for name in self.configs}
        for name in self.configs:
            self._check_atlas_files(name)

    def get_source(self, study: str) -> str:
        """Return the provenance of a study's connectivity results."""
        return "simulated" if self.configs[study].simulate else self.run.studies[study].source

    def declare_params(self, *keys: str) -> dict[str, Callable[[Wildcards], Any]]:
        """Create params for a job's study. A rule names only the keys that its result depends on.

        Parameters
        ----------
        keys
            Keys of `ConnectivityConfig`; ``source``, ``task`` or ``scans``; ``reader`` for the
            keys of `ScanConfig`, or ``bold`` for those of `BoldConfig`.
        """
        return {key: partial(self._get_param, key) for key in keys}

    def get_stack_inputs(self, study: str) -> dict[str, list[str]]:
        """Return the files that a study's matrices are read or computed from."""
        config, scans = self.configs[study], self.scans[study]
        if config.files is None:
            return {"files": [f"<results>/simulated/connectivity/{study}"]}
        if config.subjects is not None:
            return {"files": [resolve_path(config.files), resolve_path(config.subjects)]}
        if config.kind == "bold":
            stems = [f"<results>/mst/{study}/bold/{name}" for name in scans]
            return {
                "files": [f"{stem}.timeseries.tsv" for stem in stems],
                "motion": [f"{stem}.motion.tsv" for stem in stems],
            }
        paths = [path for scan in scans.values() for path in scan["files"]]
        runs = paths if config.kind == "timeseries" else []
        return {"files": paths, "censoring": _collect_files(runs, self._index.find_censoring_files)}

    def get_stack_environment(self, wildcards: Wildcards) -> str:
        """Return the conda environment that has a study's estimator."""
        needs_nilearn = self.configs[wildcards.study].estimator == "ledoit_wolf"
        return str(ROOT / "envs" / ("imaging.yaml" if needs_nilearn else "analysis.yaml"))

    def get_bold_inputs(self, study: str, scan_name: str | None = None) -> dict[str, list[str]]:
        """Return the atlases, and the runs of one scan or else of all of a study's scans."""
        scans = self.scans[study]
        names = [scan_name] if scan_name else list(scans)
        runs = [path for name in names for path in scans[name]["files"]]
        atlas_sets = dict.fromkeys(self._resolve_atlases(study, scans[name]) for name in names)
        return {
            "runs": runs,
            "confounds": _collect_files(runs, self._index.find_confounds),
            "sidecars": _collect_files(runs, self._index.find_sidecars),
            "censoring": _collect_files(runs, self._index.find_censoring_files),
            "images": [image for atlases in atlas_sets for image, _ in atlases],
            "labels": [labels for atlases in atlas_sets for _, labels in atlases],
        }

    def get_checks(self) -> list[str]:
        """Return the outputs that validate the files. Scans are checked by their headers only."""
        return [
            f"<results>/mst/{name}/connectivity/{'runs' if config.kind == 'bold' else 'people'}.tsv"
            for name, config in self.configs.items()
        ]

    def get_targets(self) -> Iterator[str]:
        """Yield the figures of every network, and the tables of BOLD runs."""
        for name, config in self.configs.items():
            directory = f"<results>/mst/{name}"
            if config.kind == "bold":
                yield f"{directory}/connectivity/runs.tsv"
            for network in config.networks:
                figures = f"connectivity/{network}/figures"
                yield f"{directory}/{figures}/correlations.png"
                for model in self.run.studies[name].models:
                    yield f"{directory}/lba/{model}/{figures}/correlations.png"
                    yield f"{directory}/lba/{model}/{figures}/differences.png"

    def _resolve_atlases(self, study: str, scan: dict[str, Any]) -> tuple[tuple[str, str], ...]:
        """Return the paths of a scan's label images and label tables."""
        return tuple(
            (_fill_fields(atlas.image, scan), _fill_fields(atlas.labels, scan))
            for atlas in self.configs[study].atlases or []
        )

    def _check_atlas_files(self, study: str) -> None:
        """Reject scans that lack their own atlas files."""
        atlases = self.configs[study].atlases or []
        patterns = [path for a in atlases for path in (a.image, a.labels) if "{" in path]
        paths = (_fill_fields(p, scan) for p in patterns for scan in self.scans[study].values())
        if missing := [path for path in paths if not os.path.isfile(path)]:
            raise InputError(
                f"Study '{study}', connectivity: {format_paths(missing)}: there is no such file. "
                "Correct `atlases`, or narrow `files` to the scans that have an atlas."
            )

    def _get_param(self, key: str, wildcards: Wildcards) -> Any:
        study, config = wildcards.study, self.configs[wildcards.study]
        if key in ("reader", "bold"):
            keys = config.dump_keys(ScanConfig if key == "reader" else BoldConfig)
            if key == "bold":
                keys["allow"] = [check for check in BOLD_CHECKS if check in config.allow]
            # Sorted, so that reordering the config's keys reruns nothing.
            return dict(sorted(keys.items()))
        params = {"source": self.get_source(study), "task": self.run.studies[study].task}
        return (config.dump_keys() | params | {"scans": list(self.scans[study].values())})[key]

    def _find_scans(self, study: str) -> dict[str, dict[str, Any]]:
        config = self.configs[study]
        if config.files is None or config.kind == "conn":
            return {}
        try:
            scans = sources.find_scans(resolve_path(config.files), config.kind)
        except InputError as error:
            prefix = f"Study '{study}', connectivity: "
            raise InputError(*(prefix + problem for problem in error.problems)) from None
        return {_derive_scan_name(scan["participant"], scan["session"]): scan for scan in scans}


def _fill_fields(pattern: str, scan: dict[str, Any]) -> str:
    return resolve_path(re.sub(r"\{(participant|session)\}", lambda field: scan[field[1]], pattern))


def _collect_files(runs: list[str], find_files: Callable[[str], list[str]]) -> list[str]:
    return list(dict.fromkeys(path for run in runs for path in find_files(run)))


def _derive_scan_name(participant: str, session: str) -> str:
    digest = compute_digest(participant, session)[:8]
    return re.sub(r"[^A-Za-z0-9]+", "-", f"{participant} {session} {digest}").strip("-")
