"""Figures that check a study's LBA fits: convergence, predictions, contraction and comparison."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes

from recogflow.inference import limits
from recogflow.io.mst.columns import SESSION_KEY_COLUMNS
from recogflow.measures import Measure
from recogflow.models.lba.columns import RT_QUANTILES, name_predicted_score
from recogflow.plotting.style import BLUE, COLOURS, GREY, VERMILION, Plot, create_figure
from recogflow.tasks import TaskSpec


def mark_as_published(plot: Plot, as_published: bool) -> Plot:
    """If ``as_published``, state in the caption that the published likelihood was used."""
    if as_published:
        plot.caption += (
            " The paper model is fitted as published (as_published): its likelihood ignores the "
            "deadline and the RT cuts."
        )
    return plot


def plot_diagnostics(
    estimates: pd.DataFrame, traces: pd.DataFrame, measures: Mapping[str, Measure]
) -> Plot:
    """Plot every fit's worst R-hat and effective sample size, and the chains in traces.tsv."""
    worst = traces.groupby([*SESSION_KEY_COLUMNS, "parameter", "rhat"], sort=False)
    figure = create_figure(1.9 + 1.25 * len(worst))
    grid = figure.add_gridspec(1 + len(worst), 3, height_ratios=[1.5] + [1] * len(worst))
    estimates = estimates.assign(ess=estimates[["ess_bulk", "ess_tail"]].min(axis=1))
    groups = estimates.groupby([*SESSION_KEY_COLUMNS, "converged"], as_index=False)
    fits = groups.agg({"rhat": "max", "ess": "min"})

    ax = figure.add_subplot(grid[0, :])
    for converged, colour, marker in ((True, BLUE, "o"), (False, VERMILION, "x")):
        part = fits[fits["converged"] == converged]
        label = f"{'Converged' if converged else 'Not converged'} ({len(part)})"
        ax.plot(part["ess"], part["rhat"], marker, color=colour, ms=3, alpha=0.7, label=label)
    ax.axhline(limits.MAX_RHAT, color=GREY, ls=":")
    ax.axvline(limits.MIN_ESS, color=GREY, ls=":")
    ax.set(xlabel="Smallest effective sample size (bulk or tail)", ylabel="Largest R-hat")
    ax.set_xlim(left=0)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    for row, ((participant, session, parameter, rhat), table) in enumerate(worst, 1):
        trace_ax = figure.add_subplot(grid[row, :2], xlabel="Draw", ylabel="Value")
        lag_ax = figure.add_subplot(grid[row, 2], xlabel="Lag (draws)", ylabel="Autocorrelation")
        for (kind, _), chain in table.groupby(["kind", "chain"]):
            ax, line_width = (trace_ax, 0.4) if kind == "trace" else (lag_ax, 0.9)
            ax.plot(chain["x"], chain["y"], lw=line_width)
        label = f"{participant} {session}".strip()
        trace_ax.set_title(f"{label}, {measures[parameter].label} (R-hat {rhat:.3f})", loc="left")
    caption = (
        "Top: each fit's worst diagnostics; converged fits lie below and to the right of the "
        "dotted limits. Below: the four chains of the worst parameter in each of the worst fits."
    )
    return Plot(figure, pd.concat([fits.assign(kind="fit"), traces]), "Convergence", caption)


def plot_predictions(
    predictions: pd.DataFrame, fits: pd.DataFrame, behaviour: pd.DataFrame, task: TaskSpec
) -> Plot:
    """Plot observed and predicted response shares, RT quantiles and primary scores."""
    figure, column_count = create_figure(4.4), len(task.stimuli)
    axes = figure.subplots(2, column_count + 1, width_ratios=[1] * column_count + [1.35])
    (*share_axes, score_ax), (*rt_axes, legend_ax) = axes
    draw_predictions(share_axes, rt_axes, predictions, task)
    for ax in rt_axes[1:]:
        ax.sharey(rt_axes[0])
    rt_axes[0].autoscale(axis="y")
    rt_axes[0].set_ylabel("RT at 10%, 50% and 90% (s)")
    share_axes[0].set_ylabel("Share of trials")

    score = task.primary_score
    renamed = {score.name: "observed", name_predicted_score(task): "predicted"}
    scores = fits.merge(behaviour, on=SESSION_KEY_COLUMNS)[[*SESSION_KEY_COLUMNS, *renamed]]
    scores = scores.dropna().rename(columns=renamed).assign(statistic=score.name)
    score_ax.axline((0, 0), slope=1, color=GREY, lw=0.6)
    score_ax.plot(scores["observed"], scores["predicted"], "o", color=BLUE, ms=3, alpha=0.6)
    extent = (min([0, *scores["observed"]]) - 0.08, max([0.2, *scores["observed"]]) + 0.08)
    score_ax.set(title="Each participant", xlim=extent, ylim=extent)
    score_ax.set(xlabel=f"Observed {score.label}", ylabel=f"Predicted {score.label}")
    handles = legend_ax.plot([], [], "kx") + legend_ax.plot([], [], "o-", color=GREY, ms=4)
    legend_ax.legend(handles, ["Observed", "Predicted, with 95%\nof replicates"], loc="center")
    legend_ax.set_axis_off()
    caption = (
        "The trials of all converged fits, pooled, beside those of studies replicated from the "
        "posterior. Response shares and RTs are of answered trials; misses are a share of all. "
        f"A model that ignores the stimulus predicts zero {score.label} for every participant."
    )
    return Plot(figure, pd.concat([predictions, scores]), "Posterior predictions", caption)


