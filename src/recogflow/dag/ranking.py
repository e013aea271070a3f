"""The input files of ranking studies and planned designs."""

from collections.abc import Iterable
from typing import Any

from recogflow.config.ranking import PlanConfig, RankingStudyConfig
from recogflow.dag.common import resolve_path
from recogflow.models.ranking.design import Design, RankingTask


def get_counts_file(study: RankingStudyConfig) -> dict[str, list[str]]:
    """Name a study's raw counts, which a rule simulates if the config names none."""
    path = study.counts or f"<results>/simulated/ranking/{study.name}/counts.csv"
    return {"counts": [resolve_path(path)]}


def get_penalty_paths(design_names: Iterable[str]) -> list[str]:
    """Return the paths of the designs' NML penalties."""
    return [f"<results>/ranking/_penalties/{name}.tsv" for name in design_names]


def read_design_names(designs_file: Any) -> list[str]:
    """Read the distinct designs of a study from the output of its checkpoint."""
    with designs_file.open() as file:
        return file.read().split()[1:]


def get_planned_design_name(plan: PlanConfig) -> str:
    """Return the name of a plan's design."""
    task = RankingTask(plan.alternatives, min(plan.choices, plan.alternatives - 1))
    return Design(task, plan.trials, plan.single_trials).name
