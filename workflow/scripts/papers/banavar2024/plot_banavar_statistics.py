"""Plot one of Figures 2-9 of Banavar et al. (2024), which can mix real and simulated studies."""

from recogflow.io.job import start_job
from recogflow.plotting.statistics import create_plot, read_views
from recogflow.plotting.style import save_plots

job = start_job()
views = read_views(job.input, job.params.selections, job.params.model)
# Figure 3 is Figure 8 without the groups.
if job.wildcards.number == "03":
    for view in views:
        view.tables["summary"] = view.select_whole_sample("summary")
plot = create_plot(job.params.plots[0], views)
sources = {view.source for view in views}
if len(sources) > 1 and (labels := [view.label for view in views if view.source == "simulated"]):
    plot.caption = f"Simulated data: {', '.join(labels)}. {plot.caption}"
save_plots([plot], job.output, views[0].source if len(sources) == 1 else None)
