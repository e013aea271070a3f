"""Kendall correlations across participants, and bootstrap comparisons of them.

A parameter and the primary score share the noise of the trials that both are computed from, so
their tau is tested across halves of the trials. `choose_method` gives the exceptions.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
from scipy import stats

from recogflow.design.groups import split_groups
from recogflow.design.sessions import iterate_sessions
from recogflow.digest import derive_seed
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.models.lba.columns import (
    get_means_with_halves,
    name_both_halves,
    name_halves,
    select_comparable_estimates,
)
from recogflow.models.lba.spec import LbaModelSpec
from recogflow.stats import columns
from recogflow.stats.bootstrap import RESAMPLE_COUNT, bootstrap_taus
from recogflow.stats.columns import (
    ALL_TRIALS_METHOD,
    CROSSED_METHOD,
    DESCRIPTIVE_METHOD,
    Row,
    create_table,
)
from recogflow.stats.crossed import run_crossed_test
from recogflow.stats.ranks import adjust_p_values, run_kendall_test, select_complete_cases
from recogflow.stats.sample import iterate_subsamples

# Percentile intervals from smaller samples are unreliable.
MIN_BOOTSTRAP_SIZE = 10
# The fraction of resamples that must have a tau. It is undefined where a measure is constant.
MIN_DEFINED_FRACTION = 0.95

SCALES = {"signed": np.positive, "absolute": np.abs}
HISTOGRAM_BIN_COUNT = 40
DESCRIPTIVE_NOTE = "not tested: there are no half-sample estimates, so both sides may share noise"
# The largest difference between two values of one score that rounding in a saved table explains.
SCORE_TOLERANCE = 0.0051


def correlate_measures(sample: pd.DataFrame, against: str, measures: Sequence[str]) -> pd.DataFrame:
    """Compute Kendall's tau-b of the column ``against`` with each column in ``measures``.

    Returns
    -------
    pandas.DataFrame
        `CORRELATION_COLUMNS`, Holm-corrected within a session and group.
    """
    rows = [
        {**keys, "parameter": measure, **run_kendall_test(subsample[against], subsample[measure])}
        for keys, subsample in iterate_subsamples(sample)
        for measure in measures
    ]
    return adjust_p_values(create_table(rows, columns.CORRELATION_COLUMNS), "session", "group")


def choose_method(sample: pd.DataFrame, score: str, as_published: bool) -> str:
    """Choose how parameters are related to ``score``, from the columns that ``sample`` has."""
    if as_published:
        return ALL_TRIALS_METHOD
    return CROSSED_METHOD if set(name_halves(score)) <= set(sample) else DESCRIPTIVE_METHOD


def correlate_with_score(
    sample: pd.DataFrame, score: str, parameters: Sequence[str], as_published: bool = False
) -> pd.DataFrame:
    """Build ldi_correlations.tsv: each parameter's tau with the primary score ``score``.

    Returns
    -------
    pandas.DataFrame
        `SCORE_CORRELATION_COLUMNS`, Holm-corrected within a session and group.
    """
    method, rows = choose_method(sample, score, as_published), []
    for (keys, subsample), parameter in product(iterate_subsamples(sample), parameters):
        test = run_kendall_test(subsample[score], subsample[parameter])
        row = keys | {"parameter": parameter, "as_published": as_published}
        row |= {"n_same_trials": test["n"], "tau_same_trials": test.get("tau")}
        if method == CROSSED_METHOD:
            test = run_crossed_test(*(subsample[name_halves(name)] for name in (score, parameter)))
            if omitted_count := row["n_same_trials"] - test["n"]:
                notes = [test.get("note"), f"{omitted_count} left out with no half-sample estimate"]
                test["note"] = "; ".join(filter(None, notes))
        elif method == DESCRIPTIVE_METHOD and "tau" in test:
            test |= {"p": np.nan, "method": method, "note": DESCRIPTIVE_NOTE}
        rows.append(row | test)
    table = create_table(rows, columns.SCORE_CORRELATION_COLUMNS)
    return adjust_p_values(table, "session", "group")


def correlate_estimates(scores: pd.DataFrame, estimates: pd.DataFrame, score: str) -> pd.DataFrame:
    """Apply `correlate_with_score` to tables like behaviour.tsv and estimates.tsv.

    The half-sample columns of ``estimates`` are used only if they were computed for ``scores``.
    """
    estimates = select_comparable_estimates(estimates)
    sample = scores[[*SESSION_KEY_COLUMNS, score]].assign(study="", group="")
    note, fitted_score = DESCRIPTIVE_NOTE, name_both_halves(score)
    if fitted_score in estimates:
        pairs = sample.merge(estimates[[*SESSION_KEY_COLUMNS, fitted_score]])
        if (pairs[score] - pairs[fitted_score]).abs().gt(SCORE_TOLERANCE).any():
            note = f"not tested: {score} in scores differs from that of the fitted trials"
            estimates = estimates.drop(columns=name_halves(score), errors="ignore")
    sample = sample.join(get_means_with_halves(estimates, score), SESSION_KEY_COLUMNS)
    as_published = "as_published" in estimates and bool(estimates["as_published"].eq(True).all())
    table = correlate_with_score(sample, score, list(estimates["parameter"].unique()), as_published)
    return table.replace({"note": {DESCRIPTIVE_NOTE: note}})


def compare_accumulator_taus(
    sample: pd.DataFrame, model: LbaModelSpec, seed: int, as_published: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Subtract the primary score's tau with each accumulator's bias from that with its drift.

    The pairs are ``model.accumulator_parameters``. One whose drift ``sample`` lacks is skipped.

    Returns
    -------
    differences : pandas.DataFrame
        `TAU_DIFFERENCE_COLUMNS`, with 95% percentile intervals. The ``absolute`` scale subtracts
        the taus' magnitudes, which compares their strengths.
    histograms : pandas.DataFrame
        `TAU_HISTOGRAM_COLUMNS`: the bootstrap distribution of each difference with an interval.
    """
    score = model.task.primary_score_name
    pairs = [(name, x, y) for name, (x, y) in model.accumulator_parameters.items() if x in sample]
    method, rows, bins = choose_method(sample, score, as_published), [], []
    for (keys, subsample), (accumulator, drift, bias) in product(iterate_subsamples(sample), pairs):
        taus = _TauBootstrap(subsample, [score, drift, bias], method, derive_seed(seed, keys))
        names = {"accumulator": accumulator, "parameter_x": drift, "parameter_y": bias}
        for scale, transform in SCALES.items():
            row = {**keys, **names, "scale": scale, "n": taus.n, "method": method}
            draws = np.subtract(*transform(taus.resampled))
            interval = _compute_interval(np.subtract(*transform(taus.observed)), draws, taus.note)
            rows.append(row | interval | {"tau_x": taus.observed[0], "tau_y": taus.observed[1]})
            if "lower" in interval:
                counts, edges = np.histogram(draws[np.isfinite(draws)], HISTOGRAM_BIN_COUNT)
                for (lower, upper), count in zip(pairwise(edges), counts, strict=True):
                    bins.append(row | {"lower": lower, "upper": upper, "count": count})
    differences = create_table(rows, columns.TAU_DIFFERENCE_COLUMNS)
    return differences, create_table(bins, columns.TAU_HISTOGRAM_COLUMNS)


