"""Simulate trial tables as DataFrames, and load them as the workflow does."""

import numpy as np
import pandas as pd

from ingest.writers import RESPONSES, STIMULI
from recogflow.config.ingest import IngestConfig
from recogflow.dag.ingest import find_absent_subjects, find_study_files
from recogflow.scoring.study import load_study_data


def simulate_frame(id, seed, trial_count=60, resolution=0.001, **columns):
    """Simulate one run with about 75% accuracy, and RTs in multiples of ``resolution`` seconds."""
    rng = np.random.default_rng(seed)
    stimuli = rng.permutation(np.arange(trial_count) % 3)
    responses = np.where(rng.random(trial_count) < 0.6, stimuli, rng.integers(3, size=trial_count))
    rts = np.round((0.4 + rng.lognormal(-0.6, 0.4, trial_count)) / resolution) * resolution
    trials = {"stimulus": np.take(STIMULI, stimuli), "response": np.take(RESPONSES, responses)}
    return pd.DataFrame({"participant": id, **trials, "rt": rts.round(6), **columns})


def load_frames(*frames, **keys):
    config = IngestConfig.parse_keys({"name": "s", **keys})
    return load_study_data(config, pd.concat(frames, ignore_index=True))


def load_files(path, **keys):
    config = IngestConfig.parse_keys({"name": "s", "trials": str(path), **keys})
    files, absent_ids = find_study_files(config), find_absent_subjects(config)
    return load_study_data(config, files["trials"], *files["participants"], absent_ids=absent_ids)


def write_frame(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")


def count_trials(study):
    """Return the number of kept trials of each included participant."""
    return study.trials.query("excluded == ''")["participant"].value_counts().to_dict()


def get_exclusions(study):
    return dict(study.participants.query("excluded != ''")[["participant", "excluded"]].to_numpy())
