import pandas as pd
import pytest
import yaml

from ingest import writers
from ingest.run_frames import (
    count_trials,
    get_exclusions,
    load_files,
    load_frames,
    simulate_frame,
    write_frame,
)
from ingest.writers import simulate_trials, write_text
from recogflow.dag.unmatched_files import check_unmatched_files
from recogflow.errors import InputError
from recogflow.papers.config import load_config

A, B = simulate_trials(1, miss_rate=0), simulate_trials(2, miss_rate=0)
BY_NAME = {"columns": {"participant": None}}


def write_files(directory, ids_by_name, column="participant"):
    for seed, (name, id) in enumerate(ids_by_name.items()):
        write_frame(
            directory / name, simulate_frame(id, seed).rename(columns={"participant": column})
        )


@pytest.mark.parametrize(
    "ids", [("001", "1"), ("1.0", "1"), ("sub-01", "01"), ("P01", "p1"), ("p_01", "p01")]
)
def test_similar_ids_require_policy(ids):
    frames = [simulate_frame(id, block, 30, block=block) for block, id in enumerate(ids)]
    with pytest.raises(InputError, match=f"{ids[0]!r}, {ids[1]!r}.*similar_ids"):
        load_frames(*frames)
    assert count_trials(load_frames(*frames, similar_ids="merge")) == {ids[0]: 60}
    assert count_trials(load_frames(*frames, similar_ids="keep")) == dict.fromkeys(ids, 30)


def test_distinct_ids_are_not_similar():
    ids = ["1", "10", "1.1", "1.10", "11", "p1", "c1", "1b"]
    assert len(count_trials(load_frames(*map(simulate_frame, ids, range(8), strict=True)))) == 8


def test_session_labels_ignore_leading_zeros():
    keys = [("a", "01"), ("a", "02"), ("b", "1"), ("b", "2")]
    frames = (simulate_frame(id, seed, session=s) for seed, (id, s) in enumerate(keys))
    assert load_frames(*frames).factors["session"].levels == ("01", "02")


@pytest.mark.parametrize("column", ["participant", "Subject"])
def test_id_that_contradicts_name_requires_choice(tmp_path, column):
    write_files(tmp_path, {"p01.csv": "p01", "p02.csv": "p02", "p03.csv": "p30"}, column)
    with pytest.raises(InputError, match=r"p03\.csv, row 2: the id 'p30'.*participant: null"):
        load_files(tmp_path / "{participant}.csv")
    assert "p03" in count_trials(load_files(tmp_path / "{participant}.csv", **BY_NAME))


def test_id_that_contradicts_name_is_found_without_pattern(tmp_path):
    write_files(tmp_path, {"mst_1_a.csv": "1", "mst_2_b.csv": "2", "pilot.csv": "9"})
    assert len(count_trials(load_files(tmp_path))) == 3
    write_frame(tmp_path / "mst_3_a.csv", simulate_frame("30", 9))
    with pytest.raises(InputError, match=r"mst_3_a\.csv.*'30'.*id_mismatch"):
        load_files(tmp_path)
    assert "30" in count_trials(load_files(tmp_path, allow=["id_mismatch"]))
    with pytest.raises(InputError, match=r"Put \{participant\} in `trials`"):
        load_files(tmp_path, **BY_NAME)


def test_id_in_another_spelling_is_no_contradiction(tmp_path):
    ids = {"p01.csv": "1", "02.csv": "sub-02", "P03.csv": "p3", "4.csv": "4.0", "5.csv": "5_pre"}
    write_files(tmp_path, ids)
    assert set(count_trials(load_files(tmp_path / "{participant}.csv"))) == {n[:-4] for n in ids}


@pytest.mark.parametrize(("format", "name", "write"), writers.LOG_WRITERS)
def test_null_participant_column_takes_log_id_from_name(tmp_path, format, name, write):
    write_text(tmp_path / name.format(1), write("2", A))
    write_text(tmp_path / name.format(2), write("1", B))
    pattern = tmp_path / name.format("{participant}")
    with pytest.raises(InputError, match="participant: null"):
        load_files(pattern, format=format)
    for path in [pattern, tmp_path][: 1 + name.startswith("MST")]:
        trials = load_files(path, format=format, **BY_NAME).trials
        assert writers.extract_trials(trials.query("participant == '1'")) == A


