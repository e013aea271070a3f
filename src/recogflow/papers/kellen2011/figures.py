"""Kellen & Klauer's Figures 2-4: the models' predictions, and the data beside them."""

import numpy as np
import pandas as pd

from recogflow.errors import InputError
from recogflow.models.ranking.columns import POOLED
from recogflow.models.ranking.definitions import MODELS
from recogflow.papers.kellen2011.config import MODEL_NAMES
from recogflow.plotting import ranking_space, style
from recogflow.plotting.ranking_space import POSITIONS, RATE_LABELS, tabulate_rates

ALTERNATIVES = 4
FIGURE_2_CURVES = ("EVSDT", "1HTM", "Do = 0", "sigma = 0", "mu = 0", "sigma = inf")
# The values at which Figure 3 fixes each model's first and its second parameter.
FIXED_VALUES = {
    "UVSDT": ((0.5, 1, 2), (0.5, 1, 2)),
    "DPSDT": ((0.25, 0.75, 1.5), (0.2, 0.4, 0.6)),
    "MSDT": ((1, 2, 3), (0.3, 0.5, 0.7)),
    "2HTM": ((0.2, 0.4, 0.6), (0.2, 0.5, 0.8)),
}


def plot_regions() -> style.Plot:
    """Plot Figure 2."""
    figure, models = style.create_figure(3.5), [MODELS[name] for name in MODEL_NAMES]
    for axes, rate in zip(
        figure.subplot_mosaic("AB").values(), ("second", "conditional"), strict=True
    ):
        ranking_space.draw_predictions(axes, models, ALTERNATIVES, rate)
        axes.set_title(str(axes.get_label()), loc="left", weight="bold")
    ranking_space.add_legend(figure, 5)
    curves = {edge.curve.name: edge.curve for model in models for edge in model.edges}
    table = pd.concat(tabulate_rates(curves[name], ALTERNATIVES) for name in FIGURE_2_CURVES)
    caption = (
        "What each model can predict when two choices are made among four alternatives: the rate "
        "of correct second choices overall (A) and after a wrong first choice (B). Each shaded "
        "region includes those drawn over it. EVSDT and 1HTM predict only their curves."
    )
    return style.Plot(figure, table, "The predictions of the six ranking models", caption)


def plot_parameter_lines() -> style.Plot:
    """Plot Figure 3."""
    figure, lines = style.create_figure(5.8), []
    for axes, name in zip(figure.subplots(2, 2).flat, FIXED_VALUES, strict=True):
        model = MODELS[name]
        for edge in model.edges:
            line = tabulate_rates(edge.curve, ALTERNATIVES)
            axes.plot(line["first"], line["second"], color="#CCCCCC", linewidth=0.8)
        for index, (fixed, dashes) in enumerate(
            zip(model.free_parameters, ("-", "--"), strict=True)
        ):
            is_probability = model.free_parameters[1 - index].upper == 1
            varied = np.append(POSITIONS, 1) if is_probability else POSITIONS / (1 - POSITIONS)
            for value, color in zip(FIXED_VALUES[name][index], style.PALETTE, strict=False):
                values = (varied, value) if index else (value, varied)
                rates = ranking_space.compute_rates(model.compute_ranks(ALTERNATIVES, *values))
                label = f"{fixed.symbol or fixed.label} = {value:g}"
                axes.plot(rates["first"], rates["second"], dashes, color=color, label=label)
                keys = {"model": name, "fixed": fixed.name, "value": value, "varied": varied}
                lines.append(pd.DataFrame(rates | keys))
        axes.set(title=name, xlim=(0.1, 1), ylim=(0, 0.46))
        axes.set(xlabel=RATE_LABELS["first"], ylabel=RATE_LABELS["second"])
        axes.legend(loc="upper right", ncols=2, columnspacing=0.8, borderaxespad=0)
    caption = (
        "Predictions of the two-parameter models for four alternatives. Along each line one "
        "parameter is fixed and the other runs over its range. Grey lines are the model's limits."
    )
    return style.Plot(figure, pd.concat(lines), "How parameters shape the predictions", caption)


def plot_condition(
    individuals: pd.DataFrame, pooled: pd.DataFrame, condition: str | int | None
) -> style.Plot:
    """Plot Figure 4 from the accuracy tables of two studies, which may be the same study."""
    name = individuals["condition"].iloc[0] if condition is None else str(condition)
    parts = []
    for role, table in (("individuals", individuals), ("pooled", pooled)):
        rows = table[table["condition"] == name]
        if rows.empty:
            raise InputError(
                f"kellen2011.{role}: that study has no condition {name!r}. Set "
                f"kellen2011.condition to one of {', '.join(table['condition'].unique())}."
            )
        parts.append(rows[(rows["participant"] == POOLED) == (role == "pooled")])
    rows = pd.concat(parts)
    figure, (axes,) = ranking_space.create_panels(1, height=3.2)
    ranking_space.draw_condition(axes, [MODELS["EVSDT"], MODELS["1HTM"]], rows)
    ranking_space.add_legend(figure, 2)
    caption = "The predictions of EVSDT and 1HTM, and the accuracies found. "
    caption += ranking_space.MARKER_CAPTION
    if rows["source"].nunique() > 1:
        provenance = "People {}, pooled counts {}".format(*rows["source"].iloc[[0, -1]])
        figure.suptitle(provenance, x=1, ha="right", size=8, color=style.VERMILION, weight="bold")
        caption = f"{provenance}. {caption}"
    return style.Plot(figure, rows, "EVSDT and 1HTM against the data", caption)
