"""Fit the simulated populations to the medians and IQRs that Banavar et al. (2024) print.

This rewrites resources/simulation/populations.yaml:

    ./run dev python -m recogflow.papers.banavar2024.simulation.calibrate
"""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pandas as pd
import yaml

from recogflow.papers.banavar2024.simulation import study
from recogflow.papers.banavar2024.simulation.population import TRAITS, Array, Population
from recogflow.paths import ROOT
from recogflow.tasks import OLD_SIMILAR_NEW as TASK

# Target values by group, measure and statistic.
type Targets = dict[tuple[str, str, str], float]

DIRECTORY = ROOT / "resources/simulation"
PARTICIPANT_COUNT, ENSEMBLE_SIZE, STEP_COUNT = 256, 100, 15
AGE_TRAITS = ("discrimination", "similar_bias", "recognition", "log_boundary", "log_ndt")
STATISTICS: dict[str, Callable[[Array], float]] = {
    "mean": np.mean,
    "median": np.median,
    "iqr": lambda values: np.diff(np.percentile(values, [25, 75]))[0],
}
# Two targets that the paper does not print, both relative to a participant's median RT: the IQR
# of RT, and the median RT on lures. With its deadline, Experiment 6 has 0.35 and 1.03.
RATIO_MEASURES = ("rt_iqr_ratio", "lure_rt_ratio")
PACED_RT_IQR_RATIO, SELF_PACED_RT_IQR_RATIO, LURE_RT_RATIO = 0.35, 0.42, 1.08

# The prior (mean, SD) of each free parameter, by block. There are more parameters than targets.
PRIORS = {
    "drifts": [(drift, 0.6) for drift in (2.8, 0.6, 0.0, 1.8, 1.6, 0.4, -0.2, 0.8, 2.5)],
    "starts": [(-0.5, 0.4)] * 3,
    "log_boundary": [(np.log(2.2), 0.25)],
    "log_ndt": [(np.log(0.45), 0.2)],
    "log_sd": [(np.log(sd), 0.5) for sd in (0.4, 0.3, 0.12, 0.15, 0.25, 0.25, 0.15, 0.2, 0.3, 0.3)],
    "per_decade": [(0, 0.06), (0, 0.06), (0, 0.06), (0, 0.01), (0.04, 0.02)],
}


def create_population(parameters: Array, design: study.Design) -> Population:
    """Create a population from a vector in the order of `PRIORS`, rounded to 3 decimals."""
    values = iter(parameters)
    blocks = {name: np.fromiter(values, float, len(block)) for name, block in PRIORS.items()}
    slopes = dict(zip(AGE_TRAITS, blocks["per_decade"].round(3).tolist(), strict=True))
    return Population(
        drifts=blocks["drifts"].reshape(len(TASK.stimuli), -1).round(3).tolist(),
        starts=blocks["starts"].round(3).tolist(),
        log_boundary=round(blocks["log_boundary"].item(), 3),
        log_ndt=round(blocks["log_ndt"].item(), 3),
        sd=dict(zip(TRAITS, np.exp(blocks["log_sd"]).round(3).tolist(), strict=True)),
        per_decade=slopes if "groups" in design else {},
    )


def compute_measures(responses: Array, rts: Array, stimuli: Array) -> dict[str, Array]:
    """Compute each participant's measures from arrays, which is faster than scoring a table.

    The arguments are as in `Population.simulate_responses`, and the RT of a miss is NaN.
    """
    is_answered = ~np.isnan(rts)
    is_lure, is_foil = (stimuli == TASK.stimuli.index(name) for name in ("lure", "foil"))
    is_similar = responses == TASK.responses.index("similar")

    def compute_rate(event: Array, mask: Array | bool = True) -> Array:
        return (event & mask & is_answered).sum(1) / np.maximum((mask & is_answered).sum(1), 1)

    def compute_rt_quantile(level: float, mask: Array | bool = True) -> Array:
        indices = np.rint(level * ((mask & is_answered).sum(1) - 1)).astype(int)
        return np.sort(np.where(mask, rts, np.nan))[np.arange(len(rts)), indices]

    median_rt = compute_rt_quantile(0.5)
    measures = {
        # A stimulus type and its correct response have the same index.
        "accuracy": compute_rate(responses == stimuli),
        "ldi": compute_rate(is_similar, is_lure) - compute_rate(is_similar, is_foil),
        "rt": median_rt,
        "misses": 1 - is_answered.mean(1),
        "rt_iqr_ratio": (compute_rt_quantile(0.75) - compute_rt_quantile(0.25)) / median_rt,
        "lure_rt_ratio": compute_rt_quantile(0.5, is_lure) / median_rt,
    }
    for index, (stimulus, response) in enumerate(TASK.correct_responses.items()):
        measures[f"accuracy_{stimulus}"] = compute_rate(responses == index, stimuli == index)
        measures[f"share_{response}"] = compute_rate(responses == index)
        measures[f"rt_{response}"] = compute_rt_quantile(0.5, responses == index)
    return measures


