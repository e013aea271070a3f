"""Posterior predictive checks: a study's responses and RTs against those of replicated studies."""

import numpy as np
import pandas as pd

from recogflow.models.lba.columns import PREDICTION_COLUMNS, RT_QUANTILES
from recogflow.models.lba.simulation import score_replicates
from recogflow.models.lba.spec import NO_RESPONSE, LbaModelSpec
from recogflow.scoring.scores import divide_or_nan

REPLICATE_COUNT = 200

# Replicated RTs are stored as histograms, so that memory does not grow with the study. Bins are
# 0.4% wide, and quantiles are interpolated between their centres.
_BIN_EDGES = np.geomspace(0.01, 1000, 3001)
_BIN_CENTRES = np.sqrt(_BIN_EDGES[:-1] * _BIN_EDGES[1:])


class PredictiveCheck:
    """Replicated studies, accumulated one session at a time, with all of their trials pooled."""

    def __init__(self, model: LbaModelSpec) -> None:
        self.model = model
        self.sessions: list[pd.DataFrame] = []
        shape = REPLICATE_COUNT, len(model.task.stimuli), len(model.task.responses)
        self.histograms = np.zeros((*shape, len(_BIN_CENTRES)), np.int32)
        self.miss_counts = np.zeros(shape[:2])

    def add_session(
        self, observations: pd.DataFrame, draws: np.ndarray, rng: np.random.Generator
    ) -> float:
        """Replicate a session with `add_trials`, and return its primary score."""
        return score_replicates(self.model, self.add_trials(observations, draws, rng), observations)

    def add_trials(
        self, observations: pd.DataFrame, draws: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Replicate trials with one window, and return the responses, shape (replicate, trial).

        Parameters
        ----------
        draws
            Shape (draw, parameter), of the model after `LbaModelSpec.adapt_to_window`.
        """
        thinned = draws[np.linspace(0, len(draws) - 1, REPLICATE_COUNT).astype(int)]
        model = self.model.adapt_to_window(observations)
        response, rt = model.simulate_responses(thinned, observations, rng)
        stimuli = pd.Index(self.model.task.stimuli)
        stimulus = stimuli.get_indexer(observations["stimulus"])
        replicate, trial = answered = np.nonzero(response != NO_RESPONSE)
        bins = _BIN_EDGES[1:-1].searchsorted(rt[answered])
        np.add.at(self.histograms, (replicate, stimulus[trial], response[answered], bins), 1)
        is_missed = (rt > observations["latest"].to_numpy()) & observations["censored"].to_numpy()
        self.miss_counts += is_missed @ np.eye(len(stimuli))[stimulus]
        self.sessions.append(observations[["stimulus", "response", "rt", "censored"]])
        return response

    def build_table(self) -> pd.DataFrame:
        """Build predictions.tsv: observed statistics, with the replicates' mean and central 95%."""
        if not self.sessions:
            return pd.DataFrame(columns=list(PREDICTION_COLUMNS))
        observations, counts = pd.concat(self.sessions), self.histograms.sum(axis=-1)
        rows = []

        def add_row(*fields: object, replicates: np.ndarray) -> None:
            values = pd.Series(replicates)
            rows.append((*fields, values.mean(), values.quantile(0.025), values.quantile(0.975)))

        for s, stimulus in enumerate(self.model.task.stimuli):
            trials = observations[observations["stimulus"] == stimulus]
            if not (answer_count := trials["rt"].count()):
                continue
            totals, misses = counts[:, s].sum(axis=1), self.miss_counts[:, s]
            for r, response in enumerate(self.model.task.responses):
                rt = trials.loc[trials["response"] == response, "rt"]
                cell, cell_share = (stimulus, response), len(rt) / observations["rt"].count()
                shares = divide_or_nan(counts[:, s, r], totals)
                add_row(*cell, "share", cell_share, len(rt) / answer_count, replicates=shares)
                quantiles = np.transpose([*map(_interpolate_quantiles, self.histograms[:, s, r])])
                for (name, level), values in zip(RT_QUANTILES.items(), quantiles, strict=True):
                    add_row(*cell, name, cell_share, rt.quantile(level), replicates=values)
            if trials["censored"].any():
                share, shares = trials["rt"].isna().mean(), divide_or_nan(misses, misses + totals)
                add_row(stimulus, "missed", "share", np.nan, share, replicates=shares)
        return pd.DataFrame(rows, columns=list(PREDICTION_COLUMNS))


def _interpolate_quantiles(histogram: np.ndarray) -> np.ndarray:
    if not (nonempty := np.flatnonzero(histogram)).size:
        return np.full(len(RT_QUANTILES), np.nan)
    midranks = (histogram.cumsum() - histogram / 2)[nonempty] / histogram.sum()
    return np.interp(list(RT_QUANTILES.values()), midranks, _BIN_CENTRES[nonempty])
