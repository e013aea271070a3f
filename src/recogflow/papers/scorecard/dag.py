"""The tables of a run that hold the counterparts of the papers' printed numbers."""

from collections.abc import Iterator

from recogflow.dag.common import declare_tables
from recogflow.dag.ranking import get_penalty_paths
from recogflow.dag.run import RunPlan
from recogflow.dag.statistics import declare_statistics, get_directory
from recogflow.papers.config import WorkflowConfig

_RANKING_TABLES = [
    *("counts", "accuracy", "accuracy_summary", "correlations"),
    *("comparison", "nested_tests", "parameter_summary"),
]
_SCORE_TABLES = ["sample", "summary", "choice_by_rt", "paired_tests", "group_tests"]
_PARAMETER_TABLES = [
    *("summary", "group_tests", "ldi_correlations", "age_correlations"),
    *("tau_differences", "group_tau_differences"),
]
_NETWORK_TABLES = {"hippocampus": "correlations", "hippocampus_default_mode": "differences"}


def collect_kellen_inputs(config: WorkflowConfig) -> dict[str, list[str]]:
    """Return the tables of the ranking studies with `reproduces`, and the paper's penalties."""
    directories = [f"<results>/ranking/{s.name}" for s in config.ranking if s.reproduces]
    return {
        "ranking": [p for d in directories for p in declare_tables(d, *_RANKING_TABLES).values()],
        "penalties": get_penalty_paths(["4afc-2r-240-120", "4afc-2r-60-30"] if directories else []),
    }


def collect_banavar_inputs(config: WorkflowConfig, run: RunPlan) -> Iterator[tuple[str, str]]:
    """Yield the paper's name for a sample, with the path of each of its tables."""
    studies = {study.name: study for study in config.mst}
    for sample in run.samples.values():
        experiments = sorted(studies[name].reproduces or "" for name in sample.study_names)
        experiment = "e1-4" if experiments == ["e1", "e2", "e3", "e4"] else experiments[0]
        if not experiment or (sample.kind == "pools" and experiment != "e1-4"):
            continue
        paths = [*declare_statistics(get_directory(sample), *_SCORE_TABLES).values()]
        if "paper" in sample.models:
            directory = get_directory(sample, "paper")
            paths += declare_statistics(directory, *_PARAMETER_TABLES).values()
            if sample.kind == "mst" and (connectivity := studies[sample.name].connectivity):
                paths += [
                    f"{directory}/connectivity/{network}/{table}.tsv"
                    for network, table in _NETWORK_TABLES.items()
                    if network in connectivity.networks
                ]
        yield from ((experiment, path) for path in paths)
    for retest in run.retests.values():
        if [studies[name].reproduces for name in retest.study_names] == ["e7a", "e7b"]:
            model = "paper" if "paper" in retest.models else None
            yield "e7", f"{get_directory(retest, model)}/retest.tsv"
