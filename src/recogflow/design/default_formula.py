"""The formula of an analysis or a hierarchical model that declares none."""

from recogflow.config.formulas import MAX_TERM_COUNT, quote_name
from recogflow.scoring.study import StudyData
from recogflow.scoring.trial_levels import GROUP, LURE_BIN, SESSION


def create_default_formula(study: StudyData) -> str:
    """Cross the declared factors, group and session. One that renames another is omitted."""
    names: list[str] = []
    for name, factor in study.factors.items():
        if name != LURE_BIN and (factor.is_declared or name in (GROUP, SESSION)):
            levels = study.trial_levels
            if factor.is_declared or not any(levels[name].equals(levels[n]) for n in names):
                names.append(name)
    is_feasible = 0 < 2 ** len(names) - 1 <= MAX_TERM_COUNT
    return "~ " + (" * ".join(map(quote_name, names)) if is_feasible else "1")
