"""The sentences, tables and figures of a hierarchical fit, from tables written by hand."""

from dataclasses import replace

import pandas as pd
import pytest

from recogflow.inference.hierarchy.columns import TABLE_COLUMNS, build_columns
from recogflow.io.tables import create_empty_table, write_table
from recogflow.papers.config import load_config
from recogflow.plotting.hierarchical import plot_hierarchical_fit
from recogflow.report.hierarchical import check_hierarchical_models, report_hierarchical_models
from recogflow.report.hierarchical_findings import describe_effects
from recogflow.report.hierarchical_tables import format_hierarchical_tables
from recogflow.report.results import RunResults
from recogflow.scoring.trial_levels import Factor, tabulate_factors
from recogflow.stats.hierarchical_view import read_hierarchical_view
from recogflow.tasks import DEFAULT_TASK

# Levels that look like numbers must stay text.
LEVELS = ("01", "02")
KEY = {"factor": "dose", "level": "02", "reference": "01", "at": ""}
MEASURES = ("implied_ldi", "implied_rec", "implied_rt", "ndt")
# Each block's mean, half-width and constraint.
PARTS = {
    "implied_ldi": {
        "drift": (-0.3, 0.1, "none"),
        "head_start": (0.1, 0.05, "none"),
        "start": (0, 0, "zero"),
        "boundary": (0.002, 0.001, "window"),
        "ndt": (-0.002, 0.004, "window"),
    },
    "implied_rt": {
        "drift": (0.05, 0.1, "none"),
        "head_start": (0.01, 0.1, "none"),
        "start": (0, 0, "zero"),
        "boundary": (0.04, 0.1, "none"),
        "ndt": (0.05, 0.1, "none"),
    },
}


def create_summary(mean, half_width):
    interval = {"lower": mean - half_width, "upper": mean + half_width}
    return {"mean": mean, "sd": half_width / 2, "p_positive": 0.5} | interval


def write_model(directory, converged=True):
    fit = dict.fromkeys(TABLE_COLUMNS["fit"], 1) | {"converged": converged, "n_participants": 2}
    prediction = {"stimulus": "lure", "response": "old", "statistic": "share", "predicted": 0.4}
    rows = {
        "population": [
            {"parameter": name, "statistic": statistic, "dose": level} | create_summary(0.5, 0.1)
            for name in MEASURES
            for statistic in ("mean", "sd")
            for level in ("", *LEVELS)
        ],
        "contrasts": [
            KEY
            | {"parameter": name, "prior_sensitive": name == "implied_rt"}
            | create_summary(x, 0.1)
            for name, x in {"implied_ldi": -0.2, "implied_rt": 0.15, "ndt": 0.05}.items()
        ],
        "decomposition": [
            KEY
            | {"outcome": name, "block": block, "constraint": part[2]}
            | create_summary(*part[:2])
            for name, parts in PARTS.items()
            for block, part in parts.items()
        ],
        "estimates": [
            {"participant": participant, "parameter": name} | create_summary(value, 0.1)
            for participant, value in {"a": 0.3, "b": 0.7}.items()
            for name in MEASURES
        ],
        "predictions": [
            prediction | {"dose": level, "observed": observed, "lower": 0.3, "upper": 0.5}
            for level, observed in zip(LEVELS, (0.41, 0.6), strict=True)
        ],
    }
    rows = (rows if converged else {}) | {"fit": [fit | {"problem": "R-hat 2", "advice": "Wait."}]}
    model = {"model": "stimulus", "formula": "~ dose", "has_lapses": False, "has_deadline": True}
    tables = {
        "model": pd.DataFrame([model]),
        "factors": tabulate_factors({"dose": Factor("dose", LEVELS)}),
        "participants": pd.DataFrame({"participant": ["a", "b"], "dose": LEVELS}),
        "omitted": pd.DataFrame({"participant": ["007"], "reason": ["no value of dose"]}),
    }
    for name in TABLE_COLUMNS:
        empty = create_empty_table(build_columns(name, ["dose"]))
        tables[name] = pd.DataFrame(rows.get(name, []), columns=empty.columns)
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_table(table, directory / f"{name}.tsv", "simulated")


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    write_model(directory := tmp_path_factory.mktemp("model"))
    return read_hierarchical_view(directory, DEFAULT_TASK)


