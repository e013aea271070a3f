"""Two-sided rank tests, with the p-values that R 4.5 gives by default.

Each test takes two arrays of shape (participant_count,), omits missing values, and returns one
table row. If the test is undefined, the row has a ``note`` instead of the statistics.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from recogflow.stats.columns import Row

# R's rule: p is exact below this sample size if there are no ties.
EXACT_TEST_LIMIT = 50


def merge_near_ties(values: ArrayLike) -> np.ndarray:
    """Round to 12 decimals, so that values that differ only by floating-point error are equal.

    >>> merge_near_ties([0.3 - 0.1, 0.2]).tolist()
    [0.2, 0.2]
    """
    return np.round(np.asarray(values, dtype=float), 12)


def select_complete_cases(*variables: ArrayLike) -> np.ndarray:
    """Merge near ties, and keep the cases that are finite in every variable.

    Returns
    -------
    numpy.ndarray
        Shape (variable_count, case_count).
    """
    values = np.stack([merge_near_ties(variable) for variable in variables])
    return values[:, np.isfinite(values).all(axis=0)]


def check_correlation_input(x: np.ndarray, y: np.ndarray) -> str:
    """Return the reason why complete cases have no correlation, or "" if they have one."""
    if len(x) < 3:
        return "fewer than 3 people have both values"
    return "everyone has the same value" if np.ptp(x) == 0 or np.ptp(y) == 0 else ""


def run_kendall_test(first: ArrayLike, second: ArrayLike) -> Row:
    """Compute Kendall's tau-b of paired values: ``n``, ``tau``, ``p`` and ``method``."""
    x, y = select_complete_cases(first, second)
    if note := check_correlation_input(x, y):
        return {"n": len(x), "note": note}
    method = _choose_method(len(x), x, y)
    tau, p = stats.kendalltau(x, y, method=method)
    return {"n": len(x), "tau": tau, "p": p, "method": method}


def run_rank_sum_test(first: ArrayLike, second: ArrayLike) -> Row:
    """Run Wilcoxon's test of two independent samples, x and y.

    ``w_x`` is R's W: the number of pairs in which x is the larger, with a tie counting 0.5. ``w_y``
    counts the other pairs, and ``rank_biserial`` is (w_x - w_y) / (w_x + w_y).
    """
    (x,), (y,) = select_complete_cases(first), select_complete_cases(second)
    row: Row = {"n_x": len(x), "n_y": len(y)}
    if not (pair_count := len(x) * len(y)):
        return row | {"note": "nobody in one of the groups has a value"}
    row |= {"median_x": np.median(x), "median_y": np.median(y)}
    if np.ptp(pooled := np.concatenate([x, y])) == 0:
        return row | {"note": "everyone has the same value"}
    row["method"] = _choose_method(max(len(x), len(y)), pooled)
    w, p = stats.mannwhitneyu(x, y, method=row["method"])
    return row | {"w_x": w, "w_y": pair_count - w, "rank_biserial": 2 * w / pair_count - 1, "p": p}


def run_signed_rank_test(x: ArrayLike, y: ArrayLike) -> Row:
    """Run Wilcoxon's test of paired values. ``v`` is the rank sum of the positive x - y."""
    (differences,) = select_complete_cases(np.asarray(x, float) - np.asarray(y, float))
    if not len(differences):
        return {"n": 0, "note": "nobody has both values"}
    row: Row = {"n": len(differences), "median_difference": np.median(differences)}
    if not differences.any():
        return row | {"note": "every difference is zero"}
    # A zero difference rules out the exact p, as a tie does.
    method = _choose_method(len(differences), np.append(np.abs(differences), 0))
    p = stats.wilcoxon(differences, correction=True, method=method).pvalue
    nonzero = differences[differences != 0]
    v = stats.rankdata(np.abs(nonzero))[nonzero > 0].sum()
    return row | {"v": v, "p": p, "method": method}


def adjust_p_values(table: pd.DataFrame, *family_columns: str) -> pd.DataFrame:
    """Fill ``p_holm``. A family is the rows that have a ``p`` and equal ``family_columns``."""
    # statsmodels' multipletests runs a full garbage collection, about 70 ms, for each family.
    tests = table.dropna(subset="p").sort_values("p")
    families = [tests[name] for name in family_columns] or np.zeros(len(tests))
    scaled = tests["p"] * (tests.groupby(families).cumcount(ascending=False) + 1)
    return table.assign(p_holm=scaled.groupby(families).cummax().clip(upper=1))


def _choose_method(size: int, *samples: np.ndarray) -> str:
    is_untied = all(len(np.unique(sample)) == len(sample) for sample in samples)
    return "exact" if size < EXACT_TEST_LIMIT and is_untied else "asymptotic"
