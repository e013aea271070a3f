"""Find the column of each role in a ranking table, and the unread columns that would matter."""

import re
from collections.abc import Iterator
from itertools import combinations

import pandas as pd
from scipy.special import chdtrc

from recogflow.config.ranking import COLUMN_ROLES, RANK_ROLES, SINGLE_ROLES, RankingStudyConfig
from recogflow.errors import InputError
from recogflow.io.files import TableSource, read_sheet, read_text
from recogflow.io.sheet import Sheet, normalize_header, parse_number

DEFAULT_ALTERNATIVES = 4
RENAME_HINT = "Rename the column in the file, or give its name under the study's `columns` key."
# A column with more distinct values is not considered as a condition.
MAX_CONDITION_COUNT = 24
# The number of participants whose rows show whether a table holds trials or counts.
SAMPLE_SIZE = 20

_NUMBER_OF = "(n|no|nr|num|number)?(of)?"
# The headers that can have only one role, as normalized by `_normalize_name`.
_ALIASES = {
    "condition": r"cond|conds|conditions|cond(ition)?(name|label)",
    "n_alternatives": rf"{_NUMBER_OF}(alts?|alternatives?|[mk]?afc|options|setsize)",
    "n_choices": rf"{_NUMBER_OF}choices(made)?",
    "rank": r"(target|old|studied)(item)?rank|rank(of)?(target|old|studied)(item)?|ranks|ranking",
    "count": "counts",
}
_PARTICIPANT_ALIASES = ("participant_id", "subject", "subject_id", "subj")
# Headers that suggest a role, but may mean something else: n may number the trials.
_COUNT_NAME = rf"{_NUMBER_OF}(trials|obs\w*|responses|times)?|freq\w*|total|tally|cnt|weight|anzahl"
_CONDITION_NAME = (
    r"\w*(cond|strength|treatment|manipulation|encoding|bedingung|(item|trial)type)\w*"
)
_GROUP_NAME = r"\w*(group|gruppe)\w*|grp|cohort|population|diagnosis"
_LURE_COUNT_NAME = rf"{_NUMBER_OF}(lures|foils|distract[eo]rs|new(items)?)"
_ALTERNATIVES_NAME = rf"[kmn]|\w*(altern|afc|option)\w*|{_NUMBER_OF}(items|choices)"
# Columns that are neither conditions nor numbers of alternatives, whatever their values.
_NUISANCE_NAME = (
    r"\w*(session|block|run|list|pos|loc|order|conf|resp|correct|acc|key|version|exp|study)\w*"
    r"|\w*(age|grade|year|month|day|week|wave|visit|site|room|lab|group|cohort|set|id)"
)


def _normalize_name(header: str) -> str:
    return re.sub(r"\W", "", normalize_header(header))


def read_roles(source: TableSource, study: RankingStudyConfig) -> tuple[Sheet, pd.DataFrame]:
    """Read a ranking table.

    Returns
    -------
    sheet
        The columns that have a role, named after it.
    unread
        The other columns that have a name of their own.
    """
    declared = study.columns.dump_keys()
    headers = {"participant": "participant"} | {r: h for r, h in declared.items() if h is not None}
    # A group is read only if declared, since it may stand for a counterbalancing list.
    claimed = set(map(normalize_header, ["group", *declared, *headers, *headers.values()]))
    optional = [role for role in COLUMN_ROLES if normalize_header(role) not in claimed]
    aliases = dict.fromkeys(
        () if "participant" in declared else _PARTICIPANT_ALIASES, "participant"
    )
    labels = study.list_non_ascii_words("columns", "factors", "missing_values")
    sheet = read_sheet(
        source,
        headers.values(),
        optional,
        name="counts",
        aliases=aliases,
        hint=RENAME_HINT,
        read=lambda path: read_text(path, study.encoding, labels),
    )
    cells = sheet.cells.loc[:, ~sheet.cells.columns.duplicated() & (sheet.cells.columns != "")]
    headers |= {role: role for role in optional if role in cells}
    for role in ("rank", "condition", "n_alternatives", "n_choices", "count"):
        names = [
            name
            for name in cells.columns.drop(list(headers.values()))
            if re.fullmatch(_ALIASES[role], _normalize_name(name))
            and _has_role_values(cells[name], role, headers)
        ]
        if names and role not in headers and role not in declared:
            if cells[names].nunique(axis=1).max() > 1:
                raise InputError(
                    f"{sheet.name}: the columns {', '.join(names)} could each be '{role}'. "
                    f"Choose one, as in `columns: {{{role}: {names[0]}}}`."
                )
            headers[role] = names[0]
    if "rank" not in headers:
        # These have no meaning in a table with a column for each outcome.
        headers = {
            role: name for role, name in headers.items() if role not in ("n_choices", "count")
        }
    sheet.cells = cells[list(headers.values())].set_axis(list(headers), axis=1)
    if "n_alternatives" in headers:
        sheet.cells["n_alternatives"] = _strip_afc(sheet.cells["n_alternatives"])
    unread = cells.drop(columns=list(headers.values()))
    if "group" in headers:
        groups, name = sheet.parse_ids("group"), headers.pop("group")
        conditions = (groups + " " + sheet.cells.get("condition", "")).str.strip()
        sheet.cells = sheet.cells.drop(columns="group").assign(condition=conditions)
        headers.setdefault("condition", name)
    sheet.header = list(headers.values())
    return sheet, unread


