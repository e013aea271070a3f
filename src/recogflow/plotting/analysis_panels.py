"""The panels of an analysis' figure: cell means over participants' points, and slopes."""

import textwrap
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from recogflow.plotting.brackets import Bracket, arrange_brackets
from recogflow.plotting.style import BLUE, PALETTE
from recogflow.plotting.views import compute_jitter
from recogflow.stats.analysis_views import Cell, OutcomeView

CLUSTER_WIDTH = 0.78
MAX_BRACKET_ROW_COUNT = 12
# The mean width of a character of a tick label, in inches.
CHARACTER_WIDTH = 0.058
_MARKERS = "osD^vPX"


def wrap_label(text: str, width: int) -> str:
    """Wrap ``text`` at ``width`` Latin characters. An East Asian character counts as two."""
    wide_count = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return textwrap.fill(text, max(round(width * len(text) / (len(text) + wide_count or 1)), 1))


@dataclass
class Panel:
    """One axes, with the variable ``x`` on its x axis and a colour for each level of ``hue``."""

    view: OutcomeView
    x: str | None
    hue: str | None

    @property
    def series(self) -> list[tuple[Cell, dict[str, Any]]]:
        """Each level of ``hue`` as a cell, with its colour and marker."""
        cells = self.view.list_cells([self.hue] if self.hue else [])
        styles = zip(cycle(PALETTE if self.hue else [BLUE]), cycle(_MARKERS))
        return [(c, {"color": s[0], "marker": s[1]}) for c, s in zip(cells, styles, strict=False)]

    def draw_points(self, axes: Axes, x: Any, y: Any, colour: str) -> None:
        """Draw participants' points, smaller and paler in a larger sample."""
        count = len(y)
        size, alpha = np.interp(np.log10(count + 1), [1, 3], [3, 1.2]), 0.45 if count < 300 else 0.3
        axes.plot(x, y, "o", ms=size, mew=0, alpha=alpha, color=colour, rasterized=count > 500)


@dataclass
class MeansPanel(Panel):
    """The cells at ``facet``, which has the levels of the factors other than ``x`` and ``hue``."""

    facet: Cell

    @property
    def x_cells(self) -> list[dict[str, str]]:
        """The cell of each x position."""
        return self.view.list_cells([self.x] if self.x else [])

    @property
    def min_width(self) -> float:
        """The width in inches that keeps its cells and tick labels apart."""
        longest = max(len(level) for cell in self.x_cells for level in ["", *cell.values()])
        label_width = CHARACTER_WIDTH * min(longest + 1, 13)
        return 0.6 + len(self.x_cells) * max(0.22 * len(self.series), label_width)

    @property
    def offsets(self) -> np.ndarray:
        """The x offset of each of `series`."""
        return CLUSTER_WIDTH * ((np.arange(len(self.series)) + 0.5) / len(self.series) - 0.5)

    @cached_property
    def bracket_rows(self) -> list[list[Bracket]]:
        """The contrasts of ``hue`` at each level of ``x``, and those of ``x`` over ``hue``."""
        brackets, half_width = [], self.offsets[-1]

        def add_brackets(factor: str, at: Cell, positions: Any, half_width: float = 0) -> None:
            x = dict(zip(self.view.factors[factor].levels, positions, strict=True))
            for row in self.view.select_contrasts(factor, {**self.facet, **at}):
                brackets.append(Bracket(x[row.reference], x[row.level], row.p_adjusted, half_width))

        for index, cell in enumerate(self.x_cells):
            if self.hue:
                add_brackets(self.hue, cell, index + self.offsets)
        if self.x:
            add_brackets(self.x, {}, range(len(self.x_cells)), half_width)
        return arrange_brackets(brackets)

    @property
    def marked_factors(self) -> set[str]:
        """The factors whose contrasts the tables have at this panel's cells."""
        cells = {self.x: self.facet, self.hue: {**self.facet, **self.x_cells[0]}}
        return {name for name, at in cells.items() if name and self.view.select_contrasts(name, at)}

    def draw_panel(self, axes: Axes, width: float) -> None:
        """Draw into ``axes``, which is about ``width`` inches wide."""
        cells, spread = self.x_cells, min(0.7 * CLUSTER_WIDTH / len(self.series), 0.4)
        is_within = bool(self.x and self.view.factors[self.x].is_within)
        for offset, (hue_cell, style) in zip(self.offsets, self.series, strict=True):
            positions, means = np.arange(len(cells)) + offset, []
            for position, x_cell in zip(positions, cells, strict=True):
                cell = {**self.facet, **hue_cell, **x_cell}
                values = self.view.select_scores(cell)["value"]
                x = position + spread * compute_jitter(len(values))
                self.draw_points(axes, x, values, style["color"])
                means.append(self.view.get_mean(cell))
            estimates, lower, upper = np.array([(m.estimate, m.lower, m.upper) for m in means]).T
            if is_within:
                axes.plot(positions, estimates, color=style["color"], lw=1)
            axes.plot(positions, estimates, ls="", ms=4.5, mec="black", mew=0.6, zorder=3, **style)
            errors = [estimates - lower, upper - estimates]
            axes.errorbar(
                positions, estimates, errors, fmt="none", color="black", lw=1, capsize=3.5
            )
        labels = [cell[self.x] if self.x else "" for cell in cells]
        capacity = int(width / len(cells) / CHARACTER_WIDTH)
        is_rotated = capacity < min(max(map(len, labels)), 9)
        labels = [wrap_label(label, 32 if is_rotated else capacity) for label in labels]
        axes.set_xticks(range(len(cells)), labels, rotation=90 * is_rotated)
        axes.set_xlim(-0.55, len(cells) - 0.45)
        axes.tick_params(axis="x", length=0)


@dataclass
class SlopePanel(Panel):
    """The outcome against the covariate ``x``."""

    x: str
    min_width = 2.3

    def draw_panel(self, axes: Axes, width: float) -> None:
        """Draw the participants' means and the fitted line, at each level of ``hue``."""
        view, column = self.view, self.view.columns[self.x]
        center = view.scores.drop_duplicates("participant")[column].mean()
        lines, labels = [], []
        for cell, style in self.series:
            points = view.select_scores(cell).groupby("participant")[[column, "value"]].mean()
            self.draw_points(axes, points[column], points["value"], style["color"])
            slope = view.find_slope(self.x, cell) or view.find_slope(self.x, {})
            assert slope is not None
            x = np.array([points[column].min(), points[column].max()])
            y = view.get_mean(cell).estimate + slope.estimate * (x - center)
            lines += axes.plot(x, y, color=style["color"], lw=1.5, zorder=3)
            interval = f" [{slope.lower:.2g}, {slope.upper:.2g}]" * bool(np.isfinite(slope.lower))
            label = f"{self.hue}: {cell[self.hue]}; " if self.hue else ""
            label += f"b = {slope.estimate:.2g}{interval}".replace(" ", "\u00a0").replace("-", "−")
            labels.append(wrap_label(label, int(width / CHARACTER_WIDTH)))
        axes.legend(
            lines, labels, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, handlelength=1
        )
