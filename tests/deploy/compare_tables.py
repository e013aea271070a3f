"""Check that two results directories hold the same tables, timings aside."""

import sys
from pathlib import Path

import pandas as pd


def read_tables_as_text(directory):
    """Return each table's cells as text, by its path."""
    tables = {}
    for path in Path(directory).rglob("*.tsv"):
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        timing_columns = [name for name in table if name.endswith("_seconds")]
        tables[str(path.relative_to(directory))] = table.drop(columns=timing_columns).to_csv()
    return tables


def find_differing_tables(first, second):
    return sorted(name for name in first | second if first.get(name) != second.get(name))


if __name__ == "__main__":
    first, second = map(read_tables_as_text, sys.argv[1:])
    if names := find_differing_tables(first, second):
        sys.exit("These tables differ:\n" + "\n".join(names))
    print(f"All {len(first)} tables are the same.")
