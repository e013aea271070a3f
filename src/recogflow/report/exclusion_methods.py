"""The sentences of the methods section that count excluded participants, sessions and trials."""

from collections.abc import Iterator

import pandas as pd

from recogflow.io.mst.columns import TRIAL_REASONS
from recogflow.io.tables import read_table
from recogflow.report.formatting import format_count
from recogflow.report.results import RunResults


def describe_exclusions(results: RunResults) -> Iterator[str]:
    """Yield a sentence for each MST study, with a count for each reason."""
    for part in results.select_parts("mst"):
        people = results.read_table(f"{part.directory}/people.tsv")
        included_ids = people.loc[people["excluded"] == "", "participant"]
        text = f"In {part.label}, we excluded {_format_counts(people['excluded'], 'participant')}"
        sessions = results.read_table(f"{part.directory}/sessions.tsv")
        reasons = sessions.loc[sessions["participant"].isin(included_ids), "excluded"]
        if count := reasons.ne("").sum():
            text += f", and {count:,} of the included participants' sessions or runs"
            text += f" ({_format_reasons(reasons)})"
        columns = {"participant": str, "excluded": str}
        trials = read_table(results.directory / part.directory / "trials.tsv", columns, True)
        is_test = trials["participant"].isin(included_ids) & trials["excluded"].isin(
            ["", *TRIAL_REASONS]
        )
        counts = _format_counts(trials.loc[is_test, "excluded"], "test trial")
        yield f"{text}. In the included sessions we dropped {counts}."


def _format_counts(reasons: pd.Series, noun: str) -> str:
    """Format how many of ``reasons`` are not empty.

    >>> _format_counts(pd.Series(["", "missed", "too fast", "missed"]), "trial")
    '3 of 4 trials (missed: 2; too fast: 1)'
    """
    count, total = reasons.ne("").sum(), format_count(len(reasons), noun)
    return f"{count:,} of {total} ({_format_reasons(reasons)})" if count else f"none of {total}"


def _format_reasons(reasons: pd.Series) -> str:
    return "; ".join(f"{name}: {n:,}" for name, n in reasons[reasons != ""].value_counts().items())
