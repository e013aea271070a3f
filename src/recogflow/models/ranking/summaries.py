"""Descriptive statistics of participants' accuracies and estimates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from recogflow.models.ranking.columns import KEY_COLUMNS, POOLED, REFERENCE_MODELS, group_by_task
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.fitting import classify_estimates
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.selection import TIE_TOLERANCE

ACCURACY_MEASURES = ("single", "first", "second")


def compute_accuracies(counts: np.ndarray) -> dict[str, Array]:
    """Compute the accuracy of single and first choices, and of second choices after an error.

    ``counts`` has shape (..., choices + 3). An accuracy with no trials is NaN.
    """
    with np.errstate(invalid="ignore"):
        return {
            "single": counts[..., -2] / counts[..., -2:].sum(-1),
            "first": counts[..., 0] / counts[..., :-2].sum(-1),
            "second": counts[..., 1] / counts[..., 1:-2].sum(-1),
        }


def build_accuracy_table(counts: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """Build accuracy.tsv: accuracies, an exact one-sided test of second choices, `better_fit`."""
    parts = []
    for task, rows, array in group_by_task(counts):
        error_count = array[:, 1:-2].sum(1)
        p = bdtr(array[:, 1], error_count, 1 / (task.alternatives - 1))
        part = rows[[*KEY_COLUMNS, "n_alternatives"]].assign(**compute_accuracies(array))
        part = part.assign(n_first_wrong=error_count, p_below_chance=p)
        part.loc[(error_count == 0) | (task.choices < 2), ["second", "p_below_chance"]] = np.nan
        parts.append(part)
    table = pd.concat(parts).sort_index()
    g2 = table[KEY_COLUMNS].join(fits.set_index([*KEY_COLUMNS, "model"]).g2.unstack(), KEY_COLUMNS)
    delta_g2 = g2[REFERENCE_MODELS[1]] - g2[REFERENCE_MODELS[0]]
    is_better = [delta_g2 > TIE_TOLERANCE, delta_g2 < -TIE_TOLERANCE]
    return table.assign(better_fit=np.select(is_better, REFERENCE_MODELS, "tie"))


def summarize_accuracy(accuracies: pd.DataFrame) -> pd.DataFrame:
    """Build accuracy_summary.tsv: each measure's pooled value, and its mean and SD."""
    rows = []
    for condition, individuals, pooled in _split_conditions(accuracies):
        for measure in ACCURACY_MEASURES:
            values = individuals[measure].dropna()
            row = [condition, measure, pooled[measure].item(), len(values)]
            row += [values.mean(), values.std(), None, None]
            if measure == "second" and len(values):
                significant_count = (individuals["p_below_chance"] < 0.05).sum()
                row[-2:] = len(values) - _is_above_chance(individuals).sum(), significant_count
            rows.append(row)
    count_types = dict.fromkeys(["n_at_or_below_chance", "n_significantly_below_chance"], "Int64")
    columns = ["condition", "measure", "pooled", "n", "mean", "sd", *count_types]
    return pd.DataFrame(rows, columns=columns).astype(count_types)


def summarize_parameters(fits: pd.DataFrame) -> pd.DataFrame:
    """Build parameter_summary.tsv: pooled estimates, and medians and IQRs of identified ones."""
    rows = []
    for condition, individuals, pooled in _split_conditions(fits):
        table = pd.concat([pooled, individuals])
        for model in MODELS.values():
            estimates = table.loc[table["model"] == model.name, list(model.parameters)].to_numpy()
            statuses = classify_estimates(model, estimates)
            for name, values, status in zip(model.parameters, estimates.T, statuses.T, strict=True):
                missing = np.isnan(values[1:])
                row = [condition, model.name, name, values[0], status[0], np.sum(~missing)]
                row += compute_median_iqr(values[1:])
                rows.append([*row, np.sum(status[1:] == "at bound"), missing.sum()])
    columns = ["condition", "model", "parameter", "pooled", "pooled_status", "n", "median", "iqr"]
    return pd.DataFrame(rows, columns=[*columns, "n_at_bound", "n_not_identified"])


def compute_median_iqr(values: Array) -> tuple[float, float]:
    """Compute the median and IQR, as R does, of values that may be infinite. NaNs are omitted."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan, np.nan
    # Interpolating towards infinity gives NaN, so a very large number replaces it.
    quartiles = np.quantile(np.clip(values, -1e300, 1e300), [0.25, 0.5, 0.75])
    low, median, high = np.where(abs(quartiles) < 1e200, quartiles, np.copysign(np.inf, quartiles))
    return median, (high - low if np.isfinite([low, high]).all() else np.inf)


def correlate_measures(
    accuracies: pd.DataFrame, fits: pd.DataFrame, as_published: bool = False
) -> pd.DataFrame:
    """Build correlations.tsv: Pearson's r between accuracies, and within each model.

    A model's estimates share the noise of one set of counts, so their r is tested only if
    ``as_published``. The accuracies come from independent binomials.
    """
    rows = []
    accuracies = accuracies.assign(above_chance=_is_above_chance(accuracies))
    fits = fits.merge(accuracies[[*KEY_COLUMNS, "above_chance"]], on=KEY_COLUMNS)
    for condition, individuals, _ in _split_conditions(accuracies):
        estimates = fits[(fits["condition"] == condition) & (fits["participant"] != POOLED)]
        pairs = [("", x, "second", "all", individuals) for x in ("single", "first")]
        extra_pairs: list[tuple] = []
        for name, model in MODELS.items():
            table = estimates[estimates["model"] == name]
            if model.parameter_count == 2:
                x, y = model.parameters
                pairs.append((name, x, y, "all", table))
            extra_pairs += [(name, *pair) for pair in model.list_extra_correlations(table)]
        for name, x, y, sample, table in pairs + extra_pairs:
            rows.append(
                (condition, name, x, y, sample, *_correlate_pairs(table[[x, y]].to_numpy()))
            )
    columns = ["condition", "model", "x", "y", "people", "n", "r", "p", "note"]
    table = pd.DataFrame(rows, columns=columns).assign(as_published=as_published)
    is_untested = table["model"].ne("") & table["p"].notna() & (not as_published)
    notes = ("not tested: both estimates share noise; " + table["note"]).str.removesuffix("; ")
    return table.assign(p=table["p"].mask(is_untested), note=table["note"].mask(is_untested, notes))


def _correlate_pairs(pairs: Array) -> tuple[int, float, float, str]:
    finite = pairs[np.isfinite(pairs).all(1)]
    if len(finite) < 3:
        return len(finite), np.nan, np.nan, "fewer than 3 people"
    if (np.ptp(finite, axis=0) < 1e-9).any():
        return len(finite), np.nan, np.nan, "a constant value"
    from scipy.stats import pearsonr

    omitted_count = len(pairs) - len(finite)
    note = f"{omitted_count} left out with a missing or infinite value" if omitted_count else ""
    result = pearsonr(*finite.T)
    return len(finite), result.statistic, result.pvalue, note


def _is_above_chance(accuracies: pd.DataFrame) -> pd.Series:
    return accuracies["second"] > 1 / (accuracies["n_alternatives"] - 1)


def _split_conditions(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Yield each condition, with its participants' rows and its pooled rows."""
    for condition, rows in table.groupby("condition", sort=False):
        is_pooled = rows["participant"] == POOLED
        yield condition, rows[~is_pooled], rows[is_pooled]
