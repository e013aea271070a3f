"""Decide whose each trial is, and list everyone who appears in a study's inputs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.ids import Tokens, find_id_suffix, group_similar_ids, locate_id, tokenize_id
from recogflow.io.labels import normalize_label
from recogflow.io.mst.rows import ID_COLUMNS, INPUT_PREFIX, Appearance
from recogflow.io.participants import merge_participants, resolve_participant_id
from recogflow.io.sheet import normalize_header
from recogflow.scoring.built_ids import ORIGINAL_PREFIX

# Normalized headers of the columns that usually hold an id.
_ID_HEADER = re.compile(r"(participant|subject|subj|sub|pp|p|s)?(id|nr|no|num|number|code)?")


def check_path_ids(rows: pd.DataFrame, config: IngestConfig, *, is_log: bool) -> Iterator[str]:
    """Yield an error for the files whose contents and name give different ids."""
    is_skipped = config.columns.ignores_participant or "id_mismatch" in config.allow
    if is_skipped or not config.uses_original_id:
        return
    built_ids = rows["path_participant"].fillna(rows["participant"])
    if ORIGINAL_PREFIX + "participant" in rows:
        names = ("participant", "path_participant")
        rows = rows.assign(**{name: rows[ORIGINAL_PREFIX + name] for name in names})
    ids = _select_file_ids(rows, "participant")
    fix = "Set `columns: {participant: null}` to use the names"
    if rows["path_participant"].isna().all():
        conflicts = _find_name_conflicts(ids)
        fix = "Put {participant} in `trials` and set `columns: {participant: null}` to use the "
        fix += "names, or set `allow: [id_mismatch]` to use the files' ids"
    elif is_log:
        # {participant} corrects a log's id, unless that id is another participant's.
        conflicts = _find_path_conflicts(ids)
        path_ids = set(map(tokenize_id, ids["path_participant"]))
        conflicts = conflicts.loc[[tokenize_id(id) in path_ids for id in conflicts["id"]]]
    else:
        conflicts = pd.concat([_find_path_conflicts(ids), *_find_undeclared_conflicts(rows)])
        fix += ", or replace {participant} in `trials` by * to use the files' ids"
    conflicts = conflicts[~built_ids[conflicts.index].isin(config.exclude_ids).to_numpy()]
    if len(conflicts := conflicts.drop_duplicates("file")):
        first, *others = conflicts.itertuples()
        more = format_values([f"{Path(o.file).name} ({o.id})" for o in others], 10)
        yield (
            f"{first.file}, row {first.line}: the id {format_values([first.id])} is not the one in "
            f"the file's name{f', and likewise in {more}' * bool(more)}. {fix}; or remove a copy."
        )


def _select_file_ids(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the first row of each file and nonempty ``id``."""
    ids = rows[["file", "line", "path_participant"]].assign(id=rows[column].fillna(""))
    return ids[ids["id"] != ""].drop_duplicates(["file", "id"])


def _find_path_conflicts(ids: pd.DataFrame) -> pd.DataFrame:
    """Select the ``ids`` that are not their path's id in another spelling.

    Either may add words before the other. A suffix is accepted only if it distinguishes nothing:
    p01 (1).csv beside p01.csv would make one participant two.
    """
    ids = ids.dropna(subset="path_participant")
    path_counts = ids.groupby("id")["path_participant"].transform("nunique")
    id_counts = ids.groupby("file")["id"].transform("size")

    def is_consistent(id: str, longer_id: str, count: int) -> bool:
        suffix = find_id_suffix(id, longer_id)
        return suffix is not None and (not suffix or count == 1)

    rows = zip(ids["id"], ids["path_participant"], path_counts, id_counts, strict=True)
    return ids.loc[
        [
            not (is_consistent(id, path_id, path_count) or is_consistent(path_id, id, id_count))
            for id, path_id, path_count, id_count in rows
        ]
    ]


