"""Relate a network's edges to the study's measures, or to a model's parameters and the score."""

from recogflow.connectivity import analysis, columns, networks, participants
from recogflow.design.level_order import apply_level_order
from recogflow.digest import derive_seed
from recogflow.io.job import start_job
from recogflow.models.lba.columns import ESTIMATE_COLUMNS, get_posterior_means
from recogflow.models.lba.registry import create_model

job = start_job()
model_name = job.wildcards.get("model")
joined = job.read_table("people", columns.JOINED_COLUMNS)
regions = networks.read_regions(job.input.regions, job.wildcards.network)["region"]
means = get_posterior_means(job.read_table("estimates", ESTIMATE_COLUMNS)) if model_name else None
measures = participants.select_measures(joined, job.task.primary_score_name, means)
joined = apply_level_order(joined, {"session": job.params.session_levels})
samples = participants.load_samples(job.input.stack, regions, joined, measures)

seed = derive_seed(job.params.seed, job.wildcards.study, "permutations")
table = analysis.compute_correlations(samples, job.params.permutations, seed)
job.write_tables(correlations=table)
if model_name:
    parameter_pairs = create_model(model_name, job.task).accumulator_parameters.values()
    pairs = analysis.list_comparisons(parameter_pairs, job.task.primary_score_name)
    table = analysis.compute_differences(samples, pairs, job.params.reversed_parameters, seed)
    job.write_tables(differences=table)
