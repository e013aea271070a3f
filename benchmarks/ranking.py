"""Time the ranking fits and NML penalties against scipy's minimize over quad.

Run with `./run dev python benchmarks/ranking.py`. The baseline is the tests' reference, from
one starting point, timed on a sample of participants and scaled up. Caches start empty.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "ranking"))

import numpy as np
import oracle
import scipy.interpolate  # noqa: F401  (the fits import it late, and imports are not timed)

from recogflow.models.ranking import curves, fitting, importance, nml, surfaces
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.likelihood import compute_cells

SAMPLE_SIZE = 40
PAPER_DESIGN, POOLED_DESIGN = Design(RankingTask(), 240, 120), Design(RankingTask(), 9600, 4800)


def measure_call(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    for module in (curves, surfaces):
        for value in vars(module).values():
            getattr(value, "cache_clear", lambda: None)()
    start_time = time.process_time()
    return function(*arguments), time.process_time() - start_time


def simulate_participants(design: Design, count: int) -> np.ndarray:
    rng = np.random.default_rng(count)
    values = rng.uniform(0.2, 2.2, count), rng.uniform(1, 2, count)
    ranks = MODELS["UVSDT"].compute_ranks(design.task.alternatives, *values)
    return importance.draw_counts(compute_cells(ranks, design.task), design, rng)


def fit_baseline(task: RankingTask, counts: np.ndarray) -> np.ndarray:
    starts = {name: [0.5] * model.parameter_count for name, model in MODELS.items()}
    starts |= {"UVSDT": [1, 1.25], "MSDT": [2, 0.5]}
    return np.array(
        [
            [oracle.fit_model(m, task.alternatives, row, starts[m]).fun for row in counts]
            for m in MODELS
        ]
    )


def measure_baseline(task: RankingTask, counts: np.ndarray) -> float:
    """Return the baseline's CPU seconds per data set, and check that its fits are no better."""
    baseline_g2, seconds = measure_call(fit_baseline, task, counts)
    g2 = np.array([fit.g2 for fit in fitting.fit_models(counts, task).values()])
    np.testing.assert_array_less(g2, baseline_g2 + 1e-4)
    return seconds / len(counts)


def print_row(label: str, baseline_seconds: float, seconds: float, target: str) -> None:
    ratio = baseline_seconds / seconds
    print(f"| {label} | {baseline_seconds:,.0f} | {seconds:.2f} | {ratio:,.0f}x | {target} |")


def main() -> None:
    print("| Work | Baseline (CPU s) | Ours (CPU s) | Ratio | Target |\n|---|---|---|---|---|")
    for design, label in (
        (PAPER_DESIGN, "120 + 240 trials"),
        (Design(RankingTask(4, 3), 100), "four ranks"),
    ):
        row_seconds = measure_baseline(design.task, simulate_participants(design, SAMPLE_SIZE))
        for count in (10_000, 100_000):
            _, seconds = measure_call(
                fitting.fit_models, simulate_participants(design, count), design.task
            )
            print_row(
                f"Six models for {count:,} people, {label}", row_seconds * count, seconds, "1,000x"
            )

    # The sum is over every data set, so these are drawn uniformly from all of them.
    rng, ranks = np.random.default_rng(0), nml.enumerate_compositions(PAPER_DESIGN.trials, 3)
    singles = nml.enumerate_compositions(PAPER_DESIGN.single_trials, 2)
    row_seconds = measure_baseline(
        PAPER_DESIGN.task, np.hstack([rng.choice(x, SAMPLE_SIZE) for x in (ranks, singles)])
    )
    _, exact_seconds = measure_call(nml.build_penalty_table, PAPER_DESIGN.name, 1)
    baseline_seconds = row_seconds * nml.count_data_sets(PAPER_DESIGN)
    print_row("Six NML penalties, 120 + 240 trials", baseline_seconds, exact_seconds, "100,000x")
    _, pooled_seconds = measure_call(nml.build_penalty_table, POOLED_DESIGN.name, 1)
    ratio = pooled_seconds / exact_seconds
    cells = f"{exact_seconds:.2f} | {pooled_seconds:.2f} | {ratio:.1f}x its time | at most 20x"
    print(f"| Pooled NML, 4,800 + 9,600 trials, against the row above | {cells} |")


if __name__ == "__main__":
    main()
