"""Prior predictive checks, and the contraction of the posterior relative to the prior."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from recogflow.inference.limits import WEAK_CONTRACTION, WEAK_SHARE
from recogflow.models.lba.simulation import SELF_PACED_WINDOW, create_trials
from recogflow.models.lba.spec import NO_RESPONSE, LbaModelSpec
from recogflow.scoring.scores import compute_scores
from recogflow.tasks import TaskSpec

PRIOR_DRAW_COUNT = 2000
TRIALS_PER_TERM = 150  # enough for a simulated corrected rate to approximate the implied one
QUANTILES = {"q005": 0.005, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q995": 0.995}


def simulate_from_prior(
    model: LbaModelSpec, trials: pd.DataFrame, size: int, rng: Generator
) -> pd.DataFrame:
    """Draw ``size`` rows of measures from the prior, each with its scores on ``trials``."""
    parameters = model.draw_from_prior(size, rng)
    response, rt = model.simulate_responses(parameters, trials, rng)
    participant, trial = answered = np.nonzero(response != NO_RESPONSE)
    simulated = pd.DataFrame({"participant": participant, "rt": rt[answered]})
    simulated["stimulus"] = trials["stimulus"].to_numpy()[trial]
    simulated["response"] = np.array(model.task.responses)[response[answered]]
    scores = compute_scores(simulated, model.task, by=["participant"]).set_index("participant")
    draws = pd.DataFrame(parameters, columns=list(model.parameters))
    return draws.assign(**model.compute_derived_measures(draws)).join(scores)


def compare_prior_scores(prior: pd.DataFrame, study: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Tabulate score quantiles in both, and the share of the study in the prior's central 99%.

    Parameters
    ----------
    prior, study
        The result of `simulate_from_prior`, and behaviour.tsv.
    """
    rows, shares = [], [f"share_{response}" for response in task.responses]
    for name in [*(rate.name for rate in task.main_scores), "accuracy", "rt", *shares]:
        covered = study[name].dropna().between(*prior[name].quantile([0.005, 0.995])).mean()
        for origin, table in {"prior": prior, "study": study}.items():
            rows.append((name, origin, *table[name].quantile(list(QUANTILES.values())), covered))
    return pd.DataFrame(rows, columns=["score", "origin", *QUANTILES, "share_covered"])


def compute_contraction(estimates: pd.DataFrame, model: LbaModelSpec, rng: Generator) -> pd.Series:
    """Compute 1 - posterior variance / prior variance for each row of ``estimates``."""
    score = model.task.primary_score
    counts = TRIALS_PER_TERM * np.isin(model.task.stimuli, [score.stimulus, score.baseline])
    trials = create_trials(model.task, counts, SELF_PACED_WINDOW)
    variance = simulate_from_prior(model, trials, PRIOR_DRAW_COUNT, rng).var()
    if model.implied_score:
        variance[model.implied_score.name] = variance[score.name]
    return 1 - estimates["sd"] ** 2 / estimates["parameter"].map(variance)


def summarise_contraction(estimates: pd.DataFrame) -> pd.DataFrame:
    """Build identification.tsv: each parameter's ``contraction`` over the converged fits."""
    groups = estimates[estimates["converged"]].groupby("parameter", sort=False)["contraction"]
    table = groups.agg(n="size", contraction_median="median")
    table = table.assign(contraction_10=groups.quantile(0.1), contraction_90=groups.quantile(0.9))
    table["share_weak"] = groups.agg(lambda values: (values < WEAK_CONTRACTION).mean())
    return table.assign(weakly_identified=table["share_weak"] > WEAK_SHARE).reset_index()
