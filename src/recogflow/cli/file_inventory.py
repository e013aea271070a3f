"""Sort the tables under a directory into tests, study phases, participants and other files."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import pandas as pd

from recogflow.cli import column_inference as inference
from recogflow.errors import EmptyTableError, InputError
from recogflow.io.files import WORKBOOK_SUFFIXES, read_sheet
from recogflow.io.sheet import Sheet, normalize_header
from recogflow.io.similar_files import read_head

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOK_SUFFIXES)
# The number of files of one header and naming scheme that are parsed to classify them all.
GROUP_SAMPLE_SIZE = 5

TEST, RANKING, PARTICIPANTS = "test", "ranking", "participants"
EMPTY, STUDY_PHASE, OTHER = "empty", "study phase or practice", "no trials"
_PHASE_WORD = re.compile(
    r"(?<![a-z])(?:mst)?(?:(study|encod(?:e|ing)|learn(?:ing)?|prac(?:ti[cs]e)?|training)"
    r"|test|recog(?:nition)?|retrieval)(?:phase)?(?![a-z])"
)
_RANK_HEADER = r"(target|old|studied)?(item)?rank(s|ing)?(of\w+)?|(first|second)correct|bothwrong"


@dataclass
class FileGroup:
    """Files with one header and naming scheme.

    Attributes
    ----------
    cells
        The rows of a sample of ``paths``, indexed by path.
    named_phase
        `STUDY_PHASE` or `TEST` if the paths' last such word says so, otherwise "".
    """

    paths: list[str]
    named_phase: str
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    kind: str = OTHER
    columns: dict[str, list[str]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    @property
    def rows_per_file(self) -> float:
        """The mean number of rows in the sampled files."""
        return len(self.cells) / self.cells.index.nunique()


def read_sample(paths: Sequence[str], size: int, errors: list[str] | None = None) -> pd.DataFrame:
    """Read at most ``size`` evenly spaced files, and extend ``errors`` for unreadable ones."""
    sheets: dict[str, Sheet] = {}
    count = min(size, len(paths))
    for path in (paths[index * len(paths) // count] for index in range(count)):
        try:
            sheets[path] = read_sheet(path, ragged_rows="record")
        except EmptyTableError:
            continue
        except InputError as error:
            if errors is not None:
                errors += error.problems
    return inference.concatenate_sheets(sheets) if sheets else pd.DataFrame()


def classify_files(paths: Sequence[str]) -> list[FileGroup]:
    """Group the tables at ``paths``, and give each group its ``kind``."""
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    words = {
        path: set(re.findall(r"[a-z]+\d?(?![\da-z])", Path(path).stem.lower())) for path in paths
    }
    counts = Counter(word for path in paths for word in words[path])
    keyed = defaultdict(list)
    for path in paths:
        head = read_head(path)
        header = max(
            head.splitlines()[:3], key=lambda line: len(re.findall("[,;\t]", line)), default=""
        )
        if path.lower().endswith(WORKBOOK_SUFFIXES):
            header = header[:40]
        common = frozenset(word for word in words[path] if counts[word] > len(paths) / 10)
        phases = _PHASE_WORD.findall(path.removeprefix(root).lower())
        phase = "" if not phases else STUDY_PHASE if phases[-1] else TEST
        key = frozenset(re.split("[,;\t]", header)), common, phase
        keyed[key if head.strip() else None].append(path)
    groups = [FileGroup(keyed.pop(None), "", kind=EMPTY)] if None in keyed else []
    groups += (_classify_group(FileGroup(members, key[2])) for key, members in keyed.items() if key)
    _separate_study_phases([group for group in groups if group.kind == TEST])
    return groups


def _classify_group(group: FileGroup) -> FileGroup:
    cells = group.cells = read_sample(group.paths, GROUP_SAMPLE_SIZE, group.errors)
    if cells.empty:
        return group
    headers = set(map(normalize_header, cells))
    columns = group.columns = inference.find_candidate_columns(cells)
    is_typed = any(inference.has_test_stimuli(cells[name]) for name in columns["stimulus"])
    is_named = re.search(r"participants|subjects|demograph|people", Path(group.paths[0]).stem, re.I)
    has_unique_ids = any(cells[name].is_unique for name in columns["participant"])
    if {"excluded", "source"} <= headers:
        # A table of another run's results.
        return group
    if not is_typed and any(re.fullmatch(_RANK_HEADER, header) for header in headers):
        group.kind = RANKING
    elif has_unique_ids and (is_named or headers & {"age", "group", "sex", "gender"}):
        group.kind = PARTICIPANTS
    elif columns["response"] and columns["stimulus"]:
        group.kind = TEST
    elif group.named_phase == STUDY_PHASE:
        group.kind = STUDY_PHASE
    return group


def _separate_study_phases(groups: list[FileGroup]) -> None:
    """Change the ``kind`` of the groups that are study phases beside the tests."""
    is_evident = [_has_test_contents(group) for group in groups]
    evident_count = sum(len(group.paths) for group in compress(groups, is_evident))
    unnamed = [group for group in groups if group.named_phase != STUDY_PHASE]
    has_named_test = any(group.named_phase == TEST for group in groups)
    test_keys = {frozenset(_list_responses(group)) for group in unnamed}
    test_size = max((group.rows_per_file for group in unnamed), default=0)
    for group, has_contents in zip(groups, is_evident, strict=True):
        # A few files without a test's contents are aborted tests.
        is_other = not has_contents and 0 < evident_count <= 2 * len(group.paths)
        if group.named_phase == STUDY_PHASE and unnamed:
            # A condition may be called "training": its files have the others' keys and length.
            is_alike = _list_responses(group) in test_keys and 2 * group.rows_per_file > test_size
            is_other |= has_named_test or not is_alike
        if is_other:
            group.kind = STUDY_PHASE


def _list_responses(group: FileGroup) -> set[str]:
    labels = inference.normalize_cells(group.cells[group.columns["response"][0]])
    shares = labels[labels != ""].value_counts(normalize=True)
    return set(shares.index[shares > 0.05])


def _has_test_contents(group: FileGroup) -> bool:
    """Return whether there are lures and foils, both images of a pair, or old and new answers."""
    stimuli, responses = (group.cells[group.columns[role]] for role in ("stimulus", "response"))
    endings = {
        m[1]
        for n in pd.unique(stimuli.to_numpy().ravel())
        if (m := re.search(r"[\d_-]([ab])\.\w+$", n))
    }
    answers = {label.casefold() for label in pd.unique(responses.to_numpy().ravel())}
    is_typed = any(inference.has_test_stimuli(cells) for _, cells in stimuli.items())
    return is_typed or len(endings) == 2 or {"old", "new"} <= answers
