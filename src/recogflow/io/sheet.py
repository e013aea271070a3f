"""A user's table as text, with the errors found in it so far."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recogflow.errors import InputError, format_values

# Spellings of a missing value, normalized.
MISSING_VALUES = ("", "na", "n/a", "nan", "none", "null", "#n/a", "#null!", ".", "-", "[]")


def normalize_header(text: str) -> str:
    """Remove case, whitespace and underscores, which do not distinguish headers."""
    return "".join(unicodedata.normalize("NFC", text).casefold().replace("_", " ").split())


def format_location(name: str, lines: Iterable[int], column: str) -> str:
    """Format the location of cells for an error message."""
    return f"{name}, row {format_values(lines)}, column '{column}'"


@dataclass
class Sheet:
    """A table of text. Methods accumulate ``errors``, so that `raise_errors` reports all at once.

    Attributes
    ----------
    name
        The file's path, or the name of a DataFrame argument. Every message starts with it.
    cells
        Stripped text of dtype object, "" where empty, indexed by line number.
    separator
        The delimiter of a text file, otherwise "".
    is_unterminated
        Whether the last line lacks a line break, so that its last cell may be truncated.
    header
        The names of the columns as the file spells them.
    """

    name: str
    cells: pd.DataFrame
    separator: str = ""
    is_unterminated: bool = False
    header: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def add_error(self, lines: Iterable[int], column: str, message: str) -> None:
        """Record an error in ``lines``, unless there are none. ``message`` should give the fix."""
        if lines := list(lines):
            self.errors.append(f"{format_location(self.name, lines, column)}: {message}")

    def raise_errors(self) -> None:
        """Raise an `InputError` with the recorded errors, if there are any."""
        if self.errors:
            raise InputError(*self.errors)

    def match_keys[T](
        self, entries: Mapping[str, T], columns: Collection[str], key: str
    ) -> dict[str, T]:
        """Index the ``entries`` of the config's ``key`` by the ``columns`` that they name."""
        by_header = {normalize_header(column): column for column in columns}
        by_header |= {column: column for column in columns}
        names = {n: by_header.get(n, by_header.get(normalize_header(n))) for n in entries}
        if unknown := [name for name, column in names.items() if column is None]:
            self.errors.append(
                f"{self.name}: `{key}` names {format_values(unknown)}, but the columns are "
                f"{format_values(columns, 40)}. Correct the name."
            )
        return {column: entries[name] for name, column in names.items() if column is not None}

    def parse_ids(self, column: str) -> pd.Series:
        """Return a column of identifiers in Unicode form NFC. An empty cell is an error."""
        ids = self.cells[column].astype(str).str.normalize("NFC")
        self.add_error(ids.index[ids == ""], column, "the cell is empty. Fill it in.")
        return ids

    def parse_numbers(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column as floats: NaN where invalid, or missing (an error if ``required``)."""
        return self.parse_matrix([self.cells.columns.get_loc(column)], required=required).iloc[:, 0]

    def parse_matrix(self, positions: Collection[int], *, required: bool = False) -> pd.DataFrame:
        """Apply `parse_numbers` to the columns at ``positions``, which share one decimal mark."""
        block = self.cells.iloc[:, list(positions)]
        texts = block.to_numpy(object).ravel()
        values, invalid_texts = parse_number_texts(texts, self.separator, required=required)
        for message in invalid_texts:
            invalid = block.isin(invalid_texts[message]).to_numpy()
            for i in np.flatnonzero(invalid.any(axis=0))[:5]:
                cells = block.iloc[invalid[:, i], i]
                distinct = format_values(cells.unique())
                self.add_error(cells.index, cells.name, f"{distinct} {message}")
        return pd.DataFrame(values.reshape(block.shape), index=block.index, columns=block.columns)


def parse_number_texts(
    texts: np.ndarray, separator: str, *, required: bool = False
) -> tuple[np.ndarray, dict[str, list[str]]]:
    """Parse cells that share one decimal mark, which is a point or a comma.

    Parameters
    ----------
    texts
        The cells, shape (cell_count,).
    separator
        The file's delimiter. Only with ";" is "1,115" taken to have a decimal comma.
    required
        Whether a missing value is invalid.

    Returns
    -------
    values
        Floats of the same shape, NaN where a cell is not a number.
    invalid_texts
        Each error message that applies, with the distinct cells that it applies to.
    """
    codes, distinct = pd.factorize(texts)
    values = np.array([parse_number(text) for text in distinct], float)
    is_nan = np.isnan(values)
    fix = "Correct it." if required else "Correct it, or leave the cell empty."
    invalid_texts = {
        f"is not a number. {fix}": [
            t for t in distinct[is_nan] if required or normalize_header(t) not in MISSING_VALUES
        ],
        "could have a decimal mark or a thousands separator. Save the numbers without thousands "
        "separators, and with a decimal point.": _find_ambiguous(distinct[~is_nan], separator),
    }
    return values[codes], {message: found for message, found in invalid_texts.items() if found}


def parse_number(text: str) -> float:
    """Parse a cell, or return NaN. Infinity is valid, as on the diagonal of Fisher's z."""
    try:
        return np.nan if "_" in text else float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def _find_ambiguous(texts: Collection[str], separator: str) -> list[str]:
    """Find numbers such as 1,115 or 1.115 whose mark the other ``texts`` do not disambiguate."""
    for mark, other_mark in (",.", ".,"):
        marked = [text for text in texts if mark in text]
        if marked and all(_is_thousands_group(text, mark) for text in marked):
            has_hundreds = any(len(text) == 3 and text.isdigit() for text in texts)
            has_both_marks = any(other_mark in text for text in texts)
            if has_hundreds or has_both_marks or (mark == "," and separator != ";"):
                return marked
    return []


def _is_thousands_group(text: str, mark: str) -> bool:
    before, _, after = text.lstrip("+-−").partition(mark)
    return len(after) == 3 and after.isdigit() and 1 <= len(before) <= 3 and before[0] != "0"
