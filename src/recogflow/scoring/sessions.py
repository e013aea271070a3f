"""Tabulate a study's sessions and excluded runs."""

import numpy as np
import pandas as pd

from recogflow.io.mst.columns import SESSION_COLUMNS, SESSION_KEY_COLUMNS
from recogflow.io.mst.rows import Appearance
from recogflow.io.patterns import get_natural_sort_key


def tabulate_sessions(
    trials: pd.DataFrame, runs: pd.DataFrame, absences: pd.DataFrame, empty_files: list[Appearance]
) -> pd.DataFrame:
    """Build sessions.tsv.

    Parameters
    ----------
    trials, runs, absences
        The results of `clean_trials`, `select_runs` and `resolve_ids`.
    empty_files
        Each gets a row, with no participant if its path names none.
    """
    # The runs of a session share a row, unless they were excluded as aborted or repeated.
    dropped_run_ids = runs.index[runs["excluded"].str.endswith(" run")]
    is_dropped = trials["run_id"].isin(dropped_run_ids)
    trials = trials[[*SESSION_KEY_COLUMNS, "excluded", "file"]].assign(
        dropped_run_id=trials["run_id"].where(is_dropped, -1),
        is_kept=trials["excluded"] == "",
        **{column: trials[column].where(is_dropped, "") for column in ("run", "attempt")},
    )
    table = trials.groupby([*SESSION_KEY_COLUMNS, "dropped_run_id"], sort=False).agg(
        n_trials=("is_kept", "sum"),
        n_shown=("is_kept", "size"),
        **{column: (column, "first") for column in ("excluded", "run", "attempt", "file")},
    )
    table = table.reset_index()
    table["excluded"] = table["excluded"].where(table["n_trials"] == 0, "")

    empty_runs = runs[(runs["trial_count"] == 0) & (runs["excluded"] != "")]
    # A file without trials is a lost session or run only if others have that session and run.
    keys = set(zip(runs["visit"], runs["path_run"].fillna(""), strict=True))
    is_expected = [key in keys for key in zip(absences["visit"], absences["run"], strict=True)]
    absences = absences[
        ~absences["participant"].isin(runs["participant"]) | np.array(is_expected, bool)
    ]
    absences = absences.assign(session=absences["visit"], excluded=absences["reason"], attempt="")
    files = pd.DataFrame(empty_files, columns=Appearance._fields, dtype=object)
    files = files[~files["file"].isin(absences["file"])].rename(columns={"reason": "excluded"})
    empty = pd.concat([empty_runs, absences, files.assign(attempt="")]).assign(
        n_trials=0, n_shown=0
    )
    if table["session"].eq("").all():
        empty["session"] = ""
    table = pd.concat([part[list(SESSION_COLUMNS)] for part in (table, empty)], ignore_index=True)
    sort_keys = table[SESSION_KEY_COLUMNS].map(get_natural_sort_key).to_numpy().tolist()
    table = table.take(sorted(table.index, key=sort_keys.__getitem__))
    return table.reset_index(drop=True).astype(SESSION_COLUMNS)
