"""Join scans to behaviour by participant id, and collect each session's measures and covariates."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from recogflow.connectivity.sample import Sample
from recogflow.design.sessions import iterate_sessions
from recogflow.errors import InputError, format_values
from recogflow.io.covariates import MAX_LEVEL_COUNT, NUMBER_WITH_UNIT, list_suspected_codes
from recogflow.io.ids import group_similar_ids
from recogflow.io.mst.columns import PARTICIPANT_COLUMNS, SESSION_KEY_COLUMNS
from recogflow.io.participants import resolve_participant_id
from recogflow.io.sheet import normalize_header
from recogflow.io.tables import read_table

# In people.tsv, these keep the analysed columns from colliding with the others.
MEASURE_PREFIX, COVARIATE_PREFIX = "measure: ", "covariate: "


def read_participants_as_text(path: str) -> pd.DataFrame:
    """Read a study's people.tsv with the user's columns as text, so that site 01 stays a code."""
    columns = read_table(path, PARTICIPANT_COLUMNS).columns
    return read_table(path, dict.fromkeys(columns, str) | PARTICIPANT_COLUMNS)


def read_visits(path: str) -> pd.DataFrame:
    """Read the ``visit`` of each participant and session from the kept trials of a trials.tsv."""
    columns = dict.fromkeys([*SESSION_KEY_COLUMNS, "visit", "excluded"], str)
    trials = read_table(path, columns, only_declared=True)
    return trials[trials["excluded"] == ""].drop_duplicates()


def select_first_session(
    participants: pd.DataFrame, behaviour: pd.DataFrame, measures: Sequence[str]
) -> pd.DataFrame:
    """Select the ``measures`` of each participant's first session, indexed by id."""
    table = behaviour.merge(participants, on="participant", suffixes=("", ".file"))
    table = table.drop_duplicates("participant")
    return _select_columns(table, measures, (), ()).set_axis(table["participant"])


