"""The keys of a study's resting-state connectivity."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recogflow.config.base import (
    ConfigModel,
    MappingKey,
    Name,
    Text,
    UniqueList,
    define_key,
    replace_message,
)
from recogflow.config.catalog import CATALOG, create_section
from recogflow.config.scans import BoldConfig, ScanConfig
from recogflow.tasks import DEFAULT_TASK

type ShippedNetwork = Literal["hippocampus", "default_mode", "hippocampus_default_mode"]
type Regions = Annotated[list[str | int], Field(min_length=1)]
type Network = Annotated[
    ShippedNetwork | Regions | Annotated[dict[MappingKey, Regions], Field(min_length=1)],
    replace_message(
        "a network is a list of regions' names or patterns, a mapping from blocks to such lists, "
        "or one of hippocampus, default_mode and hippocampus_default_mode."
    ),
]


def _expand_network_list(networks: Any) -> Any:
    return {str(name): name for name in networks} if isinstance(networks, list) else networks


type Networks = Annotated[
    dict[Name, Network],
    Field(min_length=1),
    BeforeValidator(_expand_network_list, dict[Name, Network] | list[ShippedNetwork]),
]


def _define_reversed_parameters(name: str, model: dict[str, Any]) -> tuple[Any, Any]:
    choice: Any = Literal[*model["compared_parameters"]]
    return list[choice], define_key(f"Those of `{name}`.", model["reversed_parameters"])


ReversedParameters: Any = create_section(
    "ReversedParameters", CATALOG["lba"], _define_reversed_parameters
)


class PlantedEdge(ConfigModel):
    regions: UniqueList[Text] = define_key("The edge's two regions.", min_length=2, max_length=2)
    measure: str = define_key("A score or a covariate.", DEFAULT_TASK.primary_score_name)
    r: float = define_key("Their correlation in the population.", 0.6, ge=-1, le=1)


class MatrixSimulation(ConfigModel):
    regions: Network = define_key("The regions of each matrix.", "hippocampus_default_mode")
    planted: list[PlantedEdge] = define_key("The edges that correlate with a measure.", [])


class ConnectivityConfig(BoldConfig, ScanConfig):
    simulate: MatrixSimulation | None = define_key("Simulate matrices instead of `files`.", None)
    networks: Networks = define_key(
        "Sets of regions by name, each a family of tests; or a list of shipped ones.",
        {"all": ["*"]},
    )
    measures: UniqueList[Text] = define_key("Scores or covariates, besides the primary score.", [])
    covariates: UniqueList[Text] = define_key("Columns that Pearson's r is made partial on.", [])
    against_ldi: ReversedParameters = define_key("Parameters that `aligned` tests reverse.", {})
    permutations: int = define_key("For family-wise p-values; 0 omits them.", 5000, ge=0, le=10**5)

    @model_validator(mode="after")
    def _check_dependent_keys(self) -> Self:
        if problems := list(self._find_problems()):
            raise ValueError(" ".join(problems))
        return self

    def _find_problems(self) -> Iterator[str]:
        if (self.files is None) == (self.simulate is None):
            yield "give either `files` or `simulate`."
        if self.simulate and self.kind != "matrices":
            yield "`simulate` generates matrices, so omit `kind`."
        for kind, key in {"conn": "subjects", "bold": "atlases"}.items():
            if (self.kind == kind) != (getattr(self, key) is not None):
                yield f"`kind: {kind}` and `{key}` go together."
        if self.kind != "conn" and self.files and "{participant}" not in self.files:
            yield '`files` must contain the field for the id, as in "rsfc/{participant}.tsv".'
        paths = " ".join(f"{atlas.image} {atlas.labels}" for atlas in self.atlases or [])
        for field in dict.fromkeys(re.findall(r"\{.*?\}", paths)):
            if field not in ("{participant}", "{session}") or field not in (self.files or ""):
                yield f"{field} in `atlases` is not `files`' {{participant}} or {{session}}."
        if self.low_pass and self.low_pass <= (self.high_pass or 0):
            yield "`low_pass` is the upper edge of the passband, so it must be above `high_pass`."
