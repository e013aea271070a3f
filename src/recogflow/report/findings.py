"""What a run found, in a few sentences for each study."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from recogflow.models.ranking.selection import TIE_TOLERANCE
from recogflow.report.formatting import format_count, format_list, format_number, format_p_value
from recogflow.report.results import Part, RunResults
from recogflow.stats.columns import WHOLE_SAMPLE
from recogflow.tasks import TASKS

ALPHA = 0.05


def describe_findings(results: RunResults, part: Part) -> list[str]:
    """Return the sentences that summarise one part of a run."""
    writers = {"ranking": [_describe_selection], "retests": [_describe_stability]}.get(
        part.kind, [_describe_scores, describe_correlations, _describe_comparison, _describe_edges]
    )
    return [sentence for describe in writers for sentence in describe(results, part)]


def _describe_selection(results: RunResults, part: Part) -> Iterator[str]:
    table = results.read_table(f"{part.directory}/comparison.tsv")
    for level, rows in table.groupby("level", sort=False):
        preferences = []
        for condition, fits in rows.groupby("condition", sort=False):
            best_models = fits.loc[fits["nml"] <= fits["nml"].min() + TIE_TOLERANCE, "model"]
            suffix = f" ({condition})" if rows["condition"].nunique() > 1 else ""
            preferences.append(" = ".join(best_models) + suffix)
        scope = "For the pooled counts" if level == "pooled" else "Summed over participants"
        yield f"{scope}, NML prefers {format_list(preferences)}."


def _read_sessions(results: RunResults, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the phrase that names each session, and its rows about the whole sample."""
    table = results.read_table(name)
    table = table[table["group"] == WHOLE_SAMPLE] if "group" in table else table
    for session, rows in table.groupby("session", sort=False):
        yield (f" in session {session}" if session else ""), rows


def _describe_scores(results: RunResults, part: Part) -> Iterator[str]:
    score = part.primary_score
    others = [rate for rate in TASKS[part.task].corrected_rates if rate != score]
    for session, rows in _read_sessions(results, f"{part.directory}/statistics/summary.tsv"):
        summary = rows.set_index("measure")
        count, median, iqr = summary.loc[score.name, ["n", "median", "iqr"]]
        medians = (
            f", {s.label.lower()} {format_number(summary['median'][s.name])}" for s in others
        )
        yield (
            f"{format_count(count)}{session}: median {score.label} {format_number(median)} "
            f"(IQR {format_number(iqr)}){''.join(medians)}."
        )
    for session, rows in _read_sessions(results, f"{part.directory}/statistics/group_tests.tsv"):
        for row in rows[(rows["measure"] == score.name) & rows["p_holm"].notna()].itertuples():
            yield (
                f"Median {score.label}{session}, {row.group_x} against {row.group_y}: "
                f"{format_number(row.median_x)} and {format_number(row.median_y)} "
                f"(rank-sum {_format_p_clause(row.p)}; corrected over all scores, "
                f"{_format_p_clause(row.p_holm)})."
            )


def describe_correlations(results: RunResults, part: Part) -> Iterator[str]:
    """Name each model's parameters that correlate with the primary score."""
    score = part.primary_score.label
    for model in part.models:
        labels = results.label_measures(part, model)
        for session, rows in _read_sessions(
            results, f"{part.directory}/lba/{model}/ldi_correlations.tsv"
        ):
            significant = rows[rows["p_holm"] < ALPHA].itertuples()
            texts = [
                f"{labels[row.parameter]} (τ = {format_number(row.tau)})" for row in significant
            ]
            if rows["p_holm"].isna().all():
                result = f"no correlation with {score} can be tested: {rows['note'].iloc[0]}"
            elif texts:
                result = f"{score} correlates, after correction, with {format_list(texts)}"
            else:
                result = f"no parameter's correlation with {score} survives correction"
            method = (
                "as published: both sides come from the same trials, so shared noise can cause a "
                "correlation"
                if model in part.published_models
                else "across halves of the trials, which attenuates τ"
            )
            is_tested = rows["p_holm"].notna().any()
            yield f"In the {model} model{session}, {result}{f' ({method})' if is_tested else ''}."


def _describe_comparison(results: RunResults, part: Part) -> Iterator[str]:
    for name in results.match_files(f"{part.directory}/lba/comparison.tsv"):
        for (model, baseline), rows in results.read_table(name).groupby(["model", "baseline"]):
            yield (
                f"Cross-validation prefers the {model} model to the {baseline} model in "
                f"{rows['preferred'].eq(model).sum()} of {format_count(len(rows), 'comparison')}."
            )


def _describe_edges(results: RunResults, part: Part) -> Iterator[str]:
    score = part.primary_score
    for name in results.match_files(f"{part.directory}/connectivity/*/correlations.tsv"):
        table, network = results.read_table(name), Path(name).parent.name
        q = table.loc[table["measure"] == score.name, "q"].dropna()
        source = "" if table["source"].eq(part.source).all() else "simulated "
        edges = f"{(q < ALPHA).sum()} of {format_count(len(q), 'edge')}"
        result = (
            f"{edges} correlate with {score.label} at q < {ALPHA}"
            if len(q)
            else "no edge is tested"
        )
        yield f"In the {source}connectivity of the network '{network}', {result}."


def _describe_stability(results: RunResults, part: Part) -> Iterator[str]:
    score = part.primary_score
    row = results.read_table(f"{part.directory}/retest.tsv").set_index("measure").loc[score.name]
    result = f"τ = {format_number(row['tau'])}" if pd.notna(row["tau"]) else row["note"]
    if pd.notna(row["icc_agreement"]):
        result += f", ICC for agreement {format_number(row['icc_agreement'])}"
    yield f"{format_count(row['n'])} with both visits. {score.label} across them: {result}."
    if part.note:
        yield part.note


def _format_p_clause(p: float) -> str:
    return f"p = {format_p_value(p)}".replace("= <", "<")
