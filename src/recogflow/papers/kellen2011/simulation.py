"""Simulate participants whose 4AFC-2R results resemble published summaries.

They come from no recognition model, so that none is favoured: each has an individual first- and
second-choice accuracy. Members of a sample are then replaced greedily, to minimize its distance
from the summaries.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr

from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import RankingTask
from recogflow.models.ranking.fitting import fit_models
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.summaries import ACCURACY_MEASURES, compute_accuracies
from recogflow.papers.kellen2011.config import MODEL_NAMES

POPULATION_SIZE, SWAP_COUNT, CANDIDATE_COUNT = 6000, 200, 20
CHANCE = 1 / 4
# The lower limit of the true SD of second-choice accuracy between participants.
MIN_SECOND_SD = 0.03
WIDE_COLUMNS = ["first_correct", "second_correct", "both_wrong", "single_correct", "single_wrong"]


def simulate_condition(
    published: Mapping[str, Any], participant_count: int, seed: int
) -> pd.DataFrame:
    """Simulate a wide table of counts, indexed by participant, for an entry of summaries.yaml."""
    counts = _simulate_population(published, np.random.default_rng(seed))
    fits = fit_models(counts, RankingTask(4, 2), [MODELS[name] for name in MODEL_NAMES])
    estimates = [fit.estimates[:, 0] for fit in fits.values()]
    measures = np.column_stack([*compute_accuracies(counts).values(), *estimates])
    unused = iter(np.flatnonzero(np.isfinite(measures).all(1)))
    sample = np.fromiter(unused, int, participant_count)
    for swap in range(SWAP_COUNT):
        candidates = np.tile(sample, (CANDIDATE_COUNT + 1, 1))
        candidates[1:, swap % participant_count] = np.fromiter(unused, int, CANDIDATE_COUNT)
        sample = candidates[_compute_distance(measures[candidates], published).argmin()]
    return pd.DataFrame(counts[sample], range(1, participant_count + 1), WIDE_COLUMNS)


def _simulate_population(published: Mapping[str, Any], rng: np.random.Generator) -> np.ndarray:
    trials, single_trials = published["trials"], published["single_trials"]
    single, first, second = (published["accuracy"][name] for name in ACCURACY_MEASURES)
    # The published SDs and correlation include binomial noise, which sampling will add back.
    mean = np.average([single[0], first[0]], weights=[single_trials, trials])
    sd = np.sqrt(first[1] ** 2 - mean * (1 - mean) / trials)
    noise = second[0] * (1 - second[0]) / (trials * (1 - mean))
    second_sd = np.sqrt(max(second[1] ** 2 - noise, MIN_SECOND_SD**2))
    r = np.clip(published["correlation"] * single[1] * second[1] / (sd * second_sd), -0.9, 0.9)
    x, y = rng.standard_normal((2, POPULATION_SIZE))
    above_chance = _convert_to_beta(x, (mean - CHANCE) / (1 - CHANCE), sd / (1 - CHANCE))
    accuracy = CHANCE + (1 - CHANCE) * above_chance
    second_accuracy = _convert_to_beta(r * x + np.sqrt(1 - r**2) * y, second[0], second_sd)
    firsts, singles = rng.binomial(trials, accuracy), rng.binomial(single_trials, accuracy)
    seconds = rng.binomial(trials - firsts, second_accuracy)
    counts = [firsts, seconds, trials - firsts - seconds, singles, single_trials - singles]
    return np.stack(counts, -1)


def _convert_to_beta(normal: Array, mean: float, sd: float) -> Array:
    """Map standard normal values to the beta distribution with this mean and SD."""
    concentration, grid = mean * (1 - mean) / sd**2 - 1, np.linspace(-5, 5, 501)
    quantiles = betaincinv(mean * concentration, (1 - mean) * concentration, ndtr(grid))
    return np.interp(normal, grid, quantiles)


def _compute_distance(samples: Array, published: Mapping[str, Any]) -> Array:
    """Sum each sample's squared errors against the summaries, in units of the published spread.

    ``samples`` is indexed by sample, participant and measure: the accuracies, then the estimates.
    """
    accuracies, estimates = np.split(samples, [len(ACCURACY_MEASURES)], axis=-1)
    mean, sd = accuracies.mean(1), np.maximum(accuracies.std(1, ddof=1), 1e-9)
    scores = (accuracies - mean[:, None]) / sd[:, None]
    r = (scores[..., 0] * scores[..., 2]).sum(1) / (samples.shape[1] - 1)
    low, median, high = np.quantile(estimates, [0.25, 0.5, 0.75], axis=1)
    targets = published["accuracy"] | published["estimates"]
    centers, spreads = np.transpose([targets[name] for name in ACCURACY_MEASURES + MODEL_NAMES])
    errors = np.hstack([mean, median]) - centers, np.hstack([sd, high - low]) - spreads
    return ((np.array(errors) / spreads) ** 2).sum((0, 2)) + (r - published["correlation"]) ** 2
