"""The locations of the workflow's own files and of the cache."""

import os
from pathlib import Path

LIBRARY_DIRECTORY = Path(__file__).resolve().parent
_BUNDLED_WORKFLOW = LIBRARY_DIRECTORY / "_workflow"

# The directory that holds `run`, `workflow/` and `resources/`, in a wheel or in a checkout.
ROOT = _BUNDLED_WORKFLOW if _BUNDLED_WORKFLOW.is_dir() else LIBRARY_DIRECTORY.parents[1]


def get_cache_directory() -> Path:
    """Return the directory of the environments and compiled programs, as `run` chooses it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("RECOGFLOW_CACHE") or user_cache / "recogflow")
