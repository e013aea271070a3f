"""Build Tables 6 and 7 of Banavar et al. (2024)."""

import pandas as pd

from recogflow.io.job import start_job
from recogflow.io.tables import combine_provenance, read_table, write_table
from recogflow.papers.banavar2024.tables import select_group_correlations
from recogflow.stats.columns import SCORE_CORRELATION_COLUMNS

job = start_job()
tables = [read_table(path, SCORE_CORRELATION_COLUMNS) for path in job.input.ldi_correlations]
for group, path in zip(job.params.groups, job.output.tables, strict=True):
    parts = [
        select_group_correlations(table, group).assign(
            study=keys["name"], label=keys["label"], source=combine_provenance(keys["sources"])
        )
        for table, keys in zip(tables, job.params.selections, strict=True)
    ]
    write_table(pd.concat(parts)[["study", "label", *SCORE_CORRELATION_COLUMNS, "source"]], path)
