"""Write the tables and the draws of a hierarchical model's last attempt."""

import shutil
from pathlib import Path

from recogflow.io.job import start_job
from recogflow.models.lba.hierarchical_jobs import assess_stored_attempt, build_configured_lba
from recogflow.models.lba.hierarchical_results import summarize_fit
from recogflow.scoring.stored_study import read_stored_study

job = start_job()
study = read_stored_study(job)
lba = build_configured_lba(study, job.params.model)
fit, _ = assess_stored_attempt(job, lba.posterior)
programs = Path(job.input.hierarchical).absolute(), Path(job.input.implied).absolute()
results = summarize_fit(lba, fit, study, job.params.seed, *programs)
results.write_draws(Path(job.output.draws), source=job.source)
job.write_tables(**results.tables)
# The chains of earlier data, formulas or priors are large, and no rule reads them again.
sampling_directory = Path(job.input.chains[0]).parents[1]
for path in set(sampling_directory.parent.glob("*/")) - {sampling_directory}:
    shutil.rmtree(path)