def test_participants_without_trials_are_listed(tmp_path):
    frame = simulate_frame("", 1, phase="test").drop(columns="participant")
    files = {"a": frame, "b": frame[:0], "c": frame.assign(phase="study")}
    files["d"] = frame.assign(stimulus="", response="")
    for id, table in files.items():
        write_frame(tmp_path / f"data/{id}.csv", table)
    participants = str(write_text(tmp_path / "people.csv", "participant\na\nb\ne\n"))
    keys = {"where": {"phase": ["test"]}, "participants": participants}
    assert get_exclusions(load_files(tmp_path / "data/{participant}.csv", **keys)) == {
        "b": "the file has no rows",
        "c": "no row matches where",
        "d": "no test trials",
        "e": "no test trials",
    }


@pytest.mark.parametrize(
    ("format", "text", "reason"),
    [
        ("mst-standalone", writers.format_standalone_log(2, [], "Study phase"), "study phase only"),
        ("mst-psychopy", writers.format_psychopy_log(2, [], "study"), "study phase only"),
        ("mst-jspsych", writers.format_jatos_export(2, B, "msts"), "study phase only"),
        ("mst-jspsych", '{"task":"setup","subject":2}\n', "no test trials"),
    ],
    ids=["standalone", "psychopy", "jatos", "dropout"],
)
def test_log_without_test_lists_participant(tmp_path, format, text, reason):
    write = next(write for name, _, write in writers.LOG_WRITERS if name == format)
    write_text(tmp_path / "a.txt", write(1, A))
    write_text(tmp_path / "b.txt", text)
    study = load_files(tmp_path / "*.txt", format=format)
    assert (count_trials(study), get_exclusions(study)) == ({"1": 45}, {"2": reason})


def test_sessions_table_lists_kept_and_excluded(tmp_path):
    frames = {"a_pre": (60, 60), "a_post": (9, 9), "b_pre": (90, 45), "b_post": (0, 1)}
    for seed, (name, (count, period)) in enumerate(frames.items()):
        frame = simulate_frame(name[0], seed, count, trial=[i % period for i in range(count)])
        write_frame(tmp_path / f"{name}.csv", frame)
    study = load_files(tmp_path / "{participant}_{session}.csv", repeated_runs="last")
    assert study.sessions.iloc[:, :5].to_numpy().tolist() == [
        ["a", "post", 0, "too few trials (under 20 kept)", 9],
        ["a", "pre", 60, "", 60],
        ["b", "post", 0, "the file has no rows", 0],
        ["b", "pre", 0, "repeated run", 45],
        ["b", "pre", 45, "", 45],
    ]


@pytest.mark.parametrize(
    "pattern", ["", "sub-*/**/*_task-mst_*.tsv", "sub-{participant}/beh/*.tsv"]
)
def test_bids_study_reads_root_participants_file(tmp_path, pattern):
    writers.write_bids_file(tmp_path, "sub-01_task-mst_events", A)
    writers.write_bids_file(tmp_path, "sub-02_task-mst_events", B)
    write_text(tmp_path / "sub-03/anat/sub-03_T1w.json", "{}")
    write_text(tmp_path / "participants.tsv", "participant_id\tinclude\nsub-01\t1\nsub-02\t0\n")
    exclusions = get_exclusions(load_files(tmp_path / pattern, format="bids"))
    assert exclusions == {"02": "include is false in the participants file", "03": "no trial file"}
    assert "02" in count_trials(load_files(tmp_path / pattern, format="bids", participants=None))


def test_bids_trial_type_takes_precedence_over_stimulus_column(tmp_path):
    frame = simulate_frame("01", 1).assign(trial_type=simulate_frame("01", 2)["stimulus"])
    write_frame(tmp_path / "sub-01/beh/sub-01_task-mst_beh.tsv", frame)
    for column, keys in {
        "trial_type": {},
        "stimulus": {"columns": {"stimulus": "stimulus"}},
    }.items():
        trials = load_files(tmp_path, format="bids", **keys).trials
        assert trials["stimulus"].tolist() == frame[column].tolist()


def check_studies(*studies):
    studies = [{"name": f"s{i}", **keys} for i, keys in enumerate(studies)]
    check_unmatched_files(load_config({"mst": studies}))


