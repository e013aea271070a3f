"""The reader of each `format`, and the first stage of ingest: from files to one DataFrame."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from recogflow.config.choices import LOG_SIGNATURES
from recogflow.config.id_template import fill_template, list_template_names
from recogflow.config.ingest import IngestConfig
from recogflow.errors import EmptyTableError, InputError, format_values
from recogflow.io.mst import desktop, jspsych
from recogflow.io.mst.jatos_results import drop_identified_results
from recogflow.io.mst.logs import LOG_NAME_REGEX
from recogflow.io.mst.rows import EMPTY_FILE, ID_COLUMNS, Appearance, TrialSource, create_rows
from recogflow.io.mst.table import parse_bids_entities, read_trial_table
from recogflow.io.patterns import list_variables, parse_path_fields


class Reader(NamedTuple):
    """How to read one format.

    Attributes
    ----------
    read_rows
        Yields the results of `create_rows` for one source.
    log_signature
        A regex that identifies a program's log, whose reader labels trials and delimits runs
        itself. Empty for a table.
    """

    read_rows: Callable[[TrialSource, IngestConfig], Iterable[pd.DataFrame]]
    log_signature: str = ""


# A BIDS file's `stimulus` is usually the image, so it is the type only if there is no `trial_type`.
_BIDS_ALIASES = {"stimulus": "trial_type", "response_time": "rt"}
READERS = {
    "table": Reader(partial(read_trial_table, aliases={"block": "run"})),
    "bids": Reader(partial(read_trial_table, aliases=_BIDS_ALIASES)),
    "mst-standalone": Reader(desktop.read_standalone_log, LOG_SIGNATURES["mst-standalone"]),
    "mst-psychopy": Reader(desktop.read_psychopy_log, LOG_SIGNATURES["mst-psychopy"]),
    "mst-jspsych": Reader(jspsych.read_jspsych_log, LOG_SIGNATURES["mst-jspsych"]),
}


def check_paths(paths: Sequence[str], config: IngestConfig) -> Iterator[str]:
    """Yield the errors that are evident from a study's paths alone."""
    if not paths:
        yield (
            f"trials: no {config.format} file matches {config.trials!r}. "
            f"Correct it; a relative path starts from {Path.cwd()}."
        )
    tasks = {parse_bids_entities(path).get("task", "") for path in paths}
    if config.format == "bids" and len(tasks) > 1:
        yield (
            f"trials: the files are of the tasks {format_values(sorted(tasks))}. Name the MST's in "
            "`trials`, as in DIRECTORY/sub-*/**/*_task-NAME_*.tsv."
        )


def read_rows(
    sources: Iterable[str | pd.DataFrame], config: IngestConfig, errors: list[str]
) -> tuple[pd.DataFrame, list[Appearance]]:
    """Return the rows of all readable ``sources`` and whom they name, and extend ``errors``."""
    frames, appearances = [], []
    for data in sources:
        if isinstance(data, pd.DataFrame):
            source = TrialSource(data, "trials", {}, errors)
        else:
            source = TrialSource(Path(data), str(Path(data)), _parse_path(data, config), errors)
            _assign_path_variables(source, config)
        try:
            frames += list(_read_source(source, config))
        except InputError as error:
            errors += error.problems
        appearances += source.appearances
    empty = create_rows(TrialSource(Path(), "", {}, errors), [], np.empty((0, 0)))
    rows = pd.concat(frames or [empty], ignore_index=True)
    return rows, drop_identified_results(appearances, rows["file"].unique())


def _read_source(source: TrialSource, config: IngestConfig) -> Iterator[pd.DataFrame]:
    is_named = "participant" in source.path_fields or not config.uses_original_id
    if config.columns.ignores_participant and not is_named:
        raise InputError(
            f"{source.name}: `columns.participant` is null, so the id must come from the path. "
            "Put {participant} in `trials`."
        )
    try:
        yield from READERS[config.format].read_rows(source, config)
    except EmptyTableError:
        if isinstance(source.data, pd.DataFrame):
            raise
        name = re.search(LOG_NAME_REGEX, source.data.stem)
        is_named_by_id = config.format in ("mst-standalone", "mst-psychopy")
        source.add_appearance(EMPTY_FILE, name["participant"] if name and is_named_by_id else "")


def _assign_path_variables(source: TrialSource, config: IngestConfig) -> None:
    """Set the source's ``path_columns``, and the ids that the config takes from its variables."""
    fields, variables = source.path_fields, list_variables(config.trials or "")
    source.path_columns = {n: fields[n] for n in variables if n in fields and n not in ID_COLUMNS}
    for role in ID_COLUMNS:
        if (name := getattr(config.columns, role)) in source.path_columns:
            fields[role] = fields[name]
    template = config.participant_id or ""
    if not config.uses_original_id and fields.keys() >= set(list_template_names(template)):
        fields["participant"] = fill_template(template, fields)


def _parse_path(path: str, config: IngestConfig) -> dict[str, str]:
    fields = parse_bids_entities(path) if config.format == "bids" else {}
    if config.columns.ignores_participant and (match := re.search(LOG_NAME_REGEX, Path(path).stem)):
        fields |= match.groupdict()
    fields |= parse_path_fields((config.trials or "").removeprefix("download:"), path) or {}
    # macOS stores file names in decomposed form.
    fields = {key: unicodedata.normalize("NFC", value).strip() for key, value in fields.items()}
    if fields.get("run", "").isdecimal():
        fields["run"] = str(int(fields["run"]))
    return fields
