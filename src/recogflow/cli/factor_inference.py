"""Propose a study's between- and within-participant factors, as lines of a config."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from recogflow.cli.column_inference import normalize_cells
from recogflow.cli.config_lines import format_counts
from recogflow.errors import format_yaml
from recogflow.io.patterns import get_natural_sort_key

MAX_LEVEL_COUNT = 6
# Headers of a program's bookkeeping, of outcomes, and of columns that have a role.
_NUISANCE_HEADER = (
    r"\.|^(session|run|block|trial|date|time|onset|duration|frame|expname|expstart|psychopy|os$)"
    r"|corr|acc|resp|key|answer|conf|attempt|timed.?out|version|browser|zone|screen|^rt"
)
_FACTOR_HEADER = r"cond|group|treat|manip|encod|task|context|delay|valence|emotion|depth|load|drug"


def format_factors(
    cells: pd.DataFrame,
    participant_ids: pd.Series,
    stimuli: pd.Series,
    path_levels: Mapping[str, pd.Series],
) -> Iterator[str]:
    """Yield ``factors``. A candidate that nothing marks as a manipulation is commented out.

    Parameters
    ----------
    cells
        The trials' columns that have no role.
    participant_ids, stimuli
        Each trial's participant, and its stimulus type or glob.
    path_levels
        Each path variable's value for every file.
    """
    lines = []
    for name, values in path_levels.items():
        levels = format_yaml(sorted(set(values), key=get_natural_sort_key))
        lines.append(f"{name}: {{levels: {levels}}}  # files: {format_counts(values)}")
    # YAML would read some of these as booleans or null.
    names = {
        "on",
        "off",
        "yes",
        "no",
        "true",
        "false",
        "null",
        "session",
        "lure_bin",
        "participant",
        "stimulus",
        "response",
        *path_levels,
    }
    for column in cells:
        if (
            re.search(_NUISANCE_HEADER, column, re.I)
            or cells[column].nunique() > MAX_LEVEL_COUNT + 3
        ):
            continue
        is_filled = (normalize_cells(cells[column]) != "").to_numpy()
        labels, types = cells[column][is_filled], stimuli[is_filled].to_numpy()
        occurs = pd.crosstab(labels.to_numpy(), types) > 0
        # A level whose stimuli occur under no other level, as the foils' does, belongs to all.
        is_shared = ~occurs.loc[:, occurs.sum() > 1].any(axis=1)
        own = sorted(occurs.index[~is_shared], key=get_natural_sort_key)
        if not 1 < len(own) <= MAX_LEVEL_COUNT:
            continue
        is_within = labels.groupby(participant_ids[is_filled].to_numpy()).nunique().max() > 1
        name = re.sub(r"\W+", "_", column.casefold(), flags=re.A).strip("_")
        name = name if name[:1].isalpha() else f"factor_{name}"
        while name in names:
            name += "_column"
        names.add(name)
        keys = [f"column: {format_yaml(column)}"] * (name != column)
        keys.append(f"levels: {format_yaml(own)}")
        keys += [f"shared: {format_yaml(list(occurs.index[is_shared]))}"] * bool(is_shared.any())
        has_shared_trials = is_within and len(set(stimuli)) > (occurs.sum() > 1).sum() > 1
        is_declared = has_shared_trials or re.search(_FACTOR_HEADER, name)
        lines.append(
            f"{'' if is_declared else '# '}{name}: {{{', '.join(keys)}}}  "
            f"# {'within' if is_within else 'between'} participants: {format_counts(labels)}"
        )
    if lines:
        prefix = "# " * all(line.startswith("#") for line in lines)
        yield f"{prefix}factors:  # candidates; the first level is the reference"
        yield from (f"  {line}" for line in lines)
