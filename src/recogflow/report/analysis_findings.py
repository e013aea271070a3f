"""The results of an analysis, as sentences for a results section."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np
import pandas as pd
from markupsafe import Markup

from recogflow.measures import lowercase_label
from recogflow.report import apa
from recogflow.report.apa import join_markup, render_markup
from recogflow.report.findings import ALPHA
from recogflow.report.formatting import format_count, format_list, format_number
from recogflow.scoring.trial_levels import LURE_BIN
from recogflow.stats.analysis_views import Cell, OutcomeView, Record

# With more estimates than this for one term, the text gives the extremes.
MAX_LISTED_COUNT = 4


def describe_outcome(view: OutcomeView) -> Iterator[str]:
    """Yield a paragraph for each term, then one about the sample if it is incomplete."""
    writer = _OutcomeWriter(view)
    for term in view.terms.itertuples():
        names = view.split_term(term.term)
        if not set(names) & set(view.constant_factors):
            yield join_markup(writer.describe_term(term, names), " ")
    if not view.factors and not view.covariates:
        estimate = apa.format_estimate(view.get_mean({}), writer.decimals)
        yield render_markup(t"{view.label} had a mean of {estimate}, {writer.sample_size}.")
    if view.constant_factors:
        yield (
            f"{view.label} is by construction the same at every level of "
            f"{format_list(map(format_variable, view.constant_factors))}, so it has no test."
        )
    if count := view.summary.n_left_out:
        reason = "a converged fit" if view.summary.model else "the score"
        yield f"We left out {format_count(count)} who lacked {reason}, a level or a covariate."
    if count := view.summary.n_incomplete:
        yield f"The sample includes {format_count(count)} who lacked one or more cells."


def format_variable(name: str) -> str:
    """Format the name of a factor or covariate. Users' own names do not change."""
    return "lure bin" if name == LURE_BIN else name


def format_cell(cell: Cell) -> str:
    """List a cell's levels. One that is a number follows its factor's name."""
    return format_list(
        f"{format_variable(name)} {level}" if re.fullmatch(r"[-\d.]+", level) else level
        for name, level in cell.items()
    )


def _format_verdict(term: Record) -> str:
    if term.p_adjusted < ALPHA:
        return "was statistically significant"
    return "was not statistically significant" + " after correction" * bool(term.p < ALPHA)


