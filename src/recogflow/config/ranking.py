"""The keys of ranking studies, and of planned designs."""

from typing import Annotated, Any, Literal

from pydantic import Field

from recogflow.config.base import ConfigModel, Name, StudyConfig, Text, define_key
from recogflow.config.catalog import create_model_sections, create_section
from recogflow.config.choices import RANKING_CHECKS
from recogflow.config.tables import FactorConfig, MissingValues, SummaryRowAction

type AlternativeCount = Annotated[int, Field(ge=3, le=8)]
type ChoiceCount = Annotated[int, Field(ge=1, le=8)]

_ALTERNATIVES = "The number of items shown on a trial, one of them studied."
_CHOICES = "The number of ranks that are modelled. Later ranks are pooled."
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
RANK_ROLES = [f"{ordinal}_correct" for ordinal in _ORDINALS]
SINGLE_ROLES = ["single_correct", "single_wrong"]
OUTCOME_ROLES = [*RANK_ROLES, "both_wrong", "all_wrong", *SINGLE_ROLES]
COLUMN_ROLES = ["participant", "condition", "n_alternatives", "n_choices", "rank", "count"]
COLUMN_ROLES += [*OUTCOME_ROLES, "group"]


def _define_range(name: str, entry: dict[str, Any]) -> tuple[Any, Any]:
    bound: Any = Annotated[float, Field(ge=entry["lower"], le=entry["upper"])]
    description = f"The lowest and highest true `{name}`."
    return list[bound], define_key(description, entry["default"], min_length=2, max_length=2)


ParameterRanges: Any = create_model_sections("ranking", "ranges", _define_range)
CountColumns: Any = create_section(
    "CountColumns",
    dict.fromkeys(COLUMN_ROLES),
    lambda role, _: (
        str if role == "participant" else str | None,
        define_key(f"The column that holds `{role}`.", None),
    ),
)


class RankingStudyConfig(StudyConfig):
    """Every key that a ranking study's counts depend on."""

    counts: Text | None = define_key("A table with a row a participant, a rank or a trial.", None)
    alternatives: AlternativeCount | None = define_key(_ALTERNATIVES, None)
    choices: ChoiceCount | None = define_key(_CHOICES, None)
    columns: CountColumns = define_key(
        "The file's own names for its columns. A null says that no column has the role.", {}
    )
    first_rank: Literal[0, 1] = define_key("The value of `rank` for a first choice.", 1)
    reversed_ranks: bool | None = define_key(
        "Whether a first choice has the highest `rank`, and the last has `first_rank`.", None
    )
    missing_values: MissingValues = define_key(
        "Columns, each with its codes for no value. `[]`: all are real.", {}
    )
    summary_rows: SummaryRowAction = define_key(
        "What to do with a row that looks like a total or a mean of others.", "stop"
    )
    factors: dict[Literal["condition"], FactorConfig] = define_key(
        "The levels of `condition`, in the order of the results.", {}
    )
    allow: list[Literal[*RANKING_CHECKS]] = define_key(  # type: ignore[valid-type]
        "Checks to skip, because the data are known to be right. Each error names its check.", []
    )


class PlanConfig(ConfigModel):
    name: Name = define_key("Its directory under `planning/`.")
    alternatives: AlternativeCount = define_key(_ALTERNATIVES, 4)
    choices: ChoiceCount = define_key(_CHOICES, 2)
    trials: int = define_key("Ranking trials for each participant.", ge=1, le=10**6)
    single_trials: int = define_key("Single-choice trials for each.", 0, ge=0, le=10**6)
    people: int = define_key("Participants over whom each criterion is summed.", 1, ge=1, le=1000)
    repeats: int = define_key("Studies simulated from each model.", 1000, ge=1, le=10**5)
    parameters: ParameterRanges = define_key("The ranges of the uniform true parameters.", {})
