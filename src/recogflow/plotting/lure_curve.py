"""The figure of response shares from repeats, through the lure bins, to foils."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from recogflow.design.sessions import iterate_sessions
from recogflow.plotting.style import COLOURS, PAGE_WIDTH, Plot, create_figure
from recogflow.scoring.scores import count_responses
from recogflow.tasks import TaskSpec

MAX_TICK_COUNT = 9


def plot_lure_curve(study: str, task: TaskSpec, trials: pd.DataFrame) -> Plot:
    """Plot `compute_lure_curve` of trials.tsv, with a panel for each session."""
    table = compute_lure_curve(trials, task)
    sessions = list(iterate_sessions(table))
    column_count = min(len(sessions), 2)
    row_count = math.ceil(len(sessions) / column_count)
    figure = create_figure(2.4 * row_count + 0.3, PAGE_WIDTH if column_count > 1 else 4.2)
    for index, (session, rows) in enumerate(sessions, 1):
        axes = figure.add_subplot(row_count, column_count, index)
        axes.set_title(
            f"{study}, session {session}" if session else study, loc="left", weight="bold"
        )
        _draw_curves(axes, rows)
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(task.responses))
    caption = (
        "The mean of the participants' response shares over kept trials, with its 95% t interval."
    )
    if trials["lure_bin"].notna().any():
        caption += " In the MST's own sets, bin 1 has the lures most similar to the studied image."
    return Plot(figure, table, "From repeats through lures to foils", caption)


def compute_lure_curve(trials: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    """Average participants' shares of each response, by session, stimulus type and lure bin.

    In a session that has lure bins, the lures that have none are left out.
    """
    kept = trials[trials["excluded"] == ""]
    has_bin = kept["lure_bin"].notna()
    has_bins = has_bin.groupby(kept["session"]).transform("any")
    kept = kept[has_bin | ~has_bins | kept["stimulus"].ne("lure")]
    positions = pd.Index(task.stimuli).get_indexer(kept["stimulus"])
    kept = kept.assign(position=positions, lure_bin=kept["lure_bin"].fillna(np.inf))
    keys = ["session", "position", "stimulus", "lure_bin"]
    index, counts = count_responses(kept, task, ["participant", *keys])
    shares = counts.sum(axis=1) / counts.sum(axis=(1, 2))[:, None]
    groups = pd.DataFrame(shares, index, pd.Index(task.responses, name="response")).groupby(keys)
    statistics = {"n": groups.count(), "mean": groups.mean(), "sem": groups.sem()}
    table = pd.DataFrame({name: values.stack() for name, values in statistics.items()})
    margin = stdtrit(table["n"] - 1, 0.975) * table.pop("sem")
    table = table.assign(lower=table["mean"] - margin, upper=table["mean"] + margin).reset_index()
    return table.drop(columns="position").replace({"lure_bin": {np.inf: np.nan}})


def _draw_curves(axes: Axes, table: pd.DataFrame) -> None:
    for response, rows in table.groupby("response", sort=False):
        x, colour = np.arange(len(rows)), COLOURS[response]
        axes.plot(x, rows["mean"], "o-", ms=3.5, color=colour, label=f"“{response}”", clip_on=False)
        axes.vlines(x, rows["lower"], rows["upper"], color=colour, lw=0.9)
    labels = rows["lure_bin"].map("{:zg}".format).where(rows["lure_bin"].notna(), rows["stimulus"])
    ticks = np.unique(np.linspace(0, x[-1], MAX_TICK_COUNT).round().astype(int))
    axes.set_xticks(ticks, labels.iloc[ticks])
    xlabel = "Stimulus" + " or lure bin" * bool(rows["lure_bin"].notna().any())
    axes.set(xlabel=xlabel, ylabel="Share of responses", ylim=(0, 1))
