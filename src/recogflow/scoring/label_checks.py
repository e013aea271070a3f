"""Check a table's labels against its other columns, and propose the config's missing rules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values, format_yaml
from recogflow.io.labels import normalize_label
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.io.mst.rows import FIRST
from recogflow.io.sheet import MISSING_VALUES, format_location
from recogflow.scoring.key_orders import KeyOrders, infer_key_orders
from recogflow.scoring.label_columns import RAW_PREFIX, collect_label_columns, find_role_columns
from recogflow.scoring.scores import list_response_orders
from recogflow.scoring.unscored_rows import Finding, find_unscored_rows, mark_first_occurrences

_SUBJECTS = {
    "practice": "practice",
    "study_phase": "a study phase",
    "first_showings": "first showings",
}
# A proposed rule lists at most this many participants.
_MAX_LISTED_COUNT = 60


def label_first_showings(
    rows: pd.DataFrame, participants: pd.DataFrame, config: IngestConfig, errors: list[str]
) -> pd.DataFrame:
    """Apply ``config.first_showings`` to the ``rows`` of `identify_runs`, in the input's order."""
    if config.first_showings is None:
        return rows
    columns = collect_label_columns(rows, participants, [config.first_showings])
    if columns.columns.empty:
        errors.append(
            f"first_showings: the trials have no column {config.first_showings!r}. Correct it."
        )
        return rows
    # Ignored rows count as showings, since they may be the study phase.
    session_ids = rows.groupby(["participant", "visit"]).ngroup()
    is_first = mark_first_occurrences(columns.iloc[:, 0], session_ids)
    return rows.assign(
        stimulus=rows["stimulus"].mask(is_first & rows["stimulus"].isin(["repeat", "lure"]), FIRST)
    )


def check_labels(
    rows: pd.DataFrame, runs: pd.DataFrame, participants: pd.DataFrame, config: IngestConfig
) -> Iterator[str]:
    """Check the labelled ``rows`` of the included ``runs``."""
    task = config.task_spec
    session_ids = rows["run_id"].map(runs.groupby(SESSION_KEY_COLUMNS, sort=False).ngroup())
    has_foils = rows["stimulus"].eq("foil").groupby(session_ids).transform("any").eq(True)
    rows = rows.assign(
        session_id=session_ids,
        stimulus=rows["stimulus"].mask(rows["stimulus"].eq(FIRST) & ~has_foils, "foil"),
    )
    rows = rows[session_ids.notna() & rows["stimulus"].isin(task.stimuli)]
    rows = rows.sort_values("session_id", kind="stable")
    columns = collect_label_columns(rows, participants)
    response_columns = find_role_columns(columns, rows[RAW_PREFIX + "response"])
    names = ["file", "line", "participant", "visit", "session_id", "stimulus", "response"]
    trials = rows[names].assign(key=rows[RAW_PREFIX + "response"])
    trials = trials.astype({"session_id": int, "stimulus": "category"})
    columns = columns.drop(columns=response_columns)

    for finding, found in find_unscored_rows(trials, columns, config.allow):
        yield _describe_finding(finding, found, config)
        trials = trials.drop(found.index)
    trials = trials[trials["response"].isin(task.responses)]
    if len(trials) and "swapped_keys" not in config.allow:
        trials = trials.assign(session_id=pd.factorize(trials["session_id"])[0])
        columns = columns.loc[trials.index]
        if orders := infer_key_orders(trials, columns, task, config.flags):
            key_column = config.columns.response or response_columns[0]
            yield _describe_key_orders(orders, trials, columns, key_column, config)


def _locate_trials(trials: pd.DataFrame, column: str) -> str:
    files = trials["file"].unique()
    location = format_location(files[0], trials["line"][trials["file"] == files[0]], column)
    return location + f" (and in {len(files) - 1} more files)" * (len(files) > 1)


def _describe_finding(finding: Finding, trials: pd.DataFrame, config: IngestConfig) -> str:
    if not finding.labels:
        fix = f"Set `first_showings: {format_yaml(finding.column)}`"
    else:
        category = FIRST if finding.check == "first_showings" else "ignore"
        written = config.stimuli.dump_keys()
        stimuli = written | {category: [*getattr(config.stimuli, category), finding.rule]}
        fix = f"Set `stimuli: {format_yaml(stimuli)}`"
        if category == FIRST:
            precedence = dict.fromkeys(["foil", FIRST, *config.precedence])
            fix += f" and `precedence: [{', '.join(precedence)}]`"
    return (
        f"{_locate_trials(trials, finding.column)}: {len(trials)} trials"
        + f" with {format_values(finding.labels)}" * bool(finding.labels)
        + f" would be scored but seem to be {_SUBJECTS[finding.check]}, since {finding.evidence}. "
        f"{fix}. If they are test trials, set `allow: [{finding.check}]`."
    )


def _describe_key_orders(
    orders: KeyOrders,
    trials: pd.DataFrame,
    columns: pd.DataFrame,
    key_column: str,
    config: IngestConfig,
) -> str:
    responses = pd.Index(config.task_spec.responses)
    # `meanings[order, response]` is what the response, as the config reads it, stood for.
    meanings = np.argsort(list_response_orders(config.task_spec), axis=1)
    trials = trials.assign(
        order=orders.order_ids,
        key=trials["key"].astype("category").map(normalize_label).astype(object),
    )
    trials["meaning"] = responses[
        meanings[trials["order"], responses.get_indexer(trials["response"])]
    ]
    if orders.column:
        trials["level"], names = columns[orders.column].astype(object), {"level": orders.column}
        trials["level"] = trials["level"].replace(dict.fromkeys(MISSING_VALUES, ""))
    else:
        names = {"participant": "participant"} if trials["order"].nunique() > 1 else {}
        if trials.groupby("participant")["order"].nunique().max() > 1:
            names["visit"] = "session"
    rules: dict[str, list] = {name: [] for name in responses}
    for (meaning, key, *_), rows in trials.groupby(["meaning", "key", *list(names)[1:]]):
        rule = {name: rows[column].unique().tolist() for column, name in names.items()}
        is_general = trials["meaning"][trials["key"] == key].eq(meaning).all()
        rules[meaning] += (
            [{key_column: key} | rule] if not is_general else [key] * (key not in rules[meaning])
        )
    fix = f"set `responses: {format_yaml(config.responses.dump_keys() | rules)}`"
    if "participant" in names and trials["participant"].nunique() > _MAX_LISTED_COUNT:
        fix = (
            "add a column key_order to the participants file, and give `responses` rules such as "
            f"old: [{{{key_column}: v, key_order: A}}, {{{key_column}: n, key_order: B}}]"
        )
    swapped = trials[trials["order"] > 0]
    ids = swapped["participant"].unique()
    cause = "which no column explains" if names else "as if `responses` were wrong"
    if orders.column:
        cause = f"where {orders.column!r} is {format_values(swapped['level'].unique())}"
    return (
        f"{_locate_trials(swapped, key_column)}: the answers of {len(ids)} of "
        f"{trials['participant'].nunique()} participants ({format_values(ids)}) "
        f"fit another order of the keys, {cause}. If your records confirm that the keys were "
        f"counterbalanced or differ, {fix}. To exclude these sessions, set "
        "`flags: {exclude: [swapped_keys]}`; to score them as they are, `allow: [swapped_keys]`."
    )
