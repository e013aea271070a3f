"""Check the correlations across halves of the trials: agreement, cost, error rates and power.

    ./run dev python benchmarks/halves.py agreement results/mst/e6/trials.tsv
    ./run dev python benchmarks/halves.py errors
    ./run dev python benchmarks/halves.py power

`errors` and `power` fit one pool of simulated participants, and draw every study from it. Those
studies overlap, so a rate is less precise than their number suggests. A pool's same-trial estimates
come from short runs too.
"""

import argparse
import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from recogflow.config.sampling import SamplerConfig
from recogflow.digest import derive_seed
from recogflow.inference.compilation import compile_program
from recogflow.inference.sampling import estimate_means
from recogflow.io.mst.columns import read_trials
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.columns import get_means_with_halves, name_halves
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.halves import add_half_estimates, add_halves
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.registry import create_model
from recogflow.models.lba.simulation import create_trials, simulate_study
from recogflow.stats.correlations import compare_accumulator_taus
from recogflow.stats.crossed import run_crossed_test
from recogflow.stats.ranks import run_kendall_test
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

ALPHA, STUDY_COUNT, BOOTSTRAP_STUDY_COUNT, SAMPLE_SIZES = 0.05, 1000, 100, (20, 60)
# The `stimulus` model's parameters, near the means of Experiment 6.
TRUE_VALUES = {
    **{"drift_repeat_old": 2.8, "drift_repeat_similar": 0.9, "drift_repeat_new": -0.1},
    **{"drift_lure_old": 2.1, "drift_lure_similar": 2.2, "drift_lure_new": 0.1},
    **{"drift_foil_old": -0.5, "drift_foil_similar": 1.3, "drift_foil_new": 2.8},
    **{"head_start_old": 0.4, "head_start_similar": -0.5, "head_start_new": 0.1},
    **{"start_old": 1.2, "start_similar": 1.2, "start_new": 1.3},
    **{"boundary": 2.9, "ndt": 0.4, "lapse": 0.01},
}


def create_fitters() -> list[Fitter]:
    executable = compile_program(STAN_FILE)
    models = (create_model(name, TASK) for name in ("paper", "stimulus"))
    return [Fitter(executable, model, SamplerConfig(), seed=1) for model in models]


def measure_agreement(path: str) -> None:
    """Correlate short runs with full fits of each participant's first half."""
    trials = read_trials(path)
    observations = add_halves(select_observations(trials), trials, TASK)
    for fitter in create_fitters():
        tables = fitter.fit_sessions(observations[observations["half"] == 1])
        estimates, fits = add_half_estimates(fitter, observations, *tables)
        groups = estimates.groupby("parameter", sort=False)
        r = groups["mean"].corr(estimates["mean_half_1"], method="spearman")
        print(f"\n{fitter.model.name}: Spearman's r over {fits['converged'].sum()} participants")
        print(r.round(3).to_string(), f"\nFailed half fits: {fits['half_problem'].ne('').sum()}")
        print(fits[["cpu_seconds", "half_seconds"]].mean().round(2).to_string())


def simulate_pool(size: int, rng: np.random.Generator, **values: np.ndarray) -> pd.DataFrame:
    """Simulate 108 trials with a 2 s deadline. ``values`` replaces any of `TRUE_VALUES`."""
    model = create_model("stimulus", TASK)
    parameters = pd.DataFrame(TRUE_VALUES | values, range(size))[list(model.parameters)]
    trials = create_trials(TASK, 36, (0.2, 2.0, True))
    observations, true_values = simulate_study(model, parameters.to_numpy(), trials, rng)
    print(f"True LDI: {true_values['implied_ldi'].agg(['mean', 'std']).round(2).to_dict()}")
    return add_halves(observations, observations, TASK)


