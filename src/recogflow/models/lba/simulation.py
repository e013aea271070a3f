"""Simulate participants and studies from an LBA model."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recogflow.models.lba.columns import WINDOW_COLUMNS
from recogflow.models.lba.spec import NO_RESPONSE, LbaModelSpec
from recogflow.scoring.scores import divide_or_nan
from recogflow.tasks import TaskSpec

type Window = tuple[float, float, bool]
"""The values of `WINDOW_COLUMNS`."""

SELF_PACED_WINDOW = (0.2, 10.0, False)


def create_trials(task: TaskSpec, counts: ArrayLike, window: Window) -> pd.DataFrame:
    """Create one session's trials, without responses. Lures cycle through five bins.

    Parameters
    ----------
    counts
        The number of trials of each of ``task.stimuli``, or one number for all.
    """
    stimulus = np.repeat(task.stimuli, np.asarray(counts))
    bins = np.where(stimulus == "lure", np.arange(len(stimulus)) % 5 + 1, np.nan)
    trials = pd.DataFrame({"session": "", "stimulus": stimulus, "lure_bin": bins})
    return trials.assign(**dict(zip(WINDOW_COLUMNS, window, strict=True)))


def simulate_observations(
    model: LbaModelSpec, parameters: np.ndarray, trials: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Add ``response`` and ``rt`` to ``trials``, for ``parameters`` of shape (parameter,).

    A trial outside the window is simulated again, unless it is censored.
    """
    response, rt = np.full(len(trials), NO_RESPONSE), np.zeros(len(trials))
    censoring_time = trials["latest"].where(trials["censored"], np.inf).to_numpy()
    while (pending := (response == NO_RESPONSE) & (rt <= censoring_time)).any():
        (new_response,), (new_rt,) = model.simulate_responses(parameters[None], trials, rng)
        response[pending], rt[pending] = new_response[pending], new_rt[pending]
    labels = np.array([*model.task.responses, ""])[response]
    return trials.assign(response=labels, rt=np.where(response == NO_RESPONSE, np.nan, rt))


def simulate_study(
    model: LbaModelSpec, parameters: np.ndarray, trials: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate ``trials`` for each row of ``parameters``, of shape (participant, parameter).

    Returns
    -------
    observations, true_values
        The second is indexed by participant, and has a column for each of ``model.measures``.
    """
    ids = [f"{number:04d}" for number in range(1, len(parameters) + 1)]
    sessions = [
        simulate_observations(model, row, trials, rng).assign(participant=participant)
        for participant, row in zip(ids, parameters, strict=True)
    ]
    true_values = pd.DataFrame(parameters, ids, list(model.parameters))
    true_values = true_values.assign(**model.compute_derived_measures(true_values))
    if score := model.implied_score:
        results = (model.simulate_responses(np.tile(p, (500, 1)), trials, rng) for p in parameters)
        true_values[score.name] = [score_replicates(model, r, trials) for r, _ in results]
    return pd.concat(sessions, ignore_index=True), true_values


def score_replicates(model: LbaModelSpec, response: np.ndarray, trials: pd.DataFrame) -> float:
    """Compute the task's primary score, pooled over replicates and within the model's conditions.

    Parameters
    ----------
    response
        From `LbaModelSpec.simulate_responses`, shape (replicate, trial).
    """
    conditions = model.build_conditions(trials)
    scored_response = model.task.responses.index(model.task.primary_score.response)
    counts = np.bincount(conditions.trial_index, (response == scored_response).sum(axis=0))
    totals = np.bincount(conditions.trial_index, (response != NO_RESPONSE).sum(axis=0))
    if not (used := conditions.get_score_conditions()).size:
        return 0.0
    # Half a response at either extreme keeps a z-transformed rate finite.
    counts = np.clip(counts, 0.5, totals - 0.5)
    return float(conditions.compute_score(divide_or_nan(counts, totals)[used], model.task))
