"""Heat maps of edges: their correlations with measures, and the differences between those."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from recogflow.measures import Measure
from recogflow.plotting import style

# In inches: the lowest row that can have a tick label, and the largest side of a matrix.
MIN_LABELLED_ROW_HEIGHT, MAX_MATRIX_SIDE = 0.078, 5.2
MIN_BLOCK_FONT_SIZE, MAX_BLOCK_FONT_SIZE = 4.8, 6.5


@dataclass
class Marker:
    """A symbol on the edges for which the boolean ``column`` is true.

    Attributes
    ----------
    relative_size
        Its width as a fraction of a cell.
    properties
        Line2D properties that replace those of the default, a white circle.
    """

    column: str
    label: str
    relative_size: float = 0.45
    properties: Mapping[str, Any] = field(default_factory=dict)

    def create_line(self, x: Any, y: Any, cell_points: float) -> Line2D:
        """Create the symbols at cells (x, y), for cells that are ``cell_points`` wide."""
        circle = {"marker": "o", "mfc": "white", "mec": "black", "mew": 0.5, **self.properties}
        return Line2D(x, y, ls="", ms=self.relative_size * cell_points, label=self.label, **circle)


FAMILY_WISE_MARKER = Marker("family_wise", "Family-wise p < .05, by permutation")
SIGNIFICANT_MARKER = Marker("significant", "Calibrated: Williams' t, Benjamini–Hochberg q < .05")


@dataclass
class NetworkPlotter:
    """Draws the tables of one network.

    Attributes
    ----------
    regions
        The network's rows of regions.tsv.
    covariates
        The names of the columns that the correlations are partial on.
    primary_score
        The score that the ``aligned`` orientation refers to.
    measures
        The scores and parameters by name. Any other measure is labelled with its column name.
    """

    regions: pd.DataFrame
    covariates: Sequence[str]
    primary_score: Measure
    measures: Mapping[str, Measure]

    def plot_correlations(self, table: pd.DataFrame, subject: str = "") -> style.Plot:
        """Plot rows of correlations.tsv, with a panel for each session and measure.

        ``subject`` names the measures in the title.
        """
        table = table.assign(family_wise=table["p_fwe"] < 0.05)
        panels = [
            (f"{self._get_label(measure)}\n{_describe_sample(rows)}", rows)
            for (_, measure), rows in table.groupby(["session", "measure"], sort=False)
        ]
        markers = [FAMILY_WISE_MARKER] if table["p_fwe"].notna().any() else []
        scale_label = f"{'Partial' if self.covariates else 'Pearson'} r with connectivity"
        label = self._get_label(table["measure"].iloc[0]) if table["measure"].nunique() == 1 else ""
        return style.Plot(
            self._draw_panels(panels, markers, "r", scale_label, 3),
            table[["session", "measure", "region_a", "region_b", "n", "r", "p", "p_fwe"]],
            f"Connectivity and {subject or label or 'behavioural measures'}",
            f"Each cell is the correlation, across people, between {label or 'each measure'} and "
            "the connectivity of the row's region with the column's"
            f"{self._describe_covariates()}. Grey cells have no value.",
        )

    def plot_differences(self, table: pd.DataFrame, *markers: Marker) -> style.Plot:
        """Plot rows of differences.tsv, with a panel for each session, orientation and pair.

        ``markers`` are drawn besides the one for ``significant``.
        """
        pairs = table[["measure_x", "measure_y"]].drop_duplicates().to_numpy()
        is_single, score = len(pairs) == 1, self.primary_score.label
        keys, panels = ["session", "orientation", "measure_x", "measure_y", "flipped"], []
        for (_, orientation, *pair, flipped), rows in table.groupby(keys, sort=False):
            x, y = (self._get_label(m) + " (reversed)" * (m in flipped.split()) for m in pair)
            title = f"{x} − {y}\n{orientation.capitalize()}, " if is_single else f"{x}\n− {y}\n"
            panels.append((title + _describe_sample(rows), rows))
        subject = " against ".join(map(self._get_label, pairs[0])) if is_single else ""
        definitions = {
            "signed": "Signed differences take the correlations as they are.",
            "aligned": f"Aligned differences first reverse the measures that run against {score}.",
        }
        markers, column_count = (*markers, SIGNIFICANT_MARKER), 1 if is_single else 3
        return style.Plot(
            self._draw_panels(panels, markers, "difference", "Difference in r", column_count),
            table[[*keys, "region_a", "region_b", "n", "difference", "q", "significant"]],
            f"Connectivity: {subject or f'drift, start point and {score} compared'}",
            "Each cell is an edge's correlation with the first measure less its correlation with "
            f"the second{self._describe_covariates()}. "
            f"{' '.join(definitions[name] for name in table['orientation'].unique())} "
            "The calibrated test corrects for all edges and comparisons together.",
        )

    def _get_label(self, name: str) -> str:
        return self.measures.get(name, Measure(name, name.replace("_", " ").capitalize())).label

    def _describe_covariates(self) -> str:
        return f", adjusted for {', '.join(self.covariates)}" if self.covariates else ""

    def _draw_panels(
        self,
        panels: Sequence[tuple[str, pd.DataFrame]],
        markers: Sequence[Marker],
        value_column: str,
        scale_label: str,
        max_column_count: int,
    ) -> style.Figure:
        """Draw (title, rows) panels on one colour scale, with region labels where they fit.

        Every matrix is square, so positions are computed in inches, without a layout engine.
        """
        column_count, region_count = min(max_column_count, len(panels)), len(self.regions)
        labels = [re.sub(r"^(.{14}).{2,}(.{14})$", r"\1…\2", s) for s in self.regions["label"]]
        margin = 0.1 + 0.068 * max(map(len, labels))
        max_side = min(3.7, (style.PAGE_WIDTH - margin - 0.8) / column_count - 0.2)
        side = min(MAX_MATRIX_SIDE if len(panels) == 1 else max_side, max(1.7, 0.3 * region_count))
        if side / region_count < MIN_LABELLED_ROW_HEIGHT:
            labels, margin = [], 0
        has_blocks = self.regions["block"].nunique() > 1
        x_step = side + 0.2
        y_step = side + 0.14 * (max(title.count("\n") for title, _ in panels) + 2 + has_blocks)
        width, height = column_count * x_step, math.ceil(len(panels) / column_count) * y_step
        figure = style.Figure(figsize=(width + 0.75, height))

        def add_axes(left: float, top: float, x_size: float, y_size: float) -> Axes:
            rectangle = np.array([left, height - top - y_size, x_size, y_size])
            return figure.add_axes(tuple(rectangle / np.tile(figure.get_size_inches(), 2)))

        limit = max(0.4, *(rows[value_column].abs().fillna(0).max() for _, rows in panels))
        regions, font_size = pd.Index(self.regions["region"]), min(7.0, 66 * side / region_count)
        for index, (title, rows) in enumerate(panels):
            row, column = divmod(index, column_count)
            axes = add_axes(column * x_step, (row + 1) * y_step - side, side, side)
            a, b = regions.get_indexer(rows["region_a"]), regions.get_indexer(rows["region_b"])
            _draw_matrix(axes, a, b, rows[value_column], region_count, limit)
            for marker in markers:
                mask = rows[marker.column].to_numpy(bool)
                x, y = np.append(a[mask], b[mask]), np.append(b[mask], a[mask])
                axes.add_line(marker.create_line(x, y, np.clip(72 * side / region_count, 3, 9)))
            x_labels = labels if index + column_count >= len(panels) else []
            y_labels = labels if column == 0 else []
            axes.set_xticks(range(len(x_labels)), x_labels, fontsize=font_size, rotation=90)
            axes.set_yticks(range(len(y_labels)), y_labels, fontsize=font_size)
            axes.set_title(title, pad=13 if has_blocks else 4)
            if has_blocks:
                is_rightmost = column == column_count - 1 or index == len(panels) - 1
                _draw_blocks(axes, self.regions["block"].to_numpy(), side, is_rightmost)

        bar_height = min(height - y_step + side, 2.4)
        bar_axes = add_axes(width + 0.1, (height + y_step - side - bar_height) / 2, 0.1, bar_height)
        image, ticks = axes.images[0], MaxNLocator(6, symmetric=True)
        figure.colorbar(image, bar_axes, label=scale_label, ticks=ticks).outline.set_linewidth(0.4)
        if handles := [marker.create_line([], [], 7) for marker in markers]:
            anchor = tuple(((width - 0.2) / 2, -margin - 0.05) / figure.get_size_inches())
            figure.legend(
                handles=handles, loc="upper center", bbox_to_anchor=anchor, borderaxespad=0
            )
        return figure


def _describe_sample(rows: pd.DataFrame) -> str:
    session, min_n, max_n = rows["session"].iloc[0], rows["n"].min(), rows["n"].max()
    size = f"n = {max_n}" if min_n == max_n else f"n = {min_n}–{max_n}"
    return f"{session}, {size}" if session else size


def _draw_matrix(
    axes: Axes, a: np.ndarray, b: np.ndarray, values: pd.Series, size: int, limit: float
) -> None:
    """Draw the symmetric matrix with ``values`` at (a, b), on a colour scale of ±``limit``."""
    matrix = np.full((size, size), np.nan)
    matrix[a, b] = matrix[b, a] = values
    colours = colormaps[style.DIVERGING].with_extremes(bad="#BBBBBB")
    axes.imshow(matrix, colours, vmin=-limit, vmax=limit, interpolation="none")
    axes.tick_params(length=0, pad=2)
    axes.spines[:].set(visible=True, linewidth=0.4)


def _draw_blocks(axes: Axes, blocks: np.ndarray, side: float, label_right: bool) -> None:
    """Separate the blocks with lines, and label them. ``side`` is the matrix's, in inches."""
    ends = np.flatnonzero(np.append(blocks[1:] != blocks[:-1], True)) + 1
    for start, end in zip([0, *ends[:-1]], ends, strict=True):
        if start:
            axes.axhline(start - 0.5, color="black", linewidth=0.5)
            axes.axvline(start - 0.5, color="black", linewidth=0.5)
        label, size = _fit_label(blocks[start], 72 * side * (end - start) / len(blocks))
        centre = (start + end) / 2 / len(blocks)
        options: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "size": size}
        axes.annotate(label, (centre, 1), (0, 2), ha="center", va="bottom", **options)
        if label_right:
            axes.annotate(label, (1, 1 - centre), (2, 0), va="center", rotation=-90, **options)


def _fit_label(name: str, width_points: float) -> tuple[str, float]:
    """Return a label and a font size that fit the width: "Default C" may become "Def. C"."""
    for letter_count in (len(name), 5, 3, 1):
        label = re.sub(rf"([^\W\d][a-z]{{{max(0, letter_count - 1)}}})[a-z]{{2,}}", r"\1.", name)
        if (font_size := width_points / (0.6 * len(label) + 0.3)) >= MIN_BLOCK_FONT_SIZE:
            return label, min(font_size, MAX_BLOCK_FONT_SIZE)
    return "", MAX_BLOCK_FONT_SIZE
