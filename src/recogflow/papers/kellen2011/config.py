"""The config keys that reproduce Kellen & Klauer (2011)."""

from typing import Literal

from recogflow.config.base import ConfigModel, Label, UniqueList, define_key

CONDITIONS = ("Item", "Pair", "Sentence", "Compound")
MODEL_NAMES = ("EVSDT", "UVSDT", "DPSDT", "MSDT", "1HTM", "2HTM")


class RankingSimulation(ConfigModel):
    people: int = define_key("The number of participants in each condition.", 40, ge=3, le=1000)
    conditions: UniqueList[Literal[CONDITIONS]] = define_key(  # type: ignore[valid-type]
        "The conditions to simulate.", list(CONDITIONS), min_length=1
    )


class KellenConfig(ConfigModel):
    individuals: str | None = define_key(
        "The study of individuals. By default, `pooled` or the first with `reproduces`.", None
    )
    pooled: str | None = define_key("The study of pooled counts. By default, the same one.", None)
    condition: Label | None = define_key("The condition in Figure 4. By default, the first.", None)
