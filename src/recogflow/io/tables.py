"""Read and write the tab-separated tables through which the stages communicate."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from recogflow.io.atomic import write_file_atomically

Columns = Mapping[str, type]
"""A table's declared columns, each ``str``, ``int``, ``float`` or ``bool``."""

SOURCES = ("real", "reconstructed", "simulated")

# A spreadsheet runs text that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"-[0-9]+(\.[0-9]+)?\Z"


def combine_provenance(sources: Iterable[str]) -> str:
    """Return the source of a result with several inputs: the least real of their sources."""
    return max(sources, key=SOURCES.index, default="real")


def write_table(table: pd.DataFrame, path: str | Path, source: str | None = None) -> None:
    """Write a table atomically, with a ``source`` column if one is given."""
    if source is not None:
        table = table.assign(source=source)
    table = _replace_text(table, f"^(?={_FORMULA})(?!{_NEGATIVE_NUMBER})", "'")
    with write_file_atomically(path) as temporary_path:
        table.to_csv(temporary_path, sep="\t", index=False, lineterminator="\n")


def read_table(path: str | Path, columns: Columns, only_declared: bool = False) -> pd.DataFrame:
    """Read a table made by `write_table`, which must have the declared columns.

    Declared text stays text, and is ``""`` where empty. Other columns, unless ``only_declared``,
    get the type that pandas infers, and only an empty cell counts as missing.
    """
    options = {"keep_default_na": False, "na_values": [""], "float_precision": "round_trip"}
    selected = list(columns) if only_declared else None
    table = pd.read_csv(path, sep="\t", usecols=selected, dtype=dict(columns), **options)
    table = _replace_text(table, f"^'(?={_FORMULA})", "")
    if missing := [name for name in columns if name not in table]:
        raise KeyError(f"{path} lacks the columns {', '.join(missing)}")
    return table.fillna({name: "" for name, dtype in columns.items() if dtype is str})


def create_empty_table(columns: Columns) -> pd.DataFrame:
    """Create a table with the declared columns and no rows."""
    return pd.DataFrame(columns=list(columns)).astype(columns)


def read_tables(paths: Iterable[str | Path], columns: Columns) -> pd.DataFrame:
    """Read tables with the same declared columns, and concatenate their rows."""
    parts = [read_table(path, columns) for path in paths]
    return pd.concat(parts or [create_empty_table(columns)], ignore_index=True)


def _replace_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    """Substitute in the headers and the text cells, searching each distinct value once."""
    regex = re.compile(pattern)
    table = table.rename(columns=lambda name: regex.sub(replacement, str(name)))
    for name in table.select_dtypes(["object", "string", "category"]):
        texts = (value for value in table[name].unique().tolist() if isinstance(value, str))
        if changes := {text: regex.sub(replacement, text) for text in filter(regex.match, texts)}:
            table[name] = table[name].map(lambda value, changes=changes: changes.get(value, value))
    return table
