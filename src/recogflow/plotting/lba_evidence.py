"""Figures of an LBA model's prior predictions, recovery, reliability and calibration.

Each function takes a summary table, and the `Measure` of every score and parameter that it names.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from recogflow.measures import Measure
from recogflow.plotting.style import BLUE, GREY, PAGE_WIDTH, PALETTE, VERMILION, Plot, create_figure

type Measures = Mapping[str, Measure]

_MARKERS = "osD^v<>"


def plot_prior_scores(table: pd.DataFrame, measures: Measures) -> Plot:
    """Plot the quantiles of each score under the prior and in the study."""
    figure, scores = create_figure(2.6), table.groupby("score", sort=False)
    for ax, (name, rows) in zip(figure.subplots(1, len(scores)), scores, strict=True):
        ax.vlines([0, 1], rows["q005"], rows["q995"], colors=[GREY, BLUE], lw=0.8)
        ax.vlines([0, 1], rows["q25"], rows["q75"], colors=[GREY, BLUE], lw=7)
        ax.plot([0, 1], rows["q50"], "o", color="white", ms=2.5)
        ax.set_xticks([0, 1], rows["origin"].str.capitalize(), rotation=90)
        score = measures[name]
        ax.set(ylabel=score.label + (f" ({score.unit})" if score.unit else ""), xlim=(-0.6, 1.6))
    caption = (
        "Scores of participants simulated from the prior alone, beside the study's: the median, "
        "the middle half and the middle 99%. A good prior covers the study without centring on it."
    )
    return Plot(figure, table, "Prior predictions", caption)


def _draw_series(
    ax: Axes, table: pd.DataFrame, measures: Measures, column: str = "r", min_x: float = 0
) -> None:
    """Draw ``column`` for each ``measure`` and ``series``, with its range if the table has one."""
    names, groups = pd.Index(table["measure"].unique()), table.groupby("series", sort=False)
    for i, (series, rows) in enumerate(groups):
        y = names.get_indexer(rows["measure"]) + 0.7 * ((i + 0.5) / len(groups) - 0.5)
        colour = PALETTE[i % len(PALETTE)]
        if f"{column}_min" in rows:
            ax.hlines(y, rows[f"{column}_min"], rows[f"{column}_max"], color=colour, lw=0.8)
        ax.plot(rows[column], y, _MARKERS[i % len(_MARKERS)], color=colour, ms=3, label=series)
    for y in range(0, len(names), 2):
        ax.axhspan(y - 0.5, y + 0.5, color="0.95", lw=0, zorder=0)
    ax.set_yticks(range(len(names)), [measures[name].label for name in names])
    ax.set(xlim=(min(ax.get_xlim()[0], min_x), 1.02), ylim=(max(len(names), 1) - 0.5, -0.5))


def plot_recovery(table: pd.DataFrame, measures: Measures) -> Plot:
    """Plot each parameter's correlation with its true values, and its coverage, by design."""
    figure = create_figure(1 + 0.24 * table["parameter"].nunique())
    correlation_ax, coverage_ax = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    designs = table["design"].str.replace(r"(\d+)", r"\1 trials", regex=True)
    labelled = table.assign(measure=table["parameter"], series=designs)
    _draw_series(correlation_ax, labelled, measures)
    correlation_ax.set_xlabel("Correlation of estimates with true values")
    correlation_ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    _draw_series(coverage_ax, labelled, measures, "coverage", min_x=0.5)
    coverage_ax.axvline(0.95, color=GREY, ls=":")
    coverage_ax.set_xlabel("Coverage of 95% intervals")
    coverage_ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    caption = (
        "Participants were simulated from the study's own posteriors and fitted as real ones are. "
        "Dots are means over simulated studies, and lines their range. Any row for a raw score "
        "shows it as an estimate of the implied one."
    )
    return Plot(figure, table, "Parameter recovery", caption)


def plot_reliability(table: pd.DataFrame, measures: Measures) -> Plot:
    """Plot each measure's correlation between halves, by session and trial count."""
    sessions = table.assign(series=table["trials_a_half"].map("{:.0f}".format)).groupby("session")
    width = 5 if len(sessions) < 2 else PAGE_WIDTH
    figure = create_figure(1.2 + 0.24 * table["measure"].nunique(), width)
    axes = figure.subplots(1, max(len(sessions), 1), sharey=True, squeeze=False)[0]
    for ax, (session, rows) in zip(axes, sessions, strict=False):
        _draw_series(ax, rows, measures)
        ax.set_xlabel("Correlation between halves")
        title = f"{session}: trials in each half" if session else "Trials in each half"
        ax.legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    caption = (
        "Pearson correlations between random halves of each participant's answered trials, not "
        "corrected for test length. Dots are means over splits, and lines their range. Scores and "
        "model measures use the same trials and participants."
    )
    return Plot(figure, table, "Split-half reliability", caption)


def plot_calibration(ranks: pd.DataFrame, tests: pd.DataFrame, measures: Measures) -> Plot:
    """Plot each parameter's empirical distribution function of ranks, minus the uniform one."""
    column_count, curves = 4, []
    row_count = -(-len(tests) // column_count)
    figure = create_figure(0.5 + 1.15 * row_count)
    for i, test in enumerate(tests.itertuples(), 1):
        ax = figure.add_subplot(row_count, column_count, i, title=measures[test.parameter].label)
        x = np.sort(ranks.loc[ranks["parameter"] == test.parameter, "rank"])
        y = (np.arange(len(x)) + 0.5) / len(x) - x
        ax.axhspan(-test.limit, test.limit, color="0.92", lw=0)
        ax.plot(x, y, color=VERMILION if test.distance > test.limit else BLUE, lw=0.9)
        max_y = 1.3 * max(test.limit, tests["distance"].max())
        ax.set(xlim=(0, 1), ylim=(-max_y, max_y), xticks=[0, 0.5, 1])
        curves.append(pd.DataFrame({"parameter": test.parameter, "rank": x, "difference": y}))
    figure.supxlabel("Rank of the true value among its posterior draws")
    figure.supylabel("Cumulative share less the uniform's")
    caption = (
        f"{tests['n'].max()} participants were drawn from the prior and fitted as real ones are "
        f"({tests['n_converged'].min()} converged; all are shown). With a correct sampler, all "
        "the curves stay in the grey band in at least 95% of such studies."
    )
    return Plot(figure, pd.concat(curves), "Simulation-based calibration", caption)
