"""Groups, sessions and descriptive tables, and samples that are too small or constant."""

import numpy as np
import pandas as pd
import pytest

from recogflow.config.statistics import GroupConfig
from recogflow.errors import InputError
from recogflow.io.mst.columns import get_behaviour_columns, get_quality_columns
from recogflow.io.tables import create_empty_table, write_table
from recogflow.models.lba.registry import create_model
from recogflow.papers.banavar2024.tables import Study, compare_study_ldis
from recogflow.plotting.statistics import PLOT_FUNCTIONS
from recogflow.plotting.views import View
from recogflow.scoring.groups import assign_groups
from recogflow.stats import retest
from recogflow.stats.columns import SAMPLE_COLUMNS
from recogflow.stats.comparisons import compare_groups, compare_scores
from recogflow.stats.correlations import (
    compare_accumulator_taus,
    compare_group_taus,
    correlate_measures,
    correlate_with_score,
)
from recogflow.stats.descriptives import bin_choices_by_rt, summarize_measures
from recogflow.stats.sample import check_sessions, read_study, select_visit
from recogflow.tasks import OLD_SIMILAR_NEW as TASK
from recogflow.tasks import CorrectedRate, TaskSpec

MODEL = create_model("paper", TASK)
PARAMETERS = ["drift_old", "start_old"]


def create_sample(n, **overrides):
    rng = np.random.default_rng(n)
    values = {name: rng.normal(size=n) for name in ("age", "ldi", *PARAMETERS)}
    ids = {"study": "s", "participant": [f"{i:03}" for i in range(n)], "session": ""}
    table = pd.DataFrame(ids | {"group": np.resize(["x", "y"], n)} | values | overrides)
    halves = {
        f"{name}_half_{half}": table[name] for name in ("ldi", *PARAMETERS) for half in (1, 2)
    }
    return table.assign(**halves).astype(SAMPLE_COLUMNS)


def create_visit(study, session=None):
    return {"study": study, "session": session}


def test_age_cut_is_older_and_missing_age_has_no_group():
    participants = pd.DataFrame({"age": [49.9, 50, np.nan]})
    groups = assign_groups(participants, GroupConfig(age_cut=50), "s")
    assert groups.tolist() == ["younger", "older", ""]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, ["all (group)", "NA", ""]),
        ({"column": "dose"}, ["1", "2", ""]),
        ({"column": "site"}, ["01", "1", ""]),
    ],
)
def test_group_column_keeps_distinct_labels(tmp_path, keys, expected):
    participants = pd.DataFrame({"participant": list("abc"), "excluded": "", "age": np.nan}).assign(
        group=["all", "NA", ""], Dose=[1, 2, np.nan], site=["01", "1", ""]
    )
    paths = [tmp_path / f"{name}.tsv" for name in ("sample", "behaviour", "quality")]
    write_table(participants, paths[0])
    write_table(create_empty_table(get_behaviour_columns(TASK)), paths[1])
    write_table(create_empty_table(get_quality_columns(TASK)), paths[2])
    assert read_study("s", TASK, GroupConfig(**keys), *paths).groups.tolist() == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"age_cut": 50}, "no participant has one"),
        ({"column": "dx"}, "lacks. The columns are age, iq"),
        ({"column": "iq"}, "60 groups"),
    ],
)
def test_invalid_grouping_is_an_input_error(keys, message):
    with pytest.raises(InputError, match=message):
        assign_groups(pd.DataFrame({"age": np.nan, "iq": range(60)}), GroupConfig(**keys), "s")


def test_ambiguous_or_unknown_session_is_an_input_error():
    single_session, two_sessions = create_sample(4), create_sample(4, session=["pre", "post"] * 2)
    with pytest.raises(InputError, match="a has no named sessions; b has the sessions pre"):
        check_sessions(
            [single_session, two_sessions], [create_visit("a"), create_visit("b")], "Pool p"
        )
    with pytest.raises(InputError, match="Choose one"):
        select_visit(two_sessions, create_visit("b"), "Retest r")
    with pytest.raises(InputError, match="session 'Pre'"):
        select_visit(two_sessions, create_visit("b", "Pre"), "Retest r")
    assert select_visit(two_sessions, create_visit("b", "pre"), "Retest r").index.tolist() == [
        "000",
        "002",
    ]


def test_pair_visits_matches_ids_and_subtracts_the_second_visit():
    first = pd.DataFrame({"ldi": [0.5, 0.75, 0.1]}, index=["a", "b", "c"])
    second = pd.DataFrame({"ldi": [0.2, 0.25, 0.5]}, index=["d", "b", "a"])
    pairs = retest.pair_visits(first, second, ["ldi"])
    assert pairs[["participant", "difference"]].to_numpy().tolist() == [["a", 0], ["b", 0.5]]


def test_study_ldi_test_is_paired_only_for_a_retest():
    scores = {"a": create_sample(6), "b": create_sample(6).eval("ldi = ldi - 1 - age / 100")[::-1]}
    studies = [Study(n, n, "", "real", t, None, None) for n, t in scores.items()]
    paired = compare_study_ldis(studies, [["b", "a"]]).iloc[0]
    assert paired[["test", "statistic", "p"]].tolist() == ["signed-rank", 21, 2 / 2**6]
    assert compare_study_ldis(studies, [["a", "a"]])["test"].tolist() == ["rank-sum"]