def fit_population(design: study.Design, targets: Targets, rng: np.random.Generator) -> Population:
    """Fit by ensemble Kalman inversion, which needs no gradients and tolerates simulation noise.

    The method is the ensemble smoother with multiple data assimilation (Emerick & Reynolds, 2013).
    """
    stimuli, lure_bins = study.build_trial_list(design)
    calibration_design = {**design, "people": PARTICIPANT_COUNT}

    def predict_targets(parameters: Array, table: pd.DataFrame, z: Array) -> list[float]:
        ages, groups = table["age"].to_numpy(), table["group"].to_numpy()
        population = create_population(parameters, design)
        responses, rts = population.simulate_responses(z, ages, stimuli, lure_bins, rng)
        rts[rts >= design.get("deadline", np.inf)] = np.nan
        measures = compute_measures(responses, rts, stimuli)
        predictions = []
        for group, name, statistic in targets:
            values = measures[name][(groups == group) | (group == "all")]
            predictions.append(STATISTICS[statistic](values[~np.isnan(values)]))
        return predictions

    target_sds = [0.025 if name in RATIO_MEASURES else 0.01 for _, name, _ in targets]
    # The first steps are short, because the model is not linear across a wide ensemble.
    step_sizes = 1.6 ** np.arange(STEP_COUNT)
    prior_mean, prior_sd = np.concatenate(list(PRIORS.values())).T
    ensemble = rng.normal(prior_mean, prior_sd, (ENSEMBLE_SIZE, len(prior_mean)))
    for step, step_size in enumerate(step_sizes / step_sizes.sum()):
        sample = study.simulate_participants(calibration_design, step, "calibration")
        predicted = np.array([predict_targets(member, *sample) for member in ensemble])
        noise_sd = target_sds / np.sqrt(step_size)
        joint_covariance = np.cov(ensemble, predicted, rowvar=False)[:, len(prior_mean) :]
        cross_covariance, covariance = np.split(joint_covariance, [len(prior_mean)])
        residuals = rng.normal(list(targets.values()), noise_sd, predicted.shape) - predicted
        gain = np.linalg.solve(covariance + np.diag(noise_sd**2), cross_covariance.T)
        ensemble += residuals @ gain
    return create_population(ensemble.mean(0), design)


def read_printed_targets(experiment: str) -> Targets:
    """Read the legible medians and IQRs of scores that the paper prints for an experiment."""
    table = pd.read_csv(ROOT / "resources/printed/banavar2024.tsv", sep="\t", dtype=str)
    table = table[(table["study"] == experiment) & ~table["printed"].str.contains("?", regex=False)]
    table = table[table["measure"].isin(TASK.scores) & table["statistic"].isin(["median", "iqr"])]
    return table.set_index(["group", "measure", "statistic"])["printed"].astype(float).to_dict()


def main() -> None:
    """Fit every experiment in designs.yaml, and write populations.yaml."""
    populations = {}
    for name, design in yaml.safe_load((DIRECTORY / "designs.yaml").read_bytes()).items():
        targets = read_printed_targets(name)
        iqr_ratio = PACED_RT_IQR_RATIO if "deadline" in design else SELF_PACED_RT_IQR_RATIO
        targets["all", "rt_iqr_ratio", "median"] = iqr_ratio
        targets["all", "lure_rt_ratio", "median"] = LURE_RT_RATIO
        targets["all", "misses", "mean"] = design.get("misses", 0)
        populations[name] = asdict(fit_population(design, targets, np.random.default_rng(1)))
        print(f"Fitted {name}.", flush=True)
    text = yaml.safe_dump(populations, sort_keys=False, default_flow_style=None, width=88)
    header = f"# Written by: ./run dev python -m {__spec__.name}\n"
    (DIRECTORY / "populations.yaml").write_text(header + text, "utf-8")


if __name__ == "__main__":
    main()
