"""Time 10,000 bootstrapped differences of two taus against scipy.

Run with `./run dev python benchmarks/stats.py`.
"""

import os
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from scipy import stats

from recogflow.stats.bootstrap import RESAMPLE_COUNT, bootstrap_taus

# The required speed-up, by the number of participants.
TARGET_RATIOS = {233: 20, 2000: 1}


def compute_tau_difference(ldi: np.ndarray, drift: np.ndarray, start: np.ndarray) -> float:
    return stats.kendalltau(ldi, drift).statistic - stats.kendalltau(ldi, start).statistic


def bootstrap_with_scipy(data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    result = stats.bootstrap(
        tuple(data),
        compute_tau_difference,
        n_resamples=RESAMPLE_COUNT,
        vectorized=False,
        paired=True,
        method="percentile",
        rng=rng,
    )
    return np.array(result.confidence_interval)


def bootstrap_with_recogflow(data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    drift, start = bootstrap_taus(data[0], data[1:], rng)
    return np.quantile(drift - start, [0.025, 0.975])


def main() -> None:
    print("| Work | Baseline (CPU s) | Ours (CPU s) | Ratio | Target |\n|---|---|---|---|---|")
    for n, target in TARGET_RATIOS.items():
        data = np.random.default_rng(n).normal(size=(3, n))
        data[1] += data[0]
        data[0] = np.round(16 * data[0]) / 64  # LDIs have ties
        seconds, intervals = [], []
        for method in (bootstrap_with_scipy, bootstrap_with_recogflow):
            start_time = time.process_time()
            intervals.append(method(data, np.random.default_rng(1)))
            seconds.append(time.process_time() - start_time)
        np.testing.assert_allclose(intervals[1], intervals[0], atol=0.1 * np.ptp(intervals[0]))
        description = f"{RESAMPLE_COUNT:,} bootstrap tau differences, n = {n:,}"
        ratio = seconds[0] / seconds[1]
        print(f"| {description} | {seconds[0]:.1f} | {seconds[1]:.3f} | {ratio:.0f}x | {target}x |")


if __name__ == "__main__":
    main()
