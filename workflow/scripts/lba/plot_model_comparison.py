"""Plot each participant's leave-one-out comparison of the LBA models."""

from recogflow.io.job import start_job
from recogflow.models.lba.comparison import COMPARISON_COLUMNS
from recogflow.plotting.lba_checks import mark_as_published, plot_comparison
from recogflow.plotting.style import save_plot

job = start_job()
plot = plot_comparison(job.read_table("table", COMPARISON_COLUMNS))
save_plot(mark_as_published(plot, job.params.as_published), job.output, job.source)
