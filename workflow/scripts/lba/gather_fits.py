"""Concatenate a study's batches of fits, and add posterior predictions and contraction."""

from pathlib import Path

from recogflow.io.job import start_job
from recogflow.models.lba.gather import gather_batches, remove_stale_batches
from recogflow.models.lba.registry import create_model

job = start_job()
batches, directory = list(map(Path, job.input.batches)), Path(job.output.fits).parent
settings = job.params.fitter
model = create_model(settings["model"], job.task, settings["priors"], settings["as_published"])
job.write_tables(**gather_batches(batches, directory, model, settings["seed"]))
remove_stale_batches(batches, directory)
