"""The quality-control figure of an MST study."""

from collections.abc import Callable
from string import ascii_uppercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from recogflow.config.choices import FLAGS
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS, select_timed_trials
from recogflow.measures import Measure
from recogflow.plotting.style import COLOURS, GREY, PAGE_WIDTH, VERMILION, Plot, create_figure
from recogflow.tasks import TaskSpec


def plot_quality(
    study: str, task: TaskSpec, trials: pd.DataFrame, scores: pd.DataFrame, bins: pd.DataFrame
) -> Plot:
    """Plot trials.tsv, behaviour.tsv joined with quality.tsv (``scores``), and lure_bins.tsv.

    A panel that needs RTs or lure bins is omitted if the data have none.
    """
    kept, timed = trials[trials["excluded"] == ""], select_timed_trials(trials)
    primary, secondary = task.main_scores[:2]
    with_misses = Measure(f"{primary.name}_with_misses", f"{primary.label} with misses")
    # Each title, with the panel's function, the arguments after its axes, and its caption.
    panels: dict[str, tuple[Callable[..., pd.DataFrame], tuple, str]] = {
        "Response times": (_plot_response_times, (timed, task), "usable response times"),
        "Confusions": (
            _plot_confusions,
            (kept, task),
            "each response's share for each stimulus, over all kept trials",
        ),
        "Misses": (_plot_misses, (scores, task), "each participant's misses, with the median"),
        "Effect of misses": (
            _plot_effect_of_misses,
            (scores, primary, with_misses),
            f"{primary.label} over answered trials, and with misses in the denominators",
        ),
        "Lure bins": (
            _plot_lure_bins,
            (bins, primary),
            f"each participant's {primary.label} by lure bin, with the median",
        ),
        "Scores": (_plot_score_pair, (scores, secondary, primary), "each participant's two scores"),
    }
    panels = {title: panel for title, panel in panels.items() if len(panel[1][0])}
    column_count = (len(panels) + 1) // 2
    figure, tables, captions = create_figure(4.6, PAGE_WIDTH * column_count / 3), {}, []
    for index, (title, (draw_panel, arguments, caption)) in enumerate(panels.items()):
        axes, letter = figure.add_subplot(2, column_count, index + 1), ascii_uppercase[index]
        axes.set_title(f"{letter}  {title}", loc="left", weight="bold")
        tables[letter] = draw_panel(axes, *arguments)
        captions.append(f"{letter}: {caption}.")
    table = pd.concat(tables, names=["panel"]).reset_index("panel")
    return Plot(figure, table, f"Quality control: {study}", " ".join(captions))


def _plot_response_times(axes: Axes, timed: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    edges = np.geomspace(timed["rt"].min() * 0.97, timed["rt"].max() * 1.03, 36)
    tables = []
    for response in task.responses:
        counts, _ = np.histogram(timed.loc[timed["response"] == response, "rt"], edges)
        axes.stairs(counts, edges, color=COLOURS[response], label=response, linewidth=1)
        tables.append(pd.DataFrame({"series": response, "x": edges[:-1], "y": counts}))
    axes.set(xscale="log", xlabel="Response time (s, log scale)", ylabel="Trials")
    ticks = [t for t in (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100) if edges[0] <= t <= edges[-1]]
    axes.set_xticks(ticks or [edges[0]], [f"{t:.3g}" for t in ticks or [edges[0]]])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.22)
    spacing = {"handlelength": 0.8, "columnspacing": 0.8, "borderaxespad": 0}
    axes.legend(ncols=len(tables), loc="upper center", **spacing)
    return pd.concat(tables)


def _plot_confusions(axes: Axes, kept: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    shares = pd.crosstab(kept["stimulus"], kept["response"], normalize="index")
    shares = shares.reindex(index=task.stimuli, columns=task.responses, fill_value=0)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(task.responses)), task.responses)
    axes.set_yticks(range(len(task.stimuli)), task.stimuli)
    axes.set(xlabel="Response", ylabel="Stimulus")
    axes.spines[:].set_visible(False)
    return shares.stack().rename_axis(["series", "x"]).rename("y").reset_index()


def _plot_strip(axes: Axes, position: float, values: pd.Series, colour: str) -> None:
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
    axes.scatter(position + jitter, values, s=7, color=colour, alpha=0.5, linewidths=0)
    axes.hlines(values.median(), position - 0.3, position + 0.3, color="black")


def _plot_misses(axes: Axes, scores: pd.DataFrame, task: TaskSpec) -> pd.DataFrame:
    shares = scores.rename(columns={f"missed_{stimulus}": stimulus for stimulus in task.stimuli})
    for position, stimulus in enumerate(task.stimuli):
        _plot_strip(axes, position, shares[stimulus], COLOURS[stimulus])
    y_max = max(0.1, 1.05 * shares[list(task.stimuli)].max(axis=None))
    axes.set_xticks(range(len(task.stimuli)), task.stimuli)
    axes.set(xlabel="Stimulus", ylabel="Trials missed", ylim=(-0.04 * y_max, y_max))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return shares.melt(SESSION_KEY_COLUMNS, list(task.stimuli), "x", "y")


def _plot_effect_of_misses(
    axes: Axes, scores: pd.DataFrame, x: Measure, y: Measure
) -> pd.DataFrame:
    table = _plot_scores(axes, scores, x.name, y.name)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.5, zorder=0)
    axes.set(xlabel=x.label, ylabel=y.label)
    axes.legend(loc="upper left", handletextpad=0, borderaxespad=0)
    return table


def _plot_score_pair(axes: Axes, scores: pd.DataFrame, x: Measure, y: Measure) -> pd.DataFrame:
    axes.set(xlabel=x.label, ylabel=y.label)
    table = _plot_scores(axes, scores, x.name, y.name)
    axes.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    return table


def _plot_scores(axes: Axes, scores: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    is_flagged = scores[[f"flag_{flag}" for flag in FLAGS]].any(axis=1)
    unflagged, flagged = scores[~is_flagged], scores[is_flagged]
    axes.scatter(unflagged[x], unflagged[y], s=9, c=GREY, alpha=0.6, lw=0, label="not flagged")
    axes.scatter(flagged[x], flagged[y], s=16, c=VERMILION, marker="x", lw=1, label="flagged")
    series = np.where(is_flagged, "flagged", "not flagged")
    return scores[SESSION_KEY_COLUMNS].assign(series=series, x=scores[x], y=scores[y])


def _plot_lure_bins(axes: Axes, bins: pd.DataFrame, score: Measure) -> pd.DataFrame:
    groups = dict(iter(bins.groupby("lure_bin")[score.name]))
    for position, values in enumerate(groups.values()):
        _plot_strip(axes, position, values, COLOURS["lure"])
    step = len(groups) // 8 + 1
    axes.set_xticks(range(0, len(groups), step), [f"{bin:zg}" for bin in groups][::step])
    axes.set(xlabel="Lure bin", ylabel=score.label)
    return bins[SESSION_KEY_COLUMNS].assign(x=bins["lure_bin"], y=bins[score.name])
