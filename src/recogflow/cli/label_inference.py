"""Infer the task, labels, RT unit and deadline of a table of trials, as lines of a config."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from recogflow.cli.column_inference import (
    KEYWORDS,
    classify_stimulus,
    generalize_labels,
    normalize_cells,
)
from recogflow.cli.config_lines import FILL_IN, MAX_LABEL_COUNT, format_counts
from recogflow.errors import format_yaml
from recogflow.io.mst.rows import FIRST
from recogflow.io.sheet import parse_number
from recogflow.scoring.labelling import map_distinct
from recogflow.scoring.unscored_rows import Finding, find_unscored_rows
from recogflow.tasks import DEFAULT_TASK, OLD_NEW, TASKS, TaskSpec

# A key with a smaller share of the responses is a slip, and does not count towards the task.
MIN_RESPONSE_SHARE = 0.005
_MISS_LABELS = (
    "miss",
    "missed",
    "timeout",
    "timed out",
    "no response",
    "noresponse",
    "no_response",
)


def infer_task(responses: pd.Series) -> TaskSpec:
    """Return the task with as many responses as the normalized ``responses`` have labels."""
    shares = responses[~responses.isin(["", *_MISS_LABELS])].value_counts(normalize=True)
    labels = set(shares.index[shares >= MIN_RESPONSE_SHARE])
    if "similar" in shares:
        return DEFAULT_TASK
    if shares.filter(OLD_NEW.responses).sum() > 0.95:
        return OLD_NEW
    return next((t for t in TASKS.values() if len(t.responses) == len(labels)), DEFAULT_TASK)


def find_named_rows(
    cells: pd.DataFrame, columns: Mapping[str, str], session_ids: np.ndarray
) -> list[Finding]:
    """Return the practice, study rows and first showings that the input marks in words."""
    cells = cells.reset_index(drop=True)
    types = map_distinct(normalize_cells(cells[columns["stimulus"]]), classify_stimulus)
    responses = normalize_cells(cells[columns["response"]])
    trials = pd.DataFrame({"session_id": session_ids, "stimulus": types, "response": responses})
    trials = trials[types.isin(DEFAULT_TASK.stimuli)].sort_values("session_id", kind="stable")
    others = cells.drop(columns=columns["response"]).loc[trials.index].astype("category")
    return [finding for finding, _ in find_unscored_rows(trials, others, []) if finding.is_named]


def format_stimuli(cells: pd.Series, findings: list[Finding]) -> Iterator[str]:
    """Yield ``stimuli``, with the labels that name their type and counts of the others."""
    labels = normalize_cells(cells)
    labels = labels[labels != ""]
    types = {label: classify_stimulus(label) for label in sorted(labels.unique())}
    unknown = format_counts(generalize_labels(labels[labels.map(types) == ""]))
    yield f"stimuli:  {FILL_IN} where these go: {unknown}" if unknown else "stimuli:"
    first_rules = [f.rule for f in findings if f.check == "first_showings"]
    ignore_rules = [f.rule for f in findings if f.check != "first_showings"]
    for name, keywords in KEYWORDS.items():
        entries = [label for label in types if types[label] == name]
        if len(types) > MAX_LABEL_COUNT:
            entries = [f"*{key}*" for key in keywords if any(key in label for label in entries)]
        if entries or (name == FIRST and first_rules):
            yield f"  {name}: {format_yaml([*entries, *first_rules * (name == FIRST)])}"
        elif name in DEFAULT_TASK.stimuli and (unknown or FIRST not in types.values()):
            yield f'  {name}:  {FILL_IN} labels or globs, as in [x] or ["*b.jpg"]'
    if unknown or ignore_rules:
        yield f"  ignore: {format_yaml(ignore_rules)}  # practice and study trials"
    if first_rules:
        yield "precedence: [foil, first]  # the first listed wins where two types match"
    elif unknown:
        yield "# precedence: [first, foil]  # the first listed wins where two types match"


def format_responses(responses: pd.Series, task: TaskSpec) -> Iterator[str]:
    """Yield ``responses``. Only a label that is a response's own name is assigned."""
    answers = responses[responses != ""]
    labels = set(answers)
    yield f"responses:  # found: {format_counts(answers) or 'unknown'}"
    for name in task.responses:
        yield f"  {name}: {format_yaml([name]) if name in labels else f' {FILL_IN}, as in [x]'}"
    misses = [label for label in _MISS_LABELS if label in labels]
    if misses or len(labels) > len(task.responses):
        yield f"  missed: {format_yaml(misses)}  # no response, besides an empty cell, NA and None"
    if len(labels) - len(misses) > len(task.responses):
        yield f"  ignore: []  {FILL_IN} the keys that are no answer, if any"


def format_timing(cells: pd.Series, responses: pd.Series) -> Iterator[str]:
    """Yield ``rt_unit`` and ``deadline`` from the RTs' ``cells`` and normalized ``responses``."""
    is_missed = responses.isin(["", *_MISS_LABELS]).to_numpy()
    rts = map_distinct(cells, lambda text: parse_number(text.strip("[]"))).astype(float)
    rts = rts[~is_missed] if not is_missed.all() else rts
    if (rts := rts[rts > 0]).empty:
        yield f"rt_unit:  {FILL_IN} s or ms; found: {format_counts(cells, 4)}"
        return
    unit, units_per_second = ("ms", 1000) if rts.median() > 100 else ("s", 1)
    yield f"rt_unit: {unit}  # the median is {rts.median():g}"
    rts, miss_count = rts / units_per_second, is_missed.sum()
    yield "# The seconds allowed for a response, or none if the task was self-paced."
    evidence = f"{miss_count} trials are missed; the slowest took {rts.max():g} s"
    limit = np.ceil(4 * rts.max()) / 4
    if miss_count and rts.max() > 0.99 * limit and (rts > 0.95 * limit).sum() >= 5 and limit <= 10:
        yield f"deadline: {limit:g}  # {evidence}"
    elif miss_count:
        yield f"deadline:  {FILL_IN} for the LBA: {evidence}"
    else:
        yield f"{'deadline: none' if rts.max() > 10 else '# deadline:'}  # {evidence}"
