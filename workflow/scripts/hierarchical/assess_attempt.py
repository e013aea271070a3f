"""Check an attempt's chains, and plan the next attempt if they have not converged."""

from pathlib import Path

import pandas as pd

from recogflow.config.sampling import ATTEMPT_FILE
from recogflow.io.job import start_job
from recogflow.io.tables import write_table
from recogflow.models.lba.hierarchical_jobs import assess_stored_attempt, build_configured_lba
from recogflow.scoring.stored_study import read_stored_study

job = start_job()
lba = build_configured_lba(read_stored_study(job), job.params.model)
fit, next_attempt = assess_stored_attempt(job, lba.posterior)
output_directory = Path(job.output.assessment)
output_directory.mkdir(parents=True, exist_ok=True)
write_table(pd.DataFrame([fit.diagnostics]), output_directory / "diagnostics.tsv", job.source)
if next_attempt:
    next_attempt.write_file(output_directory / ATTEMPT_FILE)
