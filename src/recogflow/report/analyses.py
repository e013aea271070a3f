"""Collect the analyses that open a study's findings."""

from collections.abc import Callable, Iterable

from recogflow.report.elements import AnalysisReport
from recogflow.report.hierarchical import report_hierarchical_models
from recogflow.report.reliability import report_reliability
from recogflow.report.results import Part, RunResults
from recogflow.report.score_analyses import report_score_analyses

# A function for each kind of declared analysis. It is called for every part of a run, and yields
# nothing for one that has no such results. Findings, the part's section, Methods and tables.html
# show what it yields.
ANALYSIS_REPORTERS: list[Callable[[RunResults, Part], Iterable[AnalysisReport]]] = [
    report_score_analyses,
    report_hierarchical_models,
]


def collect_analyses(results: RunResults, part: Part) -> list[AnalysisReport]:
    """Return the reports of a part's analyses, then that of their outcomes' reliability."""
    reports = [report for reporter in ANALYSIS_REPORTERS for report in reporter(results, part)]
    if results.match_files(f"{part.directory}/reliability.tsv") and part.kind == "mst":
        outcomes = (outcome for report in reports for outcome in report.outcomes)
        reports.append(report_reliability(results, part, outcomes))
    return reports
