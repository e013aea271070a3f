"""Format the comments and placeholders of a generated config."""

import pandas as pd

from recogflow.errors import format_values

FILL_IN = "# FILL IN"
MAX_LABEL_COUNT = 12


def format_counts(labels: pd.Series, limit: int = MAX_LABEL_COUNT) -> str:
    """List the most frequent ``labels`` with their counts, escaped so as to stay on one line."""
    counts = labels.value_counts()
    texts = [f"{format_values([label])} ({count})" for label, count in counts[:limit].items()]
    return ", ".join(texts) + f" and {len(counts) - limit} more" * (len(counts) > limit)


def format_comment(text: str) -> str:
    """Replace the characters of ``text`` that would end a comment, or that YAML forbids."""
    return "".join(char if char.isprintable() else " " for char in text)


def format_placeholder(key: str, hint: str) -> str:
    """Return a line that fails validation, for a key whose null would be valid."""
    return f"{key}: []  {FILL_IN} {hint}"
