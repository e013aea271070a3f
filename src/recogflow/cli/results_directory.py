"""Keep results that have left the config, or that have no metadata, from passing as current."""

import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from recogflow.digest import compute_digest
from recogflow.errors import format_values
from recogflow.io.atomic import write_file_atomically

ARCHIVE_NAME = "outdated"
# Everything under the results that exists only while the config asks for it, outermost first.
_OPTIONAL_RESULTS = [
    *("mst/*/", "pools/*/", "retests/*/", "ranking/[!_]*/", "planning/*/", "calibration/*/"),
    *("simulated/*/*/", "figures/*/figure_*", "tables/*/table_*", "reproduction*.tsv"),
    *("mst/*/lba/*", "pools/*/lba/*/", "retests/*/lba/*/", "mst/*/figures/model_comparison.*"),
    *("mst/*/analyses/*/", "mst/*/bold/", "mst/*/connectivity/", "mst/*/connectivity/*/"),
    *("mst/*/lba/*/connectivity/", "mst/*/lba/*/connectivity/*/", "mst/*/hierarchical/*"),
    "hierarchical_recovery.tsv",
]
# The entries of the results directory that rules compute. It may hold a user's files too.
_COMPUTED_RESULTS = {pattern.partition("/")[0] for pattern in _OPTIONAL_RESULTS}
_COMPUTED_RESULTS |= {ARCHIVE_NAME, "stan", "report.html", "tables.html", "reproduction.tsv"}


class ResultsDirectory:
    """A results directory, with the files that the current config can make in it.

    Parameters
    ----------
    path, state_directory
        The absolute paths of the results and of ``.snakemake``.
    current_paths
        Paths under ``<results>`` or under the path that it stands for. Files that differ only in
        suffix count as one.
    """

    def __init__(self, path: Path, state_directory: Path, current_paths: Iterable[str]) -> None:
        self.path, self.archive = path, path / ARCHIVE_NAME
        # Snakemake restores the process's own working directory before it exits.
        self._working_directory = state_directory.parent
        self._current: set[Path] = set()
        self._add_current(current_paths)
        key = compute_digest(os.path.relpath(path, state_directory))
        self._token_paths = [path / ".token", state_directory / "tokens" / key]

    def prepare_run(self) -> None:
        """Restore what has returned to the config, and invalidate results that lack metadata.

        Without the metadata that was written for these very files, as when results are copied or
        restored from a backup on their own, Snakemake sees no change of a setting or an input. It
        does rerun a job whose output is older than its script, so such results are backdated.
        """
        for name in self._find_optional(self.archive, is_current=True):
            if not (self.path / name).exists():
                _move_path(self.archive / name, self.path / name)
        own, paired = (path.read_text() if path.exists() else "" for path in self._token_paths)
        if not own or own != paired:
            for path in self.path.rglob("*"):
                if path.relative_to(self.path).parts[0] in _COMPUTED_RESULTS:
                    os.utime(path, (1, 1), follow_symlinks=False)

    def renew_token(self) -> None:
        """Write one new token beside the results and the metadata, before a job changes them."""
        token = uuid.uuid4().hex
        for path in self._token_paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_file_atomically(path) as temporary_path:
                temporary_path.write_text(token)

    def archive_outdated(self, requested_paths: Iterable[str] = ()) -> None:
        """Move each result that has left the config into the archive. Nothing is overwritten.

        ``requested_paths`` are the outputs of this run's jobs, which count as current too.
        """
        self._add_current(requested_paths)
        names = []
        for name in self._find_optional(self.path, is_current=False):
            destination = self.archive / name
            while destination.exists():
                destination = destination.with_name(f"{destination.name}.1")
            _move_path(self.path / name, destination)
            names.append(str(name))
        if names:
            message = (
                f"No longer in the config, and moved to {self.archive}: {format_values(names)}"
            )
            print(message, file=sys.stderr)

    def _add_current(self, names: Iterable[str]) -> None:
        for name in names:
            path = self._working_directory / re.sub("^<results>", lambda _: str(self.path), name)
            file = path.relative_to(self.path)
            self._current |= {file.with_suffix(""), *file.parents}

    def _find_optional(self, root: Path, is_current: bool) -> Iterator[Path]:
        for pattern in _OPTIONAL_RESULTS:
            for name in sorted(path.relative_to(root) for path in root.glob(pattern)):
                if (name.with_suffix("") in self._current) == is_current:
                    yield name


def _move_path(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.rename(destination)
