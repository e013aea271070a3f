"""The figure of response shares by response time."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from recogflow.plotting.style import COLOURS, PAGE_WIDTH, Plot, create_figure
from recogflow.plotting.views import View, add_placeholder, stack_tables

# A bin with fewer trials is faded.
MIN_BIN_TRIAL_COUNT = 20


def plot_choice_by_rt(views: Sequence[View]) -> Plot:
    """Plot the stacked response shares in each RT bin, under the bin's trial count."""
    tables = [view.tables["choice_by_rt"] for view in views]
    column_count = min(len(views), 2)
    row_count = math.ceil(len(views) / column_count)
    figure = create_figure(2.3 * row_count + 0.3, PAGE_WIDTH if column_count > 1 else 4.2)
    grid = figure.add_gridspec(2 * row_count, column_count, height_ratios=[1, 3.5] * row_count)
    for index, (view, table) in enumerate(zip(views, tables, strict=True)):
        row, column = divmod(index, column_count)
        count_axes, share_axes = (figure.add_subplot(grid[2 * row + i, column]) for i in (0, 1))
        count_axes.set_title(view.format_heading(), loc="left", weight="bold")
        count_axes.set(ylabel="Trials", xticks=[])
        share_axes.set_xlabel("Response time (s, log scale)")
        share_axes.set(ylabel="Share of responses", ylim=(0, 1))
        if table.empty:
            add_placeholder(share_axes, "No usable RTs")
        else:
            _draw_bins(count_axes, share_axes, table)
        figure.align_ylabels([count_axes, share_axes])
    patches = [Patch(color=COLOURS[name], label=f"“{name}”") for name in views[0].task.responses]
    median = Line2D([], [], color="black", ls="--", lw=0.9, label="median RT")
    figure.legend(handles=[*patches, median], loc="outside lower center", ncols=len(patches) + 1)
    caption = (
        "The share of each response among all trials with a usable RT, in equal bins of log RT. "
        f"Grey bars give the number of trials; a bin with fewer than {MIN_BIN_TRIAL_COUNT} is "
        "pale, and one with none is blank."
    )
    return Plot(figure, stack_tables(views, tables), "Choice by response time", caption)


def _draw_bins(count_axes: Axes, share_axes: Axes, table: pd.DataFrame) -> None:
    bins = table.groupby("bin").agg({"lower": "first", "upper": "first", "n": "sum"})
    edges = np.append(bins["lower"], bins["upper"].iloc[-1])
    count_axes.stairs(bins["n"], edges, fill=True, color="0.7")
    bottom = np.zeros(len(bins))
    for response, shares in table.groupby("response", sort=False)["share"]:
        top = bottom + shares.fillna(0).to_numpy()
        share_axes.stairs(top, edges, baseline=bottom, fill=True, color=COLOURS[response])
        bottom = top
    overlay_heights = np.where(bins["n"] < MIN_BIN_TRIAL_COUNT, 1, 0)
    share_axes.stairs(overlay_heights, edges, fill=True, color="white", alpha=0.7)
    share_axes.vlines(edges[1:-1], 0, 1, color="white", lw=0.6)
    for axes in (count_axes, share_axes):
        axes.axvline(table["median_rt"].iloc[0], color="black", ls="--", lw=0.9)
        axes.set(xscale="log", xlim=(edges[0] / 1.02, edges[-1] * 1.02))
        axes.xaxis.set_minor_locator(NullLocator())
    count_axes.set_xticks([])
    tick_multiples = (1, 2, 5) if edges[-1] > 12 * edges[0] else (1, 1.5, 2, 3, 5, 7)
    share_axes.xaxis.set_major_locator(LogLocator(subs=tick_multiples))
    share_axes.xaxis.set_major_formatter("{x:g}")
