"""Plot a ranking study's accuracies, model selection and estimates."""

from recogflow.io.job import start_job
from recogflow.models.ranking import columns
from recogflow.plotting.ranking_results import plot_accuracy, plot_estimates, plot_selection
from recogflow.plotting.style import save_plots

job = start_job()
accuracy = plot_accuracy(job.read_table("accuracy", columns.ACCURACY_COLUMNS))
selection = plot_selection(job.read_table("comparison", columns.COMPARISON_COLUMNS))
estimates = plot_estimates(job.read_table("estimates", columns.ESTIMATE_COLUMNS))
save_plots([accuracy, selection, estimates], job.output, job.source)