def _find_undeclared_conflicts(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Check columns such as Subject, if they agree with the path in at least half of the files."""
    for column in rows.columns[rows.columns.str.startswith(INPUT_PREFIX)]:
        if _ID_HEADER.fullmatch(normalize_header(column.removeprefix(INPUT_PREFIX))):
            ids = _select_file_ids(rows, column)
            if 2 * len(conflicts := _find_path_conflicts(ids)) <= len(ids):
                yield conflicts


def _find_name_conflicts(ids: pd.DataFrame) -> pd.DataFrame:
    """If most files are named by their one id, select those named alike with another number."""

    def mask_numbers(tokens: Tokens) -> Tokens:
        return tuple("0" if token.isdecimal() else token for token in tokens)

    ids = ids[~ids["file"].duplicated(keep=False)]
    names = [(Path(file).stem, id) for file, id in zip(ids["file"], ids["id"], strict=True)]
    indices = [locate_id(name, id) for name, id in names]
    templates = Counter(
        mask_numbers(tokenize_id(name)[: index + len(tokenize_id(id))])
        for (name, id), index in zip(names, indices, strict=True)
        if index is not None
    )
    template, count = max(templates.items(), key=lambda item: item[1], default=((), 0))
    if count < max(2, len(ids) / 2):
        return ids[:0]
    is_alike = [mask_numbers(tokenize_id(name)[: len(template)]) == template for name, _ in names]
    return ids.loc[[alike and i is None for alike, i in zip(is_alike, indices, strict=True)]]


def resolve_ids(
    rows: pd.DataFrame,
    appearances: Sequence[Appearance],
    participants: pd.DataFrame | None,
    config: IngestConfig,
    errors: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Apply the paths' ids and ``similar_ids``, and append any errors to ``errors``.

    Returns
    -------
    rows
        With one spelling of each ``participant``, ``visit`` (renamed from ``session``) and ``run``.
    absences
        The ``appearances``, spelled alike, whose participant, visit and run have no row.
    """
    rows = rows.assign(**{name: rows[f"path_{name}"].fillna(rows[name]) for name in ID_COLUMNS})
    named = pd.DataFrame(appearances, columns=Appearance._fields, dtype=object)
    files = rows.drop_duplicates("participant").set_index("participant")["file"].to_dict()
    errors += _check_ids(files, config)
    for column in ID_COLUMNS:
        labels = [*rows[column].unique(), *named[column].unique()]
        spellings: dict[str, str] = {}
        if column == "participant":
            for ids in group_similar_ids(labels):
                if config.similar_ids == "merge" or sum(id in files for id in ids) == 1:
                    spellings |= dict.fromkeys(ids, _select_spelling(ids, files, participants))
        else:
            firsts = {_normalize_level(label, column): label for label in reversed(labels)}
            spellings = {label: firsts[_normalize_level(label, column)] for label in labels}
        if changes := {old: new for old, new in spellings.items() if old != new}:
            for table in (rows, named):
                table[column] = table[column].map(changes).fillna(table[column]).astype(object)
    keys = rows[["participant", "session", "path_run"]].drop_duplicates().fillna("")
    present = {(p, s, tokenize_id(run)) for p, s, run in keys.itertuples(index=False)}
    is_absent = [
        (a.participant, a.session, tokenize_id(a.run)) not in present for a in named.itertuples()
    ]
    absences = named.loc[is_absent].drop_duplicates(list(ID_COLUMNS))
    names = {"session": "visit"}
    return rows.rename(columns=names), absences.rename(columns=names)


def _normalize_level(label: str, column: str) -> str:
    """Remove the zero padding of a session or run, and a run's letter case."""
    return re.sub(
        r"^([^\d.,]*)0+(?=\d+$)", r"\1", normalize_label(label) if column == "run" else label
    )


def _select_spelling(ids: list[str], files: dict[str, str], table: pd.DataFrame | None) -> str:
    """Among the ``ids`` that have trials, prefer the participants file's, and then the longest."""
    listed_ids = () if table is None else table.index
    return max(ids, key=lambda id: (id in files, id in listed_ids, len(id)))


def _check_ids(files: dict[str, str], config: IngestConfig) -> Iterator[str]:
    """Check the ids that are the keys of ``files``."""
    for id, file in files.items():
        if not (id.isprintable() and len(id) <= 100):
            yield (
                f"{file}: the id {format_values([id])} is too long or has control characters. "
                "Correct it."
            )
    groups = [ids for ids in group_similar_ids(files) if len(ids) > 1]
    if groups and config.similar_ids == "stop":
        examples = "; ".join(format_values(ids) for ids in groups[:5])
        yield (
            f"{', '.join(dict.fromkeys(files[id] for id in groups[0][:5]))}: the ids {examples}"
            f"{f' and {len(groups) - 5} more sets' * (len(groups) > 5)} differ only in case, "
            "leading zeros, separators or a prefix such as 'sub-'. Set `similar_ids: merge` if "
            "each set is one participant, or `similar_ids: keep` if they are different ones."
        )


def list_participants(
    runs: pd.DataFrame, absences: pd.DataFrame, table: pd.DataFrame | None, config: IngestConfig
) -> tuple[pd.DataFrame, list[str]]:
    """Apply `merge_participants` to the ids of ``runs`` and of ``absences``.

    Participants without trials need no row in ``table``, and are excluded with their reason.
    """
    ids = dict.fromkeys(runs["participant"])
    absences = absences[~absences["participant"].isin(ids)].drop_duplicates("participant")
    reasons = absences.set_index("participant")["reason"]
    if table is not None:
        unlisted = (
            i for i in reasons.index if resolve_participant_id(i, table.index) not in table.index
        )
        table = table.reindex([*table.index, *unlisted])
    table, errors = merge_participants(ids | dict.fromkeys(reasons.index), table, config)
    if config.format == "bids":
        hint = " To ignore the data set's participants.tsv, set `participants: null`."
        errors = [error + hint * error.startswith("participants: ") for error in errors]
    reasons = reasons.reindex(table.index, fill_value="")
    return table.assign(excluded=table["excluded"].mask(table["excluded"] == "", reasons)), errors
