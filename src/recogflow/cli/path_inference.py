"""Infer a `trials` pattern, with its variables, from the paths of a study's files."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from recogflow.io.patterns import WILDCARD, parse_path_fields

_SEPARATOR = re.compile(r"([_ -]+)")
_DATE = re.compile(r"(?<![^_ -])(19|20)\d\d[-_]?(\d\d|[A-Za-z]{3})[-_]?\d\d(?!\d).*")
_TIMESTAMP = r"\d{10,13}|\d\dh\d\d.*|jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec"
# The values of a variable, with any word before them.
_ROLE_VALUES = {
    "session": r"(ses|sess|session|visit|day|time|t|wave|week)\d{1,2}|(ses|session|visit).+"
    r"|(pre|post|re)(test)?|test|baseline|followup",
    "run": r"(run|block|part)\d{1,2}",
}
MAX_LEVEL_COUNT = 12


@dataclass
class Segment:
    """A part of the paths: literal ``text``, or a wildcard with one of ``values`` for each file."""

    text: str
    values: Sequence[str] = ()
    is_directory: bool = False
    name: str = ""


@dataclass
class PathLayout:
    """The segments of a study's ``paths``."""

    paths: Sequence[str]
    segments: list[Segment]

    @property
    def pattern(self) -> str:
        """The value of ``trials``."""
        text = "".join(f"{{{s.name}}}" if s.name else s.text for s in self.segments)
        return re.sub(r"\*(?:[_ -]*\*)+(?!/)", "*", text)

    @property
    def variables(self) -> dict[str, Segment]:
        """The named segments, in order."""
        return {segment.name: segment for segment in self.segments if segment.name}


def infer_layout(
    paths: Sequence[str], file_ids: Mapping[str, str] | None, headers: Collection[str] = ()
) -> PathLayout:
    """Split ``paths`` into segments, and name those that vary.

    Parameters
    ----------
    file_ids
        The id in each sampled file that holds just one, or None if ids must come from the path.
    headers
        The files' normalized headers, which a new variable must not shadow.
    """
    segments = _split_paths(paths)
    variables: list[Segment] = []
    for index, segment in enumerate(segments):
        values = segment.values
        if not values or all(re.fullmatch(_TIMESTAMP, value, re.I) for value in values):
            continue
        # A segment that repeats an earlier one adds nothing.
        if any(_is_equivalent(values, other.values) for other in variables):
            continue
        variables.append(segment)
        prefix = segments[index - 2].text if segments[index - 1].text != "/" else ""
        for role, regex in _ROLE_VALUES.items():
            texts = (
                [prefix * has_prefix + value for value in set(values)] for has_prefix in (0, 1)
            )
            is_role = any(all(re.fullmatch(regex, t, re.I) for t in group) for group in texts)
            if is_role and all(other.name != role for other in variables):
                segment.name = role
    unnamed = [segment for segment in variables if not segment.name]
    if file_ids is None:
        if candidates := unnamed or variables:
            max(candidates, key=_score_id_segment).name = "participant"
        elif len(paths) == 1:
            name = Path(paths[0])
            stem = Segment("*", [name.stem], name="participant")
            return PathLayout(paths, [Segment(f"{name.parent}/"), stem, Segment(name.suffix)])
    for segment in (s for s in unnamed if file_ids):
        pairs = zip(paths, segment.values, strict=True)
        if sum((file_ids or {}).get(p) == value for p, value in pairs) > 0.8 * len(file_ids or {}):
            segment.name = "participant"
            break
    names = (f"condition{f'_{i}' * (i > 1)}" for i in range(1, 100))
    for segment in (segment for segment in unnamed if not segment.name):
        level_count = len(set(segment.values))
        # With one participant a file, a value that never recurs is no level.
        if level_count <= MAX_LEVEL_COUNT and (2 * level_count <= len(paths) or file_ids == {}):
            segment.name = next(name for name in names if name.replace("_", "") not in headers)
    return PathLayout(paths, segments)


def parse_layout(pattern: str, paths: Sequence[str]) -> PathLayout:
    """Return the layout that the user's own ``pattern`` gives the ``paths`` that match it."""
    fields = [parse_path_fields(pattern, path) or {} for path in paths]
    segments = list(map(Segment, WILDCARD.split(pattern)))
    for segment in (s for s in segments[1::2] if s.text.startswith("{")):
        segment.name = segment.text.strip("{}")
        segment.values = [values.get(segment.name, "") for values in fields]
        segment.is_directory = segment.text in os.path.dirname(pattern)
    return PathLayout(paths, segments)


def _is_equivalent(values: Sequence[str], others: Sequence[str]) -> bool:
    return len(set(zip(values, others, strict=True))) == len(set(values)) == len(set(others))


def _score_id_segment(segment: Segment) -> tuple[bool, int]:
    values = set(segment.values)
    return 2 * sum(bool(re.search(r"\d", value)) for value in values) > len(values), len(values)


def _split_paths(paths: Sequence[str]) -> list[Segment]:
    if len(paths) == 1:
        return [Segment(paths[0])]
    root = os.path.commonpath(paths)
    directories = [path.removeprefix(root).strip("/").split("/")[:-1] for path in paths]
    segments = [Segment(root.rstrip("/")), Segment("/")]
    for names in zip(*directories, strict=False):
        parts = _split_names(names)
        # A directory's name is one level, unless only one of its words varies.
        if sum(part.text == "*" for part in parts) > 1 or not any(p.values for p in parts):
            parts = [Segment("*", names) if len(set(names)) > 1 else Segment(names[0])]
        for part in parts:
            part.is_directory = True
        segments += [*parts, Segment("/")]
    if len(set(map(len, directories))) > 1:
        segments += [Segment("**"), Segment("/")]
    stems, suffixes = zip(*(os.path.splitext(os.path.basename(p)) for p in paths), strict=True)
    suffix = suffixes[0] if len({suffix.lower() for suffix in suffixes}) == 1 else ".*"
    return [*segments, *_split_names([_DATE.sub("*", stem) for stem in stems]), Segment(suffix)]


def _split_names(names: Sequence[str]) -> list[Segment]:
    """Align the words and separators of ``names``."""

    def create_segment(values: Sequence[str]) -> Segment:
        if len(set(values)) == 1:
            return Segment(values[0])
        is_value = all(value.strip("_ -") and "*" not in value for value in values)
        return Segment("*", values if is_value else ())

    tokens = [_SEPARATOR.split(name) for name in names]
    columns = list(zip(*tokens, strict=False))
    if len(set(map(len, tokens))) == 1:
        return list(map(create_segment, columns))
    start = next((i for i, column in enumerate(columns) if len(set(column)) > 1), len(columns))
    ends = list(zip(*(row[:start:-1] for row in tokens), strict=False))
    end = next((i for i, column in enumerate(ends) if len(set(column)) > 1), len(ends))
    if end > 2 or (end == 2 and ends[0][0] != "*"):
        middle = ["".join(row[start:-end]) for row in tokens]
        return list(map(create_segment, [*columns[:start], middle, *reversed(ends[:end])]))
    segments = list(map(create_segment, columns))
    if segments[-1].values:
        # A variable must be followed by its separator, or it would take the rest of the name.
        if len(segments) == 1:
            return [create_segment(names)]
        return [*segments[:-1], Segment("*")]
    return [*segments, Segment("*")]
