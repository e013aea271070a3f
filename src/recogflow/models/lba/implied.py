"""A hierarchical LBA's measures in natural units, with the implied scores from implied.stan."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recogflow.inference.hierarchy.measures import NaturalMeasures
from recogflow.inference.hierarchy.programs import generate_variable
from recogflow.models.lba.definitions.stimulus import StimulusModel
from recogflow.models.lba.hierarchical import HierarchicalLba, build_predictors
from recogflow.scoring.scores import combine_rates

IMPLIED_RT = "implied_rt"


class LbaMeasures(NaturalMeasures):
    """Outcomes are of answers within the window, in the study's mix of stimulus types and bins.

    A participant's window is that of most of their trials, and the population's is that of most of
    the study's trials, so that no contrast is due to a difference in deadlines.
    """

    def __init__(self, lba: HierarchicalLba, executable: Path) -> None:
        self.model, self.executable, task = lba.model, executable, lba.model.task
        self.stimuli, self.scores = task.stimuli, task.main_scores
        score_names = [f"implied_{score.name}" for score in self.scores]
        self.outcome_names = [*score_names, IMPLIED_RT]
        self.parameter_names = [name for name in lba.model.measures if name not in score_names]
        self.blocks = [block for block in lba.model.blocks if block != "lapse"]
        self.window_blocks = dict.fromkeys(score_names, ("boundary", "ndt"))
        limits = ["earliest", "latest"]
        counts = lba.observations.value_counts(["participant", *limits]).reset_index()
        windows = counts.drop_duplicates("participant").set_index("participant")[limits]
        self.participant_windows = windows.loc[
            lba.posterior.hierarchy.participants.index
        ].to_numpy()
        self.population_window = np.array(counts.groupby(limits)["count"].sum().idxmax())
        rates = [
            (s, score.response) for score in self.scores for s in (score.stimulus, score.baseline)
        ]
        self.rates = list(dict.fromkeys(rates))
        self.stan_data = _build_model_data(
            lba.model, lba.observations.dropna(subset="rt"), self.rates
        )

    def compute_parameters(self, latents: np.ndarray) -> np.ndarray:
        values = self.model.constrain_latents(latents)
        by_name = dict(zip(self.model.parameters, np.moveaxis(values, -1, 0), strict=True))
        derived = self.model.compute_derived_measures(by_name)
        added = [derived[name][..., None] for name in self.parameter_names[len(by_name) :]]
        return np.concatenate([values, *added], axis=-1)

    def compute_outcomes(
        self, latents: np.ndarray, sources: np.ndarray, participants: np.ndarray | None = None
    ) -> np.ndarray:
        draw_count, _, latent_count = latents.shape
        windows = np.tile(self.population_window, (len(sources), 1))
        if participants is not None:
            windows = self.participant_windows[participants]
        source_index = sources * latent_count + np.arange(latent_count) + 1
        data = self.stan_data | {
            "draw_count": draw_count,
            "value_count": latents[0].size,
            "set_count": len(sources),
            "latent_values": latents.reshape(draw_count, -1).round(6),
            "source_index": source_index.reshape(len(sources), -1),
            "earliest": windows[:, 0],
            "latest": windows[:, 1],
        }
        values = generate_variable(self.executable, data, "y").reshape(draw_count, len(sources), -1)
        # The error of the quadrature must not make a z-transformed rate undefined.
        shares = np.moveaxis(values[..., :-1], -1, 0).clip(1e-6, 1 - 1e-6)
        rates = dict(zip(self.rates, shares, strict=True))
        scores = (
            combine_rates(
                score, rates[score.stimulus, score.response], rates[score.baseline, score.response]
            )
            for score in self.scores
        )
        return np.stack([*scores, values[..., -1]], axis=-1)


def _build_model_data(
    model: StimulusModel, answers: pd.DataFrame, rates: list[tuple[str, str]]
) -> dict[str, Any]:
    """Build the data that all sets share. ``rates`` are pairs of a stimulus type and a response."""
    task, latent_count = model.task, len(model.latents)
    conditions = model.build_conditions(answers)
    condition_count = len(conditions.design)
    shares = np.bincount(conditions.trial_index, minlength=condition_count) / len(answers)
    condition_unit = np.zeros(condition_count, int)
    condition_unit[conditions.trial_index] = pd.Index(task.stimuli).get_indexer(answers["stimulus"])
    units, weights, offsets = build_predictors(model, conditions.design, condition_unit)
    design = np.zeros((len(units), len(task.stimuli), latent_count))
    design[np.arange(len(units)), units] = weights
    is_scored = np.array([condition_unit == task.stimuli.index(stimulus) for stimulus, _ in rates])
    score_rate, score_condition = np.nonzero(is_scored)
    rate_weights = np.eye(len(rates))[:, score_rate] * shares[score_condition]
    responses = np.array([task.responses.index(response) for _, response in rates])
    # 16 nodes for a window of 2 s, and 24 for 10 s, give errors near 1e-5 at typical parameters.
    abscissa_count = max(round(13 + 11 * np.log10(answers["latest"].max())), 16)
    abscissae, abscissa_weights = np.polynomial.legendre.leggauss(abscissa_count)
    return {
        "response_count": len(task.responses),
        "unit_count": len(task.stimuli),
        "condition_count": condition_count,
        "latent_count": latent_count,
        "predictor_count": len(units),
        "condition_unit": condition_unit + 1,
        "condition_share": shares,
        "contaminant": model.contaminant,
        "predictor_design": design.reshape(len(units), -1),
        "predictor_offset": offsets,
        "score_count": len(score_rate),
        "rate_count": len(rates),
        "abscissa_count": abscissa_count,
        "score_condition": score_condition + 1,
        "score_response": responses[score_rate] + 1,
        "rate_weights": rate_weights / rate_weights.sum(axis=1, keepdims=True),
        "abscissa": (abscissae + 1) / 2,
        "abscissa_weight": abscissa_weights / 2,
    }
