"""The style that all figures share, and the functions that save them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle
from types import SimpleNamespace
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from recogflow.io.atomic import write_file_atomically
from recogflow.io.tables import write_table
from recogflow.plotting.fonts import find_fallback_fonts
from recogflow.tasks import TASKS

# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY, YELLOW)

# Responses take the palette in order, and a stimulus type takes its correct response's colour.
# A name that several tasks share keeps the colour that it has in the first.
_RESPONSES = dict.fromkeys(response for task in TASKS.values() for response in task.responses)
COLOURS = dict(zip(_RESPONSES, cycle(PALETTE)))
for _task in reversed(TASKS.values()):
    COLOURS |= {stimulus: COLOURS[name] for stimulus, name in _task.correct_responses.items()}
DIVERGING = "RdBu_r"

# A journal's page, in inches.
PAGE_WIDTH = 7.1

mpl.rc("font", size=8, family=["sans-serif", *find_fallback_fonts()])
mpl.rc("figure", titlesize=9, labelsize=8)
mpl.rc("axes", titlesize=8, linewidth=0.6, prop_cycle=cycler(color=PALETTE))
mpl.rc("axes.spines", top=False, right=False)
mpl.rc("xtick", labelsize=7)
mpl.rc("ytick", labelsize=7)
mpl.rc("legend", fontsize=7, frameon=False)
mpl.rc("lines", linewidth=1.2)
mpl.rc("pdf", fonttype=42)
mpl.rc("savefig", dpi=300)
# Dollar signs in users' labels must not start mathtext. Write symbols in Unicode.
mpl.rc("text", parse_math=False)


@dataclass
class Plot:
    """A figure, the table of its plotted values, and its title and caption in the report."""

    figure: Figure
    numbers: pd.DataFrame
    title: str
    caption: str


def create_figure(height: float, width: float = PAGE_WIDTH) -> Figure:
    """Create an empty figure with constrained layout. ``height`` and ``width`` are in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def save_plot(plot: Plot, output: Any, source: str | None) -> None:
    """Write ``output.pdf``, ``output.png`` and ``output.tsv``.

    The title and caption go into the files' metadata, from which the report reads them.

    Parameters
    ----------
    source
        The data's provenance. Unless it is "real", the figure and the caption state it. None is
        for a figure with no data, or one whose panels and rows each state their own.
    """
    caption = plot.caption
    if source and source != "real":
        notice = f"{source.capitalize()} data"
        plot.figure.text(1, 1, notice, ha="right", va="bottom", color=VERMILION, weight="bold")
        caption = f"{notice}. {caption}"
    metadata = {
        "pdf": {"Title": plot.title, "Subject": caption, "CreationDate": None},
        "png": {"Title": plot.title, "Description": caption},
    }
    # With any layout engine, even "none", savefig would draw the figure twice for each format.
    if layout_engine := plot.figure.get_layout_engine():
        layout_engine.execute(plot.figure)
    plot.figure.set_layout_engine(None)
    bounds = plot.figure.get_tightbbox().padded(0.05)
    for suffix, fields in metadata.items():
        with write_file_atomically(getattr(output, suffix)) as path:
            plot.figure.savefig(path, format=suffix, metadata=fields, bbox_inches=bounds)
    write_table(plot.numbers, output.tsv, source)


def save_plots(plots: Iterable[Plot], output: Any, source: str | None) -> None:
    """Call `save_plot` for each plot. ``output.pdf``, ``.png`` and ``.tsv`` list their paths."""
    for plot, pdf, png, tsv in zip(plots, output.pdf, output.png, output.tsv, strict=True):
        save_plot(plot, SimpleNamespace(pdf=pdf, png=png, tsv=tsv), source)
