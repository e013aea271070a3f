"""Fit one outcome, and tabulate its terms, marginal means, contrasts and slopes."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recogflow.config.experiments import DEFAULT_TEST, TermTest
from recogflow.design.cells import name_factor_columns
from recogflow.design.matrices import Design, format_levels, list_subsets
from recogflow.stats.analysis_columns import COHENS_D, ETA_SQUARED, RESERVED_COLUMNS
from recogflow.stats.cluster_robust import ClusteredRegression

type Row = dict[str, Any]
UNDEFINED_NOTE = "the outcome does not vary enough, or a cell has too few participants"


class OutcomeFit:
    """The regression of ``values`` on ``design``, clustered by participant.

    ``table`` has the columns participant and the design's variables, and a row for each value.
    """

    def __init__(self, design: Design, table: pd.DataFrame, values: np.ndarray) -> None:
        self.design, self.table = design, table
        self._participant_codes, participants = pd.factorize(table["participant"])
        self._level_codes = {name: pd.factorize(table[name]) for name in design.factors}
        self.participant_count = len(participants)
        matrix = design.build_matrix(table)
        self.regression = ClusteredRegression(matrix, self._participant_codes, values[:, None])
        self.residual_sd = self.regression.residual_sd[0]
        between_count = sum(self._count_within_df(b.factors) == 0 for b in design.column_blocks)
        self.between_df = max(self.participant_count - between_count, 1)

    def iterate_terms(self, test_name: TermTest = DEFAULT_TEST) -> Iterator[Row]:
        """Yield the type III test of each term."""
        for term in self.design.terms:
            weights = self.design.get_term_weights(term)
            test = self.regression.test_hypothesis(weights, test_name)
            blocks = (block for block in self.design.blocks if block.term == term)
            within_df = max(self._count_within_df(block.factors) for block in blocks)
            error = test.mean_square_error[0] * self.between_df * max(within_df, 1)
            yield {
                "term": ":".join(term),
                "statistic": test.statistic[0],
                "df_numerator": test.df_numerator[0],
                "df_denominator": test.df_denominator[0],
                "df_term": len(weights),
                "test": test_name,
                "p": test.p[0],
                "effect_size": test.sum_of_squares[0] / (test.sum_of_squares[0] + error),
                "effect_size_name": ETA_SQUARED,
                "n": self.participant_count,
                "family": f"{':'.join(term)} across the outcomes",
                "note": UNDEFINED_NOTE if np.isnan(test.p[0]) else "",
            }

    def iterate_means(self) -> Iterator[Row]:
        """Yield the cells' means, then each margin's. A design without factors has one mean."""
        columns = name_factor_columns(self.design.factors, RESERVED_COLUMNS)
        for names in sorted(list_subsets(list(columns))[1:] or [()], key=len, reverse=True):
            cells = self.design.list_cells(names)
            for cell, weights in zip(cells, self.design.compute_mean_weights(cells), strict=True):
                levels = {columns[name]: level for name, level in cell.items()}
                yield (
                    self._estimate_function(weights)
                    | {"n": self._count_participants(cell)}
                    | levels
                )

    def iterate_contrasts(self) -> Iterator[Row]:
        """Yield each pairwise contrast and simple effect."""
        for factor, level, reference, at, weights in self.design.iterate_contrasts():
            row = {"factor": factor, "level": level, "reference": reference}
            n = self._count_participants(*(at | {factor: value} for value in (level, reference)))
            effect = self._test_effect(weights, f"contrasts of {factor}", at)
            yield row | effect | {"n": n, "effect_size_name": COHENS_D}

    def iterate_slopes(self) -> Iterator[Row]:
        """Yield each slope. Its effect size is per SD of a covariate, or per bin."""
        for variable, at, weights in self.design.iterate_slopes():
            is_covariate = variable in self.design.centers
            step = self.table.drop_duplicates("participant")[variable].std() if is_covariate else 1
            yield self._test_effect(weights, f"slopes of {variable}", at, step) | {
                "variable": variable,
                "n": self._count_participants(at),
                "effect_size_name": f"{COHENS_D} per {'SD' if is_covariate else 'bin'}",
            }

    def _estimate_function(self, weights: np.ndarray) -> Row:
        test = self.regression.test_hypothesis(weights[None])
        estimate, se, df = test.estimates[0, 0], test.standard_errors[0, 0], test.df_denominator[0]
        margin = stdtrit(df, 0.975) * se
        row = {"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin}
        return row | {"se": se, "df": df, "statistic": estimate / se, "p": test.p[0]}

    def _test_effect(
        self, weights: np.ndarray, family: str, at: Mapping[str, str], step: float = 1
    ) -> Row:
        """Standardize as emmeans' eff_size does, with `between_df` as the residual SD's df."""
        row = self._estimate_function(weights)
        scale = step / self.residual_sd if np.isfinite(row["se"]) else np.nan
        d = row["estimate"] * scale
        d_se = np.sqrt((row["se"] * scale) ** 2 + d**2 / (2 * self.between_df))
        margin = stdtrit(row["df"], 0.975) * d_se
        return row | {
            "at": format_levels(at),
            "effect_size": d,
            "effect_size_lower": d - margin,
            "effect_size_upper": d + margin,
            "family": family + f" at each level of {' and '.join(at)}" * bool(at),
            "note": UNDEFINED_NOTE if np.isnan(row["p"]) else "",
        }

    def _count_participants(self, *cells: Mapping[str, str]) -> int:
        is_member = np.zeros(len(self.table), bool)
        for cell in cells:
            is_in_cell = np.ones(len(self.table), bool)
            for name, level in cell.items():
                codes, levels = self._level_codes[name]
                is_in_cell &= codes == levels.get_loc(level)
            is_member |= is_in_cell
        return len(np.unique(self._participant_codes[is_member]))

    def _count_within_df(self, names: tuple[str, ...]) -> int:
        """Return the df of the interaction of the within factors among ``names``, or 0 if none."""
        factors = [self.design.factors[name] for name in names]
        counts = [len(factor.levels) - 1 for factor in factors if factor.is_within]
        return prod(counts) if counts else 0
