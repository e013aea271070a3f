"""Plot a model's convergence, posterior predictions and contraction."""

from recogflow.io.job import start_job
from recogflow.io.mst.columns import get_behaviour_columns
from recogflow.models.lba import columns
from recogflow.models.lba.registry import create_model
from recogflow.plotting.lba_checks import (
    mark_as_published,
    plot_diagnostics,
    plot_identification,
    plot_predictions,
)
from recogflow.plotting.style import save_plots

job = start_job()
model = create_model(job.wildcards.model, job.task)
estimates = job.read_table("estimates", columns.ESTIMATE_COLUMNS)
fits = job.read_table("fits", columns.FIT_COLUMNS)
behaviour = job.read_table("behaviour", get_behaviour_columns(model.task))
predictions = job.read_table("predictions", columns.PREDICTION_COLUMNS)
plots = [
    plot_diagnostics(estimates, job.read_table("traces", columns.TRACE_COLUMNS), model.measures),
    plot_predictions(predictions, fits, behaviour, model.task),
    plot_identification(job.read_table("identification", {}), model.measures),
]
save_plots([mark_as_published(p, job.params.as_published) for p in plots], job.output, job.source)
