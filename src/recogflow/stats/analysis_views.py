"""Read an analysis' tables, and index them by outcome, cell and term for figures and text."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from recogflow.design.cells import name_factor_columns
from recogflow.design.matrices import format_levels
from recogflow.io.tables import read_table
from recogflow.scoring.trial_levels import FACTOR_COLUMNS, parse_factors
from recogflow.stats import analysis_columns as columns
from recogflow.stats.analysis import ScoreAnalysis

# A row of one of the tables, with its columns as attributes.
type Record = Any
type Cell = Mapping[str, str]


def read_analysis(directory: Path) -> ScoreAnalysis:
    """Read the tables under analyses/<name>/. Levels stay text."""
    factors = read_table(directory / "factors.tsv", FACTOR_COLUMNS)
    names = name_factor_columns(factors["factor"], columns.RESERVED_COLUMNS)
    levels = dict.fromkeys(names.values(), str)
    schemas = {
        "summary": columns.SUMMARY_COLUMNS,
        "terms": columns.TERM_COLUMNS,
        "means": columns.MEAN_COLUMNS | levels,
        "contrasts": columns.CONTRAST_COLUMNS,
        "slopes": columns.SLOPE_COLUMNS,
        "scores": columns.SCORE_COLUMNS | levels,
    }
    tables = {name: read_table(directory / f"{name}.tsv", s) for name, s in schemas.items()}
    return ScoreAnalysis(**tables, factors=factors)


def list_outcome_views(analysis: ScoreAnalysis) -> list[OutcomeView]:
    """Return a view of each outcome that was not skipped."""
    return [OutcomeView(analysis, row) for row in analysis.summary.itertuples() if not row.skipped]


class OutcomeView:
    """The rows of one outcome.

    Attributes
    ----------
    summary
        Its row of summary.tsv.
    factors
        The formula's factors over which the outcome can vary.
    columns
        The column of each factor and covariate in ``means`` and ``scores``.
    """

    def __init__(self, analysis: ScoreAnalysis, summary: Record) -> None:
        self.summary = summary
        tables = analysis.terms, analysis.means, analysis.contrasts, analysis.slopes
        self.terms, self.means, self.contrasts, self.slopes, self.scores = (
            table[table["outcome"] == summary.outcome] for table in (*tables, analysis.scores)
        )
        factors, contrasted = parse_factors(analysis.factors), set(self.contrasts["factor"])
        self.factors = {name: factor for name, factor in factors.items() if name in contrasted}
        self.constant_factors = [name for name in factors if name not in contrasted]
        self.covariates = [n for n in self.slopes["variable"].unique() if n not in factors]
        self.columns = name_factor_columns([*factors, *self.covariates], columns.RESERVED_COLUMNS)

    @property
    def label(self) -> str:
        """The outcome's label, with the model of a parameter."""
        model = f" in the {self.summary.model} model" if self.summary.model else ""
        return f"{self.summary.label}{model}"

    @property
    def label_with_unit(self) -> str:
        """`label`, followed by the unit if there is one."""
        return self.label + (f" ({self.summary.unit})" if self.summary.unit else "")

    def split_term(self, term: str) -> list[str]:
        """Return the variables of a term. A name may itself contain a colon."""
        names = sorted(map(re.escape, self.columns), key=len, reverse=True)
        return re.findall(f"({'|'.join(names)})(?::|$)", term)

    def list_cells(self, names: Sequence[str]) -> list[dict[str, str]]:
        """List each combination of the levels of ``names``. The last varies fastest."""
        cells = product(*(self.factors[name].levels for name in names))
        return [dict(zip(names, cell, strict=True)) for cell in cells]

    def get_mean(self, cell: Cell) -> Record:
        """Return the row of means.tsv for ``cell``, which averages over the other factors."""
        return self._means_by_cell[tuple(cell.get(name, "") for name in self.factors)]

    def select_contrasts(self, factor: str, at: Cell) -> list[Record]:
        """Return the pairwise contrasts of ``factor`` at a cell; none if they do not interact."""
        return self._contrasts_by_key.get((factor, self._format_cell(at)), [])

    def find_slope(self, variable: str, at: Cell) -> Record | None:
        """Return the slope of ``variable`` at a cell, if slopes.tsv has it."""
        rows = self.slopes[self.slopes["variable"] == variable]
        return next(rows[rows["at"] == self._format_cell(at)].itertuples(), None)

    def select_scores(self, cell: Cell) -> pd.DataFrame:
        """Return the rows of scores.tsv in ``cell``."""
        rows = self.scores
        for name, level in cell.items():
            rows = rows[rows[self.columns[name]] == level]
        return rows

    def _format_cell(self, cell: Cell) -> str:
        return format_levels({name: cell[name] for name in self.factors if name in cell})

    @cached_property
    def _means_by_cell(self) -> dict[tuple[str, ...], Record]:
        keys = self.means[[self.columns[name] for name in self.factors]].to_numpy().tolist()
        return dict(zip(map(tuple, keys), self.means.itertuples(), strict=True))

    @cached_property
    def _contrasts_by_key(self) -> dict[tuple[str, str], list[Record]]:
        return {k: list(rows.itertuples()) for k, rows in self.contrasts.groupby(["factor", "at"])}
