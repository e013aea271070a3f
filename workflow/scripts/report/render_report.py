"""Gather a run's findings, figures, tables, methods and provenance into one page."""

from pathlib import Path

import yaml

from recogflow.io.atomic import write_file_atomically
from recogflow.io.inputs import INPUT_COLUMNS
from recogflow.io.job import start_job
from recogflow.papers.config import WorkflowConfig
from recogflow.papers.sections import build_paper_sections, build_scorecard_sections
from recogflow.report.page import render_pages
from recogflow.report.provenance import collect_provenance
from recogflow.report.results import RunResults

job = start_job()
config = WorkflowConfig.parse_keys(job.params.config)
results = RunResults(Path(job.output.page).parent, job.input.results, config)
inputs = job.read_table("input_records", INPUT_COLUMNS).drop_duplicates()
pages = render_pages(
    results,
    collect_provenance(config, inputs, job.input.environments, job.params.source_digest),
    yaml.safe_load(Path(job.input.references).read_bytes()),
    list(build_paper_sections(results)),
    list(build_scorecard_sections(results)),
)
for path, page in zip([job.output.page, *job.output.tables], pages, strict=False):
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(page, "utf-8")