def compare_group_taus(
    sample: pd.DataFrame,
    score: str,
    parameters: Sequence[str],
    seed: int,
    as_published: bool = False,
) -> pd.DataFrame:
    """Compare each parameter's tau with ``score``, and with age, between pairs of groups.

    Returns
    -------
    pandas.DataFrame
        `GROUP_TAU_DIFFERENCE_COLUMNS`. Participants are resampled within their group. ``p`` is
        from Welch's t test (a z test if ``as_published``) with the bootstrap standard error, and
        is Holm-corrected within a session and ``against``.
    """
    methods, rows = (
        {score: choose_method(sample, score, as_published), "age": ALL_TRIALS_METHOD},
        [],
    )
    for session, participants in iterate_sessions(sample.sort_values(columns.SAMPLE_KEY_COLUMNS)):
        groups = split_groups(participants)
        for against, parameter in product(methods, parameters if len(groups) > 1 else ()):
            names, method = [against, parameter], methods[against]
            taus = {
                name: _TauBootstrap(group, names, method, derive_seed(seed, session, name))
                for name, group in groups.items()
            }
            for (name_x, x), (name_y, y) in combinations(taus.items(), 2):
                (difference,), (draws,) = x.observed - y.observed, x.resampled - y.resampled
                row: Row = {"session": session, "against": against, "parameter": parameter}
                row |= {"method": method, "group_x": name_x, "n_x": x.n, "tau_x": x.observed[0]}
                row |= {"group_y": name_y, "n_y": y.n, "tau_y": y.observed[0]}
                row |= _compute_interval(difference, draws, x.note or y.note)
                if "lower" in row:
                    # A z test rejects too often in small groups.
                    null = stats.norm if as_published else stats.t(_compute_welch_df(x, y))
                    row["p"] = 2 * null.sf(abs(difference) / np.nanstd(draws, ddof=1))
                rows.append(row)
    table = create_table(rows, columns.GROUP_TAU_DIFFERENCE_COLUMNS)
    return adjust_p_values(table, "session", "against")


class _TauBootstrap:
    """The observed and resampled taus of the first of ``names`` with each of the others."""

    def __init__(self, sample: pd.DataFrame, names: list[str], method: str, seed: int) -> None:
        directions = [names]
        if method == CROSSED_METHOD:
            first, *others = map(name_halves, names)
            directions = [[first[half], *(name[1 - half] for name in others)] for half in (0, 1)]
        values = select_complete_cases(*(sample[name] for name in np.ravel(directions)))
        pairs = [(rows[0], rows[1:]) for rows in np.split(values, len(directions))]
        self.n, self.note = values.shape[1], ""
        taus = [[run_kendall_test(x, y).get("tau", np.nan) for y in ys] for x, ys in pairs]
        self.observed = np.mean(taus, axis=0)
        self.resampled = np.full((len(names) - 1, RESAMPLE_COUNT), np.nan)
        if self.n < MIN_BOOTSTRAP_SIZE:
            self.note = f"fewer than {MIN_BOOTSTRAP_SIZE} people have the values to resample"
        elif method == DESCRIPTIVE_METHOD:
            self.note = DESCRIPTIVE_NOTE
        else:
            # One seed gives both directions the same resamples, which preserves their covariance.
            draws = [bootstrap_taus(x, ys, np.random.default_rng(seed)) for x, ys in pairs]
            self.resampled = np.mean(draws, axis=0)


def _compute_welch_df(*groups: _TauBootstrap) -> float:
    variances = np.array([np.nanvar(group.resampled) for group in groups])
    return float(variances.sum() ** 2 / (variances**2 / [group.n - 1 for group in groups]).sum())


def _compute_interval(difference: float, draws: np.ndarray, note: str) -> Row:
    (defined,) = select_complete_cases(draws)
    row = {"difference": difference, "resamples": len(defined)}
    if len(defined) < MIN_DEFINED_FRACTION * len(draws):
        return row | {"note": note or "all or nearly all people have the same value"}
    if np.ptp(defined) == 0:
        return row | {"note": "every resample gives the same difference"}
    lower, upper = np.quantile(defined, [0.025, 0.975])
    return row | {"lower": lower, "upper": upper}
