"""Compute a profile-likelihood interval for every estimate of a ranking study."""

from recogflow.io.job import start_job
from recogflow.models.ranking.columns import COUNT_COLUMNS
from recogflow.models.ranking.intervals import build_estimate_table

job = start_job()
estimates = build_estimate_table(job.read_table("counts", COUNT_COLUMNS))
job.write_tables(estimates=estimates)
