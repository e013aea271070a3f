"""Recognise the official programs' logs, and write their studies' keys."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from recogflow.cli.factor_inference import format_factors
from recogflow.cli.path_inference import infer_layout
from recogflow.cli.study_inference import PathFormatter, list_path_levels, resolve_collisions
from recogflow.config.choices import LOG_SIGNATURES
from recogflow.io.archives import is_archive
from recogflow.io.mst.detection import detect_log
from recogflow.io.patterns import find_files
from recogflow.io.similar_files import read_head
from recogflow.tasks import TASKS

# Only this many logs of a format are parsed to find the task.
SAMPLE_SIZE = 30


def infer_log_studies(
    data: str, paths: Sequence[str], format_path: PathFormatter
) -> tuple[dict[str, list[str]], set[str]]:
    """Return the lines of a study for each format and task among ``paths``, and the files read."""
    logs = defaultdict(list)
    for path in paths:
        if is_archive(path) or path.lower().endswith(".json"):
            logs["mst-jspsych"].append(path)
        elif path.lower().endswith((".txt", ".csv")):
            head = read_head(path)
            # The test can start beyond the head of an online log.
            formats = [
                name for name in LOG_SIGNATURES if re.search(LOG_SIGNATURES[name], head, re.I)
            ]
            for format in formats[:1] or ["mst-jspsych"] * head.startswith(("[{", "{")):
                logs[format].append(path)
    studies, read_paths = {}, set()
    for format, members in logs.items():
        # Set-up pages and study phases are the smaller files.
        sample = sorted(members, key=os.path.getsize)[len(members) // 2 :]
        sample = (
            members if len(members) <= SAMPLE_SIZE else sample[:: 1 + len(sample) // SAMPLE_SIZE]
        )
        kinds = [kind for path in sample if (kind := detect_log(path))]
        if not kinds:
            continue
        read_paths.update(members)
        lines = _format_paths(data, members, format, format_path)
        tasks = [task for task in TASKS if any(task in kind.tasks for kind in kinds)]
        lines += [f"format: {format}", *(f"task: {task}" for task in tasks[:1])]
        if len(tasks) > 1:
            lines[-1] += f"  # CHECK: some logs are of {tasks[1]}, which needs a study of its own"
        studies[format] = lines
    return studies, read_paths


def _format_paths(
    data: str, paths: list[str], format: str, format_path: PathFormatter
) -> list[str]:
    comment = f"  # {len(paths)} file{'s' * (len(paths) > 1)}"
    layout = infer_layout(paths, None)
    # The desktop programs name each log by its id, so a directory can only add a variable.
    if format != "mst-jspsych" and os.path.isdir(data):
        levels, lines = (
            list_path_levels(layout),
            list(resolve_collisions(layout, pd.DataFrame(), {}, set())),
        )
        is_needed = levels or "session" in layout.variables or not find_files(data, format)
        if is_needed and "participant" in layout.variables:
            empty = pd.Series([], dtype=object)
            lines += format_factors(pd.DataFrame(), empty, empty, list_path_levels(layout))
            return [f"trials: {format_path(layout.pattern)}{comment}", *lines]
    is_found = set(find_files(data, format)) & set(paths)
    pattern = data if is_found else re.sub(r"\{\w+\}", "*", layout.pattern)
    return [f"trials: {format_path(pattern)}{comment}"]
