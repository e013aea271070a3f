"""Compare a study's LBA models by leave-one-out cross-validation."""

from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.columns import LOO_COLUMNS
from recogflow.models.lba.comparison import compare_models

job = start_job()
paths = zip(job.params.models, job.input.loo, strict=True)
comparison = compare_models({model: read_table(path, LOO_COLUMNS) for model, path in paths})
job.write_tables(table=comparison)
