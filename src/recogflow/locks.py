"""File locks that the operating system releases when their process ends, however it ends."""

import fcntl
import sys
from pathlib import Path
from typing import IO


def acquire_lock(path: Path) -> IO[str]:
    """Wait for an exclusive lock on ``path``, which is held until the returned file is closed."""
    file = open_lock_file(path)
    if not try_exclusive_lock(file):
        print("Waiting for another run to finish setting up.", file=sys.stderr, flush=True)
        fcntl.flock(file, fcntl.LOCK_EX)
    return file


def open_lock_file(path: Path) -> IO[str]:
    """Open a lock file, creating it and its directory if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a+")


def try_exclusive_lock(file: IO[str]) -> bool:
    """Lock ``file`` exclusively without blocking, and return whether that succeeded."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
