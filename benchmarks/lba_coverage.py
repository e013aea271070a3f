"""Measure the coverage of the LBA's 95% intervals, on simulated participants with misses.

    ./run dev python benchmarks/lba_coverage.py results/mst/e6/lba

True values are posterior draws from that directory, which config/public.yaml writes. Each
participant has 192 trials in random order and a 2 s deadline. `lapse` is 0, except that in the
case `lapses` one run of 10% to 30% of the trials is missed. The case `old_new` has two
accumulators, and true values from the prior, with few lapses.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd

from recogflow.config.sampling import SamplerConfig
from recogflow.inference.compilation import compile_program
from recogflow.inference.draws import read_draws
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_study
from recogflow.tasks import OLD_NEW
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

# Each case's model, and the same with its correction off.
CASES = {
    "deadline": (create_model("stimulus", TASK), None),
    "paper": (create_model("paper", TASK), create_model("paper", TASK, as_published=True)),
    "lapses": (
        create_model("stimulus", TASK),
        create_model("stimulus", TASK, {"lapse_beta": 1e5}),
    ),
    "old_new": (create_model("stimulus", OLD_NEW, {"lapse_beta": 20, "drift_mean": 2}), None),
}


def simulate_case(case, directory, participant_count, rng):
    """Return the observations, and the true values by participant."""
    if case == "old_new":
        model = CASES[case][0]
        parameters = model.draw_from_prior(participant_count, rng)
    else:
        model = replace(CASES[case][0], observes_misses=False)
        paths = pd.read_csv(directory / model.name / "fits.tsv", sep="\t")["draws"]
        parameters = [
            rng.choice(np.concatenate(read_draws(directory / model.name / path, model.parameters)))
            for path in np.resize(rng.permutation(paths), participant_count)
        ]
    trials = create_trials(model.task, 64, (0.2, 2.0, True))
    trials = trials.sample(frac=1, random_state=rng, ignore_index=True)
    observations, true_values = simulate_study(model, np.array(parameters), trials, rng)
    for participant, session in observations.groupby("participant") if case == "lapses" else ():
        length = round(rng.uniform(0.1, 0.3) * len(session))
        start = rng.integers(len(session) - length + 1)
        observations.loc[session.index[start : start + length], ["response", "rt"]] = "", np.nan
        true_values.loc[participant, "lapse"] = length / len(session)
    return observations, true_values


def print_coverage(label, model, observations, true_values):
    """Print each measure's coverage and its standard error, mean error, and correlation."""
    fitter = Fitter(compile_program(STAN_FILE), model, SamplerConfig(), seed=1)
    estimates, fits = fitter.fit_sessions(observations)
    true = true_values.stack().rename("true").rename_axis(["participant", "parameter"])
    table = estimates.merge(true.reset_index())
    table["coverage"] = table["true"].between(table["lower"], table["upper"])
    table["bias"] = table["mean"] - table["true"]
    summary = table.groupby("parameter", sort=False)[["coverage", "bias"]].mean()
    summary["r"] = table.groupby("parameter").apply(lambda rows: rows["mean"].corr(rows["true"]))
    coverage = summary["coverage"]
    summary.insert(1, "se", np.sqrt(coverage * (1 - coverage) / len(fits)))
    print(
        f"\n{label} (simulated): {fits['converged'].sum()} of {len(fits)} converged, "
        f"{observations['rt'].isna().mean():.1%} missed, mean coverage {coverage.mean():.3f}, "
        f"{fits['cpu_seconds'].sum():.0f} CPU s\n{summary.round(3).to_string()}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--people", dest="participant_count", type=int, default=100)
    parser.add_argument("--uncorrected", dest="uncorrected_count", type=int, default=30)
    arguments = parser.parse_args()
    for case in arguments.cases:
        rng = np.random.default_rng([1, list(CASES).index(case)])
        observations, true_values = simulate_case(
            case, arguments.directory, arguments.participant_count, rng
        )
        model, uncorrected_model = CASES[case]
        print_coverage(case, model, observations, true_values)
        if uncorrected_model:
            ids = true_values.index[: arguments.uncorrected_count]
            subset = observations[observations["participant"].isin(ids)]
            print_coverage(f"{case}, uncorrected", uncorrected_model, subset, true_values)


if __name__ == "__main__":
    main()
