"""The analyses that each MST study gets, and their inputs."""

from typing import Any

from recogflow.config.analysis import MstStudyConfig
from recogflow.config.experiments import DEFAULT_ANALYSIS, DEFAULT_TEST, resolve_parameter
from recogflow.dag.common import declare_tables

STUDY_TABLES = declare_tables(
    "<results>/mst/{study}", "trials", "people", "sessions", "factors", "trial_levels"
)
ANALYSIS_TABLES = ("summary", "terms", "means", "contrasts", "slopes", "scores", "factors")


def plan_analyses(study: MstStudyConfig) -> dict[str, dict[str, Any]]:
    """Return each analysis' ``formula``, ``outcomes``, ``test`` and ``parameters``, by its name.

    ``parameters`` has the model and the parameter of each outcome that is not a score.
    """
    if study.analyses is None:
        keys: dict[str, Any] = {"formula": None, "outcomes": None, "test": DEFAULT_TEST}
        return {DEFAULT_ANALYSIS: keys | {"parameters": {}}}
    return {
        analysis.name: {
            "formula": analysis.formula,
            "outcomes": analysis.outcomes,
            "test": analysis.test,
            "parameters": {
                name: resolve_parameter(name, study.models, study.task_spec)
                for name in analysis.outcomes or []
                if name not in study.task_spec.outcomes
            },
        }
        for analysis in study.analyses
    }


def list_analysis_models(study: MstStudyConfig, analysis: str) -> list[str]:
    """List the models whose estimates an analysis reads."""
    return sorted({model for model, _ in plan_analyses(study)[analysis]["parameters"].values()})