def test_choice_by_rt_counts_each_kept_trial_once():
    rows = [(1, "old", ""), (1, "new", ""), (3, "similar", ""), (2**15, "new", ""), (9, "old", "x")]
    trials = pd.DataFrame(rows, columns=["rt", "response", "excluded"]).assign(session="")
    table = bin_choices_by_rt(trials, TASK)
    assert table["lower"].unique() == pytest.approx(2.0 ** np.arange(15))
    assert table.query("n > 0")[["bin", "response", "share"]].to_numpy().tolist() == [
        [1, "old", 0.5],
        [1, "new", 0.5],
        [2, "similar", 1],
        [15, "new", 1],
    ]
    assert table["share"].isna().sum() == 12 * 3
    assert table["median_rt"].eq(2).all()


def test_bootstrap_is_independent_of_row_order():
    sample = create_sample(24)
    ordered, reverse_ordered = (
        compare_accumulator_taus(t, MODEL, 1)[0] for t in (sample, sample[::-1])
    )
    pd.testing.assert_frame_equal(ordered, reverse_ordered)
    assert ordered["lower"].notna().all()


def test_missing_parameter_values_do_not_reduce_other_samples():
    sample = create_sample(24, start_old=[np.nan] * 4 + list(range(20)))
    table = compare_group_taus(sample, "ldi", PARAMETERS, 1)
    assert table.query("against == 'ldi'")["n_x"].tolist() == [12, 10]


@pytest.mark.parametrize(
    "sample",
    [
        create_sample(0),
        create_sample(2),
        create_sample(24, ldi=0.0),
        create_sample(24, drift_old=np.nan, start_old=np.nan),
    ],
    ids=["empty", "two participants", "constant LDI", "no converged fit"],
)
@pytest.mark.filterwarnings("error")
def test_empty_results_have_a_note_and_are_plotted(sample):
    differences, histograms = compare_accumulator_taus(sample, MODEL, 1)
    visits = [sample.set_index("participant")] * 2
    pairs = retest.pair_visits(*visits, ["ldi", *PARAMETERS])
    results = {
        "summary": (summarize_measures(sample, PARAMETERS), "sd"),
        "group_tests": (compare_groups(sample, PARAMETERS), "p_holm"),
        "ldi_correlations": (correlate_with_score(sample, "ldi", PARAMETERS), "p_holm"),
        "tau_differences": (differences, "lower"),
        "between": (compare_group_taus(sample, "ldi", PARAMETERS, 1), "p_holm"),
        "retest": (retest.compute_stability(pairs, ["ldi", *PARAMETERS]), "icc_agreement_lower"),
    }
    for table, column in results.values():
        assert table[column].isna().tolist() == table["note"].ne("").tolist()

    tables = {name: table for name, (table, _) in results.items()}
    tables |= {"sample": sample, "tau_histograms": histograms, "pairs": pairs}
    tables["left_out"] = retest.find_unpaired_participants(*visits, PARAMETERS)
    tables = {name: table.assign(source="real") for name, table in tables.items()}
    for name in ("estimates", "ldi_correlations", "tau_differences", "retest"):
        plot = PLOT_FUNCTIONS[name]([View("s", "real", tables, TASK, MODEL)])
        assert plot.figure.axes
        assert plot.numbers["source"].eq("real").all()


@pytest.mark.parametrize("order", [["pre", "post"], ["2", "10"], ["test", "retest"]])
def test_tables_and_views_order_sessions_chronologically(order):
    sample = create_sample(8, session=order[::-1] * 4)
    table = correlate_measures(sample, "ldi", PARAMETERS)
    assert table["session"].unique().tolist() == order
    views = View("s", "real", {"sample": sample}, TASK).split_sessions({})
    assert [view.label for view in views] == [f"s, session {name}" for name in order]


def test_statistics_and_figures_take_their_names_from_the_task():
    score = CorrectedRate("pr", "Pr", response="old", stimulus="repeat", baseline="foil")
    task = TaskSpec("two_choice", ("old", "new"), {"repeat": "old", "foil": "new"}, (score,), "pr")
    rng = np.random.default_rng(1)
    sample = create_sample(12, **{name: rng.random(12) for name in task.scores}).drop(columns="ldi")
    assert compare_scores(sample, task)[["measure_x", "measure_y"]].to_numpy().tolist() == [
        ["accuracy_repeat", "accuracy_foil"],
        ["rt_old", "rt_new"],
        ["share_old", "share_new"],
    ]
    model = create_model("paper", task)
    differences, histograms = compare_accumulator_taus(sample, model, 1)
    tables = {"tau_differences": differences, "tau_histograms": histograms}
    plot = PLOT_FUNCTIONS["tau_differences"]([View("s", "real", tables, task, model)])
    assert plot.title == "Does Pr follow the drift or the start bound?"
    titles = [axes.get_title() for axes in plot.figure.axes]
    assert titles == ["“old” accumulator", "“new” accumulator"]
