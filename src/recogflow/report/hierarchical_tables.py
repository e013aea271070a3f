"""The tables of a hierarchical fit in APA style, rounded for a manuscript."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from recogflow.design.matrices import format_levels
from recogflow.inference.hierarchy.columns import FIXED_AT_ZERO, WINDOW_ONLY
from recogflow.inference.limits import HIGH_K
from recogflow.plotting.views import format_label
from recogflow.report import apa
from recogflow.report.elements import ManuscriptTable
from recogflow.report.formatting import format_number
from recogflow.report.hierarchical_findings import choose_decimals
from recogflow.stats.hierarchical_view import (
    BLOCK_LABELS,
    PRIOR_MARK,
    HierarchicalView,
    select_cell,
)

MAX_GROUP_COUNT = 12
_M, _SD, _SE, _R = (Markup(f"<em>{symbol}</em>") for symbol in ("M", "SD", "SE", "r"))
_INTERVAL, _POSITIVE = "95% CrI", Markup("<em>P</em>(&gt; 0)")
_WINDOW_MARK = "ᵃ"
_NOTE = "Posterior means, with central 95% credible intervals (CrI)."
_PRIOR_NOTE = f" {PRIOR_MARK} Sensitive to the prior."

type Groups = dict[str, list[list[str]]]


def format_hierarchical_tables(view: HierarchicalView, directory: str) -> Iterator[ManuscriptTable]:
    """Yield the decomposition, contrasts, population and correlations, if they have rows."""
    has_mark = bool(view.tables["contrasts"]["prior_sensitive"].any())
    has_window = bool(view.tables["decomposition"]["constraint"].eq(WINDOW_ONLY).any())
    specifications = {
        "decomposition": (
            "Decomposition of effects",
            ["Source", *map(format_label, view.outcomes.values())],
            _format_decomposition(view),
            " The parts sum to the total. A dash marks one that the model fixes at zero."
            + f" {_WINDOW_MARK} Can differ from zero only through the deadline or an RT cut."
            * has_window
            + _PRIOR_NOTE * has_mark,
        ),
        "contrasts": (
            "Contrasts of population means",
            ["Parameter", "Effect", _INTERVAL, _POSITIVE],
            _format_contrasts(view),
            " Effects that the model fixes at zero are omitted." + _PRIOR_NOTE * has_mark,
        ),
        "population": (
            "Population estimates",
            ["Parameter", _M, _INTERVAL, _SD, _INTERVAL],
            _format_population(view),
            " SD is between participants."
            + " Covariates are at their means." * bool(view.covariates),
        ),
        "correlations": (
            "Correlations of outside measures",
            ["Parameter", _R, _INTERVAL, _POSITIVE],
            _format_correlations(view),
            " They include the uncertainty of each participant's parameters, and are not adjusted "
            "for the design.",
        ),
    }
    for name, (title, headings, groups, note) in specifications.items():
        if len(groups) > MAX_GROUP_COUNT:
            note += f" These are the first {MAX_GROUP_COUNT} of {len(groups)} groups of rows."
        if shown := dict(list(groups.items())[:MAX_GROUP_COUNT]):
            yield ManuscriptTable(
                f"{directory}/{name}.tsv", title, headings, 1, shown, _NOTE + note
            )


def format_comparison_table(comparison: pd.DataFrame, file: str) -> ManuscriptTable:
    """Format the comparison of a study's hierarchical models."""
    rows = [
        [
            f"{row.model} \u2212 {row.baseline}",
            *(format_number(value, 1) for value in (row.elpd_difference, row.se)),
            *(f"{count:,}" for count in (row.n_trials, row.n_high_k)),
        ]
        for row in comparison.itertuples()
    ]
    headings = ["Models", "Δelpd", _SE, "Trials", f"Pareto k > {HIGH_K}"]
    note = "Leave-one-out cross-validation over trials, in nats. SE is clustered by participant."
    return ManuscriptTable(file, "Comparison of hierarchical models", headings, 1, {"": rows}, note)


def _format_summary(row: Any) -> list[str]:
    decimals = choose_decimals(row)
    mark = PRIOR_MARK if getattr(row, "prior_sensitive", False) else ""
    return [
        format_number(row.mean, decimals),
        apa.format_interval(row.lower, row.upper, decimals) + mark,
    ]


def _format_probability(value: float) -> str:
    return "< .01" if value < 0.01 else "> .99" if value > 0.99 else apa.format_bounded(value)


def _format_decomposition(view: HierarchicalView) -> Groups:
    blocks, groups = view.tables["decomposition"]["block"].unique(), {}
    for key in view.contrasts:
        columns = [["Total", *(BLOCK_LABELS[block].capitalize() for block in blocks)]]
        for name in view.outcomes:
            if not (total := view.find_effect(key, name)):
                columns.append(["—"] * len(columns[0]))
                continue
            columns.append([" ".join(_format_summary(total))])
            for row in view.select_parts(key, name).itertuples():
                text = " ".join(_format_summary(row))
                text += _WINDOW_MARK * (row.constraint == WINDOW_ONLY)
                columns[-1].append("—" if row.constraint == FIXED_AT_ZERO else text)
        groups[key.label] = [list(row) for row in zip(*columns, strict=True)]
    return groups if len(blocks) else {}


def _format_effects(view: HierarchicalView, table: pd.DataFrame) -> list[list[str]]:
    rows = {row.parameter: row for row in table.itertuples()}
    return [
        [
            format_label(measure),
            *_format_summary(rows[name]),
            _format_probability(rows[name].p_positive),
        ]
        for name, measure in view.measures.items()
        if name in rows
    ]


def _format_contrasts(view: HierarchicalView) -> Groups:
    return {
        k.label: _format_effects(view, view.select_contrast("contrasts", k)) for k in view.contrasts
    }


def _format_correlations(view: HierarchicalView) -> Groups:
    groups = view.tables["correlations"].groupby("measure", sort=False)
    return {
        f"{name} (n = {rows['n'].iloc[0]:,})": _format_effects(view, rows) for name, rows in groups
    }


def _format_population(view: HierarchicalView) -> Groups:
    groups = {}
    for cell in view.list_cells():
        table = select_cell(view.tables["population"], cell)
        rows = {(row.parameter, row.statistic): row for row in table.itertuples()}
        groups[format_levels(cell)] = [
            [
                format_label(measure),
                *_format_summary(rows[name, "mean"]),
                *_format_summary(rows[name, "sd"]),
            ]
            for name, measure in view.measures.items()
        ]
    return groups
