"""Read the logs of the Stark lab's desktop programs: the C++ one and the PsychoPy ones.

Both append to one file per participant, which may hold study phases and several test attempts.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from recogflow.config.choices import LOG_SIGNATURES
from recogflow.config.ingest import IngestConfig
from recogflow.errors import EmptyTableError, InputError
from recogflow.io.files import read_text
from recogflow.io.mst.logs import LoggedRun, tabulate_logged_runs
from recogflow.io.mst.rows import EMPTY_FILE, OTHER, TrialSource

RESPONSE_CODES = {"NA": "", "0": "", "1": "old", "2": "similar", "3": "new"}
TWO_CHOICE_CODES = RESPONSE_CODES | {"2": "new"}
STIMULUS_CODES = {"T": "repeat", "L": "lure", "F": "foil"}
STIMULUS_CODES |= {"TR": "repeat", "TL": "lure", "TF": "foil"}
# The continuous task scores the first showings of its pairs, 0 and 2, as foils.
STIMULUS_CODES |= {"0": "foil", "1": "repeat", "2": "foil", "3": "lure", "4": "foil"}

_HEADER = re.compile(r"Trial\tImg\tCond|Trial,Stim,Cond,(?:Lag,)?LBin")
_COMPLETE_ROW_END = re.compile(r"\.\d+,(-?\d+,[01],\d+\.\d{3}|NA)$")
# Groups are named as the programs name their columns.
_STANDALONE_ROW = re.compile(
    r"(?P<Trial>\d+)\t(?P<Img>[^\t]+)\t(?P<Cond>[TLF])\t(?P<LBin>\d)\t(?P<Resp>-?\d+)"
    r"\t(?P<Acc>[01])\t(?P<RT>\d+)"
)
# Whatever the header says, the programs write the response, its correctness and then its RT.
_PSYCHOPY_ROW = re.compile(
    r"(?P<Trial>\d+),(?P<Stim>[^,]+),(?P<Cond>T[RLF]|[0-4](?=,-?\d+,\d,))"
    r"(?:(?<=\d),(?P<Lag>-?\d+))?,(?P<LBin>\d),(?P<StartT>[\d.]+),"
    r"(?P<Resp>NA$|-?\d+(?=,))(?:,(?P<Corr>[01]),(?P<RT>\d+\.\d+))?"
)


def read_standalone_log(source: TrialSource, config: IngestConfig) -> Iterator[pd.DataFrame]:
    """Yield the rows of each run in an ``MSTlog_<ID>.txt``."""
    runs = []
    for run, text in _split_runs(source, config):
        run.is_two_choice = "O/N Test phase" in text
        # The program can split the test in two, and continues the trial numbers in the second half.
        run.run = "2" if re.search(r"^Test phase 2$", text, re.M) else ""
        # It scores a trial at stimulus offset, so a key pressed in the blank interval is lost.
        if not re.search(r"Self-paced: ?1", text):
            run.deadline = _parse_seconds(text, "Dur")
        _parse_trials(run, text, _STANDALONE_ROW, ("Summary for", "***** RUN ABORTED"), 1000)
        # An aborted run has a summary too.
        run.is_aborted = "RUN ABORTED" in text or "Summary for" not in text
        counts = re.findall(r"^(?:Old|Similar|New)\|\w+\t.*\(\S+ (\d+)\)$", text, re.M)
        if len(counts) == 3 * (row_count := 2 if run.is_two_choice else 3):
            run.check_summary([counts[row::row_count] for row in range(row_count)])
        runs.append(run)
    return _tabulate_runs(source, runs, config)


def read_psychopy_log(source: TrialSource, config: IngestConfig) -> Iterator[pd.DataFrame]:
    """Yield the rows of each run in an ``MST_<ID>.txt``."""
    runs = []
    for run, text in _split_runs(source, config):
        run.is_two_choice = bool(re.search(r"^Two-choice: *(True|1)", text, re.M))
        run.variant = "continuous" if "Trial,Stim,Cond,Lag" in text else "study-test"
        # The 80x4 version starts once for each block, and continues the trial numbers.
        block = re.search(r"^Raw params:.*'Block': *u?'?([2-9])", text, re.M)
        run.run = block[1] if block else ""
        # These programs accept responses during the blank interval.
        if not re.search(r"^Self-paced: *(True|1)", text, re.M):
            run.deadline = round(_parse_seconds(text, "Duration") + _parse_seconds(text, "ISI"), 6)
        _parse_trials(run, text, _PSYCHOPY_ROW, ("Valid responses", "Escape key aborted"), 1)
        # The study-test program fails while formatting its summary, after the last trial.
        set_size = re.search(r"^NStimPerSet: *(\d+)", text, re.M) if "Test phase" in text else None
        has_all_trials = set_size and len(run.trials.get("rt", ())) == 3 * int(set_size[1])
        run.is_aborted = not (has_all_trials or "Valid responses" in text)
        if counts := re.search(r"^RawRespMatrix.*\n" + r"\w+,(\d+,\d+,\d+)\n" * 3, text, re.M):
            # Escape is logged as -1, which indexes the summary's second row.
            second_response = "new" if run.is_two_choice else "similar"
            run.check_summary([row.split(",") for row in counts.groups()], second_response)
        runs.append(run)
    return _tabulate_runs(source, runs, config)


def _tabulate_runs(
    source: TrialSource, runs: list[LoggedRun], config: IngestConfig
) -> Iterator[pd.DataFrame]:
    if any(run.trials or run.is_study_phase for run in runs):
        return tabulate_logged_runs(source, runs, config, is_named_by_id=True)
    source.add_appearance(EMPTY_FILE, runs[0].participant)
    return iter(())


def _split_runs(source: TrialSource, config: IngestConfig) -> Iterator[tuple[LoggedRun, str]]:
    """Yield a run without trials for each start of the program, with the text that it wrote."""
    format = config.format
    log = read_text(source.data, config.encoding) if isinstance(source.data, Path) else "?"
    if not log.strip():
        raise EmptyTableError(f"{source.name}: the file is empty.")
    log = "\n".join(line.rstrip(" \t") for line in log.split("\n"))
    # Not anchored to a line's start, because the PsychoPy programs end without a newline.
    preamble, *texts = re.split(f"(?={LOG_SIGNATURES[format]})", log)
    if not texts or "Trial" in preamble:
        raise InputError(
            f"{source.name}: this does not start as an {format} log does. "
            "Check `format`, or restore the original file."
        )
    line = 1 + preamble.count("\n")
    for text in texts:
        ids = re.findall(r"\nID: *(\S.*)(?=\n)", text)
        if len(ids) != 1:
            raise InputError(
                f"{source.name}, row {line}: the run that starts here has {len(ids)} 'ID:' lines. "
                "The file is cut short or damaged; restore the original."
            )
        is_study_phase = "Study phase" in text and not re.search("Test phase|Task started", text)
        yield LoggedRun(source.name, line, ids[0].strip(), is_study_phase=is_study_phase), text
        line += text.count("\n")


def _parse_seconds(text: str, key: str) -> float:
    match = re.search(rf"\b{key}: *(\d+(?:[.,]\d+)?)", text)
    return float(match[1].replace(",", ".")) if match else math.nan


def _parse_trials(
    run: LoggedRun, text: str, row_regex: re.Pattern[str], end_markers: tuple[str, ...], scale: int
) -> None:
    """Parse every line from the header to an end marker. RTs divided by ``scale`` are seconds."""
    texts = text.split("\n")
    # A last line with no newline may be truncated inside a number, unless it has 3 decimals.
    if not texts[-1].startswith(end_markers) and not _COMPLETE_ROW_END.search(texts[-1]):
        texts.pop()
    lines = [(number, line) for number, line in enumerate(map(str.strip, texts), run.line) if line]
    # A study phase has no header, and must have no test trials.
    start = next((i for i, (_, line) in enumerate(lines) if _HEADER.match(line)), len(lines))
    invalid_lines = [number for number, line in lines[:start] if row_regex.fullmatch(line)]
    body, rows, previous = lines[start + 1 :], [], None if run.run else 0
    for i, (number, line) in enumerate(body):
        if line.startswith(end_markers):
            break
        match = row_regex.fullmatch(line)
        if match and (previous in (None, int(match[1]) - 1) or (i, match[1]) == (0, "0")):
            rows.append(match.groups(""))
            previous = int(match[1])
        # Escape leaves the current trial's row incomplete.
        elif not (line.endswith(",") and body[i + 1 :] and body[i + 1][1].startswith("Escape")):
            invalid_lines.append(number)
            break
    if invalid_lines:
        raise InputError(
            f"{run.file}, row {invalid_lines[0]}: this is not the next trial as the program writes "
            "it. The file was edited or damaged; restore the original."
        )
    if rows:
        fields = dict(zip(row_regex.groupindex, zip(*rows, strict=True), strict=True))
        fields["Set"] = (*re.findall(r"\nSet: *(.*)", text), "")[:1] * len(rows)
        # The C++ program logs an image's name without its set, and every set has the same names.
        prefix = f"{fields['Set'][0]}/" if "Img" in fields and fields["Set"][0] else ""
        images = fields.get("Img") or fields["Stim"]
        codes = TWO_CHOICE_CODES if run.is_two_choice else RESPONSE_CODES
        run.trials = {
            "stimulus": [STIMULUS_CODES[code] for code in fields["Cond"]],
            "response": [codes.get(code, OTHER) for code in fields["Resp"]],
            "rt": [float(rt or "nan") / scale for rt in fields["RT"]],
            "lure_bin": list(map(float, fields["LBin"])),
            "item": [prefix + image.replace("\\", "/") for image in images],
        }
        run.fields = {name: values for name, values in fields.items() if any(values)}
