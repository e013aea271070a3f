"""Edge statistics for 400 regions and 1,000 participants, against a loop over edges with scipy.

Neither side permutes: the data are null, and `permutation_count` is 0.

./run dev python benchmarks/connectivity.py
"""

import os
import resource
import time
from contextlib import nullcontext
from unittest import mock

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from scipy import stats

from recogflow.connectivity import analysis
from recogflow.connectivity.dependent_correlations import compare_correlations
from recogflow.connectivity.sample import Sample

RESPONSES = ("old", "similar", "new")
PARAMETERS = [f"{block}_{response}" for block in ("drift", "start") for response in RESPONSES]
MEASURES = ["ldi", *PARAMETERS, "boundary", "ndt"]
PAIRS = analysis.list_comparisons([(f"drift_{r}", f"start_{r}") for r in RESPONSES], "ldi")
REVERSED_PARAMETERS = ["drift_old", "start_old"]
# The loop is timed on this many edges, and scaled.
TIMED_EDGE_COUNT = 300


def simulate_sample(region_count: int, participant_count: int) -> Sample:
    rng = np.random.default_rng(region_count)
    a, b = np.triu_indices(region_count, 1)
    edges = pd.DataFrame({"region_a": a, "region_b": b}).astype(str).astype("category")
    measures = pd.DataFrame(rng.normal(size=(participant_count, len(MEASURES))), columns=MEASURES)
    # LDI is a difference of proportions, so it has ties.
    measures["ldi"] = measures["ldi"].round(1)
    values = rng.standard_normal((len(edges), participant_count))
    return Sample("", edges, values, measures, np.empty((participant_count, 0)))


def time_library(sample: Sample, with_kendall: bool) -> float:
    skip_kendall = mock.patch.object(analysis, "_compute_kendall", lambda _: {})
    start = time.process_time()
    with nullcontext() if with_kendall else skip_kendall:
        analysis.compute_correlations([sample], permutation_count=0, seed=1)
    analysis.compute_differences([sample], PAIRS, REVERSED_PARAMETERS, seed=1)
    return time.process_time() - start


def time_scipy_loop(sample: Sample, with_kendall: bool) -> float:
    """Time the same statistics without q-values or tables, computing each correlation once."""
    measures = {name: column.to_numpy() for name, column in sample.measures.items()}
    r_xy = sample.measures.corr().to_dict()
    start = time.process_time()
    for edge in sample.values[:TIMED_EDGE_COUNT]:
        r = {name: stats.pearsonr(edge, y).statistic for name, y in measures.items()}
        for y in measures.values() if with_kendall else []:
            stats.kendalltau(edge, y)
        for flipped in ([], REVERSED_PARAMETERS):
            for x, y in PAIRS:
                a, b = (-1 if name in flipped else 1 for name in (x, y))
                compare_correlations(a * r[x], b * r[y], a * b * r_xy[x][y], len(edge))
    return (time.process_time() - start) * len(sample.edges) / TIMED_EDGE_COUNT


print("| Work | Baseline (CPU s) | Ours (CPU s) | Ratio | Peak memory | Target |")
print("|---|---|---|---|---|---|")
for region_count, participant_count, target in [
    (45, 62, ""),
    (400, 100, ""),
    (400, 1000, "100x, under 4 GB"),
]:
    sample = simulate_sample(region_count, participant_count)
    for label, with_kendall in [("Pearson and comparisons", False), ("The same and Kendall", True)]:
        baseline, seconds = (
            time_scipy_loop(sample, with_kendall),
            time_library(sample, with_kendall),
        )
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"| {label}, {region_count} regions x {participant_count:,} participants "
            f"| {baseline:.1f} | {seconds:.2f} | {baseline / seconds:.0f}x "
            f"| {peak_gb:.1f} GB | {target} |"
        )
