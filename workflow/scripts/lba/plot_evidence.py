"""Plot a model's prior predictions, parameter recovery, split-half reliability or calibration."""

from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.models.lba.registry import create_model
from recogflow.plotting import lba_evidence
from recogflow.plotting.lba_checks import mark_as_published
from recogflow.plotting.style import save_plot

job = start_job()
model = create_model(job.wildcards.model, job.task)
measures, path = model.task.scores | model.measures, job.input.table
match job.wildcards.kind:
    case "priors":
        plot = lba_evidence.plot_prior_scores(read_table(path, {"score": str}), measures)
    case "recovery":
        plot = lba_evidence.plot_recovery(read_table(path, {"design": str}), measures)
    case "reliability":
        plot = lba_evidence.plot_reliability(read_table(path, {"session": str}), measures)
    case "calibration":
        ranks = job.read_table("parts", {"parameter": str, "rank": float})
        plot = lba_evidence.plot_calibration(ranks, read_table(path, {"parameter": str}), measures)
save_plot(mark_as_published(plot, job.params.as_published), job.output, job.source)
