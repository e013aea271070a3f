"""Split each participant's trials into two random halves, and score and fit both."""

from recogflow.io.job import start_job
from recogflow.models.lba.fitting import Fitter
from recogflow.models.lba.observations import read_observations
from recogflow.models.lba.reliability import measure_halves

job = start_job()
fitter = Fitter.parse_params(job.input.program, job.params.fitter)
observations = read_observations(job.input.trials, **job.params.cuts)
table = measure_halves(fitter, observations, float(job.wildcards.fraction), job.params.seed)
job.write_tables(table=table.assign(split=job.wildcards.split))
