"""The statistics rules, from trial files to tables and figures, with synthetic LBA estimates."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy import stats

from recogflow.io.tables import write_table
from recogflow.models.lba.columns import ESTIMATE_COLUMNS, FIT_COLUMNS
from recogflow.models.lba.registry import create_model
from recogflow.tasks import OLD_SIMILAR_NEW

PAPER_MEASURES, STIMULUS_MEASURES = (
    list(create_model(name, OLD_SIMILAR_NEW).measures) for name in ("paper", "stimulus")
)
IDS = [f"{i:03}" for i in range(24)]

CONFIG = {
    "mst": [
        {
            "name": "a",
            "trials": "a.csv",
            "participants": "people.csv",
            "models": ["paper"],
            "factors": {"group": {"levels": ["older", "younger"]}},
            "analyses": [
                {
                    "name": "main",
                    "formula": "~ group",
                    "outcomes": ["ldi", f"paper_{PAPER_MEASURES[0]}"],
                }
            ],
        },
        {
            "name": "b",
            "trials": "b.csv",
            "participants": "people.csv",
            "groups": {"age_cut": 26},
            "models": ["paper"],
            "source": "simulated",
            "as_published": True,
        },
        {
            "name": "v",
            "trials": "v.csv",
            "columns": {"session": "visit"},
            "models": ["stimulus", "paper"],
        },
        {"name": "one", "trials": "one.csv", "models": []},
    ],
    "pools": [{"name": "ab", "studies": ["a", "b"]}],
    "retests": [
        {
            "name": "r",
            "first": {"study": "v", "session": "pre"},
            "second": {"study": "v", "session": "post"},
            "note": "A week passed.",
        }
    ],
    "banavar2024": {
        "studies": ["a", "b"],
        "lifespan": ["a", "b"],
        "retest": "r",
    },
}
RULE_NAMES = [
    "read_mst_study",
    "compute_score_statistics",
    "compute_parameter_statistics",
    "compute_retest_statistics",
    "build_participant_table",
    "score_cells",
    "analyze_scores",
    "plot_scores",
    "plot_parameters",
    "plot_retest",
    "plot_banavar_statistics",
    "build_banavar_score_tables",
    "build_banavar_group_tables",
]
FIGURES = [
    *(f"figures/banavar2024/figure_0{n}" for n in (8, 9)),
    "mst/one/figures/scores",
    "mst/b/lba/paper/figures/tau_differences",
    "retests/r/figures/retest",
]
TABLES = [
    "mst/a/analyses/main/contrasts",
    "mst/a/cell_scores",
    "mst/v/lba/stimulus/ldi_correlations",
    "pools/ab/lba/paper/ldi_correlations",
    *(f"mst/{study}/participants" for study in ("a", "v", "one")),
    *(f"tables/banavar2024/table_{n}" for n in (1, 6)),
]


def write_trials(path, session_keys, rng):
    """Participant i responds "similar" to i of 30 lures and to no foil, so LDI is i / 30."""
    rows = [
        (participant, session, stimulus, response, round(rng.uniform(0.5, 2), 3))
        for participant, session in session_keys
        for stimulus, response, count in (
            ("repeat", "old", 30),
            ("lure", "similar", int(participant)),
            ("lure", "old", 30 - int(participant)),
            ("foil", "new", 30),
        )
        for _ in range(count)
    ]
    table = pd.DataFrame(rows, columns=["participant", "visit", "stimulus", "response", "rt"])
    # A user's columns can have the names of the sample's columns.
    table.assign(study="x", age=1).to_csv(path, index=False)


def write_fits(directory, session_keys, parameters, failed_keys, rng):
    """The first parameter decreases with LDI, except in a failed fit. The others are random."""
    fits = pd.DataFrame(session_keys, columns=["participant", "session"])
    fits["converged"] = [key not in failed_keys for key in session_keys]
    estimates = fits.merge(pd.DataFrame({"parameter": parameters}), "cross")
    is_decreasing = (estimates["parameter"] == parameters[0]) & estimates["converged"]
    noise = rng.random(len(estimates))
    estimates["mean"] = np.where(is_decreasing, -estimates["participant"].astype(int) / 100, noise)
    for half in (1, 2):
        estimates[f"mean_half_{half}"] = estimates["mean"]
        estimates[f"ldi_half_{half}"] = estimates["participant"].astype(int) / 30
    directory.mkdir(parents=True)
    for name, table, columns in (
        ("estimates", estimates, ESTIMATE_COLUMNS),
        ("fits", fits, FIT_COLUMNS),
    ):
        table = table.reindex(columns=table.columns.union(list(columns)), fill_value=0)
        write_table(table, directory / f"{name}.tsv")


@pytest.fixture(scope="module")
def results(tmp_path_factory, run_workflow):
    directory = tmp_path_factory.mktemp("stats")
    rng = np.random.default_rng(1)
    session_keys = {
        "a": [(participant, "") for participant in IDS],
        "b": [(participant, "") for participant in IDS[:12]],
        "v": [(p, s) for p in IDS[1:7] for s in ("pre", "post") if (p, s) != ("006", "post")],
        "one": [("009", "")],
    }
    for study, keys in session_keys.items():
        write_trials(directory / f"{study}.csv", keys, rng)
    pd.DataFrame(
        {
            "participant": IDS,
            "group": ["older"] * 12 + ["younger"] * 12,
            "age": range(20, 44),
            "site": "007",
            "ldi": -0.5,
        }
    ).to_csv(directory / "people.csv", index=False)
    for study, model, parameters, failed_keys in (
        ("a", "paper", PAPER_MEASURES, [("023", "")]),
        ("b", "paper", PAPER_MEASURES, []),
        ("v", "paper", PAPER_MEASURES, [("005", "pre")]),
        (
            "v",
            "stimulus",
            STIMULUS_MEASURES,
            [key for key in session_keys["v"] if key[1] == "post"],
        ),
    ):
        write_fits(
            directory / f"results/mst/{study}/lba/{model}",
            session_keys[study],
            parameters,
            failed_keys,
            rng,
        )
    targets = [*(f"results/{f}.png" for f in FIGURES), *(f"results/{t}.tsv" for t in TABLES)]
    run_workflow(directory, CONFIG, *targets, "--cores", "1", "--allowed-rules", *RULE_NAMES)
    return directory / "results"


def read_result(results, name, *index):
    dtypes = dict.fromkeys(["participant", "site"], str)
    table = pd.read_csv(results / f"{name}.tsv", sep="\t", dtype=dtypes)
    return table.set_index(list(index)).sort_index() if index else table


def test_unconverged_fit_is_excluded_only_from_parameter_statistics(results):
    taus = read_result(results, "mst/a/lba/paper/ldi_correlations", "group", "parameter")
    assert taus.loc[("all", "drift_old"), ["n", "tau"]].tolist() == pytest.approx([23, -1])
    assert taus.loc["younger", "n"].eq(11).all()
    scores = read_result(results, "mst/a/statistics/summary", "group", "measure")
    assert scores.loc[("all", "ldi"), ["n", "median"]].tolist() == pytest.approx([24, 11.5 / 30])


def test_declared_analysis_contrasts_scores_and_converged_parameters(results):
    contrasts = read_result(results, "mst/a/analyses/main/contrasts", "outcome")
    assert contrasts[["level", "reference"]].to_numpy().tolist() == [["younger", "older"]] * 2
    assert contrasts["estimate"]["ldi"] == pytest.approx(12 / 30)
    fits = read_result(results, "mst/a/lba/paper/fits", "participant")
    ids = fits.index[fits["converged"]].astype(int).to_numpy()
    expected = (ids[ids < 12].mean() - ids[ids >= 12].mean()) / 100
    assert contrasts["estimate"].iloc[1] == pytest.approx(expected)
    assert contrasts["n"].tolist() == [24, len(ids)]


def test_holm_family_is_the_parameters_of_one_group(results):
    taus = read_result(results, "mst/a/lba/paper/ldi_correlations", "group", "parameter")
    for group in ("all", "younger", "older"):
        row = taus.loc[group, "drift_old"]
        assert row["p_holm"] / row["p"] == pytest.approx(len(PAPER_MEASURES))


def test_pool_distinguishes_equal_ids_across_studies(results):
    taus = read_result(results, "pools/ab/lba/paper/ldi_correlations", "group", "parameter")
    means = read_result(results, "pools/ab/lba/paper/statistics/sample").dropna(subset="ndt")
    assert taus.loc["all", "n"].eq(23 + 12).all()
    assert means["ndt"].is_unique
    assert taus.at[("all", "ndt"), "tau"] == pytest.approx(
        stats.kendalltau(means.ldi, means.ndt)[0]
    )
    assert taus["source"].eq("simulated").all()


def test_only_a_sample_whose_studies_are_all_as_published_is_tested_on_the_same_trials(results):
    for sample, expected in (("mst/a", False), ("mst/b", True), ("pools/ab", False)):
        for name in ("ldi_correlations", "statistics/tau_differences"):
            table = read_result(results, f"{sample}/lba/paper/{name}")
            assert table["as_published"].eq(expected).all()
            assert table["method"].ne("crossed halves").eq(expected).all()
    assert read_result(results, "tables/banavar2024/table_6", "study")["as_published"]["b"].all()
    assert b"as published for b" in (results / "figures/banavar2024/figure_08.png").read_bytes()


def test_groups_come_from_a_column_or_an_age_cut(results):
    by_column = read_result(results, "mst/a/statistics/group_tests", "measure").loc["ldi"]
    assert by_column[["group_x", "w_x", "w_y"]].tolist() == ["older", 0, 144]
    by_age = read_result(results, "mst/b/statistics/group_tests", "measure").loc["ldi"]
    assert by_age[["group_x", "n_x", "n_y", "w_x"]].tolist() == ["younger", 6, 6, 0]


def test_retest_lists_and_excludes_unpaired_participants(results):
    left_out = read_result(results, "retests/r/lba/paper/left_out")
    assert left_out[["participant", "visit", "reason"]].to_numpy().tolist() == [
        ["005", "first", "no converged fit"],
        ["006", "second", "absent or excluded"],
    ]
    retest = read_result(results, "retests/r/lba/paper/retest", "measure")
    assert retest.loc[["ldi", "ndt"], "n"].tolist() == [5, 4]
    assert retest.loc["ldi", ["tau", "icc_agreement"]].tolist() == pytest.approx([1, 1])
    assert b"A week passed." in (results / "figures/banavar2024/figure_09.png").read_bytes()


def test_session_without_converged_fits_has_notes(results):
    for name, column in (("ldi_correlations", "tau"), ("statistics/tau_differences", "lower")):
        rows = read_result(results, f"mst/v/lba/stimulus/{name}", "session").loc["post"]
        assert rows[column].isna().all()
        assert rows["note"].str.contains("fewer than").all()


def test_participant_table_keeps_covariates_and_omits_unconverged_estimates(results):
    participants = read_result(results, "mst/a/participants", "participant")
    assert participants.index.tolist() == IDS
    assert participants.loc["003", ["site", "ldi_given", "age"]].tolist() == ["007", -0.5, 23]
    assert participants.loc["003", ["ldi", "paper_drift_old"]].tolist() == pytest.approx(
        [0.1, -0.03]
    )
    assert participants["paper_converged"].tolist() == [1] * 23 + [0]
    assert participants.loc["023", [f"paper_{name}" for name in PAPER_MEASURES]].isna().all()
    assert participants["flag_many_misses"].eq(0).all()


def test_participant_table_has_one_row_per_participant(results):
    participants = read_result(results, "mst/v/participants", "participant")
    assert participants["ldi.pre"].tolist() == pytest.approx(np.arange(1, 7) / 30)
    assert participants["ldi.post"].isna().tolist() == [False] * 5 + [True]
    assert participants["stimulus_implied_ldi.pre"].notna().all()
    assert participants["stimulus_implied_ldi.post"].isna().all()
    assert read_result(results, "mst/one/participants")["rec"].tolist() == [1]


def test_paper_tables_state_the_source_of_each_row(results):
    overview = read_result(results, "tables/banavar2024/table_1")
    assert overview[["n", "trials", "source"]].to_numpy().tolist() == [
        [24, 90, "real"],
        [12, 90, "simulated"],
    ]
    accuracy = read_result(results, "tables/banavar2024/table_2", "study").loc["a"]
    assert accuracy["accuracy_lure_iqr"] == pytest.approx(11.5 / 30)
    assert accuracy["repeat_vs_lure_v"] == 24 * 25 / 2
    assert accuracy["note"] == "repeat_vs_foil: every difference is zero"
    older = read_result(results, "tables/banavar2024/table_7")
    assert older[["study", "group", "n", "source"]].drop_duplicates().to_numpy().tolist() == [
        ["a", "older", 12, "real"],
        ["b", "older", 6, "simulated"],
    ]


def test_mixed_source_figure_states_the_source_of_each_sample(results):
    plotted = read_result(results, "figures/banavar2024/figure_08")
    counts = plotted[plotted["measure"] == "ndt"].value_counts(["sample", "source"])
    assert counts.to_dict() == {("a", "real"): 23, ("b", "simulated"): 12}
    assert b"Simulated data: b." in (results / "figures/banavar2024/figure_08.png").read_bytes()


@pytest.mark.parametrize("name", FIGURES)
def test_figures_have_a_png_a_pdf_and_a_table(results, name):
    assert imread(results / f"{name}.png").std() > 0.02
    assert (results / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert len(read_result(results, name))


def test_experiment_6_reproduces_the_printed_rank_sums(real_data, run_workflow, tmp_path):
    study = {
        "name": "e6",
        "trials": str(real_data / "wahlheim2022/mst_fmri_test.csv"),
        "participants": str(real_data / "wahlheim2022/participants.csv"),
        "columns": {"participant": "Subject", "stimulus": "ItemType"}
        | {"response": "TestObj.RESP", "rt": "TestObj.RT"},
        "stimuli": {"repeat": ["Repeated"], "lure": ["Lure"], "foil": ["Foil"]},
        "responses": {"old": ["v"], "similar": ["b"], "new": ["n"]},
        "rt_unit": "ms",
        "deadline": 2.0,
    }
    run_workflow(tmp_path, {"mst": [study]}, "results/mst/e6/statistics/summary.tsv")
    tests = read_result(tmp_path / "results", "mst/e6/statistics/group_tests", "measure")
    # The paper prints 693.5 for LDI, because floating-point error broke one tie (0.5).
    assert (tests.at["ldi", "w_x"], tests.at["rt", "w_y"]) == (694.0, 779.5)
    ages = read_result(tmp_path / "results", "mst/e6/statistics/summary", "measure", "group").loc[
        "age"
    ]
    assert ages.loc["younger", ["n", "median", "iqr"]].tolist() == [34, 21, 3]
    assert ages.loc["older", ["n", "median", "iqr"]].tolist() == [28, 69.5, 8.5]
