"""Detect practice, study-phase rows and first showings that are labelled as test trials.

Every function takes ``trials``, with ``session_id``, ``stimulus`` and ``response``, sorted by
session and then in the input's order, and ``columns``, the same rows of `collect_label_columns`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recogflow.io.labels import normalize_label
from recogflow.io.sheet import MISSING_VALUES
from recogflow.scoring.label_rules import match_rule
from recogflow.scoring.scores import compute_independence_p

# A column with more distinct values holds items or measurements, not levels.
MAX_LEVEL_COUNT = 24
# Patterns in the order of trials and in the responses are sought in this many sessions.
MAX_SESSION_COUNT = 100
# The share of sessions that must show a pattern.
MIN_SESSION_SHARE = 0.8

_PRACTICE = re.compile(
    r"practi[cs]e(?!d)|(?<![a-z])(?:warm[ _-]?up|tutorial|familiari[sz]ation|(?:ü|ue)bung|oefen"
    # Not "pre-training" or "post-training".
    r"|entra[iî]nement|pr[áa]c?tica(?!l)|(?<!re.)(?<!st.)(?<!er.)(?<!no.)training"
    r"|(?:pract?|train|demo|examples?|instructions?)(?![a-z]))"
)
_PLAIN_PRACTICE = re.compile(r"(?:prac(?:ti[cs]e)?|warm.?up|training).?(?:block|phase|trials?)?\d*")
_STUDY_PHASE = re.compile(
    r"^(?:mst)?[ _-]?(?:study|encod(?:e|ing)|learn(?:ing)?)"
    r"[ _-]?(?:phase|proc|list|block)?[ _-]?\d*$"
)
_SHOWING = re.compile(r"first|showing|presentation|occurrence|repetition|exposure")
_FALSE_LABELS = {*MISSING_VALUES, "0", "false", "no", "n", "f"}


@dataclass(frozen=True)
class Finding:
    """Rows that the check ``check`` takes for something other than test trials.

    Attributes
    ----------
    column, labels
        The rule that marks the rows. Without labels, they are first occurrences in ``column``.
    evidence
        What shows it, as a clause.
    is_named
        Whether the column or its labels say so in words.
    """

    check: str
    column: str
    labels: list[str]
    evidence: str
    is_named: bool = False

    @property
    def rule(self) -> dict[str, list[str]]:
        """The label rule, as the config has it."""
        return {self.column: self.labels}

    def match_rows(self, trials: pd.DataFrame, columns: pd.DataFrame) -> np.ndarray:
        """Mark the rows."""
        if self.labels:
            is_match = match_rule(columns, self.rule)
        else:
            is_match = mark_first_occurrences(columns[self.column], trials["session_id"])
        return is_match & (
            self.check != "first_showings" or trials["stimulus"].ne("foil").to_numpy()
        )


def mark_first_occurrences(items: pd.Series, session_ids: pd.Series) -> np.ndarray:
    """Mark each item's first row in its session. 001a.jpg and 001b.jpg are one item."""
    labels = map(normalize_label, items.cat.categories)
    stems = [re.sub(r"(?<=[\d_-])[ab](\.\w+)?$", "", label) for label in labels]
    stem_ids = pd.factorize(np.array(stems, object))[0][items.cat.codes]
    return (
        ~pd.DataFrame({"session": session_ids.to_numpy(), "item": stem_ids}).duplicated().to_numpy()
    )


def find_unscored_rows(
    trials: pd.DataFrame, columns: pd.DataFrame, skipped_checks: list[str]
) -> Iterator[tuple[Finding, pd.DataFrame]]:
    """Yield each finding with its trials. Later findings are sought among the other trials."""
    detectors = [
        ("practice", _find_named_practice),
        ("study_phase", _find_study_phase),
        ("practice", _find_short_first_block),
        ("first_showings", _find_marked_first_showings),
        ("first_showings", _find_repeated_items),
    ]
    # Only a column that varies within a session can mark a part of it.
    is_continued = np.diff(trials["session_id"]) == 0
    columns = columns[[c for c in columns if np.diff(columns[c].cat.codes)[is_continued].any()]]
    for check, detect in detectors:
        session_ids = trials["session_id"].unique()
        step = 1 if detect is _find_named_practice else len(session_ids) // MAX_SESSION_COUNT + 1
        is_sampled = trials["session_id"].isin(session_ids[::step])
        if check in skipped_checks or trials.empty:
            continue
        sample = trials[is_sampled]
        findings = (detect(sample, cells) for _, cells in columns[is_sampled].items())
        if finding := next(filter(None, findings), None):
            is_match = finding.match_rows(trials, columns)
            yield finding, trials[is_match]
            trials, columns = trials[~is_match], columns[~is_match]
            if finding.check == "first_showings":
                return


