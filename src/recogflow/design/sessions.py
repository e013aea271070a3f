"""The order in which tables and figures list a study's sessions."""

from collections.abc import Iterator

import pandas as pd

from recogflow.design.level_order import list_levels
from recogflow.io.levels import get_session_sort_key


def list_sessions(table: pd.DataFrame) -> list[str]:
    """Return the distinct values of the ``session`` column, in declared or chronological order."""
    return list_levels(table["session"], get_session_sort_key)


def iterate_sessions(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each session's name and rows, in the order of `list_sessions`."""
    return ((session, table[table["session"] == session]) for session in list_sessions(table))
