"""Build Table 8 of Banavar et al. (2024): the edges with an uncorrected Kendall p < .05."""

from recogflow.connectivity.columns import CORRELATION_COLUMNS
from recogflow.io.job import start_job
from recogflow.papers.banavar2024.connectivity import build_edge_table

job = start_job()
table = build_edge_table(job.read_table("table", CORRELATION_COLUMNS))
job.write_tables(table=table)