class _OutcomeWriter:
    def __init__(self, view: OutcomeView) -> None:
        self.view, self.outcome = view, lowercase_label(view.label)
        self.decimals = apa.choose_decimals(view.means)
        self.unit = f" ({view.summary.unit})" if view.summary.unit else ""
        self.sample_size = render_markup(t"<em>N</em> = {view.summary.n:,}")

    def describe_term(self, term: Record, names: list[str]) -> Iterator[str]:
        view, name = self.view, names[0]
        factors = [n for n in view.factors if n in names]
        covariates = [n for n in names if n not in factors]
        is_single = len(names) == 1 and term.df_term == 1 and pd.notna(term.p)
        if is_single and factors:
            yield self._describe_difference(term, name)
        elif is_single:
            yield self._describe_slope(term, name)
        else:
            yield self._describe_test(term, names)
            if len(covariates) == 1:
                yield self._list_slopes(covariates[0], factors)
            elif len(factors) > 1 and not covariates:
                yield self._list_simple_effects(term, factors)
            elif not covariates:
                yield self._list_contrasts(name)
        if names == factors == [name] and view.find_slope(name, {}):
            yield self._list_slopes(name, [])

    def _format_adjustment(self, name: str) -> str:
        """Name the other variables, which the effect of ``name`` is conditional on."""
        clauses = (
            f"{verb} {others}"
            for verb, names in [
                ("averaged over", self.view.factors),
                ("adjusted for", self.view.covariates),
            ]
            if (others := format_list(format_variable(n) for n in names if n != name))
        )
        return f", {text}," if (text := " and ".join(clauses)) else ""

    def _describe_test(self, term: Record, names: list[str]) -> Markup:
        factors, label = self.view.factors, " × ".join(map(format_variable, names))
        if len(names) == 1:
            subject = f"The effect of {label} on {self.outcome}{self._format_adjustment(names[0])}"
        elif term.df_term == prod(len(factors[n].levels) - 1 for n in names if n in factors):
            subject = f"The {label} interaction on {self.outcome}"
        else:
            subject = f"The term {label}, with the lower-order effects that it absorbs,"
        if pd.isna(term.p):
            return render_markup(t"{subject} could not be tested: {term.note}.")
        test = apa.format_f_test(term)
        return render_markup(t"{subject} {_format_verdict(term)}, {test}, {self.sample_size}.")

    def _describe_difference(self, term: Record, name: str) -> Markup:
        (row,) = self.view.select_contrasts(name, {})
        level, reference = (self._format_mean({name: x}) for x in (row.level, row.reference))
        subject = self._format_adjustment(name)
        if term.p_adjusted < ALPHA:
            direction = "higher" if row.estimate > 0 else "lower"
            claim = t"{self.view.label}{self.unit}{subject} was {direction} for {level} than for "
            claim += t"{reference}"
        else:
            claim = t"The difference in {self.outcome}{self.unit} between {level} and {reference}"
            claim += t"{subject} {_format_verdict(term)}"
        estimate, test = (
            self._format_effect(row),
            apa.format_t_test(row, term.p_adjusted),
        )
        d = format_number(row.effect_size)
        return render_markup(claim + t", difference = {estimate}, {test}, <em>d</em> = {d}.")

    def _format_mean(self, cell: Cell) -> Markup:
        row = self.view.get_mean(cell)
        mean = format_number(row.estimate, self.decimals)
        return render_markup(t"{format_cell(cell)} (<em>M</em> = {mean}, <em>n</em> = {row.n:,})")

    def _describe_slope(self, term: Record, name: str) -> Markup:
        row, adjustment = self.view.find_slope(name, {}), self._format_adjustment(name)
        assert row is not None
        if term.p_adjusted < ALPHA:
            direction = "increased" if row.estimate > 0 else "decreased"
            claim = f"{self.view.label}{self.unit}{adjustment} {direction} with {name}"
        else:
            claim = f"The slope of {self.outcome}{self.unit} on {name}{adjustment} "
            claim += _format_verdict(term)
        estimate, test = self._format_effect(row), apa.format_t_test(row, term.p_adjusted)
        return render_markup(t"{claim}, <em>b</em> = {estimate}, {test}, {self.sample_size}.")

    def _format_effect(self, row: Record) -> str:
        """Format a contrast or a slope, with the decimals that its variable has in the tables."""
        is_slope = "variable" in row._fields
        table, key = (self.view.slopes, "variable") if is_slope else (self.view.contrasts, "factor")
        return apa.format_estimate(row, apa.choose_decimals(table[table[key] == getattr(row, key)]))

    def _list_slopes(self, name: str, factors: list[str]) -> Markup:
        cells = self.view.list_cells(factors)
        rows = {format_cell(cell): self.view.find_slope(name, cell) for cell in cells}
        subject = (
            f"The linear slope{self.unit} per {'bin' if name == LURE_BIN else f'unit of {name}'}"
        )
        if factors:
            return self._list_estimates(subject, {f"for {k}": row for k, row in rows.items()})
        row = rows[""]
        assert row is not None
        test = apa.format_t_test(row, row.p_adjusted) if pd.notna(row.p) else ""
        return render_markup(t"{subject} was {join_markup([self._format_effect(row), test])}.")

    def _list_contrasts(self, name: str) -> Markup:
        rows = self.view.select_contrasts(name, {})
        by_label = {f"for {self._format_pair(row)}": row for row in rows}
        if len(rows) <= MAX_LISTED_COUNT:
            return self._list_estimates(f"The difference{self.unit}", by_label)
        label, row = max(by_label.items(), key=lambda item: abs(item[1].estimate))
        count = sum(row.p_adjusted < ALPHA for row in rows)
        subject = f"Of the {len(rows)} pairwise differences, {count or 'none'} "
        subject += f"{'were' if count > 1 else 'was'} significant after correction. The largest"
        return self._list_estimates(subject + self.unit, {label: row})

    def _format_pair(self, row: Record) -> str:
        return " minus ".join(format_cell({row.factor: x}) for x in (row.level, row.reference))

    def _list_simple_effects(self, term: Record, factors: list[str]) -> Markup:
        """Describe the factor with the fewest levels, at each cell of the others.

        Its contrast is the last level minus the first, or the one that varies most if ``term`` is
        significant.
        """
        name = min(reversed(factors), key=lambda n: len(self.view.factors[n].levels))
        cells = self.view.list_cells([n for n in factors if n != name])
        pairs = list(zip(*(self.view.select_contrasts(name, cell) for cell in cells), strict=True))
        if len(pairs) > 1 and term.p_adjusted < ALPHA:
            rows = max(pairs, key=lambda rows: np.ptp([row.estimate for row in rows]))
            subject = f"The contrast that varied most, {self._format_pair(rows[0])},"
        else:
            rows = pairs[len(self.view.factors[name].levels) - 2]
            subject = f"The difference {self._format_pair(rows[0])}"
        labels = (f"for {format_cell(cell)}" for cell in cells)
        return self._list_estimates(subject + self.unit, dict(zip(labels, rows, strict=True)))

    def _list_estimates(self, subject: str, rows: dict[str, Record]) -> Markup:
        """Complete ``subject`` with each of ``rows``, or else with the lowest and the highest."""

        def format_row(label: str) -> Markup:
            row = rows[label]
            value, _, interval = self._format_effect(row).partition(", ")
            p = apa.format_relation(apa.ADJUSTED_P, apa.format_p(row.p_adjusted))
            details = render_markup(t" ({interval}, {p})") if interval else ""
            return render_markup(t"{value} {label}{details}")

        if len(rows) > MAX_LISTED_COUNT:
            first, *_, last = sorted(rows, key=lambda label: rows[label].estimate)
            return render_markup(
                t"{subject} ranged from {format_row(first)} to {format_row(last)}."
            )
        texts = list(map(format_row, rows))
        listed = join_markup([join_markup(texts[:-1]), texts[-1]], " and ")
        return render_markup(t"{subject} was {listed}.")
