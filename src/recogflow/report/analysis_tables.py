"""The tables of an analysis in APA style, rounded for a manuscript."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from markupsafe import Markup

from recogflow.report import apa
from recogflow.report.analysis_findings import format_variable
from recogflow.report.elements import ManuscriptTable
from recogflow.report.formatting import format_number
from recogflow.stats.analysis_views import OutcomeView, Record

_N, _DF, _P, _T, _D = (Markup(f"<em>{symbol}</em>") for symbol in ("n", "df", "p", "t", "d"))
_TEST_HEADINGS = ["95% CI", _T, _DF, _P, apa.ADJUSTED_P, _D]
_TEST_NAMES = {"anova_type": "ANOVA-type", "htz": "HTZ"}
_NO_VALUE, _ALL_LEVELS = "—", "(all)"


def format_analysis_tables(
    views: Sequence[OutcomeView], directory: str
) -> Iterator[ManuscriptTable]:
    """Yield the tables of terms, means, contrasts and slopes that have rows."""

    def create_table(
        name: str,
        title: str,
        labels: list[str],
        values: list[str],
        format_rows: Callable[[OutcomeView], Iterator[list[str]]],
        note: str,
    ) -> ManuscriptTable:
        groups = {
            view.label_with_unit: [[cell or _NO_VALUE for cell in row] for row in rows]
            for view in views
            if (rows := list(format_rows(view)))
        }
        notes = {text for view in views for text in getattr(view, name).get("note", []) if text}
        note += f" A dash marks no test: {'; or '.join(sorted(notes))}." if notes else ""
        file = f"{directory}/{name}.tsv"
        return ManuscriptTable(file, title, [*labels, *values], len(labels), groups, note)

    factors = list(dict.fromkeys(name for view in views for name in view.factors))
    tests = {_TEST_NAMES[test] for view in views for test in view.terms["test"] if test}
    correction = "Holm's correction is over {}. Intervals are not corrected."
    tables = [
        create_table(
            "terms",
            "Tests of terms",
            ["Term"],
            [Markup("<em>F</em>"), _DF, _P, apa.ADJUSTED_P, apa.ETA_SQUARED, Markup("<em>N</em>")],
            _format_terms,
            f"Type III {''.join(tests)} tests, with standard errors clustered by participant. "
            "Holm's correction is over the outcomes, for each term.",
        ),
        create_table(
            "means",
            "Estimated marginal means",
            [*map(format_variable, factors)] or ["Sample"],
            [_N, Markup("<em>M</em>"), Markup("<em>SE</em>"), "95% CI"],
            lambda view: _format_means(view, factors),
            "Means are the model's."
            + " (all) is the unweighted average over a factor's levels." * (len(factors) > 1)
            + " Covariates are at their means." * bool(views[0].covariates),
        ),
        create_table(
            "contrasts",
            "Pairwise contrasts",
            ["Contrast", "At"],
            ["Difference", *_TEST_HEADINGS],
            _format_contrasts,
            correction.format(
                "one factor's averaged contrasts, or its simple effects, for one outcome"
            )
            + " Cohen's d is in the residual SD of the cell scores.",
        ),
        create_table(
            "slopes",
            "Slopes",
            ["Variable", "At"],
            [Markup("<em>b</em>"), *_TEST_HEADINGS],
            _format_slopes,
            correction.format("one variable's slopes at the levels of a factor, for one outcome")
            + " b is per unit, and Cohen's d is per SD of a covariate or per lure bin.",
        ),
    ]
    for table in (table for table in tables if table.groups):
        rows = [row for rows in table.groups.values() for row in rows]
        if table.label_count == 2 and all(row[1] == _ALL_LEVELS for row in rows):
            table.label_count = 1
            for row in [table.headings, *rows]:
                del row[1]
        yield table


def _format_terms(view: OutcomeView) -> Iterator[list[str]]:
    for row in view.terms.itertuples():
        df = f"{apa.format_df(row.df_numerator)}, {apa.format_df(row.df_denominator)}"
        test = [format_number(row.statistic), df, *map(apa.format_p, (row.p, row.p_adjusted))]
        test.append(apa.format_eta_squared(row.effect_size))
        label = " × ".join(map(format_variable, view.split_term(row.term)))
        yield [label, *(test if pd.notna(row.p) else [""] * len(test)), f"{row.n:,}"]


def _format_means(view: OutcomeView, factors: list[str]) -> Iterator[list[str]]:
    decimals = apa.choose_decimals(view.means)
    cells = view.means[[view.columns[name] for name in factors]].to_numpy().tolist()
    for cell, row in zip(cells, view.means.itertuples(), strict=True):
        yield [
            *(level or _ALL_LEVELS for level in cell or [""]),
            f"{row.n:,}",
            *(format_number(value, decimals) for value in (row.estimate, row.se)),
            apa.format_interval(row.lower, row.upper, decimals),
        ]


def _format_contrasts(view: OutcomeView) -> Iterator[list[str]]:
    for name, rows in view.contrasts.groupby("factor", sort=False):
        decimals = apa.choose_decimals(rows)
        for row in rows.itertuples():
            label = f"{format_variable(name)}: {row.level} − {row.reference}"
            yield [label, *_format_effect(row, decimals)]


def _format_slopes(view: OutcomeView) -> Iterator[list[str]]:
    for name, rows in view.slopes.groupby("variable", sort=False):
        decimals = apa.choose_decimals(rows)
        yield from (
            [format_variable(name), *_format_effect(row, decimals)] for row in rows.itertuples()
        )


def _format_effect(row: Record, decimals: int) -> list[str]:
    return [
        row.at or _ALL_LEVELS,
        format_number(row.estimate, decimals),
        apa.format_interval(row.lower, row.upper, decimals),
        format_number(row.statistic),
        apa.format_df(row.df),
        *map(apa.format_p, (row.p, row.p_adjusted)),
        format_number(row.effect_size),
    ]