def _strip_afc(texts: pd.Series) -> pd.Series:
    return texts.str.replace(r"(?i)^(\d)[- ]?afc\b.*", r"\1", regex=True)


def _has_role_values(texts: pd.Series, role: str, headers: dict[str, str]) -> bool:
    """Whether a column with an alias of ``role`` is not evidently something else."""
    if role == "rank":
        return RANK_ROLES[0] not in headers
    # A set size of 40 is the length of a study list, and `options` may list the items.
    numbers = _strip_afc(texts).map(parse_number)
    return not role.startswith("n_") or bool(numbers.between(1, 8).mean() > 0.5)


def check_unread_columns(sheet: Sheet, unread: pd.DataFrame, study: RankingStudyConfig) -> None:
    """Raise an `InputError` with the ``columns`` line if an unread column seems to have a role."""
    unread = unread.loc[sheet.cells.index]
    declared = study.columns.dump_keys()
    suggested: dict[str, str] = {}
    find_roles = _find_long_roles if "rank" in sheet.cells else _find_wide_roles
    for role, name in find_roles(sheet.cells, unread):
        is_open = role not in declared and role not in sheet.cells
        if is_open and name not in suggested.values():
            suggested.setdefault(role, name)
    # `condition: null` has already said that everything is pooled.
    if "group" not in declared and declared.get("condition", "") is not None:
        groups = _select_named(_select_factors(unread), _GROUP_NAME)
        if groups and groups[0] not in suggested.values():
            suggested["group"] = groups[0]
    if suggested:
        columns = " and ".join(f"{name!r} seems to be '{role}'" for role, name in suggested.items())
        lines = [
            ", ".join(f"{role}: {'null' if n is None else repr(n)}" for role, n in keys.items())
            for keys in (declared | suggested, declared | dict.fromkeys(suggested))
        ]
        absent = f"the header row has no column {', '.join(map(repr, suggested))}"
        if list(suggested) == ["group"]:
            absent = "all participants would be pooled"
            columns = f"the column {suggested['group']!r} seems to divide them into groups"
        sheet.errors.append(
            f"{sheet.name}: {absent}, but {columns}. If so, set `columns: {{{lines[0]}}}`. "
            f"If not, set `columns: {{{lines[1]}}}`."
        )
    is_known = study.alternatives or "n_alternatives" in [*sheet.cells, *declared]
    # With a column of ranks there is no default.
    if not is_known and "rank" not in sheet.cells:
        sheet.errors += (
            f"{sheet.name}, column {name!r}: this seems to give the number of alternatives, which "
            f"is otherwise taken to be {DEFAULT_ALTERNATIVES}. If it is that number, set `columns: "
            f"{{n_alternatives: {name!r}}}`. If not, set `alternatives` to the number of items "
            f"shown on a trial, as in `alternatives: {DEFAULT_ALTERNATIVES}`."
            for name in _find_alternative_columns(sheet.cells, unread)
            if name not in suggested.values()
        )
    sheet.raise_errors()


def _select_named(table: pd.DataFrame, pattern: str, *, invert: bool = False) -> list[str]:
    return [n for n in table if bool(re.fullmatch(pattern, _normalize_name(n))) != invert]


