"""Analyse a study's scores or per-participant parameters with a formula over its design."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import pandas as pd

from recogflow.config.experiments import DEFAULT_TEST, TermTest
from recogflow.config.formulas import parse_formula
from recogflow.design.cells import name_factor_columns, score_cells
from recogflow.design.default_formula import create_default_formula
from recogflow.design.matrices import Design
from recogflow.design.variables import bind_formula, center_covariates, check_estimability
from recogflow.errors import InputError, format_values, prefix_input_errors
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.io.tables import Columns
from recogflow.measures import Measure
from recogflow.scoring.study import StudyData
from recogflow.scoring.trial_levels import (
    LURE_BIN,
    SHARED,
    Factor,
    tabulate_factors,
)
from recogflow.stats import analysis_columns as columns
from recogflow.stats.effects import OutcomeFit, Row
from recogflow.stats.ranks import adjust_p_values


@dataclass(frozen=True)
class ParameterOutcome:
    """A ``model``'s ``measure``, with its converged ``values`` by participant and session."""

    model: str
    measure: Measure
    values: pd.Series


@dataclass(frozen=True)
class ScoreAnalysis:
    """The tables of `analysis_columns`, and the formula's ``factors`` as in factors.tsv."""

    summary: pd.DataFrame
    terms: pd.DataFrame
    means: pd.DataFrame
    contrasts: pd.DataFrame
    slopes: pd.DataFrame
    scores: pd.DataFrame
    factors: pd.DataFrame


def analyze_study(
    study: StudyData,
    formula: str | None = None,
    outcomes: Sequence[str] | None = None,
    parameters: Mapping[str, ParameterOutcome] | None = None,
    test: TermTest = DEFAULT_TEST,
) -> ScoreAnalysis:
    """Test each term of ``formula``, and estimate its means, contrasts and slopes.

    Parameters
    ----------
    formula
        None selects the default analysis, which skips an outcome that it cannot estimate.
    outcomes
        Names of scores, or keys of ``parameters``. By default, `list_default_outcomes`.
    test
        The test of a term with several degrees of freedom.

    Raises
    ------
    InputError
        If ``formula`` is invalid, has an unknown name or an empty cell, or is rank-deficient.
    """
    is_declared, parameters = formula is not None, parameters or {}
    formula = create_default_formula(study) if formula is None else formula
    outcomes = list(dict.fromkeys(outcomes or list_default_outcomes(study)))
    measures = study.task.outcomes | {name: p.measure for name, p in parameters.items()}
    if unknown := [name for name in outcomes if name not in measures]:
        known = format_values(measures, 50)
        raise InputError(f"there is no outcome {format_values(unknown)}. The names are {known}.")
    design, covariates = bind_formula(parse_formula(formula), study.factors, study.participants)
    cells = score_cells(study, [name for name in design.factors if name in study.factors])
    rows: dict[str, list[Row]] = defaultdict(list)
    included_count = study.participants["excluded"].eq("").sum()
    for name in outcomes:
        parameter, measure = parameters.get(name), measures[name]
        summary = {"outcome": name, "label": measure.label, "unit": measure.unit}
        summary |= {"model": parameter.model if parameter else "", "formula": formula}
        counts: Row = {"n": 0, "n_incomplete": 0, "n_left_out": 0, "is_declared": is_declared}
        try:
            if not (is_declared or design.terms):
                has_factors = bool(set(study.factors) - {LURE_BIN})
                raise InputError(
                    f"the study has {'too many' if has_factors else 'no'} factors to cross."
                )
            values = _average_fits(study, design, parameter.values) if parameter else cells[name]
            outcome_rows, counts_update = _analyze_outcome(design, covariates, values, test)
        except InputError as error:
            if is_declared:
                raise InputError(f"outcome {name}: {error}") from None
            counts["skipped"] = str(error)
        else:
            counts |= counts_update | {"n_left_out": included_count - counts_update["n"]}
            for key, part in outcome_rows.items():
                rows[key] += [{"outcome": name} | row for row in part]
        rows["summary"].append(summary | counts)

    names = name_factor_columns([*design.factors, *design.centers], columns.RESERVED_COLUMNS)
    factors = {names[name]: str for name in design.factors}
    variables = factors | {names[name]: float for name in design.centers}
    score_columns = {"outcome": str, "participant": str} | variables | columns.SCORE_COLUMNS
    return ScoreAnalysis(
        _build_table(rows["summary"], columns.SUMMARY_COLUMNS),
        _build_table(rows["terms"], columns.TERM_COLUMNS, ["term"]),
        _build_table(rows["means"], {"outcome": str} | factors | columns.MEAN_COLUMNS),
        _build_table(rows["contrasts"], columns.CONTRAST_COLUMNS, ["outcome", "family"]),
        _build_table(rows["slopes"], columns.SLOPE_COLUMNS, ["outcome", "family"]),
        _build_table(rows["scores"], score_columns),
        tabulate_factors(design.factors),
    )


def list_default_outcomes(study: StudyData) -> list[str]:
    """List the task's corrected rates, or only its primary score if that is not one of them."""
    names, primary = [r.name for r in study.task.corrected_rates], study.task.primary_score_name
    return names if primary in names else [primary]


