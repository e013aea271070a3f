"""Time the hierarchical LBA under default settings, and check it on real data.

    ./run dev python benchmarks/hierarchical.py DATA_DIRECTORY CASE [--seeds 1 2]

DATA_DIRECTORY has wahlheim2022/ and nash2021/, as config/public.yaml downloads them. The cases:

    e6, nash2021   the default model, with the formulas `~ group` and `~ 1`
    peer           Experiment 6 with no lapses, the model of baselines/numpyro_hierarchical.py
    held_out       51 of Nash et al.'s trials a participant, against the LDI of their other trials
    scaling        a pilot and one short chain, for 60 and for 600 simulated participants

The rate is the smallest bulk ESS of the population's coefficients and SDs, over all CPU time but
compiling. With `--reference`, the effects are compared with a JSON result of the baseline.
"""

import argparse
import json
import os
import resource
from dataclasses import replace
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import yaml
from arviz_stats.base import array_stats

from recogflow.config.ingest import IngestConfig
from recogflow.config.sampling import SamplerConfig
from recogflow.dag.ingest import find_study_files
from recogflow.inference.compilation import compile_program
from recogflow.inference.hierarchy import sampling
from recogflow.models.lba import HIERARCHICAL_STAN_FILE
from recogflow.models.lba.hierarchical import build_hierarchical_lba
from recogflow.models.lba.hierarchical_results import summarize_fit
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.planted_effects import simulate_experiment
from recogflow.models.lba.registry import create_model
from recogflow.paths import ROOT
from recogflow.scoring.scores import compute_scores
from recogflow.scoring.study import load_study_data


def load_public_study(name, data_directory):
    studies = yaml.safe_load((ROOT / "config/public.yaml").read_bytes())["mst"]
    keys = next(study for study in studies if study["name"] == name)
    keys["trials"] = str(data_directory / keys["trials"].removeprefix("download:"))
    config = IngestConfig.parse_keys({k: keys[k] for k in keys.keys() & IngestConfig.model_fields})
    return load_study_data(config, find_study_files(config)["trials"])


def build_lba(study, formula, has_lapses=True):
    observations, model = select_observations(study.trials), create_model("stimulus", study.task)
    return build_hierarchical_lba(study, observations, model, formula, has_lapses=has_lapses)


def sample_lba(lba, seed, core_count):
    executable = compile_program(HIERARCHICAL_STAN_FILE)
    fit = sampling.sample_hierarchy(executable, lba.posterior, SamplerConfig(), seed, core_count)
    row = fit.diagnostics
    print(
        f"seed {seed}: {row['problem'] or 'converged'}; {row['attempts']} attempts, "
        f"{row['n_draws']} draws of {fit.sample_stats['n_steps'].mean():.0f} gradients, "
        f"{row['divergences']} divergent, ESS {row['min_ess_bulk']:.0f} in "
        f"{row['cpu_seconds']:.0f} CPU s = {row['min_ess_bulk'] / row['cpu_seconds']:.2f} a second",
        flush=True,
    )
    return fit


def compare_effects(lba, fit, reference):
    """Print the effects' differences from ``reference``, in its SDs and in Monte Carlo errors."""
    expected = {key: np.array(reference["effect"][key]) for key in ("mean", "sd", "ess")}
    matrix = lba.posterior.hierarchy.population.build_coefficient_matrix(fit.coefficients)
    effects = np.moveaxis(matrix[:, :, : len(expected["mean"]), 1], -1, 0)
    distance = (effects.mean(axis=(1, 2)) - expected["mean"]) / expected["sd"]
    z = distance / np.sqrt(1 / array_stats.ess(effects, method="mean") + 1 / expected["ess"])
    ratio = effects.std(axis=(1, 2)) / expected["sd"]
    print(
        f"  drift effects differ by at most {abs(distance[:9]).max():.2f} SD; all effects by "
        f"{np.sqrt((z**2).mean()):.2f} Monte Carlo errors (root mean square; largest "
        f"{abs(z).max():.1f}); ratios of SDs {ratio.min():.2f} to {ratio.max():.2f}"
    )


def predict_held_out(study, seed, core_count, trial_count=51):
    trials = study.trials[study.trials["stimulus"].isin(study.task.stimuli)]
    answered = trials[trials["excluded"] == ""].sample(frac=1, random_state=seed)
    # Each participant keeps their share of misses, so that the censored likelihood holds.
    shares = trial_count / answered["participant"].value_counts()
    others = trials[trials["excluded"] != ""]
    is_kept = np.random.default_rng(seed).random(len(others)) < others["participant"].map(shares)
    selected = answered.groupby("participant").head(trial_count).index
    subset = replace(study, trials=trials.loc[selected.union(others.index[is_kept])])
    lba = build_lba(subset, "~ 1")
    tables = summarize_fit(lba, sample_lba(lba, seed, core_count), subset, seed).tables
    pooled = tables["estimates"].query("parameter == 'implied_ldi'").set_index("participant")
    raw, expected = (
        compute_scores(part, study.task).set_index("participant")["ldi"]
        for part in (subset.trials, answered.drop(selected))
    )
    errors = [np.sqrt(((ldi - expected) ** 2).mean()) for ldi in (pooled["mean"], raw)]
    print(f"  RMSE pooled {errors[0]:.3f}, raw {errors[1]:.3f}, ratio {errors[0] / errors[1]:.2f}")


def time_scaling(seed):
    executable, config = compile_program(HIERARCHICAL_STAN_FILE), SamplerConfig(draws=50)
    keys = {"name": "simulated", "deadline": 2.0, "factors": {"condition": {}}}
    for count in (60, 600):
        trials, _ = simulate_experiment("drift", False, count, 36, 2.0, np.random.default_rng(seed))
        study = load_study_data(IngestConfig.parse_keys(keys), trials)
        posterior = build_lba(study, "~ condition").posterior
        attempt = sampling.plan_first_attempt(executable, posterior, config, seed)
        chain = sampling.sample_chain(executable, posterior, attempt, seed, 0)
        print(
            f"{count} simulated participants: pilot {attempt.cpu_seconds:.0f} CPU s, chain "
            f"{chain['cpu_seconds']:.0f} CPU s at {chain['n_steps'].mean():.0f} gradients a draw, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("case", choices=["e6", "nash2021", "peer", "held_out", "scaling"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--cores", dest="core_count", type=int)
    parser.add_argument("--reference", type=Path)
    arguments = parser.parse_args()
    is_e6 = arguments.case in ("e6", "peer")
    study = load_public_study("e6" if is_e6 else "nash2021", arguments.data_directory)
    for seed in arguments.seeds:
        if arguments.case == "scaling":
            time_scaling(seed)
        elif arguments.case == "held_out":
            predict_held_out(study, seed, arguments.core_count)
        else:
            lba = build_lba(study, "~ group" if is_e6 else "~ 1", arguments.case != "peer")
            fit = sample_lba(lba, seed, arguments.core_count)
            if arguments.reference:
                compare_effects(lba, fit, json.loads(arguments.reference.read_bytes()))


if __name__ == "__main__":
    main()
