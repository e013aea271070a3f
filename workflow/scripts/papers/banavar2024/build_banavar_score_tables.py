"""Build Tables 1-5 of Banavar et al. (2024)."""

from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.papers.banavar2024 import tables
from recogflow.stats.columns import PAIRED_TEST_COLUMNS, SAMPLE_COLUMNS, SUMMARY_COLUMNS

job = start_job()
studies = [
    tables.Study(
        **keys,
        sample=read_table(job.input.sample[index], SAMPLE_COLUMNS),
        summary=read_table(job.input.summary[index], SUMMARY_COLUMNS),
        paired_tests=read_table(job.input.paired_tests[index], PAIRED_TEST_COLUMNS),
    )
    for index, keys in enumerate(job.params.studies)
]
results = {name: tables.build_median_table(studies, s) for name, s in tables.TABLE_SCORES.items()}
results["overview"] = tables.build_overview_table(studies)
results["ldi_tests"] = tables.compare_study_ldis(studies, job.params.retested)
as_published = any(study.sample["as_published"].any() for study in studies)
job.write_tables(**{name: t.assign(as_published=as_published) for name, t in results.items()})
