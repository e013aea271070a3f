"""Find each participant's files. Snakemake's process imports this, so it uses no numpy."""

from collections import defaultdict
from typing import Any

from recogflow.errors import InputError
from recogflow.io.patterns import find_files, parse_path_fields


def find_scans(pattern: str, kind: str) -> list[dict[str, Any]]:
    """Group the files that match ``pattern`` into scans.

    Parameters
    ----------
    pattern
        A path with {participant}, and optionally {session} and {run}.
    kind
        The config's ``kind``. A scan can have several runs unless it is "matrices".

    Returns
    -------
    list
        The ``participant``, ``session`` and ``files`` of each scan, sorted.
    """
    scans: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for path in find_files(pattern):
        if fields := parse_path_fields(pattern, path):
            runs = scans[fields["participant"], fields.get("session", "")]
            run = "" if kind == "matrices" else fields.get("run", "")
            if runs.setdefault(run, path) != path:
                raise InputError(
                    f"{runs[run]} and {path} are both of '{fields['participant']}'. Narrow "
                    "`files`, or distinguish them by {session} or, for time series and BOLD, {run}."
                )
    if not scans:
        raise InputError(f"no file matches '{pattern}'. Correct `files`.")
    return [
        {"participant": participant, "session": session, "files": sorted(runs.values())}
        for (participant, session), runs in sorted(scans.items())
    ]
