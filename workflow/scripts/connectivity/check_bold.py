"""Validate a study's label images, headers and confounds before any scan is processed."""

from recogflow.config.scans import BoldConfig
from recogflow.connectivity import bold, bold_runs, networks
from recogflow.io.job import start_job

job = start_job()
config = BoldConfig.parse_keys(job.params.bold)
regions = bold.check_atlases(job.input.images, job.input.labels, config)
networks.resolve_networks(job.params.networks, regions, job.input.networks)
runs = bold_runs.summarize_runs(job.input.runs, config)
job.write_tables(table=runs)
