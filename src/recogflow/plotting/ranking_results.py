"""Figures of a ranking study's results, and of a planned design's model recovery."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recogflow.models.ranking.columns import POOLED
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design
from recogflow.models.ranking.spec import RankingParameter
from recogflow.plotting import ranking_space
from recogflow.plotting.ranking_space import add_legend, create_panels, wrap_label
from recogflow.plotting.style import Plot, create_figure

CRITERION_MARKERS = {"aic": "s", "bic": "^", "nml": "o"}
LEVEL_LABELS = {"summed": "summed over people", "pooled": "pooled counts"}
# The axis of a parameter ends at this many times its scale at most.
AXIS_LIMIT = 10


def plot_accuracy(accuracy: pd.DataFrame) -> Plot:
    """Plot accuracy.tsv: each condition's participants over the models' predictions."""
    conditions = accuracy.groupby("condition", sort=False)
    figure, panels = create_panels(len(conditions), height=2.9)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        ranking_space.draw_condition(axes, MODELS.values(), rows)
    add_legend(figure, 5 if len(panels) > 1 else 2)
    caption = "First- and second-choice accuracy, over each model's predictions. "
    caption += ranking_space.MARKER_CAPTION
    return Plot(figure, accuracy, "Accuracy and the models' predictions", caption)


def plot_selection(comparison: pd.DataFrame) -> Plot:
    """Plot comparison.tsv: each model's criteria minus the best model's."""
    keys, criteria = ["condition", "level"], list(CRITERION_MARKERS)
    deltas = comparison[criteria] - comparison.groupby(keys)[criteria].transform("min")
    table = comparison[[*keys, "model"]].join(deltas.add_suffix("_behind"))
    groups = table.groupby(keys, sort=False)
    figure, panels = create_panels(len(groups), height=0.6 + 0.2 * len(MODELS))
    for axes, ((condition, level), rows) in zip(panels, groups, strict=True):
        y = np.arange(len(rows))
        for shift, (name, marker) in enumerate(CRITERION_MARKERS.items(), -1):
            axes.plot(rows[f"{name}_behind"], y + shift * 0.27, marker, ms=3, label=name.upper())
        axes.set_xscale("symlog", linthresh=2, linscale=0.5)
        ticks = [0, 2, *10 ** np.arange(1, 9)]
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.set_yticks(y, rows["model"])
        axes.set_yticks(y[:-1] + 0.5, minor=True)
        axes.tick_params(which="minor", length=0)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", which="minor", color="#E5E5E5", linewidth=0.5)
        axes.set(xlim=(-0.25, max(deltas.max(axis=None) * 1.5, 10)), ylim=(len(rows) - 0.5, -0.5))
        axes.set_title(wrap_label(f"{condition}: {LEVEL_LABELS[level]}"))
        axes.set_xlabel("Criterion minus the best model's")
    add_legend(figure, 3)
    caption = (
        "How far each model's AIC, BIC and NML lie above the lowest, so that the preferred model "
        "is at zero. The scale is linear up to 2 and logarithmic beyond."
    )
    return Plot(figure, table, "Model selection", caption)


def plot_estimates(estimates: pd.DataFrame) -> Plot:
    """Plot estimates.tsv: participants' estimates, beside the pooled one and its interval."""
    conditions = {name: index for index, name in enumerate(estimates["condition"].unique())}
    # One-parameter models come first, two to a row. Every other model has a row to itself.
    models = sorted(MODELS.values(), key=lambda model: model.parameter_count)
    keys = [(model, parameter) for model in models for parameter in model.free_parameters]
    figure, panels = create_panels(len(keys) + len(keys) % 2, 0.75 + 0.24 * len(conditions))
    if len(keys) % 2:
        panels.pop(sum(model.parameter_count == 1 for model in models)).remove()
    for axes, (model, parameter) in zip(panels, keys, strict=True):
        rows = estimates.groupby(["model", "parameter"]).get_group((model.name, parameter.name))
        _draw_estimates(axes, parameter, rows, rows["condition"].map(conditions), model.color)
        axes.set_yticks(range(len(conditions)), [wrap_label(name, 20, 2) for name in conditions])
        unit = f" ({parameter.unit})" if parameter.unit else ""
        axes.set_xlabel(f"{model.name} {parameter.symbol or parameter.label}{unit}")
        axes.set_ylim(len(conditions) - 0.4, -0.6)
    add_legend(figure, 3)
    caption = (
        "Each person's estimates, and the pooled estimate with its 95% profile-likelihood "
        "interval. Crosses are at a bound of the parameter, which may be infinity. "
        "Parameters that the data do not identify are not shown."
    )
    return Plot(figure, estimates, "Parameter estimates", caption)


