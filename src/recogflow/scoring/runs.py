"""Identify a study's runs, select those to analyse, and assign each to a session."""

import numpy as np
import pandas as pd

from recogflow.config.choices import LOG_FORMATS
from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.mst.rows import INPUT_PREFIX, OTHER
from recogflow.io.patterns import get_natural_sort_key
from recogflow.scoring.built_ids import describe_collisions
from recogflow.scoring.duplicates import find_doubled_rows
from recogflow.scoring.restarts import find_restarts
from recogflow.scoring.sequences import parse_columns
from recogflow.tasks import OLD_NEW, OLD_SIMILAR_NEW

# This many consecutive equal RTs mark a copy, and this many surplus trials another run.
MIN_REPEAT_LENGTH = 10
# The id that the online MST assigns when it is given none.
FALLBACK_ID = "1234"


def identify_runs(rows: pd.DataFrame, config: IngestConfig, *, is_log: bool) -> pd.DataFrame:
    """Number the runs of `resolve_ids`'s ``rows``.

    Returns
    -------
    pandas.DataFrame
        With ``run_id``; ``attempt_id``, which the blocks of one attempt share, among the attempts
        of one ``attempt_scope``; ``evidence`` of a restart; and ``is_doubled`` for a surplus row.
    """
    group_keys = ["file", "run_id"] if is_log else ["file", "participant", "visit"]
    groups = rows.groupby(group_keys, sort=False).ngroup().to_numpy()
    order = np.argsort(groups, kind="stable")
    order = order[~rows["stimulus"].isin(["", OTHER]).to_numpy()[order]]
    scored = rows.take(order)
    columns = list(parse_columns(scored, groups[order], config.columns.rt))
    is_doubled, is_block_start = np.zeros((2, len(rows)), bool)
    evidence = np.full(len(rows), "", object)
    if "duplicate_rows" not in config.allow:
        is_doubled[order] = find_doubled_rows(scored, groups[order], columns)
    if is_log:
        run_columns = {"run_id": groups, "attempt_id": groups, "attempt_scope": rows["run"]}
        return rows.assign(**run_columns, evidence=evidence, is_doubled=is_doubled)
    factors = [factor.column or str(name) for name, factor in config.factors.items()]
    evidence[order], is_block_start[order] = find_restarts(scored, groups[order], columns, factors)
    restart_counts = pd.Series(evidence != "", rows.index).groupby(groups).cumsum()
    keys = rows.groupby([groups, restart_counts, "run"], sort=False).ngroup()
    is_start = _find_recurring_ids(keys, rows["file"]).to_numpy(copy=True)
    numbers, rts = rows["trial"].to_numpy(float, copy=True), rows["rt"].to_numpy(float)
    run_ids, split_counts, run_count = np.zeros(len(rows), int), np.zeros(len(rows), int), 0
    for indices in keys.groupby(keys).indices.values():
        if is_block_start[indices[1:]].any() and pd.Series(numbers[indices]).duplicated().any():
            block_size = np.fmax.reduce(numbers[indices]) - np.fmin.reduce(numbers[indices]) + 1
            numbers[indices] += block_size * is_block_start[indices].cumsum()
        starts = _find_repeats(numbers[indices], rts[indices], is_start[indices])
        split_counts[indices] = starts.cumsum()
        run_ids[indices] = run_count + split_counts[indices]
        run_count += 1 + starts.sum()
    # A restart repeats all of a file's blocks, so they are kept or dropped together.
    has_restart = restart_counts.groupby(groups).transform("max") > 0
    scopes = rows["run"].mask(has_restart, rows["path_run"].fillna(""))
    attempts = pd.Series(run_ids, rows.index).groupby(
        [groups, restart_counts, split_counts, scopes]
    )
    return rows.assign(
        run_id=run_ids,
        attempt_id=attempts.transform("min"),
        attempt_scope=scopes,
        trial=numbers,
        evidence=evidence,
        is_doubled=is_doubled,
    )


def _find_recurring_ids(keys: pd.Series, files: pd.Series) -> pd.Series:
    """Mark where a key recurs with surplus trials, in files whose keys are mostly contiguous."""
    is_start = keys != keys.shift()
    sizes = keys.groupby(keys).size()
    contiguous = sizes.where(is_start.groupby(keys).sum() == 1).groupby(files.groupby(keys).first())
    is_long = sizes >= contiguous.transform("median") + MIN_REPEAT_LENGTH
    is_long &= 2 * contiguous.transform("count") >= contiguous.transform("size")
    return is_start & keys.duplicated() & is_long.to_numpy()[keys]


