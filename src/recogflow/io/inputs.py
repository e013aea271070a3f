"""The record of the files that a job has read: inputs.tsv."""

import os
from collections.abc import Mapping

import pandas as pd

from recogflow.digest import compute_file_digest
from recogflow.errors import InputError, format_values
from recogflow.io.tables import write_table

INPUT_COLUMNS = {"file": str, "bytes": int, "sha256": str}


def record_inputs(expected_digests: Mapping[str, str], output_path: str) -> None:
    """Write the size and SHA-256 of each file, after a job has read them all.

    ``expected_digests`` were computed before the job started, and are empty for a file that did not
    exist then. If a file no longer has its digest, it is unknown which bytes were read, and an
    `InputError` is raised.
    """
    rows = [(path, os.path.getsize(path), compute_file_digest(path)) for path in expected_digests]
    if changed := [path for path, _, digest in rows if expected_digests[path] not in (digest, "")]:
        raise InputError(f"{format_values(changed)} changed during the run. Start the run again.")
    write_table(pd.DataFrame(rows, columns=list(INPUT_COLUMNS)), output_path)
