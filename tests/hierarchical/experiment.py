"""A small simulated experiment, with a factor between and a factor within participants."""

import numpy as np
import pandas as pd

from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_observations
from recogflow.tasks import DEFAULT_TASK

STUDY_KEYS = {
    "source": "simulated",
    "deadline": 2.0,
    "factors": {"encoding": {"levels": ["shallow", "deep"]}},
}
DRIFTS = [2.6, 0.9, 0.3, 1.6, 1.9, 0.6, 0.2, 0.8, 2.6]


def simulate_experiment(participant_count=10, cell_size=10):
    """Return trials and participants. Deep encoding raises a drift, and patients are slower."""
    rng, model = np.random.default_rng(5), create_model("stimulus", DEFAULT_TASK)
    design = create_trials(DEFAULT_TASK, cell_size, (0.2, 2.0, True))
    model = model.adapt_to_window(design)
    index = {latent.name: i for i, latent in enumerate(model.latents)}
    people = pd.DataFrame({"participant": [f"p{i:02d}" for i in range(participant_count)]})
    people["group"] = np.resize(["control", "patient"], participant_count)
    people["age"] = rng.uniform(20, 70, participant_count).round()
    parts = []
    for participant, group in zip(people["participant"], people["group"], strict=True):
        latents = np.array([*DRIFTS, *(latent.mean for latent in model.latents[len(DRIFTS) :])])
        latents += rng.normal(0, 0.1, len(latents))
        latents[index["ndt"]] += 0.4 * (group == "patient")
        for level, step in {"shallow": 0, "deep": 1}.items():
            latents[index["drift_lure_similar"]] += step
            trials = simulate_observations(model, model.constrain_latents(latents), design, rng)
            parts.append(trials.assign(participant=participant, encoding=level))
    trials = (
        pd.concat(parts).sample(frac=1, random_state=1).sort_values("participant", kind="stable")
    )
    return trials[["participant", "encoding", "stimulus", "response", "rt"]].round(3), people
