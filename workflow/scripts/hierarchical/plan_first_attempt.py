"""Fit the sampler's coordinates, which every chain of a hierarchical model shares."""

from pathlib import Path

from recogflow.config.sampling import ATTEMPT_FILE, SamplerConfig
from recogflow.inference.hierarchy.sampling import plan_first_attempt
from recogflow.io.job import start_job
from recogflow.models.lba.hierarchical_jobs import build_configured_lba
from recogflow.scoring.stored_study import read_stored_study

job = start_job()
posterior = build_configured_lba(read_stored_study(job), job.params.model).posterior
program, config = Path(job.input.program).absolute(), SamplerConfig(draws=job.params.draws)
attempt = plan_first_attempt(program, posterior, config, job.params.seed)
Path(job.output.plan).mkdir(parents=True, exist_ok=True)
attempt.write_file(Path(job.output.plan, ATTEMPT_FILE))
