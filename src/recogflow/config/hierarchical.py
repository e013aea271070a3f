"""The keys that declare a study's hierarchical models."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from recogflow.config.base import ConfigModel, Name, Text, define_key
from recogflow.config.catalog import CATALOG
from recogflow.config.experiments import FormulaText, reject_duplicate_names
from recogflow.config.sampling import SamplerConfig

HIERARCHICAL_MODEL_NAMES = tuple(n for n, m in CATALOG["lba"].items() if m["is_hierarchical"])


class HierarchicalConfig(ConfigModel):
    name: Name = define_key("Its directory under the study's `hierarchical/`.")
    model: Literal[HIERARCHICAL_MODEL_NAMES] = define_key(  # type: ignore[valid-type]
        "The model of each participant. Its priors are those under `lba.priors`.", "stimulus"
    )
    formula: FormulaText | None = define_key(
        "The factors and covariates of every parameter. By default, the full factorial.", None
    )
    formulas: dict[Text, FormulaText] = define_key(
        "Formulas that replace `formula`, by the name of a block or a parameter.", {}
    )
    lapses: bool = define_key("False fixes the lapse rate at 0.", True)
    sampling: SamplerConfig = define_key("Replaces keys of `lba.sampling`.", {})


type HierarchicalModels = Annotated[
    list[HierarchicalConfig], AfterValidator(reject_duplicate_names)
]


class EffectSimulation(ConfigModel):
    block: Literal["drift", "head_start", "boundary", "ndt"] = define_key(
        "The block in which the two levels of `condition` differ."
    )
    within: bool = define_key("Whether each participant has both levels.", False)
    people: int = define_key("The number of participants.", 40, ge=4, le=10_000)
    trials: int = define_key("Each participant's trials of each type.", 64, ge=8, le=5000)
