"""The figure of change and stability across two visits."""

from collections.abc import Sequence

import numpy as np

from recogflow.plotting import views as layout
from recogflow.plotting.style import GREY, SKY, VERMILION, Plot, create_figure

# The vertical offset, colour and marker of each ICC.
_ICC_STYLES = {"consistency": (-0.15, SKY, "o"), "agreement": (0.15, VERMILION, "s")}


def plot_retest(views: Sequence[layout.View]) -> Plot:
    """Plot the differences, Kendall's tau and both ICCs of each measure of one retest."""
    (view,) = views
    table, pairs = view.tables["retest"], view.tables["pairs"]
    measures = [view.measures[name] for name in table["measure"]]
    figure = create_figure(1.2 + 0.28 * len(table))
    layout.add_heading(figure, view.format_heading(table["n"].max()))
    panels = figure.subplots(1, 3, sharey=True, width_ratios=[1.7, 1, 1.25])
    change_axes, tau_axes, icc_axes = panels
    y = np.arange(len(table))
    for index, (measure, row) in enumerate(zip(measures, table.itertuples(), strict=True)):
        values = pairs.loc[pairs["measure"] == measure.name, "difference"]
        jitter, colour = 0.5 * layout.compute_jitter(len(values)), layout.get_colour(measure)
        change_axes.plot(values, index + jitter, "o", ms=2, mew=0, alpha=0.7, color=colour)
        fill = "black" if row.p_holm < 0.05 else "white"
        tau_axes.plot(row.tau, index, "o", ms=4, color="black", mfc=fill, mew=0.8, clip_on=False)
    change_axes.hlines(y, table["q1_difference"], table["q3_difference"], color="black")
    change_axes.plot(table["median_difference"], y, "|", ms=7, mew=1.2, color="black")
    for name, (offset, colour, marker) in _ICC_STYLES.items():
        estimate, lower, upper = (table[f"icc_{name}{end}"] for end in ("", "_lower", "_upper"))
        icc_axes.hlines(y + offset, lower, upper, color=colour)
        icc_axes.plot(estimate, y + offset, marker, ms=3, color=colour, label=name)

    change_axes.set_yticks(y, [layout.format_label(measure) for measure in measures])
    change_axes.set(title="Change", ylim=(len(table) - 0.4, -0.6))
    change_axes.set_xlabel("First visit − second (measure's unit)")
    tau_axes.set(title="Rank correlation", xlabel="Kendall's τ")
    icc_axes.set(title="Intraclass correlation", xlabel="ICC, with 95% interval")
    for axes, column in zip(panels, ("median_difference", "tau", "icc_agreement"), strict=True):
        if table[column].isna().all():
            layout.add_placeholder(axes, "Too few people,\nor no variation")
        else:
            axes.axvline(0, color=GREY, ls="--", lw=0.7, zorder=0)
        if axes is not change_axes:
            axes.set_xlim(min(axes.get_xlim()[0], -0.1), 1.02)
            axes.tick_params(axis="y", length=0)
    for fill, label in (("black", "τ: Holm p < .05"), ("white", "τ: Holm p ≥ .05")):
        tau_axes.plot([], [], "o", ms=4, color="black", mfc=fill, mew=0.8, label=label)
    figure.legend(loc="outside lower right", ncols=4)

    counts = view.tables["left_out"].groupby("reason")["participant"].nunique()
    notes = [f"People left out ({reason} at a visit): {n}. " for reason, n in counts.items()]
    caption = (
        "Left: each person's first visit less their second, with the median and interquartile "
        "range. The measures have different units, so judge their stability by the rank "
        "correlations and ICCs. Consistency ignores a shift that everyone shares; absolute "
        f"agreement does not. {''.join(notes)}{view.note}"
    )
    plotted = layout.stack_tables(views, [table.merge(pairs, "left", ["measure", "source"])])
    return Plot(figure, plotted, "Test and retest", caption.strip())
