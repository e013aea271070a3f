"""Error rates, coverage and power of the analyses' tests, in simulated studies.

Run with: ./run dev python benchmarks/analyses.py [htz | anova_type] [STUDY_COUNT]

Null studies have LDIs from binomial counts, with foils shared by a participant's cells, and
variances that differ between groups and between levels. Power is compared with the classical
ANOVA's, on normal and spherical scores, at the effect for which the ANOVA has 80% power.
"""

import sys

import numpy as np
import pandas as pd
from scipy import optimize, stats

from recogflow.config.experiments import DEFAULT_TEST
from recogflow.config.formulas import parse_formula
from recogflow.design.matrices import Design
from recogflow.scoring.trial_levels import Factor
from recogflow.stats.cluster_robust import ClusteredRegression

TEST = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_TEST
STUDY_COUNT = int(sys.argv[2]) if len(sys.argv) > 2 else 2000
LURE_COUNT, FOIL_COUNT = 32, 64
# The formula, the number of groups and of within levels, and the share of cells that are missing.
KINDS = {
    "between 2": ("g", 2, 1, 0),
    "between 3": ("g", 3, 1, 0),
    "within 2": ("w", 1, 2, 0),
    "within 3": ("w", 1, 3, 0),
    "within 5": ("w", 1, 5, 0),
    "mixed 2x2": ("g * w", 2, 2, 0),
    "mixed 3x3": ("g * w", 3, 3, 0),
    "mixed 2x5": ("g * w", 2, 5, 0),
    "mixed 3x5": ("g * w", 3, 5, 0),
    "missing 2x3": ("g * w", 2, 3, 0.15),
    "covariate 2x2": ("g * w + age", 2, 2, 0),
}
SIZES = [(12, 12, 12), (30, 30, 30), (60, 60, 60), (12, 60, 30), (60, 12, 30)]


def create_design(kind: str, sizes: tuple, rng: np.random.Generator) -> tuple[Design, pd.DataFrame]:
    formula, _, level_count, missing_share = KINDS[kind]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    table = pd.DataFrame({"g": groups, "age": rng.normal(size=len(groups))})
    table = table.reset_index(names="participant")
    table = table.merge(pd.DataFrame({"w": range(level_count)}), how="cross")
    table = table[rng.random(len(table)) >= missing_share].astype({"g": str, "w": str})
    factors = {n: Factor(n, tuple(sorted(set(table[n]))), n == "w") for n in ("g", "w")}
    factors = {name: factor for name, factor in factors.items() if len(factor.levels) > 1}
    terms = tuple(tuple(v.name for v in term) for term in parse_formula(formula).terms)
    return Design(terms, factors, {"age": 0.0} if "age" in formula else {}), table


def simulate_null_ldi(table: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Simulate LDIs whose mean is 0.35 in every cell, shape (row_count, STUDY_COUNT)."""
    ids, g, w = (table[name].to_numpy(int) for name in ("participant", "g", "w"))
    shape = (ids.max() + 1, STUDY_COUNT)
    deviations = 0.07 * rng.normal(size=shape)[ids]
    deviations += 0.03 * (1 + w[:, None] / 2) * rng.normal(size=deviations.shape)
    lure_rates = np.clip(0.5 + np.array([2, 0.7, 1])[g, None] * deviations, 0, 1)
    foil_rates = rng.binomial(FOIL_COUNT, rng.beta(3, 17, shape)) / FOIL_COUNT
    return rng.binomial(LURE_COUNT, lure_rates) / LURE_COUNT - foil_rates[ids]


def measure_null_rates(design: Design, table: pd.DataFrame, rng: np.random.Generator) -> dict:
    matrix, ids = design.build_matrix(table), table["participant"].to_numpy()
    fit = ClusteredRegression(matrix, ids, simulate_null_ldi(table, rng) - 0.35)
    functions = {
        "mean": design.compute_mean_weights(design.list_cells(list(design.factors))),
        "contrast": [contrast.weights for contrast in design.iterate_contrasts()],
        "slope": [slope.weights for slope in design.iterate_slopes()],
    }
    hypotheses = {"term": [design.get_term_weights(term) for term in design.terms]}
    hypotheses |= {name: [row[None] for row in rows] for name, rows in functions.items()}
    # An interval covers the true value exactly when its test does not reject it.
    return {
        name: [100 * np.mean(fit.test_hypothesis(weights, TEST).p < 0.05) for weights in rows]
        for name, rows in hypotheses.items()
    }


def measure_power_losses(design: Design, table: pd.DataFrame, rng: np.random.Generator) -> list:
    """Return the ANOVA's percent power minus ours for each term, in a balanced design."""
    matrix, ids, losses = design.build_matrix(table), table["participant"].to_numpy(), []
    level_count, between_df = table["w"].nunique(), ids.max() + 1 - table["g"].nunique()
    noise = rng.normal(size=(ids.max() + 1, STUDY_COUNT))[ids]
    noise += rng.normal(size=noise.shape)
    for term in design.terms:
        weights = design.get_term_weights(term)
        df = len(weights), between_df * (level_count - 1 if "w" in term else 1)
        critical = stats.f.isf(0.05, *df)
        noncentrality = optimize.brentq(
            lambda value, df=df, x=critical: stats.ncf.sf(x, *df, value) - 0.8, 1, 100
        )
        effect = matrix @ weights[0]
        variance = 1 if "w" in term else 1 + level_count
        effect *= np.sqrt(noncentrality * variance / (effect @ effect))
        test = ClusteredRegression(matrix, ids, noise + effect[:, None]).test_hypothesis(
            weights, TEST
        )
        anova_statistic = test.sum_of_squares / len(weights) / test.mean_square_error
        losses.append(100 * (np.mean(anova_statistic > critical) - np.mean(test.p < 0.05)))
    return losses


def run_benchmark() -> None:
    rng, totals = np.random.default_rng(1), {}
    print("design\tgroup sizes\terror % by term\tcoverage %\tpower below ANOVA, points by term")
    for kind, (_, group_count, _, missing_share) in KINDS.items():
        for sizes in dict.fromkeys(sizes[:group_count] for sizes in SIZES):
            design, table = create_design(kind, sizes, rng)
            rates = measure_null_rates(design, table, rng)
            is_classical = len(set(sizes)) == 1 and not (missing_share or design.centers)
            losses = measure_power_losses(design, table, rng) if is_classical else []
            for name, values in (rates | {"power loss": losses}).items():
                totals.setdefault(name, []).extend(values)
            misses = [*rates["mean"], *rates["contrast"], *rates["slope"]]
            coverage = f"{100 - max(misses):.1f}-{100 - min(misses):.1f}"
            errors, loss = (" ".join(f"{v:.1f}" for v in part) for part in (rates["term"], losses))
            print(kind, sizes, errors, coverage, loss, sep="\t")
    for name, values in totals.items():
        low, high = (-5, 5) if name == "power loss" else (3.5, 6.5)
        count = sum(low <= value <= high for value in values)
        print(f"{name}: {min(values):.1f} to {max(values):.1f}; {count} of {len(values)} in range")


if __name__ == "__main__":
    run_benchmark()
