"""The quality-control page of an MST study."""

from collections.abc import Iterator
from pathlib import Path

import jinja2
import pandas as pd

from recogflow.config.choices import FLAGS
from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS
from recogflow.io.mst.rows import FIRST, OTHER
from recogflow.report.formatting import format_count, format_number
from recogflow.tasks import TaskSpec

TEMPLATE_PATH = Path(__file__).with_name("templates") / "quality.html.j2"


def render_quality_page(
    trials: pd.DataFrame,
    participants: pd.DataFrame,
    scores: pd.DataFrame,
    items: pd.DataFrame,
    task: TaskSpec,
    *,
    is_deadline_known: bool,
    **context: object,
) -> str:
    """Render a self-contained HTML page.

    Parameters
    ----------
    trials, participants, scores, items
        trials.tsv, people.tsv, behaviour.tsv joined with quality.tsv, and items.tsv.
    is_deadline_known
        Whether the config or the logs state the deadline, or that there was none.
    context
        The template's ``study``, ``source``, ``limits`` (the key ``flags``), ``files``,
        ``factor_counts`` (trial_counts.tsv), and ``figures``: each `Plot` with its base64 PNG.
    """
    reasons = trials.groupby("excluded")["participant"].agg(trials="size", participants="nunique")
    # Excluded participants, then the excluded sessions and runs of the others.
    is_listed = trials["excluded"].str.match("aborted run|repeated run|other task|too few|flagged")
    is_listed &= trials["participant"].isin(scores["participant"])
    exclusions = [
        participants[participants["excluded"] != ""].assign(session=""),
        trials.loc[is_listed, [*SESSION_KEY_COLUMNS, "excluded"]].drop_duplicates(),
    ]
    has_rts = bool(trials["rt"].notna().any())
    notes = [*_describe_deadlines(trials, is_deadline_known or not has_rts)]
    notes += _describe_rt_exclusions(trials) if has_rts else []
    flags = [flag for flag in FLAGS if has_rts or flag != "fast_guessing"]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(TEMPLATE_PATH.read_text("utf-8")).render(
        context,
        task=task,
        has_rts=has_rts,
        format_number=format_number,
        label_counts=_count_labels(trials, task),
        item_summary=_describe_items(items),
        participant_count=len(participants),
        trial_count=len(trials),
        reasons=reasons.sort_values("trials", ascending=False).reset_index().to_dict("records"),
        exclusions=pd.concat(exclusions, join="inner").to_dict("records"),
        scores=scores,
        flags={flag: scores[scores[f"flag_{flag}"]].to_dict("records") for flag in flags},
        notes=notes,
    )


def _count_labels(trials: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Count every trial by stimulus and response. The task's labels are shown even if absent."""
    counts = trials.groupby(["stimulus", "response"]).size().unstack(fill_value=0)
    stimuli = pd.Index(task.stimuli).union(counts.index, sort=False)
    responses = pd.Index([*task.responses, ""]).union(counts.columns, sort=False)
    counts = counts.reindex(index=stimuli, columns=responses, fill_value=0)
    counts = counts.rename(index={FIRST: "first showing", OTHER: "ignored"})
    counts = counts.rename(columns={"": "none", OTHER: "other key"})
    counts.loc["all"] = counts.sum()
    return counts.assign(all=counts.sum(axis=1))


def _describe_items(items: pd.DataFrame) -> str:
    if items.empty:
        return ""
    text = f"items.tsv has the responses to {format_count(items['item'].nunique(), 'item')}."
    lures = items.dropna(subset="nearest_bin")
    if lures[["lure_bin", "share_old"]].nunique().min() > 1:
        rho = lures[["lure_bin", "share_old"]].corr("spearman").iat[0, 1]
        text += (
            f" Over {format_count(len(lures), 'lure')}, P(old) and the bin correlate at Spearman's "
            f"\u03c1 = {format_number(rho)}. With the MST's own bins, it should be negative."
        )
    return text


def _describe_rt_exclusions(trials: pd.DataFrame) -> Iterator[str]:
    for reason, ids in trials[trials["rt_excluded"] != ""].groupby("rt_excluded")["participant"]:
        counts = [f"{participant}: {count}" for participant, count in ids.value_counts().items()]
        yield (
            f"Answers that count in choice scores but not in RT statistics or models ({reason}): "
            f"{len(ids)} ({', '.join(counts[:5])}{', ...' * (len(counts) > 5)})."
        )


def _describe_deadlines(trials: pd.DataFrame, is_deadline_known: bool) -> Iterator[str]:
    misses = trials[trials["excluded"] == MISSED]
    if late_count := misses["rt"].notna().sum():
        yield f"Responses that came after the deadline and count as misses: {late_count}."
    if not is_deadline_known and (untimed_count := misses["deadline"].isna().sum()):
        yield (
            f"Misses in a task with no known deadline: {untimed_count}. "
            "If there was one, set 'deadline', so that the stimulus model can use them."
        )
    deadlines = trials.loc[trials["excluded"] == "", "deadline"].unique()
    if len(deadlines) > 1:
        labels = sorted("self-paced" if pd.isna(time) else f"{time:g} s" for time in deadlines)
        yield f"Participants had different deadlines: {', '.join(labels)}."
