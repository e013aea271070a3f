"""The keys that say which participants are analysed together."""

from typing import Annotated, Self

from pydantic import model_validator

from recogflow.config.base import ConfigModel, Label, Name, Text, define_key, replace_message


class GroupConfig(ConfigModel):
    column: str | None = define_key("The participants file's column that names each group.", None)
    age_cut: float | None = define_key("Below this age is `younger`, the rest `older`.", None, gt=0)

    @model_validator(mode="after")
    def _check_single_rule(self) -> Self:
        if self.column is not None and self.age_cut is not None:
            raise ValueError("give either column or age_cut, not both.")
        return self


class SessionReference(ConfigModel):
    study: str = define_key("The name of a study under `mst`.")
    session: Label = define_key("One of its sessions.")


type VisitReference = Annotated[
    str | SessionReference,
    replace_message(
        "give a study's name, or {study: NAME, session: LABEL} for one of its sessions."
    ),
]


class CombinationConfig(ConfigModel):
    name: Name = define_key("Its directory under the results.")
    label: Text | None = define_key("Its name in figures and tables. By default, `name`.", None)


class PoolConfig(CombinationConfig):
    studies: list[VisitReference] = define_key("Studies, or one session of each.", min_length=2)


class RetestConfig(CombinationConfig):
    first: VisitReference = define_key("The first visit: a study, or one of its sessions.")
    second: VisitReference = define_key("The second visit.")
    note: str = define_key("A sentence for the captions, such as what lay between the visits.", "")
