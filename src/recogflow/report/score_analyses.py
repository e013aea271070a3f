"""Report a study's `analyses`, or its default analysis."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from recogflow.report.analysis_findings import describe_outcome, format_variable
from recogflow.report.analysis_methods import describe_analysis, describe_tests
from recogflow.report.analysis_tables import format_analysis_tables
from recogflow.report.elements import AnalysisReport, embed_figure
from recogflow.report.formatting import format_list
from recogflow.report.results import Part, RunResults
from recogflow.scoring.trial_levels import parse_factors
from recogflow.stats.analysis import ScoreAnalysis
from recogflow.stats.analysis_views import OutcomeView, list_outcome_views, read_analysis


def report_score_analyses(results: RunResults, part: Part) -> Iterator[AnalysisReport]:
    """Yield the report of each analysis under the study's analyses/, in the config's order."""
    for file in results.match_files(f"{part.directory}/analyses/*/summary.tsv"):
        directory, name = Path(file).parent.as_posix(), Path(file).parent.name
        analysis = read_analysis(results.directory / directory)
        views, summary = list_outcome_views(analysis), analysis.summary.iloc[0]
        heading = f"Analysis '{name}'" if summary["is_declared"] else "Default analysis"
        report = AnalysisReport(directory, heading, list(analysis.summary["outcome"]))
        report.notes += _describe_skipping(analysis)
        if views:
            report.formula = summary["formula"]
            report.findings = {view.label: list(describe_outcome(view)) for view in views}
            report.notes += _describe_limits(results, part, views)
            figures = results.match_files(f"{directory}/figures/*.png")
            report.figures = [embed_figure(results.directory, figure) for figure in figures]
            report.tables = list(format_analysis_tables(views, directory))
            factors = list(parse_factors(analysis.factors).values())
            report.design = describe_analysis(part.label, name, views, factors)
            report.methods = list(describe_tests(views))
        yield report


def _describe_skipping(analysis: ScoreAnalysis) -> Iterator[str]:
    skipped = analysis.summary[analysis.summary["skipped"] != ""]
    for reason, rows in skipped.groupby("skipped", sort=False):
        scope = f" for {format_list(rows['label'])}" if len(rows) < len(analysis.summary) else ""
        formula = f", {rows['formula'].iloc[0]}," if len(analysis.factors) else ""
        yield f"The default analysis{formula} was skipped{scope}: {reason}"
    if len(skipped):
        yield "To choose an analysis, set the study's `factors` and `analyses`."


def _describe_limits(
    results: RunResults, part: Part, views: Sequence[OutcomeView]
) -> Iterator[str]:
    if len(views) > 1:
        yield (
            "Holm's correction is across the outcomes for each term, and within an outcome for the "
            "comparisons that follow a term's test."
        )
    factors = {name: factor for view in views for name, factor in view.factors.items()}
    for name in (name for name, factor in factors.items() if factor.is_counterbalanced is False):
        yield (
            f"Items were not counterbalanced over {format_variable(name)}, so any effect of it "
            "holds for these items only."
        )
    for view in (view for view in views if view.summary.model):
        model, outcome = view.summary.model, view.summary.outcome
        yield f"{view.label} is a posterior mean, and has no split-half reliability here."
        if any(outcome in (p, f"{model}_{p}") for p in results.find_weak_parameters(part, model)):
            yield f"{view.label} is weakly identified, so the prior pulls its effects towards zero."
