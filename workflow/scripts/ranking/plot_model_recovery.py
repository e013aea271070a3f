"""Plot a planned design's confusion matrices."""

from recogflow.io.job import start_job
from recogflow.models.ranking.columns import RECOVERY_COLUMNS
from recogflow.plotting.ranking_results import plot_recovery
from recogflow.plotting.style import save_plot

job = start_job()
recovery = job.read_table("table", RECOVERY_COLUMNS)
save_plot(plot_recovery(recovery), job.output, "simulated")
