"""Identify the program and the task of a log from its contents."""

import re
from pathlib import Path
from typing import NamedTuple

from recogflow.config.choices import LOG_SIGNATURES
from recogflow.config.ingest import IngestConfig
from recogflow.errors import InputError
from recogflow.io.archives import is_archive
from recogflow.io.files import read_text
from recogflow.io.mst.readers import read_rows
from recogflow.io.similar_files import read_head
from recogflow.tasks import OLD_NEW, OLD_SIMILAR_NEW


class LogKind(NamedTuple):
    """A log's `format`, and the `task` of each kind of test that it holds."""

    format: str
    tasks: frozenset[str]


def detect_log(path: str) -> LogKind | None:
    """Identify a log or an archive of logs. Any other file, even an unreadable one, gives None.

    ``tasks`` is empty if the log has no readable test trials.
    """
    try:
        text = read_text(Path(path))
    except InputError:
        text = read_head(path)
    formats = [name for name, regex in LOG_SIGNATURES.items() if re.search(regex, text, re.I)]
    if not formats and not is_archive(path):
        return None
    format = formats[0] if formats else "mst-jspsych"
    keys = {"name": "log", "format": format, "allow": ["id_mismatch"]}
    rows, _ = read_rows([path], IngestConfig.model_validate(keys), [])
    flags = rows["is_two_choice"][rows["stimulus"] != ""].unique()
    tasks = frozenset((OLD_NEW if flag else OLD_SIMILAR_NEW).name for flag in flags)
    return LogKind(format, tasks) if formats or tasks else None
