"""Read a user's table (CSV, TSV, xlsx or a DataFrame) as text, however it was saved."""

import csv
import io
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from recogflow.errors import EmptyTableError, InputError, format_values
from recogflow.io.sheet import Sheet, normalize_header
from recogflow.io.text import decode_text

# The trials of 1,000 participants take about 10 MB.
MAX_MEGABYTES = 250
MAX_HEADER_ROW = 50
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

type TableSource = str | Path | pd.DataFrame
# For each required column, the normalized headers that it may have.
type HeaderSpellings = list[set[str]]
# Rows of cells from the header on, each with its line number.
type Rows = Iterator[tuple[int, list[str]]]


def read_sheet(
    source: TableSource,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    *,
    name: str = "table",
    keep_other_columns: bool = True,
    aliases: Mapping[str, str] | None = None,
    ragged_rows: Literal["raise", "record", "pad"] = "raise",
    hint: str = "",
    read: Callable[[Path], str] | None = None,
) -> Sheet:
    """Read a table as text.

    Parameters
    ----------
    source
        A path, or a DataFrame, whose rows are numbered from 2 as in a spreadsheet.
    required, optional
        Columns, matched whatever their case and spacing, and renamed to the spelling given here.
        The header is the first row with all of ``required``, or else about as wide as the table.
    name
        What messages call a DataFrame. A file is called by its path.
    keep_other_columns
        Whether to keep the remaining columns, whose names may be empty or repeated.
    aliases
        Alternative headers, each with the column that it stands for.
    ragged_rows
        What to do with a row of the wrong length: raise an error, record one in the sheet and drop
        the row, or pad the row if it is short.
    hint
        The fix that the error for a missing column gives.
    read
        A replacement for `read_text`, such as one with a study's code page.
    """
    aliases = aliases or {}
    spellings = [
        {normalize_header(n) for n in [column, *(a for a in aliases if aliases[a] == column)]}
        for column in required
    ]
    separator, is_unterminated = "", False
    if isinstance(source, pd.DataFrame):
        rows = _iterate_frame_rows(source, spellings)
    elif (path := Path(source)).suffix.lower() in WORKBOOK_SUFFIXES:
        name, rows = str(path), _iterate_workbook_rows(path, spellings)
    else:
        name, lines = str(path), io.StringIO((read or read_text)(path)).readlines()
        separator, rows = _split_text_rows(path, lines, spellings)
        is_unterminated = not lines[-1].endswith("\n")
    header_line, header = next(rows)
    header = [cell.strip() for cell in header]
    while header and not header[-1]:
        header.pop()
    # A program that quits before its first trial may not have written the trials' columns.
    first_rows = list(islice((row for row in rows if any(map(str.strip, row[1]))), 1))
    is_header_only = not first_rows and header_line == 1 and "{" not in "".join(header)
    rows, required = chain(first_rows, rows), () if is_header_only else required
    columns = _match_header(name, header, required, optional, aliases, hint)

    body, ragged, width = {}, {}, len(header)
    min_width = width if separator and ragged_rows != "pad" else 0
    for line, row in rows:
        cells = list(map(str.strip, row))
        # Concatenated files repeat their header, and Gorilla appends an end marker.
        if not any(cells) or cells[:width] == header or cells[0] == "END OF FILE":
            continue
        if any(cells[width:]) or len(cells) < min_width:
            ragged[line] = cells
        else:
            body[line] = cells[:width] + [""] * (width - len(cells))
    # R's write.table writes no header for the column of row names.
    if not required and not body and {len(cells) for cells in ragged.values()} == {width + 1}:
        body, ragged, columns, header = ragged, {}, ["", *columns], ["", *header]
    # With dtype object the table is one block, so its cost does not grow with the column count.
    table = pd.DataFrame(list(body.values()), index=list(body), columns=columns, dtype=object)
    if not keep_other_columns:
        is_kept = table.columns.isin([*required, *optional])
        table, header = table.loc[:, is_kept], list(compress(header, is_kept))
    sheet = Sheet(name, table, separator, is_unterminated and not ragged, header)
    if ragged:
        sheet.errors.append(
            f"{name}, row {format_values(ragged)}: {len(ragged[min(ragged)])} cells where the "
            f"header has {width}. The file may be cut short, or a cell may hold an unquoted "
            "separator; repair the row or export the file again."
        )
    if ragged_rows != "record" or not body:
        sheet.raise_errors()
    if not body:
        raise EmptyTableError(f"{name}: there are no rows under the header. Export the file again.")
    return sheet


def read_text(path: Path, code_page: str | None = None, labels: Collection[str] = ()) -> str:
    """Read a text file. The other parameters are those of `decode_text`."""
    _check_file_size(path)
    return decode_text(path.read_bytes(), str(path), code_page, labels)


def _check_file_size(path: Path, byte_count: int | None = None) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Correct the path in the config.")
    byte_count = path.stat().st_size if byte_count is None else byte_count
    if byte_count == 0:
        raise EmptyTableError(f"{path}: the file is empty. Export it again, or remove it.")
    if byte_count > MAX_MEGABYTES * 1e6:
        raise InputError(
            f"{path}: {byte_count / 1e6:.0f} MB is over the limit of {MAX_MEGABYTES} MB a file. "
            "Split it, or leave out the columns that are not needed."
        )


