"""Which figures and tables of a study, pool or retest go where in the report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.report.analyses import collect_analyses
from recogflow.report.elements import Block, Figure, Section, Table, embed_figure, format_table
from recogflow.report.findings import ALPHA, describe_findings
from recogflow.report.results import Part, RunResults

WORST_FIT_COUNT = 10

# The title and the columns of each table that is shown, by a glob for the end of its path.
SHOWN_TABLES = {
    "ranking/*/comparison.tsv": (
        "Fit and model selection",
        "condition level model n g2 df p log_normalizer nml nml_weight n_best_nml aic bic",
    ),
    "nested_tests.tsv": ("Nested tests", "condition level restricted full n delta_g2 p"),
    "parameter_summary.tsv": (
        "Estimates",
        "condition model parameter pooled pooled_status n median iqr n_at_bound n_not_identified",
    ),
    "statistics/summary.tsv": ("Summary", "session group measure n median iqr mean sd"),
    "group_tests.tsv": (
        "Exploratory rank-sum tests between groups",
        "session measure group_x group_y n_x n_y median_x median_y rank_biserial p p_holm note",
    ),
    "ldi_correlations.tsv": (
        "Correlations with {}",
        "session group parameter n tau p p_holm method tau_same_trials as_published note",
    ),
    "identification.tsv": (
        "How far the data determine each parameter",
        "parameter n contraction_median share_weak weakly_identified",
    ),
    "retest.tsv": (
        "Stability across visits",
        "measure n tau p_holm median_difference p_difference icc_consistency icc_agreement note",
    ),
    "left_out.tsv": ("Participants left out", "participant visit reason"),
    "connectivity/*/correlations.tsv": (
        "Edges with q < .05",
        "session region_a region_b measure n r p q p_fwe",
    ),
    "connectivity/*/differences.tsv": (
        "Significant differences between correlations",
        "session region_a region_b measure_x measure_y orientation n r_x r_y t_williams q",
    ),
}


def build_section(results: RunResults, part: Part) -> Section:
    """Build the section of one part, with its findings."""
    analyses, findings = collect_analyses(results, part), describe_findings(results, part)
    blocks = list(build_blocks(results, part, [analysis.directory for analysis in analyses]))
    return Section(part.anchor, part.label, blocks, part.note, findings, part, analyses)


def build_blocks(results: RunResults, part: Part, omitted: Sequence[str] = ()) -> Iterator[Block]:
    """Yield a part's own figures and tables, then each model's, each followed by connectivity.

    Files under the directories ``omitted`` are not shown.
    """
    names, prefixes = results.match_files(f"{part.directory}/**"), tuple(f"{d}/" for d in omitted)
    checks = results.match_files(f"{part.directory}/figures/quality.png")
    names = [name for name in names if not name.startswith(prefixes) and name not in checks]
    if checks:
        yield Block("Data quality", embed_figures(results, checks), [])
    by_model = {
        m: [n for n in names if n.startswith(f"{part.directory}/lba/{m}/")] for m in part.models
    }
    model_names = {name for files in by_model.values() for name in files}
    for model, files in ({"": [n for n in names if n not in model_names]} | by_model).items():
        labels = results.label_measures(part, model)
        edges = [name for name in files if "connectivity" in Path(name).parts[2:]]
        others = [name for name in files if name not in edges]
        tables = list(_format_tables(results, part, others, labels))
        for name in results.match_files(f"{part.directory}/lba/{model}/fits.tsv") if model else []:
            tables.append(_format_worst_fits(results, name))
        heading = f"The {model} model" if model else "Scores" if part.is_exploratory else ""
        yield Block(heading, embed_figures(results, others), tables, part.is_exploratory)
        if edges:
            heading = f"Connectivity and the {model} model" if model else "Connectivity"
            tables = list(_format_tables(results, part, edges, labels))
            yield Block(heading, embed_figures(results, edges), tables, part.is_exploratory)


def embed_figures(results: RunResults, names: list[str]) -> list[Figure]:
    """Embed those of the files that are PNGs."""
    return [embed_figure(results.directory, name) for name in names if name.endswith(".png")]


def _format_tables(
    results: RunResults, part: Part, names: list[str], labels: Mapping[str, str]
) -> Iterator[Table]:
    # A figure's plotted numbers may have the name of the table that it draws.
    names = [name for name in names if name.replace(".tsv", ".png") not in names]
    for pattern, (title, columns) in SHOWN_TABLES.items():
        for name in (name for name in names if Path(name).match(pattern)):
            cells = results.read_table(name)
            heading = title.format(part.task and part.primary_score.label)
            if pattern.startswith("connectivity/"):
                cells = cells[
                    cells["significant"] if "significant" in cells else cells["q"] < ALPHA
                ]
                heading += f", in '{Path(name).parent.name}'"
            if len(cells):
                heading += next(
                    (f" ({s} data)" for s in cells["source"].unique() if s != "real"), ""
                )
                yield format_table(name, heading, cells[columns.split()], labels)


def _format_worst_fits(results: RunResults, name: str) -> Table:
    """Tabulate every fit that failed, or else those with the highest R-hat."""
    estimates = results.read_table(str(Path(name).with_stem("estimates")))
    extremes = {"rhat": "max", "ess_bulk": "min", "ess_tail": "min"}
    worst = (
        estimates.groupby(SESSION_KEY_COLUMNS).agg(extremes).round({"ess_bulk": 0, "ess_tail": 0})
    )
    fits = results.read_table(name).join(worst.round(4), on=SESSION_KEY_COLUMNS)
    failed_count = int((~fits["converged"].astype(bool)).sum())
    fits = fits.sort_values(["converged", "rhat"], ascending=[True, False])
    title = f"Convergence: {len(fits) - failed_count} of {len(fits)} fits converged; the worst are"
    columns = [*SESSION_KEY_COLUMNS, "converged", *extremes, "divergences", "problem"]
    return format_table(name, title, fits[columns].head(max(WORST_FIT_COUNT, failed_count)))
