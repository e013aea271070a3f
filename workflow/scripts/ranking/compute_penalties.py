"""Compute each model's NML penalty for one design."""

from recogflow.io.job import start_job
from recogflow.models.ranking.nml import build_penalty_table

job = start_job()
table = build_penalty_table(job.wildcards.design, job.params.seed)
job.write_tables(table=table)
