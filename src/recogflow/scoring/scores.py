"""Compute a task's scores from its kept trials."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS, select_timed_trials
from recogflow.tasks import CorrectedRate, Criterion, RateScore, TaskSpec


def compute_scores(
    trials: pd.DataFrame, task: TaskSpec, by: Sequence[str] = SESSION_KEY_COLUMNS
) -> pd.DataFrame:
    """Compute every score of ``task``.

    Parameters
    ----------
    trials
        The columns ``by``, ``stimulus``, ``response``, ``rt`` (in seconds), and optionally
        ``excluded``, which is "" for a kept trial, and ``rt_excluded``, "" for a usable RT.

    Returns
    -------
    pandas.DataFrame
        A row for each group with kept trials: ``by``, ``n_trials`` and ``task.scores``. A score
        whose denominator has no trials is NaN.

    Examples
    --------
    >>> from recogflow.tasks import OLD_SIMILAR_NEW
    >>> trials = pd.DataFrame({"participant": "a", "stimulus": ["lure", "lure", "foil"],
    ...                        "response": ["similar", "old", "new"], "rt": 1.0})
    >>> compute_scores(trials, OLD_SIMILAR_NEW, by=["participant"])["ldi"].tolist()
    [0.5]
    """
    kept = trials.filter(list(dict.fromkeys([*by, "stimulus", "response", "rt", "rt_excluded"])))
    kept = kept[trials["excluded"] == ""] if "excluded" in trials else kept
    index, counts = count_responses(kept, task, by)
    timed = select_timed_trials(kept)
    rts = timed.groupby([*by, "response"])["rt"].median().unstack()
    rts = rts.reindex(index=index, columns=task.responses)
    scores = score_counts(counts, task) | {"rt": timed.groupby(list(by))["rt"].median()}
    scores |= {f"rt_{response}": rts[response] for response in task.responses}
    return pd.DataFrame(scores, index=index)[["n_trials", *task.scores]].reset_index()


def score_counts(counts: np.ndarray, task: TaskSpec) -> dict[str, np.ndarray]:
    """Compute ``n_trials`` and each score that needs no RTs, from `count_responses`' counts."""
    stimulus_counts, totals = counts.sum(axis=2), counts.sum(axis=(1, 2))
    correct_counts = counts[:, range(len(task.stimuli)), get_correct_indices(task)]
    scores = {"n_trials": totals, "accuracy": divide_or_nan(correct_counts.sum(axis=1), totals)}
    for rate in task.rate_scores:
        scores[rate.name] = compute_rate_score(counts, stimulus_counts, task, rate)
    for i, stimulus in enumerate(task.stimuli):
        scores[f"accuracy_{stimulus}"] = divide_or_nan(correct_counts[:, i], stimulus_counts[:, i])
    for i, response in enumerate(task.responses):
        scores[f"share_{response}"] = divide_or_nan(counts[:, :, i].sum(axis=1), totals)
    return scores


def score_with_misses(
    trials: pd.DataFrame, task: TaskSpec, by: Sequence[str] = SESSION_KEY_COLUMNS
) -> pd.DataFrame:
    """Compute each ``<main score>_with_misses``, indexed as by `count_responses`."""
    index, counts = count_responses(trials, task, by)
    is_missed = trials["excluded"] == MISSED
    # Any response will do, since only the totals of the stimulus types are used.
    shown = trials[[*by, "stimulus"]].assign(
        response=trials["response"].mask(is_missed, task.responses[0]),
        excluded=trials["excluded"].mask(is_missed, ""),
    )
    totals = count_responses(shown, task, by)[1].sum(axis=2)
    scores = {s.name: compute_rate_score(counts, totals, task, s) for s in task.main_scores}
    return pd.DataFrame(scores, index).add_suffix("_with_misses")


def score_lure_bins(
    trials: pd.DataFrame, task: TaskSpec, by: Sequence[str] = SESSION_KEY_COLUMNS
) -> pd.DataFrame:
    """Build lure_bins.tsv: the primary score from one bin's kept lures and all kept foils."""
    rate, kept = task.primary_score, trials[trials["excluded"] == ""]
    sessions, counts = count_responses(kept, task, by)
    lures = kept.dropna(subset="lure_bin")
    bins, bin_counts = count_responses(lures, task, [*by, "lure_bin"])
    session_ids = sessions.get_indexer(bins.droplevel("lure_bin"))
    counts, lure_index = counts[session_ids], task.stimuli.index("lure")
    counts[:, lure_index] = bin_counts[:, lure_index]
    scores = compute_rate_score(counts, counts.sum(axis=2), task, rate)
    table = pd.DataFrame({"n_lures": bin_counts.sum(axis=(1, 2)), rate.name: scores}, bins)
    order = np.lexsort([bins.get_level_values("lure_bin"), session_ids])
    return table.iloc[order].reset_index()


