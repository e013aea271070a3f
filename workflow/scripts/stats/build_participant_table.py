"""Write a study's covariates, scores and posterior means with one row per participant."""

from recogflow.config.statistics import GroupConfig
from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.columns import ESTIMATE_COLUMNS, FIT_COLUMNS
from recogflow.stats.participants import build_participant_table
from recogflow.stats.sample import read_study

job = start_job()
model_tables = {
    model: (read_table(estimates, ESTIMATE_COLUMNS), read_table(fits, FIT_COLUMNS))
    for model, estimates, fits in zip(
        job.params.models, job.input.estimates, job.input.fits, strict=True
    )
}
config, name = GroupConfig.parse_keys(job.params.groups), job.wildcards.study
paths = job.input.people, job.input.behaviour, job.input.quality
study = read_study(name, job.task, config, *paths, job.params.levels)
job.write_tables(table=build_participant_table(study, model_tables, job.params.session_levels))
