"""Figures of the distributions of scores and posterior means across participants."""

import textwrap
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from recogflow.measures import Measure
from recogflow.plotting import views as layout
from recogflow.plotting.brackets import (
    ROW_HEIGHT,
    STAR_LEGEND,
    Bracket,
    arrange_brackets,
    draw_brackets,
)
from recogflow.plotting.style import PALETTE, PURPLE, SKY, VERMILION, YELLOW, Plot, create_figure
from recogflow.plotting.views import View
from recogflow.stats.columns import SAMPLE_KEY_COLUMNS, WHOLE_SAMPLE

# The responses' colours come last, so that few groups avoid them.
GROUP_COLOURS = (SKY, VERMILION, PURPLE, YELLOW, *PALETTE[:3])
MAX_MEASURES_PER_ROW = 9
# The share of the x axis that one measure's groups take.
CLUSTER_WIDTH = 0.84
# A violin needs this many distinct values.
MIN_VIOLIN_SIZE = 8

# The measures of each panel in a row, by the panel's axis label.
type PanelRow = dict[str, list[Measure]]


def plot_scores(views: Sequence[View]) -> Plot:
    """Plot the task's scores, by group if there are groups."""
    names = {*pd.concat(view.tables["summary"] for view in views).query("n > 0")["measure"]}
    scores = [score for name, score in views[0].task.exploratory_scores.items() if name in names]
    caption = "Each person's scores over kept trials."
    return _plot_panels(views, scores, "Behavioural scores", caption)


def plot_estimates(views: Sequence[View]) -> Plot:
    """Plot the posterior means of the converged fits, by group if there are groups."""
    names = pd.concat(view.tables["summary"] for view in views).query("n > 0")["measure"].unique()
    measures = [views[0].measures[name] for name in names]
    caption = "Each person's posterior mean, for the fits that converged (a.u., arbitrary units)."
    return _plot_panels(views, measures, "LBA parameters", caption)


