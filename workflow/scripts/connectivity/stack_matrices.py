"""Read a study's scans into one stack of Fisher-z matrices."""

from recogflow.config.scans import ScanConfig
from recogflow.connectivity.readers import read_scans
from recogflow.connectivity.stack import write_stack
from recogflow.io.inputs import record_inputs
from recogflow.io.job import start_job

job = start_job()
scans = read_scans(ScanConfig.parse_keys(job.params.reader), job.params.scans, job.input)
job.write_tables(scans=write_stack(scans, job.output.stack))
record_inputs(job.params.input_digests, job.output.input_record)
