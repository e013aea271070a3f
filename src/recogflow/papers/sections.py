"""The report's sections for the papers' numbered figures and tables, and for the scorecard."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recogflow.report.elements import Block, Section, Table, format_table
from recogflow.report.formatting import format_count
from recogflow.report.results import RunResults
from recogflow.report.sections import embed_figures

PAPERS = {"kellen2011": "Kellen & Klauer (2011)", "banavar2024": "Banavar et al. (2024)"}
_STATUS_TITLES = {"differs": "that differ", "matches": "that match", "needs data": "that need data"}
_SCORECARD, _TALLY = "reproduction.tsv", "reproduction_tally.tsv"
_SCORECARD_INTRODUCTION = (
    "Every number printed in the two papers' tables and results, beside this run's. A number from "
    "simulated data never counts as a match, nor does one from which our input was reconstructed."
)


def build_paper_sections(results: RunResults) -> Iterator[Section]:
    """Yield a section for each paper that the run has figures or tables of."""
    for paper, heading in PAPERS.items():
        tables = [
            _format_paper_table(results, n)
            for n in sorted(results.match_files(f"tables/{paper}/*"))
        ]
        figures = embed_figures(results, sorted(results.match_files(f"figures/{paper}/*")))
        figures = [replace(f, title=f"{_format_file_number(f.file)}. {f.title}") for f in figures]
        if figures or tables:
            yield Section(paper, heading, [Block("", figures, tables)])


def build_scorecard_sections(results: RunResults) -> Iterator[Section]:
    """Yield the scorecard, if the run has one: its tally, and a table a paper and status."""
    if _SCORECARD not in results.files:
        return
    scorecard = results.read_table(_SCORECARD).replace({"paper": PAPERS})
    scorecard["ours"] = scorecard["computed"].map(lambda x: "" if pd.isna(x) else f"{x:.5g}")
    tally = format_table(_TALLY, "Tally", results.read_table(_TALLY).replace({"paper": PAPERS}))
    findings, tables = [], [replace(tally, is_expanded=True)]
    for paper, rows in scorecard.groupby("paper", sort=False):
        counts = {status: int(rows["status"].eq(status).sum()) for status in _STATUS_TITLES}
        findings.append(
            f"{paper}: of {format_count(len(rows), 'printed number')}, {counts['matches']} match, "
            f"{counts['differs']} differ and {counts['needs data']} need data that this run lacks."
        )
        for status in filter(counts.get, counts):
            cells = rows.loc[
                rows["status"] == status, ["item", "printed", "ours", "source", "tolerance", "note"]
            ]
            table = format_table(
                _SCORECARD, f"{paper}: the {len(cells)} {_STATUS_TITLES[status]}", cells
            )
            tables.append(replace(table, is_expanded=status == "differs"))
    blocks = [Block("", [], tables)]
    yield Section("scorecard", "Scorecard", blocks, _SCORECARD_INTRODUCTION, findings)


def _format_file_number(name: str) -> str:
    """Turn the path of a numbered figure or table into its title.

    >>> _format_file_number("figures/figure_04.png"), _format_file_number("table_5_tests.tsv")
    ('Figure 4', 'Table 5 tests')
    """
    return Path(name).stem.replace("_0", "_").replace("_", " ").capitalize()


def _format_paper_table(results: RunResults, name: str) -> Table:
    """Format a numbered table. A source that all its rows share moves to the title."""
    cells = results.read_table(name)
    constant = [c for c in cells if c.endswith("source") and cells[c].nunique(dropna=False) == 1]
    sources = [
        f"{column.removesuffix('source').rstrip('_') or 'data'}: {cells[column].iloc[0]}"
        for column in constant
        if column != "source" or len(constant) == 1
    ]
    title = _format_file_number(name) + (f" ({'; '.join(sources)})" if sources else "")
    labels = {
        k: v
        for p in results.parts
        for m in ["", *p.models]
        for k, v in results.label_measures(p, m, False).items()
    }
    return replace(
        format_table(name, title, cells.drop(columns=constant), labels), is_expanded=True
    )
