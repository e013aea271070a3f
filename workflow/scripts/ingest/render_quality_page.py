"""Plot a study's quality control, and render it on a page with the exclusions and flags."""

from base64 import b64encode
from pathlib import Path

from recogflow.design.level_order import apply_level_order
from recogflow.io.atomic import write_file_atomically
from recogflow.io.inputs import INPUT_COLUMNS
from recogflow.io.job import start_job
from recogflow.io.mst import columns
from recogflow.plotting.lure_curve import plot_lure_curve
from recogflow.plotting.quality import plot_quality
from recogflow.plotting.style import save_plots
from recogflow.report.quality_page import render_quality_page

job = start_job()
study = job.wildcards.study
trials = columns.read_trials(job.input.trials)
participants = job.read_table("people", columns.PARTICIPANT_COLUMNS)
behaviour = job.read_table("behaviour", columns.get_behaviour_columns(job.task))
quality = job.read_table("quality", columns.get_quality_columns(job.task))
scores = behaviour.merge(quality, on=columns.SESSION_KEY_COLUMNS)
bins = job.read_table("lure_bins", columns.get_lure_bin_columns(job.task))
plots = [
    plot_quality(study, job.task, trials, scores, bins),
    plot_lure_curve(study, job.task, apply_level_order(trials, job.params.levels)),
]
save_plots(plots, job.output, job.source)
pngs = [b64encode(Path(path).read_bytes()).decode() for path in job.output.png]
context = {"study": study, "source": job.source, "limits": job.params.flags}
html = render_quality_page(
    trials,
    participants,
    scores,
    job.read_table("item_table", columns.get_item_columns(job.task)),
    job.task,
    is_deadline_known=job.params.is_deadline_known,
    files=list(job.read_table("input_record", INPUT_COLUMNS)["file"]),
    factor_counts=job.read_table("trial_counts", columns.get_trial_count_columns(job.task)),
    figures=list(zip(plots, pngs, strict=True)),
    **context,
)
with write_file_atomically(job.output.page) as temporary_path:
    temporary_path.write_text(html, "utf-8")
