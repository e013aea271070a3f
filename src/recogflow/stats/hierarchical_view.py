"""The tables of a hierarchical fit, with the labels and selections that figures and text share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from recogflow.design.matrices import Design
from recogflow.inference.hierarchy import columns
from recogflow.inference.hierarchy.columns import name_factor_column
from recogflow.io.tables import read_table
from recogflow.measures import Measure, lowercase_label
from recogflow.models.lba.registry import create_model
from recogflow.scoring.trial_levels import FACTOR_COLUMNS, LURE_BIN, Factor, parse_factors
from recogflow.tasks import TaskSpec

PRIOR_MARK = "‡"
# Each block's name, and the process that it stands for.
BLOCK_LABELS = {
    "drift": "drift (memory evidence)",
    "head_start": "head start (bias)",
    "start": "start range",
    "boundary": "boundary",
    "ndt": "non-decision time",
    "lapse": "lapses",
}
# A factor with more levels is shown as each level minus the first.
MAX_PAIRWISE_LEVEL_COUNT = 3


class ContrastKey(NamedTuple):
    """The values of `CONTRAST_KEY_COLUMNS`. A slope has no ``level``."""

    factor: str
    level: str
    reference: str
    at: str

    @property
    def label(self) -> str:
        """Such as "group: older − younger, at encoding=deep", or "Slope on age"."""
        name = f"{self.factor}: {self.level} \u2212 {self.reference}"
        return (name if self.level else f"Slope on {self.factor}") + f", at {self.at}" * bool(
            self.at
        )


@dataclass
class HierarchicalView:
    """One hierarchical model's results.

    Attributes
    ----------
    tables
        Those of `TABLE_COLUMNS`, and "model", "participants" and "omitted", by name.
    factors
        The factors of its formulas.
    outcomes, parameters
        The implied scores, the primary one first, and the model's other measures, by name.
    """

    tables: dict[str, pd.DataFrame]
    factors: dict[str, Factor]
    task: TaskSpec
    outcomes: dict[str, Measure]
    parameters: dict[str, Measure]

    @property
    def fit(self) -> Any:
        """The row of fit.tsv."""
        return next(self.tables["fit"].itertuples())

    @property
    def model(self) -> Any:
        """The row of model.tsv."""
        return next(self.tables["model"].itertuples())

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Those of ``outcomes`` and ``parameters`` that were estimated."""
        estimated = set(self.tables["population"]["parameter"])
        return {n: m for n, m in (self.outcomes | self.parameters).items() if n in estimated}

    @property
    def covariates(self) -> list[str]:
        """The covariates of its formulas."""
        known = ["participant", "source", *map(name_factor_column, self.factors)]
        return [name for name in self.tables["participants"] if name not in known]

    @cached_property
    def contrasts(self) -> list[ContrastKey]:
        """Every contrast and slope, the averaged ones before the simple effects."""
        keys = self.tables["contrasts"][list(ContrastKey._fields)].drop_duplicates()
        return sorted(map(ContrastKey._make, keys.to_numpy()), key=lambda key: bool(key.at))

    @cached_property
    def main_contrasts(self) -> list[ContrastKey]:
        """``contrasts``, without pairs that a slope or the first level's contrasts summarize."""

        def is_shown(key: ContrastKey) -> bool:
            if (
                not key.level
                or len(levels := self.factors[key.factor].levels) <= MAX_PAIRWISE_LEVEL_COUNT
            ):
                return True
            has_slope = key._replace(level="", reference="") in self.contrasts
            return key.reference == levels[0] and not (key.factor == LURE_BIN and has_slope)

        return list(filter(is_shown, self.contrasts))

    def list_cells(self, names: list[str] | None = None) -> list[dict[str, str]]:
        """List the cells of the factors ``names``, by default of all."""
        return Design((), self.factors, {}).list_cells([*self.factors] if names is None else names)

    def select_contrast(self, table_name: str, key: ContrastKey) -> pd.DataFrame:
        """Select the rows of "contrasts" or "decomposition" that are about ``key``."""
        table = self.tables[table_name]
        return table[table[list(key._fields)].eq(list(key)).all(axis=1)]

    def select_parts(self, key: ContrastKey, outcome: str) -> pd.DataFrame:
        """Select the parts of one effect. There are none if it is zero by construction."""
        return self.select_contrast("decomposition", key).loc[lambda t: t["outcome"] == outcome]

    def find_effect(self, key: ContrastKey, parameter: str) -> Any:
        """Return a row of contrasts.tsv, or None if the effect is zero by construction."""
        rows = self.select_contrast("contrasts", key)
        return next(rows[rows["parameter"] == parameter].itertuples(), None)

    def join_participants(self) -> pd.DataFrame:
        """Return each participant's estimates in each cell, with a column for every factor."""
        estimates = self.tables[
            "cell_estimates" if len(self.tables["cell_estimates"]) else "estimates"
        ]
        between = [name_factor_column(n) for n, f in self.factors.items() if not f.is_within]
        levels = self.tables["participants"].set_index("participant")[between]
        return estimates.drop(columns=between, errors="ignore").join(levels, "participant")


def select_cell(table: pd.DataFrame, cell: Mapping[str, str]) -> pd.DataFrame:
    """Select the rows of a table with factors' columns that have the levels of ``cell``."""
    return table[table[list(map(name_factor_column, cell))].eq(list(cell.values())).all(axis=1)]


def read_hierarchical_view(directory: Path, task: TaskSpec) -> HierarchicalView:
    """Read the tables of one model's ``directory``."""
    factors = parse_factors(read_table(directory / "factors.tsv", FACTOR_COLUMNS))
    between = [name_factor_column(name) for name, factor in factors.items() if not factor.is_within]
    within = [name for name, factor in factors.items() if factor.is_within]
    schemas = {
        name: columns.build_columns(name, within if name == "cell_estimates" else factors)
        for name in columns.TABLE_COLUMNS
    }
    schemas |= {
        "model": {"model": str, "formula": str},
        "participants": dict.fromkeys(["participant", *between], str),
        "omitted": {"participant": str, "reason": str},
    }
    tables = {
        name: read_table(directory / f"{name}.tsv", schema) for name, schema in schemas.items()
    }
    outcomes = {
        f"implied_{score.name}": Measure(
            f"implied_{score.name}", f"Implied {lowercase_label(score.label)}", unit=score.unit
        )
        for score in [*task.main_scores, task.scores["rt"]]
    }
    measures = create_model(tables["model"]["model"].iloc[0], task).measures
    parameters = {name: measure for name, measure in measures.items() if name not in outcomes}
    return HierarchicalView(tables, factors, task, outcomes, parameters)
