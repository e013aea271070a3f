"""Split each study into batches of participants, each named by the digest of its observations."""

from pathlib import Path

from recogflow.digest import compute_digest
from recogflow.errors import InputError
from recogflow.io.job import start_job
from recogflow.io.mst.columns import read_trials
from recogflow.io.tables import write_table
from recogflow.models.lba.definitions import MODELS
from recogflow.models.lba.halves import add_halves
from recogflow.models.lba.observations import select_observations, split_batches
from recogflow.tasks import TASKS

job = start_job()
for study, path in zip(job.params.studies, job.input.trials, strict=True):
    trials = read_trials(path)
    observations = add_halves(
        select_observations(trials, **study["cuts"]), trials, TASKS[study["task"]]
    )
    for name in study["models"]:
        if MODELS[name].needs_lure_bins and observations["lure_bin"].isna().all():
            raise InputError(
                f"The model {name} needs lure bins, and the study '{study['name']}' has none. "
                "Name their column under `columns: {lure_bin: ...}`, or leave the model out."
            )
    output_directory = Path(job.output.batches, study["name"])
    output_directory.mkdir(parents=True)
    for batch in split_batches(observations, job.params.batch_size):
        write_table(batch, output_directory / f"{compute_digest(batch.to_csv(index=False))}.tsv")
