"""Relate a model's posterior means to the primary score, group and age in a study or pool."""

from recogflow.design.level_order import apply_level_order
from recogflow.digest import derive_seed
from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.columns import ESTIMATE_COLUMNS
from recogflow.models.lba.registry import create_model
from recogflow.stats import comparisons, correlations, descriptives
from recogflow.stats.columns import SAMPLE_COLUMNS
from recogflow.stats.sample import is_as_published, join_posterior_means

job = start_job()
selection = job.params.selection
model = create_model(job.wildcards.model, job.task)
score = model.task.primary_score_name
as_published = is_as_published(selection, model.name)
seed = derive_seed(job.params.seed, selection["name"], "bootstrap")

estimates = [read_table(path, ESTIMATE_COLUMNS) for path in job.input.estimates]
scores = job.read_table("sample", SAMPLE_COLUMNS)[[*SAMPLE_COLUMNS, score]]
sample = join_posterior_means(scores, estimates, selection["visits"], score)
sample = apply_level_order(sample, selection["levels"])
parameters = [name for name in model.measures if name in sample]
differences, histograms = correlations.compare_accumulator_taus(sample, model, seed, as_published)
tables = dict(
    sample=sample,
    summary=descriptives.summarize_measures(sample, parameters),
    ldi_correlations=correlations.correlate_with_score(sample, score, parameters, as_published),
    age_correlations=correlations.correlate_measures(sample, "age", parameters),
    group_tests=comparisons.compare_groups(sample, parameters),
    tau_differences=differences,
    tau_histograms=histograms,
    group_tau_differences=correlations.compare_group_taus(
        sample, score, parameters, seed, as_published
    ),
)
job.write_tables(**{name: t.assign(as_published=as_published) for name, t in tables.items()})
