"""Statistics in APA style, as HTML in which users' labels are escaped."""

import math
from collections.abc import Iterable
from string.templatelib import Template
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from recogflow.report.formatting import format_number, format_p_value

ETA_SQUARED = Markup("η<sub>p</sub><sup>2</sup>")
ADJUSTED_P = Markup("<em>p</em><sub>Holm</sub>")
MAX_DECIMALS = 10


def render_markup(template: Template) -> Markup:
    """Render a t-string whose literal parts are HTML. Values that are not `Markup` are escaped.

    >>> print(render_markup(t"<em>n</em> = {1200:,} in {'<5 & 7'}"))
    <em>n</em> = 1,200 in &lt;5 &amp; 7
    """
    return Markup("").join(
        Markup(part)
        if isinstance(part, str)
        else escape(format(part.value, part.format_spec) if part.format_spec else part.value)
        for part in template
    )


def join_markup(parts: Iterable[str], separator: str = ", ") -> Markup:
    """Join the parts that are not empty, and escape those that are not `Markup`."""
    return Markup(separator).join(filter(None, parts))


def format_bounded(value: float, decimals: int = 2) -> str:
    """Format a statistic that cannot exceed 1, without its leading zero.

    >>> format_bounded(0.314), format_bounded(-0.05), format_bounded(1)
    ('.31', '−.05', '1.00')
    """
    return format_number(value, decimals).replace("0.", ".", 1)


def format_p(p: float) -> str:
    """Format a p-value for a table.

    >>> [format_p(p) for p in (0.0002, 0.0312, 0.04996, 1)]
    ['< .001', '.031', '.04996', '> .999']
    """
    return "> .999" if p >= 0.9995 else format_p_value(p).replace("0.", ".", 1)


def format_eta_squared(value: float) -> str:
    """Format a partial eta squared, which is never shown as zero."""
    return "< .001" if value < 0.001 else format_bounded(value, 3 if value < 0.01 else 2)


def format_df(df: float) -> str:
    """Format degrees of freedom, with no thousands separator and no trailing zeros.

    >>> format_df(2.0), format_df(1.873), format_df(1997.26)
    ('2', '1.87', '1997.3')
    """
    return "" if pd.isna(df) else f"{df:.{2 if df < 10 else 1}f}".rstrip("0").rstrip(".")


def choose_decimals(table: pd.DataFrame) -> int:
    """Return the decimals, at least 2, whose last is at most a fifth of the median width.

    >>> choose_decimals(pd.DataFrame({"lower": [0.001], "upper": [0.0042]}))
    4
    """
    width = (table["upper"] - table["lower"]).dropna().median()
    return min(max(2, 1 - math.floor(math.log10(2 * width))), MAX_DECIMALS) if width > 0 else 2


def format_interval(lower: float, upper: float, decimals: int = 2) -> str:
    """Format an interval. A bound gets more decimals if it would round to zero.

    >>> format_interval(-0.2, -0.0004), format_interval(float("nan"), float("nan"))
    ('[−0.20, −0.0004]', '')
    """
    if pd.isna(lower):
        return ""
    bounds = (
        format_number(x, next((d for d in range(decimals, decimals + 4) if round(x, d)), decimals))
        for x in (lower, upper)
    )
    return f"[{', '.join(bounds)}]"


def format_relation(symbol: str, text: str) -> Markup:
    """Format "symbol = text", with no equals sign before an inequality."""
    return join_markup([symbol, "" if text.startswith(("<", ">")) else "=", text], " ")


def format_p_values(p: float, adjusted: float) -> Markup:
    """Format p, and its Holm-adjusted value if that reads differently."""
    text, adjusted_text = format_p(p), format_p(adjusted)
    clauses = [format_relation(Markup("<em>p</em>"), text)]
    return join_markup(
        [*clauses, format_relation(ADJUSTED_P, adjusted_text) * (adjusted_text != text)]
    )


def format_estimate(row: Any, decimals: int) -> str:
    """Format the ``estimate`` of a row, with its interval if it has one."""
    interval = format_interval(row.lower, row.upper, decimals)
    return format_number(row.estimate, decimals) + (f", 95% CI {interval}" if interval else "")


def format_t_test(row: Any, adjusted: float) -> Markup:
    """Format the test of a row of contrasts.tsv or slopes.tsv."""
    test = t"<em>t</em>({format_df(row.df)}) = {format_number(row.statistic)}"
    return join_markup([render_markup(test), format_p_values(row.p, adjusted)])


def format_f_test(row: Any) -> Markup:
    """Format the test and the effect size of a row of terms.tsv."""
    df = f"{format_df(row.df_numerator)}, {format_df(row.df_denominator)}"
    test = render_markup(t"<em>F</em>({df}) = {format_number(row.statistic)}")
    effect_size = format_relation(ETA_SQUARED, format_eta_squared(row.effect_size))
    return join_markup([test, format_p_values(row.p, row.p_adjusted), effect_size])
