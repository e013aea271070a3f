"""List the JATOS study results in which no component logged an id, such as early dropouts."""

import json
import re
from collections.abc import Iterable, Sequence

from recogflow.io.mst.rows import NO_ID, Appearance, TrialSource

# JATOS names each study result's directory so. It is the id of a participant who logged none.
_RESULT_NAME = re.compile(r"(?<![^/\\])study_result_\d+(?=[/\\])")


def add_component_result(source: TrialSource) -> None:
    """Record the study result whose directory holds ``source``, if there is one."""
    _add_results(source, _RESULT_NAME.findall(source.name))


def add_listed_results(source: TrialSource, data: bytes) -> None:
    """Record each study result in ``data``, the contents of an export's metadata.json."""
    try:
        ids = [int(r["id"]) for study in json.loads(data)["data"] for r in study["studyResults"]]
    except ValueError, LookupError, TypeError, RecursionError:
        # No score depends on this file, and other programs use its name too.
        return
    _add_results(source, (f"study_result_{id}" for id in ids))


def _add_results(source: TrialSource, names: Iterable[str]) -> None:
    source.appearances += (Appearance(name, "", "", source.name, NO_ID) for name in names)


def drop_identified_results(
    appearances: Sequence[Appearance], trial_files: Iterable[str]
) -> list[Appearance]:
    """Remove the `NO_ID` appearances of each study result that has a file with an id."""
    files = [*trial_files, *(a.file for a in appearances if a.participant and a.reason != NO_ID)]
    identified = {name for file in files for name in _RESULT_NAME.findall(file)}
    # A plain-text export has no directories, so it cannot be matched to a metadata.json.
    return [
        a
        for a in appearances
        if a.reason != NO_ID or (identified and a.participant not in identified)
    ]
