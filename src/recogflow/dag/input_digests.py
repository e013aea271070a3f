"""Digests of users' files, by which a rule reruns when their content changes and only then."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from recogflow.dag.common import resolve_path
from recogflow.dag.ingest import DOWNLOAD_FILES
from recogflow.digest import compute_digest, compute_file_digest
from recogflow.io.atomic import write_file_atomically

CACHE_DIRECTORY = Path(".snakemake/input_digests")
# A smaller file is hashed as fast as its cache entry is read.
MIN_CACHED_BYTES = 100_000
# A more recent file could change again within its file system's timestamp resolution.
MIN_CACHED_AGE_SECONDS = 5
DOWNLOAD_DIGESTS = {
    resolve_path(f"download:{file}"): digest
    for files in DOWNLOAD_FILES.values()
    for file, digest in files.items()
}


def is_user_file(path: str) -> bool:
    """Return whether no rule makes the file."""
    return not path.startswith("<results>")


def compute_input_digests(files: Mapping[str, Iterable[str]], results: str) -> dict[str, str]:
    """Return the SHA-256 of each user's file or download among a job's named inputs.

    A download that has not been fetched yet has its pinned digest. ``results`` is the directory
    that ``<results>`` stands for.
    """
    digests = {}
    for pattern in (path for paths in files.values() for path in paths):
        if is_user_file(pattern) or pattern in DOWNLOAD_DIGESTS:
            path = pattern if is_user_file(pattern) else pattern.replace("<results>", results, 1)
            exists = os.path.isfile(path)
            digests[path] = _get_file_digest(path) if exists else DOWNLOAD_DIGESTS.get(pattern, "")
    return digests


@cache
def _get_file_digest(path: str) -> str:
    """Hash a file, unless it is cached. Unlike mtime, ctime cannot be restored by `cp -p`."""
    stat = os.stat(path)
    if stat.st_size < MIN_CACHED_BYTES or time.time() - stat.st_ctime < MIN_CACHED_AGE_SECONDS:
        return compute_file_digest(path)
    key = compute_digest(path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if not (entry := CACHE_DIRECTORY / key).exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with write_file_atomically(entry) as temporary_path:
            temporary_path.write_text(compute_file_digest(path))
    return entry.read_text()