def plot_recovery(recovery: pd.DataFrame) -> Plot:
    """Plot recovery.tsv: the confusion matrix under each criterion."""
    names = list(MODELS)
    # The rotated tick labels need about 0.08 inches a character.
    figure = create_figure(2.6 + 0.08 * max(map(len, names)))
    panels = figure.subplots(1, len(CRITERION_MARKERS), sharey=True)
    shares = recovery.pivot(index=["criterion", "true_model"], columns="chosen_model")["share"]
    for axes, criterion in zip(panels, CRITERION_MARKERS, strict=True):
        percent = 100 * shares.loc[criterion].loc[names, names].to_numpy()
        axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
        for (y, x), value in np.ndenumerate(percent):
            color = "white" if value > 55 else "black"
            axes.text(x, y, f"{value:.0f}", ha="center", va="center", color=color, size=7)
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.set(title=criterion.upper(), xlabel="Chosen model (% of studies)")
    panels[0].set_ylabel("True model")
    name, participant_count, repeat_count = recovery[["design", "people", "repeats"]].iloc[0]
    task, trial_count, single_count = Design.parse_name(name)
    singles = f" and {single_count} single-choice" if single_count else ""
    sample = "one person" if participant_count == 1 else f"{participant_count} people"
    task_label = f"{task.alternatives}AFC-{task.choices}R"
    figure.suptitle(f"{task_label}, {sample}, {trial_count} ranking{singles} trials")
    caption = (
        f"The model that each criterion chose in {repeat_count} studies simulated from each model. "
        "Models that tie share the choice."
    )
    return Plot(figure, recovery, "Model recovery", caption)


def _draw_estimates(
    axes: Axes, parameter: RankingParameter, rows: pd.DataFrame, y: pd.Series, color: str
) -> None:
    """Draw one parameter's estimates, in a strip for each condition."""
    is_pooled, at_bound = rows["participant"] == POOLED, rows["status"] == "at bound"
    plotted = np.concatenate([rows["estimate"], rows["lower"][is_pooled], rows["upper"][is_pooled]])
    scale = parameter.unit_scale
    low = max(parameter.lower, -AXIS_LIMIT * scale, 1.05 * np.nanmin([*plotted, -scale]))
    high = min(parameter.upper, AXIS_LIMIT * scale, 1.05 * np.nanmax([*plotted, scale]))
    estimates, lower, upper = (rows[c].clip(low, high) for c in ("estimate", "lower", "upper"))
    is_clipped = np.isfinite(rows["estimate"]) & (estimates != rows["estimate"])
    # Multiples of the golden ratio give an even and reproducible jitter.
    jittered_y = y + (np.arange(len(rows)) * 0.618 % 1 - 0.5) * 0.6
    for mask, marker, label in (
        (~at_bound & ~is_clipped, "o", "A person"),
        (at_bound, "x", "At a bound"),
        (is_clipped & (estimates == high), ">", "Beyond the axis"),
        (is_clipped & (estimates == low), "<", "Below the axis"),
    ):
        if (shown := mask & ~is_pooled).any():
            options: dict[str, Any] = {"c": color, "alpha": 0.6, "mew": 0.7 * (marker == "x")}
            axes.plot(estimates[shown], jittered_y[shown], marker, ms=3, label=label, **options)
        if (shown := mask & is_pooled).any():
            label = "Pooled, with 95% interval" if marker == "o" else f"Pooled, {label.lower()}"
            axes.plot(estimates[shown], y[shown], marker, c="black", ms=4, zorder=3, label=label)
    axes.hlines(y[is_pooled], lower[is_pooled], upper[is_pooled], "black", zorder=3)
    if high == AXIS_LIMIT * scale:
        ticks = np.arange(np.ceil(5 * low / high), 6) * high / 5
        axes.set_xticks(ticks, [*(f"{tick:z.3g}" for tick in ticks[:-1]), f"≥ {high:g}"])
    axes.set_xlim(low - 0.02 * (high - low), high + 0.02 * (high - low))
