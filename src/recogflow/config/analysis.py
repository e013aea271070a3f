"""The config of a whole analysis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import model_validator

from recogflow.config.base import ConfigModel, Text, UniqueList, define_key
from recogflow.config.catalog import CATALOG
from recogflow.config.connectivity import ConnectivityConfig
from recogflow.config.experiments import ScoreAnalyses, resolve_parameter
from recogflow.config.hierarchical import HierarchicalConfig, HierarchicalModels
from recogflow.config.ingest import IngestConfig
from recogflow.config.lba import EVIDENCE_KINDS, LBA_MODEL_NAMES, LbaConfig
from recogflow.config.ranking import PlanConfig, RankingStudyConfig
from recogflow.config.statistics import PoolConfig, RetestConfig
from recogflow.errors import InputError


class MstStudyConfig(IngestConfig):
    """An MST study, with the analyses to run on it."""

    label: Text | None = define_key("Its name in figures and tables. By default, `name`.", None)
    description: str = define_key("A few words on where the data come from.", "")
    models: UniqueList[Literal[LBA_MODEL_NAMES]] = define_key(  # type: ignore[valid-type]
        "The LBA models to fit. `[]` stops at the scores. The default has only those that the task "
        "and the data allow.",
        ["paper", "stimulus"],
    )
    evidence: UniqueList[Literal[EVIDENCE_KINDS]] = define_key(  # type: ignore[valid-type]
        "Further checks of the models. All but `priors` are slow.", []
    )
    analyses: ScoreAnalyses | None = define_key(
        "Tests of the design. By default, the full factorial of the factors. `[]`: none.", None
    )
    hierarchical: HierarchicalModels = define_key(
        "Models that pool the participants, and estimate the effects on each parameter.", []
    )
    connectivity: ConnectivityConfig | None = define_key("Resting-state connectivity.", None)

    @model_validator(mode="after")
    def _resolve_models(self) -> Self:
        """Drop the default models that cannot be fitted, and reject any that is asked for."""
        count = len(self.task_spec.responses)
        required = {model: CATALOG["lba"][model]["min_response_count"] for model in self.models}
        usable = [model for model in self.models if self.has_rts and required[model] <= count]
        if "models" not in self.model_fields_set:
            self.models = usable
        for model in (model for model in self.models if model not in usable):
            reason = (
                f"needs {required[model]} responses, but `task: {self.task}` has {count}"
                if self.has_rts
                else "needs response times, but `columns.rt` is null"
            )
            fix = f"[{', '.join(usable or ['stimulus'] * self.has_rts)}]"
            raise ValueError(
                f"the LBA model '{model}' of the study '{self.name}' {reason}. Set `models: {fix}`."
            )
        if self.hierarchical and not self.has_rts:
            raise ValueError(
                f"the hierarchical model '{self.hierarchical[0].name}' of the study '{self.name}' "
                "needs response times, but `columns.rt` is null. Set `hierarchical: []`."
            )
        return self

    @property
    def text_columns(self) -> list[str]:
        """The participants file's columns that are declared as text, even if they hold digits."""
        return [*self.factors, *(n for n, kind in self.column_types.items() if kind == "text")]

    def is_as_published(self, model: str) -> bool:
        """Return whether the LBA model ``model`` keeps the likelihood of its paper."""
        return self.as_published and CATALOG["lba"][model]["is_published"]

    def get_observation_keys(self, is_hierarchical: bool = False) -> dict[str, Any]:
        """Return the keyword arguments of `select_observations`, for `models` or `hierarchical`."""
        uses_window = is_hierarchical or not all(map(self.is_as_published, self.models))
        return {
            "min_rt": self.min_rt,
            "max_rt": self.max_rt,
            "name": self.name,
            "path": self.trials or "simulated",
            "needs_declaration": uses_window and not self.is_deadline_known,
            "finds_limit": uses_window and "rt_limit" not in self.allow,
        }


class AnalysisConfig(ConfigModel):
    """Studies, and the keys that they share."""

    seed: int = define_key("The seed of every simulation, fit and resampling.", 1, ge=0)
    data_mirror: str = define_key("A directory or URL that has each public data set by name.", "")
    pathvars: dict[str, str] = define_key("Other paths for `results` and `logs`.", {})
    mst: Sequence[MstStudyConfig] = define_key("Mnemonic Similarity Task studies.", [])
    lba: LbaConfig = define_key("Settings of the LBA for all studies.", {})
    pools: list[PoolConfig] = define_key("Studies to analyse together. Ids need not differ.", [])
    retests: list[RetestConfig] = define_key("Pairs of visits, matched by id.", [])
    ranking: Sequence[RankingStudyConfig] = define_key("Forced-choice or ranking studies.", [])
    planning: list[PlanConfig] = define_key(
        "Ranking designs for which the `planning` target simulates model recovery.",
        [
            {"name": "two_choices", "trials": 100},
            {"name": "three_choices", "trials": 100, "choices": 3},
        ],
    )

    @model_validator(mode="after")
    def _resolve_sampling(self) -> Self:
        """Take each key that a hierarchical model's `sampling` lacks from `lba.sampling`."""
        for model in (model for study in self.mst for model in study.hierarchical):
            own_keys = model.sampling.model_dump(exclude_unset=True)
            model.sampling = self.lba.sampling.model_copy(update=own_keys)
        return self

    def get_hierarchical_keys(
        self, study: MstStudyConfig, model: HierarchicalConfig
    ) -> dict[str, Any]:
        """Return all that determines the posterior of ``model``, besides the data."""
        return model.model_dump(include={"model", "formulas", "lapses"}) | {
            "formula": model.formula,
            "priors": getattr(self.lba.priors, model.model).dump_keys(),
            "observations": study.get_observation_keys(is_hierarchical=True),
        }

    def find_problems(self) -> Iterator[str]:
        """Yield the problems that involve more than one section."""
        for key, noun in {"ranking": "study", "mst": "study", "planning": "plan"}.items():
            # Names that differ only in case would share a directory on macOS.
            names = Counter(entry.name.lower() for entry in getattr(self, key))
            for name in (name for name, count in names.items() if count > 1):
                yield f"{key}: more than one {noun} is named '{name}'; give each its own name."
        for study in self.mst:
            for analysis in study.analyses or []:
                for outcome in sorted({*(analysis.outcomes or [])} - {*study.task_spec.outcomes}):
                    try:
                        resolve_parameter(outcome, study.models, study.task_spec)
                    except InputError as error:
                        yield f"Study '{study.name}', analysis '{analysis.name}': {error}"
            if connectivity := study.connectivity:
                measures = [study.task_spec.primary_score_name, *connectivity.measures]
                covariates = {name.lower() for name in connectivity.covariates}
                for name in (name for name in map(str.lower, measures) if name in covariates):
                    yield (
                        f"Study '{study.name}', connectivity: "
                        f"'{name}' cannot be both a measure and a covariate."
                    )
