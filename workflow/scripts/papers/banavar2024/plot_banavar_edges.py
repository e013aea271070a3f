"""Plot one of Figures 10-16 of Banavar et al. (2024)."""

from recogflow.connectivity import columns, networks
from recogflow.io.job import start_job
from recogflow.models.lba.registry import create_model
from recogflow.papers.banavar2024.connectivity import plot_edge_figure
from recogflow.plotting.style import save_plot
from recogflow.tasks import OLD_SIMILAR_NEW

job = start_job()
edges, number = job.params.edges, int(job.wildcards.number)
regions = networks.read_regions(job.input.regions, edges["network"])
schema = columns.CORRELATION_COLUMNS if number < 13 else columns.DIFFERENCE_COLUMNS
table = job.read_table("table", schema)
model = create_model(edges["model"], OLD_SIMILAR_NEW)
plot = plot_edge_figure(number, table, regions, edges["covariates"], model)
save_plot(plot, job.output, edges["source"])
