"""What every reader takes and returns: a source, and a DataFrame with a row for each trial.

The rows have the columns below, then the input's own and the path's other variables. A table's
cells stay text until `label_rows`, and are None if it lacks the column. A logged run without trials
is one row with no stimulus.

file, line
    The location of a table's row, or of the start of a log's run.
participant, session, run
    From the file's contents. Runs that differ in ``run`` are joined; others are repeated attempts.
path_participant, path_session, path_run
    From the file's path, or None. They take precedence.
run_id, variant
    The index of a log's run in its file, and its kind of test, such as "continuous".
stimulus, response, rt, deadline, lure_bin, trial, item
    ``response`` is "" for a miss, times are in seconds, and ``trial`` is a table's trial number.
is_aborted, is_two_choice, has_summary
    What a log says of its run. ``has_summary`` is an online log's only sign of completion.
is_unterminated, separator
    The attributes of a table's `Sheet`.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from recogflow.io.sheet import normalize_header

# The stimulus of a first showing, and the stimulus or response of a trial to ignore.
FIRST, OTHER = "first", "other"
# Marks the input's own columns.
INPUT_PREFIX = "input_"
# Marks a file's column whose name a path variable has taken.
SHADOWED_PREFIX = "file_"
# The reason to exclude a participant or session whose files hold other things than test trials.
NO_TEST_TRIALS = "no test trials"
# The same for a JATOS study result that names nobody.
NO_ID = "no id or test trials"
# The reason to skip a file. Only its `Appearance` may lack a participant.
EMPTY_FILE = "the file has no rows"

ID_COLUMNS = ("participant", "session", "run")
ROW_DEFAULTS = {
    **dict.fromkeys([*ID_COLUMNS, "variant", "stimulus", "response", "item", "separator"], ""),
    **dict.fromkeys(["line", "run_id"], 0),
    **dict.fromkeys(["rt", "deadline", "lure_bin", "trial"], np.nan),
    **dict.fromkeys(["is_aborted", "is_two_choice", "is_unterminated"], False),
    "has_summary": None,
}


class Appearance(NamedTuple):
    """A participant whom a file names, with the ``reason`` to give if they have no trials."""

    participant: str
    session: str
    run: str
    file: str
    reason: str


@dataclass
class TrialSource:
    """A file or DataFrame of trials, with its name in messages and its path's variables."""

    data: Path | pd.DataFrame
    name: str
    path_fields: dict[str, str]
    # Errors that leave the other rows readable. A reader raises the rest.
    errors: list[str]
    appearances: list[Appearance] = field(default_factory=list)
    # The variables of `trials` other than `ID_COLUMNS`.
    path_columns: dict[str, str] = field(default_factory=dict)

    def add_appearance(self, reason: str, participant: str = "", session: str = "") -> None:
        """Record a participant whom the file names. The path's variables take precedence."""
        ids = {"participant": participant, "session": session, "run": ""} | self.path_fields
        participant, session, run = (unicodedata.normalize("NFC", ids[key]) for key in ID_COLUMNS)
        if participant or reason == EMPTY_FILE:
            self.appearances.append(Appearance(participant, session, run, self.name, reason))


def create_rows(
    source: TrialSource, header: Sequence[str], cells: np.ndarray, **values: object
) -> pd.DataFrame:
    """Create a reader's rows.

    Parameters
    ----------
    header, cells
        The input's own columns as text, shape (row_count, len(header)).
    values
        Replacements for `ROW_DEFAULTS`, each a scalar or of shape (row_count,).
    """
    values = ROW_DEFAULTS | values | {"file": source.name}
    values |= {f"path_{column}": source.path_fields.get(column) for column in ID_COLUMNS}
    if source.path_columns:
        taken = set(map(normalize_header, source.path_columns))
        header = [SHADOWED_PREFIX * (normalize_header(name) in taken) + name for name in header]
        header += source.path_columns
        constants = np.array([list(source.path_columns.values())], object)
        cells = np.hstack([cells, constants.repeat(len(cells), axis=0)])
    # One block, because pandas' cost for each column would dominate a study of many small files.
    block = np.empty((len(values) + len(header), len(cells)), object)
    for index, value in enumerate(values.values()):
        block[index] = value
    block[len(values) :] = cells.T
    columns = _name_columns(tuple(values), tuple(header))
    return pd.DataFrame(block.T, columns=columns, dtype=object, copy=False)


@lru_cache
def _name_columns(columns: tuple[str, ...], header: tuple[str, ...]) -> pd.Index:
    return pd.Index([*columns, *(INPUT_PREFIX + name for name in deduplicate_header(header))])


def deduplicate_header(header: Sequence[str]) -> list[str]:
    """Make an empty or repeated name unique by appending its position.

    >>> deduplicate_header(["a", "", "a"])
    ['a', 'column_2', 'a_3']
    """
    names: list[str] = []
    for position, name in enumerate(header, 1):
        if not name or name in names:
            name = f"{name or 'column'}_{position}"
            while name in header or name in names:
                name += "_"
        names.append(name)
    return names
