"""Our counterparts of the numbers in Kellen & Klauer (2011), extracted from the ranking tables."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from recogflow.models.ranking.columns import POOLED
from recogflow.papers.kellen2011.config import CONDITIONS
from recogflow.papers.scorecard.comparison import Number, create_number, extract_numbers

DESIGNS = {"4afc-2r-240-120": "120 + 240 trials", "4afc-2r-60-30": "30 + 60 trials"}
LEVELS = {"summed": "individual", "pooled": "pooled"}


def collect_kellen_numbers(results: Iterable[tuple[str, pd.DataFrame]]) -> list[Number]:
    """Extract the numbers from ranking studies' tables, each paired with its file's stem."""
    numbers: list[Number] = []
    for name, table in results:
        table = table[table["condition"].isin(CONDITIONS)]
        numbers += _EXTRACTORS[name](table.rename(columns={"condition": "study"}))
    # Reconstructed counts have no participants, and were solved from the pooled G2 values.
    return [
        n._replace(is_circular=n.source == "reconstructed" and n.statistic in ("g2", "p"))
        for n in numbers
        if n.source != "reconstructed" or n.group == "pooled"
    ]


def extract_penalties(table: pd.DataFrame) -> Iterator[Number]:
    """Yield Table 2's NML penalties, which depend on the printed trial counts and on no data."""
    for condition in CONDITIONS:
        yield from extract_numbers(
            table,
            ["log_normalizer"],
            study=condition,
            group=table["design"].map(DESIGNS),
            measure=table["model"],
            source="reconstructed",
        )


def _extract_counts(table: pd.DataFrame) -> Iterator[Number]:
    for _, rows in table.groupby("study"):
        participants = rows[rows["participant"] != POOLED]
        yield create_number(rows, "individual", "people", "n", len(participants))
        for name, prefix in (("single-choice trials", "single_"), ("two-choice trials", "rank_")):
            trials = participants.filter(regex=f"^{prefix}").sum(axis=1)
            yield create_number(rows, "individual", name, "n", trials.mean())


def _extract_accuracy(table: pd.DataFrame) -> Iterator[Number]:
    for _, rows in table[table["participant"] != POOLED].groupby("study"):
        for better, worse in (("1HTM", "EVSDT"), ("EVSDT", "1HTM")):
            name = f"people fitted better by {better} than {worse}"
            yield create_number(rows, "individual", name, "n", (rows["better_fit"] == better).sum())


def _extract_accuracy_summary(table: pd.DataFrame) -> Iterator[Number]:
    table = table.assign(group="individual")
    yield from extract_numbers(table, ["mean", "sd"], measure=table["measure"] + " choice")
    second = table[table["measure"] == "second"]
    name = "people at or below chance"
    yield from extract_numbers(second, ["n_at_or_below_chance"], measure=name, statistic="n")
    below = second["n_significantly_below_chance"]
    yield from _extract_overall(
        second, "people significantly below chance", n=below.sum(skipna=False)
    )


def _extract_correlations(table: pd.DataFrame) -> Iterator[Number]:
    measure = (table["model"].fillna("") + " " + table["x"] + " ~ " + table["y"]).str.strip()
    measure = measure.replace("single ~ second", "single ~ second choice")
    measure = measure.where(table["people"] == "all", measure + " " + table["people"])
    return extract_numbers(table, ["r", "p"], group="individual", measure=measure)


def _extract_comparison(table: pd.DataFrame) -> Iterator[Number]:
    table = table.assign(group=table["level"].map(LEVELS), measure=table["model"])
    table["g2 + ln S"] = table["g2"] + table["log_normalizer"]
    return extract_numbers(table, ["g2", "df", "p", "g2 + ln S"])


def _extract_nested_tests(table: pd.DataFrame) -> Iterator[Number]:
    return extract_numbers(
        table.rename(columns={"delta_g2": "g2"}),
        ["g2", "p"],
        group=table["level"].map(LEVELS),
        measure=table["restricted"] + " vs " + table["full"],
    )


def _extract_parameter_summary(table: pd.DataFrame) -> Iterator[Number]:
    table = table.assign(measure=table["model"] + " " + table["parameter"])
    yield from extract_numbers(table, ["pooled"], group="pooled", statistic="estimate")
    yield from extract_numbers(table, ["median", "iqr"], group="individual")
    sigma = table[table["measure"] == "UVSDT sigma"]
    yield from _extract_overall(sigma, "median UVSDT sigma", **sigma["median"].agg(["min", "max"]))


def _extract_overall(rows: pd.DataFrame, measure: str, **values: float) -> Iterator[Number]:
    """Yield numbers about the four conditions together, if the rows cover them all."""
    if len(rows) == len(CONDITIONS):
        for statistic, value in values.items():
            yield create_number(rows.assign(study="all"), "individual", measure, statistic, value)


# By the name of the table's file.
_EXTRACTORS: dict[str, Callable[[pd.DataFrame], Iterator[Number]]] = {
    "counts": _extract_counts,
    "accuracy": _extract_accuracy,
    "accuracy_summary": _extract_accuracy_summary,
    "correlations": _extract_correlations,
    "comparison": _extract_comparison,
    "nested_tests": _extract_nested_tests,
    "parameter_summary": _extract_parameter_summary,
}
