"""The keys that say what the values of a user's table mean, in MST and ranking studies alike."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, Field, model_validator

from recogflow.config.base import (
    ConfigModel,
    Label,
    MappingKey,
    Text,
    UniqueList,
    define_key,
    replace_message,
)

type Levels = Annotated[UniqueList[Annotated[Label, AfterValidator(str)]], Field(min_length=1)]
type MissingCodes = Annotated[
    list[str | int | float], replace_message('give a list of codes, as in [999, "refused"] or [].')
]
type SummaryRowAction = Literal["stop", "drop", "keep"]


class LevelRules(TypedDict):
    """A factor's declared ``levels``, if any, and whether labels are merged whatever their case."""

    levels: list[str]
    merges_case: bool


class FactorConfig(ConfigModel):
    levels: Levels = define_key("Every value that it may have. Two may differ only in case.")


class TrialFactorConfig(ConfigModel):
    column: Text | None = define_key(
        "A column of the trials or participants, or a path variable. By default, its name.", None
    )
    levels: Levels | None = define_key(
        "Every level in order, the reference first. Two may differ only in case.", None
    )
    shared: list[Label] = define_key(
        "Labels or globs of trials that belong to every level, as an empty cell does.", []
    )

    @model_validator(mode="after")
    def _check_shared_labels(self) -> Self:
        if both := set(map(str, self.shared)) & set(self.levels or []):
            raise ValueError(f"{min(both)!r} is in both `levels` and `shared`; keep one.")
        return self


type Factors = dict[MappingKey, TrialFactorConfig]
type MissingValues = dict[MappingKey, MissingCodes]


def get_level_rules(
    factors: Mapping[Any, FactorConfig | TrialFactorConfig],
    allow: Sequence[str],
    *names: str | None,
) -> LevelRules:
    """Return the rules of the first of ``names`` that is in ``factors``, whatever its case."""
    by_name = {name.casefold(): factor for name, factor in factors.items()}
    declared = (by_name[key] for name in names if (key := (name or "").casefold()) in by_name)
    levels = next((list(map(str, factor.levels or [])) for factor in declared), [])
    return LevelRules(levels=levels, merges_case="level_case" in allow)
