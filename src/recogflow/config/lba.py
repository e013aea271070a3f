"""The keys of the LBA, which apply to every study."""

from typing import Annotated, Any, Literal

from pydantic import Field

from recogflow.config.base import ConfigModel, UniqueList, define_key
from recogflow.config.catalog import CATALOG, create_model_sections
from recogflow.config.sampling import SamplerConfig

LBA_MODEL_NAMES = tuple(CATALOG["lba"])
EVIDENCE_KINDS = ("priors", "recovery", "reliability", "calibration")

Priors: Any = create_model_sections("lba", "priors", lambda _, prior: (float, define_key(**prior)))


class RecoveryConfig(ConfigModel):
    designs: UniqueList[Literal[108, 192, "oMST"]] = define_key(
        "108 or 192 trials with the study's deadline, or oMST's 128 with none.",
        [108, 192, "oMST"],
        min_length=1,
    )
    sets: int = define_key("Simulated studies for each design.", 3, ge=1)
    people: int = define_key("The most participants in each.", 60, ge=3)


class CalibrationConfig(ConfigModel):
    people: int = define_key("Participants drawn from the prior.", 200, ge=2)


class ReliabilityConfig(ConfigModel):
    splits: int = define_key("Random splits to average.", 4, ge=1)
    fractions: UniqueList[Annotated[float, Field(ge=0.01, le=1)]] = define_key(
        "The shares of each half's trials to use.", [1, 0.5, 0.25], min_length=1
    )


class LbaConfig(ConfigModel):
    batch_size: int = define_key("The most participants that one job fits.", 32, ge=1)
    sampling: SamplerConfig = define_key("How long to sample.", {})
    recovery: RecoveryConfig = define_key("The size of the parameter recovery study.", {})
    calibration: CalibrationConfig = define_key("The size of the calibration study.", {})
    reliability: ReliabilityConfig = define_key("The size of the split-half study.", {})
    priors: Priors = define_key("Each model's priors.", {})
