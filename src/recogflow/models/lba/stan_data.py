"""Convert observations and a model to the data blocks of the Stan programs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recogflow.inference.sampling import StanData
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.columns import WINDOW_COLUMNS
from recogflow.models.lba.quadrature import compress_trials
from recogflow.models.lba.spec import NO_RESPONSE, LbaModelSpec, build_height_contrasts

type QuadratureLevel = tuple[int, int] | None

# Successively finer arguments of `compress_trials`. None selects the exact likelihood.
QUADRATURE_LEVELS = ((6, 2), (8, 5), (12, 12), (20, 40), None)

_STAN_SOURCES = re.findall(r"^#include (\S+)", STAN_FILE.with_stem("models").read_text(), re.M)
_ABSCISSAE, _WEIGHTS = np.polynomial.legendre.leggauss(32)


def build_stan_data(
    observations: pd.DataFrame, model: LbaModelSpec, level: QuadratureLevel = None
) -> StanData:
    """Build the data of lba.stan at one of `QUADRATURE_LEVELS`."""
    conditions, responses = model.build_conditions(observations), model.task.responses
    condition_count, response_count, _ = conditions.design.shape
    units = np.zeros(condition_count, int)
    variables, index = build_likelihood_data(
        observations, model, conditions.trial_index, units, units, [level]
    )
    blocks, identity = model.block_indices, np.eye(len(model.parameters))
    drift_design = conditions.design.swapaxes(0, 1) @ identity[blocks["drift"]]
    midpoints = identity[blocks["boundary"]] - identity[blocks["start"]] / 2
    midpoints -= identity[blocks["head_start"]] if "head_start" in blocks else 0
    prior, score_conditions = model.build_prior_matrix(), conditions.get_score_conditions()
    variables |= {
        "source_index": _STAN_SOURCES.index(model.stan_source) + 1,
        "raw_count": model.compute_init_box(variables["trial_rt"]).shape[1],
        "parameter_count": len(identity),
        "ndt_index": blocks["ndt"][0] + 1,
        "lapse_count": int("lapse" in blocks),
        "drift_design": np.concatenate(drift_design),
        "midpoint_design": np.tile(midpoints, (2, 1)),
        "start_index": np.tile(blocks["start"], 2) + 1,
        "height_contrasts": build_height_contrasts(response_count).T,
        "prior_count": len(prior),
        "prior": prior,
        "score_count": len(score_conditions),
        "score_condition": score_conditions + 1,
        "score_response": responses.index(model.task.primary_score.response) + 1,
        "abscissa_count": len(_ABSCISSAE),
        "abscissa": (_ABSCISSAE + 1) / 2,
        "abscissa_weight": _WEIGHTS / 2,
        "pointwise": 0,
    }
    return StanData(variables, variables["node_count"], index, is_exact=level is None)


def build_likelihood_data(
    observations: pd.DataFrame,
    model: LbaModelSpec,
    condition: np.ndarray,
    condition_unit: np.ndarray,
    condition_group: np.ndarray,
    levels: Sequence[QuadratureLevel],
) -> tuple[dict[str, Any], np.ndarray]:
    """Build the data of observations.stan. Equal trials share a weighted row.

    Parameters
    ----------
    condition
        Each observation's condition, from 0. The trials of a condition have one window.
    condition_unit, condition_group
        Each condition's unit, and its index in ``levels``, from 0.
    levels
        For each group of conditions that is compressed together, one of `QUADRATURE_LEVELS`.

    Returns
    -------
    variables, index
        The second is each answered observation's row among the distinct trials.
    """
    response = pd.Index(model.task.responses).get_indexer(observations["response"])
    is_answered, condition_count = response != NO_RESPONSE, len(condition_unit)
    rows = np.column_stack([condition + 1, response + 1, observations["rt"]])[is_answered]
    rows, index, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    trials = np.column_stack([rows, counts])
    groups = pd.Series(rows[:, 0]).groupby(condition_group[rows[:, 0].astype(int) - 1]).indices
    nodes = [
        compress_trials(trials[indices], *level) if (level := levels[group]) else trials[indices]
        for group, indices in groups.items()
    ]
    # A condition with no trials adds nothing to the likelihood, whatever its window.
    first_rows = np.zeros(condition_count, int)
    first_rows[condition] = np.arange(len(condition))
    windows = observations[list(WINDOW_COLUMNS)].iloc[first_rows].astype(float)
    return {
        "response_count": len(model.task.responses),
        "unit_count": condition_unit.max() + 1,
        "condition_count": condition_count,
        "condition_unit": condition_unit + 1,
        **_name_columns(trials, "trial"),
        **_name_columns(np.concatenate(nodes), "node"),
        **{limit: windows[limit].to_numpy() for limit in ("earliest", "latest")},
        "contaminant": model.contaminant,
        "conditions_on_window": int(not model.as_published),
        "censored": windows["censored"].to_numpy() * ("lapse" in model.blocks),
        "miss_count": np.bincount(condition[~is_answered], minlength=condition_count),
    }, index


def _name_columns(rows: np.ndarray, prefix: str) -> dict[str, Any]:
    condition, response, rt, weight = rows.T
    values = len(rows), condition.astype(int), response.astype(int), rt, weight
    names = "count", "condition", "response", "rt", "weight"
    return {f"{prefix}_{name}": value for name, value in zip(names, values, strict=True)}
