"""The stability of each measure across two visits by the same participants."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from recogflow.stats import columns, ranks
from recogflow.stats.columns import Row, create_table
from recogflow.stats.descriptives import compute_quartiles


def pair_visits(first: pd.DataFrame, second: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Return `PAIR_COLUMNS` for each measure and each participant with a value at both visits."""
    ids = first.index.intersection(second.index).sort_values()
    x, y = (visit.reindex(index=ids, columns=measures) for visit in (first, second))
    rows = [
        dict(participant=participant, measure=measure, first=a, second=b, difference=a - b)
        for measure in measures
        for participant, a, b in zip(ids, x[measure], y[measure], strict=True)
    ]
    return create_table(rows, columns.PAIR_COLUMNS).dropna(ignore_index=True)


def find_unpaired_participants(
    first: pd.DataFrame, second: pd.DataFrame, parameters: Sequence[str]
) -> pd.DataFrame:
    """Return `LEFT_OUT_COLUMNS` for each visit that is absent, or has none of ``parameters``."""
    rows = []
    for participant in first.index.union(second.index):
        for name, visit in {"first": first, "second": second}.items():
            keys = {"participant": participant, "visit": name}
            if participant not in visit.index:
                rows.append(keys | {"reason": "absent or excluded"})
            elif parameters and visit.loc[participant].reindex(parameters).isna().all():
                rows.append(keys | {"reason": "no converged fit"})
    return create_table(rows, columns.LEFT_OUT_COLUMNS)


def compute_stability(pairs: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Compute `RETEST_COLUMNS`: each measure's tau (Holm-corrected), change and ICCs."""
    rows = []
    for measure in measures:
        values = pairs[pairs["measure"] == measure]
        x, y = values["first"], values["second"]
        kendall, icc = ranks.run_kendall_test(x, y), compute_icc(x, y)
        signed_rank = ranks.run_signed_rank_test(x, y)
        change = compute_quartiles(values["difference"]) | {"p": signed_rank.get("p", np.nan)}
        notes = [result["note"] for result in (kendall, signed_rank, icc) if "note" in result]
        row = {"measure": measure, **kendall, **icc, "note": "; ".join(dict.fromkeys(notes))}
        rows.append(row | {f"{name}_difference": value for name, value in change.items()})
    return ranks.adjust_p_values(create_table(rows, columns.RETEST_COLUMNS))


def compute_icc(first: ArrayLike, second: ArrayLike) -> Row:
    """Compute two-way, single-measure intraclass correlations, with 95% intervals.

    These are ICC(C,1) and ICC(A,1) of McGraw and Wong (1996). Consistency ignores a mean shift
    between the visits, and absolute agreement counts it as error.

    Parameters
    ----------
    first, second
        The values at each visit, shape (participant_count,).
    """
    x, y = ranks.select_complete_cases(first, second)
    n = len(x)
    if note := ranks.check_correlation_input(x, y):
        return {"note": note}
    # The mean squares of the two-way ANOVA: participants (rows), visits (columns) and error.
    msr, mse = np.var(x + y, ddof=1) / 2, np.var(x - y, ddof=1) / 2
    msc = n * np.mean(x - y) ** 2 / 2

    # f = 1 gives the estimate, and a critical value of F gives a confidence limit.
    def compute_consistency(f: float) -> float:
        return (msr - f * mse) / (msr + f * mse)

    def compute_agreement(f: float) -> float:
        return n * (msr - f * mse) / (n * msr + f * (2 * msc + (n - 2) * mse))

    row: Row = {"icc_consistency": compute_consistency(1), "icc_agreement": compute_agreement(1)}
    if np.ptp(ranks.merge_near_ties(x - y)) == 0 or np.ptp(ranks.merge_near_ties(x + y)) == 0:
        return row | {"note": "the visits are perfectly related, so an ICC has no interval"}
    a = 2 * row["icc_agreement"] / (n * (1 - row["icc_agreement"]))
    b = 1 + (n - 1) * a
    satterthwaite_df = (a * msc + b * mse) ** 2 / ((a * msc) ** 2 + (b * mse) ** 2 / (n - 1))
    iccs = {"icc_consistency": compute_consistency, "icc_agreement": compute_agreement}
    for (name, compute_limit), df in zip(iccs.items(), (n - 1, satterthwaite_df), strict=True):
        high_f, low_f = stats.f.ppf([0.975, 0.025], n - 1, df)
        # For a very negative ICC, df approaches 0 and the interval would exclude the estimate.
        if np.inf > high_f > 1 > low_f:
            row |= {f"{name}_lower": compute_limit(high_f), f"{name}_upper": compute_limit(low_f)}
        else:
            row["note"] = "the agreement ICC is too negative for an interval"
    return row
