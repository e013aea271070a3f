"""Infer which columns of a table of trials have each role, and which rows are test trials."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from recogflow.cli.config_lines import MAX_LABEL_COUNT, format_counts, format_placeholder
from recogflow.errors import format_values, format_yaml
from recogflow.io.labels import normalize_label
from recogflow.io.sheet import MISSING_VALUES, Sheet, normalize_header, parse_number
from recogflow.scoring.labelling import map_distinct

_IMAGE_HEADER = r".*(ima?g|stim|pic|photo).*"
# Regexes for each role's normalized header, in order of confidence.
HEADER_PATTERNS = {
    "participant": (
        r"participant(publicid|id)?",
        r"(participant|subject|subj|sub|person|pp|vp)(id|nr|no|num|number|code)?|s?id|pid",
        r"participantprivateid|prolific(p?id)|workerid",
    ),
    "stimulus": (rf"(item|trial|stim|stimulus|probe|test)?(type|cond(ition)?)|{_IMAGE_HEADER}",),
    "response": (
        r"response",
        r"resp|keys?|key(press|pressed)|button|choice|.*\.(resp|keys|response|clickedname)",
        r"answer|(?!.*(corr|expected)).*(response|resp|key|answer)",
    ),
    "rt": (r"rt|responsetime|reactiontime", r".*\.rt|(rt|re\w+time|latency)\(?(m?s|m?secs?)?\)?"),
    "session": (r"session|visit|timepoint",),
    "lure_bin": (r"(lure|l|similarity|sim)?bin",),
    "item": (
        r"item(id|name)?|object|word",
        r"(stimulus|stim|image|img|picture|pic)(name|file|path)?",
    ),
}
# Substrings that identify a stimulus type. "Old" and "new" are ambiguous.
KEYWORDS = {"repeat": ["repeat", "target"], "lure": ["lure"], "foil": ["foil"], "first": ["first"]}
# Parts of an experiment other than its test.
OTHER_PHASE = r"study|encod|learn|prac|train|instr|welcome|consent|break|debrief|intro|finish|thank"
_VISIT_LABEL = r"(pre|post)[ _-]?(test)?|baseline|follow.?up|(day|visit|ses|session|wave)[ _-]?\d+"
_TEST_PHASE = (
    r"(mst)?[ _-]?(test|recog(nition)?|retrieval)[ _-]?(phase|proc|list|block|trials?)?\d*"
)


def concatenate_sheets(sheets: Mapping[str, Sheet]) -> pd.DataFrame:
    """Join the cells of ``sheets``, indexed by path. Columns are matched as `read_sheet` does."""
    frames, spellings = [], dict[str, str]()
    for sheet in sheets.values():
        names = pd.Index([spellings.setdefault(normalize_header(n), n) for n in sheet.cells])
        frames.append(
            sheet.cells.set_axis(names, axis=1).loc[:, ~names.duplicated() & (names != "")]
        )
    return pd.concat(frames, keys=list(sheets)).droplevel(1).fillna("")


def normalize_cells(cells: pd.Series) -> pd.Series:
    """Apply `normalize_label`, with "" for every missing value."""
    return map_distinct(cells, lambda t: "" if (n := normalize_label(t)) in MISSING_VALUES else n)


def classify_stimulus(label: str) -> str:
    """Return a normalized label's type, or "" unless it has the keywords of exactly one."""
    matches = [name for name in KEYWORDS if any(keyword in label for keyword in KEYWORDS[name])]
    return matches[0] if len(matches) == 1 else ""


def generalize_labels(cells: pd.Series) -> pd.Series:
    """Normalize labels, and reduce many to a few globs: Set1/017a.jpg becomes set1/*a.jpg."""
    labels = normalize_cells(cells)
    substitutions = (
        (r"\d+(?=[^/]*$)", "*"),
        (r"[^/]*?(\*[a-z]?|[_-][a-z]+)?(\.\w+)$", r"*\1\2"),
        (r"\d+", "*"),
        (r"[^/]*(\.\w+)$", r"*\1"),
    )
    for regex, text in substitutions:
        if labels.nunique() > MAX_LABEL_COUNT:
            globs = {n: re.sub(r"\*+", "*", re.sub(regex, text, n)) for n in labels.unique()}
            labels = map_distinct(labels, globs.__getitem__)
    return labels


def has_test_stimuli(cells: pd.Series) -> bool:
    """Return whether a column names both lures and foils, which no study phase has."""
    text = " ".join(cells.unique()).casefold()
    if "lure" not in text or "foil" not in text:
        return False
    types = map_distinct(cells[cells != ""], lambda label: classify_stimulus(label.casefold()))
    # Among objects' names, "tinfoil" and "fishing lure" are rare.
    return bool(min((types == "lure").mean(), (types == "foil").mean()) > 0.02)


def match_headers(cells: pd.DataFrame, role: str) -> list[str]:
    """Return the mostly filled columns that match the first of the role's patterns to match any."""
    for pattern in HEADER_PATTERNS[role]:
        names = [name for name in cells if re.fullmatch(pattern, normalize_header(name))]
        names = [name for name in names if not re.search(OTHER_PHASE, name, re.I)] or names
        if role == "response":
            names = [name for name in names if cells[name].nunique() <= 2 * MAX_LABEL_COUNT]
        if (filled_counts := cells[names].ne("").sum()).any():
            return filled_counts.index[filled_counts > filled_counts.max() / 2].tolist()
    return []


