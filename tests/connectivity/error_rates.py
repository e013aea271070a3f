"""Each test's family-wise false-positive rate, for 62 participants and 990 edges.

./run dev python tests/connectivity/error_rates.py [RUNS]
"""

import os
import sys

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd

from recogflow.connectivity import analysis, simulation
from recogflow.connectivity.sample import Sample

PARTICIPANT_COUNT, REGION_COUNT = 62, 45
# Each measure's loading on one common factor. LDI and old drift correlate at -.45.
LOADINGS = {
    "ldi": 0.67,
    "drift_old": -0.67,
    "drift_similar": 0.6,
    "drift_new": 0.1,
    "start_old": -0.55,
    "start_similar": 0.0,
    "start_new": 0.5,
}
PAIRS = analysis.list_comparisons(
    [(f"drift_{response}", f"start_{response}") for response in ("old", "similar", "new")], "ldi"
)
REVERSED_PARAMETERS = ["drift_old", "start_old"]
EDGE_INDICES = np.triu_indices(REGION_COUNT, 1)
SCENARIOS = {
    "Independent edges": {},
    "Correlated edges": {"correlated": True},
    "Correlated edges, skewed measures": {"correlated": True, "skewed": True},
    "The same, partial on age": {"correlated": True, "skewed": True, "has_covariate": True},
    "Heavy-tailed edges, skewed measures": {"tail_df": 5, "skewed": True},
}


def simulate_null_sample(rng, correlated=False, skewed=False, has_covariate=False, tail_df=None):
    """Simulate edges that are independent of every measure, given age if `has_covariate`."""
    loadings = np.array(list(LOADINGS.values()))
    measures = rng.normal(size=(PARTICIPANT_COUNT, 1)) * loadings
    measures += rng.normal(size=measures.shape) * np.sqrt(1 - loadings**2)
    if skewed:
        measures = np.exp(measures)
    if correlated:
        values = np.array(
            [
                simulation.draw_noise(rng, REGION_COUNT)[EDGE_INDICES]
                for _ in range(PARTICIPANT_COUNT)
            ]
        ).T
    else:
        shape = (len(EDGE_INDICES[0]), PARTICIPANT_COUNT)
        values = rng.standard_t(tail_df, shape) if tail_df else rng.normal(size=shape)
    age = rng.normal(size=(PARTICIPANT_COUNT, int(has_covariate)))
    if has_covariate:
        values, measures = values + age.T, measures - 2 * age * loadings
    edges = pd.DataFrame({"region_a": EDGE_INDICES[0], "region_b": EDGE_INDICES[1]})
    return Sample("", edges, values, pd.DataFrame(measures, columns=list(LOADINGS)), age)


def detect_differences(sample, seed):
    table = analysis.compute_differences([sample], PAIRS, REVERSED_PARAMETERS, seed)
    signed, aligned = (table[table["orientation"] == name] for name in ("signed", "aligned"))
    figure_16 = (signed["measure_x"] == "drift_old") & (signed["measure_y"] == "ldi")
    return {
        "`significant`, signed": signed["significant"].any(),
        "`significant`, aligned": aligned["significant"].any(),
        "q < .05 alone, aligned": (aligned["q"] < 0.05).any(),
        "Paper's, one comparison": signed["significant_paper"][figure_16].any(),
        "Paper's, all nine": signed["significant_paper"].any(),
    }


def detect_correlations(sample, seed):
    return {"`p_fwe`": (analysis.compute_correlations([sample], 100, seed)["p_fwe"] < 0.05).any()}


if __name__ == "__main__":
    run_count = int(sys.argv[1]) if sys.argv[1:] else 500
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        rng = np.random.default_rng(seed)
        samples = (simulate_null_sample(rng, **scenario) for _ in range(run_count))
        detections = (
            detect_differences(s, i) | detect_correlations(s, i) for i, s in enumerate(samples)
        )
        rates = pd.DataFrame(detections).mean()
        if seed == 0:
            print("| Null data |", " | ".join(rates.index), "|\n|---" + "|---" * len(rates) + "|")
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)
