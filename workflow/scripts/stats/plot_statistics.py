"""Plot the statistics of a study, pool or retest."""

from recogflow.io.job import start_job
from recogflow.plotting.statistics import create_plot, read_views
from recogflow.plotting.style import save_plots

job = start_job()
views = read_views(job.input, [job.params.selection], job.params.model)
plots = (create_plot(name, views) for name in job.params.plots)
save_plots(plots, job.output, views[0].source)
