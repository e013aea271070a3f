"""Plot a hierarchical model's decomposition, contrasts, population and predictive checks."""

from pathlib import Path

from recogflow.io.job import start_job
from recogflow.plotting.hierarchical import plot_hierarchical_fit
from recogflow.plotting.style import save_plots
from recogflow.stats.hierarchical_view import read_hierarchical_view

job = start_job()
view = read_hierarchical_view(Path(job.input.fit).parent, job.task)
save_plots(plot_hierarchical_fit(view).values(), job.output, job.source)
