"""What the jobs of a hierarchical LBA share: building it from keys, and reading its attempts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recogflow.config.sampling import ATTEMPT_FILE, SamplerConfig
from recogflow.design.default_formula import create_default_formula
from recogflow.inference.hierarchy.posterior import HierarchicalPosterior
from recogflow.inference.hierarchy.sampling import (
    Attempt,
    HierarchicalFit,
    assess_attempt,
    read_arrays,
)
from recogflow.io.job import Job
from recogflow.models.lba.definitions.stimulus import StimulusModel
from recogflow.models.lba.hierarchical import HierarchicalLba, build_hierarchical_lba
from recogflow.models.lba.observations import select_observations
from recogflow.models.lba.registry import create_model
from recogflow.scoring.study import StudyData


def resolve_formula(study: StudyData, keys: Mapping[str, Any]) -> str:
    """Return the declared ``formula`` of ``keys``, or else the study's default."""
    return keys["formula"] or create_default_formula(study)


def build_configured_lba(study: StudyData, keys: Mapping[str, Any]) -> HierarchicalLba:
    """Build the model that ``keys``, from `AnalysisConfig.get_hierarchical_keys`, describe."""
    model = create_model(keys["model"], study.task, keys["priors"])
    assert isinstance(model, StimulusModel)
    return build_hierarchical_lba(
        study,
        select_observations(study.trials, **keys["observations"]),
        model,
        resolve_formula(study, keys),
        keys["formulas"],
        keys["lapses"],
    )


def read_plan(job: Job) -> Attempt:
    """Read the settings of an attempt from the directory that is the input ``plan``."""
    return Attempt.read_file(Path(job.input.plan, ATTEMPT_FILE))


def assess_stored_attempt(
    job: Job, posterior: HierarchicalPosterior
) -> tuple[HierarchicalFit, Attempt | None]:
    """Apply `assess_attempt` to the inputs ``plan`` and ``chains``, with the param ``sampling``."""
    chains = [read_arrays(path) for path in job.input.chains]
    return assess_attempt(posterior, read_plan(job), chains, SamplerConfig(**job.params.sampling))
