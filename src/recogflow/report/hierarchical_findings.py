"""The effects of a hierarchical fit, and where they come from, as sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from recogflow.design.matrices import format_levels
from recogflow.inference.hierarchy.columns import (
    FIXED_AT_ZERO,
    UNCONSTRAINED,
    WINDOW_ONLY,
    name_factor_column,
)
from recogflow.measures import Measure, lowercase_label
from recogflow.report import apa
from recogflow.report.analysis_findings import format_cell, format_variable
from recogflow.report.formatting import format_count, format_list, format_number
from recogflow.stats.hierarchical_view import (
    BLOCK_LABELS,
    PRIOR_MARK,
    ContrastKey,
    HierarchicalView,
    select_cell,
)

MAX_DESCRIBED_COUNT = 6


def describe_effects(view: HierarchicalView) -> dict[str, list[str]]:
    """Return paragraphs under each averaged contrast's label, then the simple effects."""
    averaged = [key for key in view.main_contrasts if not key.at][:MAX_DESCRIBED_COUNT]
    simple = [key for key in view.main_contrasts if key.at][:MAX_DESCRIBED_COUNT]
    findings = {
        key.label: [
            *(" ".join(_describe_outcome(view, key, name)) for name in view.outcomes),
            _describe_parameters(view, key),
        ]
        for key in averaged
    }
    if simple:
        primary = next(iter(view.outcomes))
        findings["Simple effects"] = [
            f"At {key.at}: " + " ".join(_describe_outcome(view, key, primary, is_brief=True))
            for key in simple
        ]
    if not findings:
        means = select_cell(view.tables["population"], dict.fromkeys(view.factors, ""))
        rows = {(row.parameter, row.statistic): row for row in means.itertuples()}
        findings["Population"] = [
            f"{outcome.label} had a mean of {format_estimate(rows[name, 'mean'], outcome)}, and an "
            f"SD between participants of {format_estimate(rows[name, 'sd'], outcome)}."
            for name, outcome in view.outcomes.items()
        ]
    return findings


def choose_decimals(row: Any) -> int:
    """Return the decimals that suit the width of one row's interval."""
    return apa.choose_decimals(pd.DataFrame({"lower": [row.lower], "upper": [row.upper]}))


def format_estimate(row: Any, measure: Measure | None = None) -> str:
    """Format a posterior mean and its interval, with a unit of seconds and any `PRIOR_MARK`."""
    decimals = choose_decimals(row)
    unit = " s" if measure and measure.unit == "s" else ""
    interval = apa.format_interval(row.lower, row.upper, decimals)
    mark = PRIOR_MARK if getattr(row, "prior_sensitive", False) else ""
    return f"{format_number(row.mean, decimals)}{unit} {interval}{mark}"


def _excludes_zero(row: Any) -> bool:
    return row.lower > 0 or row.upper < 0


def _describe_outcome(
    view: HierarchicalView, key: ContrastKey, name: str, is_brief: bool = False
) -> Iterator[str]:
    """Yield the total effect, its main source, and then, unless ``is_brief``, every other part."""
    outcome, total = view.outcomes[name], view.find_effect(key, name)
    if total is None:
        yield f"The model fixes the effect on {lowercase_label(outcome.label)} at zero."
        return
    parts = sorted(view.select_parts(key, name).itertuples(), key=lambda row: -abs(row.mean))
    free, window, fixed = (
        [row for row in parts if row.constraint == constraint]
        for constraint in (UNCONSTRAINED, WINDOW_ONLY, FIXED_AT_ZERO)
    )

    if not free:
        yield (
            f"The model lets {format_variable(key.factor)} change {lowercase_label(outcome.label)} "
            f"only through the deadline or RT cuts, so its effect, "
            f"{format_estimate(total, outcome)}, is not a test."
        )
        return
    yield _describe_total(key, outcome, total)
    if len(free) == 1 and not window:
        block = BLOCK_LABELS[free[0].block]
        yield f"The model allows only {block} to produce this effect, so its source was not tested."
        return

    def list_parts(rows: list[Any]) -> str:
        return format_list(
            f"{format_estimate(row, outcome)} from {BLOCK_LABELS[row.block]}" for row in rows
        )

    clear = [row for row in free if _excludes_zero(row)]
    if _excludes_zero(total):
        opposed = [row for row in clear if row.mean * total.mean < 0]
        if sources := [row for row in clear if row not in opposed]:
            yield f"Of this, the model attributes {list_parts(sources).replace(' from ', ' to ')}."
        else:
            yield "The data do not show which block it comes from."
        if opposed:
            yield f"It was offset by {list_parts(opposed)}."
    elif clear:
        yield f"Within it, there was a clear part of {list_parts(clear)}."
    if is_brief:
        return
    if unclear := [row for row in free if row not in clear]:
        yield f"Not clearly different from zero: {list_parts(unclear)}."
    if window:
        yield f"Through the deadline or RT cuts only: {list_parts(window)}."
    if fixed:
        blocks = format_list(BLOCK_LABELS[row.block] for row in fixed)
        yield f"Fixed at zero by the model, and so not tested: {blocks}."


