"""Tabulate how well each simulated experiment's hierarchical fit recovers its effect."""

import pandas as pd

from recogflow.inference.hierarchy.columns import TABLE_COLUMNS
from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.planted_effects import TRUE_CONTRAST_COLUMNS, assess_recovery

job = start_job()
schemas, rows = {**TABLE_COLUMNS, "true_contrasts": TRUE_CONTRAST_COLUMNS}, []
for index, keys in enumerate(job.params.fits):
    tables = {name: read_table(paths[index], schemas[name]) for name, paths in job.input.items()}
    row = keys | tables.pop("fit").iloc[0][["converged", "min_ess_bulk", "cpu_seconds"]].to_dict()
    rows.append(row | (assess_recovery(keys["block"], **tables) if row["converged"] else {}))
job.write_tables(table=pd.DataFrame(rows))
