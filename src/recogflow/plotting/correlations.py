"""Figures of the primary score's correlations with a model's parameters."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from recogflow.models.lba.columns import name_halves
from recogflow.plotting import views as layout
from recogflow.plotting.style import COLOURS, GREY, Plot, create_figure
from recogflow.plotting.views import View, add_heading, add_placeholder, create_rows
from recogflow.stats.columns import CROSSED_METHOD, DESCRIPTIVE_METHOD, SAMPLE_KEY_COLUMNS

COLUMN_COUNT = 3
# In inches: the most that fits on a page.
MAX_VIEW_HEIGHT = 9.2


def plot_score_correlations(views: Sequence[View]) -> Plot:
    """Plot the primary score against each parameter, with Kendall's tau as the panel's title."""
    score = views[0].task.primary_score
    tables = [view.select_whole_sample("ldi_correlations").query("n > 0") for view in views]
    heights = [min(1.85 * _count_grid_rows(table) + 0.2, MAX_VIEW_HEIGHT) for table in tables]
    figure = create_figure(sum(heights))
    plotted = []
    for view, table, subfigure in zip(views, tables, create_rows(figure, heights), strict=True):
        points = _collect_points(view, table)
        _draw_scatter_grid(subfigure, view, table, points)
        plotted.append(
            points.merge(table[["parameter", "n", "tau", "p", "p_holm", "method", "as_published"]])
        )
    caption = (
        f"{score.label}, {score.formula}, against each posterior mean, for the people with a "
        "converged fit (a.u., arbitrary units). Headings give Kendall's τ-b and its p-value, "
        "Holm-corrected over the parameters, in bold where p < .05."
    ) + _describe_methods(tables, score.label)
    if any(table["method"].eq(CROSSED_METHOD).any() for table in tables):
        caption += " Filled points have the parameter from half 1, and open ones from half 2."
    title = f"{score.label} against the LBA parameters"
    return Plot(figure, layout.stack_tables(views, plotted), title, caption)


def plot_tau_differences(views: Sequence[View]) -> Plot:
    """Plot the bootstrap distributions of each accumulator's drift tau minus its bias tau."""
    model = views[0].model
    assert model, "tau differences belong to a model"
    score, parameter_pairs = model.task.primary_score.label, model.accumulator_parameters
    bias = next(model.measures[name].family.lower() for _, name in parameter_pairs.values())
    heights = [1.5] * (len(views) - 1) + [1.85]
    figure = create_figure(sum(heights) + 0.3)
    *subfigures, footer = create_rows(figure, [*heights, 0.3])
    histograms = [view.select_whole_sample("tau_histograms") for view in views]
    limit = max(0.2, *(bins[["lower", "upper"]].abs().max(axis=None) for bins in histograms))
    plotted = []
    for view, bins, subfigure in zip(views, histograms, subfigures, strict=True):
        table = view.select_whole_sample("tau_differences")
        add_heading(subfigure, view.format_heading(max(table["n"], default=0)))
        panels = subfigure.subplots(1, len(parameter_pairs))
        for axes, response in zip(panels, parameter_pairs, strict=True):
            axes.set(title=f"“{response}” accumulator", xlim=(-limit, limit), yticks=[])
            intervals, counts = (part[part["accumulator"] == response] for part in (table, bins))
            _draw_histograms(axes, intervals, counts, COLOURS[response])
            if subfigure is subfigures[-1]:
                axes.set_xlabel(f"τ of {score} with drift, less\nτ of {score} with {bias}")
        panels[0].set_ylabel("Density")
        bin_names = {"lower": "bin_lower", "upper": "bin_upper"}
        plotted.append(table.merge(bins.rename(columns=bin_names), "left"))
    handles = [
        Patch(color=GREY, alpha=0.55, lw=0, label="signed taus"),
        Patch(fill=False, edgecolor="black", lw=0.7, label="absolute taus (strength)"),
        Line2D([], [], color=GREY, marker="o", ms=3, label="observed, with 95% interval"),
    ]
    footer.legend(handles=handles, loc="center", ncols=len(handles))
    caption = (
        f"Bootstrap distributions, resampling people, of {score}'s Kendall τ with an accumulator's "
        f"drift less its τ with that accumulator's {bias}. Filled: signed taus. Outlined: "
        "absolute taus, for which a positive difference means that the drift's is the stronger. "
        "Under each are the observed difference and its 95% percentile interval."
    ) + _describe_methods([view.tables["tau_differences"] for view in views], score)
    title = f"Does {score} follow the drift or the {bias}?"
    return Plot(figure, layout.stack_tables(views, plotted), title, caption)


