"""population.tsv, contrasts.tsv and decomposition.tsv: the population in natural units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from recogflow.design.matrices import format_levels, list_subsets
from recogflow.inference.hierarchy import columns
from recogflow.inference.hierarchy.integration import CellIntegrals, integrate_cells
from recogflow.inference.hierarchy.measures import Cell, Draws, NaturalMeasures, summarize_columns
from recogflow.inference.hierarchy.structure import Hierarchy
from recogflow.inference.limits import HIGH_PRIOR_SENSITIVITY

# An effect that is below this in every draw is a rounding error of zero.
ZERO_TOLERANCE = 1e-10
# The powers of the prior, as in `arviz_stats.psense`.
PRIOR_POWERS = (0.99, 1.01)

type Differences = list[tuple[Cell, Cell, float]]
"""A weighted sum of differences, each the second cell minus the first."""


@dataclass(frozen=True)
class EffectPlan:
    """The cells to integrate, and the linear functions of them that the tables report."""

    hierarchy: Hierarchy

    @cached_property
    def grid(self) -> list[Cell]:
        """Every combination of levels, with each covariate at its mean."""
        design = self.hierarchy.design
        return [{**cell, **design.centers} for cell in design.list_cells(list(design.factors))]

    @cached_property
    def contrasts(self) -> dict[tuple[str, ...], Differences]:
        """Each contrast and slope, by its values of `CONTRAST_KEY_COLUMNS`."""
        design, contrasts = self.hierarchy.design, dict[tuple[str, ...], Differences]()
        for name, level, reference, at, _ in design.iterate_contrasts():
            key = name, level, reference, format_levels(at)
            contrasts[key] = list(self._iterate_differences(name, reference, level, at, 1))
        for name, at, _ in design.iterate_slopes():
            x: dict
            if name in design.centers:
                center, sd = design.centers[name], self.hierarchy.participants[name].std()
                x = {value: value for value in (center - sd, center + sd)}
            else:
                x = {level: float(level) for level in design.factors[name].levels}
            # A least-squares slope is a weighted sum of the differences between all pairs.
            steps = {(a, b): x[b] - x[a] for a, b in combinations(x, 2)}
            total = sum(step**2 for step in steps.values())
            contrasts[name, "", "", format_levels(at)] = [
                difference
                for (a, b), step in steps.items()
                for difference in self._iterate_differences(name, a, b, at, step / total)
            ]
        return contrasts

    @cached_property
    def cells(self) -> list[Cell]:
        """``grid``, then the cells in which a covariate is one SD from its mean."""
        used = (cell for terms in self.contrasts.values() for term in terms for cell in term[:2])
        return list({tuple(cell.values()): cell for cell in [*self.grid, *used]}.values())

    @cached_property
    def pair_weights(self) -> dict[tuple[int, int], np.ndarray]:
        """For each two indices of ``cells``, the weight of their difference in each contrast."""
        weights: dict[tuple[int, int], np.ndarray] = {}
        for index, terms in enumerate(self.contrasts.values()):
            for first, second, weight in terms:
                pair = self.cells.index(first), self.cells.index(second)
                weights.setdefault(pair, np.zeros(len(self.contrasts)))[index] = weight
        return weights

    @cached_property
    def margins(self) -> list[Cell]:
        """The levels of each row of population.tsv, from the grand mean to the cells."""
        design = self.hierarchy.design
        return [
            cell
            for names in list_subsets(list(design.factors))
            for cell in design.list_cells(names)
        ]

    def compute_mean_weights(self, levels: Cell) -> np.ndarray:
        """Compute the weights of ``cells`` in the average of ``grid`` at ``levels``."""
        is_included = [levels.items() <= cell.items() for cell in self.grid]
        return np.pad(is_included, (0, len(self.cells) - len(self.grid))) / sum(is_included)

    def _iterate_differences(
        self, name: str, first: object, second: object, at: Cell, weight: float
    ) -> Iterator[tuple[Cell, Cell, float]]:
        cells = [c for c in self.grid if at.items() <= c.items() and c[name] == self.grid[0][name]]
        for cell in cells:
            yield cell | {name: first}, cell | {name: second}, weight / len(cells)


def summarize_effects(
    plan: EffectPlan, measures: NaturalMeasures, draws: Draws
) -> dict[str, pd.DataFrame]:
    """Build the tables "population", "contrasts" and "decomposition"."""
    hierarchy, pairs = plan.hierarchy, list(plan.pair_weights)
    between = {name for name in hierarchy.design.factors if name not in hierarchy.within_factors}
    # A variance is that among the participants of one between-participant cell.
    groups = [margin for margin in plan.margins if between <= margin.keys()]
    group_weights = np.array([plan.compute_mean_weights(group) for group in groups])
    integrals = integrate_cells(hierarchy, measures, draws, plan.cells, group_weights, pairs)
    tables = {"population": _tabulate_population(plan, measures, integrals, groups, between)}
    if not pairs:
        return tables
    weights, (first, second) = np.transpose(list(plan.pair_weights.values())), np.transpose(pairs)
    contrasts = (weights @ (integrals.means[:, second] - integrals.means[:, first])).mT
    parts = np.einsum("cp,dpbo->docb", weights, integrals.parts)
    return tables | {
        "contrasts": _tabulate_contrasts(plan, measures, contrasts, draws.log_prior),
        "decomposition": _tabulate_parts(plan, measures, parts),
    }


def compute_prior_sensitivity(values: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
    """Compute the diagnostic of Kallioinen et al. (2024) for ``values``, shape (draw, quantity)."""
    weights = (np.exp(array_stats.power_scale_lw(log_prior, power)) for power in PRIOR_POWERS)
    lower, upper = (np.broadcast_to(w / w.sum(), values.T.shape)[:, None] for w in weights)
    return array_stats.power_scale_sense(values.T[:, None], lower, upper, *PRIOR_POWERS)


def _tabulate_population(
    plan: EffectPlan,
    measures: NaturalMeasures,
    integrals: CellIntegrals,
    groups: list[Cell],
    between: set[str],
) -> pd.DataFrame:
    means = np.array([plan.compute_mean_weights(m) for m in plan.margins]) @ integrals.means
    is_pooled = np.array(
        [
            [m.items() <= g.items() and g.keys() - m.keys() <= between for g in groups]
            for m in plan.margins
        ]
    )
    sds = np.sqrt(is_pooled / is_pooled.sum(axis=1, keepdims=True) @ integrals.variances)
    labels = (
        {"parameter": name, "statistic": statistic}
        | {columns.name_factor_column(f): margin.get(f, "") for f in plan.hierarchy.design.factors}
        for name, statistic, margin in product(measures.names, ["mean", "sd"], plan.margins)
    )
    return pd.DataFrame(labels).assign(**summarize_columns(np.stack([means.mT, sds.mT], axis=2)))


def _tabulate_contrasts(
    plan: EffectPlan, measures: NaturalMeasures, contrasts: np.ndarray, log_prior: np.ndarray
) -> pd.DataFrame:
    """``contrasts`` has the shape (draw, measure, contrast)."""
    labels = [(name, *key) for name, key in product(measures.names, plan.contrasts)]
    values = contrasts.reshape(len(contrasts), -1)
    is_free = abs(values).max(axis=0) > ZERO_TOLERANCE
    table = pd.DataFrame(labels, columns=["parameter", *columns.CONTRAST_KEY_COLUMNS])[is_free]
    sensitivity = compute_prior_sensitivity(values[:, is_free], log_prior)
    table = table.assign(**summarize_columns(values[:, is_free]), prior_sensitivity=sensitivity)
    return table.assign(prior_sensitive=sensitivity > HIGH_PRIOR_SENSITIVITY)


def _tabulate_parts(plan: EffectPlan, measures: NaturalMeasures, parts: np.ndarray) -> pd.DataFrame:
    """``parts`` has the shape (draw, outcome, contrast, block)."""
    keys = list(product(measures.outcome_names, plan.contrasts, measures.blocks))
    labels = [(outcome, *key, block) for outcome, key, block in keys]
    is_zero = abs(parts).max(axis=0) <= ZERO_TOLERANCE
    table = pd.DataFrame(labels, columns=["outcome", *columns.CONTRAST_KEY_COLUMNS, "block"])
    table = table.assign(**summarize_columns(np.where(is_zero, 0, parts)))
    is_window = [block in measures.window_blocks.get(outcome, ()) for outcome, _, block in keys]
    table["constraint"] = np.where(is_window, columns.WINDOW_ONLY, columns.UNCONSTRAINED)
    table.loc[is_zero.ravel(), ["constraint", "p_positive"]] = columns.FIXED_AT_ZERO, np.nan
    # A total that is zero by construction has no row in contrasts.tsv.
    return table[~is_zero.all(axis=-1).repeat(len(measures.blocks))]
