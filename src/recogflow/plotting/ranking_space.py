"""Draw the first- and second-choice accuracies that ranking models predict, and observed ones."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from recogflow.models.ranking.columns import POOLED, REFERENCE_MODELS
from recogflow.models.ranking.curves import Curve
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design, RankingTask
from recogflow.models.ranking.likelihood import Array
from recogflow.models.ranking.spec import RankingModelSpec
from recogflow.plotting import style

RATE_LABELS = {
    "first": "P(first choice correct), π₁",
    "second": "P(second choice correct), π₂",
    "conditional": "P(second correct | first wrong)",
}
MARKERS = dict(zip((*REFERENCE_MODELS, "tie"), "^vo", strict=True))
MARKER_CAPTION = (
    "A triangle points up where {0} fits better than {1} and down where {1} does; the filled "
    "one is the pooled counts. People with no second choice to score are not shown."
).format(*REFERENCE_MODELS)
# Position 1 is omitted: with no errors, the conditional rate is undefined.
POSITIONS = np.sin(np.linspace(0, np.pi / 2, 151)[:-1])


def compute_rates(ranks: Array) -> dict[str, Array]:
    """Compute the rates in `RATE_LABELS` from rank probabilities, shape (..., alternatives)."""
    with np.errstate(invalid="ignore"):
        conditional = ranks[..., 1] / ranks[..., 1:].sum(-1)
    return {"first": ranks[..., 0], "second": ranks[..., 1], "conditional": conditional}


def tabulate_rates(curve: Curve, alternatives: int) -> pd.DataFrame:
    """Tabulate the rates along a curve."""
    rates = compute_rates(curve.compute_ranks(alternatives, POSITIONS))
    return pd.DataFrame(rates).assign(curve=curve.name)


def draw_predictions(
    axes: Axes, models: Iterable[RankingModelSpec], alternatives: int, rate: str = "conditional"
) -> None:
    """Draw ``rate`` against first-choice accuracy: a line or a region for each model."""
    groups: dict[RankingModelSpec, list[str]] = {}
    for model in models:
        equivalent = model.get_equivalent_model(Design(RankingTask(alternatives, 2), trials=1))
        groups.setdefault(MODELS[equivalent], []).append(model.name)
    regions = {m: _build_polygons(m, alternatives, rate) for m in groups if m.parameter_count == 2}
    # The largest region is drawn first, so that it hides none that it contains.
    areas = {model: abs(np.trapezoid(y, x, axis=0)).sum() for model, (x, y) in regions.items()}
    for model in sorted(areas, key=areas.__getitem__, reverse=True):
        tint, label = 0.8 + 0.2 * np.array(to_rgb(model.color)), " and ".join(groups[model])
        axes.fill(*regions[model], color=tint, linewidth=0.3)
        axes.fill([], [], facecolor=tint, edgecolor=model.color, linewidth=0.6, label=label)
        for edge in model.edges:
            line = tabulate_rates(edge.curve, alternatives)
            axes.plot(line["first"], line[rate], color=model.color, linewidth=0.6)
    curve_models = [model for model in groups if model not in regions]
    for model, dashes in zip(curve_models, cycle(("-", "--", ":", "-."))):
        line, label = (
            tabulate_rates(model.edges[0].curve, alternatives),
            " and ".join(groups[model]),
        )
        axes.plot(line["first"], line[rate], dashes, color=model.color, label=label)
    axes.set(xlim=(0, 1), ylim=(0, 1 if rate == "conditional" else 0.5))
    axes.set(xlabel=RATE_LABELS["first"], ylabel=RATE_LABELS[rate])


def draw_condition(axes: Axes, models: Iterable[RankingModelSpec], rows: pd.DataFrame) -> None:
    """Draw one condition's rows of accuracy.tsv over the models' predictions."""
    draw_predictions(axes, models, int(rows["n_alternatives"].iloc[0]))
    axes.set_title(wrap_label(rows["condition"].iloc[0]))
    rows = rows.dropna(subset=["first", "second"])
    for (is_pooled, name), part in rows.groupby([rows["participant"] == POOLED, "better_fit"]):
        label = "Equal fits" if name == "tie" else f"{name} fits better"
        color = style.GREY if name == "tie" else MODELS[name].color
        options: dict[str, Any] = {"ms": 4, "mfc": "none", "mec": color, "label": label}
        if is_pooled:
            options = {"ms": 7, "mfc": "black", "mec": "white", "label": "Pooled"}
        axes.plot(part["first"], part["second"], MARKERS[name], mew=0.7, clip_on=False, **options)


def create_panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    """Create a figure with ``count`` panels in two columns, each ``height`` inches high."""
    column_count, row_count = min(2, count), (count + 1) // 2
    # Many conditions share a figure of bounded size, which can be enlarged in the PDF.
    width = style.PAGE_WIDTH if count > 1 else 3.9
    figure = style.create_figure(min(height * row_count + 0.4, 100), width)
    return figure, [figure.add_subplot(row_count, column_count, i + 1) for i in range(count)]


def add_legend(figure: Figure, column_count: int) -> None:
    """Add one legend below the figure, with each label of its panels once."""
    entries: dict[str, Any] = {}
    for axes in reversed(figure.axes):
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=column_count)


def wrap_label(label: str, width: int = 45, max_lines: int = 3) -> str:
    """Wrap a label at ``width`` characters, and truncate it after ``max_lines``."""
    return textwrap.fill(label, width, max_lines=max_lines, placeholder="…")


def _build_polygons(model: RankingModelSpec, alternatives: int, rate: str) -> list[Array]:
    """Return the x and the y of polygons, one a column, that together cover the predictions."""
    grid = POSITIONS[::2, None], np.linspace(0, POSITIONS[-1], 41)
    rates = compute_rates(model.surface.compute_ranks(alternatives, *grid))
    lines = (pd.DataFrame(rates[name]).ffill().bfill().to_numpy() for name in ("first", rate))
    return [np.vstack([line[:, :-1], line[::-1, 1:], line[:1, :-1]]) for line in lines]
