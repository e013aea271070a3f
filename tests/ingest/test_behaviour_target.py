import re
import subprocess

import pytest
import yaml

from ingest import writers
from ingest.frames import simulate_frame
from ingest.writers import simulate_trials, write_text
from recogflow.io.mst.columns import get_behaviour_columns
from recogflow.io.tables import read_table
from recogflow.tasks import DEFAULT_TASK

UNSAFE_IDS = ["../../up", "<script>alert(1)</script>", "=1+1", "$(touch pwned) {x}"]


@pytest.fixture(scope="module")
def directory(tmp_path_factory, run_workflow):
    """A new user's first run: `init` on a directory of logs, then the `behaviour` target."""
    directory = tmp_path_factory.mktemp("first run")
    lines = [
        writers.format_jatos_export(id, simulate_trials(i, 30, miss_rate=0.3 * (i % 2)))
        for i, id in enumerate(UNSAFE_IDS)
    ]
    write_text(
        directory / "logs [1]/jatos.txt",
        "".join(lines) + writers.format_jatos_export("<b>", simulate_trials(9, 6)),
    )
    subprocess.run(
        [writers.ROOT / "run", "init", directory, "--data", directory / "logs [1]"], check=True
    )
    config = yaml.safe_load((directory / "config.yaml").read_text("utf-8"))
    config["mst"][0] |= {"name": "s", "min_trials": 10}
    run_workflow(directory, config, "behaviour", "--cores", "1")
    return directory


def test_behaviour_target_scores_without_fitting(directory):
    scores = read_table(
        directory / "results/mst/s/behaviour.tsv", get_behaviour_columns(DEFAULT_TASK)
    )
    assert sorted(scores["participant"]) == sorted(UNSAFE_IDS)
    assert set(scores["source"]) == {"real"}
    assert not list(directory.rglob("lba"))


def test_outputs_escape_unsafe_ids(directory):
    page = (directory / "results/mst/s/quality.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "too few trials (under 10 kept)<td>&lt;b&gt;" in page
    assert 'src="data:image/png' in page and "http" not in page.split("base64")[0]
    for path in (directory / "results").rglob("*.tsv"):
        assert not any(cell.startswith("=") for cell in path.read_text("utf-8").split())
    assert not list(directory.rglob("pwned"))


def test_two_choice_study_without_rts_runs_to_a_report(tmp_path, run_workflow):
    frame = simulate_frame(count=25).drop(columns="rt").replace({"response": {"similar": "new"}})
    numbers = frame.groupby(["participant", "stimulus"]).cumcount() + 1
    (tmp_path / "data").mkdir()
    frame.assign(item=numbers).to_csv(tmp_path / "data/t.csv", index=False)
    write_text(tmp_path / "data/bins.txt", "".join(f"{n}\t{n % 5 + 1}\n" for n in range(1, 26)))
    study = {"name": "s", "trials": "data", "task": "old_new", "columns": {"rt": None}}
    config = {"mst": [study | {"lure_bins": {"*": "data/bins.txt"}}]}
    run_workflow(tmp_path, config, "--cores", "1")
    directory = tmp_path / "results/mst/s"
    assert "data/bins.txt" in (directory / "inputs.tsv").read_text("utf-8")
    assert set(read_table(directory / "lure_bins.tsv", {})["n_lures"]) == {5}
    assert len(read_table(directory / "items.tsv", {})) == 75
    assert {p.stem for p in directory.glob("figures/*.png")} == {"quality", "lure_curve", "scores"}
    for path in (directory / "quality.html", tmp_path / "results/report.html"):
        text = re.sub(r"<[^>]*>", " ", path.read_text("utf-8"))
        assert "median d\u2032 (repeat vs lure)" in text
        assert not re.search(r"\bnan\b|LDI|Median RT", text)


def test_workflow_reports_invalid_input_without_traceback(tmp_path, run_workflow):
    write_text(
        tmp_path / "t.csv",
        writers.format_table({"a": simulate_trials()}).replace("foil", "fiol", 1),
    )
    config = {"mst": [{"name": "s", "trials": "t.csv"}]}
    process = run_workflow(tmp_path, config, "behaviour", "--cores", "1", check=False)
    assert process.returncode != 0
    assert "column 'stimulus': unknown label 'fiol'" in process.stdout
    assert "Traceback" not in process.stdout


def test_manifest_checksums_match_public_data(tmp_path, run_workflow, real_data):
    targets = [
        f"results/downloads/{name}"
        for name in (
            "wahlheim2022/mst_fmri_test.csv",
            "nash2021/sub-1425/func/sub-1425_task-mst_run-1_events.tsv",
        )
    ]
    run_workflow(tmp_path, {"mst": [], "data_mirror": str(real_data)}, *targets, "--cores", "1")
    assert len(list((tmp_path / "results/downloads").rglob("*.?sv"))) == 1 + 48 * 6
