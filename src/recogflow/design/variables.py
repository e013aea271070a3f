"""Bind a formula's names to a study's factors and covariates, and check that it is estimable."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from recogflow.config.formulas import CATEGORICAL_TRANSFORMS, NUMERIC_TRANSFORMS, Formula, Variable
from recogflow.design.matrices import Coding, Design, format_levels
from recogflow.errors import InputError, format_values
from recogflow.io.covariates import SUSPECT_SUFFIX, list_suspected_codes
from recogflow.io.levels import resolve_levels
from recogflow.io.sheet import normalize_header
from recogflow.scoring.groups import MAX_GROUP_COUNT
from recogflow.scoring.trial_levels import Factor, get_level_sort_key

TRANSFORMS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "center": lambda values: values - values.mean(),
    "scale": lambda values: (values - values.mean()) / (values.std() or 1),
    "square": lambda values: (values - values.mean()) ** 2,
}


def bind_formula(
    formula: Formula,
    factors: Mapping[str, Factor],
    participants: pd.DataFrame,
    coding: Coding = "sum",
) -> tuple[Design, pd.DataFrame]:
    """Look up each name of ``formula`` in ``factors``, then in the columns of people.tsv.

    Returns
    -------
    design
        With each covariate centered on the mean of ``values``.
    values
        The transformed covariates, and the factors that are not in ``factors``, of the included
        participants who have all of them, indexed by participant.
    """
    people = participants[participants["excluded"] == ""].set_index("participant")
    people = people.drop(columns=["excluded", "source"], errors="ignore")
    columns = [c for c in people if not c.endswith(SUSPECT_SUFFIX)]
    known = [*factors, *(c for c in columns if people[c].replace("", None).nunique() > 1)]
    by_key = {normalize_header(name): name for name in reversed(known)}
    bound, design_factors, values = {}, {}, pd.DataFrame(index=people.index)
    for variable in formula.variables:
        name = (
            variable.name if variable.name in known else by_key.get(normalize_header(variable.name))
        )
        if name is None:
            raise InputError(
                f"{variable.name!r} is no factor or covariate with two or more values. Those are "
                f"{format_values(dict.fromkeys(known), 30) or 'absent'}. For a column of the "
                f"trials or a path variable, set `factors: {{{variable.name}: {{}}}}`."
            )
        bound[variable] = Variable(name, variable.transform)
        is_numeric = name not in factors and people[name].dtype.kind in "if"
        if variable.transform in NUMERIC_TRANSFORMS and not is_numeric:
            raise InputError(f"{variable.label} needs a numeric covariate. Use {name!r} alone.")
        if name in factors:
            design_factors[name] = factors[name]
            continue
        if errors := list_suspected_codes(participants, name):
            raise InputError(*errors)
        if is_numeric and variable.transform not in CATEGORICAL_TRANSFORMS:
            values[bound[variable].label] = people[name].astype(float)
        else:
            design_factors[name], values[name] = _create_factor(people[name])
    values = values.dropna()
    for variable in {v for v in bound.values() if v.transform in NUMERIC_TRANSFORMS}:
        with np.errstate(all="ignore"):
            values[variable.label] = TRANSFORMS[variable.transform](values[variable.label])
        if len(invalid := values.index[~np.isfinite(values[variable.label])]):
            raise InputError(
                f"{variable.label} is undefined for the participants {format_values(invalid)}. "
                "Correct their values, or remove the transform."
            )
    labels = (tuple(dict.fromkeys(bound[v].label for v in term)) for term in formula.terms)
    centers = {name: values[name].mean() for name in values if name not in design_factors}
    return Design(tuple(dict.fromkeys(labels)), design_factors, centers, coding), values


def _create_factor(values: pd.Series) -> tuple[Factor, pd.Series]:
    """Create a between-participant factor from an undeclared column. A missing level is NaN."""
    name, errors = str(values.name), list[str]()
    labels = values.convert_dtypes().astype("string").fillna("").astype(str)
    location = f"participants, column {name!r}"
    labels = resolve_levels(labels, name, {"levels": [], "merges_case": False}, location, errors)
    levels = sorted(set(labels) - {""}, key=get_level_sort_key)
    if not 2 <= len(levels) <= MAX_GROUP_COUNT:
        errors.append(
            f"{location}: a factor needs 2 to {MAX_GROUP_COUNT} levels, and it has {len(levels)}. "
            f"If it holds numbers, set `column_types: {{{name}: number}}`."
        )
    if errors:
        raise InputError(*errors)
    return Factor(name, tuple(levels)), labels.mask(labels == "")


def center_covariates(design: Design, table: pd.DataFrame) -> Design:
    """Center each covariate on its mean over the participants of ``table``, each counted once."""
    people = table.drop_duplicates("participant")
    return replace(design, centers={name: people[name].mean() for name in design.centers})


def check_estimability(design: Design, table: pd.DataFrame) -> None:
    """Raise an `InputError` if the rows of ``table`` leave a term's cell empty, or alias a term."""
    if table.empty:
        raise InputError("no participant has all of the formula's variables.")
    for term in design.terms:
        names = [name for name in term if name in design.factors]
        observed = set(table[names].drop_duplicates().itertuples(index=False, name=None))
        cells = [c for c in design.list_cells(names) if c and tuple(c.values()) not in observed]
        if cells:
            raise InputError(
                f"no participant is in the cell {format_values(map(format_levels, cells))}. "
                f"Remove {':'.join(term)} from `formula`, or an unused level from `levels`."
            )
    matrix = design.build_matrix(table)
    norms = np.linalg.norm(matrix, axis=0)
    # The diagonal of R is each column's distance from the span of the columns before it.
    distances = np.abs(np.linalg.qr(matrix / np.where(norms > 0, norms, 1), mode="r").diagonal())
    distances = np.pad(distances, (0, len(norms) - len(distances)))
    if (is_aliased := distances < 1e-7).any():
        term = design.column_blocks[is_aliased.argmax()].term
        raise InputError(
            f"the design is rank-deficient: the term {':'.join(term)} is constant, or is "
            "determined by the terms before it. Remove it or one of them from `formula`."
        )