def _describe_total(key: ContrastKey, outcome: Measure, total: Any) -> str:
    estimate, factor = format_estimate(total, outcome), format_variable(key.factor)
    if not key.level:
        change = "increased" if total.mean > 0 else "decreased"
        change = change if _excludes_zero(total) else "did not clearly change"
        return f"{outcome.label} {change} with {factor}, slope = {estimate} per unit."
    level, reference = (format_cell({key.factor: name}) for name in (key.level, key.reference))
    claim = f"was {'higher' if total.mean > 0 else 'lower'} for {level} than for {reference}"
    if not _excludes_zero(total):
        claim = f"did not clearly differ between {level} and {reference}"
    return f"{outcome.label} {claim}, difference = {estimate}."


def _describe_parameters(view: HierarchicalView, key: ContrastKey) -> str:
    rows = view.select_contrast("contrasts", key)
    rows = rows[rows["parameter"].isin(view.parameters)]
    texts = [
        f"{lowercase_label(measure.label)}, {format_estimate(row, measure)}"
        for row in filter(_excludes_zero, rows.itertuples())
        for measure in [view.parameters[row.parameter]]
    ]
    subject = f"Among the effects on parameters ({len(rows)} estimated)"
    if not texts:
        return f"{subject}, none had an interval that excluded zero."
    return f"{subject}, the interval excluded zero for {'; '.join(texts)}."


def describe_limits(view: HierarchicalView) -> Iterator[str]:
    """Yield the sentences that say how to read the findings, and how well the model fits."""
    yield (
        f"These are posterior means with 95% credible intervals, from "
        f"{format_count(view.fit.n_participants)}. The intervals are not corrected for their "
        "number, and one that includes zero does not show that an effect is absent."
    )
    if view.tables["decomposition"]["constraint"].eq(WINDOW_ONLY).any():
        yield (
            "The boundary scales all distances together, so it and non-decision time can change "
            "choices only through a deadline or an RT cut: their small parts of a choice score "
            "follow from the model, and are not evidence. Any effect of caution on accuracy lies "
            "in the start range."
        )
    if view.tables["contrasts"]["prior_sensitive"].any():
        yield f"{PRIOR_MARK} marks an effect that is sensitive to the prior, as its parts may be."
    yield _describe_misfit(view)


def _describe_misfit(view: HierarchicalView) -> str:
    table = view.tables["predictions"].dropna(subset=["observed", "lower"])
    is_outside = ~table["observed"].between(table["lower"], table["upper"])
    shares = table[table["statistic"] == "share"]
    worst = shares.loc[(shares["observed"] - shares["predicted"]).abs().idxmax()]
    cell = format_levels({name: worst[name_factor_column(name)] for name in view.factors})
    return (
        f"In the predictive checks, {is_outside.sum()} of {len(table)} response shares and RT "
        "quantiles lay outside their 95% intervals. The worst share was "
        f"'{worst['response']}' for {worst['stimulus']}s{f' at {cell}' if cell else ''}: "
        f"{format_number(worst['observed'])} observed, "
        f"{format_number(worst['predicted'])} predicted."
    )
