"""Write a simulated ranking study as a raw table of counts."""

from pathlib import Path

import pandas as pd
import yaml

from recogflow.digest import derive_seed
from recogflow.io.atomic import write_file_atomically
from recogflow.io.job import start_job
from recogflow.papers.kellen2011.simulation import simulate_condition

job = start_job()
published = yaml.safe_load(Path(job.input.summaries).read_bytes())
settings, parts = job.params.simulate, {}
for condition in settings["conditions"]:
    seed = derive_seed(job.params.seed, job.wildcards.study, condition)
    parts[condition] = simulate_condition(published[condition], settings["people"], seed)
table = pd.concat(parts, names=["condition", "participant"]).swaplevel()
with write_file_atomically(job.output.counts) as temporary_path:
    table.assign(source="simulated").to_csv(temporary_path)
