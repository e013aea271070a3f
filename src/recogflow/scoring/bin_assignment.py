"""Give each lure its bin from the files that ``lure_bins`` names."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from recogflow.config.ingest import IngestConfig
from recogflow.errors import InputError, format_values, format_yaml
from recogflow.io.labels import match_label, normalize_label
from recogflow.io.mst.bin_files import read_bin_file
from recogflow.io.sheet import format_location
from recogflow.scoring.label_columns import RAW_PREFIX

# The MST names the two images of a pair 017a.jpg and 017b.jpg.
_PAIR_NUMBER = re.compile(r"(\d+)[ab](?![a-z\d])")
_NO_NUMBER = (
    "have no image number, as in 017b.jpg, for `lure_bins` to look up. "
    "Name the column of images in `columns.item`."
)
_NO_PATTERN = (
    "match no pattern in `lure_bins`. Add one that matches the whole name, with its file, or with "
    'null if they have no bins, as in {"*/extra/*": null}.'
)


def assign_lure_bins(trials: pd.DataFrame, config: IngestConfig, errors: list[str]) -> pd.DataFrame:
    """Fill in ``lure_bin`` in the result of `order_trials`. Only included runs can give errors."""
    if not config.lure_bins:
        return trials
    try:
        files = {path: read_bin_file(path) for path in config.lure_bin_paths}
    except InputError as error:
        errors += error.problems
        return trials
    lures = trials[trials["stimulus"] == "lure"]
    names = lures.reindex(columns=[RAW_PREFIX + "stimulus", "item"]).astype(object).fillna("")
    find_bin = cache(lambda stimulus, item: _find_bin(stimulus, item, config, files))
    results = [find_bin(*pair) for pair in names.to_numpy()]
    found = pd.DataFrame(results, lures.index, ["image", "bin", "problem"]).astype({"bin": float})

    recorded = lures["lure_bin"].astype(float) * (
        np.nan if config.columns.is_null("lure_bin") else 1
    )
    columns = format_yaml(config.columns.dump_keys() | {"lure_bin": None})
    found["problem"] = found["problem"].mask(
        (recorded > 0) & found["bin"].notna() & (recorded != found["bin"]),
        "have another bin in the data than in `lure_bins`. Check each set's file. To use the "
        f"files' bins, set `columns: {columns}`.",
    )
    column = config.columns.item or config.columns.stimulus or "stimulus"
    for problem, rows in found[lures["excluded"].eq("") & found["problem"].ne("")].groupby(
        "problem"
    ):
        first_file = lures.loc[rows.index].pipe(lambda t: t[t["file"] == t["file"].iloc[0]])
        location = format_location(first_file["file"].iloc[0], first_file["line"].unique(), column)
        images = format_values(rows["image"].unique(), 3)
        errors.append(f"{location}: {len(rows)} lures of the study ({images}) {problem}")
    return trials.assign(lure_bin=found["bin"].fillna(recorded))


def parse_image_number(name: str, *, is_item: bool) -> int | None:
    """Return the number before the a or b of a file name, or else an item's only number.

    >>> [parse_image_number(n, is_item=False) for n in ("1/017b.jpg", "017b_v3.png", "lure2")]
    [17, 17, None]
    """
    stem = re.sub(r"\.[a-z]\w*$", "", normalize_label(name).rpartition("/")[2])
    numbers = _PAIR_NUMBER.findall(stem) or re.findall(r"\d+", stem) * is_item
    return int(numbers[0]) if len(numbers) == 1 else None


def _find_bin(
    stimulus: str, item: str, config: IngestConfig, files: Mapping[str, Mapping[int, int]]
) -> tuple[str, float, str]:
    """Return a lure's image name, its bin or NaN, and the problem or ""."""
    is_image = parse_image_number(stimulus, is_item=False) is not None
    names = [stimulus, item] if is_image else [item or stimulus]
    for name in names:
        patterns = [p for p in config.lure_bins if match_label(name, {"match": [p]})]
        if len({config.lure_bins[pattern] for pattern in patterns}) > 1:
            return name, np.nan, f"match {format_values(patterns)} in `lure_bins`. Narrow them."
        if not patterns:
            continue
        if (path := config.lure_bins[patterns[0]]) is None:
            return name, np.nan, ""
        if (number := parse_image_number(name, is_item=name == item)) is None:
            return name, np.nan, _NO_NUMBER
        if number not in files[path]:
            return name, np.nan, f"have a number that {path} lacks. Check it, and `lure_bins`."
        return name, files[path][number], ""
    return names[0], np.nan, _NO_PATTERN if is_image or item else _NO_NUMBER
