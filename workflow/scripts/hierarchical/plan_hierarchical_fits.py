"""Copy the studies' tables for the sampling jobs, once every check has passed."""

import shutil
from pathlib import Path

from recogflow.io.job import start_job

job = start_job()
for path in map(Path, job.input.tables):
    output_directory = Path(job.output.studies, path.parent.name)
    output_directory.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, output_directory)
