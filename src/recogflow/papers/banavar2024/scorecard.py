"""Our counterparts of the numbers in Banavar et al. (2024), extracted from the stages' tables."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from recogflow.io.tables import combine_provenance
from recogflow.papers.scorecard.comparison import Number, create_number, extract_numbers

# Experiment 7b tests the participants of 7a again.
INDEPENDENT_SAMPLES = ["e1", "e2", "e3", "e4", "e5", "e6", "e7a"]


def collect_banavar_numbers(results: Iterable[tuple[str, str, pd.DataFrame]]) -> list[Number]:
    """Extract the numbers from tables, each with the paper's name for its sample and its stem."""
    numbers: list[Number] = []
    for study, name, table in results:
        # None of the paper's experiments has sessions.
        table = table[table["session"].isna()] if "session" in table else table
        if len(table):
            numbers += _EXTRACTORS[name](table.assign(study=study))
    sizes = [n for n in numbers if n[1:3] == ("all", "people") and n.study in INDEPENDENT_SAMPLES]
    if len(sizes) == len(INDEPENDENT_SAMPLES):
        source = combine_provenance(n.source for n in sizes)
        numbers.append(Number("all", "all", "people", "n", sum(n.value for n in sizes), source))
    return numbers


def _extract_sample(table: pd.DataFrame) -> Iterator[Number]:
    yield create_number(table, "all", "people", "n", len(table))
    for group, members in table.groupby("group"):
        yield create_number(table, group, "people", "n", len(members))
    for extreme in ("min", "max"):
        yield create_number(table, "all", "age", extreme, table["age"].agg(extreme))


def _extract_summary(table: pd.DataFrame) -> Iterator[Number]:
    yield from extract_numbers(table, ["median", "iqr"])
    presented = table[table["measure"] == "n_presented"]
    yield from extract_numbers(presented, ["median"], measure="trials", statistic="n")


def _extract_choice_by_rt(table: pd.DataFrame) -> Iterator[Number]:
    yield create_number(table, "all", "rt of all trials", "median", table["median_rt"].iloc[0])
    runner_up_counts = table.groupby("bin")["n"].transform(
        lambda counts: counts.nlargest(2).iloc[-1]
    )
    for response in table["response"].unique():
        leading = table[(table["response"] == response) & (table["n"] > runner_up_counts)]
        yield create_number(table, "all", f"RT bins led by {response}", "n", len(leading))
        yield create_number(
            table, "all", f"RT bins led by {response}", "min", leading["lower"].min()
        )


def _extract_paired_tests(table: pd.DataFrame) -> Iterator[Number]:
    measure = table["measure_x"] + " vs " + table["measure_y"]
    return extract_numbers(table, ["p"], group="all", measure=measure)


def _extract_group_tests(table: pd.DataFrame) -> Iterator[Number]:
    table = _select_age_contrast(table)
    yield from extract_numbers(table, ["p"])
    for side in "xy":
        yield from extract_numbers(table, [f"w_{side}"], statistic="w_" + table[f"group_{side}"])


def _extract_correlations(against: str, table: pd.DataFrame) -> Iterator[Number]:
    return extract_numbers(
        table, ["tau", "p", "p_holm"], measure=f"{against} ~ " + table["parameter"]
    )


def _extract_tau_differences(table: pd.DataFrame) -> Iterator[Number]:
    table = table[table["scale"] == "signed"]
    measure = "tau of " + table["parameter_x"] + " - tau of " + table["parameter_y"]
    return extract_numbers(table, ["lower", "upper"], measure=measure)


def _extract_group_tau_differences(table: pd.DataFrame) -> Iterator[Number]:
    table = _select_age_contrast(table)
    return extract_numbers(table, ["p"], measure=table["against"] + " ~ " + table["parameter"])


def _select_age_contrast(table: pd.DataFrame) -> pd.DataFrame:
    is_age_contrast = table[["group_x", "group_y"]].isin(["younger", "older"]).all(axis=1)
    return table[is_age_contrast].assign(group="younger vs older")


def _extract_retest(table: pd.DataFrame) -> Iterator[Number]:
    yield from extract_numbers(
        table, ["tau", "p", "median_difference", "iqr_difference"], group="all"
    )
    yield from extract_numbers(
        table[table["measure"] == "ldi"], ["n"], group="all", measure="people"
    )


def _extract_hippocampal_edges(table: pd.DataFrame) -> Iterator[Number]:
    endpoints = zip(table["region_a"], table["region_b"], strict=True)
    edges = [" with ".join(sorted(pair)) for pair in endpoints]
    yield from extract_numbers(
        table, ["tau"], group="all", measure=table["measure"] + " ~ " + edges
    )
    for measure, rows in table.dropna(subset="p_tau").groupby("measure"):
        name = f"{measure} ~ hippocampal edges with p < 0.05"
        yield create_number(table, "all", name, "n", (rows["p_tau"] < 0.05).sum())


def _extract_edge_differences(table: pd.DataFrame) -> Iterator[Number]:
    signed = table[table["orientation"] == "signed"].dropna(subset="z_pearson_filon")
    for (x, y), rows in signed.groupby(["measure_x", "measure_y"]):
        different = rows[rows["significant_paper"]]
        below = different[different["r_x"] < different["r_y"]]
        max_degree = max(below[["region_a", "region_b"]].stack().value_counts(), default=0)
        name = f"edges where {x} is below {y}"
        yield create_number(table, "all", f"edges where {x} and {y} differ", "n", len(different))
        yield create_number(table, "all", name, "n", len(below))
        yield create_number(table, "all", f"{name}, at the busiest region", "n", max_degree)


# By the name of the table's file.
_EXTRACTORS: dict[str, Callable[[pd.DataFrame], Iterator[Number]]] = {
    "sample": _extract_sample,
    "summary": _extract_summary,
    "choice_by_rt": _extract_choice_by_rt,
    "paired_tests": _extract_paired_tests,
    "group_tests": _extract_group_tests,
    "ldi_correlations": partial(_extract_correlations, "ldi"),
    "age_correlations": partial(_extract_correlations, "age"),
    "tau_differences": _extract_tau_differences,
    "group_tau_differences": _extract_group_tau_differences,
    "retest": _extract_retest,
    "correlations": _extract_hippocampal_edges,
    "differences": _extract_edge_differences,
}
