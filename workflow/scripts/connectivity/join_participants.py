"""Join scans to behaviour by id and networks to regions by name, and print the exclusions."""

import sys

import numpy as np

from recogflow.connectivity import columns, networks, participants
from recogflow.io.job import start_job
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS, get_behaviour_columns, get_quality_columns
from recogflow.io.tables import read_table

job = start_job()
names = np.load(job.input.stack)["regions"].tolist()
regions = networks.resolve_networks(job.params.networks, names, job.input.networks)
behaviour = job.read_table("behaviour", get_behaviour_columns(job.task))
quality = read_table(job.input.quality, get_quality_columns(job.task), only_declared=True)
joined = participants.join_scans(
    participants.read_participants_as_text(job.input.people),
    behaviour.merge(quality, on=SESSION_KEY_COLUMNS),
    job.read_table("scans", columns.SCAN_COLUMNS),
    [job.task.primary_score_name, *job.params.measures],
    job.params.covariates,
    job.params.categorical,
    "similar_ids" not in job.params.allow,
    participants.read_visits(job.input.trials),
)
for reason, rows in joined[joined["left_out"] != ""].groupby("left_out"):
    detail = f"{reason}: {participants.format_sessions(rows)}"
    print(f"{job.wildcards.study}, left out of connectivity ({detail})", file=sys.stderr)
job.write_tables(people=joined, regions=regions)
