"""Build items.tsv: the responses to each item, and their agreement with its lure bin."""

import numpy as np
import pandas as pd

from recogflow.config.choices import LOG_FORMATS
from recogflow.config.ingest import IngestConfig
from recogflow.io.mst.columns import MISSED, get_item_columns
from recogflow.io.mst.rows import INPUT_PREFIX
from recogflow.io.patterns import get_natural_sort_key
from recogflow.io.sheet import MISSING_VALUES
from recogflow.scoring.labelling import map_distinct
from recogflow.scoring.scores import divide_or_nan
from recogflow.tasks import TaskSpec

# The field that holds the image in the standalone, PsychoPy and online programs' logs.
_LOG_ITEM_FIELDS = ("Img", "Stim", "stimulus")


def resolve_items(rows: pd.DataFrame, config: IngestConfig) -> pd.Series:
    """Return each row's item, or "". Paths get forward slashes, so that all systems agree."""
    items = rows["item"]
    if config.format in LOG_FORMATS and not config.columns.is_null("item"):
        for field in [config.columns.item] if config.columns.item else _LOG_ITEM_FIELDS:
            items = items.mask(items.fillna("") == "", rows.get(INPUT_PREFIX + field, ""))
    return map_distinct(
        items, lambda name: "" if name.casefold() in MISSING_VALUES else name.replace("\\", "/")
    )


def tabulate_items(trials: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Pool the kept trials of each item as each stimulus type, over participants and sessions.

    Returns
    -------
    pandas.DataFrame
        `get_item_columns`. ``bin_share_old`` is P(old) over the other items of the lure's bin, and
        ``nearest_bin`` is the bin whose other items' P(old) is nearest to the item's.
    """
    trials = trials[trials["excluded"].isin(["", MISSED]) & trials["item"].ne("")]
    is_kept, keys = trials["excluded"] == "", ["item", "stimulus", "lure_bin"]
    masks = {r: is_kept & trials["response"].eq(r) for r in task.responses}
    tallies = trials[[*keys, "participant"]].assign(n_trials=is_kept, n_missed=~is_kept, **masks)
    groups = tallies.groupby(keys, sort=False, dropna=False)
    table = groups[["n_trials", "n_missed", *masks]].sum()
    table = table.assign(n_participants=groups["participant"].nunique()).reset_index()
    for response in task.responses:
        table[f"share_{response}"] = divide_or_nan(table[response], table["n_trials"])
    table = table.join(
        _compare_with_bins(table[table["lure_bin"].notna() & table["n_trials"].gt(0)])
    )
    sort_keys = [*zip(map(get_natural_sort_key, table["item"]), table["stimulus"], strict=True)]
    table = table.take(sorted(range(len(table)), key=sort_keys.__getitem__))
    return table.reindex(columns=list(get_item_columns(task))).reset_index(drop=True)


def _compare_with_bins(lures: pd.DataFrame) -> pd.DataFrame:
    """Leave each item out of its own bin, which would otherwise agree with it by construction."""
    if lures.empty:
        return pd.DataFrame()
    totals = lures.groupby("lure_bin")[["old", "n_trials"]].sum()
    bins = totals.index.to_numpy()
    # Shape (item_count, bin_count).
    is_own = lures[["lure_bin"]].to_numpy() == bins
    counts = (totals[name].to_numpy() - is_own * lures[[name]].to_numpy() for name in totals)
    shares = divide_or_nan(*counts)
    differences = np.round(lures[["share_old"]].to_numpy() - shares, 12)
    distances = np.nan_to_num(abs(differences), nan=np.inf)
    is_nearest = distances[is_own] == distances.min(axis=1)
    table = pd.DataFrame({"bin_share_old": shares[is_own]}, lures.index)
    table["share_old_difference"] = differences[is_own]
    table["nearest_bin"] = np.where(is_nearest, lures["lure_bin"], bins[distances.argmin(axis=1)])
    return table.where(table["bin_share_old"].notna(), axis=0)
