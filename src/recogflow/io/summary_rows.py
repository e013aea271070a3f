"""Find the rows of a table that hold totals or means instead of a participant's values."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recogflow.errors import format_values
from recogflow.io.sheet import Sheet

if TYPE_CHECKING:
    from recogflow.config.tables import SummaryRowAction

_TOTAL = re.compile(
    r"\b((grand|sub)?tota(l|ls|le|les|al|ux)|sums?|summed?|summa|somme|suma|soma|somma|all|alle"
    r"|overall|pooled|combined|aggregated?|everyone|(ins)?gesamt\w*|yhteensä|razem|celkem|toplam"
    r"|итого|всего|σ)\b|∑|合計|合计|总计|總計|총계|합계"
)
_STATISTIC = re.compile(
    r"\b(means?|averages?|avg|median|stdev|std|deviation|mittelwert|durchschnitt|moyenne|promedio"
    r"|gemiddelde|minimum|maximum|summary|среднее)\b|平均"
)
# These are also names or initials, so they count only among ids that have digits.
_ABBREVIATION = re.compile(r"m|sd|se|sem|n|min|max|count|mw|mdn|media|tot")


def is_total_name(label: str) -> bool:
    """Whether ``label`` names a total, such as "Grand total", "Gesamt" or "All (n = 30)"."""
    return bool(_TOTAL.search(_extract_words(label)))


def _extract_words(label: str) -> str:
    """Return ``label`` in lower case without a parenthesis, or "" if it is numbered like an id."""
    text = re.sub(r"\(.*\)|\bn ?= ?\d+|[_:.]", " ", label.casefold()).strip()
    return "" if re.search(r"\d", text) else text


def find_summary_rows(values: pd.DataFrame) -> np.ndarray:
    """Mark the ids that are named like a summary, or whose ``values`` summarise other rows.

    Parameters
    ----------
    values
        Numbers, NaN where empty, with a row for each id in the order of the file.
    """
    ids = pd.Series(values.index, dtype=str)
    words = ids.map(_extract_words)
    has_digit = ids.str.contains(r"\d")
    is_named = words.map(lambda text: bool(_TOTAL.search(text) or _STATISTIC.search(text)))
    is_named |= has_digit.any() & words.map(_ABBREVIATION.fullmatch).notna()
    # An id that does not follow the numbering of the others needs less arithmetic evidence.
    patterns = ids.str.replace(r"\d+", "0", regex=True)
    is_numbered = has_digit & patterns.duplicated(keep=False)
    is_irregular = (ids == "") | (is_numbered.any() & ~is_numbered)
    widths = ids.str.len().groupby(patterns).transform(lambda lengths: lengths.duplicated(False))
    is_in_series = is_numbered & widths.astype(bool)
    numbers = values.astype(float).where(np.isfinite).to_numpy()
    is_summary = is_named.to_numpy(bool, copy=True)

    is_regular = ~(is_named | is_irregular).to_numpy()
    # The rows between two irregular ids are the scope of a subtotal above or below them.
    blocks = np.cumsum(~is_regular)
    reference = pd.DataFrame(numbers[is_regular])
    overall = _summarize_rows(reference)
    by_block = dict(iter(reference.groupby(blocks[is_regular])))
    for index in np.flatnonzero(is_irregular & ~is_named):
        adjacent = (by_block[key] for key in (blocks[index] - 1, blocks[index]) if key in by_block)
        summaries = [*overall, *(row for rows in adjacent for row in _summarize_rows(rows))]
        is_summary[index] = any(_match_rounded(numbers[index], row) for row in summaries)

    # With few rows, a participant can equal the sum of the others by chance.
    filled = np.nan_to_num(numbers)
    is_other = ~is_summary & filled.any(axis=1)
    is_sum = np.isclose(2 * filled, filled[is_other].sum(axis=0)).all(axis=1)
    is_summary |= is_other & is_sum & (is_other.sum() - 1 >= np.where(is_in_series, 4, 3))
    return is_summary


def _summarize_rows(rows: pd.DataFrame) -> list[np.ndarray]:
    """Return the sum and the mean of ``rows``, unless fewer than two of them differ."""
    return [rows.sum().to_numpy(), rows.mean().to_numpy()] if (rows.nunique() > 1).any() else []


def _match_rounded(row: np.ndarray, summary: np.ndarray) -> bool:
    """Whether the filled cells of ``row`` are ``summary``, to the decimals that they show."""
    row, summary = row[~np.isnan(row)], summary[~np.isnan(row)]
    decimals = np.array([len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in row])
    is_equal = np.abs(row - summary) <= 0.501 * 0.1**decimals
    # One or two whole numbers can equal the rounded means by chance.
    return bool(is_equal.all() and (len(row) > 2 or decimals.any() or (row > 125).any()))


def apply_summary_action(
    sheet: Sheet, is_summary: pd.Series, column: str, action: SummaryRowAction
) -> None:
    """Stop at the rows marked in ``is_summary``, drop them from ``sheet``, or keep them."""
    if action == "drop":
        sheet.cells = sheet.cells[~is_summary]
    elif action == "stop" and is_summary.any():
        labels = sheet.cells[column][is_summary]
        message = (
            f"{format_values(labels.unique())} is a total or a summary of other rows, to judge by "
            "its name or its values. Remove it, or set `summary_rows: drop`. If it is not, set "
            "`summary_rows: keep`."
        )
        sheet.add_error(labels.index, column, message)
        sheet.raise_errors()
