"""What the readers of the official programs' logs share."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import InputError, format_values
from recogflow.io.ids import locate_id
from recogflow.io.mst.rows import OTHER, TrialSource, create_rows
from recogflow.tasks import OLD_NEW, OLD_SIMILAR_NEW

# The stem of a desktop program's log.
LOG_NAME_REGEX = r"(?i)^MST(?:log)?_(?P<participant>.+)"
STUDY_PHASE_ONLY = "study phase only"


@dataclass
class LoggedRun:
    """One run in a log, starting at ``line``. The scalars are columns of `ROW_DEFAULTS`.

    Attributes
    ----------
    trials
        The columns ``stimulus``, ``response``, ``rt`` (in seconds), ``lure_bin`` and ``item``.
    fields
        The log's own columns, as text.
    """

    file: str
    line: int
    participant: str
    variant: str = ""
    run: str = ""
    deadline: float = math.nan
    is_aborted: bool = False
    is_two_choice: bool = False
    is_study_phase: bool = False
    has_summary: bool | None = None
    trials: dict[str, Sequence] = field(default_factory=dict)
    fields: dict[str, Sequence[str]] = field(default_factory=dict)

    def create_error(self, message: str) -> InputError:
        """Create an error located at the run's first line."""
        return InputError(f"{self.file}, row {self.line}: {message}")

    def check_summary(self, summary: Sequence[Sequence[str]], other_response: str = "") -> None:
        """Compare the trials with the program's counts, shape (response_count, stimulus_count).

        The program counts a key that is no answer as ``other_response``.
        """
        task = OLD_NEW if self.is_two_choice else OLD_SIMILAR_NEW
        responses = (other_response if r == OTHER else r for r in self.trials.get("response", ()))
        counter = Counter(zip(self.trials.get("stimulus", ()), responses, strict=True))
        counts = [[counter[s, response] for s in task.stimuli] for response in task.responses]
        logged_counts = [list(map(int, row)) for row in summary]
        if self.is_two_choice:
            # Every key but the first means "new".
            logged_counts[1:] = [np.sum(logged_counts[1:], axis=0).tolist()]
        if counts != logged_counts:
            raise self.create_error(
                f"the trials do not add up to the run's own summary ({counts} against "
                f"{logged_counts}). The file was edited or damaged; restore the original."
            )


def tabulate_logged_runs(
    source: TrialSource,
    runs: Sequence[LoggedRun],
    config: IngestConfig,
    *,
    is_named_by_id: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield each test's rows. ``is_named_by_id`` says that the program names files by the id."""
    ids, stem = {run.participant for run in runs}, Path(source.name).stem
    has_path_id = "participant" in source.path_fields
    if has_path_id and len(ids) > 1 and not config.columns.ignores_participant:
        raise InputError(
            f"{source.name}: it holds the ids {format_values(sorted(ids))}. Take {{participant}} "
            "from `trials`, or set `columns: {participant: null}` if they are one participant."
        )
    name = re.search(LOG_NAME_REGEX, unicodedata.normalize("NFC", stem))
    is_named_by_id &= not has_path_id and "id_mismatch" not in config.allow
    for run_id, run in enumerate(runs):
        id = unicodedata.normalize("NFC", run.participant)
        # A difference means that someone corrected the id by renaming the file.
        if is_named_by_id and name and locate_id(name["participant"], id) is None:
            raise run.create_error(
                f"the id {id!r} is not the one in the file's name. Set `columns: {{participant: "
                "null}` to use the names, or `allow: [id_mismatch]` to use the logs' ids."
            )
        if run.is_study_phase:
            source.add_appearance(STUDY_PHASE_ONLY, id)
            continue
        values: dict[str, Any] = vars(run) | {"run_id": run_id, "participant": id}
        trials, fields, _ = (values.pop(key) for key in ("trials", "fields", "is_study_phase"))
        cells = np.array(list(fields.values()), object).T if fields else np.empty((1, 0))
        yield create_rows(source, list(fields), cells, **values, **trials)
