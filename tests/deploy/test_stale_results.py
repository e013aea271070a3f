"""Content decides what is recomputed, and results that have left the config are moved aside."""

import hashlib
import os
import shutil

import pandas as pd
import pytest

from recogflow.cli.results_directory import ResultsDirectory
from recogflow.dag import input_digests
from recogflow.errors import InputError
from recogflow.io.inputs import record_inputs

STUDY = {"name": "lab", "trials": "raw/{participant}.csv", "models": []}
CONFIG = {"mst": [STUDY]}
BEHAVIOUR = "results/mst/lab/behaviour.tsv"
OLD_DATE = (1e9, 1e9)


def write_trials(path, similar_count):
    """Write a participant whose LDI is ``similar_count`` / 10. Every such file has one size."""
    lures = ["similar"] * similar_count + ["old    "] * (10 - similar_count)
    trials = {
        "stimulus": ["repeat"] * 10 + ["lure"] * 10 + ["foil"] * 10,
        "response": ["old"] * 10 + lures + ["new"] * 10,
        "rt": [f"{0.5 + (index * (similar_count + 3) % 31) / 37:.3f}" for index in range(30)],
    }
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(trials).to_csv(path, index=False)
    os.utime(path, OLD_DATE)


def read_ldis(directory):
    return pd.read_csv(directory / BEHAVIOUR, sep="\t")["ldi"].tolist()


@pytest.fixture(scope="module")
def original_run(tmp_path_factory, run_workflow):
    directory = tmp_path_factory.mktemp("stale")
    write_trials(directory / "raw/a.csv", 2)
    write_trials(directory / "raw/b.csv", 7)
    run_workflow(directory, CONFIG, BEHAVIOUR)
    assert read_ldis(directory) == [0.2, 0.7]
    return directory


@pytest.fixture
def finished_run(original_run, tmp_path):
    return shutil.copytree(original_run, tmp_path / "copy")


def test_file_replaced_with_the_same_size_and_date_is_read_again(finished_run, run_workflow):
    write_trials(finished_run / "raw/a.csv", 5)
    run_workflow(finished_run, CONFIG)
    assert read_ldis(finished_run) == [0.5, 0.7]
    digest = hashlib.sha256((finished_run / "raw/a.csv").read_bytes()).hexdigest()
    assert digest in (finished_run / "results/report.html").read_text("utf-8")


def test_swapped_files_are_read_again(finished_run, run_workflow):
    raw = finished_run / "raw"
    for source, destination in ("ac", "ba", "cb"):
        (raw / f"{source}.csv").rename(raw / f"{destination}.csv")
    run_workflow(finished_run, CONFIG, BEHAVIOUR)
    assert read_ldis(finished_run) == [0.7, 0.2]


def test_new_date_alone_reruns_nothing(finished_run, run_workflow):
    (finished_run / "raw/a.csv").touch()
    output = run_workflow(finished_run, CONFIG, BEHAVIOUR, "--max-checksum-file-size", "1").stdout
    assert "Nothing to be done" in output


def test_results_without_their_metadata_are_recomputed(finished_run, run_workflow):
    shutil.rmtree(finished_run / ".snakemake")
    write_trials(finished_run / "raw/a.csv", 5)
    run_workflow(finished_run, CONFIG, BEHAVIOUR)
    assert read_ldis(finished_run) == [0.5, 0.7]


def test_results_restored_from_a_backup_are_recomputed(original_run, finished_run, run_workflow):
    write_trials(finished_run / "raw/a.csv", 5)
    run_workflow(finished_run, CONFIG, BEHAVIOUR)
    shutil.rmtree(finished_run / "results")
    shutil.copytree(original_run / "results", finished_run / "results")
    run_workflow(finished_run, CONFIG, BEHAVIOUR)
    assert read_ldis(finished_run) == [0.5, 0.7]


