"""The assignment of participants to groups."""

import numpy as np
import pandas as pd

from recogflow.config.statistics import GroupConfig
from recogflow.config.tables import LevelRules
from recogflow.errors import InputError
from recogflow.io.covariates import list_suspected_codes
from recogflow.io.levels import resolve_levels

YOUNGER, OLDER = "younger", "older"

# Every pair of groups is tested, and a column with more values than this is not a grouping.
MAX_GROUP_COUNT = 50


def assign_groups(
    participants: pd.DataFrame, config: GroupConfig, study: str, rules: LevelRules | None = None
) -> pd.Series:
    """Return each participant's group, or "" for one who has none.

    Parameters
    ----------
    participants
        One row per participant, with ``age`` in years and the study's covariates.
    config, study
        The study's ``groups`` keys, and its name for the message of an `InputError`.
    rules
        The declared levels of ``config.column``. Those of ``group`` are resolved on reading.
    """
    if config.age_cut is not None:
        ages = participants["age"]
        if ages.isna().all():
            raise InputError(
                f"Study {study}: groups.age_cut needs ages, and no participant has one. "
                "Add an `age` column to the study's participants file."
            )
        groups = pd.Series(np.where(ages < config.age_cut, YOUNGER, OLDER), ages.index)
        return groups.where(ages.notna(), "")
    requested = "group" if config.column is None else config.column
    columns = {name.strip().casefold(): name for name in participants}
    if (column := columns.get(requested.strip().casefold())) is None:
        names = participants.columns.drop(["participant", "excluded", "source"], errors="ignore")
        raise InputError(
            f"Study {study}: groups.column is '{requested}', which the participants file lacks. "
            f"The columns are {', '.join(names)}. For a column of the trials or a path variable, "
            f"replace `groups` by `factors: {{group: {{column: {requested}}}}}`."
        )
    # Integer codes in a column with missing values are floats, and 1.0 must be labelled "1".
    groups = participants[column].convert_dtypes().astype("string").fillna("").astype(str)
    if (group_count := groups.nunique()) > MAX_GROUP_COUNT:
        raise InputError(
            f"Study {study}: the column '{column}' would make {group_count} groups, and the limit "
            f"is {MAX_GROUP_COUNT}. Set groups.column to another column, or use groups.age_cut."
        )
    if column == "group":
        return groups
    errors = list_suspected_codes(participants, column)
    is_included = participants["excluded"] == ""
    labels = groups[is_included].set_axis(participants["participant"][is_included])
    location = f"Study {study}, participants file, column '{column}'"
    rules = rules or LevelRules(levels=[], merges_case=False)
    groups[is_included] = resolve_levels(labels, column, rules, location, errors).to_numpy()
    if errors:
        raise InputError(*errors)
    return groups
