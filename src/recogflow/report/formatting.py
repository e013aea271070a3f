"""Numbers, lists and ids, as they are written in the report."""

from collections.abc import Iterable

import pandas as pd


def format_number(value: float, decimals: int = 2) -> str:
    """Format a number with a Unicode minus sign. NaN becomes an empty string.

    >>> [format_number(value) for value in (-0.254, -0.001, float("inf"), float("nan"))]
    ['−0.25', '0.00', '∞', '']
    """
    return "" if pd.isna(value) else f"{value:z,.{decimals}f}".replace("-", "−").replace("inf", "∞")


def format_p_value(p: float) -> str:
    """Format a p-value, with more decimals where rounding would carry it across .05.

    >>> format_p_value(0.0002), format_p_value(0.0312), format_p_value(0.04996)
    ('< 0.001', '0.031', '0.04996')
    """
    return "< 0.001" if p < 0.001 else format_number(p, 5 if round(p, 3) == 0.05 != p else 3)


def format_count(count: float, noun: str = "participant") -> str:
    """Format a count with its noun.

    >>> format_count(1), format_count(1200.0, "fit")
    ('1 participant', '1,200 fits')
    """
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[str], limit: int = 50) -> str:
    """Join about the first ``limit`` items as in a sentence.

    >>> format_list("abc"), format_list("abcde", limit=2)
    ('a, b and c', 'a, b and 3 more')
    """
    texts = list(items)
    if len(texts) > limit + 1:
        texts = [*texts[:limit], f"{len(texts) - limit} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def format_ids(table: pd.DataFrame, limit: int = 12) -> str:
    """List the participant of each row, with the session if there is one."""
    rows = table.to_dict("records")
    ids = (row["participant"] + (f" ({s})" if (s := row.get("session")) else "") for row in rows)
    return format_list(ids, limit)
