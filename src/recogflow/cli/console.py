"""Keep the console to progress, problems and the closing message. Snakemake's log has the rest."""

import logging
import re
from collections.abc import Callable, Iterable

HIDDEN_EVENTS = re.compile("workflow_started|(job|group|run|resources)_(info|started|finished)")
HIDDEN_MESSAGES = re.compile(
    r"Assuming unrestricted|Building DAG|Using shell|Select jobs|Activating conda"
    r"|Updating checkpoint|DAG of jobs will be|Group jobs: inactive|Complete log|Elapsed time"
    r"|Using pinnings|Downloading and installing|Environment for"
    # The workflow sets strict priority in the environment, where Snakemake does not look.
    r"|Your conda installation is not configured to use strict"
    # A script that fails has printed its own error, and this adds only its command line.
    r"|RuleException:\nCalledProcessError"
    r"|WorkflowError:\nAt least one job did not complete"
)


class ConsoleFormatter(logging.Formatter):
    """Filter and formatter of Snakemake's console. ``get_closing_lines`` ends a run."""

    def __init__(
        self, default: logging.Formatter, get_closing_lines: Callable[[], Iterable[str]]
    ) -> None:
        super().__init__()
        self.default, self.get_closing_lines = default, get_closing_lines
        self.finished_rule = ""
        self.failed_job_ids: set[int] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = _get_event(record), str(record.msg)
        if event == "job_finished":
            self.finished_rule = text.rpartition("Rule: ")[2].removesuffix(")")
        if event == "job_error":
            # Snakemake reports a failure when it happens, and again at the end.
            job_id = vars(record)["jobid"]
            is_first_report = job_id not in self.failed_job_ids
            self.failed_job_ids.add(job_id)
            return is_first_report
        return not (HIDDEN_EVENTS.match(event) or HIDDEN_MESSAGES.match(text))

    def format(self, record: logging.LogRecord) -> str:
        if _get_event(record) == "job_error":
            job = vars(record)
            reason = f" {job['rule_msg']}" if job["rule_msg"] else ""
            return f"Error in rule {job['rule_name']}.{reason} Log: {', '.join(job['log'])}"
        text = self.default.format(record)
        if _get_event(record) == "progress":
            return f"{text}: {self.finished_rule}"
        # Snakemake calls no handler when there is nothing to do.
        if text.startswith("Nothing to be done"):
            return "\n".join([text, *self.get_closing_lines()])
        return text


def install_console(logger: logging.Logger, get_closing_lines: Callable[[], Iterable[str]]) -> None:
    """Install a `ConsoleFormatter` on Snakemake's own console handler."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler" and handler.formatter:
            console = ConsoleFormatter(handler.formatter, get_closing_lines)
            handler.addFilter(console)
            handler.setFormatter(console)


def _get_event(record: logging.LogRecord) -> str:
    return getattr(getattr(record, "event", None), "value", "")
