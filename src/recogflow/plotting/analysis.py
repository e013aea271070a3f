"""The figure of an analysis: for each outcome, its cell means and its covariates' slopes."""

from collections.abc import Iterator, Sequence
from itertools import batched

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recogflow.plotting import analysis_panels as panels
from recogflow.plotting.analysis_panels import MeansPanel, SlopePanel, wrap_label
from recogflow.plotting.brackets import ROW_HEIGHT, STAR_LEGEND, Bracket, draw_brackets
from recogflow.plotting.style import PAGE_WIDTH, Plot, create_figure
from recogflow.plotting.views import add_placeholder, create_rows
from recogflow.stats.analysis import ScoreAnalysis
from recogflow.stats.analysis_views import OutcomeView, list_outcome_views

MIN_PANEL_WIDTH, MAX_PANEL_WIDTH, PANEL_HEIGHT = 2.2, 3.55, 2.3
MAX_FACET_COUNT = 27

type AnyPanel = MeansPanel | SlopePanel


def plot_analysis(analysis: ScoreAnalysis) -> Plot:
    """Plot each outcome's points, means, 95% intervals, significant contrasts and slopes."""
    title = f"Estimates from {analysis.summary['formula'].iloc[0]}"
    numbers = pd.concat([analysis.means, analysis.slopes], ignore_index=True)
    if not (views := list_outcome_views(analysis)):
        figure = create_figure(0.3, 2)
        add_placeholder(figure.add_axes((0, 0, 1, 1)), "The analysis was skipped")
        figure.axes[0].set_axis_off()
        return Plot(figure, numbers, title, f"Skipped: {analysis.summary['skipped'].iloc[0]}")
    groups = [list(_create_panels(view)) for view in views]
    all_panels = [panel for group in groups for panel in group]
    width = min(max(MIN_PANEL_WIDTH, *(panel.min_width for panel in all_panels)), PAGE_WIDTH)
    groups = groups if len(all_panels) > len(views) else [all_panels]
    column_count = min(int(PAGE_WIDTH / width), max(map(len, groups)))
    width = min(PAGE_WIDTH / column_count, max(width, MAX_PANEL_WIDTH))
    rows = [row for group in groups for row in batched(group, column_count, strict=False)]
    figure = _draw_rows(rows, column_count, width)
    return Plot(figure, numbers, title, " ".join(_describe_panels(all_panels)))


def _create_panels(view: OutcomeView) -> Iterator[AnyPanel]:
    """Put the factor with the most levels on the x axis, and give the first other one colours."""
    x = max(view.factors, key=lambda name: len(view.factors[name].levels), default=None)
    others = [name for name in view.factors if name != x]
    hue = others[0] if others else None
    if x or not view.covariates:
        facets = view.list_cells(others[1:])
        for facet in facets if len(facets) <= MAX_FACET_COUNT else [{}]:
            yield MeansPanel(view, x, hue, facet)
    for covariate in view.covariates:
        interacting = (
            n for n in view.factors if view.find_slope(covariate, view.list_cells([n])[0])
        )
        between = (name for name, factor in view.factors.items() if not factor.is_within)
        yield SlopePanel(view, covariate, next(interacting, next(between, x)))


def _get_bracket_rows(panel: AnyPanel) -> list[list[Bracket]]:
    rows = panel.bracket_rows if isinstance(panel, MeansPanel) else []
    return rows if len(rows) <= panels.MAX_BRACKET_ROW_COUNT else []


