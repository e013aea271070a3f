"""The schemas of the tables of a hierarchical fit. Intervals are the central 95% of the posterior.

The tables of `FACTOR_TABLES` also have a text column for each factor of the formulas, before their
first numeric column. An empty level means the average, with equal weights, over that factor.
"""

from collections.abc import Iterable

from recogflow.io.tables import Columns

SUMMARY_COLUMNS: dict[str, type] = dict.fromkeys(["mean", "sd", "lower", "upper"], float)

# One row. `problem` and `advice` are empty if the fit converged. Otherwise the LOO columns are
# empty, and no other table has rows.
FIT_COLUMNS = {
    **{"converged": bool, "divergences": int},
    **dict.fromkeys(["max_rhat", "min_ess_bulk", "cpu_seconds", "elpd_loo", "elpd_loo_se"], float),
    **dict.fromkeys(["pareto_k_max", "pareto_k_high", "min_ess_tail"], float),
    **dict.fromkeys(["attempts", "n_draws", "n_participants", "n_trials"], int),
    **{"problem": str, "advice": str},
}

# `statistic` is "mean" or "sd", over the population's participants.
POPULATION_COLUMNS = {"parameter": str, "statistic": str, **SUMMARY_COLUMNS}

# `level` minus `reference`. If both are empty, the row is the slope for one unit of `factor`, which
# is then a covariate or the lure bin. A contrast that is zero by construction has no row.
CONTRAST_KEY_COLUMNS: dict[str, type] = dict.fromkeys(["factor", "level", "reference", "at"], str)
CONTRAST_COLUMNS = {
    "parameter": str,
    **CONTRAST_KEY_COLUMNS,
    **SUMMARY_COLUMNS,
    **{"p_positive": float, "prior_sensitivity": float, "prior_sensitive": bool},
}

# The values of `constraint`: the part is estimated freely; it is zero by construction; or the block
# can change the outcome only through the deadline or an RT cut. Only the first is evidence.
UNCONSTRAINED, FIXED_AT_ZERO, WINDOW_ONLY = "none", "zero", "window"
DECOMPOSITION_COLUMNS = {
    "outcome": str,
    **CONTRAST_KEY_COLUMNS,
    "block": str,
    **SUMMARY_COLUMNS,
    **{"p_positive": float, "constraint": str},
}

# estimates.tsv is averaged over the within-participant cells. cell_estimates.tsv has a row for each
# of them, and no rows if there is no within-participant factor.
ESTIMATE_COLUMNS = {"participant": str, "parameter": str, **SUMMARY_COLUMNS}

# `n` is the number of participants with a value of `measure`.
CORRELATION_COLUMNS = {
    **{"parameter": str, "measure": str},
    **SUMMARY_COLUMNS,
    **{"p_positive": float, "n": int},
}

# `statistic` is "share" or an RT quantile, as in the predictions of the per-participant fits.
PREDICTION_COLUMNS = {
    **dict.fromkeys(["stimulus", "response", "statistic"], str),
    **dict.fromkeys(["cell_share", "observed", "predicted", "lower", "upper"], float),
}

# The answered trials. `trial_index` is the trial's row in the study's trials, from 0.
LOO_COLUMNS = {"participant": str, "trial_index": int, "elpd": float, "pareto_k": float}

TABLE_COLUMNS: dict[str, Columns] = {
    "fit": FIT_COLUMNS,
    "population": POPULATION_COLUMNS,
    "contrasts": CONTRAST_COLUMNS,
    "estimates": ESTIMATE_COLUMNS,
    "cell_estimates": ESTIMATE_COLUMNS,
    "decomposition": DECOMPOSITION_COLUMNS,
    "correlations": CORRELATION_COLUMNS,
    "predictions": PREDICTION_COLUMNS,
    "loo": LOO_COLUMNS,
}
FACTOR_TABLES = ("population", "cell_estimates", "predictions")

# `model` minus `baseline`, in nats, for every two fits. `se` is clustered by participant, and
# `preferred` is empty unless the difference exceeds twice that.
COMPARISON_COLUMNS = {
    **{"model": str, "baseline": str, "elpd_difference": float, "se": float, "preferred": str},
    **dict.fromkeys(["n_trials", "n_participants", "n_high_k"], int),
}


def name_factor_column(factor_name: str) -> str:
    """Name a factor's column. It has the suffix "_factor" only if the name is another column's."""
    is_reserved = any(factor_name in TABLE_COLUMNS[table] for table in FACTOR_TABLES)
    return f"{factor_name}_factor" if is_reserved or factor_name == "source" else factor_name


def build_columns(table_name: str, factor_names: Iterable[str]) -> dict[str, type]:
    """Build the schema of one of `TABLE_COLUMNS`, with its factors' columns if it has any."""
    columns = dict(TABLE_COLUMNS[table_name])
    if table_name not in FACTOR_TABLES:
        return columns
    labels = {name: dtype for name, dtype in columns.items() if dtype is str}
    return labels | dict.fromkeys(map(name_factor_column, factor_names), str) | columns
