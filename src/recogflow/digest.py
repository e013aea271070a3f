"""Digests and seeds that are the same on every machine and in every run."""

import hashlib
import json
from pathlib import Path


def compute_digest(*values: object) -> str:
    """Hash JSON-serializable values to 16 hexadecimal digits."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def compute_file_digest(path: str | Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def derive_seed(*labels: object) -> int:
    """Derive a random seed below 2**31 from ``labels``, such as a seed, a study and an id."""
    return int(compute_digest(*labels), 16) % 2**31
