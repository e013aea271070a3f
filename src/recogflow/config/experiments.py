"""The keys that declare the analyses of an experiment."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from recogflow.config.base import ConfigModel, Name, Text, UniqueList, define_key, reject_duplicates
from recogflow.config.catalog import CATALOG
from recogflow.config.formulas import parse_formula
from recogflow.errors import InputError, format_values
from recogflow.tasks import TaskSpec

# The name of the analysis that a study gets if it declares none.
DEFAULT_ANALYSIS = "default"


def _validate_formula(text: str) -> str:
    return parse_formula(text).text


type TermTest = Literal["htz", "anova_type"]
DEFAULT_TEST: TermTest = "anova_type"
type FormulaText = Annotated[str, AfterValidator(_validate_formula)]


class ScoreAnalysisConfig(ConfigModel):
    name: Name = define_key("Its directory under the study's `analyses/`.")
    formula: FormulaText = define_key("Factors and covariates, as in `~ group * session + age`.")
    outcomes: Annotated[UniqueList[Text], Field(min_length=1)] | None = define_key(
        "Scores, or parameters such as `stimulus_ndt`. By default, the task's main scores.", None
    )
    test: TermTest = define_key("The test of a term with several df.", DEFAULT_TEST)


def reject_duplicate_names(entries: list[Any]) -> list[Any]:
    """Return ``entries``, or raise a ValueError if two have the same ``name``."""
    # Names that differ only in case would share a directory on macOS.
    reject_duplicates([entry.name.lower() for entry in entries])
    return entries


type ScoreAnalyses = Annotated[list[ScoreAnalysisConfig], AfterValidator(reject_duplicate_names)]


def resolve_parameter(outcome: str, models: Sequence[str], task: TaskSpec) -> list[str]:
    """Return the model and the parameter that ``outcome`` names.

    It is ``<model>_<parameter>``, as in participants.tsv, or a parameter of only one of ``models``.
    """
    names = {f"{m}_{p}": [m, p] for m in models for p in CATALOG["lba"][m]["measures"][task.name]}
    matches = [name for name, (_, parameter) in names.items() if outcome in (name, parameter)]
    if len(matches) > 1:
        raise InputError(f"several models have {outcome!r}; write {' or '.join(matches)}.")
    if not matches:
        raise InputError(
            f"there is no outcome {outcome!r}. The scores are {format_values(task.outcomes, 50)}. "
            f"The parameters of the study's `models` are {format_values(names, 80) or 'absent'}."
        )
    return names[matches[0]]