def _find_repeats(numbers: np.ndarray, rts: np.ndarray, is_start: np.ndarray) -> np.ndarray:
    """Mark where a trial number recurs. Without numbers, add copies' first rows to ``is_start``."""
    if len(set(numbers[~np.isnan(numbers)].tolist())) > 1:
        seen: set[float] = set()
        for index, number in enumerate(numbers.tolist()):
            is_start[index] = is_repeated = number in seen
            if is_repeated:
                seen.clear()
            seen.add(number)
        return is_start
    answered = np.flatnonzero(rts > 0)
    rts, length = rts[answered], MIN_REPEAT_LENGTH
    # A regular series of RTs was made up, and may recur.
    if len(set(rts[:length])) == length and len(set(np.diff(rts[:length]).round(6))) > 3:
        for index in np.flatnonzero(rts == rts[0])[1:]:
            if np.array_equal(rts[index : index + length], rts[:length]):
                is_start[answered[index] - answered[0]] = True
    return is_start


def tabulate_runs(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each run's first row, with its ``trial_count`` and ``location``, by ``run_id``."""
    runs = rows.loc[~rows["run_id"].duplicated(), ~rows.columns.str.startswith(INPUT_PREFIX)]
    runs = runs.set_index("run_id").sort_index()
    runs = runs.astype(dict.fromkeys(["is_aborted", "is_two_choice", "is_unterminated"], bool))
    runs["trial_count"] = (rows["stimulus"] != "").groupby(rows["run_id"]).sum()
    runs["location"] = runs["file"].astype(str) + ", row " + runs["line"].astype(str)
    runs["is_unterminated"] &= runs.index.isin(rows["run_id"][~rows["file"].duplicated("last")])
    # Early versions of the online MST log no summary at all, or none with two choices.
    kinds = [runs["variant"], runs["is_two_choice"]]
    expects_summary = runs["has_summary"].eq(True).groupby(kinds).transform("any")
    runs["is_aborted"] |= runs["has_summary"].eq(False) & expects_summary
    return runs


def select_runs(runs: pd.DataFrame, config: IngestConfig, errors: list[str]) -> pd.DataFrame:
    """Apply ``aborted_runs`` and ``repeated_runs``, and append what they leave open to ``errors``.

    ``runs`` is the table of `tabulate_runs` with each participant's ``excluded``. The result has
    each run's ``excluded``, ``attempt`` and ``session``.
    """
    runs = runs.assign(attempt="")
    is_empty = runs["trial_count"] == 0
    # The empty runs of a participant who has test trials are false starts.
    is_false_start = is_empty & runs["participant"].isin(runs["participant"][~is_empty])
    is_candidate = (runs["excluded"] == "") & ~is_false_start
    is_other_task = is_candidate & ~is_empty & (config.format in LOG_FORMATS)
    is_other_task &= runs["is_two_choice"] != (config.task_spec is OLD_NEW)
    runs.loc[is_other_task, "excluded"] = "other task's run"
    is_candidate &= ~is_other_task
    is_mixed = bool((is_candidate & ~is_empty).any())
    if is_other_task.any() and (config.other_task_runs == "stop" or not is_mixed):
        errors.append(_describe_other_task(runs[is_other_task], is_mixed=is_mixed))
    is_aborted = is_candidate & (runs["is_aborted"] | is_empty) & (config.aborted_runs != "keep")
    runs.loc[is_aborted, "excluded"] = "aborted run"
    errors += (
        f"{run.location}: the test of {run.participant!r} was aborted, or the file cut short, "
        f"after {run.trial_count} trials. Set `aborted_runs` to drop or keep."
        + ("" if run.trial_count else " Or its task is not one that this `format` knows.")
        for run in runs[is_aborted & (config.aborted_runs == "stop")].itertuples()
    )

    keys = ["participant", "session", "attempt_scope"]
    attempts = runs.assign(session=_derive_sessions(runs, config))[is_candidate & ~is_aborted]
    attempts["number"] = attempts.groupby(keys)["attempt_id"].rank("dense").astype(int)
    counts = attempts.groupby(keys)["number"].transform("max")
    runs.loc[attempts.index, "attempt"] = attempts["number"].astype(str)
    if config.repeated_runs in ("first", "last"):
        is_repeated = attempts["number"] != (1 if config.repeated_runs == "first" else counts)
        runs.loc[attempts.index[is_repeated], "excluded"] = "repeated run"
    elif config.repeated_runs == "stop" and counts.gt(1).any():
        repeats = attempts[counts > 1].assign(scope=attempts.groupby(keys).ngroup())
        collisions = describe_collisions(repeats, list(runs["file"].unique()), config)
        errors.append(collisions or _describe_repeats(repeats, keys))
    return runs.assign(session=_derive_sessions(runs, config))


def _describe_other_task(runs: pd.DataFrame, *, is_mixed: bool) -> str:
    """Describe all ``runs`` whose number of responses is not that of the config's task."""
    is_two_choice = runs["is_two_choice"].iloc[0]
    kind, task = ("two-choice", OLD_NEW) if is_two_choice else ("three-choice", OLD_SIMILAR_NEW)
    return (
        "; ".join(runs["location"][:5])
        + f" and {len(runs) - 5} more runs" * (len(runs) > 5)
        + f": this is the {kind} MST. To analyse it, set `task: {task.name}`."
        + " The files hold both tasks, so set `other_task_runs: drop` to keep only `task`."
        * is_mixed
    )


def _derive_sessions(runs: pd.DataFrame, config: IngestConfig) -> pd.Series:
    """Join the visit, the variant if there are several, and the attempt if the config asks."""
    sessions = runs["visit"].astype(str)
    if runs["variant"][runs["trial_count"] > 0].nunique() > 1:
        sessions = (sessions + " " + runs["variant"].astype(str)).str.strip()
    if config.repeated_runs == "sessions":
        sessions = (sessions + " " + runs["attempt"]).str.strip()
    return sessions


def _describe_repeats(attempts: pd.DataFrame, keys: list[str]) -> str:
    """Describe the first participant's attempts, and name the other participants."""
    id, *other_ids = attempts["participant"].unique()
    runs = attempts[(attempts[keys] == attempts[keys].iloc[0]).all(axis=1)]
    runs = runs.groupby("number").agg(
        {"location": "first", "trial_count": "sum", "evidence": "first"}
    )
    locations = (f"{run.location} ({run.trial_count} trials)" for run in runs[:5].itertuples())
    return (
        f"{'; '.join(locations)}: {len(runs)} runs have the id {format_values([id])}"
        + "".join(f", since {evidence}" for evidence in runs["evidence"][1:2] if evidence)
        + f". The ids {format_values(other_ids, 10)} have several too" * bool(other_ids)
        + ". Set `repeated_runs` to first, last (in this order), sessions or join; or tell them "
        "apart with `columns.session`, `columns.run`, or {session} or {run} in `trials`. "
        "If they are different participants, build their ids with `participant_id`."
    ) + (FALLBACK_ID in (id, *other_ids)) * (
        f" The online MST gives this id to everyone when it is told none ({FALLBACK_ID}): if these "
        "are different people, save each in a file of their own and put {participant} in `trials`."
    )


def order_trials(rows: pd.DataFrame, runs: pd.DataFrame, config: IngestConfig) -> pd.DataFrame:
    """Return the trials in presentation order, with their runs' columns from `select_runs`.

    ``session`` is "" throughout if the study has only one.
    """
    analysed = runs[(runs["excluded"] == "") & (runs["trial_count"] > 0)]
    is_declared = config.columns.session is not None or "{session}" in (config.trials or "")
    # E-Prime and Builder always write a session, which labs also use for counterbalancing.
    if config.format == "table" and not is_declared:
        has_sessions = analysed.groupby("participant")["session"].nunique().max() > 1
    else:
        has_sessions = analysed["session"].nunique() > 1
    runs = runs if has_sessions else runs.assign(session="")
    keys = runs[["participant", "session", "path_run"]].fillna("").map(get_natural_sort_key)
    ranks = np.argsort(sorted(runs.index, key=keys.to_numpy().tolist().__getitem__))
    run_ids, numbers = rows["run_id"].to_numpy(), rows["trial"].astype(float)
    is_unnumbered = numbers.isna().groupby(run_ids).transform("any")
    order = np.lexsort([numbers.mask(is_unnumbered, 0), ranks[run_ids]])
    order = order[rows["stimulus"].to_numpy()[order] != ""]
    run_columns = runs[["session", "attempt", "excluded"]].take(run_ids[order])
    return rows.take(order).reset_index(drop=True).join(run_columns.reset_index(drop=True))
