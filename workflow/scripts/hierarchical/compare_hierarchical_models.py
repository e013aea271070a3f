"""Compare a study's hierarchical models by leave-one-out cross-validation."""

from recogflow.inference.hierarchy.columns import LOO_COLUMNS
from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.hierarchical_results import compare_hierarchical_models

job = start_job()
paths = zip(job.params.names, job.input.loo, strict=True)
tables = {name: read_table(path, LOO_COLUMNS) for name, path in paths}
job.write_tables(table=compare_hierarchical_models(tables))
