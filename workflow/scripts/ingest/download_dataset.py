"""Download one public data set."""

import json
from pathlib import Path

from recogflow.io.downloads import download_dataset
from recogflow.io.job import start_job

job = start_job()
manifest_path = Path(job.input.manifest)
manifest = json.loads(manifest_path.read_bytes())
output_directory = Path(job.output[0].removesuffix(next(iter(manifest["files"]))))
download_dataset(manifest_path.stem, manifest, output_directory, job.params.mirror)
