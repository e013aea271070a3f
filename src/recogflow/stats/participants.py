"""The wide table with one row per participant, for R, SPSS or a spreadsheet."""

from collections.abc import Mapping, Sequence

import pandas as pd

from recogflow.design.level_order import apply_level_order
from recogflow.design.sessions import iterate_sessions
from recogflow.io.mst.columns import PARTICIPANT_COLUMNS, SESSION_KEY_COLUMNS
from recogflow.models.lba.columns import get_posterior_means
from recogflow.stats.sample import StudyTables
from recogflow.tasks import BIN_SUMMARIES, DETECTION_SCORES

# The columns of quality.tsv that are exported.
_QUALITY_PATTERN = "^(n_shown|share_missed|.*_with_misses|flag_.*)$"
# They follow the models' columns of every session, which keep their positions.
_TRAILING_COLUMNS = {*(s.name for s in DETECTION_SCORES), *BIN_SUMMARIES, "rec_with_misses"}


def build_participant_table(
    study: StudyTables,
    model_tables: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
    session_levels: Sequence[str] = (),
) -> pd.DataFrame:
    """Join every participant's covariates, scores, quality flags and posterior means.

    Parameters
    ----------
    model_tables
        Each model's estimates.tsv and fits.tsv, by its name.
    session_levels
        The declared order of the sessions, if any.

    Returns
    -------
    pandas.DataFrame
        A model's columns are ``<model>_<parameter>``, empty where the fit did not converge. With
        sessions, all columns but the covariates repeat as ``<column>.<session>``. A covariate
        whose name collides with another column is renamed ``<name>_given``.
    """
    quality = study.quality.set_index(SESSION_KEY_COLUMNS).filter(regex=_QUALITY_PATTERN)
    parts = [study.behaviour.set_index(SESSION_KEY_COLUMNS), quality]
    for model, (estimates, fits) in model_tables.items():
        converged = fits.set_index(SESSION_KEY_COLUMNS)[["converged"]]
        parts += [t.add_prefix(f"{model}_") for t in (converged, get_posterior_means(estimates))]
    long = pd.concat(map(_convert_integers, parts), axis=1).drop(columns="source", errors="ignore")
    trailing = {*_TRAILING_COLUMNS, "as_published", *(f"{model}_lapse" for model in model_tables)}
    is_trailing = long.columns.isin(trailing)
    ordered = apply_level_order(long.reset_index("session"), {"session": session_levels})
    sessions = [
        rows[names].add_suffix(f".{session}" if session else "")
        for names in (long.columns[~is_trailing], long.columns[is_trailing])
        for session, rows in iterate_sessions(ordered)
    ]
    results = pd.concat(sessions or [long.droplevel("session")], axis=1)

    table = study.participants.drop(columns="source", errors="ignore")
    reserved = {*results.columns, "source"}
    if not table["group"].eq(study.groups).all() and table["group"].ne("").any():
        table = table.rename(columns={"group": _find_unused_name("group", {*table, *reserved})})
    table = table.assign(group=study.groups)
    new_names = {name: _find_unused_name(name, {*table, *reserved}) for name in reserved}
    table = table.rename(columns=new_names)
    table = table[[*PARTICIPANT_COLUMNS, *table.columns.drop(list(PARTICIPANT_COLUMNS))]]
    return _convert_integers(table).join(results, "participant")


def _convert_integers(table: pd.DataFrame) -> pd.DataFrame:
    """Use nullable integers, so that a join keeps counts integral and booleans are 1 or 0."""
    return table.astype(dict.fromkeys(table.select_dtypes(["bool", "boolean", "integer"]), "Int64"))


def _find_unused_name(name: str, used_names: set[str]) -> str:
    while name in used_names:
        name += "_given"
    return name
