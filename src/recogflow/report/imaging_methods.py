"""The methods' clauses on how a study's scans were read."""

from collections.abc import Iterator

import pandas as pd

from recogflow.report.formatting import format_count, format_list

_SCALES = {"r": "correlations", "z": "Fisher z values", "covariance": "covariances"}
_TIME_SOURCES = {"config": "the config", "header": "the NIfTI headers"}


def describe_scans(scans: pd.DataFrame, runs: pd.DataFrame | None) -> Iterator[str]:
    """Yield clauses from scans.tsv and, for BOLD scans, runs.tsv."""
    scans = scans.reindex(columns=["values", "volumes_interpolated"])
    if len(counts := scans["values"].dropna().value_counts()):
        scales = (f"{_SCALES[name]} ({format_count(n, 'scan')})" for name, n in counts.items())
        yield f"the matrices held {format_list(scales)}"
    if count := scans["volumes_interpolated"].sum():
        yield f"we dropped {format_count(count, 'volume')} that preprocessing had interpolated"
    if runs is not None and len(runs := runs.dropna(subset="repetition_time")):
        sources = (
            _TIME_SOURCES.get(s, "the JSON sidecars") for s in runs["repetition_time_source"]
        )
        times = sorted(set(runs["repetition_time"].agg(["min", "max"])))
        yield (
            f"the repetition time, {' to '.join(f'{time:g}' for time in times)} s, was taken from "
            f"{format_list(dict.fromkeys(sources))}"
        )
