"""Read the `table` and `bids` formats: any table with a row for each trial."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig, TrialColumns
from recogflow.errors import InputError, format_yaml
from recogflow.io.files import read_sheet, read_text
from recogflow.io.labels import match_label, normalize_label
from recogflow.io.mst.list_cells import unwrap_lists
from recogflow.io.mst.rows import ID_COLUMNS, NO_TEST_TRIALS, TrialSource, create_rows
from recogflow.io.sheet import normalize_header

REQUIRED_ROLES = ("participant", "stimulus", "response", "rt")
# By format, the roles whose column has another name by default.
DEFAULT_HEADERS = {"bids": {"stimulus": "trial_type"}}
BIDS_ENTITIES = {"sub": "participant", "ses": "session", "run": "run", "task": "task"}


def parse_bids_entities(path: str) -> dict[str, str]:
    """Return the participant, session, run and task in a BIDS file's name."""
    pairs = re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", Path(path).name)
    return {BIDS_ENTITIES[key]: value for key, value in pairs if key in BIDS_ENTITIES}


def read_trial_table(
    source: TrialSource, config: IngestConfig, aliases: Mapping[str, str]
) -> Iterator[pd.DataFrame]:
    """Yield the rows that pass ``config.where``. ``aliases`` maps other headers to default ones."""
    roles, declared = TrialColumns.model_fields, config.columns.model_dump(exclude_unset=True)
    headers = {role: role for role in roles} | DEFAULT_HEADERS.get(config.format, {}) | declared
    columns = {role: name for role, name in headers.items() if name is not None}
    required_roles = {*declared, *(set(REQUIRED_ROLES) - set(source.path_fields))}
    required_roles -= set() if config.uses_original_id else {"participant"} - set(declared)
    path_columns = {normalize_header(name): text for name, text in source.path_columns.items()}
    # `path_fields` has the ids that `columns` takes from a path variable.
    for role in (r for r in ID_COLUMNS if declared.get(r) in source.path_columns):
        del columns[role]
    required = [*(columns[role] for role in columns if role in required_roles), *config.where]
    # A column that the config assigns to one role does not take another by its name.
    taken = set(map(normalize_label, required))
    optional = [column for column in columns.values() if normalize_label(column) not in taken]
    optional += (name for name in required if normalize_header(name) in path_columns)
    required = [name for name in required if normalize_header(name) not in path_columns]
    sheet = read_sheet(
        source.data,
        required,
        optional,
        name=source.name,
        aliases={alias: role for alias, role in aliases.items() if alias not in taken},
        ragged_rows="record",
        read=lambda path: read_text(path, config.encoding, config.non_ascii_labels),
        hint="Name the right one under `columns` (an id may come from {participant} in `trials`)."
        + f" If the data have no RTs, set `columns: {format_yaml(declared | {'rt': None})}`."
        * config.has_rts,
    )
    source.errors += sheet.errors
    names, cells = sheet.cells.columns.tolist(), sheet.cells.to_numpy(copy=True)
    by_name = {name: cells[:, names.index(name)] for name in required + optional if name in names}
    for name in (name for name in optional if normalize_header(name) in path_columns):
        constant = np.full(len(cells), path_columns[normalize_header(name)], object)
        # A role keeps the file's own column.
        texts = by_name.setdefault(name, constant)
        if name in config.where and ((texts != constant) & (texts != "")).any():
            raise InputError(
                f"{source.name}: `where` names {name!r}, which is both a column and a variable of "
                "`trials`, with different values. Rename the variable."
            )
    is_kept = np.ones(len(cells), bool)
    for column, patterns in config.where.items():
        codes, labels = pd.factorize(by_name[column])
        is_kept &= np.array([bool(match_label(text, {"keep": patterns})) for text in labels])[codes]
    values = {
        role: by_name[column]
        for role, column in columns.items()
        if column in by_name and (role in declared or role in REQUIRED_ROLES or column in optional)
    }
    if "response" in values:
        unwrap_lists(values["response"], values.get("rt"), config.multiple_responses)
    _record_appearances(source, values, is_kept)
    if is_kept.any():
        kept_values: dict[str, object] = dict.fromkeys(roles) | {"line": sheet.cells.index[is_kept]}
        kept_values |= {role: texts[is_kept] for role, texts in values.items()}
        kept_values |= {"is_unterminated": sheet.is_unterminated, "separator": sheet.separator}
        yield create_rows(source, sheet.header, cells[is_kept], **kept_values)


def _record_appearances(
    source: TrialSource, values: Mapping[str, np.ndarray], is_kept: np.ndarray
) -> None:
    """Record each participant and session, whether or not any of their rows is a trial."""
    keys = [values.get(role, np.full(len(is_kept), "", object)) for role in ID_COLUMNS[:2]]
    kept_keys = set(zip(*(column[is_kept] for column in keys), strict=True))
    for participant, session in dict.fromkeys(zip(*keys, strict=True)):
        reason = NO_TEST_TRIALS if (participant, session) in kept_keys else "no row matches where"
        source.add_appearance(reason, participant, session)
    if not source.appearances and not is_kept.any():
        raise InputError(f"{source.name}: no row is a trial. Check `where`, or remove the file.")
