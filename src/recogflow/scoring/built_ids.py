"""Build ids by ``participant_id``, and propose that key where ids collide across directories."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from recogflow.config.id_template import fill_template, list_template_names
from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values, format_yaml
from recogflow.io.mst.rows import ID_COLUMNS, INPUT_PREFIX, NO_ID, Appearance
from recogflow.io.patterns import list_variables, normalize_pattern, parse_path_fields
from recogflow.io.sheet import MISSING_VALUES
from recogflow.scoring.label_columns import collect_label_columns, find_column

# Marks `participant` and `path_participant` as they were before `build_ids`.
ORIGINAL_PREFIX = "original_"


def build_ids(
    rows: pd.DataFrame,
    appearances: Sequence[Appearance],
    config: IngestConfig,
    errors: list[str],
    *,
    is_log: bool,
) -> tuple[pd.DataFrame, list[Appearance]]:
    """Replace the ids of `read_rows`'s results by ``config.participant_id``, if that is set.

    A row that lacks one of the template's values gets the id "", which is an error in a trial.
    """
    if not (template := config.participant_id) or rows.empty:
        return rows, list(appearances)
    names = list_template_names(template)
    # The roles take precedence over any other column of their name.
    roles = {role: rows[f"path_{role}"].fillna(rows[role]) for role in ID_COLUMNS}
    columns = collect_label_columns(rows, None, names)
    found = {name: find_column(columns, name) for name in names}
    if unknown := [name for name in names if found[name] is None]:
        inputs = rows.columns[rows.columns.str.startswith(INPUT_PREFIX)]
        known = dict.fromkeys(["participant", *inputs.str.removeprefix(INPUT_PREFIX)])
        errors.append(
            f"participant_id: {format_values(unknown)} is neither a variable of `trials` nor a "
            f"column. Use one of {format_values(known, 40)}."
        )
        return rows[:0], []
    parts = pd.DataFrame({n: roles[n] if n in roles else columns[found[n]] for n in names})
    parts = parts.astype(object).fillna("")
    codes = parts.groupby(names, sort=False).ngroup().to_numpy()
    distinct = parts.drop_duplicates().map(lambda text: unicodedata.normalize("NFC", text))
    # A path's value is never a missing-value code: a directory may be named "none".
    cells = distinct.drop(columns=list_variables(config.trials or ""), errors="ignore")
    codes_of_missing = cells.drop(columns="participant", errors="ignore").map(str.casefold)
    is_complete = distinct.ne("").all(axis=1) & ~codes_of_missing.isin(MISSING_VALUES).any(axis=1)
    ids = pd.Series([fill_template(template, v) for v in distinct.to_dict("records")], cells.index)
    errors += _check_distinct(distinct[is_complete], ids[is_complete])
    built = pd.Series(np.array(ids.where(is_complete, ""), object)[codes], rows.index, object)
    if is_log and (files := rows["file"][built == ""].unique()).size:
        errors.append(f"{format_values(files)}: a value of `participant_id` is empty. Change it.")
        return rows[:0], []

    original_ids = roles["participant"].fillna("")
    present = set(zip(rows["file"], original_ids, strict=True))
    absences = [a for a in appearances if a.reason == NO_ID]
    appearances = [a for a in appearances if a.reason != NO_ID]
    for absence in (a for a in appearances if (a.file, a.participant) not in present):
        fields = parse_path_fields(config.trials or "", absence.file) or {}
        fields |= {role: getattr(absence, role) for role in ID_COLUMNS}
        absences.append(absence._replace(participant=fill_template(template, fields)))
    # A session that has no trials belongs to the id that its file's other rows have.
    by_file = dict(
        zip(zip(rows["file"], original_ids, strict=True), built.mask(built == ""), strict=True)
    )
    absences += (
        a._replace(participant=id)
        for a in appearances
        if isinstance(id := by_file.get((a.file, a.participant)), str)
    )
    originals = {ORIGINAL_PREFIX + name: rows[name] for name in ("participant", "path_participant")}
    path_ids = built.where(built != "", None)
    return rows.assign(**originals, participant=built, path_participant=path_ids), absences


def _check_distinct(values: pd.DataFrame, ids: pd.Series) -> Iterator[str]:
    """Yield an error if different ``values`` give one id, as 1 and 12 do beside 11 and 2."""
    ids = ids[~values.duplicated()]
    if (is_shared := ids.duplicated()).any():
        id = ids[is_shared].iloc[0]
        examples = values.loc[ids.index[ids == id][:2]].to_numpy()
        template = "+".join(f"{{{name}}}" for name in values)
        yield (
            f"participant_id: {' and '.join(f'({format_values(row)})' for row in examples)} both "
            f"give the id {format_values([id])}. Set `participant_id: {format_yaml(template)}`."
        )


def describe_collisions(attempts: pd.DataFrame, paths: Sequence[str], config: IngestConfig) -> str:
    """Return the error for ids that recur across directories or path variables, or else "".

    Parameters
    ----------
    attempts
        The runs of the ids that have several, with ``participant``, ``file`` and ``scope``, which
        is equal among the runs that repeat each other.
    paths
        All of the study's files.
    """
    if not config.trials or config.trials.startswith("download:"):
        return ""
    files = attempts.drop_duplicates(["scope", "file"])
    for pattern, name in _list_candidate_patterns(config.trials, paths):
        fields = {path: parse_path_fields(pattern, path, is_anchored=True) for path in paths}
        if None in fields.values():
            continue
        values = files["file"].map({path: (f or {})[name] for path, f in fields.items()})
        is_separated = values.groupby(files["scope"]).transform("nunique") > 1
        if is_separated.mean() < 0.5:
            continue
        colliding = files[is_separated]
        example = colliding["file"][colliding["scope"] == colliding["scope"].iloc[0]]
        ids = colliding["participant"].unique()
        template = f"{{{name}}}_{config.participant_id or '{participant}'}"
        sessions = pattern.replace(f"{{{name}}}", "{session}")
        return (
            f"{', '.join(example[:3])}: the ids {format_values(ids)} each occur "
            f"under several of {format_values(values[is_separated].unique())}. If they are "
            "different participants, set "
            + f"`trials: {format_yaml(pattern)}` and "
            * (pattern != config.trials)
            + f"`participant_id: {format_yaml(template)}`. If each id is one participant in "
            "several conditions, set "
            + f"`trials: {format_yaml(sessions)}` to score each as a session, or "
            * ("{session}" not in pattern)
            + f"`trials: {format_yaml(pattern)}` and " * (pattern != config.trials)
            + "`repeated_runs: join` to join the files, and "
            f"declare `{name}` under `factors`."
        )
    return ""


def _list_candidate_patterns(pattern: str, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield ``pattern`` with each of its own variables, then with a new one for a directory."""
    variables = list_variables(pattern)
    yield from ((pattern, name) for name in variables if name not in ID_COLUMNS)
    name = "condition"
    while name in variables:
        name += "_directory"
    field, pattern = f"{{{name}}}", normalize_pattern(pattern)
    if os.path.isdir(pattern):
        suffixes = {Path(path).suffix.lower() for path in paths}
        prefix = re.sub(r"[^_]*$", "", os.path.commonprefix([Path(p).name for p in paths]))  # noqa: RUF071
        stem = "sub-" if prefix.startswith("sub-") else prefix.partition("_")[0]
        pattern = f"{pattern}/**/{stem}*{suffixes.pop() if len(suffixes) == 1 else ''}"
        pattern = os.path.normpath(pattern)
    for match in re.finditer(r"\*\*/|\*(?=.*/)", pattern):
        replacements = [field]
        if match[0] != "*":
            replacements = [f"{'*/' * depth}{field}/**/" for depth in range(3)]
        for text in replacements:
            yield pattern[: match.start()] + text + pattern[match.end() :], name
