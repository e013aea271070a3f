"""Fit every model to a ranking study, compare them, and summarize the results."""

from recogflow.io.job import start_job
from recogflow.models.ranking import columns, selection, summaries

job = start_job()
counts = job.read_table("counts", columns.COUNT_COLUMNS)
penalties = job.read_table("penalties", columns.PENALTY_COLUMNS)
fits = selection.build_fit_table(counts, penalties)
accuracy = summaries.build_accuracy_table(counts, fits)
job.write_tables(
    fits=fits,
    comparison=selection.compare_models(fits),
    nested_tests=selection.compare_nested_models(fits),
    accuracy=accuracy,
    accuracy_summary=summaries.summarize_accuracy(accuracy),
    parameter_summary=summaries.summarize_parameters(fits),
    correlations=summaries.correlate_measures(accuracy, fits, job.params.as_published),
)
