"""A diagram of each recognition model: Kellen & Klauer's Figure 1."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recogflow.plotting import style

COLORS = {"Studied": style.BLUE, "New": style.GREEN, "old": style.BLUE, "new": style.GREEN}
CRITERION = 1.4
# Each component of the studied items' distribution: its weight, mean, SD and the mean's label.
STUDIED_COMPONENTS = {
    "EVSDT": [(1.0, 2.0, 1.0, "μ")],
    "UVSDT": [(1.0, 2.0, 1.5, "μ")],
    "DPSDT": [(0.7, 2.0, 1.0, "μ")],
    "MSDT": [(0.6, 3.0, 1.0, "μ"), (0.4, 0.7, 1.0, "μ*")],
}
ANNOTATIONS = {
    "UVSDT": [(2.7, 0.165, "σ")],
    "DPSDT": [(5.6, 0.305, "Recollected\nR"), (2.5, 0.285, "1 − R")],
    "MSDT": [(3, 0.245, "λ"), (0.1, 0.165, "1 − λ")],
}
ARROWS = {"UVSDT": ((3.5, 0.161), (2, 0.161), "<->"), "DPSDT": ((5.6, 0.3), (5.6, 0), "-|>")}


def plot_diagrams() -> style.Plot:
    """Plot Figure 1."""
    figure = style.create_figure(4.3)
    panels = figure.subplot_mosaic([["EVSDT", "DPSDT", "1HTM"], ["UVSDT", "MSDT", "2HTM"]])
    table = pd.concat(_draw_densities(panels[model], model) for model in STUDIED_COMPONENTS)
    for model, (head, tail, arrow_style) in ARROWS.items():
        arrow = {"arrowstyle": arrow_style, "color": COLORS["old"], "shrinkA": 0, "shrinkB": 0}
        panels[model].annotate("", head, tail, arrowprops=arrow)
    for model in ("1HTM", "2HTM"):
        _draw_trees(panels[model], model)
    figure.legend(*panels["EVSDT"].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    caption = (
        "The continuous (EVSDT, UVSDT), hybrid (DPSDT, MSDT) and discrete-state (1HTM, 2HTM) "
        "models, as they describe an old-new judgement. In a forced choice the alternatives are "
        "compared with each other, so the criterion c and the guessing bias g drop out."
    )
    return style.Plot(figure, table, "Six models of recognition memory", caption)


def _draw_densities(axes: Axes, model: str) -> pd.DataFrame:
    x, lines = np.linspace(-3.5, 7, 141), []
    parts = [("New", 1.0, 0.0, 1.0, "0"), *(("Studied", *c) for c in STUDIED_COMPONENTS[model])]
    for items, weight, mean, sd, _ in parts:
        density = weight * np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        axes.plot(x, density, color=COLORS[items], label=f"{items} items")
        axes.fill_between(x, density, color=COLORS[items], alpha=0.12, linewidth=0)
        line = {"model": model, "items": items, "mean": mean, "familiarity": x, "density": density}
        lines.append(pd.DataFrame(line))
    for annotation in ANNOTATIONS.get(model, ()):
        axes.text(*annotation, color=COLORS["old"], ha="center", va="bottom")
    axes.axvline(CRITERION, color="black", linestyle=":", linewidth=0.8, label="Criterion c")
    axes.set_xticks([part[2] for part in parts], [part[4] for part in parts])
    axes.set(title=model, xlabel="Familiarity", xlim=(-3.5, 7), ylim=(0, 0.44), yticks=[])
    axes.spines["left"].set_visible(False)
    return pd.concat(lines)


def _draw_trees(axes: Axes, model: str) -> None:
    def draw_branch(x: int, parent_y: float, y: float, label: str, response: str = "") -> None:
        """Draw a branch from depth ``x`` to the next, or to the leaf ``response``."""
        axes.plot([x, x, 3 if response else x + 1], [parent_y, y, y], color="black", linewidth=0.7)
        axes.text(x + 0.5, y + 0.05, label, ha="center", va="bottom")
        if response:
            axes.text(3.06, y, f"“{response}”", va="center", color=COLORS[response])

    for top, items, response, symbol in ((6, "Studied", "old", "Dₒ"), (2.5, "New", "new", "Dₙ")):
        has_detection = response == "old" or model == "2HTM"
        root_y, guess_y = top - (0.75 if has_detection else 1.5), top - 1.5
        axes.text(0.92, root_y, items, ha="right", va="center", color=COLORS[items])
        if has_detection:
            draw_branch(1, root_y, top, symbol, response)
        draw_branch(1, root_y, guess_y, f"1 − {symbol}" if has_detection else "")
        draw_branch(2, guess_y, top - 1, "g", "old")
        draw_branch(2, guess_y, top - 2, "1 − g", "new")
    axes.set(title=model, xlim=(0, 3.8), ylim=(0.2, 6.7))
    axes.set_axis_off()