def join_scans(
    participants: pd.DataFrame,
    behaviour: pd.DataFrame,
    scans: pd.DataFrame,
    measures: Sequence[str],
    covariates: Sequence[str],
    categorical: Sequence[str] = (),
    joins_similar_ids: bool = True,
    visits: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Outer-join sessions and scans. A scan with no session applies to all of a participant's.

    Parameters
    ----------
    participants, behaviour, scans
        The study's people.tsv, its scores with a row for each session, and scans.tsv.
    measures, covariates
        Columns of any of those tables. Categorical covariates are one-hot encoded.
    categorical
        The columns that are categorical as covariates even if they hold numbers.
    joins_similar_ids
        Whether the scan of `01` belongs to the participant `1`, where that is unambiguous.
    visits
        The result of `read_visits`. It matches scans to a study's only session, which has no name.

    Returns
    -------
    DataFrame
        connectivity/people.tsv. ``scan`` is the index in the stack, and ``left_out`` is the reason
        why a row is not analysed.
    """
    ids = set(participants["participant"])
    scan_ids = [resolve_participant_id(name, ids) for name in scans["participant"]]
    groups = group_similar_ids([*ids, *scan_ids]) if joins_similar_ids else []
    # Two spellings are one participant if one has only a scan, and the other has none.
    pairs = (group for group in groups if len(group) == 2 and group[0] not in scan_ids)
    spellings = {scan_id: id for id, scan_id in pairs if id in ids and scan_id not in ids}
    scans = scans.assign(participant=[spellings.get(name, name) for name in scan_ids])
    keys = _normalize_keys(scans)
    if duplicates := format_values(scans["files"][pd.Index(keys).duplicated(keep=False)]):
        raise InputError(f"{duplicates}: these are scans of one participant. Keep one of each.")
    table = behaviour.merge(participants, on="participant", suffixes=("", ".file"))
    indices = _match_scans(table, keys, visits)
    matched = scans.reindex(indices).reset_index(drop=True)
    left_out = matched["problem"].fillna("no scan")
    if (left_out != "").all():
        raise InputError(
            "No participant has both behaviour and a usable scan. "
            f"With behaviour: {format_sessions(behaviour)}. With scans: {format_sessions(scans)}. "
            f"Reasons: {format_values(left_out.unique())}. Check `files` under `connectivity`. "
            "To use one session's scans, write its label in place of {session}."
        )

    table = table.join(matched.select_dtypes("number"), rsuffix=".scan")
    values = _select_columns(table, measures, covariates, categorical)
    lacks = values.isna().apply(lambda row: "; ".join(row.index[row]), axis=1)
    joined = table[SESSION_KEY_COLUMNS].assign(left_out=left_out, lacks=lacks, scan=indices)
    joined = joined.join(values.drop(columns=list(covariates)).add_prefix(MEASURE_PREFIX))
    for name in covariates:
        coded = pd.get_dummies(values[[name]], prefix_sep=" = ", dtype=float)
        joined = joined.join(coded.where(values[name].notna(), axis=0).add_prefix(COVARIATE_PREFIX))

    unmatched = scans[~scans.index.isin(indices)]
    excluded = participants[participants["excluded"] != ""].set_index("participant")["excluded"]
    reasons = unmatched["participant"].map("excluded: " + excluded).fillna("no behaviour")
    reasons = unmatched["problem"].mask(unmatched["problem"] == "", reasons)
    unmatched = unmatched[SESSION_KEY_COLUMNS].assign(left_out=reasons, scan=unmatched.index)
    return pd.concat([joined, unmatched], ignore_index=True).astype({"scan": "Int64"})


def select_measures(joined: pd.DataFrame, score: str, means: pd.DataFrame | None) -> pd.DataFrame:
    """Select the measures for the rows of ``joined``: the study's, or a model's and ``score``.

    ``means`` holds the model's posterior means, indexed by participant and session. ``score``
    comes last, so that each row of a figure's panels holds one block of parameters.
    """
    measures = _select_prefixed(joined, MEASURE_PREFIX)
    if means is None:
        return measures
    parameters = joined[SESSION_KEY_COLUMNS].join(means, on=SESSION_KEY_COLUMNS)
    return parameters[means.columns].join(measures[score])


def load_samples(
    stack_path: str, regions: Sequence[str], joined: pd.DataFrame, measures: pd.DataFrame
) -> list[Sample]:
    """Load the edges among ``regions`` for each session's analysed participants.

    Participants are sorted by id, so that the permutations do not depend on the order of files.

    Parameters
    ----------
    joined, measures
        The results of `join_scans` and `select_measures`.
    """
    with np.load(stack_path) as stack:
        z, indices = stack["z"], pd.Index(stack["regions"]).get_indexer(regions)
    a, b = np.triu_indices(len(regions), 1)
    names = pd.Categorical(list(regions), list(regions))
    edges, samples = pd.DataFrame({"region_a": names[a], "region_b": names[b]}), []
    for session, rows in iterate_sessions(joined[joined["left_out"] == ""]):
        rows = rows.sort_values("participant")
        values = z[rows["scan"].to_numpy(int), indices[a, None], indices[b, None]]
        covariates = _select_prefixed(rows, COVARIATE_PREFIX).to_numpy(float)
        samples.append(Sample(session, edges, values, measures.loc[rows.index], covariates))
    return samples


def format_sessions(table: pd.DataFrame) -> str:
    """List the participants and sessions of a table's rows, for a message."""
    keys = zip(table["participant"], table["session"], strict=True)
    return format_values((f"{name} ({session})" if session else name for name, session in keys), 12)


def _select_prefixed(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    return table.filter(regex=f"^{prefix}").rename(columns=lambda name: name.removeprefix(prefix))


def _match_scans(
    table: pd.DataFrame, scan_keys: list[tuple[str, str]], visits: pd.DataFrame | None
) -> list[int | None]:
    """Return each row's index in ``scan_keys``: its session's scan, or else one with no session."""
    if table["session"].eq("").all():
        labels = set() if visits is None else set(map(_normalize_session, visits["visit"]))
        # With no label in the behaviour, the scans' only session is the study's.
        labels = labels - {""} or {session for _, session in scan_keys}
        if len(labels) == 1:
            table = table.assign(session=labels.pop())
    index_by_key = {key: index for index, key in enumerate(scan_keys)}
    return [index_by_key.get(k, index_by_key.get((k[0], ""))) for k in _normalize_keys(table)]


def _normalize_keys(table: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(table["participant"], map(_normalize_session, table["session"]), strict=True))


def _normalize_session(session: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", normalize_header(session).removeprefix("ses-"))


def _select_columns(
    table: pd.DataFrame,
    measures: Sequence[str],
    covariates: Sequence[str],
    categorical: Sequence[str],
) -> pd.DataFrame:
    """Select columns, ignoring case. A covariate is categorical if it is all text or has codes."""
    available = table.columns.drop([*SESSION_KEY_COLUMNS, "excluded"])
    name_by_key = {normalize_header(name): name for name in reversed(available)}
    columns, errors = {}, []
    for name in dict.fromkeys([*measures, *covariates]):
        if normalize_header(name) not in name_by_key:
            listed = format_values(reversed(name_by_key.values()), 40)
            errors.append(f"`connectivity` names the column '{name}', but there are {listed}.")
            continue
        column = table[name_by_key[normalize_header(name)]].replace("", np.nan)
        errors += list_suspected_codes(table, str(column.name))
        numbers = pd.to_numeric(column, errors="coerce").astype(float)
        texts = column[column.notna() & ~np.isfinite(numbers)]
        # `group` holds labels even if they are digits.
        is_declared = normalize_header(name) in map(normalize_header, ["group", *categorical])
        has_codes = name in covariates and (
            is_declared or column.astype(str).str.match(r"0\d").any()
        )
        has_units = texts[texts.astype(str).str.match(NUMBER_WITH_UNIT)].nunique() > MAX_LEVEL_COUNT
        is_mixed = (numbers.notna().any() or has_units) and not has_codes
        is_numeric = texts.empty and not has_codes
        columns[name] = numbers if is_numeric else column
        if column.isna().all():
            errors.append(f"`connectivity` names the column '{name}', which is empty.")
        elif not is_numeric and (name in measures or is_mixed):
            errors.append(
                f"The column '{name}' has {format_values(texts.unique())} where `connectivity` "
                "needs numbers. Correct the participants file."
                + f" If these are categories, set `column_types: {{{column.name}: text}}`."
                * (name in covariates)
            )
    if errors:
        raise InputError(*errors)
    return pd.DataFrame(columns, index=table.index)
