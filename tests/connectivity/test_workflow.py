"""One run of the workflow, with a study for each kind of input."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import io, stats

from connectivity import fmriprep_fixture
from recogflow.connectivity import columns
from recogflow.dag.connectivity import ConnectivityStage
from recogflow.dag.run import RunPlan
from recogflow.io.tables import read_table, write_table
from recogflow.papers.config import load_config

IDS = ["007", "NA", "a b", "é", "=1", *(f"p{i}" for i in range(7))]
TRUE_R = {"007": 0.7, "NA": -0.4}
# The stimulus-sensitive model's names. Its estimates are random numbers, so that no fit is needed.
PARAMETERS = [
    *("drift_repeat_old", "drift_lure_similar", "drift_foil_new", "drift_lure_old"),
    *("head_start_old", "head_start_similar", "head_start_new", "start_old"),
]
RULES = """read_mst_study simulate_matrices check_bold extract_timeseries stack_matrices
    join_participants relate_edges_to_scores relate_edges_to_parameters plot_edges_and_scores
    plot_banavar_edges build_banavar_edge_table""".split()  # noqa: SIM905
# A column of the participants file, and one of quality.tsv.
MEASURES = ["age", "n_shown"]
PLANTED_REGIONS = ["HIP-body-lh", "HIP-body-rh"]


def write_behaviour(directory, rng):
    session_keys = pd.MultiIndex.from_product(
        [IDS, ["pre", "post"]], names=["participant", "session"]
    )
    trials = session_keys.repeat(60).to_frame(index=False)
    trials["stimulus"] = np.resize(["repeat", "lure", "foil"], len(trials))
    trials["response"] = rng.choice(["old", "similar", "new"], len(trials))
    trials["rt"] = rng.uniform(0.5, 2, len(trials)).round(2)
    trials.to_csv(directory / "two.csv", index=False)
    trials[trials.pop("session") == "pre"].to_csv(directory / "one.csv", index=False)
    participants = {
        "participant": IDS,
        "age": rng.integers(20, 80, 12),
        "site": ["01", "02", "10"] * 4,
    }
    pd.DataFrame(participants).to_csv(directory / "participants.csv", index=False)

    estimates = session_keys.repeat(len(PARAMETERS)).to_frame(index=False)
    estimates["parameter"] = PARAMETERS * len(session_keys)
    for name in ("mean", "sd", "lower", "upper", "rhat", "ess_bulk", "ess_tail"):
        estimates[name] = rng.random(len(estimates))
    estimates["converged"] = (estimates["participant"] != "p0") | (estimates["session"] != "pre")
    return estimates


@pytest.fixture(scope="module")
def results(tmp_path_factory, run_workflow):
    directory, rng = tmp_path_factory.mktemp("connectivity"), np.random.default_rng(1)
    estimates = write_behaviour(directory, rng)
    (fit_directory := directory / "results/mst/tables/lba/stimulus").mkdir(parents=True)
    write_table(estimates, fit_directory / "estimates.tsv")

    z = rng.normal(0.3, 0.2, (13, 4, 4))
    z += z.transpose(0, 2, 1)
    for name, matrix in zip([*IDS[:-1], "unmatched"], z, strict=False):
        table = pd.DataFrame(np.where(np.eye(4), 1, np.tanh(matrix)), [*"ABCD"], [*"ABCD"])
        table = table.iloc[rng.permutation(4), :] if name != "p1" else table.iloc[:3, :3]
        table.to_csv(directory / f"matrix_{name}.csv")
    names = np.array([*"ABCD"], object)
    io.savemat(directory / "conn.mat", {"Z": z.T, "names": names, "names2": names})
    pd.DataFrame({"subject": range(1, 13), "participant": IDS}).to_csv(directory / "subjects.csv")
    np.save(directory / "results/z.npy", z)

    for seed, (name, run) in enumerate([("007", 1), ("007", 2), ("NA", 1)]):
        fmriprep_fixture.write_run(directory, f"sub-{name}_task-rest_run-{run}", TRUE_R[name], seed)

    def create_study(name, connectivity, **study_keys):
        base = {"name": name, "trials": "one.csv", "participants": "participants.csv", "models": []}
        return base | {"connectivity": connectivity} | study_keys

    matrices = {"files": "matrix_{participant}.csv", "covariates": ["site"], "measures": MEASURES}
    bold = {
        "kind": "bold",
        "files": "sub-{participant}_task-rest_run-{run}_space-MNI_desc-preproc_bold.nii.gz",
        "atlases": fmriprep_fixture.write_atlases(directory),
        "confounds": {"motion": "basic"},
        "measures": ["mean_fd"],
    }
    simulated = {"regions": "hippocampus", "planted": [{"regions": PLANTED_REGIONS, "r": 0.99}]}
    config = {
        "mst": [
            create_study("tables", matrices, trials="two.csv", models=["stimulus"]),
            create_study("conn", {"kind": "conn", "files": "conn.mat", "subjects": "subjects.csv"}),
            create_study("bold", bold),
            create_study("simulated_edges", {"simulate": simulated, "networks": ["hippocampus"]}),
        ],
        "banavar2024": {
            "model": "stimulus",
            "connectivity": {"study": "tables", "correlations": "all", "differences": "all"},
        },
    }
    targets = [
        "mst/conn/connectivity/matrices.npz",
        "mst/bold/connectivity/people.tsv",
        "mst/bold/connectivity/runs.tsv",
        "mst/simulated_edges/connectivity/hippocampus/figures/correlations.png",
        "figures/banavar2024/figure_16.png",
        "tables/banavar2024/table_8.tsv",
    ]
    targets = [f"results/{target}" for target in targets]
    run_workflow(directory, config, *targets, "--cores", "1", "--allowed-rules", *RULES)
    return directory / "results"


def test_bold_correlations_are_recovered_despite_motion(results):
    with np.load(results / "mst/bold/connectivity/matrices.npz") as stack:
        for name, z in zip(stack["participant"], stack["z"], strict=True):
            r = pd.DataFrame(np.tanh(z), stack["regions"], stack["regions"])
            actual = [r.at["front", "back"], r.at["front", "deep"], r.at["back", "deep"]]
            assert actual == pytest.approx([TRUE_R[name], 0, 0], abs=0.06)
            assert r[["constant", "outside"]].isna().all(axis=None)
    runs = read_table(results / "mst/bold/connectivity/runs.tsv", {})
    assert (
        runs[["repetition_time", "volumes_kept", "confounds"]].values.tolist() == [[2, 294, 8]] * 3
    )
    scans = read_table(results / "mst/bold/connectivity/scans.tsv", {})
    assert scans["volumes"].tolist() == [2 * 294, 294]
    participants = read_table(results / "mst/bold/connectivity/people.tsv", columns.JOINED_COLUMNS)
    assert participants["measure: mean_fd"].dropna().tolist() == pytest.approx([39.4 / 299] * 2)


def test_conn_stack_equals_the_input_matrices(results):
    with np.load(results / "mst/conn/connectivity/matrices.npz") as stack:
        assert stack["participant"][:12].tolist() == IDS
        np.testing.assert_allclose(stack["z"][:, 0, 1:], np.load(results / "z.npy")[:, 0, 1:])


def test_unmatched_participants_and_scans_are_listed(results):
    participants = read_table(
        results / "mst/tables/connectivity/people.tsv", columns.JOINED_COLUMNS
    )
    left_out = (
        participants[participants["left_out"] != ""].groupby("left_out")["participant"].agg(list)
    )
    assert left_out.to_dict() == {"no scan": ["p6", "p6"], "no behaviour": ["unmatched"]}


def test_correlations_join_by_id_session_and_region(results):
    study_directory = results / "mst/tables"
    path = study_directory / "lba/stimulus/connectivity/all/correlations.tsv"
    table = read_table(path, columns.CORRELATION_COLUMNS)
    table = table.set_index(["session", "measure", "region_a", "region_b"]).sort_index()
    behaviour = read_table(study_directory / "behaviour.tsv", {"participant": str})
    ldi = behaviour.set_index(["session", "participant"])["ldi"]
    for session in ("pre", "post"):
        expected = pd.DataFrame({"edge": np.load(results / "z.npy")[:11, 0, 1]})
        expected["ldi"] = ldi[session][IDS[:11]].to_numpy()
        within_site = expected - expected.groupby(np.arange(11) % 3).transform("mean")
        row = table.loc[session, "ldi", "A", "B"]
        assert (row["n"], row["df"], row["source"]) == (11, 7, "real")
        assert row["r"] == pytest.approx(within_site.corr().iat[0, 1])
        assert row["tau"] == pytest.approx(
            stats.kendalltau(expected["edge"], expected["ldi"]).statistic
        )
    # p1 lacks region D, and p0's first fit did not converge.
    n = table["n"].xs(("A", "D"), level=[2, 3])
    assert (n["pre", "ldi"], n["pre", "start_old"], n["post", "start_old"]) == (10, 9, 10)
    edge_table = read_table(results / "tables/banavar2024/table_8.tsv", {})
    assert sorted(edge_table["tau"]) == sorted(table["tau"][table["p_tau"] < 0.05])


def test_figure_16_uses_the_old_drift_of_the_configured_model(results):
    plotted = read_table(results / "figures/banavar2024/figure_16.tsv", {})
    assert set(plotted["measure_x"]) == {"drift_repeat_old"} and len(plotted) == 2 * 2 * 6


def test_reversed_parameters_are_specific_to_each_model(results):
    path = results / "mst/tables/lba/stimulus/connectivity/all/differences.tsv"
    table = read_table(path, columns.DIFFERENCE_COLUMNS)
    assert set(table["flipped"]) == {"", "head_start_old"}
    assert table["session"].unique().tolist() == ["pre", "post"]

    keys = {"files": "{participant}.tsv", "against_ldi": {"stimulus": []}}
    config = {"mst": [{"name": "a", "trials": "t.csv", "connectivity": keys}]}
    (study,) = load_config(config).dump_keys()["mst"]
    assert study["connectivity"]["against_ldi"] == {
        "paper": ["drift_old", "start_old"],
        "stimulus": [],
        "stimulus_bins": ["head_start_old"],
    }


def test_quality_column_can_be_a_measure(results):
    participants = read_table(
        results / "mst/tables/connectivity/people.tsv", columns.JOINED_COLUMNS
    )
    assert set(participants["measure: n_shown"].dropna()) == {60}


def test_simulated_matrices_set_the_source_and_the_planted_edge_is_significant(results):
    assert len(list((results / "simulated/connectivity/simulated_edges").glob("*.tsv"))) == len(IDS)
    directory = results / "mst/simulated_edges/connectivity"
    for path in set(directory.rglob("*.tsv")) - {directory / "inputs.tsv"}:
        assert set(read_table(path, {})["source"]) == {"simulated"}
    table = read_table(directory / "hippocampus/correlations.tsv", columns.CORRELATION_COLUMNS)
    assert table.loc[table["p_fwe"] < 0.05, ["region_a", "region_b"]].values.tolist() == [
        PLANTED_REGIONS
    ]


def test_inconsistent_keys_stop_the_run(tmp_path, run_workflow):
    connectivity = {"kind": "bold", "files": "a.nii", "low_pass": 0.001}
    config = {"mst": [{"name": "a", "trials": "t.csv", "connectivity": connectivity}]}
    process = run_workflow(tmp_path, config, "-n", check=False)
    assert process.returncode and "Traceback" not in process.stdout
    assert all(key in process.stdout for key in ("`atlases`", "{participant}", "`low_pass`"))


def test_bold_params_depend_only_on_the_cleaning_keys(tmp_path):
    fmriprep_fixture.write_run(tmp_path, "sub-01_task-rest", 0.5, 1)
    files = f"{tmp_path}/sub-{{participant}}_task-rest_space-MNI_desc-preproc_bold.nii.gz"
    atlases = fmriprep_fixture.write_atlases(tmp_path)

    def get_bold_param(**keys):
        connectivity = keys | {"kind": "bold", "files": files, "atlases": atlases}
        study = {"name": "a", "trials": "t.csv", "connectivity": connectivity}
        stage = ConnectivityStage(RunPlan(load_config({"mst": [study]})))
        # Snakemake compares params by their repr.
        return repr(stage.declare_params("bold")["bold"](SimpleNamespace(study="a")))

    default = get_bold_param()
    assert get_bold_param(permutations=0, min_volumes=50, high_pass=0.008) == default
    assert get_bold_param(high_pass=None) != default
