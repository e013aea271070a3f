"""Resolve a column's labels into the levels of a factor, without merging or splitting by case."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from recogflow.errors import format_values
from recogflow.io.patterns import get_natural_sort_key

if TYPE_CHECKING:
    from recogflow.config.tables import LevelRules

# The chronological rank of a session whose name has one of these prefixes. The default is 0.
_RANKS = {"base": -2, "pre|before|immediate": -1, "post|after|delay|retest": 1, "follow": 2}


def get_session_sort_key(session: str) -> tuple[int, object]:
    """Return a key that sorts by keywords such as pre and post, then in natural order.

    >>> sorted(["follow-up", "Post", "week 10", "week 2", "ses-pre"], key=get_session_sort_key)
    ['ses-pre', 'week 2', 'week 10', 'Post', 'follow-up']
    """
    ranks = (rank for key, rank in _RANKS.items() if re.search(rf"(?i)(?<![a-z])({key})", session))
    return next(ranks, 0), get_natural_sort_key(session)


def format_config_list(values: Iterable[object]) -> str:
    """Format values as a YAML list that can be pasted into the config."""
    return json.dumps(list(values), ensure_ascii=False)


def normalize_level(label: str) -> str:
    """Remove a final period, the decimals of 1.0, and spacing except between digits. Keep case."""
    text = " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").split())
    text = re.sub(r"(?<!\d) | (?!\d)|(?<=\w)\.$", "", text)
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def resolve_levels(
    labels: pd.Series, factor: str, rules: LevelRules, location: str, errors: list[str]
) -> pd.Series:
    """Give each label the spelling of its level: the declared one, or else the most frequent.

    Parameters
    ----------
    labels
        Text, "" where there is no value. Messages quote the index, so it holds rows or ids.
    factor
        The factor's name under the config's ``factors``.
    location
        The file and column, with which each message starts.
    errors
        Receives an error for labels that differ only in case and are not all declared, and one
        for labels that are not among the declared levels.
    """
    declared = {normalize_level(level): level for level in rules["levels"]}
    spellings: dict[str, str] = {}
    variants = defaultdict(list)
    distinct = [label for label in labels.value_counts().index if label != ""]
    for label in distinct:
        if (key := normalize_level(label)) not in spellings:
            spellings[key] = declared.get(key, label)
            variants[key.casefold()].append(key)
    all_levels = format_config_list(dict.fromkeys([*declared.values(), *spellings.values()]))
    fix = f"`factors: {{{factor}: {{levels: {all_levels}}}}}`"

    def describe_labels(keys: Iterable[str]) -> str:
        rows = {s: labels.index[labels == s] for s in (spellings[key] for key in keys)}
        prefix = "row " * pd.api.types.is_integer_dtype(labels.index)
        return ", ".join(f"{s!r} ({prefix}{format_values(index, 3)})" for s, index in rows.items())

    undeclared = []
    for folded, keys in variants.items():
        matches = [level for key, level in declared.items() if key.casefold() == folded]
        if not (unlisted := [key for key in keys if key not in declared]):
            continue
        if declared and len(matches) != 1:
            undeclared += unlisted
        elif len(keys) > 1 and not rules["merges_case"]:
            errors.append(
                f"{location}: the levels {describe_labels(keys)} differ only in case. If they are "
                f"one level, spell it one way or set `allow: [level_case]`. If not, set {fix}."
            )
        else:
            spellings |= dict.fromkeys(keys, matches[0] if matches else spellings[keys[0]])
    if undeclared:
        errors.append(
            f"{location}: {describe_labels(undeclared[:5])} is not among the declared levels of "
            f"'{factor}'. Correct it, or set {fix}."
        )
    return labels.map({"": ""} | {label: spellings[normalize_level(label)] for label in distinct})