def _iterate_levels(cells: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each level's label and rows. Many rare values are pooled by sign, as "-*" and "*"."""
    codes, counts = np.unique(cells.cat.codes, return_counts=True)
    is_level = (len(codes) <= MAX_LEVEL_COUNT) | (counts >= 0.2 * len(cells))
    labels = np.array(
        [
            ""
            if text.casefold() in MISSING_VALUES
            else normalize_label(text)
            if is_own
            else "-*"
            if text.startswith("-")
            else "*"
            for text, is_own in zip(cells.cat.categories[codes], is_level, strict=True)
        ]
    )
    for label in dict.fromkeys(labels.tolist()) if len(set(labels)) > 1 else ():
        yield label, np.isin(cells.cat.codes, codes[labels == label])


def _compute_stretch_length(trials: pd.DataFrame, mask: np.ndarray) -> float:
    """Return the mean number of consecutive rows of one session in ``mask``."""
    is_continued = np.r_[False, mask[:-1] & (np.diff(trials["session_id"]) == 0)]
    return mask.sum() / max((mask & ~is_continued).sum(), 1)


def _leaves_test(trials: pd.DataFrame, mask: np.ndarray) -> bool:
    """Return whether most sessions with rows in ``mask`` have every stimulus type outside it."""
    marked_ids = trials["session_id"][mask].unique()
    others = trials[~mask & trials["session_id"].isin(marked_ids)]
    type_counts = others.groupby("session_id")["stimulus"].nunique()
    return 2 * (type_counts >= min(3, trials["stimulus"].nunique())).sum() > len(marked_ids) > 0


def _split_words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()


def _find_named_practice(trials: pd.DataFrame, cells: pd.Series) -> Finding | None:
    """Detect a word for practice in a column's labels, or in its header."""
    name, texts, candidates = str(cells.name), cells.cat.categories.tolist(), []
    for word in sorted(set(_PRACTICE.findall(_split_words("\n".join(texts))))):
        labels = [text for text in texts if word in _PRACTICE.findall(_split_words(text))]
        candidates.append(labels if len(labels) <= 8 else [f"*{word}*"])
    if _PRACTICE.search(_split_words(name)):
        labels = sorted({*map(normalize_label, texts)} - _FALSE_LABELS)
        candidates.append(labels if len(labels) == 1 else ["*"])
    for labels in candidates:
        mask = match_rule(cells.to_frame(), {name: labels})
        # Objects and conditions ("train", "retrieval practice") are spread over the session.
        is_plain = all(_PLAIN_PRACTICE.fullmatch(label.casefold()) for label in labels)
        is_block = (is_plain and mask.mean() < 0.3) or _compute_stretch_length(trials, mask) >= 3
        if is_block and _leaves_test(trials, mask):
            return Finding("practice", name, labels, "they are named as practice", True)
    return None


def _find_short_first_block(trials: pd.DataFrame, cells: pd.Series) -> Finding | None:
    """Detect up to three levels that open most sessions, and are shorter than every other."""
    levels, labels = dict(_iterate_levels(cells)), list[str]()
    session_ids = pd.factorize(trials["session_id"])[0]
    is_start = np.r_[True, np.diff(session_ids) != 0]
    is_next, mask, longest = is_start, np.zeros(len(trials), bool), np.zeros(1)
    while len(levels) > 1 and len(labels) < 3:
        label = max(levels, key=lambda label: levels[label][is_next].sum())
        if 2 * (level := levels.pop(label))[is_next].sum() < is_start.sum():
            return None
        labels, mask = [*labels, label], mask | level
        sizes = np.bincount(session_ids, mask)
        longest = np.maximum(longest, np.bincount(session_ids, level))
        other_sizes = np.array([np.bincount(session_ids, other) for other in levels.values()])
        shortest = np.where(other_sizes > 0, other_sizes, np.inf).min(axis=0)
        are_equal = ((other_sizes > 0).sum(axis=0) > 1) & (other_sizes.max(axis=0) == shortest)
        stretch_counts = np.bincount(session_ids, mask & (is_start | ~np.roll(mask, 1)))
        # Practice may come again before each of a few test blocks.
        max_shares = np.select([stretch_counts == 1, stretch_counts <= 4], [0.4, 0.25])
        is_short = longest <= shortest * np.where(are_equal, 0.65, 0.5)
        is_short &= (longest >= 3 * stretch_counts) & (
            sizes <= max_shares * other_sizes.sum(axis=0)
        )
        # In a file sorted by stimulus type or response, the first rows are all alike.
        is_varied = trials["stimulus"][level].nunique() > 1 and trials["response"][level].any()
        if not is_varied:
            return None
        if (is_short & mask[is_start])[sizes > 0].mean() >= MIN_SESSION_SHARE and _leaves_test(
            trials, mask
        ):
            size = np.median(sizes[sizes > 0])
            evidence = f"they form a short block ({size:g} trials) before the others"
            return Finding("practice", str(cells.name), labels, evidence)
        is_next = ~mask & np.roll(mask, 1) & ~is_start
    return None


def _find_study_phase(trials: pd.DataFrame, cells: pd.Series) -> Finding | None:
    """Detect blocks named as study, or without foils and answered unlike the other trials."""
    is_foil, labels, is_named = trials["stimulus"].eq("foil").to_numpy(), [], False
    for label, mask in _iterate_levels(cells):
        has_name = bool(_STUDY_PHASE.match(label))
        if (is_foil[mask].any() and not has_name) or _compute_stretch_length(trials, mask) < 8:
            continue
        # In a file sorted by stimulus type or condition, the foils are consecutive too.
        is_sorted = _compute_stretch_length(trials[~mask], is_foil[~mask]) >= 8
        if not _leaves_test(trials, mask):
            continue
        p = min(_compare_responses(trials, mask, stimulus) for stimulus in ("repeat", "lure"))
        if has_name or (not is_sorted and p < 1e-3):
            labels.append(label)
            is_named |= has_name
    evidence = "they form a block without foils, which is answered unlike the others"
    evidence = "they are named as the study phase" if is_named else evidence
    return Finding("study_phase", str(cells.name), labels, evidence, is_named) if labels else None


def _compare_responses(trials: pd.DataFrame, mask: np.ndarray, stimulus: str = "repeat") -> float:
    """Return the p-value of the hypothesis that ``mask`` does not affect a type's responses."""
    is_type = trials["stimulus"].eq(stimulus).to_numpy()
    counts = pd.crosstab(mask[is_type], trials["response"].to_numpy()[is_type]).to_numpy()
    return compute_independence_p(counts[None])[0] if len(counts) == 2 else 1.0


def _describe_novel_repeats(trials: pd.DataFrame, mask: np.ndarray) -> str | None:
    """Return the evidence, if any, that only the repeats in ``mask`` are answered as foils."""
    is_repeat, is_foil = (trials["stimulus"].eq(s).to_numpy() for s in ("repeat", "foil"))
    is_answered, is_old = (
        trials["response"].ne("").to_numpy(),
        trials["response"].eq("old").to_numpy(),
    )
    groups = (is_repeat & mask, is_repeat & ~mask, is_foil)
    marked, others, foils = (is_old[g].sum() / max(is_answered[g].sum(), 1) for g in groups)
    if marked - foils > 0.3 * (others - foils) or others - marked < 0.2:
        return None
    evidence = (
        f"their repeats are called old {marked:.0%} of the time, against {others:.0%} for the "
        f"other repeats and {foils:.0%} for foils"
    )
    return evidence if _compare_responses(trials, mask) < 1e-3 else None


def _find_marked_first_showings(trials: pd.DataFrame, cells: pd.Series) -> Finding | None:
    """Detect a level whose repeats are answered as foils, and pair up with the other repeats."""
    is_repeat, is_foil = (trials["stimulus"].eq(s).to_numpy() for s in ("repeat", "foil"))
    session_ids = trials["session_id"][is_repeat]
    for label, mask in _iterate_levels(cells):
        if not 0.25 <= mask[is_repeat].sum() / max(is_repeat.sum(), 1) <= 0.8:
            continue
        # Every repeat follows its first showing, which a condition or an accuracy does not ensure.
        steps = pd.Series(np.where(mask[is_repeat], 1, -1), session_ids.index).groupby(session_ids)
        is_ordered = steps.cumsum().groupby(session_ids).min().ge(0) & steps.min().eq(-1)
        # In shuffled rows, the level must be a fixed part of the design that foils belong to.
        outcome_levels = pd.Series(mask, trials.index).groupby(
            [trials["stimulus"], trials["response"]]
        )
        is_named = bool(_SHOWING.search(f"{cells.name} {label}".casefold()))
        has_foils = label != "" and mask[is_foil].all() and steps.mean().std(ddof=0) < 0.06
        is_design = is_named or (has_foils and outcome_levels.nunique().max() > 1)
        if (is_ordered.mean() >= MIN_SESSION_SHARE or is_design) and (
            evidence := _describe_novel_repeats(trials, mask)
        ):
            return Finding("first_showings", str(cells.name), [label], evidence, is_named)
    return None


def _find_repeated_items(trials: pd.DataFrame, cells: pd.Series) -> Finding | None:
    """Detect a column of items, in which repeats come twice and foils once."""
    if len(cells.cat.categories) < MAX_LEVEL_COUNT:
        return None
    keys = pd.DataFrame({"session": trials["session_id"], "item": cells.cat.codes})
    is_recurrence = keys.assign(stimulus=trials["stimulus"]).duplicated()
    shares = is_recurrence.groupby(trials["stimulus"]).mean()
    if not 0.15 <= shares.get("repeat", 0) <= 0.7 or shares.get("foil", 0) > 0.05:
        return None
    evidence = _describe_novel_repeats(trials, ~is_recurrence.to_numpy())
    # A study phase has another task, so its responses show nothing.
    follows_foil = trials["stimulus"].eq("foil").groupby(trials["session_id"]).cummax()
    shares = follows_foil[trials["stimulus"] == "repeat"].groupby(is_recurrence).mean()
    if shares[False] < 0.05 and shares[True] > 0.5:
        evidence = "they all come before the first foil"
    evidence = evidence and f"their items appear for the first time, and {evidence}"
    return Finding("first_showings", str(cells.name), [], evidence) if evidence else None
