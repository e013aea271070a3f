"""A run's studies by name, which the rules of every stage look up by their `study` wildcard."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from recogflow.config.analysis import AnalysisConfig
from recogflow.config.selections import resolve_selections
from recogflow.dag.common import Wildcards


class RunPlan:
    """What a config asks for.

    Attributes
    ----------
    studies, fitted_studies
        The MST studies, and those of them that have an LBA model.
    samples, retests
        The selections of the studies and pools, and of the retests.
    """

    def __init__(self, config: AnalysisConfig) -> None:
        self.config = config
        self.studies = {study.name: study for study in config.mst}
        self.fitted_studies = {study.name: study for study in config.mst if study.models}
        self.ranking_studies = {study.name: study for study in config.ranking}
        self.samples, self.retests = resolve_selections(config)

    def declare_params(self, *keys: str) -> dict[str, Callable[[Wildcards], Any]]:
        """Create params for a job's MST study: its ``source``, its ``task``, and further keys."""
        return {key: partial(self._get_param, key) for key in ("source", "task", *keys)}

    def _get_param(self, key: str, wildcards: Wildcards) -> Any:
        return self.studies[wildcards.study].model_dump(mode="json", include={key})[key]

    def expand_fits(
        self, patterns: Iterable[str], studies: Iterable[str] | None = None, **wildcards: str
    ) -> list[str]:
        """Fill in path patterns for each model of ``studies``, by default of every study."""
        return [
            pattern.format(study=name, model=model, **wildcards)
            for name in (self.studies if studies is None else studies)
            for pattern in map(str, patterns)
            for model in self.studies[name].models
        ]
