"""Recognise the text and the numbers that people enter in place of a missing value."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from recogflow.io.sheet import MISSING_VALUES, normalize_header, parse_number

# No value in a column of numbers, but possibly a level in a column of text.
AMBIGUOUS_CODES = ("none", "null")
_TEXT_CODE = re.compile(
    r"[-–—−.?*/]*|n[./]?[ad]\.?|<na>|nat|k\.a\.|missing(data|value)?|unknown|sysmis|\(blank\)"
    r"|not(available|applicable|reported|recorded)|nodata|#(n/?[av]|div/0!|value!|ref!|num!)"
)
# 9, 99, 999.9, 997, 998, 77, 888, 666 and the like, with either sign, and -1 to -9.
_NUMERIC_CODE = re.compile(r"-?(9+(\.9+)?|9+[78]|7{2,}|8{2,}|6{3,})|-[1-9]|-10{2,}")
# Below this age in years, an age of 77, 88 or 99 is no continuation of the sample's ages.
MIN_OLD_AGE = 60


def is_text_code(text: str) -> bool:
    """Whether ``text`` is a usual way to write that a value is missing, such as NA, . or ?."""
    key = normalize_header(text)
    return key in MISSING_VALUES or bool(_TEXT_CODE.fullmatch(key))


def is_numeric_code(value: float) -> bool:
    """Whether ``value`` is one of the numbers that are used for a missing value."""
    return bool(_NUMERIC_CODE.fullmatch(f"{value:.12g}"))


def match_codes(texts: pd.Series, codes: Sequence[str | float]) -> pd.Series:
    """Mark the cells that equal one of the config's ``codes``, as text or as a number."""
    keys = {normalize_header(str(code)) for code in codes}
    numbers = [parse_number(str(code)) for code in codes]
    return texts.map(normalize_header).isin(keys) | np.isin(texts.map(parse_number), numbers)


def find_numeric_codes(values: pd.Series, *, is_age: bool = False) -> list[float]:
    """Find the numbers such as 999 or -99 that are far outside the range of the other ``values``.

    >>> find_numeric_codes(pd.Series([16, 22, 30, 99, -9])), find_numeric_codes(pd.Series([80, 99]))
    ([-9.0, 99.0], [])
    """
    counts = values.dropna().astype(float).value_counts()
    distinct = sorted(counts.index, key=abs)
    candidates = [v for v in distinct if is_numeric_code(v) or (is_age and v == 0)]
    real = [value for value in distinct if value not in candidates]
    if not real and candidates:
        real.append(candidates.pop(0))
    codes = []
    for value in candidates:
        if _is_outlying(value, min(real), max(real), counts[value], is_age=is_age):
            codes.append(value)
        else:
            real.append(value)
    return codes


def _is_outlying(code: float, low: float, high: float, count: int, *, is_age: bool) -> bool:
    """Whether ``code``, which occurs ``count`` times, is apart from the values ``low``-``high``."""
    gap, span = max(code - high, low - code), high - low
    if code <= 0 <= low:
        # -1 beside 1 is contrast coding, and -1 beside 1 to 5 may be a change score.
        return code <= -7 or (span > 0 and gap > max(1, min(span, 9)) and low > 0)
    if abs(code) <= 9:
        return abs(code) == 9 and low >= -2 and high <= 2
    if is_age and 0 < code < 100:
        return high < MIN_OLD_AGE
    ratio = 1.5 if abs(code) == 99 or count > 1 else 3
    return gap > span and abs(code) > ratio * max(abs(low), abs(high))


def simplify_number(value: float) -> float:
    """Return an integral ``value`` as an int, which prints without decimals."""
    return int(value) if value % 1 == 0 else value
