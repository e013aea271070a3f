"""The hierarchical `stimulus` models: a study's observations as a `HierarchicalPosterior`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recogflow.errors import InputError
from recogflow.inference.hierarchy.posterior import HierarchicalPosterior
from recogflow.inference.hierarchy.structure import build_hierarchy
from recogflow.models.lba.columns import WINDOW_COLUMNS
from recogflow.models.lba.definitions.stimulus import StimulusModel
from recogflow.models.lba.spec import build_height_contrasts
from recogflow.models.lba.stan_data import QUADRATURE_LEVELS, build_likelihood_data
from recogflow.scoring.study import StudyData

# The logit of a lapse probability that is fixed at 0. It is finite, so that the rounding error of
# a survival function cannot make the probability of a miss negative.
ZERO_LAPSE_LOGIT = -28.0


@dataclass(frozen=True)
class HierarchicalLba:
    """A hierarchical LBA with its data.

    Attributes
    ----------
    model
        It has the block ``lapse`` only if that is estimated.
    observations
        `OBSERVATION_COLUMNS` of the fitted trials, with their index in the study's trials; then
        ``unit``, a row of ``posterior.units``, and ``condition``, both from 0.
    condition_designs
        `Conditions.design` of every condition, shape (condition, accumulator, drift parameter).
    """

    model: StimulusModel
    observations: pd.DataFrame
    condition_designs: np.ndarray
    posterior: HierarchicalPosterior


def build_hierarchical_lba(
    study: StudyData,
    observations: pd.DataFrame,
    model: StimulusModel,
    formula: str = "~ 1",
    formulas: Mapping[str, str] | None = None,
    has_lapses: bool = True,
) -> HierarchicalLba:
    """Combine a study and a model. Sessions and factors that no formula names are pooled.

    Parameters
    ----------
    observations
        The result of `select_observations` for ``study.trials``.
    formula, formulas
        See `build_hierarchy`.
    has_lapses
        False fixes the lapse probability at 0.
    """
    if model.needs_lure_bins and observations["lure_bin"].isna().all():
        raise InputError(f"{model.name} needs lure bins. Set `columns.lure_bin` or `lure_bins`.")
    has_answers = observations.groupby("participant")["rt"].transform("count") > 0
    levels = study.trial_levels.loc[observations.index[has_answers]]
    levels = levels.assign(participant=observations["participant"])
    censoring_model = model.adapt_to_window(observations)
    model = censoring_model if has_lapses else replace(model, observes_misses=False)
    hierarchy, levels = build_hierarchy(
        model.latents, formula, formulas or {}, study.factors, study.participants, levels
    )
    cells = levels.groupby(["participant", *hierarchy.within_factors])
    units = cells.size().index.to_frame(index=False)
    observations = observations.loc[levels.index].assign(unit=cells.ngroup())
    observations["condition"], designs = _build_conditions(observations, model)
    condition_unit = observations.groupby("condition")["unit"].first().to_numpy()
    unit_participant = hierarchy.participants.index.get_indexer(units["participant"])

    def build_data(levels: np.ndarray) -> dict[str, Any]:
        variables, _ = build_likelihood_data(
            observations,
            censoring_model,
            observations["condition"].to_numpy(),
            condition_unit,
            unit_participant[condition_unit],
            [QUADRATURE_LEVELS[level] for level in levels],
        )
        return variables | {"unit_participant": unit_participant + 1, "pointwise": 0}

    rts = observations.dropna(subset="rt").groupby("participant")["rt"]
    posterior = HierarchicalPosterior(
        hierarchy,
        build_data,
        len(QUADRATURE_LEVELS) - 1,
        units,
        *build_predictors(model, designs, condition_unit),
        np.array([model.compute_initial_latents(rt.to_numpy()) for _, rt in rts]),
    )
    return HierarchicalLba(model, observations, designs, posterior)


def build_predictors(
    model: StimulusModel, condition_designs: np.ndarray, condition_unit: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Build the units, weights and offsets of the linear predictors that predictors.stan reads."""
    identity, blocks = np.eye(len(model.latents)), np.array([p.block for p in model.latents])
    response_count, unit_count = len(model.task.responses), condition_unit.max() + 1
    unit_weights = [
        build_height_contrasts(response_count).T @ identity[blocks == "head_start"],
        *(identity[blocks == block] for block in ("start", "boundary", "ndt")),
        identity[blocks == "lapse"].sum(axis=0),
    ]
    unit_weight_rows = np.vstack(unit_weights)
    drift_weights = np.concatenate(condition_designs.swapaxes(0, 1) @ identity[blocks == "drift"])
    weights = np.vstack([drift_weights, unit_weight_rows.repeat(unit_count, axis=0)])
    units = np.r_[
        np.tile(condition_unit, response_count), np.tile(range(unit_count), len(unit_weight_rows))
    ]
    offsets = np.zeros(len(units))
    offsets[-unit_count:] = 0 if model.observes_misses else ZERO_LAPSE_LOGIT
    return units, weights, offsets


def _build_conditions(
    observations: pd.DataFrame, model: StimulusModel
) -> tuple[np.ndarray, np.ndarray]:
    """Return each observation's condition, and each condition's design. Each has one window."""
    design_index, designs = np.zeros(len(observations), int), list[np.ndarray]()
    for rows in observations.groupby("participant").indices.values():
        conditions = model.build_conditions(observations.iloc[rows])
        design_index[rows] = len(designs) + conditions.trial_index
        designs += list(conditions.design)
    groups = observations.assign(design=design_index).groupby(["unit", "design", *WINDOW_COLUMNS])
    return groups.ngroup().to_numpy(), np.array(designs)[groups["design"].first()]
