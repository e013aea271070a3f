"""The input of the statistics figures, and the layout helpers that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from recogflow.design.level_order import apply_level_order
from recogflow.design.sessions import list_sessions
from recogflow.measures import Measure
from recogflow.models.lba.spec import LbaModelSpec
from recogflow.models.spec import Parameter
from recogflow.plotting.style import COLOURS, GREY
from recogflow.stats.columns import WHOLE_SAMPLE
from recogflow.tasks import TaskSpec


@dataclass
class View:
    """The statistics of one session of a study, pool or retest.

    Attributes
    ----------
    tables
        Its tables, by their file stem.
    model
        The model whose parameters the tables hold, or None if they hold the task's scores.
    note
        A sentence for the caption.
    as_published
        Whether the model and its statistics, or else the scores, follow the paper's procedure.
    """

    label: str
    source: str
    tables: dict[str, pd.DataFrame]
    task: TaskSpec
    model: LbaModelSpec | None = None
    note: str = ""
    as_published: bool = False

    @property
    def measures(self) -> dict[str, Measure]:
        """The task's scores and the model's measures, by name."""
        return self.task.scores | (self.model.measures if self.model else {})

    def split_sessions(self, levels: Mapping[str, Sequence[str]]) -> list[View]:
        """Return a view of each session in the tables, in the order of any declared ``levels``."""
        sessions = {name for table in self.tables.values() for name in table.get("session", [])}
        views, names = [], pd.DataFrame({"session": list(sessions)})
        for session in list_sessions(apply_level_order(names, levels)):
            label = f"{self.label}, session {session}" if session else self.label
            tables = {name: t[t["session"] == session] for name, t in self.tables.items()}
            views.append(replace(self, label=label, tables=tables))
        return views or [self]

    def select_whole_sample(self, table_name: str) -> pd.DataFrame:
        """Return the rows of a table that are about the whole sample, not about a group."""
        return self.tables[table_name].loc[lambda table: table["group"] == WHOLE_SAMPLE]

    def format_heading(self, n: int | None = None) -> str:
        """Format the label, the source and, optionally, the number of participants."""
        return f"{self.label} ({self.source} data{'' if n is None else f', n = {n}'})"


def create_rows(figure: Figure, heights: Sequence[float]) -> list[FigureBase]:
    """Divide a figure into subfigures with these relative heights, from top to bottom."""
    return list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0])


def add_heading(figure: FigureBase, text: str) -> None:
    """Add a heading at the top left of a figure or subfigure."""
    figure.suptitle(text, x=0.005, ha="left", size=8, weight="bold")


def add_placeholder(axes: Axes, text: str) -> None:
    """Write the reason why a panel is empty at its centre."""
    axes.annotate(text, (0.5, 0.5), xycoords=axes, color=GREY, size=7, ha="center", va="center")


def stack_tables(views: Sequence[View], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate each view's plotted values, between the columns ``sample`` and ``source``."""
    pairs = zip(views, tables, strict=True)
    parts = [table.assign(sample=view.label, source=view.source) for view, table in pairs]
    table = pd.concat(parts, ignore_index=True)
    return table[["sample", *table.columns.drop(["sample", "source"]), "source"]]


def format_family(measure: Measure) -> str:
    """Format the label of the axis that a measure shares with its family, with the unit."""
    return f"{measure.family} ({measure.unit})" if measure.unit else measure.family


def format_label(measure: Measure) -> str:
    """Format a measure's label. The unit follows a parameter's level, but a score's family.

    >>> format_label(Parameter("start_new", "Start bound", "new", "a.u."))
    'Start bound: new (a.u.)'
    >>> format_label(Measure("rt_old", "Median RT", "old", "s"))
    'Median RT (s): old'
    """
    if isinstance(measure, Parameter) and measure.unit:
        return f"{measure.label} ({measure.unit})"
    return replace(measure, family=format_family(measure)).label


def get_colour(measure: Measure) -> str:
    """Return the colour of a measure's response or stimulus type, or grey if it has none."""
    return COLOURS.get(measure.category, GREY)


def compute_jitter(count: int) -> np.ndarray:
    """Compute deterministic, evenly spread offsets in [-0.5, 0.5), in golden-ratio steps."""
    return (0.5 + 0.618034 * np.arange(count)) % 1 - 0.5
