"""The figures of a hierarchical fit's effects: its contrasts, and their decomposition."""

from collections.abc import Sequence
from itertools import batched, groupby
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from recogflow.inference.hierarchy.columns import FIXED_AT_ZERO, WINDOW_ONLY
from recogflow.plotting.analysis_panels import wrap_label
from recogflow.plotting.style import BLUE, GREY, Plot, create_figure
from recogflow.plotting.views import (
    add_heading,
    create_rows,
    format_family,
    format_label,
)
from recogflow.stats.hierarchical_view import (
    BLOCK_LABELS,
    PRIOR_MARK,
    ContrastKey,
    HierarchicalView,
)

MAX_CONTRAST_COUNT = 6
COLUMN_COUNT = 3
_PRIOR_NOTE = f" {PRIOR_MARK} marks an effect that is sensitive to the prior."


def plot_decomposition(view: HierarchicalView) -> Plot:
    """Plot each effect on the implied scores with its parts, a row of panels for each contrast."""
    keys = view.main_contrasts[:MAX_CONTRAST_COUNT]
    blocks = view.tables["decomposition"]["block"].unique()
    labels = ["Total", *(BLOCK_LABELS[block].capitalize() for block in blocks)]
    figure, has_mark = create_figure((0.75 + 0.19 * len(labels)) * len(keys)), False
    for subfigure, key in zip(create_rows(figure, [1] * len(keys)), keys, strict=True):
        add_heading(subfigure, key.label)
        row = subfigure.subplots(1, len(view.outcomes), sharey=True)
        for axes, (name, outcome) in zip(row, view.outcomes.items(), strict=True):
            _prepare_axes(axes, labels)
            axes.set_xlabel(wrap_label(format_label(outcome), 30))
            if not (total := view.find_effect(key, name)):
                _write_fixed_note(axes, 0)
                axes.set(xticks=[0], xlim=(-1, 1))
                continue
            has_mark |= total.prior_sensitive
            for y, part in enumerate([total, *view.select_parts(key, name).itertuples()]):
                constraint = getattr(part, "constraint", "")
                if constraint == FIXED_AT_ZERO:
                    _write_fixed_note(axes, y)
                    continue
                colour = GREY if constraint == WINDOW_ONLY else BLUE if y else "black"
                axes.barh(y, part.mean, 0.6, color=colour, alpha=0.25, lw=0)
                _draw_estimate(axes, y, part, colour)
    caption = (
        "Each effect on a score that the model implies, and the part of it that comes from each "
        "block of parameters, with 95% credible intervals. The parts sum to the total. Points are "
        "filled where the interval excludes zero."
    )
    numbers = pd.concat(view.select_contrast("decomposition", key) for key in keys)
    if numbers["constraint"].eq(WINDOW_ONLY).any():
        caption += (
            " Grey parts can change choices only through the deadline or an RT cut, so a value "
            "near zero is not evidence that the block is unchanged."
        )
    caption += _PRIOR_NOTE * has_mark + _describe_selection(view, keys)
    return Plot(figure, numbers, "Where the effects come from", caption)


def plot_contrasts(view: HierarchicalView) -> Plot:
    """Plot the effects on each parameter: a column for a contrast, and an axis for a family."""
    keys = view.main_contrasts[:MAX_CONTRAST_COUNT]
    parameters = [measure for name, measure in view.measures.items() if name in view.parameters]
    families = {family: list(group) for family, group in groupby(parameters, format_family)}
    bands = list(batched(keys, COLUMN_COUNT, strict=False))
    height = 0.4 + 0.13 * len(parameters) + 0.3 * len(families)
    figure = create_figure(height * len(bands), 2.3 + 1.6 * max(len(bands[0]), 1.5))
    for subfigure, band in zip(create_rows(figure, [1] * len(bands)), bands, strict=True):
        ratios = [len(measures) + 0.4 for measures in families.values()]
        grid = subfigure.subplots(
            len(families), len(bands[0]), squeeze=False, sharey="row", height_ratios=ratios
        )
        for axes in grid[:, len(band) :].flat:
            axes.set_visible(False)
        for column, key in zip(grid.T, band, strict=False):
            column[0].set_title(wrap_label(key.label, 26), weight="bold")
            for axes, measures in zip(column, families.values(), strict=True):
                _prepare_axes(axes, [format_label(measure) for measure in measures])
                effects = [view.find_effect(key, measure.name) for measure in measures]
                for y, effect in enumerate(effects):
                    if effect:
                        _draw_estimate(axes, y, effect, BLUE)
                    else:
                        _write_fixed_note(axes, y)
                if not any(effects):
                    axes.set(xticks=[0], xlim=(-1, 1))
    numbers = pd.concat(view.select_contrast("contrasts", key) for key in keys)
    numbers = numbers[numbers["parameter"].isin(view.parameters)]
    caption = (
        "Effects on the population mean of each parameter, in its own units, with 95% credible "
        "intervals. Points are filled where the interval excludes zero."
    )
    caption += _PRIOR_NOTE * bool(numbers["prior_sensitive"].any()) + _describe_selection(
        view, keys
    )
    return Plot(figure, numbers, "Effects on the parameters", caption)


def _prepare_axes(axes: Axes, labels: Sequence[str]) -> None:
    axes.axvline(0, color=GREY, lw=0.6)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", style="plain")
    axes.use_sticky_edges = False
    axes.margins(x=0.1)


def _draw_estimate(axes: Axes, y: int, row: Any, colour: str) -> None:
    axes.hlines(y, row.lower, row.upper, colour, lw=1.1)
    fill = colour if row.lower * row.upper > 0 else "white"
    axes.plot(row.mean, y, "o", ms=4, color=colour, mfc=fill)
    if getattr(row, "prior_sensitive", False):
        axes.annotate(
            PRIOR_MARK, (row.upper, y), (2, 0), textcoords="offset points", va="center", size=7
        )


def _write_fixed_note(axes: Axes, y: int) -> None:
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 6, "color": GREY}
    box = {"color": "white", "pad": 0.5}
    axes.text(0.5, y, "fixed at 0", transform=axes.get_yaxis_transform(), bbox=box, **style)


def _describe_selection(view: HierarchicalView, keys: Sequence[ContrastKey]) -> str:
    total = len(view.contrasts)
    return f" These are {len(keys)} of the table's {total} contrasts." * (len(keys) < total)