def test_removed_study_is_archived_and_returns_without_recomputation(finished_run, run_workflow):
    other = {"mst": [STUDY | {"name": "other"}]}
    run_workflow(finished_run, other, "--list-rules")
    assert (finished_run / BEHAVIOUR).exists()
    assert (
        "'mst/lab'" in run_workflow(finished_run, other, "results/mst/other/behaviour.tsv").stdout
    )
    assert [path.name for path in finished_run.glob("results/mst/*")] == ["other"]
    assert "Nothing to be done" in run_workflow(finished_run, CONFIG, BEHAVIOUR).stdout
    assert [path.name for path in finished_run.glob("results/mst/*")] == ["lab"]
    assert (finished_run / "results/outdated/mst/other/behaviour.tsv").exists()


def test_ranking_counts_and_matrices_are_tracked_by_content(finished_run, run_workflow):
    def write_inputs(first_correct, r):
        header = "participant,first_correct,second_correct,both_wrong"
        texts = {"counts.csv": f"{header}\n1,{first_correct},10,20\n"}
        texts |= {
            f"fc_{name}.csv": f",x,y\nx,1,{z}\ny,{z},1\n" for name, z in [("a", r), ("b", 0.1)]
        }
        for name, text in texts.items():
            (finished_run / name).write_text(text)
            os.utime(finished_run / name, OLD_DATE)

    config = {
        "mst": [STUDY | {"connectivity": {"files": "fc_{participant}.csv"}}],
        "ranking": [{"name": "ranks", "counts": "counts.csv"}],
    }
    targets = "results/ranking/ranks/counts.tsv", "results/mst/lab/connectivity/scans.tsv"
    write_inputs(30, 0.2)
    run_workflow(finished_run, config, *targets)
    write_inputs(31, 0.3)
    plan = run_workflow(finished_run, config, *targets, "-n").stdout
    assert "checkpoint read_counts:" in plan and "rule stack_matrices:" in plan


def test_only_results_that_left_the_config_are_archived(tmp_path):
    current = [
        "mst/a/lba/paper/estimates.tsv",
        "mst/a/connectivity/kept/figures/correlations.png",
        "figures/paper/figure_01.png",
    ]
    retained = [
        "figures/paper/figure_01.pdf",
        "ranking/_penalties/x.tsv",
        "mst/notes.txt",
        "notes.txt",
    ]
    outdated = [
        "mst/a/lba/stimulus/estimates.tsv",
        "mst/a/lba/comparison.tsv",
        "mst/a/figures/model_comparison.png",
        "mst/a/connectivity/dropped/correlations.tsv",
        "mst/a/lba/paper/connectivity/dropped/correlations.tsv",
        "pools/p/statistics/summary.tsv",
        "ranking/r/fits.tsv",
        "figures/paper/figure_02.png",
        "reproduction.tsv",
    ]
    for name in [*current, *retained, *outdated, "outdated/reproduction.tsv"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    paths = [f"<results>/{name}" for name in current]
    ResultsDirectory(tmp_path, tmp_path / ".snakemake", paths).archive_outdated()
    files = {
        path.read_text(): path.relative_to(tmp_path)
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    archived = {name for name, path in files.items() if path.parts[0] == "outdated"}
    assert archived == {*outdated, "outdated/reproduction.tsv"}
    assert set(files) - archived == {*current, *retained}


def test_cached_digest_is_not_used_for_a_file_restored_with_its_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(input_digests, "MIN_CACHED_AGE_SECONDS", 0)
    for content in (b"a" * 200_000, b"b" * 200_000):
        (tmp_path / "scan").write_bytes(content)
        os.utime("scan", OLD_DATE)
        input_digests._get_file_digest.cache_clear()
        digests = input_digests.compute_input_digests({"runs": ["scan"]}, "results")
        assert digests == {"scan": hashlib.sha256(content).hexdigest()}
    assert len(list(input_digests.CACHE_DIRECTORY.iterdir())) == 2


def test_file_that_changes_during_its_job_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"after")
    expected = {str(tmp_path / "a.csv"): hashlib.sha256(b"before").hexdigest()}
    with pytest.raises(InputError, match="changed during the run"):
        record_inputs(expected, tmp_path / "inputs.tsv")
