"""Extract and denoise the regions' time series of one scan's runs."""

import pandas as pd

from recogflow.config.scans import BoldConfig
from recogflow.connectivity.bold import extract_timeseries, read_atlases
from recogflow.io.inputs import record_inputs
from recogflow.io.job import start_job

job = start_job()
config = BoldConfig.parse_keys(job.params.bold)
series, motion = extract_timeseries(
    job.input.runs, read_atlases(job.input.images, job.input.labels, config.encoding), config
)
job.write_tables(series=series, motion=pd.DataFrame([motion]))
record_inputs(job.params.input_digests, job.output.input_record)
