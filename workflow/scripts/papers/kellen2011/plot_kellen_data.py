"""Plot Kellen & Klauer's Figure 4: one condition's participants beside EVSDT and 1HTM."""

from recogflow.io.job import start_job
from recogflow.models.ranking.columns import ACCURACY_COLUMNS
from recogflow.papers.kellen2011.figures import plot_condition
from recogflow.plotting.style import save_plot

job = start_job()
individuals = job.read_table("individuals", ACCURACY_COLUMNS)
pooled = job.read_table("pooled", ACCURACY_COLUMNS)
plot = plot_condition(individuals, pooled, job.params.condition)
sources = plot.numbers["source"].unique()
save_plot(plot, job.output, sources[0] if len(sources) == 1 else None)