def test_findings_name_the_sources_and_set_structural_zeros_apart(view):
    ((ldi, rec, rt, parameters),) = describe_effects(view).values()
    assert ldi == (
        "Implied LDI was lower for dose 02 than for dose 01, difference = −0.20 [−0.30, −0.10]. "
        "Of this, the model attributes −0.30 [−0.40, −0.20] to drift (memory evidence). "
        "It was offset by 0.10 [0.05, 0.15] from head start (bias). "
        "Through the deadline or RT cuts only: 0.0020 [0.0010, 0.0030] from boundary and "
        "−0.002 [−0.006, 0.002] from non-decision time. "
        "Fixed at zero by the model, and so not tested: start range."
    )
    assert rec == "The model fixes the effect on implied recognition score at zero."
    assert "0.15 s [0.05, 0.25]‡. The data do not show which block it comes from." in rt
    assert parameters.endswith("none had an interval that excluded zero.")


@pytest.mark.parametrize(
    ("free_block", "expected"),
    [
        ("drift", "allows only drift (memory evidence) to produce this effect"),
        (
            "ndt",
            "only through the deadline or RT cuts, so its effect, −0.20 [−0.30, −0.10], is not",
        ),
    ],
)
def test_source_that_the_formulas_determine_is_not_a_finding(view, free_block, expected):
    parts = view.tables["decomposition"]
    parts = parts.assign(constraint=parts["constraint"].where(parts["block"] == free_block, "zero"))
    ((ldi, *_),) = describe_effects(
        replace(view, tables=view.tables | {"decomposition": parts})
    ).values()
    assert expected in ldi and "attributes" not in ldi


def test_model_without_effects_reports_its_population(view):
    tables = view.tables | {name: view.tables[name][:0] for name in ("contrasts", "decomposition")}
    (ldi, *_) = describe_effects(replace(view, tables=tables))["Population"]
    assert ldi.startswith("Implied LDI had a mean of 0.50 [0.40, 0.60]")


def test_decomposition_table_has_no_number_for_a_fixed_part(view):
    (rows,) = next(format_hierarchical_tables(view, "m")).groups.values()
    assert rows[0] == ["Total", "−0.20 [−0.30, −0.10]", "—", "0.15 [0.05, 0.25]‡"]
    assert rows[3] == ["Start range", "—", "—", "—"]
    assert rows[4][1].endswith("ᵃ") and not rows[4][3].endswith("ᵃ")


def test_figures_put_participants_in_their_cells_and_draw_no_fixed_part(view):
    plots = plot_hierarchical_fit(view)
    first, second, _ = plots["population"].figure.axes[0].lines
    assert (list(first.get_ydata()), list(second.get_ydata())) == ([0.3], [0.7])
    ldi_axes = plots["decomposition"].figure.axes[0]
    assert [bar.get_width() for bar in ldi_axes.patches] == [-0.2, -0.3, 0.1, 0.002, -0.002]
    assert [text.get_text() for text in ldi_axes.texts] == ["fixed at 0"]


def test_report_has_warnings_and_no_effects_for_a_failed_fit(tmp_path):
    write_model(tmp_path / "mst/s/hierarchical/good")
    write_model(tmp_path / "mst/s/hierarchical/bad", converged=False)
    study = {"name": "s", "trials": "t.csv", "hierarchical": [{"name": "good"}, {"name": "bad"}]}
    results = RunResults(tmp_path, [], load_config({"mst": [study]}))
    good, bad = report_hierarchical_models(results, results.parts[0])
    assert "1 of 2 response shares" in good.notes[-1] and "dose=02: 0.60 observed" in good.notes[-1]
    assert "the lapse rate was fixed at 0" in good.design
    assert not (bad.findings or bad.tables or bad.figures)
    warnings = [sentence for _, sentence in check_hierarchical_models(results)]
    assert "s, 'bad' did not converge (R-hat 2), and reports no effects. Wait." in warnings
    assert "s, 'good', no value of dose: 007." in warnings