def find_candidate_columns(cells: pd.DataFrame) -> dict[str, list[str]]:
    """Return the columns that could have each role."""
    stimuli = [name for name in cells if has_test_stimuli(cells[name])]
    # A column of types is preferred to one of image paths.
    stimuli = [name for name in stimuli if cells[name].nunique() <= MAX_LABEL_COUNT] or stimuli
    rows = cells[cells[stimuli[0]] != ""] if len(stimuli) == 1 else cells
    columns = {role: match_headers(rows, role) for role in HEADER_PATTERNS}
    responses = [name for name in columns["response"] if normalize_cells(rows[name]).nunique() > 1]
    if len(responses) > 1 and len(stimuli) == 1:
        # Only the test has foils.
        foils = rows[rows[stimuli[0]].str.contains("foil", case=False).to_numpy()]
        responses = [name for name in responses if foils[name].ne("").any()] or responses
    columns["response"] = responses = responses or columns["response"]
    stimuli = stimuli or [name for name in columns["stimulus"] if cells[name].nunique() > 1]
    if len(stimuli) > 1 and len(responses) == 1:
        stimuli = _select_predictive_columns(cells[stimuli], normalize_cells(cells[responses[0]]))
    columns["stimulus"] = stimuli
    if len(responses) == 1:
        # Builder and E-Prime name a response and its RT after one component.
        component = responses[0].rpartition(".")[0]
        own = [
            name for name in cells if component and name.casefold() == f"{component.casefold()}.rt"
        ]
        columns["rt"] = own or columns["rt"]
    columns["session"] = columns["session"] or [
        name
        for name in rows
        if 1 < len(labels := rows[name].unique()) <= MAX_LABEL_COUNT
        if all(re.fullmatch(_VISIT_LABEL, label, re.I) for label in labels)
    ]
    columns["item"] = [n for n in columns["item"] if rows[n].nunique() > MAX_LABEL_COUNT]
    return columns


def _select_predictive_columns(cells: pd.DataFrame, responses: pd.Series) -> list[str]:
    """Select the columns on which the response depends most, by Cramer's V squared."""
    strengths = {}
    is_answered = (responses != "").to_numpy()
    for name in cells:
        labels = generalize_labels(cells[name][is_answered])
        counts = pd.crosstab(labels.to_numpy(), responses[is_answered].to_numpy()).to_numpy()
        if 1 < len(counts) <= MAX_LABEL_COUNT:
            products = np.outer(counts.sum(axis=1), counts.sum(axis=0))
            strengths[name] = (counts**2 / products).sum() - 1
    names = [name for name in strengths if strengths[name] >= max(strengths.values()) / 2]
    return [n for n in names if cells[n].nunique() <= MAX_LABEL_COUNT] or names or list(cells)


def list_duration_columns(cells: pd.DataFrame) -> list[str]:
    """Return the columns of irregular positive numbers, which could be RTs under another name."""
    names = []
    for name, texts in cells.items():
        numbers = map_distinct(texts, parse_number).astype(float).dropna()
        if numbers.nunique() > 2 * MAX_LABEL_COUNT and (numbers.diff() < 0).mean() > 0.3:
            is_index = (numbers % 1 == 0).all() and numbers.median() < 300
            names += [str(name)] * (not is_index and bool(0.2 < numbers.median() < 20_000))
    return names


def infer_row_filter(cells: pd.DataFrame) -> Iterator[tuple[str, list[str], pd.Series]]:
    """Yield each column of ``where`` with the labels to keep, and all its values."""
    columns = find_candidate_columns(cells)
    if len(columns["stimulus"]) == 1:
        cells = cells[cells[columns["stimulus"][0]] != ""]
    is_filtered = False
    for name in (name for name in cells if 1 < cells[name].nunique() <= MAX_LABEL_COUNT):
        labels = normalize_cells(cells[name])
        kept = [label for label in labels.unique() if re.fullmatch(_TEST_PHASE, label)]
        others = set(labels) - {"", *kept}
        is_phase = bool(others) and all(re.search(OTHER_PHASE, label) for label in others)
        # Rows labelled "study" that have foils are a condition of the test.
        studied = cells[labels.str.contains("study|encod|learn").to_numpy()]
        is_phase = is_phase and not any(has_test_stimuli(studied[n]) for n in columns["stimulus"])
        if normalize_header(name) == "zonetype":
            # Gorilla writes a row for each screen, and a timeout under its own zone type.
            kept = [n for n in labels.unique() if n.startswith(("response_", "timelimit"))]
        elif not is_phase or is_filtered:
            continue
        if kept and not labels.isin(kept).all():
            yield name, kept, labels
            cells, is_filtered = cells[labels.isin(kept).to_numpy()], is_filtered or is_phase
    if len(columns["response"]) == 1:
        # In Builder, the test is the smallest loop that holds every response.
        is_answered = cells[columns["response"][0]] != ""
        loops = cells.filter(regex=r"\.thisN$").ne("")
        sizes = loops.sum()[loops[is_answered.to_numpy()].all()]
        if len(sizes) and sizes.min() < len(cells):
            name = str(sizes.idxmin())
            yield name, ["*"], loops[name].map({True: "*", False: ""})


def format_columns(cells: pd.DataFrame, candidates: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield the lines under ``columns``. An undecided role lists its candidates' values."""
    for role, names in candidates.items():
        is_required = role in ("participant", "stimulus", "response", "rt")
        if role == "rt" and not names and not (names := list_duration_columns(cells)):
            yield "rt: null  # no column holds RTs"
        elif len(candidates[role]) == 1:
            yield f"{role}: {format_yaml(names[0])}"
        elif is_required:
            hint = "one of these columns" + ", or null if there are no RTs" * (role == "rt")
            yield format_placeholder(role, hint)
            for name in (names or list(cells))[:40]:
                yield f"#   {format_values([name])}: {format_counts(cells[name], 4)}"
        elif names:
            yield f"# {role}:  # one of {format_values(names)}"
