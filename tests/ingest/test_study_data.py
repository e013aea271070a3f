import io

import pandas as pd
import pytest

import recogflow
from ingest import writers
from ingest.writers import format_table, load_study, load_tables, simulate_trials, write_text
from recogflow.config.choices import FORMAT_GLOBS
from recogflow.config.ingest import IngestConfig
from recogflow.io.mst.columns import TRIAL_COLUMNS, read_trials
from recogflow.io.mst.readers import READERS
from recogflow.io.tables import read_table, write_table
from recogflow.scoring.scores import compute_scores
from recogflow.scoring.study import load_study_data
from recogflow.tasks import CorrectedRate, TaskSpec

A, B = simulate_trials(1), simulate_trials(2)


def prepend_columns(text, header, cells):
    first, *lines = text.splitlines()
    rows = (f"{cells.format(i)},{line}\n" for i, line in enumerate(lines))
    return "".join([f"{header},{first}\n", *rows])


def test_every_format_has_a_reader():
    assert list(READERS) == list(FORMAT_GLOBS)


def test_trials_keep_input_columns_as_text_under_unique_names(tmp_path):
    header = ",note,note,note_3,source,excluded,input_rt,group"
    text = prepend_columns(format_table({"a": A}), header, "{},007,1.50,NA,lab,yes,x,old")
    trials, _ = load_tables(write_text(tmp_path / "t.csv", text))
    released = "participant session trial stimulus response rt lure_bin deadline excluded source"
    assert list(trials.columns[:15]) == [
        *released.split(),
        "visit",
        "variant",
        "attempt",
        "run",
        "rt_excluded",
    ]
    assert list(trials.iloc[0, 15:24].items()) == [
        ("item", ""),
        ("column_1", "0"),
        ("note", "007"),
        ("note_3_", "1.50"),
        ("note_3", "NA"),
        ("input_source", "lab"),
        ("input_excluded", "yes"),
        ("input_input_rt", "x"),
        ("group", "old"),
    ]
    assert trials["input_rt"].tolist() == [line.split(",")[-1] for line in text.splitlines()[1:]]
    assert set(trials["source"]) == {"real"}
    assert writers.extract_trials(trials) == A


def test_input_columns_follow_their_rows_through_sorting(tmp_path):
    text = prepend_columns(format_table({"b": B}), "trial,item", "-{0},b{0}")
    write_text(tmp_path / "1.csv", text)
    write_text(tmp_path / "2.csv", prepend_columns(format_table({"a": A}), "site", "x"))
    trials, _ = load_tables(tmp_path)
    assert writers.extract_trials(trials) == A + B[::-1]
    assert trials["item"].tolist() == [""] * len(A) + [f"b{i}" for i in reversed(range(len(B)))]
    assert trials["site"].tolist() == ["x"] * len(A) + [""] * len(B)


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("mst-standalone", writers.format_standalone_log(7, A), {"Img": "002a", "Set": "Set C"}),
        ("mst-psychopy", writers.format_psychopy_log(7, A), {"Trial": "2", "StartT": "5.000"}),
        ("mst-jspsych", writers.format_jatos_export(7, A), {"input_stimulus": "Set1_rs/001a.jpg"}),
        ("mst-jspsych", writers.format_extracted_table((7, A)), {"subtask": "Full-192"}),
    ],
    ids=["standalone", "psychopy", "jatos", "extracted"],
)
def test_trials_keep_log_fields(tmp_path, format, text, expected):
    trials, _ = load_tables(write_text(tmp_path / "log.txt", text), format=format)
    assert trials.loc[1, list(expected)].to_dict() == expected


def test_session_is_derived_from_visit_variant_and_attempt(tmp_path):
    continuous = writers.format_jatos_export(7, A)
    text = continuous + writers.format_jatos_export(7, B, "mstt")
    text += writers.format_jatos_export(7, simulate_trials(3))
    write_text(tmp_path / "pre.txt", text)
    trials, _ = load_tables(
        tmp_path / "{session}.txt", format="mst-jspsych", repeated_runs="sessions"
    )
    assert trials[["session", "visit", "variant", "attempt"]].drop_duplicates().values.tolist() == [
        ["pre continuous 1", "pre", "continuous", "1"],
        ["pre continuous 2", "pre", "continuous", "2"],
        ["pre study-test 1", "pre", "study-test", "1"],
    ]


def test_read_trials_returns_only_declared_columns(tmp_path):
    text = prepend_columns(format_table({"=1": A, "NA": B}), "study,age,earliest", "x,{},1")
    trials, _ = load_tables(write_text(tmp_path / "t.csv", text))
    write_table(trials, tmp_path / "trials.tsv", "real")
    pd.testing.assert_frame_equal(read_trials(tmp_path / "trials.tsv"), trials[list(TRIAL_COLUMNS)])
    assert list(read_table(tmp_path / "trials.tsv", TRIAL_COLUMNS)) == list(trials)


def test_dataframe_and_file_give_equal_study_data(tmp_path):
    path = write_text(tmp_path / "t.csv", format_table({1: A, 2: B}))
    participants_path = write_text(tmp_path / "p.csv", "participant,group\n1,young\n2,old\n")
    expected = load_study(path, participants=str(participants_path))
    config = IngestConfig.parse_keys({"name": "s"})
    actual = load_study_data(config, pd.read_csv(path), pd.read_csv(participants_path))
    pd.testing.assert_frame_equal(actual.trials, expected.trials)
    pd.testing.assert_frame_equal(actual.participants, expected.participants)
    assert {n: f.levels for n, f in actual.factors.items()} == {
        "group": ("old", "young"),
        "lure_bin": tuple("12345"),
    }
    assert (actual.input_files, expected.input_files) == ((), (str(path), str(participants_path)))


def test_score_trials_treats_none_as_absent_and_numbers_rows_from_2():
    trials = pd.read_csv(io.StringIO(format_table({1: A})))
    nulls = dict.fromkeys(["deadline", "max_rt", "min_rt", "participants", "columns"])
    assert recogflow.score_trials(trials, **nulls).equals(recogflow.score_trials(trials))
    trials.loc[0, "stimulus"] = "luer"
    with pytest.raises(recogflow.InputError, match="  trials, row 2, column 'stimulus': unknown"):
        recogflow.score_trials(trials)


def test_compute_scores_follows_task_spec():
    rate = CorrectedRate("rec", "Recognition", response="old", stimulus="repeat", baseline="foil")
    correct_responses = {"foil": "new", "repeat": "old", "lure": "new"}
    task = TaskSpec("old_new", ("old", "new"), correct_responses, (rate,), "rec")
    stimuli, responses = ["repeat", "repeat", "lure", "foil"], ["old", "new", "new", "new"]
    trials = pd.DataFrame({"participant": "a", "stimulus": stimuli, "response": responses, "rt": 1})
    scores = compute_scores(trials, task, ["participant"]).iloc[0]
    assert scores[["rec", "accuracy", "accuracy_lure", "share_old"]].tolist() == [
        0.5,
        0.75,
        1,
        0.25,
    ]
