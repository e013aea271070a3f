"""The traits of simulated MST participants, and the responses that they generate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from recogflow.models.lba.race import simulate_race

type Array = np.ndarray


class Trait(NamedTuple):
    """A latent dimension on which participants differ.

    Attributes
    ----------
    retest_correlation
        Its correlation across two visits, of which the second follows a week's delay.
    drift_loadings
        What one unit adds to the mean drifts, shape (stimulus_count, response_count).
    """

    retest_correlation: float
    drift_loadings: tuple[tuple[float, ...], ...] = ((0, 0, 0),) * 3


# Stimulus types and responses are in the order of `OLD_SIMILAR_NEW`, here and in every array.
TRAITS = {
    "discrimination": Trait(0.2, ((0, 0, 0), (-1, 1, 0), (0, 0, 0))),
    "similar_bias": Trait(0.6, ((0, 1, 0),) * 3),
    "log_boundary": Trait(0.8),
    "log_ndt": Trait(0.8),
    "recognition": Trait(0.2, ((1, -0.5, -1), (0.5, 0, -1), (0, 0, 0))),
    "novelty": Trait(0.2, ((0, 0, 0), (0, 0, 0), (-1, -1, 1))),
    "old_bias": Trait(0.6, ((1, 0, -1),) * 3),
    "attention": Trait(0.5, ((1, -1, -1), (0, 0.5, -1), (-1, -1, 1))),
    "start_old": Trait(0.8),
    "start_new": Trait(0.8),
}
LURE_BIN_COUNT = 5
# The increase in `discrimination` per lure bin. Bin 1 is the most similar to the studied item.
LURE_BIN_SLOPE = 0.25
# The age in years at which a population's means hold.
REFERENCE_AGE = 45


@dataclass(frozen=True)
class Population:
    """The means and SDs of a study's traits: an entry of resources/simulation/populations.yaml.

    Attributes
    ----------
    drifts
        Mean drifts, shape (stimulus_count, response_count).
    starts
        The logit of each accumulator's start bound as a fraction of the boundary.
    log_boundary, log_ndt
        The logs of the boundary and of the non-decision time in seconds.
    sd, per_decade
        Each trait's standard deviation at a fixed age, and some traits' slope over age.
    """

    drifts: list[list[float]]
    starts: list[float]
    log_boundary: float
    log_ndt: float
    sd: dict[str, float]
    per_decade: dict[str, float]

    def simulate_responses(
        self, z_scores: Array, ages: Array, stimuli: Array, lure_bins: Array, rng: Generator
    ) -> tuple[Array, Array]:
        """Simulate every participant on the same trials.

        Parameters
        ----------
        z_scores, ages
            Standardized traits, shape (participant_count, trait_count), and ages in years or NaN.
        stimuli, lure_bins
            Each trial's stimulus index and lure bin, shape (trial_count,).

        Returns
        -------
        responses, rts : numpy.ndarray
            Response indices and RTs in seconds, shape (participant_count, trial_count).
        """
        decades = np.nan_to_num(ages - REFERENCE_AGE) / 10
        values = z_scores * [self.sd[name] for name in TRAITS]
        values += np.outer(decades, [self.per_decade.get(name, 0) for name in TRAITS])
        traits = dict(zip(TRAITS, values.T, strict=True))

        loadings = [trait.drift_loadings for trait in TRAITS.values()]
        drifts = (np.tensordot(values, loadings, 1) + self.drifts)[:, stimuli]
        bin_effects = LURE_BIN_SLOPE * (lure_bins - (LURE_BIN_COUNT + 1) / 2)
        drifts += bin_effects[:, None] * np.array(TRAITS["discrimination"].drift_loadings)[stimuli]
        boundary = np.exp(self.log_boundary + traits["log_boundary"])[:, None]
        shifts = np.column_stack([traits["start_old"], np.zeros(len(ages)), traits["start_new"]])
        start_bounds = boundary * expit(shifts + self.starts)
        ndt = np.exp(self.log_ndt + traits["log_ndt"])[:, None]
        return simulate_race(drifts, start_bounds[:, None], boundary, ndt, rng)
