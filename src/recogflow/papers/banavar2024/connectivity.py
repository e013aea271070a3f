"""Figures 10-16 and Table 8 of Banavar et al. (2024)."""

import pandas as pd
from matplotlib.patheffects import withStroke

from recogflow.models.lba.spec import LbaModelSpec
from recogflow.plotting import style
from recogflow.plotting.connectivity import Marker, NetworkPlotter

# The black outline keeps the square visible on light cells as well as dark ones.
_SQUARE = {"marker": "s", "mfc": "none", "mec": style.YELLOW, "mew": 0.7}
_SQUARE["path_effects"] = [withStroke(linewidth=1.4, foreground="black")]
PAPER_MARKER = Marker("marked", "Paper's method: Pearson–Filon z, fdrtool q < .05", 0.95, _SQUARE)


def plot_edge_figure(
    number: int,
    table: pd.DataFrame,
    regions: pd.DataFrame,
    covariates: list[str],
    model: LbaModelSpec,
) -> style.Plot:
    """Plot one of Figures 10-12 from correlations.tsv, or of 13-16 from differences.tsv.

    ``regions`` and ``covariates`` are as in `NetworkPlotter`.
    """
    task, pairs = model.task, model.accumulator_parameters.values()
    plotter = NetworkPlotter(regions, covariates, task.primary_score, task.scores | model.measures)
    drifts, biases = zip(*pairs, strict=True)
    if number < 13:
        bias_subject = f"{plotter.measures[biases[0]].family.lower()}s"
        figures = {10: (["ldi"], "LDI"), 11: (drifts, "drift rates"), 12: (biases, bias_subject)}
        measures, subject = figures[number]
        return plotter.plot_correlations(table[table["measure"].isin(measures)], subject)
    x, y = [*pairs, (drifts[0], "ldi")][number - 13]
    is_signed = table["orientation"] == "signed"
    table = table.assign(marked=table["significant_paper"] & is_signed)
    table = table[(table.measure_x == x) & (table.measure_y == y) & (is_signed | (number == 16))]
    plot = plotter.plot_differences(table, PAPER_MARKER)
    plot.numbers = plot.numbers.join(table[["q_fdrtool", "significant_paper"]])
    plot.caption += " The paper's method corrects within one comparison, and is too liberal."
    return plot


def build_edge_table(correlations: pd.DataFrame) -> pd.DataFrame:
    """Build Table 8: the rows with an uncorrected Kendall p < .05, marked if LDI has that edge."""
    columns = ["session", "measure", "region_a", "region_b", "n_tau", "tau", "p_tau"]
    table = correlations.loc[correlations["p_tau"] < 0.05, columns]
    is_ldi = table["measure"] == "ldi"
    has_ldi = is_ldi.groupby([table.session, table.region_a, table.region_b]).transform("any")
    table = table.rename(columns={"n_tau": "n", "p_tau": "p"})
    return table.assign(shared_with_ldi=has_ldi & ~is_ldi)
