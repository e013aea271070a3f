"""Write the raw files of a simulated experiment, and its true contrasts."""

import numpy as np

from recogflow.digest import derive_seed
from recogflow.io.atomic import write_file_atomically
from recogflow.io.job import start_job
from recogflow.models.lba.planted_effects import simulate_experiment

job = start_job()
keys, rng = job.params.settings, np.random.default_rng(derive_seed(job.params.seed, *job.wildcards))
trials, true_contrasts = simulate_experiment(
    keys["block"], keys["within"], keys["people"], keys["trials"], job.params.deadline, rng
)
participants = trials[["participant"]].drop_duplicates()
for name, table in {"trials": trials, "participants": participants}.items():
    with write_file_atomically(job.output[name]) as path:
        table.to_csv(path, index=False, lineterminator="\n", float_format="%.3f")
job.write_tables(true_contrasts=true_contrasts)
