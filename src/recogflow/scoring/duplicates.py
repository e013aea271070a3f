"""Find trials that a study holds twice: copied files, pasted trials and doubled rows.

The evidence is RTs that agree far more than measurements could by chance. Made-up RTs, such as a
constant or a regular series, are no evidence.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import pdtrc

from recogflow.config.ingest import IngestConfig
from recogflow.errors import format_values
from recogflow.io.mst.rows import OTHER
from recogflow.scoring.sequences import Column

# The number of consecutive trials that are compared, and the distinct RTs that any check needs.
WINDOW_LENGTH = 12
# An upper bound on the probability that one check stops a study by chance.
FALSE_ALARM_RATE = 1e-5

# The row indices of an original and of its copy, and the number of trials that they share.
type Copy = tuple[int, int, int]


def check_copies(rows: pd.DataFrame, runs: pd.DataFrame, config: IngestConfig) -> Iterator[str]:
    """Yield one error for the copies among ``runs``, and one for those within a run."""
    is_scored = rows["run_id"].isin(runs.index) & ~rows["stimulus"].isin(["", OTHER])
    rows = rows.loc[is_scored, ["run_id", "line", "stimulus", "response", "rt"]]
    rows = rows[rows["response"] != ""].sort_values("run_id", kind="stable")
    run_ids, rts = rows["run_id"].to_numpy(int), rows["rt"].to_numpy(float)
    labels = rows.groupby(["stimulus", "response"]).ngroup().to_numpy()
    timed = np.flatnonzero(np.isfinite(rts) & (rts > 0))
    copies = {}
    for find_copies in (_find_shared_windows, _find_subsets):
        for original, copy, count in find_copies(run_ids[timed], labels[timed], rts[timed]):
            pair = frozenset(run_ids[timed[[original, copy]]].tolist())
            copies[pair] = (timed[original], timed[copy], count)
    for original, copy, count in _find_untimed_copies(rows, timed):
        copies[frozenset(run_ids[[original, copy]].tolist())] = (original, copy, count)
    # A table may list shared trials, such as foils, under each of a participant's conditions.
    for pair in [pair for pair in copies if len(pair) == 2]:
        first, second = (runs.loc[id, ["file", "participant", "visit"]].tolist() for id in pair)
        if first[:2] == second[:2] and first != second:
            del copies[pair]
        # Copying a file lengthens its name.
        elif len(runs.at[run_ids[copies[pair][0]], "file"]) > min(len(first[0]), len(second[0])):
            copies[pair] = (copies[pair][1], copies[pair][0], copies[pair][2])

    def locate_row(index: int) -> str:
        run = runs.loc[run_ids[index]]
        return f"{run['file']}, row {rows['line'].iat[index]} (id {run['participant']!r})"

    for check, size in {"duplicate_rows": 1, "duplicate_files": 2}.items():
        found = sorted(value for pair, value in copies.items() if len(pair) == size)
        if found and check not in config.allow:
            (original, copy, count), *others = found
            more = [f"{locate_row(b)} and {locate_row(a)}" for a, b, _ in others[:5]]
            more += [f"{len(others) - 5} more"] * (len(others) > 5)
            yield (
                f"{locate_row(copy)}: {count} answered trials are a copy of those at "
                f"{locate_row(original)}{'; so too '.join(['', *more])}. Remove each copy, or list "
                "its id under `exclude_ids`; `repeated_runs: first` drops a copy with the same id. "
                f"If they are separate data, set `allow: [{check}]`."
            )


def _count_distinct(windows: np.ndarray) -> np.ndarray:
    return 1 + np.count_nonzero(np.diff(np.sort(windows, axis=1), axis=1), axis=1)


def _are_measured(rts: np.ndarray) -> bool:
    """Return whether the distinct ``rts``, in seconds, are many and unevenly spaced."""
    milliseconds = np.unique(np.round(rts * 1000))
    return len(milliseconds) >= WINDOW_LENGTH and len(np.unique(np.diff(milliseconds))) >= 4


def _find_shared_windows(runs: np.ndarray, labels: np.ndarray, rts: np.ndarray) -> Iterator[Copy]:
    """Find consecutive trials that recur, comparing RTs to 10 ms in case a copy was rounded."""
    if len(rts) <= WINDOW_LENGTH:
        return
    ticks = np.round(rts * 100)
    codes, counts = np.unique(ticks, return_inverse=True, return_counts=True)[1:]
    windows = sliding_window_view(codes, WINDOW_LENGTH)
    hashes = windows @ np.random.default_rng(0).integers(2**63, size=WINDOW_LENGTH)
    surprisals = sliding_window_view(-np.log(counts / len(rts))[codes], WINDOW_LENGTH).sum(axis=1)
    is_usable = runs[: len(windows)] == runs[WINDOW_LENGTH - 1 :]
    is_usable &= surprisals > np.log(len(rts) ** 2 / FALSE_ALARM_RATE)
    indices = np.flatnonzero(is_usable)
    indices = indices[pd.Series(hashes[indices]).duplicated(keep=False)]
    steps = np.diff(sliding_window_view(ticks, WINDOW_LENGTH)[indices], axis=1)
    indices = indices[_count_distinct(steps) > WINDOW_LENGTH / 2]
    originals = pd.Series(indices).groupby(hashes[indices]).transform("first").to_numpy()
    pairs = pd.DataFrame({"original": originals, "copy": indices})[originals != indices]
    offsets = np.arange(WINDOW_LENGTH)
    for positions in pairs.groupby([runs[pairs["original"]], runs[pairs["copy"]]]).indices.values():
        original, copy = (pairs[name].to_numpy()[positions, None] + offsets for name in pairs)
        copy, first = np.unique(copy, return_index=True)
        # The same RTs with other answers were made up for everyone.
        if np.mean(labels[copy] == labels[original.ravel()[first]]) >= 0.95:
            yield original[0, 0], copy[0], len(copy)


def _find_subsets(runs: np.ndarray, labels: np.ndarray, rts: np.ndarray) -> Iterator[Copy]:
    """Find runs all of whose trials are in another run, in any order."""
    ranks = np.unique(np.round(rts * 1000), return_inverse=True)[1]
    tokens = labels * (ranks.max(initial=0) + 2) + ranks
    bounds = list(pairwise([*np.flatnonzero(np.diff(runs, prepend=-1)).tolist(), len(runs)]))
    token_sets = {
        start: frozenset(tokens[start:stop].tolist())
        for start, stop in bounds
        if _are_measured(rts[start:stop])
    }
    starts_by_token = defaultdict(list)
    for start, token_set in token_sets.items():
        for token in token_set:
            starts_by_token[token].append(start)
    for start, token_set in token_sets.items():
        # A superset must hold the run's rarest trial, so few runs need to be compared.
        for other in min(map(starts_by_token.__getitem__, token_set), key=len):
            is_larger = (len(token_sets[other]), -other) > (len(token_set), -start)
            if is_larger and token_set <= token_sets[other]:
                # Coarse RTs coincide often, and then so do the next larger RTs.
                chance_count = sum(token + 1 in token_sets[other] for token in token_set)
                chance = (chance_count + 1) / (len(token_set) + 2)
                if chance ** len(token_set) < FALSE_ALARM_RATE / len(bounds) ** 2:
                    yield other, start, int(np.searchsorted(runs, runs[start], "right") - start)
                break


def _find_untimed_copies(rows: pd.DataFrame, timed: np.ndarray) -> Iterator[Copy]:
    """Find equal runs without RTs whose responses vary irregularly for a stimulus type."""
    is_untimed = ~rows["run_id"].isin(rows["run_id"].iloc[timed])
    trials = (rows["stimulus"][is_untimed] + "\t" + rows["response"][is_untimed]).to_numpy()
    positions = np.flatnonzero(is_untimed)
    originals: dict[tuple[str, ...], int] = {}
    for indices in rows[is_untimed].groupby("run_id").indices.values():
        sequence, start = tuple(trials[indices]), positions[indices[0]]
        if (original := originals.setdefault(sequence, start)) != start:
            counts = rows.iloc[positions[indices]].value_counts(["stimulus", "response"])
            unusual_count = len(sequence) - counts.groupby("stimulus").max().sum()
            patterns = set(zip(*(sequence[i:] for i in range(6)), strict=False))
            if unusual_count >= WINDOW_LENGTH and len(patterns) > 0.75 * len(sequence):
                yield original, start, len(sequence)


def find_doubled_rows(
    rows: pd.DataFrame, groups: np.ndarray, columns: Sequence[Column]
) -> np.ndarray:
    """Mark rows that repeat another of their group in every column, beyond chance.

    ``rows``, ``groups`` and ``columns`` are as for `find_restarts`.
    """
    rts = rows["rt"].to_numpy(float)
    cells = {"group": groups, "rt": rts} | {str(i): c.codes for i, c in enumerate(columns)}
    cells |= {name: rows[name].to_numpy(object) for name in ("stimulus", "response")}
    keys = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
    counts = keys.groupby(keys).transform("size").to_numpy()
    occurrences, is_doubled = keys.groupby(keys).cumcount().to_numpy(), np.zeros(len(rows), bool)
    is_adjacent = np.append(False, keys.to_numpy()[1:] == keys.to_numpy()[:-1])[: len(rows)]
    group_count = len(np.unique(groups))
    for group in np.unique(groups[counts > 1]):
        part = slice(*np.searchsorted(groups, [group, group + 1]))
        is_new = ~is_adjacent[part]
        # No two trials have the same value of a counter or clock.
        shares = (np.mean(column.steps[part][is_new][1:] > 0) for column in columns)
        if WINDOW_LENGTH <= is_new.sum() < len(is_new) and any(share > 0.9 for share in shares):
            is_doubled[part] = ~is_new
            continue
        is_timed = rts[part] > 0
        if not _are_measured(timed_rts := rts[part][is_timed]):
            continue
        if (factor := np.gcd.reduce(counts[part][is_timed])) > 1:
            is_doubled[part] = is_timed & (occurrences[part] >= counts[part] // factor)
        elif _compute_doubling_p(timed_rts, is_new[is_timed]) < FALSE_ALARM_RATE / group_count:
            is_doubled[part] = ~is_new & is_timed
    return is_doubled


def _compute_doubling_p(rts: np.ndarray, is_new: np.ndarray) -> float:
    """Return the probability of so many rows equal to the previous, given how often RTs tie."""
    lengths, rts = np.diff(np.flatnonzero(is_new), append=len(rts)), rts[is_new]
    # Sorting by RT makes ties adjacent, and so does an RT that was made up for each cell.
    if is_new.all() or abs(np.sign(np.diff(rts)).mean()) > 0.6 or lengths.max() > 4:
        return 1.0
    counts = np.unique(rts, return_counts=True)[1]
    expected_count = (np.sum(counts * (counts - 1)) + 2) / len(rts)
    return float(pdtrc(np.count_nonzero(lengths > 1) - 1, expected_count))


def describe_doubled_rows(rows: pd.DataFrame) -> Iterator[str]:
    """Yield one error for ``rows``, which `find_doubled_rows` marked."""
    if len(rows):
        files, ids = rows["file"].unique(), rows["participant"].unique()
        yield (
            f"{files[0]}, row {format_values(rows['line'][rows['file'] == files[0]].unique())}: "
            f"{len(rows)} rows{f' of {len(files)} files' * (len(files) > 1)} are duplicates of "
            f"another row in every column, for the ids {format_values(ids)}. "
            "Remove them, or set `allow: [duplicate_rows]` if they are separate trials."
        )
