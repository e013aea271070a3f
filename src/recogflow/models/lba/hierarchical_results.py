"""Turn a fit of the hierarchical LBA into tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recogflow.digest import derive_seed
from recogflow.inference.compilation import compile_program
from recogflow.inference.hierarchy.columns import name_factor_column
from recogflow.inference.hierarchy.correlations import select_outside_measures
from recogflow.inference.hierarchy.loo import compare_hierarchical_models, compute_pointwise_loo
from recogflow.inference.hierarchy.measures import select_evenly
from recogflow.inference.hierarchy.results import HierarchicalResults, summarize_measures
from recogflow.inference.hierarchy.sampling import HierarchicalFit
from recogflow.models.lba import HIERARCHICAL_STAN_FILE, IMPLIED_STAN_FILE
from recogflow.models.lba.columns import WINDOW_COLUMNS
from recogflow.models.lba.hierarchical import HierarchicalLba
from recogflow.models.lba.implied import LbaMeasures
from recogflow.models.lba.posterior_predictive import REPLICATE_COUNT, PredictiveCheck
from recogflow.models.lba.stan_data import build_likelihood_data
from recogflow.scoring.study import StudyData
from recogflow.scoring.trial_levels import SHARED

__all__ = ["HierarchicalResults", "compare_hierarchical_models", "summarize_fit"]


def summarize_fit(
    lba: HierarchicalLba,
    fit: HierarchicalFit,
    study: StudyData,
    seed: int,
    executable: Path | None = None,
    implied_executable: Path | None = None,
) -> HierarchicalResults:
    """Build every table of a fit. If it did not converge, only "fit" has a row.

    Parameters
    ----------
    executable, implied_executable
        The builds of `HIERARCHICAL_STAN_FILE` and `IMPLIED_STAN_FILE`; by default, the cache's.
    """
    hierarchy, tables = lba.posterior.hierarchy, dict[str, pd.DataFrame]()
    if fit.diagnostics["converged"]:
        rng = np.random.default_rng(derive_seed(seed, "results"))
        measures = LbaMeasures(lba, implied_executable or compile_program(IMPLIED_STAN_FILE))
        outside = select_outside_measures(study.participants, study.task.scores)
        tables, draws = summarize_measures(hierarchy, measures, fit, outside, rng)
        tables["predictions"] = tabulate_predictions(lba, draws.effects, rng)
        executable = executable or compile_program(HIERARCHICAL_STAN_FILE)
        tables["loo"] = tabulate_loo(lba, draws.effects, study, executable)
    return HierarchicalResults.collect_tables(hierarchy, fit, len(lba.observations), tables)


def tabulate_predictions(
    lba: HierarchicalLba, effects: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Replicate the trials of each cell from ``effects``, shape (draw, participant, effect)."""
    hierarchy, units = lba.posterior.hierarchy, lba.posterior.units
    effects = effects[select_evenly(len(effects), REPLICATE_COUNT)]
    weights = hierarchy.build_effect_weights(units)
    participants = hierarchy.participants.index.get_indexer(units["participant"])
    levels = units.join(hierarchy.participants, "participant")
    tables = []
    for cell in hierarchy.design.list_cells(list(hierarchy.design.factors)):
        is_included = np.ones(len(units), bool)
        for name, level in cell.items():
            is_included &= levels[name].isin([level, SHARED]).to_numpy()
        check = PredictiveCheck(replace(lba.model, observes_misses=True))
        observations = lba.observations[is_included[lba.observations["unit"]]]
        for (unit, *_), trials in observations.groupby(["unit", *WINDOW_COLUMNS]):
            latents = effects[:, participants[unit]] @ weights[unit].T
            check.add_trials(trials, _build_simulator_parameters(lba, latents, trials), rng)
        labels = {name_factor_column(name): level for name, level in cell.items()}
        tables.append(check.build_table().assign(**labels))
    return pd.concat(tables)


def tabulate_loo(
    lba: HierarchicalLba, effects: np.ndarray, study: StudyData, executable: Path
) -> pd.DataFrame:
    """Build loo.tsv from ``effects``, shape (draw, participant, effect)."""
    answers, zeros = lba.observations.dropna(subset="rt"), np.zeros(len(lba.condition_designs), int)
    conditions = answers["condition"].to_numpy()
    _, index = build_likelihood_data(answers, lba.model, conditions, zeros, zeros, [None])
    loo = compute_pointwise_loo(executable, lba.posterior, effects, index.max() + 1).iloc[index]
    trial_index = study.trials.index.get_indexer(answers.index)
    return loo.assign(participant=answers["participant"].to_numpy(), trial_index=trial_index)


def _build_simulator_parameters(
    lba: HierarchicalLba, latents: np.ndarray, trials: pd.DataFrame
) -> np.ndarray:
    """Build one unit's parameters, shape (draw, parameter), ending with the lapse probability."""
    parameters, drifts = lba.model.constrain_latents(latents), lba.model.block_indices["drift"]
    # The simulator centres lure bins on `trials`, and the fit on all of the participant's trials.
    own = lba.model.build_conditions(trials)
    own_design = np.concatenate(own.design[own.trial_index])
    shift = np.concatenate(lba.condition_designs[trials["condition"]]) - own_design
    if shift.any():
        parameters[:, drifts] += parameters[:, drifts] @ np.linalg.lstsq(own_design, shift)[0].T
    return np.pad(parameters, ((0, 0), (0, int(not lba.model.observes_misses))))
