"""Score each participant in each cell of a design."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from recogflow.io.mst.columns import MISSED, SESSION_KEY_COLUMNS
from recogflow.scoring.behaviour import summarize_lure_bins
from recogflow.scoring.scores import compute_scores, score_lure_bins, score_with_misses
from recogflow.scoring.study import StudyData
from recogflow.scoring.trial_levels import LURE_BIN, SESSION, SHARED


def score_cells(study: StudyData, names: Sequence[str]) -> pd.DataFrame:
    """Score the cells of the factors ``names``, pooling the trials over every other factor.

    A shared trial counts in each cell that has trials of its own in the same session.

    Returns
    -------
    pandas.DataFrame
        ``n_trials``, ``n_<stimulus>`` and `TaskSpec.outcomes`, by participant and ``names``. The
        level of a between-participant factor is "" for a participant who has none.
    """
    columns = ["stimulus", "response", "rt", "lure_bin", "excluded", "rt_excluded"]
    trials = study.trials[[*SESSION_KEY_COLUMNS, *columns]]
    trials = trials[trials["excluded"].isin(["", MISSED])]
    # Positional keys, since a factor may have the name of any other column.
    keys = {name: f"factor_{index}" for index, name in enumerate(names)}
    for name, key in keys.items():
        factor = study.factors[name]
        levels = study.trial_levels[name].loc[trials.index].to_numpy()
        trials = trials.assign(**{key: levels, f"has_{key}": levels != SHARED})
        if factor.is_within or name == LURE_BIN:
            trials = trials[levels != ""]
        shared = trials[~trials[f"has_{key}"]]
        copies = (shared.assign(**{key: level}) for level in factor.levels)
        trials = pd.concat([trials[trials[f"has_{key}"]], *copies])
    by, trials = ["participant", *keys.values()], trials.reset_index(drop=True)
    for key in keys.values():
        trials[f"has_{key}"] &= trials["excluded"] == ""
        trials = trials[trials.groupby([*by, "session"])[f"has_{key}"].transform("any")]
    with_misses = score_with_misses(trials, study.task, by)
    trials = trials[trials["excluded"] == ""]
    bins = score_lure_bins(trials, study.task, by)
    summaries = summarize_lure_bins(bins, study.task.primary_score_name, by, keys.get(SESSION))
    counts = {f"n_{stimulus}": trials["stimulus"] == stimulus for stimulus in study.task.stimuli}
    sums = trials.assign(**counts).groupby(by)[list(counts)].sum()
    table = compute_scores(trials, study.task, by).merge(sums.reset_index(), on=by)
    table = table.join(with_misses, by).merge(summaries, "left", by)
    orders = {"participant": study.participants["participant"]}
    orders |= {key: (*study.factors[name].levels, "") for name, key in keys.items()}
    table = table.sort_values(
        by, key=lambda column: pd.Index(orders[column.name]).get_indexer(column)
    )
    table = table.set_index(by).rename_axis(["participant", *names])
    return table[["n_trials", *counts, *study.task.outcomes]]


def name_factor_columns(names: Iterable[str], reserved: Collection[str]) -> dict[str, str]:
    """Map each factor to its column in a result table: ``<name>_factor`` if its name is taken."""
    return {name: f"{name}_factor" if name in {*reserved, "source"} else name for name in names}


def build_cell_table(study: StudyData, has_lure_bins: bool = False) -> pd.DataFrame:
    """Build cell_scores.tsv. It has lure_bin only if that is declared, or ``has_lure_bins``."""
    factors = study.factors.values()
    names = [f.name for f in factors if f.name != LURE_BIN or f.is_declared or has_lure_bins]
    table = score_cells(study, names)
    columns = name_factor_columns(names, ["participant", *table.columns])
    return table.rename_axis(["participant", *columns.values()]).reset_index()
