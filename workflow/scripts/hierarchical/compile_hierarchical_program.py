"""Compile one of the hierarchical LBA's Stan programs, or copy it from the cache."""

import shutil

from recogflow.inference.compilation import compile_program
from recogflow.io.atomic import write_file_atomically
from recogflow.io.job import start_job
from recogflow.models.lba import STAN_FILE

job = start_job()
with write_file_atomically(job.output.program) as temporary_path:
    shutil.copy(compile_program(STAN_FILE.with_stem(job.wildcards.program)), temporary_path)
