"""Write the raw trial and participant files of a simulated MST study."""

from pathlib import Path

import yaml

from recogflow.io.atomic import write_file_atomically
from recogflow.io.job import start_job
from recogflow.papers.banavar2024.simulation.population import Population
from recogflow.papers.banavar2024.simulation.study import simulate_study

job = start_job()
designs = yaml.safe_load(Path(job.input.designs).read_bytes())
populations = yaml.safe_load(Path(job.input.populations).read_bytes())
settings, first_visit = job.params.settings, job.params.first_visit
tables = simulate_study(
    Population(**populations[settings["like"]]),
    # A retest inherits the first visit's design, except for the keys that it sets.
    designs[first_visit["like"]] | first_visit | settings,
    job.params.seed,
    job.wildcards.study,
    job.params.deadline,
    settings.get("retest_of"),
)
for table, name in zip(tables, ("trials", "participants"), strict=True):
    with write_file_atomically(job.output[name]) as path:
        table.to_csv(path, index=False, lineterminator="\n", float_format="%g")
