"""Draw participants from a model's prior, fit them, and rank their true values."""

from recogflow.io.job import start_job
from recogflow.io.tables import write_table
from recogflow.models.lba.calibration import simulate_ranks
from recogflow.models.lba.fitting import Fitter

job = start_job()
fitter = Fitter.parse_params(job.input.program, job.params.fitter)
ranks = simulate_ranks(fitter, job.params.participant_count)
write_table(ranks, job.output.table, "simulated")