def fit_pool(fitter: Fitter, observations: pd.DataFrame, with_all_trials: bool) -> pd.DataFrame:
    """Build the pool's sample.tsv."""
    rows = []
    for participant, session in observations.groupby("participant"):
        means = dict.fromkeys(fitter.model.measures, np.nan)
        if with_all_trials:
            means = estimate_means(fitter.build_posterior(session), derive_seed(participant))
        rows += [(participant, "", name, mean, True) for name, mean in means.items()]
    names = ["participant", "session", "parameter", "mean", "converged"]
    estimates = pd.DataFrame(rows, columns=names)
    fits = estimates.drop_duplicates("participant")
    estimates, fits = add_half_estimates(fitter, observations, estimates, fits)
    print(f"\n{fitter.model.name}: {fits['half_problem'].ne('').sum()} of {len(fits)} failed")
    ldi = estimates.groupby("participant")["ldi_both_halves"].first().to_numpy()
    return get_means_with_halves(estimates, "ldi").reset_index().assign(study="", group="", ldi=ldi)


def compute_p_values(sample: pd.DataFrame, names: list[str]) -> pd.Series:
    score = sample[name_halves("ldi")].to_numpy()
    return pd.Series({n: run_crossed_test(score, sample[name_halves(n)])["p"] for n in names})


def measure_errors(rng: np.random.Generator, pool_size: int = 300) -> None:
    """Count false positives among participants with identical true parameters."""
    observations = simulate_pool(pool_size, rng)
    for fitter in create_fitters():
        pool, names = fit_pool(fitter, observations, True), list(fitter.model.measures)
        print(f"Smallest p in the whole pool: {compute_p_values(pool, names).min():.3f}")
        for n in SAMPLE_SIZES:
            studies = [pool.sample(n, random_state=rng) for _ in range(STUDY_COUNT)]
            same_trials = [
                min(run_kendall_test(s["ldi"], s[x])["p"] for x in names) for s in studies
            ]
            crossed = [compute_p_values(study, names).min() for study in studies]
            for as_published, p in ((False, crossed), (True, same_trials)):
                intervals = pd.concat(
                    compare_accumulator_taus(study, fitter.model, seed, as_published)[0]
                    for seed, study in enumerate(studies[:BOOTSTRAP_STUDY_COUNT])
                )
                coverage = intervals.eval("lower <= 0 <= upper").groupby(intervals["scale"]).mean()
                print(
                    f"n = {n}, {'same trials' if as_published else 'crossed halves'}: any Holm "
                    f"p < {ALPHA} in {np.mean(np.array(p) * len(names) < ALPHA):.1%}; "
                    f"coverage of tau differences {coverage.round(3).to_dict()}"
                )


def measure_power(rng: np.random.Generator, pool_size: int = 200) -> None:
    """Plant a correlation of `ndt` with true LDI by selecting participants from the pool."""
    latent = rng.normal(size=(pool_size, 2))
    drift, ndt = 2.2 + 0.7 * latent[:, 0], 0.4 * np.exp(0.25 * latent[:, 1])
    observations = simulate_pool(pool_size, rng, drift_lure_similar=drift, ndt=ndt)
    for fitter in create_fitters():
        pool, names = fit_pool(fitter, observations, False), list(fitter.model.measures)
        for n, r in ((n, r) for n in SAMPLE_SIZES for r in (0, 0.35, 0.55, 0.8)):
            rows = []
            for _ in range(STUDY_COUNT // 4):
                targets = rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n)
                _, members = linear_sum_assignment(cdist(targets, latent, "sqeuclidean"))
                study = pool.iloc[members]
                p = compute_p_values(study, names).sort_values()
                p_holm = (p * np.arange(len(p), 0, -1)).cummax()["ndt"]
                tau = run_crossed_test(study[name_halves("ldi")], study[name_halves("ndt")])["tau"]
                true_tau = stats.kendalltau(*latent[members].T).statistic
                rows.append((true_tau, tau, p["ndt"] < ALPHA, p_holm < ALPHA))
            template = "n = {}, true tau {:.2f}: mean tau {:.2f}, power {:.0%}, after Holm {:.0%}"
            print(template.format(n, *np.mean(rows, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["agreement", "errors", "power"])
    parser.add_argument("trials", nargs="?", help="a study's trials.tsv, for agreement")
    arguments = parser.parse_args()
    if arguments.check == "agreement":
        measure_agreement(arguments.trials)
    else:
        {"errors": measure_errors, "power": measure_power}[arguments.check](
            np.random.default_rng(1)
        )
