"""What every rule's script needs: its named files, its params, a log and readable errors."""

import gc
import logging
import sys
from types import TracebackType
from typing import Any

import pandas as pd

from recogflow.errors import InputError
from recogflow.io.tables import Columns, combine_provenance, read_table, read_tables, write_table
from recogflow.tasks import TASKS, TaskSpec


class Job:
    """The files, params and wildcards of the job that a script runs for.

    Attributes
    ----------
    source
        The provenance of its data, or None if it uses none. Like `task`, it comes from the param of
        that name, or from the param ``selection`` or ``study``.
    """

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.params, self.wildcards = snakemake.params, snakemake.wildcards
        self._keys = self.params.get("selection") or self.params.get("study") or self.params
        sources = self._keys.get("sources")
        self.source = combine_provenance(sources) if sources else self._keys.get("source")

    @property
    def task(self) -> TaskSpec:
        """The task of its data."""
        return TASKS[self._keys["task"]]

    def read_table(self, name: str, columns: Columns) -> pd.DataFrame:
        """Read the input ``name``. If it is a list of tables, their rows are concatenated."""
        paths = self.input[name]
        return read_table(paths, columns) if isinstance(paths, str) else read_tables(paths, columns)

    def write_tables(self, **tables: pd.DataFrame) -> None:
        """Write each table to the output of its name, with the job's ``source``."""
        for name, table in tables.items():
            write_table(table, self.output[name], self.source)


def start_job() -> Job:
    """Send logging, warnings and errors to the job's log. Bad input ends without a traceback."""
    # Snakemake defines this name in the script that it runs.
    snakemake = sys.modules["__main__"].snakemake
    log_format = "%(asctime)s %(levelname)s %(message)s"
    logging.basicConfig(
        filename=snakemake.log[0], filemode="w", encoding="utf-8", format=log_format
    )
    logging.getLogger("recogflow").setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.excepthook = _log_exception
    # Exempt the imported modules from garbage collection, during the job and at its exit.
    gc.freeze()
    return Job(snakemake)


def _log_exception(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if isinstance(error, InputError):
        logging.error("%s", error)
        print(f"\n{error}\n", file=sys.stderr)
    else:
        logging.error("The job failed.", exc_info=error)
        sys.__excepthook__(kind, error, trace)
