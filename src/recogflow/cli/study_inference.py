"""Infer the keys of one study from its files, as lines of a config."""

import re
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from recogflow.cli import column_inference, label_inference
from recogflow.cli.config_lines import FILL_IN, format_comment, format_counts
from recogflow.cli.factor_inference import format_factors
from recogflow.cli.file_inventory import read_sample
from recogflow.cli.path_inference import PathLayout, infer_layout, parse_layout
from recogflow.config.ranking import RankingStudyConfig
from recogflow.errors import InputError, format_values, format_yaml
from recogflow.io.mst.rows import ID_COLUMNS
from recogflow.io.patterns import list_variables, parse_path_fields
from recogflow.io.sheet import normalize_header
from recogflow.models.ranking.columns import POOLED
from recogflow.models.ranking.counts import read_counts
from recogflow.scoring.label_columns import match_cells

# Only this many files are parsed to infer the columns and labels.
SAMPLE_SIZE = 100

# Formats an absolute path or pattern as a YAML value.
type PathFormatter = Callable[[str], str]


def format_table_study(
    paths: Sequence[str],
    format: str,
    pattern: str | None,
    listed_ids: set[str],
    other_paths: Sequence[str],
    format_path: PathFormatter,
) -> Iterator[str]:
    """Yield the keys of a study of tables.

    Parameters
    ----------
    pattern
        The value of ``trials``, or None to infer it.
    listed_ids
        The ids in the participants file, if there is one.
    other_paths
        The files that ``trials`` should not match.
    """
    cells = read_sample(paths, SAMPLE_SIZE)
    if cells.empty:
        raise InputError(f"{paths[0]}: no file has rows under a header. Export the data again.")
    where = []
    for name, labels, values in list(column_inference.infer_row_filter(cells)):
        where.append(f"  {format_yaml(name)}: {format_yaml(labels)}  # of {format_counts(values)}")
        cells = cells[match_cells(cells[name].astype("category"), labels)]
    candidates = column_inference.find_candidate_columns(cells)
    if len(candidates["stimulus"]) == 1:
        cells = cells[
            (column_inference.normalize_cells(cells[candidates["stimulus"][0]]) != "").to_numpy()
        ]
    columns = {role: names[0] for role, names in candidates.items() if len(names) == 1}

    file_ids = _find_file_ids(cells, columns.get("participant"))
    headers = set(map(normalize_header, cells))
    layout = parse_layout(pattern, paths) if pattern else infer_layout(paths, file_ids, headers)
    id_lines = (
        [] if format == "bids" else list(resolve_collisions(layout, cells, columns, listed_ids))
    )
    trials = layout.pattern
    comment = f"{len(paths)} file{'s' * (len(paths) > 1)}"
    if extra := [
        p for p in other_paths if parse_path_fields(trials, p, is_anchored=True) is not None
    ]:
        comment += f"; {FILL_IN[2:]} a pattern that omits {format_values(extra, 2)}, or move them"
    yield f"trials: {format_path(trials)}  # {comment}"
    yield from id_lines
    yield f"format: {format}"

    empty = pd.Series("", cells.index, object)
    stimuli, responses = (cells.get(columns.get(role), empty) for role in ("stimulus", "response"))
    responses = column_inference.normalize_cells(responses)
    task = label_inference.infer_task(responses)
    yield f"task: {task.name}"
    yield "columns:"
    variables = list_variables(trials)
    if format == "bids" or "participant" in variables:
        has_id_column = bool(candidates.pop("participant"))
        if has_id_column and file_ids is None and format != "bids":
            yield "  participant: null  # the files' own ids are empty or all alike"
    ids = _label_participants(
        cells, columns, layout, is_built="participant_id" in "".join(id_lines[:1])
    )
    sessions = cells.get(columns.get("session"), empty)
    if "session" in variables or sessions.groupby(ids.to_numpy()).nunique().max() < 2:
        del candidates["session"]
    yield from (f"  {line}" for line in column_inference.format_columns(cells, candidates))
    yield from ["where:", *where] if where else []

    findings = []
    if {"stimulus", "response"} <= columns.keys():
        session_ids = pd.factorize(cells.index + " " + ids + " " + sessions)[0]
        findings = label_inference.find_named_rows(cells, columns, session_ids)
    yield from label_inference.format_stimuli(stimuli, findings)
    yield from label_inference.format_responses(responses, task)
    if "rt" in columns:
        yield from label_inference.format_timing(cells[columns["rt"]], responses)
    elif candidates["rt"] or column_inference.list_duration_columns(cells):
        yield f"rt_unit:  {FILL_IN} s or ms"
    others = cells.drop(columns=[*columns.values(), *(finding.column for finding in findings)])
    types = column_inference.generalize_labels(stimuli)
    types = types.map(lambda label: column_inference.classify_stimulus(label) or label)
    yield from format_factors(others, ids, types, list_path_levels(layout))


