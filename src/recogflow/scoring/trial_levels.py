"""Resolve a study's `Factor`s, and the level of each factor that each trial belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.config.tables import LevelRules, TrialFactorConfig, get_level_rules
from recogflow.errors import InputError, format_values, format_yaml
from recogflow.io.levels import get_session_sort_key, normalize_level, resolve_levels
from recogflow.io.mst.columns import TRIAL_REASONS
from recogflow.io.mst.rows import INPUT_PREFIX
from recogflow.io.sheet import MISSING_VALUES, normalize_header
from recogflow.scoring.groups import YOUNGER, assign_groups
from recogflow.scoring.label_columns import match_cells

# The level of a trial that belongs to every level. That of a trial that belongs to none is "".
SHARED = "(shared)"
GROUP, SESSION, LURE_BIN = "group", "session", "lure_bin"


@dataclass(frozen=True)
class Factor:
    """A categorical variable of a study's design.

    Attributes
    ----------
    levels
        In order, with the reference first. A declared level may have no participant.
    is_within
        Whether any participant has several levels.
    shared_stimuli
        The stimulus types whose trials are all `SHARED`, and so cannot inform its effect.
    is_declared
        Whether the config's ``factors`` names it.
    is_counterbalanced
        Whether most items occur at several levels. None if the items are unknown.
    """

    name: str
    levels: tuple[str, ...]
    is_within: bool = False
    shared_stimuli: tuple[str, ...] = ()
    is_declared: bool = False
    is_counterbalanced: bool | None = None


def resolve_factors(
    trials: pd.DataFrame, participants: pd.DataFrame, config: IngestConfig
) -> tuple[dict[str, Factor], pd.DataFrame]:
    """Resolve the declared factors, and group, session and lure_bin, if they have several levels.

    Parameters
    ----------
    trials, participants
        The results of `clean_trials` and `exclude_participants`.

    Returns
    -------
    factors
        By name, the declared ones first.
    trial_levels
        The index of ``trials``, and for each factor a level, `SHARED` or "". All trials of a
        participant have their level of a between-participant factor. Only the test trials of
        included sessions have levels, whether or not they are kept.
    """
    is_included = trials["participant"].isin(
        participants.loc[participants["excluded"] == "", "participant"]
    )
    tests = trials[is_included & trials["excluded"].isin(["", *TRIAL_REASONS])]
    names = {n: n.casefold() if n.casefold() in (GROUP, SESSION) else n for n in config.factors}
    declared = {names[name]: factor for name, factor in config.factors.items()}
    errors: list[str] = []
    factors, columns = {}, {}
    for name in dict.fromkeys([*declared, GROUP, SESSION, LURE_BIN]):
        keys = declared.get(name, TrialFactorConfig.parse_keys({}))
        rules = get_level_rules(config.factors, config.allow, name)
        if not keys.column:
            rules = {GROUP: config.group_levels, SESSION: config.session_levels}.get(name, rules)
        labels = _read_labels(name, keys, rules, tests, participants, config, errors)
        if labels is None:
            continue
        own = labels[~labels.isin(["", SHARED])]
        levels = rules["levels"] or sorted(own.unique(), key=get_level_sort_key)
        if name == LURE_BIN and not keys.column:
            levels = rules["levels"] or sorted(levels, key=float)
        if len(levels) < 2:
            continue
        by_participant = own.groupby(tests["participant"])
        is_within = bool(by_participant.nunique().max() > 1)
        if not is_within and name != LURE_BIN:
            labels = tests["participant"].map(by_participant.first()).fillna("")
        is_shared = labels.eq(SHARED).groupby(tests["stimulus"]).all()
        shared_stimuli = tuple(s for s in config.task_spec.stimuli if is_shared.get(s, False))
        is_counterbalanced = _assess_counterbalancing(own, tests)
        factors[name] = Factor(
            name, tuple(levels), is_within, shared_stimuli, name in declared, is_counterbalanced
        )
        columns[name] = labels.astype(str).reindex(trials.index, fill_value="")
    if errors:
        raise InputError(f"The study '{config.name}' has problems:", *errors)
    return factors, pd.DataFrame(columns, trials.index)


def fill_groups(
    participants: pd.DataFrame,
    trials: pd.DataFrame,
    factors: Mapping[str, Factor],
    trial_levels: pd.DataFrame,
) -> pd.DataFrame:
    """Fill an empty ``group`` column from the between-participant factor of that name."""
    if GROUP not in factors or factors[GROUP].is_within or participants[GROUP].ne("").any():
        return participants
    levels = trial_levels[GROUP].replace("", None).groupby(trials["participant"]).first()
    return participants.assign(group=participants["participant"].map(levels).fillna("").astype(str))


def _read_labels(
    name: str,
    keys: TrialFactorConfig,
    rules: LevelRules,
    tests: pd.DataFrame,
    participants: pd.DataFrame,
    config: IngestConfig,
    errors: list[str],
) -> pd.Series | None:
    """Return each test trial's level, from its role, its own cells or its participant's row."""
    column = keys.column or name
    key, people = normalize_header(column), participants.set_index("participant")
    inputs = tests.columns[tests.columns.str.startswith(INPUT_PREFIX)]
    matches = [c for c in inputs if normalize_header(c.removeprefix(INPUT_PREFIX)) == key]
    if name == GROUP and not keys.column:
        groups = assign_groups(participants, config.groups, config.name, rules)
        # An undeclared trial column of this name that varies within a participant groups items.
        is_between = bool(matches) and tests.groupby("participant")[matches[0]].nunique().max() == 1
        has_column = is_between or (matches and GROUP in map(str.casefold, config.factors))
        if groups.ne("").any() or not has_column:
            return tests["participant"].map(groups.set_axis(people.index))
    covariates = {normalize_header(c): c for c in people.columns.drop("excluded")}
    if key in map(normalize_header, (SESSION, config.columns.session or SESSION)):
        cells = tests[SESSION]
    elif key in map(normalize_header, (LURE_BIN, config.columns.lure_bin or LURE_BIN)):
        bins = tests[LURE_BIN].map("{:g}".format, na_action="ignore").astype(object).fillna("")
        location = f"trials, column {column!r}"
        bins = resolve_levels(bins.set_axis(tests["participant"]), name, rules, location, errors)
        return bins.set_axis(tests.index).where(tests["stimulus"] == "lure", SHARED)
    elif key in covariates and people[covariates[key]].replace("", None).notna().any():
        values = people[covariates[key]].convert_dtypes().astype("string").fillna("")
        values = values[people["excluded"] == ""].astype(str)
        location = f"{config.participants or 'participants'}, column {column!r}"
        return tests["participant"].map(resolve_levels(values, name, rules, location, errors))
    elif matches:
        # Files may spell one header differently, and each fills its own rows.
        cells = tests[matches[0]]
        for match in matches[1:]:
            cells = cells.fillna(tests[match])
    elif key in ("run", "stimulus"):
        cells = tests[key]
    else:
        known = [*inputs.str.removeprefix(INPUT_PREFIX), *covariates.values()]
        errors.append(
            f"factors: there is no factor '{name}', since no column is named {column!r}. Set "
            f"`factors: {{{name}: {{column: NAME}}}}` to one of {format_values(known, 40)}."
        )
        return None
    if name == SESSION and not keys.column and not keys.shared:
        return cells
    return _resolve_cells(cells, name, keys, rules, tests, errors)


def _resolve_cells(
    cells: pd.Series,
    name: str,
    keys: TrialFactorConfig,
    rules: LevelRules,
    tests: pd.DataFrame,
    errors: list[str],
) -> pd.Series:
    """Resolve a trial column. A cell that is empty, a missing value or shared is `SHARED`."""
    cells = cells.fillna("").astype(str).astype("category")
    declared = set(map(normalize_level, rules["levels"]))
    # "None" may be a level, as in interference: none. It is then the label of studied items too.
    studied = set(cells[tests["stimulus"] != "foil"].unique())
    empty = [
        label
        for label in cells.cat.categories
        if label.strip().casefold() in {*MISSING_VALUES, "", "shared"}
        and normalize_level(label) not in declared
        and not (label.casefold() == "none" and label in studied and not declared)
    ]
    is_shared = cells.isin(empty) | match_cells(cells, keys.shared)
    firsts = tests[["file", "line"]].assign(label=cells.astype(str))[~is_shared]
    firsts = firsts.drop_duplicates(["file", "label"])
    locations = firsts["file"].astype(str).str[-45:] + ", row " + firsts["line"].astype(str)
    location, problems = f"trials, column {keys.column or name!r}", list[str]()
    levels = resolve_levels(firsts["label"].set_axis(locations), name, rules, location, problems)
    labels = cells.astype(str).map(dict(zip(firsts["label"], levels, strict=True)))
    labels = labels.astype(object).mask(is_shared, SHARED)
    if candidates := _find_shared_labels(labels, tests["stimulus"], declared):
        line = keys.dump_keys() | {"shared": [*keys.shared, *chain(*candidates.values())]}
        facts = (f"only {s}s have the label {format_values(v)}" for s, v in candidates.items())
        errors.append(
            f"{location}: {', and '.join(facts)}. If they belong to every level, set "
            f"`factors: {{{name}: {format_yaml(line)}}}`. If it is a level, list it in `levels`."
        )
    else:
        # The proposed line replaces the factor's keys, so it must keep the others.
        others = {k: v for k, v in keys.dump_keys().items() if v and k != "levels"}
        prefix = "".join(f"{key}: {format_yaml(value)}, " for key, value in others.items())
        errors += [problem.replace("{levels: ", f"{{{prefix}levels: ") for problem in problems]
    return labels


def _find_shared_labels(
    labels: pd.Series, stimuli: pd.Series, declared: set[str]
) -> dict[str, list[str]]:
    """Find the undeclared labels that seem to mean "does not apply", by stimulus type.

    Those are the labels of foils alone, and the one label of all repeats beside lures' own levels.
    """
    own = labels[labels != SHARED].groupby(stimuli).unique()
    foils, repeats, lures = (list(own.get(s, [])) for s in ("foil", "repeat", "lure"))
    found = {"foil": [v for v in foils if v not in (*repeats, *lures)] if repeats or lures else []}
    found["repeat"] = repeats if len(repeats) == 1 < len(lures) and repeats[0] not in lures else []
    found = {s: [v for v in found[s] if normalize_level(v) not in declared] for s in found}
    return {stimulus: sorted(values) for stimulus, values in found.items() if values}


def get_level_sort_key(level: str) -> tuple[bool, float, object]:
    """Order undeclared levels: `YOUNGER`, then numbers by value, then text as sessions are."""
    number = float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else float("inf")
    return level != YOUNGER, number, get_session_sort_key(level)


def _assess_counterbalancing(own_levels: pd.Series, tests: pd.DataFrame) -> bool | None:
    """Return whether most of the items that are shown more than once occur at several levels."""
    items = tests["item"][own_levels.index].replace("", None)
    counts = own_levels.groupby(items).agg(["size", "nunique"]).query("size > 1")
    return bool(counts["nunique"].gt(1).mean() > 0.5) if len(counts) else None


# factors.tsv: a row for each level, in order. `shared_stimuli` is separated by spaces.
FACTOR_COLUMNS = {"factor": str, "level": str, "is_within": bool, "shared_stimuli": str}
FACTOR_COLUMNS |= {"is_declared": bool, "is_counterbalanced": str}


def tabulate_factors(factors: Mapping[str, Factor]) -> pd.DataFrame:
    """Build factors.tsv."""
    rows = [
        (
            f.name,
            level,
            f.is_within,
            " ".join(f.shared_stimuli),
            f.is_declared,
            f.is_counterbalanced,
        )
        for f in factors.values()
        for level in f.levels
    ]
    return pd.DataFrame(rows, columns=list(FACTOR_COLUMNS))


def parse_factors(table: pd.DataFrame) -> dict[str, Factor]:
    """Invert `tabulate_factors`, for a table that was read with `FACTOR_COLUMNS`."""
    return {
        row.factor: Factor(
            row.factor,
            tuple(table.loc[table["factor"] == row.factor, "level"]),
            row.is_within,
            tuple(row.shared_stimuli.split()),
            row.is_declared,
            {"True": True, "False": False}.get(row.is_counterbalanced),
        )
        for row in table.drop_duplicates("factor").itertuples()
    }
