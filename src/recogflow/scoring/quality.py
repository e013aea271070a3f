"""Quality-control measures of each session, and the flags that they raise."""

from typing import TYPE_CHECKING

import pandas as pd

from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS, TRIAL_REASONS, get_quality_columns
from recogflow.scoring import scores
from recogflow.tasks import TaskSpec

if TYPE_CHECKING:
    from recogflow.config.ingest import FlagConfig


def assess_quality(trials: pd.DataFrame, task: TaskSpec, limits: FlagConfig) -> pd.DataFrame:
    """Build quality.tsv from the test trials of included sessions, kept or not."""
    trials = trials[trials["excluded"].isin(["", *TRIAL_REASONS])]
    _, counts = scores.count_responses(trials, task)
    is_missed = trials["excluded"] == MISSED
    masks = {stimulus: is_missed & (trials["stimulus"] == stimulus) for stimulus in task.stimuli}
    masks |= {"fast": trials["rt"] < limits.fast_rt, "timed": trials["rt"].notna() & ~is_missed}
    tallies = trials[SESSION_KEY_COLUMNS].assign(shown=1, **masks)
    tallies = tallies.groupby(SESSION_KEY_COLUMNS, sort=False).sum()
    misses, shown = tallies[list(task.stimuli)].to_numpy(), tallies["shown"]
    totals = counts.sum(axis=2) + misses

    table = scores.score_with_misses(trials, task).assign(n_shown=shown)
    table["share_missed"] = misses.sum(axis=1) / shown
    table[[f"missed_{stimulus}" for stimulus in task.stimuli]] = misses / totals
    table["share_fast"] = scores.divide_or_nan(tallies["fast"], tallies["timed"])
    table["p_chance"] = scores.compute_independence_p(counts)
    accuracies = scores.average_accuracies(scores.compute_order_accuracies(counts, task), task)
    table["swap_gain"] = accuracies.max(axis=1) - accuracies[:, 0]
    is_at_chance = table["p_chance"] > limits.chance_p
    median_shown = shown.groupby("session").transform("median")
    table = table.assign(
        flag_chance=is_at_chance,
        flag_swapped_keys=~is_at_chance & (table["swap_gain"] > limits.swap_gain),
        flag_fast_guessing=table["share_fast"] > limits.fast_share,
        flag_many_misses=table["share_missed"] > limits.missed_share,
        flag_trial_count=(shown - median_shown).abs() > limits.trial_count_share * median_shown,
    )
    return table.reset_index()[list(get_quality_columns(task))]
