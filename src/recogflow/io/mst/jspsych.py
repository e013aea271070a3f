"""Read the online MST and oMST: JATOS exports, and the table that the lab extracts from them."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import EmptyTableError, InputError, format_values
from recogflow.io.archives import is_archive, read_members
from recogflow.io.files import WORKBOOK_SUFFIXES, read_sheet, read_text
from recogflow.io.labels import normalize_label
from recogflow.io.mst.jatos_results import add_component_result, add_listed_results
from recogflow.io.mst.json_records import Record, decode_record_lists
from recogflow.io.mst.logs import STUDY_PHASE_ONLY, LoggedRun, tabulate_logged_runs
from recogflow.io.mst.rows import EMPTY_FILE, NO_TEST_TRIALS, OTHER, TrialSource, deduplicate_header
from recogflow.io.text import decode_text

DEADLINE_SECONDS = 2.5
STUDY_PHASES = ("msts", "mst_study")
VARIANTS = dict.fromkeys(("mstt", "mst_test"), "study-test")
VARIANTS |= dict.fromkeys(("contmst", "omstcont", "cmstcont"), "continuous")
STIMULUS_CODES = {"tr": "repeat", "tl": "lure", "tf": "foil"}
STIMULUS_CODES |= {"target": "repeat", "lure": "lure", "foil": "foil"}
RESPONSE_CODES = {"o": "old", "s": "similar", "n": "new", "none": ""}
# The extracted table numbers "new" before "similar", unlike the desktop programs.
EXTRACTED_CODES = {
    "truth": {"1": "repeat", "2": "foil", "3": "lure"},
    "resp": {"0": "", "1": "old", "2": "new", "3": "similar"},
    "task": VARIANTS,
}

# The desktop oMST uses the second.
ID_KEYS = ("subject", "participant_id")
_ID_VALUE = r'"\s*:\s*("(?:[^"\\\x00-\x1f]|\\u[0-9a-fA-F]{4}|\\["\\/])*"|[1-9][0-9]*(?=\s*[,}]))'
# JATOS's index of an export, and the files that a component uploaded beside its data.
_METADATA_NAME = "metadata.json"
_UPLOAD_PATH = re.compile(r"(^|/)comp-result_\d+/files/")
_COMPONENT_PATH = re.compile(r"(^|/)comp-result_\d+/")


def read_jspsych_log(source: TrialSource, config: IngestConfig) -> Iterator[pd.DataFrame]:
    """Yield the rows of each run in a JATOS export or archive, or in an extracted table."""
    path = source.data
    if isinstance(path, pd.DataFrame) or path.suffix.lower() in WORKBOOK_SUFFIXES:
        yield from tabulate_logged_runs(source, list(_read_extracted_runs(source)), config)
    elif is_archive(path) and path.stat().st_size:
        yield from _read_archive(source, path, config)
    elif path.name == _METADATA_NAME:
        add_listed_results(source, path.read_bytes())
    elif not _UPLOAD_PATH.search(path.as_posix()):
        add_component_result(source)
        text = read_text(path, config.encoding)
        # The desktop oMST repeats each JSON file as a CSV file without the id.
        if not ("CResp" in text and "{" not in text and path.with_suffix(".json").exists()):
            yield from _read_export(source, text, config, is_member=False)


def _read_archive(source: TrialSource, path: Path, config: IngestConfig) -> Iterator[pd.DataFrame]:
    member_count = 0
    for name, data in read_members(path, config.max_unpacked_mb):
        member = replace(source, name=f"{source.name}/{name}")
        if is_metadata := Path(name).name == _METADATA_NAME:
            add_listed_results(member, data)
        if is_metadata or _UPLOAD_PATH.search(name):
            continue
        member_count += 1
        add_component_result(member)
        try:
            text = decode_text(data, member.name, config.encoding) if data else ""
            yield from _read_export(member, text, config, is_member=True)
        except EmptyTableError:
            member.add_appearance(EMPTY_FILE)
        except InputError as error:
            source.errors += error.problems
    if not member_count:
        raise EmptyTableError(f"{source.name}: the archive holds no data files.")


def _read_export(
    source: TrialSource, text: str, config: IngestConfig, *, is_member: bool
) -> Iterator[pd.DataFrame]:
    is_component = bool(_COMPONENT_PATH.search(Path(source.name).as_posix()))
    if not text.strip("[]{} \t\n"):
        # A component that only shows a page submits nothing.
        if is_component:
            return iter(())
        raise EmptyTableError(f"{source.name}: the file is empty.")
    if "{" not in text and not is_component and "truth" in text.casefold():
        return tabulate_logged_runs(source, list(_read_extracted_runs(source, text)), config)
    runs, has_records = [], False
    for line, records in decode_record_lists(source.name, text):
        has_records = True
        tasks = {_get_label(record, "task") for record in records}
        is_study_phase = tasks.isdisjoint(VARIANTS) and not tasks.isdisjoint(STUDY_PHASES)
        # Trials of an unknown task give an empty run, so that the participant is reported.
        has_trials = any("lbin" in record or "correct_response" in record for record in records)
        is_test = not tasks.isdisjoint(VARIANTS) and (has_trials or len(records) > 1)
        if is_study_phase or is_test or any("lbin" in record for record in records):
            runs.append(_parse_run(source, line, records))
            runs[-1].is_study_phase = is_study_phase
    texts = next(filter(None, (re.findall(f'"{key}{_ID_VALUE}', text) for key in ID_KEYS)), [])
    if not (has_records or texts or is_component or is_member):
        raise InputError(
            f"{source.name}: this is no export of the online MST. Check `format`, or narrow "
            "`trials` to leave it out."
        )
    # Trials are submitted only at the end, so a dropout leaves nothing but set-up records.
    ids = {str(json.loads(id)).strip() for id in set(texts)} or {""}
    for id in sorted(ids - {run.participant for run in runs}):
        source.add_appearance(NO_TEST_TRIALS, id)
    return tabulate_logged_runs(source, runs, config)


def _get_label(record: Record, key: str) -> str:
    return normalize_label(str(record.get(key)))


def _parse_run(source: TrialSource, line: int, records: list[Record]) -> LoggedRun:
    test_records = [record for record in records if _get_label(record, "task") in VARIANTS]
    trial_records = [record for record in test_records if "condition" in record]
    id_sets = ({str(r[k]).strip() for r in records if r.get(k) not in (None, "")} for k in ID_KEYS)
    file, ids = source.name, next(filter(None, id_sets), set())
    if not ids and "participant" in source.path_fields:
        ids = {source.path_fields["participant"]}
    if len(ids) != 1:
        fix = "Export the results again." if ids else "Put {participant} in `trials`."
        raise InputError(
            f"{file}, row {line}, column 'subject': a run needs one id, and this has "
            f"{format_values(sorted(ids)) or 'none'}. {fix}"
        )
    run = LoggedRun(file, line, ids.pop(), has_summary=any("summary" in r for r in records))
    rows = []
    for number, record in enumerate(trial_records, 1):
        try:
            # `response` is a button's position, which differs on phones; `resp` is its meaning.
            label = record.get("resp") if record["rt"] is None else record["resp"]
            response = RESPONSE_CODES[normalize_label(str(label))]
            rt = float(record["rt"]) / 1000 if response else math.nan
            stimulus = STIMULUS_CODES[_get_label(record, "condition")]
            item = _format_json_value(record.get("stimulus"))
            rows.append((stimulus, response, rt, float(record.get("lbin") or 0), item))
        except (KeyError, TypeError, ValueError) as error:
            raise run.create_error(
                f"trial {number} has no valid condition, resp, rt or lbin ({error}). "
                "Export the results from JATOS again."
            ) from None
        run.is_two_choice |= stimulus == "lure" and record.get("correct_response") == "n"
        run.is_two_choice |= _get_label(record, "twochoice") in ("1", "true")
    if rows:
        columns = ("stimulus", "response", "rt", "lure_bin", "item")
        run.trials = dict(zip(columns, zip(*rows, strict=True), strict=True))
        run.variant = VARIANTS[_get_label(trial_records[0], "task")]
        run.deadline = _infer_deadline(run, _get_label(trial_records[0], "selfpaced"))
        for key in {key: None for record in trial_records for key in record}:
            run.fields[key] = [_format_json_value(record.get(key)) for record in trial_records]
    _exclude_similar_responses(run)
    # The desktop oMST logs its summary in a record of no task.
    summaries = (r for r in records if _get_label(r, "task") in (*VARIANTS, "none"))
    for summary in (str(record["summary"]) for record in summaries if "summary" in record):
        counts = re.findall(r"(?:Old|Similar|New), *(\d+), *(\d+), *(\d+)", summary)
        if len(counts) == 3 and not run.is_two_choice:
            run.check_summary(counts)
    return run


def _exclude_similar_responses(run: LoggedRun) -> None:
    """In a two-choice run, the key for "similar" is no answer."""
    if run.is_two_choice:
        run.trials["response"] = [OTHER if r == "similar" else r for r in run.trials["response"]]


def _format_json_value(value: Any) -> str:
    if type(value) in (str, int, float):
        return str(value)
    return "" if value is None else json.dumps(value)


def _infer_deadline(run: LoggedRun, self_paced: str) -> float:
    """If the log does not say whether the task was self-paced, a miss implies a deadline."""
    has_miss = "" in run.trials["response"]
    is_timed = self_paced in ("0", "false") or (has_miss and self_paced not in ("1", "true"))
    return DEADLINE_SECONDS if is_timed else math.nan


def _read_extracted_runs(source: TrialSource, text: str = "") -> Iterator[LoggedRun]:
    columns = [*EXTRACTED_CODES, "sid", "trial", "selfpaced", "rt", "correct_resp", "lureBin"]
    hint = "Check `format`."
    data = Path(source.name) if text else source.data
    # Its study-phase rows end at the RT.
    sheet = read_sheet(
        data,
        columns,
        ["stimulus"],
        name=source.name,
        ragged_rows="pad",
        hint=hint,
        read=lambda _: text,
    )
    is_study_phase = sheet.cells["task"].map(normalize_label).isin(STUDY_PHASES)
    for id in sheet.cells["sid"][is_study_phase].unique():
        source.add_appearance(STUDY_PHASE_ONLY, id)
    sheet.cells = sheet.cells[~is_study_phase]
    lines, values = sheet.cells.index, {}
    for column, codes in EXTRACTED_CODES.items():
        values[column] = sheet.cells[column].map(normalize_label).map(codes).to_numpy(object)
        message = f"expected one of {format_values(codes)}. Extract the table again."
        sheet.add_error(lines[pd.isna(values[column])], column, message)
    trials = {"stimulus": values["truth"], "response": values["resp"]}
    trials["rt"] = sheet.parse_numbers("rt", required=True).to_numpy() / 1000
    trials["lure_bin"] = sheet.parse_numbers("lureBin").to_numpy()
    if "stimulus" in sheet.cells:
        trials["item"] = sheet.cells["stimulus"].to_numpy()
    numbers, ids = sheet.parse_numbers("trial", required=True), sheet.parse_ids("sid")
    sheet.raise_errors()
    is_start = numbers == (0 if numbers.min() == 0 else 1)
    is_valid = is_start | ((numbers.diff() == 1) & (ids == ids.shift()))
    message = "rows are lost or out of order. Extract them again."
    sheet.add_error(lines[~is_valid][:1], "trial", message)
    sheet.raise_errors()
    is_new = sheet.cells["correct_resp"].map(normalize_label).to_numpy() == "n"
    fields = dict(zip(deduplicate_header(sheet.header), sheet.cells.to_numpy().T, strict=True))
    for start, stop in pairwise([*np.flatnonzero(is_start), len(lines)]):
        run = LoggedRun(source.name, lines[start], ids.iat[start], values["task"][start])
        run.trials = {name: column[start:stop] for name, column in trials.items()}
        run.fields = {name: column[start:stop] for name, column in fields.items()}
        run.is_two_choice = any(is_new[start:stop] & (values["truth"][start:stop] == "lure"))
        run.deadline = _infer_deadline(run, normalize_label(sheet.cells.at[run.line, "selfpaced"]))
        _exclude_similar_responses(run)
        yield run
