"""Describe and test the behavioural scores of a study or pool."""

from recogflow.config.statistics import GroupConfig
from recogflow.design.groups import check_pooled_groups
from recogflow.design.level_order import apply_level_order
from recogflow.io.job import start_job
from recogflow.io.mst.columns import read_trials
from recogflow.stats import comparisons, correlations, descriptives
from recogflow.stats.sample import (
    build_score_sample,
    check_sessions,
    is_as_published,
    read_study,
    stack_visits,
)

job = start_job()
selection = job.params.selection
visits = selection["visits"]
samples = []
paths = zip(job.input.people, job.input.behaviour, job.input.quality, strict=True)
for visit, keys, study_paths, levels in zip(
    visits, job.params.groups, paths, job.params.levels, strict=True
):
    study = read_study(visit["study"], job.task, GroupConfig.parse_keys(keys), *study_paths, levels)
    samples.append(build_score_sample(study, job.task))
check_sessions(samples, visits, f"Pool {selection['name']}")
sample = stack_visits(samples, visits)
sample = sample.drop(columns=[] if selection["has_rts"] else job.task.rt_score_names)
scores = [name for name in job.task.exploratory_scores if name in sample]
check_pooled_groups(sample, job.params.levels, selection["name"])
trials = stack_visits([read_trials(path) for path in job.input.trials], visits)
sample, trials = (apply_level_order(table, selection["levels"]) for table in (sample, trials))

age_correlations = correlations.correlate_measures(sample, "age", scores)
tables = dict(
    sample=sample,
    summary=descriptives.summarize_measures(sample, ["age", "n_presented", "n_trials", *scores]),
    choice_by_rt=descriptives.bin_choices_by_rt(trials, job.task),
    paired_tests=comparisons.compare_scores(sample, job.task),
    group_tests=comparisons.compare_groups(sample, scores),
    age_correlations=age_correlations.rename(columns={"parameter": "measure"}),
)
as_published = is_as_published(selection)
job.write_tables(**{name: t.assign(as_published=as_published) for name, t in tables.items()})
