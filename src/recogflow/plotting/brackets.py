"""Significance marks, as brackets above an axes that join the two things compared."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

# The height of a row of brackets, in points.
ROW_HEIGHT = 9.5
_THRESHOLDS = (0.05, 0.01, 0.001)
STAR_LEGEND = "* p < .05, ** p < .01, *** p < .001"


class Bracket(NamedTuple):
    """A test between two x positions. With ``half_width``, each end spans a cluster of cells."""

    left: float
    right: float
    p: float
    half_width: float = 0


def arrange_brackets(brackets: Iterable[Bracket]) -> list[list[Bracket]]:
    """Pack the significant brackets into rows in which none overlap, the shortest lowest.

    >>> rows = arrange_brackets([Bracket(0, 2, 0.01), Bracket(0, 1, 0.04), Bracket(1, 2, 0.06)])
    >>> [[(bracket.left, bracket.right) for bracket in row] for row in rows]
    [[(0, 1)], [(0, 2)]]
    """
    rows: list[list[Bracket]] = []
    significant = (bracket for bracket in brackets if bracket.p < _THRESHOLDS[0])
    for bracket in sorted(significant, key=lambda b: (round(b.right - b.left, 6), b.left)):
        if row := next((r for r in rows if not any(_is_overlapping(bracket, b) for b in r)), None):
            row.append(bracket)
        else:
            rows.append([bracket])
    return rows


def draw_brackets(axes: Axes, rows: Sequence[Sequence[Bracket]]) -> None:
    """Draw the result of `arrange_brackets` above ``axes``, whose limits do not change."""
    for index, row in enumerate(rows):
        offset = ScaledTranslation(0, (index * ROW_HEIGHT + 4) / 72, axes.figure.dpi_scale_trans)
        transform = axes.get_xaxis_transform() + offset
        foot_transform = transform + ScaledTranslation(0, -2.5 / 72, axes.figure.dpi_scale_trans)
        star_transform = transform + ScaledTranslation(0, -1.2 / 72, axes.figure.dpi_scale_trans)
        for left, right, p, half_width in row:
            lines = [Line2D([left, right], [1, 1], marker=3, ms=2.5, mew=0.6, transform=transform)]
            lines += [
                Line2D([x - half_width, x + half_width], [1, 1], transform=foot_transform)
                for x in (left, right)
                if half_width
            ]
            for line in lines:
                line.set(color="black", linewidth=0.6, clip_on=False)
                axes.add_artist(line)
            stars = "*" * sum(p < threshold for threshold in _THRESHOLDS)
            axes.text((left + right) / 2, 1, stars, ha="center", transform=star_transform, size=7.5)


def _is_overlapping(a: Bracket, b: Bracket) -> bool:
    margin = a.half_width + b.half_width + 1e-6
    return a.left <= b.right + margin and b.left <= a.right + margin
