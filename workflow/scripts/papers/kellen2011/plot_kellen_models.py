"""Plot Kellen & Klauer's Figures 1-3, which show the models and no data."""

from recogflow.io.job import start_job
from recogflow.papers.kellen2011.figures import plot_parameter_lines, plot_regions
from recogflow.papers.kellen2011.model_diagrams import plot_diagrams
from recogflow.plotting.style import save_plots

job = start_job()
save_plots([plot_diagrams(), plot_regions(), plot_parameter_lines()], job.output, None)
