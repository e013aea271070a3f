"""The order of groups and sessions, which a table carries as a categorical dtype."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd


def apply_level_order(table: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Convert each column that has declared ``levels`` to an ordered categorical.

    Values that are not declared, such as "", follow the declared ones.
    """
    dtypes = {
        name: pd.CategoricalDtype(
            list(dict.fromkeys([*declared, *sorted(table[name].unique())])), ordered=True
        )
        for name, declared in levels.items()
        if declared and name in table
    }
    return table.astype(dtypes)


def list_levels(column: pd.Series, sort_key: Callable[[str], Any]) -> list[str]:
    """List the distinct values in the order of `apply_level_order`, or else by ``sort_key``."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return list(column.drop_duplicates().sort_values())
    return sorted(column.unique(), key=sort_key)
