"""An analysis' sentences, tables and figure, from simulated trials."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ingest.frames import PROBABILITIES, load_frame, simulate_frame
from recogflow.design.level_order import apply_level_order
from recogflow.io.tables import write_table
from recogflow.papers.config import load_config
from recogflow.plotting.analysis import plot_analysis
from recogflow.plotting.distributions import plot_scores
from recogflow.plotting.views import View
from recogflow.report.analyses import collect_analyses
from recogflow.report.elements import Section
from recogflow.report.page import TEMPLATES
from recogflow.report.results import RunResults
from recogflow.stats.analysis import analyze_study
from recogflow.stats.comparisons import compare_groups
from recogflow.stats.descriptives import summarize_measures
from recogflow.stats.reliability import estimate_reliability
from recogflow.tasks import DEFAULT_TASK

# Not in alphabetical order. Only the last group discriminates lures better.
GROUPS = ["z <b>$5$", "=1+1", "_Контроль, a=b"]
PEOPLE = pd.DataFrame({"participant": [f"p{i}" for i in range(36)], "group": np.repeat(GROUPS, 12)})
PEOPLE["age"] = np.random.default_rng(0).integers(20, 80, 36)


@pytest.fixture(scope="module")
def frame():
    frames = [
        simulate_frame(1, 36, 24, PROBABILITIES | {"lure": lures})
        for lures in ([0.6, 0.3, 0.1], [0.1, 0.8, 0.1])
    ]
    frame = frames[0].where(frames[0]["participant"].isin(PEOPLE["participant"][:24]), frames[1])
    index = frame.groupby(["participant", "stimulus"]).cumcount()
    delays = np.where(frame["stimulus"] == "foil", "", np.where(index % 2, "01", "10"))
    return frame.assign(delay=delays, item=frame["stimulus"] + index.astype(str))


@pytest.fixture(scope="module")
def study(frame):
    factors = {"group": {"levels": GROUPS}, "delay": {"levels": ["10", "01"]}}
    return load_frame(frame, PEOPLE, factors=factors)


def report_analysis(directory, study, formula, outcomes=("ldi",)):
    """Write an analysis' tables, and return its report and the page of tables."""
    analysis = analyze_study(study, formula, outcomes)
    tables = {f"analyses/main/{name}": table for name, table in vars(analysis).items()}
    tables |= {"reliability": estimate_reliability(study, 1)} if formula == "~ delay" else {}
    paths = [directory / f"mst/s/{name}.tsv" for name in tables]
    paths[0].parent.mkdir(parents=True)
    for path, table in zip(paths, tables.values(), strict=True):
        write_table(table, path, "simulated")
    config = load_config({"mst": [{"name": "s", "trials": "s.csv", "source": "simulated"}]})
    results = RunResults(directory, paths, config)
    reports = collect_analyses(results, results.parts[0])
    section = Section("s", "s", [], part=results.parts[0], analyses=reports)
    return reports[0], TEMPLATES.get_template("tables.html.j2").render(sections=[section])


def extract_text(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup)).replace("−", "-")


def count_ldi(frame):
    shares = (
        frame["response"].eq("similar").groupby([frame["stimulus"], frame["participant"]]).mean()
    )
    return shares["lure"] - shares["foil"]


def test_null_sentence_has_the_paired_t_test_and_its_interval(tmp_path, study, frame):
    text = extract_text(report_analysis(tmp_path, study, "~ delay")[1])
    test = stats.ttest_rel(*(count_ldi(frame[frame["delay"] != other]) for other in ("10", "01")))
    assert test.pvalue > 0.05 and "was not statistically significant" in text
    assert re.search(r"between delay 01 \(M = .*, n = 36\) and delay 10", text)
    assert f"t(35) = {test.statistic:.2f}, p = {f'{test.pvalue:.3f}'[1:]}" in text
    bounds = re.search(r"95% CI \[(.*?), (.*?)\]", text).groups()
    assert list(map(float, bounds)) == pytest.approx(test.confidence_interval(), abs=0.005)
    assert "not counterbalanced over delay, so any effect of it holds for these items only" in text
    assert "Split-half reliability was" in text and "Note. Simulated data." in text


def test_tables_keep_labels_as_text_in_declared_order(tmp_path, study, frame):
    report, page = report_analysis(tmp_path, study, "~ group * delay + age")
    assert "<b>$" not in page and "counterbalanced over group" not in page
    rows = report.tables[1].groups["LDI"]
    assert [row[:2] for row in rows[:6]] == [[g, d] for g in GROUPS for d in ("10", "01")]
    assert len(report.findings["LDI"]) == 4
    assert all("95% CI [" in paragraph for paragraph in report.findings["LDI"])
    assert f"for {GROUPS[2]} minus {GROUPS[0]} (95% CI [0." in extract_text(page)


def test_skipped_default_analysis_gives_the_empty_cell(tmp_path, frame):
    study = load_frame(frame, PEOPLE, factors={"group": {"levels": [*GROUPS, "absent"]}})
    report, _ = report_analysis(tmp_path, study, None)
    assert not report.findings
    assert re.search("was skipped: no participant is in the cell .*absent", report.notes[0])


def list_brackets(axes):
    return {tuple(np.round(line.get_xdata(), 2)) for line in axes.lines if not line.get_clip_on()}


def test_figure_has_each_participant_and_marks_the_pairs_that_differ(study, frame):
    (axes,) = plot_analysis(analyze_study(study, "~ group", ["ldi"])).figure.axes
    assert [label.get_text() for label in axes.get_xticklabels()] == GROUPS
    expected = count_ldi(frame)[PEOPLE["participant"]].to_numpy().reshape(3, 12)
    assert np.array([line.get_ydata() for line in axes.lines[:3]]) == pytest.approx(expected)
    assert axes.lines[3].get_ydata() == pytest.approx(expected.mean(axis=1))
    assert list_brackets(axes) == {(0, 2), (1, 2)}


def test_slope_line_is_the_least_squares_line(study, frame):
    (axes,) = plot_analysis(analyze_study(study, "~ age", ["ldi"])).figure.axes
    fit = stats.linregress(PEOPLE["age"], count_ldi(frame)[PEOPLE["participant"]])
    x, y = axes.lines[-1].get_data()
    assert y == pytest.approx(fit.intercept + fit.slope * x)


def test_exploratory_tables_and_marks_follow_declared_order(frame):
    sample = PEOPLE.join(count_ldi(frame).rename("ldi"), "participant").assign(study="s")
    sample = pd.concat([sample.assign(session=name) for name in ("pre", "post")])
    levels = {"group": GROUPS, "session": ["post", "pre"]}
    sample = apply_level_order(sample, levels)
    tables = {"sample": sample, "summary": summarize_measures(sample, ["ldi"])}
    tables["group_tests"] = compare_groups(sample, ["ldi"])
    assert list(tables["summary"]["group"][:4]) == ["all", *GROUPS]
    assert list(tables["group_tests"]["session"].unique()) == levels["session"]
    view = View("s", "simulated", tables, DEFAULT_TASK).split_sessions(levels)[0]
    assert view.label == "s, session post"
    assert list_brackets(plot_scores([view]).figure.axes[0]) == {(-0.28, 0.28), (0, 0.28)}
