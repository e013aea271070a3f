"""Time the LBA and its peers on real participants, and check that their posteriors agree.

    ./run dev python benchmarks/lba.py MST_FMRI_TEST.csv --python PYTHON --peers DIRECTORY

The file is Experiment 6's (config/public.yaml downloads it). PYTHON has numpyro, pymc, nutpie and
arviz. DIRECTORY holds numpyro_peer.py and nutpie_peer.py, the paper's model in those two samplers.
Our time is `cpu_seconds`; a peer's excludes its diagnostics. Compilation is never timed.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import cmdstanpy
import numpy as np
import pandas as pd
from scipy.stats import gmean

from recogflow.config.sampling import SamplerConfig
from recogflow.inference.compilation import compile_program
from recogflow.inference.sampling import get_cpu_seconds
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_study
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

BASELINES = Path(__file__).with_name("baselines")
PAPER_PEERS = (
    "numpyro_peer.py --warmup 150",
    "numpyro_peer.py --warmup 300",
    "nutpie_peer.py --low-rank",
    "nutpie_peer.py",
)
PEER_NAMES = ["v1", "v2", "v3", "A1", "A2", "A3", "b", "tau"]


def read_participants(path, count):
    """Read the observations of every third participant with at least 80 answered trials."""
    raw = pd.read_csv(path, encoding="utf-8-sig")
    response = raw["TestObj.RESP"].map({"v": "old", "b": "similar", "n": "new"}).fillna("")
    table = pd.DataFrame(
        {
            "participant": raw["Subject"].astype(str),
            "stimulus": raw["ItemType"].map({"Repeated": "repeat", "Lure": "lure", "Foil": "foil"}),
            "response": response,
            "rt": (raw["TestObj.RT"] / 1000).where(response != ""),
        }
    ).assign(session="", earliest=0.2, latest=2.0, censored=True)
    answer_counts = table.groupby("participant")["rt"].count()
    selected_ids = answer_counts[answer_counts >= 80].index[::3][:count]
    return table[table["participant"].isin(selected_ids) & ~(table["rt"] < 0.2)]


def time_recogflow(model_name, observations):
    """Return the minimum bulk ESS per CPU second, each fit's CPU seconds, and the estimates."""
    # The peers have the published likelihood of `paper`.
    model = create_model(model_name, TASK, as_published=True)
    fitter = Fitter(compile_program(STAN_FILE), model, SamplerConfig(), 1)
    estimates, fits = fitter.fit_sessions(observations)
    seconds = fits.set_index("participant")["cpu_seconds"]
    speed = gmean(estimates.groupby("participant")["ess_bulk"].min() / seconds)
    return speed, seconds, estimates.set_index(["participant", "parameter"])


def time_peer(label, command, names, estimates):
    """Return a peer's speed, and print how far its means are from ours in Monte Carlo errors."""
    taskset_prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    process = subprocess.run([*taskset_prefix, *command], check=True, stdout=subprocess.PIPE)
    fits, z = json.loads(process.stdout)["fits"], []
    for fit in fits:
        reference = estimates.loc[str(fit["subject"])][: len(names)]
        mean, error = (np.array([fit[key][n] for n in names]) for key in ("mean", "mcse_mean"))
        z += list(
            (reference["mean"] - mean)
            / np.hypot(error, reference["sd"] / np.sqrt(reference["ess_bulk"]))
        )
    speed = gmean([fit["min_ess_per_cpu_s"] for fit in fits])
    divergences = sum(fit["divergences"] for fit in fits)
    print(
        f"{label}: "
        f"{speed:.0f} ESS/s, {divergences} divergences; {len(z)} means differ from ours by "
        f"RMS {np.sqrt(np.mean(np.square(z))):.2f} and at most {max(map(abs, z)):.1f} errors",
        flush=True,
    )
    return speed


def time_loop_baseline(observations, directory):
    """Return each participant's CPU seconds for three chains of 7,000 iterations of loop.stan."""
    program = cmdstanpy.CmdStanModel(stan_file=shutil.copy(BASELINES / "loop.stan", directory))
    seconds = {}
    for name, trials in observations.dropna(subset="rt").groupby("participant"):
        response = pd.Index(TASK.responses).get_indexer(trials["response"]) + 1
        data = {"N": len(trials), "rt": trials["rt"].to_numpy(), "response": response}
        start_seconds = get_cpu_seconds()
        program.sample(
            data,
            chains=3,
            parallel_chains=1,
            seed=1,
            iter_warmup=3500,
            iter_sampling=3500,
            show_progress=False,
        ).draws()
        seconds[name] = get_cpu_seconds() - start_seconds
    return pd.Series(seconds)


def time_trial_count(trial_count, estimates):
    """Return the mean CPU seconds of `paper`, on participants simulated from `stimulus` fits."""
    model = create_model("stimulus", TASK)
    parameters = estimates["mean"].unstack()[list(model.parameters)].to_numpy()
    third = trial_count // 3
    trials = create_trials(TASK, (third, trial_count - 2 * third, third), (0.2, 2.0, False))
    observations, _ = simulate_study(model, parameters, trials, np.random.default_rng(1))
    return time_recogflow("paper", observations.round({"rt": 3}))[1].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials")
    parser.add_argument("--python", required=True)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--people", dest="participant_count", type=int, default=20)
    arguments = parser.parse_args()
    observations = read_participants(arguments.trials, arguments.participant_count)
    ids = list(observations["participant"].unique())
    rows = []

    speed, seconds, estimates = time_recogflow("paper", observations)
    peer_speed = max(
        time_peer(
            " ".join([file, *flags]),
            [arguments.python, arguments.peers / file, arguments.trials, *ids, *flags],
            PEER_NAMES,
            estimates,
        )
        for file, *flags in map(str.split, PAPER_PEERS)
    )
    rows.append(("paper: ESS a CPU second", peer_speed, speed, speed / peer_speed, "2"))

    with tempfile.TemporaryDirectory() as directory:
        subset = observations[observations["participant"].isin([ids[0], ids[-1]])]
        loop_seconds = time_loop_baseline(subset, directory)
        baseline, measured = loop_seconds.mean(), seconds[loop_seconds.index].mean()
        ratio = baseline / measured
        rows.append(("paper: CPU seconds to a converged fit", baseline, measured, ratio, "100"))

        subset = observations[observations["participant"].isin(ids[::2])]
        subset.to_csv(table := Path(directory, "observations.tsv"), sep="\t", index=False)
        speed, _, estimates = time_recogflow("stimulus", subset)
        command = [arguments.python, BASELINES / "numpyro_stimulus.py", table]
        names = list(map(str, range(18)))
        peer_speed = max(
            time_peer(f"NumPyro, warm-up {warmup}", [*command, warmup, "0.8"], names, estimates)
            for warmup in ("200", "500")
        )
        rows.append(("stimulus: ESS a CPU second", peer_speed, speed, speed / peer_speed, "1"))

    baseline, measured = (time_trial_count(count, estimates) for count in (200, 2000))
    label = "paper: CPU seconds at 200 and 2,000 trials"
    rows.append((label, baseline, measured, measured / baseline, "at most 3"))

    print("\n| Work | Baseline | Ours | Ratio | Target |\n|---|---|---|---|---|")
    for workload, baseline, measured, ratio, target in rows:
        print(f"| {workload} | {baseline:.4g} | {measured:.4g} | {ratio:.1f} | {target} |")


if __name__ == "__main__":
    main()