def _detect_separator(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]
    # Sniffing is quadratic in the line's length, and fails on one cell without the added comma.
    return sniffer.sniff(f"{line[:2000].rstrip()},", "\t;,").delimiter


def _split_text_rows(path: Path, lines: list[str], spellings: HeaderSpellings) -> tuple[str, Rows]:
    if not any(line.strip(' \t\n,;"') for line in lines):
        raise EmptyTableError(f"{path}: the file is empty. Export it again, or remove it.")
    candidates = (next(csv.reader([line], delimiter=_detect_separator(line))) for line in lines)
    try:
        start, _ = _find_header(candidates, spellings)
    except csv.Error as error:
        raise InputError(f"{path}: this is not a table ({error}). Save it as CSV.") from None
    separator = _detect_separator(lines[start])

    def iterate_rows() -> Rows:
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
        line = start + 1
        try:
            for row in reader:
                yield line, row
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, row {line}: {error}. Look for a stray quotation mark, or export it again."
            ) from None

    return separator, iterate_rows()


def _iterate_frame_rows(frame: pd.DataFrame, spellings: HeaderSpellings) -> Rows:
    # Integers with a missing value are stored as floats, and the label 1 must not become "1.0".
    categories = dict.fromkeys(frame.select_dtypes("category"), object)
    cells = frame.convert_dtypes().astype(categories).astype("string").fillna("")
    rows = [list(map(str, frame.columns)), *cells.to_numpy(object).tolist()]
    return islice(enumerate(rows, 1), _find_header(rows, spellings)[0], None)


def _iterate_workbook_rows(path: Path, spellings: HeaderSpellings) -> Rows:
    import openpyxl

    _check_file_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            _check_file_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        worksheets = {}
        for worksheet in book.worksheets:
            # Some programs record wrong dimensions, which would truncate the table.
            worksheet.reset_dimensions()
            rows = [[_format_cell(cell) for cell in row] for row in worksheet.iter_rows()]
            if any(map(any, rows)):
                worksheets[worksheet.title] = rows
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path}: the workbook is damaged ({error}). Save it again.") from None
    if not worksheets:
        raise EmptyTableError(f"{path}: the workbook is empty. Export it again, or remove it.")
    headers = {title: _find_header(rows, spellings) for title, rows in worksheets.items()}
    if len(titles := [title for title in headers if headers[title][1] == len(spellings)]) > 1:
        raise InputError(
            f"{path}: the sheets {format_values(titles)} could each be the table. "
            "Save each sheet that you want as a file of its own."
        )
    title = max(headers, key=lambda title: headers[title][1])
    return islice(enumerate(worksheets[title], 1), headers[title][0], None)


def _format_cell(cell: Any) -> str:
    """Keep the leading zeros that a number format such as 000 gives an id."""
    if type(cell.value) in (int, float) and float(cell.value).is_integer():
        digit_count = len(cell.number_format) if set(cell.number_format) == {"0"} else 1
        return f"{int(cell.value):0{digit_count}d}"
    return "" if cell.value is None else str(cell.value)


def _find_header(rows: Iterable[Sequence[str]], spellings: HeaderSpellings) -> tuple[int, int]:
    """Return the index of the most likely header row, and its count of required columns."""
    scores = []
    for index, row in enumerate(islice(rows, MAX_HEADER_ROW)):
        cells = [normalize_header(cell.strip(' "')) for cell in row if cell.strip()]
        scores.append((sum(not names.isdisjoint(cells) for names in spellings), len(cells)))
        if spellings and scores[-1][0] == len(spellings):
            return index, len(spellings)
    match_count, width = max(scores, default=(0, 0))
    indices = (i for i, s in enumerate(scores) if s[0] == match_count and s[1] > width / 2)
    return next(indices, 0), match_count


def _match_header(
    name: str,
    header: list[str],
    required: Collection[str],
    optional: Collection[str],
    aliases: Mapping[str, str],
    hint: str,
) -> list[str]:
    """Return ``header`` with the ``required`` and ``optional`` columns in their given spelling."""
    columns, errors = list(header), []
    keys = [normalize_header(column) for column in header]
    for alias, column in aliases.items():
        if (key := normalize_header(column)) not in keys and normalize_header(alias) in keys:
            keys = [key if other == normalize_header(alias) else other for other in keys]
    for column in dict.fromkeys([*required, *optional]):
        key = normalize_header(column)
        indices = [i for i, other in enumerate(keys) if other == key]
        indices = [i for i in indices if header[i] == column] or indices
        if len(indices) > 1:
            errors.append(f"{name}: more than one column is named '{column}'. Rename the others.")
        elif indices:
            columns[indices[0]] = column
    if missing := [column for column in required if normalize_header(column) not in keys]:
        errors.append(
            f"{name}: no column {format_values(missing)}; the columns are "
            f"{format_values(header, 40)}. {hint or 'Rename the column in the file.'}"
        )
    if errors:
        raise InputError(*errors)
    return columns
