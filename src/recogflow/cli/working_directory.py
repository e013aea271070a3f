"""Mark a working directory as in use, and recover it after a killed run."""

import fcntl
import shutil
from base64 import urlsafe_b64decode
from pathlib import Path
from typing import IO

from recogflow.locks import open_lock_file, try_exclusive_lock


def lock_working_directory(state_directory: Path) -> IO[str]:
    """Hold a shared lock on a ``.snakemake`` directory until the returned file is closed.

    If no other process holds the lock, the remains of a killed run are removed: Snakemake's own
    lock files, which would block this run, and the outputs of jobs that had not finished.
    """
    file = open_lock_file(state_directory / "running.lock")
    if try_exclusive_lock(file):
        shutil.rmtree(state_directory / "locks", ignore_errors=True)
        _remove_incomplete_outputs(state_directory)
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


def _remove_incomplete_outputs(state_directory: Path) -> None:
    """Snakemake marks these outputs, but ignores the markers of jobs that follow a checkpoint."""
    marker_directory = state_directory / "incomplete"
    for marker in (path for path in marker_directory.rglob("[!.]*") if path.is_file()):
        # A marker's name is its output's path in base 64, split over directories if it is long.
        parts = marker.relative_to(marker_directory).parts
        encoded_path = "".join(part.removeprefix("@") for part in parts)
        output = state_directory.parent / urlsafe_b64decode(encoded_path).decode()
        if output.is_dir():
            shutil.rmtree(output)
        else:
            output.unlink(missing_ok=True)
