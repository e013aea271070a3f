"""The config keys that reproduce Banavar et al. (2024)."""

from typing import Any, Literal

from recogflow.config.base import ConfigModel, UniqueList, define_key
from recogflow.config.catalog import create_section
from recogflow.tasks import OLD_SIMILAR_NEW

type Experiment = Literal["e1", "e2", "e3", "e4", "e5", "e6", "e7a", "e7b"]

TrialCounts: Any = create_section(
    "TrialCounts",
    OLD_SIMILAR_NEW.correct_responses,
    lambda stimulus, _: (int, define_key(f"The number of `{stimulus}` trials.", ge=1, le=5000)),
)


class MstSimulation(ConfigModel):
    like: Experiment = define_key("The experiment that the participants resemble.", "e1")
    people: int | None = define_key("By default, as many as in it.", None, ge=1, le=10_000)
    trials: TrialCounts | None = define_key("Trials of each type. By default, as in it.", None)
    retest_of: str | None = define_key("A simulated study whose participants return.", None)


class ConnectivityFigureConfig(ConfigModel):
    study: str = define_key("A study with `connectivity`.")
    correlations: str = define_key("The network of Figures 10-12 and Table 8.", "hippocampus")
    differences: str = define_key("The network of Figures 13-16.", "hippocampus_default_mode")


class BanavarConfig(ConfigModel):
    model: str = define_key("The LBA model whose parameters are shown.", "paper")
    studies: UniqueList[str] = define_key("The studies of Tables 1-5 and Figures 1 and 3.", [])
    samples: UniqueList[str] = define_key("The studies or pools of Figures 2 and 7.", [])
    correlations: UniqueList[str] = define_key("Those of Figures 4, 5 and 6.", [], max_length=3)
    lifespan: UniqueList[str] = define_key("Those of Figure 8 and Tables 6 and 7.", [])
    groups: UniqueList[str] = define_key(
        "The groups of Tables 6 and 7.", ["younger", "older"], min_length=2, max_length=2
    )
    retest: str | None = define_key("The retest of Figure 9.", None)
    connectivity: ConnectivityFigureConfig | None = define_key("Figures 10-16, Table 8.", None)