def _plot_panels(views: Sequence[View], measures: list[Measure], title: str, caption: str) -> Plot:
    summaries = [_select_summary(view, measures) for view in views]
    all_groups = pd.concat(summaries)["group"].loc[lambda names: names != WHOLE_SAMPLE].unique()
    colours = dict(zip(all_groups, cycle(GROUP_COLOURS)))
    rows = _arrange_panels(measures, MAX_MEASURES_PER_ROW // (1 if len(colours) < 4 else 2))
    height = 1.15 if len(views) > 4 and len(rows) == 1 else 1.9
    heights = [
        height + ROW_HEIGHT / 72 * max(len(_find_brackets(view, m, summary)) for m in row.values())
        for view, summary in zip(views, summaries, strict=True)
        for row in rows
    ]
    figure = create_figure(sum(heights))
    subfigures = iter(layout.create_rows(figure, heights))
    first_axes: dict[str, Axes] = {}
    for view, summary in zip(views, summaries, strict=True):
        sizes = summary.groupby("group", sort=False)["n"].max()
        for row in rows:
            subfigure = next(subfigures)
            widths = [len(members) + 0.2 for members in row.values()]
            panels = subfigure.subplots(1, len(row), squeeze=False, width_ratios=widths)[0]
            for axes, (label, members) in zip(panels, row.items(), strict=True):
                if first_axes.setdefault(label, axes) is not axes:
                    axes.sharey(first_axes[label])
                axes.set_ylabel(textwrap.fill(label, int(12 * height), break_long_words=False))
                _draw_panel(axes, view, members, summary, colours)
            if row is rows[0]:
                layout.add_heading(subfigure, view.format_heading(sizes.sum()))
            if row is rows[-1] and len(sizes) > 1:
                keys = [Patch(color=colours[group], alpha=0.6) for group in sizes.index]
                texts = [f"{textwrap.fill(group, 30)} (n = {n})" for group, n in sizes.items()]
                subfigure.legend(keys, texts, loc="outside lower center", ncols=3, borderaxespad=0)
            if not sizes.sum():
                layout.add_placeholder(panels[0], "Nobody has\na value")
    caption += " Black marks give the median and the interquartile range."
    if colours:
        title += " by group"
        caption += (
            " A bracket joins two groups that differ in an exploratory rank-sum test, with Holm's "
            f"correction over all measures and pairs ({STAR_LEGEND})."
        )
    plotted = list(map(_tabulate_points, views, summaries, strict=True))
    return Plot(figure, layout.stack_tables(views, plotted), title, caption)


def _select_summary(view: View, measures: Sequence[Measure]) -> pd.DataFrame:
    """Return the groups' rows, or the whole sample's if there is one group or too many."""
    summary = view.tables["summary"]
    summary = summary[summary["measure"].isin([measure.name for measure in measures])]
    is_group = summary["group"] != WHOLE_SAMPLE
    group_count = summary.loc[is_group, "group"].nunique()
    return summary[is_group if 1 < group_count <= len(GROUP_COLOURS) else ~is_group]


def _arrange_panels(measures: Sequence[Measure], max_row_size: int) -> list[PanelRow]:
    """Give each family a panel, and wrap the panels into rows of ``max_row_size`` measures."""
    panels: PanelRow = {}
    for measure in measures:
        panels.setdefault(layout.format_family(measure), []).append(measure)
    rows: list[PanelRow] = [{}]
    for label, members in (panels or {"": []}).items():
        if rows[-1] and sum(map(len, rows[-1].values())) + len(members) > max_row_size:
            rows.append({})
        rows[-1][label] = members
    return rows


def _draw_panel(
    axes: Axes, view: View, measures: list[Measure], summary: pd.DataFrame, colours: dict[str, str]
) -> None:
    sample, groups = view.tables["sample"], list(summary["group"].unique())
    width, marker_size = CLUSTER_WIDTH / max(len(groups), 1), 1.5 if len(sample) > 20 else 3
    for index, measure in enumerate(measures):
        for row in summary[(summary["measure"] == measure.name) & (summary["n"] > 0)].itertuples():
            x = index + _compute_offset(groups, row.group)
            members = sample if row.group == WHOLE_SAMPLE else sample[sample["group"] == row.group]
            values = members[measure.name].dropna().to_numpy()
            colour = colours.get(row.group, layout.get_colour(measure))
            if len(np.unique(values)) >= MIN_VIOLIN_SIZE:
                violin = axes.violinplot(values, [x], widths=0.92 * width, showextrema=False)
                violin["bodies"][0].set(facecolor=colour, alpha=0.3)  # type: ignore[index]
            offsets = 0.4 * width * layout.compute_jitter(len(values))
            axes.plot(x + offsets, values, "o", ms=marker_size, mew=0, color=colour)
            axes.plot([x, x], [row.q1, row.q3], color="black", solid_capstyle="butt")
            axes.plot(x, row.median, "_", ms=7, mew=1.2, color="black")
    draw_brackets(axes, _find_brackets(view, measures, summary))
    # Among per-stimulus or per-response measures, one with no level is over all trials.
    levels = [measure.level or ("all" if len(measures) > 1 else "") for measure in measures]
    axes.set_xticks(range(len(measures)), [_wrap_level(level) for level in levels])
    axes.set_xlim(-0.6, len(measures) - 0.4)
    axes.tick_params(axis="x", length=0)
    if not measures:
        axes.set_axis_off()


def _compute_offset(groups: list[str], group: str) -> float:
    return CLUSTER_WIDTH * ((groups.index(group) + 0.5) / len(groups) - 0.5)


def _find_brackets(
    view: View, measures: list[Measure], summary: pd.DataFrame
) -> list[list[Bracket]]:
    """Return the rows of brackets for a panel's significant tests between the plotted groups."""
    groups, names = list(summary["group"].unique()), [measure.name for measure in measures]
    brackets = []
    for row in view.tables["group_tests"].itertuples():
        if row.measure in names and {row.group_x, row.group_y} <= set(groups):
            left, right = sorted(_compute_offset(groups, g) for g in (row.group_x, row.group_y))
            index = names.index(row.measure)
            brackets.append(Bracket(index + left, index + right, row.p_holm))
    return arrange_brackets(brackets)


def _wrap_level(level: str) -> str:
    return level.replace(" | ", "\non ").replace(" vs ", "\nvs ")


def _tabulate_points(view: View, summary: pd.DataFrame) -> pd.DataFrame:
    """Return each plotted point, with the median and quartiles of its group."""
    sample, measures = view.tables["sample"], list(summary["measure"].unique())
    if (summary["group"] == WHOLE_SAMPLE).all():
        sample = sample.assign(group=WHOLE_SAMPLE)
    points = sample.melt([*SAMPLE_KEY_COLUMNS, "group"], measures, "measure").dropna()
    return points.merge(summary[["group", "measure", "n", "median", "q1", "q3"]])