def _draw_rows(rows: Sequence[Sequence[AnyPanel]], column_count: int, width: float) -> Figure:
    """Draw rows of panels, each ``width`` inches wide. An outcome's panels share their y axis."""
    pads = [ROW_HEIGHT * max(len(_get_bracket_rows(panel)) for panel in row) for row in rows]
    heights = [PANEL_HEIGHT + pad / 72 for pad in pads]
    figure = create_figure(sum(heights), width * column_count)
    first_axes: dict[str, Axes] = {}
    character_count, axes_rows = int((width - 0.6) / panels.CHARACTER_WIDTH / 1.15), []
    for subfigure, row, pad in zip(create_rows(figure, heights), rows, pads, strict=True):
        axes_rows.append([subfigure.add_subplot(1, column_count, i + 1) for i in range(len(row))])
        for panel, axes in zip(row, axes_rows[-1], strict=True):
            if (shared := first_axes.setdefault(panel.view.summary.outcome, axes)) is not axes:
                axes.sharey(shared)
            panel.draw_panel(axes, width - 0.7)
            draw_brackets(axes, _get_bracket_rows(panel))
            axes.set_xlabel(wrap_label(panel.x or "", character_count))
            if panel is row[0] or shared is axes:
                axes.set_ylabel(wrap_label(panel.view.label_with_unit, 26))
            if isinstance(panel, MeansPanel) and panel.facet:
                lines = (wrap_label(f"{n}: {v}", character_count) for n, v in panel.facet.items())
                axes.set_title("\n".join(lines), pad=pad + 6, y=1)
    _add_legends(figure, [panel for row in rows for panel in row])
    # Wrapped labels and legends must not take their height from the axes.
    decorations = [axes_row[0].xaxis.get_tightbbox() for axes_row in axes_rows]
    decorations += [axes_row[0].title.get_window_extent() for axes_row in axes_rows]
    legends = [*figure.legends, *(axes_row[-1].get_legend() for axes_row in axes_rows)]
    decorations += [legend.get_window_extent() for legend in legends if legend]
    extra_height = sum(box.height for box in decorations if box) / figure.dpi - 0.3 * len(rows)
    figure.set_figheight(sum(heights) + extra_height)
    return figure


def _add_legends(figure: Figure, all_panels: Sequence[AnyPanel]) -> None:
    """Add one legend under the figure, with an entry for each level that has a colour."""
    entries = {
        wrap_label(f"{panel.hue}: {cell[panel.hue]}", 36): Line2D([], [], ms=4.5, ls="", **style)
        for panel in all_panels
        if isinstance(panel, MeansPanel) and panel.hue
        for cell, style in panel.series
    }
    if entries:
        longest = max(len(line) for text in entries for line in text.splitlines())
        count = int(figure.get_figwidth() / (0.55 + panels.CHARACTER_WIDTH * longest))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=max(count, 1))


def _describe_panels(all_panels: Sequence[AnyPanel]) -> Iterator[str]:
    yield "Small points are participants."
    means = [panel for panel in all_panels if isinstance(panel, MeansPanel)]
    if means:
        adjustment = ", at the covariates' means" if means[0].view.covariates else ""
        yield f"Large points are the model's means{adjustment}, with 95% confidence intervals."
    if any(len(p.view.factors) > 2 and not p.facet for p in means):
        yield "Means are averaged over the factors that are not shown."
    if marked := [panel for panel in means if _get_bracket_rows(panel)]:
        yield (
            "A bracket joins two levels that differ, with Holm's correction over one factor's "
            f"contrasts for one outcome ({STAR_LEGEND})."
        )
        wide = (p for p in marked for row in p.bracket_rows for b in row if b.half_width)
        if panel := next(wide, None):
            yield f"One with wide ends compares levels of {panel.x} averaged over {panel.hue}."
    if any(panel.bracket_rows and not _get_bracket_rows(panel) for panel in means):
        yield "Where too many pairs differ, none is marked."
    unmarked = (n for panel in means for n in panel.view.factors if n not in panel.marked_factors)
    if names := ", ".join(dict.fromkeys(unmarked)):
        yield f"The contrasts of {names} are not marked; the table of contrasts has them."
    if len(means) < len(all_panels):
        yield (
            "Against a covariate, lines are the model's slopes (b, with its 95% interval) with any "
            "other covariate at its mean, and points are not adjusted."
        )