def draw_predictions(
    share_axes: Sequence[Axes], rt_axes: Sequence[Axes], predictions: pd.DataFrame, task: TaskSpec
) -> None:
    """Draw the response shares and the RT quantiles of each stimulus type into its two axes."""
    responses = [*task.responses, *{"missed"}.intersection(predictions["response"])]
    for stimulus, share_ax, rt_ax in zip(task.stimuli, share_axes, rt_axes, strict=True):
        for x, response in enumerate(responses):
            cell = predictions.query("stimulus == @stimulus and response == @response")
            colour, is_quantile = COLOURS.get(response, GREY), cell["statistic"].isin(RT_QUANTILES)
            _draw_intervals(share_ax, [x], cell[~is_quantile], colour)
            _draw_intervals(rt_ax, [x - 0.25, x, x + 0.25], cell[is_quantile], colour)
        share_ax.set(title=f"{stimulus.capitalize()} trials", ylim=(-0.04, 1.04))
        for ax, names in ((share_ax, responses), (rt_ax, list(task.responses))):
            ax.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
            ax.set(xlim=(-0.6, len(names) - 0.4), xlabel="Response")


def _draw_intervals(ax: Axes, positions: list[float], rows: pd.DataFrame, colour: str) -> None:
    if len(rows):
        ax.vlines(positions, rows["lower"], rows["upper"], color=colour)
        ax.plot(positions, rows["predicted"], "o", color=colour, ms=4)
        ax.plot(positions, rows["observed"], "x", color="black", ms=4, mew=0.8)


def plot_identification(table: pd.DataFrame, measures: Mapping[str, Measure]) -> Plot:
    """Plot each parameter's contraction, from identification.tsv."""
    figure = create_figure(0.9 + 0.17 * len(table), width=4.8)
    ax, is_weak = figure.subplots(), table["weakly_identified"].astype(bool)
    labels = table["parameter"].map(lambda name: measures[name].label).astype(str)
    for y, row in enumerate(table.itertuples()):
        colour = VERMILION if row.weakly_identified else BLUE
        ax.hlines(y, row.contraction_10, row.contraction_90, color=colour)
        ax.plot(row.contraction_median, y, "o", color=colour, ms=4)
    ax.axvline(limits.WEAK_CONTRACTION, color=GREY, ls=":")
    ax.set_yticks(range(len(table)), labels.mask(is_weak, labels + " (weak)"))
    ax.set_xlim(min(ax.get_xlim()[0], 0), 1.02)
    ax.set(xlabel="Contraction (0: set by the prior; 1: set by the data)")
    ax.invert_yaxis()
    caption = (
        "One minus the ratio of posterior to prior variance: the median and the middle 80% of "
        f"participants. A parameter is weakly identified if more than {limits.WEAK_SHARE:.0%} of "
        "them are left of the dotted line. Weakly identified here: "
        f"{'; '.join(labels[is_weak]) or 'none'}."
    )
    return Plot(figure, table, "What the data say", caption)


def plot_comparison(table: pd.DataFrame) -> Plot:
    """Plot each participant's difference in elpd between models, from comparison.tsv."""
    pairs = table.groupby(["model", "baseline"], sort=False)
    figure = create_figure(2.3 * max(len(pairs), 1))
    axes = figure.subplots(max(len(pairs), 1), squeeze=False)[:, 0]
    for ax in axes:
        ax.axhline(0, color=GREY, lw=0.6)
        ax.set(xlabel="Participants, by difference", ylabel="Difference in elpd (nats)", xticks=[])
    for ax, ((model, baseline), rows) in zip(axes, pairs, strict=False):
        rows = rows.sort_values("elpd_difference", ignore_index=True)
        for has_high_k, part in rows.groupby(rows["n_high_k"] > 0):
            label = f"{'Some' if has_high_k else 'No'} trial with Pareto k > {limits.HIGH_K}"
            style = {"fmt": "o", "c": BLUE, "ms": 3, "lw": 0.6, "mfc": "w" if has_high_k else BLUE}
            ax.errorbar(part.index, part["elpd_difference"], part["se"], label=label, **style)
        count = (rows["preferred"] == model).sum()
        ax.set_title(f"{model} minus {baseline}: above zero for {count} of {len(rows)}", loc="left")
        ax.legend(loc="upper left")
    caption = (
        "Leave-one-out predictions of the answered trials, each conditioned on an answer in time, "
        "with one standard error. A point above zero favours the first model. Open points have a "
        "trial whose estimate is unreliable; the table also gives the difference without those."
    )
    return Plot(figure, table, "Model comparison", caption)
