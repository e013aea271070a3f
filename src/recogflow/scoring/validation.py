"""Checks of a study's runs and trials, each of which yields its errors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_yaml
from recogflow.io.mst.rows import OTHER
from recogflow.io.sheet import format_location
from recogflow.scoring.response_times import MIXED_UNIT_FIX
from recogflow.tasks import DEFAULT_TASK, OLD_NEW

# In seconds. No participant's median RT is outside this range, unless the unit is wrong.
MEDIAN_RT_RANGE = (0.02, 100)
# Some participants never use one response, so it takes this many to show another task.
MIN_SESSION_PARTICIPANT_COUNT = 3


def check_truncation(runs: pd.DataFrame) -> Iterator[str]:
    """Detect a table truncated inside its last number, whose only symptom is a short last run."""
    shortest = runs[runs["trial_count"] == runs["trial_count"].min()]
    if len(runs) > len(shortest) == 1 and (run := shortest.iloc[0])["is_unterminated"]:
        yield (
            f"{run['file']}: the file seems cut short, since it ends without a line break and "
            f"{run['participant']!r} has the fewest trials. Export it again, or add the break."
        )


def check_response_times(
    rows: pd.DataFrame, runs: pd.DataFrame, config: IngestConfig, *, is_log: bool
) -> Iterator[str]:
    """Check the unit of each session's RTs in each file of ``runs``, and then the deadline."""
    group_ids = runs.groupby(["file", "participant", "session"], sort=False).ngroup()
    row_group_ids, rts = rows["run_id"].map(group_ids), rows["rt"].astype(float)
    rts = rts[(rows["response"] != "") & (rts > 0) & row_group_ids.notna()]
    medians = rts.groupby(row_group_ids).agg(["median", "size"]).query("size >= 3")["median"]
    invalid_medians = medians[~medians.between(*MEDIAN_RT_RANGE, inclusive="neither")]
    is_valid = ~row_group_ids[rts.index].isin(invalid_medians.index)
    locations = runs["location"].groupby(group_ids).first()
    for group_id, median in () if "rt_units" in config.allow else invalid_medians.items():
        location = locations[int(group_id)]
        unit, size = ("ms", "large") if median > 1 else ("s", "small")
        fix = (
            "Check `columns.rt`" if unit == config.rt_unit else f"Set `rt_unit: {unit}` if all are"
        )
        if is_log:
            yield f"{location}: the RTs are not in the program's unit. Restore the original file."
        else:
            yield (
                f"{location}, column '{config.columns.rt or 'rt'}': the RTs are too {size} to be "
                f"in {config.rt_unit}. {fix}. {MIXED_UNIT_FIX} Declare codes under `missing_rts`."
            )
    is_valid &= rts < MEDIAN_RT_RANGE[1]
    if config.deadline_seconds and rts[is_valid].median() > config.deadline_seconds:
        yield (
            f"deadline: most responses come after {config.deadline_seconds:g} s. "
            "Correct it, or set `deadline: none` if the task was self-paced."
        )


def check_responses(rows: pd.DataFrame, runs: pd.DataFrame, config: IngestConfig) -> Iterator[str]:
    """Detect responses in ``runs`` that do not fit the task, in the study or in one session."""
    rows = rows[rows["run_id"].isin(runs.index) & ~rows["stimulus"].isin(["", OTHER])]
    responses, column = config.task_spec.responses, config.columns.response or "response"
    for name in (name for name in DEFAULT_TASK.responses if name not in responses):
        if len(found := rows[rows["response"] == name]):
            labels = config.responses.dump_keys()
            labels |= {name: [], "new": [*config.responses.new, *getattr(config.responses, name)]}
            file = found["file"].iloc[0]
            yield (
                f"{format_location(file, found['line'][found['file'] == file], column)}: "
                f"{len(found)} responses of the study are '{name}', which the task {config.task} "
                f"lacks. Set `task: {DEFAULT_TASK.name}`, or count them as 'new' with "
                f"`responses: {format_yaml(labels)}`."
            )
    if len(responses) < 3 or len(rows) < config.min_trials or "unused_response" in config.allow:
        return
    sessions = [item for item in rows.groupby("visit") if _has_session_sample(*item)]
    for session, trials in [("", rows), *sessions]:
        if len(unused := set(responses) - set(trials["response"].unique())) == 1:
            name = unused.pop()
            fix = (
                f"make it a study of its own with `where` or `trials`, and `task: {OLD_NEW.name}`"
                if session
                else f"set `task: {OLD_NEW.name}`"
            )
            yield (
                f"{trials['file'].iloc[0]}, column '{column}': nobody "
                f"{f'in the session {session!r} ' * bool(session)}ever says '{name}'. If the task "
                f"had two choices, {fix}. Otherwise check `responses.{name}`, or set "
                "`allow: [unused_response]`."
            )
            return


def _has_session_sample(session: object, trials: pd.DataFrame) -> bool:
    return bool(session) and trials["participant"].nunique() >= MIN_SESSION_PARTICIPANT_COUNT


def condense_errors(errors: Iterable[str]) -> Iterator[str]:
    """Yield indented lines, with one entry for a message that many locations share."""
    locations_by_message = defaultdict(list)
    for location, _, message in (error.partition(": ") for error in errors):
        locations_by_message[message].append(location)
    for message, locations in locations_by_message.items():
        yield f"  {locations[0]}: {message}"
        yield from (f"    the same in {location}" for location in locations[1:10])
        if len(locations) > 10:
            yield f"    and in {len(locations) - 10} more places"
