"""Parse a column of the participants file as numbers or as text, and find its missing values."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from recogflow.errors import format_values
from recogflow.io.levels import format_config_list
from recogflow.io.missing_codes import (
    AMBIGUOUS_CODES,
    find_numeric_codes,
    is_numeric_code,
    is_text_code,
    match_codes,
    simplify_number,
)
from recogflow.io.sheet import Sheet, format_location, parse_number, parse_number_texts

MAX_AGE = 125
# A covariate's suspected codes are empty in people.tsv, and explained in a column with this suffix.
SUSPECT_SUFFIX = "_suspected_code"
# A column with at most this many distinct numbers may be a set of levels, such as 0, 1, 2 and 3+.
MAX_LEVEL_COUNT = 5
NUMBER_WITH_UNIT = r"[-+]?\d+(?:[.,]\d+)?\s*([^\d\s.,-]+)\.?$"


@dataclass(frozen=True)
class ColumnRules:
    """What the config declares about a column.

    Attributes
    ----------
    kind
        Its entry in ``column_types``, if any.
    codes
        Its entry in ``missing_values``, if any. Numbers and words that it omits are real.
    levels
        Its entry in ``factors``. A level is never a missing value.
    """

    kind: Literal["number", "text"] | None
    codes: list[str | int | float] | None
    levels: list[str]


def parse_covariate(sheet: Sheet, column: str, rules: ColumnRules) -> pd.DataFrame:
    """Parse a column, and record its typos in ``sheet``.

    Returns
    -------
    DataFrame
        ``column``, as floats or as text. If it has suspected codes, those cells are empty, and a
        second column, named with `SUSPECT_SUFFIX`, has the error that an analysis of it raises.
        ``group`` and ``age`` are always analysed, so their errors are recorded at once.
    """
    texts = (
        sheet.cells[column].astype(str).str.normalize("NFC").str.replace(r"\s+", " ", regex=True)
    )
    texts = texts.mask(match_codes(texts, rules.codes or []), "")
    if column == "age":
        # BIDS and HIPAA cap ages for privacy, and the cap is the only value known.
        texts = texts.str.replace(r"^(?:(89|90) ?\+|(?:>=?|≥) ?(89|90))$", r"\1\2", regex=True)
    numbers = texts.map(parse_number).astype(float).where(np.isfinite)
    is_code = texts.map(is_text_code).astype(bool)
    kind = {"group": "text", "age": "number"}.get(column, rules.kind)
    kind = kind or ("text" if rules.levels else _infer_kind(texts[~is_code], numbers[~is_code]))
    if kind == "number":
        _check_numbers(sheet, texts[~is_code], numbers[~is_code], rules)
        values = numbers
        is_suspect = numbers.isin(find_numeric_codes(numbers, is_age=column == "age"))
    else:
        is_level = texts.isin(rules.levels) | texts.str.casefold().isin(AMBIGUOUS_CODES)
        is_level |= (rules.codes == []) | (texts.isin(["-", "−"]) & texts.eq("+").any())
        values = texts.mask(is_code & ~is_level, "")
        is_suspect = _find_suspect_labels(values, numbers) & (not rules.levels)
    is_suspect &= rules.codes is None
    if column == "age":
        is_invalid = ~is_suspect & ((numbers < 0) | (numbers > MAX_AGE))
        line = _format_missing_line(column, texts[is_invalid], rules)
        message = f"is not an age in years. Correct it, or set {line}."
        _add_cell_error(sheet, texts[is_invalid], message)
    table = values.mask(is_suspect).to_frame(column)
    if is_suspect.any():
        line = _format_missing_line(column, texts[is_suspect], rules)
        message = (
            "looks like a code for a missing value, since it is unlike the rest of the column. "
            f"If it is, set {line}. If it is real, set `missing_values: {{{column}: []}}`."
        )
        if column in ("group", "age"):
            _add_cell_error(sheet, texts[is_suspect], message)
        else:
            name = Path(sheet.name).name
            table[column + SUSPECT_SUFFIX] = pd.Series(
                {
                    row: f"{format_location(name, [row], column)}: {text!r} {message}"
                    for row, text in texts[is_suspect].items()
                }
            ).reindex(table.index, fill_value="")
    return table


def list_suspected_codes(participants: pd.DataFrame, column: str) -> list[str]:
    """Return the errors that keep ``column`` of people.tsv from being analysed, if any."""
    notes = participants.get(column + SUSPECT_SUFFIX, pd.Series(dtype=str)).dropna()
    return list(notes[(notes != "") & (participants["excluded"] == "")][:5])


def _infer_kind(texts: pd.Series, numbers: pd.Series) -> str:
    """Decide whether a column without missing values is meant to hold numbers."""
    is_number = numbers.notna()
    words = texts[~is_number]
    # A leading zero marks a code, such as a site's.
    if texts[is_number].str.fullmatch(r"0\d+").any() or (len(words) and not is_number.any()):
        return "text"
    if words.empty:
        return "number"
    # O, l and I before digits are mistyped digits, and other letters make a code such as A12.
    are_codes = words.str.fullmatch(r"(?![OolI]\d)[^\W\d]+[- ]?\d+\w*").all()
    are_levels = numbers.nunique() <= MAX_LEVEL_COUNT and words.duplicated(keep=False).all()
    if are_codes or (are_levels and numbers.dropna().duplicated().any()):
        return "text"
    has_one_unit = words.str.extract(f"^{NUMBER_WITH_UNIT}")[0].value_counts().max() == len(words)
    has_digits = words.str.contains(r"\d").all()
    return "number" if has_one_unit or is_number.sum() + has_digits > len(words) else "text"


def _check_numbers(sheet: Sheet, texts: pd.Series, numbers: pd.Series, rules: ColumnRules) -> None:
    column = str(texts.name)
    typos = texts[numbers.isna()]
    message = (
        "is not a number, in a column of numbers. Correct it, or if it means no value, set "
        f"{_format_missing_line(column, typos, rules)}."
    )
    text_hint = f" If the column is text, set `column_types: {{{column}: text}}`." * (
        column != "age"
    )
    _add_cell_error(sheet, typos, message + text_hint)
    if rules.kind == "number":
        return
    texts = texts[numbers.notna()]
    hint = f" To read both marks as decimal, set `column_types: {{{column}: number}}`.{text_hint}"
    _, ambiguous = parse_number_texts(texts.to_numpy(object), sheet.separator)
    for message, cells in ambiguous.items():
        _add_cell_error(sheet, texts[texts.isin(cells)], message + hint)
    if not ambiguous:
        rarer = min((texts[texts.str.contains(re.escape(mark))] for mark in ",."), key=len)
        message = "has another decimal mark than the rest of the column. Correct it."
        _add_cell_error(sheet, rarer, message + hint)


def _find_suspect_labels(labels: pd.Series, numbers: pd.Series) -> pd.Series:
    """Mark a rare "none" among levels, and a number such as 999 among words or small numbers."""
    is_word = numbers.isna() & (labels != "")
    is_ambiguous = labels.str.casefold().isin(AMBIGUOUS_CODES)
    sizes = labels[(labels != "") & ~is_ambiguous].value_counts()
    is_suspect = is_ambiguous & (is_ambiguous.sum() < min(sizes.min() / 2, 5))
    is_code = numbers.map(is_numeric_code).astype(bool) & ~numbers.between(0, 9)
    if (is_word & ~is_ambiguous).any() and (is_code == numbers.notna()).all():
        return is_suspect | is_code
    return is_suspect | numbers.isin(find_numeric_codes(numbers))


def _format_missing_line(column: str, cells: pd.Series, rules: ColumnRules) -> str:
    parsed = ((text, parse_number(text)) for text in cells.unique())
    codes = (simplify_number(number) if np.isfinite(number) else text for text, number in parsed)
    return f"`missing_values: {{{column}: {format_config_list([*(rules.codes or []), *codes])}}}`"


def _add_cell_error(sheet: Sheet, cells: pd.Series, message: str) -> None:
    sheet.add_error(cells.index, str(cells.name), f"{format_values(cells.unique())} {message}")
