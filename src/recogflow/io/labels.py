"""Match a lab's labels, such as response keys and image paths, against those in the config."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from recogflow.io.sheet import MISSING_VALUES

# Each category, such as "lure", with its labels or globs.
type LabelRules = Mapping[str, Sequence[str | int]]


@lru_cache(maxsize=4096)
def normalize_label(label: str) -> str:
    """Remove case, padding, backslashes, and the wrapping of 1.0 or ['v']."""
    text = unicodedata.normalize("NFC", label).casefold().replace("\\", "/")
    return re.sub(r"^(-?\d+)[.,]0+$|^\['([^']*)'\]$", r"\1\2", " ".join(text.split()))


def match_label(label: str, rules: LabelRules) -> str | None:
    """Return the first category that matches ``label``, else "" for a missing value, else None."""
    label = normalize_label(label)
    is_missing = label in MISSING_VALUES
    for category, patterns in rules.items():
        for pattern in map(normalize_label, map(str, patterns)):
            if label == pattern or (not is_missing and fnmatchcase(label, pattern)):
                return category
    return "" if is_missing else None
