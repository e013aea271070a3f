"""Detect response keys that were counterbalanced, or assigned wrongly under `responses`.

One participant who confuses the keys is a matter of behaviour, which `flags` reports. The same
confusion in a share of the study, or in the level of a column, is an error in the config.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.config.ingest import FlagConfig
from recogflow.io.labels import normalize_label
from recogflow.scoring import scores
from recogflow.tasks import TaskSpec

# A column with more levels is not a key order.
MAX_LEVEL_COUNT = 8
# The shares of participants that make a pattern systematic: with the answers to both repeats and
# foils wrong, which no response bias explains, and with only one of them wrong, which a bias can.
MIN_REVERSED_SHARE, MIN_SWAPPED_SHARE = 0.05, 0.2


@dataclass(frozen=True)
class KeyOrders:
    """The inferred order of the keys on each trial.

    Attributes
    ----------
    column
        The column that predicts it, or None if only the responses show it.
    order_ids
        An index into `scores.list_response_orders`, shape (trial_count,). 0 is the config's order.
    """

    column: str | None
    order_ids: np.ndarray


def infer_key_orders(
    trials: pd.DataFrame, columns: pd.DataFrame, task: TaskSpec, limits: FlagConfig
) -> KeyOrders | None:
    """Return the key orders, if they systematically differ from the config's.

    Parameters
    ----------
    trials, columns
        Answered test trials with ``participant`` and ``session_id`` (from 0, without gaps), and
        the same rows of `collect_label_columns`.
    """
    session_ids = trials["session_id"].to_numpy()
    cells = pd.Index(task.stimuli).get_indexer(trials["stimulus"]) * len(task.responses)
    cells += pd.Index(task.responses).get_indexer(trials["response"])
    shape = len(task.stimuli), len(task.responses)

    def count_responses(group_ids: np.ndarray) -> np.ndarray:
        size = np.prod(shape)
        counts = np.bincount(group_ids * size + cells, minlength=(group_ids.max() + 1) * size)
        return counts.reshape(-1, *shape)

    counts = count_responses(session_ids)
    order_ids, wrong_counts = _find_best_orders(counts, task, limits, min_z=2.5)
    # The config may exclude such sessions instead.
    wrong_counts *= "swapped_keys" not in limits.exclude
    participants = trials.groupby("session_id")["participant"].first().to_numpy()
    swapped_count, reversed_count = (len(set(participants[wrong_counts >= n])) for n in (1, 2))
    above_chance_count = len(
        set(participants[scores.compute_independence_p(counts) <= limits.chance_p])
    )

    for name in sorted(columns, key=lambda name: len(columns[name].cat.categories)):
        if (level_ids := _number_levels(columns[name])) is None:
            continue
        level_counts = count_responses(level_ids)
        level_orders, level_wrong_counts = _find_best_orders(level_counts, task, limits, min_z=4)
        level_orders[level_wrong_counts == 0] = 0
        if not level_orders.any():
            continue
        if (session_levels := pd.Series(level_ids).groupby(session_ids)).nunique().max() == 1:
            is_predicted = level_orders[session_levels.first()] > 0
            hit_count = len(set(participants[is_predicted & (wrong_counts > 0)]))
            is_found = hit_count >= max(
                2, 0.8 * swapped_count, 0.3 * len(set(participants[is_predicted]))
            )
            # A level for each participant is an id, which explains nothing.
            is_found &= int(np.count_nonzero(level_orders)) < hit_count
        else:
            # An accuracy or a confidence rating also selects wrong answers, but not whole tables.
            shared_cells = (level_counts > 0).sum(axis=0) > 1
            is_found = bool(shared_cells[range(shape[0]), scores.get_correct_indices(task)].any())
            is_found &= _has_equal_accuracies(level_counts, level_orders, task)
        if is_found:
            return KeyOrders(name, level_orders[level_ids])

    is_systematic = swapped_count >= max(2, MIN_SWAPPED_SHARE * above_chance_count)
    is_systematic |= reversed_count >= max(2, MIN_REVERSED_SHARE * above_chance_count)
    is_systematic |= reversed_count >= max(1, MIN_SWAPPED_SHARE * above_chance_count)
    if not is_systematic:
        return None
    # Sessions with weak evidence get the best of the orders that clear ones have.
    candidates = np.unique([0, *order_ids[wrong_counts > 0]])
    accuracies = scores.average_accuracies(scores.compute_order_accuracies(counts, task), task)
    accuracies = np.nan_to_num(accuracies)
    return KeyOrders(None, candidates[accuracies[:, candidates].argmax(axis=1)][session_ids])


def _number_levels(cells: pd.Series) -> np.ndarray | None:
    """Number the levels of a categorical column, or return None if it cannot be a key order."""
    if len(cells.cat.categories) > 3 * MAX_LEVEL_COUNT:
        return None
    label_ids = pd.factorize(np.array([*map(normalize_label, cells.cat.categories)], object))[0]
    level_ids, levels = pd.factorize(label_ids[cells.cat.codes])
    return level_ids if 2 <= len(levels) <= MAX_LEVEL_COUNT else None


def _has_equal_accuracies(counts: np.ndarray, order_ids: np.ndarray, task: TaskSpec) -> bool:
    """Return whether the levels with another order become about as accurate as all the rest."""
    accuracies = scores.average_accuracies(scores.compute_order_accuracies(counts, task), task)
    best, sizes = accuracies[range(len(counts)), order_ids], counts.sum(axis=(1, 2))
    return bool(np.nanmax(best[sizes >= 0.1 * sizes.max()]) - best[order_ids > 0].min() < 0.15)


def _find_best_orders(
    counts: np.ndarray, task: TaskSpec, limits: FlagConfig, min_z: float
) -> tuple[np.ndarray, np.ndarray]:
    """Find each group's most accurate order of the keys.

    Returns
    -------
    order_ids
        Shape (group_count,).
    wrong_counts
        For how many of repeats and foils that order's key is clearly more frequent than the
        config's, same shape. Lures are left out, because any answer to them can be the commonest.
    """
    accuracies = np.nan_to_num(scores.compute_order_accuracies(counts, task))
    order_ids = scores.average_accuracies(accuracies, task).argmax(axis=1)
    best, current = accuracies[range(len(counts)), order_ids], accuracies[:, 0]
    sizes = counts.sum(axis=2)
    z = scores.divide_or_nan((best - current) * sizes, np.sqrt((best + current) * sizes))
    is_wrong = (z >= min_z) & (best - current >= 0.35) & (np.array(task.stimuli) != "lure")
    is_flagged = scores.average_accuracies(best - current, task) > limits.swap_gain
    is_flagged &= (sizes > 0).all(axis=1)
    is_flagged &= scores.compute_independence_p(counts) <= limits.chance_p
    return order_ids, is_wrong.sum(axis=1) * is_flagged