def _select_keys(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.filter(["participant", "condition", "n_choices", "rank"])


def _select_factors(unread: pd.DataFrame) -> pd.DataFrame:
    """Select the columns with few distinct values, those named like a condition first."""
    factors = unread.loc[:, unread.nunique().between(2, MAX_CONDITION_COUNT)]
    return factors[list(dict.fromkeys([*_select_named(factors, _CONDITION_NAME), *factors]))]


def _find_alternative_columns(cells: pd.DataFrame, unread: pd.DataFrame) -> Iterator[str]:
    """Yield the columns that contradict the default number of alternatives."""
    conditions = cells.get("condition", pd.Series("", cells.index))
    if conditions.str.contains(rf"(?i)(?<!\d)[3-8](?<!{DEFAULT_ALTERNATIVES})[- ]?afc").any():
        yield "condition"
    for name, texts in unread.items():
        numbers, key = _strip_afc(texts).map(parse_number), _normalize_name(str(name))
        is_named = bool(re.fullmatch(_ALTERNATIVES_NAME, key))
        if re.fullmatch(_LURE_COUNT_NAME, key):
            numbers, is_named = numbers + 1, True
        is_constant = numbers.groupby(conditions).nunique().max() == 1
        is_plausible = is_constant and not re.fullmatch(_NUISANCE_NAME, key)
        is_plausible &= conditions.duplicated().any()
        is_in_range = numbers.isin(range(3, 9)).all() and (numbers != DEFAULT_ALTERNATIVES).any()
        if is_in_range and (is_named or is_plausible or texts.str.contains("(?i)afc").any()):
            yield str(name)


def _find_wide_roles(cells: pd.DataFrame, unread: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield a role and a column for each hint in a table with a column for each outcome."""
    yield from _find_separating_columns(_select_keys(cells), unread)
    yield from (("condition", n) for n in _select_named(_select_factors(unread), _CONDITION_NAME))
    counts = unread.loc[:, [texts.str.fullmatch(r"\d+").all() for _, texts in unread.items()]]
    outcomes = "(correct|hits?|right|choice)?"
    patterns = {
        role: rf"n?({role.partition('_')[0]}|{rank}(st|nd|rd|th)){outcomes}|(rank|correct){rank}"
        for rank, role in enumerate(RANK_ROLES, 1)
    }
    single_patterns = (f"n?single{outcomes}", "n?single(wrong|incorrect|errors?|miss(es)?)")
    patterns |= dict(zip(SINGLE_ROLES, single_patterns, strict=True))
    for role, pattern in patterns.items():
        # The later ranks only split `both_wrong`.
        if "both_wrong" not in cells or role not in RANK_ROLES[2:]:
            yield from ((role, name) for name in _select_named(counts, pattern))


def _find_separating_columns(keys: pd.DataFrame, unread: pd.DataFrame) -> Iterator[tuple[str, str]]:
    if keys.duplicated().any():
        for name, texts in _select_factors(unread).items():
            if not keys.assign(separator=texts).duplicated().any():
                yield "condition", str(name)


def _find_long_roles(cells: pd.DataFrame, unread: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield a role and a column for each hint in a table with a row for each rank or trial."""
    keys, factors = _select_keys(cells), _select_factors(unread)
    is_tally = "count" in cells
    if not is_tally and (name := _find_count_column(keys, unread)):
        yield "count", name
        unread, is_tally = unread.drop(columns=name), True
    if is_tally:
        yield from _find_separating_columns(keys, unread)
    yield from (("condition", name) for name in _select_named(factors, _CONDITION_NAME))
    if not is_tally and "condition" not in cells:
        for name in _select_named(factors, _NUISANCE_NAME, invert=True):
            if _is_effective_factor(factors[name], cells["participant"], cells["rank"] == "1"):
                yield "condition", name


def _find_count_column(keys: pd.DataFrame, unread: pd.DataFrame) -> str | None:
    """Return a numeric column if no rank repeats within the cells of up to two other columns.

    Among trials a rank would repeat, unless the cells are so small that most have only one row.
    """
    is_sampled = keys["participant"].isin(keys["participant"].unique()[:SAMPLE_SIZE])
    keys, unread = keys[is_sampled], unread[is_sampled]
    is_numeric = unread.map(parse_number).ge(0).all() & (unread.nunique() > 1)
    numeric = unread.loc[:, is_numeric]
    names = dict.fromkeys([*_select_named(numeric, _COUNT_NAME), *numeric])
    factors = list(_select_factors(unread))[:8]
    for subset in (list(subset) for size in range(3) for subset in combinations(factors, size)):
        table = keys.join(unread[subset].add_prefix("factor "))
        cell_count = len(table.drop(columns="rank").drop_duplicates())
        if len(table) >= 2 * cell_count and not table.duplicated().any():
            return next((name for name in names if name not in subset), None)
    return None


def _is_effective_factor(labels: pd.Series, participants: pd.Series, is_first: pd.Series) -> bool:
    """Whether trials are balanced over ``labels``, as by design, and accuracy depends on them."""
    sizes = pd.crosstab(participants, labels)
    rates, rate = is_first.groupby(labels).mean(), is_first.mean()
    is_balanced = (sizes.max(axis=1) <= 1.25 * sizes.min(axis=1)).mean() > 0.8
    if not is_balanced or rates.isin([0, 1]).all():
        return False
    chi_square = (sizes.sum() * (rates - rate) ** 2).sum() / (rate * (1 - rate))
    return bool(chdtrc(len(rates) - 1, chi_square) < 1e-4)
