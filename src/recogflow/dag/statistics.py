"""The paths of the statistics of studies, pools and retests, and the inputs of their figures."""

from collections.abc import Iterator, Sequence

from recogflow.config.selections import Selection
from recogflow.dag.common import declare_figures
from recogflow.dag.run import RunPlan

SCORE_PLOTS = ["scores", "choice_by_rt"]
PARAMETER_PLOTS = ["estimates", "ldi_correlations", "tau_differences"]
PLOT_TABLES = {
    "scores": ["sample", "summary", "group_tests"],
    "choice_by_rt": ["choice_by_rt"],
    "estimates": ["sample", "summary", "group_tests"],
    "ldi_correlations": ["sample", "ldi_correlations"],
    "tau_differences": ["tau_differences", "tau_histograms"],
    "retest": ["retest", "pairs", "left_out"],
}
_MAIN_TABLES = ("ldi_correlations", "retest", "pairs", "left_out")

# Each table's path in each of several selections.
type Paths = dict[str, list[str]]


def declare_statistics(directory: str, *names: str) -> dict[str, str]:
    """Name the paths of tables: the main results in ``directory``, the rest in its statistics/."""
    return {n: f"{directory}/{'' if n in _MAIN_TABLES else 'statistics/'}{n}.tsv" for n in names}


def get_directory(selection: Selection, model: str | None = None) -> str:
    """Return the directory of a selection's results for ``model``, or else for its scores."""
    return f"<results>/{selection.directory}" + (f"/lba/{model}" if model else "")


def collect_statistics(selections: Sequence[Selection], model: str | None, *names: str) -> Paths:
    """For each named table, return its path in each of ``selections``."""
    directories = [get_directory(selection, model) for selection in selections]
    return {name: [declare_statistics(path, name)[name] for path in directories] for name in names}


def collect_plot_inputs(plots: list[str], selections: list[Selection], model: str | None) -> Paths:
    """Return the tables that ``plots`` draw."""
    return collect_statistics(selections, model, *(n for plot in plots for n in PLOT_TABLES[plot]))


def collect_member_tables(selection: Selection, *names: str) -> Paths:
    """For each table, keyed by its file stem, return its path in each study of ``selection``."""
    directories = [f"<results>/mst/{study}" for study in selection.study_names]
    return {n.rpartition("/")[2]: [f"{path}/{n}.tsv" for path in directories] for n in names}


def get_statistics_targets(run: RunPlan) -> Iterator[str]:
    """Yield the participant table of every study, and the figures of every selection."""
    yield from (f"<results>/mst/{study}/participants.tsv" for study in run.studies)
    for selection in [*run.samples.values(), *run.retests.values()]:
        for model in [None, *selection.models]:
            plots = PARAMETER_PLOTS if model else SCORE_PLOTS if selection.has_rts else ["scores"]
            for plot in ["retest"] if selection.kind == "retests" else plots:
                figure = declare_figures(f"{get_directory(selection, model)}/figures", plot)
                yield from (path for paths in figure.values() for path in paths)


def get_statistics_checks(run: RunPlan) -> list[str]:
    """Return the tables whose rules detect a misnamed group column or session."""
    grouped = {name for name, study in run.studies.items() if study.groups.dump_keys()}
    samples = [s for s in run.samples.values() if s.kind == "pools" or s.name in grouped]
    retests = collect_statistics(list(run.retests.values()), None, "retest")["retest"]
    return collect_statistics(samples, None, "sample")["sample"] + retests
