"""The statistics figures by file stem, and the reader of their tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from recogflow.io.tables import Columns, combine_provenance, read_table
from recogflow.models.lba.registry import create_model
from recogflow.plotting import choices, correlations, distributions, retest
from recogflow.plotting.style import Plot
from recogflow.plotting.views import View
from recogflow.stats import columns
from recogflow.stats.sample import is_as_published
from recogflow.tasks import TASKS

PLOT_FUNCTIONS: dict[str, Callable[[Sequence[View]], Plot]] = {
    "scores": distributions.plot_scores,
    "choice_by_rt": choices.plot_choice_by_rt,
    "estimates": distributions.plot_estimates,
    "ldi_correlations": correlations.plot_score_correlations,
    "tau_differences": correlations.plot_tau_differences,
    "retest": retest.plot_retest,
}
_TABLE_COLUMNS: dict[str, Columns] = {
    "sample": columns.SAMPLE_COLUMNS,
    "summary": columns.SUMMARY_COLUMNS,
    "group_tests": columns.GROUP_TEST_COLUMNS,
    "choice_by_rt": columns.CHOICE_BY_RT_COLUMNS,
    "ldi_correlations": columns.SCORE_CORRELATION_COLUMNS,
    "tau_differences": columns.TAU_DIFFERENCE_COLUMNS,
    "tau_histograms": columns.TAU_HISTOGRAM_COLUMNS,
    "retest": columns.RETEST_COLUMNS,
    "pairs": columns.PAIR_COLUMNS,
    "left_out": columns.LEFT_OUT_COLUMNS,
}


def create_plot(name: str, views: Sequence[View]) -> Plot:
    """Draw one of `PLOT_FUNCTIONS`. Its caption names the views that are as published."""
    plot = PLOT_FUNCTIONS[name](views)
    if labels := [view.label for view in views if view.as_published]:
        scope = "" if len(labels) == len(views) else f" for {', '.join(labels)}"
        procedure = (
            "the likelihood ignores any deadline" if views[0].model else "slow answers are excluded"
        )
        plot.caption += f" Computed as published{scope}: {procedure}."
        if name in ("ldi_correlations", "tau_differences"):
            plot.caption += (
                " Both sides of each τ then come from the same trials, so shared noise can "
                "inflate it, and its p-value or interval does not allow for that."
            )
    return plot


def read_views(
    paths: Mapping[str, Sequence[str]], selections: Sequence[Any], model_name: str | None
) -> list[View]:
    """Read a `View` of each session of each selection.

    Parameters
    ----------
    paths
        For each table's file stem, its path in each selection.
    selections
        The fields of each `Selection`.
    model_name
        The LBA model that the tables are about. Empty or None for the scores.
    """
    views = []
    for index, selection in enumerate(selections):
        tables = {name: read_table(p[index], _TABLE_COLUMNS[name]) for name, p in paths.items()}
        task, source = TASKS[selection["task"]], combine_provenance(selection["sources"])
        model = create_model(model_name, task) if model_name else None
        as_published = is_as_published(selection, model_name)
        view = View(
            selection["label"], source, tables, task, model, selection["note"], as_published
        )
        views += view.split_sessions(selection["levels"])
    return views
