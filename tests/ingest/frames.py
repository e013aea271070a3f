"""Simulate studies as DataFrames, score them independently, and apply an error's proposed keys."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from recogflow.errors import InputError
from recogflow.papers.config import load_config
from recogflow.scoring.scores import compute_scores
from recogflow.scoring.study import load_study_data

RESPONSES = ["old", "similar", "new"]
PROBABILITIES = {"repeat": [0.8, 0.13, 0.07], "lure": [0.35, 0.5, 0.15], "foil": [0.05, 0.15, 0.8]}


def simulate_frame(seed=0, participant_count=4, count=20, probabilities=PROBABILITIES):
    """Simulate ``count`` trials of each stimulus type in ``probabilities``, with RTs in seconds."""
    rng, frames = np.random.default_rng(seed), []
    for index in range(participant_count):
        stimuli = rng.permutation(np.repeat(list(probabilities), count))
        cumulative = np.cumsum([probabilities[stimulus] for stimulus in stimuli], axis=1)
        responses = np.array(RESPONSES)[(rng.random((len(stimuli), 1)) > cumulative[:, :2]).sum(1)]
        rts = (0.3 + rng.lognormal(-0.4, 0.35, len(stimuli))).round(3)
        columns = {"stimulus": stimuli, "response": responses, "rt": rts}
        frames.append(pd.DataFrame({"participant": f"p{index}", **columns}))
    return pd.concat(frames, ignore_index=True)


def join_phases(*frames):
    """Concatenate the phases of each participant."""
    return pd.concat(frames).sort_values("participant", kind="stable", ignore_index=True)


def load_frame(frame, participants=None, **keys):
    config = load_config({"mst": [{"name": "s", "trials": "trials", **keys}]}).mst[0]
    return load_study_data(config, frame, participants)


def assert_scores(study, frame):
    """Assert that the study has the trial counts, LDIs and recs of the clean ``frame``."""
    shares = pd.crosstab(
        [frame["stimulus"], frame["participant"]], frame["response"], normalize="index"
    )
    scores = compute_scores(study.trials, study.task).set_index("participant")
    assert scores["n_trials"].to_dict() == frame["participant"].value_counts().to_dict()
    for name, stimulus, response in [("ldi", "lure", "similar"), ("rec", "repeat", "old")]:
        expected = shares.loc[stimulus, response] - shares.loc["foil", response]
        assert scores[name].to_dict() == pytest.approx(expected.to_dict())


def get_proposals(frame, pattern, participants=None, **keys):
    """Require an error that matches ``pattern``, and return the config lines that it proposes."""
    with pytest.raises(InputError, match=pattern) as caught:
        load_frame(frame, participants, **keys)
    lines = re.findall(r"`(\w+: [^`]+)`", str(caught.value))
    return {key: value for line in reversed(lines) for key, value in yaml.safe_load(line).items()}


def apply_proposals(frame, pattern, names, participants=None, **keys):
    """Load the study with those of the proposed keys that are in ``names``."""
    proposals = get_proposals(frame, pattern, participants, **keys)
    return load_frame(frame, participants, **keys | {name: proposals[name] for name in names})
