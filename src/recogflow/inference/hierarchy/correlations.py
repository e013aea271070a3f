"""correlations.tsv: population correlations of the parameters with outside measures.

A fit knows nothing of a measure that is in no formula, so each draw of a participant's parameter is
its posterior mean plus noise that is independent of the measure. The correlation in each draw is
therefore attenuated. If the measure and the effects are jointly normal, the missing covariance is
the posterior covariance of the parameter with the effects, times the measure's regression weights
on the effects. Those weights are also its weights on the effects' posterior means (regression
calibration: Carroll et al., 2006, chapter 4).
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from recogflow.inference.hierarchy.measures import Draws, summarize_columns
from recogflow.inference.hierarchy.structure import Hierarchy
from recogflow.io.covariates import list_suspected_codes
from recogflow.io.sheet import normalize_header

MIN_PAIR_COUNT = 8
# The SD of the normal prior on each standardized regression weight, and so on any correlation
# within the cells of the design. A uniform prior on (-1, 1) has an SD of 0.58.
WEIGHT_PRIOR_SD = 0.5


def select_outside_measures(
    participants: pd.DataFrame, score_names: Collection[str]
) -> pd.DataFrame:
    """Select the numeric columns of people.tsv, indexed by participant.

    A column is omitted if it has one of ``score_names``, since it may come from the fitted
    trials, or if it holds a suspected missing-value code.
    """
    scores, table = set(map(normalize_header, score_names)), participants.set_index("participant")
    names = (n for n in table.select_dtypes("number") if normalize_header(n) not in scores)
    return table[[n for n in names if not list_suspected_codes(participants, n)]].astype(float)


def summarize_correlations(
    hierarchy: Hierarchy,
    draws: Draws,
    values: np.ndarray,
    names: Sequence[str],
    outside: pd.DataFrame,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Correlate ``values``, shape (draw, participant, name), with each column of ``outside``."""
    population, tables = hierarchy.population, []
    deviations = np.empty_like(draws.effects)
    for index, factor in enumerate(draws.covariance_factor):
        residuals = (
            draws.effects[index].T - draws.coefficient_matrix[index] @ population.regressors.T
        )
        deviations[index] = np.linalg.solve(factor, residuals).T
    is_free = population.build_coefficient_matrix(np.ones_like(population.coefficient_mean))
    regressors = population.regressors[:, is_free[: population.correlated_count].all(axis=0)]
    for measure, column in outside.reindex(hierarchy.participants.index).items():
        y = column.to_numpy()
        if (rows := np.flatnonzero(np.isfinite(y))).size >= MIN_PAIR_COUNT and np.ptp(y[rows]):
            r = draw_correlations(
                values[:, rows], deviations[:, rows], regressors[rows], y[rows], rng
            )
            labels = {"parameter": names, "measure": measure, "n": len(rows)}
            tables.append(pd.DataFrame(labels | summarize_columns(r)))
    return pd.concat(tables or [pd.DataFrame()])


def draw_correlations(
    values: np.ndarray,
    deviations: np.ndarray,
    regressors: np.ndarray,
    measure: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw the population correlations of ``values`` with ``measure``, shape (draw, parameter).

    Parameters
    ----------
    values
        Shape (draw, participant, parameter).
    deviations
        The effects' whitened deviations from their population means, (draw, participant, effect).
    regressors
        The between-participant regressors that every latent has, shape (participant, regressor).
    measure
        Shape (participant,).
    """
    draw_count, count, effect_count = deviations.shape
    y = (measure - measure.mean()) / measure.std()
    z = values - values.mean(axis=1, keepdims=True)
    z /= z.std(axis=1, keepdims=True)
    attenuated = y.astype(z.dtype) @ z / count

    # The fit has already conditioned on the part of the measure that the regressors explain.
    means = deviations.mean(axis=0)
    columns = np.column_stack([y, means])
    residuals = columns - regressors @ np.linalg.lstsq(regressors, columns)[0]
    y, x = residuals[:, 0], residuals[:, 1:]
    # The residual variance is taken to be all of the variance of `y`, which is conservative.
    covariance = np.linalg.inv(x.T @ x + np.eye(effect_count) / WEIGHT_PRIOR_SD**2)
    noise = rng.normal(size=(draw_count, effect_count)) @ np.linalg.cholesky(covariance).T
    weights = covariance @ x.T @ y + y.std() * noise
    posterior_covariance = np.tensordot(deviations - means, z, ((0, 1), (0, 1))) / (
        draw_count * count
    )

    sample = np.clip(attenuated + weights @ posterior_covariance, -0.99, 0.99)
    sampling_error = rng.normal(size=(draw_count, 1)) / np.sqrt(count - 3)
    return np.tanh(np.arctanh(sample) + sampling_error)
