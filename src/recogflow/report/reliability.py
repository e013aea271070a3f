"""Report the split-half reliability of the scores that a study's analyses use."""

from collections.abc import Iterable

import pandas as pd
from markupsafe import Markup

from recogflow.measures import lowercase_label
from recogflow.report import apa
from recogflow.report.elements import AnalysisReport, ManuscriptTable
from recogflow.report.results import Part, RunResults
from recogflow.stats.analysis_views import Record
from recogflow.stats.reliability import MIN_PARTICIPANT_COUNT, RESAMPLE_COUNT, SPLIT_COUNT
from recogflow.tasks import TASKS

_METHOD = (
    f"Split-half reliability is the mean Pearson correlation over {SPLIT_COUNT} stratified random "
    "splits of the trials, with the Spearman-Brown correction and a 95% percentile interval from "
    f"{RESAMPLE_COUNT:,} resamples of participants. It is that of a whole session's score, with "
    "groups pooled; a score for one cell has fewer trials."
)


def report_reliability(results: RunResults, part: Part, outcomes: Iterable[str]) -> AnalysisReport:
    """Report those of ``outcomes`` that are scores, or else the task's main scores."""
    task, file = TASKS[part.task], f"{part.directory}/reliability.tsv"
    names = [name for name in dict.fromkeys(outcomes) if name in task.scores]
    names = names or [score.name for score in task.main_scores]
    table, report = results.read_table(file), AnalysisReport(file, "Reliability")
    groups: dict[str, list[list[str]]] = {}
    for session, rows in table[table["measure"].isin(names)].groupby("session", sort=False):
        records = sorted(rows.itertuples(), key=lambda row: names.index(row.measure))
        labelled = {task.scores[row.measure].label: row for row in records}
        clauses = apa.join_markup((_format_clause(*item) for item in labelled.items()), "; ")
        scope = f" in session {session}" if session else ""
        report.notes.append(apa.render_markup(t"Split-half reliability{scope} was {clauses}."))
        groups[f"Session {session}" if session else ""] = [
            [label, f"{row.n:,}", apa.format_bounded(row.split_half), _format_interval(row)]
            for label, row in labelled.items()
            if pd.notna(row.split_half)
        ]
    if groups := {heading: rows for heading, rows in groups.items() if rows}:
        headings = ["Score", Markup("<em>N</em>"), "Reliability", "95% CI"]
        report.tables = [
            ManuscriptTable(file, "Split-half reliability", headings, 1, groups, _METHOD)
        ]
        report.methods = [_METHOD]
    else:
        report.notes = [
            f"Reliability needs at least {MIN_PARTICIPANT_COUNT} participants whose scores vary."
        ]
    return report


def _format_interval(row: Record) -> str:
    return f"[{apa.format_bounded(row.lower)}, {apa.format_bounded(row.upper)}]"


def _format_clause(label: str, row: Record) -> str:
    label = lowercase_label(label)
    if pd.isna(row.split_half):
        return f"not estimable for {label}"
    value, interval = apa.format_bounded(row.split_half), _format_interval(row)
    return apa.render_markup(t"{value} for {label}, 95% CI {interval}, <em>N</em> = {row.n:,}")