def list_path_levels(layout: PathLayout) -> dict[str, pd.Series]:
    """Return each file's value of each variable that is no id."""
    return {n: pd.Series(s.values) for n, s in layout.variables.items() if n not in ID_COLUMNS}


def _find_file_ids(cells: pd.DataFrame, column: str | None) -> dict[str, str] | None:
    """Return `infer_layout`'s ``file_ids``."""
    if column is None:
        return None
    ids = cells[column][cells[column] != ""].groupby(level=0).agg(["first", "nunique"])
    file_count = cells.index.nunique()
    if len(ids) < file_count / 2 or (file_count > 1 and cells[column].nunique() == 1):
        return None
    return dict(ids["first"][ids["nunique"] == 1])


def _label_participants(
    cells: pd.DataFrame, columns: dict[str, str], layout: PathLayout, *, is_built: bool
) -> pd.Series:
    """Return a label for each row's participant."""
    files, variables = cells.index.to_series(), layout.variables
    ids = cells.get(columns.get("participant"), files)
    if "participant" in variables:
        ids = files.map(dict(zip(layout.paths, variables["participant"].values, strict=True)))
    for values in list_path_levels(layout).values() if is_built else ():
        ids = ids + " " + files.map(dict(zip(layout.paths, values, strict=True)))
    return ids


def resolve_collisions(
    layout: PathLayout, cells: pd.DataFrame, columns: dict[str, str], listed_ids: set[str]
) -> Iterator[str]:
    """Yield the lines for ids that recur under a path variable, which may become ``session``."""
    variables = layout.variables
    table = pd.DataFrame({name: s.values for name, s in variables.items()}, index=layout.paths)
    roles = [role for role in ID_COLUMNS[:2] if role in columns and role not in variables]
    # A constant session column tells no files apart.
    roles = [role for role in roles if role != "session" or cells[columns[role]].nunique() > 1]
    if roles:
        ids = cells[[columns[role] for role in roles]].set_axis(roles, axis=1)
        ids = ids[~ids.reset_index().duplicated().to_numpy()]
        table = table.join(ids, how="left" if "participant" in variables else "inner").fillna("")
    if "participant" not in table:
        return
    order = list(variables)
    between, needs_join = [], False
    for name in list_path_levels(layout):
        others = [role for role in ID_COLUMNS if role in table]
        # Files of one id that differ in their own session column are visits.
        keyed = table[table["session"] != ""] if "session" in roles else table
        if keyed.empty or keyed.groupby(others)[name].nunique().max() < 2:
            continue
        is_outer = "participant" not in order or order.index(name) < order.index("participant")
        is_listed = bool(listed_ids) and set(table["participant"]) <= listed_ids
        if variables[name].is_directory and is_outer and not is_listed:
            between.append(name)
        elif "session" not in layout.variables:
            variables[name].name = "session"
        else:
            needs_join = True
    if between:
        template = "_".join(f"{{{name}}}" for name in [*between, "participant"])
        yield f"participant_id: {format_yaml(template)}  # CHECK: ids recur in several directories"
        yield "# If an id is one participant in all of them, use `repeated_runs: join` instead."
    if needs_join:
        yield "repeated_runs: join  # each participant has a file for each condition"


def format_ranking_study(path: str, format_path: PathFormatter) -> Iterator[str]:
    """Yield the keys of a ranking study, and as comments the errors that its run would give."""
    yield f"counts: {format_path(path)}"
    cells = read_sample([path], 1)
    keys: dict[str, object] = {"name": "study"}
    names = column_inference.match_headers(cells, "participant")
    if len(names) == 1 and names[0] != "participant":
        keys["columns"] = {"participant": names[0]}
        yield f"columns: {{participant: {format_yaml(names[0])}}}"
    try:
        counts = read_counts(path, RankingStudyConfig.parse_keys(keys))
    except InputError as error:
        for problem in error.problems:
            text = problem.removeprefix(path).lstrip(":, ")
            yield f"{FILL_IN}: {format_comment(text)}"
        for name in list(cells)[:40]:
            yield f"#   {format_values([name])}: {format_counts(cells[name], 8)}"
        return
    if not any(re.search("alt|afc|option|size", name, re.I) for name in cells):
        yield f"alternatives: []  {FILL_IN} the number of items shown on a trial, as in 4"
    conditions = counts["condition"][counts["participant"] != POOLED]
    if len(conditions):
        yield f"# participants in each condition: {format_counts(conditions)}"
