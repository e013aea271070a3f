"""A diagram of one trial of the three-accumulator LBA (Banavar et al.'s Figure 1)."""

import numpy as np
import pandas as pd

from recogflow.plotting.style import COLOURS, GREY, Plot, create_figure
from recogflow.tasks import OLD_SIMILAR_NEW

# Illustrative values, not estimates. `ndt` is in seconds, and evidence in arbitrary units.
TRIAL = pd.DataFrame({"accumulator": OLD_SIMILAR_NEW.responses, "start_bound": [0.48, 0.14, 0.38]})
TRIAL = TRIAL.assign(start=[0.3, 0.07, 0.2], drift=[0.5, 0.2, 0.3], boundary=0.85, ndt=0.4)


def plot_schematic() -> Plot:
    """Plot each accumulator's start range, drift and evidence at the time of the response."""
    figure = create_figure(2.5)
    panels = figure.subplots(1, len(TRIAL), sharey=True)
    decision_time = ((TRIAL["boundary"] - TRIAL["start"]) / TRIAL["drift"]).min()
    for axes, row in zip(panels, TRIAL.itertuples(), strict=True):
        colour = COLOURS[row.accumulator]
        rt = row.ndt + decision_time
        axes.axvspan(0, row.ndt, color="0.93", lw=0)
        axes.text(0.12, 0.42, "Non-decision time", rotation=90, ha="center", va="center", size=7)
        axes.axhline(row.boundary, color="black", lw=0.9)
        axes.text(row.ndt + 0.03, row.boundary + 0.02, "Boundary", size=7)
        axes.bar(row.ndt, row.start_bound, 0.08, color=colour, alpha=0.45)
        axes.hlines(row.start_bound, row.ndt - 0.07, row.ndt + 0.07, color=colour)
        for rate in row.drift + np.array([-0.24, -0.12, 0.12, 0.24]):
            duration = min(decision_time, (row.boundary - row.start) / abs(rate))
            evidence = [row.start, row.start + rate * duration]
            axes.plot([row.ndt, row.ndt + duration], evidence, color=colour, lw=0.6, alpha=0.4)
        end = (rt, row.start + row.drift * decision_time)
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, (row.ndt, row.start), arrowprops=arrow)
        axes.plot(row.ndt, row.start, "o", ms=4, color=colour)
        line = {"arrowstyle": "-", "lw": 0.5, "relpos": (0.2, 0)}
        bar_top, text_position = (row.ndt + 0.02, row.start_bound), (0.43, row.start_bound + 0.17)
        axes.annotate("Start\nbound", bar_top, text_position, size=7, arrowprops=line)
        axes.text(rt + 0.04, end[1] - 0.02, "Drift", va="top", size=7)
        axes.axvline(rt, color=GREY, ls="--", lw=0.7)
        suffix = ": wins" if np.isclose(end[1], row.boundary) else ""
        axes.set_title(f"“{row.accumulator}” accumulator{suffix}")
        axes.set(xlim=(0, rt + 0.3), ylim=(0, 1), xlabel="Time (s)", yticks=[0])
        axes.set_xticks([0, 0.5, 1, rt], ["0", "0.5", "1", "RT"])
    panels[0].set_ylabel("Evidence (arbitrary units)")
    caption = (
        "A schematic trial, not data. Each response has an accumulator, which starts at a random "
        "point between zero and its start bound (bar) and rises at a rate drawn around its mean "
        "drift (arrow; faint lines are other draws). The first to reach the boundary gives the "
        "response. Drifts and start bounds differ between accumulators; a person has one boundary "
        "and one non-decision time, drawn here before the race."
    )
    return Plot(figure, TRIAL, "The linear ballistic accumulator", caption)
