"""Write Kellen & Klauer's Tables 1-3."""

from recogflow.io.job import start_job
from recogflow.models.ranking import columns
from recogflow.papers.kellen2011.tables import tabulate_accuracy, tabulate_estimates, tabulate_fits

job = start_job()
correlations = job.read_table("correlations", columns.CORRELATION_COLUMNS)
accuracy = job.read_table("accuracy", columns.ACCURACY_SUMMARY_COLUMNS)
job.write_tables(accuracy=tabulate_accuracy(accuracy, correlations))

individuals = job.read_table("comparison", columns.COMPARISON_COLUMNS)
pooled = job.read_table("pooled_comparison", columns.COMPARISON_COLUMNS)
job.write_tables(fit=tabulate_fits(individuals, pooled))

individuals = job.read_table("parameters", columns.PARAMETER_SUMMARY_COLUMNS)
pooled = job.read_table("pooled_parameters", columns.PARAMETER_SUMMARY_COLUMNS)
job.write_tables(estimates=tabulate_estimates(individuals, pooled, correlations))
