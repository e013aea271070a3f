"""Plot Figure 1 of Banavar et al. (2024), which shows the LBA and no data."""

from recogflow.io.job import start_job
from recogflow.papers.banavar2024.schematic import plot_schematic
from recogflow.plotting.style import save_plot

job = start_job()
save_plot(plot_schematic(), job.output, None)
