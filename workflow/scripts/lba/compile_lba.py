"""Compile the LBA's Stan program, or copy it from the cache."""

import shutil

from recogflow.inference.compilation import compile_program
from recogflow.io.atomic import write_file_atomically
from recogflow.jobs import Job, start_job
from recogflow.models.lba import STAN_FILE

snakemake: Job
start_job(snakemake)

with write_file_atomically(snakemake.output.program) as temporary_path:
    shutil.copy(compile_program(STAN_FILE), temporary_path)
