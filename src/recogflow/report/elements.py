"""Figures, tables and sections, formatted for the report's template."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from PIL import Image

from recogflow.report.formatting import format_number, format_p_value
from recogflow.report.results import Part
from recogflow.tasks import TASKS

MAX_ROW_COUNT = 1000
_MEASURE_COLUMNS = ("parameter", "measure", "measure_x", "measure_y")
_HEADINGS = {
    "g2": "G²",
    "delta_g2": "ΔG²",
    "tau": "τ",
    "p_holm": "Holm p",
    "p_fwe": "Family-wise p",
    "rhat": "R-hat",
    "log_normalizer": "ln S",
    "n_best_nml": "Best for",
    "nml_weight": "NML weight",
    "ess_bulk": "Bulk ESS",
    "ess_tail": "Tail ESS",
    "icc_consistency": "ICC, consistency",
    "icc_agreement": "ICC, agreement",
    **{task.primary_score_name: task.primary_score.label for task in TASKS.values()},
    **{name: name.upper() for name in ("aic", "bic", "nml", "iqr", "sd", "rt")},
    **{name: name for name in ("n", "df", "p", "q", "r")},
}


@dataclass
class Figure:
    """A figure as a data URL, at half its resolution. ``file`` is its path under the results."""

    file: str
    title: str
    caption: str
    url: str
    size: tuple[int, int]


@dataclass
class Table:
    """Cells as text. ``omitted_row_count`` counts the rows that are only in ``file``."""

    file: str
    title: str
    headings: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]
    omitted_row_count: int
    is_expanded: bool = False


@dataclass
class ManuscriptTable:
    """A table in APA style, whose first ``label_count`` columns are text.

    ``groups`` has the rows under each spanning heading, which may be empty. ``file`` is the path of
    the unrounded values. Any text may be `markupsafe.Markup`, and is escaped otherwise.
    """

    file: str
    title: str
    headings: list[str]
    label_count: int
    groups: dict[str, list[list[str]]]
    note: str


@dataclass
class AnalysisReport:
    """All that the report says about one declared analysis, of any kind.

    Attributes
    ----------
    directory
        The path of its results. Only ``figures`` shows a figure under it.
    outcomes
        The names of its outcomes. Those that are scores have their reliability reported.
    findings, notes
        Paragraphs under each outcome's label, and sentences that follow them. They may be `Markup`.
    design, methods
        For Methods: its own description, and sentences that are said once for all analyses.
    """

    directory: str
    heading: str
    outcomes: list[str] = field(default_factory=list)
    formula: str = ""
    findings: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[ManuscriptTable] = field(default_factory=list)
    design: str = ""
    methods: list[str] = field(default_factory=list)


@dataclass
class Block:
    """Figures and tables under one subheading."""

    heading: str
    figures: list[Figure]
    tables: list[Table]
    is_exploratory: bool = False


@dataclass
class Section:
    """A section of the page. The findings of its ``analyses``, then its own, open the page."""

    anchor: str
    heading: str
    blocks: list[Block]
    introduction: str = ""
    findings: Sequence[str] = ()
    part: Part | None = None
    analyses: Sequence[AnalysisReport] = ()

    @property
    def is_exploratory(self) -> bool:
        """Whether ``findings`` come from the tests that every study gets without asking."""
        return bool(self.part and self.part.is_exploratory)


def embed_figure(directory: Path, file: str) -> Figure:
    """Load a PNG that `save_plot` wrote, with the title and caption in its metadata."""
    with Image.open(directory / file) as image:
        title, caption = image.info["Title"], image.info["Description"]
        reduced = image.convert("RGB").reduce(2)
    reduced.save(buffer := io.BytesIO(), "webp", quality=80, method=1)
    url = f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return Figure(file, title, caption, url, reduced.size)


def format_table(
    file: str, title: str, cells: pd.DataFrame, labels: Mapping[str, str] | None = None
) -> Table:
    """Format the columns that are not empty. ``labels`` replaces the names of measures."""
    texts = {
        name: _format_cells(name, cells[name].head(MAX_ROW_COUNT), labels or {}) for name in cells
    }
    texts = {name: column for name, column in texts.items() if any(column)}
    headings, is_numeric = map(_format_heading, texts), (cells[n].dtype.kind in "if" for n in texts)
    rows = map(list, zip(*texts.values(), strict=True))
    return Table(
        file, title, [*headings], [*is_numeric], [*rows], max(len(cells) - MAX_ROW_COUNT, 0)
    )


def _format_heading(column: str) -> str:
    """Turn a column's name into its heading.

    >>> _format_heading("summed_g2"), _format_heading("n_at_bound")
    ('Summed G²', 'n at bound')
    """
    first, *rest = column.split("_")
    parts = [_HEADINGS.get(first, first.capitalize()), *(_HEADINGS.get(p, p) for p in rest)]
    return _HEADINGS.get(column, " ".join(parts))


def _format_cells(column: str, values: pd.Series, labels: Mapping[str, str]) -> list[str]:
    if values.dtype.kind == "b":
        return ["yes" if value else "no" for value in values]
    if values.dtype.kind not in "if":
        texts = values.fillna("").astype(str).tolist()
        return [labels.get(text, text) for text in texts] if column in _MEASURE_COLUMNS else texts
    if {"p", "q"} & set(column.split("_")):
        return [format_p_value(value) for value in values]
    are_integers = (values.dropna() % 1 == 0).all()
    decimals = 0 if are_integers else 1 if values.abs().median() >= 100 else 3
    return [format_number(value, decimals) for value in values]
