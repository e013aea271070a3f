"""The permutation-based split-half reliability of a study's scores."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recogflow.design.level_order import apply_level_order
from recogflow.design.sessions import list_sessions
from recogflow.scoring.scores import score_counts
from recogflow.scoring.study import StudyData
from recogflow.tasks import TaskSpec

SPLIT_COUNT, RESAMPLE_COUNT, MIN_PARTICIPANT_COUNT = 200, 1000, 5
# reliability.tsv: `n` counts the participants who have the score in both halves of a split.
RELIABILITY_COLUMNS = {"measure": str, "split_half": float, "lower": float, "upper": float}
RELIABILITY_COLUMNS |= {"session": str, "n": int, "n_splits": int}


def estimate_reliability(study: StudyData, seed: int) -> pd.DataFrame:
    """Build reliability.tsv, with a row for each session and each score that the data have.

    ``split_half`` is the Spearman-Brown correction of the mean Pearson correlation over random
    splits. Its 95% interval uses the SE of Fisher's z from a bootstrap over participants.
    """
    rng, rows = np.random.default_rng(seed), []
    kept = study.trials[study.trials["excluded"] == ""]
    names = [name for name, f in study.factors.items() if f.is_within and f.is_declared]
    levels = {name: factor.levels for name, factor in study.factors.items()}
    for session in list_sessions(apply_level_order(kept[["session"]], levels)):
        trials = kept[kept["session"] == session].sort_values("rt", kind="stable")
        keys = [trials["participant"], trials["stimulus"], *(study.trial_levels[n] for n in names)]
        strata = trials.groupby(keys).ngroup().to_numpy()
        splits = list(_score_splits(trials, strata, study.task, rng))
        count = trials["participant"].nunique()
        weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLE_COUNT)
        weights = np.vstack([np.ones(count), weights])
        for name in study.task.scores:
            halves = np.array([split[name] for split in splits]).reshape(SPLIT_COUNT, 2, count)
            n = np.isfinite(halves).all(axis=1).any(axis=0).sum()
            if n:
                row = {"measure": name, "session": session, "n": n, "n_splits": SPLIT_COUNT}
                rows.append(
                    row | (_correlate_halves(halves, weights) if n >= MIN_PARTICIPANT_COUNT else {})
                )
    return pd.DataFrame(rows, columns=list(RELIABILITY_COLUMNS)).astype(RELIABILITY_COLUMNS)


def _score_splits(
    trials: pd.DataFrame, strata: np.ndarray, task: TaskSpec, rng: np.random.Generator
) -> Iterator[dict[str, np.ndarray]]:
    """Yield each split's scores, shape (2 * participant_count,). ``trials`` are sorted by RT."""
    participants, ids = pd.factorize(trials["participant"], sort=True)
    stimuli = pd.Index(task.stimuli).get_indexer(trials["stimulus"])
    responses = pd.Index(task.responses).get_indexer(trials["response"])
    shape = (2 * len(ids), len(task.stimuli), len(task.responses))
    cells = np.ravel_multi_index((participants, stimuli, responses), shape)
    rts, is_timed = trials["rt"].to_numpy(float), trials["rt_excluded"].eq("").to_numpy()
    masks = {"rt": is_timed & np.isfinite(rts)}
    masks |= {f"rt_{r}": masks["rt"] & (responses == i) for i, r in enumerate(task.responses)}
    by_participant = np.argsort(participants, kind="stable")
    timed = {name: by_participant[mask[by_participant]] for name, mask in masks.items()}
    sorted_strata = np.sort(strata)
    for _ in range(SPLIT_COUNT):
        # Halves alternate along a random order, and each stratum draws which half starts.
        starts = rng.integers(2, size=sorted_strata[-1] + 1)[sorted_strata]
        halves = np.empty(len(strata), int)
        halves[np.argsort(strata + rng.random(len(strata)))] = (np.arange(len(strata)) + starts) % 2
        counts = np.bincount(cells + halves * (np.prod(shape) // 2), minlength=np.prod(shape))
        scores = score_counts(counts.reshape(shape), task)
        for name, indices in timed.items():
            parts = (indices[halves[indices] == half] for half in (0, 1))
            medians = [_compute_medians(rts[part], participants[part], len(ids)) for part in parts]
            scores[name] = np.concatenate(medians)
        yield scores


def _compute_medians(values: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    """Compute each group's median, for ``values`` that are sorted by group and then by value."""
    sizes = np.bincount(groups, minlength=group_count)
    middles = np.cumsum(sizes) - sizes + np.array([(sizes - 1) // 2, sizes // 2])
    return np.append(values, np.nan)[np.where(sizes > 0, middles, -1)].mean(axis=0)


def _correlate_halves(halves: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """Summarize ``halves``, shape (split_count, 2, participant_count), for each row of weights."""
    is_complete = np.isfinite(halves).all(axis=1)
    centered = np.where(is_complete[:, None], halves - np.nanmean(halves), 0)
    x, y = centered[:, 0], centered[:, 1]
    # A score that is constant in a resample, as at ceiling, has no correlation there.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        totals = weights @ is_complete.T
        mx, my, xx, yy, xy = (weights @ v.T / totals for v in (x, y, x * x, y * y, x * y))
        variances = np.array([xx - mx**2, yy - my**2])
        variances[variances < 1e-14] = np.nan
        r = np.nanmean((xy - mx * my) / np.sqrt(variances.prod(axis=0)), axis=1)
        z = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
        n = is_complete.any(axis=0).sum()
        # The bootstrap's variance has the divisor n, where Fisher's z has n - 3.
        margin = stdtrit(n - 1, 0.975) * np.nanstd(z[1:]) * np.sqrt(n / (n - 3))
    r = np.tanh(z[0] + np.array([0, -margin, margin]))
    # With |r|, a negative correlation stays above -1.
    return dict(zip(["split_half", "lower", "upper"], 2 * r / (1 + np.abs(r)), strict=True))