@pytest.mark.parametrize(
    ("pattern", "first", "second"),
    [
        ("data", "data/a.csv", "data/late/b.csv"),
        ("data/{participant}.csv", "data/a.csv", "data/late/b.csv"),
        ("data/{participant}.csv", "data/a.csv", "data/b.xlsx"),
        ("data/{participant}_test.csv", "data/a_test.csv", "data/b_Test.csv"),
        ("data/mst", "data/mst/a.csv", "data/MST/b.csv"),
        ("data/*/{participant}.csv", "data/x/a.csv", "data/b.csv"),
        ("data/{participant}/mst/*.csv", "data/a/mst/1.csv", "data/b/MST/1.csv"),
    ],
)
def test_narrowly_missed_file_raises_error_with_pattern(
    tmp_path, monkeypatch, pattern, first, second
):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {first: "a", second: "b"})
    with pytest.raises(InputError, match=second) as caught:
        check_studies({"trials": pattern})
    wider = yaml.safe_load(str(caught.value).split("set `")[1].split("`")[0])
    check_studies(wider)
    assert count_trials(load_files(wider["trials"])) == {"a": 60, "b": 60}
    check_studies({"trials": pattern, "allow": ["unmatched_files"]})


def test_other_files_are_no_candidates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a.csv", "b.CSV", "a.xlsx", "results/c.csv", "logs/d.csv", ".git/e.csv", "pilot/f.csv"]
    write_files(tmp_path, {name: name.split("/")[-1][0] for name in names})
    write_text(tmp_path / "backup/a.csv", (tmp_path / "a.csv").read_text())
    write_text(tmp_path / "NOTES.CSV", "participant,note\na,late\n")
    check_studies({"trials": "{participant}.csv"}, {"trials": "pilot"})
    assert count_trials(load_files("{participant}.csv")) == {"a": 60, "b": 60}


def test_narrowly_missed_matrix_raises_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"trials.csv": "a"})
    for name in ("a.tsv", "b.TSV", "late/c.tsv"):
        write_text(tmp_path / "rsfc" / name, "\tA\tB\nA\t1\t0.2\nB\t0.2\t1\n")
    write_text(tmp_path / "rsfc/qc/motion.tsv", "id\tmean\tmax\n")
    connectivity = {"files": "rsfc/{participant}.tsv"}
    with pytest.raises(InputError, match=r": 'rsfc/late/c\.tsv': not read"):
        check_studies({"trials": "trials.csv", "connectivity": connectivity})
    connectivity["allow"] = ["unmatched_files"]
    check_studies({"trials": "trials.csv", "connectivity": connectivity})


def test_workflow_reports_excluded_session_and_notices_new_file(tmp_path, run_workflow):
    for seed, (name, count) in enumerate({"a_pre": 60, "a_post": 9, "b_pre": 60}.items()):
        write_frame(tmp_path / f"data/{name}.csv", simulate_frame(name[0], seed, count))
    study = {"name": "s", "trials": "data/{participant}_{session}.csv", "models": []}
    run_workflow(tmp_path, {"mst": [study | {"source": "simulated"}]}, "--cores", "1")
    report = (tmp_path / "results/report.html").read_text("utf-8")
    assert "too few trials (under 20 kept): a (post)" in report
    assert len(pd.read_csv(tmp_path / "results/mst/s/sessions.tsv", sep="\t")) == 3
    write_frame(tmp_path / "data/late/c_pre.csv", simulate_frame("c", 9))
    process = run_workflow(tmp_path, {"mst": [study | {"source": "simulated"}]}, check=False)
    assert process.returncode != 0 and "data/late/c_pre.csv" in process.stdout


CASES = {
    "copied_files": r"p01 \(1\)\.csv.*p02 - Copy\.csv",
    "leading_zero_ids": "'001', '1'",
    "doubled_rows": "240 rows are duplicates",
    "back_to_back_runs": r"'trials\.thisN' restarts",
    "uppercase_extension": {},
    "jatos_dropout": {"42": "no test trials"},
    "excluded_session": {},
    "bids_two_tasks": {"02": "include is false in the participants file"},
}


@pytest.mark.parametrize("name", CASES)
def test_collected_case_gives_expected_result(real_data, monkeypatch, name):
    if not (directory := real_data.parent / "cases/wrong" / name).is_dir():
        pytest.skip("the collected cases are not here")
    monkeypatch.chdir(directory)
    keys = yaml.safe_load((directory / "config.yaml").read_bytes())["mst"][0]
    keys = {key: keys[key] for key in ("trials", "format") if key in keys}
    if isinstance(CASES[name], str):
        with pytest.raises(InputError, match=CASES[name]):
            load_files(keys.pop("trials"), **keys)
        return
    study = load_files(keys.pop("trials"), **keys)
    assert get_exclusions(study) == CASES[name]
    assert name != "uppercase_extension" or len(study.participants) == 4
    excluded = study.sessions.query("excluded != ''")[["participant", "session"]]
    assert name != "excluded_session" or excluded.to_numpy().tolist() == [["p04", "post"]]
