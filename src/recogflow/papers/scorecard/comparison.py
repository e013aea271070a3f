"""Compare the numbers that a paper prints with ours."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import pandas as pd

from recogflow.io.tables import SOURCES, combine_provenance
from recogflow.papers.scorecard.tolerances import check_agreement

KEY_COLUMNS = ["study", "group", "measure", "statistic"]
PRINTED_COLUMNS = dict.fromkeys(["place", *KEY_COLUMNS, "printed", "kind", "note", "reason"], str)
MATCHES, DIFFERS, NEEDS_DATA = STATUSES = ("matches", "differs", "needs data")


class Number(NamedTuple):
    """One of our numbers, under the key that resources/printed gives it."""

    study: str
    group: str
    measure: str
    statistic: str
    value: float
    source: str
    is_circular: bool = False
    """Whether the input was solved from this printed number, so that agreement shows nothing."""


def extract_numbers(
    table: pd.DataFrame, statistics: Iterable[str], **fields: Any
) -> Iterator[Number]:
    """Yield the cells of the columns ``statistics``. Other fields are columns, or in ``fields``."""
    for statistic in statistics:
        cells = table.assign(statistic=statistic, value=table[statistic]).assign(**fields)
        yield from (Number(**row) for row in cells.filter(Number._fields).to_dict("records"))


def create_number(
    table: pd.DataFrame, group: str, measure: str, statistic: str, value: float
) -> Number:
    """Create a number that summarises the rows of one study's table, such as a count."""
    source = combine_provenance(table["source"])
    return Number(table["study"].iloc[0], group, measure, statistic, value, source)


def compare_numbers(printed: pd.DataFrame, computed: Iterable[Number]) -> pd.DataFrame:
    """Build one paper's scorecard. Where two studies give a number, the more real one counts."""
    usable = (number for number in computed if pd.notna(number.value))
    by_key = {n[:4]: n for n in sorted(usable, key=lambda n: SOURCES.index(n.source), reverse=True)}
    rows = [
        (row, by_key.get(tuple(map(row.get, KEY_COLUMNS)))) for row in printed.to_dict("records")
    ]
    # Real data from other participants could agree only by chance.
    size_mismatches = {
        number.study: f"Our sample has {number.value:g} people and the paper's {row['printed']}."
        for row, number in rows
        if number and _is_sample_size(number) and number.value != int(row["printed"])
    }
    if size_mismatches:
        size_mismatches.setdefault("all", "One of the samples is not of the paper's size.")
    return pd.DataFrame([_compare_row(row, number, size_mismatches) for row, number in rows])


def tally_statuses(scorecard: pd.DataFrame) -> pd.DataFrame:
    """Count each paper's numbers by status, and by the source of ours."""
    counts = pd.crosstab([scorecard["paper"], scorecard["source"]], scorecard["status"])
    counts = counts.reindex(columns=list(STATUSES), fill_value=0)
    return counts.assign(total=counts.sum(axis=1)).reset_index()


def _is_sample_size(number: Number) -> bool:
    is_whole_sample = number.group in ("all", "individual")
    return is_whole_sample and number.measure == "people" and number.source == "real"


def _compare_row(
    row: dict[str, str], number: Number | None, size_mismatches: dict[str, str]
) -> dict[str, Any]:
    printed, tolerance, status = row["printed"], "", NEEDS_DATA
    if number is None:
        reason = "This run has no data for it."
    elif number.source == "simulated":
        reason = "Ours comes from simulated data."
    elif "?" in printed:
        reason = "There is no legible value to compare with."
    elif (
        number.source == "real" and number.study in size_mismatches and not _is_sample_size(number)
    ):
        reason = size_mismatches[number.study]
    else:
        is_close, tolerance = check_agreement(row["kind"], printed, number.value)
        if not is_close:
            hint = (
                "; our priors may differ from the paper's"
                if row["kind"].startswith("posterior")
                else ""
            )
            status, reason = DIFFERS, row["reason"] or f"The cause is not known{hint}."
        elif number.is_circular:
            reason = "It agrees, but the pooled counts were solved from Table 2's G2 values."
        else:
            status, reason = MATCHES, ""
    return {
        "item": f"{row['place']}: {', '.join(row[k] for k in KEY_COLUMNS if row[k] != 'all')}",
        # As a number, a negative value is not taken for a formula, and Decimal keeps its zeros.
        "printed": printed if set(printed) & set("<>?") else Decimal(printed),
        "computed": float(f"{number.value:.7g}") if number else None,
        "status": status,
        "source": number.source if number else "none",
        "note": f"{reason} {row['note']}".strip(),
        **{column: row[column] for column in ("place", "study", "kind")},
        "tolerance": tolerance,
    }
