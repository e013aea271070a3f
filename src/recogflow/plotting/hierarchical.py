"""The figures of a hierarchical fit: population means, and predictive checks by cell."""

from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recogflow.design.matrices import format_levels
from recogflow.plotting.analysis_panels import CHARACTER_WIDTH, CLUSTER_WIDTH, wrap_label
from recogflow.plotting.hierarchical_effects import plot_contrasts, plot_decomposition
from recogflow.plotting.lba_checks import draw_predictions
from recogflow.plotting.style import PAGE_WIDTH, PALETTE, Plot, create_figure
from recogflow.plotting.views import (
    add_heading,
    add_placeholder,
    compute_jitter,
    create_rows,
    format_label,
)
from recogflow.stats.hierarchical_view import HierarchicalView, select_cell

MAX_CHECKED_CELL_COUNT = 12


def plot_hierarchical_fit(view: HierarchicalView) -> dict[str, Plot]:
    """Plot every figure of a fit, by name. One whose table has no rows is a placeholder."""
    plotters = {
        "decomposition": plot_decomposition,
        "contrasts": plot_contrasts,
        "population": plot_population,
        "predictions": plot_cell_predictions,
    }
    return {
        name: plot(view) if len(view.tables[name]) else _plot_placeholder(view, name)
        for name, plot in plotters.items()
    }


def _plot_placeholder(view: HierarchicalView, name: str) -> Plot:
    reason = "The model has no effects" if view.fit.converged else "The fit did not converge"
    figure = create_figure(0.3, 2)
    add_placeholder(figure.add_axes((0, 0, 1, 1)), reason)
    figure.axes[0].set_axis_off()
    return Plot(figure, view.tables[name], name.capitalize(), f"{reason}.")


def plot_population(view: HierarchicalView) -> Plot:
    """Plot each measure's population mean in each cell, over the participants' pooled estimates."""
    x = sorted(view.factors, key=lambda name: -len(view.factors[name].levels))[:1]
    x_cells, series = view.list_cells(x), view.list_cells([n for n in view.factors if n not in x])
    column_count = int(np.clip(PAGE_WIDTH / (0.6 + 0.19 * len(x_cells) * len(series)), 1, 4))
    row_count = ceil(len(view.measures) / column_count)
    figure = create_figure(0.5 + 1.35 * row_count)
    population, people = view.tables["population"], view.join_participants()
    population = population[population["statistic"] == "mean"]
    offsets = CLUSTER_WIDTH * ((np.arange(len(series)) + 0.5) / len(series) - 0.5)
    capacity = int((PAGE_WIDTH / column_count - 0.5) / len(x_cells) / CHARACTER_WIDTH)
    labels = [wrap_label("".join(cell.values()), max(capacity, 3)) for cell in x_cells]
    numbers = []
    style: dict[str, Any]
    for index, (name, measure) in enumerate(view.measures.items(), 1):
        axes = figure.add_subplot(row_count, column_count, index)
        means, points = (table[table["parameter"] == name] for table in (population, people))
        styles = zip(series, offsets, cycle(PALETTE), cycle("osD^vPX"))
        for cell, offset, colour, marker in styles:
            positions = np.arange(len(x_cells)) + offset
            for position, x_cell in zip(positions, x_cells, strict=True):
                values = select_cell(points, cell | x_cell)["mean"]
                jitter = min(0.7 * CLUSTER_WIDTH / len(series), 0.4) * compute_jitter(len(values))
                style = {"ms": 2.2, "mew": 0, "alpha": 0.4, "rasterized": len(values) > 500}
                axes.plot(position + jitter, values, "o", color=colour, **style)
            numbers.append(rows := pd.concat(select_cell(means, cell | c) for c in x_cells))
            axes.vlines(positions, rows["lower"], rows["upper"], "black", lw=1, zorder=3)
            line_style = "-" if x and view.factors[x[0]].is_within else ""
            style = {"ls": line_style, "lw": 0.8, "ms": 4, "mec": "black", "mew": 0.6, "zorder": 4}
            label = format_levels(cell)
            axes.plot(positions, rows["mean"], marker=marker, color=colour, label=label, **style)
        axes.set_title(wrap_label(format_label(measure), 120 // column_count), size=7, loc="left")
        axes.set_xticks(range(len(x_cells)), labels)
        axes.set_xlim(-0.55, len(x_cells) - 0.45)
        axes.tick_params(axis="x", length=0)
        if index > len(view.measures) - column_count:
            axes.set_xlabel("".join(x))
    if len(series) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    caption = (
        "Large points are population means"
        + ", at the covariates' means" * bool(view.covariates)
        + ", with 95% credible intervals. Small points are the participants' pooled estimates. "
        "Those are shrunk towards their cell's mean, so they vary less than the participants do."
    )
    return Plot(figure, pd.concat(numbers), "Population means", caption)


def plot_cell_predictions(view: HierarchicalView) -> Plot:
    """Plot observed and replicated response shares and RT quantiles, with a row for each cell."""
    predictions, count = view.tables["predictions"], len(view.task.stimuli)
    all_cells = [cell for cell in view.list_cells() if len(select_cell(predictions, cell))]
    cells = all_cells[:MAX_CHECKED_CELL_COUNT]
    figure = create_figure(1.85 * len(cells))
    first_rt_axes: Axes | None = None
    for subfigure, cell in zip(create_rows(figure, [1] * len(cells)), cells, strict=True):
        share_axes, rt_axes = subfigure.subplots(1, 2 * count).reshape(2, count)
        draw_predictions(share_axes, rt_axes, select_cell(predictions, cell), view.task)
        add_heading(subfigure, format_levels(cell) or "All participants")
        first_rt_axes = first_rt_axes or rt_axes[0]
        for share_ax, rt_ax in zip(share_axes, rt_axes, strict=True):
            rt_ax.set_title(share_ax.get_title())
            if rt_ax is not first_rt_axes:
                rt_ax.sharey(first_rt_axes)
        for row, label in ((share_axes, "Share of trials"), (rt_axes, "RT (s)")):
            row[0].set_ylabel(label)
            for axes in row:
                axes.set_xlabel("")
                axes.tick_params(labelleft=axes is row[0])
    figure.axes[count].autoscale(axis="y")
    caption = (
        "Crosses are the observed trials of each cell, pooled over participants. Points and lines "
        "are the mean and the central 95% of studies replicated from the posterior, for each "
        "response. RTs are at the 10%, 50% and 90% quantiles. Shares are of answered trials; "
        "misses are a share of all."
    )
    if len(cells) < len(all_cells):
        caption += f" These are the first {len(cells)} of the {len(all_cells)} cells."
    return Plot(figure, predictions, "Predictive checks by cell", caption)
