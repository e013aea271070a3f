"""The order of the groups, and their spelling across the studies of a pool."""

from collections.abc import Sequence

import pandas as pd

from recogflow.config.tables import LevelRules
from recogflow.design.level_order import list_levels
from recogflow.errors import InputError, format_values
from recogflow.scoring.trial_levels import get_level_sort_key


def check_pooled_groups(sample: pd.DataFrame, rules: Sequence[LevelRules], pool: str) -> None:
    """Raise an `InputError` if a pool's studies have groups that differ only in case.

    They are distinct if one study has all of them, in its rows of ``sample`` or in its ``rules``.
    """
    level_sets = [*map(set, sample.groupby("study")["group"].unique())]
    level_sets += [set(study_rules["levels"]) for study_rules in rules]
    levels = sample.drop_duplicates("group")
    for _, rows in levels.groupby(levels["group"].str.casefold()):
        if not any(set(rows["group"]) <= level_set for level_set in level_sets):
            raise InputError(
                f"Pool {pool}: the groups {format_values(rows['group'])} of the studies "
                f"{format_values(rows['study'])} differ only in case. If they are one group, give "
                "each study the same spelling with `factors: {group: {levels: [...]}}`. If not, "
                "list them all in one study's `levels`."
            )


def split_groups(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the rows of each named ``group``, in the order that analyses give the levels."""
    names = filter(None, list_levels(table["group"], get_level_sort_key))
    return {name: table[table["group"] == name] for name in names}
