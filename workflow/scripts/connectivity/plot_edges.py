"""Plot all of a network's correlations, or all of its aligned differences."""

from recogflow.connectivity import columns, networks
from recogflow.io.job import start_job
from recogflow.models.lba.registry import create_model
from recogflow.plotting.connectivity import NetworkPlotter
from recogflow.plotting.style import save_plot

job = start_job()
regions = networks.read_regions(job.input.regions, job.wildcards.network)
measures = (
    create_model(job.wildcards.model, job.task).measures if job.wildcards.get("model") else {}
)
plotter = NetworkPlotter(
    regions, job.params.covariates, job.task.primary_score, job.task.scores | measures
)
if job.wildcards.get("kind") == "differences":
    table = job.read_table("table", columns.DIFFERENCE_COLUMNS)
    plot = plotter.plot_differences(table[table["orientation"] == "aligned"])
else:
    plot = plotter.plot_correlations(job.read_table("table", columns.CORRELATION_COLUMNS))
save_plot(plot, job.output, job.source)
