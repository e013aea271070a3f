"""The workflow's config: an analysis, with the keys that reproduce the papers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import model_validator

from recogflow.config.analysis import AnalysisConfig, MstStudyConfig
from recogflow.config.base import create_config_error, define_key
from recogflow.config.hierarchical import EffectSimulation
from recogflow.config.ranking import RankingStudyConfig
from recogflow.papers.banavar2024.config import BanavarConfig, Experiment, MstSimulation
from recogflow.papers.kellen2011.config import KellenConfig, RankingSimulation
from recogflow.paths import ROOT


class WorkflowMstStudy(MstStudyConfig):
    reproduces: Experiment | None = define_key("The experiment of Banavar et al. it is.", None)
    simulate: MstSimulation | None = define_key("Simulate it instead of reading `trials`.", None)
    simulate_effect: EffectSimulation | None = define_key(
        "Simulate a known effect of `condition` instead, to check a hierarchical model.", None
    )

    @model_validator(mode="after")
    def _resolve_source(self) -> Self:
        if [self.trials, self.simulate, self.simulate_effect].count(None) != 2:
            raise ValueError(
                f"the study '{self.name}' needs either `trials`, its data, or `simulate`."
            )
        if self.simulate_effect and not (self.deadline_seconds and "condition" in self.factors):
            raise ValueError("`simulate_effect` needs a `deadline` and `factors: {condition: {}}`.")
        if "as_published" not in self.model_fields_set:
            self.as_published = self.reproduces is not None
        self.source = self.source if self.trials else "simulated"
        return self


class WorkflowRankingStudy(RankingStudyConfig):
    reproduces: Literal["kellen2011"] | None = define_key("The paper whose data it has.", None)
    simulate: RankingSimulation | None = define_key(
        "Simulate participants like those of Parks & Yonelinas (2009), instead of `counts`.", None
    )
    as_published: bool = define_key(
        "Test correlations between a model's estimates, as the paper does, although they share "
        "noise. True by default with `reproduces`.",
        False,
    )

    @model_validator(mode="after")
    def _resolve_source(self) -> Self:
        if (self.counts is None) == (self.simulate is None):
            raise ValueError("give either `counts` (a file) or `simulate`, and not both.")
        if "as_published" not in self.model_fields_set:
            self.as_published = self.reproduces is not None
        self.source = "simulated" if self.simulate else self.source
        return self


class WorkflowConfig(AnalysisConfig):
    """The config of a recogflow run."""

    mst: Sequence[WorkflowMstStudy] = define_key("Mnemonic Similarity Task studies.", [])
    ranking: Sequence[WorkflowRankingStudy] = define_key("Forced-choice or ranking studies.", [])
    kellen2011: KellenConfig = define_key("What Kellen & Klauer's figures and tables show.", {})
    banavar2024: BanavarConfig = define_key("What Banavar et al.'s figures and tables show.", {})

    def find_problems(self) -> Iterator[str]:
        yield from super().find_problems()
        # Pooled counts and simulated participants each supply a part of Kellen & Klauer's tables.
        claims = [("mst", study.name, study.reproduces, "") for study in self.mst]
        claims += [("ranking", s.name, s.reproduces, s.source) for s in self.ranking]  # type: ignore[misc]
        claimants: dict[tuple[str, str], str] = {}
        for key, name, data_set, source in claims:
            if data_set and (first := claimants.setdefault((data_set, source), name)) != name:
                yield (
                    f"{key}: '{first}' and '{name}' both have `reproduces: {data_set}`; "
                    "keep it in one of them."
                )


def load_config(keys: Mapping[str, Any]) -> WorkflowConfig:
    """Validate a user's config, and fill in its defaults.

    A config that names any study stands alone. One that names none (``--config seed=2``) is merged
    into ``config/config.yaml``: the working directory's if it has one, else the workflow's.
    """
    if "mst" not in keys and "ranking" not in keys:
        path = Path("config/config.yaml")
        default = (path if path.exists() else ROOT / path).read_bytes()
        keys = _merge_mappings(yaml.load(default, yaml.CSafeLoader), keys)
    config = WorkflowConfig.parse_keys(dict(keys))
    if problems := list(config.find_problems()):
        raise create_config_error(problems)
    return config


def _merge_mappings(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge_mappings(base[key], value) if is_nested else value
    return merged
