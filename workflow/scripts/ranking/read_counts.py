"""Validate a study's ranking data, and tally them for each participant and pooled."""

from recogflow.config.ranking import RankingStudyConfig
from recogflow.io.inputs import record_inputs
from recogflow.io.job import start_job
from recogflow.io.tables import write_table
from recogflow.models.ranking.counts import read_counts

job = start_job()
study = RankingStudyConfig.parse_keys(job.params.study)
table = read_counts(job.input.counts[0], study)
job.write_tables(counts=table)
write_table(table[["design"]].drop_duplicates(), job.output.designs)
record_inputs(job.params.input_digests, job.output.input_record)