def _describe_methods(tables: Sequence[pd.DataFrame], score: str) -> str:
    methods = {method for table in tables for method in table["method"]}
    sentences = {
        CROSSED_METHOD: f" Parameters from one random half of each person's trials are set against "
        f"{score} from the other, and τ is the mean of both directions. Halving the trials "
        "attenuates τ.",
        DESCRIPTIVE_METHOD: " A descriptive τ has both sides from the same trials, and no test.",
    }
    return "".join(text for method, text in sentences.items() if method in methods)


def _collect_points(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """List the pairs that each tau used. ``half`` is that of ``value``, or 0 for all trials."""
    sample, score, parts = view.tables["sample"], view.task.primary_score_name, []
    for row in table.itertuples():
        directions = {0: (score, row.parameter)}
        if row.method == CROSSED_METHOD:
            pairs = zip(name_halves(score)[::-1], name_halves(row.parameter), strict=True)
            directions = dict(enumerate(pairs, 1))
        complete = sample.dropna(subset=[name for pair in directions.values() for name in pair])
        for half, (y, x) in directions.items():
            values = {score: complete[y], "parameter": row.parameter, "value": complete[x]}
            parts.append(complete[SAMPLE_KEY_COLUMNS].assign(**values, half=half))
    names = [*SAMPLE_KEY_COLUMNS, score, "parameter", "value", "half"]
    return pd.concat(parts or [pd.DataFrame(columns=names)])


def _count_grid_rows(table: pd.DataFrame) -> int:
    return max(1, math.ceil(len(table) / COLUMN_COUNT))


def _draw_scatter_grid(
    figure: FigureBase, view: View, table: pd.DataFrame, points: pd.DataFrame
) -> None:
    score = view.task.primary_score
    add_heading(figure, view.format_heading(max(table["n"], default=0)))
    grid = figure.add_gridspec(_count_grid_rows(table), COLUMN_COUNT, hspace=0.08)
    axes = None
    for index, row in enumerate(table.itertuples()):
        measure = view.measures[row.parameter]
        axes = figure.add_subplot(grid[index], sharey=axes)
        size, colour = 2.2 if row.n > 100 else 3, layout.get_colour(measure)
        for half, pairs in points[points["parameter"] == row.parameter].groupby("half"):
            x, y, fill = pairs["value"], pairs[score.name], "none" if half == 2 else colour
            axes.plot(x, y, "o", ms=size, mew=0.5, mfc=fill, alpha=0.75, color=colour)
        axes.set_xlabel(layout.format_label(measure))
        axes.set_ylabel("" if index % COLUMN_COUNT else score.label)
        axes.locator_params(nbins=4)
        if np.isnan(row.tau):
            axes.set_title(textwrap.fill(f"No τ: {row.note}", 30), size=7, color=GREY)
        else:
            p = "p < 0.001" if row.p_holm < 0.001 else f"p = {row.p_holm:.3f}"
            test = row.method if np.isnan(row.p_holm) else f"Holm {p}"
            title = f"τ = {row.tau:z.2f}, {test}".replace("-", "−")
            axes.set_title(title, weight="bold" if row.p_holm < 0.05 else "normal")
    if table.empty:
        add_placeholder(figure.add_subplot(xticks=[], yticks=[]), "Nobody has a converged fit")


def _draw_histograms(axes: Axes, intervals: pd.DataFrame, bins: pd.DataFrame, colour: str) -> None:
    if bins.empty:
        reason = next(iter(intervals["note"]), "nobody was fitted")
        add_placeholder(axes, textwrap.fill(f"No interval: {reason}", 28))
        return
    densities = bins["count"] / (bins["upper"] - bins["lower"])
    densities /= densities.max()
    for row in intervals.dropna(subset="lower").itertuples():
        mask = bins["scale"] == row.scale
        edges = np.append(bins.loc[mask, "lower"], bins.loc[mask, "upper"].iloc[-1])
        if row.scale == "signed":
            axes.stairs(densities[mask], edges, fill=True, color=colour, alpha=0.55)
            line_colour, y = colour, -0.1
        else:
            axes.stairs(densities[mask], edges, color="black", lw=0.7)
            line_colour, y = "black", -0.23
        axes.plot([row.lower, row.upper], [y, y], color=line_colour, solid_capstyle="butt")
        axes.plot(row.difference, y, "o", ms=3, color=line_colour)
    axes.axvline(0, color=GREY, ls="--", lw=0.7)
    axes.set_ylim(-0.34, 1.05)
