"""Split the text of a jsPsych export into lists of records, one for each run of a component."""

import json
import re
from collections.abc import Iterator
from typing import Any

from recogflow.errors import InputError

type Record = dict[str, Any]

_VALUE_START = re.compile(r'\[\s*\{|\{\s*"')
_ARRAY_REMAINDER = re.compile(r"\s*[,\]]")
_TRIAL_KEY = "correct_response"


def decode_record_lists(file: str, text: str) -> Iterator[tuple[int, list[Record]]]:
    """Yield each array of objects, and each series of loose objects, with its line number."""
    series: list[Record] = []
    series_line = 0
    for line, value in _decode_values(file, text):
        if series and (isinstance(value, list) or _starts_run(value, series[-1])):
            yield series_line, series
            series = []
        if isinstance(value, list):
            yield line, [record for record in value if isinstance(record, dict)]
        else:
            series_line = series_line if series else line
            series.append(value)
    if series:
        yield series_line, series


def _starts_run(record: Record, previous: Record) -> bool:
    """Return whether a loose ``record`` belongs to another run than the ``previous`` one."""
    indices = record.get("trial_index"), previous.get("trial_index")
    if isinstance(indices[0], int) and isinstance(indices[1], int) and indices[0] < indices[1]:
        return True
    keys = [key for key in ("subject", "participant_id", "task") if key in record]
    return "summary" in previous or any(str(record[k]) != str(previous.get(k)) for k in keys)


def _decode_values(file: str, text: str) -> Iterator[tuple[int, Record | list]]:
    """Yield the JSON values, which JATOS joins with or without newlines, among plain text."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while position < len(text):
        match = _VALUE_START.search(text, position)
        start = match.start() if match else len(text)
        line += text.count("\n", position, start)
        try:
            if f'"{_TRIAL_KEY}"' in text[max(position - 1, 0) : start]:
                raise ValueError("a trial is not valid JSON")
            if not match:
                return
            try:
                value, position = decoder.raw_decode(text, start)
            except json.JSONDecodeError:
                if text[start] == "[":
                    raise
                # A form's free text may contain a brace.
                position = start + 1
                continue
            if isinstance(value, dict):
                if _TRIAL_KEY in value and _ARRAY_REMAINDER.match(text, position):
                    raise ValueError("the start of an array is missing")
                # jsPsych's data collection serializes as {"trials": [...]}.
                value = value["trials"] if isinstance(value.get("trials"), list) else value
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file}, row {line}: the line is cut short or damaged ({error}). "
                "Export the results from JATOS again."
            ) from None
        yield line, value
        line += text.count("\n", start, position)