def count_responses(
    trials: pd.DataFrame, task: TaskSpec, by: Sequence[str] = SESSION_KEY_COLUMNS
) -> tuple[pd.Index, np.ndarray]:
    """Count each group's kept trials.

    Returns
    -------
    index
        The groups of ``by``, in order of appearance.
    counts
        Shape (group_count, stimulus_count, response_count).
    """
    groups = trials.groupby(list(by), sort=False)
    index = groups.size().index
    stimuli = pd.Index(task.stimuli).get_indexer(trials["stimulus"])
    responses = pd.Index(task.responses).get_indexer(trials["response"])
    is_kept = (stimuli >= 0) & (responses >= 0)
    if "excluded" in trials:
        is_kept &= trials["excluded"].eq("").to_numpy()
    counts = np.zeros((len(index), len(task.stimuli), len(task.responses)), int)
    np.add.at(counts, tuple(np.array([groups.ngroup(), stimuli, responses])[:, is_kept]), 1)
    return index, counts


def compute_rate_score(
    counts: np.ndarray, totals: np.ndarray, task: TaskSpec, rate: RateScore
) -> np.ndarray:
    """Compute ``rate``, so that equal fractions tie exactly.

    Parameters
    ----------
    counts
        Shape (group_count, stimulus_count, response_count).
    totals
        The denominators, shape (group_count, stimulus_count).
    """
    indices = [task.stimuli.index(rate.stimulus), task.stimuli.index(rate.baseline)]
    count, baseline_count = counts[:, indices, task.responses.index(rate.response)].T
    total, baseline_total = totals[:, indices].T
    if isinstance(rate, CorrectedRate):
        difference = count * baseline_total - baseline_count * total
        return divide_or_nan(difference, total * baseline_total)
    z, baseline_z = compute_z_rate(count, total), compute_z_rate(baseline_count, baseline_total)
    return _combine_z_rates(rate, z, baseline_z)


def combine_rates(rate: RateScore, share: np.ndarray, baseline_share: np.ndarray) -> np.ndarray:
    """Compute ``rate`` from a model's response probabilities, which are strictly in (0, 1)."""
    if isinstance(rate, CorrectedRate):
        return share - baseline_share
    return _combine_z_rates(rate, ndtri(share), ndtri(baseline_share))


def _combine_z_rates(rate: RateScore, z: np.ndarray, baseline_z: np.ndarray) -> np.ndarray:
    # Adding 0 turns -0.0 into 0.0.
    return (-(z + baseline_z) / 2 if isinstance(rate, Criterion) else z - baseline_z) + 0.0


def compute_z_rate(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Compute z(count / total), with counts of 0 and n replaced by 0.5 and n - 0.5, as the oMST.

    The lower tail is always the one evaluated, so that z(1 - p) is exactly -z(p).
    """
    tail_count = np.maximum(np.minimum(count, total - count), 0.5)
    return np.sign(total - 2 * count) * ndtri(divide_or_nan(tail_count, total))


def compute_independence_p(counts: np.ndarray) -> np.ndarray:
    """Return the p-value of Pearson's test of stimulus by response, over the responses used."""
    margins = counts.sum(axis=1, keepdims=True)
    expected = divide_or_nan(
        counts.sum(axis=2, keepdims=True) * margins, margins.sum(axis=2, keepdims=True)
    )
    statistic = np.nansum(divide_or_nan((counts - expected) ** 2, expected), axis=(1, 2))
    df = (counts.shape[1] - 1) * ((margins > 0).sum(axis=(1, 2)) - 1)
    return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), 1.0)


def list_response_orders(task: TaskSpec) -> np.ndarray:
    """Return the responses' permutations, identity first, shape (order_count, response_count)."""
    return np.array([*permutations(range(len(task.responses)))])


def compute_order_accuracies(counts: np.ndarray, task: TaskSpec) -> np.ndarray:
    """Compute accuracies by order of the keys, shape (group_count, order_count, stimulus_count)."""
    rates = divide_or_nan(counts, counts.sum(axis=2, keepdims=True))
    correct_indices = list_response_orders(task)[:, get_correct_indices(task)]
    return rates[:, range(len(task.stimuli)), correct_indices]


def average_accuracies(accuracies: np.ndarray, task: TaskSpec) -> np.ndarray:
    """Average over the last axis, the stimulus types, with equal weight for each correct response.

    Otherwise a bias towards the response that is correct for two types would look like accuracy.
    """
    indices = get_correct_indices(task)
    return np.average(accuracies, axis=-1, weights=1 / np.bincount(indices)[indices])


def get_correct_indices(task: TaskSpec) -> list[int]:
    """Return the index of each stimulus type's correct response."""
    return [task.responses.index(response) for response in task.correct_responses.values()]


def divide_or_nan(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return ``count / total``, or NaN where ``total`` is zero."""
    return count / np.where(total > 0, total, np.nan)
