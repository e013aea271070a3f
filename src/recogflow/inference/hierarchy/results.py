"""The tables and the draws of a hierarchical fit of any model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from recogflow.inference.draws import write_groups
from recogflow.inference.hierarchy.columns import TABLE_COLUMNS, build_columns
from recogflow.inference.hierarchy.correlations import summarize_correlations
from recogflow.inference.hierarchy.effects import EffectPlan, summarize_effects
from recogflow.inference.hierarchy.estimates import summarize_participants
from recogflow.inference.hierarchy.integration import count_outcome_pairs
from recogflow.inference.hierarchy.loo import summarize_loo
from recogflow.inference.hierarchy.measures import Draws, NaturalMeasures
from recogflow.inference.hierarchy.sampling import HierarchicalFit
from recogflow.inference.hierarchy.structure import Hierarchy
from recogflow.io.tables import create_empty_table

# The tables use the most draws, within these limits, for which the population's outcomes need at
# most `MAX_SET_COUNT` evaluations. The number of participants does not change it.
DRAW_COUNT_LIMITS = (400, 1000)
MAX_SET_COUNT = 1_500_000


@dataclass(frozen=True)
class HierarchicalResults:
    """A fit with its ``tables``, which are those of `TABLE_COLUMNS`, by name."""

    hierarchy: Hierarchy
    fit: HierarchicalFit
    tables: dict[str, pd.DataFrame]

    @classmethod
    def collect_tables(
        cls,
        hierarchy: Hierarchy,
        fit: HierarchicalFit,
        trial_count: int,
        tables: Mapping[str, pd.DataFrame],
    ) -> Self:
        """Add fit.tsv to ``tables``, and apply each schema. An absent table gets no rows."""
        row = fit.diagnostics | {"n_trials": trial_count}
        row |= summarize_loo(tables["loo"]) if "loo" in tables else {}
        fit_columns = list(dict.fromkeys([*TABLE_COLUMNS["fit"], *row]))
        results = {"fit": pd.DataFrame([row]).reindex(columns=fit_columns)}
        for name in (name for name in TABLE_COLUMNS if name != "fit"):
            columns = build_columns(name, hierarchy.design.factors)
            table = tables[name] if len(tables.get(name, ())) else create_empty_table(columns)
            results[name] = table[list(columns)].astype(columns).reset_index(drop=True)
        return cls(hierarchy, fit, results)

    def write_draws(self, path: str | Path, **attributes: str) -> None:
        """Write every draw, on the latent scale, as a NetCDF file that ArviZ opens."""
        hierarchy, fit, sample = self.hierarchy, self.fit, ("chain", "draw")
        latent_names = [latent.name for latent in hierarchy.latents]
        correlated = replace(hierarchy.population, sd_index=np.zeros(len(latent_names), int))
        factor = correlated.build_covariance_factor(np.ones_like(fit.sds), fit.partials)
        rows, columns = hierarchy.population.partial_cells
        posterior = {
            "coefficient": ((*sample, "term"), fit.coefficients),
            "population_sd": ((*sample, "sd_term"), fit.sds),
            "correlation": ((*sample, "pair"), (factor @ factor.mT)[..., rows, columns]),
            "participant_effect": ((*sample, "participant", "effect"), fit.effects),
        }
        coordinates = {
            "term": hierarchy.coefficient_names,
            "sd_term": list(dict.fromkeys(hierarchy.sd_names)),
            "pair": [
                f"{latent_names[j]}, {latent_names[i]}" for i, j in zip(rows, columns, strict=True)
            ],
            "participant": list(hierarchy.participants.index),
            "effect": [
                latent_names[index] + "".join(f":{name}[{i + 1}]" for name, i in code)
                for index, code in hierarchy.effects
            ],
        }
        stats = {name: (sample, values) for name, values in fit.sample_stats.items()}
        groups: dict[str, dict] = {"posterior": posterior, "sample_stats": stats}
        write_groups(Path(path), groups, coordinates, attributes)


def summarize_measures(
    hierarchy: Hierarchy,
    measures: NaturalMeasures,
    fit: HierarchicalFit,
    outside: pd.DataFrame,
    rng: np.random.Generator,
) -> tuple[dict[str, pd.DataFrame], Draws]:
    """Build the tables that need no trials, and return them with the draws that they use.

    Parameters
    ----------
    outside
        The result of `select_outside_measures`.
    """
    plan = EffectPlan(hierarchy)
    path_count = len(plan.cells) + len(plan.pair_weights) * (len(measures.blocks) - 1)
    draw_count = MAX_SET_COUNT // (2 * count_outcome_pairs(hierarchy) * path_count)
    draws = Draws.thin_fit(hierarchy, fit, int(np.clip(draw_count, *DRAW_COUNT_LIMITS)))
    tables, values = summarize_participants(hierarchy, measures, draws)
    tables["correlations"] = summarize_correlations(
        hierarchy, draws, values, measures.names, outside, rng
    )
    return tables | summarize_effects(plan, measures, draws), draws
