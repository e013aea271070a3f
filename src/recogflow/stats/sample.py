"""The sample of a study or pool: one row per participant and session, with `SAMPLE_COLUMNS`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from recogflow.config.statistics import GroupConfig
from recogflow.config.tables import LevelRules
from recogflow.design.groups import split_groups
from recogflow.design.sessions import iterate_sessions, list_sessions
from recogflow.errors import InputError
from recogflow.io.mst import columns as mst
from recogflow.io.mst.columns import read_people
from recogflow.io.tables import read_table
from recogflow.models.lba.columns import get_means_with_halves
from recogflow.scoring.groups import assign_groups
from recogflow.stats.columns import SAMPLE_KEY_COLUMNS, WHOLE_SAMPLE, Row
from recogflow.tasks import TaskSpec

if TYPE_CHECKING:
    from recogflow.config.selections import Visit


@dataclass
class StudyTables:
    """A study's people.tsv, behaviour.tsv and quality.tsv, and each participant's group."""

    participants: pd.DataFrame
    groups: pd.Series
    behaviour: pd.DataFrame
    quality: pd.DataFrame


def read_study(
    study: str,
    task: TaskSpec,
    config: GroupConfig,
    people: str,
    behaviour: str,
    quality: str,
    levels: LevelRules | None = None,
) -> StudyTables:
    """Read a study's tables from their paths, and assign its participants to groups.

    A group whose name collides with `WHOLE_SAMPLE` is renamed.
    """
    participants = read_people(people)
    groups = assign_groups(participants, config, study, levels)
    return StudyTables(
        participants,
        groups.replace(WHOLE_SAMPLE, f"{WHOLE_SAMPLE} (group)"),
        read_table(behaviour, mst.get_behaviour_columns(task)),
        read_table(quality, mst.get_quality_columns(task)),
    )


def build_score_sample(study: StudyTables, task: TaskSpec) -> pd.DataFrame:
    """Join a study's scores to each participant's group, age and number of presented trials."""
    keys = mst.SESSION_KEY_COLUMNS
    covariates = study.participants[["participant", "age"]].assign(group=study.groups)
    table = study.behaviour.merge(covariates, "left", "participant", validate="many_to_one")
    table = table.join(study.quality.set_index(keys)["n_shown"].rename("n_presented"), keys)
    return table[[*keys, "group", "age", "n_presented", "n_trials", *task.exploratory_scores]]


def check_sessions(tables: Sequence[pd.DataFrame], visits: Sequence[Visit], context: str) -> None:
    """Raise an `InputError` if a visit's session is absent, or the visits' sessions differ.

    ``tables`` has the study of each visit, and ``context`` starts the message.
    """
    selected = {}
    for table, visit in zip(tables, visits, strict=True):
        study, session, available = visit["study"], visit["session"], list_sessions(table)
        if session is not None and session not in available:
            raise InputError(
                f"{context}: no participant in study {study} has scores for session "
                f"'{session}'. It has {_format_sessions(available)}."
            )
        selected[study] = available if session is None else [""]
    if len({tuple(names) for names in selected.values() if names}) > 1:
        details = (f"{study} has {_format_sessions(names)}" for study, names in selected.items())
        raise InputError(
            f"{context}: the sessions do not match ({'; '.join(details)}). "
            "Choose one session of a study with {study: NAME, session: LABEL}."
        )


def stack_visits(tables: Sequence[pd.DataFrame], visits: Sequence[Visit]) -> pd.DataFrame:
    """Concatenate each visit's rows under a first column ``study``.

    A session that a visit selects is renamed "", so that it matches the other visits.
    """
    parts = []
    for table, visit in zip(tables, visits, strict=True):
        if visit["session"] is not None:
            table = table[table["session"] == visit["session"]].assign(session="")
        parts.append(table.assign(study=visit["study"]).set_index("study").reset_index())
    return pd.concat(parts, ignore_index=True)


def select_visit(sample: pd.DataFrame, visit: Visit, context: str) -> pd.DataFrame:
    """Return the rows of a study's sample that belong to ``visit``, indexed by participant.

    Raises an `InputError` that starts with ``context`` unless the visit is exactly one session.
    """
    check_sessions([sample], [visit], context)
    rows = stack_visits([sample], [visit])
    if len(sessions := sorted(rows["session"].unique())) > 1:
        raise InputError(
            f"{context}: study {visit['study']} has the sessions {', '.join(sessions)}. "
            f"Choose one with {{study: {visit['study']}, session: LABEL}}."
        )
    return rows.set_index("participant")


def join_posterior_means(
    sample: pd.DataFrame, estimates: Sequence[pd.DataFrame], visits: Sequence[Visit], score: str
) -> pd.DataFrame:
    """Add `get_means_with_halves` of each visit's estimates.tsv, NaN if a fit did not converge."""
    means = stack_visits([get_means_with_halves(t, score).reset_index() for t in estimates], visits)
    means = means.astype(dict.fromkeys(SAMPLE_KEY_COLUMNS, str))
    return sample.merge(means, "left", SAMPLE_KEY_COLUMNS, validate="one_to_one")


def iterate_subsamples(sample: pd.DataFrame) -> Iterator[tuple[Row, pd.DataFrame]]:
    """Yield the ``session`` and ``group`` keys and the rows of each session, then of its groups."""
    # Sorting makes the bootstrap independent of the order of the input rows.
    for session, participants in iterate_sessions(sample.sort_values(SAMPLE_KEY_COLUMNS)):
        for group, rows in [(WHOLE_SAMPLE, participants), *split_groups(participants).items()]:
            yield {"session": session, "group": group}, rows


def _format_sessions(names: Sequence[str]) -> str:
    return f"the sessions {', '.join(names)}" if any(names) else "no named sessions"


def is_as_published(selection: Mapping[str, Any], model_name: str | None = None) -> bool:
    """Return whether a `Selection` keeps a paper's procedure for a model, or else its scores."""
    return (
        model_name in selection["published_models"]
        if model_name
        else selection["has_published_scores"]
    )