def check_analysis(
    study: StudyData, formula: str, outcomes: Sequence[str] | None, has_parameters: bool
) -> None:
    """Raise the `InputError` that `analyze_study` would, as far as that needs no model's fits."""
    design, covariates = bind_formula(parse_formula(formula), study.factors, study.participants)
    cells = score_cells(study, [name for name in design.factors if name in study.factors])
    check_estimability(design, _join_variables(covariates, cells["n_trials"])[0])
    if has_parameters:
        _tabulate_fit_levels(study, design)
    for name in (name for name in outcomes or list_default_outcomes(study) if name in cells):
        with prefix_input_errors(f"outcome {name}: "):
            _prepare_outcome(design, covariates, cells[name])


def _tabulate_fit_levels(study: StudyData, design: Design) -> pd.DataFrame:
    """Return each fitted session's level of each factor. A factor must not vary within one."""
    kept = study.trials[study.trials["excluded"] == ""]
    names = [name for name in design.factors if name in study.factors]
    levels = study.trial_levels.loc[kept.index, names]
    sessions = levels.mask(levels.isin(["", SHARED])).groupby(
        [kept[c] for c in SESSION_KEY_COLUMNS]
    )
    for name in (name for name in names if sessions[name].nunique().max() > 1):
        hint = f" To fit each level separately, set `columns: {{session: {name}}}`."
        raise InputError(
            "a model is fitted to each participant and session, which does not separate the "
            f"levels of {name!r}. Remove it from `formula`, or analyse only scores."
            + hint
            * (not study.factors[name].shared_stimuli)
        )
    return sessions.first().fillna("")


def _average_fits(study: StudyData, design: Design, values: pd.Series) -> pd.Series:
    """Index a parameter by participant and level, averaging the sessions of one cell."""
    levels = _tabulate_fit_levels(study, design)
    keys = [levels.index.get_level_values("participant"), *(levels[name] for name in levels)]
    return values.reindex(levels.index).groupby(keys, sort=False).mean()


def _join_variables(covariates: pd.DataFrame, values: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Return the variables and the values of the rows that have all of them."""
    table = values.index.to_frame(index=False)
    is_complete = table.ne("").all(axis=1) & table["participant"].isin(covariates.index)
    is_complete &= values.notna().to_numpy()
    table = table[is_complete].join(covariates, "participant")
    return table, values.reset_index(drop=True)[is_complete]


def _prepare_outcome(
    design: Design, covariates: pd.DataFrame, values: pd.Series
) -> tuple[Design, pd.DataFrame, pd.Series]:
    """Select the complete rows, and remove each factor over which ``values`` cannot vary."""
    all_rows = _join_variables(covariates, values.fillna(0))[0]
    table, values = _join_variables(covariates, values)
    if table.empty and not all_rows.empty:
        raise InputError("no participant has a value. Remove it from `outcomes`.")
    for factor in [factor for factor in design.factors.values() if factor.is_within]:
        # Shared trials give copies of one value, which missing cells would turn into an effect.
        others = ["participant", *(name for name in design.factors if name != factor.name)]
        groups = values.groupby([table[name] for name in others])
        if groups.size().max() > 1 and (groups.max() - groups.min()).max() < 1e-12:
            is_first = groups.cumcount() == 0
            table, values = table[is_first], values[is_first]
            design = design.remove_factors([factor.name])
    design = center_covariates(design, table)
    try:
        check_estimability(design, table)
    except InputError as error:
        check_estimability(design, all_rows)
        raise InputError(f"among the participants for whom it is defined, {error}") from None
    return design, table, values


def _analyze_outcome(
    full_design: Design, covariates: pd.DataFrame, values: pd.Series, test: TermTest
) -> tuple[dict[str, list[Row]], Row]:
    """Return the rows of each table, and the counts of summary.tsv."""
    design, table, values = _prepare_outcome(full_design, covariates, values)
    fit = OutcomeFit(design, table, values.to_numpy(float))
    tests = {row["term"]: row for row in fit.iterate_terms(test)}
    constant = [name for name in full_design.factors if name not in design.factors]
    terms = [
        tests.get(label := ":".join(term))
        or {
            "term": label,
            "df_term": len(full_design.get_term_weights(term)),
            "n": fit.participant_count,
            "note": f"the outcome is the same at every level of {' and '.join(constant)}",
        }
        for term in full_design.terms
    ]
    names = name_factor_columns([*design.factors, *design.centers], columns.RESERVED_COLUMNS)
    scores = table[["participant", *names]].rename(columns=names).assign(value=values)
    rows = {"terms": terms, "means": [*fit.iterate_means()], "scores": scores.to_dict("records")}
    rows |= {"contrasts": [*fit.iterate_contrasts()], "slopes": [*fit.iterate_slopes()]}
    incomplete_count = table["participant"].value_counts().lt(_count_cells(design.factors)).sum()
    counts = {"n": fit.participant_count, "n_incomplete": incomplete_count}
    return rows, counts | {"residual_sd": fit.residual_sd}


def _count_cells(factors: Mapping[str, Factor]) -> int:
    return prod(len(factor.levels) for factor in factors.values() if factor.is_within)


def _build_table(rows: list[Row], schema: Columns, family: Sequence[str] = ()) -> pd.DataFrame:
    """Build a table, with Holm's correction among the tests that agree in ``family``."""
    table = pd.DataFrame(rows, columns=list(schema))
    table = table.fillna({name: "" for name, kind in schema.items() if kind is str}).astype(schema)
    if family and len(table):
        table["p_adjusted"] = adjust_p_values(table, *family)["p_holm"]
    return table
