"""Run or continue one chain of a hierarchical model."""

from pathlib import Path

from recogflow.inference.hierarchy.sampling import read_arrays, sample_chain, write_arrays
from recogflow.io.job import start_job
from recogflow.models.lba.hierarchical_jobs import build_configured_lba, read_plan
from recogflow.scoring.stored_study import read_stored_study

job = start_job()
chain = sample_chain(
    Path(job.input.program).absolute(),
    build_configured_lba(read_stored_study(job), job.params.model).posterior,
    read_plan(job),
    job.params.seed,
    int(job.wildcards.chain),
    *map(read_arrays, job.input.previous),
)
write_arrays(Path(job.output.chain), chain)
