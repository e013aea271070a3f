"""The LBA's rules on a tiny simulated study."""

import pandas as pd
import pytest

STUDY = {"name": "s", "simulate": {"like": "e6", "people": 4}, "deadline": 2.0}
SMALL_EVIDENCE = {
    "recovery": {"designs": ["oMST"], "sets": 1, "people": 3},
    "calibration": {"people": 3},
    "reliability": {"splits": 1, "fractions": [1]},
}
FIT_DIRECTORY = "results/mst/s/lba/stimulus"


def read_tsv(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture(scope="module")
def working_directory(run_workflow, tmp_path_factory):
    working_directory = tmp_path_factory.mktemp("evidence")
    config = {"mst": [STUDY | {"models": ["stimulus"]}], "lba": SMALL_EVIDENCE}
    run_workflow(
        working_directory,
        config,
        "priors",
        "recovery",
        "calibration",
        "reliability",
        "--cores",
        "2",
    )
    return working_directory


def test_every_kind_of_evidence_covers_every_measure(working_directory):
    measures = set(read_tsv(working_directory / FIT_DIRECTORY / "estimates.tsv")["parameter"])
    assert {"implied_ldi", "lure_discrimination", "recognition", "ndt"} <= measures
    evidence = working_directory / FIT_DIRECTORY / "evidence"
    calibration_measures = measures.copy()
    measures.remove("lapse")  # Neither the oMST design nor the halves have misses.
    assert set(read_tsv(evidence / "recovery.tsv")["parameter"]) == measures | {"ldi"}
    assert set(read_tsv(evidence / "reliability.tsv")["measure"]) == measures | {"ldi", "rec"}
    calibration = read_tsv(working_directory / "results/calibration/stimulus/calibration.tsv")
    assert set(calibration["parameter"]) == calibration_measures
    assert set(calibration["source"]) == {"simulated"}
    assert read_tsv(evidence / "priors.tsv")["share_covered"].min() > 0.5


def test_released_columns_keep_their_positions(working_directory):
    estimates = read_tsv(working_directory / FIT_DIRECTORY / "estimates.tsv")
    assert list(estimates)[10:12] == ["converged", "contraction"]
    fits = read_tsv(working_directory / FIT_DIRECTORY / "fits.tsv")
    assert list(fits)[10:13] == ["draws", "attempts", "n_draws"]


def test_fits_are_independent_of_cores_batches_and_other_participants(
    working_directory, run_workflow, tmp_path
):
    subset_study = STUDY | {"models": ["stimulus"], "exclude_ids": ["s002", "s003"]}
    config = {"mst": [subset_study], "lba": {"batch_size": 1}}
    run_workflow(tmp_path, config, f"{FIT_DIRECTORY}/fits.tsv", "--cores", "1")
    for name in ("estimates", "fits", "loo"):
        actual, full = (
            read_tsv(directory / FIT_DIRECTORY / f"{name}.tsv").drop(
                columns=["cpu_seconds", "loo_seconds", "half_seconds", "draws"], errors="ignore"
            )
            for directory in (tmp_path, working_directory)
        )
        expected = full[full["participant"].isin(["s001", "s004"])].reset_index(drop=True)
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_run_with_failed_fits_finishes_and_lists_them(run_workflow, tmp_path):
    config = {"mst": [STUDY], "lba": {"sampling": {"draws": 20, "max_attempts": 1}}}
    process = run_workflow(tmp_path, config)
    assert not read_tsv(tmp_path / FIT_DIRECTORY / "fits.tsv")["converged"].any()
    closing_lines = process.stdout[process.stdout.index("Not converged") :]
    assert all(name in closing_lines for name in ("s001", "s004", "paper", "stimulus"))
    participants = read_tsv(tmp_path / "results/mst/s/participants.tsv")
    assert participants["ldi"].count() == 4
    names = list(participants)
    assert names[names.index("share_new") + 1] == "n_shown"
    assert names[names.index("stimulus_ndt") + 1] == "stimulus_implied_ldi"
    ndt_columns = participants.filter(like="ndt")
    assert ndt_columns.shape[1] and ndt_columns.isna().all(axis=None)


def test_milliseconds_taken_as_seconds_stop_the_run_before_sampling(run_workflow, tmp_path):
    rows = [
        f"a,{s},{r},{700 + i}"
        for i in range(9)
        for s, r in [("repeat", "old"), ("lure", "similar"), ("foil", "new")]
    ]
    (tmp_path / "t.csv").write_text("\n".join(["participant,stimulus,response,rt", *rows]) + "\n")
    process = run_workflow(tmp_path, {"mst": [{"name": "s", "trials": "t.csv"}]}, check=False)
    assert process.returncode and "rt_unit" in process.stdout and "Traceback" not in process.stdout
    assert not list(tmp_path.rglob("*.nc"))
