import pytest
import yaml

from ingest import writers
from ingest.frames import PROBABILITIES, assert_scores, join_phases, simulate_frame
from ingest.writers import extract_trials, load_tables, simulate_trials, write_text
from recogflow.cli import init
from recogflow.errors import InputError

A, B = simulate_trials(1), simulate_trials(2)
LAYOUTS = {
    "mst-standalone": {
        f"{id}/MSTlog_{id}.txt": writers.format_standalone_log(id, t) for id, t in [(1, A), (2, B)]
    },
    "mst-psychopy": {
        f"MST_{id}.txt": writers.format_psychopy_log(id, t) for id, t in [(1, A), (2, B)]
    },
    "mst-jspsych": {
        "jatos.txt": writers.format_jatos_export(1, A) + writers.format_jatos_export(2, B)
    },
    "mst-jspsych extracted": {"all.csv": writers.format_extracted_table((1, A), (2, B))},
    "table": {"all: #1.csv": writers.format_table({1: A, 2: B})},
}


def run_init(directory):
    init.main([str(directory / "my study"), "--data", str(directory / "data")])
    (study,) = yaml.safe_load((directory / "my study/config.yaml").read_text("utf-8"))["mst"]
    return study


@pytest.mark.parametrize("layout", [*LAYOUTS, "bids"])
def test_init_config_runs_unedited_for_standard_formats(tmp_path, layout):
    for name, text in LAYOUTS.get(layout, {}).items():
        write_text(tmp_path / "data" / name, text)
    if layout == "bids":
        writers.write_bids_file(tmp_path / "data", "sub-1_task-mst_events", A)
        writers.write_bids_file(tmp_path / "data", "sub-2_task-mst_events", B)
    study = run_init(tmp_path)
    assert study["format"] == layout.split()[0]
    assert extract_trials(load_tables(study.pop("trials"), **study)[0]) == A + B


def test_init_leaves_placeholders_for_response_keys(tmp_path):
    write_text(tmp_path / "data/mst_007_May.csv", writers.format_builder_file(A))
    write_text(tmp_path / "data/mst_012_June.csv", writers.format_builder_file(B))
    write_text(tmp_path / "data/participants.csv", "participant,age\n007,20\n012,70\n")
    study = run_init(tmp_path)
    path = study.pop("trials")
    with pytest.raises(InputError, match=r"responses\.old: fill in"):
        load_tables(path, **study)
    trials, participants = load_tables(
        path, **study | {"responses": writers.EXPERIMENT_6_KEYS["responses"]}
    )
    assert participants[["participant", "age"]].to_numpy().tolist() == [["007", 20], ["012", 70]]
    assert extract_trials(trials) == [trial._replace(bin=0) for trial in A + B]


def test_init_preserves_existing_config(tmp_path):
    write_text(tmp_path / "data/t.csv", writers.format_table({1: A}))
    config = write_text(tmp_path / "my study/config.yaml", "mine")
    with pytest.raises(SystemExit, match="left as it is"):
        run_init(tmp_path)
    assert config.read_text() == "mine"


def test_init_rejects_directory_without_data(tmp_path):
    with pytest.raises(SystemExit, match="has no MST logs"):
        run_init(tmp_path)


def test_init_writes_rules_for_named_practice_and_first_showings(tmp_path):
    clean = simulate_frame(1)
    novel = dict.fromkeys(["repeat", "lure"], PROBABILITIES["foil"])
    frame = join_phases(
        simulate_frame(2, count=3).assign(block="Practice", showing=1),
        simulate_frame(3, probabilities=novel).assign(block="main", showing=1),
        clean.assign(block="main", showing=1 + (clean["stimulus"] != "foil")),
    )
    write_text(tmp_path / "data/t.csv", frame.to_csv(index=False))
    study = run_init(tmp_path)
    assert "deadline" not in study
    assert_scores(writers.load_study(study.pop("trials"), **study), clean)


def test_init_asks_for_the_deadline_if_trials_are_missed(tmp_path):
    write_text(tmp_path / "data/t.csv", writers.format_table({1: A}))
    miss_count = sum(not trial.response for trial in A)
    config = init.generate_config(str(tmp_path / "data"), tmp_path)
    assert f"deadline:  # FILL IN for the LBA: {miss_count} trials are missed" in config
