"""Goodness of fit and model selection, for each participant and summed over participants."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, gammaln, softmax

from recogflow.models.ranking.columns import KEY_COLUMNS, POOLED, group_by_task
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design
from recogflow.models.ranking.fitting import classify_estimates, fit_models
from recogflow.models.ranking.likelihood import Array

CRITERIA = ("aic", "bic", "nml")
# Criteria this close are a tie: fits and penalties are accurate to about a hundredth of it.
TIE_TOLERANCE = 1e-4
FIT_COLUMNS = [
    *(*KEY_COLUMNS, "model", "g2", "df", "p", "log_normalizer", "nml"),
    *dict.fromkeys(name for model in MODELS.values() for name in model.parameters),
    *("at_bound", "not_identified", "aic", "bic", "aic_weight", "bic_weight", "nml_weight"),
    *("log_normalizer_se", "nml_method", "n_parameters", "n_trials", "design"),
]


def compute_criteria(
    g2: Array, parameter_count: Array, trial_count: Array, log_normalizer: Array
) -> dict[str, Array]:
    """Compute AIC, BIC and NML (Kellen & Klauer's Equation 10), each as G² plus its penalty."""
    penalties = 2 * parameter_count, parameter_count * np.log(trial_count), 2 * log_normalizer
    return {name: g2 + penalty for name, penalty in zip(CRITERIA, penalties, strict=True)}


def count_wins(values: Array) -> Array:
    """Give 1 to the lowest value on the last axis, divided equally among ties, and 0 to others."""
    is_lowest = values <= values.min(-1, keepdims=True) + TIE_TOLERANCE
    return is_lowest / is_lowest.sum(-1, keepdims=True)


def build_fit_table(counts: pd.DataFrame, penalties: pd.DataFrame) -> pd.DataFrame:
    """Build fits.tsv from a counts table and the `nml.build_penalty_table` of its designs."""
    if reserved := {name for name in FIT_COLUMNS if [*FIT_COLUMNS, "source"].count(name) > 1}:
        raise ValueError(f"The parameters {reserved} have the names of other columns of fits.tsv.")
    parts = []
    for task, rows, array in group_by_task(counts):
        designs = list(map(Design.parse_name, rows["design"]))
        rank_count, cell_count = np.transpose([(d.rank_count, d.free_cell_count) for d in designs])
        for model, fit in zip(MODELS.values(), fit_models(array, task).values(), strict=True):
            names, status = np.array([*model.parameters]), classify_estimates(model, fit.estimates)
            parameter_count = np.minimum(model.parameter_count, rank_count)
            part = rows[[*KEY_COLUMNS, "design"]].assign(
                model=model.name,
                n_trials=array.sum(1),
                n_parameters=parameter_count,
                g2=fit.g2,
                df=cell_count - parameter_count,
                at_bound=[", ".join(names[mask]) for mask in status == "at bound"],
                not_identified=[", ".join(names[mask]) for mask in status == "not identified"],
            )
            parts.append(part.assign(**dict(zip(model.parameters, fit.estimates.T, strict=True))))
    table = pd.concat(parts).sort_index(kind="stable")
    table = table.merge(penalties, "left", on=["design", "model"], validate="many_to_one")
    terms = (table[name] for name in ("g2", "n_parameters", "n_trials", "log_normalizer"))
    return _add_weights(table.assign(p=_test_fit(table), **compute_criteria(*terms)))[FIT_COLUMNS]


def compare_models(fits: pd.DataFrame) -> pd.DataFrame:
    """Build comparison.tsv: G² and the criteria by condition, summed and for pooled counts."""
    wins = {f"n_best_{c}": count_wins(_reshape_by_model(fits[c])).ravel() for c in CRITERIA}
    fits = fits.assign(level=_get_level(fits), n=1, **wins)
    # Participants with one design share its estimate of ln S, so the errors add linearly.
    columns = ["n", "g2", "df", "log_normalizer", *CRITERIA, *wins, "log_normalizer_se"]
    table = fits.groupby(["condition", "level", "model"], sort=False)[columns].sum()
    table.insert(3, "p", _test_fit(table))
    return _add_weights(table.reset_index())


def compare_nested_models(fits: pd.DataFrame) -> pd.DataFrame:
    """Build nested_tests.tsv: a likelihood-ratio test of each nesting that a model declares."""
    pairs = sorted(
        (restricted, model.name, restricted in model.nested_at_bound)
        for model in MODELS.values()
        for restricted in (*model.nested_at_bound, *model.nested_in_interior)
    )
    rows = []
    for (condition, level), part in fits.groupby(["condition", _get_level(fits)], sort=False):
        totals = part.groupby("model")[["g2", "df"]].sum()
        for restricted, full, at_bound in pairs:
            delta_g2, n = totals.loc[restricted] - totals.loc[full]
            delta_g2, n = (delta_g2 if delta_g2 > TIE_TOLERANCE else 0.0), int(n)
            p = compute_boundary_p(delta_g2, n) if at_bound else chdtrc(n, delta_g2)
            distribution = "chi-square mixture" if at_bound else "chi-square"
            rows.append((condition, level, restricted, full, n, delta_g2, p, distribution))
    columns = ["condition", "level", "restricted", "full", "n", "delta_g2", "p", "distribution"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(p=table["p"].where(table["n"] > 0))


def compute_boundary_p(delta_g2: float, n: int) -> float:
    """Compute the p-value of fixing one parameter at its bound for each of ``n`` participants.

    The null distribution is the chi-square mixture of Kellen & Klauer's Equations 11 and 12.

    >>> round(compute_boundary_p(25.99, 40), 2)
    0.19
    """
    if delta_g2 <= 0:
        return 1.0
    df = np.arange(1, n + 1)
    log_coefficients = gammaln(n + 1) - gammaln(df + 1) - gammaln(n - df + 1)
    return min(1.0, float(np.exp(log_coefficients - n * np.log(2)) @ chdtrc(df, delta_g2)))


def _get_level(fits: pd.DataFrame) -> pd.Series:
    return fits["participant"].eq(POOLED).map({True: "pooled", False: "summed"})


def _test_fit(table: pd.DataFrame) -> pd.Series:
    return chdtrc(table["df"].where(table["df"] > 0), table["g2"])


def _reshape_by_model(column: pd.Series) -> Array:
    """Reshape a column whose rows cycle through the models to shape (-1, model_count)."""
    return column.to_numpy().reshape(-1, len(MODELS))


def _add_weights(table: pd.DataFrame) -> pd.DataFrame:
    weights = {
        f"{c}_weight": softmax(-_reshape_by_model(table[c]) / 2, 1).ravel() for c in CRITERIA
    }
    return table.assign(**weights)
