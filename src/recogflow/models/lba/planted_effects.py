"""Simulate an experiment whose two conditions differ in one block of the `stimulus` model."""

import numpy as np
import pandas as pd

from recogflow.models.lba.definitions.stimulus import StimulusModel
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_observations
from recogflow.tasks import OLD_SIMILAR_NEW

LEVELS = ("control", "treated")
# Each latent's mean and SD across participants, of the size seen in young adults.
POPULATION = {
    "drift_repeat_old": (3.0, 0.3),
    "drift_repeat_similar": (1.7, 0.3),
    "drift_repeat_new": (0.4, 0.4),
    "drift_lure_old": (2.1, 0.2),
    "drift_lure_similar": (2.7, 0.4),
    "drift_lure_new": (0.5, 0.5),
    "drift_foil_old": (0.0, 0.5),
    "drift_foil_similar": (1.9, 0.3),
    "drift_foil_new": (3.1, 0.3),
    "height_1": (-0.1, 0.15),
    "height_2": (0.2, 0.15),
    "start_old": (0.1, 0.3),
    "start_similar": (-0.5, 0.5),
    "start_new": (0.2, 0.4),
    "boundary": (1.1, 0.15),
    "ndt": (-1.1, 0.2),
    "lapse": (-5.0, 0.7),
}
# For each block, treated minus control on the latent scale.
EFFECTS = {
    "drift": {"drift_lure_old": -0.5, "drift_lure_similar": 0.7},
    "head_start": {"height_2": 0.5},
    "boundary": {"boundary": 0.3},
    "ndt": {"ndt": 0.4},
}
# A within-participant effect has this SD across participants, as a share of its size.
EFFECT_SD_SHARE = 0.25
TRUTH_SAMPLE_SIZE = 200_000

# `true` is the difference of the population means in natural units.
TRUE_CONTRAST_COLUMNS = {"parameter": str, "block": str, "true": float}


def simulate_experiment(
    block: str,
    is_within: bool,
    participant_count: int,
    trial_count: int,
    deadline: float,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate raw trials, and compute the true contrasts.

    Parameters
    ----------
    block
        A key of `EFFECTS`.
    trial_count
        Each participant's trials of each stimulus type, over both conditions if ``is_within``.

    Returns
    -------
    trials
        participant, condition, stimulus, response and rt, in seconds.
    true_contrasts
        `TRUE_CONTRAST_COLUMNS`.
    """
    model = create_model("stimulus", OLD_SIMILAR_NEW)
    assert isinstance(model, StimulusModel)
    parameters = _draw_parameters(model, block, is_within, participant_count, rng)
    design = create_trials(model.task, trial_count // (1 + is_within), (0.2, deadline, True))
    sessions = [
        simulate_observations(model, parameters[level, index], design, rng)
        .assign(participant=f"p{index + 1:03d}", condition=LEVELS[level])
        .sample(frac=1, random_state=rng)
        for index in range(participant_count)
        for level in (range(len(LEVELS)) if is_within else [index % len(LEVELS)])
    ]
    trials = pd.concat(sessions)[["participant", "condition", "stimulus", "response", "rt"]]
    control, treated = _draw_parameters(model, block, is_within, TRUTH_SAMPLE_SIZE, rng).mean(
        axis=1
    )
    blocks = [name for name, members in model.blocks.items() for _ in members]
    true_contrasts = {
        "parameter": list(model.parameters),
        "block": blocks,
        "true": treated - control,
    }
    return trials.reset_index(drop=True), pd.DataFrame(true_contrasts)


def _draw_parameters(
    model: StimulusModel, block: str, is_within: bool, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw participants under both conditions, shape (level, participant, parameter)."""
    mean, sd = np.transpose([POPULATION[latent.name] for latent in model.latents])
    effect = np.array([EFFECTS[block].get(latent.name, 0) for latent in model.latents])
    control = rng.normal(mean, sd, (count, len(mean)))
    effects = rng.normal(effect, is_within * EFFECT_SD_SHARE * abs(effect), control.shape)
    shared = control + effect / 2
    return model.constrain_latents(np.stack([shared - effects / 2, shared + effects / 2]))


def assess_recovery(
    block: str, true_contrasts: pd.DataFrame, contrasts: pd.DataFrame, decomposition: pd.DataFrame
) -> dict[str, object]:
    """Compare the tables of a converged fit of ``~ condition`` with the planted effect.

    Returns
    -------
    dict
        ``found``: whether an interval of ``block`` excludes 0 on the true side. ``n_covered`` of
        ``n_parameters`` intervals hold the true value, and ``n_null_covered`` of the ``n_null``
        that are 0. ``largest_block`` has the largest part of ``outcome``, and ``share`` is the
        planted block's part over the sum of the absolute parts.
    """
    table = true_contrasts.merge(contrasts.query("factor == 'condition' and at == ''"))
    table["true"] *= np.where(table["level"] == LEVELS[1], 1, -1)
    is_null = table["true"].abs() < 1e-9
    is_covered = table["true"].mask(is_null, 0).between(table["lower"], table["upper"])
    is_found = (table[["lower", "upper"]].mul(table["true"], axis=0) > 0).all(axis=1) & ~is_null
    outcome = "implied_rt" if block in ("boundary", "ndt") else "implied_ldi"
    rows = decomposition.query("outcome == @outcome and factor == 'condition' and at == ''")
    parts = rows.set_index("block")["mean"].abs()
    return {
        "found": is_found[table["block"] == block].any(),
        "n_parameters": len(table),
        "n_covered": is_covered.sum(),
        "n_null": is_null.sum(),
        "n_null_covered": is_covered[is_null].sum(),
        "outcome": outcome,
        "largest_block": parts.idxmax(),
        "share": parts[block] / parts.sum(),
    }
