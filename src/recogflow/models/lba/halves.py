"""Estimate the parameters and the primary score on two disjoint halves of each session.

A half is estimated from its own trials alone, initial values and metric included, so its errors
are independent of the other half's.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recogflow.digest import derive_seed
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.models.lba.columns import HALVES, name_both_halves, name_halves
from recogflow.scoring.scores import compute_scores
from recogflow.tasks import TaskSpec

if TYPE_CHECKING:  # `add_halves` runs in an environment without Stan.
    from recogflow.models.lba.fitting import Fitter


def assign_halves(trials: pd.DataFrame) -> pd.Series:
    """Assign each trial to one of `HALVES` at random, balanced by stimulus and lure bin.

    The seed is the id and the session. Misses and excluded trials are assigned like any other, so
    the split does not depend on a response. Alternating trials instead would give nearly equal
    halves in a table sorted by response or RT.
    """
    halves = np.zeros(len(trials), int)
    stimuli, bins = trials["stimulus"].to_numpy(str), trials["lure_bin"].to_numpy(float)
    for key, rows in trials.groupby(SESSION_KEY_COLUMNS).indices.items():
        tie_breakers = np.random.default_rng(derive_seed("halves", *key)).random(len(rows))
        order = np.lexsort([tie_breakers, bins[rows], stimuli[rows]])
        halves[rows[order]] = np.resize(HALVES, len(rows))
    return pd.Series(halves, trials.index)


def add_halves(observations: pd.DataFrame, trials: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Add each observation's ``half``, and its session's primary score in each half and in both.

    Parameters
    ----------
    observations
        The result of `select_observations`, with the index of ``trials``.
    trials
        Cleaned trials. The scores use all kept ones, including those that RT models omit.
    """
    score, halves = (
        task.primary_score_name,
        assign_halves(trials[trials["stimulus"].isin(task.stimuli)]),
    )
    parts = [*(trials.loc[halves.index[halves == half]] for half in HALVES), trials]
    for name, part in zip([*name_halves(score), name_both_halves(score)], parts, strict=True):
        scores = compute_scores(part, task).set_index(SESSION_KEY_COLUMNS)[score]
        observations = observations.join(scores.rename(name), SESSION_KEY_COLUMNS)
    return observations.assign(half=halves.loc[observations.index])


def add_half_estimates(
    fitter: Fitter, observations: pd.DataFrame, estimates: pd.DataFrame, fits: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit both halves of each converged session, and extend the tables of `Fitter.fit_sessions`.

    Parameters
    ----------
    observations
        The result of `add_halves`.

    Returns
    -------
    estimates, fits
        ``estimates`` gains each half's posterior mean and the scores of `add_halves`, and ``fits``
        the CPU time ``half_seconds``. In both, ``half_problem`` says why a half has no means.
    """
    from recogflow.inference.sampling import UnfittableError, estimate_means, get_cpu_seconds

    score = fitter.model.task.primary_score_name
    sessions = observations.groupby(SESSION_KEY_COLUMNS)
    means: dict[tuple[Any, ...], float] = {}
    fits = fits.assign(half_problem="", half_seconds=np.nan)
    for index, *key in fits.loc[fits["converged"], SESSION_KEY_COLUMNS].itertuples():
        session, start_seconds, problems = sessions.get_group(tuple(key)), get_cpu_seconds(), []
        for half in HALVES:
            try:
                posterior = fitter.build_posterior(session[session["half"] == half])
                values = estimate_means(posterior, derive_seed(fitter.seed, *key, half))
                means |= {(half, *key, name): value for name, value in values.items()}
            except UnfittableError as error:
                problems.append(f"half {half}: {error}")
        fits.at[index, "half_problem"] = "; ".join(problems)
        fits.at[index, "half_seconds"] = get_cpu_seconds() - start_seconds
    rows = estimates[[*SESSION_KEY_COLUMNS, "parameter"]].to_numpy().tolist()
    for half, name in zip(HALVES, name_halves("mean"), strict=True):
        estimates = estimates.assign(**{name: [means.get((half, *row), np.nan) for row in rows]})
    by_session = sessions[[*name_halves(score), name_both_halves(score)]].first()
    by_session["half_problem"] = fits.set_index(SESSION_KEY_COLUMNS)["half_problem"]
    return estimates.join(by_session, SESSION_KEY_COLUMNS), fits
