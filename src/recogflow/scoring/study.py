"""`StudyData`, and the pipeline that builds it: read, label, identify runs, validate, clean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import InputError
from recogflow.io.files import TableSource
from recogflow.io.mst.columns import RUN_COLUMNS, TRIAL_COLUMNS
from recogflow.io.mst.readers import READERS, check_paths, read_rows
from recogflow.io.mst.rows import EMPTY_FILE, INPUT_PREFIX, Appearance
from recogflow.io.participants import read_participants
from recogflow.scoring import validation
from recogflow.scoring.bin_assignment import assign_lure_bins
from recogflow.scoring.built_ids import build_ids
from recogflow.scoring.cleaning import clean_trials, exclude_participants
from recogflow.scoring.duplicates import check_copies, describe_doubled_rows
from recogflow.scoring.factors import resolve_participant_factors, resolve_sessions
from recogflow.scoring.identity import check_path_ids, list_participants, resolve_ids
from recogflow.scoring.items import resolve_items
from recogflow.scoring.label_checks import check_labels, label_first_showings
from recogflow.scoring.labelling import label_rows
from recogflow.scoring.response_times import check_scored_rts, convert_rts
from recogflow.scoring.runs import identify_runs, order_trials, select_runs, tabulate_runs
from recogflow.scoring.sessions import tabulate_sessions
from recogflow.scoring.trial_levels import Factor, fill_groups, resolve_factors
from recogflow.tasks import TaskSpec


@dataclass(frozen=True)
class StudyData:
    """A validated and cleaned MST study.

    Attributes
    ----------
    task
        The stimulus types, responses and scores.
    trials
        trials.tsv: `TRIAL_COLUMNS`, ``source``, `RUN_COLUMNS`, ``item`` ("" if the data name none),
        then the input's columns as text.
    participants
        people.tsv: `PARTICIPANT_COLUMNS`, then covariates.
    source
        "real", "reconstructed" or "simulated".
    input_files
        The paths that were read.
    sessions
        sessions.tsv: `SESSION_COLUMNS`.
    factors, trial_levels
        factors.tsv and trial_levels.tsv: see `resolve_factors`.
    """

    task: TaskSpec
    trials: pd.DataFrame
    participants: pd.DataFrame
    source: str
    input_files: tuple[str, ...]
    sessions: pd.DataFrame
    factors: dict[str, Factor]
    trial_levels: pd.DataFrame


def load_study_data(
    config: IngestConfig,
    trials: Sequence[str] | pd.DataFrame,
    participants: TableSource | None = None,
    *,
    absent_ids: Mapping[str, str] | None = None,
) -> StudyData:
    """Read, validate and clean a study.

    Parameters
    ----------
    trials
        The files that match ``config.trials``, or a DataFrame.
    participants
        The participants table. By default, the file ``config.participants`` if that is set.
    absent_ids
        Participants who have no trial file, each with the directory that names them.

    Raises
    ------
    InputError
        With every error found, each with its file, row and fix.
    """
    participants = (config.participants or None) if participants is None else participants
    sources = [trials] if isinstance(trials, pd.DataFrame) else trials
    is_log = bool(READERS[config.format].log_signature)
    errors = [] if isinstance(trials, pd.DataFrame) else list(check_paths(trials, config))
    rows, appearances = read_rows([] if errors else sources, config, errors)
    empty_files = [appearance for appearance in appearances if appearance.reason == EMPTY_FILE]
    appearances = [appearance for appearance in appearances if appearance.participant]
    for id, directory in (absent_ids or {}).items():
        appearances.append(Appearance(id, "", "", directory, "no trial file"))
    rows, appearances = build_ids(rows, appearances, config, errors, is_log=is_log)
    table, trial_ids = None, set(rows["path_participant"].fillna(rows["participant"]).unique())
    try:
        table = None if participants is None else read_participants(participants, config, trial_ids)
    except InputError as error:
        errors += error.problems
    if not is_log and len(rows):
        rows = label_rows(rows, table, config, errors)
    # After a read error, missing ids and responses may be only its consequences.
    is_complete = not errors
    rows = convert_rts(rows, config, is_log=is_log)
    rows = resolve_sessions(rows, config, errors)
    has_table = table is not None or participants is None
    errors += check_path_ids(rows, config, is_log=is_log)
    rows, absences = resolve_ids(rows, appearances, table, config, errors)
    rows = identify_runs(rows, config, is_log=is_log)
    runs = tabulate_runs(rows)
    table, id_errors = list_participants(runs, absences, table, config)
    errors += id_errors if is_complete else []
    table = resolve_participant_factors(table, config, errors) if has_table else table
    runs = select_runs(runs.join(table["excluded"], on="participant"), config, errors)

    included_runs = runs[runs["excluded"] == ""]
    errors += describe_doubled_rows(
        rows[rows["is_doubled"] & rows["run_id"].isin(included_runs.index)]
    )
    errors += check_copies(rows, included_runs, config)
    errors += validation.check_truncation(included_runs)
    errors += validation.check_response_times(rows, included_runs, config, is_log=is_log)
    if is_complete and not is_log and len(rows):
        rows = label_first_showings(rows, table, config, errors)
        errors += validation.check_responses(rows, included_runs, config)
        # First, since practice or a study phase also looks like a repeated run.
        errors[:0] = check_labels(rows, included_runs, table, config)
    if not errors and not runs["trial_count"].any():
        errors.append(
            "trials: the files hold no test trials. "
            "Check `trials`, `format`, `columns.stimulus` and `where`."
            + f" These are empty: {', '.join(a.file for a in empty_files[:5])}."
            * bool(empty_files)
        )
    if not errors:
        rows = order_trials(rows, runs, config)
        rows = assign_lure_bins(rows.assign(item=resolve_items(rows, config)), config, errors)
        errors += check_scored_rts(rows, config, is_log=is_log)
    if errors:
        heading = f"The study '{config.name}' has problems:"
        raise InputError(heading, *validation.condense_errors(errors))

    cleaned = clean_trials(rows, config)
    sessions = tabulate_sessions(cleaned, runs, absences, empty_files)
    table = exclude_participants(table, cleaned)
    if table["excluded"].ne("").all():
        counts = (f"{reason}: {n}" for reason, n in table["excluded"].value_counts().items())
        raise InputError(
            f"The study '{config.name}' has nobody left: {'; '.join(counts)}. "
            "Check `columns`, `stimuli`, `responses`, `min_trials` and the exclusions."
        )
    design = resolve_factors(cleaned, table, config)
    if not config.groups.dump_keys():
        table = fill_groups(table, cleaned, *design)
    cleaned = _select_columns(cleaned, config.source)
    inputs = [*sources, participants, *config.lure_bin_paths]
    paths = (s for s in inputs if not isinstance(s, pd.DataFrame | None))
    return StudyData(
        config.task_spec, cleaned, table, config.source, tuple(map(str, paths)), sessions, *design
    )


def _select_columns(trials: pd.DataFrame, source: str) -> pd.DataFrame:
    """An input column keeps `INPUT_PREFIX` only if its name could otherwise be another's."""
    columns = TRIAL_COLUMNS | {"source": str} | RUN_COLUMNS
    # Last, so that the released columns keep their positions.
    columns["rt_excluded"] = columns.pop("rt_excluded")
    columns["item"] = str
    cells = trials.loc[:, trials.columns.str.startswith(INPUT_PREFIX)].fillna("")
    names = cells.columns.str.removeprefix(INPUT_PREFIX)
    is_ambiguous = names.isin(columns) | names.str.startswith(INPUT_PREFIX)
    cells.columns = cells.columns.where(is_ambiguous, names)
    return pd.concat([trials.assign(source=source)[list(columns)].astype(columns), cells], axis=1)
